//! Address arithmetic, pointer casts and checks for null.

use egg::Id;
use smallvec::SmallVec;

use crate::egraph::{Node, Traits, is_null_invalid};
use crate::ir::{
    Bits, CastOp, Constant, ConstantKind, Flags, GlobalKind, IntOp, Linkage, Op, Predicate, Type, TypeKind,
};
use crate::rewrite::Site;

/// The indices that merging two GEPs may leave one with.
const MAX_INDICES: usize = 6;

/// A pointer as `base + index * scale + constant`, where no step leaves the object if `is_in_bounds`.
struct Displaced {
    base: Id,
    index: Option<(Id, u64)>,
    constant: i64,
    is_in_bounds: bool,
}

pub(super) fn decide_null_check(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let IntOp::ICmp(predicate @ (Predicate::Eq | Predicate::Ne)) = node.int_op()? else { return None };
    let space = site.graph.ty(node.args[0]).address_space().filter(|_| node.ty.lanes().is_none())?;
    let is_null =
        |class| site.graph.constant(class).is_some_and(|constant| *constant.kind() == ConstantKind::Zero);
    let pointer = (0..2).find(|&null| is_null(node.args[null])).map(|null| node.args[1 - null])?;
    let is_equal = if is_null(pointer) { true } else { is_nonnull(site, pointer, space).then_some(false)? };
    let result = site.add_constant(Constant::bool(is_equal == (predicate == Predicate::Eq)));
    site.simplify(result);
    Some(())
}

fn is_nonnull(site: &Site<'_>, pointer: Id, space: u32) -> bool {
    let is_object = |class| match site.graph.constant(class).map(Constant::kind) {
        Some(ConstantKind::Global(name)) => site.env().module.globals.get(name).is_some_and(|global| {
            global.linkage != Linkage::ExternWeak
                && !matches!(global.kind, GlobalKind::Indirect)
                && is_null_invalid(site.scope.function, space)
        }),
        _ => site.graph.class(site.graph.plain(class)).traits.contains(Traits::NONNULL),
    };
    let stays_off_null = |gep: Displaced| {
        gep.is_in_bounds
            && is_null_invalid(site.scope.function, space)
            && (is_object(gep.base) || (gep.index.is_none() && gep.constant != 0))
    };
    is_object(pointer) || displaced(site, site.graph.principal(pointer)).is_some_and(stays_off_null)
}

fn index_type(site: &Site<'_>, pointer: Type) -> Option<Type> {
    let width = site.env().module.layout.index_width(pointer.address_space()?);
    (width <= Bits::MAX_WIDTH).then(|| Type::int(width))
}

fn displaced(site: &Site<'_>, gep: &Node) -> Option<Displaced> {
    let offset = site.graph.offset_of(gep, site.env().module).filter(|offset| offset.scaled.len() <= 1)?;
    let index =
        offset.scaled.first().map(|&(position, scale)| (site.graph.plain(gep.args[1 + position]), scale));
    if index.is_some_and(|(index, _)| Some(site.graph.ty(index)) != index_type(site, gep.ty)) {
        return None;
    }
    let (base, is_in_bounds) = (site.graph.plain(gep.args[0]), gep.flags.contains(Flags::INBOUNDS));
    Some(Displaced { base, index, constant: offset.constant, is_in_bounds })
}

pub(super) fn merge_geps(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let Op::Gep(source) = node.op().filter(|_| node.ty.lanes().is_none())? else { return None };
    let constant = site
        .graph
        .offset_of(node, site.env().module)
        .filter(|offset| offset.scaled.is_empty())
        .map(|offset| offset.constant);
    if constant == Some(0) {
        site.simplify(node.args[0]);
        return Some(());
    } else if let Some(address) = constant_address(site, node, constant) {
        let address = site.add_constant(address);
        site.simplify(address);
        return Some(());
    }
    let is_gep = |inner: &&Node| matches!(inner.op(), Some(Op::Gep(_))) && inner.ty.lanes().is_none();
    let inner: SmallVec<[Node; 2]> = site.graph.nodes(node.args[0]).filter(is_gep).take(2).cloned().collect();
    for inner in inner {
        let merged =
            added_constants(site, &inner, constant).or_else(|| joined_indices(site, &inner, source, node));
        if let Some(merged) = merged {
            // Steps that each stay in bounds, or each go up without wrapping, do so together.
            let merged =
                site.add(merged.with_flags(inner.flags & node.flags & (Flags::INBOUNDS | Flags::NUW)));
            site.offer(merged);
        }
    }
    Some(())
}

/// A GEP with constant indices into a global, as a constant that nests no deeper than its pointer.
fn constant_address(site: &mut Site<'_>, node: &Node, offset: Option<i64>) -> Option<Constant> {
    let mut operands: Vec<Constant> =
        node.args.iter().map(|&arg| site.graph.constant(arg)).collect::<Option<_>>()?;
    let (name, earlier) = site.env().module.global_and_offset(operands[0])?;
    operands[1..].iter().all(|index| index.as_int().is_some()).then_some(())?;
    let (mut op, mut flags) = (node.op()?, node.flags & Flags::INBOUNDS);
    if let ConstantKind::Expression { flags: inner, .. } = operands[0].kind() {
        let total =
            Bits::from_signed(index_type(site, node.ty)?.int_width()?, earlier.checked_add(offset?)?.into());
        operands = vec![Constant::new(node.ty, ConstantKind::Global(name)), Constant::scalar(total)];
        (op, flags) = (Op::Gep(Type::int(8)), flags & *inner);
    }
    Some(Constant::new(node.ty, ConstantKind::Expression { op, flags, operands }))
}

fn added_constants(site: &mut Site<'_>, inner: &Node, outer: Option<i64>) -> Option<Node> {
    let first = site.graph.offset_of(inner, site.env().module).filter(|offset| offset.scaled.is_empty())?;
    site.graph.byte_gep(inner.args[0], first.constant + outer?, site.scope.env.module)
}

/// One GEP for two, where the outer one goes on in the type at which the inner one arrives.
fn joined_indices(site: &mut Site<'_>, inner: &Node, source: Type, outer: &Node) -> Option<Node> {
    let (Op::Gep(mut reached), [_, step, rest @ ..]) = (inner.op()?, &outer.args[..]) else {
        return None;
    };
    let int = |index: Id| site.graph.constant(index)?.as_int();
    let mut ends_in_array = true;
    for &index in inner.args.get(2..)? {
        ends_in_array = matches!(site.env().module.resolve(reached).kind(), TypeKind::Array { .. });
        let field = if ends_in_array { 0 } else { int(index)?.unsigned().try_into().ok()? };
        reached = site.env().module.element_type(reached, field)?;
    }
    (reached == source && inner.args.len() + rest.len() <= 1 + MAX_INDICES).then_some(())?;
    let mut args = inner.args.clone();
    if !int(*step).is_some_and(Bits::is_zero) {
        let (last, ty) = (args.last_mut()?, index_type(site, outer.ty)?);
        // An array's index may leave the array on the way, which `inbounds` allows only at the end.
        (ends_in_array && inner.args.len() == 2 && rest.is_empty()).then_some(())?;
        (site.graph.ty(*last) == ty && site.graph.ty(*step) == ty).then_some(())?;
        *last = site.add_int(IntOp::Add, ty, &[*last, *step]);
    }
    args.extend_from_slice(rest);
    Some(Node::new(inner.head, outer.ty, &args))
}

/// The difference or the comparison of two pointers with one base follows from their offsets.
pub(super) fn relate_pointers(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let op = node.int_op()?;
    let address = |class| {
        let cast = site.graph.principal(class);
        (cast.op()? == Op::Cast(CastOp::PtrToInt)).then(|| cast.args[0])
    };
    let pointers = match op {
        IntOp::Sub => [address(node.args[0])?, address(node.args[1])?],
        IntOp::ICmp(predicate) if !predicate.is_signed() => [node.args[0], node.args[1]],
        _ => return None,
    };
    let pointer_ty = site.graph.ty(pointers[0]);
    let ty = index_type(site, pointer_ty).filter(|_| node.ty.lanes().is_none())?;
    let [left, right] = with_one_base(site, pointers)?;
    let op = match op {
        IntOp::ICmp(predicate) if predicate.is_equality() => op,
        IntOp::ICmp(predicate) if left.is_in_bounds && right.is_in_bounds => {
            IntOp::ICmp(predicate.other_signedness())
        }
        IntOp::Sub if node.ty == ty && site.env().module.layout.is_integral(pointer_ty, ty) => op,
        _ => return None,
    };
    let offsets = [add_offset(site, &left, ty)?, add_offset(site, &right, ty)?];
    let result = site.add_int(op, node.ty, &offsets);
    site.offer(result);
    Some(())
}

fn with_one_base(site: &Site<'_>, pointers: [Id; 2]) -> Option<[Displaced; 2]> {
    let itself = |side: usize| {
        Some(Displaced {
            base: site.graph.plain(pointers[side]),
            index: None,
            constant: 0,
            is_in_bounds: true,
        })
    };
    let stepped = |side: usize| displaced(site, site.graph.principal(pointers[side]));
    let pair = |left: Option<Displaced>, right: Option<Displaced>| {
        Some([left?, right?]).filter(|[left, right]| left.base == right.base)
    };
    pair(stepped(0), itself(1))
        .or_else(|| pair(itself(0), stepped(1)))
        .or_else(|| pair(stepped(0), stepped(1)))
}

fn add_offset(site: &mut Site<'_>, pointer: &Displaced, ty: Type) -> Option<Id> {
    let width = ty.int_width()?;
    let constant = site.add_bits(ty, Bits::from_signed(width, pointer.constant.into()));
    let Some((index, scale)) = pointer.index else { return Some(constant) };
    let scale = Bits::new(width, scale.into());
    let flags = if pointer.is_in_bounds && !scale.is_negative() { Flags::NSW } else { Flags::empty() };
    let scale = site.add_bits(ty, scale);
    let scaled = site.add(Node::int(IntOp::Mul, ty, &[index, scale]).with_flags(flags));
    Some(site.add_int(IntOp::Add, ty, &[scaled, constant]))
}

/// `inttoptr(ptrtoint p)` is not `p`, which may reach fewer objects.
pub(super) fn cancel_casts(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let Op::Cast(op) = node.op()? else { return None };
    let (operand, inner) = (node.args[0], site.graph.principal(node.args[0]).clone());
    // A bitcast between vectors spreads poison over lanes, so doing without it is a refinement.
    let result = match (op, inner.op()) {
        (CastOp::BitCast, _) if site.graph.ty(operand) == node.ty => operand,
        (CastOp::BitCast, Some(Op::Cast(CastOp::BitCast))) => {
            let direct = site.add(Node::new(node.head, node.ty, &inner.args));
            site.offer(direct);
            return Some(());
        }
        (CastOp::PtrToInt, Some(Op::Cast(CastOp::IntToPtr))) => (site.graph.ty(inner.args[0]) == node.ty
            && site.env().module.layout.is_integral(inner.ty, node.ty))
        .then(|| inner.args[0])?,
        (CastOp::PtrToInt, _) => {
            let is_null = *site.graph.constant(operand)?.kind() == ConstantKind::Zero;
            (is_null && site.graph.ty(operand).address_space() == Some(0))
                .then(|| site.add_constant(Constant::zero(node.ty)))?
        }
        _ => return None,
    };
    site.simplify(result);
    Some(())
}
