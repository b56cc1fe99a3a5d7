//! The search as `mine` runs it: for a cheaper expression by a cost model, with time to spare.
//!
//! Unlike [`super::resubstitute`] it may answer on the strength of samples alone, so a solver has to prove
//! what it finds.

use super::checker::{Checker, Verdict};
use super::cone::{Cone, Expr, Terms, members};
use super::samples::Samples;
pub use super::search::Prices;
use super::search::Search;
use super::{like_terms, truth_table};
use crate::semantics::Lane;

/// The most new operations in a guess.
const MAX_SIZE: u32 = 3;

/// The wrong guesses after which a cone is given up.
const MAX_REFUTATIONS: usize = 24;

/// The samples that steer the search, and those that judge a guess whose diagrams are too large.
const SEARCH_ROWS: usize = 24;
const JUDGING_ROWS: usize = 500;

/// Samples miss too much of a cone with more operations.
const MAX_SAMPLED_OPERATIONS: u32 = 5;

#[derive(Clone, Copy)]
pub struct Superoptimizer {
    pub seed: u64,
    /// The steps for the guesses at one cone. Checking them gets as many again.
    pub fuel: u32,
}

impl Superoptimizer {
    /// An expression that `is_cheaper` accepts, and that seems to refine the root.
    pub fn search(self, cone: &Cone, prices: Prices<'_>, is_cheaper: impl Fn(&Expr) -> bool) -> Option<Expr> {
        let mut judge = Judge::new(cone, self);
        let (live, mut fuel) = (judge.live, self.fuel);
        let mut samples = Samples::seeded(cone, live, self.seed, SEARCH_ROWS);
        let (mut size, mut refutations) = (0, 0);
        while size <= MAX_SIZE && refutations < MAX_REFUTATIONS {
            let guess = Search::run_priced(cone, live, &samples, size, prices, &mut fuel).filter(&is_cheaper);
            let mut check = |guess| match samples.refutes(guess) {
                true => Verdict::Differs(Vec::new()),
                false => judge.check(guess),
            };
            match guess.as_ref().map(&mut check) {
                None => size += 1,
                Some(Verdict::Refines) => return guess,
                Some(Verdict::Differs(rows)) => {
                    rows.into_iter().for_each(|mut row| samples.add(&mut row));
                    refutations += 1;
                }
                Some(Verdict::OutOfFuel) => break,
            }
        }
        // These reach forms with more operations than a guess has.
        let normal_forms = [like_terms::collect_like_terms, truth_table::shortest_logic].into_iter();
        normal_forms.filter_map(|form| form(cone)).find(|expr| is_cheaper(expr) && self.refines(cone, expr))
    }

    /// Whether `expr` seems to refine the root, also where leaves are `undef`.
    pub fn refines(self, cone: &Cone, expr: &Expr) -> bool {
        let samples = Samples::seeded(cone, cone.reaches()[cone.root()], self.seed, SEARCH_ROWS);
        undefs_used_once(cone, expr, 0).is_some()
            && (0..samples.rows()).all(|row| samples.evaluate(row, expr) == samples.get(row, cone.root()))
            && matches!(Judge::new(cone, self).check(expr), Verdict::Refines)
    }
}

/// Adds to `used` the leaves of `expr` that may be `undef`. None if one comes twice, and so may have two values.
fn undefs_used_once(cone: &Cone, expr: &Expr, used: Terms) -> Option<Terms> {
    match *expr {
        Expr::Constant(_) => Some(used),
        Expr::Apply(_, _, ref operands) => {
            operands.iter().try_fold(used, |used, operand| undefs_used_once(cone, operand, used))
        }
        Expr::Term(term) if cone.terms[term].facts.is_not_undef() => Some(used),
        Expr::Term(term) if cone.operands(term).is_empty() => {
            (used >> term & 1 == 0).then_some(used | 1 << term)
        }
        Expr::Term(term) => (cone.operands(term).iter())
            .try_fold(used, |used, &operand| undefs_used_once(cone, &Expr::Term(operand), used)),
    }
}

/// Checks guesses with decision diagrams, and with many samples once those have used up their fuel.
struct Judge<'a> {
    cone: &'a Cone,
    live: Terms,
    settings: Superoptimizer,
    checker: Option<Checker<'a>>,
    samples: Option<Samples<'a>>,
}

impl<'a> Judge<'a> {
    fn new(cone: &'a Cone, settings: Superoptimizer) -> Self {
        Self { cone, live: cone.reaches()[cone.root()], settings, checker: None, samples: None }
    }

    fn check(&mut self, guess: &Expr) -> Verdict {
        let Self { cone, live, settings, .. } = *self;
        let checker = self.checker.get_or_insert_with(|| Checker::new(cone, live, settings.fuel));
        let operations = live & cone.terms_where(|term| !cone.operands(term).is_empty());
        match checker.check(guess) {
            Verdict::OutOfFuel if operations.count_ones() <= MAX_SAMPLED_OPERATIONS => self.sample(guess),
            verdict => verdict,
        }
    }

    fn sample(&mut self, guess: &Expr) -> Verdict {
        let Self { cone, live, settings, .. } = *self;
        let samples =
            self.samples.get_or_insert_with(|| Samples::seeded(cone, live, !settings.seed, JUDGING_ROWS));
        let root = |row| samples.get(row, cone.root());
        if let Some(row) = (0..samples.rows()).find(|&row| samples.evaluate(row, guess) != root(row)) {
            let mut lanes = vec![Lane::Poison; cone.terms.len()];
            members(live).for_each(|term| lanes[term] = samples.get(row, term));
            return Verdict::Differs(vec![lanes]);
        }
        // A root that never changes is likelier to be a compare that the samples have failed to hit.
        if (1..samples.rows()).any(|row| root(row) != root(0)) {
            Verdict::Refines
        } else {
            Verdict::OutOfFuel
        }
    }
}
