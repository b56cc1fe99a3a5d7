//! Which terms of a rule are scalars, and which are vectors of one length.

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::{Classes, clash};
use crate::ir::Symbol;
use crate::rules::syntax::{Checked, Span};
use crate::rules::{Shape, ShapeId, Term, TermId, TermKind, reachable};

/// What is known of a class of equal shapes.
#[derive(Clone, Copy, Default)]
pub struct ShapeFacts {
    pub is_vector: Option<bool>,
    pub length: Option<u32>,
    pub name: Option<Symbol>,
    /// A term that the matcher visits has it.
    pub is_matched: bool,
}

impl ShapeFacts {
    pub const SCALAR: Self = Self { is_vector: Some(false), length: None, name: None, is_matched: false };
    pub const VECTOR: Self = Self { is_vector: Some(true), ..Self::SCALAR };
}

#[derive(Default)]
pub struct Shapes {
    classes: Classes<ShapeId, ShapeFacts>,
    /// The first of each pair is either known to be a scalar in the end, or the same as the second.
    broadcasts: Vec<(ShapeId, ShapeId, Span)>,
    computed: Vec<(ShapeId, TermId, Span)>,
}

impl Shapes {
    pub fn add(&mut self, facts: ShapeFacts, at: Span) -> ShapeId {
        self.classes.add(facts, at)
    }

    pub fn unknown(&mut self, at: Span) -> ShapeId {
        self.add(ShapeFacts::default(), at)
    }

    /// A vector whose length is written as `{...}`.
    pub fn computed(&mut self, length: TermId, at: Span) -> ShapeId {
        let shape = self.add(ShapeFacts::VECTOR, at);
        self.computed.push((shape, length, at));
        shape
    }

    pub fn facts(&mut self, shape: ShapeId) -> &mut ShapeFacts {
        self.classes.facts(shape)
    }

    pub fn is_scalar(&self, shape: ShapeId) -> bool {
        self.classes.get(shape).facts.is_vector == Some(false)
    }

    pub fn require(&mut self, shape: ShapeId, new: ShapeFacts, at: Span) -> Checked<()> {
        let facts = self.facts(shape);
        if clash(facts.is_vector, new.is_vector).is_some() {
            return at.mistake("a scalar and a vector clash here");
        } else if let Some((a, b)) = clash(facts.length, new.length) {
            return at.mistake(format!("the lengths {a} and {b} clash here"));
        } else if let Some((a, b)) = clash(facts.name, new.name) {
            return at.mistake(format!("the lengths {a} and {b} clash here"));
        }
        *facts = ShapeFacts {
            is_vector: facts.is_vector.or(new.is_vector),
            length: facts.length.or(new.length),
            name: facts.name.or(new.name),
            is_matched: facts.is_matched || new.is_matched,
        };
        Ok(())
    }

    pub fn unify(&mut self, a: ShapeId, b: ShapeId, at: Span) -> Checked<()> {
        self.require(a, self.classes.get(b).facts, at)?;
        self.classes.join(a, b, self.classes.get(a).facts);
        Ok(())
    }

    pub fn broadcast(&mut self, operand: ShapeId, result: ShapeId, at: Span) {
        self.broadcasts.push((operand, result, at));
    }

    /// Settles the broadcasts, and leaves a class a computed length only if nothing else gives it one.
    /// Returns the other computed lengths, which thereby became conditions.
    pub fn take_conditions(&mut self) -> Checked<Vec<(ShapeId, TermId, Span)>> {
        for (operand, result, at) in std::mem::take(&mut self.broadcasts) {
            if !self.is_scalar(operand) {
                self.unify(operand, result, at)?;
            }
        }
        let mut conditions = Vec::new();
        for (shape, length, at) in std::mem::take(&mut self.computed) {
            let facts = *self.facts(shape);
            let is_known = facts.is_matched || facts.length.is_some() || self.length_term(shape).is_some();
            if is_known { &mut conditions } else { &mut self.computed }.push((shape, length, at));
        }
        Ok(conditions)
    }

    fn length_term(&self, shape: ShapeId) -> Option<TermId> {
        let is_own = |(other, ..): &&(ShapeId, _, _)| self.classes.root(*other) == self.classes.root(shape);
        self.computed.iter().find(is_own).map(|&(_, length, _)| length)
    }

    /// Gives each class one id, and puts these in `terms`.
    pub fn finish(self, terms: &mut PrimaryMap<TermId, Term>) -> Checked<PrimaryMap<ShapeId, Shape>> {
        let (mut shapes, mut ids) = (PrimaryMap::new(), SecondaryMap::<ShapeId, Option<ShapeId>>::new());
        let mut number = |class: &mut ShapeId| {
            let root = self.classes.root(*class);
            *class = match ids[root] {
                Some(id) => id,
                None => {
                    let shape = self.decide(root)?;
                    let is_same = |other| matches!(shape, Shape::Scalar | Shape::Fixed(_)) && other == shape;
                    let known = shapes.iter().find(|&(_, &other)| is_same(other)).map(|(id, _)| id);
                    *ids[root].insert(known.unwrap_or_else(|| shapes.push(shape)))
                }
            };
            Checked::Ok(())
        };
        for term in terms.values_mut() {
            number(&mut term.shape)?;
            if let TermKind::LengthOf(shape) = &mut term.kind {
                number(shape)?;
            }
        }
        for &(_, length, at) in &self.computed {
            let is_computed = |shape| matches!(shapes[shape], Shape::Computed(_));
            let needs_computed = |&part: &TermId| {
                is_computed(terms[part].shape)
                    || matches!(terms[part].kind, TermKind::LengthOf(shape) if is_computed(shape))
            };
            if reachable(terms, [length], |_| true).iter().any(needs_computed) {
                return at.mistake("a length can only be computed from those of the pattern");
            }
        }
        Ok(shapes)
    }

    fn decide(&self, class: ShapeId) -> Checked<Shape> {
        let member = self.classes.get(class);
        let ShapeFacts { is_vector, length, name, is_matched } = member.facts;
        Ok(match (is_vector, length, self.length_term(class)) {
            (_, Some(length), _) => Shape::Fixed(length),
            (_, _, Some(term)) => Shape::Computed(term),
            (None, ..) if is_matched => Shape::Matched(name),
            (Some(true), ..) if is_matched => Shape::Vector(name),
            (Some(true), ..) => {
                return member
                    .at
                    .mistake("nothing determines the length of this vector; give it one, as in `:<L x W>`");
            }
            _ => Shape::Scalar,
        })
    }
}
