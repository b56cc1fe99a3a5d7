//! The operations on floats, with what the Language Reference lets them choose: which NaN they give, the sign
//! of a zero under `nsz`, whether a signaling NaN counts as quiet, and whether `fmuladd` rounds twice.

use super::{Encoder, Modelled, Scalar, Value, unmodelled};
use crate::circuit::{Circuit, FloatGate, Numbers, Shape, Wire};
use crate::ir::{
    Bits, CastOp, Flags, Float, FloatClasses, FloatKind, FloatOp, FloatPredicate, IntOp, Op, Predicate, Type,
};

/// The float gates of one kind.
struct Floats<'a> {
    circuit: &'a mut Circuit,
    kind: FloatKind,
}

impl Floats<'_> {
    fn is_real(&self) -> bool {
        self.circuit.numbers == Numbers::Reals
    }

    fn gate(&mut self, gate: FloatGate, operands: &[Wire]) -> Wire {
        self.circuit.float(gate, self.kind, self.kind.width(), operands)
    }

    fn math(&mut self, op: FloatOp, operands: &[Wire]) -> Wire {
        self.gate(FloatGate::Math(op), operands)
    }

    fn test(&mut self, gate: FloatGate, operands: &[Wire]) -> Wire {
        let bit = self.circuit.float(gate, self.kind, 1, operands);
        self.circuit.is_set(bit)
    }

    fn is_nan(&mut self, value: Wire) -> Wire {
        if self.is_real() { self.circuit.truth(false) } else { self.test(FloatGate::IsNan, &[value]) }
    }

    fn is_zero(&mut self, value: Wire) -> Wire {
        let zero = self.circuit.zero(self.kind.width());
        self.test(FloatGate::Equal, &[value, zero])
    }

    /// Whether the sign bit is set.
    fn is_negative(&mut self, value: Wire) -> Wire {
        let zero = self.circuit.zero(self.kind.width());
        if self.is_real() {
            self.test(FloatGate::Less, &[value, zero])
        } else {
            self.circuit.compare(Predicate::Slt, value, zero)
        }
    }

    fn with_sign(&mut self, value: Wire, is_negative: Wire) -> Wire {
        let positive = self.gate(FloatGate::Abs, &[value]);
        let negative = self.gate(FloatGate::Neg, &[positive]);
        self.circuit.either(is_negative, negative, positive)
    }

    /// Whether the value is in one of these classes. Over the reals, each number but zero counts as normal.
    fn is_in(&mut self, value: Wire, classes: FloatClasses) -> Wire {
        let (numbers, mut truths) = (classes - FloatClasses::NAN, Vec::new());
        for class in (numbers | numbers.negated())
            .iter()
            .filter(|class| class.bits() >= FloatClasses::POSITIVE_ZERO.bits())
        {
            let (has_size, is_negative) = (self.has_magnitude(value, class), self.is_negative(value));
            truths.push(match (classes.contains(class), classes.contains(class.negated())) {
                (true, true) => has_size,
                (true, false) => self.circuit.but_not(has_size, is_negative),
                (false, _) => self.circuit.all([has_size, is_negative]),
            });
        }
        match classes & FloatClasses::NAN {
            FloatClasses::NAN => truths.push(self.is_nan(value)),
            nans => truths.extend(nans.iter().map(|class| self.has_magnitude(value, class))),
        }
        self.circuit.any(truths)
    }

    /// Whether the absolute value is in this one class.
    fn has_magnitude(&mut self, value: Wire, class: FloatClasses) -> Wire {
        let (infinity, quiet) = (Float::infinity(self.kind).bits(), Float::nan(self.kind).bits().unsigned());
        let (normal, size) = (1 << (self.kind.precision() - 1), self.gate(FloatGate::Abs, &[value]));
        let (low, end) = match class {
            FloatClasses::POSITIVE_ZERO => return self.is_zero(value),
            FloatClasses::POSITIVE_NORMAL if self.is_real() => {
                let is_zero = self.is_zero(value);
                return self.circuit.not(is_zero);
            }
            _ if self.is_real() => return self.circuit.truth(false),
            FloatClasses::POSITIVE_INFINITY => {
                let infinity = self.circuit.constant(infinity);
                return self.test(FloatGate::Equal, &[size, infinity]);
            }
            FloatClasses::POSITIVE_SUBNORMAL => (1, normal),
            FloatClasses::POSITIVE_NORMAL => (normal, infinity.unsigned()),
            FloatClasses::SIGNALING_NAN => (infinity.unsigned() + 1, quiet),
            _ => (quiet, 1 << (self.kind.width() - 1)),
        };
        let bounds = [(Predicate::Uge, low), (Predicate::Ult, end)];
        let bounds = bounds.map(|(predicate, bound)| self.circuit.compare_to(predicate, size, bound));
        self.circuit.all(bounds)
    }

    /// The smaller or the larger of two numbers, where -0 is below +0.
    fn extreme(&mut self, wants_larger: bool, a: Wire, b: Wire) -> Wire {
        let (is_less, is_equal) = (self.test(FloatGate::Less, &[a, b]), self.test(FloatGate::Equal, &[a, b]));
        let is_negative = self.is_negative(a);
        let wins_tie = self.circuit.all([is_equal, is_negative]);
        let is_lower = self.circuit.any([is_less, wins_tie]);
        if wants_larger { self.circuit.either(is_lower, b, a) } else { self.circuit.either(is_lower, a, b) }
    }

    /// The quiet bit and payload of a NaN of another kind, at the top of the fraction of this one.
    fn payload(&mut self, nan: Wire, from: FloatKind) -> Wire {
        let (old, new) = (from.precision() - 1, self.kind.precision() - 1);
        let kept = self.circuit.slice(nan, old.saturating_sub(new), old.min(new));
        let wide = self.circuit.resize(Flags::empty(), self.kind.width(), kept);
        let placed =
            self.circuit.with(IntOp::Shl, wide, Bits::new(self.kind.width(), new.saturating_sub(old).into()));
        self.circuit.with(IntOp::Or, placed, Float::infinity(self.kind).bits())
    }

    /// `wish` if an operation on these operands may give that NaN, and else the preferred NaN with its sign.
    fn allowed_nan(&mut self, wish: Wire, operands: &[Wire], from: FloatKind, must_be_quiet: bool) -> Wire {
        let (preferred, size) = (Float::nan(self.kind).bits(), self.gate(FloatGate::Abs, &[wish]));
        let mut reasons = Vec::new();
        for &operand in operands {
            let unchanged = self.payload(operand, from);
            let quieted = self.circuit.with(IntOp::Or, unchanged, preferred);
            let forms = [quieted, if must_be_quiet { quieted } else { unchanged }]
                .map(|it| self.circuit.same(size, it));
            let (is_copied, is_nan) =
                (self.circuit.any(forms), Floats { circuit: self.circuit, kind: from }.is_nan(operand));
            reasons.push(self.circuit.all([is_nan, is_copied]));
        }
        let is_allowed = [self.circuit.any(reasons), self.is_nan(wish)];
        let is_allowed = self.circuit.all(is_allowed);
        let sign = self.circuit.with(IntOp::And, wish, Bits::signed_min(self.kind.width()));
        let preferred = self.circuit.with(IntOp::Or, sign, preferred);
        self.circuit.either(is_allowed, wish, preferred)
    }
}

impl Encoder<'_> {
    fn floats(&mut self, ty: Type) -> Modelled<Floats<'_>> {
        let Some(kind) = self.float_kind(ty) else {
            return unmodelled(format_args!("arithmetic in {}", ty.scalar()));
        };
        Ok(Floats { circuit: &mut self.circuit, kind })
    }

    /// Whether a float that is not poison is in one of these classes.
    pub fn is_in_class(&mut self, value: Wire, ty: Type, classes: FloatClasses) -> Modelled<Wire> {
        Ok(self.floats(ty)?.is_in(value, classes))
    }

    /// What the flags of a `select`, a PHI or a call make of its result.
    pub fn with_fast_math(&mut self, mut value: Scalar, ty: Type, flags: Flags) -> Modelled<Scalar> {
        if flags.intersects(Flags::FAST) && ty.float_kind().is_some() {
            let wish = self.wish(ty)?;
            let is_zero = self.floats(ty)?.is_zero(value.bits);
            let signed = self.with_free_sign(value.bits, ty, flags, is_zero, wish)?;
            value.bits = self.checked(signed, flags, &[(ty, value.bits)])?;
        }
        Ok(value)
    }

    /// One lane of an operation that takes or gives floats. `from` is the type of its first operand.
    pub(super) fn float_operation(
        &mut self,
        op: Op,
        flags: Flags,
        ty: Type,
        from: Type,
        operands: &[Wire],
    ) -> Modelled<Wire> {
        let (width, a) = (self.shape(ty).width(), operands[0]);
        let floats = match op {
            Op::Cast(CastOp::UiToFp | CastOp::SiToFp) => &[],
            Op::Float(FloatOp::Ldexp) | Op::IsFpClass => &operands[..1],
            _ => operands,
        };
        let mut seen: Vec<_> = floats.iter().map(|&wire| (from, wire)).collect();
        let mut result = match op {
            Op::FCmp(predicate) => {
                let outcomes = self.circuit.number(FloatPredicate::WIDTH, predicate.outcomes());
                self.float_compare(outcomes, from, a, operands[1])?
            }
            Op::IsFpClass => {
                let classes = FloatClasses::all()
                    .iter()
                    .map(|class| Ok((class.bits(), self.is_in_class(a, from, class)?)));
                let classes = classes.collect::<Modelled<Vec<_>>>()?;
                self.is_among(operands[1], &classes)
            }
            Op::Cast(cast @ (CastOp::FpToUi | CastOp::FpToSi)) => {
                let kind = self.floats(from)?.kind;
                self.circuit.float(
                    FloatGate::ToInt { is_signed: cast == CastOp::FpToSi },
                    kind,
                    width,
                    operands,
                )
            }
            Op::Cast(cast @ (CastOp::UiToFp | CastOp::SiToFp)) => {
                let converted =
                    self.floats(ty)?.gate(FloatGate::FromInt { is_signed: cast == CastOp::SiToFp }, operands);
                let zero = self.circuit.zero(self.circuit.width(a));
                let is_negative = self.circuit.compare(Predicate::Slt, a, zero);
                if flags.contains(Flags::NNEG) {
                    self.circuit.poison_if(is_negative, converted)
                } else {
                    converted
                }
            }
            Op::Cast(_) => {
                let (kind, to) = (self.floats(from)?.kind, self.floats(ty)?.kind);
                self.circuit.float(FloatGate::Convert(to), kind, width, operands)
            }
            Op::Float(op) => self.arithmetic(op, ty, operands)?,
            _ => unreachable!("{op:?} has nothing to do with floats"),
        };
        result = self.rewritten(op, flags, ty, result, operands)?;
        if self.circuit.numbers == Numbers::Floats && ty.float_kind().is_some() && !floats.is_empty() {
            seen.push((ty, result));
            result = self.with_freedom(op, flags, (ty, result), from, floats)?;
        }
        let poisons: Vec<_> = operands.iter().map(|&operand| self.circuit.is_poison(operand)).collect();
        let is_poison = self.circuit.any(poisons);
        let result = self.checked(result, flags, &seen)?;
        let result = self.circuit.poison_if(is_poison, result);
        self.note_origin(op, flags, ty, result, operands);
        Ok(result)
    }

    /// An `fcmp` whose predicate is a wire: the set of outcomes for which it is true.
    pub fn compare_floats(
        &mut self,
        outcomes: Wire,
        flags: Flags,
        ty: Type,
        operands: &[Value],
    ) -> Modelled<Value> {
        let mut result = self.operation(Op::FCmp(FloatPredicate::True), flags, ty, operands)?;
        for (index, lane) in result.lanes.iter_mut().enumerate() {
            let [a, b] = [0, 1].map(|position| operands[position].lanes[index].bits);
            let (holds, is_poison) =
                (self.float_compare(outcomes, operands[0].ty, a, b)?, self.circuit.is_poison(lane.bits));
            lane.bits = self.circuit.poison_if(is_poison, holds);
        }
        Ok(result)
    }

    /// An `fcmp` that is true of a set of outcomes, for operands that are not poison.
    fn float_compare(&mut self, outcomes: Wire, ty: Type, a: Wire, b: Wire) -> Modelled<Wire> {
        let mut floats = self.floats(ty)?;
        let nans = [floats.is_nan(a), floats.is_nan(b)];
        let cases = [
            (FloatPredicate::Oeq, floats.test(FloatGate::Equal, &[a.min(b), a.max(b)])),
            (FloatPredicate::Ogt, floats.test(FloatGate::Less, &[b, a])),
            (FloatPredicate::Olt, floats.test(FloatGate::Less, &[a, b])),
            (FloatPredicate::Uno, self.circuit.any(nans)),
        ];
        Ok(self.is_among(outcomes, &cases.map(|(outcome, holds)| (outcome.outcomes().into(), holds))))
    }

    /// One bit: whether one of the cases holds whose bit is set in `mask`.
    fn is_among(&mut self, mask: Wire, cases: &[(u16, Wire)]) -> Wire {
        let counts = |&(bit, holds): &(u16, Wire)| {
            let bit = self.circuit.slice(mask, bit.ilog2(), 1);
            let is_wanted = self.circuit.is_set(bit);
            self.circuit.all([is_wanted, holds])
        };
        let truths: Vec<_> = cases.iter().map(counts).collect();
        let holds = self.circuit.any(truths);
        self.circuit.bit(holds)
    }

    /// The result of `op`, with the preferred NaN for any that it computes.
    fn arithmetic(&mut self, op: FloatOp, ty: Type, operands: &[Wire]) -> Modelled<Wire> {
        use FloatOp::*;
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let pick = self.pick(Shape::Uniform(1));
        let pick = self.circuit.is_set(pick);
        let mut floats = self.floats(ty)?;
        Ok(match op {
            Neg => floats.gate(FloatGate::Neg, operands),
            Abs => floats.gate(FloatGate::Abs, operands),
            CopySign => {
                let is_negative = floats.is_negative(b);
                floats.with_sign(a, is_negative)
            }
            Sub => {
                let negated = floats.gate(FloatGate::Neg, &[b]);
                floats.math(Add, &[a, negated])
            }
            MulAdd if floats.is_real() => floats.math(Fma, operands),
            MulAdd => {
                let (fused, product) = (floats.math(Fma, operands), floats.math(Mul, &[a, b]));
                let apart = floats.math(Add, &[product, operands[2]]);
                self.circuit.either(pick, apart, fused)
            }
            Rint | NearbyInt => floats.math(RoundEven, operands),
            Canonicalize => {
                let signals = floats.is_in(a, FloatClasses::SIGNALING_NAN);
                self.dispute(signals, "`canonicalize` does with a signaling NaN");
                a
            }
            MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => {
                self.min_max(op, ty, [a, b], pick)?
            }
            _ => floats.math(op, operands),
        })
    }

    /// `pick` says whether a signaling NaN makes `minnum` and `maxnum` give a NaN.
    fn min_max(&mut self, op: FloatOp, ty: Type, [a, b]: [Wire; 2], pick: Wire) -> Modelled<Wire> {
        use FloatOp::*;
        let mut floats = self.floats(ty)?;
        let mut extreme = floats.extreme(matches!(op, MaxNum | Maximum | MaximumNum), a, b);
        if floats.is_real() {
            return Ok(extreme);
        }
        let (nans, nan) = ([floats.is_nan(a), floats.is_nan(b)], Float::nan(floats.kind).bits());
        let signals = [a, b].map(|operand| floats.is_in(operand, FloatClasses::SIGNALING_NAN));
        let signals = floats.circuit.any(signals);
        let gives_nan = match op {
            Minimum | Maximum => floats.circuit.any(nans),
            // For Alive2 each NaN is quiet, and of two zeros either may be the result.
            MinNum | MaxNum => {
                let tie = [floats.test(FloatGate::Equal, &[a, b]), floats.circuit.distinct(a, b)];
                let (is_tie, either_zero) = (floats.circuit.all(tie), floats.with_sign(a, pick));
                let is_disputed = self.circuit.any([signals, is_tie]);
                let is_alive2 =
                    self.dispute(is_disputed, "`minnum` and `maxnum` do with signaling NaNs and zeros");
                let (is_free, is_noticed) =
                    (self.circuit.all([is_alive2, is_tie]), self.circuit.all([signals, pick]));
                extreme = self.circuit.either(is_free, either_zero, extreme);
                self.circuit.but_not(is_noticed, is_alive2)
            }
            _ => floats.circuit.truth(false),
        };
        let unless_second = self.circuit.either(nans[1], a, extreme);
        let (number, nan) = (self.circuit.either(nans[0], b, unless_second), self.circuit.constant(nan));
        Ok(self.circuit.either(gives_nan, nan, number))
    }

    /// Notes that the Language Reference and Alive2 differ where `condition` holds, and returns whether Alive2's
    /// reading is in force. That is an input, so a proof holds for both.
    fn dispute(&mut self, condition: Wire, what: &str) -> Wire {
        if !self.heeds_alive2 {
            return self.circuit.truth(false);
        }
        self.doubt(condition, format_args!("what {what}, on which LLVM and Alive2 differ"));
        self.has_mark("Alive2's reading", &[])
    }

    /// What the side at hand would like the result to be, where it has a say.
    fn wish(&mut self, ty: Type) -> Modelled<Wire> {
        let kind = self.floats(ty)?.kind;
        Ok(self.pick(Shape::Nan(kind)))
    }

    fn with_freedom(
        &mut self,
        op: Op,
        flags: Flags,
        (ty, result): (Type, Wire),
        from: Type,
        operands: &[Wire],
    ) -> Modelled<Wire> {
        let (wish, from) = (self.wish(ty)?, self.floats(from)?.kind);
        let mut floats = self.floats(ty)?;
        // The sign of a zero operand shows only in that of a zero result, but for `x / 0` and `copysign(x, 0)`.
        let mut zeros = vec![floats.is_zero(result)];
        if matches!(op, Op::Float(FloatOp::Div | FloatOp::CopySign)) {
            zeros.push(floats.is_zero(operands[1]));
        }
        let has_zero = self.circuit.any(zeros);
        let result = self.with_free_sign(result, ty, flags, has_zero, wish)?;
        if !op.is_float_math() {
            return Ok(result);
        }
        let mut floats = self.floats(ty)?;
        let nan = floats.allowed_nan(wish, operands, from, op == Op::Float(FloatOp::Canonicalize));
        Ok(floats.gate(FloatGate::WithNan, &[result, nan]))
    }

    /// Under `nsz`, the value takes the sign of `wish` where `has_zero` holds.
    fn with_free_sign(
        &mut self,
        value: Wire,
        ty: Type,
        flags: Flags,
        has_zero: Wire,
        wish: Wire,
    ) -> Modelled<Wire> {
        let mut floats = self.floats(ty)?;
        if !flags.contains(Flags::NSZ) || floats.is_real() {
            return Ok(value);
        }
        let is_negative = floats.is_negative(wish);
        let signed = floats.with_sign(value, is_negative);
        Ok(self.circuit.either(has_zero, signed, value))
    }

    /// `result`, or poison if one of `seen` is a float that `nnan` or `ninf` rules out.
    fn checked(&mut self, result: Wire, flags: Flags, seen: &[(Type, Wire)]) -> Modelled<Wire> {
        let excluded = FloatClasses::excluded_by(flags);
        let faults = seen.iter().map(|&(ty, wire)| self.is_in_class(wire, ty, excluded));
        let faults = faults.collect::<Modelled<Vec<_>>>()?;
        let is_excluded = self.circuit.any(faults);
        Ok(self.circuit.poison_if(is_excluded, result))
    }
}
