//! Sums of multiples of terms, in whole numbers that do not wrap.

use smallvec::SmallVec;

use super::TermId;
use crate::ir::{Bits, Flags, Predicate};

/// A longer sum is given up.
const MAX_ATOMS: usize = 8;

/// How bits are read as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    Unsigned,
    Signed,
}

impl Sign {
    pub const BOTH: [Self; 2] = [Self::Unsigned, Self::Signed];

    pub fn of(predicate: Predicate) -> Self {
        if predicate.is_signed() { Self::Signed } else { Self::Unsigned }
    }

    pub fn other(self) -> Self {
        if self == Self::Signed { Self::Unsigned } else { Self::Signed }
    }

    /// The flag of arithmetic that is exact in this reading.
    pub fn no_wrap(self) -> Flags {
        if self == Self::Signed { Flags::NSW } else { Flags::NUW }
    }

    pub fn read(self, bits: Bits) -> Option<i128> {
        if self == Self::Signed { Some(bits.signed()) } else { bits.unsigned().try_into().ok() }
    }

    /// The least and the greatest number of a width.
    pub fn limits(self, width: u32) -> Option<[i128; 2]> {
        match self {
            Self::Signed => Some([Bits::signed_min(width).signed(), Bits::signed_max(width).signed()]),
            Self::Unsigned => Some([0, self.read(Bits::all_ones(width))?]),
        }
    }
}

/// A term, read as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Atom {
    pub term: TermId,
    pub sign: Sign,
}

impl Atom {
    pub fn converted(self) -> Self {
        Self { sign: self.sign.other(), ..self }
    }
}

/// As a claim, it says that the sum is not negative. Whatever would overflow here gives `None`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Linear {
    pub constant: i128,
    /// In order, and without a factor of zero.
    atoms: SmallVec<[(Atom, i64); 4]>,
}

impl Clone for Linear {
    fn clone(&self) -> Self {
        Self { constant: self.constant, atoms: SmallVec::from_slice(&self.atoms) }
    }
}

impl Linear {
    pub fn atoms(&self) -> &[(Atom, i64)] {
        &self.atoms
    }

    pub fn factor(&self, atom: Atom) -> i64 {
        self.atoms.iter().find(|&&(own, _)| own == atom).map_or(0, |&(_, factor)| factor)
    }

    /// The reading of the term of `atom` that it has, with its factor. That of `atom` itself comes first.
    pub fn find(&self, atom: Atom) -> Option<(Atom, i64)> {
        [atom, atom.converted()]
            .into_iter()
            .map(|atom| (atom, self.factor(atom)))
            .find(|&(_, factor)| factor != 0)
    }

    /// Whether the claim bounds some reading of `atom` from below, or from above.
    pub fn bounds(&self, atom: Atom, is_lower: bool) -> bool {
        self.find(atom).is_some_and(|(_, factor)| (factor > 0) == is_lower)
    }

    pub fn add_atom(&mut self, atom: Atom, factor: i64) -> Option<()> {
        let index = self.atoms.partition_point(|&(own, _)| own < atom);
        let earlier = self.atoms.get(index).filter(|&&(own, _)| own == atom).map(|&(_, earlier)| earlier);
        // Each factor can be negated.
        match (earlier, earlier.unwrap_or(0).checked_add(factor).filter(|&sum| sum != i64::MIN)?) {
            (Some(_), 0) => _ = self.atoms.remove(index),
            (Some(_), sum) => self.atoms[index].1 = sum,
            (None, 0) => {}
            (None, _) if self.atoms.len() == MAX_ATOMS => return None,
            (None, sum) => self.atoms.insert(index, (atom, sum)),
        }
        Some(())
    }

    pub fn add_constant(&mut self, number: i128, factor: i64) -> Option<()> {
        self.constant = self.constant.checked_add(number.checked_mul(factor.into())?)?;
        Some(())
    }

    pub fn add(&mut self, other: &Self, factor: i64) -> Option<()> {
        for &(atom, own) in &other.atoms {
            self.add_atom(atom, own.checked_mul(factor)?)?;
        }
        self.add_constant(other.constant, factor)
    }

    pub fn plus(mut self, number: i128) -> Option<Self> {
        self.add_constant(number, 1)?;
        Some(self)
    }

    pub fn times(&self, factor: i64) -> Option<Self> {
        let mut product = Self::default();
        product.add(self, factor)?;
        Some(product)
    }

    /// Takes out an atom, and gives the factor that it had.
    pub fn remove(&mut self, atom: Atom) -> i64 {
        let factor = self.factor(atom);
        self.atoms.retain(|(own, _)| *own != atom);
        factor
    }

    /// The same claim with the smallest factors. Among whole numbers, `2x - 1 >= 0` is `x - 1 >= 0`.
    pub fn reduce(&mut self) {
        let divisor = self.atoms.iter().fold(0, |divisor, &(_, factor)| gcd(divisor, factor.unsigned_abs()));
        if divisor > 1 {
            self.atoms.iter_mut().for_each(|(_, factor)| *factor /= divisor as i64);
            self.constant = self.constant.div_euclid(divisor.into());
        }
    }
}

pub fn gcd(mut first: u64, mut second: u64) -> u64 {
    while first > 1 {
        (first, second) = (second % first, first);
    }
    if first == 1 { 1 } else { second }
}
