//! The results that the search wants of an expression, and the constants that would give them.

use super::cone::{Expr, compute};
use super::value_sets::separate;
use crate::ir::{Bits, Flags, IntOp};
use crate::semantics::Lane;

/// On one row of the samples, the bits of `mask` have to be those of `value`.
#[derive(Clone, Copy)]
pub struct Case {
    pub row: usize,
    pub value: Bits,
    pub mask: Bits,
}

impl Case {
    pub fn accepts(&self, lane: Lane) -> bool {
        lane.value().is_some_and(|value| ((value ^ self.value) & self.mask).is_zero())
    }
}

/// What an expression has to give on the samples.
pub struct Goal {
    pub width: u32,
    pub cases: Vec<Case>,
}

impl Goal {
    pub fn constant(&self) -> Option<Bits> {
        let ones =
            self.cases.iter().fold(Bits::zero(self.width), |ones, case| ones | (case.value & case.mask));
        self.cases.iter().all(|case| case.accepts(Lane::Value(ones))).then_some(ones)
    }

    pub fn is_exact(&self) -> bool {
        self.cases.iter().all(|case| case.mask.is_all_ones())
    }

    pub fn map(&self, width: u32, change: impl Fn(Case) -> Option<Case>) -> Option<Self> {
        let mut cases = Vec::with_capacity(self.cases.len());
        for &case in &self.cases {
            cases.push(change(case)?);
        }
        Some(Self { width, cases })
    }

    /// Operations on constants and on `input`, which has the values `inputs` in the first cases of the goal.
    /// The others are not looked at.
    pub fn function_of(&self, input: Expr, inputs: &[Bits], size: u32) -> Option<Expr> {
        use IntOp::*;
        let (width, cases) = (self.width, &self.cases[..inputs.len()]);
        let pairs = || inputs.iter().copied().zip(cases);
        if width == 1 && inputs[0].width() > 1 {
            let verdicts: Vec<_> = pairs().map(|(input, case)| (input, !case.value.is_zero())).collect();
            return Some(separate(&verdicts, size > 1)?.of(input));
        }
        let gives = |result: &dyn Fn(Lane) -> Lane| {
            pairs().all(|(input, case)| case.accepts(result(Lane::Value(input))))
        };
        let apply = |op, operands: &[Lane]| compute(op, Flags::empty(), width, operands);
        let with = |op, input, constant| apply(op, &[input, Lane::Value(constant)]);
        let (first, wanted) = (inputs[0], self.cases[0].value);
        let results = || cases.iter().map(|case| case.value);
        let guess = |op| {
            let differences = || pairs().map(|(input, case)| case.value - input);
            // A shift adds to the run of equal bits at one end, unless that comes to fill the result.
            let shift = |shifted: fn(Bits, u32) -> Bits, run: fn(Bits) -> u32| {
                let telling = pairs().find(|(_, case)| case.mask.is_all_ones() && run(case.value) < width);
                let only = telling.map(|(input, case)| run(case.value).saturating_sub(run(input)));
                let amount = only.map_or(1..width, |only| only.max(1)..only + 1).find(|&amount| {
                    pairs().all(|(input, case)| case.accepts(Lane::Value(shifted(input, amount))))
                });
                amount.map(|amount| Bits::new(width, amount.into()))
            };
            match op {
                Xor => pairs().map(|(input, case)| (input ^ case.value) & case.mask).reduce(|a, b| a | b),
                Add => Some(wanted - first),
                And => cases.iter().map(|case| case.value & case.mask).reduce(|a, b| a | b),
                Or => cases.iter().map(|case| case.value | !case.mask).reduce(|a, b| a & b),
                Shl => shift(Bits::shift_left, Bits::trailing_zeros),
                LShr => shift(Bits::shift_right, Bits::leading_zeros),
                AShr => shift(Bits::shift_right_signed, |bits| bits.min(!bits).leading_zeros()),
                UMin => results().max(),
                UMax => results().min(),
                SMin => results().max_by_key(|value| value.signed()),
                SMax => results().min_by_key(|value| value.signed()),
                UAddSat => differences().max(),
                USubSat => differences().map(|difference| -difference).max(),
                _ => differences().max_by_key(|difference| difference.signed().unsigned_abs()),
            }
        };
        let ops: &[IntOp] = if width == 1 {
            &[Xor]
        } else {
            &[Xor, Add, And, Or, Shl, LShr, AShr, UMin, UMax, SMin, SMax, UAddSat, USubSat, SAddSat]
        };
        for &op in ops {
            if let Some(constant) = guess(op).filter(|&constant| gives(&|input| with(op, input, constant))) {
                return Some(Expr::apply(op, width, [input, Expr::Constant(constant)]));
            }
        }
        if gives(&|input| apply(Sub, &[Lane::Value(wanted + first), input])) {
            return Some(Expr::apply(Sub, width, [Expr::Constant(wanted + first), input]));
        }
        let mut unary =
            [Abs, CtPop, Ctlz, Cttz, BitReverse].into_iter().chain(width.is_multiple_of(16).then_some(BSwap));
        if let Some(op) = unary.find(|&op| gives(&|input| apply(op, &[input]))) {
            return Some(Expr::apply(op, width, [input]));
        }
        [(SMin, SMax), (UMin, UMax)].into_iter().filter(|_| size > 1).find_map(|(min, max)| {
            let (high, low) = (guess(min)?, guess(max)?);
            let raised = || Expr::apply(max, width, [input.clone(), Expr::Constant(low)]);
            gives(&|input| with(min, with(max, input, low), high))
                .then(|| Expr::apply(min, width, [raised(), Expr::Constant(high)]))
        })
    }
}
