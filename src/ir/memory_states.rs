//! Memory in SSA form: the state that each access finds, and the write or the join that each state comes from.
//!
//! The states form *chains*. One is for the memory that pointers share, one for the state that no pointer reaches,
//! and one for each *private* alloca: its address stays in the function, and is never merged with another. So a
//! look back from a load of such an alloca meets only the writes to that, and no other look back meets those.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};

use super::conduct::Marks;
use super::{
    AllocaUse, AllocaUses, BlockId, ControlFlow, Derivation, Effects, Function, Inst, InstId, Kind, Module,
    Reaching, ReachingDefinitions, Storage, Usage, filled_map,
};

/// The edges that the live ranges of all private allocas may have together: so many for each block of the function,
/// and for each of their uses. An alloca whose range does not fit counts as shared memory. Hundreds of others are
/// live beside it, so it would get no register anyway.
const EDGES_PER_BLOCK: usize = 192;
const EDGES_PER_USE: usize = 32;

/// Two accesses find the same state only if no write to their memory can come between them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct State(u32);
entity_impl!(State, "state");

#[derive(Clone, Copy)]
pub enum Predecessor {
    /// The state is that at the entry, or one that nothing looks at.
    None,
    /// The instruction that has started the state, and the state before that.
    Inst(InstId, State),
    /// The block at whose start it begins, and the range of its [incoming](MemoryStates::incoming) states.
    Join(BlockId, [u32; 2]),
}

pub struct MemoryStates {
    predecessors: PrimaryMap<State, Predecessor>,
    incoming: Vec<(BlockId, State)>,
    /// For each instruction, the states in the order of [`Slot`].
    of_inst: SecondaryMap<InstId, [Option<State>; 3]>,
}

#[derive(Clone, Copy)]
enum Slot {
    Found,
    FoundHidden,
    Left,
}

impl MemoryStates {
    /// The state of the memory that a load, a call or a copy reads, or that a store is about to change.
    /// An instruction that cannot be reached has none.
    pub fn found_by(&self, inst: InstId) -> Option<State> {
        self.of_inst[inst][Slot::Found as usize]
    }

    /// The same for the state that no pointer reaches, and a call without effects that reads it.
    pub fn hidden_found_by(&self, call: InstId) -> Option<State> {
        self.of_inst[call][Slot::FoundHidden as usize]
    }

    pub fn left_by(&self, store: InstId) -> Option<State> {
        self.of_inst[store][Slot::Left as usize]
    }

    pub fn predecessor(&self, state: State) -> Predecessor {
        self.predecessors[state]
    }

    /// The state on each edge into a join, without the edges that cannot be reached.
    pub fn incoming(&self, [start, end]: [u32; 2]) -> &[(BlockId, State)] {
        &self.incoming[start as usize..end as usize]
    }
}

/// What an instruction has to do with one chain.
#[derive(Clone, Copy)]
struct Event {
    block: BlockId,
    inst: InstId,
    finds: bool,
    starts_state: bool,
    /// Whether no look back goes past it, so that the chain need not be live before it.
    is_opaque: bool,
}

/// Adds the chains of the private allocas first, and then the shared ones.
pub struct StateBuilder<'a> {
    function: &'a Function,
    module: &'a Module,
    flow: &'a ControlFlow,
    pub states: MemoryStates,
    /// Whether the live range of some alloca did not fit.
    pub is_crowded: bool,
    definitions: ReachingDefinitions<'a>,
    /// The last state that the current chain starts in each block, and its join there.
    ends: SecondaryMap<BlockId, Option<State>>,
    joins: SecondaryMap<BlockId, Option<State>>,
    /// The writes that the chain of shared memory does without.
    unseen: EntitySet<InstId>,
}

impl<'a> StateBuilder<'a> {
    pub fn new(function: &'a Function, module: &'a Module, flow: &'a ControlFlow) -> Self {
        let of_inst = filled_map(function.insts.len(), [None; 3]);
        Self {
            function,
            module,
            flow,
            states: MemoryStates { predecessors: PrimaryMap::new(), incoming: Vec::new(), of_inst },
            is_crowded: false,
            definitions: ReachingDefinitions::new(&flow.cfg, &flow.dominators),
            ends: filled_map(function.blocks.len(), None),
            joins: SecondaryMap::new(),
            unseen: EntitySet::new(),
        }
    }

    /// Gives a chain to each of `allocas` that is private, and returns those.
    ///
    /// None is in a function that calls `setjmp`. Any later call may come back there with the allocas as they are
    /// by then, and no edge shows that.
    pub fn add_allocas<'u>(&mut self, allocas: impl Iterator<Item = &'u AllocaUses>) -> Vec<&'u AllocaUses> {
        let (function, module, flow) = (self.function, self.module, self.flow);
        let is_never_merged =
            |alloca: &&AllocaUses| alloca.uses.iter().all(|used| used.pointer != Derivation::Merged);
        let mut private: Vec<_> = allocas.filter(is_never_merged).collect();
        if private.is_empty() || function.code().any(|(_, inst)| returns_twice(&function[inst], module)) {
            return Vec::new();
        }
        let (positions, mut events) = (function.positions(), Vec::new());
        let mut fuel = EDGES_PER_BLOCK * function.layout.len();
        private.retain(|AllocaUses { alloca, uses, .. }| {
            let is_read_by_calls =
                uses.iter().any(|used| matches!(used.usage, Usage::Pass { reads: true, .. }));
            let size = function.size_of_object((*alloca).into(), module);
            let event = |inst: InstId, finds, starts_state, is_opaque| {
                let (block, _) = positions[inst].filter(|&(block, _)| flow.cfg.is_reachable(block))?;
                Some(Event { block, inst, finds, starts_state, is_opaque })
            };
            events.clear();
            events.extend(event(*alloca, false, true, true));
            events.extend(uses.iter().filter_map(|&AllocaUse { inst, usage, .. }| match usage {
                Usage::Read => event(inst, true, false, false),
                Usage::Write => {
                    let is_whole =
                        function.written_by(&function[inst], module).is_some_and(|(_, own)| own == size);
                    let is_store = function[inst].call().is_none();
                    event(inst, is_store, true, is_whole && !is_read_by_calls)
                }
                Usage::Mark => event(inst, false, true, true),
                Usage::Pass { writes: true, .. } => event(inst, false, true, true),
                Usage::Pass { .. } | Usage::Compare => None,
            }));
            // A copy within the alloca reads before it writes.
            events.sort_unstable_by_key(|event| (positions[event.inst].map(|at| at.1), event.starts_state));
            fuel += EDGES_PER_USE * events.len();
            let has_chain = self.add_chain(&events, Slot::Found, &mut fuel);
            self.is_crowded |= !has_chain;
            if has_chain && !is_read_by_calls {
                let writes = uses.iter().filter(|used| matches!(used.usage, Usage::Write | Usage::Mark));
                let is_plain = |&inst: &InstId| function.written_by(&function[inst], module).is_some();
                self.unseen.extend(writes.map(|used| used.inst).filter(is_plain));
            }
            has_chain
        });
        private
    }

    /// Adds the chain of shared memory. Beside the writes, each instruction that `is_landmark` starts a state, so
    /// that a look back meets it, and meets a join wherever it lies on only some of the ways in.
    pub fn add_shared(&mut self, effects: impl Fn(InstId) -> Effects, is_landmark: impl Fn(&Inst) -> bool) {
        let (function, mut events) = (self.function, Vec::with_capacity(self.function.insts.len() / 2));
        for &block in &self.flow.cfg.order {
            for &inst in &function[block].insts {
                if matches!(function[inst].kind, Kind::Pure(_) | Kind::Phi | Kind::Debug(_)) {
                    continue;
                }
                let (Effects { reads, writes, .. }, is_private) =
                    (effects(inst), self.states.found_by(inst).is_some());
                let finds = (reads | writes).intersects(Storage::ADDRESSABLE) && !is_private;
                let starts_state = (writes.intersects(Storage::ADDRESSABLE) && !self.unseen.contains(inst))
                    || (!is_private && is_landmark(&function[inst]));
                if finds || starts_state {
                    events.push(Event { block, inst, finds, starts_state, is_opaque: false });
                }
            }
        }
        self.add_chain(&events, Slot::Found, &mut { usize::MAX });
    }

    /// Adds the chain of the state that no pointer reaches, if anything reads that.
    pub fn add_hidden(&mut self, effects: impl Fn(InstId) -> Effects) {
        let reads = |Effects { reads, is_essential, .. }| reads.contains(Storage::HIDDEN) && !is_essential;
        if !self.function.body().any(|(_, inst)| reads(effects(inst))) {
            return;
        }
        let reachable = self.function.body().filter(|&(block, _)| self.flow.cfg.is_reachable(block));
        let events = reachable.filter_map(|(block, inst)| {
            let (finds, writes) = (reads(effects(inst)), effects(inst).writes.contains(Storage::HIDDEN));
            (finds || writes).then_some(Event { block, inst, finds, starts_state: writes, is_opaque: writes })
        });
        self.add_chain(&events.collect::<Vec<_>>(), Slot::FoundHidden, &mut { usize::MAX });
    }

    /// The events of one block stand together and in its order. Returns false if `fuel` is too little.
    ///
    /// An instruction that is in several chains keeps the states of the first.
    fn add_chain(&mut self, events: &[Event], slot: Slot, fuel: &mut usize) -> bool {
        let Self { states, definitions, ends, joins, flow, .. } = self;
        let runs = || events.chunk_by(|first, second| first.block == second.block);
        states.predecessors.reserve(events.len() + 1);
        let entry = states.predecessors.push(Predecessor::None);
        for event in events.iter().filter(|event| event.starts_state) {
            ends[event.block] = Some(states.predecessors.push(Predecessor::None));
        }
        let uses = runs().filter(|run| !run[0].is_opaque).map(|run| run[0].block);
        let is_traced = definitions.trace(|block| ends[block].is_some(), uses, fuel);
        if is_traced {
            definitions
                .merges()
                .for_each(|block| joins[block] = Some(states.predecessors.push(Predecessor::None)));
            let at_start = |block| match definitions.at_start(block)? {
                Reaching::Entry => Some(entry),
                Reaching::End(block) => ends[block],
                Reaching::Merge(block) => joins[block],
            };
            for (block, join) in definitions.merges().filter_map(|block| Some((block, joins[block]?))) {
                // A block that cannot be reached has no state.
                let at_end = |&from: &BlockId| Some((from, ends[from].or_else(|| at_start(from))?));
                let start = states.incoming.len() as u32;
                states.incoming.extend(flow.cfg.predecessors(block).iter().filter_map(at_end));
                states.predecessors[join] = Predecessor::Join(block, [start, states.incoming.len() as u32]);
            }
            let mut started = entry;
            for run in runs() {
                let mut state =
                    at_start(run[0].block).unwrap_or_else(|| states.predecessors.push(Predecessor::None));
                for event in run {
                    if event.finds {
                        states.of_inst[event.inst][slot as usize].get_or_insert(state);
                    }
                    if event.starts_state {
                        started = State(started.0 + 1);
                        states.predecessors[started] = Predecessor::Inst(event.inst, state);
                        state = started;
                        states.of_inst[event.inst][Slot::Left as usize].get_or_insert(state);
                    }
                }
            }
        }
        runs().for_each(|run| ends[run[0].block] = None);
        is_traced
    }
}

fn returns_twice(inst: &Inst, module: &Module) -> bool {
    inst.call().is_some()
        && match inst.intrinsic() {
            Some(name) => name == "eh.sjlj.setjmp",
            None => module.conduct_of(inst).marks.contains(Marks::RETURNS_TWICE),
        }
}
