//! Finds the cheapest choices for one region of the graph, by branch and bound.
//!
//! The greedy moves change one thing at a time, and so miss a form such as Horner's, which pays only once
//! several classes have changed together. This search starts from nothing in a region and tries all that
//! could still beat the selection. It tries the cheapest tree first, so that is what a region gets
//! which is too large to finish.

use egg::Id;

use super::choices::{ChoiceId, Choices, Timing};
use super::selection::Selection;
use crate::egraph::{Graph, Table};

/// A region with more classes in use is left to the greedy moves.
const MAX_CLASSES_IN_USE: usize = 32;

/// The choices that the search of a region may try: in any region, and for each of its classes.
const BASE_STEPS: usize = 256;
const STEPS_PER_CLASS: usize = 16;

/// Bounds the recursion, which takes one level for each class that is chosen.
const MAX_CHOSEN: usize = 128;

/// How often the classes of a region are priced from their operands. Most operands come before their users.
const MAX_SWEEPS: usize = 12;

/// The sets of classes whose choices bear on each other, if they have more than one class with a choice to make.
pub fn regions(choices: &Choices, graph: &Graph, selection: &Selection<'_>) -> Vec<Vec<Id>> {
    let mut parents = Table::<Option<Id>>::new(choices.id_bound());
    let find = |parents: &mut Table<Option<Id>>, mut class: Id| {
        while let Some(parent) = parents[class] {
            parents[class] = parents[parent].or(Some(parent));
            class = parent;
        }
        class
    };
    let is_open = |&class: &Id| choices.is_flexible(class) || selection.chosen(class).is_none();
    // Constants and loads have many users that have nothing else to do with each other.
    let connects = |&class: &Id| choices.is_flexible(class) || graph.node(class).op().is_some();
    let mut members = Vec::new();
    for class in choices.classes.iter().copied().filter(is_open).filter(connects) {
        members.push(class);
        for child in choices.of(class).flat_map(|choice| choices.children(choice)).copied().filter(connects) {
            let (first, second) = (find(&mut parents, class), find(&mut parents, child));
            if first != second {
                parents[first.max(second)] = Some(first.min(second));
            }
        }
    }
    let mut members: Vec<_> = members.into_iter().map(|class| (find(&mut parents, class), class)).collect();
    members.sort_unstable();
    let is_worth_searching = |region: &&[(Id, Id)]| {
        let in_use = region.iter().filter(|member| selection.chosen(member.1).is_some()).count();
        (1..=MAX_CLASSES_IN_USE).contains(&in_use)
            && region.iter().filter(|member| choices.is_flexible(member.1)).nth(1).is_some()
    };
    let regions = members.chunk_by(|first, second| first.0 == second.0).filter(is_worth_searching);
    regions.map(|region| region.iter().map(|member| member.1).collect()).collect()
}

/// What it takes to get a class that is not in use.
#[derive(Clone, Copy, Default)]
struct Estimate {
    /// The price of its cheapest tree, in which a shared operand is paid each time.
    tree: u64,
    /// The price of the dearest path down from it. No selection is cheaper.
    path: u64,
    /// The price of its cheapest choice alone.
    own: u64,
}

const UNREACHABLE: Estimate = Estimate { tree: u64::MAX, path: u64::MAX, own: 0 };

pub struct Exact<'a> {
    choices: &'a Choices,
    estimates: Table<Estimate>,
    steps: usize,
    /// The total with the region given up, and the least that has been reached since.
    floor: u64,
    best_price: u64,
    best: Vec<ChoiceId>,
    taken: Vec<ChoiceId>,
    /// The classes that are needed, each with the price of the path of users that needs it.
    needed: Vec<(Id, u64)>,
}

impl<'a> Exact<'a> {
    pub fn new(choices: &'a Choices) -> Self {
        let estimates = Table::new(choices.id_bound());
        let (best, taken, needed) = Default::default();
        Self { choices, estimates, steps: 0, floor: 0, best_price: 0, best, taken, needed }
    }

    /// Choices for the classes that `selection` names but lacks, if some bring its total below `price`.
    ///
    /// `open` has those classes, and the others whose choice is open.
    pub fn complete(&mut self, open: &[Id], selection: &mut Selection<'_>, price: u64) -> &[ChoiceId] {
        self.estimate(open, selection);
        (self.floor, self.best_price) = (selection.total.price, price);
        self.steps = BASE_STEPS + STEPS_PER_CLASS * open.len();
        self.best.clear();
        self.needed.clear();
        self.needed.extend(
            open.iter().rev().filter(|&&class| selection.references(class) > 0).map(|&class| (class, 0)),
        );
        let owed = self.needed.iter().map(|&(class, _)| self.estimates[class].own).sum();
        self.search(0, owed, selection);
        open.iter().for_each(|&class| self.estimates[class] = Estimate::default());
        &self.best
    }

    fn estimate(&mut self, open: &[Id], selection: &Selection<'_>) {
        let open = open.iter().copied().filter(|&class| selection.chosen(class).is_none());
        open.clone().for_each(|class| self.estimates[class] = UNREACHABLE);
        for _ in 0..MAX_SWEEPS {
            let mut has_fallen = false;
            for class in open.clone() {
                let before = self.estimates[class];
                let least =
                    self.choices.of(class).map(|choice| self.estimate_of(choice)).reduce(|all, next| {
                        Estimate {
                            tree: all.tree.min(next.tree),
                            path: all.path.min(next.path),
                            own: all.own.min(next.own),
                        }
                    });
                let now = least.unwrap_or(UNREACHABLE);
                has_fallen |= now.tree < before.tree || now.path < before.path;
                self.estimates[class] = now;
            }
            if !has_fallen {
                break;
            }
        }
    }

    fn estimate_of(&self, choice: ChoiceId) -> Estimate {
        let own = self.choices[choice].total();
        let operands = self.choices.operands(choice).iter().map(|&operand| self.estimates[operand]);
        operands.fold(Estimate { tree: own, path: own, own }, |all, operand| Estimate {
            tree: all.tree.saturating_add(operand.tree),
            path: all.path.max(own.saturating_add(operand.path)),
            own,
        })
    }

    /// Chooses for the needed classes from `next` on, which cost `owed` at least.
    fn search(&mut self, next: usize, owed: u64, selection: &mut Selection<'_>) {
        let Some(&(class, above)) = self.needed.get(next) else {
            self.best_price = selection.total.price;
            return self.best.clone_from(&self.taken);
        };
        let owed = owed - self.estimates[class].own;
        let mut options: smallvec::SmallVec<[(Estimate, ChoiceId); 8]> =
            self.choices.of(class).map(|choice| (self.estimate_of(choice), choice)).collect();
        options.retain(|(estimate, _)| estimate.path.saturating_add(self.floor + above) < self.best_price);
        options.sort_unstable_by_key(|&(estimate, choice)| (estimate.tree, choice));
        for (estimate, choice) in options {
            if self.steps == 0 || next == MAX_CHOSEN {
                return;
            }
            self.steps -= 1;
            let (waiting, mut owed) = (self.needed.len(), owed);
            let below = if self.choices[choice].timing == Timing::Before { above + estimate.own } else { 0 };
            for &child in self.choices.children(choice) {
                if selection.chosen(child).is_none() && !self.needed.iter().any(|needed| needed.0 == child) {
                    self.needed.push((child, below));
                    owed += self.estimates[child].own;
                }
            }
            if selection.total.price + estimate.own + owed < self.best_price
                && !self.closes_cycle(choice, selection)
            {
                let mark = selection.mark();
                selection.set(class, Some(choice));
                self.taken.push(choice);
                self.search(next + 1, owed, selection);
                self.taken.pop();
                selection.roll_back(mark);
            }
            self.needed.truncate(waiting);
        }
    }

    /// Whether the choices of this search lead from the operands of `choice` to its own class.
    fn closes_cycle(&self, choice: ChoiceId, selection: &Selection<'_>) -> bool {
        let mut pending: smallvec::SmallVec<[Id; 16]> = self.choices.operands(choice).into();
        let mut is_seen = 0u128;
        while let Some(class) = pending.pop() {
            if class == self.choices[choice].class {
                return true;
            }
            let index = selection
                .chosen(class)
                .and_then(|chosen| self.taken.iter().position(|&taken| taken == chosen));
            if let Some(index) = index.filter(|index| is_seen >> index & 1 == 0) {
                is_seen |= 1 << index;
                pending.extend_from_slice(self.choices.operands(self.taken[index]));
            }
        }
        false
    }
}
