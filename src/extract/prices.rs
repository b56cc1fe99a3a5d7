//! What an e-node costs.

use cranelift_entity::SecondaryMap;
use egg::Id;
use rustc_hash::FxHashMap;

use crate::cost::{Environment, Item, Operand, item_of};
use crate::egraph::{Head, Node, Traits};
use crate::ir::{InstId, IntOp, Kind, Op};
use crate::lower::{Role, Saturated};
use crate::rewrite::{Scope, Tile, Tiler};

pub struct PricedTile {
    pub tile: Tile,
    /// For running it once.
    pub price: u64,
    /// Whether the input lacks one of its nodes.
    pub is_new: bool,
}

pub struct Prices<'a> {
    saturated: &'a Saturated,
    scope: Scope<'a>,
    /// What the writes and lifetime markers cost that go when an alloca does.
    upkeep: SecondaryMap<InstId, u64>,
}

impl<'a> Prices<'a> {
    pub fn new(saturated: &'a Saturated, scope: Scope<'a>) -> Self {
        let mut prices = Self { saturated, scope, upkeep: SecondaryMap::new() };
        for (inst, role) in saturated.roles.iter().filter(|_| saturated.has_copies) {
            if let Role::Serves(alloca) = *role {
                prices.upkeep[alloca] += prices.of_inst(inst);
            }
        }
        prices
    }

    /// The ways in which the patterns of the model join nodes, by the node on top, and what each costs.
    pub fn tiles(&self) -> FxHashMap<Id, Vec<PricedTile>> {
        let (graph, cost, mut all) = (&self.saturated.graph, self.scope.env.cost, FxHashMap::default());
        if cost.patterns().is_empty() {
            return all;
        }
        let (mut tiler, branches) = (Tiler::new(self.scope), self.branches());
        let is_original = |&node: &Id| graph.class(node).original == Some(node);
        for root in graph.ids() {
            // The branch itself is paid whatever is chosen.
            let branch = branches.get(&graph.find(root)).map(|&inst| self.of_inst(inst));
            for tile in tiler.at(graph, root) {
                let is_usable = |node: &Id| {
                    self.is_possible(graph.node(*node), is_original(node))
                        && graph.class(*node).weight == graph.class(root).weight
                };
                if tile.nodes.iter().all(is_usable) && (branch.is_some() || !tile.pattern.is_branch) {
                    let paid = branch.filter(|_| tile.pattern.is_branch).unwrap_or(0);
                    let is_new = !tile.nodes.iter().all(is_original);
                    let margin = if is_new { cost.description.margin.new_operation.0.into() } else { 0 };
                    let price = cost.amount(tile.pattern.charge).saturating_sub(paid) + margin;
                    all.entry(root).or_insert_with(Vec::new).push(PricedTile { tile, price, is_new });
                }
            }
        }
        all
    }

    /// The classes that may be chosen for the condition of a branch which is its only user, with that branch.
    fn branches(&self) -> FxHashMap<Id, InstId> {
        let (graph, mut branches) = (&self.saturated.graph, FxHashMap::default());
        if self.scope.env.cost.patterns().iter().any(|pattern| pattern.is_branch) {
            for root in
                self.saturated.roots.iter().filter(|root| self.scope.function[root.inst].kind == Kind::Br)
            {
                if !graph.class(root.class).traits.contains(Traits::SHARED) {
                    graph.for_each_alternative(root.class, |it| {
                        _ = branches.insert(graph.find(it.node), root.inst)
                    });
                }
            }
        }
        branches
    }

    /// Whether the output can have `node`.
    pub fn is_possible(&self, node: &Node, is_original: bool) -> bool {
        match node.head {
            Head::Pure(Op::Int(IntOp::Overflows(_))) | Head::Given(_) | Head::Relocated => false,
            Head::Pure(op) => is_original || op.since_llvm() <= self.scope.env.llvm_version,
            _ => true,
        }
    }

    /// For running it once.
    pub fn of(&self, id: Id) -> u64 {
        let (graph, Environment { cost, module, .. }) = (&self.saturated.graph, self.scope.env);
        let node = graph.node(id);
        let (name, op) = match node.head {
            Head::Pure(Op::Int(IntOp::AnyExt)) => (IntOp::ZExt.name(), Some(Op::Int(IntOp::ZExt))),
            Head::Pure(op) => (op.name(), Some(op)),
            Head::Phi(_) => ("phi", None),
            Head::Switch(_) => ("switch", None),
            Head::Load { .. } => {
                let load = Item { name: "load", op: None, ty: node.ty, operands: Default::default() };
                return cost.price(&load, module);
            }
            Head::Store(inst) => return self.of_inst(inst),
            Head::Fixed(inst) | Head::Stripped(inst) if self.saturated.roles[inst] == Role::Value => {
                return self.of_inst(inst) + self.upkeep[inst];
            }
            _ => return 0,
        };
        let mut item = Item { name, op, ty: node.ty, operands: Default::default() };
        for &arg in &node.args {
            let class = graph.class(graph.resolve(arg));
            item.operands.push(Operand { ty: class.ty, constant: class.constant, extended: class.extended });
        }
        let is_original = graph.class(id).original == Some(id);
        let margin = if is_original { 0 } else { cost.description.margin.new_operation.0.into() };
        // A PHI also pays for a branch that only it needs.
        let branch = if let Head::Phi(phi) = node.head { graph.phis[phi].sustains } else { None };
        cost.price(&item, module) + margin + branch.map_or(0, |branch| self.of_inst(branch))
    }

    fn of_inst(&self, inst: InstId) -> u64 {
        let Scope { function, env, .. } = self.scope;
        env.cost.price(&item_of(&function[inst], function, env.module), env.module)
    }
}
