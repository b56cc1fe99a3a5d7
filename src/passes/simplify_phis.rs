//! Removal of the PHIs that merge nothing, repeat another, or restate a branch condition.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::components::components;
use super::congruence::Congruence;
use super::dead_code::remove_dead_code;
use super::edge_selects::decide_selects_on_edges;
use super::replacements::Replacements;
use crate::ir::{
    Bits, BlockId, Cfg, Constant, ConstantKind, Dominators, Function, InstId, Kind, Module, Value,
};

/// The earlier PHIs with the same starts that one is compared with.
const MAX_CANDIDATES: usize = 8;

/// Returns whether the function changed. The control flow stays as it is.
pub fn simplify_phis(function: &mut Function, module: &Module) -> bool {
    if function.layout.iter().all(|&block| function.phis(block).next().is_none()) {
        return false;
    }
    let decided = decide_selects_on_edges(function);
    let cfg = Cfg::new(function);
    let mut simplifier = Simplifier {
        function,
        cfg: &cfg,
        dominators: OnceCell::new(),
        inst_blocks: OnceCell::new(),
        case_targets: FxHashMap::default(),
        indexed_terminators: EntitySet::new(),
        replacements: Replacements::default(),
    };
    simplifier.replace_redundant();
    let mut congruence = Congruence::new(function);
    for &block in &cfg.order {
        simplifier.replace_mirrors(block);
        simplifier.replace_duplicates(block, &mut congruence);
    }
    let replaced = simplifier.replacements.apply(function);
    remove_dead_code(function, module) || replaced || decided
}

struct Simplifier<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    dominators: OnceCell<Dominators>,
    inst_blocks: OnceCell<SecondaryMap<InstId, Option<BlockId>>>,
    /// Where the terminators of `indexed_terminators` go for each value of their condition.
    case_targets: FxHashMap<(BlockId, Bits), BlockId>,
    indexed_terminators: EntitySet<BlockId>,
    replacements: Replacements,
}

impl Simplifier<'_> {
    fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(self.cfg))
    }

    fn block_of(&self, inst: InstId) -> Option<BlockId> {
        self.inst_blocks.get_or_init(|| self.function.inst_blocks())[inst]
    }

    /// Replaces each PHI, and each cycle of PHIs, that only one value flows into.
    fn replace_redundant(&mut self) {
        let (function, cfg) = (self.function, self.cfg);
        let (mut suspects, mut staying) = (Vec::new(), EntitySet::with_capacity(function.insts.len()));
        for phi in cfg.order.iter().flat_map(|&block| function.phis(block)) {
            if merges_two_values(function, cfg, phi, &staying) {
                staying.insert(phi);
            } else {
                suspects.push(phi);
            }
        }
        let operands = |phi| live_operands(function, cfg, phi).filter_map(Value::as_inst);
        let mut cycles = SecondaryMap::<_, Option<InstId>>::new();
        for cycle in &components(&suspects, operands) {
            cycle.iter().for_each(|&phi| cycles[phi] = Some(cycle[0]));
            let replaced = self.replace_by_only_input(cycle, |inst| cycles[inst] == Some(cycle[0]));
            if !replaced && cycle.len() > 1 {
                // The search found users before their operands.
                for &phi in cycle.iter().rev() {
                    self.replace_by_only_input(&[phi], |inst| inst == phi);
                }
            }
        }
    }

    fn replace_by_only_input(&mut self, phis: &[InstId], is_member: impl Fn(InstId) -> bool) -> bool {
        let (function, cfg) = (self.function, self.cfg);
        let (mut input, mut undef, mut poison) = (None, None, false);
        for operand in phis.iter().flat_map(|&phi| live_operands(function, cfg, phi)) {
            match self.replacements.resolve(operand) {
                Value::Inst(inst) if is_member(inst) => {}
                Value::Constant(constant) if constant.is_poison() => poison = true,
                Value::Constant(constant) if constant.is_undef() => undef = Some(constant),
                value if *input.get_or_insert(value) != value => return false,
                _ => {}
            }
        }
        let value = match input {
            None => undef.unwrap_or_else(|| Constant::poison(function[phis[0]].ty)).into(),
            Some(value) if undef.is_some() && !is_never_poison(function, value) => return false,
            Some(value) if poison && !phis.iter().all(|&phi| self.is_available_at(value, phi)) => {
                return false;
            }
            Some(value) => value,
        };
        phis.iter().for_each(|&phi| self.replacements.insert(phi, value));
        true
    }

    fn is_available_at(&self, value: Value, phi: InstId) -> bool {
        let Value::Inst(inst) = value else { return true };
        let (Some(above), Some(below)) = (self.block_of(inst), self.block_of(phi)) else { return false };
        // The result of an `invoke` exists on only one of its edges.
        above != below && !self.function[inst].is_terminator() && self.dominators().dominates(above, below)
    }

    /// Replaces each PHI that has, on every edge, the constant that the dominating branch tested for.
    fn replace_mirrors(&mut self, block: BlockId) {
        let function = self.function;
        for phi in function.phis(block) {
            if !self.replacements.contains(phi)
                && function[phi].operands.iter().all(|operand| operand.as_int().is_some())
                && let Some(condition) = self.mirrored_condition(block, phi)
            {
                self.replacements.insert(phi, condition);
            }
        }
    }

    fn mirrored_condition(&mut self, block: BlockId, phi: InstId) -> Option<Value> {
        let (function, phi) = (self.function, &self.function[phi]);
        let decider = self.dominators().parent(block)?;
        let terminator = &function[function.terminator(decider)];
        let (Kind::Br | Kind::Switch) = terminator.kind else { return None };
        let (&condition, cases) = terminator.operands.split_first()?;
        if function.type_of(condition) != phi.ty
            || phi.blocks.iter().filter(|&&from| from == decider).count() > 1
        {
            return None;
        }
        if self.indexed_terminators.insert(decider) {
            let targets = terminator.blocks.iter().copied();
            if terminator.kind == Kind::Br {
                self.case_targets.extend(
                    [true, false].map(|arm| (decider, Bits::from_bool(arm))).into_iter().zip(targets),
                );
            } else {
                let cases = cases.iter().zip(targets.skip(1));
                self.case_targets
                    .extend(cases.filter_map(|(case, to)| Some(((decider, case.as_int()?), to))));
            }
        }
        let arrives_by_its_case = |(value, from): (Value, BlockId)| match value
            .as_int()
            .and_then(|value| self.case_targets.get(&(decider, value)))
        {
            Some(&target) if target == block => from == decider,
            Some(&target) => {
                self.cfg.predecessors(target).len() == 1 && self.dominators().dominates(target, from)
            }
            None => false,
        };
        phi.incoming().all(arrives_by_its_case).then_some(condition)
    }

    fn replace_duplicates(&mut self, block: BlockId, congruence: &mut Congruence<'_>) {
        let function = self.function;
        if function.phis(block).nth(1).is_none() {
            return;
        }
        // Few PHIs have a duplicate, and those that are alone with their fingerprint have none.
        let mut phis: SmallVec<[_; 16]> = function
            .phis(block)
            .zip(0..)
            .map(|(phi, position)| (self.fingerprint(phi, block), position, phi))
            .collect();
        phis.sort_unstable();
        let groups = phis.chunk_by(|first, second| first.0 == second.0);
        let mut groups: Vec<_> = groups.filter(|alike| alike.len() > 1).collect();
        // A constant hashes by its address, and what one group finds may decide another.
        groups.sort_unstable_by_key(|alike| alike[0].1);
        for alike in groups {
            let mut distinct: SmallVec<[InstId; MAX_CANDIDATES]> = SmallVec::new();
            for &(_, _, phi) in alike {
                if self.replacements.contains(phi) {
                    continue;
                }
                let mut candidates = distinct.iter().rev().take(MAX_CANDIDATES);
                match candidates.find(|&&earlier| congruence.are_equal(earlier, phi, &mut self.replacements))
                {
                    Some(&earlier) => self.replacements.insert(phi, earlier.into()),
                    None => distinct.push(phi),
                }
            }
        }
    }

    /// A number that is equal for duplicates. It leaves out the order of the edges, and what comes round a cycle.
    fn fingerprint(&mut self, phi: InstId, block: BlockId) -> u64 {
        let (function, mut sum) = (self.function, 0u64);
        for (value, from) in function[phi].incoming() {
            let value = self.replacements.resolve(value);
            let is_step = self.cfg.rank(from) >= self.cfg.rank(block) && value.as_inst().is_some();
            if !is_step {
                sum = sum.wrapping_add(FxBuildHasher.hash_one((value, from)));
            }
        }
        sum
    }
}

/// The operands of a PHI on the edges that can be taken.
fn live_operands(function: &Function, cfg: &Cfg, phi: InstId) -> impl Iterator<Item = Value> {
    function[phi].incoming().filter(|&(_, from)| cfg.is_reachable(from)).map(|(value, _)| value)
}

/// Whether two different values flow into it that are not undefined, and are no PHIs but those that are `staying`.
fn merges_two_values(function: &Function, cfg: &Cfg, phi: InstId, staying: &EntitySet<InstId>) -> bool {
    let mut computed = live_operands(function, cfg, phi).filter(|&value| match value {
        Value::Inst(inst) => !function[inst].is_phi() || staying.contains(inst),
        Value::Constant(constant) => !constant.is_undef() && !constant.is_poison(),
        Value::Argument(_) => true,
    });
    computed.next().is_some_and(|first| computed.any(|other| other != first))
}

fn is_never_poison(function: &Function, value: Value) -> bool {
    use ConstantKind::*;
    let is_plain = |constant: &Constant| {
        matches!(constant.kind(), Int(_) | Float(_) | Zero | Global(_) | Bytes(_) | Number(_))
    };
    match value {
        Value::Argument(index) => function.parameters[index as usize].attributes.has("noundef"),
        Value::Constant(constant) => match constant.kind() {
            Aggregate(elements) => elements.iter().all(is_plain),
            _ => is_plain(&constant),
        },
        Value::Inst(_) => false,
    }
}
