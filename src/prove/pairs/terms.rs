//! The terms of both functions of a pair. Equal terms are one, so the functions share what they have in common.

use std::ops::Index;

use cranelift_entity::{EntityRef as _, EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Bits, Flags, IntOp, Predicate, Symbol};
use crate::rules::{Term, TermId, TermKind, WidthId, reachable};

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Literal(Bits),
    Poison(u32),
    Undef(u32),
    /// The number tells apart the `freeze`s of one value.
    Operation(IntOp, Flags, u32, SmallVec<[TermId; 3]>, usize),
}

#[derive(Default)]
pub struct Terms {
    /// Only literals are marked as constant, since a function may well compute poison from constants.
    pub all: PrimaryMap<TermId, Term>,
    known: FxHashMap<Key, TermId>,
    depths: SecondaryMap<TermId, u32>,
    /// What the functions call a term, without the `%`.
    pub names: SecondaryMap<TermId, Option<Symbol>>,
    /// The variables that stand for the literal `undef`.
    pub undef: Vec<TermId>,
    /// The variables that are no integers.
    pub untyped: EntitySet<TermId>,
}

impl Index<TermId> for Terms {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.all[id]
    }
}

impl Terms {
    pub fn width(&self, id: TermId) -> u32 {
        self[id].width.as_u32()
    }

    /// The length of the longest chain of operations that ends in `id`.
    pub fn depth(&self, id: TermId) -> u32 {
        self.depths[id]
    }

    /// `root` and what it is made of, operands first.
    pub fn parts(&self, root: TermId) -> Vec<TermId> {
        reachable(&self.all, [root], |_| true).into_vec()
    }

    pub fn is_variable(&self, id: TermId) -> bool {
        matches!(self[id].kind, TermKind::Variable(_))
    }

    pub fn value(&self, id: TermId) -> Option<Bits> {
        let TermKind::Literal(value) = self[id].kind else { return None };
        Some(Bits::from_signed(self.width(id), value))
    }

    /// The value of a literal of one bit.
    pub fn known_truth(&self, id: TermId) -> Option<bool> {
        self.value(id).filter(|value| value.width() == 1).map(Bits::is_all_ones)
    }

    fn push(&mut self, kind: TermKind, width: u32) -> TermId {
        let is_constant = matches!(kind, TermKind::Literal(_));
        let id = self.all.push(Term { kind, width: WidthId::new(width as usize), is_constant });
        self.depths[id] =
            self[id].operands().iter().map(|&operand| self.depths[operand] + 1).max().unwrap_or(0);
        id
    }

    fn intern(&mut self, key: Key, kind: TermKind, width: u32) -> TermId {
        let id = self.known.get(&key).copied().unwrap_or_else(|| self.push(kind, width));
        self.known.insert(key, id);
        id
    }

    /// `label` is how a counterexample shows it.
    pub fn variable(&mut self, label: &str, width: u32) -> TermId {
        self.push(TermKind::Variable(Symbol::new(label)), width)
    }

    pub fn literal(&mut self, value: Bits) -> TermId {
        self.intern(Key::Literal(value), TermKind::Literal(value.signed()), value.width())
    }

    pub fn truth(&mut self, holds: bool) -> TermId {
        self.literal(Bits::from_bool(holds))
    }

    pub fn poison(&mut self, width: u32) -> TermId {
        self.intern(Key::Poison(width), TermKind::Poison, width)
    }

    pub fn undefined(&mut self, width: u32) -> TermId {
        let id = self.intern(Key::Undef(width), TermKind::Variable(Symbol::new("")), width);
        self.undef.extend((!self.undef.contains(&id)).then_some(id));
        id
    }

    pub fn operation(&mut self, op: IntOp, flags: Flags, width: u32, operands: &[TermId]) -> TermId {
        let kind = TermKind::Operation { op, flags, operands: operands.into() };
        self.intern(Key::Operation(op, flags, width, operands.into(), 0), kind, width)
    }

    /// The `freeze` of `operand` that comes after `earlier` others in its function.
    pub fn freeze(&mut self, operand: TermId, earlier: usize) -> TermId {
        let (op, flags, width) = (IntOp::Freeze, Flags::empty(), self.width(operand));
        let kind = TermKind::Operation { op, flags, operands: [operand][..].into() };
        self.intern(Key::Operation(op, flags, width, [operand][..].into(), earlier), kind, width)
    }

    /// An operation without flags that has the width of its last operand.
    pub fn plain(&mut self, op: IntOp, operands: &[TermId]) -> TermId {
        self.operation(op, Flags::empty(), self.width(operands[operands.len() - 1]), operands)
    }

    pub fn with_number(&mut self, op: IntOp, operand: TermId, number: u32) -> TermId {
        let number = self.literal(Bits::new(self.width(operand), number.into()));
        self.plain(op, &[operand, number])
    }

    pub fn compare(&mut self, predicate: Predicate, operand: TermId, bound: Bits) -> TermId {
        let bound = self.literal(bound);
        self.operation(IntOp::ICmp(predicate), Flags::empty(), 1, &[operand, bound])
    }

    /// Zero-extends or truncates.
    pub fn resize(&mut self, operand: TermId, width: u32) -> TermId {
        let op = if self.width(operand) < width { IntOp::ZExt } else { IntOp::Trunc };
        if self.width(operand) == width {
            operand
        } else {
            self.operation(op, Flags::empty(), width, &[operand])
        }
    }

    pub fn select(&mut self, condition: TermId, yes: TermId, no: TermId) -> TermId {
        match self.known_truth(condition) {
            Some(holds) => [no, yes][usize::from(holds)],
            None if yes == no => yes,
            None if self[condition].op() == Some(IntOp::Xor)
                && self.known_truth(self[condition].operands()[1]) == Some(true) =>
            {
                self.select(self[condition].operands()[0], no, yes)
            }
            None => self.plain(IntOp::Select, &[condition, yes, no]),
        }
    }

    pub fn not(&mut self, truth: TermId) -> TermId {
        match self.known_truth(truth) {
            Some(holds) => self.truth(!holds),
            None => self.with_number(IntOp::Xor, truth, 1),
        }
    }

    pub fn and(&mut self, a: TermId, b: TermId) -> TermId {
        self.connect(IntOp::And, a, b)
    }

    pub fn or(&mut self, a: TermId, b: TermId) -> TermId {
        self.connect(IntOp::Or, a, b)
    }

    fn connect(&mut self, op: IntOp, a: TermId, b: TermId) -> TermId {
        let neutral = op == IntOp::And;
        match (self.known_truth(a), self.known_truth(b)) {
            (Some(holds), _) => [a, b][usize::from(holds == neutral)],
            (_, Some(holds)) => [b, a][usize::from(holds == neutral)],
            _ => self.plain(op, &[a, b]),
        }
    }

    /// Whether `low <= operand < end`, wrapping around, in a form that ranges decide.
    pub fn in_range(&mut self, operand: TermId, low: Bits, end: Bits) -> TermId {
        let (width, high) = (low.width(), end - Bits::new(low.width(), 1));
        let (at_least, at_most, lowest) = match low <= high {
            true => (Predicate::Uge, Predicate::Ule, Bits::zero(width)),
            false => (Predicate::Sge, Predicate::Sle, Bits::signed_min(width)),
        };
        let above = if low == lowest { self.truth(true) } else { self.compare(at_least, operand, low) };
        let below = if high == !lowest { self.truth(true) } else { self.compare(at_most, operand, high) };
        match low <= high || low.signed() <= high.signed() {
            _ if low == end => self.truth(false),
            true => self.and(above, below),
            false => self.or(above, below),
        }
    }

    /// `root` with `new` in place of `old`.
    pub fn replace(&mut self, root: TermId, old: TermId, new: TermId) -> TermId {
        let mut replaced = FxHashMap::from_iter([(old, new)]);
        for id in self.parts(root) {
            if let TermKind::Operation { op, flags, operands } = self[id].kind.clone()
                && id != old
                && operands.iter().any(|operand| replaced.contains_key(operand))
            {
                let operands: Vec<_> = operands.iter().map(|id| *replaced.get(id).unwrap_or(id)).collect();
                let rebuilt = self.operation(op, flags, self.width(id), &operands);
                self.names[rebuilt] = self.names[rebuilt].or(self.names[id]);
                replaced.insert(id, rebuilt);
            }
        }
        replaced.get(&root).copied().unwrap_or(root)
    }
}
