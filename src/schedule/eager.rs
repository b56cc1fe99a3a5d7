//! The eager schedule: rules are tried once at each node, as soon as it is added.
//!
//! Operands are added before their users, so a rule sees all the alternatives that the operands had by then.

use egg::Id;

use super::{Budgets, Engine, Visit, visit};
use crate::egraph::{Graph, Head, Node, View};
use crate::rewrite::{Candidate, Event, Limits, Notes, Scope};
use crate::synthesis::resubstitute::Effort;

/// One instruction may use this part of the base budget, so that the first leaves some for the last.
const BASE_BUDGET_SHARES: usize = 4;

pub struct Eager<'a> {
    pub engine: Engine<'a>,
    agenda: Agenda,
}

struct Agenda {
    budgets: Budgets,
    /// Nodes that await their visit. The last is next.
    pending: Vec<Id>,
    candidates: Vec<Candidate>,
    /// The size of the graph at which only the input's own nodes, and casts on them, are still visited.
    allowance: usize,
}

impl<'a> Eager<'a> {
    pub fn new(scope: Scope<'a>, budgets: Budgets) -> Self {
        let instructions = scope.function.code().count();
        let base = budgets.base_nodes as usize;
        let limit = 2 * (base + instructions * (1 + budgets.nodes_per_instruction as usize));
        let effort =
            if instructions <= budgets.search_size as usize { Effort::THOROUGH } else { Effort::QUICK };
        let notes = Notes::new(scope.function, limit, budgets.matches as usize, effort);
        let view = View::new(budgets.alternatives as usize);
        let graph = Graph::new(scope.function, scope.flow, &scope.env.module.layout, view);
        let agenda = Agenda { budgets, pending: Vec::new(), candidates: Vec::new(), allowance: base };
        Self { engine: Engine { graph, scope, notes, visits: Vec::new() }, agenda }
    }

    /// Adds a node of the input that is computed `weight` times, and applies the rules to it.
    pub fn add_original(&mut self, node: Node, weight: u32) -> Id {
        self.agenda.allowance += 1 + self.agenda.budgets.nodes_per_instruction as usize;
        let has_rules =
            matches!(node.head, Head::Pure(_) | Head::Switch(_) | Head::Branch { .. } | Head::Read);
        let graph = &mut self.engine.graph;
        let (id, is_first) = graph.add_original(node, weight);
        if self.engine.scope.assumes_noundef {
            for value in graph.node(id).args.clone().into_iter().chain([id]) {
                let class = graph.class_mut(value);
                class.facts =
                    if class.constant.is_some() { class.facts } else { class.facts.assume_noundef() };
            }
        }
        if has_rules && is_first {
            self.rewrite(id);
        }
        id
    }

    /// Applies the rules to a node, and to all that they add.
    pub fn rewrite(&mut self, id: Id) {
        self.agenda.pending.push(id);
        self.agenda.drain(&mut self.engine);
    }

    /// Makes the incoming values of each twin. Call it when all PHIs of the input have theirs.
    pub fn complete_twins(&mut self) {
        while self.engine.complete_twin(|engine| self.agenda.drain(engine)) {}
    }
}

impl Agenda {
    fn drain(&mut self, engine: &mut Engine<'_>) {
        let Budgets { base_nodes, nodes_per_instruction, .. } = self.budgets;
        let share = base_nodes as usize / BASE_BUDGET_SHARES + nodes_per_instruction as usize;
        let mut own_allowance = engine.graph.size() + share;
        loop {
            // A rule adds operands before their users, and they are visited in that order.
            self.pending.extend(engine.notes.added.drain(..).rev());
            let Some(id) = self.pending.pop() else { return };
            let (size, sinks) = (engine.graph.size(), engine.graph.node(id).sinks());
            let visit = self.visit(engine, id, self.allowance.min(own_allowance));
            // A cast may sink through any number of instructions, and what it leaves at each is still worth a visit.
            if sinks {
                own_allowance += engine.graph.size() - size;
            }
            engine.set_visit(id, visit);
        }
    }

    fn visit(&mut self, engine: &mut Engine<'_>, id: Id, allowance: usize) -> Visit {
        let Some(node) = visit::prepare(engine, id) else { return Visit::Done };
        let mut site = engine.site(id, &node);
        let (depth, scope) = (site.graph.depth(id), site.scope);
        let spent = if !site.can_afford(0) {
            Some(Limits::NODES)
        } else if depth > self.budgets.rule_depth {
            Some(Limits::RULE_DEPTH)
        } else {
            (depth > u8::from(node.sinks()) && site.graph.size() > allowance).then_some(Limits::NODES)
        };
        if let Some(limit) = spent {
            site.notes.limits |= limit;
            scope.tell(|| Event::Starved(id, limit));
            return Visit::Awaited;
        }
        scope.registry.candidates(&mut site, true, &mut self.candidates);
        for candidate in self.candidates.drain(..) {
            scope.registry.apply(candidate, &mut site);
            if site.is_replaced() || !site.can_afford(0) {
                break;
            }
        }
        Visit::Done
    }
}
