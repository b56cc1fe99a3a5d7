//! Prints a rule as a pair of `@src` and `@tgt` functions, which Alive2 reads.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use cranelift_entity::SecondaryMap;

use super::claim::{Claim, Side};
use super::proof::proof_widths;
use super::widths::FreeWidths;
use crate::ir::{Bits, Flags, IntOp};
use crate::rules::{Guard, Rule, TermId, TermKind, literal_fits};

/// The rule at its narrowest usual widths, with guards as `llvm.assume`. An equality gives two pairs.
///
/// `suffix` follows `@src` and `@tgt`. The intrinsics that the pairs call are added to `declarations`.
pub fn as_pairs(rule: &Rule, suffix: &str, declarations: &mut BTreeSet<String>) -> Option<String> {
    let (free, (small, wide)) = (FreeWidths::of(rule), proof_widths(rule));
    let widths =
        wide.iter().find(|widths| !free.pick(widths).contains(&1)).or(wide.first()).or(small.last())?;
    Some(pairs_at(rule, widths, suffix, declarations))
}

pub fn pairs_at(rule: &Rule, widths: &[u32], suffix: &str, declarations: &mut BTreeSet<String>) -> String {
    let mut text = format!("; {}\n", rule.name);
    for (claim, direction) in Claim::all_of(rule, widths).iter().zip(["", ".back"]) {
        for (name, side) in [("src", &claim.source), ("tgt", &claim.target)] {
            let mut printer =
                Printer { claim, declarations, body: String::new(), names: SecondaryMap::new(), count: 0 };
            text += &printer.function(&format!("{name}{suffix}{direction}"), side, name == "src");
        }
    }
    text
}

struct Printer<'a> {
    claim: &'a Claim<'a>,
    declarations: &'a mut BTreeSet<String>,
    body: String,
    /// Each term's operand, without its type.
    names: SecondaryMap<TermId, String>,
    count: u32,
}

impl Printer<'_> {
    fn function(&mut self, name: &str, side: &Side, is_source: bool) -> String {
        let claim = self.claim;
        let mut parameters = Vec::new();
        for (id, term) in claim.terms {
            if let TermKind::Variable(name) | TermKind::Symbolic(name) = term.kind {
                let rules_out =
                    |guard: &Guard| matches!(*guard, Guard::NotPoison(of) | Guard::NotUndef(of) if of == id);
                let is_defined = term.is_constant || claim.source.guards.iter().any(rules_out);
                self.names[id] = format!("%{name}");
                parameters.push(format!(
                    "i{}{} %{name}",
                    claim.width(id),
                    if is_defined { " noundef" } else { "" }
                ));
            }
        }
        if is_source {
            self.preconditions();
        }
        let result = self.operand(side.result);
        let (width, parameters) = (claim.width(side.result), parameters.join(", "));
        format!("define i{width} @{name}({parameters}) {{\n{}  ret {result}\n}}\n\n", self.body)
    }

    fn preconditions(&mut self) {
        let claim = self.claim;
        for (id, term) in claim.terms {
            let may_fail = match term.kind {
                TermKind::Operation { op, flags, .. } => {
                    !flags.is_empty() || op.is_division() || op.is_shift()
                }
                _ => matches!(term.kind, TermKind::Converted(_)),
            };
            if term.is_constant && may_fail {
                let truth = self.is_defined(id);
                self.assume(&truth);
            }
        }
        for &(id, number) in claim.equations.iter().filter(|(id, _)| !claim.terms[*id].operands().is_empty())
        {
            let value = self.operand(id);
            let truth = self.emit(&format!("icmp eq {value}, {number}"));
            self.assume(&truth);
        }
        for guard in claim.source.guards {
            let truth = self.guard(guard);
            self.assume(&truth);
        }
    }

    fn assume(&mut self, truth: &str) {
        if truth != "true" {
            self.declarations.insert("declare void @llvm.assume(i1)".into());
            _ = writeln!(self.body, "  call void @llvm.assume(i1 {truth})");
        }
    }

    /// True, or poison if the term is.
    fn is_defined(&mut self, id: TermId) -> String {
        match self.claim.terms[id].kind {
            TermKind::Variable(_) | TermKind::Operation { .. } | TermKind::Converted(_) => {
                let value = self.operand(id);
                self.emit(&format!("icmp eq {value}, {}", self.names[id]))
            }
            _ => "true".into(),
        }
    }

    fn guard(&mut self, guard: &Guard) -> String {
        match guard {
            Guard::Holds(id) => {
                self.operand(*id);
                self.names[*id].clone()
            }
            Guard::NotPoison(id) | Guard::NotUndef(id) => self.is_defined(*id),
            Guard::Hint(..) => "true".into(),
            Guard::All(guards) | Guard::Any(guards) => {
                let truths: Vec<_> = guards.iter().map(|guard| self.guard(guard)).collect();
                let joined = truths.into_iter().reduce(|a, b| match guard {
                    Guard::All(_) => self.emit(&format!("select i1 {a}, i1 {b}, i1 false")),
                    _ => self.emit(&format!("select i1 {a}, i1 true, i1 {b}")),
                });
                joined.unwrap_or("true".into())
            }
        }
    }

    fn emit(&mut self, instruction: &str) -> String {
        self.count += 1;
        _ = writeln!(self.body, "  %{} = {instruction}", self.count);
        format!("%{}", self.count)
    }

    /// The term with its type, after printing what computes it.
    fn operand(&mut self, id: TermId) -> String {
        let width = self.claim.width(id);
        if self.names[id].is_empty() {
            let number = |value| match literal_fits(value, width) {
                true => Bits::from_signed(width, value).to_string(),
                false => "poison".into(),
            };
            self.names[id] = match self.claim.terms[id].kind {
                TermKind::Literal(value) => number(value),
                TermKind::WidthOf(of) => number(self.claim.bits(of).into()),
                TermKind::Converted(from) if self.claim.width(from) == width => {
                    self.operand(from);
                    self.names[from].clone()
                }
                TermKind::Converted(from) if self.claim.width(from) > width => {
                    self.operation(IntOp::Trunc, Flags::NUW, width, &[from])
                }
                TermKind::Converted(from) => self.operation(IntOp::ZExt, Flags::empty(), width, &[from]),
                TermKind::Operation { op, flags, ref operands } => self.operation(op, flags, width, operands),
                _ => "poison".into(),
            };
        }
        format!("i{width} {}", self.names[id])
    }

    fn operation(&mut self, op: IntOp, flags: Flags, width: u32, operands: &[TermId]) -> String {
        let mut typed: Vec<_> = operands.iter().map(|&id| self.operand(id)).collect();
        let (from, last) = (self.claim.width(operands[0]), self.names[operands[operands.len() - 1]].clone());
        let head = [op.name()].into_iter().chain(flags.keywords()).collect::<Vec<_>>().join(" ");
        let instruction = match op {
            IntOp::AnyExt => {
                let low = self.emit(&format!("zext {} to i{width}", typed[0]));
                let high = self.emit(&format!("shl i{width} undef, {from}"));
                format!("or i{width} {high}, {low}")
            }
            IntOp::Overflows(arithmetic) => {
                let ty = format!("{{ i{from}, i1 }}");
                let call = self.call(&ty, &format!("{}.i{from}", arithmetic.name()), &typed);
                format!("extractvalue {ty} {}, 1", self.emit(&call))
            }
            IntOp::UCmp | IntOp::SCmp => {
                self.call(&format!("i{width}"), &format!("{head}.i{width}.i{from}"), &typed)
            }
            _ if op.is_intrinsic() => {
                typed.extend((!op.allowed_flags().is_empty()).then(|| format!("i1 {}", !flags.is_empty())));
                self.call(&format!("i{width}"), &format!("{}.i{width}", op.name()), &typed)
            }
            _ if op.is_cast() => format!("{head} {} to i{width}", typed[0]),
            IntOp::Select | IntOp::Freeze => format!("{head} {}", typed.join(", ")),
            IntOp::ICmp(predicate) => format!("{head} {} {}, {last}", predicate.name(), typed[0]),
            _ => format!("{head} {}, {last}", typed[0]),
        };
        self.emit(&instruction)
    }

    fn call(&mut self, result: &str, name: &str, arguments: &[String]) -> String {
        let types: Vec<_> = arguments.iter().filter_map(|argument| argument.split(' ').next()).collect();
        self.declarations.insert(format!("declare {result} @llvm.{name}({})", types.join(", ")));
        format!("call {result} @llvm.{name}({})", arguments.join(", "))
    }
}
