//! What a GEP in the graph adds to its pointer.

use egg::Id;

use super::{Graph, Node};
use crate::ir::{Bits, Constant, GepOffset, Module, Op, Type, TypeKind};

impl Graph {
    /// The offset of a GEP on one opaque pointer, if it is far from overflowing.
    pub fn offset_of(&self, gep: &Node, module: &Module) -> Option<GepOffset> {
        let (Op::Gep(source), TypeKind::Pointer { space, pointee: None }) = (gep.op()?, gep.ty.kind()) else {
            return None;
        };
        let indices = gep.args[1..].iter().map(|&index| self.constant(index)?.as_int());
        let offset = module.gep_offset(source, indices)?;
        module.layout.is_small_offset(offset.constant, *space).then_some(offset)
    }

    /// A GEP that adds so many bytes.
    pub fn byte_gep(&mut self, base: Id, offset: i64, module: &Module) -> Option<Node> {
        let ty = self.ty(base);
        let width =
            Some(module.layout.index_width(ty.address_space()?)).filter(|&width| width <= Bits::MAX_WIDTH)?;
        let index = self.add_constant(Constant::scalar(Bits::from_signed(width, offset.into())));
        Some(Node::pure(Op::Gep(Type::int(8)), ty, &[base, index]))
    }
}
