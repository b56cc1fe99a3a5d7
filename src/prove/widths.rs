//! The widths at which a rule is checked.

use cranelift_entity::{EntityRef as _, SecondaryMap};

use super::circuit::Circuit;
use super::obligation::constant;
use crate::rules::{Rule, TermId, TermKind, Width, WidthId, is_well_typed, is_width, reachable};

/// Bounds the search for a rule with very many widths of its own.
const MAX_COMBINATIONS: usize = 20_000;

/// The number of bits of each [`WidthId`] of a rule.
pub type Widths = Vec<u32>;

/// The widths of a rule that do not follow from its other widths.
pub struct FreeWidths<'a> {
    rule: &'a Rule,
    free: Vec<WidthId>,
}

impl<'a> FreeWidths<'a> {
    pub fn of(rule: &'a Rule) -> Self {
        let is_symbolic = |id: &TermId| matches!(rule.terms[*id].kind, TermKind::Symbolic(_));
        let free = rule.widths.iter().filter(|(_, width)| match **width {
            Width::Fixed(_) => false,
            Width::Computed(term) => reachable(&rule.terms, [term], |_| true).iter().any(is_symbolic),
            Width::Matched(_) | Width::AnyType | Width::Register(_) => true,
        });
        Self { rule, free: free.map(|(id, _)| id).collect() }
    }

    /// The free ones among `widths`.
    pub fn pick(&self, widths: &[u32]) -> Vec<u32> {
        self.free.iter().map(|id| widths[id.index()]).collect()
    }

    /// Each way to give the free widths values from `pool` so that the rule is well typed, narrow ones first.
    pub fn combinations(&self, pool: &[u32]) -> Vec<Widths> {
        let count = pool.len().saturating_pow(self.free.len() as u32).min(MAX_COMBINATIONS);
        let digits = |mut index: usize| {
            let mut values = vec![0; self.free.len()];
            for value in values.iter_mut().rev() {
                (*value, index) = (pool[index % pool.len()], index / pool.len());
            }
            values
        };
        let mut all: Vec<_> = (0..count).filter_map(|index| self.complete(&digits(index))).collect();
        all.sort_by_key(|widths| self.pick(widths).into_iter().max());
        all
    }

    /// All widths, if the rule is well typed with these values of the free ones.
    pub fn complete(&self, values: &[u32]) -> Option<Widths> {
        let (rule, mut values, mut widths) = (self.rule, values.iter().copied(), Widths::new());
        for (id, width) in &rule.widths {
            let bits = match *width {
                Width::Fixed(bits) => bits,
                Width::Register(of) => values.next().filter(|&bits| bits > widths[of.index()])?,
                Width::Computed(term) if !self.free.contains(&id) => self.compute(term, &widths)?,
                _ => values.next()?,
            };
            widths.push(bits);
        }
        rule.terms.keys().all(|id| self.is_typed(id, &widths)).then_some(widths)
    }

    fn is_typed(&self, id: TermId, widths: &[u32]) -> bool {
        let width = |id: TermId| widths[self.rule.terms[id].width.index()];
        let term = &self.rule.terms[id];
        term.op().is_none_or(|op| is_well_typed(op, width(term.operands()[0]), width(id)))
    }

    fn compute(&self, root: TermId, widths: &[u32]) -> Option<u32> {
        let (mut circuit, mut wires) = (Circuit::default(), SecondaryMap::new());
        for id in reachable(&self.rule.terms, [root], |_| true) {
            let term = Some(&self.rule.terms[id]).filter(|_| self.is_typed(id, widths))?;
            let operands = term.operands().iter().map(|&id| wires[id]).collect::<Option<Vec<_>>>()?;
            wires[id] =
                Some(constant(&mut circuit, &term.kind, widths[term.width.index()], &operands, widths));
        }
        let value = circuit.fixed(wires[root]?)?.value()?.unsigned();
        is_width(value).then_some(value as u32)
    }

    /// Such as `i1-i4, i8` for one free width, and `x:N = 1:2 1:3` for several.
    pub fn describe(&self, list: &[Widths]) -> String {
        let rows: Vec<_> = list.iter().map(|widths| self.pick(widths)).collect();
        match self.free.len() {
            0 => "its own widths".into(),
            1 => {
                let runs = rows.chunk_by(|a, b| a[0] + 1 == b[0]).map(|run| match run {
                    [first, .., last] => format!("i{}-i{}", first[0], last[0]),
                    _ => format!("i{}", run[0][0]),
                });
                runs.collect::<Vec<_>>().join(", ")
            }
            _ => {
                let names: Vec<_> = self.free.iter().map(|&id| self.name(id)).collect();
                let spell = |row: &Vec<u32>| row.iter().map(u32::to_string).collect::<Vec<_>>().join("/");
                format!("{} = {}", names.join("/"), rows.iter().map(spell).collect::<Vec<_>>().join(" "))
            }
        }
    }

    /// Its own name, or that of a term that has it.
    fn name(&self, id: WidthId) -> String {
        let holder =
            self.rule.terms.values().filter(|term| term.width == id).find_map(|term| match term.kind {
                TermKind::Variable(name) | TermKind::Symbolic(name) => Some(name.as_str()),
                _ => term.op().map(|op| op.name()),
            });
        match self.rule.widths[id] {
            Width::Matched(Some(name)) => name.to_string(),
            Width::Register(_) => "register".into(),
            _ => holder.unwrap_or("width").into(),
        }
    }
}
