//! Calls of `llvm.memcpy`, `llvm.memmove` and `llvm.memset`.

use super::{Inst, Value};

pub struct MemoryTransfer {
    pub destination: Value,
    /// A `memset` has none.
    pub source: Option<Value>,
    /// The number of bytes, if it is a constant.
    pub length: Option<u64>,
    pub is_volatile: bool,
}

impl Inst {
    pub fn memory_transfer(&self) -> Option<MemoryTransfer> {
        let (name, overload) = self.intrinsic()?.split_once('.')?;
        let &[destination, second, length, volatile] = self.arguments() else { return None };
        let is_plain = !overload.starts_with("pattern") && !overload.starts_with("element");
        (is_plain && matches!(name, "memcpy" | "memmove" | "memset")).then(|| MemoryTransfer {
            destination,
            source: (name != "memset").then_some(second),
            length: length.as_int().and_then(|length| length.unsigned().try_into().ok()),
            is_volatile: volatile.as_int().is_none_or(|volatile| !volatile.is_zero()),
        })
    }
}
