//! The fixpoint that finds where each flat pointer points.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::guarantees::{Guarantee, Guarantees};
use super::{Inferred, Space, Target};
use crate::analysis::Facts;
use crate::ir::{Bits, CastOp, Constant, Function, Inst, InstId, IntOp, Kind, Op, Value};

/// How far below a mask its high bits are sought.
const MAX_MASK_DEPTH: u32 = 3;

/// One operand of one instruction.
#[derive(Clone, Copy)]
pub struct Use {
    pub user: InstId,
    pub position: usize,
}

/// Where the space of an operand comes from.
#[derive(Clone, Copy)]
pub enum Origin {
    /// A pointer that is not flat.
    Specific(Value, u32),
    Constant(Constant),
    Guaranteed(Guarantee),
    Derived(InstId),
    Unknown,
}

pub struct Inference<'a> {
    target: Target<'a>,
    guarantees: Guarantees,
    results: SecondaryMap<InstId, Inferred>,
}

impl<'a> Inference<'a> {
    pub fn new(function: &Function, target: Target<'a>, guarantees: Guarantees) -> Self {
        let mut inference = Self { target, guarantees, results: SecondaryMap::with_default(Inferred::FLAT) };
        let mut users = SecondaryMap::<_, SmallVec<[InstId; 4]>>::new();
        let (mut derived, mut changed) = (Vec::new(), Vec::new());
        for (_, inst) in function.code().filter(|&(_, inst)| target.is_flat(function[inst].ty)) {
            let sources = sources(function, inst, target);
            if !sources.is_empty() {
                inference.results[inst] = Inferred::default();
                derived.push((inst, sources));
            }
        }
        for (inst, sources) in &derived {
            for &source in sources {
                if let Origin::Derived(operand) = inference.origin(function, source) {
                    users[operand].push(*inst);
                }
                changed.extend(inference.lower(function, *inst, inference.of_use(function, source)));
            }
        }
        inference.propagate(function, &users, changed);

        // A cycle that no address flows into has no counterpart, so neither can its users have one.
        let mut stuck: Vec<_> = derived.into_iter().map(|(inst, _)| inst).collect();
        stuck.retain(|&inst| inference.results[inst].space == Space::Uninitialized);
        stuck.iter().for_each(|&inst| inference.results[inst] = Inferred::FLAT);
        inference.propagate(function, &users, stuck);
        inference
    }

    fn propagate(
        &mut self,
        function: &Function,
        users: &SecondaryMap<InstId, SmallVec<[InstId; 4]>>,
        mut changed: Vec<InstId>,
    ) {
        while let Some(inst) = changed.pop() {
            changed.extend(
                users[inst].iter().filter_map(|&user| self.lower(function, user, self.results[inst])),
            );
        }
    }

    /// Lets a pointer flow into `inst`, and gives that back if it changed.
    fn lower(&mut self, function: &Function, inst: InstId, pointer: Inferred) -> Option<InstId> {
        let passed = match (&function[inst].kind, pointer.specific()) {
            (Kind::Call(_), Some(space)) if !self.target.spaces.has_flat_bits(space) => {
                // A mask keeps the flat `null`, but not the one of this space.
                if self.mask_fits(function, &function[inst], space) {
                    pointer.for_access()
                } else {
                    Inferred::FLAT
                }
            }
            (Kind::Pure(Op::Cast(CastOp::IntToPtr)), _) => pointer.for_access(),
            (Kind::Pure(Op::Gep(_)), _) => self.target.through_gep(function[inst].flags, pointer),
            _ => pointer,
        };
        let joined = self.results[inst].join(passed);
        (std::mem::replace(&mut self.results[inst], joined) != joined).then_some(inst)
    }

    /// Whether a `ptrmask` clears only bits that the pointers of `space` have too.
    fn mask_fits(&self, function: &Function, ptrmask: &Inst, space: u32) -> bool {
        let Target { spaces, module, .. } = self.target;
        let mask = self.known_bits(function, ptrmask.operands[1], MAX_MASK_DEPTH);
        let kept = mask.ones() | Bits::low_mask(module.layout.index_width(space));
        spaces.low_bits.contains(&space)
            && mask.width().is_some_and(|width| Bits::new(width, kept).is_all_ones())
    }

    fn known_bits(&self, function: &Function, value: Value, depth: u32) -> Facts {
        let width = function.type_of(value).modelled_width();
        let Some(inst) = function.definition(value).filter(|_| depth > 0) else {
            return value.as_constant().map_or(Facts::unknown(width), Facts::of_constant);
        };
        if let Some(op) = inst.int_op() {
            let operands = inst.operands.iter().map(|&operand| self.known_bits(function, operand, depth - 1));
            return Facts::transfer(op, inst.flags, width, &operands.collect::<Vec<_>>());
        }
        match self.target.module.attached_integers(inst, "range") {
            Some(&[low, high]) => {
                low.as_int().zip(high.as_int()).map(|(low, high)| Facts::in_range(low, high))
            }
            _ => None,
        }
        .unwrap_or(Facts::unknown(width))
    }

    pub fn origin(&self, function: &Function, Use { user, position }: Use) -> Origin {
        let value = function[user].operands[position];
        if let Some(space) =
            function.type_of(value).address_space().filter(|&space| space != self.target.flat)
        {
            return Origin::Specific(value, space);
        }
        match (self.guarantees.of_operand(function, user, position), value) {
            (Some(guarantee), _) => Origin::Guaranteed(guarantee),
            (None, Value::Constant(constant)) => Origin::Constant(constant),
            (None, Value::Inst(inst)) => Origin::Derived(inst),
            (None, Value::Argument(_)) => Origin::Unknown,
        }
    }

    pub fn of_use(&self, function: &Function, used: Use) -> Inferred {
        match self.origin(function, used) {
            Origin::Specific(_, space) | Origin::Guaranteed(Guarantee { space, .. }) => {
                Inferred::exactly(space)
            }
            Origin::Constant(constant) => self.target.infer_constant(constant),
            Origin::Derived(inst) => self.results[inst],
            Origin::Unknown => Inferred::FLAT,
        }
    }

    pub fn of_result(&self, inst: InstId) -> Inferred {
        self.results[inst]
    }
}

/// The pointers that a flat pointer is derived from; none if it is not known to be.
pub fn sources(function: &Function, user: InstId, target: Target<'_>) -> SmallVec<[Use; 2]> {
    let inst = &function[user];
    let (user, positions) = match inst.kind {
        Kind::Phi => (user, 0..inst.operands.len()),
        Kind::Pure(Op::Int(IntOp::Select)) => (user, 1..3),
        Kind::Pure(Op::InsertElement | Op::ShuffleVector) => (user, 0..2),
        Kind::Pure(Op::Gep(_) | Op::Cast(CastOp::AddrSpaceCast | CastOp::BitCast)) => (user, 0..1),
        Kind::Pure(Op::Cast(CastOp::IntToPtr)) => match inst.operands[0].as_inst() {
            Some(integer)
                if function[integer].kind == Kind::Pure(Op::Cast(CastOp::PtrToInt))
                    && target.is_plain_round_trip(
                        function.type_of(function[integer].operands[0]),
                        function[integer].ty,
                    ) =>
            {
                (integer, 0..1)
            }
            _ => (user, 0..0),
        },
        _ => (user, 0..usize::from(inst.is_ptrmask())),
    };
    positions.map(|position| Use { user, position }).collect()
}
