//! Loads and stores as patterns see them.
//!
//! In a rule each has the memory before it as its last operand. A node leaves that out, since it follows from
//! where the node stands, and so extraction never has to choose it.

use egg::Id;

use super::{Graph, Head, Node};
use crate::ir::{Function, InstId, Module};

#[derive(Clone, Copy)]
pub struct Access {
    /// The load or store of the input that it is, or that it stands before.
    pub at: InstId,
    /// Of two accesses in one expression, the one with the lower position dominates the other.
    pub position: u32,
    pub address: Id,
    pub memory: Id,
    pub align: u64,
}

impl Graph {
    /// The load or store that `node` is, unless rules have to leave it alone.
    pub fn access(&self, node: &Node) -> Option<Access> {
        let (at, own_align) = match node.head {
            Head::Fixed(at) | Head::Stripped(at) | Head::Store(at) => (at, None),
            Head::Load { at, align_log2, .. } => (at, Some(align_log2)),
            _ => return None,
        };
        let (memory, align_log2) = self.accesses[at]?;
        let (position, address) = (self.pin_of(node), *node.args.last()?);
        Some(Access { at, position, address, memory, align: 1 << own_align.unwrap_or(align_log2) })
    }

    /// How `address` is aligned, given that the `known` access is defined.
    pub fn alignment_near(&self, address: Id, known: &Access, function: &Function, module: &Module) -> u64 {
        let [own, other] = [address, known.address].map(|it| self.locate(it, None, function, module));
        if own.base == other.base {
            1 << ((own.offset - other.offset) as u64 | known.align).trailing_zeros()
        } else {
            1
        }
    }

    /// The alignment of a load or store that patterns can match, also if it states none.
    pub fn alignment_of(&self, access: InstId) -> Option<u64> {
        self.accesses[access].map(|(_, align_log2)| 1 << align_log2)
    }
}
