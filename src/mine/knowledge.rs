//! What is known of a variable, as a list of promises that LLVM and the rule language can both state.

use crate::analysis::Facts;
use crate::ir::{Bits, Predicate};

/// Like all facts, one about values holds only unless the variable is poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    Bound(Relation, Bits),
    NotPoison,
    NotUndef,
}

/// How a variable relates to a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// The bits of the constant are clear in it.
    Zeros,
    /// They are set.
    Ones,
    SignedAtLeast,
    SignedAtMost,
    AtLeast,
    AtMost,
}

impl Relation {
    const NAMES: [(Self, &str); 6] = [
        (Self::Zeros, "zeros"),
        (Self::Ones, "ones"),
        (Self::SignedAtLeast, "sge"),
        (Self::SignedAtMost, "sle"),
        (Self::AtLeast, "uge"),
        (Self::AtMost, "ule"),
    ];

    pub fn predicate(self) -> Option<Predicate> {
        Predicate::from_name(Self::NAMES[self as usize].1)
    }

    pub fn holds(self, value: Bits, bound: Bits) -> bool {
        match self.predicate() {
            Some(predicate) => crate::semantics::compare(predicate, value, bound),
            None => (bound & if self == Self::Zeros { value } else { !value }).is_zero(),
        }
    }

    /// The constant with which it says nothing.
    pub fn loosest(self, width: u32) -> Bits {
        match self {
            Self::Zeros | Self::Ones | Self::AtLeast => Bits::zero(width),
            Self::SignedAtLeast => Bits::signed_min(width),
            Self::SignedAtMost => Bits::signed_max(width),
            Self::AtMost => Bits::all_ones(width),
        }
    }
}

impl Promise {
    /// Promises that add up to `facts`, none of which follows from those before it. Ranges come first, since they
    /// are the easiest to read.
    pub fn all_of(facts: &Facts, width: u32) -> Vec<Self> {
        use Relation::*;
        let bound = |facts: &Facts, relation| match relation {
            Zeros => Bits::new(width, facts.zeros()),
            Ones => Bits::new(width, facts.ones()),
            SignedAtLeast => Bits::from_signed(width, facts.signed_range().0),
            SignedAtMost => Bits::from_signed(width, facts.signed_range().1),
            AtLeast => Bits::new(width, facts.unsigned_range().0),
            AtMost => Bits::new(width, facts.unsigned_range().1),
        };
        let (mut promises, mut stated) = (Vec::new(), Facts::unknown(Some(width)));
        for relation in [AtMost, AtLeast, SignedAtMost, SignedAtLeast, Zeros, Ones] {
            let (wanted, implied) = (bound(facts, relation), bound(&stated, relation));
            if wanted != implied {
                let promise = Self::Bound(
                    relation,
                    if relation.predicate().is_some() { wanted } else { wanted & !implied },
                );
                stated = promise.add_to(stated);
                promises.push(promise);
            }
        }
        promises.extend(facts.is_not_poison().then_some(Self::NotPoison));
        promises.extend(facts.is_not_undef().then_some(Self::NotUndef));
        promises
    }

    pub fn as_bound(self) -> Option<(Relation, Bits)> {
        if let Self::Bound(relation, bound) = self { Some((relation, bound)) } else { None }
    }

    pub fn add_to(self, facts: Facts) -> Facts {
        match self {
            Self::NotPoison => facts.assume_not_poison(),
            Self::NotUndef => facts.assume_not_undef(),
            Self::Bound(relation, bound) => {
                let none = Bits::zero(bound.width());
                match relation.predicate() {
                    Some(predicate) => facts.given(predicate, &Facts::exactly(bound)),
                    None if relation == Relation::Zeros => facts.meet(&Facts::with_bits(bound, none)),
                    None => facts.meet(&Facts::with_bits(none, bound)),
                }
            }
        }
    }

    /// One word, which [`Self::parse`] reads.
    pub fn word(self) -> String {
        match self {
            Self::NotPoison => "not_poison".into(),
            Self::NotUndef => "not_undef".into(),
            Self::Bound(relation, bound) => {
                format!("{}={}", Relation::NAMES[relation as usize].1, bound.signed())
            }
        }
    }

    pub fn parse(word: &str, width: u32) -> Option<Self> {
        let Some((name, bound)) = word.split_once('=') else {
            return [Self::NotPoison, Self::NotUndef].into_iter().find(|promise| promise.word() == word);
        };
        let (relation, _) = Relation::NAMES.into_iter().find(|&(_, known)| known == name)?;
        Some(Self::Bound(relation, Bits::from_signed(width, bound.parse().ok()?)))
    }
}
