//! What is kept for each e-class, as an analysis of egg's.

use egg::{Analysis, DidMerge, EGraph, Id};
use smallvec::SmallVec;

use super::lanes;
use super::node::{Head, Node};
use crate::analysis::{Facts, FloatFacts, Latitude};
use crate::cost::Extended;
use crate::ir::{Constant, Flags, FloatOp, IntOp, Op, Type};
use crate::semantics::Operation;

/// A set of nodes that are equal, poison and `undef` included.
#[derive(Debug)]
pub struct Class {
    pub ty: Type,
    pub facts: Facts,
    /// What its value may differ in from one way of computing it to another.
    pub latitude: Latitude,
    /// The constant among its members, which may have `undef` in it.
    pub constant: Option<Constant>,
    /// Its nodes, oldest first, each by the id that egg gave it. Of congruent nodes a rebuild keeps one.
    pub members: SmallVec<[Id; 4]>,
    /// The classes that may stand in for it: the targets of its refinement edges.
    pub refinements: SmallVec<[Id; 4]>,
    /// A refinement that always stands in for it.
    pub replacement: Option<Id>,
    /// The member that the input computes first.
    pub original: Option<Id>,
    /// How many nodes of the input were added before `original`. Of two originals a union keeps the earlier,
    /// whose operands cannot depend on the class.
    pub(super) arrival: u32,
    /// The value of which it is a [`Head::Given`].
    pub base: Option<Id>,
    /// A hint: how many operands of the input it is.
    pub uses: u32,
    /// How often it is taken to be computed.
    pub weight: u32,
    /// How the target has its value in a wider register at no cost.
    pub extended: Extended,
    pub traits: Traits,
    /// The position of the last leaf that it is computed from, in an order in which dominators come first.
    /// The leaves of a value all dominate it, so the class can be computed wherever that one leaf is there.
    pub anchor: u32,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u16 {
        /// A hint: it is computed from a truncated value.
        const FROM_TRUNC = 1;
        /// A hint: it is computed from an extended value.
        const FROM_EXTENSION = 1 << 1;
        /// A pointer that is poison or not null.
        const NONNULL = 1 << 2;
        /// A pointer that may point into a constant copy.
        const INTO_COPY = 1 << 3;
        /// An integer that its leaves determine in every region: nothing on the way from them is free to choose,
        /// as a `freeze` is, or a float operation that gives a NaN.
        const DETERMINED = 1 << 4;
        /// A hint: the input has a use for all its bits, so a narrow copy would only be computed beside it.
        const STAYS_WIDE = 1 << 5;
        /// A hint: more may be known of its single lanes, or of those that it is computed from, than of all at once.
        const UNEVEN = 1 << 6;
        /// A hint: the input uses it, or what it stands in for, more than once.
        const SHARED = 1 << 7;
        /// A hint: it is computed from a PHI in a loop, or from a value that a condition relates to another.
        const RELATED = 1 << 8;
        /// A hint: it is computed from a PHI in a loop, or from a twin of one.
        const IN_LOOP = 1 << 9;
        /// A hint: lowering has made it as another spelling of the input, such as the `select` for a PHI.
        const SPELLS_INPUT = 1 << 10;
        /// The hints that every operation takes over from its operands.
        const INHERITED = Self::RELATED.bits() | Self::IN_LOOP.bits();
        const HINTS = Self::FROM_TRUNC.bits() | Self::FROM_EXTENSION.bits();
    }
}

#[derive(Default)]
pub struct Classes {
    /// Indexed by the id of their root, so that the matcher reads them without hashing.
    pub all: Vec<Class>,
    /// Whether the function computes with floats in a way that [`crate::semantics`] does not describe.
    pub has_unusual_floats: bool,
    /// The order of the bytes, if the module's data layout is known.
    pub is_big_endian: Option<bool>,
    /// Whether some class is [`Traits::UNEVEN`]. Until then no operand has to be asked.
    pub has_uneven_lanes: bool,
    pub has_floats: bool,
}

pub(super) fn class_of(egraph: &EGraph<Node, Classes>, id: Id) -> &Class {
    &egraph.analysis.all[usize::from(egraph.find(id))]
}

/// Calls `ask` with the operation of `node` and the facts of its operands, if it is one whose meaning is known.
pub(super) fn with_operation<T>(
    egraph: &EGraph<Node, Classes>,
    node: &Node,
    ask: impl FnOnce(&Operation<'_>, &[Facts]) -> T,
) -> Option<T> {
    let op = node.op().filter(|op| !matches!(op, Op::Gep(_)))?;
    if egraph.analysis.has_unusual_floats && op.is_float_math() {
        return None;
    }
    let operand = |position: usize| class_of(egraph, node.args[position]);
    let ask = |operand_types: &[Type], facts: &[Facts]| {
        Some(ask(
            &Operation { op, flags: node.flags, ty: node.ty, operand_types, is_big_endian: None },
            facts,
        ))
    };
    match node.args.len() {
        1 => ask(&[operand(0).ty], std::slice::from_ref(&operand(0).facts)),
        2 => ask(&[operand(0).ty, operand(1).ty], &[operand(0).facts, operand(1).facts]),
        _ => ask(&[0, 1, 2].map(|at| operand(at).ty), &[0, 1, 2].map(|at| operand(at).facts)),
    }
}

pub(super) fn facts_of(egraph: &EGraph<Node, Classes>, node: &Node) -> Facts {
    match node.head {
        Head::Constant(constant) => return Facts::of_constant(constant),
        Head::Settled => {
            let settled = class_of(egraph, node.args[0]);
            if !settled.latitude.intersects(Latitude::INEXACT) {
                return settled.facts;
            }
            return Facts::unknown(node.ty.modelled_width())
                .with_floats(FloatFacts::UNKNOWN.under(node.flags));
        }
        Head::Pure(op) if !matches!(op, Op::Gep(_)) || egraph.analysis.has_uneven_lanes => {}
        _ => return Facts::unknown(node.ty.modelled_width()),
    }
    let facts = with_operation(egraph, node, |operation, operands| {
        let facts = Facts::of_operation(operation, operands);
        let is_square = operation.op == Op::Float(FloatOp::Mul)
            && egraph.find(node.args[0]) == egraph.find(node.args[1])
            && operands[0].is_not_undef();
        if is_square { facts.with_floats(facts.floats().as_square(node.flags)) } else { facts }
    });
    let facts = facts.unwrap_or_else(|| Facts::unknown(node.ty.modelled_width()));
    let facts = if lanes::moves_defined_lanes(egraph, node) { facts.assume_noundef() } else { facts };
    lanes::common_facts(egraph, node).map_or(facts, |common| facts.meet(&common))
}

fn latitude_of(egraph: &EGraph<Node, Classes>, node: &Node, facts: &Facts) -> Latitude {
    let Some(op) = node.op() else { return Latitude::empty() };
    let operands = node.args.iter().map(|&arg| class_of(egraph, arg));
    let inherited: Latitude = operands.clone().map(|class| class.latitude).collect();
    if inherited.is_empty() && !op.is_float_math() && !node.flags.intersects(Flags::FAST) {
        return inherited;
    }
    let operands: SmallVec<[Facts; 3]> = operands.map(|class| class.facts).collect();
    Latitude::of_operation(op, node.flags, node.ty, facts, &operands)
        | inherited.through(op, node.flags, node.ty)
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

fn is_determined(egraph: &EGraph<Node, Classes>, node: &Node) -> bool {
    let is_operand_determined = |&arg: &Id| class_of(egraph, arg).traits.contains(Traits::DETERMINED);
    node.ty.int_width().is_some()
        && match node.head {
            Head::Pure(Op::Int(IntOp::Freeze | IntOp::AnyExt)) => false,
            Head::Pure(Op::Int(_)) => node.args.iter().all(is_operand_determined),
            Head::Constant(_) | Head::Argument(_) | Head::Fixed(_) | Head::Phi(_) => true,
            _ => false,
        }
}

impl Analysis<Node> for Classes {
    /// The index of the class.
    type Data = Id;

    fn make(egraph: &mut EGraph<Node, Self>, node: &Node, id: Id) -> Id {
        let facts = facts_of(egraph, node);
        let (mut anchor, mut inherited) = (0, Traits::empty());
        for operand in node.args.iter().map(|&arg| class_of(egraph, arg)) {
            (anchor, inherited) =
                (anchor.max(operand.anchor), inherited | operand.traits & Traits::INHERITED);
        }
        let mut class = Class {
            ty: node.ty,
            facts,
            latitude: latitude_of(egraph, node, &facts),
            constant: if let Head::Constant(constant) | Head::Undef(constant, _) = node.head {
                Some(constant)
            } else {
                None
            },
            members: SmallVec::from_buf_and_len([id; 4], 1),
            refinements: SmallVec::new(),
            replacement: None,
            original: None,
            arrival: u32::MAX,
            base: None,
            uses: 0,
            weight: 1,
            extended: Extended::empty(),
            traits: hints_of(egraph, node) | if node.op().is_some() { inherited } else { Traits::empty() },
            anchor,
        };
        class.traits.set(Traits::DETERMINED, is_determined(egraph, node));
        if lanes::is_uneven(egraph, node) {
            class.traits |= Traits::UNEVEN;
            egraph.analysis.has_uneven_lanes = true;
        }
        egraph.analysis.has_floats |= node.ty.float_kind().is_some();
        egraph.analysis.all.push(class);
        id
    }

    /// Facts are found when a node is added, operands first. [`super::Graph::tighten_facts`] makes them again.
    fn remake(_: &mut EGraph<Node, Self>, _: &Node, id: Id) -> Id {
        id
    }

    fn merge(&mut self, root: &mut Id, other: Id) -> DidMerge {
        if let Ok([root, other]) = self.all.get_disjoint_mut([usize::from(*root), usize::from(other)]) {
            root.absorb(other);
        }
        DidMerge(false, false)
    }
}

impl Class {
    /// Whether it is there without any rule.
    pub fn is_from_input(&self) -> bool {
        self.original.is_some() || self.traits.contains(Traits::SPELLS_INPUT)
    }

    fn absorb(&mut self, other: &mut Self) {
        let rank = |class: &Self| (class.arrival, class.members[0]);
        if rank(other) < rank(self) {
            (self.original, self.arrival, self.weight) = (other.original, other.arrival, other.weight);
        }
        self.facts = self.facts.meet(&other.facts);
        self.latitude |= other.latitude;
        self.constant = self.constant.or(other.constant);
        self.replacement = self.replacement.or(other.replacement);
        let is_in_order = self.members.last() < other.members.first();
        self.members.extend(other.members.drain(..));
        if !is_in_order {
            self.members.sort();
        }
        self.refinements.extend(other.refinements.drain(..));
        self.uses += other.uses;
        self.extended |= other.extended;
        self.traits |= other.traits;
        self.anchor = self.anchor.min(other.anchor);
    }
}
