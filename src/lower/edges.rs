//! What the way into a block says about its PHIs, and which cases of a switch cannot be taken.

use egg::Id;
use smallvec::SmallVec;

use super::{Afterwards, Lowering};
use crate::analysis::Facts;
use crate::egraph::{Node, PhiId, Relation};
use crate::ir::{BlockId, InstId, IntOp, Kind, Pure, Value};
use crate::rules::Native;

/// A block with more edges into it or out of it gives a PHI no facts, since finding an edge takes a scan.
const MAX_EDGES: usize = 8;

/// How deep the operations in the arms of a branch may be for its PHI to count as a select.
const MAX_SPECULATED_DEPTH: u32 = 2;

impl<'a> Lowering<'a> {
    /// Notes what is known of the values that the current block gives to PHIs, once its terminator has decided.
    pub(super) fn note_edges(&mut self, depth: usize) {
        let (function, from) = (self.function, self.block);
        let successors = function.successors(from);
        for &to in successors.iter().filter(|_| successors.len() <= MAX_EDGES) {
            let is_simple = self.flow.cfg.predecessors(to).len() <= MAX_EDGES
                && self.flow.cfg.rank(from) < self.flow.cfg.rank(to)
                && successors.iter().filter(|&&other| other == to).count() == 1;
            let phis = function.phis(to).take_while(|_| is_simple);
            let mut phis = phis.filter(|&phi| function[phi].ty.modelled_width().is_some()).peekable();
            if phis.peek().is_some() {
                self.enter_edge(from, to, depth + 1);
            }
            for phi in phis {
                let value =
                    function[phi].incoming().find(|&(_, block)| block == from).map(|(value, _)| value);
                let variable = value.filter(|value| value.as_constant().is_none());
                if let Some(class) = variable.and_then(|value| self.lowered_class(value))
                    && self.facts_here(class) != *self.graph().facts(class)
                {
                    self.edge_facts.insert((phi, from), self.facts_here(class));
                }
            }
        }
    }

    /// The facts of each incoming value of a PHI, on the edge by which it comes.
    pub(super) fn facts_on_edges(&mut self, phi: InstId, incoming: &[Id]) -> Vec<Facts> {
        let edges = self.function[phi].blocks.iter().zip(incoming);
        edges
            .map(|(&from, &class)| self.edge_facts.remove(&(phi, from)).unwrap_or(*self.graph().facts(class)))
            .collect()
    }

    /// The facts of an integer PHI in every turn of its loop.
    pub(super) fn facts_in_loop(&mut self, phi: InstId) -> Option<Facts> {
        self.function[phi].ty.modelled_width()?;
        Some(
            self.engine
                .graph
                .orders
                .knowledge
                .get_mut()
                .solver(self.function, self.module)
                .facts_of(phi.into()),
        )
    }

    /// Offers a select for a PHI that a branch decides, so that the rules about selects apply to it.
    pub(super) fn offer_select(&mut self, id: PhiId, class: Id) -> Option<()> {
        let phi = &self.function[self.graph().phis[id].inst];
        phi.ty.lane_width().filter(|_| phi.operands.len() == 2 && self.has(Native::PhiAsSelect))?;
        if phi.promises_more() {
            return None;
        }
        let decider = self.flow.dominators.parent(self.block)?;
        let branch =
            Some(&self.function[self.function.terminator(decider)]).filter(|inst| inst.kind == Kind::Br)?;
        let condition = *branch.operands.first()?;
        let arrives_by = |arm: BlockId, from: BlockId| match arm == self.block {
            true => from == decider,
            false => self.flow.cfg.predecessors(arm).len() == 1 && self.flow.dominators.dominates(arm, from),
        };
        let is_first = |edge: usize| {
            arrives_by(branch.blocks[0], phi.blocks[edge])
                && arrives_by(branch.blocks[1], phi.blocks[1 - edge])
        };
        let yes = (0..2).find(|&edge| is_first(edge) && self.flow.cfg.is_reachable(phi.blocks[edge]))?;
        let arms = [phi.operands[yes], phi.operands[1 - yes]];
        if !arms.iter().all(|&arm| self.can_speculate(arm, decider, MAX_SPECULATED_DEPTH)) {
            return None;
        }
        let args =
            [self.class_of(condition), self.speculate(arms[0], decider), self.speculate(arms[1], decider)];
        let select = self.add_derived(Node::int(IntOp::Select, phi.ty, &args));
        self.graph_mut().link(Native::PhiAsSelect.name(), class, select, Relation::Refines);
        self.afterwards = Some(Afterwards::Select(id, select));
        Some(())
    }

    /// Makes a branch part of the price of the PHI that is its only purpose, if the rules have simplified the
    /// select for that. A plain select is not known to be better than a branch.
    pub(super) fn price_with_branch(&mut self, id: PhiId, select: Id) {
        let Some(decider) = self.flow.dominators.parent(self.block) else { return };
        let branch = &self.function[self.function.terminator(decider)];
        let is_simplified = self.graph().nodes(select).any(|node| node.int_op() != Some(IntOp::Select));
        let is_bare = |arm: BlockId| {
            let code = self.function[arm].insts.iter().filter(|&&inst| !self.function[inst].is_debug()).rev();
            arm == self.block
                || (self.function.successors(arm) == [self.block]
                    && code.skip(1).all(|&inst| self.harmless_operation(inst.into()).is_some()))
        };
        if is_simplified
            && self.function.phis(self.block).count() == 1
            && branch.blocks.iter().copied().all(is_bare)
        {
            let branch = self.function.terminator(decider);
            self.graph_mut().phis[id].sustains = Some(branch);
        }
    }

    fn is_there_at(&self, value: Value, block: BlockId) -> bool {
        value.as_inst().is_none_or(|inst| {
            self.homes[inst].is_some_and(|home| self.flow.dominators.dominates(home, block))
        })
    }

    /// The operation of an instruction that may run on any operands.
    fn harmless_operation(&self, value: Value) -> Option<Pure<'a>> {
        let inst = self.function.definition(value).filter(|inst| !inst.promises_more())?;
        let pure = inst.as_pure().filter(|pure| self.is_well_formed(inst, pure) && !inst.is_must_tail())?;
        let is_harmless = pure.op.as_int().is_none_or(|op| !op.is_division() && op != IntOp::Freeze);
        is_harmless.then_some(pure)
    }

    fn can_speculate(&self, value: Value, decider: BlockId, depth: u32) -> bool {
        self.is_there_at(value, decider)
            // A copy of a settled instruction could choose otherwise than the instruction does.
            || (depth > 0
                && value.as_inst().is_some_and(|inst| self.settled[inst].is_none())
                && self.harmless_operation(value).is_some_and(|pure| {
                    pure.operands.iter().all(|&operand| self.can_speculate(operand, decider, depth - 1))
                }))
    }

    /// A class that computes `value` before the branch. The one that it has in its arm may rely on the branch.
    fn speculate(&mut self, value: Value, decider: BlockId) -> Id {
        let operation = self.harmless_operation(value).filter(|_| !self.is_there_at(value, decider));
        let Some(Pure { op, flags, operands }) = operation else { return self.class_of(value) };
        let args: SmallVec<[Id; 3]> =
            operands.iter().map(|&operand| self.speculate(operand, decider)).collect();
        self.add_derived(Node::pure(op, self.function.type_of(value), &args).with_flags(flags))
    }

    /// Notes the cases of a switch that its operand is known not to have.
    pub(super) fn note_dead_cases(&mut self, id: InstId) {
        let operands = &self.function[id].operands;
        let class = self.class_of(operands[0]);
        let facts = self.facts_here(class);
        let is_dead = |&edge: &usize| operands[edge].as_int().is_some_and(|case| !facts.admits(case));
        let dead: Vec<_> = (1..operands.len()).filter(is_dead).collect();
        if !dead.is_empty() && self.has(Native::DeadCases) {
            self.dead_cases.push((id, dead));
        }
    }
}
