//! The view that a rewrite has of the e-graph.

use cranelift_entity::SecondaryMap;
use egg::Id;

use super::native::twins::Twins;
use super::native::{ConeSearch, fold};
use super::patterns::Scratch;
use super::{Event, Limits, Listener, Registry};
use crate::analysis::Knowledge;
use crate::cost::{Environment, Frequencies};
use crate::egraph::{Graph, Head, Link, Node, Relation};
use crate::ir::{Bits, Constant, ControlFlow, Function, InstId, IntOp, Type};
use crate::rules::Native;
use crate::synthesis::resubstitute::Effort;

/// What stays the same while one function is rewritten.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub function: &'a Function,
    pub flow: &'a ControlFlow,
    pub frequencies: &'a Frequencies,
    /// Whether every value of the input is taken to be neither `undef` nor poison.
    pub assumes_noundef: bool,
    pub env: Environment<'a>,
    pub registry: &'a Registry<'a>,
    pub listener: Option<&'a dyn Listener>,
}

impl Scope<'_> {
    /// A solver that has yet to be asked about the function.
    pub fn knowledge(&self, takes_time: bool) -> Knowledge {
        let Self { function, flow, registry, .. } = *self;
        let mut knowledge =
            Knowledge::new(function, &flow.cfg, &flow.dominators, registry.has(Native::RegionFacts));
        if self.assumes_noundef {
            knowledge.assume_noundef();
        }
        if takes_time {
            knowledge.take_time();
        }
        knowledge
    }

    /// Makes the event only if someone is listening.
    #[inline]
    pub fn tell<'e>(&self, event: impl FnOnce() -> Event<'e>) {
        if let Some(listener) = self.listener {
            listener.hear(event());
        }
    }
}

/// What rewrites keep from one site of a function to the next.
pub struct Notes {
    /// The nodes that rewrites have added and that the schedule has not taken over yet, operands first.
    pub added: Vec<Id>,
    /// The instruction that was lowered last. It gives a new `freeze` its identity.
    pub inst: InstId,
    /// For each division, a number that is greater than for those that dominate it.
    pub division_order: SecondaryMap<InstId, usize>,
    /// The size of the graph at which no rule is applied any more.
    pub node_limit: usize,
    /// The matches of one rule at one node that are applied.
    pub max_matches: usize,
    pub limits: Limits,
    /// How many offers rules have made, repeated ones too.
    pub offers: u64,
    pub twins: Twins,
    pub(super) search: ConeSearch,
    pub(super) scratch: Scratch,
}

impl Notes {
    pub fn new(function: &Function, node_limit: usize, max_matches: usize, effort: Effort) -> Self {
        Self {
            added: Vec::new(),
            inst: function.terminator(function.entry()),
            division_order: SecondaryMap::new(),
            node_limit,
            max_matches,
            limits: Limits::empty(),
            offers: 0,
            twins: Twins::default(),
            search: ConeSearch::new(effort),
            scratch: Scratch::default(),
        }
    }
}

/// An e-graph with all that rewrites need to work on it.
pub struct Engine<'a> {
    pub graph: Graph,
    pub scope: Scope<'a>,
    pub notes: Notes,
    /// For each node that rules are to look at, whether they have.
    pub visits: Vec<Option<Visit>>,
}

impl Engine<'_> {
    /// The view from `node`, which has the id `root`.
    pub fn site<'s>(&'s mut self, root: Id, node: &'s Node) -> Site<'s> {
        let Self { graph, scope, notes, .. } = self;
        Site { graph, scope, notes, root, node, rule: Native::Sharing.name() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visit {
    Awaited,
    Done,
}

/// One node of an e-graph, as a [`Rewrite`](super::Rewrite) sees it: the rewrite can read the graph, add nodes
/// to it, and offer one of them for this node.
pub struct Site<'a> {
    pub(crate) graph: &'a mut Graph,
    pub(crate) scope: &'a Scope<'a>,
    pub(crate) notes: &'a mut Notes,
    /// The id of the node.
    pub(crate) root: Id,
    /// The node, with operands that are up to date.
    pub(crate) node: &'a Node,
    /// The rule to which offers are credited.
    pub(crate) rule: &'static str,
}

impl<'a> Site<'a> {
    pub(crate) fn for_rule<'b>(&'b mut self, rule: &'static str, node: &'b Node) -> Site<'b> {
        Site { graph: self.graph, scope: self.scope, notes: self.notes, root: self.root, node, rule }
    }

    pub(crate) fn env(&self) -> Environment<'a> {
        self.scope.env
    }

    /// Whether the node is an instruction of the input, and not one that a rule made.
    pub(crate) fn is_in_input(&self) -> bool {
        self.graph.depth(self.root) == 0
    }

    /// Whether a simpler value always stands in for the node, so that further offers are of no use.
    pub(crate) fn is_replaced(&self) -> bool {
        self.graph.class(self.root).replacement.is_some()
    }

    /// Whether rules may still add so many nodes.
    pub(crate) fn can_afford(&mut self, nodes: usize) -> bool {
        let can = self.graph.size() + nodes <= self.notes.node_limit;
        if !can {
            self.notes.limits |= Limits::NODES;
        }
        can
    }

    /// The class of `node`, which is added unless the graph has it. Rules see a new node later.
    pub(crate) fn add(&mut self, node: Node) -> Id {
        if let Some(value) = fold::evaluated(self, &node) {
            return self.add_bits(node.ty, value);
        }
        let graph = &mut *self.graph;
        let mut depth = graph.depth(self.root);
        let mut weight = node.args.iter().map(|&arg| graph.class(arg).weight).max().unwrap_or(1);
        // A cast that sinks through an expression takes one rule for each level. So that it can reach the
        // leaves, it counts as one step from the value that it casts, however far it has come.
        if node.sinks() {
            let operand = graph.class(node.args[0]);
            depth = depth.min(graph.depth(operand.original.unwrap_or(operand.members[0])));
        } else {
            weight = weight.min(graph.class(self.root).weight);
        }
        let known = graph.size();
        let written = self.scope.listener.map(|_| node.clone());
        let id = graph.add(node);
        written.inspect(|node| self.scope.tell(|| Event::Built(graph, node)));
        if usize::from(id) == known {
            graph.set_depth(id, depth.saturating_add(1));
            graph.class_mut(id).weight = weight;
            self.notes.added.push(id);
        }
        id
    }

    /// Like [`Self::add`], for a node that no rule is to look at.
    pub(crate) fn add_unvisited(&mut self, node: Node) -> Id {
        let waiting = self.notes.added.len();
        let id = self.add(node);
        self.notes.added.truncate(waiting);
        id
    }

    /// Adds an operation without flags that cannot trap.
    pub(crate) fn add_int(&mut self, op: IntOp, ty: Type, args: &[Id]) -> Id {
        debug_assert!(!op.is_division() && op != IntOp::Freeze);
        self.add(Node::int(op, ty, args))
    }

    pub(crate) fn add_constant(&mut self, constant: Constant) -> Id {
        self.graph.add_constant(constant)
    }

    pub(crate) fn add_bits(&mut self, ty: Type, value: Bits) -> Id {
        self.add_constant(Constant::int(ty, value))
    }

    /// Offers `to` as a refinement of the node.
    pub(crate) fn offer(&mut self, to: Id) {
        self.relate(to, Relation::Refines);
    }

    /// Like [`Self::offer`], for a constant or a value that the node is computed from.
    pub(crate) fn simplify(&mut self, to: Id) {
        self.relate(to, Relation::Replaces);
    }

    /// Links the node to `to`, which the rule has shown to stand in `relation` to it.
    ///
    /// Taking an edge always and taking it only if it pays are both sound, so this is free to choose
    /// between [`Relation::Replaces`] and [`Relation::Refines`], with one exception. A `freeze` picks
    /// one value for all its users. If `%f = freeze %x` were merely offered `0`, extraction could give
    /// `0` to one user and keep `%f` for another, and `sub %f, %f` would no longer be zero. So whatever
    /// is offered for a `freeze` replaces it.
    ///
    /// Otherwise the node is replaced only where that cannot lose. A constant is free. An older value
    /// that the input computes anyway is free too, and it cannot depend on the node: for
    /// `%r = and %x, -1` the value `%x` is there before `%r`. Anything else is left to the cost model.
    pub(crate) fn relate(&mut self, to: Id, mut relation: Relation) {
        let (graph, from, rule) = (&mut *self.graph, self.root, self.rule);
        let (source, target) = (graph.class(from), graph.class(graph.resolve(to)));
        if target.constant.is_some() || graph.node(from).is_freeze() {
            relation = Relation::Replaces;
        } else if relation == Relation::Replaces {
            let is_computed = source.original.is_none() || target.original.is_some();
            let is_older = graph.class(graph.plain(to)).members[0] < source.members[0];
            relation = if is_computed && is_older { Relation::Replaces } else { Relation::Refines };
        }
        // What a rule makes in place of a node is computed as often as that node. A twin stays in its block.
        let is_twin = || matches!(graph.node(target.members[0]).head, Head::Phi(_));
        if target.original.is_none() && target.members[0] > from && !is_twin() {
            graph.class_mut(to).weight = graph.class(from).weight;
        }
        self.notes.offers += 1;
        self.scope.tell(|| Event::Offering(graph, Link { rule, from, to, relation }));
        let links = graph.links.len();
        graph.link(rule, from, to, relation);
        if graph.links.len() == links {
            self.scope.tell(|| Event::Repeated(Link { rule, from, to, relation }));
        }
    }
}
