//! A pattern as PatternMatch sees it: a tree, in which a term has a place for each time that it is mentioned.

use super::Written;
use crate::export::names::Names;
use crate::ir::{Element, Extent, IntOp, Slot};
use crate::rules::{Operator, Rule, ScalarType, TermId, TermKind};

const MAX_PLACES: usize = 128;

/// What the root is as a `Value *`.
pub const ROOT: &str = "&I";

#[derive(Clone, PartialEq, Eq)]
pub enum Role {
    /// The first mention of an operation.
    Operation,
    /// A variable, or a later mention of an operation.
    Value,
    /// A constant that this matcher tests.
    Literal(String),
    /// A constant that is bound to this name, and compared later unless it is the first mention of a symbolic one.
    Constant(String),
    /// The same for the predicate of an `fcmp`.
    Predicate(String),
}

pub struct Place {
    pub term: TermId,
    pub role: Role,
    /// Its name as a `Value *`, which is bound only if something mentions it.
    pub name: String,
    pub operands: Vec<usize>,
    /// The places below it have the indices up to this one.
    pub end: usize,
    /// LLVM's own typing gives places with the same class the same scalar type, and those with the same shape the same lanes.
    pub class: usize,
    pub shape: usize,
    /// What the operations around it say of its type.
    pub elements: Vec<Element>,
}

/// The root is first, and each place comes before those below it.
pub struct Tree {
    pub places: Vec<Place>,
    /// Other users see what a `freeze` gives, so no constant below it may have a poison lane that the fold takes for a value.
    pub forbids_poison: bool,
}

impl Tree {
    pub fn new(rule: &Rule, names: &mut Names) -> Written<Self> {
        let has_freeze =
            rule.parts(rule.pattern).iter().any(|&id| rule.terms[id].int_op() == Some(IntOp::Freeze));
        let mut tree = Self { places: Vec::new(), forbids_poison: has_freeze };
        tree.add(rule, rule.pattern, false, names)?;
        Ok(tree)
    }

    /// The first place of a term.
    pub fn first(&self, term: TermId) -> Option<&Place> {
        self.places.iter().find(|place| place.term == term)
    }

    fn add(&mut self, rule: &Rule, id: TermId, is_predicate: bool, names: &mut Names) -> Written<usize> {
        let (index, term) = (self.places.len(), &rule.terms[id]);
        if index == MAX_PLACES {
            return Err(format!("its pattern has more than {MAX_PLACES} terms"));
        }
        let earlier = self.places.iter().position(|place| place.term == id).filter(|_| !term.is_constant);
        let (role, name) = match (&term.kind, earlier) {
            (TermKind::Poison, _) => (Role::Literal("m_Poison()".into()), names.unique("Poison")),
            (TermKind::Null, _) if self.forbids_poison => {
                return Err("it has both `freeze` and `null`".into());
            }
            (TermKind::Null, _) => (Role::Literal("m_Zero()".into()), names.unique("Null")),
            (_, Some(earlier)) => (Role::Value, self.places[earlier].name.clone()),
            (TermKind::Variable(name), _) => (Role::Value, names.local(name.as_str())),
            _ if term.is_constant => {
                let role = self.role_of_constant(&term.kind, is_predicate, names);
                (role, names.unique("ConstOp"))
            }
            _ if index == 0 => (Role::Operation, ROOT.into()),
            _ => (Role::Operation, names.local(term.operator().map_or("op", Operator::name))),
        };
        let (operands, elements, is_operation) = (Vec::new(), Vec::new(), role == Role::Operation);
        self.places.push(Place {
            term: id,
            role,
            name,
            operands,
            end: 0,
            class: index,
            shape: index,
            elements,
        });
        if let Some(earlier) = earlier.filter(|_| self.places[index].role == Role::Value) {
            self.join(index, earlier, |place| &mut place.class);
            self.join(index, earlier, |place| &mut place.shape);
        }
        if let Some(op) = term.operator().filter(|_| is_operation) {
            for (position, &operand) in term.operands().iter().enumerate() {
                let operand = self.add(rule, operand, op == Operator::FCmp && position == 0, names)?;
                self.places[index].operands.push(operand);
            }
            self.apply_signature(index, op);
        }
        self.places[index].end = self.places.len();
        Ok(index)
    }

    fn role_of_constant(&self, kind: &TermKind, is_predicate: bool, names: &mut Names) -> Role {
        let matcher = match *kind {
            TermKind::Symbolic(name) if is_predicate => return Role::Predicate(names.local(name.as_str())),
            TermKind::Symbolic(name) => return Role::Constant(names.local(name.as_str())),
            _ if is_predicate => return Role::Predicate(names.unique("Pred")),
            _ if self.forbids_poison => None,
            TermKind::Literal(0) => Some("m_ZeroInt()".into()),
            TermKind::Literal(1) => Some("m_One()".into()),
            TermKind::Literal(-1) => Some("m_AllOnes()".into()),
            TermKind::Literal(value) => i64::try_from(value)
                .ok()
                .filter(|value| value.is_positive())
                .map(|value| format!("m_SpecificIntAllowPoison({value})")),
            TermKind::FloatLiteral(value) if value.to_f64() == 0.0 => {
                Some(if value.is_negative() { "m_NegZeroFP()" } else { "m_PosZeroFP()" }.into())
            }
            _ => None,
        };
        matcher.map_or_else(|| Role::Constant(names.unique("K")), Role::Literal)
    }

    fn apply_signature(&mut self, index: usize, op: Operator) {
        use Element::*;
        let (operands, result) = op.signature();
        let slots = Vec::from_iter(
            self.places[index]
                .operands
                .iter()
                .copied()
                .zip(operands.iter().copied())
                .chain([(index, result)]),
        );
        let variable = |element| match element {
            Int(at) | Float(at) | Pointer(at) | IntOrPointer(at) | Any(at) => Some(at),
            _ => None,
        };
        for &(place, Slot(element, extent)) in &slots {
            self.places[place].elements.push(element);
            let is_tied = |&&(_, Slot(other, _)): &&(usize, Slot)| {
                variable(element).is_some() && variable(other) == variable(element)
            };
            if let Some(&(other, _)) = slots.iter().find(is_tied) {
                self.join(place, other, |place| &mut place.class);
            }
            // Only the condition of a `select` may be a scalar among vectors. The C++ takes no GEP of vectors.
            let is_condition = op.as_int() == Some(IntOp::Select) && place == self.places[index].operands[0];
            if extent != Extent::Scalar && !is_condition {
                self.join(place, index, |place| &mut place.shape);
            }
        }
    }

    fn join(&mut self, first: usize, second: usize, label: fn(&mut Place) -> &mut usize) {
        let (lost, kept) = (*label(&mut self.places[first]), *label(&mut self.places[second]));
        self.places.iter_mut().map(label).filter(|own| **own == lost).for_each(|own| *own = kept);
    }

    /// Whether the operations and matchers of a class let only integers, only floats or only pointers through.
    pub fn has_one_sort(&self, class: usize) -> bool {
        let is_narrow = |element: &Element| !matches!(element, Element::Any(_) | Element::IntOrPointer(_));
        let mut places = self.places.iter().filter(|place| place.class == class);
        places.any(|place| matches!(place.role, Role::Constant(_)) || place.elements.iter().any(is_narrow))
    }

    /// Whether they fix its width too.
    pub fn has_one_width(&self, class: usize) -> bool {
        let places = self.places.iter().filter(|place| place.class == class);
        places.flat_map(|place| &place.elements).any(|element| matches!(element, Element::Bits(_)))
    }
}

impl Place {
    /// What stands before the name of a member of `Value`.
    pub fn receiver(&self) -> String {
        if self.name == ROOT { "I.".into() } else { format!("{}->", self.name) }
    }

    pub fn ty(&self) -> String {
        format!("{}getType()", self.receiver())
    }

    pub fn is_float(&self, rule: &Rule) -> bool {
        matches!(rule.types[rule.terms[self.term].ty], ScalarType::Float(..))
    }
}
