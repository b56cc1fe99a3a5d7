//! Gives each value and block of a function a name or number of its own.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::write_number;
use crate::ir::{BlockId, Function, InstId, Symbol, filled_map};

#[derive(Clone, Copy, PartialEq)]
pub enum Label {
    Deleted,
    Number(u32),
    Name(Symbol),
}

impl Label {
    /// Writes it without a sigil.
    pub fn write(self, out: &mut String) {
        match self {
            Self::Deleted => out.push_str("<deleted>"),
            Self::Number(number) => write_number(out, number),
            Self::Name(name) => out.push_str(name.as_str()),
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
        let mut namer = Namer::default();
        if function[function.entry()].name.is_some() {
            namer.claimed.reserve(function.insts.len());
        }
        let labels = namer.label_all(function);
        if !namer.has_met_twins {
            return labels;
        }
        // All names are known now, so none that is made up can be one whose bearer comes later.
        Namer { reserved: namer.claimed, ..Namer::default() }.label_all(function)
    }
}

#[derive(Default)]
struct Namer {
    claimed: FxHashSet<Symbol>,
    /// The names that are never made up.
    reserved: FxHashSet<Symbol>,
    /// Whether two bearers had one name.
    has_met_twins: bool,
    next_number: u32,
    last_suffix: u32,
}

impl Namer {
    fn label_all(&mut self, function: &Function) -> Labels {
        let mut labels = Labels {
            parameters: function.parameters.iter().map(|parameter| self.label(parameter.name)).collect(),
            blocks: filled_map(function.blocks.len(), Label::Deleted),
            insts: filled_map(function.insts.len(), Label::Deleted),
        };
        for &block in &function.layout {
            labels.blocks[block] = self.label(function[block].name);
            for &inst in function[block].insts.iter().filter(|&&inst| !function[inst].ty.is_void()) {
                labels.insts[inst] = self.label(function[inst].name);
            }
        }
        labels
    }

    fn label(&mut self, name: Option<Symbol>) -> Label {
        match name {
            None => {
                self.next_number += 1;
                Label::Number(self.next_number - 1)
            }
            Some(name) if self.claimed.insert(name) => Label::Name(name),
            Some(name) => Label::Name(self.variant(name.as_str())),
        }
    }

    /// `name` with a suffix that makes it unique.
    fn variant(&mut self, name: &str) -> Symbol {
        let (stem, quote) = name.strip_suffix('"').map_or((name, ""), |stem| (stem, "\""));
        self.has_met_twins = true;
        loop {
            self.last_suffix += 1;
            let variant = Symbol::new(&format!("{stem}.{}{quote}", self.last_suffix));
            if !self.reserved.contains(&variant) {
                return variant;
            }
        }
    }
}
