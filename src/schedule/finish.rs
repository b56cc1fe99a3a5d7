//! Edges between nodes that are in the graph already, added once all of them are.

use egg::Id;

use crate::egraph::{Node, Relation};
use crate::ir::{Flags, IntOp};
use crate::rewrite::Engine;
use crate::rules::Native;

impl Engine<'_> {
    pub fn finish(&mut self) {
        self.graph.restore_congruence();
        for id in (0..self.graph.size()).map(Id::from) {
            let node = self.graph.node(id);
            if node.op().is_none()
                || (node.flags.is_empty() && !node.is_cast())
                || self.graph.class(id).replacement.is_some()
            {
                continue;
            }
            let node = node.clone();
            self.link_to_weaker(id, &node);
            if node.is_cast() && self.scope.registry.has(Native::CastBack) {
                self.cast_back(id, &node);
            }
        }
        self.graph.restore_congruence();
        debug_assert_eq!(self.graph.verify(), Ok(()));
    }

    /// A node refines to the same without flags, and `anyext` to either extension.
    fn link_to_weaker(&mut self, id: Id, node: &Node) {
        let stand_ins: &[IntOp] = match node.int_op() {
            Some(IntOp::AnyExt) => &[IntOp::ZExt, IntOp::SExt],
            Some(IntOp::ZExt) if node.flags.contains(Flags::NNEG) => &[IntOp::SExt],
            _ => &[],
        };
        let flagless = (!node.flags.is_empty()).then(|| node.clone().with_flags(Flags::empty()));
        for weaker in
            flagless.into_iter().chain(stand_ins.iter().map(|&op| Node::int(op, node.ty, &node.args)))
        {
            if let Some(class) = self.graph.lookup(weaker) {
                self.graph.link(Native::Sharing.name(), id, class, Relation::Refines);
            }
        }
    }

    /// Where a cast can be computed without its operand, the operand's other users can have it cast back.
    fn cast_back(&mut self, id: Id, cast: &Node) -> Option<()> {
        let (own, operand) = (self.graph.class(id), self.graph.resolve(cast.args[0]));
        let value = self.graph.class(operand);
        // Flags would make the way back poison where the operand is not.
        let is_exact = cast.flags.is_empty() && operand == self.graph.find(cast.args[0]);
        let is_computed =
            value.original.map(|original| self.graph.node(original)).is_some_and(|node| node.is_movable());
        if !is_exact || !is_computed || own.members.len() + own.refinements.len() <= 1 {
            return None;
        }
        let width = cast.ty.int_width()?;
        let back = match cast.int_op()? {
            IntOp::Trunc if value.facts.fits_unsigned(width) => IntOp::ZExt,
            IntOp::Trunc if value.facts.fits_signed(width) => IntOp::SExt,
            IntOp::Trunc => return None,
            _ => IntOp::Trunc,
        };
        let (ty, weight) = (value.ty, value.weight);
        let known = self.graph.size();
        let result = self.graph.add(Node::int(back, ty, &[id]));
        if usize::from(result) == known {
            self.graph.class_mut(result).weight = weight;
        }
        self.graph.link(Native::CastBack.name(), operand, result, Relation::Refines);
        Some(())
    }
}
