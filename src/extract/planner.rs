//! Guesses the cheapest way to get classes that are not in use, from those that are.
//!
//! A class that several are expected to need is charged to each in part. The guess only proposes a
//! move: the selection then says what that really costs.

use egg::Id;

use super::choices::{ChoiceId, Choices, Timing};
use super::selection::Selection;
use crate::egraph::{Graph, Table, Traits};
use crate::ir::Type;

/// What a node that is not in the input costs on top, to lose ties.
const NOVELTY: f64 = 1e-6;

/// How many times dearer an avoided class is taken to be.
const AVOIDANCE: f64 = 8.0;

/// What a plan should do without.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Avoided {
    Nothing,
    Class(Id),
    Type(Type),
    Copies,
}

/// What the current move knows of a class.
#[derive(Clone, Copy, Default)]
struct Entry {
    generation: u32,
    /// The references to it that the move gave up, and so is expected to make again.
    released: u32,
    progress: Progress,
}

#[derive(Clone, Copy, Default)]
enum Progress {
    #[default]
    Unseen,
    /// It is avoided, or is being planned. That keeps plans free of cycles.
    Barred,
    /// It had no plan within this room. It may have one within more, or once another class has got a plan.
    Failed {
        room: u64,
        successes: u32,
    },
    Planned {
        choice: ChoiceId,
        cost: f64,
    },
}

/// A class that is being planned.
struct Frame<'a> {
    /// What the move may spend, less the prices on the way here. A dearer choice cannot gain.
    room: u64,
    /// Its best choice so far, and the cost of that.
    plan: ChoiceId,
    best: f64,
    /// The choice that is being priced, its children that are left, and the cost without those.
    choice: ChoiceId,
    children: &'a [Id],
    sum: f64,
}

pub struct Planner<'a> {
    choices: &'a Choices,
    graph: &'a Graph,
    entries: Table<Entry>,
    generation: u32,
    /// The classes that it may still look at.
    fuel: usize,
    /// It counts up whenever a class gets a plan or is put in use.
    successes: u32,
    /// The total price before the move.
    ceiling: u64,
    avoided: Avoided,
    stack: Vec<Frame<'a>>,
}

impl<'a> Planner<'a> {
    pub fn new(choices: &'a Choices, graph: &'a Graph) -> Self {
        Self {
            choices,
            graph,
            entries: Table::new(choices.id_bound()),
            generation: 0,
            fuel: 0,
            successes: 0,
            ceiling: 0,
            avoided: Avoided::Nothing,
            stack: Vec::new(),
        }
    }

    /// Forgets the last move.
    pub fn begin(&mut self, fuel: usize, ceiling: u64, avoided: Avoided) {
        (self.generation, self.fuel, self.ceiling, self.avoided) =
            (self.generation + 1, fuel, ceiling, avoided);
        if let Avoided::Class(class) = avoided {
            self.entry_mut(class).progress = Progress::Barred;
        }
    }

    fn entry(&self, class: Id) -> Entry {
        let entry = self.entries[class];
        if entry.generation == self.generation { entry } else { Entry::default() }
    }

    fn entry_mut(&mut self, class: Id) -> &mut Entry {
        let entry = &mut self.entries[class];
        if entry.generation != self.generation {
            *entry = Entry { generation: self.generation, ..Entry::default() };
        }
        entry
    }

    pub fn note_released(&mut self, class: Id) {
        self.entry_mut(class).released += 1;
    }

    pub fn has_planned(&self, class: Id) -> bool {
        matches!(self.entry(class).progress, Progress::Planned { .. })
    }

    /// The best choice for a class that is not in use. Its children are in use or planned, except around loops.
    pub fn plan(&mut self, class: Id, selection: &Selection<'_>) -> Option<ChoiceId> {
        let (choices, room) = (self.choices, self.ceiling.checked_sub(selection.total.price)?);
        if let Progress::Planned { choice, .. } = self.entry(class).progress {
            return Some(choice);
        }
        self.successes += 1;
        let mut frame = self.enter(class, room)?;
        loop {
            if let [child, ref rest @ ..] = *frame.children
                && frame.sum < frame.best
            {
                frame.children = rest;
                if selection.chosen(child).is_some() {
                    continue;
                } else if let Progress::Planned { cost, .. } = self.entry(child).progress {
                    frame.sum += self.share_of(cost, child);
                } else if let Some(inner) = self.enter(child, frame.room - choices[frame.choice].price) {
                    self.stack.push(std::mem::replace(&mut frame, inner));
                } else {
                    frame.sum = f64::INFINITY;
                }
                continue;
            }
            if frame.sum < frame.best {
                (frame.plan, frame.best) = (frame.choice, frame.sum);
            }
            if let Some(next) = choices.after(frame.choice).find(|&next| choices[next].price <= frame.room) {
                frame = Frame { plan: frame.plan, best: frame.best, ..self.frame_for(next, frame.room) };
                continue;
            }
            let (class, Frame { plan: choice, best: cost, room, .. }) = (choices[frame.plan].class, frame);
            self.entries[class].progress = if cost.is_finite() {
                self.successes += 1;
                Progress::Planned { choice, cost }
            } else {
                Progress::Failed { room, successes: self.successes }
            };
            let Some(outer) = self.stack.pop() else { return cost.is_finite().then_some(choice) };
            frame = outer;
            frame.sum += self.share_of(cost, class);
        }
    }

    /// Begins to plan a class, unless it can have no plan within `room` or the fuel is spent.
    #[inline(always)]
    fn enter(&mut self, class: Id, room: u64) -> Option<Frame<'a>> {
        match self.entry(class).progress {
            Progress::Barred => return None,
            Progress::Failed { room: tried, successes } if room <= tried && successes == self.successes => {
                return None;
            }
            _ => {}
        }
        let first = self.choices.of(class).find(|&choice| self.choices[choice].price <= room)?;
        self.fuel = self.fuel.checked_sub(1)?;
        self.entry_mut(class).progress = Progress::Barred;
        Some(self.frame_for(first, room))
    }

    #[inline]
    fn frame_for(&self, id: ChoiceId, room: u64) -> Frame<'a> {
        let choice = &self.choices[id];
        let is_avoided = match self.avoided {
            Avoided::Type(ty) => self.graph.ty(choice.class) == ty,
            Avoided::Copies => self.graph.class(choice.class).traits.contains(Traits::INTO_COPY),
            Avoided::Nothing | Avoided::Class(_) => false,
        };
        let price = choice.price as f64 * if is_avoided { AVOIDANCE } else { 1.0 };
        let sum = price + if choice.is_new { NOVELTY } else { 0.0 };
        // What comes around a loop is planned once the PHI is in use.
        let children = if choice.timing == Timing::AroundLoop { &[] } else { self.choices.children(id) };
        Frame { room, plan: id, best: f64::INFINITY, choice: id, children, sum }
    }

    /// The part of a class's cost that one user bears. A cast of a value is expected to be needed as often as that
    /// value was.
    #[inline]
    fn share_of(&self, cost: f64, class: Id) -> f64 {
        if cost == 0.0 || cost == f64::INFINITY {
            return cost;
        }
        let node = self.graph.node(class);
        let inherited = if node.sinks() { self.entry(self.graph.resolve(node.args[0])).released } else { 0 };
        match self.entry(class).released.max(inherited) {
            0 | 1 => cost,
            sharers => cost / f64::from(sharers),
        }
    }
}
