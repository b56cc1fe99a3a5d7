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
    /// It is infinite while the class is being planned, which keeps plans free of cycles.
    cost: Option<f64>,
    plan: Option<ChoiceId>,
}

struct Frame {
    class: Id,
    /// What the move may spend, less the prices on the way here. A dearer choice cannot gain.
    room: u64,
    /// The choice that is being priced, the child that is next, and the price so far.
    choice: ChoiceId,
    child: usize,
    sum: f64,
    best: f64,
}

pub struct Planner<'a> {
    choices: &'a Choices,
    graph: &'a Graph,
    entries: Table<Entry>,
    generation: u32,
    /// The classes that it may still look at.
    fuel: usize,
    /// The total price before the move.
    ceiling: u64,
    avoided: Avoided,
    stack: Vec<Frame>,
}

impl<'a> Planner<'a> {
    pub fn new(choices: &'a Choices, graph: &'a Graph) -> Self {
        Self {
            choices,
            graph,
            entries: Table::new(choices.id_bound()),
            generation: 0,
            fuel: 0,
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
            self.entry_mut(class).cost = Some(f64::INFINITY);
        }
    }

    fn entry(&self, class: Id) -> Entry {
        Some(self.entries[class]).filter(|entry| entry.generation == self.generation).unwrap_or_default()
    }

    fn entry_mut(&mut self, class: Id) -> &mut Entry {
        self.entries[class] = Entry { generation: self.generation, ..self.entry(class) };
        &mut self.entries[class]
    }

    pub fn note_released(&mut self, class: Id) {
        self.entry_mut(class).released += 1;
    }

    pub fn has_planned(&self, class: Id) -> bool {
        self.entry(class).plan.is_some()
    }

    /// The best choice for a class that is not in use. Its children are in use or planned, except around loops.
    pub fn plan(&mut self, class: Id, selection: &Selection<'_>) -> Option<ChoiceId> {
        self.known_or_begun(class, self.ceiling.checked_sub(selection.total.price)?, selection);
        while let Some(mut frame) = self.stack.pop() {
            match self.priced_children(frame.choice).get(frame.child).filter(|_| frame.sum < frame.best) {
                Some(&child) => {
                    let (depth, room) = (self.stack.len(), frame.room - self.choices[frame.choice].total());
                    self.stack.push(frame);
                    if let Some(cost) = self.known_or_begun(child, room, selection) {
                        self.add_child(depth, cost / self.sharers(child));
                    }
                }
                None => {
                    if frame.sum < frame.best {
                        frame.best = frame.sum;
                        self.entry_mut(frame.class).plan = Some(frame.choice);
                    }
                    match self.affordable(frame.class, frame.room).find(|&next| next > frame.choice) {
                        Some(choice) => {
                            self.stack.push(Frame { choice, child: 0, sum: self.own_cost(choice), ..frame })
                        }
                        None => self.conclude(&frame),
                    }
                }
            }
        }
        self.entry(class).plan
    }

    fn add_child(&mut self, depth: usize, cost: f64) {
        self.stack[depth].sum += cost;
        self.stack[depth].child += 1;
    }

    fn conclude(&mut self, frame: &Frame) {
        // A class that only failed for want of room, or of one being planned, may succeed another time.
        self.entry_mut(frame.class).cost = Some(frame.best).filter(|cost| cost.is_finite());
        if let Some(depth) = self.stack.len().checked_sub(1) {
            self.add_child(depth, frame.best / self.sharers(frame.class));
        }
    }

    /// The cost of a class if that needs no search; else the search is put on the stack.
    fn known_or_begun(&mut self, class: Id, room: u64, selection: &Selection<'_>) -> Option<f64> {
        if selection.chosen(class).is_some() {
            return Some(0.0);
        } else if let Some(cost) = self.entry(class).cost {
            return Some(cost);
        }
        let Some(choice) = self.affordable(class, room).next().filter(|_| self.fuel > 0) else {
            return Some(f64::INFINITY);
        };
        self.fuel -= 1;
        self.entry_mut(class).cost = Some(f64::INFINITY);
        self.stack.push(Frame {
            class,
            room,
            choice,
            child: 0,
            sum: self.own_cost(choice),
            best: f64::INFINITY,
        });
        None
    }

    fn affordable(&self, class: Id, room: u64) -> impl Iterator<Item = ChoiceId> + use<'a> {
        let choices = self.choices;
        choices.of(class).filter(move |&choice| choices[choice].total() <= room)
    }

    /// What comes around a loop is planned once the PHI is in use.
    fn priced_children(&self, choice: ChoiceId) -> &'a [Id] {
        if self.choices[choice].timing == Timing::AroundLoop { &[] } else { self.choices.children(choice) }
    }

    fn own_cost(&self, id: ChoiceId) -> f64 {
        let choice = &self.choices[id];
        let is_avoided = match self.avoided {
            Avoided::Type(ty) => self.graph.ty(choice.class) == ty,
            Avoided::Copies => self.graph.class(choice.class).traits.contains(Traits::INTO_COPY),
            Avoided::Nothing | Avoided::Class(_) => false,
        };
        let cost = choice.total() as f64;
        (if is_avoided { cost * AVOIDANCE } else { cost }) + if choice.is_new { NOVELTY } else { 0.0 }
    }

    /// A cast of a value is expected to be needed as often as that value was.
    fn sharers(&self, class: Id) -> f64 {
        let node = self.graph.node(class);
        let inherited = if node.sinks() { self.entry(self.graph.resolve(node.args[0])).released } else { 0 };
        self.entry(class).released.max(inherited).max(1).into()
    }
}
