//! Finds a shorter way to compute a value from its neighbours: guess on samples, then check on all values.

use rustc_hash::FxHashMap;

use super::checker::{Checker, Verdict};
use super::cone::{Cone, Expr, Terms, members};
use super::samples::Samples;
use super::search::Search;
use crate::ir::IntOp;

/// The most new operations in a replacement.
const MAX_SIZE: u32 = 3;

/// The wrong guesses after which a cone is given up.
const MAX_REFUTATIONS: usize = 8;

/// The diagrams of products and quotients that depend on more bits are too large.
const MAX_PRODUCT_BITS: u32 = 16;

/// The steps that the search may take in one function.
///
/// Most of a large function's cones are as short as they can be, and showing that is what takes time.
/// So a small function is searched thoroughly, and a large one only where a value is used twice.
pub struct Effort {
    left: u32,
    per_cone: u32,
    /// For a cone in which no value is used twice. Rules cover those well.
    per_tree: u32,
    /// Whether more steps might have found more.
    pub has_fallen_short: bool,
}

impl Effort {
    const MOST_PER_CONE: u32 = 60_000;
    const LEAST_PER_CONE: u32 = 1200;
    const LEAST_PER_INSTRUCTION: u32 = 4;
    /// The instructions that each further block counts as.
    const BRANCH_SIZE: usize = 3;

    /// Beyond `search_size` instructions, a cone's share falls with the fourth power of the size.
    pub fn new(search_size: u32, instructions: usize, blocks: usize) -> Self {
        let size = u32::try_from(instructions + Self::BRANCH_SIZE * (blocks - 1)).unwrap_or(u32::MAX).max(1);
        let reduced = |steps: u64, _| steps * u64::from(search_size.min(size)) / u64::from(size);
        let share = (0..4).fold(Self::MOST_PER_CONE.into(), reduced) as u32;
        let left = (share / 2 + Self::LEAST_PER_INSTRUCTION).saturating_mul(size);
        Self { left, per_cone: share.max(Self::LEAST_PER_CONE), per_tree: share / 8, has_fallen_short: false }
    }

    /// Like [`Self::share`], for a cone that is to be searched.
    pub fn request(&mut self, is_tree: bool) -> Option<u32> {
        let share = self.share(is_tree);
        self.has_fallen_short |= share.is_none();
        share
    }

    /// The steps for one cone, if they are enough to find anything.
    pub fn share(&self, is_tree: bool) -> Option<u32> {
        Some(self.left.min(if is_tree { self.per_tree } else { self.per_cone }))
            .filter(|&steps| steps >= Self::LEAST_PER_CONE / 2)
    }
}

/// The cones of one function in which the search found nothing, each with the steps that it was given and took.
/// Later rounds meet most of them again.
#[derive(Debug, Default)]
pub struct Failures(FxHashMap<Cone, (u32, u32)>);

/// An expression with fewer operations that refines the root.
pub fn resubstitute(cone: &Cone, effort: &mut Effort, failures: &mut Failures) -> Option<Expr> {
    const TRIMMING_STEPS_PER_TERM: u32 = 8;
    effort.left = effort.left.saturating_sub(TRIMMING_STEPS_PER_TERM * cone.terms.len() as u32);
    let cone = trimmed(cone);
    let live = cone.reaches()[cone.root()];
    if members(live).filter(|&term| cone.terms[term].operation.is_some()).count() < 2 {
        return None;
    }
    let uses = members(live)
        .flat_map(|term| cone.operands(term))
        .filter(|&&operand| cone.constant(operand).is_none());
    let variables = members(live).filter(|&term| cone.constant(term).is_none());
    let share = effort.request(uses.count() < variables.count())?;
    if let Some(&(given, taken)) = failures.0.get(&cone)
        && (taken < given || share < 2 * given)
    {
        effort.left -= taken.min(share);
        effort.has_fallen_short |= taken == given;
        return None;
    }
    let mut fuel = share;
    let found = guess_and_check(&cone, live, &mut fuel);
    effort.left -= share - fuel;
    if found.is_none() {
        effort.has_fallen_short |= fuel == 0;
        failures.0.insert(cone, (share, share - fuel));
    }
    found
}

fn guess_and_check(cone: &Cone, live: Terms, fuel: &mut u32) -> Option<Expr> {
    *fuel = fuel.saturating_sub(Samples::STEPS_PER_TERM * live.count_ones());
    (*fuel > 0).then_some(())?;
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
    let unknown_bits = || {
        let leaves = members(cone.reaches()[term])
            .map(|term| &cone.terms[term])
            .filter(|term| term.operation.is_none());
        leaves.map(|leaf| leaf.width - (leaf.facts.zeros() | leaf.facts.ones()).count_ones()).sum::<u32>()
    };
    is_product && !is_small(operation.operands[1]) && unknown_bits() > MAX_PRODUCT_BITS
}
