//! What a whole function costs.

use cranelift_entity::EntitySet;
use smallvec::SmallVec;

use super::folding::Folding;
use super::liveness::LiveRange;
use super::price::{Charge, Extended, Item, Operand};
use super::{Cost, CostModel, FlowAnalysis, Frequencies, Shape, Usage};
use crate::ir::{BlockId, Function, Inst, InstId, Kind, Module, Op, Value};

/// What a function costs, in hundredths.
#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
    pub total: u64,
    /// The part of it that is for values which find no register.
    pub spills: u64,
}

impl Estimate {
    pub fn less(self, savings: u64) -> Self {
        Self { total: self.total.saturating_sub(savings).max(self.spills), ..self }
    }

    /// How much a function with this estimate has to gain before it is changed.
    pub fn margin(self, share_of_spills: Cost) -> u64 {
        self.spills.saturating_mul(share_of_spills.0.into()) / u64::from(Cost::ONE.0)
    }
}

impl CostModel {
    /// What the model expects of the function's machine code, if no pattern joins its instructions.
    pub(crate) fn price_function(&self, function: &Function, module: &Module) -> Estimate {
        let mut estimate = Estimate::default();
        self.function_charges(function, module, &mut self.adding_to(&mut estimate));
        estimate
    }

    /// The same for a model with registers, where the function's `usage` is at hand.
    pub(crate) fn estimate(&self, function: &Function, usage: &Usage, module: &Module) -> Estimate {
        let mut estimate = Estimate::default();
        self.machine_charges(function, usage, module, &mut self.adding_to(&mut estimate));
        estimate
    }

    /// What these instructions cost where they stand, with what the function pays for values that leave their
    /// blocks. For all instructions, this is the sum that extraction lowers.
    pub(crate) fn price_instructions(
        &self,
        insts: impl Iterator<Item = (BlockId, InstId)>,
        function: &Function,
        frequencies: &Frequencies,
        module: &Module,
    ) -> u64 {
        let mut estimate = Estimate::default();
        self.instruction_charges(insts, function, frequencies, module, &mut self.adding_to(&mut estimate));
        estimate.total
    }

    /// Calls `pay` with each entry that the function pays, and how often.
    pub(crate) fn function_charges(
        &self,
        function: &Function,
        module: &Module,
        pay: &mut impl FnMut(Charge, f64),
    ) {
        let analysis = FlowAnalysis::new(function, self, module);
        if self.has_registers() {
            self.machine_charges(function, &Usage::new(function, &analysis, self, module), module, pay);
        } else {
            self.instruction_charges(function.code(), function, &analysis.frequencies, module, pay);
        }
    }

    /// Whether a copy of `inst` in each block that uses it costs less than holding its result. That is only so if
    /// its operands are live in those blocks anyway.
    pub(crate) fn is_cheaper_to_recompute(
        &self,
        inst: InstId,
        function: &Function,
        usage: &Usage,
        module: &Module,
    ) -> bool {
        let (liveness, Some(result)) = (&usage.liveness, usage.variable(inst.into())) else { return false };
        let is_there = |variable| {
            liveness.ranges[variable].registers == 0
                || liveness.users(result).all(|block| liveness.is_live_in(variable, block))
        };
        if !function[inst].operands.iter().filter_map(|&operand| usage.variable(operand)).all(is_there) {
            return false;
        }
        let (range, runs) = (&liveness.ranges[result], |block| f64::from(usage.frequencies.of(block)));
        let spared = if range.is_used_at_home { 0.0 } else { runs(range.home) };
        let added = liveness.users(result).map(runs).sum::<f64>() - spared;
        let (mut copy, mut holding) = (0, Estimate::default());
        self.standing_charges(inst, function, usage, module, &mut |charge| copy += self.amount(charge));
        holding_charges(range, &usage.frequencies, &mut self.adding_to(&mut holding));
        copy as f64 * added < holding.total as f64
    }

    fn adding_to(&self, estimate: &mut Estimate) -> impl FnMut(Charge, f64) {
        |charge, count| {
            let amount = (self.amount(charge) as f64 * count) as u64;
            estimate.total += amount;
            estimate.spills += if matches!(charge, Charge::Spill) { amount } else { 0 };
        }
    }

    fn instruction_charges(
        &self,
        insts: impl Iterator<Item = (BlockId, InstId)>,
        function: &Function,
        frequencies: &Frequencies,
        module: &Module,
        pay: &mut impl FnMut(Charge, f64),
    ) {
        for (block, inst) in insts {
            let runs = frequencies.of(block).into();
            self.charge(&item_of(&function[inst], function, module), module, &mut |charge| pay(charge, runs));
        }
        if self.description.context.live_across_blocks.is_some() {
            let (homes, mut escaped) = (function.inst_blocks(), EntitySet::<InstId>::new());
            for (block, inst) in function.code() {
                for operand in function[inst].operands.iter().filter_map(|operand| operand.as_inst()) {
                    if let Some(home) =
                        homes[operand].filter(|&home| home != block && escaped.insert(operand))
                    {
                        pay(Charge::LiveAcrossBlocks, frequencies.of(home).into());
                    }
                }
            }
        }
    }

    fn machine_charges(
        &self,
        function: &Function,
        usage: &Usage,
        module: &Module,
        pay: &mut impl FnMut(Charge, f64),
    ) {
        for &(inst, block) in &usage.standing {
            let runs = usage.frequencies.of(block).into();
            self.standing_charges(inst, function, usage, module, &mut |charge| pay(charge, runs));
        }
        for &(inst, block) in &usage.repeats {
            let runs = usage.frequencies.of(block).into();
            let mut pay = |charge| pay(charge, runs);
            match usage.foldings.of(inst) {
                Folding::Address(_, mode) if self.custom.is_none() => self.charge_address(mode, &mut pay),
                _ => self.charge(&item_of(&function[inst], function, module), module, &mut pay),
            }
        }
        usage.liveness.ranges.values().for_each(|range| holding_charges(range, &usage.frequencies, pay));
    }

    /// What an instruction pays for being computed where it stands.
    fn standing_charges(
        &self,
        id: InstId,
        function: &Function,
        usage: &Usage,
        module: &Module,
        pay: &mut impl FnMut(Charge),
    ) {
        let inst = &function[id];
        let is_jump = matches!(inst.kind, Kind::Br) && inst.operands.is_empty();
        match usage.foldings.of(id) {
            // An address that is needed as a value takes an instruction, although it would fit into an access.
            Folding::Address(..) if self.custom.is_none() => {
                pay(Charge::Operation("getelementptr", Shape::Default))
            }
            _ if is_jump && self.custom.is_none() && self.description.context.jump.is_some() => {
                pay(Charge::Jump)
            }
            _ => self.charge(&item_of(inst, function, module), module, pay),
        }
    }
}

/// What a value pays for being held from its definition to its uses.
#[inline]
fn holding_charges(range: &LiveRange, frequencies: &Frequencies, pay: &mut impl FnMut(Charge, f64)) {
    let runs = frequencies.of(range.home).into();
    if range.leaves_home() {
        pay(Charge::LiveAcrossBlocks, runs);
    }
    if range.crosses_call {
        pay(Charge::LiveAcrossCall, runs);
    }
    if range.spills > 0 {
        pay(Charge::Spill, range.spills as f64);
    }
}

#[inline]
pub fn item_of(inst: &Inst, function: &Function, module: &Module) -> Item {
    let pure = inst.as_pure();
    let (name, operands) = match (&pure, &inst.kind) {
        (Some(pure), _) => (pure.op.name(), pure.operands),
        (_, Kind::Switch) => ("switch", &inst.operands[..1]),
        (_, Kind::Store(_)) => ("store", &inst.operands[..1]),
        (_, Kind::Phi) => ("phi", &[][..]),
        (_, Kind::Alloca(_)) => ("alloca", &[][..]),
        (_, Kind::Load(_)) => ("load", &[][..]),
        (_, Kind::Call(_) | Kind::Invoke(_) | Kind::CallBr(_)) => ("call", &[][..]),
        (_, Kind::Br) => ("br", &[][..]),
        (_, Kind::Ret) => ("ret", &[][..]),
        (_, Kind::Unreachable) => ("unreachable", &[][..]),
        _ => ("default", &[][..]),
    };
    let mut item = Item { name, op: pure.map(|pure| pure.op), ty: inst.ty, operands: SmallVec::new() };
    let is_on_integers = matches!(item.op, Some(Op::Int(_))) || matches!(inst.kind, Kind::Switch);
    for &value in operands {
        let extended = if is_on_integers { extension_of(value, function, module) } else { Extended::empty() };
        item.operands.push(Operand { ty: function.type_of(value), constant: value.as_constant(), extended });
    }
    item
}

/// The extensions that a load can do, or that the ABI has done for an argument or result.
pub fn extension_of(value: Value, function: &Function, module: &Module) -> Extended {
    let by_attributes = |has: &dyn Fn(&str) -> bool| {
        let kinds = [("zeroext", Extended::ZERO), ("signext", Extended::SIGN)];
        kinds.into_iter().filter(|(name, _)| has(name)).map(|(_, kind)| kind).collect()
    };
    match value {
        Value::Constant(_) => Extended::empty(),
        _ if function.type_of(value).int_width().is_none() => Extended::empty(),
        Value::Argument(index) => {
            by_attributes(&|name| function.parameters[index as usize].attributes.has(name))
        }
        Value::Inst(inst) => match function[inst].kind {
            Kind::Load(_) => Extended::all(),
            Kind::Call(_) | Kind::Invoke(_) => {
                by_attributes(&|name| module.result_attribute(&function[inst], name).is_some())
            }
            _ => Extended::empty(),
        },
    }
}
