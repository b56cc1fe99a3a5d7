//! Twins: further PHIs in the block of one from the input, with other incoming values.

use egg::Id;
use rustc_hash::FxHashMap;

use super::Native;
use crate::egraph::graph::{Phi, Relation};
use crate::egraph::node::{Head, Node, PhiId};
use crate::egraph::saturator::Saturator;
use crate::ir::{BlockId, Flags, IntOp, Op, Type};

#[derive(Default)]
pub struct Twins {
    /// The twins whose incoming values are not made yet, since the PHI may not have its own.
    unfinished: Vec<Recipe>,
    /// The PHIs that merge given values from given blocks.
    by_incoming: FxHashMap<(BlockId, Vec<(Id, BlockId)>), Id>,
}

/// Each incoming value of `twin` is `operation` with that of `of` as its first operand.
struct Recipe {
    twin: PhiId,
    class: Id,
    of: PhiId,
    operation: Node,
}

impl Saturator<'_> {
    /// The PHI of the input that `class` is, if it can have twins.
    pub(super) fn phi_of(&self, class: Id) -> Option<PhiId> {
        let Head::Phi(phi) = self.graph.principal(class).head else { return None };
        self.graph.phis[phi].can_have_twins.then_some(phi)
    }

    fn add_twin(&mut self, of: PhiId, ty: Type, incoming: Vec<Id>) -> (PhiId, Id) {
        let twin = self.graph.phis.push(Phi {
            is_twin: true,
            can_have_twins: false,
            incoming,
            ..self.graph.phis[of]
        });
        let class = self.graph.add(Node::new(Head::Phi(twin), ty, &[]));
        self.graph.class_mut(class).weight = self.graph.phis[of].weight;
        (twin, class)
    }

    /// Offers a twin for the visited `operation`, whose first operand is the PHI and whose others are constants.
    pub(super) fn offer_twin(&mut self, rule: &'static str, of: PhiId, operation: &Node) {
        if self.can_afford(self.function[self.graph.phis[of].inst].operands.len()) {
            let (twin, class) = self.add_twin(of, operation.ty, Vec::new());
            self.twins.unfinished.push(Recipe { twin, class, of, operation: operation.clone() });
            self.graph.link(rule, self.visited(), class, Relation::Refines);
        }
    }

    pub(in crate::egraph) fn complete_twins(&mut self) {
        while let Some(Recipe { twin, class, of, operation }) = self.twins.unfinished.pop() {
            for value in self.graph.phis[of].incoming.clone() {
                let mut node = operation.clone();
                node.args[0] = self.graph.resolve(value);
                let incoming = self.at(class, |saturator| saturator.add(node));
                self.graph.phis[twin].incoming.push(incoming);
            }
        }
    }

    pub(super) fn cast_phi(&mut self, node: &Node) -> Option<()> {
        let phi = self.phi_of(node.args[0]).filter(|_| node.is_cast())?;
        self.offer_twin(Native::PhiCasts.name(), phi, node);
        Some(())
    }

    /// An operation on a PHI and constants, which folds for nearly all incoming values.
    pub(super) fn move_into_phi(&mut self, node: &Node) -> Option<()> {
        let is_field = matches!(node.op()?, Op::ExtractValue(_));
        let phi = self
            .phi_of(node.args[0])
            .filter(|_| is_field || (node.int_op().is_some() && !node.is_cast() && node.site.is_none()))?;
        // It only pays if the PHI goes, and each of its users would need a twin.
        (is_field || (self.graph.phis[phi].has_one_user && self.depth(self.visited()) == 0)).then_some(())?;
        let is_constant = |&class: &Id| self.graph.constant(class).is_some();
        let folds = |class: &&Id| {
            is_constant(class) || matches!(self.graph.principal(**class).op(), Some(Op::InsertValue(_)))
        };
        let incoming = &self.graph.phis[phi].incoming;
        let folding = incoming.iter().filter(folds).count();
        (folding > 0 && folding + 1 >= incoming.len() && node.args[1..].iter().all(is_constant))
            .then_some(())?;
        self.offer_twin(Native::PhiOperations.name(), phi, node);
        Some(())
    }

    /// Offers other ways to compute a PHI that was just lowered. `entering` are its lowered incoming values.
    pub(in crate::egraph) fn offer_for_phi(&mut self, phi: PhiId, class: Id, entering: &[Id]) {
        self.at(class, |saturator| {
            if saturator.has(Native::PhiCasts) {
                saturator.cast_after_phi(class, entering);
            }
            if saturator.has(Native::PhiOperations) && saturator.graph.phis[phi].is_merge {
                saturator.move_out_of_phi(phi, entering);
            }
        });
    }

    /// A PHI of casts is a cast of a twin, which is what the opposite cast of the PHI gets.
    fn cast_after_phi(&mut self, class: Id, entering: &[Id]) -> Option<()> {
        let cast = entering.iter().map(|&value| self.graph.principal(value)).find(|node| node.is_cast())?;
        let (ty, other) = (cast.ty, self.graph.ty(cast.args[0]));
        let (facts, width) = (self.graph.facts(class), other.int_width()?);
        let (there, back) = match cast.int_op()? {
            IntOp::Trunc => (IntOp::AnyExt, IntOp::Trunc),
            IntOp::SExt if facts.fits_signed(width) => (IntOp::Trunc, IntOp::SExt),
            _ if facts.fits_unsigned(width) => (IntOp::Trunc, IntOp::ZExt),
            _ => return None,
        };
        let twin = self.add_int(there, other, &[class]);
        // Rules would only cancel the two casts.
        let result = self.add_unvisited(Node::int(back, ty, &[twin]));
        self.offer(Native::PhiCasts, result);
        Some(())
    }

    /// Incoming values that are one operation, with at most one operand that differs, are that of a twin.
    fn move_out_of_phi(&mut self, phi: PhiId, incoming: &[Id]) -> Option<()> {
        let first = self.graph.principal(incoming[0]);
        first.op().filter(|&op| first.site.is_none() && op != Op::ShuffleVector)?;
        let alike = |node: &&Node| {
            node.head == first.head && node.site.is_none() && node.args.len() == first.args.len()
        };
        let nodes: Vec<&Node> = incoming
            .iter()
            .map(|&value| Some(self.graph.principal(value)).filter(alike))
            .collect::<Option<_>>()?;
        let column =
            |index: usize| nodes.iter().map(move |node| node.args[index]).map(|arg| self.graph.plain(arg));
        let mut differing = (0..first.args.len())
            .filter(|&index| column(index).any(|arg| arg != self.graph.plain(first.args[index])));
        let (index, None) = (differing.next(), differing.next()) else { return None };
        let mut node =
            first.clone().with_flags(nodes.iter().fold(Flags::all(), |flags, node| flags & node.flags));
        node.args.iter_mut().for_each(|arg| *arg = self.graph.plain(*arg));
        if let Some(index) = index {
            // A constant operand is free where it is, and may have to be one.
            let (values, ty): (Vec<Id>, _) = (column(index).collect(), self.graph.ty(first.args[index]));
            values
                .iter()
                .all(|&value| self.graph.ty(value) == ty && self.graph.constant(value).is_none())
                .then_some(())?;
            node.args[index] = self.merging(phi, ty, values);
        }
        let moved = self.add(node);
        self.offer(Native::PhiOperations, moved);
        Some(())
    }

    /// A PHI that has `values` where `like` has its own.
    fn merging(&mut self, like: PhiId, ty: Type, values: Vec<Id>) -> Id {
        let key = self.incoming_key(like, &values);
        if let Some(&class) = self.twins.by_incoming.get(&key) {
            return class;
        }
        let (_, class) = self.add_twin(like, ty, values);
        self.twins.by_incoming.insert(key, class);
        class
    }

    fn incoming_key(&self, phi: PhiId, values: &[Id]) -> (BlockId, Vec<(Id, BlockId)>) {
        let Phi { inst, block, .. } = self.graph.phis[phi];
        let mut incoming: Vec<_> =
            values.iter().copied().zip(self.function[inst].blocks.iter().copied()).collect();
        incoming.sort_unstable();
        (block, incoming)
    }
}
