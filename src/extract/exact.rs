//! Finds the cheapest choices for one region of the graph, by branch and bound.
//!
//! The greedy moves change one thing at a time, and so miss a form such as Horner's, which pays only once
//! several classes have changed together. This search starts from nothing in a region and tries all that
//! could still beat the selection. It tries the cheapest tree first, so that is what a region gets
//! which is too large to finish.

use std::ops::Range;

use egg::Id;
use smallvec::SmallVec;

use super::choices::{ChoiceId, Choices, Timing};
use super::selection::Selection;
use crate::egraph::{Graph, Table};

/// A region with more classes in use is left to the greedy moves.
const MAX_CLASSES_IN_USE: u32 = 32;

/// The choices that the search of a region may try: in any region, and for each of its classes.
const BASE_STEPS: usize = 256;
const STEPS_PER_CLASS: usize = 16;

/// The same since it last found something cheaper. Nearly all that a search finds comes early, or soon after another find.
const BASE_PATIENCE: usize = 192;
const PATIENCE_PER_CLASS: usize = 2;

/// Bounds the recursion, which takes one level for each class that is chosen.
const MAX_CHOSEN: usize = 128;

/// How often the classes of a region are priced from their operands. Most operands come before their users.
const MAX_SWEEPS: usize = 12;

/// A class in a union-find. The counts are those of its set, if it is the root.
#[derive(Clone, Copy, Default)]
struct Member {
    connects: bool,
    parent: Option<Id>,
    in_use: u32,
    flexible: u32,
}

fn root_of(members: &mut Table<Member>, mut class: Id) -> Id {
    while let Some(parent) = members[class].parent {
        members[class].parent = members[parent].parent.or(Some(parent));
        class = parent;
    }
    class
}

/// The sets of classes whose choices bear on each other, if they have more than one class with a choice to make.
pub fn regions(choices: &Choices, graph: &Graph, selection: &Selection<'_>) -> Vec<Vec<Id>> {
    if choices.flexible.len() < 2 {
        return Vec::new();
    }
    let (mut members, mut open) = (Table::<Member>::new(choices.id_bound()), Vec::new());
    for &class in choices.classes.iter().filter(|&&class| !choices.is_forced(class)) {
        let (is_flexible, is_in_use) = (choices.is_flexible(class), selection.chosen(class).is_some());
        // Constants and loads have many users that have nothing else to do with each other.
        members[class].connects = is_flexible || graph.node(class).op().is_some();
        if members[class].connects && (is_flexible || !is_in_use) {
            (members[class].in_use, members[class].flexible) = (is_in_use.into(), is_flexible.into());
            open.push((class, class));
        }
    }
    for &(_, class) in &open {
        for choice in choices.of(class) {
            for &child in choices.children(choice) {
                if !members[child].connects {
                    continue;
                }
                let (first, second) = (root_of(&mut members, class), root_of(&mut members, child));
                let (kept, lost) = (first.min(second), first.max(second));
                if kept != lost {
                    members[lost].parent = Some(kept);
                    members[kept].in_use += members[lost].in_use;
                    members[kept].flexible += members[lost].flexible;
                }
            }
        }
    }
    open.retain_mut(|(root, class)| {
        *root = root_of(&mut members, *class);
        (1..=MAX_CLASSES_IN_USE).contains(&members[*root].in_use) && members[*root].flexible > 1
    });
    open.sort_by_key(|&(root, _)| root);
    let regions = open.chunk_by(|first, second| first.0 == second.0);
    regions.map(|region| region.iter().map(|&(_, class)| class).collect()).collect()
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

impl Estimate {
    fn least(self, other: Self) -> Self {
        Self {
            tree: self.tree.min(other.tree),
            path: self.path.min(other.path),
            own: self.own.min(other.own),
        }
    }
}

const UNREACHABLE: Estimate = Estimate { tree: u64::MAX, path: u64::MAX, own: 0 };

/// What one search knows of a class.
#[derive(Clone, Default)]
struct Entry {
    estimate: Estimate,
    /// Whether the estimate of an operand has fallen since its own was made.
    is_stale: bool,
    /// Its choices that may pay, in [`Exact::options`], once the search has come to it.
    options: Option<Range<u32>>,
    /// Its index in [`Exact::needed`].
    position: Option<u32>,
}

pub struct Exact<'a> {
    choices: &'a Choices,
    entries: Table<Entry>,
    /// The choices of the classes in `opened`, those of each with the cheapest tree first.
    options: Vec<(Estimate, ChoiceId)>,
    opened: Vec<Id>,
    steps: usize,
    /// The steps that may follow a find, and those that are left when they have.
    patience: usize,
    last_step: usize,
    /// The price of the cheapest choices that are known for the region.
    best_price: u64,
    best: Vec<ChoiceId>,
    /// The choice for each of the first classes in `needed`.
    taken: Vec<ChoiceId>,
    /// The classes that are needed, each with the price of the path of users that needs it.
    needed: Vec<(Id, u64)>,
}

impl<'a> Exact<'a> {
    pub fn new(choices: &'a Choices) -> Self {
        let entries = Table::new(choices.id_bound());
        let (options, opened, best, taken, needed) = Default::default();
        let (steps, patience, last_step, best_price) = Default::default();
        Self {
            choices,
            entries,
            options,
            opened,
            steps,
            patience,
            last_step,
            best_price,
            best,
            taken,
            needed,
        }
    }

    /// Choices for the classes that `selection` names but lacks, if some bring its total below `price`.
    ///
    /// `open` has those classes, and the others whose choice is open. None of them has a choice.
    pub fn complete(&mut self, open: &[Id], selection: &Selection<'_>, price: u64) -> &[ChoiceId] {
        self.estimate(open);
        self.best_price = price - selection.total.price;
        self.steps = BASE_STEPS + STEPS_PER_CLASS * open.len();
        self.patience = BASE_PATIENCE + PATIENCE_PER_CLASS * open.len();
        self.last_step = self.steps - self.patience;
        self.best.clear();
        let named = open.iter().rev().filter(|&&class| selection.references(class) > 0);
        let owed = named.map(|&class| self.need(class, 0)).sum();
        self.search(0, owed, selection);
        self.forget_needs(0);
        for &class in open.iter().chain(&self.opened) {
            self.entries[class] = Entry::default();
        }
        self.opened.clear();
        self.options.clear();
        &self.best
    }

    fn estimate(&mut self, open: &[Id]) {
        let choices = self.choices;
        for &class in open {
            self.entries[class] = Entry { estimate: UNREACHABLE, is_stale: true, ..Entry::default() };
        }
        for _ in 0..MAX_SWEEPS {
            let mut has_fallen = false;
            for &class in open {
                if !std::mem::take(&mut self.entries[class].is_stale) {
                    continue;
                }
                let estimates = choices.of(class).map(|choice| self.estimate_of(choice));
                let now = estimates.reduce(Estimate::least).unwrap_or(UNREACHABLE);
                let before = std::mem::replace(&mut self.entries[class].estimate, now);
                if now.tree < before.tree || now.path < before.path {
                    choices.users(class).for_each(|user| self.entries[choices[user].class].is_stale = true);
                    has_fallen = true;
                }
            }
            if !has_fallen {
                break;
            }
        }
    }

    fn estimate_of(&self, choice: ChoiceId) -> Estimate {
        let own = self.choices[choice].price;
        let operands = self.choices.operands(choice).iter().map(|&operand| self.entries[operand].estimate);
        operands.fold(Estimate { tree: own, path: own, own }, |all, operand| Estimate {
            tree: all.tree.saturating_add(operand.tree),
            path: all.path.max(own.saturating_add(operand.path)),
            own,
        })
    }

    /// Notes that a path of users of price `above` needs `class`. Returns what that costs at least.
    fn need(&mut self, class: Id, above: u64) -> u64 {
        self.entries[class].position = Some(self.needed.len() as u32);
        self.needed.push((class, above));
        self.entries[class].estimate.own
    }

    fn forget_needs(&mut self, kept: usize) {
        for (class, _) in self.needed.drain(kept..) {
            self.entries[class].position = None;
        }
    }

    fn options_of(&mut self, class: Id) -> Range<u32> {
        if let Some(known) = self.entries[class].options.clone() {
            return known;
        }
        let start = self.options.len();
        for choice in self.choices.of(class) {
            let estimate = self.estimate_of(choice);
            if estimate.path < self.best_price {
                self.options.push((estimate, choice));
            }
        }
        self.options[start..].sort_unstable_by_key(|&(estimate, choice)| (estimate.tree, choice));
        self.opened.push(class);
        self.entries[class].options.insert(start as u32..self.options.len() as u32).clone()
    }

    /// Chooses for the needed classes that have no choice yet. They cost `owed` at least, and the others `spent`.
    fn search(&mut self, spent: u64, owed: u64, selection: &Selection<'_>) {
        let Some(&(class, above)) = self.needed.get(self.taken.len()) else {
            (self.best_price, self.last_step) = (spent, self.steps.saturating_sub(self.patience));
            return self.best.clone_from(&self.taken);
        };
        let owed = owed - self.entries[class].estimate.own;
        for index in self.options_of(class) {
            let (estimate, choice) = self.options[index as usize];
            if self.steps == self.last_step || self.taken.len() == MAX_CHOSEN {
                return;
            } else if estimate.path.saturating_add(above) >= self.best_price {
                continue;
            }
            self.steps -= 1;
            let (waiting, mut owed, mut is_shared) = (self.needed.len(), owed, false);
            let below = if self.choices[choice].timing == Timing::Before { above + estimate.own } else { 0 };
            for &child in self.choices.children(choice) {
                if self.entries[child].position.is_some() {
                    is_shared = true;
                } else if selection.chosen(child).is_none() {
                    owed += self.need(child, below);
                }
            }
            if spent + estimate.own + owed < self.best_price && !(is_shared && self.closes_cycle(choice)) {
                self.taken.push(choice);
                self.search(spent + estimate.own, owed, selection);
                self.taken.pop();
            }
            self.forget_needs(waiting);
        }
    }

    /// Whether the choices of this search lead from the operands of `choice` to its own class.
    fn closes_cycle(&self, choice: ChoiceId) -> bool {
        let mut pending: SmallVec<[ChoiceId; 16]> = smallvec::smallvec![choice];
        let mut is_seen = 0u128;
        while let Some(user) = pending.pop() {
            for &operand in self.choices.operands(user) {
                let Some(index) = self.entries[operand].position.map(|index| index as usize) else {
                    continue;
                };
                if index == self.taken.len() {
                    return true;
                } else if index < self.taken.len() && is_seen >> index & 1 == 0 {
                    is_seen |= 1 << index;
                    pending.push(self.taken[index]);
                }
            }
        }
        false
    }
}
