//! What branches and `llvm.assume` tell the instructions that they dominate.

use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use super::scoped::ScopedMap;
use crate::analysis::{Facts, Latitude};
use crate::egraph::{Head, Node, Orders, Relation, Traits};
use crate::ir::{Bits, BlockId, Constant, Flags, IntOp, Kind, Predicate, Pure, Value};
use crate::rules::Native;

/// The values that one condition may tell something about.
const MAX_CONSEQUENCES: usize = 24;

/// A `switch` with more cases tells its blocks nothing, since finding a block's case takes a scan.
const MAX_CASES: usize = 256;

#[derive(Default)]
pub struct Region {
    known: ScopedMap<Id, Known>,
    /// For two classes, the lower id first, the orders that they may be in.
    orders: ScopedMap<(Id, Id), Orders>,
}

#[derive(Clone, Copy)]
struct Known {
    facts: Facts,
    /// The leaf that carries the facts, once an instruction has needed it.
    leaf: Option<Id>,
    /// The classes that it was last compared with, and the orders that it may be in with each.
    partners: [Option<(Id, Orders)>; 2],
}

/// Two classes with the lower id first, and the predicate as it then reads.
fn ordered(predicate: Predicate, left: Id, right: Id) -> ((Id, Id), Predicate) {
    if left <= right { ((left, right), predicate) } else { ((right, left), predicate.swapped()) }
}

impl Lowering<'_> {
    /// Learns what the one edge into the current block says.
    pub(super) fn enter_region(&mut self, depth: usize) {
        self.region.known.enter(depth);
        self.region.orders.enter(depth);
        let block = self.block;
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

    /// Learns what one edge says, at a depth below the block that it leaves.
    pub(super) fn enter_edge(&mut self, from: BlockId, to: BlockId, depth: usize) {
        self.region.known.enter(depth);
        self.region.orders.enter(depth);
        self.follow_edge(from, to);
    }

    fn follow_edge(&mut self, from: BlockId, to: BlockId) {
        let branch = &self.function[self.function.terminator(from)];
        match (&branch.kind, branch.operands.first()) {
            (Kind::Br, Some(&condition)) => self.assume(condition, branch.blocks[0] == to),
            (Kind::Switch, Some(&value)) if branch.blocks.len() <= MAX_CASES => {
                let case = branch.blocks.iter().position(|&target| target == to).filter(|&case| case > 0);
                if let Some(constant) = case.and_then(|case| branch.operands[case].as_int()) {
                    self.learn(value, Facts::exactly(constant));
                }
            }
            _ => {}
        }
    }

    /// From here on `condition` is `truth`, and neither poison nor `undef`: anything else was undefined behaviour.
    pub(super) fn assume(&mut self, condition: Value, truth: bool) {
        self.learn(condition, Facts::exactly(Bits::from_bool(truth)));
    }

    /// `value` is not poison here, and has `facts` for every choice of `undef`.
    fn learn(&mut self, value: Value, facts: Facts) {
        if !self.has(Native::RegionFacts) {
            return;
        }
        let mut pending: SmallVec<[(Value, Facts); 4]> = smallvec![(value, facts)];
        for _ in 0..MAX_CONSEQUENCES {
            let Some((value, facts)) = pending.pop() else { return };
            if value.as_constant().is_some() || self.function.type_of(value).lanes().is_some() {
                continue;
            }
            let class = self.class_of(value);
            let before = self.facts_here(class);
            let facts = before.meet(&facts);
            if facts != before && self.has_one_value(class) {
                let partners = self.region.known.get(&class).map_or([None; 2], |known| known.partners);
                self.region.known.insert(class, Known { facts, leaf: None, partners });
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

    /// What the operands of an operation must be for its result to have `facts`.
    fn consequences(&mut self, pure: &Pure<'_>, facts: &Facts, found: &mut SmallVec<[(Value, Facts); 4]>) {
        let (Some(op), Some(width)) = (pure.op.as_int(), facts.width()) else { return };
        let (zeros, ones) = (Bits::new(width, facts.zeros()), Bits::new(width, facts.ones()));
        let (first, second) = (pure.operands[0], pure.operands.get(1).copied());
        let first_width = self.function.type_of(first).modelled_width();
        let constant = second.and_then(Value::as_int).map(Facts::exactly);
        let undo = |op, other: Option<Facts>| {
            let operands: SmallVec<[Facts; 2]> = [*facts].into_iter().chain(other).collect();
            Facts::transfer(op, Flags::empty(), first_width, &operands).without_guarantees()
        };
        let none = Bits::zero(width);
        let shift = second
            .and_then(Value::as_int)
            .map(Bits::unsigned)
            .filter(|&amount| amount < width.into())
            .map(|amount| amount as u32);
        match op {
            IntOp::ICmp(predicate) => {
                let Some(truth) = facts.constant() else { return };
                self.compared(
                    if truth.is_zero() { predicate.inverse() } else { predicate },
                    pure.operands,
                    found,
                );
            }
            IntOp::And | IntOp::Or => {
                let other = second.and_then(Value::as_int);
                let facts = match op {
                    IntOp::And => Facts::with_bits(zeros & other.unwrap_or(none), ones),
                    _ => Facts::with_bits(zeros, ones & other.map_or(none, |other| !other)),
                };
                if facts.zeros() | facts.ones() != 0 {
                    found.extend(pure.operands.iter().map(|&operand| (operand, facts)));
                }
            }
            IntOp::Select => {
                // An arm that cannot give the result was not taken.
                let is_excluded = |arm: Value| {
                    arm.as_int().is_some_and(|arm| !(arm & zeros).is_zero() || !(!arm & ones).is_zero())
                };
                if let Some(taken) = [1, 2].into_iter().find(|&taken| is_excluded(pure.operands[3 - taken])) {
                    found.extend([
                        (first, Facts::exactly(Bits::from_bool(taken == 1))),
                        (pure.operands[taken], facts.without_guarantees()),
                    ]);
                }
            }
            _ if first_width.is_none() => {}
            IntOp::Xor if constant.is_some() => found.push((first, undo(IntOp::Xor, constant))),
            IntOp::Add if constant.is_some() => found.push((first, undo(IntOp::Sub, constant))),
            IntOp::ZExt | IntOp::SExt => found.push((first, undo(IntOp::Trunc, None))),
            IntOp::Trunc if pure.flags.contains(Flags::NUW) => found.push((first, undo(IntOp::ZExt, None))),
            IntOp::Trunc => found.extend(
                first_width.map(|wide| (first, Facts::with_bits(zeros.resize(wide), ones.resize(wide)))),
            ),
            IntOp::LShr | IntOp::AShr => found
                .extend(shift.map(|by| (first, Facts::with_bits(zeros.shift_left(by), ones.shift_left(by))))),
            IntOp::Shl => found.extend(
                shift.map(|by| (first, Facts::with_bits(zeros.shift_right(by), ones.shift_right(by)))),
            ),
            _ => {}
        }
    }

    fn compared(
        &mut self,
        predicate: Predicate,
        operands: &[Value],
        found: &mut SmallVec<[(Value, Facts); 4]>,
    ) {
        let (left, right) = (self.class_of(operands[0]), self.class_of(operands[1]));
        if self.has_one_value(left) && self.has_one_value(right) {
            self.note_order(left, predicate, right);
        }
        let (left, right) = (self.facts_here(left), self.facts_here(right));
        if left.width().is_some() {
            found.push((operands[0], left.given(predicate, &right).assume_not_poison()));
            found.push((operands[1], right.given(predicate.swapped(), &left).assume_not_poison()));
        }
    }

    /// A class with latitude may stand for a later duplicate too, which is free to choose otherwise than the
    /// instruction that a branch has tested.
    fn has_one_value(&self, class: Id) -> bool {
        self.graph().class(class).latitude.is_empty()
    }

    fn note_order(&mut self, left: Id, predicate: Predicate, right: Id) {
        let (pair, in_order) = ordered(predicate, left, right);
        let before = self.region.orders.get(&pair).copied().unwrap_or(Orders::ANY);
        self.region.orders.insert(pair, before.meet(Orders::satisfying(in_order)));
        let is_variable =
            |class| self.graph().constant(class).is_none() && self.graph().facts(class).width().is_some();
        if is_variable(left) && is_variable(right) {
            self.add_partner(left, predicate, right);
            self.add_partner(right, predicate.swapped(), left);
        }
    }

    /// Lets the guards of rules know that `class` stands in `predicate` to `other` from here on.
    fn add_partner(&mut self, class: Id, predicate: Predicate, other: Id) {
        let (facts, mut orders) = (self.facts_here(class), Orders::satisfying(predicate));
        let [mut kept, older] = self.region.known.get(&class).map_or([None; 2], |known| known.partners);
        if let Some((_, before)) = kept.filter(|&(partner, _)| partner == other) {
            (kept, orders) = (older, orders.meet(before));
        }
        self.region.known.insert(class, Known { facts, leaf: None, partners: [Some((other, orders)), kept] });
    }

    pub(super) fn facts_here(&self, class: Id) -> Facts {
        self.region.known.get(&class).map_or(*self.graph().facts(class), |known| known.facts)
    }

    /// The constant that `value` is here.
    pub(super) fn known_constant(&mut self, value: Value) -> Option<Constant> {
        let class = self.class_of(value);
        Some(Constant::int(self.graph().ty(class), self.facts_here(class).constant()?))
    }

    /// The constant that the region makes of `node`.
    pub(super) fn decided_by_region(&self, node: &Node, flags: Flags) -> Option<Constant> {
        let op = node.int_op()?;
        if let IntOp::ICmp(predicate) = op {
            let (pair, predicate) = ordered(predicate, node.args[0], node.args[1]);
            match self.region.orders.get(&pair) {
                Some(possible) if possible.implies(predicate) => return Some(Constant::bool(true)),
                Some(possible) if possible.implies(predicate.inverse()) => {
                    return Some(Constant::bool(false));
                }
                _ => {}
            }
        }
        node.args.iter().find(|arg| self.region.known.get(arg).is_some())?;
        let operands: SmallVec<[Facts; 3]> = node.args.iter().map(|&arg| self.facts_here(arg)).collect();
        Some(Constant::int(
            node.ty,
            Facts::transfer(op, flags, node.ty.modelled_width(), &operands).constant()?,
        ))
    }

    /// What a known order of its two operands makes of `node`.
    pub(super) fn decided_by_order(&mut self, node: &Node) -> Option<Id> {
        use Predicate::*;
        let (op, &[left, right]) = (node.int_op()?, &node.args[..]) else { return None };
        let possible = *self.region.orders.get(&(left.min(right), left.max(right)))?;
        let holds = |predicate| possible.implies(ordered(predicate, left, right).1);
        let operand =
            |wins: Predicate| holds(wins).then_some(left).or(holds(wins.swapped()).then_some(right));
        let three_way = |less: Predicate| {
            [less, Eq, less.swapped()].into_iter().zip(-1..).find(|&(order, _)| holds(order))
        };
        let (_, value) = match op {
            IntOp::UMin => return operand(Ule),
            IntOp::UMax => return operand(Uge),
            IntOp::SMin => return operand(Sle),
            IntOp::SMax => return operand(Sge),
            IntOp::And | IntOp::Or => return operand(Eq),
            IntOp::Sub | IntOp::Xor => holds(Eq).then_some((Eq, 0))?,
            IntOp::UCmp => three_way(Ult)?,
            IntOp::SCmp => three_way(Slt)?,
            _ => return None,
        };
        Some(
            self.graph_mut()
                .add_constant(Constant::int(node.ty, Bits::from_signed(node.ty.modelled_width()?, value))),
        )
    }

    pub(super) fn given(&mut self, value: Value) -> Id {
        let class = self.class_of(value);
        self.given_class(class)
    }

    /// A class for `base` that has the facts of the region, and must not be used outside it.
    pub(super) fn given_class(&mut self, base: Id) -> Id {
        let Some(&known) = self.region.known.get(&base) else { return base };
        if let Some(leaf) = known.leaf {
            return leaf;
        }
        let graph = &self.engine.graph;
        let class = graph.class(base);
        let (ty, weight, extended, traits) =
            (class.ty, class.weight, class.extended, class.traits & Traits::HINTS);
        let leaf = self.add_original(Node::new(Head::Given(graph.size() as u32), ty, &[]), weight);
        let class = self.engine.graph.class_mut(leaf);
        (class.facts, class.base, class.extended, class.traits) = (known.facts, Some(base), extended, traits);
        if let Some(known) = self.region.known.get_mut(&base) {
            known.leaf = Some(leaf);
        }
        let orders = known.partners.into_iter().flatten().map(|(other, orders)| ((leaf, other), orders));
        self.engine.graph.orders.extend(orders);
        self.graph_mut().link(Native::RegionFacts.name(), leaf, base, Relation::Refines);
        leaf
    }
}
