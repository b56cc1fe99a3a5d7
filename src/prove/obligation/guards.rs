//! What a proof may assume: that the constants of a rule exist, and that its guards and hypotheses hold.

use super::Builder;
use crate::circuit::Wire;
use crate::encode::{Encoder, Modelled, Scalar, Use};
use crate::ir::{Bits, Flags, IntOp, Predicate};
use crate::prove::terms::{Datum, limit};
use crate::rules::{Guard, TermId};

/// The uses of each variable in the target of which a hypothesis is assumed.
const MAX_INSTANCES: usize = 3;

impl Builder<'_> {
    /// What the hypotheses say of the values that the target has drawn.
    ///
    /// Each says that whatever its target may give, its source may give too. So for the n-th values of the variables
    /// there are further ones, which are new inputs, with which the source gives the same.
    pub(super) fn hypotheses(&mut self) -> Modelled<Wire> {
        let (claim, mut truths) = (self.claim, Vec::new());
        let uses = self.cursors.clone();
        let instances = uses.values().copied().max().unwrap_or(0).clamp(1, MAX_INSTANCES);
        for &[source, target] in &claim.hypotheses {
            for instance in 0..instances {
                claim
                    .rule
                    .terms
                    .keys()
                    .for_each(|id| self.cursors[id] = instance.min(uses[id].saturating_sub(1)));
                let given = self.draw(target)?;
                claim.rule.terms.keys().for_each(|id| self.cursors[id] = self.drawn[id].len());
                let witness = self.draw(source)?;
                let lanes = witness.lanes().iter().zip(given.lanes());
                truths.extend(lanes.map(|(&old, &new)| self.encoder.refines(old, new)));
            }
        }
        Ok(self.encoder.circuit.all(truths))
    }

    pub(super) fn assumptions(&mut self) -> Modelled<Wire> {
        let (claim, mut truths) = (self.claim, Vec::new());
        for (id, term) in claim.rule.terms.iter().filter(|(_, term)| term.is_constant) {
            let (lanes, encoder) = (self.listed[id][0].lanes(), &mut self.encoder);
            truths.extend((!term.may_be_poison).then(|| encoder.is_whole(lanes)));
            if let (Some(op), true) = (term.op(), term.int_op().is_some_and(IntOp::is_division)) {
                let operands: Vec<_> =
                    term.operands().iter().map(|&id| self.listed[id][0].value().clone()).collect();
                let traps = encoder.traps(op, &operands);
                truths.push(encoder.circuit.not(traps));
            }
            for (lane, limit) in lanes.iter().zip(limit(&claim.rule, claim.typing, id).into_iter().cycle()) {
                let is_out_of_range = encoder.circuit.compare_to(Predicate::Uge, lane.bits, limit);
                truths.push(encoder.circuit.not(is_out_of_range));
            }
        }
        for (term, number) in claim.equations() {
            for lane in self.listed[term][0].lanes() {
                let value = self.encoder.circuit.resize(Flags::NUW, u32::BITS, lane.bits);
                truths.push(self.encoder.circuit.is(value, Bits::new(u32::BITS, number.into())));
            }
        }
        for guard in &claim.rule.guards {
            truths.push(self.guard(guard)?);
        }
        Ok(self.encoder.circuit.all(truths))
    }

    /// Each lane of each outcome.
    fn lanes(&mut self, id: TermId) -> Modelled<Vec<Scalar>> {
        Ok(self.outcomes(id)?.iter().flat_map(Datum::lanes).copied().collect())
    }

    /// Whether `guard` is true of all outcomes of its terms.
    fn guard(&mut self, guard: &Guard) -> Modelled<Wire> {
        let space = |id| self.claim.type_of(id).address_space().unwrap_or(0);
        let unless_poison = |encoder: &mut Encoder, lanes: &[Scalar], holds: Wire| {
            let is_whole = encoder.is_whole(lanes);
            encoder.circuit.implies(is_whole, holds)
        };
        let mut truths = Vec::new();
        match *guard {
            Guard::Holds(id) => {
                for lane in self.lanes(id)? {
                    let is_false = self.encoder.circuit.is_zero(lane.bits);
                    truths.push(self.encoder.circuit.not(is_false));
                }
            }
            Guard::NotPoison(id) => {
                let lanes = self.lanes(id)?;
                truths.push(self.encoder.is_whole(&lanes));
            }
            Guard::NotUndef(id) => {
                let first = self.outcomes(id)?.swap_remove(0);
                truths.extend(
                    self.outcomes(id)?.iter().map(|other| self.encoder.same(first.lanes(), other.lanes())),
                );
            }
            Guard::NullIsInvalid(id) => {
                let is_valid = self.encoder.null_is_valid(space(id));
                truths.push(self.encoder.circuit.not(is_valid));
            }
            Guard::Dereferenceable(pointer, bytes) => {
                let (space, bytes) = (space(pointer), self.listed[bytes][0].value().clone());
                for outcome in self.outcomes(pointer)? {
                    for (index, &lane) in outcome.lanes().iter().enumerate() {
                        let width = self.encoder.circuit.width(lane.bits);
                        let size = self.encoder.circuit.resize(Flags::NUW, width, bytes.lane(index).bits);
                        let holds = self.encoder.is_accessible(lane, space, size, Use::Read);
                        truths.push(unless_poison(&mut self.encoder, &[lane], holds));
                    }
                }
            }
            Guard::DistinctObjects(first, second) => {
                let lists = [self.outcomes(first)?, self.outcomes(second)?];
                for row in self.combinations(&lists) {
                    for (&a, &b) in row[0].lanes().iter().zip(row[1].lanes()) {
                        let [first, second] = [a, b].map(|pointer| self.encoder.object_of(pointer));
                        let circuit = &mut self.encoder.circuit;
                        let faults =
                            [circuit.same(first, second), circuit.is_zero(first), circuit.is_zero(second)];
                        let fails = circuit.any(faults);
                        let holds = circuit.not(fails);
                        truths.push(unless_poison(&mut self.encoder, &[a, b], holds));
                    }
                }
            }
            Guard::Hint(..) | Guard::Invariant(_) | Guard::OneBlock | Guard::AsWritten(_) => {}
            Guard::All(ref guards) | Guard::Any(ref guards) => {
                truths = guards.iter().map(|guard| self.guard(guard)).collect::<Modelled<_>>()?;
            }
        }
        let circuit = &mut self.encoder.circuit;
        Ok(if matches!(guard, Guard::Any(_)) { circuit.any(truths) } else { circuit.all(truths) })
    }

    pub(super) fn applies(&mut self, assumed: Wire) -> Modelled<Wire> {
        let flags: Vec<_> = self.poisoned.values().flatten().copied().collect();
        let is_poisoned = self.encoder.circuit.any(flags);
        let mut truths = vec![assumed, self.encoder.circuit.not(is_poisoned)];
        for guard in &self.claim.rule.guards {
            if let Guard::Holds(id) = *guard {
                let outcome = self.outcomes(id)?.swap_remove(0);
                let values: Vec<_> =
                    outcome.lanes().iter().map(|lane| self.encoder.circuit.is_value(lane.bits)).collect();
                truths.push(self.encoder.circuit.any(values));
            }
        }
        Ok(self.encoder.circuit.all(truths))
    }
}
