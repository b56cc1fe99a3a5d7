//! Which terms of a rule have the same scalar type, and what determines each.

use std::fmt;

use cranelift_entity::{EntityRef as _, PrimaryMap};

use super::{Classes, clash};
use crate::ir::{FloatKind, Symbol, Type};
use crate::rules::syntax::{Checked, Span};
use crate::rules::{ScalarType, Term, TermId, TermKind, TypeId, Width, reachable};

/// The width of arithmetic on widths, where nothing else gives it one.
const DEFAULT_WIDTH: u32 = 32;

/// What kind of value a term is. One of which nothing says so is an integer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Int(Option<u32>),
    Float(Option<FloatKind>),
    Pointer,
    Any,
    Overflow(TypeId),
    Memory,
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Int(_) => "an integer",
            Self::Float(_) => "a float",
            Self::Pointer => "a pointer",
            Self::Any => "a value of any type",
            Self::Overflow(_) => "a result with its overflow bit",
            Self::Memory => "memory",
        })
    }
}

/// What is known of a class of equal types.
#[derive(Clone, Copy, Default)]
pub struct TypeFacts {
    pub sort: Option<Sort>,
    pub name: Option<Symbol>,
    /// A term that the matcher visits has it.
    pub is_matched: bool,
    /// It only carries numbers that are compared or converted, so the default width will do.
    pub has_default: bool,
}

/// How the width of an integer follows from something else.
#[derive(Clone, Copy)]
pub enum Derivation {
    Register(TypeId),
    Computed(TermId),
    /// It is an offset of that pointer.
    Offset(TypeId),
}

#[derive(Default)]
pub struct Types {
    classes: Classes<TypeId, TypeFacts>,
    derivations: Vec<(TypeId, Derivation, Span)>,
    /// The two sides of each cast between an integer and the bits of a float or a pointer. An integer whose
    /// width nothing else gives has that of the other side.
    reinterpretations: Vec<[TypeId; 2]>,
}

impl Types {
    pub fn add(&mut self, facts: TypeFacts, at: Span) -> TypeId {
        self.classes.add(facts, at)
    }

    pub fn unknown(&mut self, at: Span) -> TypeId {
        self.add(TypeFacts::default(), at)
    }

    pub fn of_sort(&mut self, sort: Sort, at: Span) -> TypeId {
        self.add(TypeFacts { sort: Some(sort), ..TypeFacts::default() }, at)
    }

    pub fn derive(&mut self, ty: TypeId, derivation: Derivation, at: Span) {
        self.derivations.push((ty, derivation, at));
    }

    pub fn reinterpret(&mut self, from: TypeId, to: TypeId) {
        self.reinterpretations.extend([[from, to], [to, from]]);
    }

    pub fn facts(&mut self, ty: TypeId) -> &mut TypeFacts {
        self.classes.facts(ty)
    }

    pub fn sort(&self, ty: TypeId) -> Option<Sort> {
        self.classes.get(ty).facts.sort
    }

    /// Notes that the pattern finds this type, and so those inside it.
    pub fn mark_matched(&mut self, ty: TypeId) {
        self.facts(ty).is_matched = true;
        if let Some(Sort::Overflow(value)) = self.sort(ty) {
            self.facts(value).is_matched = true;
        }
    }

    pub fn require(&mut self, ty: TypeId, wanted: Sort, at: Span) -> Checked<()> {
        let sort = match (self.sort(ty).unwrap_or(wanted), wanted) {
            (Sort::Int(a), Sort::Int(b)) => match clash(a, b) {
                Some((a, b)) => return at.mistake(format!("the widths {a} and {b} clash here")),
                None => Sort::Int(a.or(b)),
            },
            (Sort::Float(a), Sort::Float(b)) => match clash(a.map(Type::float), b.map(Type::float)) {
                Some((a, b)) => return at.mistake(format!("the types {a} and {b} clash here")),
                None => Sort::Float(a.or(b)),
            },
            (Sort::Overflow(a), Sort::Overflow(b)) => self.unify(a, b, at).map(|()| wanted)?,
            (known, _) if known == wanted => known,
            (known, _) => return at.mistake(format!("{known} stands where {wanted} is needed")),
        };
        self.facts(ty).sort = Some(sort);
        Ok(())
    }

    /// A clash is reported as `found` standing in the place of `wanted`.
    pub fn unify(&mut self, found: TypeId, wanted: TypeId, at: Span) -> Checked<()> {
        let new = self.classes.get(wanted).facts;
        if let Some(sort) = new.sort {
            self.require(found, sort, at)?;
        }
        let old = self.classes.get(found).facts;
        if let Some((a, b)) = clash(old.name, new.name) {
            let what = if matches!(old.sort, None | Some(Sort::Int(_))) { "widths" } else { "types" };
            return at.mistake(format!("the {what} {a} and {b} clash here"));
        }
        let facts = TypeFacts {
            sort: old.sort,
            name: old.name.or(new.name),
            is_matched: old.is_matched || new.is_matched,
            has_default: old.has_default || new.has_default,
        };
        self.classes.join(found, wanted, facts);
        Ok(())
    }

    /// Leaves each class at most one derivation, and none if a number gives its width. Where the pattern gives
    /// it, only an offset keeps its derivation. Returns those that thereby became conditions.
    pub fn take_conditions(&mut self) -> Checked<Vec<(TypeId, Derivation, Span)>> {
        let all = std::mem::take(&mut self.derivations);
        for (index, &(ty, derivation, at)) in all.iter().enumerate() {
            for &(earlier, other, _) in &all[..index] {
                if self.are_same(derivation, other) {
                    self.unify(ty, earlier, at)?;
                }
            }
        }
        let mut conditions = Vec::new();
        for (ty, derivation, at) in all {
            let (facts, earlier) = (*self.facts(ty), self.derivation(ty));
            let is_open = facts.sort == Some(Sort::Int(None)) && earlier.is_none();
            match derivation {
                _ if is_open && !facts.is_matched => self.derivations.push((ty, derivation, at)),
                Derivation::Offset(_) if is_open => self.derivations.push((ty, derivation, at)),
                _ if earlier.is_some_and(|earlier| self.are_same(derivation, earlier)) => {}
                Derivation::Register(_) => {
                    return at.mistake("this register's width clashes with another width");
                }
                _ => conditions.push((ty, derivation, at)),
            }
        }
        Ok(conditions)
    }

    fn are_same(&self, a: Derivation, b: Derivation) -> bool {
        use Derivation::*;
        matches!(
            (a, b),
            (Register(a), Register(b)) | (Offset(a), Offset(b)) if self.classes.root(a) == self.classes.root(b)
        )
    }

    fn derivation(&self, ty: TypeId) -> Option<Derivation> {
        let found =
            self.derivations.iter().find(|(own, ..)| self.classes.root(*own) == self.classes.root(ty));
        found.map(|(_, derivation, _)| *derivation)
    }

    /// The float or pointer whose bits the integer `ty` holds somewhere.
    fn reinterpreted(&self, ty: TypeId) -> Option<TypeId> {
        let holds_bits = |&&[own, other]: &&[TypeId; 2]| {
            self.classes.root(own) == self.classes.root(ty)
                && matches!(self.sort(other), Some(Sort::Float(_) | Sort::Pointer))
        };
        self.reinterpretations.iter().find(holds_bits).map(|&[_, other]| other)
    }

    /// Gives each class one id, which comes after those that it is derived from, and puts these in `terms`.
    pub fn finish(mut self, terms: &mut PrimaryMap<TermId, Term>) -> Checked<PrimaryMap<TypeId, ScalarType>> {
        for term in terms.values() {
            // A cast to the default width would quietly keep the rule from wider values.
            if !term.is_constant || term.op().is_some_and(|op| op.is_cast()) {
                self.facts(term.ty).has_default = false;
            }
        }
        let states = vec![State::Unvisited; self.classes.0.len()];
        let mut numbering = Numbering { types: &self, terms, states, result: PrimaryMap::new() };
        terms.keys().try_for_each(|id| numbering.number_term(id))?;
        let Numbering { states, result, .. } = numbering;
        let renumber = |ty: &mut TypeId| match states[self.classes.root(*ty).index()] {
            State::Numbered(id) => *ty = id,
            _ => unreachable!("the types of all terms were numbered"),
        };
        for term in terms.values_mut() {
            renumber(&mut term.ty);
            if let TermKind::WidthOf(ty) = &mut term.kind {
                renumber(ty);
            }
        }
        Ok(result)
    }
}

#[derive(Clone, Copy)]
enum State {
    Unvisited,
    Visiting,
    Numbered(TypeId),
}

struct Numbering<'a> {
    types: &'a Types,
    terms: &'a PrimaryMap<TermId, Term>,
    states: Vec<State>,
    result: PrimaryMap<TypeId, ScalarType>,
}

impl Numbering<'_> {
    fn number_term(&mut self, id: TermId) -> Checked<()> {
        if let TermKind::WidthOf(ty) = self.terms[id].kind {
            self.number(ty)?;
        }
        self.number(self.terms[id].ty).map(drop)
    }

    fn number(&mut self, class: TypeId) -> Checked<TypeId> {
        let root = self.types.classes.root(class);
        let member = self.types.classes.get(root);
        let (TypeFacts { sort, name, is_matched, .. }, at) = (member.facts, member.at);
        match self.states[root.index()] {
            State::Numbered(id) => return Ok(id),
            State::Visiting => return at.mistake("this width is derived from itself"),
            State::Unvisited => self.states[root.index()] = State::Visiting,
        }
        let (ty, is_fixed) = match sort.unwrap_or(Sort::Int(None)) {
            Sort::Int(Some(bits)) => (ScalarType::Int(Width::Fixed(bits)), true),
            Sort::Int(None) => {
                let width = self.width(root, member.facts, at)?;
                (ScalarType::Int(width), matches!(width, Width::Fixed(_)))
            }
            Sort::Float(Some(kind)) => (ScalarType::Float(Some(kind), None), true),
            Sort::Memory => (ScalarType::Memory, true),
            Sort::Overflow(value) => (ScalarType::Overflow(self.number(value)?), true),
            _ if !is_matched => {
                return at.mistake("nothing determines this type; name one of the pattern, as in `fpext:F`");
            }
            Sort::Float(None) => (ScalarType::Float(None, name), false),
            Sort::Pointer => (ScalarType::Pointer(name), false),
            Sort::Any => (ScalarType::Any(name), false),
        };
        let known = self.result.iter().find(|&(_, &other)| is_fixed && other == ty).map(|(id, _)| id);
        let id = known.unwrap_or_else(|| self.result.push(ty));
        self.states[root.index()] = State::Numbered(id);
        Ok(id)
    }

    fn width(&mut self, class: TypeId, facts: TypeFacts, at: Span) -> Checked<Width> {
        Ok(match (self.types.derivation(class), facts.name) {
            (Some(Derivation::Offset(of)), _) => Width::SizeOf(self.number(of)?),
            _ if facts.is_matched => Width::Matched(facts.name),
            (Some(Derivation::Register(of)), _) => Width::Register(self.number(of)?),
            (Some(Derivation::Computed(term)), _) => {
                reachable(self.terms, [term], |_| true)
                    .into_iter()
                    .try_for_each(|part| self.number_term(part))?;
                Width::Computed(term)
            }
            _ if let Some(other) = self.types.reinterpreted(class) => Width::SizeOf(self.number(other)?),
            (_, Some(name)) => return at.mistake(format!("nothing in the pattern has the width {name}")),
            _ if facts.has_default => Width::Fixed(DEFAULT_WIDTH),
            _ => return at.mistake("nothing determines this width; give it one, as in `zext:W` or `1:W`"),
        })
    }
}
