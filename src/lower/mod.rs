//! Lowers a function into an e-graph, in one walk in dominance order that also shares duplicates and reuses loads.
//!
//! The caller drives the walk, and may apply rules to the nodes of each instruction before it adds the next.

mod accesses;
mod allocas;
mod edges;
mod floats;
mod leaves;
mod loads;
mod memory;
mod operations;
mod phis;
mod region;
mod roots;
mod scoped;
mod settle;
mod sources;
mod uses;

use cranelift_entity::SecondaryMap;
use egg::Id;
use rustc_hash::FxHashMap;

use self::allocas::Copies;
use self::memory::Memory;
use self::operations::{CallKey, Computed, OperationKey};
use self::region::Region;
use self::scoped::ScopedMap;
use self::uses::Uses;
use crate::analysis::Facts;
use crate::cost::Frequencies;
use crate::egraph::{Graph, Head, Node, PhiId, Traits};
use crate::ir::{
    AllocaUses, BlockId, Constant, ControlFlow, Effects, Function, InstId, Kind, Module, StateBuilder,
    Storage, Symbol, Value, filled_map,
};
use crate::rewrite::{Engine, Scope};
use crate::rules::Native;

/// The instructions that dominate a place in a large function.
const USUAL_SCOPE: usize = 400;

/// A function's e-graph, and where its skeleton uses it.
pub struct Saturated {
    pub graph: Graph,
    /// The class of each instruction's result. An essential one has a class only if a node needs it.
    pub classes: SecondaryMap<InstId, Option<Id>>,
    pub roots: Vec<Root>,
    pub roles: SecondaryMap<InstId, Role>,
    /// Whether some alloca copies a constant.
    pub has_copies: bool,
    /// The globals that have to be aligned to so many bytes before their copies are forwarded.
    pub raised_alignments: Vec<(Symbol, u64)>,
    /// The switches with cases that cannot be taken, each with the indices of their edges.
    pub dead_cases: Vec<(InstId, Vec<usize>)>,
}

/// An operand of an instruction that is essential or serves an alloca.
#[derive(Clone, Copy)]
pub struct Root {
    pub inst: InstId,
    pub operand: usize,
    pub class: Id,
}

/// What decides whether an instruction stays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It has an effect, or cannot be reached.
    #[default]
    Essential,
    /// It stays if extraction chooses its node.
    Value,
    /// It fills this alloca or marks its lifetime, and stays if that does.
    Serves(InstId),
    /// It is known to do nothing.
    Idle,
}

/// The edges by which a block may be left, as far as the walk knows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exits {
    Any,
    /// Its branch is decided.
    Only(BlockId),
    /// Only decided branches lead to it, by the edges that they do not take.
    None,
}

/// What is left to do for an instruction once the rules have seen its nodes.
enum Afterwards {
    /// See [`Lowering::add_promising`].
    Promising,
    /// See [`Lowering::prefer_forwarded`].
    Forwarded(Id),
    /// See [`Lowering::price_with_branch`].
    Select(PhiId, Id),
}

pub struct Lowering<'a> {
    pub engine: Engine<'a>,
    /// The nodes at which rules may apply, operands first. The caller takes them.
    pub new_nodes: Vec<Id>,
    afterwards: Option<Afterwards>,
    copies: Copies,
    function: &'a Function,
    module: &'a Module,
    flow: &'a ControlFlow,
    effects: SecondaryMap<InstId, Effects>,
    uses: Uses,
    frequencies: &'a Frequencies,
    /// How often each lowered instruction is taken to run.
    weights: SecondaryMap<InstId, u32>,
    classes: SecondaryMap<InstId, Option<Id>>,
    /// The block of each instruction that is lowered.
    homes: SecondaryMap<InstId, Option<BlockId>>,
    /// What is known of a PHI's operand on the edge from a block, where that is more than its class knows.
    edge_facts: FxHashMap<(InstId, BlockId), Facts>,
    dead_cases: Vec<(InstId, Vec<usize>)>,
    arguments: Vec<Option<Id>>,
    roots: Vec<Root>,
    roles: SecondaryMap<InstId, Role>,
    /// What the dominating instructions compute.
    computed: ScopedMap<OperationKey, Computed>,
    /// The dominating calls without effects.
    calls: ScopedMap<CallKey, InstId>,
    region: Region,
    /// What the users of an instruction get in place of its class. See [`settle`].
    settled: SecondaryMap<InstId, Option<Id>>,
    /// The same by the classes of the dominating instructions.
    settled_classes: ScopedMap<Id, Id>,
    memory: Memory<'a>,
    block: BlockId,
    /// The depth of each block so far in the dominator tree.
    depths: SecondaryMap<BlockId, usize>,
    exits: SecondaryMap<BlockId, Exits>,
}

impl<'a> Lowering<'a> {
    pub fn new(engine: Engine<'a>) -> Self {
        let scope = engine.scope;
        let Scope { function, flow, env, .. } = scope;
        let count = function.insts.len();
        let mut effects = filled_map(count, Effects::default());
        function.body().for_each(|(_, inst)| effects[inst] = Effects::of(&function[inst], env.module));
        let (allocas, mut builder) =
            (AllocaUses::find(function, env.module), StateBuilder::new(function, env.module, flow));
        builder.add_allocas(allocas.iter());
        builder.add_shared(|inst| effects[inst], |_| false);
        builder.add_hidden(|inst| effects[inst]);
        Self {
            engine,
            new_nodes: Vec::new(),
            afterwards: None,
            copies: Copies::find(scope, &allocas),
            function,
            module: env.module,
            flow,
            memory: Memory::new(function, env.module, builder.states),
            effects,
            uses: Uses::new(function),
            frequencies: scope.frequencies,
            weights: filled_map(count, 1),
            classes: filled_map(count, None),
            homes: filled_map(count, None),
            edge_facts: FxHashMap::default(),
            dead_cases: Vec::new(),
            arguments: vec![None; function.parameters.len()],
            roots: Vec::with_capacity(count / 2),
            roles: filled_map(count, Role::default()),
            computed: ScopedMap::with_capacity(count.min(USUAL_SCOPE) / 2),
            calls: ScopedMap::default(),
            region: Region::default(),
            settled: SecondaryMap::new(),
            settled_classes: ScopedMap::default(),
            block: function.entry(),
            depths: filled_map(function.blocks.len(), 0),
            exits: filled_map(function.blocks.len(), Exits::Any),
        }
    }

    /// Blocks have to come in the preorder of the dominator tree.
    pub fn enter_block(&mut self, block: BlockId) {
        let depth = self.flow.dominators.parent(block).map_or(0, |parent| self.depths[parent] + 1);
        (self.block, self.depths[block]) = (block, depth);
        let may_arrive = |&from: &BlockId| {
            let is_open = self.exits[from] == Exits::Any || self.exits[from] == Exits::Only(block);
            is_open && !self.flow.dominators.dominates(block, from)
        };
        if depth > 0 && !self.flow.cfg.predecessors(block).iter().any(may_arrive) {
            self.exits[block] = Exits::None;
        }
        self.computed.enter(depth);
        self.calls.enter(depth);
        self.settled_classes.enter(depth);
        self.enter_region(depth);
        self.memory.contents.enter(depth);
    }

    /// Adds the nodes of the next instruction of the block.
    pub fn add(&mut self, inst: InstId) {
        self.engine.notes.inst = inst;
        self.weights[inst] = self.frequencies.of(self.block);
        if self.effects[inst].is_essential {
            self.lower_essential(inst);
        } else {
            self.classes[inst] = Some(self.lower_value(inst));
            self.roles[inst] = Role::Value;
        }
        self.homes[inst] = Some(self.block);
        self.note_access(inst);
        // The clean-up will remove this block, so rules would work here in vain.
        if self.exits[self.block] == Exits::None {
            self.new_nodes.clear();
        }
    }

    /// Does for `inst` what depends on the alternatives that it has got.
    pub fn conclude(&mut self, inst: InstId) {
        let (Role::Value, Some(mut class)) = (self.roles[inst], self.classes[inst]) else { return };
        match self.afterwards.take() {
            Some(Afterwards::Promising) => class = self.add_promising(inst, class),
            Some(Afterwards::Forwarded(other)) => self.prefer_forwarded(class, other),
            Some(Afterwards::Select(phi, select)) => self.price_with_branch(phi, select),
            None => {}
        }
        self.classes[inst] = Some(class);
        self.note_reuse(inst, class);
        if self.copies.points_into_copy(inst) {
            self.note_copy(inst, self.graph().resolve(class));
        }
        self.engine.graph.add_uses(class, self.uses.count(inst), self.uses.is_wide(inst));
        self.settle_if_shared(inst, class);
    }

    pub fn leave_block(&mut self) {
        self.note_edges(self.depths[self.block]);
    }

    /// The engine comes back without its graph.
    pub fn finish(self) -> (Saturated, Engine<'a>) {
        let Self { mut engine, copies, classes, roots, roles, dead_cases, .. } = self;
        let (graph, has_copies) = (std::mem::take(&mut engine.graph), copies.any());
        let raised_alignments = copies.raised_alignments;
        (Saturated { graph, classes, roots, roles, dead_cases, has_copies, raised_alignments }, engine)
    }

    fn graph(&self) -> &Graph {
        &self.engine.graph
    }

    fn graph_mut(&mut self) -> &mut Graph {
        &mut self.engine.graph
    }

    fn has(&self, native: Native) -> bool {
        self.engine.scope.registry.has(native)
    }

    /// Adds a node of the input that is computed `weight` times.
    fn add_original(&mut self, node: Node, weight: u32) -> Id {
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
        // A duplicate still awaits the rules if its first copy lies in a block that never runs.
        let is_unseen = || {
            graph.node(id).op().is_some()
                && self.engine.visits.get(usize::from(id)).is_none_or(Option::is_none)
        };
        if has_rules && (is_first || is_unseen()) {
            self.new_nodes.push(id);
        }
        id
    }

    fn lower_value(&mut self, id: InstId) -> Id {
        let inst = &self.function[id];
        match (inst.as_pure(), &inst.kind) {
            (Some(pure), _) if self.is_well_formed(inst, &pure) => self.lower_operation(id, &pure),
            (_, Kind::Phi) => self.lower_phi(id),
            (_, Kind::Load(_)) => self.lower_load(id),
            (_, Kind::Call(_)) if let Some(pair) = self.folded_frexp(inst) => {
                self.graph_mut().add_constant(pair)
            }
            (_, Kind::Call(_) | Kind::Pure(_)) => self.lower_call(id),
            _ => self.add_fixed(id),
        }
    }

    fn note_copy(&mut self, pointer: InstId, class: Id) {
        self.graph_mut().class_mut(class).traits |= Traits::INTO_COPY;
        self.lower_source(pointer);
    }

    /// Gives the source of a constant copy its class, as soon as it has one.
    fn lower_source(&mut self, alloca: InstId) {
        if let Some(class) = self.copies.source(alloca).and_then(|source| self.lowered_class(source)) {
            self.graph_mut().copy_sources.insert(alloca, class);
        }
    }

    fn lowered_class(&mut self, value: Value) -> Option<Id> {
        value.as_inst().is_none_or(|inst| self.homes[inst].is_some()).then(|| self.class_of(value))
    }

    /// The node of an instruction that stays in place unless it is deleted.
    fn add_fixed(&mut self, id: InstId) -> Id {
        let inst = &self.function[id];
        let mut node = Node::new(Head::Fixed(id), inst.ty, &[]);
        for operand in 0..inst.operands.len() {
            node.args.push(self.use_of(id, operand));
        }
        let class = self.add_original(node, self.weights[id]);
        self.describe_leaf(class, id.into());
        class
    }

    /// Adds a node that the input does not have, as another way to compute the current instruction.
    fn add_derived(&mut self, node: Node) -> Id {
        let (weight, known) = (self.weights[self.engine.notes.inst], self.graph().size());
        let id = self.graph_mut().add(node);
        if usize::from(id) == known {
            self.graph_mut().set_depth(id, 1);
            self.graph_mut().class_mut(id).weight = weight;
            self.new_nodes.push(id);
        }
        self.graph_mut().class_mut(id).traits |= Traits::SPELLS_INPUT;
        self.graph().resolve(id)
    }

    fn lower_essential(&mut self, id: InstId) {
        let inst = &self.function[id];
        let store = self.add_store(id);
        if self.effects[id].writes.intersects(Storage::ADDRESSABLE) {
            self.note_write(id, store);
        }
        if let Some(alloca) = self.copies.served_by(id) {
            self.roles[id] = Role::Serves(alloca);
            self.lower_source(alloca);
        }
        let is_assume = inst.intrinsic() == Some("assume") && !inst.arguments().is_empty();
        let decides = is_assume || matches!(inst.kind, Kind::Br | Kind::Switch);
        let known =
            inst.operands.first().filter(|_| decides).and_then(|&condition| self.known_constant(condition));
        if !is_assume
            && self.exits[self.block] == Exits::Any
            && let Some(destination) = known.and_then(|known| inst.destination_for(known.as_int()?))
        {
            self.exits[self.block] = Exits::Only(destination);
        }
        if is_assume && known == Some(Constant::bool(true)) && inst.operands.len() == 2 {
            self.roles[id] = Role::Idle;
            return;
        }
        for (operand, &value) in inst.operands.iter().enumerate() {
            let class = match (operand, known, &inst.kind) {
                _ if inst.only_mentions(operand) => continue,
                (0, ..) if let Some(store) = store => store,
                (0, Some(constant), _) => self.graph_mut().add_constant(constant),
                (0, None, Kind::Switch) => {
                    self.note_dead_cases(id);
                    let value = self.given(value);
                    self.add_switch(id, value)
                }
                (0, None, Kind::Br) => {
                    let condition = self.class_of(value);
                    self.add_branch(id, condition)
                }
                _ if value.as_inst().is_some_and(|operand| self.roles[operand] == Role::Value) => {
                    let class = self.use_of(id, operand);
                    self.with_demanded_classes(inst, operand, class)
                }
                _ => continue,
            };
            self.roots.push(Root { inst: id, operand, class });
        }
        if is_assume {
            self.assume(id);
        }
    }

    /// The class that `inst` uses for an operand.
    fn use_of(&mut self, inst: InstId, operand: usize) -> Id {
        let class = self.class_of(self.function[inst].operands[operand]);
        self.copies.read(inst, operand).map_or(class, |space| self.add_read(class, space, self.weights[inst]))
    }

    /// The class of a value that is lowered already.
    fn class_of(&mut self, value: Value) -> Id {
        let (known, head, weight) = match value {
            Value::Constant(constant) => return self.graph_mut().add_constant(constant),
            Value::Argument(index) => (self.arguments[index as usize], Head::Argument(index), 1),
            Value::Inst(inst) => {
                (self.settled[inst].or(self.classes[inst]), Head::Fixed(inst), self.weights[inst])
            }
        };
        if let Some(class) = known {
            return self.graph().resolve(class);
        }
        let class = self.add_original(Node::new(head, self.function.type_of(value), &[]), weight);
        self.describe_leaf(class, value);
        match value {
            Value::Argument(index) => self.arguments[index as usize] = Some(class),
            Value::Inst(inst) => self.classes[inst] = Some(class),
            Value::Constant(_) => {}
        }
        class
    }
}
