//! Operations on floats and on lanes, with the results that LLVM lets them choose from.

use smallvec::{SmallVec, smallvec};

use super::{Lanes, MAX_SET, Run, Set, Side, lane_count};
use crate::ir::{Bits, Flags, Float, FloatClasses, FloatOp, Op, Pure, Type};
use crate::semantics::{Lane, Operation, float};

impl Run<'_> {
    pub(super) fn on_numbers(&mut self, pure: &Pure<'_>, ty: Type, operands: &[Lanes]) -> Lanes {
        let types: Vec<_> = pure.operands.iter().map(|&operand| self.function.type_of(operand)).collect();
        let is_big_endian = self.module.layout.is_big_endian();
        let operation =
            Operation { op: pure.op, flags: pure.flags, ty, operand_types: &types, is_big_endian };
        (0..lane_count(ty)).map(|index| self.lane(&operation, index, operands)).collect()
    }

    /// The results for every combination of the lanes that the operation reads.
    fn lane(&mut self, operation: &Operation<'_>, index: usize, operands: &[Lanes]) -> Set {
        let (mut results, mut has_choice) = (Vec::new(), false);
        // For each lane that is read, the value that it has in this round, and how many it can have.
        let mut picks: Vec<(usize, usize)> = Vec::new();
        loop {
            let mut seen: SmallVec<[Lane; 3]> = SmallVec::new();
            let read = |position: usize, lane: usize| {
                let values = operands[position][lane].as_ref();
                if picks.len() == seen.len() {
                    picks.push((0, values.map_or(1, |values| values.len())));
                }
                seen.push(values.map_or(Lane::Poison, |values| Lane::Value(values[picks[seen.len()].0])));
                seen.last().copied()
            };
            let usual = operation.lane(index, read).expect("the generator makes modelled operations");
            let outcomes = if operation.is_lanewise() { outcomes(operation, &seen) } else { vec![usual] };
            has_choice |= outcomes.len() > 1;
            results.extend(outcomes);
            while picks.pop_if(|(pick, options)| *pick + 1 == *options).is_some() {}
            let Some((pick, _)) = picks.last_mut() else { break };
            *pick += 1;
        }
        results.sort();
        results.dedup();
        *self.complete &= results.len() <= MAX_SET || results[0] == Lane::Poison;
        let set: Set = results.into_iter().take(MAX_SET).map(Lane::value).collect();
        match self.side {
            Side::Output if has_choice && set.is_some() => self.freeze(&set, 0),
            _ => set,
        }
    }
}

/// All that one lane of a lanewise operation may be.
fn outcomes(operation: &Operation<'_>, operands: &[Lane]) -> Vec<Lane> {
    let is_zero = |ty: &Type, bits: Bits| {
        ty.modelled_float().is_some_and(|kind| FloatClasses::ZERO.contains(Float::new(kind, bits).class()))
    };
    let signs = |ty: &Type, lane: Lane| -> SmallVec<[Lane; 2]> {
        match lane.value().filter(|&bits| operation.flags.contains(Flags::NSZ) && is_zero(ty, bits)) {
            Some(zero) => smallvec![lane, Lane::Value(zero ^ Bits::signed_min(zero.width()))],
            None => smallvec![lane],
        }
    };
    let rows = operation.operand_types.iter().zip(operands).fold(vec![Vec::new()], |rows, (ty, &lane)| {
        rows.iter()
            .flat_map(|row| signs(ty, lane).into_iter().map(|lane| [&row[..], &[lane]].concat()))
            .collect()
    });
    let results = rows.iter().flat_map(|row| exact_outcomes(operation, row));
    let mut all: Vec<_> = results.flat_map(|result| signs(&operation.ty, result)).collect();
    all.dedup();
    all
}

/// The same, without the freedom of `nsz`.
fn exact_outcomes(operation: &Operation<'_>, operands: &[Lane]) -> Vec<Lane> {
    let usual = operation.scalar(operands).expect("the generator makes modelled operations");
    let kind = operation.ty.modelled_float().filter(|_| operation.op.is_float_math());
    let Some((kind, bits)) = kind.zip(usual.value()) else { return vec![usual] };
    let float = |(ty, lane): (&Type, &Lane)| Some(Float::new(ty.modelled_float()?, lane.value()?));
    let floats: Vec<_> = operation.operand_types.iter().zip(operands).filter_map(float).collect();
    let mut results = vec![Float::new(kind, bits)];
    match operation.op {
        Op::Float(FloatOp::MulAdd) => {
            results
                .push(float::compute(FloatOp::Add, &[float::compute(FloatOp::Mul, &floats[..2]), floats[2]]));
        }
        Op::Float(FloatOp::MinNum | FloatOp::MaxNum) => {
            results.extend(floats.iter().find(|float| float.class() == FloatClasses::SIGNALING_NAN));
        }
        _ => {}
    }
    if results.iter().any(|result| result.is_nan()) {
        let payloads = floats.iter().filter(|float| float.is_nan()).map(|nan| nan.converted(kind));
        let keeps_signal = operation.op != Op::Float(FloatOp::Canonicalize);
        let nans = payloads.flat_map(|nan| [nan.quieted(), if keeps_signal { nan } else { nan.quieted() }]);
        results.extend(
            nans.chain([Float::nan(kind)]).flat_map(|nan| [nan.with_sign(false), nan.with_sign(true)]),
        );
    }
    let excluded = FloatClasses::excluded_by(operation.flags);
    let lane = |result: Float| {
        if excluded.contains(result.class()) { Lane::Poison } else { Lane::Value(result.bits()) }
    };
    results.into_iter().map(lane).collect()
}
