//! A function as a graph with one node for each instruction, in which nothing is folded or shared.

use std::borrow::Cow;

use cranelift_entity::{EntitySet, SecondaryMap};
use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::known::KnownFacts;
use crate::cost::FlowAnalysis;
use crate::driver::Context;
use crate::egraph::{Graph, Head, Node, Phi, Relation, Traits, View};
use crate::ir::{BlockId, Effects, Function, InstId, IntOp, Kind, Op, POISONING_METADATA, Type, Value};
use crate::rewrite::Scope;

/// The operations near a root whose operands get the facts of the branches above.
const MAX_USERS: usize = 64;

/// The instructions that a walk in dominance order has passed so far.
pub struct Written<'a> {
    pub function: Cow<'a, Function>,
    pub context: Context<'a>,
    analysis: &'a FlowAnalysis,
    /// Of the input. Only a guard asks for facts.
    known: Option<KnownFacts<'a>>,
    pub graph: Graph,
    nodes: FxHashMap<Value, Id>,
    values: FxHashMap<Id, Value>,
    pub uses: SecondaryMap<InstId, u32>,
    /// The operations that are new, or are computed from one that was rewritten. `known` is not about those.
    pub changed: EntitySet<InstId>,
    /// The state of memory after the last instruction: a plain store, or a leaf.
    pub memory: Id,
    memory_at_end: SecondaryMap<BlockId, Option<Id>>,
    /// The states that something may have read, or at which the run may have left the block.
    pub observed: FxHashSet<Id>,
}

impl<'a> Written<'a> {
    pub fn new(
        function: &'a Function,
        analysis: &'a FlowAnalysis,
        context: Context<'a>,
        has_facts: bool,
    ) -> Self {
        Self {
            function: Cow::Borrowed(function),
            context,
            analysis,
            known: has_facts.then(|| KnownFacts::new(function, analysis, context)),
            graph: Graph::new(function, &analysis.flow, &context.module.layout, View::new(usize::MAX)),
            nodes: FxHashMap::default(),
            values: FxHashMap::default(),
            uses: function.use_counts(),
            changed: EntitySet::new(),
            memory: Id::default(),
            memory_at_end: SecondaryMap::new(),
            observed: FxHashSet::default(),
        }
    }

    /// Calls `visit` with each instruction once it is added: dominators first, and then what cannot be reached.
    pub fn walk(&mut self, mut visit: impl FnMut(&mut Self, BlockId, InstId)) {
        let cfg = &self.analysis.flow.cfg;
        let unreachable = self.function.layout.iter().filter(|&&block| !cfg.is_reachable(block));
        for block in Vec::from_iter(cfg.order.iter().chain(unreachable).copied()) {
            let inherited =
                if let &[only] = cfg.predecessors(block) { self.memory_at_end[only] } else { None };
            self.memory = inherited.unwrap_or_else(|| self.unknown_memory());
            for inst in self.function[block].insts.clone() {
                if !self.function[inst].is_debug() {
                    visit(self, block, inst);
                }
            }
            self.memory_at_end[block] = Some(self.memory);
        }
    }

    fn unknown_memory(&mut self) -> Id {
        self.graph.add(Node::new(Head::Memory(self.graph.size() as u32), Type::void(), &[]))
    }

    /// Adds the next instruction of the walk. Returns the nodes at which a pattern may start.
    pub fn add_next(&mut self, id: InstId) -> SmallVec<[Id; 2]> {
        let effects = Effects::of(&self.function[id], self.context.module);
        let roots = self.add(id, self.memory);
        match roots.first() {
            Some(&store) if matches!(self.function[id].kind, Kind::Store(_)) => self.memory = store,
            _ if effects == Effects::default() => {}
            _ => {
                self.observed.insert(self.memory);
                if !effects.writes.is_empty() {
                    self.memory = self.unknown_memory();
                }
            }
        }
        roots
    }

    /// Adds an instruction that finds `memory` as it is.
    pub fn add(&mut self, id: InstId, memory: Id) -> SmallVec<[Id; 2]> {
        let (inst, module) = (&self.function[id], self.context.module);
        let is_operation = |pure: &crate::ir::Pure<'_>| {
            inst.may_move(&self.function, module)
                && (inst.call().is_none() || pure.is_well_typed(inst.ty, &self.function))
        };
        let (mut node, operands) = match (inst.as_pure().filter(is_operation), self.alignment_of(id)) {
            // The site keeps two instructions apart that compute the same.
            (Some(pure), _) => (
                Node { site: Some(id), ..Node::pure(pure.op, inst.ty, &[]).with_flags(pure.flags) },
                pure.operands,
            ),
            (None, Some(align)) => {
                self.graph.accesses[id] = Some((memory, align.ilog2() as u8));
                let head = if inst.ty.is_void() { Head::Store(id) } else { Head::Fixed(id) };
                (Node::new(head, inst.ty, &[]), &inst.operands[..])
            }
            (None, None) => return SmallVec::new(),
        };
        for operand in SmallVec::<[Value; 4]>::from_slice(operands) {
            node.args.push(self.node_of(operand));
        }
        let root = self.insert(id.into(), node);
        [root].into_iter().chain(self.add_overflow_bit(id, root)).collect()
    }

    /// Adds a PHI as more than a leaf, if a run can come there. [`Self::complete_phis`] has to follow the walk.
    pub fn add_phi(&mut self, inst: InstId, block: BlockId) -> Option<Id> {
        let flow = &self.analysis.flow;
        if !flow.cfg.is_reachable(block) {
            return None;
        }
        let phi = Phi { is_unrefined: true, ..Phi::new(inst, block, &self.function, flow, &self.graph) };
        let phi = self.graph.phis.push(phi);
        let class = self.insert(inst.into(), Node::new(Head::Phi(phi), self.function[inst].ty, &[]));
        self.graph.note_phi(phi, class);
        Some(class)
    }

    pub fn complete_phis(&mut self) {
        for phi in self.graph.phis.keys() {
            let operands = self.function[self.graph.phis[phi].inst].operands.clone();
            self.graph.phis[phi].incoming =
                operands.into_iter().map(|operand| self.node_of(operand)).collect();
        }
    }

    /// Of a load or store that a pattern may match.
    fn alignment_of(&self, id: InstId) -> Option<u64> {
        let inst = &self.function[id];
        let (access, ty) = match inst.kind {
            Kind::Load(access) => (access, inst.ty),
            Kind::Store(access) => (access, self.function.type_of(inst.operands[0])),
            _ => return None,
        };
        let mut metadata = inst.metadata_on_loaded_value();
        if !access.is_plain()
            || !metadata.all(|attachment| POISONING_METADATA.contains(&attachment.kind.as_str()))
        {
            return None;
        }
        access.align.or_else(|| self.context.module.alignment_of(ty)).filter(|align| align.is_power_of_two())
    }

    /// The second field of an `llvm.*.with.overflow` is an operation of its own to a rule.
    fn add_overflow_bit(&mut self, id: InstId, field: Id) -> Option<Id> {
        let node = self.graph.node(field);
        let Op::ExtractValue(path) = node.op()? else { return None };
        let pair = self.graph.node(node.args[0]);
        let (Op::WithOverflow(arithmetic), [1]) = (pair.op()?, &path[..]) else { return None };
        let bit = Node { site: Some(id), ..Node::int(IntOp::Overflows(arithmetic), node.ty, &pair.args) };
        let bit = self.graph.add_original(bit, 1).0;
        self.graph.link("", field, bit, Relation::Equal);
        self.values.insert(bit, id.into());
        Some(bit)
    }

    /// A value that has no node yet is a leaf.
    pub fn node_of(&mut self, value: Value) -> Id {
        let head = match value {
            _ if let Some(&id) = self.nodes.get(&value) => return id,
            Value::Constant(constant) => {
                let id = self.graph.add_constant(constant);
                self.values.insert(id, value);
                return id;
            }
            Value::Argument(index) => Head::Argument(index),
            Value::Inst(inst) => Head::Fixed(inst),
        };
        self.insert(value, Node::new(head, self.function.type_of(value), &[]))
    }

    /// The node of a value that has been added.
    pub fn known_node(&self, value: Value) -> Option<Id> {
        self.nodes.get(&value).copied()
    }

    /// What a node stands for. A state of memory that is no store has no value.
    pub fn value_of(&self, node: Id) -> Option<Value> {
        self.values.get(&node).copied()
    }

    fn insert(&mut self, value: Value, node: Node) -> Id {
        let (id, _) = self.graph.add_original(node, 1);
        let is_changed = self.is_changed(value);
        let class = self.graph.class_mut(id);
        if let Some(known) = self.known.as_ref().filter(|_| !is_changed) {
            class.facts = class.facts.meet(&known.as_written(value, None));
            class.traits.set(Traits::NONNULL, known.is_nonnull(value));
        }
        if self.context.options.assume_noundef {
            class.facts = class.facts.assume_noundef();
        }
        self.nodes.insert(value, id);
        self.values.insert(id, value);
        self.count_uses(value, 0);
        id
    }

    pub fn is_changed(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| self.changed.contains(inst))
    }

    /// Notes that `value` has so many more uses.
    pub fn count_uses(&mut self, value: Value, more: i64) {
        let Value::Inst(inst) = value else { return };
        self.uses[inst] = u32::try_from(i64::from(self.uses[inst]) + more).unwrap_or(0);
        if let Some(&id) = self.nodes.get(&value) {
            self.graph.class_mut(id).traits.set(Traits::SHARED, self.uses[inst] > 1);
        }
    }

    pub fn scope(&self) -> Scope<'_> {
        let FlowAnalysis { flow, frequencies, .. } = self.analysis;
        let (function, env, registry) = (&*self.function, self.context.env(), self.context.registry);
        Scope { function, flow, frequencies, assumes_noundef: false, env, registry, listener: None }
    }

    /// Calls `look` while the operands near `root` have what the branches above it tell of them. A pattern of `size`
    /// terms reaches no further down than so many levels.
    pub fn with_facts_at<T>(&mut self, root: InstId, size: usize, look: impl FnOnce(&Self) -> T) -> T {
        let Some(known) = &self.known else { return look(self) };
        let (mut users, mut uses, mut next) = (vec![(root, 1)], Vec::new(), 0);
        while let Some(&(user, depth)) = users.get(next).filter(|_| next < MAX_USERS) {
            for &operand in self.function[user].as_pure().map_or(&[][..], |pure| pure.operands) {
                let Some(&id) = self.nodes.get(&operand) else { continue };
                if !self.is_changed(operand) {
                    uses.push((user, operand, id));
                }
                users.extend(operand.as_inst().filter(|_| depth + 1 < size).map(|inst| (inst, depth + 1)));
            }
            next += 1;
        }
        let mut earlier = Vec::new();
        for &(user, operand, id) in &uses {
            let facts = &mut self.graph.class_mut(id).facts;
            earlier.push((id, std::mem::replace(facts, facts.meet(&known.as_written(operand, Some(user))))));
        }
        let answer = look(self);
        earlier.into_iter().rev().for_each(|(id, facts)| self.graph.class_mut(id).facts = facts);
        answer
    }
}
