//! Prints a rule as a pair of `@src` and `@tgt` functions, which Alive2 reads.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use cranelift_entity::SecondaryMap;

use super::claim::{Claim, Side};
use super::obligation::{Freedom, Obligation};
use super::proof::Proof;
use super::typing::Typing;
use crate::ir::{Bits, CastOp, Constant, Flags, Float, FloatPredicate, Inst, IntOp, Op, Pure, Type};
use crate::rules::{Guard, Operator, Rule, TermId, TermKind};
use crate::semantics::Lane;

/// The rule at familiar types, with guards as `llvm.assume`. An equality gives two pairs. None for a rule about
/// memory, objects or PHIs, and for one with a symbolic mask or predicate, which an argument cannot stand for.
///
/// `suffix` follows `@src` and `@tgt`. The intrinsics that the pairs call are added to `declarations`.
pub fn as_pairs(rule: &Rule, suffix: &str, declarations: &mut BTreeSet<String>) -> Option<String> {
    let rule = rule.flag_instances().pop().filter(|rule| rule.phi_kind().is_none())?;
    let proof = Proof::exact(&rule);
    let (small, wide) = proof.typings();
    // The printed module has the default layout, in which an address has 64 bits.
    let is_printable = |typing: &&Typing| {
        let fits = |id: TermId| {
            let (ty, op) = (typing.type_of(&rule, id), rule.terms[id].op());
            ty.address_space().is_none_or(|space| space == 0)
                && (op != Some(Op::Cast(CastOp::PtrToAddr)) || ty.int_width() == Some(64))
        };
        !typing.is_big_endian && rule.terms.keys().all(fits)
    };
    let familiar = wide.iter().filter(|typing| !typing.values.contains(&1));
    pairs_at(&rule, familiar.chain(&wide).chain(small.iter().rev()).find(is_printable)?, suffix, declarations)
}

pub fn pairs_at(
    rule: &Rule,
    typing: &Typing,
    suffix: &str,
    declarations: &mut BTreeSet<String>,
) -> Option<String> {
    let mut text = format!("; {}\n", rule.name);
    for (claim, direction) in Proof::exact(rule).claims(typing).iter().zip(["", ".back"]) {
        let obligation = &Obligation::new(&claim.without_undef(), Freedom::Listed).ok()?;
        for (name, side) in [("src", &claim.source), ("tgt", &claim.target)] {
            let mut printer = Printer {
                claim,
                obligation,
                declarations,
                body: String::new(),
                names: SecondaryMap::new(),
                count: 0,
            };
            text += &printer.function(&format!("{name}{suffix}{direction}"), side, name == "src")?;
        }
    }
    Some(text)
}

struct Printer<'a> {
    claim: &'a Claim<'a>,
    /// It has the values of the constant terms.
    obligation: &'a Obligation,
    declarations: &'a mut BTreeSet<String>,
    body: String,
    /// Each term's operand, without its type.
    names: SecondaryMap<TermId, String>,
    count: u32,
}

impl Printer<'_> {
    fn function(&mut self, name: &str, side: &Side, is_source: bool) -> Option<String> {
        let claim = self.claim;
        let mut parameters = Vec::new();
        for (id, term) in &claim.rule.terms {
            if let TermKind::Variable(name) | TermKind::Symbolic(name) = term.kind {
                let rules_out =
                    |guard: &Guard| matches!(*guard, Guard::NotPoison(of) | Guard::NotUndef(of) if of == id);
                let is_defined = term.is_constant || claim.rule.guards.iter().any(rules_out);
                let ty = Some(claim.type_of(id)).filter(|ty| !ty.is_void())?;
                self.names[id] = format!("%{name}");
                parameters.push(format!("{ty}{} %{name}", if is_defined { " noundef" } else { "" }));
            }
        }
        if is_source {
            self.preconditions()?;
        }
        let result = self.operand(side.result)?;
        let (ty, parameters) = (claim.type_of(side.result), parameters.join(", "));
        Some(format!("define {ty} @{name}({parameters}) {{\n{}  ret {result}\n}}\n\n", self.body))
    }

    fn preconditions(&mut self) -> Option<()> {
        let claim = self.claim;
        for (id, term) in claim.rule.terms.iter().filter(|(_, term)| term.is_constant && !term.may_be_poison)
        {
            let may_fail = match term.kind {
                TermKind::Operation { op, flags, .. } => {
                    !flags.is_empty() || op.as_int().is_none_or(|op| op.is_division() || op.is_shift())
                }
                _ => matches!(term.kind, TermKind::Converted(_)),
            };
            if may_fail {
                let truth = self.is_defined(id)?;
                self.assume(&truth);
            }
        }
        for (id, number) in
            claim.equations().into_iter().filter(|&(id, _)| self.fixed(id).is_none()).collect::<Vec<_>>()
        {
            let value = self.operand(id)?;
            let truth = self.emit(&format!("icmp eq {value}, {number}"));
            self.assume(&truth);
        }
        for guard in &claim.rule.guards {
            let truth = self.guard(guard)?;
            self.assume(&truth);
        }
        Some(())
    }

    fn assume(&mut self, truth: &str) {
        if truth != "true" {
            self.declarations.insert("declare void @llvm.assume(i1)".into());
            _ = writeln!(self.body, "  call void @llvm.assume(i1 {truth})");
        }
    }

    /// Whether all lanes of a truth with the shape of `like` hold.
    fn all_lanes(&mut self, truth: String, like: Type) -> String {
        let Some(lanes) = like.lanes() else { return truth };
        self.call(
            Type::bool(),
            &format!("llvm.vector.reduce.and.v{}i1", lanes.count),
            "",
            &[(like.with_width(1), truth)],
        )
    }

    /// True, or poison if the term is.
    fn is_defined(&mut self, id: TermId) -> Option<String> {
        let ty = Some(self.claim.type_of(id)).filter(|ty| ty.overflow_value().is_none())?;
        if self.fixed(id).is_some_and(|lanes| !lanes.contains(&Lane::Poison)) {
            return Some("true".into());
        }
        let (value, test) =
            (self.operand(id)?, if ty.float_kind().is_some() { "fcmp ueq" } else { "icmp eq" });
        let truth = self.emit(&format!("{test} {value}, {}", self.names[id]));
        Some(self.all_lanes(truth, ty))
    }

    fn guard(&mut self, guard: &Guard) -> Option<String> {
        Some(match guard {
            Guard::Holds(id) => {
                self.operand(*id)?;
                self.all_lanes(self.names[*id].clone(), self.claim.type_of(*id))
            }
            Guard::NotPoison(id) | Guard::NotUndef(id) => self.is_defined(*id)?,
            Guard::Hint(..) | Guard::NullIsInvalid(_) => "true".into(),
            Guard::Dereferenceable(..) | Guard::DistinctObjects(..) => return None,
            Guard::Invariant(_) | Guard::OneBlock | Guard::AsWritten(_) => return None,
            Guard::All(guards) | Guard::Any(guards) => {
                let truths = guards.iter().map(|guard| self.guard(guard)).collect::<Option<Vec<_>>>()?;
                let joined = truths.into_iter().reduce(|a, b| match guard {
                    Guard::All(_) => self.emit(&format!("select i1 {a}, i1 {b}, i1 false")),
                    _ => self.emit(&format!("select i1 {a}, i1 true, i1 {b}")),
                });
                joined.unwrap_or("true".into())
            }
        })
    }

    fn emit(&mut self, instruction: &str) -> String {
        self.count += 1;
        _ = writeln!(self.body, "  %{} = {instruction}", self.count);
        format!("%{}", self.count)
    }

    /// The lanes of a constant term that has no symbolic constant in it.
    fn fixed(&self, id: TermId) -> Option<Vec<Lane>> {
        let lanes =
            self.obligation.drawn[id].first().filter(|_| self.claim.rule.terms[id].is_constant)?.lanes();
        lanes.iter().map(|lane| self.obligation.encoder.circuit.fixed(lane.bits)).collect()
    }

    /// The term with its type, after printing what computes it.
    fn operand(&mut self, id: TermId) -> Option<String> {
        let ty = self.claim.type_of(id);
        if self.names[id].is_empty() {
            self.names[id] = match self.claim.rule.terms[id].kind {
                _ if let Some(lanes) = self.fixed(id) => literal(ty, &lanes),
                TermKind::Converted(from) if self.claim.type_of(from).lanes() != ty.lanes() => return None,
                TermKind::Converted(from) if self.claim.type_of(from) == ty => {
                    self.operand(from).map(|_| self.names[from].clone())?
                }
                TermKind::Converted(from) if self.claim.type_of(from).int_width() > ty.int_width() => {
                    self.operation(Op::Int(IntOp::Trunc), Flags::NUW, ty, &[from])?
                }
                TermKind::Converted(from) => {
                    self.operation(Op::Int(IntOp::ZExt), Flags::empty(), ty, &[from])?
                }
                TermKind::Operation { op: Operator::Pure(op), flags, ref operands, .. } => {
                    self.operation(op, flags, ty, operands)?
                }
                TermKind::Operation { op: Operator::FCmp, flags, ref operands, .. } => {
                    let predicate =
                        FloatPredicate::from_outcomes(self.fixed(operands[0])?[0].value()?.unsigned() as u8);
                    self.operation(Op::FCmp(predicate), flags, ty, &operands[1..])?
                }
                TermKind::Operation { .. } => return None,
                TermKind::Null => "zeroinitializer".into(),
                _ => "poison".into(),
            };
        }
        Some(format!("{ty} {}", self.names[id]))
    }

    fn operation(&mut self, op: Op, flags: Flags, ty: Type, operands: &[TermId]) -> Option<String> {
        let typed = operands.iter().map(|&id| self.operand(id)).collect::<Option<Vec<_>>>()?;
        let (from, last) = (self.claim.type_of(operands[0]), operands[operands.len() - 1]);
        if matches!(op, Op::ShuffleVector | Op::IsFpClass) {
            self.fixed(last)?;
        }
        let head =
            [op.name()].into_iter().chain(flags.without_implied().keywords()).collect::<Vec<_>>().join(" ");
        let (all, last) = (typed.join(", "), self.names[last].clone());
        let instruction = match op {
            Op::Int(IntOp::AnyExt) => {
                let (low, amount) = (
                    self.emit(&format!("zext {all} to {ty}")),
                    Bits::new(ty.int_width()?, from.int_width()?.into()),
                );
                let amount = literal(
                    ty,
                    &vec![Lane::Value(amount); ty.lanes().map_or(1, |lanes| lanes.count as usize)],
                );
                format!("or {ty} {}, {low}", self.emit(&format!("shl {ty} undef, {amount}")))
            }
            Op::Int(IntOp::Overflows(arithmetic)) => {
                let pair =
                    self.operation(Op::WithOverflow(arithmetic), flags, from.with_overflow(), operands)?;
                format!("extractvalue {} {pair}, 1", from.with_overflow())
            }
            _ if op.is_intrinsic() => return self.intrinsic(op, flags, ty, operands),
            _ if op.is_cast() => format!("{head} {all} to {ty}"),
            Op::Gep(_) => format!("{head} i8, {all}"),
            Op::ExtractValue(path) | Op::InsertValue(path) => format!("{head} {all}, {}", path[0]),
            Op::Int(IntOp::ICmp(predicate)) => format!("{head} {} {}, {last}", predicate.name(), typed[0]),
            Op::FCmp(predicate) => format!("{head} {} {}, {last}", predicate.name(), typed[0]),
            Op::Int(_) | Op::Float(_) if operands.len() == 2 => format!("{head} {}, {last}", typed[0]),
            _ => format!("{head} {all}"),
        };
        Some(self.emit(&instruction))
    }

    fn intrinsic(&mut self, op: Op, flags: Flags, ty: Type, operands: &[TermId]) -> Option<String> {
        let types: Vec<_> = operands.iter().map(|&id| self.claim.type_of(id)).collect();
        let holes: Vec<_> = types.iter().map(|&ty| Constant::poison(ty).into()).collect();
        let call = Inst::from_pure(Pure { op, flags, operands: &holes }, ty, &types);
        let flag = call.arguments()[operands.len()..]
            .iter()
            .filter_map(|flag| Some((Type::bool(), flag.as_int()?.to_string())));
        let arguments: Vec<_> =
            operands.iter().zip(types).map(|(&id, ty)| (ty, self.names[id].clone())).chain(flag).collect();
        let flags = String::from_iter(call.flags.keywords().map(|flag| format!("{flag} ")));
        Some(self.call(ty, call.callee()?.as_str(), &flags, &arguments))
    }

    fn call(&mut self, result: Type, name: &str, flags: &str, arguments: &[(Type, String)]) -> String {
        let list =
            |spell: fn(&(Type, String)) -> String| Vec::from_iter(arguments.iter().map(spell)).join(", ");
        self.declarations.insert(format!("declare {result} @{name}({})", list(|(ty, _)| ty.to_string())));
        self.emit(&format!("call {flags}{result} @{name}({})", list(|(ty, value)| format!("{ty} {value}"))))
    }
}

fn literal(ty: Type, lanes: &[Lane]) -> String {
    let scalar = |lane: &Lane| match (lane.value(), ty.modelled_float()) {
        (Some(bits), Some(kind)) => Float::new(kind, bits).to_string(),
        (Some(bits), None) => bits.to_string(),
        (None, _) => "poison".into(),
    };
    match ty.lanes() {
        Some(_) => format!(
            "<{}>",
            Vec::from_iter(lanes.iter().map(|lane| format!("{} {}", ty.scalar(), scalar(lane)))).join(", ")
        ),
        None => scalar(&lanes[0]),
    }
}
