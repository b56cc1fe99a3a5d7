//! Cuts the excerpts out of a function.

use cranelift_entity::SecondaryMap;

use super::{Excerpt, Kind, Node, width};
use crate::driver::apply::KnownFacts;
use crate::ir::{
    self, BlockId, CastOp, Constant, ControlFlow, Flags, Function, InstId, IntOp, Op, Pure, Type, Value,
};
use crate::mine::expression::is_minable;
use crate::mine::harvest::nearest_operations;

const MAX_OPERATIONS: usize = 4;
const MAX_CONDITIONS: usize = 2;

/// The dominators of a block whose branches are looked at.
const MAX_DOMINATORS: usize = 8;

/// A compare that is true in a block.
type Condition = (Op, [Value; 2]);

/// The excerpt at each operation that can be reached, if it tells more than the integer expression there.
pub fn gather(
    function: &Function,
    flow: &ControlFlow,
    known: &KnownFacts<'_>,
    uses: &SecondaryMap<InstId, u32>,
) -> Vec<(InstId, Excerpt)> {
    let mut excerpts = Vec::new();
    for &block in function.layout.iter().filter(|&&block| flow.cfg.is_reachable(block)) {
        let conditions = conditions_above(function, flow, block);
        for &root in &function[block].insts {
            if operation(function, root).is_none_or(|pure| pure.op == Op::ptradd()) {
                continue;
            }
            let opened = nearest_operations(root, uses, MAX_OPERATIONS, |inst| operation(function, inst));
            let mut gathering =
                Gathering { function, known, uses, opened, values: Vec::new(), nodes: Vec::new() };
            let index = gathering.node(root.into());
            let conditions = conditions
                .iter()
                .filter_map(|&condition| gathering.condition(condition))
                .take(MAX_CONDITIONS)
                .collect();
            let excerpt = Excerpt { nodes: gathering.nodes, root: index, conditions, result: index };
            if !excerpt.conditions.is_empty() || excerpt.has_other_types() {
                excerpts.push((root, excerpt));
            }
        }
    }
    excerpts
}

/// What `inst` computes, if an excerpt may have that.
fn operation(function: &Function, inst: InstId) -> Option<Pure<'_>> {
    let (pure, ty) = (function[inst].as_pure()?, function[inst].ty);
    let is_known = match pure.op {
        Op::Int(op) => is_minable(op),
        Op::Cast(op) => !matches!(op, CastOp::IntToPtr | CastOp::PtrToAddr | CastOp::AddrSpaceCast),
        Op::Float(_) | Op::FCmp(_) => true,
        op => {
            op == Op::ptradd()
                && pure.operands.len() == 2
                && function.type_of(pure.operands[1]) == Type::int(64)
        }
    };
    let is_plain = |operand: &Value| width(function.type_of(*operand)).is_some();
    (is_known
        && width(ty).is_some()
        && pure.operands.iter().all(is_plain)
        && pure.is_well_typed(ty, function))
    .then_some(pure)
}

/// The nearest come first.
fn conditions_above(function: &Function, flow: &ControlFlow, block: BlockId) -> Vec<Condition> {
    let on_entry = |block: BlockId| {
        let &[from] = flow.cfg.predecessors(block) else { return None };
        let branch = Some(&function[function.terminator(from)]).filter(|last| last.kind == ir::Kind::Br)?;
        let compare = operation(function, branch.operands.first()?.as_inst()?)?;
        let op = match (compare.op, branch.blocks[0] == block, branch.blocks[1] == block) {
            (Op::Int(IntOp::ICmp(_)) | Op::FCmp(_), true, false) => compare.op,
            (Op::Int(IntOp::ICmp(predicate)), false, true) => Op::Int(IntOp::ICmp(predicate.inverse())),
            (Op::FCmp(predicate), false, true) => Op::FCmp(predicate.inverse()),
            _ => return None,
        };
        Some((op, [compare.operands[0], compare.operands[1]]))
    };
    std::iter::successors(Some(block), |&block| flow.dominators.parent(block))
        .take(MAX_DOMINATORS)
        .filter_map(on_entry)
        .collect()
}

/// Of a constant that an excerpt may have. Any other is a variable there.
fn bits(value: Value) -> Option<u128> {
    let constant = value.as_constant()?;
    match constant.as_bits() {
        Some(bits) => Some(bits.unsigned()),
        None => (constant == Constant::zero(constant.ty())).then_some(0),
    }
}

struct Gathering<'a> {
    function: &'a Function,
    known: &'a KnownFacts<'a>,
    uses: &'a SecondaryMap<InstId, u32>,
    /// The operations of the excerpt, the root first.
    opened: Vec<InstId>,
    /// The value of each node. A condition has none.
    values: Vec<Option<Value>>,
    nodes: Vec<Node>,
}

impl Gathering<'_> {
    fn index_of(&self, value: Value) -> Option<usize> {
        self.values.iter().position(|&known| known == Some(value))
    }

    fn push(&mut self, value: Option<Value>, node: Node) -> usize {
        self.values.push(value);
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Adds `value` after its operands.
    fn node(&mut self, value: Value) -> usize {
        let function = self.function;
        let opened = value.as_inst().filter(|inst| self.opened.contains(inst));
        let kind = if let Some(index) = self.index_of(value) {
            return index;
        } else if let Some(bits) = bits(value) {
            Kind::Constant(bits)
        } else if let Some((inst, pure)) = opened.and_then(|inst| Some((inst, operation(function, inst)?))) {
            let inside = self
                .opened
                .iter()
                .flat_map(|&user| &function[user].operands)
                .filter(|&&operand| operand == value);
            let is_shared = inst != self.opened[0] && inside.count() < self.uses[inst] as usize;
            let operands = pure.operands.iter().map(|&operand| self.node(operand)).collect();
            Kind::Operation { op: pure.op, flags: pure.flags, operands, is_shared }
        } else {
            let facts = self.known.as_written(value, None);
            Kind::Variable { is_noundef: facts.is_not_poison() && facts.is_not_undef(), range: None }
        };
        self.push(Some(value), Node { ty: function.type_of(value), kind })
    }

    /// Adds a condition that is about nothing but values of the excerpt. An integer expression has the range that a compare
    /// with a constant gives, so such a one is left out.
    fn condition(&mut self, (op, operands): Condition) -> Option<usize> {
        let is_range = |&operand: &Value| operand.as_int().is_some();
        let is_known = |&operand: &Value| bits(operand).is_some() || self.index_of(operand).is_some();
        if operands.iter().any(is_range)
            || !operands.iter().all(is_known)
            || operands.iter().all(|&it| bits(it).is_some())
        {
            return None;
        }
        let operands = operands.map(|operand| self.node(operand)).into();
        Some(self.push(
            None,
            Node {
                ty: Type::bool(),
                kind: Kind::Operation { op, flags: Flags::empty(), operands, is_shared: false },
            },
        ))
    }
}
