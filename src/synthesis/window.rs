//! The part of a cone that is searched. Equal parts of different cones are written alike, so one search serves them all.

use smallvec::SmallVec;

use super::cone::{Cone, Expr, Operation, Term, Terms, members};
use crate::ir::IntOp;

/// The diagrams of products and quotients that depend on more bits are too large.
const MAX_PRODUCT_BITS: u32 = 16;

pub struct Window {
    /// The root needs all its terms. An operation is marked as shared if it stays when the root goes.
    pub cone: Cone,
    /// For each term, the one of the whole cone.
    origins: SmallVec<[usize; 16]>,
}

impl Window {
    /// `uses` tells how often the function uses each term of `whole`.
    pub fn new(whole: &Cone, uses: &[u32], max_operations: u32) -> Self {
        let freed = freed(whole, uses);
        let near = |limit| without_loose_parts(whole, nearest(whole, limit), freed);
        // A long computation on one value, such as a byte swap, is rare and shortens only as a whole.
        let all = near(u32::MAX);
        let is_taken = all.count_ones() <= max_operations || leaves(whole, all).count_ones() == 1;
        let opened = if is_taken { all } else { near(max_operations) };
        let live = members(opened).fold(1 << whole.root(), |live, term| live | operands(whole, term));
        let origins: SmallVec<[usize; 16]> = members(live).collect();
        let place = |term: &usize| origins.partition_point(|earlier| earlier < term);
        let terms = origins.iter().map(|&index| {
            let term = &whole.terms[index];
            let operation = term.operation.as_ref().filter(|_| has(opened, index));
            Term {
                is_shared: operation.is_some() && !has(freed, index),
                is_assumed: operation.is_some() && term.is_assumed,
                operation: operation.map(|operation| Operation {
                    operands: operation.operands.iter().map(place).collect(),
                    ..*operation
                }),
                ..*term
            }
        });
        Self { cone: Cone { terms: terms.collect() }, origins }
    }

    /// An expression on the terms of the window, written on those of the whole cone.
    pub fn restore(&self, expr: &Expr) -> Expr {
        match expr {
            Expr::Term(term) => Expr::Term(self.origins[*term]),
            Expr::Constant(value) => Expr::Constant(*value),
            Expr::Apply(op, width, operands) => {
                Expr::Apply(*op, *width, operands.iter().map(|operand| self.restore(operand)).collect())
            }
        }
    }
}

fn has(set: Terms, term: usize) -> bool {
    set >> term & 1 == 1
}

fn operands(cone: &Cone, term: usize) -> Terms {
    cone.operands(term).iter().fold(0, |all, operand| all | 1 << operand)
}

/// The operands of `opened` that are neither constants nor among them.
fn leaves(cone: &Cone, opened: Terms) -> Terms {
    let below = members(opened).fold(0, |all, term| all | operands(cone, term));
    below & !opened & cone.terms_where(|term| cone.constant(term).is_none())
}

/// The terms that go with the root, because nothing else uses them.
fn freed(cone: &Cone, uses: &[u32]) -> Terms {
    let (mut freed, mut lost_uses) = (0, [0; Terms::BITS as usize]);
    for term in (0..cone.terms.len()).rev() {
        if term == cone.root() || lost_uses[term] >= uses[term].max(1) {
            freed |= 1 << term;
            cone.operands(term).iter().for_each(|&operand| lost_uses[operand] += 1);
        }
    }
    freed
}

/// Up to `limit` operations, breadth first from the root.
fn nearest(cone: &Cone, limit: u32) -> Terms {
    let (mut opened, mut level): (Terms, Terms) = (0, 1 << cone.root());
    while level != 0 {
        for term in members(std::mem::take(&mut level) & !opened) {
            if opened.count_ones() < limit && cone.terms[term].operation.is_some() && !is_too_hard(cone, term)
            {
                opened |= 1 << term;
                level |= operands(cone, term);
            }
        }
    }
    opened
}

/// Leaves out the operations whose inside is of no help, so that they become leaves.
///
/// In `((a * b) & 8) == 0`, nothing but the product uses `a` and `b`. The product may then as well be any
/// value that has its known bits and range. The same goes for a term that stays because it has other users,
/// and for one that the window uses twice.
fn without_loose_parts(cone: &Cone, mut opened: Terms, freed: Terms) -> Terms {
    let (root, variables) = (cone.root(), cone.terms_where(|term| cone.constant(term).is_none()));
    let mut reaches = SmallVec::<[Terms; 32]>::new();
    for term in 0..=root {
        let own = if has(opened, term) { cone.operands(term) } else { &[] };
        reaches.push(own.iter().fold(1 << term, |all, &operand| all | reaches[operand]));
    }
    let mut live = operands(cone, root);
    for term in (0..root).rev() {
        let below = reaches[term] & variables & !(1 << term);
        let is_tied = || members(opened & !reaches[term]).any(|other| operands(cone, other) & below != 0);
        let joins_leaves = (below & !opened).count_ones() > 1 && !has(operands(cone, root), term);
        let is_used_once = || members(opened).filter(|&user| has(operands(cone, user), term)).count() == 1;
        if has(live & opened, term) && ((has(freed, term) && !joins_leaves && is_used_once()) || is_tied()) {
            live |= operands(cone, term);
        } else {
            opened &= !(1 << term);
        }
    }
    opened
}

fn is_too_hard(cone: &Cone, term: usize) -> bool {
    let Some(operation) = &cone.terms[term].operation else { return false };
    let is_product = match operation.op {
        IntOp::Overflows(arithmetic) => arithmetic.operation().0 == IntOp::Mul,
        op => op == IntOp::Mul || op.is_division(),
    };
    let is_small = |operand| cone.constant(operand).is_some_and(|value| value.signed().unsigned_abs() < 32);
    let unknown_bits = || {
        let leaves = members(cone.reaches()[term])
            .map(|term| &cone.terms[term])
            .filter(|term| term.operation.is_none());
        leaves.map(|leaf| leaf.width - (leaf.facts.zeros() | leaf.facts.ones()).count_ones()).sum::<u32>()
    };
    is_product && !is_small(operation.operands[1]) && unknown_bits() > MAX_PRODUCT_BITS
}
