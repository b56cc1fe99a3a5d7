//! Infers which terms of a rule have the same width, and what determines each width.

use cranelift_entity::{EntityRef as _, PrimaryMap};

use super::syntax::{Checked, Span};
use super::{Term, TermId, TermKind, Width, WidthId};
use crate::ir::{Bits, IntOp, Symbol};

/// The width of arithmetic on widths, where nothing else gives it one.
const DEFAULT_WIDTH: u32 = 32;

/// What is known of a class of equal widths.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub fixed: Option<u32>,
    pub name: Option<Symbol>,
    pub is_any_type: bool,
    /// A term that the matcher visits has it.
    pub is_matched: bool,
    /// It only carries numbers that are compared or converted, so the default will do.
    pub has_default: bool,
}

/// A width that is written as `register(W)` or `{...}`.
#[derive(Clone, Copy)]
pub enum Derivation {
    Register(WidthId),
    Computed(TermId),
}

#[derive(Default)]
pub struct Widths {
    /// A union-find forest. The facts of a class are at its root.
    classes: PrimaryMap<WidthId, (WidthId, Facts, Span)>,
    derivations: Vec<(WidthId, Derivation, Span)>,
}

impl Widths {
    pub fn add(&mut self, facts: Facts, at: Span) -> WidthId {
        self.classes.push((self.classes.next_key(), facts, at))
    }

    pub fn unknown(&mut self, at: Span) -> WidthId {
        self.add(Facts::default(), at)
    }

    pub fn fixed(&mut self, bits: u32, at: Span) -> WidthId {
        self.add(Facts { fixed: Some(bits), ..Facts::default() }, at)
    }

    pub fn derived(&mut self, derivation: Derivation, at: Span) -> WidthId {
        let width = self.unknown(at);
        self.derivations.push((width, derivation, at));
        width
    }

    fn root(&self, mut width: WidthId) -> WidthId {
        while self.classes[width].0 != width {
            width = self.classes[width].0;
        }
        width
    }

    pub fn facts(&mut self, width: WidthId) -> &mut Facts {
        let root = self.root(width);
        &mut self.classes[root].1
    }

    pub fn unify(&mut self, a: WidthId, b: WidthId, at: Span) -> Checked<()> {
        let (a, b) = (self.root(a), self.root(b));
        let (old, new) = (self.classes[a].1, self.classes[b].1);
        if let Some((a, b)) = old.fixed.zip(new.fixed).filter(|(a, b)| a != b) {
            return at.mistake(format!("the widths {a} and {b} clash here"));
        } else if let Some((a, b)) = old.name.zip(new.name).filter(|(a, b)| a != b) {
            return at.mistake(format!("the widths {a} and {b} clash here"));
        }
        let facts = Facts {
            fixed: old.fixed.or(new.fixed),
            name: old.name.or(new.name),
            is_any_type: old.is_any_type || new.is_any_type,
            is_matched: old.is_matched || new.is_matched,
            has_default: old.has_default || new.has_default,
        };
        if facts.is_any_type && (facts.fixed.is_some() || facts.name.is_some()) {
            return at.mistake("a value of any type stands where an integer is needed");
        }
        self.classes[a.max(b)].0 = a.min(b);
        self.classes[a.min(b)].1 = facts;
        Ok(())
    }

    /// Leaves each class at most one derivation, and none if the pattern or a number gives its width.
    /// Returns the computed widths that thereby became conditions.
    pub fn take_conditions(&mut self) -> Checked<Vec<(WidthId, TermId, Span)>> {
        let all = std::mem::take(&mut self.derivations);
        for (index, &(width, derivation, at)) in all.iter().enumerate() {
            for &(earlier, other, _) in &all[..index] {
                if self.is_same_register(derivation, other) {
                    self.unify(width, earlier, at)?;
                }
            }
        }
        let mut conditions = Vec::new();
        for (width, derivation, at) in all {
            let (facts, earlier) = (*self.facts(width), self.derivation(width));
            match derivation {
                _ if !facts.is_matched && facts.fixed.is_none() && earlier.is_none() => {
                    self.derivations.push((width, derivation, at));
                }
                Derivation::Computed(term) => conditions.push((width, term, at)),
                _ if earlier.is_some_and(|earlier| self.is_same_register(derivation, earlier)) => {}
                _ => return at.mistake("this register's width clashes with another width"),
            }
        }
        Ok(conditions)
    }

    fn is_same_register(&self, a: Derivation, b: Derivation) -> bool {
        matches!((a, b), (Derivation::Register(a), Derivation::Register(b)) if self.root(a) == self.root(b))
    }

    fn derivation(&self, width: WidthId) -> Option<Derivation> {
        let found = self.derivations.iter().find(|(derived, ..)| self.root(*derived) == self.root(width));
        found.map(|(_, derivation, _)| *derivation)
    }

    /// Gives each class one id, which comes after those that it is derived from, and puts these in `terms`.
    pub fn finish(mut self, terms: &mut PrimaryMap<TermId, Term>) -> Checked<PrimaryMap<WidthId, Width>> {
        for term in terms.values() {
            // A cast to the default width would quietly keep the rule from wider values.
            if !term.is_constant || matches!(term.kind, TermKind::Operation { op, .. } if IntOp::is_cast(op))
            {
                self.facts(term.width).has_default = false;
            }
        }
        let states = vec![State::Unvisited; self.classes.len()];
        let mut numbering = Numbering { widths: &self, states, result: PrimaryMap::new() };
        for id in terms.keys() {
            numbering.number_term(terms, id)?;
        }
        for term in terms.values_mut() {
            term.width = numbering.numbered(term.width);
            if let TermKind::WidthOf(width) = &mut term.kind {
                *width = numbering.numbered(*width);
            }
        }
        Ok(numbering.result)
    }
}

#[derive(Clone, Copy)]
enum State {
    Unvisited,
    Visiting,
    Numbered(WidthId),
}

struct Numbering<'a> {
    widths: &'a Widths,
    states: Vec<State>,
    result: PrimaryMap<WidthId, Width>,
}

impl Numbering<'_> {
    fn numbered(&self, width: WidthId) -> WidthId {
        let State::Numbered(id) = self.states[self.widths.root(width).index()] else {
            unreachable!("the widths of all terms were numbered")
        };
        id
    }

    fn number_term(&mut self, terms: &PrimaryMap<TermId, Term>, id: TermId) -> Checked<WidthId> {
        if let TermKind::WidthOf(width) = terms[id].kind {
            self.number(terms, width)?;
        }
        self.number(terms, terms[id].width)
    }

    fn number(&mut self, terms: &PrimaryMap<TermId, Term>, width: WidthId) -> Checked<WidthId> {
        let root = self.widths.root(width);
        let (_, facts, at) = self.widths.classes[root];
        match self.states[root.index()] {
            State::Numbered(id) => return Ok(id),
            State::Visiting => return at.mistake("this width is derived from itself"),
            State::Unvisited => self.states[root.index()] = State::Visiting,
        }
        let width = match (facts.fixed, self.widths.derivation(root)) {
            (Some(bits), _) => Width::Fixed(bits),
            _ if facts.is_matched && facts.is_any_type => Width::AnyType,
            _ if facts.is_matched => Width::Matched(facts.name),
            (_, Some(Derivation::Register(of))) => Width::Register(self.number(terms, of)?),
            (_, Some(Derivation::Computed(term))) => {
                for part in super::walk::reachable(terms, [term], |_| true) {
                    self.number_term(terms, part)?;
                }
                Width::Computed(term)
            }
            _ => match facts.name {
                Some(name) => return at.mistake(format!("nothing in the pattern has the width {name}")),
                None if facts.has_default => Width::Fixed(DEFAULT_WIDTH),
                None => {
                    return at.mistake("nothing determines this width; give it one, as in `zext:W` or `1:W`");
                }
            },
        };
        let known = |known: &Width| matches!((known, &width), (Width::Fixed(a), Width::Fixed(b)) if a == b);
        let id = self.result.iter().find(|(_, other)| known(other)).map(|(id, _)| id);
        let id = id.unwrap_or_else(|| self.result.push(width));
        self.states[root.index()] = State::Numbered(id);
        Ok(id)
    }
}

pub fn is_width(bits: u128) -> bool {
    (1..=Bits::MAX_WIDTH.into()).contains(&bits)
}

/// Whether a literal is a signed or an unsigned number of this many bits.
pub fn literal_fits(literal: i128, bits: u32) -> bool {
    let truncated = Bits::from_signed(bits, literal);
    truncated.signed() == literal || u128::try_from(literal) == Ok(truncated.unsigned())
}

/// Whether `op` exists with these widths of its first operand and its result.
pub fn is_well_typed(op: IntOp, operand: u32, result: u32) -> bool {
    op.exists_at(operand, result)
}
