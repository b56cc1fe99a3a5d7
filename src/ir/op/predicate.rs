//! The predicates of `icmp` and `fcmp`.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

/// Declares an enum whose variants each have a spelling.
macro_rules! spelled {
    ($(#[$meta:meta])* $name:ident { $($variant:ident $spelling:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum $name { $($variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $spelling),* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|variant| variant.name() == name)
            }
        }
    };
}

spelled! {
    Predicate {
        Eq "eq", Ne "ne", Ult "ult", Ule "ule", Ugt "ugt", Uge "uge", Slt "slt", Sle "sle", Sgt "sgt", Sge "sge",
    }
}

impl Predicate {
    /// The predicate that gives the same result with the operands exchanged.
    pub fn swapped(self) -> Self {
        use Predicate::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle][self as usize]
    }

    /// The predicate that gives the opposite result.
    pub fn inverse(self) -> Self {
        use Predicate::*;
        [Ne, Eq, Uge, Ugt, Ule, Ult, Sge, Sgt, Sle, Slt][self as usize]
    }

    /// The same order in the other signedness.
    pub fn other_signedness(self) -> Self {
        use Predicate::*;
        [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge][self as usize]
    }

    pub fn is_signed(self) -> bool {
        self >= Self::Slt
    }

    pub fn is_equality(self) -> bool {
        self <= Self::Ne
    }
}

spelled! {
    /// In LLVM's order, so that its number is the set of outcomes for which it is true: 1 for equal, 2 for
    /// greater, 4 for less, and 8 for unordered, which means that an operand is NaN.
    FloatPredicate {
        False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord",
        Uno "uno", Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", True "true",
    }
}

impl FloatPredicate {
    /// The number of bits in a set of outcomes.
    pub const WIDTH: u32 = 4;

    pub fn outcomes(self) -> u8 {
        self as u8
    }

    /// The predicate that is true of the outcomes in the low four bits.
    pub fn from_outcomes(outcomes: u8) -> Self {
        Self::ALL[usize::from(outcomes & Self::True.outcomes())]
    }

    /// The predicate that is true only of two values in this order, which is none if they are unordered.
    pub fn of_order(order: Option<Ordering>) -> Self {
        match order {
            Some(Ordering::Equal) => Self::Oeq,
            Some(Ordering::Greater) => Self::Ogt,
            Some(Ordering::Less) => Self::Olt,
            None => Self::Uno,
        }
    }

    pub fn holds(self, order: Option<Ordering>) -> bool {
        self.outcomes() & Self::of_order(order).outcomes() != 0
    }

    /// The predicate that gives the same result with the operands exchanged.
    pub fn swapped(self) -> Self {
        let directions = self.outcomes() & Self::One.outcomes();
        Self::from_outcomes(
            self.outcomes() ^ if directions.count_ones() == 1 { Self::One.outcomes() } else { 0 },
        )
    }

    /// The predicate that gives the opposite result.
    pub fn inverse(self) -> Self {
        Self::from_outcomes(!self.outcomes())
    }
}
