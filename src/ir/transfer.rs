//! Plain accesses, and calls of `llvm.memcpy`, `llvm.memmove` and `llvm.memset`.

use super::{Inst, Kind, Value};

pub struct MemoryTransfer {
    pub destination: Value,
    /// A `memset` has none.
    pub source: Option<Value>,
    /// The number of bytes, if it is a constant.
    pub length: Option<u64>,
    pub is_volatile: bool,
}

impl Inst {
    /// A transfer that does nothing but change its destination, and may be deleted or replaced.
    pub fn plain_transfer(&self) -> Option<MemoryTransfer> {
        let is_plain =
            matches!(&self.kind, Kind::Call(call) if call.bundles.is_empty()) && !self.is_must_tail();
        is_plain.then(|| self.memory_transfer())?.filter(|transfer| !transfer.is_volatile)
    }

    /// Which operand is the address of a load or a store that is neither volatile nor atomic.
    pub fn plain_address(&self) -> Option<usize> {
        match self.kind {
            Kind::Load(access) | Kind::Store(access) if access.is_plain() => Some(self.operands.len() - 1),
            _ => None,
        }
    }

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
