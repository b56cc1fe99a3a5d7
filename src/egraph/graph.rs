//! An egg e-graph with refinement edges beside its unions.

use cranelift_entity::PrimaryMap;
use egg::{EGraph, Id};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::class::{Class, Classes};
use super::node::{Head, Node, PhiId};
use crate::analysis::Facts;
use crate::ir::{Bits, BlockId, Constant, ConstantKind, InstId, IntOp, Op, Type};

/// The classes that one look at a value follows edges to.
const MAX_REFINEMENTS_FOLLOWED: usize = 12;

/// The nodes that one look at a value sees.
const MAX_ALTERNATIVES: usize = 24;

/// Every node of a class, and of the classes that it refines to, needs only leaves that its first node needs.
/// So whatever is chosen for a class can be computed wherever the input computed it.
#[derive(Default)]
pub struct Graph {
    egraph: EGraph<Node, Classes>,
    constants: FxHashMap<Constant, Id>,
    /// Whether a union may have made two nodes congruent.
    is_stale: bool,
    /// For each node, how many rules were applied one on another to make it.
    depths: Vec<u8>,
    /// For each alloca that copies a constant, the address that it copies from.
    pub copy_sources: FxHashMap<InstId, Id>,
    pub phis: PrimaryMap<PhiId, Phi>,
    pub switch_cases: Vec<Vec<Bits>>,
    /// Every step that joined two classes, in order.
    pub links: Vec<Link>,
}

/// A PHI of the input, or a twin of one: another PHI with the same incoming blocks.
pub struct Phi {
    pub inst: InstId,
    pub block: BlockId,
    pub weight: u32,
    pub is_twin: bool,
    /// Whether all its incoming values were lowered before it, so that it closes no loop.
    pub is_merge: bool,
    pub has_one_user: bool,
    pub can_have_twins: bool,
    pub incoming: Vec<Id>,
    /// The incoming values that were lowered before it.
    pub entering: SmallVec<[Id; 4]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub rule: &'static str,
    /// The node that the rule matched.
    pub from: Id,
    pub to: Id,
    pub relation: Relation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// A union.
    Equal,
    /// An edge.
    Refines,
    /// An edge that is always taken, so that users are built on its target.
    Replaces,
}

/// A node that may stand in for a value.
#[derive(Clone, Copy)]
pub struct Alternative {
    pub node: Id,
    /// Whether no edge was followed to it.
    pub is_equal: bool,
}

impl Graph {
    pub fn with_capacity(nodes: usize) -> Self {
        Self { egraph: EGraph::new(Classes(Vec::with_capacity(nodes))), ..Self::default() }
    }

    /// The number of nodes. Their ids count up from zero.
    pub fn size(&self) -> usize {
        self.egraph.nodes().len()
    }

    /// A node as it was added: its arguments may not be roots.
    pub fn node(&self, id: Id) -> &Node {
        &self.egraph.nodes()[usize::from(id)]
    }

    pub fn find(&self, id: Id) -> Id {
        self.egraph.find(id)
    }

    /// The root of the class that is used in place of `id`.
    pub fn resolve(&self, id: Id) -> Id {
        let mut root = self.find(id);
        while let Some(replacement) = self.at_root(root).replacement {
            root = self.find(replacement);
        }
        root
    }

    /// Like [`Self::resolve`], and without what a region knows of the value.
    pub fn plain(&self, id: Id) -> Id {
        let root = self.resolve(id);
        self.at_root(root).base.map_or(root, |base| self.resolve(base))
    }

    pub fn class(&self, id: Id) -> &Class {
        self.at_root(self.find(id))
    }

    fn at_root(&self, root: Id) -> &Class {
        &self.egraph.analysis.0[usize::from(root)]
    }

    pub fn class_mut(&mut self, id: Id) -> &mut Class {
        let root = self.find(id);
        &mut self.egraph.analysis.0[usize::from(root)]
    }

    /// How many rules were applied one on another to make a node. It is 0 for a node of the input.
    pub fn depth(&self, id: Id) -> u8 {
        self.depths.get(usize::from(id)).copied().unwrap_or(0)
    }

    pub fn set_depth(&mut self, id: Id, depth: u8) {
        self.depths.resize(self.size(), 0);
        self.depths[usize::from(id)] = depth;
    }

    /// Whether `node` is a division that is not safe on all operands.
    pub fn may_trap(&self, node: &Node) -> bool {
        let Some(op) = node.int_op().filter(|op| op.is_division()) else { return false };
        let divisor = self.constant(node.args[1]).and_then(Constant::as_int);
        divisor.is_none_or(|divisor| {
            divisor.is_zero() || (divisor.is_all_ones() && matches!(op, IntOp::SDiv | IntOp::SRem))
        })
    }

    /// A node for a `switch` on `value` with these cases.
    pub fn switch_on(&mut self, value: Id, cases: Vec<Bits>) -> Node {
        self.switch_cases.push(cases);
        Node::new(Head::Switch(self.switch_cases.len() as u32 - 1), Type::void(), &[value])
    }

    pub fn ty(&self, id: Id) -> Type {
        self.node(id).ty
    }

    pub fn facts(&self, id: Id) -> &Facts {
        &self.class(id).facts
    }

    /// The integer that a class is in every lane, unless it is poison.
    pub fn int(&self, id: Id) -> Option<Bits> {
        self.facts(id).constant()
    }

    /// The constant that is used in place of `id`.
    pub fn constant(&self, id: Id) -> Option<Constant> {
        self.at_root(self.resolve(id)).constant
    }

    /// The nodes that may stand in for `id`, nearest first.
    pub fn alternatives(&self, id: Id) -> SmallVec<[Alternative; MAX_ALTERNATIVES]> {
        let mut found = SmallVec::new();
        self.for_each_alternative(id, |alternative| found.push(alternative));
        found
    }

    /// Like [`Self::alternatives`], without the list.
    #[inline]
    pub fn for_each_alternative(&self, id: Id, mut visit: impl FnMut(Alternative)) {
        let own = self.find(id);
        let mut classes: SmallVec<[Id; MAX_REFINEMENTS_FOLLOWED]> = smallvec![self.resolve(own)];
        let (mut next, mut room) = (0, MAX_ALTERNATIVES);
        while let Some(&root) = classes.get(next) {
            let class = self.at_root(root);
            for &node in class.members.iter().take(room) {
                room -= 1;
                visit(Alternative { node, is_equal: root == own });
            }
            for target in
                class.refinements.iter().take(MAX_REFINEMENTS_FOLLOWED).map(|&target| self.resolve(target))
            {
                if classes.len() < MAX_REFINEMENTS_FOLLOWED && !classes.contains(&target) {
                    classes.push(target);
                }
            }
            next += 1;
        }
    }

    /// The nodes of [`Self::alternatives`].
    pub fn nodes(&self, id: Id) -> impl Iterator<Item = &Node> {
        self.alternatives(id).into_iter().map(|alternative| self.node(alternative.node))
    }

    /// The node by which the input computes a value, or else the first that was found for it.
    pub fn principal(&self, id: Id) -> &Node {
        let class = self.at_root(self.plain(id));
        self.node(class.original.unwrap_or(class.members[0]))
    }

    pub fn mark_shared(&mut self, id: Id) {
        for alternative in self.alternatives(id) {
            self.class_mut(alternative.node).traits |= super::Traits::SHARED;
        }
    }

    /// Whether `to` is `from`, or the target of an edge from it.
    pub fn refines_to(&self, from: Id, to: Id) -> bool {
        let (from, to) = (self.resolve(from), self.resolve(to));
        from == to || self.class(from).refinements.iter().any(|&target| self.resolve(target) == to)
    }

    /// Writes a node as it is hashed: on roots, and a commutative one with a constant last.
    pub fn canonicalize(&self, node: &mut Node) {
        node.args.iter_mut().for_each(|arg| *arg = self.find(*arg));
        if let Some(commuted) = node.int_op().and_then(|op| op.commuted()) {
            let order = |arg: Id| (self.class(arg).constant.is_some(), arg);
            if order(node.args[0]) > order(node.args[1]) {
                node.args.swap(0, 1);
                node.head = Head::Pure(Op::Int(commuted));
            }
        }
    }

    pub fn lookup(&self, mut node: Node) -> Option<Id> {
        self.canonicalize(&mut node);
        self.egraph.lookup(node)
    }

    /// The class of `node`. If the node is new, that is its own id, [`Self::size`] before the call.
    pub fn add(&mut self, mut node: Node) -> Id {
        self.canonicalize(&mut node);
        self.egraph.add(node)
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
            id = self.member_like(id, &node).expect("the class was found by this node");
            self.set_depth(id, 0);
        }
        let class = self.class_mut(id);
        (class.original, class.weight) = (Some(id), weight);
        (id, true)
    }

    /// The member of `class` that is written as `canonical` once its operands are roots.
    pub fn member_like(&self, class: Id, canonical: &Node) -> Option<Id> {
        self.class(class).members.iter().copied().find(|&member| {
            let mut node = self.node(member).clone();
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

    /// Records that the node `from` stands in `relation` to the class `to`, unless that is known.
    pub fn link(&mut self, rule: &'static str, from: Id, to: Id, relation: Relation) {
        let (source, target) = (self.find(from), self.resolve(to));
        if source == target || self.class(source).replacement.is_some() {
            return;
        }
        // What replaces the equal class is only a refinement.
        let relation =
            if relation == Relation::Equal && target != self.find(to) { Relation::Refines } else { relation };
        match relation {
            Relation::Equal => {
                self.is_stale |= [source, target].iter().all(|&root| self.egraph[root].parents().len() > 0);
                self.egraph.union(source.min(target), source.max(target));
            }
            Relation::Refines if self.refines_to(source, target) => return,
            Relation::Refines => self.class_mut(source).refinements.push(target),
            Relation::Replaces => self.class_mut(source).replacement = Some(target),
        }
        self.links.push(Link { rule, from, to, relation });
    }

    /// Joins the nodes that unions have made congruent.
    pub fn restore_congruence(&mut self) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        // egg times this for a log. Its real clock first spins for up to 200 ms to calibrate itself.
        quanta::with_clock(&quanta::Clock::mock().0, || self.egraph.rebuild());
        // A class may have been joined with one that replaces it, directly or by way of others.
        for start in (0..self.size()).map(Id::from).filter(|&id| self.find(id) == id).collect::<Vec<_>>() {
            let mut path: SmallVec<[Id; 8]> = smallvec![start];
            while let Some(next) = self.class(path[path.len() - 1]).replacement.map(|next| self.find(next)) {
                if path.contains(&next) {
                    self.class_mut(path[path.len() - 1]).replacement = None;
                    break;
                }
                path.push(next);
            }
        }
    }
}

fn has_undef(constant: Constant) -> bool {
    match constant.kind() {
        ConstantKind::Undef => true,
        ConstantKind::Aggregate(parts) | ConstantKind::Expression { operands: parts, .. } => {
            parts.iter().any(|&part| has_undef(part))
        }
        _ => false,
    }
}
