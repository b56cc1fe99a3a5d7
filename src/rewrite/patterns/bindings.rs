//! What a pattern has matched, and the widths, constants and guards that follow from it.

use cranelift_entity::SecondaryMap;
use egg::Id;

use super::program::{Program, Test};
use crate::analysis::Facts;
use crate::cost::Environment;
use crate::egraph::{Graph, Traits};
use crate::ir::{Bits, Type};
use crate::rules::{
    Guard, Hint, Rule, RuleKind, TermId, TermKind, Width, WidthId, is_well_typed, is_width, literal_fits,
};
use crate::semantics::{Lane, evaluate};

/// How the matched nodes relate to the pattern. They always refine to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    #[default]
    Equal,
    /// They differ from it only by being poison more often.
    OtherFlags,
    Refined,
}

#[derive(Clone, Default)]
pub struct Bindings {
    pub registers: Vec<Id>,
    /// The class of each variable, and the node of each operation of the pattern.
    pub classes: SecondaryMap<TermId, Id>,
    /// The value of each symbolic constant.
    pub values: SecondaryMap<TermId, Option<Bits>>,
    pub types: SecondaryMap<WidthId, Option<Type>>,
    pub closeness: Closeness,
}

impl Bindings {
    pub fn prepare(&mut self, rule: &Rule, program: &Program) {
        self.registers.resize(self.registers.len().max(program.steps.len()), Id::default());
        rule.widths.keys().for_each(|width| self.types[width] = None);
    }
}

/// `value` at `width`, if it fits as a signed or as an unsigned number.
pub fn literal(value: i128, width: u32) -> Option<Bits> {
    literal_fits(value, width).then(|| Bits::from_signed(width, value))
}

/// A rule whose pattern is wholly bound.
#[derive(Clone, Copy)]
pub struct Match<'a> {
    pub graph: &'a Graph,
    pub env: Environment<'a>,
    pub rule: &'a Rule,
    pub program: &'a Program,
    pub bindings: &'a Bindings,
}

impl Match<'_> {
    /// None for a type that is no integer, and for a width that cannot be computed.
    fn width(&self, width: WidthId) -> Option<u32> {
        match self.rule.widths[width] {
            Width::Fixed(bits) => Some(bits),
            Width::Matched(_) | Width::AnyType => self.bindings.types[width]?.int_width(),
            Width::Register(narrow) => self.env.cost.register_width(self.width(narrow)?, self.env.module),
            Width::Computed(term) => {
                let bits = self.constant(term)?.unsigned();
                is_width(bits).then_some(bits as u32)
            }
        }
    }

    fn modelled_width(&self, term: TermId) -> Option<u32> {
        self.width(self.rule.terms[term].width).filter(|&width| width <= Bits::MAX_WIDTH)
    }

    pub fn ty(&self, term: TermId) -> Option<Type> {
        let width = self.rule.terms[term].width;
        let root = self.graph.ty(self.bindings.classes[self.rule.pattern]);
        self.bindings.types[width].or_else(|| Some(root.with_width(self.width(width)?)))
    }

    /// The value of a constant term; none where the rule does not apply for want of it.
    pub fn constant(&self, term: TermId) -> Option<Bits> {
        let fitting = |value: u128| {
            let bits = Bits::new(self.modelled_width(term)?, value);
            (bits.unsigned() == value).then_some(bits)
        };
        match &self.rule.terms[term].kind {
            TermKind::Symbolic(_) => self.bindings.values[term],
            TermKind::Literal(value) => literal(*value, self.modelled_width(term)?),
            TermKind::WidthOf(width) => fitting(self.width(*width)?.into()),
            TermKind::Converted(other) => fitting(self.constant(*other)?.unsigned()),
            TermKind::Variable(_) | TermKind::Poison => None,
            TermKind::Operation { op, flags, operands } => {
                let mut lanes = [Lane::Poison; 3];
                for (lane, &operand) in lanes.iter_mut().zip(operands) {
                    *lane = Lane::Value(self.constant(operand)?);
                }
                let width = self.modelled_width(term)?;
                is_well_typed(*op, lanes[0].value()?.width(), width).then_some(())?;
                evaluate(*op, *flags, width, &lanes[..operands.len()]).ok()?.value()
            }
        }
    }

    /// The node that the pattern has matched.
    pub fn root(&self) -> Id {
        self.bindings.classes[self.rule.pattern]
    }

    /// Each operand that the pattern has looked at, with what it found there, and whether that is a variable's value.
    pub fn operands(&self) -> impl Iterator<Item = (Id, Id, bool)> {
        self.program.steps.iter().zip(&self.bindings.registers).skip(1).map(|(step, &operand)| {
            match step.test {
                Test::Open { .. } => (operand, self.bindings.classes[step.term], false),
                Test::Bind | Test::Repeat => {
                    (operand, self.bindings.classes[step.term], !self.program.opened.contains(step.term))
                }
                _ => (operand, self.graph.resolve(operand), false),
            }
        })
    }

    /// Whether the rule is an equality, and the nodes are equal to its pattern.
    pub fn is_exact_equality(&self) -> bool {
        self.rule.kind == RuleKind::Equality && self.bindings.closeness == Closeness::Equal
    }

    /// Whether the constants that the pattern computes are those that it matched.
    pub fn has_computed_constants(&self) -> bool {
        self.program.steps.iter().zip(&self.bindings.registers).all(|(step, &id)| {
            !matches!(step.test, Test::Computed)
                || self.constant(step.term) == self.graph.int(self.graph.resolve(id))
        })
    }

    /// Whether every width and every constant of the rule exists here, as its proof assumes.
    pub fn is_well_typed(&self) -> bool {
        let widths_agree = self.rule.widths.iter().all(|(id, width)| {
            matches!(width, Width::AnyType)
                || self
                    .width(id)
                    .is_some_and(|bits| self.bindings.types[id].is_none_or(|ty| ty.int_width() == Some(bits)))
        });
        widths_agree
            && self.program.derived.iter().map(|&id| (id, &self.rule.terms[id])).all(|(id, term)| match &term
                .kind
            {
                TermKind::Poison => true,
                _ if term.is_constant => self.constant(id).is_some(),
                TermKind::Operation { op, operands, .. } => {
                    let widths = self.width(self.rule.terms[operands[0]].width).zip(self.width(term.width));
                    widths.is_none_or(|(operand, result)| is_well_typed(*op, operand, result))
                }
                _ => true,
            })
    }

    pub fn holds(&self, guard: &Guard) -> bool {
        match guard {
            Guard::Holds(term) if self.rule.terms[*term].is_constant => {
                self.constant(*term) == Some(Bits::from_bool(true))
            }
            Guard::Holds(term) => {
                self.facts(*term).and_then(|facts| facts.constant()) == Some(Bits::from_bool(true))
            }
            Guard::NotPoison(term) => self.facts(*term).is_some_and(|facts| facts.is_not_poison()),
            Guard::NotUndef(term) => self.facts(*term).is_some_and(|facts| facts.is_not_undef()),
            Guard::Hint(hint, term) => self.hint(*hint, *term),
            Guard::All(guards) => guards.iter().all(|guard| self.holds(guard)),
            Guard::Any(guards) => guards.iter().any(|guard| self.holds(guard)),
        }
    }

    fn hint(&self, hint: Hint, term: TermId) -> bool {
        let class =
            (!self.rule.terms[term].is_constant).then(|| self.graph.class(self.bindings.classes[term]));
        match hint {
            Hint::FromTrunc => class.is_some_and(|class| class.traits.contains(Traits::FROM_TRUNC)),
            Hint::FromExtension => class.is_some_and(|class| class.traits.contains(Traits::FROM_EXTENSION)),
            Hint::Variable => class.is_some_and(|class| class.facts.constant().is_none()),
            Hint::Original => class.is_none_or(|class| class.original.is_some()),
            Hint::Unshared => class.is_none_or(|class| !class.traits.contains(Traits::SHARED)),
            Hint::Legal => {
                let width = self.width(self.rule.terms[term].width);
                width.is_some_and(|width| self.env.cost.legal_widths(self.env.module).contains(&width))
            }
        }
    }

    fn facts(&self, term: TermId) -> Option<Facts> {
        let of_class = || Some(*self.graph.facts(self.bindings.classes[term]));
        match &self.rule.terms[term].kind {
            TermKind::Poison => Some(Facts::unknown(self.modelled_width(term))),
            _ if self.rule.terms[term].is_constant => self.constant(term).map(Facts::exactly),
            TermKind::Operation { op, flags, operands } if !self.program.opened.contains(term) => {
                let widths = self
                    .width(self.rule.terms[operands[0]].width)
                    .zip(self.width(self.rule.terms[term].width));
                widths.is_some_and(|(operand, result)| is_well_typed(*op, operand, result)).then_some(())?;
                let transfer =
                    |facts: &[Facts]| Facts::transfer(*op, *flags, self.modelled_width(term), facts);
                Some(match operands[..] {
                    [a] => transfer(&[self.facts(a)?]),
                    [a, b] => transfer(&[self.facts(a)?, self.facts(b)?]),
                    [a, b, c] => transfer(&[self.facts(a)?, self.facts(b)?, self.facts(c)?]),
                    _ => return None,
                })
            }
            _ => of_class(),
        }
    }
}
