//! The constants that a rule computes, as `APInt`s and plain numbers.
//!
//! A rule does not apply where any of its constants is poison, traps or does not fit. Each such case becomes a check,
//! which comes before the expression is first evaluated.

use super::code::{Expr, Sort};
use super::tree::Role;
use super::{MAX_EXPRESSION_BYTES, Writer, Written};
use crate::export::idioms::{BIT_WIDTH, Holes, LOG2, constant_idiom, holes_of, without_splat};
use crate::ir::{Arithmetic, Bits, Flags, FloatPredicate, IntOp, Predicate};
use crate::rules::{Operator, Printer, ScalarType, TermId, TermKind, TypeId, Width, literal_fits};

/// A longer expression gets a name.
const MAX_INLINE_BYTES: usize = 60;

impl Writer<'_> {
    /// Compares the constants that the pattern has bound with those that the rule wants there.
    pub(super) fn check_constants(&mut self) -> Written<()> {
        for index in 0..self.tree.places.len() {
            let id = self.tree.places[index].term;
            let is_first = self.tree.places[..index].iter().all(|place| place.term != id);
            let Some(found) = self.bound_constant(index) else { continue };
            if !(is_first && matches!(self.rule.terms[id].kind, TermKind::Symbolic(_))) {
                let wanted = self.constant(id)?;
                let is_equal = match found.sort {
                    Sort::Float => Expr::test(format!("{}bitwiseIsEqual({})", found.receiver(), wanted.text)),
                    _ => self.compare(Predicate::Eq, found, wanted, self.rule.terms[id].ty)?,
                };
                self.require(is_equal);
            }
        }
        Ok(())
    }

    /// The proof assumes that every constant exists, also one that nothing has needed so far.
    pub(super) fn compute_other_constants(&mut self) -> Written<()> {
        let rule = self.rule;
        let is_part = |id| rule.terms.values().any(|user| user.is_constant && user.operands().contains(&id));
        for (id, term) in &rule.terms {
            let is_tested = self.tree.first(id).is_some_and(|place| matches!(place.role, Role::Literal(_)));
            if term.is_constant && !is_tested && !is_part(id) {
                self.constant(id)?;
            }
        }
        Ok(())
    }

    fn bound_constant(&self, index: usize) -> Option<Expr> {
        let place = &self.tree.places[index];
        match &place.role {
            Role::Constant(name) if place.is_float(self.rule) => {
                Some(Expr::atom(Sort::Float, format!("*{name}")))
            }
            Role::Constant(name) => Some(Expr::atom(Sort::Int, format!("*{name}"))),
            Role::Predicate(name) => Some(Expr::atom(Sort::Number, format!("unsigned({name})"))),
            _ => None,
        }
    }

    pub(super) fn unknown<T>(&self, id: TermId) -> Written<T> {
        Err(format!("there is no C++ for `{}`", Printer::new(self.rule).expression(id)))
    }

    pub(super) fn constant(&mut self, id: TermId) -> Written<Expr> {
        let id = without_splat(self.rule, id);
        if let Some(known) = &self.constants[id] {
            return Ok(known.clone());
        }
        let mut value = self.compute(id)?;
        let is_shared =
            self.rule.terms.values().flat_map(|user| user.operands()).filter(|&&it| it == id).count() > 1;
        let deserves_name =
            value.text.len() > MAX_INLINE_BYTES || (is_shared && self.rule.terms[id].operator().is_some());
        if value.text.len() > MAX_EXPRESSION_BYTES {
            return Err("it is too large once its macros are expanded".into());
        } else if deserves_name && matches!(value.sort, Sort::Int | Sort::Float) {
            value = self.named(value);
        }
        Ok(self.constants[id].insert(value).clone())
    }

    pub(super) fn named(&mut self, value: Expr) -> Expr {
        if value.text.trim_start_matches('*').chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return value;
        }
        let ty = if value.sort == Sort::Float { "APFloat " } else { "APInt " };
        Expr::atom(value.sort, self.declare(ty, "NewC", &value.text))
    }

    /// A constant as an `APInt`.
    pub(super) fn int(&mut self, id: TermId) -> Written<Expr> {
        let value = self.constant(id)?;
        self.as_int(value, self.rule.terms[id].ty)
    }

    fn as_int(&mut self, value: Expr, ty: TypeId) -> Written<Expr> {
        Ok(match value.sort {
            Sort::Number | Sort::Truth => {
                Expr::atom(Sort::Int, format!("APInt({}, {})", self.width(ty)?, value.text))
            }
            _ => value,
        })
    }

    /// A constant of one bit as a `bool`.
    pub(super) fn truth(&mut self, id: TermId) -> Written<Expr> {
        let value = self.constant(id)?;
        Ok(match value.sort {
            Sort::Truth => value,
            Sort::Number => Expr::relation(&value.operand(), "!=", "0"),
            _ => Expr::test(format!("{}isOne()", value.receiver())),
        })
    }

    fn fixed_width(&self, ty: TypeId) -> Option<u32> {
        if let ScalarType::Int(Width::Fixed(bits)) = self.rule.types[ty] { Some(bits) } else { None }
    }

    /// Whether the integers of `ty` are predicates of `fcmp`.
    fn is_predicate(&self, ty: TypeId) -> bool {
        self.fixed_width(ty) == Some(FloatPredicate::WIDTH)
            && self.rule.terms.values().any(|term| term.operator() == Some(Operator::FCmp))
    }

    fn compute(&mut self, id: TermId) -> Written<Expr> {
        let (rule, term) = (self.rule, &self.rule.terms[id]);
        if let Some(bits) =
            self.closed[id].and_then(|lane| lane.value()).filter(|_| self.fixed_width(term.ty).is_some())
        {
            return self.known_integer(bits, term.ty);
        } else if holes_of(rule, id, BIT_WIDTH).is_some() {
            return Ok(Expr::atom(Sort::Number, self.width(term.ty)?));
        } else if let Some(&[(_, operand)]) = holes_of(rule, id, LOG2).as_deref()
            && self.nonzero.contains(&operand)
        {
            return Ok(self.int(operand)?.member(Sort::Number, "logBase2()"));
        } else if let Some((idiom, holes)) = constant_idiom(rule, id) {
            return Ok(Expr::atom(Sort::Int, self.fill(idiom.code, &holes, term.ty)?));
        }
        match term.kind {
            TermKind::Symbolic(_) => {
                let first = self.tree.places.iter().position(|place| place.term == id);
                first.and_then(|index| self.bound_constant(index)).map_or_else(|| self.unknown(id), Ok)
            }
            TermKind::Literal(value) => self.literal(value, term.ty),
            TermKind::WidthOf(of) => {
                let width = self.width(of)?;
                if of != term.ty && self.fixed_width(term.ty).is_none_or(|bits| bits < u8::BITS) {
                    let own = self.width(term.ty)?;
                    self.require(Expr::test(format!("isUIntN({own}, {width})")));
                }
                Ok(Expr::atom(Sort::Number, width))
            }
            TermKind::Converted(operand) => {
                let (value, width) = (self.int(operand)?, self.width(term.ty)?);
                self.require(Expr::test(format!("{}isIntN({width})", value.receiver())));
                Ok(value.member(Sort::Int, &format!("zextOrTrunc({width})")))
            }
            TermKind::Operation { op, flags, ref operands, .. }
                if let Some(op) =
                    op.as_int().filter(|_| !matches!(rule.types[term.ty], ScalarType::Float(..))) =>
            {
                self.check_domain(id, op, flags, operands)?;
                self.integer_operation(id, op, operands)
            }
            _ => self.float_constant(id),
        }
    }

    fn known_integer(&mut self, bits: Bits, ty: TypeId) -> Written<Expr> {
        if bits.width() == 1 {
            return Ok(Expr::test(bits.to_string()));
        } else if self.is_predicate(ty) {
            let name = FloatPredicate::from_outcomes(bits.unsigned() as u8).name().to_ascii_uppercase();
            return Ok(Expr::atom(Sort::Number, format!("FCmpInst::FCMP_{name}")));
        }
        self.literal(i32::try_from(bits.unsigned()).map_or(bits.signed(), i128::from), ty)
    }

    fn literal(&mut self, value: i128, ty: TypeId) -> Written<Expr> {
        let width = self.width(ty)?;
        let least = (1..=Bits::MAX_WIDTH).find(|&bits| literal_fits(value, bits)).unwrap_or(Bits::MAX_WIDTH);
        if least > 1 && self.fixed_width(ty).is_none() {
            self.require(Expr::relation(&width, ">=", &least.to_string()));
        }
        Ok(match i32::try_from(value) {
            Ok(0..) => Expr::atom(Sort::Number, value.to_string()),
            Ok(-1) => Expr::atom(Sort::Int, format!("APInt::getAllOnes({width})")),
            Ok(_) => Expr::atom(Sort::Int, format!("APInt({width}, {value}, /*isSigned=*/true)")),
            Err(_) => Expr::atom(Sort::Int, format!("APInt({width}, \"{value}\", 10)")),
        })
    }

    /// The code of an idiom at the type `ty`, with its holes filled.
    pub(super) fn fill(&mut self, code: &str, holes: &Holes, ty: TypeId) -> Written<String> {
        let mut text = code.to_owned();
        for &(letter, id) in holes {
            let filling = match letter {
                'c' => {
                    let value = self.int(id)?;
                    text = text.replace("{c}.", &value.receiver());
                    value.text
                }
                'n' => match (self.constant(id)?, self.width(ty)?) {
                    (value, width) if value.sort == Sort::Number => {
                        format!("std::min<unsigned>({}, {width})", value.text)
                    }
                    (_, width) => format!("{}getLimitedValue({width})", self.int(id)?.receiver()),
                },
                'k' => self.classes(id)?,
                _ => self.value(id)?,
            };
            text = text.replace(&format!("{{{letter}}}"), &filling);
        }
        Ok(if text.contains("{W}") { text.replace("{W}", &self.width(ty)?) } else { text })
    }

    /// Checks that an operation on integers neither traps nor is poison.
    fn check_domain(&mut self, id: TermId, op: IntOp, flags: Flags, operands: &[TermId]) -> Written<()> {
        use IntOp::*;
        if flags.is_empty() && !op.is_division() && !op.is_shift() {
            return Ok(());
        }
        let (ty, last) = (self.rule.terms[id].ty, operands[operands.len() - 1]);
        let (a, b, width) = (self.int(operands[0])?, self.int(last)?, self.width(ty)?);
        let (on_a, on_b) = (a.receiver(), b.receiver());
        let is_known = |wanted: fn(i128) -> bool| matches!(self.rule.terms[without_splat(self.rule, last)].kind, TermKind::Literal(value) if wanted(value));
        if op.is_shift() {
            let amount = self.constant(last)?;
            let is_within = self.compare(Predicate::Ult, amount, Expr::atom(Sort::Number, &width), ty)?;
            self.require(is_within);
        } else if op.is_division() && !is_known(|value| value != 0) {
            self.require(Expr::test(format!("!{on_b}isZero()")));
        }
        if matches!(op, SDiv | SRem) {
            let faults = [format!("{on_a}isMinSignedValue()"), format!("{on_b}isAllOnes()")];
            self.require(Expr::joined(faults.map(Expr::test).into(), "&&").negated());
        }
        for flag in flags.iter() {
            let sign = if flag == Flags::NUW { 'u' } else { 's' };
            self.require(match (op, flag) {
                (Add | Sub | Mul | Shl, _) => {
                    Expr::test(format!("!overflows(&APInt::{sign}{}_ov, {}, {})", op.name(), a.text, b.text))
                }
                (Trunc, Flags::NUW) => Expr::test(format!("{on_a}isIntN({width})")),
                (Trunc, _) => Expr::test(format!("{on_a}isSignedIntN({width})")),
                (UDiv, _) => Expr::test(format!("{on_a}urem({}).isZero()", b.text)),
                (SDiv, _) => Expr::test(format!("{on_a}srem({}).isZero()", b.text)),
                (LShr | AShr, _) => Expr::test(format!("{on_b}ule({on_a}countr_zero())")),
                (Or, _) => Expr::test(format!("!{on_a}intersects({})", b.text)),
                (ZExt, _) => Expr::test(format!("!{on_a}isNegative()")),
                (ICmp(_), _) => {
                    Expr::relation(&format!("{on_a}isNegative()"), "==", &format!("{on_b}isNegative()"))
                }
                (Abs, _) => Expr::test(format!("!{on_a}isMinSignedValue()")),
                (Ctlz | Cttz, _) => Expr::test(format!("!{on_a}isZero()")),
                _ => return self.unknown(id),
            });
        }
        Ok(())
    }

    fn integer_operation(&mut self, id: TermId, op: IntOp, operands: &[TermId]) -> Written<Expr> {
        use IntOp::*;
        let (ty, first, last) = (self.rule.terms[id].ty, operands[0], operands[operands.len() - 1]);
        let (a, b) = (self.constant(first)?, self.constant(last)?);
        if let Some(shorter) = self.without_apint(id, op, &a, &b)? {
            return Ok(shorter);
        }
        let (x, y) = (self.int(first)?, self.int(last)?);
        // An `APInt` takes a plain number on its right.
        let right = if b.sort == Sort::Number { &b } else { &y };
        Ok(match op {
            ICmp(predicate) => self.compare(predicate, a, b, self.rule.terms[first].ty)?,
            Select => {
                let (condition, yes) = (self.truth(first)?, self.int(operands[1])?);
                Expr::compound(
                    Sort::Int,
                    format!("{} ? {} : {}", condition.operand(), yes.operand(), y.operand()),
                )
            }
            Xor if holes_of(self.rule, last, "-1").is_some() => {
                Expr::compound(Sort::Int, format!("~{}", x.operand()))
            }
            Sub if a.text == "0" => Expr::compound(Sort::Int, format!("-{}", y.operand())),
            Add | Sub | Mul | And | Or | Xor => Expr::infix(Sort::Int, &x, operator(op), right),
            Shl | LShr | AShr => x.member(Sort::Int, &format!("{}({})", op.name(), right.text)),
            UDiv | SDiv | URem | SRem | UAddSat | SAddSat | USubSat | SSubSat | UShlSat | SShlSat => {
                x.member(Sort::Int, &format!("{}({})", op.name().replace('.', "_"), y.text))
            }
            UMin | UMax | SMin | SMax => {
                Expr::atom(Sort::Int, format!("APIntOps::{}({}, {})", op.name(), x.text, y.text))
            }
            Trunc | ZExt | SExt => x.member(Sort::Int, &format!("{}({})", op.name(), self.width(ty)?)),
            Abs => x.member(Sort::Int, "abs()"),
            BSwap => x.member(Sort::Int, "byteSwap()"),
            BitReverse => x.member(Sort::Int, "reverseBits()"),
            CtPop => x.member(Sort::Number, "popcount()"),
            Ctlz => x.member(Sort::Number, "countl_zero()"),
            Cttz => x.member(Sort::Number, "countr_zero()"),
            Overflows(arithmetic) => Expr::test(format!(
                "overflows(&APInt::{}, {}, {})",
                overflow_test(arithmetic),
                x.text,
                y.text
            )),
            _ => return self.unknown(id),
        })
    }

    /// The operation on `bool`s or on `unsigned`s, where that gives the same. `a` and `b` are its first and last operand.
    fn without_apint(&mut self, id: TermId, op: IntOp, a: &Expr, b: &Expr) -> Written<Option<Expr>> {
        use IntOp::*;
        let (rule, term) = (self.rule, &self.rule.terms[id]);
        let is_width = |id| {
            matches!(rule.terms[without_splat(rule, id)].kind, TermKind::WidthOf(_))
                || holes_of(rule, id, BIT_WIDTH).is_some()
        };
        Ok(Some(match (op, a.sort, b.sort) {
            (And | Or, Sort::Truth, Sort::Truth) => {
                Expr::joined(vec![a.clone(), b.clone()], &operator(op).repeat(2))
            }
            (Xor, Sort::Truth, Sort::Truth) if b.text == "true" => a.negated(),
            (And | Or | Xor, Sort::Number, Sort::Number) => Expr::infix(Sort::Number, a, operator(op), b),
            (Sub, Sort::Number, _) if b.text == "1" && is_width(term.operands()[0]) => {
                Expr::infix(Sort::Number, a, "-", b)
            }
            (Add | Sub | Mul | UDiv | URem, Sort::Number, Sort::Number)
                if self.fixed_width(term.ty) == Some(u32::BITS) =>
            {
                Expr::infix(Sort::Number, a, operator(op), b)
            }
            (Select, _, Sort::Number) if self.is_predicate(term.ty) => {
                let (condition, yes) = (self.truth(term.operands()[0])?, self.constant(term.operands()[1])?);
                if yes.sort != Sort::Number {
                    return Ok(None);
                }
                Expr::compound(
                    Sort::Number,
                    format!("{} ? {} : {}", condition.operand(), yes.operand(), b.operand()),
                )
            }
            _ => return Ok(None),
        }))
    }

    /// Compares two integers of the type `ty`.
    fn compare(&mut self, predicate: Predicate, a: Expr, b: Expr, ty: TypeId) -> Written<Expr> {
        use Predicate::*;
        let sign = ["==", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="][predicate as usize];
        let is_plain = a.sort == b.sort
            && (a.sort == Sort::Number || (a.sort == Sort::Truth && predicate.is_equality()));
        if is_plain && !predicate.is_signed() {
            return Ok(Expr::relation(&a.operand(), sign, &b.operand()));
        } else if a.sort == Sort::Number && b.sort == Sort::Int {
            return self.compare(predicate.swapped(), b, a, ty);
        }
        let a = self.as_int(a, ty)?;
        let signs = [
            (Slt, "isNegative"),
            (Sge, "isNonNegative"),
            (Sgt, "isStrictlyPositive"),
            (Sle, "isNonPositive"),
        ];
        if let Some((_, test)) = signs.iter().find(|(own, _)| *own == predicate && b.text == "0") {
            return Ok(Expr::test(format!("{}{test}()", a.receiver())));
        }
        // A plain number is unsigned, whatever its top bit at this width is.
        let b = if predicate.is_signed() || b.sort == Sort::Truth { self.as_int(b, ty)? } else { b };
        let call = |predicate: Predicate| format!("{}{}({})", a.receiver(), predicate.name(), b.text);
        Ok(match predicate {
            Eq | Ne => Expr::relation(&a.operand(), sign, &b.operand()),
            _ => Expr::test(call(predicate)).with_opposite(call(predicate.inverse())),
        })
    }
}

fn operator(op: IntOp) -> &'static str {
    let found = crate::rules::INTEGER_OPERATORS.iter().find(|(_, own)| *own == op);
    found.expect("C++ and the rule language have the same signs for these").0
}

fn overflow_test(arithmetic: Arithmetic) -> String {
    IntOp::Overflows(arithmetic).name().replace(".overflows", "_ov")
}
