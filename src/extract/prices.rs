//! What an e-node costs.

use cranelift_entity::SecondaryMap;
use egg::Id;

use crate::cost::{Charge, Environment, Item, Operand, item_of};
use crate::egraph::{Head, Node, Phi};
use crate::ir::{Function, InstId, IntOp, Op};
use crate::lower::{Role, Saturated};

pub struct Prices<'a> {
    saturated: &'a Saturated,
    function: &'a Function,
    env: Environment<'a>,
    /// What the writes and lifetime markers cost that go when an alloca does.
    upkeep: SecondaryMap<InstId, u64>,
}

impl<'a> Prices<'a> {
    pub fn new(saturated: &'a Saturated, function: &'a Function, env: Environment<'a>) -> Self {
        let mut prices = Self { saturated, function, env, upkeep: SecondaryMap::new() };
        for (inst, role) in saturated.roles.iter() {
            if let Role::Serves(alloca) = *role {
                prices.upkeep[alloca] += prices.of_inst(inst);
            }
        }
        prices
    }

    /// For running it once. None for a node that the output cannot have.
    pub fn of(&self, node: &Node, is_original: bool) -> Option<u64> {
        let (name, op) = match node.head {
            Head::Pure(Op::Int(IntOp::Overflows(_))) | Head::Given(_) | Head::Relocated => return None,
            Head::Pure(op) if op.since_llvm() > self.env.llvm_version && !is_original => {
                return None;
            }
            Head::Pure(Op::Int(IntOp::AnyExt)) => (IntOp::ZExt.name(), Some(Op::Int(IntOp::ZExt))),
            Head::Pure(op) => (op.name(), Some(op)),
            Head::Phi(_) => ("phi", None),
            Head::Switch(_) => ("switch", None),
            Head::Load { .. } => {
                let load = Item { name: "load", op: None, ty: node.ty, operands: Default::default() };
                return Some(self.env.cost.price(&load, self.env.module));
            }
            Head::Store(inst) => return Some(self.of_inst(inst)),
            Head::Fixed(inst) | Head::Stripped(inst) if self.saturated.roles[inst] == Role::Value => {
                return Some(self.of_inst(inst) + self.upkeep[inst]);
            }
            _ => return Some(0),
        };
        let operands = node.args.iter().map(|&arg| self.operand(arg)).collect();
        let own = self.env.cost.price(&Item { name, op, ty: node.ty, operands }, self.env.module);
        let margin = if is_original { 0 } else { self.env.cost.description.margin.new_operation.0.into() };
        let merging =
            if let Head::Phi(phi) = node.head { self.of_merging(&self.saturated.graph.phis[phi]) } else { 0 };
        Some(own + margin + merging)
    }

    /// What a PHI costs besides its own entry: the branch that only it needs, and a store and a reload for the
    /// chance that it finds no register. So where registers are short, a value is rather computed after the merge.
    fn of_merging(&self, phi: &Phi) -> u64 {
        let Environment { cost, usage, .. } = self.env;
        let spills = usage.map_or(0.0, |usage| 2.0 * usage.excess(phi.block));
        (spills * cost.amount(Charge::Spill) as f64) as u64
            + phi.sustains.map_or(0, |branch| self.of_inst(branch))
    }

    fn of_inst(&self, inst: InstId) -> u64 {
        self.env.cost.price(&item_of(&self.function[inst], self.function, self.env.module), self.env.module)
    }

    fn operand(&self, class: Id) -> Operand {
        let graph = &self.saturated.graph;
        let (constant, class) = (graph.constant(class), graph.class(graph.resolve(class)));
        Operand {
            ty: class.ty,
            is_constant: constant.is_some(),
            value: constant.and_then(|constant| constant.as_int()),
            extended: class.extended,
        }
    }
}
