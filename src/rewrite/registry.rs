//! All rewrites of a run, arranged by the nodes that they can apply to.

use std::sync::Arc;

use web_time::Instant;

use super::native::NATIVE_REWRITES;
use super::patterns::{PatternIndex, PatternRewrite, RecurrenceRewrite, pattern_depth};
use super::{Event, Rewrite, Scope, Site};
use crate::egraph::{Graph, Head, Node};
use crate::ir::{Op, Symbol, count_steps};
use crate::rules::{Native, Operator, Rule, RuleSet};
use crate::synthesis::resubstitute::Memo;

/// A rewrite in Rust does not say how deep it looks. It is tried again after a change this far below a node.
const LEAST_REACH: usize = 4;

/// The nodes at which a rewrite without a pattern is tried.
#[derive(Clone, Copy)]
pub enum Roots {
    /// The operations for which this holds. It is asked once for each [`Op::code`].
    Operations(fn(Op) -> bool),
    /// An operation that gives a vector, or takes one.
    OnVectors,
    Phi,
    Switch,
    Branch,
    Load,
}

/// The number of kinds of node that are told apart: each operation, and then the other [`Roots`].
const KINDS: usize = Op::CODES + 4;

fn kind_of(node: &Node) -> Option<usize> {
    Some(match node.head {
        Head::Pure(op) => op.code(),
        Head::Phi(_) => Op::CODES,
        Head::Switch(_) => Op::CODES + 1,
        Head::Branch { .. } => Op::CODES + 2,
        // No other instruction that stays in its place is visited.
        Head::Fixed(_) => Op::CODES + 3,
        _ => return None,
    })
}

impl Roots {
    fn kinds(self) -> Vec<usize> {
        match self {
            Self::Operations(holds) => Op::all().filter(|&op| holds(op)).map(Op::code).collect(),
            Self::OnVectors => (0..Op::CODES).collect(),
            Self::Phi => vec![Op::CODES],
            Self::Switch => vec![Op::CODES + 1],
            Self::Branch => vec![Op::CODES + 2],
            Self::Load => vec![Op::CODES + 3],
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
#[derive(Clone, Copy)]
struct Trigger {
    rewrite: u32,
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
    /// Those for each kind of node: on scalars, and on vectors.
    by_kind: Vec<[Vec<Trigger>; 2]>,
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
            by_kind: vec![Default::default(); KINDS],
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
            let (rewrite, number) = (PatternRewrite::new(rule), registry.rewrites.len() as u32);
            let rewrite: Box<dyn Rewrite> = if rule.has_recurrence() {
                Box::new(RecurrenceRewrite(rewrite, number))
            } else {
                Box::new(rewrite)
            };
            registry.rewrites.push((rule.name.as_str(), rewrite));
        }
        for rewrite in NATIVE_REWRITES.iter().filter(|rewrite| is_in_force(&rewrite.native)) {
            registry.add(rewrite.roots, rewrite.visits, rewrite);
        }
        added.iter().for_each(|rewrite| registry.add(Roots::Operations(|_| true), Visits::All, &**rewrite));
        registry
    }

    fn add(&mut self, roots: Roots, visits: Visits, rewrite: impl Rewrite + 'a) {
        let trigger = Trigger { rewrite: self.rewrites.len() as u32, visits };
        self.without_pattern.push(trigger);
        for kind in roots.kinds() {
            let [on_scalars, on_vectors] = &mut self.by_kind[kind];
            on_vectors.push(trigger);
            if !matches!(roots, Roots::OnVectors) {
                on_scalars.push(trigger);
            }
        }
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
        let Some(kind) = kind_of(site.node) else { return };
        for trigger in &self.by_kind[kind][usize::from(site.graph.is_on_vectors(site.node))] {
            if is_first_visit || trigger.visits == Visits::All {
                found.push(Candidate { rewrite: trigger.rewrite, is_swapped: false });
            }
        }
    }

    pub fn apply(&self, Candidate { rewrite, is_swapped }: Candidate, site: &mut Site<'_>) {
        count_steps(1);
        let (name, rewrite) = &self.rewrites[rewrite as usize];
        let swapped = if is_swapped { site.node.commuted() } else { None };
        let node = swapped.as_ref().unwrap_or(site.node);
        if site.scope.listener.is_none() {
            return rewrite.apply(&mut site.for_rule(name, node));
        }
        let (start, size) = (Instant::now(), site.graph.size());
        rewrite.apply(&mut site.for_rule(name, node));
        let nodes = size..site.graph.size();
        site.scope.tell(|| Event::Tried { rule: name, time: start.elapsed(), nodes });
    }
}
