//! An egg e-graph with refinement edges beside its unions.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use egg::{EGraph, Id};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::class::{Class, Classes, with_operation};
use super::node::{Head, Node, PhiId};
use super::{Link, Orders, View};
use crate::analysis::Facts;
use crate::ir::{
    Bits, BlockId, Constant, ConstantKind, ControlFlow, DataLayout, Flags, Function, InstId, IntOp, Op, Type,
    filled_map,
};

/// The values of one function, each with the ways to compute it.
///
/// Every node of a class, and of the classes that it refines to, needs only leaves that are there wherever
/// the class is used. So whatever is chosen for a class can be computed wherever the input computed it.
#[derive(Default)]
pub struct Graph {
    pub(super) egraph: EGraph<Node, Classes>,
    constants: FxHashMap<Constant, Id>,
    /// The nodes of which an operand has lost its root in a union, so that they may be congruent with others.
    pub(super) stale: Vec<Id>,
    /// Those nodes as they are written now. egg's table has each as it was written when it was added.
    pub(super) rehashed: FxHashMap<Node, Id>,
    /// The place of each instruction in an order in which dominators come first. Arguments have 0.
    positions: SecondaryMap<InstId, u32>,
    /// For each node, how many rules were applied one on another to make it.
    depths: Vec<u8>,
    /// How many nodes of the input were added.
    originals: u32,
    pub view: View,
    /// For each alloca that copies a constant, the address that it copies from.
    pub copy_sources: FxHashMap<InstId, Id>,
    /// For each load and store that patterns can match, the memory before it and the logarithm of its alignment.
    pub accesses: SecondaryMap<InstId, Option<(Id, u8)>>,
    /// What is known of how the function's values relate to each other.
    pub orders: Orders,
    pub phis: PrimaryMap<PhiId, Phi>,
    /// The nodes of the PHIs in each loop's header, twins too.
    pub(super) recurrences: FxHashMap<BlockId, Vec<Id>>,
    pub switch_cases: Vec<Vec<Bits>>,
    /// For each of those lists, the input's list that it was made from.
    switch_origins: Vec<u32>,
    /// The number of each list, by its origin and its cases.
    switch_numbers: FxHashMap<(u32, Vec<Bits>), u32>,
    /// Every step that joined two classes, in order.
    pub links: Vec<Link>,
    /// How many nodes and links there were after each pass of the rules.
    pub stages: Vec<(usize, usize)>,
}

/// A PHI of the input, or a twin of one: another PHI with the same incoming blocks.
pub struct Phi {
    pub inst: InstId,
    pub block: BlockId,
    pub weight: u32,
    pub is_twin: bool,
    /// Whether all its incoming values were lowered before it, so that it closes no loop.
    pub is_merge: bool,
    /// A bit for each edge on its [second side](Graph::sides). It is zero unless it is a recurrence or has two edges.
    pub second_side: u64,
    /// For a recurrence, whether its incoming classes are just the values of the input, and no refinements of them.
    pub is_unrefined: bool,
    /// The size of the graph when the PHI of the input was added.
    pub older_nodes: usize,
    pub has_one_user: bool,
    pub can_have_twins: bool,
    pub incoming: Vec<Id>,
    /// The incoming values that were lowered before it.
    pub entering: SmallVec<[Id; 4]>,
    /// For a merge of the input, the facts of each incoming value on its edge.
    pub edge_facts: Vec<Facts>,
    /// The branch that has no other purpose than this PHI, and so is a part of its price.
    pub sustains: Option<InstId>,
}

impl Graph {
    /// An empty graph for the values of `function`.
    pub fn new(function: &Function, flow: &ControlFlow, layout: &DataLayout, view: View) -> Self {
        let mut positions = filled_map(function.insts.len(), 0);
        let insts = flow.dominators.preorder.iter().flat_map(|&block| &function[block].insts);
        insts.zip(1..).for_each(|(&inst, position)| positions[inst] = position);
        let egraph = EGraph::new(Classes {
            all: Vec::with_capacity(2 * function.insts.len()),
            has_unusual_floats: !function.has_default_floats(),
            is_big_endian: layout.is_big_endian(),
            ..Classes::default()
        });
        let size = function.insts.len();
        Self {
            egraph,
            constants: FxHashMap::with_capacity_and_hasher(size.isqrt() * 2, Default::default()),
            positions,
            depths: vec![0; 2 * size],
            accesses: filled_map(size, None),
            links: Vec::with_capacity(size / 2),
            view,
            ..Self::default()
        }
    }

    /// See [`Function::has_default_floats`].
    pub fn has_default_floats(&self) -> bool {
        !self.egraph.analysis.has_unusual_floats
    }

    /// Whether some class is a float, or a vector of them.
    pub fn has_floats(&self) -> bool {
        self.egraph.analysis.has_floats
    }

    /// The flags that would add no poison to `node`, by what is known of its operands.
    pub fn implied_flags(&self, node: &Node) -> Flags {
        with_operation(&self.egraph, node, Facts::flags_implied_for).unwrap_or_default()
    }

    /// The id of every node.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + Clone + use<> {
        (0..self.size()).map(Id::from)
    }

    /// How many nodes of the input were added.
    pub fn originals(&self) -> usize {
        self.originals as usize
    }

    pub fn class_count(&self) -> usize {
        self.egraph.number_of_classes()
    }

    /// The number of nodes. Their ids count up from zero.
    pub fn size(&self) -> usize {
        self.egraph.nodes().len()
    }

    /// A node as it was added: its arguments may not be roots.
    #[inline]
    pub fn node(&self, id: Id) -> &Node {
        &self.egraph.nodes()[usize::from(id)]
    }

    #[inline]
    pub fn find(&self, id: Id) -> Id {
        self.egraph.find(id)
    }

    /// The root of the class that is used in place of `id`.
    #[inline]
    pub fn resolve(&self, id: Id) -> Id {
        let mut root = self.find(id);
        while let Some(replacement) = self.at_root(root).replacement {
            root = self.find(replacement);
        }
        root
    }

    /// Like [`Self::resolve`], and without what a region knows of the value.
    #[inline]
    pub fn plain(&self, id: Id) -> Id {
        let root = self.resolve(id);
        self.at_root(root).base.map_or(root, |base| self.resolve(base))
    }

    /// The operand of `id` if that is a [`Head::Settled`] or a region's leaf for one, and else `id`.
    pub fn unsettled(&self, id: Id) -> Id {
        let node = self.principal(id);
        if node.head == Head::Settled { node.args[0] } else { id }
    }

    #[inline]
    pub fn class(&self, id: Id) -> &Class {
        self.at_root(self.find(id))
    }

    pub(super) fn at_root(&self, root: Id) -> &Class {
        &self.egraph.analysis.all[usize::from(root)]
    }

    pub fn class_mut(&mut self, id: Id) -> &mut Class {
        let root = self.find(id);
        &mut self.egraph.analysis.all[usize::from(root)]
    }

    /// How many rules were applied one on another to make a node. It is 0 for a node of the input.
    pub fn depth(&self, id: Id) -> u8 {
        self.depths.get(usize::from(id)).copied().unwrap_or(0)
    }

    pub fn set_depth(&mut self, id: Id, depth: u8) {
        if self.depths.len() <= usize::from(id) {
            self.depths.resize(2 * self.size(), 0);
        }
        self.depths[usize::from(id)] = depth;
    }

    /// Whether `node` is a division that is not safe on all operands.
    pub fn may_trap(&self, node: &Node) -> bool {
        let Some(op) = node.int_op().filter(|op| op.is_division()) else { return false };
        let is_safe = |divisor: Constant| {
            let is_signed = matches!(op, IntOp::SDiv | IntOp::SRem);
            divisor.as_int().is_some_and(|value| !(value.is_zero() || (is_signed && value.is_all_ones())))
        };
        self.constant(node.args[1]).is_none_or(|divisor| match divisor.kind() {
            ConstantKind::Aggregate(lanes) => !lanes.iter().copied().all(is_safe),
            _ => !is_safe(divisor),
        })
    }

    /// A node for a `switch` on `value`, whose cases are the input's or are made `from` the list with that number.
    ///
    /// Two switches of the input never share a node. But a rewrite that leads back to earlier cases finds the
    /// earlier node, or else casting the operand to and fro would never end.
    pub fn switch_on(&mut self, value: Id, cases: Vec<Bits>, from: Option<u32>) -> Node {
        let next = self.switch_cases.len() as u32;
        let origin = from.map_or(next, |from| self.switch_origins[from as usize]);
        let number = *self.switch_numbers.entry((origin, cases.clone())).or_insert(next);
        if number == next {
            self.switch_cases.push(cases);
            self.switch_origins.push(origin);
        }
        Node::new(Head::Switch(number), Type::void(), &[value])
    }

    #[inline]
    pub fn ty(&self, id: Id) -> Type {
        self.node(id).ty
    }

    #[inline]
    pub fn facts(&self, id: Id) -> &Facts {
        &self.class(id).facts
    }

    /// The integer that a class is in every lane, unless it is poison.
    pub fn int(&self, id: Id) -> Option<Bits> {
        self.facts(id).constant()
    }

    /// The constant that is used in place of `id`.
    #[inline]
    pub fn constant(&self, id: Id) -> Option<Constant> {
        self.at_root(self.resolve(id)).constant
    }

    /// The node by which the input computes a value, or else the first that was found for it.
    pub fn principal(&self, id: Id) -> &Node {
        let class = self.at_root(self.plain(id));
        self.node(class.original.unwrap_or(class.members[0]))
    }

    /// Writes a node as it is hashed: on roots, and a commutative one with a constant last.
    pub fn canonicalize(&self, node: &mut Node) {
        node.args.iter_mut().for_each(|arg| *arg = self.find(*arg));
        if let Some(commuted) = node.op().and_then(Op::commuted) {
            let order = |arg: Id| (self.class(arg).constant.is_some(), arg);
            if order(node.args[0]) > order(node.args[1]) {
                node.args.swap(0, 1);
                node.head = Head::Pure(commuted);
            }
        }
    }

    pub fn lookup(&self, mut node: Node) -> Option<Id> {
        self.canonicalize(&mut node);
        self.rehashed.get(&node).map(|&member| self.find(member)).or_else(|| self.egraph.lookup(node))
    }

    /// The class of `node`. If the node is new, that is its own id, [`Self::size`] before the call.
    pub fn add(&mut self, mut node: Node) -> Id {
        self.canonicalize(&mut node);
        if let Some(&member) = self.rehashed.get(&node) {
            return self.find(member);
        }
        let (known, pin) = (self.size(), self.pin_of(&node));
        let id = self.egraph.add(node);
        if usize::from(id) == known && pin > 0 {
            let class = self.class_mut(id);
            class.anchor = class.anchor.max(pin);
        }
        id
    }

    /// The position before which a node cannot stand, whatever its operands.
    pub(super) fn pin_of(&self, node: &Node) -> u32 {
        let inst = match node.head {
            Head::Fixed(inst) | Head::Stripped(inst) | Head::Load { at: inst, .. } | Head::Store(inst) => {
                Some(inst)
            }
            Head::Phi(phi) => Some(self.phis[phi].inst),
            _ => node.site.filter(|_| !node.is_freeze()),
        };
        inst.map_or(0, |inst| self.positions[inst])
    }

    /// Adds a node of the input that is computed `weight` times. The flag is false if the input had its class before.
    pub fn add_original(&mut self, mut node: Node, weight: u32) -> (Id, bool) {
        let known = self.size();
        let mut id = self.add(node.clone());
        if usize::from(id) < known {
            if self.class(id).original.is_some() {
                return (id, false);
            }
            self.canonicalize(&mut node);
            id = self.member_like(id, &node, None).expect("the class was found by this node");
            self.set_depth(id, 0);
        }
        let arrival = self.originals;
        self.originals += 1;
        let class = self.class_mut(id);
        (class.original, class.arrival, class.weight) = (Some(id), arrival, weight);
        (id, true)
    }

    /// The member of `class`, other than `except`, that is written as `canonical` once its operands are roots.
    pub fn member_like(&self, class: Id, canonical: &Node, except: Option<Id>) -> Option<Id> {
        self.class(class).members.iter().copied().find(|&member| {
            let own = self.node(member);
            if Some(member) == except
                || own.args.first().is_some_and(|&arg| !canonical.args.contains(&self.find(arg)))
            {
                return false;
            }
            let mut node = own.clone();
            self.canonicalize(&mut node);
            node == *canonical
        })
    }

    pub fn add_constant(&mut self, constant: Constant) -> Id {
        if let Some(&id) = self.constants.get(&constant) {
            return id;
        }
        if has_undef(constant) {
            return self.add(Node::new(Head::Undef(constant, self.size() as u32), constant.ty(), &[]));
        }
        let id = self.add(Node::new(Head::Constant(constant), constant.ty(), &[]));
        self.constants.insert(constant, id);
        id
    }
}

pub fn has_undef(constant: Constant) -> bool {
    match constant.kind() {
        ConstantKind::Undef => true,
        ConstantKind::Aggregate(parts) | ConstantKind::Expression { operands: parts, .. } => {
            parts.iter().any(|&part| has_undef(part))
        }
        _ => false,
    }
}
