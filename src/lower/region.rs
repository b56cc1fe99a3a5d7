//! What branches, `llvm.assume` and accesses tell the instructions that they dominate.
//!
//! The bits and ranges of single values are kept here, for every rule to read. How values relate to each other is left
//! to the [solver](crate::analysis::Solver), which is asked where that may decide something.

use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use super::scoped::ScopedMap;
use crate::analysis::{Facts, Latitude, Point, Purpose};
use crate::egraph::{Head, Node, Part, Relation, Traits};
use crate::ir::{Bits, BlockId, CastOp, Constant, Flags, InstId, IntOp, Kind, Op, Predicate, Pure, Value};
use crate::rules::Native;

/// The values that one condition may tell something about.
const MAX_CONSEQUENCES: usize = 24;

/// A `switch` with more cases tells its blocks nothing, since finding a block's case takes a scan.
const MAX_CASES: usize = 256;

/// The GEPs, casts and operations with a constant that are looked through to find the value that is meant.
const MAX_WRAPPERS: usize = 4;

#[derive(Default)]
pub struct Region {
    known: ScopedMap<Id, Known>,
    /// The pairs of classes that are equal, the lower id first.
    equal: ScopedMap<(Id, Id), ()>,
    /// Where what is being learned starts to hold.
    point: Point,
    /// The points at which something was learned of related values, each with its depth in the dominator tree.
    news: Vec<(usize, Point)>,
    depth: usize,
}

#[derive(Clone, Copy)]
struct Known {
    facts: Facts,
    /// The leaf that carries all this, once an instruction has needed it.
    leaf: Option<Id>,
    /// A value of the class that is not poison here, and a point from which the rest holds.
    value: Value,
    point: Point,
    /// Whether a condition is about it and another value.
    is_related: bool,
    is_nonnull: bool,
}

type Consequences = SmallVec<[(Value, Facts); 4]>;

impl Region {
    fn enter(&mut self, depth: usize) {
        self.known.enter(depth);
        self.equal.enter(depth);
        while self.news.pop_if(|(made_at, _)| *made_at >= depth).is_some() {}
        self.depth = depth;
    }
}

impl Lowering<'_> {
    /// Learns what the one edge into the current block says.
    pub(super) fn enter_region(&mut self, depth: usize) {
        let block = self.block;
        self.region.enter(depth);
        self.region.point = self.engine.graph.orders.knowledge.get_mut().top_of(block);
        let mut entries = self
            .flow
            .cfg
            .predecessors(block)
            .iter()
            .filter(|&&from| !self.flow.dominators.dominates(block, from));
        if let (Some(&from), None) = (entries.next(), entries.next()) {
            self.follow_edge(from, block);
        }
    }

    /// Learns what one edge says, at a depth below the block that it leaves. No instruction stands there.
    pub(super) fn enter_edge(&mut self, from: BlockId, to: BlockId, depth: usize) {
        self.region.enter(depth);
        self.follow_edge(from, to);
    }

    fn follow_edge(&mut self, from: BlockId, to: BlockId) {
        let branch = &self.function[self.function.terminator(from)];
        match (&branch.kind, branch.operands.first()) {
            (Kind::Br, Some(&condition)) => {
                self.learn(condition, Facts::exactly(Bits::from_bool(branch.blocks[0] == to)))
            }
            (Kind::Switch, Some(&value)) if branch.blocks.len() <= MAX_CASES => {
                let case = branch.blocks.iter().position(|&target| target == to).filter(|&case| case > 0);
                if let Some(constant) = case.and_then(|case| branch.operands[case].as_int()) {
                    self.learn(value, Facts::exactly(constant));
                }
            }
            _ => {}
        }
    }

    /// Below `llvm.assume` its operand is true, and neither poison nor `undef`: anything else was undefined behaviour.
    pub(super) fn assume(&mut self, assumption: InstId) {
        self.move_past(assumption);
        self.learn(self.function[assumption].operands[0], Facts::exactly(Bits::from_bool(true)));
    }

    fn move_past(&mut self, inst: InstId) {
        self.region.point = self.engine.graph.orders.knowledge.get_mut().point_of(inst) + 1;
    }

    /// `value` is not poison here, and has `facts` for every choice of `undef`.
    fn learn(&mut self, value: Value, facts: Facts) {
        if !self.has(Native::RegionFacts) {
            return;
        }
        let mut pending: Consequences = smallvec![(value, facts)];
        for _ in 0..MAX_CONSEQUENCES {
            let Some((value, facts)) = pending.pop() else { return };
            if value.as_constant().is_some() || self.function.type_of(value).lanes().is_some() {
                continue;
            }
            let class = self.class_of(value);
            let before = self.facts_here(class);
            let facts = before.meet(&facts);
            if facts != before {
                self.update(value, |known| known.facts = facts);
            }
            // What fast-math flags let a rule change says nothing exact of its operands.
            if self.graph().class(self.graph().unsettled(class)).latitude.intersects(Latitude::INEXACT) {
                continue;
            }
            if let Some(pure) = self
                .function
                .definition(value)
                .and_then(|inst| inst.as_pure().filter(|pure| self.is_well_formed(inst, pure)))
            {
                self.consequences(&pure, &facts, &mut pending);
                pending.extend(self.float_consequences(&pure, &facts));
            }
        }
    }

    /// Changes what is known of a value that is not poison here.
    fn update(&mut self, value: Value, change: impl FnOnce(&mut Known)) {
        let class = self.class_of(value);
        let own = self.graph().class(class);
        // A class with latitude may stand for a later duplicate too, which is free to choose otherwise than the
        // instruction that a branch has tested.
        if !own.latitude.is_empty() || own.constant.is_some() {
            return;
        }
        let (facts, point) = (own.facts, self.region.point);
        let mut known = match self.region.known.get(&class) {
            Some(&known) => Known { leaf: None, value, point, ..known },
            None => Known { facts, leaf: None, value, point, is_related: false, is_nonnull: false },
        };
        change(&mut known);
        if known.is_related {
            self.region.news.push((self.region.depth, point));
        }
        self.region.known.insert(class, known);
    }

    /// What the operands of an operation must be for its result to have `facts`.
    fn consequences(&mut self, pure: &Pure<'_>, facts: &Facts, found: &mut Consequences) {
        let (Some(op), Some(_)) = (pure.op.as_int(), facts.width()) else { return };
        let (mut classes, mut operands) = (SmallVec::<[Id; 3]>::new(), SmallVec::<[Facts; 3]>::new());
        for &operand in pure.operands {
            let class = self.class_of(operand);
            classes.push(class);
            operands.push(self.facts_here(class));
        }
        for (position, &operand) in pure.operands.iter().enumerate() {
            if operand.as_constant().is_none()
                && let Some(facts) = facts.of_operand(op, pure.flags, &operands, position)
            {
                found.push((operand, facts));
            }
        }
        let &[left, right] = pure.operands else { return };
        let predicate = match (op, facts.constant()) {
            (IntOp::ICmp(predicate), Some(truth)) => {
                Some(if truth.is_zero() { predicate.inverse() } else { predicate })
            }
            _ => None,
        };
        if classes.iter().any(|&class| self.graph().constant(class).is_some()) {
            let is_null =
                |value: Value| value.as_constant() == Some(Constant::zero(self.function.type_of(value)));
            if predicate == Some(Predicate::Ne) && operands[0].width().is_none() && is_null(right) {
                self.update(left, |known| known.is_nonnull = true);
            }
        } else if operands[0].width() != Some(1) {
            self.relate(left, right);
            let has_one_value = |&class: &Id| self.graph().class(class).latitude.is_empty();
            if predicate == Some(Predicate::Eq) && classes.iter().all(has_one_value) {
                self.region.equal.insert((classes[0].min(classes[1]), classes[0].max(classes[1])), ());
            }
        }
    }

    /// Gives two values that a condition is about leaves of their own, so that guards can ask about them.
    fn relate(&mut self, left: Value, right: Value) {
        let wrapped = |value: &Value| match self.function.definition(*value)? {
            inst if inst.int_op().is_some_and(IntOp::is_cast) => Some(inst.operands[0]),
            inst if inst.int_op().is_some() && inst.operands.len() == 2 => {
                inst.operands[1].as_int().and(Some(inst.operands[0]))
            }
            _ => None,
        };
        // One leaf in a guard is enough. So a guard on `x` and `y` finds `x + 1 < y`, but not yet `x + 1 < y + 1`.
        let inner =
            std::iter::successors(wrapped(&right).and(wrapped(&left)), wrapped).take(MAX_WRAPPERS).last();
        for value in [left, right].into_iter().chain(inner) {
            self.update(value, |known| known.is_related = true);
        }
    }

    /// Below a load or a store its address is not null, nor is one from which `inbounds` GEPs lead there.
    pub(super) fn note_access(&mut self, id: InstId) {
        let (function, inst) = (self.function, &self.function[id]);
        let Some(mut pointer) = inst.plain_address().map(|position| inst.operands[position]) else { return };
        let mut is_null_invalid = None;
        for _ in 0..MAX_WRAPPERS {
            if self.uses.is_tested(pointer) && self.has(Native::RegionFacts) {
                let space = function.type_of(pointer).address_space();
                let class = self.class_of(pointer);
                let is_known = self.graph().class(class).traits.contains(Traits::NONNULL)
                    || self.region.known.get(&class).is_some_and(|known| known.is_nonnull);
                let is_invalid = || space.is_some_and(|space| !function.null_is_valid(space));
                if !is_known && *is_null_invalid.get_or_insert_with(is_invalid) {
                    self.move_past(id);
                    self.update(pointer, |known| known.is_nonnull = true);
                }
            }
            match function.definition(pointer) {
                Some(gep)
                    if matches!(gep.kind, Kind::Pure(Op::Gep(_))) && gep.flags.contains(Flags::INBOUNDS) =>
                {
                    pointer = gep.operands[0]
                }
                _ => return,
            }
        }
    }

    /// Tells the solver which value a load or a call has turned out to be.
    pub(super) fn note_reuse(&mut self, id: InstId, class: Id) {
        let (graph, inst) = (self.graph(), &self.function[id]);
        if matches!(inst.kind, Kind::Load(_) | Kind::Call(_))
            && graph.node(class).head != Head::Fixed(id)
            && inst.as_pure().is_none()
        {
            let mut knowledge = graph.orders.knowledge.borrow_mut();
            let mut solver = knowledge.solver(self.function, self.module);
            if let Some((term, _)) =
                solver.width_of(inst.ty).and_then(|_| graph.as_term(&[Part::Class(class)], &mut solver))
            {
                solver.equate(id, term);
            }
        }
    }

    pub(super) fn facts_here(&self, class: Id) -> Facts {
        self.region.known.get(&class).map_or(*self.graph().facts(class), |known| known.facts)
    }

    /// The constant that `value` is here.
    pub(super) fn known_constant(&mut self, value: Value) -> Option<Constant> {
        let class = self.class_of(value);
        Some(Constant::int(self.graph().ty(class), self.facts_here(class).constant()?))
    }

    /// The class that the region makes of the instruction `id`, whose node without flags is `node`.
    pub(super) fn decided_by_region(&mut self, id: InstId, node: &Node, flags: Flags) -> Option<Id> {
        let bits = match (node.op()?, &node.args[..]) {
            (Op::Int(op @ (IntOp::And | IntOp::Or | IntOp::Sub | IntOp::Xor)), &[left, right])
                if self.region.equal.get(&(left.min(right), left.max(right))).is_some() =>
            {
                if matches!(op, IntOp::And | IntOp::Or) {
                    return Some(left);
                }
                Bits::zero(node.ty.modelled_width()?)
            }
            (Op::Int(op), args)
                if let Some(bits) = self.decided_by_facts(op, flags, node.ty.modelled_width(), args) =>
            {
                bits
            }
            (Op::Int(IntOp::ICmp(_)) | Op::ExtractValue(_), _) if node.ty.lanes().is_none() => {
                if node.ty.int_width() != Some(1) || !self.has(Native::RegionFacts) {
                    return None;
                }
                let mut solver =
                    self.engine.graph.orders.knowledge.get_mut().solver(self.function, self.module);
                Bits::from_bool(solver.decide(id.into(), id, Purpose::Instruction)?)
            }
            _ => return None,
        };
        Some(self.graph_mut().add_constant(Constant::int(node.ty, bits)))
    }

    fn decided_by_facts(&self, op: IntOp, flags: Flags, width: Option<u32>, args: &[Id]) -> Option<Bits> {
        args.iter().find(|arg| self.region.known.get(arg).is_some())?;
        let operands: SmallVec<[Facts; 3]> = args.iter().map(|&arg| self.facts_here(arg)).collect();
        Facts::transfer(op, flags, width, &operands).constant()
    }

    /// Whether rules may ask what is known of the operands of `node`.
    pub(super) fn takes_givens(&self, node: &Node) -> bool {
        matches!(node.op(), Some(Op::Int(_) | Op::Cast(CastOp::PtrToInt)))
            || self.graph().ty(node.args[0]).float_kind().is_some()
    }

    pub(super) fn given(&mut self, value: Value) -> Id {
        let class = self.class_of(value);
        self.given_class(class)
    }

    /// A class for `base` that has the facts of the region, and must not be used outside it.
    pub(super) fn given_class(&mut self, base: Id) -> Id {
        let Some(&(mut known)) = self.region.known.get(&base) else { return base };
        // A chain of conditions may have got a further link since, which only a leaf from below that link can use.
        if let Some(&(_, point)) =
            self.region.news.last().filter(|&&(_, point)| known.is_related && point > known.point)
        {
            known = Known { leaf: None, point, ..known };
            self.region.known.insert(base, known);
        }
        if let Some(leaf) = known.leaf {
            return leaf;
        }
        let graph = &self.engine.graph;
        let class = graph.class(base);
        let (ty, weight, extended) = (class.ty, class.weight, class.extended);
        let mut traits = class.traits & (Traits::HINTS | Traits::INHERITED);
        traits.set(Traits::NONNULL, known.is_nonnull);
        if known.is_related {
            traits |= Traits::RELATED;
        }
        let leaf = self.add_original(Node::new(Head::Given(graph.size() as u32), ty, &[]), weight);
        let class = self.engine.graph.class_mut(leaf);
        (class.facts, class.base, class.extended, class.traits) = (known.facts, Some(base), extended, traits);
        if let Some(known) = self.region.known.get_mut(&base) {
            known.leaf = Some(leaf);
        }
        self.engine.graph.orders.givens.insert(leaf, (known.value, known.point));
        self.graph_mut().link(Native::RegionFacts.name(), leaf, base, Relation::Refines);
        leaf
    }
}
