//! Prints the parts of a rule in the rule language, with macros expanded and without types.

use std::cell::Cell;

use super::elaborate::INTEGER_OPERATORS;
use super::{Guard, Operator, PhiOp, Rule, ScalarType, Shape, ShapeId, TermId, TermKind, TypeId, Width};
use crate::ir::{Float, FloatClasses, FloatPredicate, IntOp, Op};

/// A term that is shared is spelled at each use, so macros can make a text of any size. It ends after so many.
const MAX_TERMS: u32 = 4096;

/// Prints parts of one rule.
///
/// With `x` as `%a` and `C` as `7`, the pattern `(add x {C + 1})` is `(add %a {7 + 1})`.
pub struct Printer<'a> {
    rule: &'a Rule,
    substitute: &'a dyn Fn(TermId) -> Option<String>,
    count: Cell<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Notation {
    Prefix,
    Infix,
}

impl<'a> Printer<'a> {
    pub fn new(rule: &'a Rule) -> Self {
        Self::substituting(rule, &|_| None)
    }

    /// Prints what `substitute` gives in place of a term, be it a variable or any other.
    pub fn substituting(rule: &'a Rule, substitute: &'a dyn Fn(TermId) -> Option<String>) -> Self {
        Self { rule, substitute, count: Cell::new(0) }
    }

    /// As in a pattern: `(add x {C + 1})`.
    pub fn term(&self, term: TermId) -> String {
        self.spell(term, Notation::Prefix)
    }

    /// As in a guard: `x + (C + 1)`.
    pub fn expression(&self, term: TermId) -> String {
        let text = self.spell(term, Notation::Infix);
        text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(&text).into()
    }

    pub fn guard(&self, guard: &Guard) -> String {
        let question = |word: &str, terms: &[TermId]| {
            format!(
                "{word}({})",
                terms.iter().map(|&term| self.expression(term)).collect::<Vec<_>>().join(", ")
            )
        };
        match *guard {
            Guard::Holds(term) => self.expression(term),
            Guard::NotPoison(term) => question("not_poison", &[term]),
            Guard::NotUndef(term) => question("not_undef", &[term]),
            Guard::NullIsInvalid(term) => question("null_is_invalid", &[term]),
            Guard::Dereferenceable(pointer, bytes) => question("dereferenceable", &[pointer, bytes]),
            Guard::DistinctObjects(first, second) => question("distinct_objects", &[first, second]),
            Guard::Invariant(term) => question("invariant", &[term]),
            Guard::OneBlock => "all PHIs in one block".into(),
            Guard::AsWritten(term) => format!("{} just as written", self.term(self.rule.variable_of(term))),
            Guard::Hint(hint, term) => question(hint.name(), &[term]),
            Guard::All(ref guards) => self.conjunction(guards),
            Guard::Any(ref guards) => {
                guards.iter().map(|guard| self.guard(guard)).collect::<Vec<_>>().join(" or ")
            }
        }
    }

    fn conjunction(&self, guards: &[Guard]) -> String {
        let part = |guard: &Guard| match guard {
            Guard::Any(_) if guards.len() > 1 => format!("({})", self.guard(guard)),
            _ => self.guard(guard),
        };
        guards.iter().map(part).collect::<Vec<_>>().join(" and ")
    }

    fn spell(&self, id: TermId, notation: Notation) -> String {
        self.count.set(self.count.get() + 1);
        if let Some(text) = (self.substitute)(id) {
            return text;
        } else if self.count.get() > MAX_TERMS {
            return "…".into();
        }
        let term = &self.rule.terms[id];
        let is_call = !matches!(term.kind, TermKind::Variable(_) | TermKind::Symbolic(_))
            && !term.operands().is_empty();
        if is_call && term.is_constant && notation == Notation::Prefix {
            let text = self.spell(id, Notation::Infix);
            let inner = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(&text);
            return format!("{{{inner}}}");
        }
        match &term.kind {
            TermKind::Variable(name) | TermKind::Symbolic(name) => name.to_string(),
            TermKind::Literal(value) => value.to_string(),
            TermKind::FloatLiteral(value) => float_literal(*value),
            TermKind::Null => "null".into(),
            TermKind::Poison => "poison".into(),
            TermKind::LaneIndex => "lane".into(),
            TermKind::BigEndian => "big_endian".into(),
            TermKind::WidthOf(ty) => self.width(*ty),
            TermKind::LengthOf(shape) => self.length(*shape),
            TermKind::Converted(operand) if self.rule.terms[*operand].ty == term.ty => {
                self.spell(*operand, notation)
            }
            TermKind::Converted(operand) => format!("convert({})", self.expression(*operand)),
            TermKind::Operation { op: Operator::Phi(PhiOp::Recurrence), operands, .. } => {
                let [start, step] = [0, 1].map(|position| self.term(operands[position]));
                let beside = self.rule.terms[operands[2]].operands().last();
                let beside =
                    String::from_iter(beside.map(|&other| format!(" (beside {})", self.term(other))));
                format!("{}@(recurrence {start} {step}{beside})", self.term(self.rule.variable_of(id)))
            }
            TermKind::Operation { .. } => self.operation(id, notation),
        }
    }

    fn operation(&self, id: TermId, notation: Notation) -> String {
        let term = &self.rule.terms[id];
        let TermKind::Operation { op, flags, shares_flags, ref operands } = term.kind else {
            unreachable!("the term is an operation")
        };
        let mut words: Vec<String> =
            flags.keywords().chain(shares_flags.then_some("...")).map(From::from).collect();
        match op.op() {
            Some(Op::Int(IntOp::ICmp(predicate))) => words.push(predicate.name().into()),
            Some(Op::ExtractValue(path) | Op::InsertValue(path)) => words.push(path[0].to_string()),
            _ => {}
        }
        for (position, &operand) in operands.iter().enumerate() {
            words.push(match self.rule.terms[operand].kind {
                TermKind::Literal(outcomes @ 1..15) if op == Operator::FCmp && position == 0 => {
                    FloatPredicate::from_outcomes(outcomes as u8).name().into()
                }
                _ => self.spell(operand, notation),
            });
        }
        let is_lanewise_bitcast = op == Operator::BITCAST && self.rule.terms[operands[0]].shape == term.shape;
        let name = if is_lanewise_bitcast { "reinterpret" } else { op.name() };
        let infix =
            INTEGER_OPERATORS.iter().find(|(_, known)| op.as_int() == Some(*known) && flags.is_empty());
        match (notation, infix, words.as_slice()) {
            (Notation::Prefix, ..) => format!("({name} {})", words.join(" ")),
            (_, Some((operator, _)), [.., left, right]) => format!("({left} {operator} {right})"),
            _ => format!("{name}({})", words.join(", ")),
        }
    }

    /// The width of a type as a number.
    fn width(&self, ty: TypeId) -> String {
        match self.rule.types[ty] {
            ScalarType::Int(Width::Fixed(bits)) => bits.to_string(),
            ScalarType::Float(Some(kind), _) => kind.width().to_string(),
            _ if let Some(name) = self.rule.types[ty].name() => name.to_string(),
            ScalarType::Int(Width::Register(narrow)) => format!("register({})", self.width(narrow)),
            ScalarType::Int(Width::Computed(term)) => self.spell(term, Notation::Infix),
            ScalarType::Int(Width::SizeOf(other)) => self.width(other),
            _ => format!("width({})", self.holder(|id| self.rule.terms[id].ty == ty).unwrap_or("…")),
        }
    }

    fn length(&self, shape: ShapeId) -> String {
        match self.rule.shapes[shape] {
            Shape::Scalar => "1".into(),
            Shape::Fixed(length) => length.to_string(),
            Shape::Computed(term) => format!("{{{}}}", self.expression(term)),
            Shape::Vector(Some(name)) => name.to_string(),
            _ => format!("lanes({})", self.holder(|id| self.rule.terms[id].shape == shape).unwrap_or("…")),
        }
    }

    /// The name of the first variable or symbolic constant that `accepts` is true of.
    fn holder(&self, accepts: impl Fn(TermId) -> bool) -> Option<&'static str> {
        self.rule.terms.iter().find_map(|(id, term)| match term.kind {
            TermKind::Variable(name) | TermKind::Symbolic(name) if accepts(id) => Some(name.as_str()),
            _ => None,
        })
    }
}

fn float_literal(value: Float) -> String {
    match value.class() {
        FloatClasses::POSITIVE_INFINITY => "inf".into(),
        FloatClasses::NEGATIVE_INFINITY => "-inf".into(),
        _ if value.is_nan() => "nan".into(),
        _ => match format!("{:?}", value.to_f64()) {
            text if text.contains('.') => text,
            text => text.replace('e', ".0e"),
        },
    }
}
