//! Turns the text of one rule into typed terms and guards.

mod annotations;
mod guards;
mod operations;

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;

pub use self::operations::INTEGER_OPERATORS;
use super::infer::{Derivation, ShapeFacts, Shapes, Sort, Types};
use super::scope::Scope;
use super::syntax::{Checked, Form, Node, RuleText, Span};
use super::{
    Guard, Operator, PhiOp, Rule, RuleKind, ShapeId, Term, TermId, TermKind, TypeId, validate, walk,
};
use crate::ir::{Float, FloatKind, FloatPredicate, IntOp, Op, Predicate, Symbol};

/// Macros can make a short text stand for a rule of any size.
const MAX_STEPS: u32 = 4096;
const MAX_DEPTH: u32 = 300;

type Operands = SmallVec<[TermId; 3]>;

pub fn elaborate(name: Symbol, text: &RuleText, scope: &Scope) -> Checked<Rule> {
    let kind = if text.arrow.word == "=>" { RuleKind::Refinement } else { RuleKind::Equality };
    let directed = |pattern, replacement| {
        Elaborator::new().rule(name, kind, [pattern, replacement], text.guard.as_ref(), scope)
    };
    let mut rule = directed(&text.pattern, &text.replacement)?;
    if text.arrow.word == "<=>" {
        let reverse = directed(&text.replacement, &text.pattern).map_err(|mut mistake| {
            mistake.cause += " (as `<=>` reads the rule from right to left)";
            mistake
        })?;
        rule.reverse = Some(Box::new(reverse));
    }
    Ok(rule)
}

/// What a capitalized name stands for.
#[derive(Clone, Copy)]
enum Named {
    Type(TypeId),
    Length(ShapeId),
}

struct Elaborator {
    terms: PrimaryMap<TermId, Term>,
    places: PrimaryMap<TermId, Span>,
    types: Types,
    shapes: Shapes,
    term_names: SmallVec<[(Symbol, TermId); 8]>,
    type_names: SmallVec<[(Symbol, Named); 4]>,
    /// Only the pattern brings in new variables.
    in_pattern: bool,
    steps: u32,
    depth: u32,
}

impl Elaborator {
    fn new() -> Self {
        Self {
            terms: PrimaryMap::with_capacity(8),
            places: PrimaryMap::with_capacity(16),
            types: Types::default(),
            shapes: Shapes::default(),
            term_names: SmallVec::new(),
            type_names: SmallVec::new(),
            in_pattern: true,
            steps: 0,
            depth: 0,
        }
    }

    fn rule(
        mut self,
        name: Symbol,
        kind: RuleKind,
        [left, right]: [&Node; 2],
        guard: Option<&Node>,
        scope: &Scope,
    ) -> Checked<Rule> {
        let pattern = self.term(left, scope)?;
        if self.terms[pattern].operator().is_none() || self.terms[pattern].is_constant {
            return left.at.mistake("the pattern must be an operation with a variable in it");
        }
        self.close_pattern(pattern)?;
        let mut replacement = self.term(right, scope)?;
        self.types.unify(self.terms[replacement].ty, self.terms[pattern].ty, right.at)?;
        if self.is_scalar_constant(replacement) {
            replacement = self.splat(replacement, right.at);
        }
        self.shapes.unify(self.terms[pattern].shape, self.terms[replacement].shape, right.at)?;
        let mut guards = match guard {
            Some(guard) => guards::conjuncts(self.guard(guard, scope, false)?),
            None => Vec::new(),
        };
        self.add_conditions(&mut guards)?;
        self.mark_poison_lanes(pattern);
        let Self { mut terms, types, shapes, places, .. } = self;
        let (types, shapes) = (types.finish(&mut terms)?, shapes.finish(&mut terms)?);
        let mut rule = Rule {
            name,
            kind,
            terms,
            types,
            shapes,
            pattern,
            replacement,
            guards,
            reverse: None,
            trust: super::Trust::Checked,
        };
        validate::validate(&rule, &places)?;
        rule.complete_phis();
        Ok(rule)
    }

    fn close_pattern(&mut self, pattern: TermId) -> Checked<()> {
        self.in_pattern = false;
        let matched = walk::reachable(&self.terms, [pattern], |term| !term.is_constant);
        for &id in &matched {
            self.types.mark_matched(self.terms[id].ty);
            self.shapes.facts(self.terms[id].shape).is_matched = true;
        }
        for &(name, id) in &self.term_names {
            if self.terms[id].operands().is_empty() && !matched.contains(&id) {
                let cause = format!("the pattern computes with `{name}`, but never matches it on its own");
                return self.places[id].mistake(cause);
            }
        }
        Ok(())
    }

    /// A width or a length that is computed, and also known in another way, has to come out the same.
    fn add_conditions(&mut self, guards: &mut Vec<Guard>) -> Checked<()> {
        let mut equations = Vec::new();
        for (ty, derivation, at) in self.types.take_conditions()? {
            let value = match derivation {
                Derivation::Computed(term) => term,
                Derivation::Offset(of) | Derivation::Register(of) => {
                    self.number_leaf(TermKind::WidthOf(of), at)
                }
            };
            equations.push((TermKind::WidthOf(ty), value, at));
        }
        let lengths = self.shapes.take_conditions()?.into_iter();
        equations.extend(lengths.map(|(shape, value, at)| (TermKind::LengthOf(shape), value, at)));
        for (actual, value, at) in equations {
            let actual = self.number_leaf(actual, at);
            guards.push(Guard::Holds(self.plain(IntOp::ICmp(Predicate::Eq), [actual, value], at)?));
        }
        Ok(())
    }

    fn mark_poison_lanes(&mut self, pattern: TermId) {
        for id in walk::reachable(&self.terms, [pattern], |term| !term.is_constant) {
            if let (Some(Op::ShuffleVector), &[_, _, mask]) = (self.terms[id].op(), self.terms[id].operands())
            {
                self.terms[mask].may_be_poison = matches!(self.terms[mask].kind, TermKind::Symbolic(_));
            }
        }
        for id in self.terms.keys() {
            let passes_poison = |&operand: &TermId| {
                self.terms[operand].may_be_poison || matches!(self.terms[operand].kind, TermKind::Poison)
            };
            let inherits = self.terms[id].is_constant && self.terms[id].operands().iter().any(passes_poison);
            self.terms[id].may_be_poison |= inherits;
        }
    }

    fn push(&mut self, kind: TermKind, ty: TypeId, shape: ShapeId, is_constant: bool, at: Span) -> TermId {
        self.places.push(at);
        self.terms.push(Term { kind, ty, shape, is_constant, may_be_poison: false })
    }

    fn leaf(&mut self, kind: TermKind, sort: Option<Sort>, at: Span) -> TermId {
        let is_constant = !matches!(kind, TermKind::Variable(_) | TermKind::Poison | TermKind::Null);
        let (ty, shape) = (self.types.unknown(at), self.shapes.unknown(at));
        self.types.facts(ty).sort = sort;
        self.push(kind, ty, shape, is_constant, at)
    }

    /// An integer that takes the width of the place where it stands.
    fn number_leaf(&mut self, kind: TermKind, at: Span) -> TermId {
        self.leaf(kind, Some(Sort::Int(None)), at)
    }

    fn sort(&self, term: TermId) -> Option<Sort> {
        self.types.sort(self.terms[term].ty)
    }

    /// Whether it may stand for all lanes of a vector. In the pattern a constant has the shape that it matches.
    fn is_scalar_constant(&self, term: TermId) -> bool {
        !self.in_pattern && self.terms[term].is_constant && self.shapes.is_scalar(self.terms[term].shape)
    }

    /// A scalar constant in any shape.
    fn splat(&mut self, term: TermId, at: Span) -> TermId {
        let shape = self.shapes.unknown(at);
        self.push(TermKind::Converted(term), self.terms[term].ty, shape, true, at)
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
        let term = self.nested(scope.locate(node), |this| this.term_without_type(node, scope))?;
        if let Some(written) = &node.width {
            self.annotate(term, written, scope)?;
        }
        Ok(term)
    }

    fn term_without_type(&mut self, node: &Node, scope: &Scope) -> Checked<TermId> {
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
            Form::Operator => self.infix(node, scope),
            Form::Braced => self.constant(&node.operands[0], scope),
            Form::Vector => unreachable!("the grammar has vector types only after a colon"),
            // The name of a recurrence is needed in its own step.
            Form::Named if scope.is_call_of(&node.operands[0], "recurrence")? => {
                self.nested(node.at, |this| this.recurrence(&node.operands[0], Some(node), scope))
            }
            Form::Named => {
                let term = self.term(&node.operands[0], scope)?;
                self.give_name(term, node).map(|()| term)
            }
        }
    }

    fn give_name(&mut self, term: TermId, label: &Node) -> Checked<()> {
        let name = Symbol::new(label.word);
        if self.term_names.iter().any(|(known, _)| *known == name) {
            return label.at.mistake(format!("`{name}` already stands for something else"));
        }
        self.term_names.push((name, term));
        Ok(())
    }

    /// `label@(recurrence START STEP)`, perhaps with `(beside RECURRENCE)` after the step.
    fn recurrence(&mut self, node: &Node, label: Option<&Node>, scope: &Scope) -> Checked<TermId> {
        let (at, name) = (scope.locate(node), label.map_or("_", |label| label.word));
        let mut itself = self.leaf(TermKind::Variable(Symbol::new(name)), None, label.map_or(at, |it| it.at));
        if let Some(label) = label {
            self.give_name(itself, label)?;
        }
        if let Some(written) = &node.width {
            self.annotate(itself, written, scope)?;
        }
        let (start, step, neighbour) = match node.operands.as_slice() {
            [start, step] => (start, step, None),
            [start, step, last] if scope.is_call_of(last, "beside")? && last.operands.len() == 1 => {
                (start, step, last.operands.first())
            }
            _ => return at.mistake("`recurrence` takes a start, a step, and perhaps `(beside RECURRENCE)`"),
        };
        let (start, step) = (self.term(start, scope)?, self.term(step, scope)?);
        if let Some(neighbour) = neighbour {
            let other = self.term(neighbour, scope)?;
            if self.terms[other].phi_op() != Some(PhiOp::Recurrence) {
                return scope.locate(neighbour).mistake("expected a `recurrence`");
            }
            itself = self.plain(Operator::Phi(PhiOp::Beside), [itself, other], at)?;
        }
        self.plain(Operator::Phi(PhiOp::Recurrence), [start, step, itself], at)
    }

    fn constant(&mut self, node: &Node, scope: &Scope) -> Checked<TermId> {
        let term = self.term(node, scope)?;
        if !self.terms[term].is_constant {
            let cause = "only numbers, widths and constants such as `C` can be computed with here";
            return scope.locate(node).mistake(cause);
        }
        Ok(term)
    }

    /// A constant integer whose own width does not matter.
    fn number(&mut self, node: &Node, scope: &Scope) -> Checked<TermId> {
        let term = self.constant(node, scope)?;
        self.types.require(self.terms[term].ty, Sort::Int(None), scope.locate(node))?;
        self.types.facts(self.terms[term].ty).has_default = true;
        Ok(term)
    }

    fn word(&mut self, node: &Node, scope: &Scope) -> Checked<TermId> {
        let (word, at) = (scope.word(node).0, scope.locate(node));
        if let Some(term) = self.literal(word, at, scope)? {
            return Ok(term);
        } else if !scope.is_rule() {
            return at.mistake(format!("this macro mentions `{word}`, which is none of its parameters"));
        }
        let name = Symbol::new(word);
        if let Some(&(_, term)) = self.term_names.iter().find(|(known, _)| *known == name) {
            return Ok(term);
        }
        let kind = match word.as_bytes()[0] {
            _ if is_type_name(word) => {
                let kind = match self.named(name, at) {
                    Named::Type(ty) => TermKind::WidthOf(ty),
                    Named::Length(shape) => TermKind::LengthOf(shape),
                };
                return Ok(self.number_leaf(kind, at));
            }
            _ if !self.in_pattern => return at.mistake(format!("the pattern does not bind `{word}`")),
            b'C' => TermKind::Symbolic(name),
            _ => TermKind::Variable(name),
        };
        let term = self.leaf(kind, None, at);
        self.term_names.push((name, term));
        Ok(term)
    }

    /// None for a word that is a name.
    fn literal(&mut self, word: &str, at: Span, scope: &Scope) -> Checked<Option<TermId>> {
        let float = |value| (TermKind::FloatLiteral(value), Sort::Float(None));
        let infinity = Float::infinity(FloatKind::Double);
        let (kind, sort) = match word {
            "poison" => return Ok(Some(self.leaf(TermKind::Poison, None, at))),
            "undef" => return at.mistake("a rule cannot name `undef`; a variable matches it"),
            "true" | "false" => (TermKind::Literal((word == "true").into()), Sort::Int(Some(1))),
            "-inf" => float(infinity.with_sign(true)),
            _ if word.starts_with(|first: char| first.is_ascii_digit() || first == '-') => {
                if word.contains('.') {
                    float(Float::double(
                        word.parse().or_else(|_| at.mistake(format!("`{word}` is no number")))?,
                    ))
                } else {
                    (TermKind::Literal(integer(word, at)?), Sort::Int(None))
                }
            }
            _ if !scope.has_typed_words => return Ok(None),
            "inf" => float(infinity),
            "nan" => float(Float::nan(FloatKind::Double)),
            "null" => (TermKind::Null, Sort::Pointer),
            "big_endian" => (TermKind::BigEndian, Sort::Int(Some(1))),
            "lane" => {
                let term = self.number_leaf(TermKind::LaneIndex, at);
                *self.shapes.facts(self.terms[term].shape) = ShapeFacts::VECTOR;
                return Ok(Some(term));
            }
            _ => return Ok(FloatPredicate::from_name(word).map(|predicate| self.predicate(predicate, at))),
        };
        Ok(Some(self.leaf(kind, Some(sort), at)))
    }

    fn predicate(&mut self, predicate: FloatPredicate, at: Span) -> TermId {
        let sort = Sort::Int(Some(FloatPredicate::WIDTH));
        self.leaf(TermKind::Literal(predicate.outcomes().into()), Some(sort), at)
    }
}

fn is_type_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_uppercase() && first != 'C')
}

fn integer(word: &str, at: Span) -> Checked<i128> {
    let parsed = match word.split_once("0x") {
        Some((sign @ ("" | "-"), digits)) => i128::from_str_radix(&format!("{sign}{digits}"), 16),
        _ => word.parse(),
    };
    parsed.or_else(|_| at.mistake(format!("`{word}` is not a signed number of at most 128 bits")))
}
