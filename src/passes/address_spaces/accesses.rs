//! The operands through which instructions reach memory.

use smallvec::SmallVec;

use super::Target;
use crate::ir::{Inst, Kind, Piece};

pub struct Address {
    pub position: usize,
    is_written: bool,
    is_volatile: bool,
    is_exchange: bool,
}

impl Address {
    /// Whether the target can make this access in `space`.
    pub fn may_be_in(&self, space: u32, target: Target<'_>) -> bool {
        let is_missing = (self.is_volatile && !target.spaces.volatile.contains(&space))
            || (self.is_written && target.spaces.constant.contains(&space))
            || (self.is_exchange && target.spaces.without_cmpxchg.contains(&space));
        !is_missing
    }
}

/// The addresses whose space may change. Volatile read-modify-writes and intrinsics have none.
pub fn addresses(inst: &Inst) -> SmallVec<[Address; 2]> {
    let is_volatile_text = |piece: &Piece| matches!(piece, Piece::Text(text) if text.contains("volatile"));
    let (reads, writes, is_volatile) = match &inst.kind {
        Kind::Load(access) => (Some(0), None, access.volatile),
        Kind::Store(access) => (None, Some(1), access.volatile),
        Kind::Other(template) if matches!(template.opcode, "atomicrmw" | "cmpxchg") => {
            (None, (!template.pieces.iter().any(is_volatile_text)).then_some(0), false)
        }
        _ => {
            let is_false = |at: usize| {
                inst.arguments().get(at).and_then(|flag| flag.as_int()).is_some_and(|flag| flag.is_zero())
            };
            match inst.pointer_intrinsic().filter(|intrinsic| intrinsic.volatile.is_none_or(is_false)) {
                Some(intrinsic) => (intrinsic.reads, intrinsic.writes, false),
                None => (None, None, false),
            }
        }
    };
    let is_exchange = inst.other_opcode() == Some("cmpxchg");
    let address = |(position, is_written): (Option<usize>, bool)| {
        Some(Address { position: position?, is_written, is_volatile, is_exchange })
    };
    [(reads, false), (writes, true)].into_iter().filter_map(address).collect()
}
