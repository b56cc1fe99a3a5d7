//! Finds a shorter way to compute a value from its neighbours: guess on samples, then check on all values.

use super::checker::{Checker, Verdict};
use super::cone::{Cone, Expr, Terms, members};
use super::samples::Samples;
use super::search::Search;
use crate::ir::IntOp;

/// The most new operations in a replacement.
const MAX_SIZE: u32 = 3;

/// The wrong guesses after which a cone is given up.
const MAX_REFUTATIONS: usize = 8;

/// The steps that one cone may take.
const MAX_FUEL: u32 = 60_000;

/// Diagrams of wider products and quotients are too large.
const MAX_PRODUCT_WIDTH: u32 = 8;

/// An expression with fewer operations that refines the root. The work is taken from `fuel`.
pub fn resubstitute(cone: &Cone, fuel: &mut u32) -> Option<Expr> {
    let cone = trimmed(cone);
    let live = cone.reaches()[cone.root()];
    if members(live).filter(|&term| cone.terms[term].operation.is_some()).count() < 2 {
        return None;
    }
    let mut share = MAX_FUEL.min(*fuel);
    *fuel -= share;
    let found = guess_and_check(&cone, live, &mut share);
    *fuel += share;
    found
}

fn guess_and_check(cone: &Cone, live: Terms, fuel: &mut u32) -> Option<Expr> {
    *fuel = fuel.checked_sub(Samples::STEPS_PER_TERM * live.count_ones())?;
    let mut samples = Samples::new(cone, live);
    let mut checker = None;
    let mut size = 0;
    for _ in 0..MAX_REFUTATIONS {
        let guess;
        (size, guess) = (size..=MAX_SIZE)
            .find_map(|size| Some((size, Search::run(cone, live, &samples, size, fuel)?)))?;
        let checker = checker.get_or_insert_with(|| {
            let checker = Checker::new(cone, live, *fuel);
            *fuel = checker.diagrams.fuel;
            checker
        });
        checker.diagrams.fuel = *fuel;
        let verdict = checker.check(&guess);
        *fuel = checker.diagrams.fuel;
        match verdict {
            Verdict::Refines => return Some(guess),
            Verdict::Differs(rows) => rows.into_iter().for_each(|mut row| samples.add(&mut row)),
            Verdict::OutOfFuel => return None,
        }
    }
    None
}

/// Makes leaves of the terms that are too hard, and of those that combine values which nothing else uses.
fn trimmed(cone: &Cone) -> Cone {
    let mut cone = cone.clone();
    for term in 0..cone.terms.len() {
        if is_too_hard(&cone, term) {
            cone.make_leaf(term);
        }
    }
    let reaches = cone.reaches();
    let variables = cone.terms_where(|term| cone.constant(term).is_none());
    let leaves = cone.terms_where(|term| cone.terms[term].operation.is_none());
    for term in members(reaches[cone.root()] & !leaves & !(1 << cone.root())) {
        let below = reaches[term] & variables & !(1 << term);
        let mut others = members(reaches[cone.root()] & !reaches[term]);
        let is_shared =
            others.any(|other| cone.operands(other).iter().any(|operand| below >> operand & 1 == 1));
        if !is_shared && (below & leaves).count_ones() > 1 && !cone.operands(cone.root()).contains(&term) {
            cone.make_leaf(term);
        }
    }
    cone
}

fn is_too_hard(cone: &Cone, term: usize) -> bool {
    let Some(operation) = &cone.terms[term].operation else { return false };
    let is_product = match operation.op {
        IntOp::Overflows(arithmetic) => arithmetic.operation().0 == IntOp::Mul,
        op => op == IntOp::Mul || op.is_division(),
    };
    let is_small = |operand| cone.constant(operand).is_some_and(|value| value.signed().unsigned_abs() < 32);
    is_product
        && cone.terms[operation.operands[0]].width > MAX_PRODUCT_WIDTH
        && !is_small(operation.operands[1])
}
