//! The calls of `IRBuilder` that make a replacement, with the flags that the rule gives it.

use super::code::{Line, Sort, fast_math_bits, flag_test};
use super::tree::ROOT;
use super::{Writer, Written, intrinsic_id, llvm_name, predicate_name};
use crate::driver::apply::{arithmetic, operations};
use crate::export::idioms::{holes_of, is_matched};
use crate::ir::{CastOp, Flags, FloatOp, IntOp, Op};
use crate::rules::{Operator, ScalarType, TermId, TermKind};

impl Writer<'_> {
    pub(super) fn build_replacement(&mut self) -> Written<()> {
        let (rule, id) = (self.rule, self.rule.replacement);
        if id == rule.pattern || operations(rule, id).contains(&rule.pattern) {
            return Err("its replacement has the root of its pattern in it".into());
        }
        let is_new = operations(rule, id).contains(&id) && !is_matched(rule, id);
        let result = if is_new { self.operation(id)? } else { self.value(id)? };
        self.building.push(Line::Statement(format!("return {result}")));
        Ok(())
    }

    /// A term as a `Value *`. An operation that the pattern does not have is built.
    pub(super) fn value(&mut self, id: TermId) -> Written<String> {
        let term = &self.rule.terms[id];
        Ok(match term.kind {
            _ if let Some(built) = &self.built[id] => built.clone(),
            TermKind::Poison => format!("PoisonValue::get({})", self.type_of(id)?),
            TermKind::Null => format!("Constant::getNullValue({})", self.type_of(id)?),
            _ if term.is_constant => {
                let (value, ty) = (self.constant(id)?, self.type_of(id)?);
                match value.sort {
                    Sort::Float => format!("ConstantFP::get({ty}, {})", value.text),
                    Sort::Truth => format!("ConstantInt::getBool({ty}, {})", value.text),
                    _ if holes_of(self.rule, id, "-1").is_some() => {
                        format!("Constant::getAllOnesValue({ty})")
                    }
                    _ => format!("ConstantInt::get({ty}, {})", value.text),
                }
            }
            _ if let Some(place) = self.tree.first(id) => place.name.clone(),
            _ => {
                let call = self.operation(id)?;
                let stem = crate::export::names::Names::default()
                    .local(term.operator().map_or("op", Operator::name));
                let name = self.names.unique(&format!("New{stem}"));
                self.building.push(Line::Statement(format!("Value *{name} = {call}")));
                self.built[id].insert(name).clone()
            }
        })
    }

    /// The operations of the pattern that are marked with `...`.
    fn marked(&mut self) -> Written<Vec<String>> {
        let rule = self.rule;
        let marked = operations(rule, rule.pattern).into_iter().filter(|&id| rule.terms[id].shares_flags());
        marked.map(|id| self.value(id)).collect()
    }

    /// Whether the new operation `id` has `flag`, as an expression. None if it never does.
    fn flag(&mut self, id: TermId, flag: Flags) -> Written<Option<String>> {
        let TermKind::Operation { flags, shares_flags, .. } = self.rule.terms[id].kind else {
            return Ok(None);
        };
        Ok(if flags.contains(flag) {
            Some("true".into())
        } else if shares_flags && self.rule.shareable_flags().contains(flag) {
            Some(
                Vec::from_iter(self.marked()?.iter().map(|name| format!("{}({name})", flag_test(flag))))
                    .join(" && "),
            )
        } else {
            None
        })
    }

    /// The arguments for these flags, each with the name of its parameter. There are none if no flag can be set.
    fn flag_arguments(&mut self, id: TermId, parameters: &[(Flags, &str)]) -> Written<Vec<String>> {
        let flags = parameters.iter().map(|&(flag, _)| self.flag(id, flag)).collect::<Written<Vec<_>>>()?;
        if flags.iter().all(Option::is_none) {
            return Ok(Vec::new());
        }
        let argument = |((_, name), flag): (&(Flags, &str), Option<String>)| {
            format!("/*{name}=*/{}", flag.unwrap_or("false".into()))
        };
        Ok(parameters.iter().zip(flags).map(argument).collect())
    }

    /// The fast-math flags of a new operation: its own, the shared ones, and those that it inherits.
    fn fast_math(&mut self, id: TermId, op: Op) -> Written<Option<String>> {
        let (rule, mut parts) = (self.rule, Vec::new());
        let TermKind::Operation { flags, shares_flags, .. } = rule.terms[id].kind else { return Ok(None) };
        let common =
            |names: &[String], bits: String| format!("commonFlags({{{}}}, {bits})", names.join(", "));
        if flags.intersects(Flags::FAST) {
            parts.push(format!("fastMath({})", fast_math_bits(flags)));
        }
        let shared = if shares_flags { rule.shareable_flags() & Flags::FAST } else { Flags::empty() };
        let marked = self.marked()?;
        if !shared.is_empty() {
            parts.push(common(&marked, fast_math_bits(shared)));
        }
        let arithmetic =
            arithmetic(rule).into_iter().map(|id| self.value(id)).collect::<Written<Vec<_>>>()?;
        if matches!(op, Op::Float(_) | Op::FCmp(_)) && !arithmetic.is_empty() {
            parts.push(common(&arithmetic, fast_math_bits(Flags::REWRITES)));
        }
        let may_be_float =
            matches!(rule.types[rule.terms[id].ty], ScalarType::Float(..) | ScalarType::Any(_));
        let root_has_flags =
            rule.terms[rule.pattern].op().is_some_and(|root| root.allowed_flags().intersects(Flags::FAST));
        let most = op.flags_about_result(Flags::FAST);
        let is_covered = shared.contains(most) && marked == [ROOT];
        if id == rule.replacement && may_be_float && root_has_flags && !most.is_empty() && !is_covered {
            let without_nnan = op.flags_about_result(Flags::FAST - Flags::NNAN);
            let bits = match without_nnan == most - Flags::NNAN {
                true => fast_math_bits(most),
                false => {
                    format!("I.hasNoNaNs() ? {} : {}", fast_math_bits(most), fast_math_bits(without_nnan))
                }
            };
            parts.push(common(&[ROOT.into()], bits));
        }
        Ok(match &parts[..] {
            [] => None,
            [first, rest @ ..] => {
                let name = self.names.unique("Flags");
                self.building.push(Line::Statement(format!("FMF {name} = {first}")));
                self.building.extend(rest.iter().map(|part| Line::Statement(format!("{name} |= {part}"))));
                Some(name)
            }
        })
    }

    /// The call that makes a new operation, after the statements that make its operands.
    fn operation(&mut self, id: TermId) -> Written<String> {
        use IntOp::*;
        let (rule, term) = (self.rule, &self.rule.terms[id]);
        let (Some(operator), Some(op)) = (term.operator(), term.op()) else { return self.unknown(id) };
        let mut arguments = Vec::new();
        for (position, &operand) in term.operands().iter().enumerate() {
            arguments.push(match (op, position) {
                (Op::FCmp(_), 0) => self.float_predicate(operand)?,
                (Op::IsFpClass, 1) => format!("Builder.getInt32({})", self.classes(operand)?),
                _ => self.value(operand)?,
            });
        }
        if op.is_cast() {
            arguments.push(self.type_of(id)?);
        }
        let takes_fast_math = op.allowed_flags().intersects(Flags::FAST)
            && !matches!(rule.types[term.ty], ScalarType::Int(_) if op.as_int().is_some());
        let fast_math = if takes_fast_math { self.fast_math(id, op)? } else { None };
        if let Some(intrinsic) = intrinsic_id(op) {
            return self.intrinsic(id, op, &intrinsic, arguments, fast_math);
        }
        let flags = match op {
            Op::Int(Add | Sub | Mul | Shl) => {
                self.flag_arguments(id, &[(Flags::NUW, "HasNUW"), (Flags::NSW, "HasNSW")])?
            }
            Op::Int(Trunc) => self.flag_arguments(id, &[(Flags::NUW, "IsNUW"), (Flags::NSW, "IsNSW")])?,
            Op::Int(UDiv | SDiv | LShr | AShr) => self.flag_arguments(id, &[(Flags::EXACT, "isExact")])?,
            Op::Int(Or) => self.flag_arguments(id, &[(Flags::DISJOINT, "IsDisjoint")])?,
            Op::Int(ZExt) | Op::Cast(CastOp::UiToFp) => {
                self.flag_arguments(id, &[(Flags::NNEG, "IsNonNeg")])?
            }
            Op::Gep(_) => {
                let flags = self.flag_arguments(
                    id,
                    &[(Flags::INBOUNDS, "InBounds"), (Flags::NUSW, "NUSW"), (Flags::NUW, "NUW")],
                )?;
                Vec::from_iter((!flags.is_empty()).then(|| format!("gepFlags({})", flags.join(", "))))
            }
            _ => Vec::new(),
        };
        let has_operand =
            |position: usize, literal| holes_of(rule, term.operands()[position], literal).is_some();
        let name = match op {
            Op::Int(ICmp(predicate)) => {
                let call =
                    format!("Builder.CreateICmp({}, {})", predicate_name(predicate), arguments.join(", "));
                return Ok(self
                    .flag(id, Flags::SAMESIGN)?
                    .map_or(call.clone(), |flag| format!("withSameSign({call}, {flag})")));
            }
            Op::Int(Xor) if has_operand(1, "-1") => {
                return Ok(format!("Builder.CreateNot({})", arguments[0]));
            }
            Op::Int(Sub) if has_operand(0, "0") && flags.is_empty() => {
                return Ok(format!("Builder.CreateNeg({})", arguments[1]));
            }
            // The new bits may be anything.
            Op::Int(AnyExt) => "ZExt",
            Op::FCmp(_) => "FCmp",
            _ => llvm_name(operator).map_or_else(|| self.unknown(id), Ok)?,
        };
        arguments.extend((!flags.is_empty()).then(|| format!("\"\", {}", flags.join(", "))));
        let suffix = if fast_math.is_some() { "FMF" } else { "" };
        arguments.extend(fast_math);
        Ok(format!("Builder.Create{name}{suffix}({})", arguments.join(", ")))
    }

    fn intrinsic(
        &mut self,
        id: TermId,
        op: Op,
        name: &str,
        mut arguments: Vec<String>,
        fast_math: Option<String>,
    ) -> Written<String> {
        let argument_flag = op.allowed_flags() - Flags::FAST;
        if !argument_flag.is_empty() {
            arguments.push(format!(
                "Builder.getInt1({})",
                self.flag(id, argument_flag)?.unwrap_or("false".into())
            ));
        }
        let (all, flags) =
            (arguments.join(", "), fast_math.map(|flags| format!(", {flags}")).unwrap_or_default());
        let has_other_types = matches!(
            op,
            Op::Int(IntOp::UCmp | IntOp::SCmp) | Op::Float(FloatOp::Ldexp) | Op::IsFpClass | Op::PtrMask
        );
        let call = match arguments.len() {
            1 => format!("Builder.CreateUnaryIntrinsic({name}, {all}{flags})"),
            2 if !has_other_types => format!("Builder.CreateBinaryIntrinsic({name}, {all}{flags})"),
            _ => format!("Builder.CreateIntrinsic({}, {name}, {{{all}}}{flags})", self.type_of(id)?),
        };
        Ok(if op.is_intrinsic() { call } else { format!("Builder.CreateExtractValue({call}, 1)") })
    }
}
