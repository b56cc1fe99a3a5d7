//! All rewrites of a run, arranged by the nodes that they can apply to.

use std::sync::Arc;
use std::time::Instant;

use super::native::NATIVE_REWRITES;
use super::patterns::{PatternIndex, PatternRewrite, pattern_depth};
use super::{Event, Rewrite, Scope, Site};
use crate::egraph::{Graph, Head, Node};
use crate::ir::{Op, Symbol, count_steps};
use crate::rules::{Native, Operator, Rule, RuleSet};
use crate::synthesis::resubstitute::Memo;

/// A rewrite in Rust does not say how deep it looks. It is tried again after a change this far below a node.
const LEAST_REACH: usize = 4;

bitflags::bitflags! {
    /// The kinds of node at which a rewrite without a pattern is tried.
    #[derive(Clone, Copy)]
    pub struct Roots: u8 {
        const INTEGER = 1;
        const OTHER_OPERATION = 1 << 1;
        const PHI = 1 << 2;
        const SWITCH = 1 << 3;
        const BRANCH = 1 << 4;
        const LOAD = 1 << 6;
        /// An operation that gives a vector, or takes one.
        const ON_VECTORS = 1 << 7;
        const OPERATION = Self::INTEGER.bits() | Self::OTHER_OPERATION.bits();
    }
}

impl Roots {
    fn of(node: &Node) -> Self {
        match node.head {
            Head::Pure(Op::Int(_)) => Self::INTEGER,
            Head::Pure(_) => Self::OTHER_OPERATION,
            Head::Phi(_) => Self::PHI,
            // No other instruction that stays in its place is visited.
            Head::Fixed(_) => Self::LOAD,
            Head::Switch(_) => Self::SWITCH,
            Head::Branch { .. } => Self::BRANCH,
            _ => Self::empty(),
        }
    }
}

/// A rewrite that may apply at a node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    /// Its number in the registry.
    pub rewrite: u32,
    /// Whether it is to see the node with the two operands exchanged.
    pub is_swapped: bool,
}

/// A rewrite without a pattern.
struct Trigger {
    rewrite: u32,
    roots: Roots,
    visits: Visits,
}

/// When a schedule that comes back to a node tries a rewrite there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visits {
    /// Only the first time, since it makes a new PHI or `switch` each time, or reads only the input's nodes.
    First,
    All,
}

/// The rewrites in force. One registry serves all functions of a run.
pub struct Registry<'a> {
    /// The rules with patterns come first, in the order of their rule set.
    rewrites: Vec<(&'static str, Box<dyn Rewrite + 'a>)>,
    patterns: PatternIndex<'a>,
    without_pattern: Vec<Trigger>,
    /// The levels of operands that the deepest pattern looks at.
    reach: usize,
    natives: Vec<bool>,
    pub(super) searches: Memo,
    spells_every_gep: bool,
    forwards_copies: bool,
    /// Whether some pattern has a store below its root.
    looks_past_stores: bool,
}

impl<'a> Registry<'a> {
    pub fn new(rules: &'a RuleSet, added: &'a [Arc<dyn Rewrite>]) -> Self {
        let is_in_force = |native: &Native| {
            native.is_essential() || rules.has_native(native.name()) || rules.needs(*native)
        };
        let mut registry = Self {
            rewrites: Vec::new(),
            patterns: PatternIndex::new(rules.directed_rules()),
            without_pattern: Vec::new(),
            reach: rules.directed_rules().map(pattern_depth).fold(LEAST_REACH, usize::max),
            natives: Native::ALL.iter().map(is_in_force).collect(),
            searches: Memo::default(),
            spells_every_gep: rules.needs(Native::GepOffsets),
            forwards_copies: rules.directed_rules().any(Rule::is_forwarding),
            looks_past_stores: rules.directed_rules().any(|rule| {
                let is_store = |id| rule.terms[id].operator() == Some(Operator::Store);
                rule.terms.keys().any(|id| id < rule.pattern && is_store(id))
            }),
        };
        for rule in rules.directed_rules() {
            registry.rewrites.push((rule.name.as_str(), Box::new(PatternRewrite::new(rule))));
        }
        for rewrite in NATIVE_REWRITES.iter().filter(|rewrite| is_in_force(&rewrite.native)) {
            registry.add(rewrite.roots, rewrite.visits, rewrite);
        }
        added.iter().for_each(|rewrite| registry.add(Roots::OPERATION, Visits::All, &**rewrite));
        registry
    }

    fn add(&mut self, roots: Roots, visits: Visits, rewrite: impl Rewrite + 'a) {
        self.without_pattern.push(Trigger { rewrite: self.rewrites.len() as u32, roots, visits });
        self.rewrites.push((Symbol::new(rewrite.name()).as_str(), Box::new(rewrite)));
    }

    /// The number of rewrites. Their numbers count up from zero.
    pub fn count(&self) -> usize {
        self.rewrites.len()
    }

    /// How many levels below a node a change can give it a new match.
    pub fn reach(&self) -> usize {
        self.reach
    }

    /// Whether a later visit to a node tries this rewrite too.
    pub fn is_tried_again(&self, candidate: Candidate) -> bool {
        let index =
            (candidate.rewrite as usize + self.without_pattern.len()).checked_sub(self.rewrites.len());
        index.is_none_or(|index| self.without_pattern[index].visits == Visits::All)
    }

    pub fn has(&self, native: Native) -> bool {
        self.natives[native as usize]
    }

    /// Whether each GEP has to be offered as a `ptradd`, and not only those that the built-in rules look at.
    pub fn spells_every_gep(&self) -> bool {
        self.spells_every_gep
    }

    /// Whether some rule can move a read from a copy to its source.
    pub fn forwards_copies(&self) -> bool {
        self.forwards_copies
    }

    /// Whether some pattern may match this store, or a load or store after it.
    pub fn looks_at_store(&self, graph: &Graph, scope: &Scope<'_>, store: &Node) -> bool {
        let mut found = Vec::new();
        // No rule asks anything of the memory after a store, so any class may stand for it.
        self.patterns.candidates(graph, scope, store.args[0], store, &mut found);
        self.looks_past_stores || !found.is_empty()
    }

    /// Appends the rewrites that may apply at `site`, in the order in which they are to be tried.
    pub fn candidates(&self, site: &mut Site<'_>, is_first_visit: bool, found: &mut Vec<Candidate>) {
        let ranked = &mut site.notes.scratch.ranked;
        self.patterns.candidates(site.graph, site.scope, site.root, site.node, ranked);
        found.extend(ranked.iter().map(|ranked| ranked.candidate));
        let mut kind = Roots::of(site.node);
        kind.set(Roots::ON_VECTORS, site.graph.is_on_vectors(site.node));
        let others = self.without_pattern.iter().filter(|trigger| {
            trigger.roots.intersects(kind) && (is_first_visit || trigger.visits == Visits::All)
        });
        found.extend(others.map(|&Trigger { rewrite, .. }| Candidate { rewrite, is_swapped: false }));
    }

    pub fn apply(&self, Candidate { rewrite, is_swapped }: Candidate, site: &mut Site<'_>) {
        count_steps(1);
        let (name, rewrite) = &self.rewrites[rewrite as usize];
        let start = site.scope.listener.map(|_| (Instant::now(), site.graph.size()));
        let swapped = if is_swapped { site.node.commuted() } else { None };
        let node = swapped.as_ref().unwrap_or(site.node);
        rewrite.apply(&mut site.for_rule(name, node));
        if let Some((start, size)) = start {
            let nodes = size..site.graph.size();
            site.scope.tell(|| Event::Tried { rule: name, time: start.elapsed(), nodes });
        }
    }
}
