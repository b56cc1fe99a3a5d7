//! How often each block is taken to run.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::CostModel;
use crate::ir::{BlockId, ControlFlow, Function, InstId, Module, filled_map};

/// The chance that a block with a call of a `cold` function runs when the block before it does.
const COLD_CHANCE: f64 = 1.0 / 64.0;

/// The loops that one edge is followed out of. A threaded state machine nests as many as it has states.
const MAX_LOOPS_LEFT: usize = 16;

/// The weight of a block's loop depth, times the chance that a trip through its loops reaches it. That chance is 1
/// unless branch weights or a `cold` call say otherwise. No block counts less than once.
#[derive(Clone)]
pub struct Frequencies(SecondaryMap<BlockId, u32>);

impl Frequencies {
    pub fn new(function: &Function, flow: &ControlFlow, cost: &CostModel, module: &Module) -> Self {
        let mut weights = SecondaryMap::with_default(1);
        if flow.loops.all().next().is_some() && cost.weight(1) > 1 {
            weights.resize(function.blocks.len());
            let chances = chances(function, flow, module);
            for &block in flow.cfg.order.iter().filter(|&&block| flow.loops.depth(block) > 0) {
                let weight = f64::from(cost.weight(flow.loops.depth(block))) * chances[block];
                weights[block] = (weight.round() as u32).max(1);
            }
        }
        Self(weights)
    }

    pub fn of(&self, block: BlockId) -> u32 {
        self.0[block]
    }
}

/// A block is as likely as the edges into it together, but no more than the block that dominates it.
fn chances(function: &Function, flow: &ControlFlow, module: &Module) -> SecondaryMap<BlockId, f64> {
    let ControlFlow { cfg, dominators, loops } = flow;
    let mut chances = filled_map(function.blocks.len(), 0.0f64);
    chances[function.entry()] = 1.0;
    // A loop is left in the end however unlikely that is on one trip, so its exits count from its header.
    let outside = |from: BlockId, to: BlockId| {
        let around = std::iter::successors(loops.innermost(from), |&inner| loops.parent(inner));
        around
            .take(MAX_LOOPS_LEFT)
            .take_while(|&id| !loops.contains(id, to))
            .last()
            .map(|left| loops.header(left))
    };
    for &block in &cfg.order {
        if let Some(parent) = dominators.parent(block) {
            chances[block] = chances[block].min(chances[outside(parent, block).unwrap_or(parent)]);
        }
        let is_cold = |&inst: &InstId| {
            function[inst].call().is_some() && module.call_attribute(&function[inst], "cold").is_some()
        };
        if loops.depth(block) > 0 && function[block].insts.iter().any(is_cold) {
            chances[block] *= COLD_CHANCE;
        }
        let shares = shares_of_edges(block, function, module);
        for (index, &to) in function.successors(block).iter().enumerate() {
            if cfg.rank(to) > cfg.rank(block) {
                let by_edge = chances[block] * shares.as_ref().map_or(1.0, |shares| shares[index]);
                chances[to] += outside(block, to).map_or(by_edge, |header| chances[header]);
            }
        }
    }
    chances
}

/// The chance of each edge out of `block`, if its terminator has branch weights.
fn shares_of_edges(block: BlockId, function: &Function, module: &Module) -> Option<SmallVec<[f64; 2]>> {
    let terminator = &function[function.terminator(block)];
    let weights: SmallVec<[f64; 2]> =
        module.branch_weights(terminator)?.iter().map(|weight| weight.unsigned() as f64).collect();
    let total: f64 = weights.iter().sum();
    (total > 0.0).then(|| weights.iter().map(|weight| weight / total).collect())
}
