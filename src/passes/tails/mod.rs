//! Merges the equal ends of blocks that jump to the same place, which is also known as cross-jumping.
//!
//! ```text
//! a:  %x = add i32 %p, 1              a:     br label %tail
//!     store i32 %x, ptr %s            b:     br label %tail
//!     br label %join                  tail:  %v = phi i32 [ %p, %a ], [ %q, %b ]
//! b:  %y = add i32 %q, 1                     %x = add i32 %v, 1
//!     store i32 %y, ptr %s                   store i32 %x, ptr %s
//!     br label %join                         br label %join
//! ```
//!
//! Each path runs the same instructions on the same values in the same order as before. A back end does this too,
//! but only where the register allocator happens to have given all copies the same registers.

mod likeness;
mod plan;

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use self::plan::{Column, Plan, Planner};
use super::dead_code::remove_unneeded;
use crate::cost::{Cost, Environment};
use crate::ir::{Block, BlockId, ControlFlow, Function, Inst, InstId, Kind, Value, forget_value};

/// Merges the tails that gain more than `margin`, and returns whether there were any. It leaves blocks and PHIs
/// for the clean-up, after which more tails may be equal.
pub fn merge_tails(function: &mut Function, env: Environment<'_>, margin: Cost) -> bool {
    if function.layout.len() < 3 || function.has_convergence_tokens() {
        return false;
    }
    if is_dispatch_duplicated(function) {
        return false;
    }
    let (flow, uses) = (ControlFlow::new(function), function.use_counts());
    let (mut touched, mut merged) = (EntitySet::<BlockId>::new(), EntitySet::<InstId>::new());
    let mut tails = FxHashMap::default();
    for &join in flow.cfg.order.iter().filter(|&&join| flow.cfg.predecessors(join).len() > 1) {
        let predecessors = flow.cfg.predecessors(join);
        // `uses` is not kept up. For the instructions of the other blocks it can only be too high, which is safe.
        if predecessors.iter().any(|&block| touched.contains(block)) {
            continue;
        }
        let Some(plan) = Planner::new(function, env, &uses, join, predecessors.len())
            .best(groups(function, &flow, join))
            .filter(|plan| plan.gain > i64::from(margin.0))
        else {
            continue;
        };
        touched.extend(plan.blocks.iter().copied().chain([join]));
        merged.extend(plan.rows.iter().flatten().copied());
        tails.insert(join, carry_out(&plan, join, function));
    }
    let layout = function.layout.iter().flat_map(|block| tails.get(block).into_iter().chain([block]));
    function.layout = layout.copied().collect();
    !tails.is_empty() && remove_unneeded(function, env.module, |_, inst| merged.contains(inst))
}

/// Unless a function asks for size, a back end copies an `indirectbr` and the code before it into every block that
/// leads there. It would so undo the merging, and be left with the copies for the PHIs.
fn is_dispatch_duplicated(function: &Function) -> bool {
    let is_computed =
        |&block: &BlockId| function[function.terminator(block)].other_opcode() == Some("indirectbr");
    !function.asks_for_size() && function.layout.iter().any(is_computed)
}

/// The predecessors of `join` that may share a tail: those that enter it, and those that lead back to it.
/// A tail that took one of each kind would give the loop a second entry.
///
/// A loop's metadata stands on the branches that lead back, and LLVM only believes it if they all agree. So a loop
/// that has any keeps these branches, and gives up none that disagrees.
fn groups(function: &Function, flow: &ControlFlow, join: BlockId) -> [Vec<BlockId>; 2] {
    let predecessors = flow.cfg.predecessors(join).iter().copied();
    let branch = |block| &function[function.terminator(block)];
    let has_metadata = predecessors.clone().any(|block| branch(block).attachment("llvm.loop").is_some());
    let jumps = predecessors.filter(|&block| {
        let is_jump = branch(block).kind == Kind::Br && branch(block).operands.is_empty();
        is_jump && block != join && flow.cfg.is_reachable(block)
    });
    let (back, entering) = jumps.partition(|&block| flow.dominators.dominates(join, block));
    [entering, if has_metadata { Vec::new() } else { back }]
}

/// Returns the new block, which is not yet in the layout. The merged instructions stay where they were, unused.
fn carry_out(plan: &Plan, join: BlockId, function: &mut Function) -> BlockId {
    let tail = function.blocks.push(Block::default());
    let mut builder = TailBuilder { blocks: &plan.blocks, values: FxHashMap::default(), phis: Vec::new() };
    let mut code = Vec::new();
    for row in plan.rows.iter().rev() {
        let mut inst = function.merged(row.iter().copied());
        for (index, operand) in inst.operands.iter_mut().enumerate() {
            let column = row.iter().map(|&copy| function[copy].operands[index]).collect();
            *operand = builder.value(column, function);
        }
        let inst = function.insts.push(inst);
        builder.values.insert(row.iter().map(|&copy| copy.into()).collect(), inst.into());
        code.push(inst);
    }
    let mut members = EntitySet::new();
    members.extend(plan.blocks.iter().copied());
    for phi in function.phis(join).collect::<Vec<_>>() {
        let (gone, kept): (FxHashMap<_, _>, Vec<_>) = (
            function[phi].incoming().map(|(value, from)| (from, value)).collect(),
            function[phi].incoming().filter(|&(_, from)| !members.contains(from)).collect(),
        );
        let value = builder.value(plan.blocks.iter().map(|block| gone[block]).collect(), function);
        (function[phi].operands, function[phi].blocks) = kept.into_iter().chain([(value, tail)]).unzip();
    }
    for (&block, &first) in plan.blocks.iter().zip(plan.rows.last().expect("a plan has a row")) {
        forget_records_after(first, block, function);
        let jump = function.terminator(block);
        function[jump].blocks[0] = tail;
    }
    let location =
        function.merged(plan.blocks.iter().map(|&block| function.terminator(block))).attachment("dbg");
    code.push(function.insts.push(Inst { metadata: location.into_iter().collect(), ..Inst::jump(join) }));
    function[tail].insts = builder.phis.into_iter().chain(code).collect();
    tail
}

/// The debug records among the merged instructions stay behind, where they would give their variables the new
/// values too early.
fn forget_records_after(first: InstId, block: BlockId, function: &mut Function) {
    let mut insts = std::mem::take(&mut function[block].insts);
    let mut is_in_tail = false;
    insts.retain(|&inst| {
        is_in_tail |= inst == first;
        !is_in_tail || !function[inst].is_debug() || forget_value(function, inst)
    });
    function[block].insts = insts;
}

struct TailBuilder<'a> {
    blocks: &'a [BlockId],
    /// What stands in the tail for each column so far.
    values: FxHashMap<Column, Value>,
    phis: Vec<InstId>,
}

impl TailBuilder<'_> {
    fn value(&mut self, column: Column, function: &mut Function) -> Value {
        *self.values.entry(column).or_insert_with_key(|column| {
            if plan::is_uniform(column) {
                return column[0];
            }
            let incoming = column.iter().copied().zip(self.blocks.iter().copied());
            let phi = function.insts.push(Inst::phi(function.type_of(column[0]), incoming));
            self.phis.push(phi);
            phi.into()
        })
    }
}
