//! The eager schedule: rules are tried once at each node, as soon as it is added.
//!
//! Operands are added before their users, so a rule sees all the alternatives that the operands had by then.

use egg::Id;

use super::{Budgets, Engine, visit};
use crate::egraph::{Graph, Head, Node};
use crate::rewrite::native::twins::Recipe;
use crate::rewrite::{Candidate, Event, Exhausted, Notes, Scope};
use crate::synthesis::resubstitute::{Effort, Failures};

/// One instruction may use this part of the base budget, so that the first leaves some for the last.
const BASE_BUDGET_SHARES: usize = 4;

pub struct Eager<'a> {
    pub engine: Engine<'a>,
    budgets: Budgets,
    /// Nodes that await their visit. The last is next.
    pending: Vec<Id>,
    candidates: Vec<Candidate>,
    /// The size of the graph at which only the input's own nodes, and casts on them, are still visited.
    allowance: usize,
}

impl<'a> Eager<'a> {
    pub fn new(scope: Scope<'a>, budgets: Budgets, instructions: usize, failures: Failures) -> Self {
        let base = budgets.base_nodes as usize;
        let limit = 2 * (base + instructions * (1 + budgets.nodes_per_instruction as usize));
        let effort = Effort::new(budgets.search_size, instructions, scope.function.layout.len());
        let notes = Notes::new(scope.function, limit, effort, failures);
        let engine = Engine { graph: Graph::with_capacity(3 * instructions), scope, notes };
        Self { engine, budgets, pending: Vec::new(), candidates: Vec::new(), allowance: base }
    }

    /// Adds a node of the input that is computed `weight` times, and applies the rules to it.
    pub fn add_original(&mut self, node: Node, weight: u32) -> Id {
        self.allowance += 1 + self.budgets.nodes_per_instruction as usize;
        let has_rules =
            matches!(node.head, Head::Pure(_) | Head::Switch(_) | Head::Branch { .. } | Head::Read);
        let (id, is_first) = self.engine.graph.add_original(node, weight);
        if has_rules && is_first {
            self.rewrite(id);
        }
        id
    }

    /// Applies the rules to a node, and to all that they add.
    pub fn rewrite(&mut self, id: Id) {
        self.pending.push(id);
        self.drain();
    }

    /// Makes the incoming values of each twin. Call it when all PHIs of the input have theirs.
    pub fn complete_twins(&mut self) {
        while let Some(Recipe { twin, class, of, operation }) = self.engine.notes.twins.next_unfinished() {
            for value in self.engine.graph.phis[of].incoming.clone() {
                let mut node = operation.clone();
                node.args[0] = self.engine.graph.resolve(value);
                let incoming = self.engine.site(class, &operation).add(node);
                self.drain();
                self.engine.graph.phis[twin].incoming.push(incoming);
            }
        }
    }

    fn drain(&mut self) {
        let Budgets { base_nodes, nodes_per_instruction, .. } = self.budgets;
        let share = base_nodes as usize / BASE_BUDGET_SHARES + nodes_per_instruction as usize;
        let allowance = self.allowance.min(self.engine.graph.size() + share);
        loop {
            // A rule adds operands before their users, and they are visited in that order.
            self.pending.extend(self.engine.notes.added.drain(..).rev());
            let Some(id) = self.pending.pop() else { return };
            self.visit(id, allowance);
        }
    }

    fn visit(&mut self, id: Id, allowance: usize) {
        let Some(node) = visit::prepare(&mut self.engine, id) else { return };
        let mut site = self.engine.site(id, &node);
        let (depth, scope) = (site.graph.depth(id), site.scope);
        let spent = if !site.can_afford(0) {
            Some(Exhausted::Nodes)
        } else if depth > self.budgets.rule_depth {
            Some(Exhausted::RuleDepth)
        } else {
            (depth > u8::from(node.sinks()) && site.graph.size() > allowance).then_some(Exhausted::Nodes)
        };
        if let Some(budget) = spent {
            site.notes.exhausted = site.notes.exhausted.max(spent);
            return scope.tell(|| Event::Starved(id, budget));
        }
        scope.registry.candidates(&site, &mut self.candidates);
        for candidate in self.candidates.drain(..) {
            scope.registry.apply(candidate, &mut site);
            if site.is_replaced() || !site.can_afford(0) {
                break;
            }
        }
    }
}
