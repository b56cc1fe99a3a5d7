//! The nodes that stand for a branch, a switch and a read, so that rules can change their operands.

use egg::Id;

use super::Lowering;
use crate::egraph::{Head, Node, Relation};
use crate::ir::{Constant, InstId, IntOp, Type};
use crate::rules::Native;

/// The levels of `and`, `or` and `select` below which a negation is looked for.
const MAX_LOGIC_DEPTH: u32 = 2;

impl Lowering<'_> {
    /// The class that stands for the `switch` on `value`.
    pub(super) fn add_switch(&mut self, switch: InstId, value: Id) -> Id {
        let cases = self.function[switch].operands[1..].iter().map(|case| case.as_int()).collect();
        let Some(cases) = cases else { return value };
        let node = self.graph_mut().switch_on(value, cases, None);
        self.add_original(node, self.weights[switch])
    }

    /// The class that stands for the conditional branch.
    pub(super) fn add_branch(&mut self, branch: InstId, condition: Id) -> Id {
        // Branch weights are listed in the order of the targets.
        let can_invert = self.function[branch].attachment("prof").is_none();
        if can_invert && self.has_negation(condition, MAX_LOGIC_DEPTH) {
            let node = Node::new(Head::Branch { is_inverted: false }, Type::void(), &[condition]);
            self.add_original(node, self.weights[branch])
        } else {
            condition
        }
    }

    /// Whether the opposite of a condition may be shorter. That of `a < b && c < d` is just as long.
    fn has_negation(&self, condition: Id, depth: u32) -> bool {
        let graph = self.graph();
        let is = |arm: Id, truth| graph.constant(arm) == Some(Constant::bool(truth));
        graph.nodes(condition).any(|node| match node.int_op() {
            Some(IntOp::Xor) => true,
            Some(IntOp::Select) if is(node.args[1], false) || is(node.args[2], true) => true,
            Some(IntOp::And | IntOp::Or | IntOp::Select) => {
                depth > 0 && node.args.iter().any(|&operand| self.has_negation(operand, depth - 1))
            }
            _ => false,
        })
    }

    /// An address that is only read through, by an instruction that can also take one in `space`.
    pub(super) fn add_read(&mut self, address: Id, space: Option<u32>, weight: u32) -> Id {
        let own = self.graph().ty(address);
        let read = self.add_original(Node::new(Head::Read, own, &[address]), weight);
        let Some(other) = space.map(|space| own.in_space(space)).filter(|&other| other != own) else {
            return read;
        };
        // The class of a read in the other space may stand for one in its own, but not the other way round.
        let flexible = self.add_original(Node::new(Head::Read, other, &[address]), weight);
        self.graph_mut().link(Native::Sharing.name(), flexible, read, Relation::Refines);
        flexible
    }
}
