//! Which values are live where, and which of them find no register.
//!
//! Blocks are taken from the most frequent down. Where one has more live values than registers, those that are
//! accessed least are spilled, as an allocator would have it.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use super::Frequencies;
use super::description::Registers;
use crate::ir::{BlockId, Cfg, Groups, filled_map};

/// Liveness may follow so many edges for each value and block. Beyond that, a value is live only where it is used.
const STEPS_PER_ITEM: usize = 48;

/// An argument or a result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

/// What happens to the registers at one point of a block.
#[derive(Clone, Copy)]
pub enum Event {
    Define(Variable),
    Use(Variable),
    Call,
}

/// The events of each block, from its end to its start. Only variables that fill registers have any.
pub struct Events {
    all: Vec<Event>,
    of_block: SecondaryMap<BlockId, Range<usize>>,
    /// Where those of the current block begin.
    start: usize,
}

impl Events {
    pub fn new(blocks: usize, expected: usize) -> Self {
        Self { all: Vec::with_capacity(expected), of_block: filled_map(blocks, 0..0), start: 0 }
    }

    pub fn push(&mut self, event: Event) {
        self.all.push(event);
    }

    /// Gives `block` the events since the last call.
    pub fn end_block(&mut self, block: BlockId) {
        self.of_block[block] = self.start..self.all.len();
        self.start = self.all.len();
    }

    fn of(&self, block: BlockId) -> &[Event] {
        &self.all[self.of_block[block].clone()]
    }
}

#[derive(Clone, Default)]
pub struct LiveRange {
    /// The block that defines it.
    pub home: Option<BlockId>,
    /// How many registers it fills: none for a float or a vector, which have their own.
    pub registers: u32,
    /// The other blocks that use it.
    pub users: SmallVec<[BlockId; 2]>,
    pub is_used_at_home: bool,
    pub crosses_call: bool,
    /// How often the block runs in which it finds no register.
    spilled_for: Option<u32>,
}

impl LiveRange {
    pub fn new(home: Option<BlockId>, registers: u32) -> Self {
        Self { home, registers, ..Self::default() }
    }

    pub fn is_spilled(&self) -> bool {
        self.spilled_for.is_some()
    }

    /// The stores and reloads that it needs, times how often they run.
    ///
    /// An allocator can spill around the crowded block, so none of them runs more often than that block does.
    pub fn spills(&self, frequencies: &Frequencies) -> f64 {
        self.spilled_for
            .map_or(0.0, |most| (u64::from(self.registers) * self.accesses(frequencies, most)) as f64)
    }

    /// Its definition and a use in each block that has any, none counted more than `most` times.
    fn accesses(&self, frequencies: &Frequencies, most: u32) -> u64 {
        let reloads = if self.users.is_empty() { self.home.as_slice() } else { &self.users };
        self.home.iter().chain(reloads).map(|&block| u64::from(frequencies.of(block).min(most))).sum()
    }
}

pub struct Liveness {
    pub ranges: PrimaryMap<Variable, LiveRange>,
    /// In ascending order.
    live_in: Groups<BlockId, Variable>,
    /// The part of the values that find no register, where most are live.
    pub excess: SecondaryMap<BlockId, f64>,
}

impl Liveness {
    pub fn new(
        ranges: PrimaryMap<Variable, LiveRange>,
        events: &Events,
        cfg: &Cfg,
        frequencies: &Frequencies,
        registers: &Registers,
    ) -> Self {
        let blocks = cfg.block_count();
        let [live_in, live_out] = propagate(&ranges, cfg);
        let mut this = Self { ranges, live_in, excess: filled_map(blocks, 0.0) };
        let mut walk = Walk { since: filled_map(this.ranges.len(), None), ..Walk::default() };
        let available = registers.available.unwrap_or(u32::MAX);
        let preserved = registers.preserved.unwrap_or(available);
        let (accesses, mut rivals) = (OnceCell::new(), Vec::new());
        let mut order = cfg.order.clone();
        order.sort_by_key(|&block| Reverse(frequencies.of(block)));
        for block in order {
            walk.through(live_out.of(block), events.of(block), this.live_in.of(block), &this.ranges);
            for &(variable, _) in walk.ended.iter().filter(|(_, crosses)| *crosses) {
                this.ranges[variable].crosses_call = true;
            }
            this.excess[block] = f64::from(walk.most.saturating_sub(available)) / f64::from(walk.most.max(1));
            for (at_call, live, room) in [(true, walk.most_at_call, preserved), (false, walk.most, available)]
            {
                if live > room {
                    let ranges = &this.ranges;
                    let accesses: &PrimaryMap<Variable, u64> = accesses.get_or_init(|| {
                        ranges.values().map(|range| range.accesses(frequencies, u32::MAX)).collect()
                    });
                    // A short range within one block always gets a register, at the expense of a longer one.
                    let is_rival = |&&(variable, crosses): &&(Variable, bool)| {
                        crosses || (!at_call && !ranges[variable].users.is_empty())
                    };
                    rivals.clear();
                    rivals.extend(walk.ended.iter().filter(is_rival).map(|&(variable, _)| variable));
                    // Those that are spilled already go first, and are often enough.
                    let spilled =
                        rivals.iter().map(|&variable| &ranges[variable]).filter(|range| range.is_spilled());
                    if spilled.map(|range| range.registers).sum::<u32>() >= live - room {
                        continue;
                    }
                    rivals.sort_by_key(|&variable| {
                        (ranges[variable].spilled_for.is_none(), accesses[variable])
                    });
                    this.spill(&rivals, live - room, frequencies.of(block));
                }
            }
        }
        this
    }

    /// Frees so many registers in a block that runs so often, by spilling the first of `rivals`.
    fn spill(&mut self, rivals: &[Variable], mut registers: u32, runs: u32) {
        for &variable in rivals {
            if registers > 0 {
                self.ranges[variable].spilled_for.get_or_insert(runs);
                registers = registers.saturating_sub(self.ranges[variable].registers);
            }
        }
    }

    pub fn is_live_in(&self, variable: Variable, block: BlockId) -> bool {
        self.live_in.of(block).binary_search(&variable).is_ok()
    }
}

/// Walks back from the users of each variable to its home. Returns what is live at the start of each block, and
/// what is live at its end.
fn propagate(ranges: &PrimaryMap<Variable, LiveRange>, cfg: &Cfg) -> [Groups<BlockId, Variable>; 2] {
    let blocks = cfg.block_count();
    let (mut live_in, mut live_out) = (Vec::with_capacity(4 * blocks), Vec::with_capacity(4 * blocks));
    // The variable that was last found live at the start of each block, and at its end.
    let (mut last_in, mut last_out) = (filled_map(blocks, None), filled_map(blocks, None));
    let mut fuel = STEPS_PER_ITEM * (ranges.len() + blocks);
    let mut pending = Vec::new();
    for (variable, range) in ranges.iter().filter(|(_, range)| range.registers > 0 && !range.users.is_empty())
    {
        pending.extend_from_slice(&range.users);
        while let Some(block) = pending.pop() {
            if Some(block) == range.home || last_in[block].replace(variable) == Some(variable) {
                continue;
            }
            live_in.push((block, variable));
            let predecessors = cfg.predecessors(block);
            for &from in predecessors.iter().take(fuel) {
                if last_out[from].replace(variable) != Some(variable) && cfg.is_reachable(from) {
                    live_out.push((from, variable));
                    pending.push(from);
                }
            }
            fuel = fuel.saturating_sub(predecessors.len());
        }
    }
    [Groups::new(blocks, &live_in), Groups::new(blocks, &live_out)]
}

/// A walk through one block, from its end to its start.
#[derive(Default)]
struct Walk {
    /// For each variable that is live, how many calls the walk had passed when it became so.
    since: SecondaryMap<Variable, Option<u32>>,
    calls: u32,
    live: u32,
    most: u32,
    most_at_call: u32,
    /// Each variable that is live somewhere in the block, and whether it is so across a call there.
    ended: Vec<(Variable, bool)>,
}

impl Walk {
    fn through(
        &mut self,
        live_out: &[Variable],
        events: &[Event],
        live_in: &[Variable],
        ranges: &PrimaryMap<Variable, LiveRange>,
    ) {
        (self.most, self.most_at_call) = (0, 0);
        self.ended.clear();
        live_out.iter().for_each(|&variable| self.begin(variable, ranges));
        for &event in events {
            match event {
                Event::Use(variable) => self.begin(variable, ranges),
                Event::Define(variable) => self.end(variable, ranges),
                Event::Call => {
                    self.calls += 1;
                    self.most_at_call = self.most_at_call.max(self.live);
                }
            }
        }
        live_in.iter().for_each(|&variable| self.end(variable, ranges));
    }

    #[inline]
    fn begin(&mut self, variable: Variable, ranges: &PrimaryMap<Variable, LiveRange>) {
        if self.since[variable].is_none() {
            self.since[variable] = Some(self.calls);
            self.live += ranges[variable].registers;
            self.most = self.most.max(self.live);
        }
    }

    #[inline]
    fn end(&mut self, variable: Variable, ranges: &PrimaryMap<Variable, LiveRange>) {
        if let Some(calls) = self.since[variable].take() {
            self.live -= ranges[variable].registers;
            self.ended.push((variable, self.calls > calls));
        }
    }
}
