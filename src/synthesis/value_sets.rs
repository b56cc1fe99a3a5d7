//! The one compare that tells a set of values from the others.

use super::cone::Expr;
use crate::ir::{Bits, IntOp, Predicate};
use crate::semantics::compare;

/// `value predicate limit`, perhaps after one operation with a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    prepare: Option<(IntOp, Bits)>,
    predicate: Predicate,
    limit: Bits,
}

impl Test {
    pub fn accepts(self, value: Bits) -> bool {
        let prepared =
            self.prepare.map_or(
                value,
                |(op, constant)| if op == IntOp::Add { value + constant } else { value & constant },
            );
        compare(self.predicate, prepared, self.limit)
    }

    pub fn of(self, value: Expr) -> Expr {
        let prepared = match self.prepare {
            Some((op, constant)) => Expr::apply(op, constant.width(), [value, Expr::Constant(constant)]),
            None => value,
        };
        Expr::apply(IntOp::ICmp(self.predicate), 1, [prepared, Expr::Constant(self.limit)])
    }
}

/// The least ranges and the least pattern of bits that contain some values.
#[derive(Clone, Copy)]
struct Hull {
    unsigned: (Bits, Bits),
    signed: (Bits, Bits),
    ones: Bits,
    zeros: Bits,
}

impl Hull {
    fn with(hull: Option<Self>, value: Bits) -> Self {
        let Some(Self { unsigned, signed, ones, zeros }) = hull else {
            return Self { unsigned: (value, value), signed: (value, value), ones: value, zeros: !value };
        };
        let key = |value: &Bits| value.signed();
        Self {
            unsigned: (unsigned.0.min(value), unsigned.1.max(value)),
            signed: (std::cmp::min_by_key(signed.0, value, key), std::cmp::max_by_key(signed.1, value, key)),
            ones: ones & value,
            zeros: zeros & !value,
        }
    }

    /// Tests that all its values pass: an interval that may wrap around, or a pattern of bits.
    fn prepared_tests(self) -> [Test; 3] {
        let interval = |(low, high): (Bits, Bits)| Test {
            prepare: Some((IntOp::Add, -low)),
            predicate: Predicate::Ult,
            limit: high - low + Bits::new(low.width(), 1),
        };
        let pattern = Test {
            prepare: Some((IntOp::And, self.ones | self.zeros)),
            predicate: Predicate::Eq,
            limit: self.ones,
        };
        [interval(self.unsigned), interval(self.signed), pattern]
    }
}

/// A test of one operation, or of two if `may_prepare`, that gives each value its verdict. Both verdicts occur.
pub fn separate(verdicts: &[(Bits, bool)], may_prepare: bool) -> Option<Test> {
    let mut hulls = [None; 2];
    for &(value, verdict) in verdicts {
        hulls[usize::from(verdict)] = Some(Hull::with(hulls[usize::from(verdict)], value));
    }
    let (failing, passing) = hulls[0].zip(hulls[1])?;
    let plain = |predicate, limit| Test { prepare: None, predicate, limit };
    let plain_tests = [
        plain(Predicate::Eq, passing.ones),
        plain(Predicate::Ne, failing.ones),
        plain(Predicate::Slt, failing.signed.0),
        plain(Predicate::Sgt, failing.signed.1),
        plain(Predicate::Ult, failing.unsigned.0),
        plain(Predicate::Ugt, failing.unsigned.1),
    ];
    let fits = |test: &Test| verdicts.iter().all(|&(value, verdict)| test.accepts(value) == verdict);
    plain_tests.into_iter().find(fits).or_else(|| {
        let inverted = |test: Test| Test { predicate: test.predicate.inverse(), ..test };
        may_prepare.then(|| {
            passing.prepared_tests().into_iter().chain(failing.prepared_tests().map(inverted)).find(fits)
        })?
    })
}
