//! The names and numbers that values have in the input, kept through all changes.

use cranelift_entity::{EntityRef as _, SecondaryMap};

use crate::ir::{BlockId, Function, InstId, Symbol};

/// Instructions and blocks keep their ids through all passes.
pub struct Names {
    parameters: Vec<Symbol>,
    blocks: SecondaryMap<BlockId, Option<Symbol>>,
    insts: SecondaryMap<InstId, Option<Symbol>>,
}

impl Names {
    pub fn of(input: &Function) -> Self {
        let mut numbers = 0..;
        let mut label =
            |name: Option<Symbol>| name.or_else(|| Some(Symbol::new(&numbers.next()?.to_string())));
        let parameters = input.parameters.iter().filter_map(|parameter| label(parameter.name)).collect();
        let mut names = Self { parameters, blocks: SecondaryMap::new(), insts: SecondaryMap::new() };
        for &block in &input.layout {
            names.blocks[block] = label(input[block].name);
            for &inst in input[block].insts.iter().filter(|&&inst| !input[inst].ty.is_void()) {
                names.insts[inst] = label(input[inst].name);
            }
        }
        names
    }

    /// A copy for reading, in which a new value is `%nN` by its id, which it keeps in later rounds.
    pub fn by_id(&self, function: &Function) -> Function {
        let mut function = self.copy(function);
        for id in function.insts.keys() {
            let inst = &mut function[id];
            inst.name = inst.name.or_else(|| Some(Symbol::new(&format!("n{}", id.index()))));
        }
        function
    }

    /// A copy for reading, in which a new value is named after the last one of the input, as it is in other runs.
    pub fn by_position(&self, function: &Function) -> Function {
        let mut function = self.copy(function);
        let (mut anchor, mut count) = (0, 0);
        for (_, inst) in function.code().collect::<Vec<_>>() {
            if self.insts[inst].is_some() {
                (anchor, count) = (inst.index(), 0);
            } else if function[inst].name.is_none() && !function[inst].ty.is_void() {
                count += 1;
                function[inst].name = Some(Symbol::new(&format!("n{anchor}.{count}")));
            }
        }
        function
    }

    /// Without metadata and debug records.
    fn copy(&self, original: &Function) -> Function {
        let mut function = original.clone();
        function
            .parameters
            .iter_mut()
            .zip(&self.parameters)
            .for_each(|(parameter, &name)| parameter.name = Some(name));
        for id in function.blocks.keys() {
            let block = &mut function[id];
            block.name =
                self.blocks[id].or(block.name).or_else(|| Some(Symbol::new(&format!("b{}", id.index()))));
            block.insts.retain(|&inst| !original[inst].is_debug());
        }
        for id in function.insts.keys() {
            let inst = &mut function[id];
            inst.name = self.insts[id].or(inst.name);
            inst.metadata.clear();
        }
        function
    }
}
