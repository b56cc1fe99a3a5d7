//! Decides the guards of a rule whose pattern has matched.

use egg::Id;
use smallvec::SmallVec;

use super::bindings::Match;
use crate::analysis::Facts;
use crate::egraph::{Address, Head, Node, Traits};
use crate::ir::{Bits, CastOp, Flags, IntOp, Op, Predicate};
use crate::rules::{Guard, Hint, ScalarType, TermId, TermKind};
use crate::semantics::{Lane, Operation};

impl Match<'_> {
    pub fn holds(&self, guard: &Guard) -> bool {
        match *guard {
            Guard::Holds(term) => {
                self.lane_count(term).is_some_and(|count| (0..count).all(|lane| self.is_true(term, lane)))
            }
            Guard::NotPoison(term) => self.guarantees(term).is_not_poison(),
            Guard::NotUndef(term) => self.guarantees(term).is_not_undef(),
            Guard::NullIsInvalid(term) => {
                let space = self.element(self.rule.terms[term].ty).and_then(|ty| ty.address_space());
                space.is_some_and(|space| !self.function.null_is_valid(space))
            }
            Guard::Dereferenceable(pointer, bytes) => {
                let found = self.address(pointer).zip(self.constant(bytes));
                found.is_some_and(|(address, bytes)| address.reaches(bytes.unsigned()))
            }
            Guard::DistinctObjects(first, second) => {
                let found = self.address(first).zip(self.address(second));
                found.is_some_and(|(first, second)| first.is_apart_from(&second))
            }
            Guard::Invariant(term) => self.is_invariant(term),
            Guard::OneBlock => self.has_one_block(),
            Guard::AsWritten(term) => self.is_as_written(term),
            Guard::Hint(hint, term) => self.hint(hint, term),
            Guard::All(ref guards) => guards.iter().all(|guard| self.holds(guard)),
            Guard::Any(ref guards) => guards.iter().any(|guard| self.holds(guard)),
        }
    }

    /// What is known of a pointer of the pattern. A literal is bound to no class.
    fn address(&self, term: TermId) -> Option<Address> {
        (!matches!(self.rule.terms[term].kind, TermKind::Null | TermKind::Poison)).then_some(())?;
        Address::of(self.bindings.classes[term], self.graph, self.function, self.env.module)
    }

    fn is_true(&self, term: TermId, lane: usize) -> bool {
        if self.rule.terms[term].is_constant {
            return self.lane(term, lane).is_some_and(|lane| lane != Lane::Value(Bits::from_bool(false)));
        }
        let is_known =
            || self.facts(term, lane).and_then(|facts| facts.constant()) == Some(Bits::from_bool(true));
        let own = &self.rule.terms[term];
        let (TermKind::Operation { flags, .. }, Some(IntOp::ICmp(predicate)), &[left, right]) =
            (&own.kind, own.int_op(), own.operands())
        else {
            return is_known();
        };
        let by_facts = if flags.is_empty() && !self.program.opened.contains(term) {
            let sides = self.facts(left, lane).and_then(|left| Some((left, self.facts(right, lane)?)));
            sides.is_some_and(|(left, right)| left.decides(predicate, &right) == Some(true))
        } else {
            is_known()
        };
        by_facts || self.is_ordered(predicate, left, right)
    }

    /// Whether a branch or an assumption has said so of two values. Of a constant it tells through the facts.
    fn is_ordered(&self, predicate: Predicate, left: TermId, right: TermId) -> bool {
        if self.graph.orders.is_empty()
            || self.rule.terms[left].is_constant
            || self.rule.terms[right].is_constant
        {
            return false;
        }
        let classes = self.class_of(left).and_then(|left| Some((left, self.class_of(right)?)));
        classes.is_some_and(|(left, right)| self.graph.is_ordered(predicate, left, right))
    }

    /// The class of a term of a guard, if the pattern has matched it or the graph has that very operation.
    fn class_of(&self, id: TermId) -> Option<Id> {
        let term = &self.rule.terms[id];
        let node = match term.kind {
            _ if term.is_constant => Node::new(Head::Constant(self.whole_constant(id)?), self.ty(id)?, &[]),
            TermKind::Operation { flags, .. } if !self.program.opened.contains(id) => {
                let plain = |&operand: &TermId| Some(self.graph.plain(self.class_of(operand)?));
                let args: SmallVec<[Id; 3]> = term.operands().iter().map(plain).collect::<Option<_>>()?;
                Node::int(term.int_op()?, self.ty(id)?, &args).with_flags(flags)
            }
            TermKind::Null | TermKind::Poison => return None,
            _ => return Some(self.bindings.classes[id]),
        };
        self.graph.lookup(node)
    }

    /// Facts that say whether a term of the pattern can be poison or `undef`.
    fn guarantees(&self, id: TermId) -> Facts {
        let term = &self.rule.terms[id];
        match term.kind {
            _ if term.may_be_poison && !self.has_all_lanes(id) => Facts::unknown(None),
            TermKind::Poison => Facts::unknown(None),
            _ if term.is_constant || matches!(term.kind, TermKind::Null) => {
                Facts::unknown(None).assume_noundef()
            }
            _ => *self.graph.facts(self.bindings.classes[id]),
        }
    }

    fn hint(&self, hint: Hint, id: TermId) -> bool {
        let term = &self.rule.terms[id];
        let is_bound = !term.is_constant && !matches!(term.kind, TermKind::Null | TermKind::Poison);
        let class = is_bound.then(|| self.graph.class(self.bindings.classes[id]));
        match hint {
            Hint::FromTrunc => class.is_some_and(|class| class.traits.contains(Traits::FROM_TRUNC)),
            Hint::FromExtension => class.is_some_and(|class| class.traits.contains(Traits::FROM_EXTENSION)),
            Hint::Variable => {
                class.is_some_and(|class| class.constant.is_none() && class.facts.constant().is_none())
            }
            Hint::Original => class.is_none_or(|class| class.original.is_some()),
            Hint::Unshared => class.is_none_or(|class| !class.traits.contains(Traits::SHARED)),
            Hint::Narrowable => class.is_none_or(|class| !class.traits.contains(Traits::STAYS_WIDE)),
            Hint::IntoCopy => class.is_some_and(|class| class.traits.contains(Traits::INTO_COPY)),
            Hint::Apart => class.is_none_or(|class| !class.traits.contains(Traits::INTO_COPY)),
            Hint::Legal => self
                .width(term.ty)
                .is_some_and(|width| self.env.cost.legal_widths(self.env.module).contains(&width)),
        }
    }

    /// What is known of one lane of a term. For a pointer, that is what is known of its address as an integer.
    fn facts(&self, id: TermId, lane: usize) -> Option<Facts> {
        let term = &self.rule.terms[id];
        let pointer_width = || self.width(term.ty).filter(|&width| width <= Bits::MAX_WIDTH);
        match term.kind {
            TermKind::Poison => Some(Facts::unknown(self.element(term.ty)?.modelled_width())),
            TermKind::Null => pointer_width().map(|width| Facts::exactly(Bits::zero(width))),
            _ if term.is_constant => {
                Some(Facts::of_bits(self.element(term.ty)?, self.lane(id, lane)?.value()?))
            }
            TermKind::Operation { flags, .. } if !self.program.opened.contains(id) => {
                self.transfer(id, flags, lane)
            }
            _ if matches!(self.rule.types[term.ty], ScalarType::Pointer(_)) => self.address(id)?.facts(),
            _ => Some(self.facts_of_matched(self.bindings.classes[id], lane)),
        }
    }

    /// The facts of an operation that only a guard has.
    fn transfer(&self, id: TermId, flags: Flags, lane: usize) -> Option<Facts> {
        let (op, operands) = self.operation(id)?;
        let element = |term: TermId| self.element(self.rule.terms[term].ty);
        if let (Op::Int(op), &[left, right]) = (op, operands) {
            let width = element(id)?.modelled_width();
            let exists = op.exists_at(self.width(self.rule.terms[left].ty)?, width?);
            let facts = [self.facts(left, lane)?, self.facts(right, lane)?];
            return exists.then(|| Facts::transfer(op, flags, width, &facts));
        }
        let (mut types, mut facts) = (SmallVec::<[_; 3]>::new(), SmallVec::<[_; 3]>::new());
        for &operand in operands {
            types.push(element(operand)?);
            facts.push(self.facts(operand, lane)?);
        }
        let ty = element(id)
            .filter(|&ty| self.rule.terms[id].operator().is_some_and(|op| op.exists_at(types[0], ty)))?;
        let op = match op {
            _ if ty.address_space().is_some() => return None,
            Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr) => match facts[0].width()?.cmp(&ty.int_width()?) {
                std::cmp::Ordering::Equal => return Some(facts[0]),
                std::cmp::Ordering::Less => Op::Int(IntOp::ZExt),
                std::cmp::Ordering::Greater => Op::Int(IntOp::Trunc),
            },
            _ => op,
        };
        Some(Facts::of_operation(
            &Operation { op, flags, ty, operand_types: &types, is_big_endian: None },
            &facts,
        ))
    }
}
