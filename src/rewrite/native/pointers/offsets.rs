//! GEPs as the rules see them: a base and an offset in bytes.
//!
//! `getelementptr inbounds [8 x i32], ptr %p, i64 1, i32 %i` is spelled out as
//! `(ptradd inbounds p (add nsw (mul nsw (sext i) 4) 32))`. Most GEPs only lead to a load or a store, where no
//! built-in rule looks at them. So this is done only where one may, unless an added rule has a `ptradd`.

use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::{constants, index_type};
use crate::egraph::{Node, Relation};
use crate::ir::{Bits, Flags, GepOffset, IntOp, Op, Type, TypeKind};
use crate::rewrite::Site;

/// The GEPs of a chain that are added up.
const MAX_CHAIN: usize = 3;
/// A larger factor stays a product.
const MAX_ELEMENT_SIZE: u128 = 1 << 16;

/// The operands and flags of a `ptradd`.
#[derive(Clone, Copy)]
struct Sum {
    base: Id,
    bytes: Id,
    flags: Flags,
}

/// Spells out the GEPs that an operation compares, selects, masks or casts, and has the rules look at it again.
pub fn spell_operands(site: &mut Site<'_>, node: &Node) -> Option<()> {
    // The operands of what rules make of it are spelled out by then.
    if !site.is_in_input() {
        return None;
    }
    if matches!(node.int_op(), Some(IntOp::ICmp(_))) && !may_be_related(site, node.args[0], node.args[1]) {
        return None;
    }
    let known = site.graph.links.len();
    node.args.iter().for_each(|&operand| spell_chain(site, operand));
    if site.graph.links.len() > known {
        site.notes.added.push(site.root);
    }
    Some(())
}

/// Whether the rules may compare two pointers by their offsets. That takes the same last step, a common base, or
/// a base that is no mere variable.
fn may_be_related(site: &Site<'_>, left: Id, right: Id) -> bool {
    let graph = &*site.graph;
    let [first, second] = [left, right].map(|pointer| graph.principal(pointer));
    if first.op().is_some() && first.op() == second.op() && first.args[1..] == second.args[1..] {
        return true;
    }
    let base = |mut pointer: Id| {
        for _ in 0..MAX_CHAIN {
            let node = graph.principal(pointer);
            let Some(Op::Gep(_)) = node.op() else { break };
            pointer = node.args[0];
        }
        graph.plain(pointer)
    };
    let is_variable = |base| graph.constant(base).is_none() && graph.principal(base).op().is_none();
    let (left, right) = (base(left), base(right));
    left == right || !is_variable(left) || !is_variable(right) || site.scope.registry.spells_every_gep()
}

/// Spells out the constant offset of a load that is extended, since it may be joined with its neighbour.
pub fn spell_extended_load(site: &mut Site<'_>, node: &Node) -> Option<()> {
    if node.int_op()? != IntOp::ZExt || !site.is_in_input() {
        return None;
    }
    let address = site.graph.access(site.graph.principal(node.args[0]))?.address;
    steps_of(site, site.graph.principal(address)).filter(|steps| steps.scaled.is_empty())?;
    spell(site, address, 1).map(drop)
}

/// Spells out a GEP whose offset may get simpler for it.
pub fn spell_gep(site: &mut Site<'_>, node: &Node) -> Option<()> {
    if !site.is_in_input() {
        return None;
    }
    let is_quotient = |&index: &Id| site.graph.principal(index).flags.contains(Flags::EXACT);
    if may_cancel(site, node).is_some() {
        spell(site, site.root, 2);
    } else if site.scope.registry.spells_every_gep() || node.args[1..].iter().any(is_quotient) {
        spell(site, site.root, 1);
    }
    Some(())
}

/// Whether a part of the offset may cancel against one of the GEP below, as in `(p - 4) + 4 * (i + 1)`.
fn may_cancel(site: &Site<'_>, outer: &Node) -> Option<()> {
    let inner = site.graph.principal(outer.args[0]);
    let inner_steps = steps_of(site, inner)?;
    let outer_steps = &steps_of(site, outer)?;
    let undoes = |gep: &Node, steps: &GepOffset, other: &Node, other_steps: &GepOffset| {
        let is_in_other = |operand: &Id| match site.graph.constant(*operand) {
            Some(_) => other_steps.scaled.is_empty(),
            None => other.args[1..].contains(operand),
        };
        variable_indices(site, gep, steps).any(|index| match index.int_op() {
            Some(IntOp::Add | IntOp::Sub | IntOp::Xor) => index.args.iter().any(is_in_other),
            _ => index.flags.contains(Flags::DISJOINT) && index.args.iter().any(is_in_other),
        })
    };
    let are_opposite =
        inner_steps.constant != 0 && inner_steps.constant.checked_neg() == Some(outer_steps.constant);
    (are_opposite
        || undoes(outer, outer_steps, inner, &inner_steps)
        || undoes(inner, &inner_steps, outer, outer_steps))
    .then_some(())
}

fn variable_indices<'a>(
    site: &'a Site<'_>,
    gep: &'a Node,
    steps: &'a GepOffset,
) -> impl Iterator<Item = &'a Node> {
    steps.scaled.iter().map(|&(position, _)| site.graph.principal(gep.args[1 + position]))
}

fn steps_of(site: &Site<'_>, gep: &Node) -> Option<GepOffset> {
    let Op::Gep(source) = gep.op().filter(|_| gep.ty.pointee().is_none())? else { return None };
    let indices = gep.args[1..].iter().map(|&index| site.graph.constant(index)?.as_int());
    site.env().module.gep_offset(source, indices)
}

pub(super) fn spell_chain(site: &mut Site<'_>, pointer: Id) {
    if site.graph.ty(pointer).address_space().is_some() {
        spell(site, pointer, MAX_CHAIN);
    }
}

/// Gives a pointer that is a GEP one `ptradd` on its base, and one on each of the next bases below that.
fn spell(site: &mut Site<'_>, pointer: Id, length: usize) -> Option<SmallVec<[Sum; MAX_CHAIN]>> {
    let class = site.graph.class(site.graph.plain(pointer));
    let root = class.original.unwrap_or(class.members[0]);
    let gep = &Some(site.graph.node(root)).filter(|node| matches!(node.op(), Some(Op::Gep(_))))?.clone();
    let site = &mut Site {
        graph: site.graph,
        scope: site.scope,
        notes: site.notes,
        root,
        node: gep,
        rule: site.rule,
    };
    let (steps, ty) = (steps_of(site, gep)?, index_type(site, gep.ty)?);
    let nearest = Sum { base: gep.args[0], bytes: add_bytes(site, gep, &steps, ty)?, flags: gep.flags };
    let relation = if is_exact(site, gep, &steps) { Relation::Equal } else { Relation::Refines };
    offer(site, nearest, relation);

    let mut sums: SmallVec<[Sum; MAX_CHAIN]> = smallvec![nearest];
    if length > 1 && site.graph.ty(nearest.base) == gep.ty {
        let base = constants::open(site, nearest.base).unwrap_or(nearest.base);
        for below in spell(site, base, length - 1).into_iter().flatten() {
            // Steps that each stay in bounds, or each go up without wrapping, do so together.
            let flags = below.flags & nearest.flags & (Flags::INBOUNDS | Flags::NUW);
            let bytes = Node::int(IntOp::Add, ty, &[below.bytes, nearest.bytes]).with_flags(wrapping(flags));
            let sum = Sum { base: below.base, bytes: site.add(bytes), flags };
            offer(site, sum, Relation::Refines);
            sums.push(sum);
        }
    }
    Some(sums)
}

fn offer(site: &mut Site<'_>, Sum { base, bytes, flags }: Sum, relation: Relation) {
    let sum = site.add(Node::pure(Op::ptradd(), site.node.ty, &[base, bytes]).with_flags(flags));
    if site.graph.find(sum) != site.graph.find(site.root) {
        site.relate(sum, relation);
    }
}

/// What the flags of a GEP promise of the arithmetic on its indices.
fn wrapping(flags: Flags) -> Flags {
    (flags & Flags::NUW)
        | if flags.with_implied().contains(Flags::NUSW) { Flags::NSW } else { Flags::empty() }
}

/// Whether the `ptradd` is poison wherever the GEP is. The flags of a GEP speak of each step, and one step may
/// leave the object although the next comes back. So all steps have to lead the same way.
fn is_exact(site: &Site<'_>, gep: &Node, steps: &GepOffset) -> bool {
    let constants = || gep.args[1..].iter().filter_map(|&index| site.graph.constant(index)?.as_int());
    let (layout, space) = (&site.env().module.layout, gep.ty.address_space().unwrap_or_default());
    let is_small = |offset| layout.is_small_offset(offset, space);
    let may_go_back = gep.args.len() == 2 && !gep.flags.contains(Flags::NUW);
    let is_plain_step =
        |index: Bits| (may_go_back || !index.is_negative()) && index.signed().try_into().is_ok_and(is_small);
    let has_one_direction = match steps.scaled[..] {
        [] => steps.constant != 0 && is_small(steps.constant) && constants().all(is_plain_step),
        [(_, scale)] => scale != 0 && constants().all(Bits::is_zero),
        _ => false,
    };
    (has_one_direction || gep.flags.is_empty())
        && gep.args.iter().all(|&arg| site.graph.resolve(arg) == site.graph.find(arg))
}

/// The offset of a GEP as an integer of type `ty`.
fn add_bytes(site: &mut Site<'_>, gep: &Node, steps: &GepOffset, ty: Type) -> Option<Id> {
    let (width, flags) = (ty.int_width()?, wrapping(gep.flags));
    let constant = Bits::from_signed(width, steps.constant.into());
    let fits = |&(position, scale): &(usize, u64)| {
        site.graph.ty(gep.args[1 + position]).lanes() == ty.lanes()
            && u128::from(scale) <= Bits::signed_max(width).unsigned()
    };
    if !steps.scaled.iter().all(fits) {
        return None;
    }
    let mut parts: SmallVec<[Id; 3]> = SmallVec::new();
    for &(position, scale) in &steps.scaled {
        let mut part = gep.args[1 + position];
        match site.graph.ty(part).int_width()?.cmp(&width) {
            std::cmp::Ordering::Less => part = site.add_int(IntOp::SExt, ty, &[part]),
            std::cmp::Ordering::Greater => {
                part = site.add(Node::int(IntOp::Trunc, ty, &[part]).with_flags(flags))
            }
            std::cmp::Ordering::Equal => {}
        }
        if scale != 1 {
            let scale = site.add_bits(ty, Bits::new(width, scale.into()));
            part = site.add(Node::int(IntOp::Mul, ty, &[part, scale]).with_flags(flags));
        }
        parts.push(part);
    }
    if !constant.is_zero() || parts.is_empty() {
        parts.push(site.add_bits(ty, constant));
    }
    // The constant steps are added last. In that order a signed sum may overflow on the way, but not at the end.
    let is_last_sum = parts.len() == 2 && constant.signed() == steps.constant.into();
    let flags = if is_last_sum { flags } else { flags - Flags::NSW };
    parts.into_iter().reduce(|sum, part| site.add(Node::int(IntOp::Add, ty, &[sum, part]).with_flags(flags)))
}

/// The way back: a `ptradd` that a rule has made takes over the product in its offset, as a GEP on `[N x i8]`.
pub fn scale_by_gep(site: &mut Site<'_>, node: &Node) -> Option<()> {
    if node.op()? != Op::ptradd() || node.args.len() != 2 || site.is_in_input() {
        return None;
    }
    let (base, bytes) = (node.args[0], node.args[1]);
    if Some(site.graph.ty(bytes)) != index_type(site, node.ty) || node.ty.pointee().is_some() {
        return None;
    }
    for offset in site.graph.nodes(bytes).cloned().collect::<SmallVec<[Node; 4]>>() {
        let gep = if let Some(gep) = scaled_gep(site, base, &offset) {
            let keeps_flags = offset.flags.contains(wrapping(node.flags));
            gep.with_flags(if keeps_flags { node.flags } else { Flags::empty() })
        } else if offset.int_op() == Some(IntOp::Add) && site.graph.constant(offset.args[1]).is_some() {
            let scaled = site.graph.nodes(offset.args[0]).find_map(|product| scaled_gep(site, base, product));
            let Some(scaled) = scaled else { continue };
            Node::pure(Op::ptradd(), node.ty, &[site.add_unvisited(scaled), offset.args[1]])
        } else {
            continue;
        };
        let gep = site.add_unvisited(gep);
        site.offer(gep);
    }
    Some(())
}

/// The GEP that adds `product` to `base`, if that is one with a constant.
fn scaled_gep(site: &Site<'_>, base: Id, product: &Node) -> Option<Node> {
    let constant = || site.graph.constant(product.args[1])?.as_int();
    let size = match product.int_op()? {
        IntOp::Mul => constant()?.unsigned(),
        IntOp::Shl => 1u128.checked_shl(constant()?.unsigned().try_into().ok()?)?,
        _ => return None,
    };
    let limit = MAX_ELEMENT_SIZE.min(Bits::signed_max(product.ty.int_width()?).unsigned());
    let source = Type::new(TypeKind::Array { element: Type::int(8), length: size as u64 });
    ((2..=limit).contains(&size) && site.env().module.size_of(source) == Some(size as u64))
        .then(|| Node::pure(Op::Gep(source), site.node.ty, &[base, product.args[0]]))
}
