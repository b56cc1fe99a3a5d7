//! What the accesses that are lowered so far have left in memory.

use cranelift_entity::SecondaryMap;
use egg::Id;
use rustc_hash::FxHashMap;

use super::scoped::ScopedMap;
use crate::egraph::Pointer;
use crate::ir::{Function, InstId, Location, MemoryStates, Module, Predecessor, State, Type, Value};

/// The writes that a load looks past.
const MAX_WRITES_SKIPPED: usize = 32;

/// What a location is known to hold.
#[derive(Clone, Copy)]
pub enum Content {
    Loaded(InstId),
    Stored(Value),
}

pub struct Memory<'a> {
    function: &'a Function,
    module: &'a Module,
    pub states: MemoryStates,
    /// The class of each state, once a load or a store has needed one.
    pub classes: SecondaryMap<State, Option<Id>>,
    /// What each write changes, unless that may be anything.
    pub written: FxHashMap<InstId, Location<Pointer>>,
    pub contents: ScopedMap<(Pointer, i64, Type), (Content, State)>,
}

impl<'a> Memory<'a> {
    pub fn new(function: &'a Function, module: &'a Module, states: MemoryStates) -> Self {
        let (classes, written, contents) = Default::default();
        Self { function, module, states, classes, written, contents }
    }

    pub fn remember(
        &mut self,
        location: &Location<Pointer>,
        ty: Type,
        content: Content,
        state: Option<State>,
    ) {
        if let Some(state) = state {
            self.contents.insert(key(location, ty), (content, state));
        }
    }

    /// The state that `load` finds, and the earlier ones in which it would get the same from `read`, latest first.
    fn states_alike(&self, load: InstId, read: &Location<Pointer>) -> impl Iterator<Item = State> {
        let tag = self.function[load].attachment("tbaa");
        let earlier = move |&state: &State| {
            let Predecessor::Inst(write, before) = self.states.predecessor(state) else { return None };
            let is_apart =
                self.module.leaves_unchanged(&self.function[write], self.written.get(&write)?, tag, read);
            is_apart.then_some(before)
        };
        std::iter::successors(self.states.found_by(load), earlier).take(MAX_WRITES_SKIPPED)
    }

    /// What a dominating access has left at `read`, if nothing may have written there before `load`.
    /// It may have another type of the same size.
    pub fn content(&self, load: InstId, read: &Location<Pointer>) -> Option<Content> {
        let &(content, since) = self.contents.get(&key(read, self.function[load].ty))?;
        self.states_alike(load, read).any(|state| state == since).then_some(content)
    }

    /// A write after which nothing has changed what `load` gives. It is the last that may have, unless that is far.
    pub fn last_write(&self, load: InstId, read: &Location<Pointer>) -> Option<InstId> {
        match self.states.predecessor(self.states_alike(load, read).last()?) {
            Predecessor::Inst(write, _) => Some(write),
            _ => None,
        }
    }
}

/// Types between which a `bitcast` does what memory would share one key.
fn key(location: &Location<Pointer>, ty: Type) -> (Pointer, i64, Type) {
    let bytes = location.size.filter(|_| ty.has_whole_bytes()).and_then(|size| u32::try_from(8 * size).ok());
    (location.base, location.offset, bytes.map_or(ty, Type::int))
}
