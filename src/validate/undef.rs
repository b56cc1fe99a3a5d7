//! When a proof by induction, which is about values and poison, holds for arguments that are `undef` too.
//!
//! Such an argument makes a value a set, of which each use sees another member. Take one thing that the target shows,
//! such as an argument of a call. If that uses each argument and each PHI at most once, it is what the target computes
//! from one member of each. The proof then gives members with which the source shows the same. That needs more:
//!
//! - The next values of all PHIs together use each at most once, so that they are again members that belong together.
//! - An invariant names no argument that flows into a PHI of the target, since that would be a second use.
//! - No `freeze` and no store keeps one member for later.
//! - Where the target branches on such a value or needs it to be defined, so does the source. Then either the source
//!   has undefined behaviour, or all members lead the same way.

use cranelift_entity::SecondaryMap;

use super::execute::Run;
use crate::circuit::Wire;
use crate::ir::{BlockId, ControlFlow, Function, InstId, IntOp, Kind, Value};

pub struct Undefs<'a> {
    /// The source and the target.
    sides: [(&'a Function, &'a ControlFlow); 2],
    /// A bit for each argument that may be `undef`. The last stands for all further ones too.
    arguments: u64,
    /// For each side, those that flow into each instruction.
    inflows: [SecondaryMap<InstId, u64>; 2],
    /// Those that flow into a PHI of one of the target's loops.
    carried: u64,
    /// Whether the functions meet the conditions that can be read off them.
    pub are_linear: bool,
}

fn bit(argument: usize) -> u64 {
    1 << argument.min(63)
}

impl<'a> Undefs<'a> {
    pub fn of(sides: [(&'a Function, &'a ControlFlow); 2], assumes_noundef: bool) -> Self {
        let parameters = sides[0].0.parameters.iter().enumerate();
        let undefined = parameters.filter(|(_, it)| !assumes_noundef && !it.attributes.has("noundef"));
        let arguments = undefined.fold(0, |all, (index, _)| all | bit(index));
        let mut this = Self { sides, arguments, inflows: Default::default(), carried: 0, are_linear: false };
        while this.spread(0) | this.spread(1) {}
        let phis = this.headers().into_iter().flat_map(|header| sides[1].0.phis(header));
        this.carried = phis.fold(0, |all, phi| all | this.inflows[1][phi]);
        this.are_linear = !this.keeps_member(0) && !this.keeps_member(1) && this.target_is_linear().is_some();
        this
    }

    fn headers(&self) -> Vec<BlockId> {
        let loops = &self.sides[1].1.loops;
        loops.all().map(|id| loops.header(id)).collect()
    }

    fn inflow(&self, side: usize, value: Value) -> u64 {
        match value {
            Value::Argument(index) => self.arguments & bit(index as usize),
            Value::Inst(inst) => self.inflows[side][inst],
            Value::Constant(_) => 0,
        }
    }

    /// Returns whether anything has changed. The address of a load has to be defined, so nothing flows through one.
    fn spread(&mut self, side: usize) -> bool {
        let (function, mut changed) = (self.sides[side].0, false);
        for (_, id) in function.code().filter(|&(_, id)| function[id].plain_address().is_none()) {
            let inflow =
                function[id].operands.iter().fold(0, |all, &operand| all | self.inflow(side, operand));
            changed |= std::mem::replace(&mut self.inflows[side][id], inflow) != inflow;
        }
        changed
    }

    fn keeps_member(&self, side: usize) -> bool {
        let function = self.sides[side].0;
        function.code().any(|(_, id)| {
            let inst = &function[id];
            let kept = match inst.memory_transfer() {
                Some(transfer) if transfer.source.is_none() => 1,
                _ if matches!(inst.kind, Kind::Store(_)) || inst.int_op() == Some(IntOp::Freeze) => 0,
                _ => return false,
            };
            self.inflow(side, inst.operands[kept]) != 0
        })
    }

    /// None if some value of the target uses one of the sets twice.
    fn target_is_linear(&self) -> Option<()> {
        let ((function, flow), headers) = (self.sides[1], self.headers());
        let mut uses = SecondaryMap::<InstId, Vec<Value>>::new();
        let sets = |uses: &SecondaryMap<InstId, Vec<Value>>, value: Value| match value {
            _ if self.inflow(1, value) == 0 => Vec::new(),
            Value::Inst(inst) => uses[inst].clone(),
            _ => vec![value],
        };
        let together = |uses: &SecondaryMap<InstId, Vec<Value>>, values: &[Value]| {
            let all: Vec<_> = values.iter().flat_map(|&value| sets(uses, value)).collect();
            (0..all.len()).all(|index| !all[..index].contains(&all[index])).then_some(all)
        };
        for &block in &flow.cfg.order {
            for &id in function[block].insts.iter().filter(|&&id| !function[id].ty.is_void()) {
                let inst = &function[id];
                uses[id] = if !inst.is_phi() {
                    together(&uses, &inst.operands)?
                } else if headers.contains(&block) {
                    vec![id.into()]
                } else {
                    let mut any = Vec::new();
                    for set in inst.operands.iter().flat_map(|&operand| sets(&uses, operand)) {
                        any.extend((!any.contains(&set)).then_some(set));
                    }
                    any
                };
            }
        }
        for header in headers {
            for &from in flow.cfg.predecessors(header) {
                let on_edge =
                    |phi: InstId| function[phi].incoming().find(|&(_, block)| block == from).map(|it| it.0);
                together(&uses, &Vec::from_iter(function.phis(header).filter_map(on_edge)))?;
            }
        }
        Some(())
    }

    /// Whether an invariant may name this value of the source (0) or the target (1) from before its loop.
    pub fn may_mention(&self, side: usize, value: Value) -> bool {
        !self.are_linear || self.inflow(side, value) & self.carried == 0
    }

    /// The arguments and the PHIs in a cut run of the target that stand for members of sets.
    pub fn wires(&self, run: &Run) -> Vec<Wire> {
        let phis = run
            .headers
            .iter()
            .flat_map(|it| self.sides[1].0.phis(it.block).map(Value::Inst).zip(&it.turn.phis));
        let all = (0..).map(Value::Argument).zip(&run.arguments).chain(phis);
        all.filter(|&(name, _)| self.inflow(1, name) != 0).flat_map(|(_, value)| value.bits()).collect()
    }
}
