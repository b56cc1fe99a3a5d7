//! Prints rules and their parts in the rule language, with macros expanded.

use std::cell::{Cell, RefCell};
use std::fmt;

use cranelift_entity::{EntityRef as _, EntitySet};

use super::elaborate::INTEGER_OPERATORS;
use super::{Guard, Operator, Rule, RuleKind, ScalarType, Shape, ShapeId, TermId, TermKind, TypeId, Width};
use crate::ir::{Element, Extent, Float, FloatClasses, FloatPredicate, IntOp, Op, Slot, Symbol, Type};

/// A term that is shared is spelled at each use, so macros can make a text of any size. It ends after so many.
const MAX_TERMS: u32 = 4096;

/// Prints parts of one rule.
///
/// With `x` as `%a` and `C` as `7`, the pattern `(add x {C + 1})` is `(add %a {7 + 1})`.
pub struct Printer<'a> {
    rule: &'a Rule,
    substitute: &'a dyn Fn(TermId) -> Option<String>,
    /// Whether it writes the types and the names of parts with which the text can be read again.
    is_complete: bool,
    /// The terms whose names have been introduced.
    introduced: RefCell<EntitySet<TermId>>,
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
        Self { rule, substitute, is_complete: false, introduced: RefCell::default(), count: Cell::new(0) }
    }

    /// As in a pattern: `(add x {C + 1})`.
    pub fn term(&self, term: TermId) -> String {
        self.spell(term, Notation::Prefix, false)
    }

    /// As in a guard: `x + (C + 1)`.
    pub fn expression(&self, term: TermId) -> String {
        let text = self.spell(term, Notation::Infix, false);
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

    /// `lacks_type` says that nothing around the term gives its type.
    fn spell(&self, id: TermId, notation: Notation, lacks_type: bool) -> String {
        self.count.set(self.count.get() + 1);
        if let Some(text) = (self.substitute)(id) {
            return text;
        } else if self.count.get() > MAX_TERMS {
            return "…".into();
        }
        let term = &self.rule.terms[id];
        let typed = |word: &str, is_needed: bool| match self.is_complete && is_needed {
            // The type of a call stands before its arguments, as in `width:32(x)`.
            true => match word.split_once('(').filter(|_| !word.starts_with('{')) {
                Some((name, arguments)) => format!("{name}:{}({arguments}", self.full_type(id)),
                None => format!("{word}:{}", self.full_type(id)),
            },
            false => word.into(),
        };
        let is_call = !matches!(term.kind, TermKind::Variable(_) | TermKind::Symbolic(_))
            && !term.operands().is_empty();
        if is_call && term.is_constant && notation == Notation::Prefix {
            let text = self.spell(id, Notation::Infix, false);
            let inner = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(&text);
            return typed(&format!("{{{inner}}}"), lacks_type);
        }
        match &term.kind {
            TermKind::Variable(name) | TermKind::Symbolic(name) => {
                typed(name.as_str(), notation == Notation::Prefix && self.introduced.borrow_mut().insert(id))
            }
            TermKind::Literal(value) => typed(&value.to_string(), lacks_type),
            TermKind::FloatLiteral(value) => typed(&float_literal(*value), lacks_type),
            TermKind::Null => typed("null", lacks_type),
            TermKind::Poison => typed("poison", lacks_type),
            TermKind::LaneIndex => typed("lane", true),
            TermKind::BigEndian => "big_endian".into(),
            TermKind::WidthOf(ty) => typed(&self.width(*ty), lacks_type),
            TermKind::LengthOf(shape) => typed(&self.length(*shape), lacks_type),
            TermKind::Converted(operand) if self.rule.terms[*operand].ty == term.ty => {
                self.spell(*operand, notation, lacks_type)
            }
            TermKind::Converted(operand) => {
                let inner = self.spell(*operand, Notation::Infix, !self.shows_type(*operand));
                format!("{}({inner})", typed("convert", lacks_type))
            }
            TermKind::Operation { .. } if self.is_complete && self.needs_name(id) => {
                let name = format!("part.{}", id.index());
                let is_first = self.introduced.borrow_mut().insert(id);
                if is_first { format!("{name}@{}", self.operation(id, notation, false)) } else { name }
            }
            TermKind::Operation { .. } => self.operation(id, notation, lacks_type),
        }
    }

    fn operation(&self, id: TermId, notation: Notation, lacks_type: bool) -> String {
        let term = &self.rule.terms[id];
        let TermKind::Operation { op, flags, shares_flags, ref operands } = term.kind else {
            unreachable!("the term is an operation")
        };
        let (slots, result) = op.signature();
        let mut words: Vec<String> =
            flags.keywords().chain(shares_flags.then_some("...")).map(From::from).collect();
        match op.op() {
            Some(Op::Int(IntOp::ICmp(predicate))) => words.push(predicate.name().into()),
            Some(Op::ExtractValue(path) | Op::InsertValue(path)) => words.push(path[0].to_string()),
            _ => {}
        }
        for (position, (&operand, slot)) in operands.iter().zip(slots).enumerate() {
            let alike = || operands.iter().zip(slots).filter(|(_, other)| other.0 == slot.0);
            let is_given = matches!(slot.0, Element::Bits(_))
                || (slot.0 == result.0 && !lacks_type)
                || slots[..position].iter().any(|earlier| earlier.0 == slot.0)
                || alike().any(|(&other, _)| self.shows_type(other));
            words.push(match self.rule.terms[operand].kind {
                TermKind::Literal(outcomes @ 1..15) if op == Operator::FCmp && position == 0 => {
                    FloatPredicate::from_outcomes(outcomes as u8).name().into()
                }
                _ => self.spell(operand, notation, !is_given),
            });
        }
        let is_lanewise_bitcast = op == Operator::BITCAST && self.rule.terms[operands[0]].shape == term.shape;
        let mut name = String::from(if is_lanewise_bitcast { "reinterpret" } else { op.name() });
        if self.is_complete && leaves_open(slots, result) {
            name += &format!(":{}", self.full_type(id));
        }
        let infix =
            INTEGER_OPERATORS.iter().find(|(_, known)| op.as_int() == Some(*known) && flags.is_empty());
        match (notation, infix, words.as_slice()) {
            (Notation::Prefix, ..) => format!("({name} {})", words.join(" ")),
            (_, Some((operator, _)), [.., left, right]) => format!("({left} {operator} {right})"),
            _ => format!("{name}({})", words.join(", ")),
        }
    }

    /// Whether it is an operation of the pattern that is mentioned more than once.
    fn needs_name(&self, id: TermId) -> bool {
        let rule = self.rule;
        let mut mentions =
            rule.terms.values().flat_map(|term| term.operands()).filter(|&&it| it == id).count();
        mentions += usize::from(rule.pattern == id) + usize::from(rule.replacement == id);
        rule.guards
            .iter()
            .for_each(|guard| guard.for_each_atom(&mut |_, it| mentions += usize::from(it == id)));
        mentions > 1 && !rule.terms[id].is_constant && rule.parts(rule.pattern).contains(&id)
    }

    /// Whether its type follows from its own text.
    fn shows_type(&self, id: TermId) -> bool {
        let term = &self.rule.terms[id];
        let has_name = |&part: &TermId| {
            let part = &self.rule.terms[part];
            let is_evident = match part.operator().map(Operator::signature) {
                Some((slots, result)) => matches!(result.0, Element::Bits(_)) || leaves_open(slots, result),
                None => matches!(part.kind, TermKind::Variable(_) | TermKind::Symbolic(_)),
            };
            is_evident && part.ty == term.ty
        };
        super::reachable(&self.rule.terms, [id], |part| part.ty == term.ty).iter().any(has_name)
    }

    fn full_type(&self, id: TermId) -> String {
        let term = &self.rule.terms[id];
        let element = self.scalar_type(term.ty);
        match self.rule.shapes[term.shape] {
            Shape::Matched(_) => element,
            Shape::Scalar if term.is_constant => element,
            Shape::Scalar => format!("scalar({element})"),
            _ => format!("<{} x {element}>", self.length(term.shape)),
        }
    }

    fn scalar_type(&self, ty: TypeId) -> String {
        let name =
            |name: Option<Symbol>| name.map_or_else(|| format!("T.{}", ty.index()), |name| name.to_string());
        match self.rule.types[ty] {
            ScalarType::Int(Width::Fixed(bits)) => bits.to_string(),
            ScalarType::Int(Width::Matched(own)) => name(own),
            ScalarType::Int(Width::Register(narrow)) => format!("register({})", self.scalar_type(narrow)),
            ScalarType::Int(Width::Computed(term)) => format!("{{{}}}", self.expression(term)),
            ScalarType::Int(Width::SizeOf(other)) => format!("{{{}}}", self.width(other)),
            ScalarType::Float(Some(kind), _) => Type::float(kind).to_string(),
            ScalarType::Float(None, own) => format!("fp({})", name(own)),
            ScalarType::Pointer(own) => format!("ptr({})", name(own)),
            ScalarType::Any(own) => format!("any({})", name(own)),
            ScalarType::Overflow(_) | ScalarType::Memory => "_".into(),
        }
    }

    /// The width of a type as a number.
    fn width(&self, ty: TypeId) -> String {
        match self.rule.types[ty] {
            ScalarType::Int(Width::Fixed(bits)) => bits.to_string(),
            ScalarType::Float(Some(kind), _) => kind.width().to_string(),
            _ if let Some(name) = self.rule.types[ty].name() => name.to_string(),
            _ => match self.holder(|id| self.rule.terms[id].ty == ty) {
                Some(holder) => format!("width({holder})"),
                None => format!("width(0:{})", self.scalar_type(ty)),
            },
        }
    }

    fn length(&self, shape: ShapeId) -> String {
        match self.rule.shapes[shape] {
            Shape::Scalar => "1".into(),
            Shape::Fixed(length) => length.to_string(),
            Shape::Computed(term) => format!("{{{}}}", self.expression(term)),
            Shape::Vector(Some(name)) => name.to_string(),
            Shape::Vector(None) if self.is_complete => format!("L.{}", shape.index()),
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

/// Whether the operands say nothing about the type or the shape of the result.
fn leaves_open(slots: &[Slot], Slot(element, extent): Slot) -> bool {
    let is_fixed = matches!(element, Element::Bits(_) | Element::Memory | Element::Overflow(_));
    let is_field = slots[0].0 == Element::Overflow(0);
    (!is_fixed && !is_field && slots.iter().all(|slot| slot.0 != element)) || extent == Extent::Either(1)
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

/// The whole rule, in a form that reads back as the same rule in a file of format 2.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let printer = Printer { is_complete: true, ..Printer::new(self) };
        let arrow = match (self.kind, &self.reverse) {
            (RuleKind::Refinement, _) => "=>",
            (RuleKind::Equality, None) => "==",
            (RuleKind::Equality, Some(_)) => "<=>",
        };
        write!(f, "rule {}: {} {arrow} ", self.name, printer.term(self.pattern))?;
        f.write_str(&printer.term(self.replacement))?;
        if !self.guards.is_empty() {
            write!(f, " if {}", printer.conjunction(&self.guards))?;
        }
        Ok(())
    }
}
