//! A pattern as a list of steps.

use std::collections::VecDeque;

use cranelift_entity::EntitySet;

use crate::ir::{Flags, IntOp};
use crate::rules::{Rule, TermId, TermKind};

/// Step `i` looks at the class in register `i`. The root is in register 0.
#[derive(Clone, Copy)]
pub struct Step {
    pub term: TermId,
    pub test: Test,
}

#[derive(Clone, Copy)]
pub enum Test {
    /// Tries each node with this operation, and puts its operands into the registers from `operands` on.
    Open {
        op: IntOp,
        flags: Flags,
        operands: usize,
    },
    /// The first mention of a variable.
    Bind,
    /// A later mention of a variable, or of a named operation.
    Repeat,
    /// A symbolic constant.
    Symbolic {
        is_first: bool,
    },
    /// A constant that can be compared at once.
    Literal(i128),
    /// A constant that is compared when all else is bound.
    Computed,
    Poison,
}

pub struct Program {
    pub name: &'static str,
    pub steps: Vec<Step>,
    /// The operations of the pattern.
    pub opened: EntitySet<TermId>,
    /// The terms of the guards and the replacement that the pattern lacks, without the parts of constants.
    pub derived: Vec<TermId>,
    /// Whether the pattern has a `freeze`. Other users see its value, so nothing below it may be refined.
    pub is_rigid: bool,
}

impl Program {
    pub fn new(rule: &Rule) -> Self {
        let mut program = Self {
            name: rule.name.as_str(),
            steps: Vec::new(),
            opened: EntitySet::new(),
            derived: Vec::new(),
            is_rigid: false,
        };
        let mut seen = EntitySet::new();
        let mut queue = VecDeque::from([rule.pattern]);
        while let Some(term) = queue.pop_front() {
            let is_first = seen.insert(term);
            let test = match &rule.terms[term].kind {
                TermKind::Poison => Test::Poison,
                TermKind::Literal(value) => Test::Literal(*value),
                TermKind::Symbolic(_) => Test::Symbolic { is_first },
                _ if rule.terms[term].is_constant && term != rule.pattern => Test::Computed,
                TermKind::Operation { op, flags, operands } if is_first => {
                    let first_register = program.steps.len() + 1 + queue.len();
                    queue.extend(operands);
                    program.opened.insert(term);
                    program.is_rigid |= *op == IntOp::Freeze;
                    Test::Open { op: *op, flags: *flags, operands: first_register }
                }
                _ if is_first => Test::Bind,
                _ => Test::Repeat,
            };
            program.steps.push(Step { term, test });
        }
        let constants = rule.terms.values().filter(|term| term.is_constant);
        seen.extend(constants.flat_map(|term| term.operands()).copied());
        program.derived.extend(rule.terms.keys().filter(|&term| !seen.contains(term)));
        program
    }
}
