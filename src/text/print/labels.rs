//! Gives each value and block of a function a name or number of its own.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::write_number;
use crate::ir::{BlockId, Function, InstId, Symbol};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Label {
    #[default]
    Deleted,
    Number(u32),
    Name(&'static str),
}

impl Label {
    /// Writes it without a sigil.
    pub fn write(self, out: &mut String) {
        match self {
            Self::Deleted => out.push_str("<deleted>"),
            Self::Number(number) => write_number(out, number),
            Self::Name(name) => out.push_str(name),
        }
    }
}

pub struct Labels {
    pub parameters: Vec<Label>,
    pub blocks: SecondaryMap<BlockId, Label>,
    pub insts: SecondaryMap<InstId, Label>,
}

impl Labels {
    pub fn new(function: &Function) -> Self {
        let parameters = function.parameters.iter().map(|parameter| parameter.name);
        let blocks = function.layout.iter().map(|&block| function[block].name);
        let insts = function.body().map(|(_, inst)| function[inst].name);
        let unclaimed = parameters.chain(blocks).chain(insts).flatten().collect();
        let mut namer = Namer { unclaimed, claimed: FxHashSet::default(), next_number: 0, last_suffix: 0 };

        let mut labels = Self {
            parameters: function.parameters.iter().map(|parameter| namer.label(parameter.name)).collect(),
            blocks: SecondaryMap::with_capacity(function.blocks.len()),
            insts: SecondaryMap::with_capacity(function.insts.len()),
        };
        for &block in &function.layout {
            labels.blocks[block] = namer.label(function[block].name);
            for &inst in function[block].insts.iter().filter(|&&inst| !function[inst].ty.is_void()) {
                labels.insts[inst] = namer.label(function[inst].name);
            }
        }
        labels
    }
}

struct Namer {
    /// The names whose first bearer is still to come.
    unclaimed: FxHashSet<Symbol>,
    claimed: FxHashSet<Symbol>,
    next_number: u32,
    last_suffix: u32,
}

impl Namer {
    fn label(&mut self, name: Option<Symbol>) -> Label {
        let Some(name) = name else {
            self.next_number += 1;
            return Label::Number(self.next_number - 1);
        };
        let mut unique = name;
        if !self.unclaimed.remove(&name) {
            let (stem, quote) =
                name.as_str().strip_suffix('"').map_or((name.as_str(), ""), |stem| (stem, "\""));
            while self.claimed.contains(&unique) || self.unclaimed.contains(&unique) {
                self.last_suffix += 1;
                unique = Symbol::new(&format!("{stem}.{}{quote}", self.last_suffix));
            }
        }
        self.claimed.insert(unique);
        Label::Name(unique.as_str())
    }
}
