//! What a whole function costs.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::CostModel;
use super::price::{Charge, Extended, Item, Operand};
use crate::ir::{BlockId, Function, Inst, InstId, Kind, Loops, Module, Value};

impl CostModel {
    /// In hundredths. `loops` are those of the function's blocks.
    pub(crate) fn price_function(&self, function: &Function, loops: &Loops, module: &Module) -> u64 {
        let mut total = 0;
        self.function_charges(function, loops, module, |charge, weight| {
            total += self.amount(charge) * u64::from(weight)
        });
        total
    }

    /// Calls `pay` with each entry that the function pays, and how often.
    pub(crate) fn function_charges(
        &self,
        function: &Function,
        loops: &Loops,
        module: &Module,
        mut pay: impl FnMut(Charge, u32),
    ) {
        let mut weights = SecondaryMap::<BlockId, u32>::new();
        function.layout.iter().for_each(|&block| weights[block] = self.weight(loops.depth(block)));
        for (block, inst) in function.code() {
            let item = item_of(&function[inst], function, module);
            self.charges(&item, module).into_iter().for_each(|charge| pay(charge, weights[block]));
        }
        if self.description.context.live_across_blocks.is_some() {
            let (homes, mut escaped) = (function.inst_blocks(), EntitySet::<InstId>::new());
            for (block, inst) in function.code() {
                for operand in function[inst].operands.iter().filter_map(|operand| operand.as_inst()) {
                    if let Some(home) =
                        homes[operand].filter(|&home| home != block && escaped.insert(operand))
                    {
                        pay(Charge::LiveAcrossBlocks, weights[home]);
                    }
                }
            }
        }
    }
}

pub fn item_of(inst: &Inst, function: &Function, module: &Module) -> Item {
    let pure = inst.as_pure();
    let (name, operands) = match (&pure, &inst.kind) {
        (Some(pure), _) => (pure.op.name(), pure.operands),
        (_, Kind::Switch) => ("switch", &inst.operands[..1]),
        (_, Kind::Store(_)) => ("store", &inst.operands[..1]),
        (_, Kind::Phi) => ("phi", &[][..]),
        (_, Kind::Alloca(_)) => ("alloca", &[][..]),
        (_, Kind::Load(_)) => ("load", &[][..]),
        (_, Kind::Call(_) | Kind::Invoke(_) | Kind::CallBr(_)) => ("call", &[][..]),
        (_, Kind::Br) => ("br", &[][..]),
        (_, Kind::Ret) => ("ret", &[][..]),
        (_, Kind::Unreachable) => ("unreachable", &[][..]),
        _ => ("default", &[][..]),
    };
    let operand = |&value: &Value| Operand {
        ty: function.type_of(value),
        is_constant: value.as_constant().is_some(),
        value: value.as_int(),
        extended: extension_of(value, function, module),
    };
    Item { name, op: pure.map(|pure| pure.op), ty: inst.ty, operands: operands.iter().map(operand).collect() }
}

/// The extensions that a load can do, or that the ABI has done for an argument or result.
pub fn extension_of(value: Value, function: &Function, module: &Module) -> Extended {
    let by_attributes = |has: &dyn Fn(&str) -> bool| {
        let kinds = [("zeroext", Extended::ZERO), ("signext", Extended::SIGN)];
        kinds.into_iter().filter(|(name, _)| has(name)).map(|(_, kind)| kind).collect()
    };
    match value {
        _ if function.type_of(value).int_width().is_none() => Extended::empty(),
        Value::Argument(index) => {
            by_attributes(&|name| function.parameters[index as usize].attributes.has(name))
        }
        Value::Inst(inst) => match function[inst].kind {
            Kind::Load(_) => Extended::all(),
            Kind::Call(_) | Kind::Invoke(_) => {
                by_attributes(&|name| module.result_attribute(&function[inst], name).is_some())
            }
            _ => Extended::empty(),
        },
        Value::Constant(_) => Extended::empty(),
    }
}
