//! A guard as queries of ValueTracking.
//!
//! What those answer holds unless the value is poison, which is all that the proof of a rule assumes of a guard. They are
//! asked at the root, where the replacement will stand.

use super::code::Expr;
use super::tree::{ROOT, Role};
use super::{Writer, Written, predicate_name};
use crate::driver::apply::{Choices, mentions};
use crate::export::idioms::{Clause, clauses, holes_of, is_matched};
use crate::ir::IntOp;
use crate::rules::{Guard, Hint, Printer, ScalarType, TermId, Width};

impl Writer<'_> {
    pub(super) fn check_guards(&mut self) -> Written<()> {
        for clause in clauses(self.rule, &self.rule.guards) {
            match clause {
                // Its matcher tests that.
                Clause::Other(&Guard::Hint(Hint::Unshared, id))
                    if self
                        .tree
                        .first(id)
                        .is_some_and(|place| place.role == Role::Operation && place.name != ROOT) => {}
                _ => {
                    let test = self.clause(&clause)?;
                    self.require(test);
                }
            }
            if let Clause::Query(_, _, guards) = clause {
                for guard in guards {
                    let holes = if let Guard::Holds(id) = *guard {
                        holes_of(self.rule, id, "(icmp.ne c 0)")
                    } else {
                        None
                    };
                    self.nonzero.extend(holes.into_iter().flatten().map(|(_, constant)| constant));
                }
            }
        }
        self.check_choices()
    }

    fn check_choices(&mut self) -> Written<()> {
        let (choices, mentions) = (Choices::of(self.rule), mentions(self.rule));
        if choices.exposed.is_empty() {
            return Ok(());
        }
        let private = choices
            .exposed
            .iter()
            .map(|&id| Ok(Expr::test(format!("isPrivate({}, {}, I)", self.value(id)?, mentions[id]))));
        let private = Expr::joined(private.collect::<Written<_>>()?, "&&");
        let plain =
            choices.sources.iter().map(|&id| Ok(Expr::test(format!("!hasLatitude({})", self.value(id)?))));
        let plain = Expr::joined(plain.collect::<Written<_>>()?, "&&");
        self.require(if choices.is_certain { private } else { Expr::joined(vec![plain, private], "||") });
        Ok(())
    }

    fn clause(&mut self, clause: &Clause<'_>) -> Written<Expr> {
        match clause {
            Clause::Query(idiom, holes, guards) => {
                let Guard::Holds(id) = guards[0] else { unreachable!("a query is made of terms") };
                // A truncated address may be zero although the pointer is not null.
                let is_whole_address = |&operand: &TermId| {
                    matches!(self.rule.types[self.rule.terms[operand].ty], ScalarType::Int(Width::SizeOf(_)))
                };
                if holes_of(self.rule, id, "(icmp.ne (ptrtoint x) 0)").is_some()
                    && !self.rule.terms[id].operands().iter().all(is_whole_address)
                {
                    return self.unknown(id);
                }
                Ok(Expr::test(self.fill(idiom.code, holes, self.rule.terms[holes[0].1].ty)?))
            }
            Clause::Other(guard) => self.guard(guard),
        }
    }

    fn guard(&mut self, guard: &Guard) -> Written<Expr> {
        let rule = self.rule;
        Ok(match *guard {
            Guard::Holds(id) if rule.terms[id].is_constant => self.truth(id)?,
            Guard::Holds(id) => self.comparison(id)?,
            // The replacement has no poison lane where a constant of the pattern has one.
            Guard::NotPoison(id) | Guard::NotUndef(id) if rule.terms[id].is_constant => Expr::test("true"),
            Guard::NotPoison(id) => {
                Expr::test(format!("isGuaranteedNotToBePoison({}, Q.AC, Q.CxtI, Q.DT)", self.value(id)?))
            }
            Guard::NotUndef(id) => {
                Expr::test(format!("isGuaranteedNotToBeUndef({}, Q.AC, Q.CxtI, Q.DT)", self.value(id)?))
            }
            Guard::NullIsInvalid(id) => {
                let ty = self.matched_type(rule.terms[id].ty)?;
                Expr::test(format!("!NullPointerIsDefined(I.getFunction(), {ty}->getPointerAddressSpace())"))
            }
            Guard::Hint(Hint::Original | Hint::Narrowable, _) => Expr::test("true"),
            Guard::Hint(Hint::Variable, id) => Expr::test(format!("!isa<Constant>({})", self.value(id)?)),
            Guard::Hint(Hint::Unshared, id) => match self.tree.first(id).filter(|_| is_matched(rule, id)) {
                Some(place) if place.role == Role::Operation => {
                    Expr::test(format!("{}hasOneUse()", place.receiver()))
                }
                Some(place) => {
                    let tests = [
                        format!("!isa<Instruction>({})", place.name),
                        format!("{}hasOneUse()", place.receiver()),
                    ];
                    Expr::joined(tests.map(Expr::test).into(), "||")
                }
                None => Expr::test("true"),
            },
            Guard::All(ref guards) => {
                let parts = clauses(rule, guards).into_iter().map(|clause| self.clause(&clause));
                Expr::joined(parts.collect::<Written<_>>()?, "&&")
            }
            Guard::Any(ref guards) => {
                let parts = guards
                    .chunks(1)
                    .flat_map(|guard| clauses(rule, guard))
                    .map(|clause| self.clause(&clause));
                Expr::joined(parts.collect::<Written<_>>()?, "||")
            }
            _ => return Err(format!("LLVM has no query for `{}`", Printer::new(rule).guard(guard))),
        })
    }

    /// A compare of integers that are not both constants.
    fn comparison(&mut self, id: TermId) -> Written<Expr> {
        let rule = self.rule;
        let (Some(IntOp::ICmp(predicate)), &[left, right], false) =
            (rule.terms[id].int_op(), rule.terms[id].operands(), is_matched(rule, id))
        else {
            return self.no_query(id);
        };
        if !matches!(rule.types[rule.terms[left].ty], ScalarType::Int(_)) {
            return self.no_query(id);
        }
        let (name, sides) = (predicate_name(predicate), [left, right]);
        let is_bitwise = |&side: &TermId| {
            matches!(rule.terms[side].int_op(), Some(IntOp::And | IntOp::Or | IntOp::Xor))
                && !rule.terms[side].is_constant
        };
        Ok(if sides.iter().all(|&side| rule.terms[side].is_constant || is_matched(rule, side)) {
            Expr::test(format!("isKnownPredicate({name}, {}, {}, Q)", self.value(left)?, self.value(right)?))
        } else if predicate.is_equality() && sides.iter().any(is_bitwise) {
            let query =
                format!("KnownBits::{}({}, {})", predicate.name(), self.bits(left)?, self.bits(right)?);
            Expr::test(format!("{query}.value_or(false)"))
        } else {
            let is_signed = predicate.is_signed();
            Expr::test(format!(
                "{}.icmp({name}, {})",
                self.range(left, is_signed)?,
                self.range(right, is_signed)?
            ))
        })
    }

    fn no_query<T>(&self, id: TermId) -> Written<T> {
        Err(format!("LLVM has no query for `{}`", Printer::new(self.rule).expression(id)))
    }

    /// The `KnownBits` of an integer. Here and in [`Self::range`] flags are left out, since they only add poison.
    fn bits(&mut self, id: TermId) -> Written<String> {
        use IntOp::*;
        let term = &self.rule.terms[id];
        Ok(match (term.int_op(), term.operands()) {
            _ if term.is_constant => format!("KnownBits::makeConstant({})", self.int(id)?.text),
            _ if is_matched(self.rule, id) => format!("computeKnownBits({}, Q)", self.value(id)?),
            (Some(And), &[a, b]) => format!("({} & {})", self.bits(a)?, self.bits(b)?),
            (Some(Or), &[a, b]) => format!("({} | {})", self.bits(a)?, self.bits(b)?),
            (Some(Xor), &[a, b]) => format!("({} ^ {})", self.bits(a)?, self.bits(b)?),
            (Some(op @ (Add | Sub | Mul | Shl | LShr | AShr)), &[a, b]) => {
                format!("KnownBits::{}({}, {})", op.name(), self.bits(a)?, self.bits(b)?)
            }
            (Some(op @ (Trunc | ZExt | SExt)), &[a]) => {
                format!("{}.{}({})", self.bits(a)?, op.name(), self.width(term.ty)?)
            }
            _ => return self.no_query(id),
        })
    }

    /// The `ConstantRange` of an integer.
    fn range(&mut self, id: TermId, is_signed: bool) -> Written<String> {
        use IntOp::*;
        let term = &self.rule.terms[id];
        if term.is_constant {
            return Ok(format!("ConstantRange({})", self.int(id)?.text));
        } else if is_matched(self.rule, id) {
            return Ok(format!("rangeOf({}, /*ForSigned=*/{is_signed}, Q)", self.value(id)?));
        }
        let (method, is_signed) = match term.int_op() {
            Some(Mul) => ("multiply", is_signed),
            Some(And) => ("binaryAnd", false),
            Some(Or) => ("binaryOr", false),
            Some(Xor) => ("binaryXor", false),
            Some(Trunc) => ("truncate", is_signed),
            Some(ZExt) => ("zeroExtend", false),
            Some(SExt) => ("signExtend", true),
            Some(op @ (Abs | AShr | SMin | SMax)) => (op.name(), true),
            Some(op @ (Add | Sub | Shl | LShr | UMin | UMax | CtPop | Ctlz | Cttz)) => (op.name(), is_signed),
            _ => return self.no_query(id),
        };
        let argument = match *term.operands() {
            [_, second] => self.range(second, is_signed)?,
            _ if term.int_op().is_some_and(IntOp::is_cast) => self.width(term.ty)?,
            _ => String::new(),
        };
        Ok(format!("{}.{method}({argument})", self.range(term.operands()[0], is_signed)?))
    }
}
