//! Decides the guards of a rule whose pattern has matched.

use egg::Id;
use smallvec::SmallVec;

use super::bindings::Match;
use crate::analysis::Facts;
use crate::egraph::{Address, Class, Formula, Part, Traits};
use crate::ir::{Bits, CastOp, Constant, Flags, IntOp, Op};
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
        if matches!(self.rule.terms[term].kind, TermKind::Null | TermKind::Poison) {
            return None;
        }
        Address::of(self.bindings.classes[term], self.graph, self.function, self.env.module)
    }

    fn is_true(&self, term: TermId, lane: usize) -> bool {
        if self.rule.terms[term].is_constant {
            return self.lane(term, lane).is_some_and(|lane| lane != Lane::Value(Bits::from_bool(false)));
        }
        let known = || Some(self.facts(term, lane)?.constant()? == Bits::from_bool(true));
        let own = &self.rule.terms[term];
        let (TermKind::Operation { flags, .. }, Some(IntOp::ICmp(predicate)), &[left, right]) =
            (&own.kind, own.int_op(), own.operands())
        else {
            return known().unwrap_or_else(|| self.is_proved(term));
        };
        let by_facts = if flags.is_empty() && !self.program.opened.contains(term) {
            let sides = self.facts(left, lane).and_then(|left| Some((left, self.facts(right, lane)?)));
            sides.and_then(|(left, right)| left.decides(predicate, &right))
        } else {
            known()
        };
        by_facts.unwrap_or_else(|| self.is_proved(term))
    }

    /// Whether the solver shows it, from the conditions and the loops that its values stand in.
    fn is_proved(&self, term: TermId) -> bool {
        let mut classes = SmallVec::new();
        self.add_classes(term, &mut classes);
        let is_related = |&class: &Id| self.graph.class(class).traits.contains(Traits::RELATED);
        // The facts of a single value have all but what a condition says of it and another.
        let is_promising = match classes[..] {
            [only] => is_related(&only) && self.graph.class(only).base.is_some(),
            _ => classes.iter().any(is_related),
        };
        let formula = if is_promising { self.formula(term) } else { None };
        let answer = formula.and_then(|formula| self.graph.ask(&formula, self.function, self.env.module));
        answer.is_some_and(|(_, holds)| holds)
    }

    /// The tests in a guard, as the solver is asked about them.
    pub fn formulas(&self, guard: &Guard) -> Vec<Formula> {
        let mut found = Vec::new();
        guard.for_each_atom(&mut |atom, term| {
            if matches!(atom, Guard::Holds(_)) && !self.rule.terms[term].is_constant {
                found.extend(self.formula(term));
            }
        });
        found
    }

    /// Lists the classes that a term of a guard is computed from.
    fn add_classes(&self, id: TermId, classes: &mut SmallVec<[Id; 4]>) {
        let term = &self.rule.terms[id];
        match term.kind {
            _ if term.is_constant => {}
            TermKind::Null | TermKind::Poison => {}
            TermKind::Operation { .. } if !self.program.opened.contains(id) => {
                term.operands().iter().for_each(|&operand| self.add_classes(operand, classes))
            }
            _ if self.graph.constant(self.bindings.classes[id]).is_some() => {}
            _ => classes.push(self.bindings.classes[id]),
        }
    }

    fn formula(&self, term: TermId) -> Option<Formula> {
        let mut formula = Formula::new();
        self.add_parts(term, &mut formula)?;
        Some(formula)
    }

    fn add_parts(&self, id: TermId, formula: &mut Formula) -> Option<()> {
        let (term, ty) = (&self.rule.terms[id], self.ty(id).filter(|ty| ty.lanes().is_none())?);
        let part = match term.kind {
            TermKind::Poison => return None,
            TermKind::Null => Part::Constant(Constant::zero(ty)),
            _ if term.is_constant => Part::Constant(self.whole_constant(id)?),
            TermKind::Operation { flags, .. } if !self.program.opened.contains(id) => {
                let (op, operands) = self.operation(id)?;
                let source = self.element(self.rule.terms[operands[0]].ty)?;
                // The solver takes a divisor not to be zero, which holds only of a division that the program does.
                let may_trap = op.as_int().is_some_and(IntOp::is_division)
                    && !(self.rule.terms[operands[1]].is_constant
                        && self.constant(operands[1])?.signed() > 0);
                if may_trap || operands.len() != op.arity() || !term.operator()?.exists_at(source, ty) {
                    return None;
                }
                for &operand in operands {
                    self.add_parts(operand, formula)?;
                }
                Part::Operation(op, flags, ty)
            }
            _ => Part::Class(self.bindings.classes[id]),
        };
        formula.push(part);
        Some(())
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
            Hint::Original => class.is_none_or(Class::is_from_input),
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
