//! How a back end is expected to use a function's values: which it folds into their users, and which it holds.

use cranelift_entity::{EntityRef as _, PrimaryMap, SecondaryMap};

use super::folding::{Folding, Foldings};
use super::liveness::{LiveRange, Liveness, Variable, Walk};
use super::{CostModel, FlowAnalysis, Frequencies};
use crate::ir::{
    BlockId, Cfg, Function, Groups, Inst, InstId, Kind, Module, Type, TypeKind, Value, filled_map,
};

/// No value is taken to fill more registers. A wider one lives in memory anyway.
const MAX_REGISTERS_PER_VALUE: u32 = 8;

/// How many instructions are looked through from one use.
const MAX_DEPTH: usize = 6;

pub struct Usage {
    pub(super) frequencies: Frequencies,
    pub(super) foldings: Foldings,
    pub(super) liveness: Liveness,
    /// The instructions that are computed where they stand, with their blocks.
    pub(super) standing: Vec<(InstId, BlockId)>,
    /// Each time that an instruction is repeated inside a user, with the block of that.
    pub(super) repeats: Vec<(InstId, BlockId)>,
    arguments: usize,
}

impl Usage {
    #[inline(never)]
    pub fn new(function: &Function, analysis: &FlowAnalysis, cost: &CostModel, module: &Module) -> Self {
        let (cfg, count) = (&analysis.flow.cfg, function.insts.len());
        let foldings = Foldings::new(function, cfg, cost, module);
        let mut finder = Finder {
            function,
            foldings: &foldings,
            walk: Walk::new(empty_ranges(function, &foldings, module), cfg, &analysis.frequencies),
            standing: Vec::with_capacity(count),
            repeats: Vec::with_capacity(count / 2),
            repeated_in: filled_map(count, None),
        };
        let phi_uses = phi_uses(function, cfg, &foldings);
        // A user comes before what it uses, so it is known by then whether that is needed.
        for &block in cfg.order.iter().rev() {
            finder.visit(block, phi_uses.of(block));
        }
        let Finder { walk, standing, repeats, .. } = finder;
        let (liveness, frequencies) =
            (walk.finish(&cost.description.registers), analysis.frequencies.clone());
        Self { frequencies, foldings, liveness, standing, repeats, arguments: function.parameters.len() }
    }

    /// The GEP that `phi` merges copies of, if it merges nothing else.
    pub fn merged_address(&self, phi: InstId) -> Option<InstId> {
        match self.foldings.of(phi) {
            Folding::Address(gep, _) if gep != phi => Some(gep),
            _ => None,
        }
    }

    /// The results that another block needs in a register, and that may be spilled or outlast a call.
    pub fn held_values(&self) -> impl Iterator<Item = InstId> {
        let results = self.liveness.ranges.values().skip(self.arguments).enumerate();
        let is_costly = |range: &LiveRange| range.crosses_call || range.spills > 0;
        results
            .filter(move |(_, range)| is_costly(range) && range.leaves_home())
            .map(|(index, _)| InstId::new(index))
    }

    /// The part of the values in `block` that find no register.
    pub fn excess(&self, block: BlockId) -> f64 {
        self.liveness.excess(block)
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

/// The range of each argument and each result, before any use is known.
fn empty_ranges(
    function: &Function,
    foldings: &Foldings,
    module: &Module,
) -> PrimaryMap<Variable, LiveRange> {
    let word = module.layout.index_width(0).max(1);
    let registers = |ty: Type| match *ty.kind() {
        TypeKind::Int(width) if width > word => width.div_ceil(word).min(MAX_REGISTERS_PER_VALUE) as u8,
        TypeKind::Int(_) | TypeKind::Pointer { .. } => 1,
        _ => 0,
    };
    let arguments = function.parameters.len();
    let mut ranges = vec![LiveRange::new(function.entry(), 0); arguments + function.insts.len()];
    for (range, parameter) in ranges.iter_mut().zip(&function.parameters) {
        range.registers = registers(parameter.ty);
    }
    function.body().filter(|&(_, inst)| foldings.of(inst) != Folding::Frame).for_each(|(block, inst)| {
        ranges[arguments + inst.index()] = LiveRange::new(block, registers(function[inst].ty));
    });
    ranges.into()
}

struct Finder<'a> {
    function: &'a Function,
    foldings: &'a Foldings,
    walk: Walk<'a>,
    standing: Vec<(InstId, BlockId)>,
    repeats: Vec<(InstId, BlockId)>,
    /// The block in which each instruction was last repeated. A compare serves all its users in one block.
    repeated_in: SecondaryMap<InstId, Option<BlockId>>,
}

impl Finder<'_> {
    /// Goes through a block from its end, where `phi_uses` are, to its start.
    fn visit(&mut self, block: BlockId, phi_uses: &[(InstId, u32)]) {
        let function = self.function;
        self.walk.enter(block);
        for &(phi, index) in phi_uses {
            self.note_use(&function[phi], index as usize, block);
        }
        for &id in function[block].insts.iter().rev() {
            let result = Variable::new(function.parameters.len() + id.index());
            let inst = match self.foldings.of(id) {
                Folding::Never if function[id].is_debug() => continue,
                Folding::Never | Folding::Frame => &function[id],
                _ if !self.walk.is_used(result) => continue,
                Folding::Address(gep, _) => &function[gep],
                Folding::Compare | Folding::Alias => &function[id],
            };
            self.standing.push((id, block));
            self.walk.note_definition(result);
            if inst.is_phi() {
                continue;
            }
            if is_real_call(inst) {
                self.walk.note_call();
            }
            for (index, operand) in inst.operands.iter().enumerate() {
                if operand.as_constant().is_none() && !inst.only_mentions(index) {
                    self.note_use(inst, index, block);
                }
            }
        }
        if block == function.entry() {
            (0..function.parameters.len()).for_each(|index| self.walk.note_definition(Variable::new(index)));
        }
        self.walk.leave();
    }

    /// Looks through the instructions that are repeated in `user`, and holds what those need.
    fn note_use(&mut self, user: &Inst, index: usize, block: BlockId) {
        let mut is_address = matches!((&user.kind, index), (Kind::Load(_), 0) | (Kind::Store(_), 1));
        let mut value = user.operands[index];
        for _ in 0..MAX_DEPTH {
            let Some(inst) = value.as_inst() else { break };
            let (repeated, is_shared) = match self.foldings.of(inst) {
                Folding::Address(gep, _) if is_address => (gep, false),
                Folding::Compare if !user.is_phi() => {
                    is_address = false;
                    (inst, true)
                }
                Folding::Alias => (inst, true),
                _ => break,
            };
            if !is_shared || self.repeated_in[repeated].replace(block) != Some(block) {
                self.repeats.push((repeated, block));
            }
            let operands = &self.function[repeated].operands[..];
            operands[1..].iter().for_each(|&operand| self.hold(operand));
            value = operands[0];
        }
        self.hold(value);
    }

    #[inline]
    fn hold(&mut self, value: Value) {
        if let Some(variable) = variable(value, self.function.parameters.len()) {
            self.walk.note_use(variable);
        }
    }
}

/// Of the intrinsics, only those that copy or fill memory usually become calls.
fn is_real_call(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Call(_) | Kind::Invoke(_))
        && inst.intrinsic().is_none_or(|name| name.starts_with("mem"))
}
