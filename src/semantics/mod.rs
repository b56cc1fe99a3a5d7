//! What each operation means. Constant folding, the analyses and the prover answer to this.

pub mod float;
mod integer;
mod operation;
#[cfg(test)]
mod tests;
#[cfg(test)]
pub mod variants;

pub use self::integer::{compare, evaluate};
pub use self::operation::Operation;
use crate::ir::Bits;

/// The value of one lane, after any `undef` in it has been chosen. A float is its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Lane {
    Poison,
    Value(Bits),
}

impl Lane {
    pub fn value(self) -> Option<Bits> {
        match self {
            Self::Value(bits) => Some(bits),
            Self::Poison => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UndefinedBehaviour;
