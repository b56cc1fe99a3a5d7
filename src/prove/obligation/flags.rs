//! The operations of a rule, with the flags that they may have besides those that they show.
//!
//! Each such flag is an input of the circuit, so one query covers all sets of them. That is possible because flags
//! act each on its own: `nsz` changes the result, and any other makes it poison whatever the rest are.

use super::Builder;
use crate::circuit::Wire;
use crate::encode::{Licence, Modelled, Side, Value};
use crate::ir::Flags;
use crate::prove::terms::{self, Datum};
use crate::rules::{Operator, TermId};

impl Builder<'_> {
    pub(super) fn or_poison(&mut self, id: TermId, mut value: Value) -> Value {
        let circuit = &mut self.encoder.circuit;
        self.poisoned[id].resize_with(value.lanes.len(), || circuit.flag());
        for (lane, &is_poison) in value.lanes.iter_mut().zip(&self.poisoned[id]) {
            lane.bits = circuit.poison_if(is_poison, lane.bits);
        }
        value
    }

    pub(super) fn operation(
        &mut self,
        id: TermId,
        op: Operator,
        mut flags: Flags,
        operands: &[Datum],
    ) -> Modelled<Datum> {
        let (claim, ty, side) = (self.claim, self.claim.type_of(id), self.encoder.side);
        // What only a guard computes is exact over the reals, and gives no licence to rewrite.
        if claim.licence == Licence::Algebra && !claim.rule.parts(claim.source.result).contains(&id) {
            (flags, self.encoder.side) = (flags | terms::never_nan(&self.encoder, op), Side::Target);
        }
        // Another user has seen what it picked, so the source has no say in that.
        if claim.seen == Some(id) {
            self.encoder.side = Side::Target;
        }
        let compute = |this: &mut Self, flags| {
            this.encoder
                .picking(&mut this.picks[id], |encoder| terms::operation(encoder, op, flags, ty, operands))
        };
        let mut result = compute(self, flags)?;
        for (flag, is_set) in self.possible_flags(id, op, flags) {
            let (flagged, mut value) = (compute(self, flags | flag)?, result.value().clone());
            for (lane, flagged) in value.lanes.iter_mut().zip(flagged.lanes()) {
                let circuit = &mut self.encoder.circuit;
                lane.bits = if flag == Flags::NSZ {
                    circuit.either(is_set, flagged.bits, lane.bits)
                } else {
                    let is_broken = circuit.is_poison(flagged.bits);
                    let is_poison = circuit.all([is_set, is_broken]);
                    circuit.poison_if(is_poison, lane.bits)
                };
            }
            result = Datum::Value(value);
        }
        self.encoder.side = side;
        Ok(match claim.loose.contains(&id) {
            true => Datum::Value(self.or_poison(id, result.value().clone())),
            false => result,
        })
    }

    /// The flags that an operation may have besides its own, each with whether it does. `nsz` comes first, since it
    /// replaces the result, and would undo the poison of a flag before it.
    fn possible_flags(&mut self, id: TermId, op: Operator, own: Flags) -> Vec<(Flags, Wire)> {
        let claim = self.claim;
        let mut possible =
            if claim.rule.terms[id].shares_flags() { self.shared_flags.clone() } else { Vec::new() };
        if claim.loose.contains(&id)
            && claim.type_of(id).float_kind().is_some()
            && (op.allowed_flags() - own).contains(Flags::NSZ)
            && claim.licence != Licence::Algebra
        {
            let has_flag = *self.unsigned_zeros[id].get_or_insert_with(|| self.encoder.circuit.flag());
            possible.push((Flags::NSZ, has_flag));
        }
        possible.sort_by_key(|&(flag, _)| flag != Flags::NSZ);
        possible
    }
}
