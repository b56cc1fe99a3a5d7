//! E-nodes.

use std::hash::{Hash, Hasher};

use cranelift_entity::entity_impl;
use egg::{Id, Language};
use smallvec::SmallVec;

use crate::ir::{Constant, Flags, InstId, IntOp, Op, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PhiId(u32);
entity_impl!(PhiId, "phi");

/// One way to compute a value from the classes in `args`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub head: Head,
    pub flags: Flags,
    pub ty: Type,
    /// The instruction above which a division may trap, or that gives a `freeze` or a [`Head::Settled`] its identity.
    pub site: Option<InstId>,
    pub args: SmallVec<[Id; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Head {
    Pure(Op),
    Constant(Constant),
    /// One use of a constant with `undef` in it, told from the others by a number.
    Undef(Constant, u32),
    Argument(u32),
    /// An instruction that stays in its place. If it can be deleted, `args` are its operands.
    Fixed(InstId),
    /// A load without the metadata that can make its result poison.
    Stripped(InstId),
    /// A load from its argument that a rule has made. It stands just before the load or store `at`.
    Load {
        at: InstId,
        align_log2: u8,
        /// Whether it reads the very bytes that `at` loads, so that metadata about the access holds for it too.
        is_alike: bool,
    },
    /// The memory after this store, if that stores the first argument at the second.
    Store(InstId),
    /// A state of memory that no store in the graph describes, told from the others by a number.
    Memory(u32),
    /// A leaf: its incoming values are in [`super::Graph::phis`].
    Phi(PhiId),
    /// A value within a region where more is known of it. Its class refines to that value.
    Given(u32),
    /// Its argument, with all [latitude](crate::analysis::Latitude) decided once for all users. It is no
    /// instruction, and no pattern looks through it.
    Settled,
    /// A `switch` on its argument, with these cases from [`super::Graph::switch_cases`].
    Switch(u32),
    /// A conditional branch on its argument, with the targets exchanged if it `is_inverted`.
    Branch {
        is_inverted: bool,
    },
    /// Its argument, as an address that is only read through. It may become one of the node's type.
    Read,
    /// Its argument, but pointing into the source where it points into a copy. It is no instruction.
    Relocated,
}

impl Node {
    pub fn new(head: Head, ty: Type, args: &[Id]) -> Self {
        Self { head, flags: Flags::empty(), ty, site: None, args: copied(args) }
    }

    pub fn pure(op: Op, ty: Type, args: &[Id]) -> Self {
        Self::new(Head::Pure(op), ty, args)
    }

    pub fn int(op: IntOp, ty: Type, args: &[Id]) -> Self {
        Self::pure(Op::Int(op), ty, args)
    }

    pub fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    pub fn op(&self) -> Option<Op> {
        match self.head {
            Head::Pure(op) => Some(op),
            _ => None,
        }
    }

    pub fn int_op(&self) -> Option<IntOp> {
        self.op()?.as_int()
    }

    /// The same operation with its two operands exchanged.
    pub fn commuted(&self) -> Option<Self> {
        let mut node = Self { head: Head::Pure(self.op()?.commuted()?), ..self.clone() };
        node.args.swap(0, 1);
        Some(node)
    }

    pub fn is_freeze(&self) -> bool {
        self.int_op() == Some(IntOp::Freeze)
    }

    /// Whether it is an operation or a PHI, for which other nodes can stand in.
    pub fn is_movable(&self) -> bool {
        matches!(self.head, Head::Pure(_) | Head::Phi(_))
    }

    /// Whether rules push it down through a whole expression, which takes as many steps as that is deep.
    pub fn sinks(&self) -> bool {
        self.is_cast() || self.head == Head::Relocated
    }

    pub fn is_cast(&self) -> bool {
        self.int_op().is_some_and(IntOp::is_cast)
    }
}

/// egg keeps three copies of each node, and the derived clone would copy the arguments one by one.
impl Clone for Node {
    fn clone(&self) -> Self {
        Self { args: copied(&self.args), ..*self }
    }
}

/// egg hashes a node each time that its table grows. Flags seldom tell two nodes apart.
impl Hash for Node {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.head {
            Head::Pure(op @ Op::Int(_)) => state.write_usize(op.code()),
            head => head.hash(state),
        }
        self.ty.hash(state);
        self.site.inspect(|site| site.hash(state));
        self.args.iter().for_each(|arg| arg.hash(state));
    }
}

/// Short lists are copied without a call of `memcpy`.
#[inline]
fn copied(args: &[Id]) -> SmallVec<[Id; 4]> {
    if args.len() > 4 {
        return SmallVec::from_slice(args);
    }
    SmallVec::from_buf_and_len(
        std::array::from_fn(|index| args.get(index).copied().unwrap_or_default()),
        args.len(),
    )
}

impl Language for Node {
    type Discriminant = std::mem::Discriminant<Head>;

    fn discriminant(&self) -> Self::Discriminant {
        std::mem::discriminant(&self.head)
    }

    fn matches(&self, other: &Self) -> bool {
        let label = |node: &Self| (node.head, node.flags, node.ty, node.site, node.args.len());
        label(self) == label(other)
    }

    fn children(&self) -> &[Id] {
        &self.args
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.args
    }
}
