//! What a function saves where several of its instructions make one, by the patterns of the cost model.
//!
//! A back end selects within a block, from the users to their operands, and so does this.

use cranelift_entity::EntitySet;
use egg::Id;
use smallvec::SmallVec;

use super::Context;
use super::apply::Written;
use crate::cost::{Charge, Estimate, FlowAnalysis, Pattern, item_of};
use crate::ir::{BlockId, Function, InstId, Kind};
use crate::rewrite::{Tile, Tiler};

impl Context<'_> {
    /// What the model expects of the function's machine code.
    pub fn price(self, function: &Function) -> Estimate {
        let estimate = self.cost.price_function(function, self.module);
        if self.cost.patterns().is_empty() {
            return estimate;
        }
        estimate.less(savings(function, &FlowAnalysis::new(function, self.cost, self.module), self))
    }
}

/// In hundredths.
pub fn savings(function: &Function, analysis: &FlowAnalysis, context: Context<'_>) -> u64 {
    savings_in(&analysis.flow.cfg.order, function, analysis, context)
}

/// The same for some of the reachable blocks.
pub fn savings_in(
    blocks: &[BlockId],
    function: &Function,
    analysis: &FlowAnalysis,
    context: Context<'_>,
) -> u64 {
    let mut total = 0.0;
    correct_charges(blocks, function, analysis, context, &mut |charge, count| {
        total -= context.cost.amount(charge) as f64 * count;
    });
    total as u64
}

/// Calls `pay` with each pattern that `blocks` use, and with a negative count for what its instructions would have paid.
pub fn correct_charges(
    blocks: &[BlockId],
    function: &Function,
    analysis: &FlowAnalysis,
    context: Context<'_>,
    pay: &mut impl FnMut(Charge, f64),
) {
    let Context { cost, module, .. } = context;
    let Some(near) = near_patterns(blocks, function, cost.patterns()) else { return };
    let mut written = Written::new(function, analysis, context, false);
    let order = &analysis.flow.cfg.order;
    for &inst in order.iter().flat_map(|&block| &function[block].insts).filter(|&&inst| near.contains(inst)) {
        written.add(inst, Id::default());
    }
    let item = |inst: InstId| item_of(&function[inst], function, module);
    let (homes, mut tiler, mut is_covered) =
        (function.inst_blocks(), Tiler::new(written.scope()), EntitySet::new());
    for &block in blocks {
        let branch = function.terminator(block);
        for &root in function[block].insts.iter().rev().filter(|&&inst| near.contains(inst)) {
            let Some(node) = written.known_node(root.into()).filter(|_| !is_covered.contains(root)) else {
                continue;
            };
            let is_condition =
                function[branch].kind == Kind::Br && function[branch].operands[..] == [root.into()];
            // An operand that has another user is computed anyway, and so is all below it.
            let spared = |tile: &Tile| {
                let mut spared = SmallVec::<[InstId; 4]>::from_slice(&[root]);
                for &node in &tile.nodes[1..] {
                    let inst =
                        written.value_of(node)?.as_inst().filter(|&inst| homes[inst] == Some(block))?;
                    let is_user = |&user: &InstId| function[user].operands.contains(&inst.into());
                    if written.uses[inst] == 1 && spared.iter().any(is_user) {
                        spared.push(inst);
                    }
                }
                if tile.pattern.is_branch && !(is_condition && written.uses[root] == 1) {
                    return None;
                }
                spared.extend(tile.pattern.is_branch.then_some(branch));
                let apart: u64 = spared.iter().map(|&inst| cost.price(&item(inst), module)).sum();
                Some((apart.checked_sub(cost.amount(tile.pattern.charge))?, tile.pattern.charge, spared))
            };
            let best =
                tiler.at(&written.graph, node).iter().filter_map(spared).max_by_key(|&(gain, ..)| gain);
            let Some((_, charge, spared)) = best else { continue };
            let runs = f64::from(analysis.frequencies.of(block));
            pay(charge, runs);
            for inst in spared {
                is_covered.insert(inst);
                cost.charge(&item(inst), module, &mut |charge| pay(charge, -runs));
            }
        }
    }
}

/// The instructions of `blocks` at which a pattern may start, and those that it may reach from there. None if there
/// are none.
fn near_patterns(
    blocks: &[BlockId],
    function: &Function,
    patterns: &[&Pattern],
) -> Option<EntitySet<InstId>> {
    if patterns.is_empty() {
        return None;
    }
    let name = |inst: InstId| function[inst].as_pure().map(|pure| pure.op.name());
    let operands = |inst: InstId| function[inst].operands.iter().filter_map(|operand| operand.as_inst());
    let mut near = EntitySet::new();
    for &root in blocks.iter().flat_map(|&block| &function[block].insts) {
        let Some(own) = name(root) else { continue };
        let has_operand = |&wanted: &&str| operands(root).any(|operand| name(operand) == Some(wanted));
        let possible = patterns.iter().filter(|it| it.root == own && it.operands.iter().all(has_operand));
        let Some(depth) = possible.map(|pattern| pattern.depth).max() else { continue };
        let mut pending = SmallVec::<[_; 8]>::from_slice(&[(root, 1)]);
        while let Some((inst, level)) = pending.pop() {
            near.insert(inst);
            let below = operands(inst).filter(|&operand| level < depth && name(operand).is_some());
            pending.extend(below.map(|operand| (operand, level + 1)));
        }
    }
    (!near.is_empty()).then_some(near)
}
