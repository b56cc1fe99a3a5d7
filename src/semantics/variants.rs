//! The forms of each operation, for the tests that hold something against its meaning.

use crate::ir::{Bits, Flags, IntOp};

pub fn flag_sets(op: IntOp) -> impl Iterator<Item = Flags> {
    let allowed = op.allowed_flags();
    let mut sets: Vec<_> = allowed.iter().chain([Flags::empty(), allowed]).collect();
    sets.sort();
    sets.dedup();
    sets.into_iter()
}

/// The widths of the result that `op` can have when its last operand has `width` bits.
pub fn result_widths(op: IntOp, width: u32) -> Vec<u32> {
    let widths = match op {
        IntOp::ICmp(_) | IntOp::Overflows(_) => vec![1],
        IntOp::UCmp | IntOp::SCmp => vec![2, 8],
        IntOp::Trunc => vec![width / 2, width - 1],
        IntOp::ZExt | IntOp::SExt | IntOp::AnyExt => vec![width + 1, width * 2],
        IntOp::BSwap if !width.is_multiple_of(16) => vec![],
        _ => vec![width],
    };
    widths.into_iter().filter(|width| (1..=Bits::MAX_WIDTH).contains(width)).collect()
}
