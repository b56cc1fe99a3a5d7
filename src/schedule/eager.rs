//! The eager schedule: rules are tried once at each node, as soon as it is added.
//!
//! Operands are added before their users, so a rule sees all the alternatives that the operands had by then.

use egg::Id;

use super::{Budgets, visit};
use crate::egraph::{Graph, View};
use crate::lower::{Lowering, Saturated};
use crate::rewrite::{Candidate, Engine, Event, Limits, Notes, Scope, Visit};
use crate::synthesis::resubstitute::Effort;

/// One instruction may use this part of the base budget, so that the first leaves some for the last.
const BASE_BUDGET_SHARES: usize = 4;

struct Agenda {
    budgets: Budgets,
    /// Nodes that await their visit. The last is next.
    pending: Vec<Id>,
    candidates: Vec<Candidate>,
}

/// An empty graph for the function of `scope`.
pub fn engine_for(scope: Scope<'_>, budgets: Budgets) -> Engine<'_> {
    let instructions = scope.function.code().count();
    let limit =
        2 * (budgets.base_nodes as usize + instructions * (1 + budgets.nodes_per_instruction as usize));
    let effort = if instructions <= budgets.search_size as usize { Effort::THOROUGH } else { Effort::QUICK };
    let notes = Notes::new(scope.function, limit, budgets.matches as usize, effort);
    let view = View::new(budgets.alternatives as usize);
    let graph = Graph::new(scope.function, scope.flow, &scope.env.module.layout, view);
    graph.orders.knowledge.replace(scope.knowledge(instructions <= budgets.search_size as usize));
    Engine { graph, scope, notes, visits: Vec::new() }
}

/// Has the function lowered, and applies the rules to the nodes of each instruction before the next is added.
/// The engine comes back without its graph, for a schedule that goes on.
#[inline(never)]
pub fn lower_eagerly(engine: Engine<'_>, budgets: Budgets) -> (Saturated, Engine<'_>) {
    let Scope { function, flow, .. } = engine.scope;
    let mut lowering = Lowering::new(engine);
    let mut agenda = Agenda { budgets, pending: Vec::new(), candidates: Vec::new() };
    for &block in &flow.dominators.preorder {
        lowering.enter_block(block);
        for &inst in function[block].insts.iter().filter(|&&inst| !function[inst].is_debug()) {
            lowering.add(inst);
            agenda.visit_new_nodes(&mut lowering);
            lowering.conclude(inst);
        }
        lowering.leave_block();
    }
    agenda.visit_new_nodes(&mut lowering);
    lowering.complete_phis();
    while lowering.engine.complete_twin(|engine| agenda.drain(engine)) {}
    lowering.finish()
}

impl Agenda {
    fn visit_new_nodes(&mut self, lowering: &mut Lowering<'_>) {
        let Lowering { engine, new_nodes, .. } = lowering;
        for id in new_nodes.drain(..) {
            self.pending.push(id);
            self.drain(engine);
        }
    }

    /// Applies the rules to the pending nodes, and to all that they add.
    #[inline(never)]
    fn drain(&mut self, engine: &mut Engine<'_>) {
        let Budgets { base_nodes, nodes_per_instruction, .. } = self.budgets;
        let share = base_nodes as usize / BASE_BUDGET_SHARES + nodes_per_instruction as usize;
        // From this size on, only the input's own nodes and casts on them are still visited.
        let allowance = base_nodes as usize + engine.graph.originals() * (1 + nodes_per_instruction as usize);
        let mut own_allowance = engine.graph.size() + share;
        loop {
            // A rule adds operands before their users, and they are visited in that order.
            self.pending.extend(engine.notes.added.drain(..).rev());
            let Some(id) = self.pending.pop() else { return };
            let (size, sinks) = (engine.graph.size(), engine.graph.node(id).sinks());
            let visit = self.visit(engine, id, allowance.min(own_allowance));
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
