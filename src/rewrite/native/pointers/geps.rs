//! GEPs that add nothing, or that are one with the GEP below them.

use egg::Id;
use smallvec::SmallVec;

use super::index_type;
use crate::egraph::Node;
use crate::ir::{Bits, Constant, ConstantKind, Flags, IntOp, Op, Type, TypeKind};
use crate::rewrite::Site;

/// The indices that merging two GEPs may leave one with.
const MAX_INDICES: usize = 6;

pub fn merge_geps(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let Op::Gep(source) = node.op()? else { return None };
    let offset = site.graph.offset_of(node, site.env().module);
    let constant = offset.filter(|offset| offset.scaled.is_empty()).map(|offset| offset.constant);
    let is_idle = constant.map_or_else(|| adds_nothing(site, source, &node.args[1..]), |bytes| bytes == 0);
    if is_idle && site.graph.ty(node.args[0]) == node.ty {
        site.simplify(node.args[0]);
        return Some(());
    }
    if node.ty.lanes().is_some() {
        return None;
    }
    // A GEP that spells out a constant for the rules has to stay.
    if let Some(address) = site.is_in_input().then(|| constant_address(site, node, constant)).flatten() {
        let address = site.add_constant(address);
        site.simplify(address);
        return Some(());
    }
    let is_gep = |inner: &&Node| matches!(inner.op(), Some(Op::Gep(_))) && inner.ty.lanes().is_none();
    let inner: SmallVec<[Node; 2]> = site.graph.nodes(node.args[0]).filter(is_gep).take(2).cloned().collect();
    for inner in inner {
        let merged =
            added_constants(site, &inner, constant).or_else(|| joined_indices(site, &inner, source, node));
        let Some(merged) = merged else { continue };
        if merged.op() == Some(Op::ptradd()) && adds_nothing(site, Type::int(8), &merged.args[1..]) {
            site.simplify(merged.args[0]);
        } else {
            // Steps that each stay in bounds, or each go up without wrapping, do so together.
            let merged =
                site.add(merged.with_flags(inner.flags & node.flags & (Flags::INBOUNDS | Flags::NUW)));
            site.offer(merged);
        }
    }
    Some(())
}

/// `((p + 8) + i) + 4` is `(p + i) + 12`.
pub fn gather_constants(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let module = site.env().module;
    let constant = |gep| site.graph.offset_of(gep, module).filter(|offset| offset.scaled.is_empty());
    let middle = site.graph.principal(node.args[0]);
    if !site.is_in_input() || !matches!(middle.op(), Some(Op::Gep(_))) {
        return None;
    }
    let first = site.graph.principal(middle.args[0]);
    let total = constant(first)?.constant + constant(node)?.constant;
    site.graph.offset_of(middle, module).filter(|offset| !offset.scaled.is_empty())?;
    let mut middle = middle.clone();
    // In the new order a step may leave the object, unless all of them go up.
    let shared = first.flags & middle.flags & node.flags;
    let flags =
        if shared.contains(Flags::NUW) { shared & (Flags::INBOUNDS | Flags::NUW) } else { Flags::empty() };
    middle.args[0] = first.args[0];
    let mut result = site.add(middle.with_flags(flags));
    if total != 0 {
        let rest = site.graph.byte_gep(result, total, module)?;
        result = site.add(rest.with_flags(flags));
    }
    site.offer(result);
    Some(())
}

fn adds_nothing(site: &Site<'_>, source: Type, indices: &[Id]) -> bool {
    let values = indices.iter().map(|&index| site.graph.constant(index)?.as_int());
    match site.env().module.gep_offset(source, values.clone()) {
        Some(offset) => offset.constant == 0 && offset.scaled.iter().all(|&(_, scale)| scale == 0),
        None => { values }.all(|value| value.is_some_and(Bits::is_zero)),
    }
}

/// A GEP with constant indices into a global, as a constant that nests no deeper than its pointer.
fn constant_address(site: &mut Site<'_>, node: &Node, offset: Option<i64>) -> Option<Constant> {
    site.graph.constant(node.args[0])?;
    let mut operands: Vec<Constant> =
        node.args.iter().map(|&arg| site.graph.constant(arg)).collect::<Option<_>>()?;
    let (name, earlier) = site.env().module.global_and_offset(operands[0])?;
    if !operands[1..].iter().all(|index| index.as_int().is_some()) {
        return None;
    }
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
    if reached != source || inner.args.len() + rest.len() > 1 + MAX_INDICES {
        return None;
    }
    let mut args = inner.args.clone();
    if !int(*step).is_some_and(Bits::is_zero) {
        let (last, ty) = (args.last_mut()?, index_type(site, outer.ty)?);
        // An array's index may leave the array on the way, which `inbounds` allows only at the end.
        if !ends_in_array || inner.args.len() != 2 || !rest.is_empty() {
            return None;
        }
        // The sum would only be computed beside an inner GEP that has other users.
        if site.graph.class(site.graph.plain(outer.args[0])).uses > 1 {
            return None;
        }
        if site.graph.ty(*last) != ty || site.graph.ty(*step) != ty {
            return None;
        }
        *last = site.add_int(IntOp::Add, ty, &[*last, *step]);
    }
    args.extend_from_slice(rest);
    Some(Node::new(inner.head, outer.ty, &args))
}
