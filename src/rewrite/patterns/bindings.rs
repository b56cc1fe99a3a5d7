//! What a pattern has matched, and the types that follow from it.

use cranelift_entity::SecondaryMap;
use egg::Id;

use super::constants::{MAX_LANES, Value};
use super::program::{Program, Role, Test};
use crate::cost::Environment;
use crate::egraph::Graph;
use crate::ir::{DataLayout, Flags, FloatClasses, Function, Lanes, Op, Type};
use crate::prove::Matched;
use crate::rules::{Rule, RuleKind, ScalarType, Shape, ShapeId, TermId, TypeId, Width, is_width};
use crate::semantics::Lane;

/// How the matched nodes relate to the pattern. They always refine to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    #[default]
    Equal,
    /// They differ from it only by having more flags.
    OtherFlags,
    Refined,
}

#[derive(Default)]
pub struct Bindings {
    pub registers: Vec<Id>,
    /// The class of each variable, and the node of each operation of the pattern.
    pub classes: SecondaryMap<TermId, Id>,
    /// What each step that looks for a constant has found.
    pub constants: Vec<Option<Value>>,
    /// The step at which each symbolic constant is first mentioned.
    pub binding_steps: SecondaryMap<TermId, u32>,
    pub types: SecondaryMap<TypeId, Option<Type>>,
    pub shapes: SecondaryMap<ShapeId, Option<Option<Lanes>>>,
    pub closeness: Closeness,
    /// What `...` stands for.
    pub shared_flags: Flags,
    /// Whether all lanes are alike, so that computing one of them is enough.
    pub is_uniform: bool,
    /// A bit for each lane that is poison in the pattern, whatever the variables are.
    pub poison_lanes: u64,
}

impl Bindings {
    pub fn prepare(&mut self, rule: &Rule, program: &Program) {
        self.make_room(program);
        rule.types.keys().for_each(|ty| self.types[ty] = None);
        rule.shapes.keys().for_each(|shape| self.shapes[shape] = None);
    }

    fn make_room(&mut self, program: &Program) {
        if self.registers.len() < program.steps.len() {
            self.registers.resize(program.steps.len(), Id::default());
            self.constants.resize(program.steps.len(), None);
        }
    }
}

/// The matches that a search has found. Its buffers serve one search after another.
#[derive(Default)]
pub struct Matches {
    buffers: Vec<Bindings>,
    count: usize,
}

impl Matches {
    pub fn clear(&mut self) {
        self.count = 0;
    }

    pub fn all(&self) -> &[Bindings] {
        &self.buffers[..self.count]
    }

    /// Copies the part of `found` that is about this rule.
    pub fn push(&mut self, found: &Bindings, rule: &Rule, program: &Program) {
        if self.count == self.buffers.len() {
            self.buffers.push(Bindings::default());
        }
        let copy = &mut self.buffers[self.count];
        self.count += 1;
        copy.make_room(program);
        for (index, step) in program.steps.iter().enumerate() {
            (copy.registers[index], copy.constants[index]) = (found.registers[index], found.constants[index]);
            copy.classes[step.term] = found.classes[step.term];
            copy.binding_steps[step.term] = found.binding_steps[step.term];
        }
        rule.types.keys().for_each(|ty| copy.types[ty] = found.types[ty]);
        rule.shapes.keys().for_each(|shape| copy.shapes[shape] = found.shapes[shape]);
        (copy.closeness, copy.shared_flags) = (found.closeness, found.shared_flags);
        (copy.is_uniform, copy.poison_lanes) = (found.is_uniform, found.poison_lanes);
    }
}

/// A rule whose pattern is wholly bound.
#[derive(Clone, Copy)]
pub struct Match<'a> {
    pub graph: &'a Graph,
    pub function: &'a Function,
    pub env: Environment<'a>,
    pub rule: &'a Rule,
    pub program: &'a Program,
    pub bindings: &'a Bindings,
}

impl Match<'_> {
    /// The number of bits of an integer, a float or a pointer. None where it cannot be computed.
    #[inline]
    pub(super) fn width(&self, ty: TypeId) -> Option<u32> {
        match self.rule.types[ty] {
            ScalarType::Int(Width::Fixed(bits)) => Some(bits),
            ScalarType::Int(Width::Matched(_)) => self.bindings.types[ty]?.int_width(),
            _ => self.derived_width(ty),
        }
    }

    fn derived_width(&self, ty: TypeId) -> Option<u32> {
        match self.rule.types[ty] {
            ScalarType::Int(Width::Register(narrow)) => {
                self.env.cost.register_width(self.width(narrow)?, self.env.module)
            }
            ScalarType::Int(Width::SizeOf(other)) => self.width(other),
            ScalarType::Int(Width::Computed(term)) => {
                let bits = self.constant(term)?.unsigned();
                is_width(bits).then_some(bits as u32)
            }
            ScalarType::Float(..) => Some(self.element(ty)?.float_kind()?.width()),
            ScalarType::Pointer(_) => {
                Some(self.env.module.layout.index_width(self.element(ty)?.address_space()?))
            }
            _ => None,
        }
    }

    /// The scalar type that `ty` stands for.
    pub(super) fn element(&self, ty: TypeId) -> Option<Type> {
        self.bindings.types[ty].or_else(|| match self.rule.types[ty] {
            ScalarType::Int(_) => self.width(ty).map(Type::int),
            ScalarType::Float(kind, _) => kind.map(Type::float),
            _ => None,
        })
    }

    /// The inner option is none for a scalar.
    pub(super) fn shape(&self, shape: ShapeId) -> Option<Option<Lanes>> {
        let count = match self.rule.shapes[shape] {
            Shape::Scalar => return Some(None),
            Shape::Matched(_) | Shape::Vector(_) => return self.bindings.shapes[shape],
            Shape::Fixed(count) => count,
            Shape::Computed(term) => self.constant(term)?.unsigned().try_into().ok()?,
        };
        (1..=MAX_LANES).contains(&count).then_some(Some(Lanes { count, scalable: false }))
    }

    pub fn ty(&self, term: TermId) -> Option<Type> {
        let term = &self.rule.terms[term];
        let lanes = self.shape(term.shape)?;
        Some(match self.rule.types[term.ty] {
            ScalarType::Overflow(value) => self.element(value)?.with_lanes(lanes).with_overflow(),
            _ => self.element(term.ty)?.with_lanes(lanes),
        })
    }

    /// The node that the pattern has matched.
    pub fn root(&self) -> Id {
        self.bindings.classes[self.rule.pattern]
    }

    /// Each operand that the pattern has looked at, with what it found there, and whether that is a variable's value.
    pub fn operands(&self) -> impl Iterator<Item = (Id, Id, bool)> {
        self.program.steps.iter().zip(&self.bindings.registers).skip(1).filter_map(|(step, &operand)| {
            let found = self.bindings.classes[step.term];
            Some(match step.test {
                Test::Constant(_, Role::Predicate) => return None,
                Test::Open(_) => (operand, found, false),
                Test::Bind | Test::Repeat => (operand, found, !self.program.opened.contains(step.term)),
                _ => (operand, self.graph.resolve(operand), false),
            })
        })
    }

    /// Whether the rule is an equality, and the nodes are equal to its pattern.
    ///
    /// A guard does not stand in the way. It speaks of the classes that the variables are bound to, and both sides
    /// are built on those very classes. Where a fact holds only behind a branch, the class is that region's own
    /// leaf, so neither side can be used outside the region. And where a fact holds only unless the value is
    /// poison, the proof has covered poison in both directions.
    pub fn is_exact_equality(&self) -> bool {
        self.rule.kind == RuleKind::Equality
            && self.bindings.closeness == Closeness::Equal
            && !self.program.changes_values
    }

    /// Whether every type and every constant of the rule exists here, as its proof assumes.
    pub fn is_well_typed(&self) -> bool {
        let width_agrees = |&id: &TypeId| {
            let is_bound_to = |bits| self.bindings.types[id].is_none_or(|ty| ty.int_width() == Some(bits));
            self.width(id).is_some_and(is_bound_to)
        };
        let Program { derived_types, derived, .. } = self.program;
        derived_types.iter().all(width_agrees) && derived.iter().all(|&term| self.exists(term))
    }

    fn exists(&self, id: TermId) -> bool {
        let term = &self.rule.terms[id];
        if term.is_constant {
            return self.lanes(id).is_some_and(|mut lanes| lanes.all(|lane| lane.is_some()));
        }
        let Some(op) = term.operator() else { return true };
        let first = term.operands()[0];
        if let Some(op) = op.as_int() {
            let widths = self.width(self.rule.terms[first].ty).zip(self.width(term.ty));
            return widths.is_none_or(|(operand, result)| op.exists_at(operand, result));
        }
        let Some((operand, result)) = self.ty(first).zip(self.ty(id)) else { return op.op().is_none() };
        let limit = match op.op() {
            Some(Op::ShuffleVector) => 2 * u128::from(operand.lanes().map_or(0, |lanes| lanes.count)),
            Some(Op::IsFpClass) => u128::from(FloatClasses::all().bits()) + 1,
            _ => return op.exists_at(operand, result),
        };
        self.lanes(term.operands()[term.operands().len() - 1]).is_some_and(|mut lanes| {
            lanes.all(|lane| lane.is_some_and(|lane| lane.value().is_none_or(|bits| bits.unsigned() < limit)))
        })
    }
}

impl Matched for Match<'_> {
    fn layout(&self) -> &DataLayout {
        &self.env.module.layout
    }

    fn scalar_type(&self, ty: TypeId) -> Option<Type> {
        self.element(ty)
    }

    fn vector_shape(&self, shape: ShapeId) -> Option<Option<Lanes>> {
        self.shape(shape)
    }

    fn constant_lanes(&self, term: TermId) -> Option<Vec<Lane>> {
        self.lanes(term)?.collect()
    }
}
