//! The classes that a float may be in, and what operations make of them.
//!
//! Each class of numbers is an interval, and within one such interval for each operand most operations are
//! monotonic. So the results lie between those at the corners, which [`crate::semantics`] computes.

use std::cmp::Ordering;
use std::fmt;
use std::sync::OnceLock;

use crate::ir::{Bits, Flags, Float, FloatClasses as Classes, FloatKind, FloatOp, FloatPredicate, Op};
use crate::semantics::float;

/// The classes of numbers, from negative to positive infinity, are the bits from this one on.
const FIRST_NUMBER: usize = 2;
const NUMBERS: usize = 8;

const NEGATIVE: Classes = Classes::from_bits_retain(0b1111 << FIRST_NUMBER);
const POSITIVE: Classes = Classes::from_bits_retain(0b1111_0000 << FIRST_NUMBER);

/// What a float may be, unless it is poison. With no class at all, it is poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatFacts {
    classes: Classes,
    /// Whether it may be a NaN with a clear sign bit, and one with a set sign bit.
    nan_signs: [bool; 2],
}

impl FloatFacts {
    pub const UNKNOWN: Self = Self { classes: Classes::all(), nan_signs: [true; 2] };

    pub fn of(classes: Classes) -> Self {
        Self::new(classes, [true; 2])
    }

    fn new(classes: Classes, nan_signs: [bool; 2]) -> Self {
        match classes.intersects(Classes::NAN) && nan_signs.contains(&true) {
            true => Self { classes, nan_signs },
            false => Self { classes: classes - Classes::NAN, nan_signs: [false; 2] },
        }
    }

    pub fn exactly(value: Float) -> Self {
        Self::new(value.class(), [!value.is_negative(), value.is_negative()])
    }

    pub fn classes(self) -> Classes {
        self.classes
    }

    pub fn may_be(self, classes: Classes) -> bool {
        self.classes.intersects(classes)
    }

    pub fn admits(self, value: Float) -> bool {
        self.join(Self::exactly(value)) == self
    }

    /// The one value that it has, which is a zero or an infinity.
    pub fn constant(self, kind: FloatKind) -> Option<Float> {
        let [low, high] = self.numbers().next().map(|class| bounds(class, kind))?;
        (low == high && self.classes == low.class()).then_some(low)
    }

    pub fn meet(self, other: Self) -> Self {
        Self::new(
            self.classes & other.classes,
            [0, 1].map(|sign| self.nan_signs[sign] & other.nan_signs[sign]),
        )
    }

    pub fn join(self, other: Self) -> Self {
        Self::new(
            self.classes | other.classes,
            [0, 1].map(|sign| self.nan_signs[sign] | other.nan_signs[sign]),
        )
    }

    pub fn without(self, classes: Classes) -> Self {
        Self::new(self.classes - classes, self.nan_signs)
    }

    pub fn negated(self) -> Self {
        Self::new(self.classes.negated(), [self.nan_signs[1], self.nan_signs[0]])
    }

    /// Those of its values that have this sign bit.
    fn with_sign(self, is_negative: bool) -> Self {
        self.meet(Self::new(if is_negative { !POSITIVE } else { !NEGATIVE }, [!is_negative, is_negative]))
    }

    fn magnitude(self) -> Self {
        self.join(self.negated()).with_sign(false)
    }

    /// As an operation with these flags sees an operand, or gives its result.
    pub fn under(self, flags: Flags) -> Self {
        let may_flip = flags.contains(Flags::NSZ) && self.may_be(Classes::ZERO);
        if may_flip { self.join(Self::of(Classes::ZERO)) } else { self }.without(Classes::excluded_by(flags))
    }

    /// What a value that is multiplied by itself gives, if `self` is the product of any two such values.
    pub fn as_square(self, flags: Flags) -> Self {
        self.without(NEGATIVE).under(flags)
    }

    /// Its classes of numbers, by their places in ascending order.
    fn numbers(self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..NUMBERS).filter(move |&place| self.may_be(class_at(place)))
    }

    /// The least and the greatest finite value.
    pub(super) fn finite_bounds(self, kind: FloatKind) -> Option<[Float; 2]> {
        let finite = self.without(Classes::INFINITY).numbers();
        Some([bounds(finite.clone().next()?, kind)[0], bounds({ finite }.next_back()?, kind)[1]])
    }

    /// The ranges of unsigned integers that its bits may be in, each with what a float in that range is.
    pub(super) fn bit_ranges(self, kind: FloatKind) -> impl Iterator<Item = ([Bits; 2], Self)> {
        let numbers = self.numbers().map(move |place| {
            let [low, high] = bounds(place, kind).map(Float::bits);
            ([low.min(high), low.max(high)], Self::of(class_at(place)))
        });
        let nans = [false, true].into_iter().filter(move |&sign| self.nan_signs[usize::from(sign)]);
        numbers.chain(nans.map(move |sign| {
            let infinity = Float::infinity(kind).with_sign(sign).bits();
            let range = [infinity + Bits::new(kind.width(), 1), infinity | Bits::signed_max(kind.width())];
            (range, Self::of(Classes::NAN).with_sign(sign))
        }))
    }

    /// The outcomes that comparing it with `other` can have, as the predicate that is true of them.
    pub fn outcomes(self, other: Self) -> FloatPredicate {
        use FloatPredicate::*;
        let is_unordered = self.may_be(Classes::NAN) || other.may_be(Classes::NAN);
        let pairs = self.numbers().flat_map(|a| other.numbers().map(move |b| [class_at(a), class_at(b)]));
        let outcome = |[a, b]: [Classes; 2]| match a.bits().cmp(&b.bits()) {
            _ if Classes::ZERO.contains(a | b) => Oeq,
            Ordering::Equal if Classes::INFINITY.contains(a) => Oeq,
            Ordering::Equal => Ord,
            Ordering::Less => Olt,
            Ordering::Greater => Ogt,
        };
        let all = pairs.map(outcome).chain(is_unordered.then_some(Uno));
        FloatPredicate::from_outcomes(all.fold(0, |all, outcome| all | outcome.outcomes()))
    }

    /// What it is if `self predicate other` is true.
    pub fn given(self, predicate: FloatPredicate, other: Self) -> Self {
        let can_hold =
            |&class: &Classes| Self::of(class).outcomes(other).outcomes() & predicate.outcomes() != 0;
        self.meet(Self::of(self.classes.iter().filter(can_hold).collect()))
    }

    /// The result of an operation that computes with floats and gives `numbers`, or some NaN if `may_fail`.
    fn computed(numbers: Classes, may_fail: bool, operands: &[Self]) -> Self {
        let inherited: Classes = operands.iter().map(|operand| operand.classes & Classes::NAN).collect();
        let may_be_nan = may_fail || numbers.intersects(Classes::NAN) || !inherited.is_empty();
        Self::of(numbers | inherited | if may_be_nan { Classes::QUIET_NAN } else { Classes::empty() })
    }

    /// The result of a function that is monotonic within each class.
    pub(super) fn mapped(self, kind: FloatKind, function: impl Fn(Float) -> Float) -> Self {
        let images = self.numbers().map(|place| hull(bounds(place, kind).map(&function)));
        Self::computed(images.collect(), false, &[self])
    }

    /// The result of `op` without flags. The power of an `ldexp` is not among the operands.
    pub(super) fn transfer(op: FloatOp, kind: FloatKind, operands: &[Self]) -> Self {
        use FloatOp::*;
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let same_signs =
            |of: Self| [NEGATIVE, POSITIVE].into_iter().filter(|&side| of.may_be(side)).collect::<Classes>();
        let both = a.classes | b.classes;
        match op {
            Neg => a.negated(),
            Abs => a.magnitude(),
            CopySign => {
                let may_have = |sign| !b.with_sign(sign).classes.is_empty();
                let signed = |sign| {
                    if may_have(sign) {
                        a.join(a.negated()).with_sign(sign)
                    } else {
                        Self::of(Classes::empty())
                    }
                };
                signed(false).join(signed(true))
            }
            Add | Sub | Mul | Div => Self::computed(corners(op, kind, a, b), false, operands),
            Rem => {
                let may_fail = a.may_be(Classes::INFINITY) || b.may_be(Classes::ZERO);
                Self::computed(same_signs(a) - Classes::INFINITY, may_fail, operands)
            }
            Fma | MulAdd => {
                let (product, addend) = (Self::transfer(Mul, kind, &[a, b]), operands[2]);
                let may_fail = Self::transfer(Add, kind, &[product, addend]).may_be(Classes::NAN);
                let is_mixed = same_signs(product.join(addend)) != POSITIVE;
                Self::computed(if is_mixed { !Classes::NAN } else { POSITIVE }, may_fail, operands)
            }
            Minimum | Maximum => Self::computed(corners(op, kind, a, b) & both, false, operands),
            MinNum | MaxNum | MinimumNum | MaximumNum => {
                let mut numbers = corners(op, kind, a, b) & both;
                for (one, other) in [(a, b), (b, a)] {
                    // Before LLVM 21, `minnum` and `maxnum` could give either of two zeros.
                    let ties = matches!(op, MinNum | MaxNum) && other.may_be(Classes::ZERO);
                    numbers |= if ties { one.classes & Classes::ZERO } else { Classes::empty() };
                    numbers |= if other.may_be(Classes::NAN) { one.classes } else { Classes::empty() };
                }
                let may_signal = matches!(op, MinNum | MaxNum) && both.contains(Classes::SIGNALING_NAN);
                let may_be_nan = may_signal || (a.may_be(Classes::NAN) && b.may_be(Classes::NAN));
                Self::computed(numbers - Classes::NAN, false, if may_be_nan { operands } else { &[] })
            }
            Ldexp => {
                let exact = Classes::ZERO | Classes::INFINITY;
                Self::computed((a.classes & exact) | same_signs(a.without(exact)), false, &[a])
            }
            Canonicalize | Sqrt => a.mapped(kind, |value| float::compute(op, &[value])),
            Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt => {
                a.mapped(kind, |value| float::compute(op, &[value])).without(Classes::SUBNORMAL)
            }
        }
    }
}

fn class_at(place: usize) -> Classes {
    Classes::from_bits_retain(1 << (FIRST_NUMBER + place))
}

/// The least and the greatest float of a class of numbers.
fn bounds(place: usize, kind: FloatKind) -> [Float; 2] {
    if place < NUMBERS / 2 {
        let [low, high] = bounds(NUMBERS - 1 - place, kind);
        return [high.with_sign(true), low.with_sign(true)];
    }
    let (normal, infinity) = (1 << (kind.precision() - 1), Float::infinity(kind).bits().unsigned());
    let bits = [[0, 0], [1, normal - 1], [normal, infinity - 1], [infinity, infinity]][place - NUMBERS / 2];
    bits.map(|bits| Float::new(kind, Bits::new(kind.width(), bits)))
}

/// The classes of these values, and all those between the numbers among them.
pub(super) fn hull(values: impl IntoIterator<Item = Float>) -> Classes {
    let classes: Classes = values.into_iter().map(Float::class).collect();
    let numbers = (classes - Classes::NAN).bits();
    let between =
        numbers.checked_ilog2().map_or(0, |highest| (1 << highest) - (1 << numbers.trailing_zeros()));
    classes | Classes::from_bits_retain(between)
}

/// What `op` gives for numbers of these classes, from a table that is filled when it is first needed.
fn corners(op: FloatOp, kind: FloatKind, a: FloatFacts, b: FloatFacts) -> Classes {
    type Table = OnceLock<Box<[[Classes; NUMBERS]; NUMBERS]>>;
    const KINDS: usize = FloatKind::MODELLED.len();
    static TABLES: [[Table; KINDS]; Op::CODES] = [const { [const { OnceLock::new() }; KINDS] }; Op::CODES];
    let entry = |a: usize, b: usize| {
        let results = bounds(a, kind).map(|a| bounds(b, kind).map(|b| float::compute(op, &[a, b])));
        let all = hull(results.into_iter().flatten());
        // Numbers that cancel give positive zero, so a sum is negative zero only if it can be nothing else.
        let cancels = matches!(op, FloatOp::Add | FloatOp::Sub) && all != Classes::NEGATIVE_ZERO;
        if cancels { all - Classes::NEGATIVE_ZERO } else { all }
    };
    let table = TABLES[Op::Float(op).code()][kind as usize]
        .get_or_init(|| Box::new(std::array::from_fn(|a| std::array::from_fn(|b| entry(a, b)))));
    a.numbers().flat_map(|a| b.numbers().map(move |b| table[a][b])).collect()
}

/// What it cannot be, in the words of `nofpclass`, such as `never nan ninf`.
impl fmt::Display for FloatFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let never = (!self.classes).words().collect::<Vec<_>>().join(" ");
        let sign = match self.nan_signs {
            [true, false] => "a NaN is positive",
            [false, true] => "a NaN is negative",
            _ => "",
        };
        match (never.as_str(), sign) {
            ("", _) => f.write_str(sign),
            (_, "") => write!(f, "never {never}"),
            _ => write!(f, "never {never}, {sign}"),
        }
    }
}
