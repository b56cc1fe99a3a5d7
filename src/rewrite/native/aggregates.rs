//! Aggregates that are taken apart and rebuilt, and the pairs that the overflow intrinsics give.

use egg::Id;
use smallvec::{SmallVec, smallvec};

use crate::egraph::{Node, Relation};
use crate::ir::{Indices, IntOp, Op, Type, TypeKind};
use crate::rewrite::Site;

/// The `insertvalue`s that a search looks through.
const MAX_INSERTIONS: usize = 32;

pub(super) fn find_field(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let Op::ExtractValue(path) = node.op()? else { return None };
    let mut aggregate = node.args[0];
    for _ in 0..MAX_INSERTIONS {
        if let Some(whole) = site.graph.constant(aggregate) {
            let field = path.iter().try_fold(whole, |part, &index| {
                part.element(index as usize, site.env().module.element_type(part.ty(), index as usize)?)
            })?;
            let field = site.add_constant(field);
            site.simplify(field);
            return Some(());
        }
        let inner = site.graph.principal(aggregate);
        let Some(Op::InsertValue(written)) = inner.op() else { break };
        let value = inner.args[1];
        match path.strip_prefix(&written[..]) {
            Some([]) => site.simplify(value),
            Some(rest) => {
                let field =
                    site.add(Node::pure(Op::ExtractValue(Indices::new(rest.to_vec())), node.ty, &[value]));
                site.offer(field);
            }
            None if written.starts_with(&path) => break,
            None => {
                aggregate = inner.args[0];
                continue;
            }
        }
        return Some(());
    }
    (aggregate != node.args[0]).then(|| {
        let field = site.add(Node::new(node.head, node.ty, &[aggregate]));
        site.offer(field);
    })
}

/// None for an aggregate that is too large to look at field by field.
fn field_count(site: &Site<'_>, aggregate: Type) -> Option<usize> {
    let count = match site.env().module.resolve(aggregate).kind() {
        TypeKind::Struct { fields, .. } => fields.len(),
        TypeKind::Array { length, .. } => usize::try_from(*length).ok()?,
        _ => return None,
    };
    (count <= MAX_INSERTIONS).then_some(count)
}

/// An aggregate whose every field is that of another, or poison, refines to that other.
pub(super) fn find_aggregate(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let Op::InsertValue(_) = node.op()? else { return None };
    let mut fields: SmallVec<[Option<Id>; 4]> = smallvec![None; field_count(site, node.ty)?];
    let (mut insertion, mut rest) = (node, node.args[0]);
    for _ in 0..MAX_INSERTIONS {
        let Some(Op::InsertValue(path)) = insertion.op() else { break };
        let [index] = path[..] else { return None };
        fields.get_mut(index as usize)?.get_or_insert(insertion.args[1]);
        rest = insertion.args[0];
        insertion = site.graph.principal(rest);
    }
    let sources = |index: usize, field: Id| {
        let extractions = site.graph.nodes(field).filter(
            move |found| matches!(found.op(), Some(Op::ExtractValue(path)) if path[..] == [index as u32]),
        );
        extractions
            .map(|found| site.graph.plain(found.args[0]))
            .filter(|&whole| site.graph.ty(whole) == node.ty)
    };
    let agrees = |&whole: &Id| {
        let has_rest =
            site.graph.plain(rest) == whole || site.graph.constant(rest).is_some_and(|rest| rest.is_poison());
        fields.iter().enumerate().all(|(index, field)| {
            field.map_or(has_rest, |field| sources(index, field).any(|source| source == whole))
        })
    };
    let (index, field) = fields.iter().enumerate().find_map(|(index, field)| Some((index, (*field)?)))?;
    let whole = sources(index, field).find(agrees)?;
    site.simplify(whole);
    Some(())
}

/// The first field is the wrapping operation, and the second an operation that rules can name.
pub(super) fn split_overflow(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let (Op::ExtractValue(path), pair) = (node.op()?, site.graph.principal(node.args[0]).clone()) else {
        return None;
    };
    let Op::WithOverflow(arithmetic) = pair.op()? else { return None };
    let op = if path[0] == 0 { arithmetic.operation().0 } else { IntOp::Overflows(arithmetic) };
    let field = site.add_int(op, node.ty, &pair.args);
    let is_direct =
        site.graph.class(node.args[0]).original.is_none_or(|original| *site.graph.node(original) == pair);
    let is_equal = is_direct && site.graph.plain(node.args[0]) == site.graph.find(node.args[0]);
    site.relate(field, if is_equal { Relation::Equal } else { Relation::Refines });
    Some(())
}

/// Only the intrinsic computes an overflow bit that a rule has asked for.
pub(super) fn compute_overflow(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let IntOp::Overflows(arithmetic) = node.int_op()? else { return None };
    let ty =
        Type::new(TypeKind::Struct { fields: vec![site.graph.ty(node.args[0]), node.ty], packed: false });
    let pair = site.add(Node::pure(Op::WithOverflow(arithmetic), ty, &node.args));
    let field = |index, ty| Node::pure(Op::ExtractValue(Indices::new(vec![index])), ty, &[pair]);
    // The first field joins the wrapping operation, which then comes with the bit for nothing.
    site.add(field(0, site.graph.ty(node.args[0])));
    let bit = site.add(field(1, node.ty));
    site.relate(bit, Relation::Equal);
    Some(())
}
