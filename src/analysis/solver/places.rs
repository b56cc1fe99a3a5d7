//! Numbers the places of a function, so that all those which one dominates are an interval.
//!
//! The blocks come in the preorder of the dominator tree. Each has a point for the edge into it, one for each
//! instruction, and one for each edge out of it.

use cranelift_entity::SecondaryMap;

use crate::ir::{BlockId, Cfg, Dominators, Function, InstId, Kind, filled_map};

/// A `switch` with more edges says nothing on them, since finding an edge takes a scan.
const MAX_EDGES: usize = 32;

pub type Point = u32;

#[derive(Default)]
pub struct Places {
    insts: SecondaryMap<InstId, (Point, Option<BlockId>)>,
    blocks: SecondaryMap<BlockId, Span>,
}

#[derive(Clone, Copy, Default)]
struct Span {
    /// The point before its PHIs.
    start: Point,
    /// The first point that it does not dominate. Zero if it cannot be reached.
    end: Point,
    /// The only block from which it is entered, apart from those that it dominates.
    entry: Option<BlockId>,
    /// Whether an edge leads back to it. Every cycle has such a block, also one with several entries.
    is_header: bool,
}

/// An edge of a branch or a switch, or an `llvm.assume`.
#[derive(Clone, Copy)]
pub struct Source {
    pub inst: InstId,
    /// Where the edge leads.
    pub to: Option<BlockId>,
    /// The first point at which it holds.
    pub start: Point,
    /// It holds in all that this block dominates from `start` on. Without one, it holds only at `start`.
    pub scope: Option<BlockId>,
}

impl Places {
    /// The sources are in the order of their starts.
    pub fn new(function: &Function, cfg: &Cfg, dominators: &Dominators) -> (Self, Vec<Source>) {
        let mut places = Self {
            insts: filled_map(function.insts.len(), (0, None)),
            blocks: filled_map(function.blocks.len(), Span::default()),
        };
        for &block in &dominators.preorder {
            let predecessors = cfg.predecessors(block);
            let mut entries = predecessors.iter().filter(|&&from| !dominators.dominates(block, from));
            let entry = entries.next().filter(|&first| entries.all(|other| other == first));
            places.blocks[block].entry = entry.copied();
        }
        let (mut next, mut sources) = (0, Vec::with_capacity(dominators.preorder.len()));
        for &block in &dominators.preorder {
            places.blocks[block].start = next;
            if let Some(from) = places.blocks[block].entry.filter(|&from| decides(function, from)) {
                let inst = function.terminator(from);
                sources.push(Source { inst, to: Some(block), start: next, scope: Some(block) });
            }
            next += 1;
            // The effort for a question goes by the points, and must not depend on debug records.
            for &inst in function[block].insts.iter().filter(|&&inst| !function[inst].is_debug()) {
                places.insts[inst] = (next, Some(block));
                next += 1;
                let call = &function[inst];
                if matches!(call.kind, Kind::Call(_)) && call.intrinsic() == Some("assume") {
                    sources.push(Source { inst, to: None, start: next, scope: Some(block) });
                }
            }
            let (inst, is_decision) = (function.terminator(block), decides(function, block));
            for &to in function.successors(block) {
                // Only the entry starts at zero, and no edge leads there.
                places.blocks[to].is_header |= places.blocks[to].start > 0;
                if is_decision && places.blocks[to].entry != Some(block) && function.phis(to).next().is_some()
                {
                    sources.push(Source { inst, to: Some(to), start: next, scope: None });
                }
                next += 1;
            }
            places.blocks[block].end = next;
        }
        for &block in dominators.preorder.iter().rev() {
            if let Some(parent) = dominators.parent(block) {
                places.blocks[parent].end = places.blocks[parent].end.max(places.blocks[block].end);
            }
        }
        (places, sources)
    }

    pub fn of(&self, inst: InstId) -> Point {
        self.insts[inst].0
    }

    pub fn block_of(&self, inst: InstId) -> BlockId {
        self.insts[inst].1.expect("only instructions that can be reached are asked about")
    }

    /// The point at which all PHIs of `block` have got their values.
    pub fn top(&self, block: BlockId) -> Point {
        self.blocks[block].start + 1
    }

    /// The first point that `block` does not dominate.
    pub fn end(&self, block: BlockId) -> Point {
        self.blocks[block].end
    }

    pub fn entry(&self, block: BlockId) -> Option<BlockId> {
        self.blocks[block].entry
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.blocks[block].end > 0
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.blocks[block].is_header
    }

    pub fn leads_back(&self, from: BlockId, to: BlockId) -> bool {
        self.blocks[from].start >= self.blocks[to].start
    }

    /// The point at which the PHIs of `to` read their operands for `from`.
    pub fn edge(&self, function: &Function, from: BlockId, to: BlockId) -> Point {
        if self.blocks[to].entry == Some(from) {
            return self.blocks[to].start;
        }
        let index = function.successors(from).iter().take(MAX_EDGES).position(|&target| target == to);
        self.of(function.terminator(from)) + index.map_or(0, |index| index as Point + 1)
    }
}

/// Whether the edges out of `block` depend on a value.
fn decides(function: &Function, block: BlockId) -> bool {
    let terminator = &function[function.terminator(block)];
    matches!(terminator.kind, Kind::Br | Kind::Switch) && (2..=MAX_EDGES).contains(&terminator.blocks.len())
}
