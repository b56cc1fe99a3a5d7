//! States of memory, and the writes that lead from one to the next.

use cranelift_entity::SecondaryMap;
use egg::Id;

use super::scoped::ScopedMap;
use crate::egraph::Pointer;
use crate::ir::{BlockId, ControlFlow, Function, InstId, Location, LoopId, Type, Value};

/// The writes that a load looks past.
const MAX_WRITES_SKIPPED: usize = 32;

/// What an instruction reads or writes.
#[derive(Clone, Copy)]
pub struct Footprint {
    /// None if it may be anywhere.
    pub location: Option<Location<Pointer>>,
    /// The alloca that it lies in, if that is one whose every write is known to be to it.
    pub owner: Option<InstId>,
}

impl Footprint {
    pub const ANYWHERE: Self = Self { location: None, owner: None };

    fn is_untouched_by(&self, write: &Self) -> bool {
        (self.owner.is_some() && self.owner != write.owner)
            || self.location.zip(write.location).is_some_and(|(read, written)| written.is_apart_from(&read))
    }
}

#[derive(Clone, Copy)]
pub struct Write {
    pub inst: InstId,
    pub footprint: Footprint,
    pub before: State,
}

/// Two points have the same state if no write can come between them.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct State(pub u32);

/// What a location is known to hold.
#[derive(Clone, Copy)]
pub enum Content {
    Loaded(InstId),
    Stored(Value),
}

pub struct Memory {
    /// For each state, the write that made it. One in which different states meet has none.
    origins: Vec<Option<Write>>,
    /// For each state, its class, once a load or a store has needed one.
    classes: Vec<Option<Id>>,
    current: State,
    at_end: SecondaryMap<BlockId, Option<State>>,
    loop_writes: SecondaryMap<LoopId, bool>,
    contents: ScopedMap<(Pointer, i64, Type), (Content, State)>,
}

impl Memory {
    pub fn new(function: &Function, flow: &ControlFlow, writes: impl Fn(InstId) -> bool) -> Self {
        let mut loop_writes = SecondaryMap::new();
        for &block in &flow.cfg.order {
            if let Some(id) = flow.loops.innermost(block) {
                loop_writes[id] |= function[block].insts.iter().any(|&inst| writes(inst));
            }
        }
        for (inner, outer) in flow.loops.all().filter_map(|id| Some((id, flow.loops.parent(id)?))) {
            loop_writes[outer] |= loop_writes[inner];
        }
        Self {
            origins: Vec::new(),
            classes: Vec::new(),
            current: State(0),
            at_end: SecondaryMap::new(),
            loop_writes,
            contents: ScopedMap::default(),
        }
    }

    /// A block starts in the state in which all its predecessors end, or else in a new one.
    pub fn enter(&mut self, block: BlockId, depth: usize, flow: &ControlFlow) {
        self.contents.enter(depth);
        let is_quiet = flow
            .loops
            .innermost(block)
            .is_some_and(|id| flow.loops.header(id) == block && !self.loop_writes[id]);
        let counts = |&&from: &&BlockId| {
            flow.cfg.is_reachable(from) && !(is_quiet && flow.dominators.dominates(block, from))
        };
        let states = flow.cfg.predecessors(block).iter().filter(counts).map(|&from| self.at_end[from]);
        match states.reduce(|all, next| all.filter(|_| all == next)).flatten() {
            Some(state) => self.current = state,
            None => self.advance(None),
        }
    }

    pub fn leave(&mut self, block: BlockId) {
        self.at_end[block] = Some(self.current);
    }

    pub fn state(&self) -> State {
        self.current
    }

    /// The class of the current state.
    pub fn class(&mut self) -> &mut Option<Id> {
        &mut self.classes[self.current.0 as usize]
    }

    fn origin(&self, state: State) -> Option<Write> {
        self.origins[state.0 as usize]
    }

    pub fn write(&mut self, inst: InstId, footprint: Footprint) {
        self.advance(Some(Write { inst, footprint, before: self.current }));
    }

    fn advance(&mut self, origin: Option<Write>) {
        self.origins.push(origin);
        self.classes.push(None);
        self.current = State(self.origins.len() as u32 - 1);
    }

    pub fn remember(&mut self, location: &Location<Pointer>, ty: Type, content: Content) {
        self.contents.insert(key(location, ty), (content, self.current));
    }

    /// The current state and the earlier ones in which `read` would give the same, latest first.
    fn states_alike(&self, read: Footprint) -> impl Iterator<Item = State> {
        let earlier = move |&state: &State| {
            self.origin(state)
                .filter(|write| read.is_untouched_by(&write.footprint))
                .map(|write| write.before)
        };
        std::iter::successors(Some(self.current), earlier).take(MAX_WRITES_SKIPPED)
    }

    /// What a dominating access has left where a load of `ty` reads, if nothing may have written there since.
    /// It may have another type of the same size.
    pub fn content(&self, read: Footprint, ty: Type) -> Option<Content> {
        let &(content, since) = self.contents.get(&key(&read.location?, ty))?;
        self.states_alike(read).any(|state| state == since).then_some(content)
    }

    /// A write after which nothing has changed what `read` gives. It is the last that may have, unless that is far.
    pub fn last_write(&self, read: Footprint) -> Option<Write> {
        self.origin(self.states_alike(read).last()?)
    }
}

/// Types between which a `bitcast` does what memory would share one key.
fn key(location: &Location<Pointer>, ty: Type) -> (Pointer, i64, Type) {
    let bytes = location.size.filter(|_| ty.has_whole_bytes()).and_then(|size| u32::try_from(8 * size).ok());
    (location.base, location.offset, bytes.map_or(ty, Type::int))
}
