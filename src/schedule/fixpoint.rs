//! The fixpoint schedule: match, apply and rebuild, until nothing changes or the nodes are spent.
//!
//! It goes on from the graph that the eager schedule has left. Each iteration matches against the nodes
//! that it began with, so the graph grows breadth first.

use egg::Id;
use serde::Serialize;

use super::news::News;
use super::visit;
use crate::egraph::View;
use crate::rewrite::{Candidate, Engine, Event, Limits, Visit};

/// In one iteration a rule may add one node for so many that the graph has, or [`LEAST_QUOTA`] if that is more.
/// So a rule such as associativity, which could fill the graph alone, leaves room for the others.
const NODES_PER_QUOTA: usize = 4;
const LEAST_QUOTA: usize = 32;

/// For each node of the budget, matching may look at so many alternatives. In a graph whose classes are large, a
/// pattern has many matches that add no node, so the nodes alone bound nothing.
const WORK_PER_NODE: usize = 128;
/// What applying one match counts in those terms.
const WORK_PER_MATCH: usize = 16;

/// The alternatives of one operand that a pattern looks at, and the matches of one rule at one node that are applied.
/// They keep one dense place from taking all the work.
const MAX_ALTERNATIVES: usize = 256;
const MAX_MATCHES: usize = 64;

/// The state of an e-graph after one pass of the rules over it.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Iteration {
    /// The e-nodes.
    pub nodes: usize,
    /// The e-classes.
    pub classes: usize,
    /// The matches that were applied in this pass, with those that added nothing new.
    pub matches: u64,
}

impl Iteration {
    pub(crate) fn after(engine: &mut Engine<'_>) -> Self {
        let matches = std::mem::take(&mut engine.notes.offers);
        engine.graph.stages.push((engine.graph.size(), engine.graph.links.len()));
        Self { nodes: engine.graph.size(), classes: engine.graph.class_count(), matches }
    }
}

pub struct Fixpoint {
    /// See [`WORK_PER_NODE`].
    max_work: usize,
    /// Those of the iterations that are over.
    matches: u64,
    /// The nodes at which rules are to be tried in the next iteration, oldest first.
    agenda: Vec<Id>,
    news: News,
    candidates: Vec<Candidate>,
}

impl Fixpoint {
    /// Lifts the bounds of the eager schedule. The graph may grow to `node_limit`.
    pub fn new(engine: &mut Engine<'_>, node_limit: usize) -> Self {
        engine.graph.view = View::new(MAX_ALTERNATIVES);
        engine.notes.limits &= Limits::SEARCH;
        (engine.notes.node_limit, engine.notes.max_matches) = (node_limit, MAX_MATCHES);
        let mut fixpoint = Self {
            max_work: WORK_PER_NODE * node_limit,
            matches: 0,
            agenda: Vec::new(),
            news: News::default(),
            candidates: Vec::new(),
        };
        fixpoint.plan(engine, Vec::new());
        fixpoint
    }

    /// Tries the rules once more at every node, unheard, and says whether that added nothing.
    pub fn is_reached(engine: &mut Engine<'_>) -> bool {
        engine.scope.listener = None;
        let known = (engine.graph.size(), engine.graph.links.len());
        let mut fixpoint = Self::new(engine, known.0);
        fixpoint.iterate(engine);
        (engine.graph.size(), engine.graph.links.len()) == known && !fixpoint.is_out_of_work(engine)
    }

    /// Whether no rule can add anything.
    pub fn is_saturated(&self) -> bool {
        self.agenda.is_empty()
    }

    /// Whether another iteration may change the graph.
    pub fn can_go_on(&self, engine: &Engine<'_>) -> bool {
        !self.is_saturated() && !engine.notes.limits.contains(Limits::NODES) && !self.is_out_of_work(engine)
    }

    fn is_out_of_work(&self, engine: &Engine<'_>) -> bool {
        engine.graph.view.seen.get() + WORK_PER_MATCH * (self.matches + engine.notes.offers) as usize
            > self.max_work
    }

    pub fn iterate(&mut self, engine: &mut Engine<'_>) -> Iteration {
        let known_nodes = engine.graph.size();
        let mut quotas = vec![LEAST_QUOTA.max(known_nodes / NODES_PER_QUOTA); engine.scope.registry.count()];
        engine.graph.view.horizon = known_nodes;
        let mut unfinished = std::mem::take(&mut self.agenda);
        unfinished.retain(|&id| !self.visit(engine, id, &mut quotas));
        engine.graph.view.horizon = usize::MAX;
        while engine.complete_twin(|_| {}) {}
        for id in std::mem::take(&mut engine.notes.added) {
            engine.set_visit(id, Visit::Awaited);
        }
        self.plan(engine, unfinished);
        self.matches += engine.notes.offers;
        Iteration::after(engine)
    }

    /// Tries the rules at one node. Returns false if one of them has to wait for the next iteration.
    fn visit(&mut self, engine: &mut Engine<'_>, id: Id, quotas: &mut [usize]) -> bool {
        if self.is_out_of_work(engine) {
            engine.notes.limits |= Limits::MATCHES;
            engine.scope.tell(|| Event::Starved(id, Limits::MATCHES));
            return false;
        }
        let Some(node) = visit::prepare(engine, id) else {
            engine.set_visit(id, Visit::Done);
            return true;
        };
        let is_first = engine.visit_of(id) == Some(Visit::Awaited);
        let mut site = engine.site(id, &node);
        let scope = site.scope;
        if !site.can_afford(0) {
            scope.tell(|| Event::Starved(id, Limits::NODES));
            return false;
        }
        let mut is_complete = true;
        scope.registry.candidates(&mut site, is_first, &mut self.candidates);
        for candidate in self.candidates.drain(..) {
            let (quota, size) = (&mut quotas[candidate.rewrite as usize], site.graph.size());
            if *quota == 0 && scope.registry.is_tried_again(candidate) {
                is_complete = false;
                continue;
            }
            scope.registry.apply(candidate, &mut site);
            *quota = quota.saturating_sub(site.graph.size() - size);
            if site.is_replaced() || !site.can_afford(0) {
                break;
            }
        }
        engine.set_visit(id, Visit::Done);
        is_complete
    }

    /// Finds the nodes for the next iteration: those that are `due` anyway, and those that may have new matches.
    fn plan(&mut self, engine: &mut Engine<'_>, mut due: Vec<Id>) {
        due.extend(self.news.take(&mut engine.graph, engine.scope.registry.reach()));
        due.sort_unstable();
        due.dedup();
        due.retain(|&id| engine.visit_of(id).is_some() && engine.graph.is_live(id));
        self.agenda = due;
    }
}
