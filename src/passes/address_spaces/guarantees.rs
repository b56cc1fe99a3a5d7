//! The flat pointers whose space the target, or an `llvm.assume`, vouches for.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Inlining, Target, has_convention};
use crate::ir::{Attributes, BlockId, Cfg, Dominators, Function, InstId, IntOp, Kind, Value};

/// The most guarantees that are kept for one pointer, and the most terms that are read of one assumption.
const LIMIT: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Guarantee {
    pub pointer: Value,
    pub space: u32,
    /// The instruction after which it holds; none if it does from the start.
    pub after: Option<InstId>,
}

pub struct Guarantees {
    by_pointer: FxHashMap<Value, SmallVec<[Guarantee; 1]>>,
    /// The block of each instruction, and its index there.
    places: SecondaryMap<InstId, Option<(BlockId, usize)>>,
    dominators: Dominators,
}

impl Guarantees {
    pub fn find(function: &Function, target: Target<'_>) -> Self {
        let mut by_pointer = FxHashMap::<_, SmallVec<_>>::default();
        let mut add = |pointer, space, after| {
            if target.is_flat(function.type_of(pointer)) && space != target.flat {
                let known = by_pointer.entry(pointer).or_default();
                known.extend((known.len() < LIMIT).then_some(Guarantee { pointer, space, after }));
            }
        };
        for (parameter, index) in function.parameters.iter().zip(0..) {
            if let Some(space) = space_of_argument(function, parameter.attributes, target) {
                add(Value::Argument(index), space, None);
            }
        }
        let mut places = SecondaryMap::with_capacity(function.insts.len());
        for (index, (block, inst)) in function.code().enumerate() {
            places[inst] = Some((block, index));
            if let Some(space) = space_of_result(function, inst, target) {
                add(inst.into(), space, Some(inst));
            } else if let (Some("assume"), &[condition]) =
                (function[inst].intrinsic(), function[inst].arguments())
            {
                for (pointer, space) in assumed_spaces(function, condition, target) {
                    add(pointer, space, Some(inst));
                }
            }
        }
        Self { by_pointer, places, dominators: Dominators::new(&Cfg::new(function)) }
    }

    /// What is guaranteed of the operand at `position`, where `user` reads it.
    pub fn of_operand(&self, function: &Function, user: InstId, position: usize) -> Option<Guarantee> {
        let known = self.by_pointer.get(&function[user].operands[position])?;
        let reader =
            if function[user].is_phi() { function.terminator(function[user].blocks[position]) } else { user };
        known.iter().copied().find(|known| known.after.is_none_or(|after| self.comes_before(after, reader)))
    }

    fn comes_before(&self, first: InstId, second: InstId) -> bool {
        let (Some((above, early)), Some((below, late))) = (self.places[first], self.places[second]) else {
            return false;
        };
        if above == below { early < late } else { self.dominators.dominates(above, below) }
    }
}

fn space_of_argument(function: &Function, attributes: Attributes, target: Target<'_>) -> Option<u32> {
    let Target { spaces, module, .. } = target;
    if has_convention(function, &spaces.kernel_conventions) {
        let in_triple =
            |word: &str| module.triple.iter().flat_map(|triple| triple.split('-')).any(|part| part == word);
        let is_exempt =
            spaces.kernel_arguments_unless.iter().any(|word| attributes.has(word) || in_triple(word));
        return spaces.kernel_arguments.filter(|_| !is_exempt);
    }
    let may_be_kernel =
        spaces.kernel_metadata.as_ref().is_some_and(|name| module.named_metadata.contains(name));
    spaces
        .byval_arguments
        .filter(|_| attributes.has("byval") && !may_be_kernel && target.inlining == Inlining::IsOver)
}

fn space_of_result(function: &Function, inst: InstId, target: Target<'_>) -> Option<u32> {
    match &function[inst].kind {
        Kind::Alloca(alloca) if alloca.marker.is_none() => target.spaces.allocas,
        Kind::Load(_) => {
            let from = function.type_of(function[inst].operands[0]).address_space()?;
            Some(target.spaces.loaded.iter().find(|loaded| loaded.from == from)?.points_to)
        }
        _ => None,
    }
}

/// The pointers whose space follows from a condition that is true.
fn assumed_spaces(function: &Function, condition: Value, target: Target<'_>) -> Vec<(Value, u32)> {
    let is = |value: Value, wanted: bool| value.as_int().is_some_and(|bits| bits.is_zero() != wanted);
    let (mut passed, mut failed) = (Vec::new(), Vec::new());
    let mut terms = vec![(condition, true)];
    for _ in 0..LIMIT {
        let Some((term, holds)) = terms.pop() else { break };
        let Some(inst) = function.definition(term) else { continue };
        match (inst.int_op(), inst.operands.as_slice()) {
            (Some(IntOp::Xor), &[a, b] | &[b, a]) if is(b, true) => terms.push((a, !holds)),
            (Some(IntOp::And), &[a, b]) if holds => terms.extend([(a, true), (b, true)]),
            (Some(IntOp::Or), &[a, b]) if !holds => terms.extend([(a, false), (b, false)]),
            (Some(IntOp::Select), &[a, b, no]) if is(no, !holds) => terms.extend([(a, true), (b, holds)]),
            (Some(IntOp::Select), &[a, yes, b]) if is(yes, !holds) => terms.extend([(a, false), (b, holds)]),
            _ => {
                let space = inst.intrinsic().and_then(|name| target.spaces.tests.get(name));
                if let (Some(&space), &[pointer]) = (space, inst.arguments()) {
                    if holds { &mut passed } else { &mut failed }.push((pointer, space));
                }
            }
        }
    }
    let fails_all = |pointer| target.spaces.tests.values().all(|&space| failed.contains(&(pointer, space)));
    let elsewhere = failed.iter().filter(|&&(pointer, _)| fails_all(pointer));
    passed.extend(elsewhere.filter_map(|&(pointer, _)| Some((pointer, target.spaces.failing_all_tests?))));
    passed
}
