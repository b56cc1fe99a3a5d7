//! Which values are live where, and which of them find no register.
//!
//! Most values live within one block, and one walk from its end to its start settles those. Of a value from another
//! block the walk notes only the last use. It fills a register up to there, or to the end if a later block needs it.
//!
//! Blocks are then taken from the most frequent down. Where one has more live values than registers, those that are
//! accessed least are spilled, as an allocator would have it.

use std::cmp::Reverse;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::Frequencies;
use super::description::Registers;
use crate::ir::{BlockId, Cfg, Groups, filled_map};

/// Liveness may follow so many edges for each value and block. Beyond that, a value is live only where it is used.
const STEPS_PER_ITEM: usize = 64;

/// An argument or a result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

#[derive(Clone, Copy, PartialEq, Eq)]
struct UseId(u32);
entity_impl!(UseId, "use");

#[derive(Clone, Copy)]
pub struct LiveRange {
    /// The block that defines it.
    pub home: BlockId,
    /// How many registers it fills: none for a float or a vector, which have their own.
    pub registers: u8,
    is_used: bool,
    pub is_used_at_home: bool,
    pub crosses_call: bool,
    /// The start of the list of the other blocks that use it.
    users: PackedOption<UseId>,
    /// The calls in its home that come after its last use, if it is used nowhere else.
    later_calls: u32,
    /// Its definition and a use in each block that has any, times how often they run.
    accesses: u64,
    /// The stores and reloads that it needs, times how often they run.
    pub spills: u64,
}

impl LiveRange {
    pub fn new(home: BlockId, registers: u8) -> Self {
        let (is_used, is_used_at_home, crosses_call, users, later_calls, accesses, spills) =
            Default::default();
        Self { home, registers, is_used, is_used_at_home, crosses_call, users, later_calls, accesses, spills }
    }

    /// Whether another block needs it in a register.
    pub fn leaves_home(&self) -> bool {
        self.users.is_some()
    }
}

/// The most registers that are filled in some part of a block: at any point, and across a call.
#[derive(Clone, Copy, Default)]
struct Peak {
    anywhere: i32,
    at_call: Option<i32>,
}

impl Peak {
    /// With another part, in which `more` registers are filled than that says.
    fn include(&mut self, other: Self, more: i32) {
        self.anywhere = self.anywhere.max(other.anywhere + more);
        self.at_call = self.at_call.max(other.at_call.map(|live| live + more));
    }
}

/// The last use of a variable in a block that is not its home.
struct LastUse {
    block: BlockId,
    /// The one in another block.
    next: PackedOption<UseId>,
    later_calls: u32,
    /// The peak of [`Walk::own`] from here to the following such use.
    peak: Peak,
    /// The registers that are free after it: none if a later block needs the variable.
    frees: u8,
}

#[derive(Clone, Default)]
struct Block {
    calls: u32,
    /// The registers that are filled at its end.
    leaving: i32,
    /// The variable that was last found live at its end.
    last_leaving: PackedOption<Variable>,
    /// The peak of [`Walk::own`] from its start to its first [`LastUse`].
    opening: Peak,
    peak: Peak,
}

/// A variable that may be spilled to make room in a block. A short range within the block is none: it always gets a
/// register, at the expense of a longer one.
#[derive(Clone, Copy)]
struct Rival {
    variable: Variable,
    /// Whether it is live across a call in that block.
    crosses_call: bool,
}

pub struct Liveness {
    pub ranges: PrimaryMap<Variable, LiveRange>,
    uses: PrimaryMap<UseId, LastUse>,
    blocks: SecondaryMap<BlockId, Block>,
    /// Those that a block defines, and then those that are live at its start in ascending order.
    rivals: Groups<BlockId, Rival>,
    available: u32,
}

impl Liveness {
    /// The blocks that use a variable, without its home.
    pub fn users(&self, variable: Variable) -> impl Iterator<Item = BlockId> {
        let list =
            std::iter::successors(self.ranges[variable].users.expand(), |&id| self.uses[id].next.expand());
        list.map(|id| self.uses[id].block)
    }

    pub fn is_live_in(&self, variable: Variable, block: BlockId) -> bool {
        let rivals = self.rivals.of(block);
        let own = rivals.partition_point(|rival| self.ranges[rival.variable].home == block);
        rivals[own..].binary_search_by_key(&variable, |rival| rival.variable).is_ok()
    }

    /// The part of the values in `block` that find no register, where most are live.
    pub fn excess(&self, block: BlockId) -> f64 {
        let most = self.blocks[block].peak.anywhere as u32;
        f64::from(most.saturating_sub(self.available)) / f64::from(most.max(1))
    }

    /// Spills until `lacking` registers are free in `block`, across its calls or anywhere.
    fn make_room(&mut self, block: BlockId, at_call: bool, mut lacking: u32, frequencies: &Frequencies) {
        let rivals = self.rivals.of(block).iter().filter(|rival| rival.crosses_call || !at_call);
        // Those that are spilled already go first, and are often enough.
        for range in rivals.clone().map(|rival| &self.ranges[rival.variable]).filter(|range| range.spills > 0)
        {
            lacking = lacking.saturating_sub(range.registers.into());
            if lacking == 0 {
                return;
            }
        }
        let mut held: Vec<_> =
            rivals.map(|rival| rival.variable).filter(|&it| self.ranges[it].spills == 0).collect();
        held.sort_by_key(|&variable| self.ranges[variable].accesses);
        // An allocator can spill around the crowded block, so no store or reload runs more often than that does.
        let runs = |other| u64::from(frequencies.of(other).min(frequencies.of(block)));
        for variable in held {
            let range = self.ranges[variable];
            let reloads =
                if range.leaves_home() { self.users(variable).map(runs).sum() } else { runs(range.home) };
            self.ranges[variable].spills = u64::from(range.registers) * (runs(range.home) + reloads);
            lacking = lacking.saturating_sub(range.registers.into());
            if lacking == 0 {
                return;
            }
        }
    }
}

/// A walk through a function from its end to its start, which comes to all uses of a variable before its definition.
pub struct Walk<'a> {
    cfg: &'a Cfg,
    frequencies: &'a Frequencies,
    ranges: PrimaryMap<Variable, LiveRange>,
    uses: PrimaryMap<UseId, LastUse>,
    blocks: SecondaryMap<BlockId, Block>,
    rivals: Vec<(BlockId, Rival)>,
    block: BlockId,
    /// What is known of that block so far.
    current: Block,
    /// How many more registers the block's own variables fill here than at its end.
    own: i32,
}

impl<'a> Walk<'a> {
    pub fn new(ranges: PrimaryMap<Variable, LiveRange>, cfg: &'a Cfg, frequencies: &'a Frequencies) -> Self {
        Self {
            cfg,
            frequencies,
            uses: PrimaryMap::with_capacity(3 * (cfg.order.len() - 1)),
            blocks: filled_map(cfg.block_count(), Block::default()),
            rivals: Vec::with_capacity(8 * cfg.order.len()),
            ranges,
            block: cfg.order[0],
            current: Block::default(),
            own: 0,
        }
    }

    pub fn enter(&mut self, block: BlockId) {
        (self.block, self.own) = (block, 0);
    }

    pub fn leave(&mut self) {
        self.blocks[self.block] = std::mem::take(&mut self.current);
    }

    pub fn is_used(&self, variable: Variable) -> bool {
        self.ranges[variable].is_used
    }

    pub fn note_call(&mut self) {
        self.current.calls += 1;
        self.current.opening.at_call = self.current.opening.at_call.max(Some(self.own));
    }

    #[inline]
    pub fn note_use(&mut self, variable: Variable) {
        let Self { block, current, .. } = self;
        let range = &mut self.ranges[variable];
        let is_last = !std::mem::replace(&mut range.is_used, true);
        if range.registers == 0 {
            return;
        }
        if range.home == *block {
            range.is_used_at_home = true;
            if is_last {
                range.later_calls = current.calls;
                self.own += i32::from(range.registers);
                current.opening.anywhere = current.opening.anywhere.max(self.own);
            }
        } else if range.users.expand().is_none_or(|last| self.uses[last].block != *block) {
            let peak = std::mem::replace(&mut current.opening, Peak { anywhere: self.own, at_call: None });
            let used =
                LastUse { block: *block, next: range.users, later_calls: current.calls, peak, frees: 0 };
            range.users = self.uses.push(used).into();
            range.accesses += u64::from(self.frequencies.of(*block));
        }
    }

    #[inline]
    pub fn note_definition(&mut self, variable: Variable) {
        let range = &mut self.ranges[variable];
        if !range.is_used {
            return;
        }
        self.own -= i32::from(range.registers);
        range.crosses_call = range.registers > 0 && self.current.calls > range.later_calls;
        if range.leaves_home() {
            self.current.leaving += i32::from(range.registers);
        } else if !range.crosses_call {
            return;
        }
        range.accesses +=
            u64::from(self.frequencies.of(self.block)) * if range.leaves_home() { 1 } else { 2 };
        self.rivals.push((self.block, Rival { variable, crosses_call: range.crosses_call }));
    }

    pub fn finish(mut self, registers: &Registers) -> Liveness {
        self.propagate();
        let Self { cfg, frequencies, ranges, uses, mut blocks, rivals, .. } = self;
        // From here on, `leaving` also counts the variables whose last use has been passed.
        for used in uses.values() {
            let block = &mut blocks[used.block];
            block.peak.include(used.peak, block.leaving);
            block.leaving += i32::from(used.frees);
        }
        let available = registers.available.unwrap_or(u32::MAX);
        let preserved = registers.preserved.unwrap_or(available);
        let mut crowded = Vec::new();
        for &id in &cfg.order {
            let block = &mut blocks[id];
            block.peak.include(block.opening, block.leaving);
            let Peak { anywhere, at_call } = block.peak;
            for (at_call, live, room) in
                [(true, at_call.unwrap_or(0), preserved), (false, anywhere, available)]
            {
                if live as u32 > room {
                    crowded.push((id, at_call, live as u32 - room));
                }
            }
        }
        crowded.sort_by_key(|&(block, ..)| Reverse(frequencies.of(block)));
        let rivals = Groups::new(cfg.block_count(), &rivals);
        let mut liveness = Liveness { ranges, uses, blocks, rivals, available };
        for (block, at_call, lacking) in crowded {
            liveness.make_room(block, at_call, lacking, frequencies);
        }
        liveness
    }

    /// Walks back from the users of each variable to its home.
    fn propagate(&mut self) {
        let Self { cfg, ranges, uses, blocks, rivals, .. } = self;
        let mut fuel = STEPS_PER_ITEM * (ranges.len() + cfg.block_count());
        let mut pending = Vec::new();
        for (variable, range) in ranges.iter_mut().filter(|(_, range)| range.leaves_home()) {
            let mut note_rival = |block, crosses_call| {
                range.crosses_call |= crosses_call;
                rivals.push((block, Rival { variable, crosses_call }));
            };
            let list = std::iter::successors(range.users.expand(), |&id| uses[id].next.expand());
            pending.extend(list.map(|id| uses[id].block));
            while let Some(to) = pending.pop() {
                let predecessors = cfg.predecessors(to);
                for &from in predecessors.iter().take(fuel) {
                    let block = &mut blocks[from];
                    if from != range.home && block.last_leaving != variable.into() && cfg.is_reachable(from) {
                        block.last_leaving = variable.into();
                        block.leaving += i32::from(range.registers);
                        note_rival(from, block.calls > 0);
                        pending.push(from);
                    }
                }
                fuel = fuel.saturating_sub(predecessors.len());
            }
            let mut next = range.users;
            while let Some(id) = next.expand() {
                let used = &mut uses[id];
                if blocks[used.block].last_leaving != variable.into() {
                    used.frees = range.registers;
                    note_rival(used.block, blocks[used.block].calls > used.later_calls);
                }
                next = used.next;
            }
        }
    }
}
