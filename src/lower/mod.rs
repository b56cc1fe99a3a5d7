//! Lowers a function into an e-graph in dominance order, saturating each instruction as it is added.
//!
//! So an instruction's operands have all their alternatives by the time that rules look at it.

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

use cranelift_entity::SecondaryMap;
use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::allocas::Copies;
use self::memory::{Footprint, Memory};
use self::operations::{CallKey, Computed};
use self::region::Region;
use self::scoped::ScopedMap;
use self::settle::Settled;
use crate::analysis::Facts;
use crate::cost::Frequencies;
use crate::egraph::{Graph, Head, Node, Traits};
use crate::ir::{
    BlockId, Constant, ControlFlow, Effects, Function, InstId, Kind, Module, Storage, Symbol, Value,
    filled_map,
};
use crate::rewrite::Scope;
use crate::rules::Native;
use crate::schedule::{Eager, Engine};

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

/// Lowers the function of `schedule`. The engine comes back without its graph, for a schedule that goes on.
pub fn lower(schedule: Eager<'_>) -> (Saturated, Engine<'_>) {
    let scope = schedule.engine.scope;
    let Scope { function, flow, env, .. } = scope;
    let count = function.insts.len();
    let (mut effects, mut uses) = (filled_map(count, Effects::default()), filled_map(count, 0));
    for (_, inst) in function.code() {
        effects[inst] = Effects::of(&function[inst], env.module);
        function[inst]
            .operands
            .iter()
            .filter_map(|operand| operand.as_inst())
            .for_each(|operand| uses[operand] += 1);
    }
    let mut lowering = Lowering {
        schedule,
        copies: Copies::find(scope, flow),
        function,
        module: env.module,
        flow,
        memory: Memory::new(function, flow, |inst| effects[inst].writes.intersects(Storage::ADDRESSABLE)),
        hidden: Memory::new(function, flow, |inst| effects[inst].writes.contains(Storage::HIDDEN)),
        effects,
        uses,
        frequencies: Frequencies::new(function, flow, env.cost, env.module),
        weights: filled_map(count, 1),
        classes: filled_map(count, None),
        homes: filled_map(count, None),
        edge_facts: FxHashMap::default(),
        dead_cases: Vec::new(),
        arguments: vec![None; function.parameters.len()],
        roots: Vec::new(),
        roles: filled_map(count, Role::default()),
        computed: ScopedMap::default(),
        calls: ScopedMap::default(),
        region: Region::default(),
        settled: Settled::default(),
        block: function.entry(),
    };
    let mut depths = filled_map(function.blocks.len(), 0);
    for &block in &flow.dominators.preorder {
        depths[block] = flow.dominators.parent(block).map_or(0, |parent| depths[parent] + 1);
        lowering.lower_block(block, depths[block]);
    }
    lowering.complete_phis();
    let Lowering { schedule: Eager { mut engine, .. }, copies, classes, roots, roles, dead_cases, .. } =
        lowering;
    let saturated = Saturated {
        graph: std::mem::take(&mut engine.graph),
        classes,
        roots,
        roles,
        dead_cases,
        has_copies: copies.any(),
        raised_alignments: copies.raised_alignments,
    };
    (saturated, engine)
}

struct Lowering<'a> {
    schedule: Eager<'a>,
    copies: Copies,
    function: &'a Function,
    module: &'a Module,
    flow: &'a ControlFlow,
    effects: SecondaryMap<InstId, Effects>,
    uses: SecondaryMap<InstId, u32>,
    frequencies: Frequencies,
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
    /// What the dominating instructions compute, by their nodes without flags.
    computed: ScopedMap<Node, Computed>,
    /// The dominating calls without effects.
    calls: ScopedMap<CallKey, InstId>,
    region: Region,
    settled: Settled,
    memory: Memory,
    /// The state that no pointer reaches. Only calls read it.
    hidden: Memory,
    block: BlockId,
}

impl Lowering<'_> {
    fn graph(&self) -> &Graph {
        &self.schedule.engine.graph
    }

    fn graph_mut(&mut self) -> &mut Graph {
        &mut self.schedule.engine.graph
    }

    fn has(&self, native: Native) -> bool {
        self.schedule.engine.scope.registry.has(native)
    }

    fn lower_block(&mut self, block: BlockId, depth: usize) {
        self.block = block;
        self.computed.enter(depth);
        self.calls.enter(depth);
        self.enter_region(depth);
        self.memory.enter(block, depth, self.flow);
        self.hidden.enter(block, depth, self.flow);
        let weight = self.frequencies.of(block);
        for &inst in self.function[block].insts.iter().filter(|&&inst| !self.function[inst].is_debug()) {
            self.schedule.engine.notes.inst = inst;
            self.weights[inst] = weight;
            if self.effects[inst].is_essential {
                self.lower_essential(inst);
            } else {
                let class = self.lower_value(inst);
                if self.copies.points_into_copy(inst) {
                    self.note_copy(inst, class);
                }
                if self.function[inst].ty.lane_width().is_some() {
                    let uses = self.uses[inst];
                    self.graph_mut().add_uses(class, uses);
                }
                self.classes[inst] = Some(class);
                self.roles[inst] = Role::Value;
                self.settle_if_shared(inst, class);
            }
            self.homes[inst] = Some(block);
        }
        self.note_edges(depth);
        self.memory.leave(block);
        self.hidden.leave(block);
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
        let args: SmallVec<[Id; 4]> =
            (0..inst.operands.len()).map(|operand| self.use_of(id, operand)).collect();
        let class = self.schedule.add_original(Node::new(Head::Fixed(id), inst.ty, &args), self.weights[id]);
        self.describe_leaf(class, id.into());
        class
    }

    /// Adds a node that the input does not have, as another way to compute the current instruction.
    fn add_derived(&mut self, node: Node) -> Id {
        let (weight, known) = (self.weights[self.schedule.engine.notes.inst], self.graph().size());
        let id = self.graph_mut().add(node);
        if usize::from(id) == known {
            self.graph_mut().set_depth(id, 1);
            self.graph_mut().class_mut(id).weight = weight;
            self.schedule.rewrite(id);
        }
        self.graph().resolve(id)
    }

    fn lower_essential(&mut self, id: InstId) {
        let inst = &self.function[id];
        let store = self.add_store(id);
        if self.effects[id].writes.intersects(Storage::ADDRESSABLE) {
            self.note_write(id);
            *self.memory.class() = store;
        }
        if self.effects[id].writes.contains(Storage::HIDDEN) {
            self.hidden.write(id, Footprint::ANYWHERE);
        }
        if let Some(alloca) = self.copies.served_by(id) {
            self.roles[id] = Role::Serves(alloca);
            self.lower_source(alloca);
        }
        let is_assume = inst.intrinsic() == Some("assume") && !inst.arguments().is_empty();
        let decides = is_assume || matches!(inst.kind, Kind::Br | Kind::Switch);
        let known =
            inst.operands.first().filter(|_| decides).and_then(|&condition| self.known_constant(condition));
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
            self.assume(inst.operands[0], true);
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
                (self.settled.of(inst).or(self.classes[inst]), Head::Fixed(inst), self.weights[inst])
            }
        };
        if let Some(class) = known {
            return self.graph().resolve(class);
        }
        let class = self.schedule.add_original(Node::new(head, self.function.type_of(value), &[]), weight);
        self.describe_leaf(class, value);
        match value {
            Value::Argument(index) => self.arguments[index as usize] = Some(class),
            Value::Inst(inst) => self.classes[inst] = Some(class),
            Value::Constant(_) => {}
        }
        class
    }
}
