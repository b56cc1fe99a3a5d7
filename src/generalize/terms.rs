//! The terms of a fold. Unlike those of a rule they have concrete types, and equal terms are one, so the two sides
//! share what they have in common.

use std::collections::BTreeSet;
use std::ops::Index;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use crate::ir::{Bits, Constant, Flags, FloatPredicate, IntOp, Op, Predicate, Symbol, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(u32);
entity_impl!(TermId, "term");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Action {
    /// The only GEP is [`Op::ptradd`].
    Pure(Op),
    /// The operands are those of the rule language, with memory last.
    Load,
    Store,
    /// Its operands are the start, the step, the variable for its own value, and perhaps a recurrence beside it.
    Recurrence,
    /// A call of this macro of the prelude, such as `low_bits`.
    Macro(&'static str),
    /// As a number, the width that has so many bits in the fold.
    Width(u32),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The text tells it from all others.
    Variable(String),
    /// Made of integers, floats, null, poison and `undef`.
    Constant(Constant),
    /// The number tells apart the `freeze`s of one value.
    Operation(Action, Flags, Vec<TermId>, usize),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Term {
    pub kind: Kind,
    /// `void` for memory.
    pub ty: Type,
}

impl Term {
    pub fn operands(&self) -> &[TermId] {
        if let Kind::Operation(_, _, operands, _) = &self.kind { operands } else { &[] }
    }

    pub fn action(&self) -> Option<Action> {
        if let Kind::Operation(action, ..) = self.kind { Some(action) } else { None }
    }

    pub fn op(&self) -> Option<Op> {
        if let Action::Pure(op) = self.action()? { Some(op) } else { None }
    }

    pub fn int_op(&self) -> Option<IntOp> {
        self.op()?.as_int()
    }

    pub fn constant(&self) -> Option<Constant> {
        if let Kind::Constant(constant) = self.kind { Some(constant) } else { None }
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.kind, Kind::Variable(_))
    }

    /// The integer that it is in every lane.
    pub fn value(&self) -> Option<Bits> {
        self.constant()?.as_int()
    }

    /// The value of a constant of one bit.
    pub fn known_truth(&self) -> Option<bool> {
        self.value().filter(|value| value.width() == 1).map(Bits::is_all_ones)
    }
}

#[derive(Clone, Default)]
pub struct Terms {
    pub all: PrimaryMap<TermId, Term>,
    known: FxHashMap<Term, TermId>,
    depths: SecondaryMap<TermId, u32>,
    /// What the functions call a term, without the `%`.
    pub names: SecondaryMap<TermId, Option<Symbol>>,
}

impl Index<TermId> for Terms {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.all[id]
    }
}

impl Terms {
    /// The length of the longest chain of operations that ends in `id`.
    pub fn depth(&self, id: TermId) -> u32 {
        self.depths[id]
    }

    /// `root` and what it is made of, operands first.
    pub fn parts(&self, root: TermId) -> Vec<TermId> {
        let (mut pending, mut parts) = (BTreeSet::from([root]), Vec::new());
        while let Some(id) = pending.pop_last() {
            pending.extend(self[id].operands());
            parts.push(id);
        }
        parts.reverse();
        parts
    }

    pub fn add(&mut self, kind: Kind, ty: Type) -> TermId {
        let term = Term { kind, ty };
        let depth = term.operands().iter().map(|&operand| self.depths[operand] + 1).max().unwrap_or(0);
        let id = *self.known.entry(term).or_insert_with_key(|term| self.all.push(term.clone()));
        self.depths[id] = depth;
        id
    }

    pub fn variable(&mut self, identity: String, name: &str, ty: Type) -> TermId {
        let id = self.add(Kind::Variable(identity), ty);
        self.names[id].get_or_insert(Symbol::new(name));
        id
    }

    pub fn constant(&mut self, constant: Constant) -> TermId {
        self.add(Kind::Constant(constant), constant.ty())
    }

    pub fn literal(&mut self, ty: Type, value: Bits) -> TermId {
        self.constant(Constant::int(ty, value))
    }

    pub fn operation(&mut self, op: Op, flags: Flags, ty: Type, operands: &[TermId]) -> TermId {
        self.add(Kind::Operation(Action::Pure(op), flags, operands.into(), 0), ty)
    }

    pub fn call(&mut self, action: Action, ty: Type, operands: &[TermId]) -> TermId {
        self.add(Kind::Operation(action, Flags::empty(), operands.into(), 0), ty)
    }

    /// An operation without flags that has the type of its last operand.
    pub fn plain(&mut self, op: IntOp, operands: &[TermId]) -> TermId {
        self.operation(Op::Int(op), Flags::empty(), self[operands[operands.len() - 1]].ty, operands)
    }

    pub fn compare(&mut self, predicate: Predicate, a: TermId, b: TermId) -> TermId {
        self.operation(Op::Int(IntOp::ICmp(predicate)), Flags::empty(), self[a].ty.with_width(1), &[a, b])
    }

    /// Extends an integer in this way, or truncates it.
    pub fn resize(&mut self, extension: IntOp, operand: TermId, width: u32) -> TermId {
        let ty = self[operand].ty;
        let op = if ty.int_width() < Some(width) { extension } else { IntOp::Trunc };
        if ty.int_width() == Some(width) {
            operand
        } else {
            self.operation(Op::Int(op), Flags::empty(), ty.with_width(width), &[operand])
        }
    }

    /// Leaves out a `select` that has only one outcome.
    pub fn select(&mut self, condition: TermId, yes: Option<TermId>, no: Option<TermId>) -> Option<TermId> {
        match (yes, no, self[condition].known_truth()) {
            (_, _, Some(holds)) => {
                if holds {
                    yes
                } else {
                    no
                }
            }
            (Some(yes), Some(no), _) if yes != no => Some(self.plain(IntOp::Select, &[condition, yes, no])),
            _ => yes.or(no),
        }
    }

    pub fn not(&mut self, truth: TermId) -> TermId {
        let one = self.literal(self[truth].ty, Bits::from_bool(true));
        self.plain(IntOp::Xor, &[truth, one])
    }

    /// The same as [`Self::not`], with no more operations than `truth` has where that is possible.
    pub fn opposite(&mut self, truth: TermId) -> TermId {
        let Term { kind: Kind::Operation(Action::Pure(op), flags, operands, _), ty } = self[truth].clone()
        else {
            return self.not(truth);
        };
        let inverse = match op {
            Op::Int(IntOp::ICmp(predicate)) => Op::Int(IntOp::ICmp(predicate.inverse())),
            Op::FCmp(predicate) => Op::FCmp(FloatPredicate::from_outcomes(predicate.outcomes() ^ 15)),
            Op::Int(IntOp::Xor) if self[operands[1]].known_truth() == Some(true) => return operands[0],
            _ => return self.not(truth),
        };
        self.operation(inverse, flags, ty, &operands)
    }

    /// Whether `low <= operand < end`, wrapping around, in a form that ranges decide.
    pub fn in_range(&mut self, operand: TermId, low: Bits, end: Bits) -> Option<TermId> {
        let (width, high) = (low.width(), end - Bits::new(low.width(), 1));
        let (at_least, at_most, lowest) = match low <= high {
            true => (Predicate::Uge, Predicate::Ule, Bits::zero(width)),
            false => (Predicate::Sge, Predicate::Sle, Bits::signed_min(width)),
        };
        let compare = |(predicate, bound)| {
            let bound = self.literal(self[operand].ty, bound);
            self.compare(predicate, operand, bound)
        };
        let bounds =
            [(low != lowest).then_some((at_least, low)), (high != !lowest).then_some((at_most, high))];
        let truths: Vec<_> = bounds.into_iter().flatten().map(compare).collect();
        let join = if low <= high || low.signed() <= high.signed() { IntOp::And } else { IntOp::Or };
        truths.into_iter().reduce(|a, b| self.plain(join, &[a, b]))
    }

    /// `root` with each part built again from its new operands. `change` may then give another term for it.
    pub fn rebuild(
        &mut self,
        root: TermId,
        mut change: impl FnMut(&mut Self, TermId, &Term) -> Option<TermId>,
    ) -> TermId {
        let mut rebuilt = FxHashMap::default();
        for id in self.parts(root) {
            let mut term = self[id].clone();
            if let Kind::Operation(_, _, operands, _) = &mut term.kind {
                operands.iter_mut().for_each(|operand| *operand = rebuilt[operand]);
            }
            let new = change(self, id, &term).unwrap_or_else(|| self.add(term.kind, term.ty));
            self.names[new] = self.names[new].or(self.names[id]);
            rebuilt.insert(id, new);
        }
        rebuilt[&root]
    }

    /// One of the first `count` terms that is `term` with fewer flags, or with its operands exchanged.
    pub fn weaker_form(&self, term: &Term, count: usize) -> Option<TermId> {
        let Kind::Operation(Action::Pure(op), flags, ref operands, ordinal) = term.kind else { return None };
        let is_weaker = |(_, other): &(TermId, &Term)| match other.kind {
            Kind::Operation(Action::Pure(other_op), fewer, ref others, number) => {
                let is_exchanged =
                    op.commuted() == Some(other_op) && others.len() == 2 && operands.iter().rev().eq(others);
                (other.ty, number) == (term.ty, ordinal)
                    && flags.contains(fewer)
                    && (op == other_op && operands == others || is_exchanged)
            }
            _ => false,
        };
        self.all.iter().take(count).find(is_weaker).map(|(id, _)| id)
    }
}
