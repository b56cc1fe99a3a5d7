//! What is kept for each e-class, as an analysis of egg's.

use egg::{Analysis, DidMerge, EGraph, Id};
use smallvec::{SmallVec, smallvec};

use super::node::{Head, Node};
use crate::analysis::Facts;
use crate::cost::Extended;
use crate::ir::{Constant, IntOp, Op, Type};

/// A set of nodes that are equal, poison and `undef` included.
#[derive(Debug)]
pub struct Class {
    pub ty: Type,
    pub facts: Facts,
    /// The constant among its members, which may have `undef` in it.
    pub constant: Option<Constant>,
    /// Its nodes, oldest first, each by the id that egg gave it.
    pub members: SmallVec<[Id; 4]>,
    /// The classes that may stand in for it: the targets of its refinement edges.
    pub refinements: SmallVec<[Id; 4]>,
    /// A refinement that always stands in for it.
    pub replacement: Option<Id>,
    /// The member that the input computes first.
    pub original: Option<Id>,
    /// The value of which it is a [`Head::Given`].
    pub base: Option<Id>,
    /// How often it is taken to be computed.
    pub weight: u32,
    /// How the target has its value in a wider register at no cost.
    pub extended: Extended,
    pub traits: Traits,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u8 {
        /// A hint: it is computed from a truncated value.
        const FROM_TRUNC = 1;
        /// A hint: it is computed from an extended value.
        const FROM_EXTENSION = 1 << 1;
        /// A pointer that is poison or not null.
        const NONNULL = 1 << 2;
        /// A pointer that may point into a constant copy.
        const INTO_COPY = 1 << 3;
        /// A hint: the input uses it, or what it stands in for, more than once.
        const SHARED = 1 << 7;
        const HINTS = Self::FROM_TRUNC.bits() | Self::FROM_EXTENSION.bits();
    }
}

/// The classes, indexed by the id of their root, which the matcher reads without hashing.
#[derive(Default)]
pub struct Classes(pub Vec<Class>);

fn class_of(egraph: &EGraph<Node, Classes>, id: Id) -> &Class {
    &egraph.analysis.0[usize::from(egraph.find(id))]
}

fn facts_of(egraph: &EGraph<Node, Classes>, node: &Node) -> Facts {
    let width = node.ty.modelled_width();
    match (node.head, node.int_op()) {
        (Head::Constant(constant), _) => Facts::of_constant(constant),
        (_, Some(op)) => {
            let operands: SmallVec<[_; 3]> =
                node.args.iter().map(|&arg| class_of(egraph, arg).facts).collect();
            Facts::transfer(op, node.flags, width, &operands)
        }
        _ => Facts::unknown(width),
    }
}

fn hints_of(egraph: &EGraph<Node, Classes>, node: &Node) -> Traits {
    let inherited =
        |args: &[Id]| args.iter().map(|&arg| class_of(egraph, arg).traits & Traits::HINTS).collect();
    match node.int_op() {
        None if matches!(node.op(), Some(Op::ShuffleVector | Op::InsertElement)) => {
            inherited(&node.args[..2])
        }
        None | Some(IntOp::ICmp(_) | IntOp::Freeze) => Traits::empty(),
        Some(IntOp::Trunc) => Traits::FROM_TRUNC,
        Some(IntOp::ZExt | IntOp::SExt | IntOp::AnyExt) => Traits::FROM_EXTENSION,
        Some(IntOp::Select) => inherited(&node.args[1..]),
        Some(_) => inherited(&node.args),
    }
}

impl Analysis<Node> for Classes {
    /// The index of the class.
    type Data = Id;

    fn make(egraph: &mut EGraph<Node, Self>, node: &Node, id: Id) -> Id {
        let class = Class {
            ty: node.ty,
            facts: facts_of(egraph, node),
            constant: if let Head::Constant(constant) | Head::Undef(constant, _) = node.head {
                Some(constant)
            } else {
                None
            },
            members: smallvec![id],
            refinements: SmallVec::new(),
            replacement: None,
            original: None,
            base: None,
            weight: 1,
            extended: Extended::empty(),
            traits: hints_of(egraph, node),
        };
        egraph.analysis.0.push(class);
        id
    }

    /// Facts are settled when a node is added, operands first, so there is nothing to make again.
    fn remake(_: &mut EGraph<Node, Self>, _: &Node, id: Id) -> Id {
        id
    }

    fn merge(&mut self, root: &mut Id, other: Id) -> DidMerge {
        if let Ok([root, other]) = self.0.get_disjoint_mut([usize::from(*root), usize::from(other)]) {
            root.absorb(other);
        }
        DidMerge(false, false)
    }
}

impl Class {
    fn absorb(&mut self, other: &mut Self) {
        let rank = |class: &Self| (class.original.is_none(), class.original, class.members[0]);
        if rank(other) < rank(self) {
            (self.original, self.weight) = (other.original, other.weight);
        }
        self.facts = self.facts.meet(&other.facts);
        self.constant = self.constant.or(other.constant);
        self.replacement = self.replacement.or(other.replacement);
        self.members.extend(other.members.drain(..));
        self.members.sort_unstable();
        self.refinements.extend(other.refinements.drain(..));
        self.extended |= other.extended;
        self.traits |= other.traits;
    }
}
