//! Finds the PHIs of one block that are equal in every turn of a loop.
//!
//! Two PHIs are *assumed* to be equal, and then have to get equal values on each edge: the same value, the same
//! operation on equal operands in either order, or two more PHIs of one block, which are assumed to be equal in turn.
//! If all of that checks out, the assumptions hold by induction over time. If anything fails, none is used.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::replacements::Replacements;
use crate::ir::{BlockId, Function, Inst, InstId, IntOp, Kind, Op, Value, count_steps};

/// The pairs of instructions that are compared for one pair of PHIs.
const MAX_PAIRS: u32 = 64;

/// Finding an edge in another PHI takes a scan, unless both list their edges alike.
const MAX_SCANNED_EDGES: usize = 64;

pub struct Congruence<'a> {
    function: &'a Function,
    blocks: OnceCell<SecondaryMap<InstId, Option<BlockId>>>,
    assumed: SmallVec<[(InstId, InstId); 4]>,
    fuel: u32,
}

impl<'a> Congruence<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self { function, blocks: OnceCell::new(), assumed: SmallVec::new(), fuel: 0 }
    }

    /// Whether either of two PHIs of one block can stand in for the other, once `replacements` are made.
    pub fn are_equal(&mut self, first: InstId, second: InstId, replacements: &mut Replacements) -> bool {
        self.fuel = MAX_PAIRS;
        self.assumed.clear();
        self.phis_agree(first, second, replacements)
    }

    fn phis_agree(&mut self, first: InstId, second: InstId, replacements: &mut Replacements) -> bool {
        let (own, other) = (&self.function[first], &self.function[second]);
        let is_aligned = own.blocks == other.blocks;
        if own.identity() != other.identity() || (!is_aligned && own.blocks.len() > MAX_SCANNED_EDGES) {
            return false;
        }
        self.assumed.push((first, second));
        own.incoming().enumerate().all(|(index, (value, from))| {
            let index =
                if is_aligned { Some(index) } else { other.blocks.iter().position(|&block| block == from) };
            index.is_some_and(|index| self.values_agree(value, other.operands[index], replacements))
        })
    }

    fn values_agree(&mut self, first: Value, second: Value, replacements: &mut Replacements) -> bool {
        count_steps(1);
        let (first, second) = match (replacements.resolve(first), replacements.resolve(second)) {
            (first, second) if first == second => return true,
            (Value::Inst(first), Value::Inst(second)) => (first, second),
            _ => return false,
        };
        if self.assumed.contains(&(first, second)) || self.assumed.contains(&(second, first)) {
            return true;
        } else if self.fuel == 0 {
            return false;
        }
        self.fuel -= 1;
        let (own, other, assumed) = (&self.function[first], &self.function[second], self.assumed.len());
        let agree = if own.is_phi() && other.is_phi() {
            let blocks = self.blocks.get_or_init(|| self.function.inst_blocks());
            blocks[first] == blocks[second] && self.phis_agree(first, second, replacements)
        } else {
            self.operations_agree(own, other, replacements)
        };
        if !agree {
            self.assumed.truncate(assumed);
        }
        agree
    }

    fn operations_agree(&mut self, own: &Inst, other: &Inst, replacements: &mut Replacements) -> bool {
        let Some((left, right)) = own.as_pure().zip(other.as_pure()) else { return false };
        // Each `freeze` makes a choice of its own. A call on floats may depend on the environment where it stands.
        let is_function = match own.kind {
            Kind::Pure(op) => op != Op::Int(IntOp::Freeze),
            _ => left.op.as_int().is_some(),
        };
        let promise_the_same = match own.promises_more() || other.promises_more() {
            true => own.identity() == other.identity(),
            false => own.ty == other.ty,
        };
        if !is_function
            || !promise_the_same
            || left.flags != right.flags
            || left.operands.len() != right.operands.len()
        {
            return false;
        }
        let assumed = self.assumed.len();
        let mut pairs = left.operands.iter().zip(right.operands);
        if left.op == right.op
            && pairs.all(|(&first, &second)| self.values_agree(first, second, replacements))
        {
            return true;
        }
        self.assumed.truncate(assumed);
        let mut crossed = left.operands.iter().zip(right.operands.iter().rev());
        left.op.commuted() == Some(right.op)
            && left.operands.len() == 2
            && !own.promises_more()
            && crossed.all(|(&first, &second)| self.values_agree(first, second, replacements))
    }
}
