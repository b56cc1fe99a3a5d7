//! Turns the text of one rule into typed terms and guards.

use cranelift_entity::PrimaryMap;
use smallvec::{SmallVec, smallvec};

use super::scope::Scope;
use super::syntax::{Checked, Form, Node, RuleText, Span};
use super::widths::{Derivation, Facts, Widths, is_width};
use super::{Guard, Hint, Rule, RuleKind, Term, TermId, TermKind, WidthId, validate, walk};
use crate::ir::{Bits, Flags, IntOp, Predicate, Symbol};

/// Macros can make a short text stand for a rule of any size.
const MAX_STEPS: u32 = 4096;
const MAX_DEPTH: u32 = 300;

type Operands = SmallVec<[TermId; 3]>;

pub fn elaborate(name: Symbol, text: &RuleText, scope: &Scope) -> Checked<Rule> {
    let mut this = Elaborator { in_pattern: true, ..Elaborator::default() };
    let pattern = this.term(&text.pattern, scope)?;
    if this.terms[pattern].op().is_none() || this.terms[pattern].is_constant {
        return text.pattern.at.mistake("the pattern must be an operation with a variable in it");
    }
    this.close_pattern(pattern)?;
    let replacement = this.term(&text.replacement, scope)?;
    this.unify(pattern, replacement, text.replacement.at)?;
    let mut guards = match &text.guard {
        Some(guard) => conjuncts(this.guard(guard, scope, false)?),
        None => Vec::new(),
    };
    for (width, value, at) in this.widths.take_conditions()? {
        let actual = this.leaf(TermKind::WidthOf(width), at);
        guards.push(Guard::Holds(this.plain(IntOp::ICmp(Predicate::Eq), [actual, value], at)?));
    }
    let Elaborator { mut terms, widths, places, .. } = this;
    let widths = widths.finish(&mut terms)?;
    let kind = if text.arrow.word == "==" { RuleKind::Equality } else { RuleKind::Refinement };
    let rule = Rule { name, kind, terms, widths, pattern, replacement, guards };
    validate::validate(&rule, &places)?;
    Ok(rule)
}

#[derive(Default)]
struct Elaborator {
    terms: PrimaryMap<TermId, Term>,
    places: PrimaryMap<TermId, Span>,
    widths: Widths,
    term_names: SmallVec<[(Symbol, TermId); 8]>,
    width_names: SmallVec<[(Symbol, WidthId); 4]>,
    /// Only the pattern brings in new variables.
    in_pattern: bool,
    steps: u32,
    depth: u32,
}

impl Elaborator {
    fn close_pattern(&mut self, pattern: TermId) -> Checked<()> {
        self.in_pattern = false;
        let matched = walk::reachable(&self.terms, [pattern], |term| !term.is_constant);
        for &id in &matched {
            self.widths.facts(self.terms[id].width).is_matched = true;
        }
        for &(name, id) in &self.term_names {
            if self.terms[id].operands().is_empty() && !matched.contains(&id) {
                let cause = format!("the pattern computes with `{name}`, but never matches it on its own");
                return self.places[id].mistake(cause);
            }
        }
        Ok(())
    }

    fn push(&mut self, kind: TermKind, width: WidthId, at: Span) -> TermId {
        let is_constant = match &kind {
            TermKind::Variable(_) | TermKind::Poison => false,
            TermKind::Operation { operands, .. } => operands.iter().all(|&id| self.terms[id].is_constant),
            _ => true,
        };
        self.places.push(at);
        self.terms.push(Term { kind, width, is_constant })
    }

    fn leaf(&mut self, kind: TermKind, at: Span) -> TermId {
        let width = self.widths.unknown(at);
        self.push(kind, width, at)
    }

    fn unify(&mut self, a: TermId, b: TermId, at: Span) -> Checked<()> {
        self.widths.unify(self.terms[a].width, self.terms[b].width, at)
    }

    fn require_one_bit(&mut self, term: TermId, at: Span) -> Checked<()> {
        let one = self.widths.fixed(1, at);
        self.widths.unify(self.terms[term].width, one, at)
    }

    fn plain<const N: usize>(&mut self, op: IntOp, operands: [TermId; N], at: Span) -> Checked<TermId> {
        self.operation(op, Flags::empty(), Operands::from_slice(&operands), at)
    }

    fn operation(&mut self, op: IntOp, flags: Flags, operands: Operands, at: Span) -> Checked<TermId> {
        if operands.len() != op.arity() {
            let expected = ["one operand", "two operands", "three operands"][op.arity() - 1];
            return at.mistake(format!("`{}` takes {expected}, not {}", op.name(), operands.len()));
        } else if let Some(flag) = (flags - op.allowed_flags()).keywords().next() {
            return at.mistake(format!("`{}` has no flag `{flag}`", op.name()));
        }
        let alike = if op == IntOp::Select {
            self.require_one_bit(operands[0], at)?;
            &operands[1..]
        } else {
            &operands[..]
        };
        alike[1..].iter().try_for_each(|&other| self.unify(alike[0], other, at))?;
        let operand_width = self.terms[alike[0]].width;
        let width = match op {
            IntOp::ICmp(_) | IntOp::Overflows(_) => {
                self.widths.facts(operand_width).has_default = true;
                self.widths.fixed(1, at)
            }
            _ if op.is_cast() || matches!(op, IntOp::UCmp | IntOp::SCmp) => self.widths.unknown(at),
            _ => operand_width,
        };
        Ok(self.push(TermKind::Operation { op, flags, operands }, width, at))
    }

    /// Runs one level of a recursion over the text.
    fn nested<T>(&mut self, at: Span, level: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        (self.steps, self.depth) = (self.steps + 1, self.depth + 1);
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            return at.mistake("the rule is too large once its macros are expanded");
        }
        let result = level(self);
        self.depth -= 1;
        result
    }

    fn term(&mut self, node: &Node, scope: &Scope) -> Checked<TermId> {
        let at = scope.locate(node);
        let term = self.nested(at, |this| this.term_without_width(node, scope))?;
        if let Some(written) = &node.width {
            let width = self.width(written, scope)?;
            self.widths.unify(self.terms[term].width, width, scope.locate(written))?;
        }
        Ok(term)
    }

    fn term_without_width(&mut self, node: &Node, scope: &Scope) -> Checked<TermId> {
        if let Some(argument) = scope.argument(node) {
            let term = argument.term.get().map_or_else(|| self.term(argument.node, argument.scope), Ok)?;
            argument.term.set(Some(term));
            return Ok(term);
        } else if let Some((body, inner)) = scope.expand(node)? {
            return self.term(body, &inner);
        }
        match node.form {
            Form::Word => self.word(node, scope),
            Form::Call => self.call(node, scope),
            Form::Operator => self.operator(node, scope),
            Form::Braced => self.constant(&node.operands[0], scope),
            Form::Named => {
                let (term, name) = (self.term(&node.operands[0], scope)?, Symbol::new(node.word));
                if self.term_names.iter().any(|(known, _)| *known == name) {
                    return node.at.mistake(format!("`{name}` already stands for something else"));
                }
                self.term_names.push((name, term));
                Ok(term)
            }
        }
    }

    fn constant(&mut self, node: &Node, scope: &Scope) -> Checked<TermId> {
        let term = self.term(node, scope)?;
        if !self.terms[term].is_constant {
            let cause = "only numbers, widths and constants such as `C` can be computed with here";
            return scope.locate(node).mistake(cause);
        }
        Ok(term)
    }

    /// A constant whose own width does not matter.
    fn number(&mut self, node: &Node, scope: &Scope) -> Checked<TermId> {
        let term = self.constant(node, scope)?;
        self.widths.facts(self.terms[term].width).has_default = true;
        Ok(term)
    }

    fn word(&mut self, node: &Node, scope: &Scope) -> Checked<TermId> {
        let (word, at) = (scope.word(node).0, scope.locate(node));
        match word.as_bytes() {
            [b'0'..=b'9' | b'-', ..] => return Ok(self.leaf(TermKind::Literal(literal(word, at)?), at)),
            b"poison" => return Ok(self.leaf(TermKind::Poison, at)),
            b"undef" => return at.mistake("a rule cannot name `undef`; a variable matches it"),
            b"true" | b"false" => {
                let width = self.widths.fixed(1, at);
                return Ok(self.push(TermKind::Literal((word == "true").into()), width, at));
            }
            _ if !scope.is_rule() => {
                return at.mistake(format!("this macro mentions `{word}`, which is none of its parameters"));
            }
            _ => {}
        }
        let name = Symbol::new(word);
        if let Some(&(_, term)) = self.term_names.iter().find(|(known, _)| *known == name) {
            return Ok(term);
        }
        let kind = match word.as_bytes()[0] {
            _ if is_width_name(word) => {
                let width = self.named_width(name, at);
                return Ok(self.leaf(TermKind::WidthOf(width), at));
            }
            _ if !self.in_pattern => return at.mistake(format!("the pattern does not bind `{word}`")),
            b'C' => TermKind::Symbolic(name),
            _ => TermKind::Variable(name),
        };
        let term = self.leaf(kind, at);
        self.term_names.push((name, term));
        Ok(term)
    }

    fn call(&mut self, node: &Node, scope: &Scope) -> Checked<TermId> {
        let (word, at) = (scope.word(node).0, scope.locate(node));
        let op = match (word, node.operands.as_slice()) {
            ("not" | "neg", [operand]) => {
                let operand = self.term(operand, scope)?;
                return if word == "not" { self.invert(operand, at) } else { self.negate(operand, at) };
            }
            ("width", [operand]) => {
                let operand = self.term(operand, scope)?;
                return Ok(self.leaf(TermKind::WidthOf(self.terms[operand].width), at));
            }
            ("convert", [operand]) => {
                let operand = self.number(operand, scope)?;
                return Ok(self.leaf(TermKind::Converted(operand), at));
            }
            ("not" | "neg" | "width" | "convert", _) => {
                return at.mistake(format!("`{word}` takes one operand"));
            }
            _ => IntOp::from_name(word),
        };
        let Some(mut op) = op else {
            return at.mistake(format!("there is no operation, macro or guard `{word}` that fits here"));
        };
        let mut lacks_predicate = matches!(op, IntOp::ICmp(_));
        let (mut flags, mut operands) = (Flags::empty(), Operands::new());
        for item in &node.operands {
            let flag = match (item.form, scope.word(item).0) {
                (Form::Word, "_") => Some(Flags::empty()),
                (Form::Word, word) if word.len() > 1 && operands.is_empty() => Flags::from_keyword(word),
                _ => None,
            };
            if let Some(flag) = flag {
                flags |= flag;
            } else if std::mem::take(&mut lacks_predicate) {
                op = IntOp::ICmp(scope.predicate(item)?);
            } else {
                operands.push(self.term(item, scope)?);
            }
        }
        self.operation(op, flags, operands, at)
    }

    fn invert(&mut self, operand: TermId, at: Span) -> Checked<TermId> {
        let ones = self.leaf(TermKind::Literal(-1), at);
        self.plain(IntOp::Xor, [operand, ones], at)
    }

    fn negate(&mut self, operand: TermId, at: Span) -> Checked<TermId> {
        let zero = self.leaf(TermKind::Literal(0), at);
        self.plain(IntOp::Sub, [zero, operand], at)
    }

    fn operator(&mut self, node: &Node, scope: &Scope) -> Checked<TermId> {
        let at = scope.locate(node);
        let operands =
            node.operands.iter().map(|node| self.term(node, scope)).collect::<Checked<Operands>>()?;
        if matches!(node.word, "and" | "or" | "not") {
            self.require_one_bit(operands[0], at)?;
        }
        match (node.word, operands.as_slice()) {
            ("-", &[operand]) => self.negate(operand, at),
            (_, &[operand]) => self.invert(operand, at),
            (operator, _) => self.operation(infix_operation(operator), Flags::empty(), operands, at),
        }
    }

    fn named_width(&mut self, name: Symbol, at: Span) -> WidthId {
        if let Some(&(_, width)) = self.width_names.iter().find(|(known, _)| *known == name) {
            return width;
        }
        let width = self.widths.add(Facts { name: Some(name), ..Facts::default() }, at);
        self.width_names.push((name, width));
        width
    }

    fn width(&mut self, node: &Node, scope: &Scope) -> Checked<WidthId> {
        if let Some(argument) = scope.argument(node) {
            return self.width(argument.node, argument.scope);
        }
        let at = scope.locate(node);
        let derivation = match (node.form, scope.word(node).0) {
            (Form::Word, "any") => {
                return Ok(self.widths.add(Facts { is_any_type: true, ..Facts::default() }, at));
            }
            (Form::Word, word) if is_width_name(word) && scope.is_rule() => {
                return Ok(self.named_width(Symbol::new(word), at));
            }
            (Form::Word, word) => match word.parse() {
                Ok(bits) if is_width(u128::from(bits)) => return Ok(self.widths.fixed(bits, at)),
                _ => {
                    let max = Bits::MAX_WIDTH;
                    return at.mistake(format!("expected a width: a name such as `W`, or 1 to {max}"));
                }
            },
            (Form::Call, "register") if node.operands.len() == 1 => {
                Derivation::Register(self.width(&node.operands[0], scope)?)
            }
            _ => Derivation::Computed(self.number(node, scope)?),
        };
        Ok(self.widths.derived(derivation, at))
    }

    fn guard(&mut self, node: &Node, scope: &Scope, is_negated: bool) -> Checked<Guard> {
        self.nested(scope.locate(node), |this| {
            if let Some(argument) = scope.argument(node) {
                this.guard(argument.node, argument.scope, is_negated)
            } else if let Some((body, inner)) = scope.expand(node)? {
                this.guard(body, &inner, is_negated)
            } else {
                this.expanded_guard(node, scope, is_negated)
            }
        })
    }

    fn expanded_guard(&mut self, node: &Node, scope: &Scope, is_negated: bool) -> Checked<Guard> {
        let (word, at) = (scope.word(node).0, scope.locate(node));
        match (node.form, word, node.operands.as_slice()) {
            (Form::Operator, "not", [inner]) => return self.guard(inner, scope, !is_negated),
            (Form::Operator, "and" | "or", [left, right]) => {
                let (left, right) =
                    (self.guard(left, scope, is_negated)?, self.guard(right, scope, is_negated)?);
                let is_conjunction = (word == "and") != is_negated;
                let parts = if is_conjunction { conjuncts } else { alternatives };
                let mut guards = parts(left);
                guards.append(&mut parts(right));
                return Ok(if is_conjunction { Guard::All(guards) } else { Guard::Any(guards) });
            }
            _ => {}
        }
        if let Some(question) = question(word).filter(|_| node.form == Form::Call) {
            return match node.operands.as_slice() {
                _ if is_negated => at.mistake(format!("`{word}` says what is known, so it has no opposite")),
                [subject] => self.term(subject, scope).map(question),
                _ => at.mistake(format!("`{word}` takes one operand")),
            };
        }
        let term = self.term(node, scope)?;
        if self.widths.facts(self.terms[term].width).fixed != Some(1) {
            return at.mistake("a guard is true or false; compare this with something");
        }
        Ok(Guard::Holds(match self.terms[term].kind {
            _ if !is_negated => term,
            TermKind::Operation { op: IntOp::ICmp(predicate), flags, ref operands } => self.operation(
                IntOp::ICmp(predicate.inverse()),
                flags,
                smallvec![operands[0], operands[1]],
                at,
            )?,
            _ => self.invert(term, at)?,
        }))
    }
}

/// The guards that ask about one term of the pattern.
fn question(word: &str) -> Option<fn(TermId) -> Guard> {
    Some(match word {
        "noundef" => |term| Guard::All(vec![Guard::NotPoison(term), Guard::NotUndef(term)]),
        "not_poison" => Guard::NotPoison,
        "not_undef" => Guard::NotUndef,
        "from_trunc" => |term| Guard::Hint(Hint::FromTrunc, term),
        "from_ext" => |term| Guard::Hint(Hint::FromExtension, term),
        "variable" => |term| Guard::Hint(Hint::Variable, term),
        "original" => |term| Guard::Hint(Hint::Original, term),
        "unshared" => |term| Guard::Hint(Hint::Unshared, term),
        "legal" => |term| Guard::Hint(Hint::Legal, term),
        _ => return None,
    })
}

fn conjuncts(guard: Guard) -> Vec<Guard> {
    if let Guard::All(guards) = guard { guards } else { vec![guard] }
}

fn alternatives(guard: Guard) -> Vec<Guard> {
    if let Guard::Any(guards) = guard { guards } else { vec![guard] }
}

fn is_width_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_uppercase() && first != 'C')
}

fn literal(word: &str, at: Span) -> Checked<i128> {
    let parsed = match word.split_once("0x") {
        Some((sign @ ("" | "-"), digits)) => i128::from_str_radix(&format!("{sign}{digits}"), 16),
        _ => word.parse(),
    };
    parsed.or_else(|_| at.mistake(format!("`{word}` is not a signed number of at most 128 bits")))
}

fn infix_operation(operator: &str) -> IntOp {
    use IntOp::*;
    use Predicate::*;
    let (unsigned, signed) = match operator.trim_end_matches(['s', 'u']) {
        "+" => return Add,
        "-" => return Sub,
        "*" => return Mul,
        "&" | "and" => return And,
        "|" | "or" => return Or,
        "^" => return Xor,
        "<<" => return Shl,
        "==" => return ICmp(Eq),
        "!=" => return ICmp(Ne),
        ">>" => (LShr, AShr),
        "/" => (UDiv, SDiv),
        "%" => (URem, SRem),
        "<" => (ICmp(Ult), ICmp(Slt)),
        "<=" => (ICmp(Ule), ICmp(Sle)),
        ">" => (ICmp(Ugt), ICmp(Sgt)),
        ">=" => (ICmp(Uge), ICmp(Sge)),
        _ => unreachable!("the grammar has no other operator"),
    };
    if operator.ends_with('s') { signed } else { unsigned }
}
