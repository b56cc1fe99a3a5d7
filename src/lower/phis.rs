//! Lowers PHIs.

use egg::Id;
use smallvec::SmallVec;

use super::Lowering;
use crate::egraph::{Head, Node, Phi, PhiId, Traits};
use crate::ir::{Constant, Inst, InstId, Value};

/// The instructions of a step that are compared with their classes.
const MAX_LOOK_AHEAD: usize = 24;

impl Lowering<'_> {
    pub(super) fn lower_phi(&mut self, id: InstId) -> Id {
        let inst = &self.function[id];
        let values: SmallVec<[Value; 4]> = self.incoming_values(inst).collect();
        let entering: SmallVec<[Id; 4]> =
            values.iter().filter_map(|&value| self.lowered_class(value)).collect();
        let is_merge =
            inst.blocks.iter().all(|&from| self.flow.cfg.rank(from) < self.flow.cfg.rank(self.block))
                && entering.len() == values.len();
        let is_result_of_edge =
            inst.incoming().any(|(value, from)| value == self.function.terminator(from).into());
        if is_merge
            && !is_result_of_edge
            && inst.flags.is_empty()
            && entering.iter().all(|&class| class == entering[0])
            && !entering.is_empty()
        {
            return entering[0];
        }
        let in_loop = if entering.len() < values.len() { self.facts_in_loop(id) } else { None };
        if let Some(value) = in_loop.and_then(|facts| facts.constant()) {
            return self.graph_mut().add_constant(Constant::int(inst.ty, value));
        }
        let incoming = if is_merge { entering.to_vec() } else { Vec::new() };
        // A twin's incoming value is computed before the terminator of its block.
        let ends_in_pad = |from| self.function[self.function.terminator(from)].is_exception_pad();
        let can_have_twins = !is_result_of_edge
            && inst.flags.is_empty()
            && !inst.blocks.iter().copied().chain([self.block]).any(ends_in_pad);
        let edge_facts = self.facts_on_edges(id, &incoming);
        let on_edges = edge_facts.iter().copied().reduce(|all, next| all.join(&next));
        let plain = Phi::new(id, self.block, self.function, self.flow, self.graph());
        let phi = self.engine.graph.phis.push(Phi {
            weight: self.weights[id],
            is_merge,
            // A join that lacks one of its values is not to pass for a loop.
            second_side: if is_merge == plain.is_merge { plain.second_side } else { 0 },
            has_one_user: self.uses.count(id) == 1,
            can_have_twins,
            incoming,
            entering: entering.clone(),
            edge_facts,
            ..plain
        });
        let class = self.add_original(Node::new(Head::Phi(phi), inst.ty, &[]), self.weights[id]);
        self.graph_mut().note_phi(phi, class);
        let graph = self.graph();
        let traits = entering.iter().map(|&class| graph.class(class).traits & Traits::HINTS).collect();
        let latitude = entering.iter().map(|&class| graph.class(class).latitude).collect();
        let entry_facts = on_edges.or_else(|| {
            entering.iter().map(|&class| *graph.facts(class)).reduce(|all, next| all.join(&next))
        });
        let facts =
            in_loop.or(entry_facts.filter(|_| inst.flags.is_empty() && entering.len() == values.len()));
        let own = self.graph_mut().class_mut(class);
        (own.facts, own.traits, own.latitude) = (facts.unwrap_or(own.facts), traits, latitude);
        own.traits.set(Traits::RELATED | Traits::IN_LOOP, !is_merge);
        if can_have_twins && !entering.is_empty() {
            self.new_nodes.push(class);
        }
        if is_merge && can_have_twins {
            self.offer_select(phi, class);
        }
        class
    }

    /// Nothing arrives from a block that cannot be reached.
    fn incoming_values(&self, phi: &Inst) -> impl Iterator<Item = Value> {
        phi.incoming().map(|(value, from)| {
            if self.flow.cfg.is_reachable(from) { value } else { Constant::poison(phi.ty).into() }
        })
    }

    /// Gives each PHI the incoming values that were not lowered when it was.
    pub fn complete_phis(&mut self) {
        for phi in self.graph().phis.keys().collect::<Vec<PhiId>>() {
            let Phi { inst, is_twin: false, ref incoming, .. } = self.graph().phis[phi] else {
                continue;
            };
            if incoming.is_empty() {
                let values: Vec<Value> = self.incoming_values(&self.function[inst]).collect();
                let incoming = values.iter().map(|&value| self.class_of(value)).collect();
                let mut fuel = MAX_LOOK_AHEAD;
                let is_unrefined = values.iter().all(|&value| self.is_unrefined(value, &mut fuel));
                let own = &mut self.graph_mut().phis[phi];
                (own.incoming, own.is_unrefined) = (incoming, is_unrefined);
            }
        }
    }

    /// Whether the class of `value` is poison and `undef` just where the input's value is. It is not, for instance,
    /// where an `add nsw` has got the class of a duplicate without the flag.
    fn is_unrefined(&self, value: Value, fuel: &mut usize) -> bool {
        let Value::Inst(id) = value else { return true };
        let (graph, Some(class)) = (self.graph(), self.classes[id]) else { return false };
        if *fuel == 0 || graph.class(class).replacement.is_some() {
            return false;
        }
        *fuel -= 1;
        let node = graph.node(class);
        match (node.head, self.function[id].as_pure()) {
            (Head::Fixed(own), None) => own == id,
            (Head::Phi(phi), _) => graph.phis[phi].inst == id,
            (Head::Pure(op), Some(pure)) => {
                // A branch may have decided that it is one of its operands, which may have the same operation.
                let is_operand =
                    |&operand: &Value| operand.as_inst().is_some_and(|it| self.classes[it] == Some(class));
                (pure.op == op || pure.op.commuted() == Some(op))
                    && pure.flags == node.flags
                    && !self.function[id].promises_more()
                    && !pure.operands.iter().any(is_operand)
                    && pure.operands.iter().all(|&operand| self.is_unrefined(operand, fuel))
            }
            _ => false,
        }
    }
}
