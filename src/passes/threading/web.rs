//! The blocks through which a state travels to its switch, found by walking back from the switch.

use std::cell::Cell;
use std::collections::VecDeque;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Edge;
use super::state::{Derived, MAX_CHOICES, Outcomes};
use super::unfold::can_unfold_on;
use crate::ir::{BlockId, Cfg, Function, Inst, InstId, Kind, Module, TypeKind, Value};
use crate::passes::components::components;

/// Steps that planning may take in any function, and for each of its instructions and edges on top of that.
const BASE_FUEL: usize = 50_000;
const FUEL_PER_INSTRUCTION: usize = 16;

/// What planning needs to know of the whole function.
pub struct Survey<'a> {
    pub function: &'a Function,
    pub cfg: Cfg,
    module: &'a Module,
    inst_blocks: SecondaryMap<InstId, Option<BlockId>>,
    /// For each block on a cycle, one block of its strongly connected component.
    cycles: SecondaryMap<BlockId, Option<BlockId>>,
    fuel: Cell<usize>,
}

impl<'a> Survey<'a> {
    pub fn new(function: &'a Function, module: &'a Module) -> Self {
        let mut cycles = SecondaryMap::new();
        let successors = |block| function.successors(block).iter().copied();
        let cfg = Cfg::new(function);
        for blocks in components(&cfg.order, successors) {
            if blocks.len() > 1 || function.successors(blocks[0]).contains(&blocks[0]) {
                blocks.iter().for_each(|&block| cycles[block] = Some(blocks[0]));
            }
        }
        let size: usize = function.code().map(|(_, inst)| 1 + function[inst].blocks.len()).sum();
        let fuel = Cell::new(BASE_FUEL + FUEL_PER_INSTRUCTION * size);
        Self { function, cfg, module, inst_blocks: function.inst_blocks(), cycles, fuel }
    }

    pub fn is_on_cycle(&self, block: BlockId) -> bool {
        self.cycles[block].is_some()
    }

    /// Whether each leads to the other, or neither is on a cycle.
    pub fn run_together(&self, first: BlockId, second: BlockId) -> bool {
        self.cycles[first] == self.cycles[second]
    }

    /// Takes `steps` from the function's budget, if it has that many.
    pub fn spend(&self, steps: usize) -> Option<()> {
        self.fuel.set(self.fuel.get().checked_sub(steps)?);
        Some(())
    }

    /// The instructions before the terminator that a copy of `block` adds, if it may be copied.
    fn body_size(&self, block: BlockId) -> Option<usize> {
        let function = self.function;
        let mut code =
            function[block].insts.iter().map(|&inst| &function[inst]).filter(|inst| !inst.is_debug());
        code.try_fold(0, |size, inst| {
            self.spend(1)?;
            self.may_copy(inst).then_some(size + usize::from(!inst.is_phi() && !inst.is_terminator()))
        })
        .filter(|_| function[block].address.is_none())
    }

    fn may_copy(&self, inst: &Inst) -> bool {
        let has = |attribute| self.module.call_attribute(inst, attribute).is_some();
        let is_token = |&operand: &Value| matches!(self.function.type_of(operand).kind(), TypeKind::Token);
        // Two copies of a scope's declaration would make one scope of two turns of the loop.
        let is_unique = |name: &str| name.starts_with("coro.") || name == "experimental.noalias.scope.decl";
        match inst.kind {
            _ if matches!(inst.ty.kind(), TypeKind::Token | TypeKind::Other(_)) => false,
            Kind::Br | Kind::Switch => true,
            // A lifetime marker has to name its alloca, and cannot take a PHI of copies.
            Kind::Alloca(_) => false,
            Kind::Call(_) if has("convergent") || has("noduplicate") => false,
            Kind::Call(_) => !inst.intrinsic().is_some_and(is_unique) && !inst.operands.iter().any(is_token),
            _ => !inst.is_terminator() && !inst.is_exception_pad(),
        }
    }
}

/// How the PHI `carrier` gets the value that it has in the block at the end of an edge.
pub struct Link {
    pub carrier: InstId,
    pub outcomes: Outcomes,
}

pub struct Web {
    pub switch_block: BlockId,
    /// The switch's operand, in terms of the PHI that carries the state in its block.
    pub operand: Derived,
    /// Nearest to the switch first. All of them may be copied.
    pub blocks: Vec<BlockId>,
    /// What a copy of each adds.
    pub sizes: FxHashMap<BlockId, usize>,
    pub links: FxHashMap<Edge, SmallVec<[Link; 1]>>,
    /// The ways around the cycle on which the state is computed in a way that is not followed.
    pub unknown_paths: usize,
}

impl Web {
    /// Follows the state back for at most `reach` instructions, and through choices if they may be unfolded.
    pub fn find(survey: &Survey<'_>, switch_block: BlockId, reach: usize, unfolding: bool) -> Option<Self> {
        let function = survey.function;
        let operand = Derived::of(function, function[function.terminator(switch_block)].operands[0]);
        let (root, size) = (operand.phi(function)?, survey.body_size(switch_block)?);
        let mut web = Self {
            switch_block,
            operand,
            blocks: vec![switch_block],
            sizes: [(switch_block, size)].into_iter().collect(),
            links: FxHashMap::default(),
            unknown_paths: 0,
        };
        let mut queue = VecDeque::from([(switch_block, root, size)]);
        let mut followed: FxHashSet<_> = [(switch_block, root)].into_iter().collect();
        while let Some((to, carrier, distance)) = queue.pop_front() {
            for (value, from) in incoming(survey, to, carrier) {
                let edge = Edge { to, from };
                let links = web.links.entry(edge).or_default();
                if links.last().is_some_and(|link| link.carrier == carrier) {
                    continue;
                }
                let limit = if unfolding && can_unfold_on(function, edge) { MAX_CHOICES } else { 0 };
                let outcomes = Outcomes::of(function, value, limit);
                survey.spend(outcomes.leaves.len())?;
                let leaves = outcomes.leaves.clone();
                links.push(Link { carrier, outcomes });
                if !survey.run_together(from, switch_block) {
                    continue;
                }
                for leaf in leaves.into_iter().filter(|leaf| leaf.as_constant().is_none()) {
                    let phi = Derived::of(function, leaf).phi(function);
                    if phi.is_some_and(|phi| followed.contains(&(from, phi))) {
                        continue;
                    }
                    if let Some(phi) = phi.filter(|_| from != switch_block)
                        && let Some(size) = web.admit(survey, from, reach.saturating_sub(distance))
                    {
                        followed.insert((from, phi));
                        queue.push_back((from, phi, distance + size));
                    } else {
                        web.unknown_paths += 1;
                    }
                }
            }
        }
        Some(web)
    }

    /// Adds `block` if a copy of it takes at most `room` instructions, and says how many.
    fn admit(&mut self, survey: &Survey<'_>, block: BlockId, room: usize) -> Option<usize> {
        let terminator_size = || survey.function.successors(block).len().div_ceil(2);
        let known = self.sizes.get(&block).copied();
        let size = known
            .or_else(|| Some(survey.body_size(block)? + terminator_size()))
            .filter(|&size| size <= room)?;
        if self.sizes.insert(block, size).is_none() {
            self.blocks.push(block);
        }
        Some(size)
    }
}

/// For each edge into `block` that can be taken, the value before it that `carrier` has after it.
fn incoming(survey: &Survey<'_>, block: BlockId, carrier: InstId) -> Vec<(Value, BlockId)> {
    let mut incoming: Vec<_> = if survey.inst_blocks[carrier] == Some(block) {
        survey.function[carrier].incoming().collect()
    } else {
        survey.cfg.predecessors(block).iter().map(|&from| (carrier.into(), from)).collect()
    };
    incoming.retain(|&(_, from)| survey.cfg.is_reachable(from));
    incoming
}
