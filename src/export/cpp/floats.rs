//! The constants of a rule that are floats, or are computed from floats.

use super::code::{Expr, Sort};
use super::types::float_names;
use super::{Writer, Written};
use crate::export::idioms::without_splat;
use crate::ir::{CastOp, Flags, Float, FloatClasses, FloatKind, FloatOp, IntOp, Op};
use crate::rules::{ScalarType, TermId, TermKind, TypeId};

/// The words of `nofpclass`, each with its name in `FPClassTest`.
const CLASSES: &str = "all:AllFlags nan:Nan snan:SNan qnan:QNan inf:Inf ninf:NegInf pinf:PosInf norm:Normal nnorm:NegNormal \
    pnorm:PosNormal sub:Subnormal nsub:NegSubnormal psub:PosSubnormal zero:Zero nzero:NegZero pzero:PosZero";

impl Writer<'_> {
    fn semantics(&mut self, ty: TypeId) -> Written<String> {
        Ok(match self.rule.types[ty] {
            ScalarType::Float(Some(kind), _) => format!("APFloat::{}()", float_names(kind).1),
            _ => format!("{}->getScalarType()->getFltSemantics()", self.matched_type(ty)?),
        })
    }

    /// A constant set of classes as an `FPClassTest`.
    pub(super) fn classes(&mut self, id: TermId) -> Written<String> {
        let known = self.closed[id].and_then(|lane| u16::try_from(lane.value()?.unsigned()).ok());
        if let Some(classes) = known.and_then(FloatClasses::from_bits).filter(|classes| !classes.is_empty()) {
            let name =
                |word| CLASSES.split(' ').find_map(|entry| entry.strip_prefix(word)?.strip_prefix(':'));
            return Ok(
                Vec::from_iter(classes.words().filter_map(name).map(|name| format!("fc{name}"))).join(" | ")
            );
        }
        let value = self.int(id)?;
        self.require(Expr::test(format!("{}ule(fcAllFlags)", value.receiver())));
        Ok(format!("FPClassTest({}getZExtValue())", value.receiver()))
    }

    /// A constant of four bits as the predicate of an `fcmp`.
    pub(super) fn float_predicate(&mut self, id: TermId) -> Written<String> {
        let value = self.constant(id)?;
        let is_symbolic = matches!(self.rule.terms[without_splat(self.rule, id)].kind, TermKind::Symbolic(_));
        Ok(match value.sort {
            Sort::Number if self.closed[id].is_some() => value.text,
            Sort::Number if is_symbolic => value.text.replace("unsigned(", "").replace(')', ""),
            Sort::Number => format!("FCmpInst::Predicate({})", value.text),
            _ => format!("FCmpInst::Predicate({}getZExtValue())", value.receiver()),
        })
    }

    pub(super) fn float_constant(&mut self, id: TermId) -> Written<Expr> {
        let term = &self.rule.terms[id];
        let (op, flags, operands) = match term.kind {
            TermKind::FloatLiteral(value) => return self.float_literal(value, term.ty),
            TermKind::Operation { flags, ref operands, .. } if let Some(op) = term.op() => {
                (op, flags, operands)
            }
            _ => return self.unknown(id),
        };
        let mut result = self.float_operation(id, op, operands)?;
        let tests = [(Flags::NNAN, "isNaN"), (Flags::NINF, "isInfinity")];
        for (_, test) in tests.into_iter().filter(|(flag, _)| flags.contains(*flag)) {
            // The result is a NaN if an operand is, except for these.
            let asks_operands = test != "isNaN"
                || result.sort != Sort::Float
                || matches!(op, Op::Int(_) | Op::Float(FloatOp::CopySign));
            let mut floats = Vec::new();
            for &operand in operands.iter().filter(|_| asks_operands) {
                floats.push(self.constant(operand)?);
            }
            if result.sort == Sort::Float {
                result = self.named(result);
                floats.push(result.clone());
            }
            for float in floats.iter().filter(|value| value.sort == Sort::Float) {
                self.require(Expr::test(format!("!{}{test}()", float.receiver())));
            }
        }
        if flags.contains(Flags::NNEG) { self.unknown(id) } else { Ok(result) }
    }

    fn float_literal(&mut self, value: Float, ty: TypeId) -> Written<Expr> {
        let (semantics, number) = (self.semantics(ty)?, value.to_f64());
        let kinds =
            Vec::from_iter(FloatKind::MODELLED.into_iter().filter(|&kind| value.exactly_as(kind).is_some()));
        if kinds.len() < FloatKind::MODELLED.len()
            && matches!(self.rule.types[ty], ScalarType::Float(None, _))
        {
            let own = self.matched_type(ty)?;
            let tests = kinds
                .iter()
                .map(|&kind| Expr::test(format!("{own}->getScalarType()->is{}Ty()", float_names(kind).0)));
            self.require(Expr::joined(tests.collect(), "||"));
        }
        let text = match number {
            _ if number.is_nan() => format!("APFloat::getQNaN({semantics})"),
            _ if number.is_infinite() => {
                format!("APFloat::getInf({semantics}, /*Negative=*/{})", number < 0.0)
            }
            _ => format!("toFloat(APFloat({number:?}), {semantics})"),
        };
        Ok(Expr::atom(Sort::Float, text))
    }

    fn float_operation(&mut self, id: TermId, op: Op, operands: &[TermId]) -> Written<Expr> {
        use FloatOp::*;
        let (ty, first, last) = (self.rule.terms[id].ty, operands[0], operands[operands.len() - 1]);
        let (a, b) = (self.constant(first)?, self.constant(last)?);
        let float = |text: String| Expr::atom(Sort::Float, text);
        let rounded = |mode: &str| float(format!("toIntegral({}, RoundingMode::{mode})", a.text));
        Ok(match op {
            Op::Int(IntOp::Select) => {
                let (condition, yes) = (self.truth(first)?, self.constant(operands[1])?);
                Expr::compound(
                    Sort::Float,
                    format!("{} ? {} : {}", condition.operand(), yes.operand(), b.operand()),
                )
            }
            Op::FCmp(_) => {
                let (predicate, left) = (self.float_predicate(first)?, self.constant(operands[1])?);
                Expr::test(format!("FCmpInst::compare({}, {}, {predicate})", left.text, b.text))
            }
            Op::IsFpClass => {
                let classes = self.classes(last)?;
                Expr::relation(&format!("({}classify() & ({classes}))", a.receiver()), "!=", "fcNone")
            }
            Op::Float(Neg) => float(format!("neg({})", a.text)),
            Op::Float(Abs) => float(format!("llvm::abs({})", a.text)),
            Op::Float(CopySign) => float(format!("APFloat::copySign({}, {})", a.text, b.text)),
            Op::Float(Add) => Expr::infix(Sort::Float, &a, "+", &b),
            Op::Float(Sub) => Expr::infix(Sort::Float, &a, "-", &b),
            Op::Float(Mul) => Expr::infix(Sort::Float, &a, "*", &b),
            Op::Float(Div) => Expr::infix(Sort::Float, &a, "/", &b),
            // A rule does not apply where arithmetic on constants meets a NaN, and only there do these differ.
            Op::Float(MinNum | Minimum | MinimumNum) => float(format!("minimum({}, {})", a.text, b.text)),
            Op::Float(MaxNum | Maximum | MaximumNum) => float(format!("maximum({}, {})", a.text, b.text)),
            Op::Float(Floor) => rounded("TowardNegative"),
            Op::Float(Ceil) => rounded("TowardPositive"),
            Op::Float(Trunc) => rounded("TowardZero"),
            Op::Float(Round) => rounded("NearestTiesToAway"),
            Op::Float(RoundEven | Rint | NearbyInt) => rounded("NearestTiesToEven"),
            Op::Float(Ldexp) => float(format!("scaled({}, {})", a.text, self.int(last)?.text)),
            Op::Cast(CastOp::FpTrunc | CastOp::FpExt) => {
                float(format!("toFloat({}, {})", a.text, self.semantics(ty)?))
            }
            Op::Cast(cast @ (CastOp::SiToFp | CastOp::UiToFp)) => {
                let (integer, semantics) = (self.int(first)?, self.semantics(ty)?);
                float(format!(
                    "fromInteger({}, /*IsSigned=*/{}, {semantics})",
                    integer.text,
                    cast == CastOp::SiToFp
                ))
            }
            Op::Cast(cast @ (CastOp::FpToSi | CastOp::FpToUi)) => {
                let call = format!(
                    "toInteger({}, /*IsSigned=*/{}, {})",
                    a.text,
                    cast == CastOp::FpToSi,
                    self.width(ty)?
                );
                let name = self.declare("std::optional<APInt> ", "IntC", &call);
                self.require(Expr::test(&name));
                Expr::atom(Sort::Int, format!("*{name}"))
            }
            Op::Cast(CastOp::BitCast) => {
                let bits = if a.sort == Sort::Float {
                    a.member(Sort::Int, "bitcastToAPInt()")
                } else {
                    self.int(first)?
                };
                match self.rule.types[ty] {
                    ScalarType::Float(..) => {
                        float(format!("APFloat({}, {})", self.semantics(ty)?, bits.text))
                    }
                    _ => bits,
                }
            }
            _ => return self.unknown(id),
        })
    }
}
