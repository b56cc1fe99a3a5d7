//! Replacing many instructions by other values in one sweep.

use cranelift_entity::SecondaryMap;

use crate::ir::{Function, InstId, Value};

/// Instructions that give way to other values. A replacement may itself be replaced, but not in a cycle.
#[derive(Default)]
pub struct Replacements {
    values: SecondaryMap<InstId, Option<Value>>,
    any: bool,
}

impl Replacements {
    pub fn insert(&mut self, inst: InstId, value: Value) {
        self.values[inst] = Some(value);
        self.any = true;
    }

    pub fn contains(&self, inst: InstId) -> bool {
        self.values[inst].is_some()
    }

    /// What `value` gives way to.
    pub fn get(&self, value: Value) -> Option<Value> {
        self.values[value.as_inst()?]
    }

    /// What `value` becomes in the end.
    #[inline]
    pub fn resolve(&mut self, mut value: Value) -> Value {
        let Some(mut last) = self.get(value) else { return value };
        while let Some(next) = self.get(last) {
            last = next;
        }
        while let Some(inst) = value.as_inst().filter(|_| value != last) {
            value = self.values[inst].replace(last).unwrap_or(last);
        }
        last
    }

    /// Deletes the replaced instructions and redirects their users. Returns whether there were any.
    pub fn apply(mut self, function: &mut Function) -> bool {
        if self.any {
            for &block in &function.layout {
                // A block that is written to is logged.
                if function.blocks[block].insts.iter().any(|&inst| self.contains(inst)) {
                    function.blocks[block].insts.retain(|&inst| !self.contains(inst));
                }
            }
            function.map_operands(|value| self.resolve(value));
        }
        self.any
    }
}
