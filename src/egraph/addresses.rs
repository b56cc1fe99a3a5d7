//! Where a pointer in the graph points, and what a GEP adds to it.

use egg::Id;

use super::{Graph, Head, Node};
use crate::ir::{Bits, Constant, Function, GepOffset, Location, Module, Op, Step, Type, TypeKind, Value};

/// A pointer of the graph. The parts of a constant expression have no classes of their own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pointer {
    Class(Id),
    Constant(Constant),
}

impl Graph {
    /// Like [`Function::locate`], on classes. So pointers that are computed twice are still the same.
    pub fn locate(
        &self,
        pointer: Id,
        size: Option<u64>,
        function: &Function,
        module: &Module,
    ) -> Location<Pointer> {
        let space = self.ty(pointer).address_space().unwrap_or(0);
        let mut found =
            module.trace(self.pointer(pointer), space, size, |pointer| self.step_of(pointer, module));
        let object = match found.object {
            Pointer::Constant(constant) => constant.into(),
            Pointer::Class(class) => match self.principal(class).head {
                Head::Fixed(inst) => Value::Inst(inst),
                Head::Argument(index) => Value::Argument(index),
                _ => return found,
            },
        };
        found.provenance = function.provenance_of(object, module);
        found
    }

    fn pointer(&self, class: Id) -> Pointer {
        let class = self.plain(class);
        self.constant(class).map_or(Pointer::Class(class), Pointer::Constant)
    }

    fn step_of(&self, pointer: Pointer, module: &Module) -> Option<Step<Pointer>> {
        match pointer {
            Pointer::Constant(constant) => {
                let Step { below, offset } = module.step_of_constant(constant)?;
                Some(Step { below: Pointer::Constant(below), offset })
            }
            Pointer::Class(class) => {
                let node = self.principal(class);
                let (op, (&below, indices)) = (node.op()?, node.args.split_first()?);
                module.step(
                    op,
                    self.pointer(below),
                    indices.iter().map(|&index| self.constant(index)?.as_int()),
                )
            }
        }
    }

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
