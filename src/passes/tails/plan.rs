//! Which predecessors of a block share a tail, and how long it is.
//!
//! Write the blocks side by side, with their ends level. A *row* is then one instruction of each, and a *column*
//! here is the values that the blocks have for one purpose: one operand of a row, or one PHI of the join. Rows are
//! taken from the bottom. Each saves its copies, and each column that the rows above leave open costs a PHI.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::likeness::{are_alike, is_mergeable};
use crate::cost::{Charge, Environment, Shape, item_of};
use crate::ir::{BlockId, Function, Inst, InstId, Kind, Op, Type, Value, count_steps};

/// A longer tail is merged in parts.
const MAX_ROWS: usize = 64;
/// The kinds of instruction that are told apart in one row.
const MAX_KINDS: usize = 32;
/// How often a set of blocks is divided, where some of them have a longer tail in common than all.
const MAX_DIVISIONS: usize = 4;

/// Of the copies that the register allocator can avoid, one in so many is taken to remain.
const COALESCED: i64 = 3;

pub type Column = SmallVec<[Value; 4]>;
type Row = SmallVec<[InstId; 4]>;

pub fn is_uniform(column: &[Value]) -> bool {
    column.iter().all(|&value| value == column[0])
}

pub struct Plan {
    pub blocks: Vec<BlockId>,
    /// The last one first.
    pub rows: Vec<Row>,
    /// In hundredths.
    pub gain: i64,
}

pub struct Planner<'a> {
    function: &'a Function,
    env: Environment<'a>,
    uses: &'a SecondaryMap<InstId, u32>,
    join: BlockId,
    edges: usize,
}

impl<'a> Planner<'a> {
    /// `edges` is how many lead to `join`.
    pub fn new(
        function: &'a Function,
        env: Environment<'a>,
        uses: &'a SecondaryMap<InstId, u32>,
        join: BlockId,
        edges: usize,
    ) -> Self {
        Self { function, env, uses, join, edges }
    }

    /// The plan with the most gain among those for a part of one of `groups`.
    pub fn best(&self, groups: impl IntoIterator<Item = Vec<BlockId>>) -> Option<Plan> {
        let divided = groups.into_iter().flat_map(|blocks| self.divide(&blocks, 0));
        let mut pending: Vec<_> = divided.map(|blocks| (blocks, 0)).collect();
        if pending.is_empty() {
            return None;
        }
        let mut incoming = FxHashMap::<BlockId, Vec<Value>>::default();
        for phi in self.function.phis(self.join) {
            self.function[phi]
                .incoming()
                .for_each(|(value, from)| incoming.entry(from).or_default().push(value));
        }
        let mut best: Option<Plan> = None;
        while let Some((blocks, divisions)) = pending.pop() {
            let phis = 0..incoming.get(&blocks[0]).map_or(0, Vec::len);
            let columns = phis.map(|phi| blocks.iter().map(|block| incoming[block][phi]).collect()).collect();
            let (plan, depth) = self.follow(blocks, columns);
            if divisions < MAX_DIVISIONS {
                let parts = self.divide(&plan.blocks, depth).into_iter();
                pending.extend(
                    parts.filter(|part| part.len() < plan.blocks.len()).map(|part| (part, divisions + 1)),
                );
            }
            if !plan.rows.is_empty() && best.as_ref().is_none_or(|best| plan.gain > best.gain) {
                best = Some(plan);
            }
        }
        best
    }

    /// The instructions before the jump, the last one first.
    fn upwards(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        self.function[block]
            .insts
            .iter()
            .rev()
            .skip(1)
            .copied()
            .filter(|&inst| !self.function[inst].is_debug())
    }

    /// The sets of at least two blocks that are alike in the row at `depth`.
    fn divide(&self, blocks: &[BlockId], depth: usize) -> Vec<Vec<BlockId>> {
        let mut kinds: Vec<(&Inst, Vec<BlockId>)> = Vec::new();
        for &block in blocks.iter().filter(|_| blocks.len() > 1) {
            let inst = self.upwards(block).nth(depth).map(|inst| &self.function[inst]);
            let Some(inst) = inst.filter(|inst| is_mergeable(inst, self.env.module)) else { continue };
            count_steps(kinds.len());
            match kinds.iter().position(|(first, _)| are_alike(first, inst, self.function)) {
                Some(kind) => kinds[kind].1.push(block),
                None if kinds.len() < MAX_KINDS => kinds.push((inst, vec![block])),
                None => {}
            }
        }
        kinds.into_iter().map(|(_, blocks)| blocks).filter(|blocks| blocks.len() > 1).collect()
    }

    /// The best plan for all of `blocks`, and the number of rows that they could merge at most.
    fn follow(&self, blocks: Vec<BlockId>, columns: Vec<Column>) -> (Plan, usize) {
        let (function, cost, module) = (self.function, self.env.cost, self.env.module);
        // The open columns, each with how often it is used, and what it costs.
        let mut open = FxHashMap::<Column, (u32, i64)>::default();
        for column in columns {
            let price = self.price_of_phi(&column, None);
            open.entry(column).or_insert((0, price)).0 += 1;
        }
        // The tail falls through to the join, so another block that did so before now has to jump.
        let mut gain = if blocks.len() < self.edges { -(cost.amount(Charge::Jump) as i64) } else { 0 };
        let mut cursors: Vec<_> = blocks.iter().map(|&block| self.upwards(block)).collect();
        let (mut rows, mut best) = (Vec::new(), (i64::MIN, 0));
        while rows.len() < MAX_ROWS
            && let Some(row) = cursors.iter_mut().map(Iterator::next).collect::<Option<Row>>()
        {
            count_steps(row.len());
            let first = &function[row[0]];
            let (users, price) =
                open.remove(&row.iter().map(|&inst| inst.into()).collect::<Column>()).unwrap_or_default();
            // A result must have no other use than as a part of its own row, which the tail will have for it.
            let fits = |&inst: &InstId| {
                self.uses[inst] == users
                    && is_mergeable(&function[inst], module)
                    && are_alike(first, &function[inst], function)
            };
            if !row.iter().all(fits) {
                break;
            }
            let copy = cost.price(&item_of(first, function, module), module) as i64;
            gain += price + copy * (row.len() as i64 - 1);
            for index in 0..first.operands.len() {
                let column: Column = row.iter().map(|&inst| function[inst].operands[index]).collect();
                let price = self.price_of_phi(&column, Some((first, index)));
                let entry = open.entry(column).or_insert_with(|| {
                    gain -= price;
                    (0, price)
                });
                entry.0 += 1;
            }
            rows.push(row);
            best = best.max((gain, rows.len()));
        }
        let depth = rows.len();
        rows.truncate(best.1);
        (Plan { blocks, rows, gain: best.0 }, depth)
    }

    /// What it costs to bring the values of `column` into one register. `user` is the operand that needs it there,
    /// unless that is a PHI of the join.
    fn price_of_phi(&self, column: &[Value], user: Option<(&Inst, usize)>) -> i64 {
        if is_uniform(column) {
            return 0;
        }
        let function = self.function;
        let cost_of = |name, shape| self.env.cost.amount(Charge::Operation(name, shape)) as i64;
        let copy = cost_of("phi", Shape::Default);
        let is_call = user.is_some_and(|(user, _)| user.call().is_some());
        let is_address = user.is_some_and(|(user, index)| match user.kind {
            Kind::Load(_) | Kind::Pure(Op::Gep(_)) => index == 0,
            Kind::Store(_) => index == 1,
            _ => false,
        });
        let price = |&value: &Value| match value {
            // A condition has to leave the flags.
            _ if function.type_of(value) == Type::bool() && user.is_some() => cost_of("phi", Shape::Int(1)),
            // An argument is copied into its register anyway.
            _ if is_call => copy / COALESCED,
            // An address is no longer a part of its access.
            Value::Inst(inst) if is_address && matches!(function[inst].kind, Kind::Pure(Op::Gep(_))) => {
                cost_of("getelementptr", Shape::Default)
            }
            // What has no other use can be computed into the PHI's register.
            Value::Inst(inst) if self.uses[inst] == 1 => copy / COALESCED,
            _ => copy,
        };
        column.iter().map(price).sum()
    }
}
