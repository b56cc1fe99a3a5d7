//! Address arithmetic, pointer casts and checks for null.

use egg::Id;
use smallvec::SmallVec;

use super::Native;
use crate::egraph::class::Traits;
use crate::egraph::node::Node;
use crate::egraph::saturator::Saturator;
use crate::ir::{
    Bits, CastOp, Constant, ConstantKind, Flags, GepOffset, GlobalKind, IntOp, Linkage, Op, Predicate, Type,
    TypeKind,
};

/// The indices that merging two GEPs may leave one with.
const MAX_INDICES: usize = 6;

/// A pointer as `base + index * scale + constant`, where no step leaves the object if `is_in_bounds`.
struct Displaced {
    base: Id,
    index: Option<(Id, u64)>,
    constant: i64,
    is_in_bounds: bool,
}

impl Saturator<'_> {
    /// Whether no object lies at null.
    pub(in crate::egraph) fn is_null_invalid(&self, space: u32) -> bool {
        space == 0 && !self.function.attributes.has("null_pointer_is_valid")
    }

    pub(super) fn decide_null_check(&mut self, node: &Node) -> Option<()> {
        let IntOp::ICmp(predicate @ (Predicate::Eq | Predicate::Ne)) = node.int_op()? else { return None };
        let space = self.graph.ty(node.args[0]).address_space().filter(|_| node.ty.lanes().is_none())?;
        let is_null =
            |class| self.graph.constant(class).is_some_and(|constant| *constant.kind() == ConstantKind::Zero);
        let pointer = (0..2).find(|&null| is_null(node.args[null])).map(|null| node.args[1 - null])?;
        let is_equal =
            if is_null(pointer) { true } else { self.is_nonnull(pointer, space).then_some(false)? };
        let result = self.add_constant(Constant::bool(is_equal == (predicate == Predicate::Eq)));
        self.simplify(Native::NullChecks, result);
        Some(())
    }

    fn is_nonnull(&self, pointer: Id, space: u32) -> bool {
        let is_object = |class| match self.graph.constant(class).map(Constant::kind) {
            Some(ConstantKind::Global(name)) => self.context.module.globals.get(name).is_some_and(|global| {
                global.linkage != Linkage::ExternWeak
                    && !matches!(global.kind, GlobalKind::Indirect)
                    && self.is_null_invalid(space)
            }),
            _ => self.graph.class(self.graph.plain(class)).traits.contains(Traits::NONNULL),
        };
        let stays_off_null = |gep: Displaced| {
            gep.is_in_bounds
                && self.is_null_invalid(space)
                && (is_object(gep.base) || (gep.index.is_none() && gep.constant != 0))
        };
        is_object(pointer) || self.displaced(self.graph.principal(pointer)).is_some_and(stays_off_null)
    }

    /// The offset of a GEP on one opaque pointer, if it is far from overflowing.
    pub(in crate::egraph) fn offset_of(&self, gep: &Node) -> Option<GepOffset> {
        let (Op::Gep(source), TypeKind::Pointer { space, pointee: None }) = (gep.op()?, gep.ty.kind()) else {
            return None;
        };
        let indices = gep.args[1..].iter().map(|&index| self.graph.constant(index)?.as_int());
        let offset = self.context.module.gep_offset(source, indices)?;
        self.context.module.layout.is_small_offset(offset.constant, *space).then_some(offset)
    }

    fn index_type(&self, pointer: Type) -> Option<Type> {
        let width = self.context.module.layout.index_width(pointer.address_space()?);
        (width <= Bits::MAX_WIDTH).then(|| Type::int(width))
    }

    fn displaced(&self, gep: &Node) -> Option<Displaced> {
        let offset = self.offset_of(gep).filter(|offset| offset.scaled.len() <= 1)?;
        let index =
            offset.scaled.first().map(|&(position, scale)| (self.graph.plain(gep.args[1 + position]), scale));
        if index.is_some_and(|(index, _)| Some(self.graph.ty(index)) != self.index_type(gep.ty)) {
            return None;
        }
        let (base, is_in_bounds) = (self.graph.plain(gep.args[0]), gep.flags.contains(Flags::INBOUNDS));
        Some(Displaced { base, index, constant: offset.constant, is_in_bounds })
    }

    /// A GEP that adds so many bytes.
    pub(in crate::egraph) fn byte_gep(&mut self, base: Id, offset: i64) -> Option<Node> {
        let ty = self.graph.ty(base);
        let width = self.index_type(ty)?.int_width()?;
        let index = self.add_constant(Constant::scalar(Bits::from_signed(width, offset.into())));
        Some(Node::pure(Op::Gep(Type::int(8)), ty, &[base, index]))
    }

    pub(super) fn merge_geps(&mut self, node: &Node) -> Option<()> {
        let Op::Gep(source) = node.op().filter(|_| node.ty.lanes().is_none())? else { return None };
        let constant =
            self.offset_of(node).filter(|offset| offset.scaled.is_empty()).map(|offset| offset.constant);
        if constant == Some(0) {
            self.simplify(Native::GepArithmetic, node.args[0]);
            return Some(());
        } else if let Some(address) = self.constant_address(node, constant) {
            let address = self.add_constant(address);
            self.simplify(Native::GepArithmetic, address);
            return Some(());
        }
        let is_gep = |inner: &&Node| matches!(inner.op(), Some(Op::Gep(_))) && inner.ty.lanes().is_none();
        let inner: SmallVec<[Node; 2]> =
            self.graph.nodes(node.args[0]).filter(is_gep).take(2).cloned().collect();
        for inner in inner {
            let merged =
                self.added_constants(&inner, constant).or_else(|| self.joined_indices(&inner, source, node));
            if let Some(merged) = merged {
                // Steps that each stay in bounds, or each go up without wrapping, do so together.
                let merged =
                    self.add(merged.with_flags(inner.flags & node.flags & (Flags::INBOUNDS | Flags::NUW)));
                self.offer(Native::GepArithmetic, merged);
            }
        }
        Some(())
    }

    /// A GEP with constant indices into a global, as a constant that nests no deeper than its pointer.
    fn constant_address(&mut self, node: &Node, offset: Option<i64>) -> Option<Constant> {
        let mut operands: Vec<Constant> =
            node.args.iter().map(|&arg| self.graph.constant(arg)).collect::<Option<_>>()?;
        let (name, earlier) = self.context.module.global_and_offset(operands[0])?;
        operands[1..].iter().all(|index| index.as_int().is_some()).then_some(())?;
        let (mut op, mut flags) = (node.op()?, node.flags & Flags::INBOUNDS);
        if let ConstantKind::Expression { flags: inner, .. } = operands[0].kind() {
            let total = Bits::from_signed(
                self.index_type(node.ty)?.int_width()?,
                earlier.checked_add(offset?)?.into(),
            );
            operands = vec![Constant::new(node.ty, ConstantKind::Global(name)), Constant::scalar(total)];
            (op, flags) = (Op::Gep(Type::int(8)), flags & *inner);
        }
        Some(Constant::new(node.ty, ConstantKind::Expression { op, flags, operands }))
    }

    fn added_constants(&mut self, inner: &Node, outer: Option<i64>) -> Option<Node> {
        let first = self.offset_of(inner).filter(|offset| offset.scaled.is_empty())?;
        self.byte_gep(inner.args[0], first.constant + outer?)
    }

    /// One GEP for two, where the outer one goes on in the type at which the inner one arrives.
    fn joined_indices(&mut self, inner: &Node, source: Type, outer: &Node) -> Option<Node> {
        let (Op::Gep(mut reached), [_, step, rest @ ..]) = (inner.op()?, &outer.args[..]) else {
            return None;
        };
        let int = |index: Id| self.graph.constant(index)?.as_int();
        let mut ends_in_array = true;
        for &index in inner.args.get(2..)? {
            ends_in_array = matches!(self.context.module.resolve(reached).kind(), TypeKind::Array { .. });
            let field = if ends_in_array { 0 } else { int(index)?.unsigned().try_into().ok()? };
            reached = self.context.module.element_type(reached, field)?;
        }
        (reached == source && inner.args.len() + rest.len() <= 1 + MAX_INDICES).then_some(())?;
        let mut args = inner.args.clone();
        if !int(*step).is_some_and(Bits::is_zero) {
            let (last, ty) = (args.last_mut()?, self.index_type(outer.ty)?);
            // An array's index may leave the array on the way, which `inbounds` allows only at the end.
            (ends_in_array && inner.args.len() == 2 && rest.is_empty()).then_some(())?;
            (self.graph.ty(*last) == ty && self.graph.ty(*step) == ty).then_some(())?;
            *last = self.add_int(IntOp::Add, ty, &[*last, *step]);
        }
        args.extend_from_slice(rest);
        Some(Node::new(inner.head, outer.ty, &args))
    }

    /// The difference or the comparison of two pointers with one base follows from their offsets.
    pub(super) fn relate_pointers(&mut self, node: &Node) -> Option<()> {
        let op = node.int_op()?;
        let address = |class| {
            let cast = self.graph.principal(class);
            (cast.op()? == Op::Cast(CastOp::PtrToInt)).then(|| cast.args[0])
        };
        let pointers = match op {
            IntOp::Sub => [address(node.args[0])?, address(node.args[1])?],
            IntOp::ICmp(predicate) if !predicate.is_signed() => [node.args[0], node.args[1]],
            _ => return None,
        };
        let pointer_ty = self.graph.ty(pointers[0]);
        let ty = self.index_type(pointer_ty).filter(|_| node.ty.lanes().is_none())?;
        let [left, right] = self.with_one_base(pointers)?;
        let op = match op {
            IntOp::ICmp(predicate) if predicate.is_equality() => op,
            IntOp::ICmp(predicate) if left.is_in_bounds && right.is_in_bounds => {
                IntOp::ICmp(predicate.other_signedness())
            }
            IntOp::Sub if node.ty == ty && self.context.module.layout.is_integral(pointer_ty, ty) => op,
            _ => return None,
        };
        let offsets = [self.add_offset(&left, ty)?, self.add_offset(&right, ty)?];
        let result = self.add_int(op, node.ty, &offsets);
        self.offer(Native::GepArithmetic, result);
        Some(())
    }

    fn with_one_base(&self, pointers: [Id; 2]) -> Option<[Displaced; 2]> {
        let itself = |side: usize| {
            Some(Displaced {
                base: self.graph.plain(pointers[side]),
                index: None,
                constant: 0,
                is_in_bounds: true,
            })
        };
        let stepped = |side: usize| self.displaced(self.graph.principal(pointers[side]));
        let pair = |left: Option<Displaced>, right: Option<Displaced>| {
            Some([left?, right?]).filter(|[left, right]| left.base == right.base)
        };
        pair(stepped(0), itself(1))
            .or_else(|| pair(itself(0), stepped(1)))
            .or_else(|| pair(stepped(0), stepped(1)))
    }

    fn add_offset(&mut self, pointer: &Displaced, ty: Type) -> Option<Id> {
        let width = ty.int_width()?;
        let constant = self.add_bits(ty, Bits::from_signed(width, pointer.constant.into()));
        let Some((index, scale)) = pointer.index else { return Some(constant) };
        let scale = Bits::new(width, scale.into());
        let flags = if pointer.is_in_bounds && !scale.is_negative() { Flags::NSW } else { Flags::empty() };
        let scale = self.add_bits(ty, scale);
        let scaled = self.add(Node::int(IntOp::Mul, ty, &[index, scale]).with_flags(flags));
        Some(self.add_int(IntOp::Add, ty, &[scaled, constant]))
    }

    /// `inttoptr(ptrtoint p)` is not `p`, which may reach fewer objects.
    pub(super) fn cancel_casts(&mut self, node: &Node) -> Option<()> {
        let Op::Cast(op) = node.op()? else { return None };
        let (operand, inner) = (node.args[0], self.graph.principal(node.args[0]).clone());
        // A bitcast between vectors spreads poison over lanes, so doing without it is a refinement.
        let result = match (op, inner.op()) {
            (CastOp::BitCast, _) if self.graph.ty(operand) == node.ty => operand,
            (CastOp::BitCast, Some(Op::Cast(CastOp::BitCast))) => {
                let direct = self.add(Node::new(node.head, node.ty, &inner.args));
                self.offer(Native::PointerCasts, direct);
                return Some(());
            }
            (CastOp::PtrToInt, Some(Op::Cast(CastOp::IntToPtr))) => (self.graph.ty(inner.args[0]) == node.ty
                && self.context.module.layout.is_integral(inner.ty, node.ty))
            .then(|| inner.args[0])?,
            (CastOp::PtrToInt, _) => {
                let is_null = *self.graph.constant(operand)?.kind() == ConstantKind::Zero;
                (is_null && self.graph.ty(operand).address_space() == Some(0))
                    .then(|| self.add_constant(Constant::zero(node.ty)))?
            }
            _ => return None,
        };
        self.simplify(Native::PointerCasts, result);
        Some(())
    }
}
