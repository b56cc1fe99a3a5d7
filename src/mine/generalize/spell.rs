//! Writes a draft in the rule language.

use super::formula::{Form, Formula};
use super::guard::Condition;
use super::{Bound, Draft};
use crate::ir::{IntOp, Predicate};
use crate::mine::knowledge::{Promise, Relation};
use crate::synthesis::cone::{Operation, Terms, members};

/// A rule goes on in the next line after so many characters.
const LINE_LENGTH: usize = 100;

#[derive(Clone, Copy)]
pub struct Style {
    /// The rule applies from this width on.
    pub least_width: u32,
    /// Whether the replacement names operations of the pattern, or builds them anew. One that is named may have more
    /// flags than the pattern shows, which makes some rules wrong.
    pub reuses: bool,
}

impl Style {
    pub const PLAIN: Self = Self { least_width: 1, reuses: true };
}

pub struct Spelling {
    pub pattern: String,
    pub replacement: String,
    pub guards: Vec<String>,
}

impl Spelling {
    pub fn new(draft: &Draft<'_>, style: Style) -> Self {
        let fold = draft.fold;
        let uses = |index: usize, users: Terms| {
            members(users)
                .flat_map(|user| fold.both.nodes[user].operands())
                .filter(|&&it| it == index)
                .count()
        };
        let (source, operations) = (fold.both.reach(1 << fold.root), fold.both.operations());
        let is_reused =
            |index| style.reuses && (index == fold.result || uses(index, operations & !source) > 0);
        let named = members(operations & source).filter(|&index| uses(index, source) > 1 || is_reused(index));
        let mut speller = Speller {
            draft,
            names: fold.names(),
            named: named.fold(0, |set, index| set | 1 << index),
            seen: 0,
            shows_widths: draft.widths.len() != 1 || style.least_width > 1,
        };
        let pattern = speller.term(fold.root);
        if !style.reuses {
            speller.named = 0;
        }
        let replacement = speller.term(fold.result);
        let mut guards: Vec<_> = draft.guard.iter().map(|condition| speller.condition(condition)).collect();
        guards.extend(draft.bounds.iter().map(|bound| speller.bound(bound)));
        guards.extend((0..fold.root).filter_map(|index| speller.definedness(index)));
        let narrowest = draft.widths.first().filter(|_| style.least_width > 1);
        guards.extend(narrowest.map(|&width| format!("{} >= {}", speller.width(width), style.least_width)));
        Self { pattern, replacement, guards }
    }

    /// The lines of a rule after its name.
    pub fn body(&self) -> String {
        let Self { pattern, replacement, guards } = self;
        let gap = if pattern.len() + replacement.len() > LINE_LENGTH { "\n  " } else { " " };
        let guard =
            if guards.is_empty() { String::new() } else { format!("\n  if {}", guards.join(" and ")) };
        format!("  {pattern}{gap}=> {replacement}{guard}")
    }
}

struct Speller<'a> {
    draft: &'a Draft<'a>,
    names: Vec<String>,
    /// The operations that get a name, and the nodes that are written already.
    named: Terms,
    seen: Terms,
    shows_widths: bool,
}

impl Speller<'_> {
    fn width(&self, width: u32) -> String {
        let widths = &self.draft.widths;
        let names = [&["W"][..], &["N", "W"], &["N", "M", "W"]];
        widths
            .iter()
            .position(|&it| it == width)
            .map_or(width.to_string(), |index| names[widths.len() - 1][index].into())
    }

    fn annotation(&self, width: u32) -> String {
        let is_shown = self.shows_widths || !self.draft.widths.contains(&width);
        if is_shown { format!(":{}", self.width(width)) } else { String::new() }
    }

    fn term(&mut self, index: usize) -> String {
        let nodes = &self.draft.fold.both.nodes;
        let (node, name) = (&nodes[index], self.names[index].clone());
        let (is_new, is_named) = (self.seen >> index & 1 == 0, self.named >> index & 1 == 1);
        self.seen |= 1 << index;
        if let Some(formula) = &self.draft.formulas[index] {
            let is_word = matches!(formula.kind, Form::Symbol(_) | Form::Number(_));
            return if is_word { self.formula(formula) } else { format!("{{{}}}", self.formula(formula)) };
        }
        let Some(Operation { op, flags, operands }) = node.operation().filter(|_| is_new || !is_named) else {
            return if is_new { name + &self.annotation(node.width) } else { name };
        };
        // The width of these does not follow from a variable among their operands.
        let is_free = op.is_cast()
            || matches!(op, IntOp::UCmp | IntOp::SCmp)
            || *op == IntOp::Select && operands[1..].iter().all(|&arm| nodes[arm].constant().is_some());
        let mut words =
            vec![op.name().to_owned() + &if is_free { self.annotation(node.width) } else { String::new() }];
        words.extend(flags.keywords().map(String::from));
        if let IntOp::ICmp(predicate) = op {
            words.push(predicate.name().into());
        }
        words.extend(operands.iter().map(|&operand| self.term(operand)));
        let text = match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["xor", operand, "-1" | "true"] => format!("(not {operand})"),
            ["sub", "0", operand] => format!("(neg {operand})"),
            words => format!("({})", words.join(" ")),
        };
        if is_named { format!("{name}@{text}") } else { text }
    }

    fn formula(&self, formula: &Formula) -> String {
        let operands: Vec<_> = formula.operands().iter().map(|operand| self.formula(operand)).collect();
        let call = |name: &str| format!("{name}({})", operands.join(", "));
        match formula.kind {
            Form::Symbol(node) => match &self.draft.symbols()[..] {
                [_] => "C".into(),
                all => format!("C{}", all.iter().take_while(|it| it.symbol() != Some(node)).count() + 1),
            },
            Form::Number(value) if formula.width == 1 && !self.draft.widths.contains(&1) => {
                (value != 0).to_string()
            }
            Form::Number(value) => value.to_string(),
            Form::Width(_) if !self.shows_widths => "bit_width".into(),
            Form::Width(of) => self.width(of),
            Form::SignedMin => "signed_min".into(),
            Form::SignedMax => "signed_max".into(),
            Form::LowBits(_) => call("low_bits"),
            Form::Log2(_) => call("log2"),
            Form::Apply(op, _) if op.is_cast() => {
                call(&format!("{}:{}", op.name(), self.width(formula.width)))
            }
            Form::Apply(op, ref parts) => match infix(op) {
                Some("^") if parts[1].kind == Form::Number(-1) => format!("~{}", self.operand(&parts[0])),
                Some("-") if parts[0].kind == Form::Number(0) => format!("-{}", self.operand(&parts[1])),
                Some(sign) => format!("{} {sign} {}", self.operand(&parts[0]), self.operand(&parts[1])),
                None => call(op.name()),
            },
        }
    }

    /// A formula, in brackets if it has an operator between two parts.
    fn operand(&self, formula: &Formula) -> String {
        let text = self.formula(formula);
        let is_infix =
            matches!(formula.kind, Form::Apply(op, _) if infix(op).is_some()) && text.contains(' ');
        if is_infix { format!("({text})") } else { text }
    }

    fn condition(&self, condition: &Condition) -> String {
        match condition {
            Condition::Compare(predicate, a, b) => {
                format!("{} {} {}", self.formula(a), sign(*predicate), self.formula(b))
            }
            Condition::PowerOfTwo(a) => format!("power_of_two({})", self.formula(a)),
            Condition::Mask(a) => format!("is_mask({})", self.formula(a)),
            Condition::NoOverflow(arithmetic, a, b) => {
                format!(
                    "not {}({}, {})",
                    IntOp::Overflows(*arithmetic).name(),
                    self.formula(a),
                    self.formula(b)
                )
            }
        }
    }

    fn bound(&self, Bound { variable, relation, formula }: &Bound) -> String {
        let name = &self.names[*variable];
        match (relation, &formula.kind, relation.predicate()) {
            (Relation::AtMost, Form::SignedMax, _) | (Relation::SignedAtLeast, Form::Number(0), _) => {
                format!("nonnegative({name})")
            }
            (Relation::AtLeast, Form::Number(1), _) => format!("nonzero({name})"),
            (_, _, Some(predicate)) => format!("{name} {} {}", sign(predicate), self.formula(formula)),
            (Relation::Zeros, ..) => format!("disjoint({name}, {})", self.formula(formula)),
            _ => format!("disjoint(~{name}, {})", self.formula(formula)),
        }
    }

    fn definedness(&self, index: usize) -> Option<String> {
        let promises = self.draft.fold.both.nodes[index].promises()?;
        let guard = match [Promise::NotPoison, Promise::NotUndef].map(|promise| promises.contains(&promise)) {
            [true, true] => "noundef",
            [true, false] => "not_poison",
            [false, true] => "not_undef",
            [false, false] => return None,
        };
        Some(format!("{guard}({})", self.names[index]))
    }
}

fn infix(op: IntOp) -> Option<&'static str> {
    use IntOp::*;
    let signs = [(Add, "+"), (Sub, "-"), (Mul, "*"), (UDiv, "/"), (And, "&"), (Or, "|"), (Xor, "^")];
    let shifts = [(Shl, "<<"), (LShr, ">>"), (AShr, ">>s")];
    signs.into_iter().chain(shifts).find(|&(known, _)| known == op).map(|(_, sign)| sign)
}

fn sign(predicate: Predicate) -> &'static str {
    match predicate {
        Predicate::Eq => "==",
        Predicate::Ne => "!=",
        Predicate::Ult => "<",
        Predicate::Ule => "<=",
        Predicate::Ugt => ">",
        Predicate::Uge => ">=",
        Predicate::Slt => "<s",
        Predicate::Sle => "<=s",
        Predicate::Sgt => ">s",
        Predicate::Sge => ">=s",
    }
}
