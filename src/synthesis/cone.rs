//! A value with the operations nearest to it, and the expressions that may replace it.

use smallvec::SmallVec;

use crate::analysis::Facts;
use crate::ir::{Bits, Flags, IntOp};
use crate::semantics::{Lane, evaluate};

/// A set of terms, one bit for each.
pub type Terms = u64;

/// The indices in a set of terms, in rising order.
pub fn members(mut set: Terms) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

/// A small graph of lane-wise integer operations. Operands come before their users, and the root is last.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cone {
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    /// None for a leaf. A constant is a leaf whose facts leave one value.
    pub operation: Option<Operation>,
    pub width: u32,
    pub facts: Facts,
    /// Whether the facts may say more than follows from the operands.
    pub is_assumed: bool,
    /// Whether it has several uses, so that it is likely to stay whatever becomes of the root.
    pub is_shared: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub op: IntOp,
    pub flags: Flags,
    pub operands: SmallVec<[usize; 3]>,
}

/// New operations, without flags, on the terms of a cone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    Term(usize),
    Constant(Bits),
    Apply(IntOp, u32, Vec<Expr>),
}

impl Cone {
    pub fn root(&self) -> usize {
        self.terms.len() - 1
    }

    pub fn constant(&self, term: usize) -> Option<Bits> {
        self.terms[term].facts.constant().filter(|_| self.terms[term].operation.is_none())
    }

    pub fn operands(&self, term: usize) -> &[usize] {
        self.terms[term].operation.as_ref().map_or(&[], |operation| &operation.operands)
    }

    /// For each term, itself and all that it is computed from.
    pub fn reaches(&self) -> SmallVec<[Terms; 32]> {
        let mut reaches = SmallVec::<[Terms; 32]>::new();
        for term in 0..self.terms.len() {
            reaches.push(self.operands(term).iter().fold(1 << term, |all, &operand| all | reaches[operand]));
        }
        reaches
    }

    pub fn terms_where(&self, holds: impl Fn(usize) -> bool) -> Terms {
        (0..self.terms.len()).filter(|&term| holds(term)).fold(0, |set, term| set | 1 << term)
    }
}

impl Expr {
    pub fn apply<const N: usize>(op: IntOp, width: u32, operands: [Self; N]) -> Self {
        Self::Apply(op, width, operands.into())
    }

    /// The number of new operations.
    pub fn size(&self) -> usize {
        match self {
            Self::Apply(_, _, operands) => 1 + operands.iter().map(Self::size).sum::<usize>(),
            _ => 0,
        }
    }
}

/// Computes an operation that is taken not to trap.
#[inline(always)]
pub fn compute(op: IntOp, flags: Flags, width: u32, operands: &[Lane]) -> Lane {
    evaluate(op, flags, width, operands).unwrap_or(Lane::Poison)
}
