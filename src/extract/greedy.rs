//! Starts from the input and takes each move that lowers the total.
//!
//! A move gives up the choices of some classes, and plans anew those of them that are still named. The switch of a
//! class is tried a second time only if a move has changed something that it would look at.

use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::choices::{ChoiceId, Choices, Timing};
use super::exact::{self, Exact};
use super::planner::{Avoided, Planner};
use super::selection::{Mark, Selection, Total};
use crate::egraph::{Graph, Table, Traits};

/// The classes that a move gives up besides its own, because nothing else names them.
const MAX_ORPHANS: usize = 24;

/// The classes that planning may look at: for any move, and for each class that it gives up.
const BASE_FUEL: usize = 256;
const FUEL_PER_CLASS: usize = 32;

/// The users that are planned anew to do without one class.
const MAX_EVICTED: usize = 12;

/// The classes that a move may free before it is checked for a cycle.
const SHORT_SWEEP: usize = 96;

/// How deep below a move a cycle is looked for. Placement finds any other, and then keeps the input.
const MAX_CYCLE_DEPTH: u32 = 16;

/// The users that are looked at for each class that a move has changed, to find the switches that it bears on.
const USERS_PER_CHANGE: usize = 32;

pub fn choose<'a>(choices: &'a Choices, graph: &'a Graph) -> Option<Selection<'a>> {
    let selection = Selection::new(choices, |class| choices.of(class).next())?;
    let flexible = &choices.flexible;
    let mut greedy = Greedy {
        choices,
        graph,
        selection,
        planner: Planner::new(choices, graph),
        orphans: Vec::new(),
        work: Vec::new(),
        is_settled: Table::new(choices.id_bound()),
        visits: Visits { marks: Table::new(choices.id_bound()), generation: 0 },
        path: Vec::new(),
    };
    flexible.iter().for_each(|&class| greedy.switch(class));
    greedy.convert_webs(flexible);
    choices.classes.iter().filter(|&&class| !choices.is_forced(class)).for_each(|&class| greedy.evict(class));
    flexible.iter().for_each(|&class| greedy.switch(class));
    let mut exact = None;
    for region in exact::regions(choices, graph, &greedy.selection) {
        if greedy.search(&region, exact.get_or_insert_with(|| Exact::new(choices))) {
            region.iter().for_each(|&class| greedy.switch(class));
        }
    }
    Some(greedy.selection)
}

type Classes = SmallVec<[Id; 32]>;

struct Greedy<'a> {
    choices: &'a Choices,
    graph: &'a Graph,
    selection: Selection<'a>,
    planner: Planner<'a>,
    /// The classes that lost their last reference in this move. Those beyond the limit are still chosen.
    orphans: Vec<Id>,
    work: Vec<Id>,
    /// Whether the other choices of a class were tried, and no move has changed anything below it since.
    is_settled: Table<bool>,
    visits: Visits,
    /// The stack of a search for cycles.
    path: Vec<(Id, u32, bool)>,
}

impl Greedy<'_> {
    /// Tries the other choices of one class.
    fn switch(&mut self, class: Id) {
        let Some(current) = self.selection.chosen(class) else { return };
        if self.is_settled[class] || !self.choices.is_flexible(class) {
            return;
        }
        let before = self.give_up(&[class], Avoided::Class(class));
        let open = self.selection.mark();
        let mut best = (before.total, None);
        for choice in self.choices.of(class).filter(|&choice| choice != current) {
            let is_affordable = open.total.price + self.choices[choice].price <= best.0.price;
            if (is_affordable || self.orphans.len() > MAX_ORPHANS)
                && self.take(class, Some(choice))
                && self.is_better(&[class], best.0)
            {
                best = (self.selection.total, Some(choice));
            }
            self.selection.roll_back(open);
        }
        let is_taken = best.1.is_some() && self.take(class, best.1) && self.is_better(&[class], before.total);
        self.conclude(is_taken, before);
        self.is_settled[class] = true;
    }

    /// Gives up a whole region, and takes the cheapest choices for it if they are better.
    fn search(&mut self, region: &[Id], exact: &mut Exact<'_>) -> bool {
        let in_use: Classes =
            region.iter().copied().filter(|&class| self.selection.chosen(class).is_some()).collect();
        let before = self.give_up(&in_use, Avoided::Nothing);
        let mut open: Classes = region.iter().chain(&self.orphans).copied().collect();
        open.retain(|&mut class| self.selection.chosen(class).is_none());
        open.sort_unstable();
        open.dedup();
        let found = exact.complete(&open, &self.selection, before.total.price);
        let chosen: Classes = found.iter().map(|&choice| self.choices[choice].class).collect();
        chosen.iter().zip(found).for_each(|(&class, &choice)| _ = self.selection.set(class, Some(choice)));
        let is_taken = !chosen.is_empty() && self.is_better(&chosen, before.total);
        self.conclude(is_taken, before);
        is_taken
    }

    /// Tries to do without a class that has several users.
    fn evict(&mut self, class: Id) {
        if self.selection.references(class) < 2 || !self.is_operation(class) {
            return;
        }
        let mut affected: SmallVec<[Id; MAX_EVICTED]> = smallvec![class];
        let mut next = 0;
        while let Some(&doomed) = affected.get(next) {
            next += 1;
            if doomed != class && self.choices.is_flexible(doomed) {
                continue;
            }
            let references = self.selection.references(doomed) as usize;
            if !self.is_operation(doomed)
                || self.choices.is_forced(doomed)
                || references >= MAX_EVICTED
                || self.selection.users(doomed).count() < references
            {
                return;
            }
            for user in self.selection.users(doomed) {
                if affected.len() == MAX_EVICTED {
                    return;
                } else if !affected.contains(&user) {
                    affected.push(user);
                }
            }
        }
        affected.sort_unstable();
        self.replan(&affected, Avoided::Class(class));
    }

    /// Tries each connected set of operations on one type, or on pointers into copies, as a whole.
    fn convert_webs(&mut self, flexible: &[Id]) {
        let mut is_seen = Table::<bool>::new(self.choices.id_bound());
        for &sink in flexible {
            for &start in self.selection.chosen(sink).map_or(&[][..], |choice| self.choices.children(choice))
            {
                let Some(kind) = self.kind_of(start).filter(|_| !is_seen[start]) else { continue };
                if let Some(web) = self.web_around(start, kind, &mut is_seen) {
                    _ = self.replan(&web, kind) || self.replan(&web, Avoided::Nothing);
                }
            }
        }
    }

    /// The web with the classes that use it, unless switching one class at a time gets as far.
    fn web_around(&self, start: Id, kind: Avoided, is_seen: &mut Table<bool>) -> Option<Classes> {
        let (mut web, mut sinks, mut next) = (Classes::from_slice(&[start]), Classes::new(), 0);
        is_seen[start] = true;
        while let Some(&member) = web.get(next) {
            next += 1;
            let children = self.choices.children(self.selection.chosen(member)?).iter().copied();
            for neighbour in children.chain(self.selection.users(member)) {
                if self.kind_of(neighbour) == Some(kind) && !std::mem::replace(&mut is_seen[neighbour], true)
                {
                    web.push(neighbour);
                }
            }
            sinks.extend(
                self.selection
                    .users(member)
                    .filter(|&user| self.kind_of(user) != Some(kind) && self.choices.is_flexible(user)),
            );
        }
        let closes_loop = |choice| self.choices[choice].timing == Timing::AroundLoop;
        let is_shared = web.iter().any(|&member| {
            self.selection.references(member) > 1 || self.selection.chosen(member).is_some_and(closes_loop)
        });
        (!sinks.is_empty() && (is_shared || web.len() > MAX_ORPHANS)).then(|| {
            web.append(&mut sinks);
            web.sort_unstable();
            web.dedup();
            web
        })
    }

    fn kind_of(&self, class: Id) -> Option<Avoided> {
        let choice = &self.choices[self.selection.chosen(class)?];
        if self.choices.is_forced(class) {
            return None;
        } else if self.graph.class(class).traits.contains(Traits::INTO_COPY) {
            return Some(Avoided::Copies);
        }
        let (ty, is_movable) =
            (self.graph.ty(class), choice.node.is_none_or(|node| self.graph.node(node).is_movable()));
        (is_movable && ty.int_width().is_some()).then_some(Avoided::Type(ty))
    }

    fn is_operation(&self, class: Id) -> bool {
        self.selection.chosen(class).is_some_and(|choice| {
            self.choices[choice].node.is_none_or(|node| self.graph.node(node).is_movable())
        })
    }

    /// Plans `classes` anew, and keeps the result if it is better.
    fn replan(&mut self, classes: &[Id], avoided: Avoided) -> bool {
        let before = self.give_up(classes, avoided);
        let wanted: Classes =
            classes.iter().copied().filter(|&class| self.selection.references(class) > 0).collect();
        let is_taken =
            wanted.iter().all(|&class| self.take(class, None)) && self.is_better(&wanted, before.total);
        self.conclude(is_taken, before);
        is_taken
    }

    fn conclude(&mut self, is_taken: bool, before: Mark) {
        if is_taken {
            self.unsettle();
            self.selection.commit();
        } else {
            self.selection.roll_back(before);
        }
    }

    /// Finds the classes whose switch may gain after the current move: a class that it has put in use is free for
    /// their other choices, and one that has lost a user may now go with their present one.
    fn unsettle(&mut self) {
        let Self { choices, selection, visits, work, .. } = self;
        work.clear();
        visits.begin();
        for &(class, before) in selection.changes() {
            if visits.is_first(class) && selection.chosen(class) != before {
                work.push(class);
                work.extend(before.map_or(&[][..], |before| choices.children(before)));
            }
        }
        visits.begin();
        work.retain(|&class| !choices.of(class).all(|it| choices.is_free(it)) && visits.is_first(class));
        let (changed, mut next) = (work.len(), 0);
        let mut fuel = USERS_PER_CHANGE * changed;
        while let Some(&class) = work.get(next) {
            self.is_settled[class] = false;
            // A switch does not look below a class that stays in use.
            if !choices.is_forced(class) && (next < changed || selection.references(class) < 2) {
                for user in choices.users(class).take(fuel).map(|user| choices[user].class) {
                    fuel -= 1;
                    if visits.is_first(user) {
                        work.push(user);
                    }
                }
            }
            next += 1;
        }
    }

    /// Begins a move.
    fn give_up(&mut self, classes: &[Id], avoided: Avoided) -> Mark {
        let before = self.selection.mark();
        self.planner.begin(BASE_FUEL + FUEL_PER_CLASS * classes.len(), before.total.price, avoided);
        self.orphans.clear();
        classes.iter().for_each(|&class| self.release(class));
        let mut next = 0;
        while let Some(&orphan) = self.orphans.get(next).filter(|_| next < MAX_ORPHANS + classes.len()) {
            self.release(orphan);
            next += 1;
        }
        before
    }

    fn release(&mut self, class: Id) {
        for &child in self.selection.set(class, None) {
            self.planner.note_released(child);
            // A leaf is worth nothing, and need not count against the limit.
            if self.selection.references(child) == 0
                && self.selection.chosen(child).is_some_and(|choice| !self.choices.is_free(choice))
            {
                self.orphans.push(child);
            }
        }
    }

    /// Chooses `first`, or else the plan, for `class`, and the plan for all that this needs.
    fn take(&mut self, class: Id, mut first: Option<ChoiceId>) -> bool {
        self.work.clear();
        self.work.push(class);
        while let Some(class) = self.work.pop() {
            if self.selection.chosen(class).is_none() {
                let Some(choice) = first.take().or_else(|| self.planner.plan(class, &self.selection)) else {
                    return false;
                };
                self.selection.set(class, Some(choice));
                self.work.extend(self.choices.children(choice).iter().copied());
            }
        }
        true
    }

    /// Completes a move in which `wanted` were chosen anew.
    fn is_better(&mut self, wanted: &[Id], than: Total) -> bool {
        self.work.clone_from(&self.orphans);
        self.selection.sweep(&mut self.work, SHORT_SWEEP);
        // A cycle such as `x = zext (trunc x)` seems to free all that `x` was computed from. Sweeping that
        // for each value of a long chain would take quadratic time.
        if !self.work.is_empty() && self.has_cycle(wanted) {
            return false;
        }
        self.selection.sweep(&mut self.work, usize::MAX);
        self.selection.total < than && !self.has_cycle(wanted)
    }

    /// Plans have no cycle among themselves, but may name a class in use that needs a wanted one.
    fn has_cycle(&mut self, wanted: &[Id]) -> bool {
        let (entered, left) = (self.visits.begin(), self.visits.begin());
        let (marks, stack) = (&mut self.visits.marks, &mut self.path);
        stack.clear();
        stack.extend(wanted.iter().map(|&class| (class, 0, false)));
        while let Some((class, depth, is_leaving)) = stack.pop() {
            let Some(choice) = self.selection.chosen(class) else { continue };
            if is_leaving {
                marks[class] = left;
            } else if marks[class] == entered {
                return true;
            } else if marks[class] != left && depth < MAX_CYCLE_DEPTH {
                marks[class] = entered;
                stack.push((class, depth, true));
                let below = if self.planner.has_planned(class) { 0 } else { depth + 1 };
                stack.extend(self.choices.operands(choice).iter().map(|&operand| (operand, below, false)));
            }
        }
        false
    }
}

/// The classes that a walk has come to. A mark below `generation` is from an earlier walk.
struct Visits {
    marks: Table<u32>,
    generation: u32,
}

impl Visits {
    /// Returns a mark that no class has yet.
    fn begin(&mut self) -> u32 {
        self.generation += 1;
        self.generation
    }

    fn is_first(&mut self, class: Id) -> bool {
        std::mem::replace(&mut self.marks[class], self.generation) != self.generation
    }
}
