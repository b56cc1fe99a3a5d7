//! The flags of the operations in a pair of functions.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::encode::Flagged;
use crate::ir::{Flags, Function, InstId, Kind, Op, Type, Value};

/// All operations of the source, and those of the target that the source does not compute in the same way.
pub fn operations(source: &Function, target: &Function) -> (Vec<Flagged>, Vec<Flagged>) {
    let mut numbering = Numbering::default();
    numbering.number(source);
    let known = numbering.0.len();
    let numbers = numbering.number(target);
    (flagged(source, |_| true), flagged(target, |id| numbers[&id] >= known))
}

fn flagged(function: &Function, is_wanted: impl Fn(InstId) -> bool) -> Vec<Flagged> {
    let instructions: Vec<_> = function.code().map(|(_, id)| (id, &function[id])).collect();
    let (mut returned, mut seen_elsewhere) = (FxHashSet::<Value>::default(), FxHashSet::default());
    for &(id, inst) in instructions.iter().rev() {
        if inst.kind == Kind::Ret {
            returned.extend(&inst.operands);
        } else if inst.as_pure().is_none() || seen_elsewhere.contains(&Value::Inst(id)) {
            seen_elsewhere.extend(inst.operands.iter().copied());
        }
    }
    let flagged = instructions.iter().filter(|(id, _)| is_wanted(*id)).map(|&(id, inst)| Flagged {
        op: inst.as_pure().map(|pure| pure.op),
        flags: inst.flags,
        is_root: returned.contains(&id.into()),
        only_feeds_root: !seen_elsewhere.contains(&id.into()),
    });
    flagged.collect()
}

/// An instruction apart from its name: its operation, or else its place among those that have none, and the numbers
/// of the instructions among its operands.
type Computation = (Result<Op, usize>, Flags, Type, Vec<Result<usize, Value>>);

/// Gives equal numbers to instructions that compute in the same way, in whichever function.
#[derive(Default)]
struct Numbering(FxHashMap<Computation, usize>);

impl Numbering {
    fn number(&mut self, function: &Function) -> FxHashMap<InstId, usize> {
        let (mut numbers, mut others) = (FxHashMap::default(), 0);
        for (_, id) in function.code() {
            let inst = &function[id];
            let op = inst.as_pure().map(|pure| pure.op).ok_or(others);
            others += usize::from(op.is_err());
            let number = |&operand: &Value| match operand {
                Value::Inst(id) => numbers.get(&id).copied().ok_or(operand),
                _ => Err(operand),
            };
            let (operands, next) = (inst.operands.iter().map(number).collect(), self.0.len());
            numbers.insert(id, *self.0.entry((op, inst.flags, inst.ty, operands)).or_insert(next));
        }
        numbers
    }
}
