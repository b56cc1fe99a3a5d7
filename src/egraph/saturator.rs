//! Applies rules to each node once, operands first, within the budgets.

use std::time::Instant;

use cranelift_entity::SecondaryMap;
use egg::Id;

use super::algebra::{Effort, Failures};
use super::graph::{Graph, Link, Relation};
use super::lower::Copies;
use super::matching::Scratch;
use super::native::{Native, Twins};
use super::node::{Head, Node};
use crate::context::Context;
use crate::ir::{Bits, Constant, Function, InstId, IntOp, Type};
use crate::observer::Event;

/// One instruction may use this part of the base budget, so that the first leaves some for the last.
const BASE_BUDGET_SHARES: usize = 4;

/// The budget that kept rules from being applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exhausted {
    RuleDepth,
    Nodes,
}

pub struct Saturator<'a> {
    pub graph: Graph,
    pub context: Context<'a>,
    pub function: &'a Function,
    /// The instruction that is being lowered.
    pub(super) site: InstId,
    /// For each division, a number that is greater than for those that dominate it.
    pub(super) division_order: SecondaryMap<InstId, usize>,
    pub(super) twins: Twins,
    pub(super) copies: Copies,
    pub(super) scratch: Scratch,
    /// The work that the search for shorter expressions may still do.
    pub(super) effort: Effort,
    pub(super) failures: Failures,
    visited: Id,
    /// For each node, how many rules were applied one on another to make it.
    depths: Vec<u8>,
    /// Nodes that await their visit. The last is next.
    pending: Vec<Id>,
    /// The size of the graph at which only the input's own nodes, and casts on them, are still visited.
    allowance: usize,
    /// The size at which no rule is applied any more.
    limit: usize,
    pub exhausted: Option<Exhausted>,
}

impl<'a> Saturator<'a> {
    pub(super) fn new(function: &'a Function, context: Context<'a>, instructions: usize) -> Self {
        let budgets = context.options.budgets;
        let base = budgets.base_nodes as usize;
        Self {
            graph: Graph::with_capacity(3 * instructions),
            context,
            function,
            site: function.terminator(function.entry()),
            division_order: SecondaryMap::new(),
            twins: Twins::default(),
            copies: Copies::default(),
            scratch: Scratch::default(),
            effort: Effort::new(budgets.search_size, instructions, function.layout.len()),
            failures: Failures::default(),
            visited: Id::from(0),
            depths: Vec::new(),
            pending: Vec::new(),
            allowance: base,
            limit: 2 * (base + instructions * (1 + budgets.nodes_per_instruction as usize)),
            exhausted: None,
        }
    }

    pub fn has(&self, native: Native) -> bool {
        self.context.index.has(native)
    }

    /// Adds a node of the input that is computed `weight` times, and saturates it.
    pub(super) fn add_original(&mut self, mut node: Node, weight: u32) -> Id {
        self.allowance += 1 + self.context.options.budgets.nodes_per_instruction as usize;
        let has_rules =
            matches!(node.head, Head::Pure(_) | Head::Switch(_) | Head::Branch { .. } | Head::Read);
        let known = self.graph.size();
        let mut id = self.graph.add(node.clone());
        self.depths.resize(self.graph.size(), 0);
        if usize::from(id) < known {
            if self.graph.class(id).original.is_some() {
                return id;
            }
            self.graph.canonicalize(&mut node);
            id = self.member_like(id, &node);
            self.depths[usize::from(id)] = 0;
        }
        let class = self.graph.class_mut(id);
        (class.original, class.weight) = (Some(id), weight);
        if has_rules {
            self.pending.push(id);
            self.drain();
        }
        id
    }

    fn member_like(&self, class: Id, canonical: &Node) -> Id {
        let is_like = |&member: &Id| {
            let mut node = self.graph.node(member).clone();
            self.graph.canonicalize(&mut node);
            node == *canonical
        };
        self.graph
            .class(class)
            .members
            .iter()
            .copied()
            .find(is_like)
            .expect("the class was found by this node")
    }

    /// Adds a node for a rule. It is visited when the rule is done.
    pub fn add(&mut self, node: Node) -> Id {
        if let Some(value) = self.evaluated(&node) {
            return self.add_bits(node.ty, value);
        }
        // A cast on a value takes after that value, however far it has sunk to get there.
        let sinks = node.sinks();
        let mut depth = self.depth(self.visited);
        let mut weight = node.args.iter().map(|&arg| self.graph.class(arg).weight).max().unwrap_or(1);
        if sinks {
            let operand = self.graph.class(node.args[0]);
            depth = depth.min(self.depth(operand.original.unwrap_or(operand.members[0])));
        } else {
            weight = weight.min(self.graph.class(self.visited).weight);
        }
        let known = self.graph.size();
        let id = self.graph.add(node);
        if usize::from(id) == known {
            self.depths.resize(known, 0);
            self.depths.push(depth.saturating_add(1));
            self.graph.class_mut(id).weight = weight;
            self.pending.push(id);
        }
        id
    }

    /// Like [`Self::add`], for a node that no rule is to look at.
    pub(super) fn add_unvisited(&mut self, node: Node) -> Id {
        let waiting = self.pending.len();
        let id = self.add(node);
        self.pending.truncate(waiting);
        id
    }

    /// Adds an operation without flags that cannot trap.
    pub fn add_int(&mut self, op: IntOp, ty: Type, args: &[Id]) -> Id {
        debug_assert!(!op.is_division() && op != IntOp::Freeze);
        self.add(Node::int(op, ty, args))
    }

    pub fn add_constant(&mut self, constant: Constant) -> Id {
        self.graph.add_constant(constant)
    }

    pub fn add_bits(&mut self, ty: Type, value: Bits) -> Id {
        self.add_constant(Constant::int(ty, value))
    }

    /// The node that rules are being applied to.
    pub fn visited(&self) -> Id {
        self.visited
    }

    /// How many rules were applied one on another to make a node.
    pub fn depth(&self, id: Id) -> u8 {
        self.depths.get(usize::from(id)).copied().unwrap_or(0)
    }

    /// Offers `to` as a refinement of the visited node.
    pub fn offer(&mut self, native: Native, to: Id) {
        self.relate(native.name(), to, Relation::Refines);
    }

    /// Like [`Self::offer`], for a constant or a value that the visited node is computed from.
    pub fn simplify(&mut self, native: Native, to: Id) {
        self.relate(native.name(), to, Relation::Replaces);
    }

    /// Links the visited node. A replacement is only an offer where it could cost more, or depend on the node.
    pub(super) fn relate(&mut self, rule: &'static str, to: Id, mut relation: Relation) {
        let (source, target) = (self.graph.class(self.visited), self.graph.class(self.graph.resolve(to)));
        // All users of a `freeze` must see one value, so none may keep the old one.
        if target.constant.is_some() || self.graph.node(self.visited).is_freeze() {
            relation = Relation::Replaces;
        } else if relation == Relation::Replaces {
            let is_computed = source.original.is_none() || target.original.is_some();
            let is_older = self.graph.class(self.graph.plain(to)).members[0] < source.members[0];
            relation = if is_computed && is_older { Relation::Replaces } else { Relation::Refines };
        }
        // What a rule makes in place of a node is computed as often as that node.
        if target.original.is_none() && target.members[0] > self.visited {
            self.graph.class_mut(to).weight = self.graph.class(self.visited).weight;
        }
        let links = self.graph.links.len();
        self.graph.link(rule, self.visited, to, relation);
        if self.graph.links.len() == links {
            self.context.observe(|| Event::Repeated(Link { rule, from: self.visited, to, relation }));
        }
    }

    /// The time and the size of the graph before a rule is tried, if there is an observer to tell.
    #[inline]
    pub(super) fn begin_attempt(&self) -> Option<(Instant, usize)> {
        self.context.observer.map(|_| (Instant::now(), self.graph.size()))
    }

    #[inline]
    pub(super) fn end_attempt(&self, attempt: Option<(Instant, usize)>, rule: &'static str) {
        if let Some((start, size)) = attempt {
            self.context.observe(|| Event::Tried {
                rule,
                time: start.elapsed(),
                nodes: size..self.graph.size(),
            });
        }
    }

    fn starve(&mut self, budget: Exhausted) {
        self.exhausted = self.exhausted.max(Some(budget));
        self.context.observe(|| Event::Starved(self.visited, budget));
    }

    pub(super) fn is_replaced(&self) -> bool {
        self.graph.class(self.visited).replacement.is_some()
    }

    /// Whether rules may still add so many nodes.
    pub(super) fn can_afford(&mut self, nodes: usize) -> bool {
        let can = self.graph.size() + nodes <= self.limit;
        self.exhausted = self.exhausted.max((!can).then_some(Exhausted::Nodes));
        can
    }

    /// Runs `rules` as if `id` were being visited, and saturates what they add.
    pub(super) fn at<T>(&mut self, id: Id, rules: impl FnOnce(&mut Self) -> T) -> T {
        self.visited = id;
        let result = rules(self);
        self.pending.reverse();
        self.drain();
        result
    }

    fn drain(&mut self) {
        let budgets = self.context.options.budgets;
        let share = budgets.base_nodes as usize / BASE_BUDGET_SHARES + budgets.nodes_per_instruction as usize;
        let allowance = self.allowance.min(self.graph.size() + share);
        while let Some(id) = self.pending.pop() {
            let waiting = self.pending.len();
            self.visited = id;
            self.visit(id, allowance);
            // A rule adds operands before their users, and they are visited in that order.
            self.pending[waiting..].reverse();
        }
    }

    fn visit(&mut self, id: Id, allowance: usize) {
        let mut node = self.graph.node(id).clone();
        if self.is_replaced() || !self.catch_up(&mut node) {
            return;
        }
        self.fold(&node);
        if self.is_replaced() {
            return;
        }
        let depth = self.depth(id);
        let sinks = node.sinks();
        if !self.can_afford(0) {
            self.starve(Exhausted::Nodes);
        } else if depth > self.context.options.budgets.rule_depth {
            self.starve(Exhausted::RuleDepth);
        } else if depth > u8::from(sinks) && self.graph.size() > allowance {
            self.starve(Exhausted::Nodes);
        } else {
            self.apply_rules(id, &node);
            if !self.is_replaced() {
                self.apply_native_rules(&node);
            }
        }
    }

    /// Brings the arguments of the visited node up to date. False if another node has taken over from it.
    fn catch_up(&mut self, node: &mut Node) -> bool {
        // A second `freeze` would be free to choose another value.
        if node.is_freeze() || node.args.iter().all(|&arg| self.graph.resolve(arg) == arg) {
            return true;
        }
        let is_refined = node.args.iter().any(|&arg| self.graph.resolve(arg) != self.graph.find(arg));
        node.args.iter_mut().for_each(|arg| *arg = self.graph.resolve(*arg));
        if !is_refined {
            let twin = self.graph.lookup(node.clone());
            twin.inspect(|&twin| {
                self.graph.link(Native::Sharing.name(), self.visited, twin, Relation::Equal)
            });
            return true;
        }
        self.fold(node);
        if self.is_replaced() {
            return false;
        }
        let known = self.graph.size();
        let successor = self.add(node.clone());
        if usize::from(successor) == known {
            self.depths[known] = self.depths[known].min(self.depth(self.visited));
            self.graph.class_mut(successor).weight = self.graph.class(self.visited).weight;
        }
        let own = self.graph.class(self.visited);
        let is_alone = own.original.is_none() && own.members.len() == 1 && usize::from(successor) == known;
        let relation = if is_alone { Relation::Replaces } else { Relation::Refines };
        self.graph.link(Native::Sharing.name(), self.visited, successor, relation);
        false
    }
}
