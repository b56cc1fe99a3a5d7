//! The nodes that stand for a branch, a switch and a read, so that rules can change their operands.

use egg::Id;

use super::Lowering;
use crate::egraph::{Head, Node, Relation};
use crate::ir::{InstId, IntOp, Type};
use crate::rules::Native;

impl Lowering<'_> {
    /// The class that stands for the `switch` on `value`.
    pub(super) fn add_switch(&mut self, switch: InstId, value: Id) -> Id {
        let cases = self.function[switch].operands[1..].iter().map(|case| case.as_int()).collect();
        let Some(cases) = cases else { return value };
        let node = self.graph_mut().switch_on(value, cases);
        self.add_original(node, self.weights[switch])
    }

    /// The class that stands for the conditional branch.
    pub(super) fn add_branch(&mut self, branch: InstId, condition: Id) -> Id {
        // Branch weights are listed in the order of the targets.
        let can_invert = self.function[branch].attachment("prof").is_none();
        let is_logic =
            |node: &Node| matches!(node.int_op(), Some(IntOp::Xor | IntOp::And | IntOp::Or | IntOp::Select));
        if can_invert && self.graph().nodes(condition).any(is_logic) {
            let node = Node::new(Head::Branch { is_inverted: false }, Type::void(), &[condition]);
            self.add_original(node, self.weights[branch])
        } else {
            condition
        }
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
