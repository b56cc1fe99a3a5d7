//! What the instructions around a float say about its classes: those that it can have, and those that matter.

use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use crate::analysis::{Facts, FloatFacts};
use crate::egraph::{Head, Node, Relation};
use crate::ir::{
    Bits, CastOp, Constant, ConstantKind, FloatClasses, FloatOp, Inst, Kind, Op, Pure, Type, Value,
};
use crate::rewrite::native::demanded::agreeing_in_classes;
use crate::rules::Native;
use crate::semantics::{Operation, float};

impl Lowering<'_> {
    /// What the floats that an operation takes must be, if its result is not poison and has `facts`.
    pub(super) fn float_consequences(
        &mut self,
        pure: &Pure<'_>,
        facts: &Facts,
    ) -> SmallVec<[(Value, Facts); 2]> {
        let first = pure.operands[0];
        let ty = self.function.type_of(first);
        if ty.modelled_float().is_none() || !self.graph().has_default_floats() {
            return SmallVec::new();
        }
        let truth = facts.constant().map(|bit| !bit.is_zero());
        let known: SmallVec<[FloatFacts; 2]> = match (pure.op, truth) {
            (Op::FCmp(predicate), Some(truth)) => {
                let predicate = if truth { predicate } else { predicate.inverse() };
                let classes = [0, 1].map(|position| self.class_of(pure.operands[position]));
                let [left, right] = classes.map(|class| self.facts_here(class).floats().under(pure.flags));
                smallvec![left.given(predicate, right), right.given(predicate.swapped(), left)]
            }
            (Op::IsFpClass, Some(truth)) if let Some(mask) = pure.operands[1].as_int() => {
                let classes = FloatClasses::from_bits_truncate(mask.unsigned() as u16);
                smallvec![FloatFacts::of(if truth { classes } else { !classes })]
            }
            (Op::Float(FloatOp::Neg), _) => smallvec![facts.floats().negated().under(pure.flags)],
            (Op::Float(FloatOp::Abs), _) => smallvec![facts.floats().join(facts.floats().negated())],
            (op @ Op::Cast(CastOp::BitCast), _) if let Some(width) = facts.width() => {
                let (flags, operand_types) = (pure.flags, &[Type::int(width)]);
                let back = Operation { op, flags, ty, operand_types, is_big_endian: None };
                smallvec![Facts::of_operation(&back, &[*facts]).floats()]
            }
            _ => SmallVec::new(),
        };
        let as_facts = |floats| Facts::unknown(None).with_floats(floats);
        pure.operands.iter().copied().zip(known.into_iter().map(as_facts)).collect()
    }

    /// The class for a float that `inst` returns or passes to a call, where `nofpclass` may make it poison.
    ///
    /// A simpler value only has to agree with it on the other classes. That holds for this use alone, so the
    /// simpler value is offered to a leaf that no other instruction has.
    pub(super) fn with_demanded_classes(&mut self, inst: &Inst, operand: usize, class: Id) -> Id {
        let ty = self.graph().ty(class);
        let excluded = match inst.kind {
            _ if ty.modelled_float().is_none() || !self.has(Native::DemandedClasses) => None,
            Kind::Ret => self.function.result_attributes.get("nofpclass"),
            _ => self.module.argument_attribute(inst, operand, "nofpclass"),
        };
        let Some(excluded) = excluded.and_then(FloatClasses::parse) else { return class };
        let node = self.graph().node(class).clone();
        let simpler = agreeing_in_classes(&mut self.engine.site(class, &node), !excluded);
        self.new_nodes.append(&mut self.engine.notes.added);
        let Some(simpler) = simpler else { return class };
        let (leaf, weight) = (Head::Given(self.graph().size() as u32), self.graph().class(class).weight);
        let leaf = self.add_original(Node::new(leaf, ty, &[]), weight);
        self.graph_mut().class_mut(leaf).base = Some(class);
        for target in [class, simpler] {
            self.graph_mut().link(Native::DemandedClasses.name(), leaf, target, Relation::Refines);
        }
        leaf
    }

    /// The result of a call of `llvm.frexp` on a constant. It is a pair, and so no operation that rules know.
    pub(super) fn folded_frexp(&mut self, inst: &Inst) -> Option<Constant> {
        let is_frexp = inst.intrinsic()?.split('.').next() == Some("frexp");
        if !is_frexp || !self.graph().has_default_floats() {
            return None;
        }
        let class = self.class_of(*inst.arguments().first()?);
        let operand = self.graph().constant(class)?;
        let (float_type, int_type) =
            (self.module.element_type(inst.ty, 0)?, self.module.element_type(inst.ty, 1)?);
        if operand.ty() != float_type || self.module.element_type(inst.ty, 2).is_some() {
            return None;
        }
        if operand.is_poison() {
            return Some(Constant::poison(inst.ty));
        }
        let (fraction, exponent) = float::split(operand.as_float()?);
        let bits = Bits::from_signed(int_type.modelled_width()?, exponent.into());
        let fields = vec![Constant::from_bits(float_type, fraction.bits()), Constant::int(int_type, bits)];
        (bits.signed() == exponent.into()).then(|| Constant::new(inst.ty, ConstantKind::Aggregate(fields)))
    }
}
