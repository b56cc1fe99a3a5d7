//! A pattern as a list of steps.

use std::collections::VecDeque;
use std::sync::OnceLock;

use cranelift_entity::EntitySet;

use super::symmetry::symmetric_operation;
use super::widths::ByWidths;
use crate::egraph::Node;
use crate::ir::{Flags, IntOp, Op};
use crate::rules::{Operator, PhiOp, Rule, ScalarType, ShapeId, TermId, TermKind, TypeId, Width};

/// Step `i` looks at the class in register `i`. The root is in register 0.
#[derive(Clone, Copy)]
pub struct Step {
    pub term: TermId,
    pub test: Test,
    /// What matching the term binds. For a result with its overflow bit, that is the type of the result.
    pub ty: TypeId,
    pub shape: ShapeId,
    pub has_overflow_bit: bool,
}

#[derive(Clone, Copy)]
pub enum Test {
    Open(Open),
    /// The first mention of a variable.
    Bind,
    /// A later mention of a variable, or of a named operation.
    Repeat,
    Constant(Wanted, Role),
    Poison,
    Null,
}

/// Tries each node with this operation, and puts its operands into the registers from `operands` on.
#[derive(Clone, Copy)]
pub struct Open {
    pub op: Operator,
    pub flags: Flags,
    pub shares_flags: bool,
    pub operands: usize,
    /// Whether the rule would make the same of a node with its operands swapped.
    pub is_symmetric: bool,
    /// The codes of the operation and of its commuted form, if it has a code.
    codes: Option<[u8; 2]>,
}

impl Open {
    /// A quick test, which rules out most nodes.
    #[inline]
    pub fn may_match(&self, node: &Node) -> bool {
        match (self.codes, node.op()) {
            (Some(codes), Some(op)) => codes.contains(&(op.code() as u8)),
            (codes, _) => codes.is_none(),
        }
    }
}

/// Which constants a step accepts.
#[derive(Clone, Copy)]
pub enum Wanted {
    /// Any, for the first mention of a symbolic constant.
    Any,
    /// The one that an earlier mention has matched.
    Same,
    Integer(i128),
    /// The value of the term, which is compared when all else is bound.
    Computed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Operand,
    /// The mask of a shuffle.
    Mask,
    /// The predicate of an `fcmp`. It is part of the node, so its register has no class.
    Predicate,
}

pub struct Program {
    pub name: &'static str,
    pub steps: Vec<Step>,
    /// The operations of the pattern.
    pub opened: EntitySet<TermId>,
    /// The terms that may turn out not to exist, although the pattern matches.
    pub derived: Vec<TermId>,
    /// The same for the integer types.
    pub derived_types: Vec<TypeId>,
    /// Whether some constant has to be compared with another once all are bound.
    pub compares_constants: bool,
    /// See [`Rule::phi_kind`].
    pub phi_kind: Option<PhiOp>,
    /// Whether the pattern has a `freeze`. Other users see its value, so nothing below it may be refined.
    pub is_rigid: bool,
    /// See [`Rule::is_lanewise`].
    pub is_lanewise: bool,
    /// Whether the pattern has a division.
    pub divides: bool,
    pub has_floats: bool,
    /// Whether the pattern asks for a flag such as `reassoc`, under which the replacement may be another value.
    pub changes_values: bool,
    pub shareable_flags: Flags,
    /// For each term, once it is first computed.
    pub by_widths: Vec<OnceLock<Option<Box<ByWidths>>>>,
}

impl Program {
    pub fn new(rule: &Rule) -> Self {
        let is_lanewise = rule.is_lanewise();
        let mut program = Self {
            name: rule.name.as_str(),
            steps: Vec::new(),
            opened: EntitySet::new(),
            derived: Vec::new(),
            derived_types: Vec::new(),
            compares_constants: false,
            phi_kind: rule.phi_kind(),
            is_rigid: false,
            is_lanewise,
            divides: false,
            has_floats: rule.types.values().any(|ty| matches!(ty, ScalarType::Float(..))),
            changes_values: false,
            shareable_flags: rule.shareable_flags(),
            by_widths: rule.terms.keys().map(|_| OnceLock::new()).collect(),
        };
        let (mut seen, symmetric) = (EntitySet::new(), symmetric_operation(rule));
        let mut queue = VecDeque::from([(rule.pattern, Role::Operand)]);
        while let Some((term, role)) = queue.pop_front() {
            let is_first = seen.insert(term);
            let test = match rule.terms[term].kind {
                TermKind::Poison => Test::Poison,
                TermKind::Null => Test::Null,
                TermKind::Literal(value) => Test::Constant(Wanted::Integer(value), role),
                TermKind::Symbolic(_) => {
                    Test::Constant(if is_first { Wanted::Any } else { Wanted::Same }, role)
                }
                _ if rule.terms[term].is_constant => Test::Constant(Wanted::Computed, role),
                TermKind::Operation { op, flags, shares_flags, ref operands } if is_first => {
                    let codes = op.op().map(|op| [op, op.commuted().unwrap_or(op)].map(|op| op.code() as u8));
                    let open = Open {
                        op,
                        flags,
                        shares_flags,
                        codes,
                        is_symmetric: symmetric == Some(term),
                        operands: program.steps.len() + 1 + queue.len(),
                    };
                    queue.extend(
                        operands.iter().enumerate().map(|(position, &id)| (id, role_of(op, position))),
                    );
                    program.note_operation(term, open);
                    Test::Open(open)
                }
                _ if is_first => Test::Bind,
                _ => Test::Repeat,
            };
            program.compares_constants |= matches!(test, Test::Constant(Wanted::Same | Wanted::Computed, _));
            let (own, shape) = (rule.terms[term].ty, rule.terms[term].shape);
            let ty = if let ScalarType::Overflow(value) = rule.types[own] { value } else { own };
            program.steps.push(Step { term, test, ty, shape, has_overflow_bit: ty != own });
        }
        // Computing a lanewise constant computes all of its operands, but another may skip some of their lanes.
        if is_lanewise {
            let constants = rule.terms.values().filter(|term| term.is_constant);
            seen.extend(constants.flat_map(|term| term.operands()).copied());
        }
        let is_derived =
            |&term: &TermId| !seen.contains(term) || (!is_lanewise && rule.terms[term].is_constant);
        program.derived.extend(rule.terms.keys().filter(is_derived));
        let is_derived_type = |&ty: &TypeId| match rule.types[ty] {
            ScalarType::Int(Width::Fixed(_)) => false,
            ScalarType::Int(Width::Matched(_)) => program.steps.iter().all(|step| step.ty != ty),
            other => matches!(other, ScalarType::Int(_)),
        };
        program.derived_types = rule.types.keys().filter(is_derived_type).collect();
        program
    }

    fn note_operation(&mut self, term: TermId, Open { op, flags, .. }: Open) {
        self.opened.insert(term);
        self.is_rigid |= op == IntOp::Freeze.into();
        self.divides |= op.as_int().is_some_and(IntOp::is_division);
        self.changes_values |= flags.intersects(Flags::REWRITES);
    }
}

fn role_of(op: Operator, position: usize) -> Role {
    match (op, position) {
        (Operator::FCmp, 0) => Role::Predicate,
        (Operator::Pure(Op::ShuffleVector), 2) => Role::Mask,
        _ => Role::Operand,
    }
}
