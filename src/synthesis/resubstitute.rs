//! Finds a shorter way to compute a value from its neighbours: guess on samples, then check on all values.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::checker::{Checker, Verdict};
use super::cone::{Cone, Expr, Terms};
use super::samples::Samples;
use super::search::{Prices, Search};
use super::window::Window;

/// The most new operations in a replacement.
const MAX_SIZE: u32 = 3;

/// The wrong guesses after which a window is given up.
const MAX_REFUTATIONS: usize = 8;

/// How hard one expression is searched. It is the same wherever the expression stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Effort {
    operations: u32,
    leaves: usize,
    /// The steps for guessing, and those for checking the guesses.
    guessing: u32,
    checking: u32,
    /// Whether to search where several values meet and none is used twice. Rules cover those trees well.
    pub takes_any_tree: bool,
}

impl Effort {
    /// Nearly all that a search finds, it finds early. The rest of its time goes into expressions that are
    /// as short as they can be, so giving up soon loses little.
    pub const QUICK: Self =
        Self { operations: 8, leaves: 4, guessing: 900, checking: 5000, takes_any_tree: false };
    pub const THOROUGH: Self =
        Self { operations: 24, leaves: usize::MAX, guessing: 60_000, checking: 60_000, takes_any_tree: true };
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// An expression that refines the root, with fewer new operations than it lets go.
    Shorter(Expr),
    Nothing,
    /// More effort might have found something.
    GaveUp,
}

/// The outcome for each window that a run has searched. A program repeats most of its expressions.
///
/// An outcome depends on nothing but its key, so it does not matter which thread gets to a window first.
#[derive(Default)]
pub struct Memo(Mutex<FxHashMap<(Cone, Effort), Outcome>>);

impl Memo {
    /// It starts afresh with this many windows, which take some tens of megabytes.
    const CAPACITY: usize = 1 << 15;

    fn outcome(&self, window: Cone, effort: Effort) -> Outcome {
        let outcomes = || self.0.lock().expect("nothing panics while it holds the lock");
        let key = (window, effort);
        if let Some(known) = outcomes().get(&key) {
            return known.clone();
        }
        let outcome = guess_and_check(&key.0, effort);
        let mut outcomes = outcomes();
        if outcomes.len() == Self::CAPACITY {
            outcomes.clear();
        }
        outcomes.insert(key, outcome.clone());
        outcome
    }
}

/// Searches near the root of `cone`. `uses` tells how often the function uses each of its terms.
pub fn resubstitute(cone: &Cone, uses: &[u32], effort: Effort, memo: &Memo) -> Outcome {
    let mut window = Window::new(cone, uses, effort.operations);
    let part = std::mem::take(&mut window.cone);
    let is_variable = |term: &usize| part.constant(*term).is_none();
    let operations = part.terms.iter().filter(|term| term.operation.is_some()).count();
    let variables = (0..part.terms.len()).filter(is_variable).count();
    let edges = (0..part.terms.len()).flat_map(|term| part.operands(term)).filter(|term| is_variable(term));
    let (leaves, is_tree) = (variables - operations, edges.count() < variables);
    if operations < 2 || (is_tree && leaves > 1 && !effort.takes_any_tree) {
        return Outcome::Nothing;
    } else if leaves > effort.leaves {
        return Outcome::GaveUp;
    }
    match memo.outcome(part, effort) {
        Outcome::Shorter(expr) => Outcome::Shorter(window.restore(&expr)),
        other => other,
    }
}

fn guess_and_check(cone: &Cone, effort: Effort) -> Outcome {
    let live = Terms::MAX >> (Terms::BITS as usize - cone.terms.len());
    let saved: Vec<u32> =
        cone.terms.iter().map(|term| (term.operation.is_some() && !term.is_shared).into()).collect();
    let prices = Prices { terms: &saved, new_operation: 1 };
    let (mut samples, mut checker) = (Samples::new(cone, live), None);
    let (mut size, mut fuel) = (0, effort.guessing);
    for _ in 0..MAX_REFUTATIONS {
        let guess = |size| Some((size, Search::run_priced(cone, live, &samples, size, prices, &mut fuel)?));
        let Some((reached, guess)) = (size..=MAX_SIZE).find_map(guess) else {
            return if fuel == 0 { Outcome::GaveUp } else { Outcome::Nothing };
        };
        size = reached;
        if checker.is_none() && samples.refutes(&guess) {
            continue;
        }
        match checker.get_or_insert_with(|| Checker::new(cone, live, effort.checking)).check(&guess) {
            Verdict::Refines => return Outcome::Shorter(guess),
            Verdict::Differs(rows) => rows.into_iter().for_each(|mut row| samples.add(&mut row)),
            Verdict::OutOfFuel => break,
        }
    }
    Outcome::GaveUp
}
