//! States of memory, and the writes that lead from one to the next.

use cranelift_entity::SecondaryMap;
use egg::Id;

use super::scoped::ScopedMap;
use crate::ir::{BlockId, ControlFlow, Function, InstId, LoopId, Type, Value};

/// The writes that a load looks past.
const MAX_WRITES_SKIPPED: usize = 32;

/// An address as a constant distance from a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Id,
    pub offset: i64,
}

#[derive(Clone, Copy)]
pub struct Location {
    pub address: Address,
    pub size: Option<u64>,
    /// The alloca or global variable that it lies in, if that is known.
    pub object: Option<Id>,
}

impl Location {
    fn is_apart_from(&self, other: &Self) -> bool {
        let ends_before = |first: &Self, second: &Self| {
            first.size.is_some_and(|size| {
                i128::from(first.address.offset) + i128::from(size) <= second.address.offset.into()
            })
        };
        match self.object.zip(other.object) {
            Some((own, theirs)) if own != theirs => true,
            _ => {
                self.address.base == other.address.base
                    && (ends_before(self, other) || ends_before(other, self))
            }
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct State(u32);

/// What a location is known to hold.
#[derive(Clone, Copy)]
pub enum Content {
    Loaded(InstId),
    Stored(Value),
}

pub struct Memory {
    /// For each state, the one before it and the write between them, where that is known.
    origins: Vec<Option<(State, Location)>>,
    current: State,
    at_end: SecondaryMap<BlockId, Option<State>>,
    loop_writes: SecondaryMap<LoopId, bool>,
    contents: ScopedMap<(Address, Type), (Content, State)>,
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
            None => self.write(None),
        }
    }

    pub fn leave(&mut self, block: BlockId) {
        self.at_end[block] = Some(self.current);
    }

    /// Equal where no write can have come between.
    pub fn state_number(&self) -> u32 {
        self.current.0
    }

    /// A write to `location`, or to anywhere.
    pub fn write(&mut self, location: Option<Location>) {
        self.origins.push(location.map(|location| (self.current, location)));
        self.current = State(self.origins.len() as u32 - 1);
    }

    pub fn remember(&mut self, address: Address, ty: Type, content: Content) {
        self.contents.insert((address, ty), (content, self.current));
    }

    /// What a dominating access has left at `location`, if nothing may have written there since.
    pub fn content(&self, location: &Location, ty: Type) -> Option<Content> {
        let &(content, since) = self.contents.get(&(location.address, ty))?;
        let earlier = |state: &State| {
            let (before, written) = self.origins[state.0 as usize]?;
            written.is_apart_from(location).then_some(before)
        };
        let mut states = std::iter::successors(Some(self.current), earlier).take(MAX_WRITES_SKIPPED);
        states.any(|state| state == since).then_some(content)
    }
}
