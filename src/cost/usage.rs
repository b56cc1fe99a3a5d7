//! How a back end is expected to use a function's values: which it folds into their users, and which it holds.

use cranelift_entity::{EntityRef as _, EntitySet, PrimaryMap, SecondaryMap};

use super::folding::{Folding, Foldings, Need};
use super::liveness::{Event, Events, LiveRange, Liveness, Variable};
use super::{CostModel, FlowAnalysis, Frequencies};
use crate::ir::{
    BlockId, Cfg, Function, Groups, Inst, InstId, Kind, Module, Type, TypeKind, Value, filled_map,
};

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
    #[inline(never)]
    pub fn new(function: &Function, analysis: &FlowAnalysis, cost: &CostModel, module: &Module) -> Self {
        let (cfg, frequencies) = (&analysis.flow.cfg, analysis.frequencies.clone());
        let foldings = Foldings::new(function, cfg, cost, module);
        let mut finder = Finder::new(function, &foldings, module);
        let phi_uses = phi_uses(function, cfg, &foldings);
        // A user comes before what it uses, so it is known by then whether that is needed.
        for &block in cfg.order.iter().rev() {
            finder.visit(block, phi_uses.of(block));
        }
        let Finder { ranges, events, standing, repeats, .. } = finder;
        let liveness = Liveness::new(ranges, &events, cfg, &frequencies, &cost.description.registers);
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
        let is_costly = |range: &LiveRange| range.crosses_call || range.is_spilled();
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

/// The operands of PHIs, by the block at whose end they are used.
fn phi_uses(function: &Function, cfg: &Cfg, foldings: &Foldings) -> Groups<BlockId, (InstId, u32)> {
    let mut uses = Vec::new();
    for &block in &cfg.order {
        for phi in function.phis(block).filter(|&phi| foldings.of(phi) == Folding::Never) {
            uses.extend(function[phi].blocks.iter().zip(0..).map(|(&from, index)| (from, (phi, index))));
        }
    }
    Groups::new(function.blocks.len(), &uses)
}

struct Finder<'a> {
    function: &'a Function,
    foldings: &'a Foldings,
    ranges: PrimaryMap<Variable, LiveRange>,
    events: Events,
    standing: EntitySet<InstId>,
    repeats: Vec<(InstId, BlockId)>,
    /// The block in which each instruction was last repeated. A compare serves all its users in one block.
    repeated_in: SecondaryMap<InstId, Option<BlockId>>,
}

impl<'a> Finder<'a> {
    fn new(function: &'a Function, foldings: &'a Foldings, module: &Module) -> Self {
        let word = module.layout.index_width(0).max(1);
        let registers = |ty: Type| match *ty.kind() {
            TypeKind::Int(width) => width.div_ceil(word).min(MAX_REGISTERS_PER_VALUE),
            TypeKind::Pointer { .. } => 1,
            _ => 0,
        };
        let (arguments, count) = (function.parameters.len(), function.insts.len());
        let mut ranges = PrimaryMap::with_capacity(arguments + count);
        for parameter in &function.parameters {
            ranges.push(LiveRange::new(Some(function.entry()), registers(parameter.ty)));
        }
        for (id, inst) in function.insts.iter() {
            ranges.push(LiveRange::new(
                None,
                if foldings.of(id) == Folding::Frame { 0 } else { registers(inst.ty) },
            ));
        }
        for (block, inst) in function.body() {
            ranges[Variable::new(arguments + inst.index())].home = Some(block);
        }
        Self {
            function,
            foldings,
            ranges,
            events: Events::new(function.blocks.len(), 2 * count),
            standing: EntitySet::with_capacity(count),
            repeats: Vec::new(),
            repeated_in: filled_map(count, None),
        }
    }

    /// Goes through a block from its end, where `phi_uses` are, to its start.
    fn visit(&mut self, block: BlockId, phi_uses: &[(InstId, u32)]) {
        let function = self.function;
        for &(phi, index) in phi_uses {
            self.note_use(&function[phi], index as usize, block);
        }
        for &id in function[block].insts.iter().rev() {
            let inst = match self.foldings.of(id) {
                Folding::Never if function[id].is_debug() => continue,
                Folding::Never | Folding::Frame => &function[id],
                _ if !self.standing.contains(id) => continue,
                Folding::Address(gep) => &function[gep],
                Folding::Compare | Folding::Alias => &function[id],
            };
            self.standing.insert(id);
            self.define(Variable::new(function.parameters.len() + id.index()));
            if inst.is_phi() {
                continue;
            }
            if is_real_call(inst) {
                self.events.push(Event::Call);
            }
            for (index, operand) in inst.operands.iter().enumerate() {
                if operand.as_constant().is_none() && !inst.only_mentions(index) {
                    self.note_use(inst, index, block);
                }
            }
        }
        if block == function.entry() {
            (0..function.parameters.len()).for_each(|index| self.define(Variable::new(index)));
        }
        self.events.end_block(block);
    }

    fn define(&mut self, variable: Variable) {
        if self.ranges[variable].registers > 0 {
            self.events.push(Event::Define(variable));
        }
    }

    fn note_use(&mut self, user: &Inst, index: usize, block: BlockId) {
        let (function, foldings) = (self.function, self.foldings);
        foldings.for_each_need(user, index, function, |need| match need {
            Need::Repeated(inst) => {
                let is_first_here = self.repeated_in[inst].replace(block) != Some(block);
                if is_first_here || matches!(foldings.of(inst), Folding::Address(_)) {
                    self.repeats.push((inst, block));
                }
            }
            Need::Held(value) => self.hold(value, block),
        });
    }

    fn hold(&mut self, value: Value, block: BlockId) {
        let Some(variable) = variable(value, self.function.parameters.len()) else { return };
        if let Value::Inst(inst) = value {
            self.standing.insert(inst);
        }
        let range = &mut self.ranges[variable];
        if range.registers > 0 {
            self.events.push(Event::Use(variable));
        }
        if range.home == Some(block) {
            range.is_used_at_home = true;
        } else if range.users.last() != Some(&block) {
            range.users.push(block);
        }
    }
}

/// Of the intrinsics, only those that copy or fill memory usually become calls.
fn is_real_call(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Call(_) | Kind::Invoke(_))
        && inst.intrinsic().is_none_or(|name| name.starts_with("mem"))
}
