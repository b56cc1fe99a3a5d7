//! How a back end is expected to use a function's values: which it folds into their users, and which it holds.

use cranelift_entity::{EntityRef as _, EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashSet;

use super::folding::{Folding, Foldings};
use super::liveness::{Event, LiveRange, Liveness, Variable};
use super::{CostModel, Frequencies};
use crate::ir::{BlockId, ControlFlow, Function, Inst, InstId, Kind, Module, Type, Value, filled_map};

/// No value is taken to fill more registers. A wider one lives in memory anyway.
const MAX_REGISTERS_PER_VALUE: u32 = 8;

pub struct Usage {
    pub(super) frequencies: Frequencies,
    pub(super) foldings: Foldings,
    pub(super) liveness: Liveness,
    /// The instructions that are computed where they stand.
    pub(super) standing: EntitySet<InstId>,
    /// Each time that an instruction is repeated inside a user, with the block of that.
    pub(super) repeats: Vec<(InstId, BlockId)>,
    arguments: usize,
}

impl Usage {
    pub fn new(function: &Function, cost: &CostModel, module: &Module) -> Self {
        let flow = ControlFlow::new(function);
        let frequencies = Frequencies::new(function, &flow, cost, module);
        let foldings = Foldings::new(function, &flow.cfg, cost, module);
        let mut finder = Finder::new(function, &foldings, module);
        // A user comes before what it uses, unless it is a PHI. So it is known by then whether that is needed.
        flow.cfg.order.iter().for_each(|&block| finder.visit_phis(block, &flow));
        flow.cfg.order.iter().rev().for_each(|&block| finder.visit(block));
        let Finder { ranges, events, standing, repeats, .. } = finder.finished();
        let liveness = Liveness::new(ranges, &events, &flow.cfg, &frequencies, &cost.description.registers);
        Self { frequencies, foldings, liveness, standing, repeats, arguments: function.parameters.len() }
    }

    /// The GEP that `phi` merges copies of, if it merges nothing else.
    pub fn merged_address(&self, phi: InstId) -> Option<InstId> {
        match self.foldings.of(phi) {
            Folding::Address(gep) if gep != phi => Some(gep),
            _ => None,
        }
    }

    /// The results that another block needs in a register, and that may be spilled or outlast a call.
    pub fn held_values(&self) -> impl Iterator<Item = InstId> {
        let results = self.liveness.ranges.values().skip(self.arguments).enumerate();
        let is_costly = |range: &LiveRange| range.crosses_call || range.spills(&self.frequencies) > 0.0;
        results
            .filter(move |(_, range)| !range.users.is_empty() && is_costly(range))
            .map(|(index, _)| InstId::new(index))
    }

    /// The part of the values in `block` that find no register.
    pub fn excess(&self, block: BlockId) -> f64 {
        self.liveness.excess[block]
    }

    pub(super) fn variable(&self, value: Value) -> Option<Variable> {
        variable(value, self.arguments)
    }
}

fn variable(value: Value, arguments: usize) -> Option<Variable> {
    match value {
        Value::Argument(index) => Some(Variable::new(index as usize)),
        Value::Inst(inst) => Some(Variable::new(arguments + inst.index())),
        Value::Constant(_) => None,
    }
}

struct Finder<'a> {
    function: &'a Function,
    foldings: &'a Foldings,
    ranges: PrimaryMap<Variable, LiveRange>,
    /// From the end of each block to its start.
    events: SecondaryMap<BlockId, Vec<Event>>,
    standing: EntitySet<InstId>,
    repeats: Vec<(InstId, BlockId)>,
    /// A compare serves all its users in one block.
    repeated: FxHashSet<(InstId, BlockId)>,
}

impl<'a> Finder<'a> {
    fn new(function: &'a Function, foldings: &'a Foldings, module: &Module) -> Self {
        let word = module.layout.index_width(0).max(1);
        let range = |ty: Type, home| {
            let registers = match ty.int_width() {
                _ if ty.lanes().is_some() => 0,
                Some(width) => width.div_ceil(word).min(MAX_REGISTERS_PER_VALUE),
                None => ty.address_space().is_some().into(),
            };
            LiveRange::new(home, registers)
        };
        let homes = function.inst_blocks();
        let arguments =
            function.parameters.iter().map(|parameter| range(parameter.ty, Some(function.entry())));
        let results = function.insts.iter().map(|(id, inst)| match foldings.of(id) {
            Folding::Frame => LiveRange::new(homes[id], 0),
            _ => range(inst.ty, homes[id]),
        });
        Self {
            function,
            foldings,
            ranges: arguments.chain(results).collect(),
            events: filled_map(function.blocks.len(), Vec::new()),
            standing: EntitySet::with_capacity(function.insts.len()),
            repeats: Vec::new(),
            repeated: FxHashSet::default(),
        }
    }

    /// A PHI uses its operands at the ends of other blocks.
    fn visit_phis(&mut self, block: BlockId, flow: &ControlFlow) {
        let (function, foldings) = (self.function, self.foldings);
        for phi in function.phis(block).filter(|&phi| foldings.of(phi) == Folding::Never) {
            let edges =
                function[phi].blocks.iter().enumerate().filter(|&(_, &from)| flow.cfg.is_reachable(from));
            edges.for_each(|(index, &from)| self.note_use(&function[phi], index, from));
        }
    }

    fn visit(&mut self, block: BlockId) {
        let function = self.function;
        for &id in function[block].insts.iter().rev().filter(|&&id| !function[id].is_debug()) {
            let inst = match self.foldings.of(id) {
                Folding::Never | Folding::Frame => &function[id],
                _ if !self.standing.contains(id) => continue,
                Folding::Address(gep) => &function[gep],
                Folding::Compare | Folding::Alias => &function[id],
            };
            self.standing.insert(id);
            self.events[block].extend(variable(id.into(), function.parameters.len()).map(Event::Define));
            if is_real_call(inst) {
                self.events[block].push(Event::Call);
            }
            let used = (0..inst.operands.len()).filter(|&index| !inst.is_phi() && !inst.only_mentions(index));
            used.for_each(|index| self.note_use(inst, index, block));
        }
    }

    fn note_use(&mut self, user: &Inst, index: usize, block: BlockId) {
        if user.operands[index].as_constant().is_some() {
            return;
        }
        let needs = self.foldings.needs(user, index, self.function);
        for inst in needs.folded {
            if matches!(self.foldings.of(inst), Folding::Address(_)) || self.repeated.insert((inst, block)) {
                self.repeats.push((inst, block));
            }
        }
        for value in needs.held {
            let Some(variable) = variable(value, self.function.parameters.len()) else { continue };
            self.standing.extend(value.as_inst());
            self.events[block].push(Event::Use(variable));
            let range = &mut self.ranges[variable];
            if range.home == Some(block) {
                range.is_used_at_home = true;
            } else if range.users.last() != Some(&block) {
                range.users.push(block);
            }
        }
    }

    fn finished(mut self) -> Self {
        let arguments = (0..self.function.parameters.len()).map(Variable::new);
        self.events[self.function.entry()].extend(arguments.map(Event::Define));
        for range in self.ranges.values_mut().filter(|range| range.users.len() > 1) {
            range.users.sort_unstable();
            range.users.dedup();
        }
        self
    }
}

/// Of the intrinsics, only those that copy or fill memory usually become calls.
fn is_real_call(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Call(_) | Kind::Invoke(_))
        && inst.intrinsic().is_none_or(|name| name.starts_with("mem"))
}
