//! A function as a graph with one node for each instruction, in which nothing is folded, shared or rewritten.

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::corpus::known::KnownFacts;
use crate::cost::FlowAnalysis;
use crate::driver::Context;
use crate::egraph::{Graph, Head, Node, Phi, Traits, View};
use crate::ir::{Function, InstId, Value};
use crate::rewrite::{LiteralMatcher, Scope};
use crate::rules::Rule;

/// The instructions at which the pattern of `rule` matches. `context` has the options of
/// [`crate::corpus::known::only_learning`].
pub fn matches(rule: &Rule, function: &Function, context: Context<'_>) -> Vec<InstId> {
    let analysis = &FlowAnalysis::new(function, context.cost, context.module);
    let FlowAnalysis { flow, frequencies, .. } = analysis;
    let known = (!rule.guards.is_empty()).then(|| KnownFacts::new(function, analysis, context));
    let graph = Graph::new(function, flow, &context.module.layout, View::new(usize::MAX));
    let mut written = Written { function, known, graph, nodes: FxHashMap::default() };
    let unreachable = function.layout.iter().filter(|&&block| !flow.cfg.is_reachable(block));
    let uses = function.use_counts();
    for &block in flow.cfg.order.iter().chain(unreachable) {
        for &inst in &function[block].insts {
            if function[inst].is_phi() && flow.cfg.is_reachable(block) {
                written.add_phi(Phi::new(inst, block, function, flow, &written.graph));
            }
            written.add_operation(inst, uses[inst] > 1);
        }
    }
    written.complete_phis();
    let (env, registry) = (context.env(), context.registry);
    let scope = Scope { function, flow, frequencies, assumes_noundef: false, env, registry, listener: None };
    let mirrored = rule.reverse.as_deref().filter(|_| rule.phi_kind().is_some());
    let mut matchers: Vec<_> = [rule].into_iter().chain(mirrored).map(LiteralMatcher::new).collect();
    let size = rule.parts(rule.pattern).len();
    let is_site = |&inst: &InstId| {
        let root = written
            .nodes
            .get(&inst.into())
            .copied()
            .filter(|_| function[inst].as_pure().is_some() || function[inst].is_phi());
        root.is_some_and(|root| {
            written.with_facts_at(inst, size, |graph| {
                matchers.iter_mut().any(|it| it.matches(graph, &scope, root))
            })
        })
    };
    function.code().map(|(_, inst)| inst).filter(is_site).collect()
}

struct Written<'a> {
    function: &'a Function,
    /// Only a guard asks for facts.
    known: Option<KnownFacts<'a>>,
    graph: Graph,
    nodes: FxHashMap<Value, Id>,
}

impl Written<'_> {
    fn add_operation(&mut self, id: InstId, is_shared: bool) {
        let (function, inst) = (self.function, &self.function[id]);
        let is_call = inst.call().is_some();
        let node = match inst.as_pure().filter(|pure| !is_call || pure.is_well_typed(inst.ty, function)) {
            Some(pure) => {
                let args: SmallVec<[_; 4]> =
                    pure.operands.iter().map(|&operand| self.operand(operand)).collect();
                // The site keeps two instructions apart that compute the same.
                let node =
                    Node { site: Some(id), ..Node::pure(pure.op, inst.ty, &args).with_flags(pure.flags) };
                self.add(id.into(), node)
            }
            None if inst.ty.is_void() => return,
            None => self.operand(id.into()),
        };
        self.graph.class_mut(node).traits.set(Traits::SHARED, is_shared);
    }

    fn add_phi(&mut self, phi: Phi) {
        let inst = phi.inst;
        let phi = self.graph.phis.push(Phi { is_unrefined: true, ..phi });
        let class = self.add(inst.into(), Node::new(Head::Phi(phi), self.function[inst].ty, &[]));
        self.graph.note_phi(phi, class);
    }

    fn complete_phis(&mut self) {
        for phi in self.graph.phis.keys() {
            let operands = self.function[self.graph.phis[phi].inst].operands.iter();
            self.graph.phis[phi].incoming = operands.map(|&operand| self.operand(operand)).collect();
        }
    }

    /// A value that has no node yet is a leaf.
    fn operand(&mut self, value: Value) -> Id {
        let head = match value {
            _ if let Some(&id) = self.nodes.get(&value) => return id,
            Value::Constant(constant) => return self.graph.add_constant(constant),
            Value::Argument(index) => Head::Argument(index),
            Value::Inst(inst) => Head::Fixed(inst),
        };
        self.add(value, Node::new(head, self.function.type_of(value), &[]))
    }

    fn add(&mut self, value: Value, node: Node) -> Id {
        let (id, _) = self.graph.add_original(node, 1);
        if let Some(known) = &self.known {
            let class = self.graph.class_mut(id);
            class.facts = class.facts.meet(&known.of(value));
            class.traits.set(Traits::NONNULL, known.is_nonnull(value));
        }
        self.nodes.insert(value, id);
        id
    }

    /// Calls `look` while the operands near `root` have what the branches above it tell of them. A pattern of `size`
    /// terms reaches no further down than so many levels.
    fn with_facts_at(&mut self, root: InstId, size: usize, look: impl FnOnce(&Graph) -> bool) -> bool {
        const MAX_USERS: usize = 64;
        let Some(known) = &self.known else { return look(&self.graph) };
        let (mut users, mut earlier, mut next) = (vec![(root, 1)], Vec::new(), 0);
        while let Some(&(user, depth)) = users.get(next).filter(|_| next < MAX_USERS) {
            for &operand in self.function[user].as_pure().map_or(&[][..], |pure| pure.operands) {
                let Some(&id) = self.nodes.get(&operand) else { continue };
                let facts = &mut self.graph.class_mut(id).facts;
                earlier.push((id, std::mem::replace(facts, facts.meet(&known.at(user, operand)))));
                users.extend(operand.as_inst().filter(|_| depth + 1 < size).map(|inst| (inst, depth + 1)));
            }
            next += 1;
        }
        let answer = look(&self.graph);
        earlier.into_iter().rev().for_each(|(id, facts)| self.graph.class_mut(id).facts = facts);
        answer
    }
}
