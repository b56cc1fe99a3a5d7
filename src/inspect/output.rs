//! Which nodes of an e-graph are the input, and which the output.

use egg::Id;
use rustc_hash::FxHashMap;

use super::justification::{Premises, paired_operands};
use crate::driver::Round;
use crate::egraph::{Graph, Head, Table};
use crate::extract::{ChoiceId, Choices, Extraction};
use crate::ir::{InstId, Op, Value};

pub struct Output<'a> {
    pub graph: &'a Graph,
    extraction: Option<&'a Extraction>,
    /// How many roots and chosen nodes name each class.
    references: Table<u32>,
    /// The first instruction that is each node.
    owners: Table<Option<InstId>>,
    /// The instructions in the order in which they were lowered, each with the node that stands for it.
    pub instructions: Vec<(InstId, Id)>,
    /// For each node, the instruction that was being lowered when it was added.
    sites: Table<Option<InstId>>,
    /// The node of each instruction and each argument.
    nodes: FxHashMap<Value, Id>,
}

impl<'a> Output<'a> {
    pub fn new(round: Round<'a>) -> Self {
        let graph = &round.saturated.graph;
        let mut output = Self {
            graph,
            // What could not be placed may have a cycle.
            extraction: round.extraction.filter(|_| round.placed.is_some()),
            references: Table::new(graph.size()),
            owners: Table::new(graph.size()),
            instructions: Vec::new(),
            nodes: FxHashMap::default(),
            sites: Table::new(graph.size()),
        };
        output.find_owners(round);
        let mut pending = output.choices().map_or(Vec::new(), |choices| choices.roots.clone());
        while let Some(class) = pending.pop() {
            output.references[class] += 1;
            if let Some((choices, choice)) = output.choices().zip(output.choice(class))
                && output.references[class] == 1
            {
                pending.extend(choices.children(choice));
            }
        }
        output
    }

    /// Takes these nodes for the instructions, in place of those that lowering made.
    pub fn with_instructions(mut self, instructions: impl Iterator<Item = (InstId, Id)>) -> Self {
        self.owners = Table::new(self.graph.size());
        for (inst, id) in instructions {
            self.nodes.insert(inst.into(), id);
            self.owners[id] = self.owners[id].or(Some(inst));
        }
        self
    }

    fn find_owners(&mut self, round: Round<'_>) {
        let graph = self.graph;
        for id in graph.ids() {
            match graph.node(id).head {
                Head::Argument(index) => _ = self.nodes.insert(Value::Argument(index), id),
                Head::Constant(constant) => _ = self.nodes.insert(constant.into(), id),
                Head::Fixed(inst) => _ = self.nodes.insert(inst.into(), id),
                _ => {}
            }
        }
        for (inst, class) in instructions(round) {
            // Lowering knows the class of an instruction that was there before, but not which member it is.
            let mut members = std::iter::once(class).chain(graph.class(class).members.iter().copied());
            let written = members.find_map(|id| Some((id, self.operands_as_written(round, inst, id)?)));
            let id = written.as_ref().map_or(class, |written| written.0);
            self.nodes.insert(inst.into(), id);
            self.instructions.push((inst, id));
            let is_own = match self.graph.node(id).head {
                Head::Fixed(own) | Head::Stripped(own) => own == inst,
                Head::Phi(phi) => self.graph.phis[phi].inst == inst && !self.graph.phis[phi].is_twin,
                // An operand that was replaced outright has its own change. One that was merely joined with another does not.
                Head::Pure(_) => written.is_some_and(|(_, operands)| {
                    operands.iter().all(|&(from, to)| graph.find(from) != graph.find(to))
                }),
                Head::Switch(_) | Head::Branch { .. } | Head::Store(_) => true,
                _ => false,
            };
            self.owners[id] = self.owners[id].or(is_own.then_some(inst));
        }
        let mut site = None;
        for id in (0..self.graph.size()).map(Id::from) {
            site = self.owners[id].or(site);
            self.sites[id] = site;
        }
    }

    pub fn node_of(&self, value: Value) -> Option<Id> {
        self.nodes.get(&value).copied()
    }

    /// If `node` is the operation of `inst` on equal operands: those of them that are other nodes, each with the node's.
    pub fn operands_as_written(&self, round: Round<'_>, inst: InstId, node: Id) -> Option<Premises> {
        let (graph, pure, node) = (self.graph, round.function[inst].as_pure()?, self.graph.node(node));
        // A GEP with constant indices may stand for one that adds the same bytes.
        let count =
            if matches!(pure.op, Op::Gep(_)) && node.op() != Some(pure.op) { 1 } else { pure.operands.len() };
        if node.op()?.name() != pure.op.name() || count > node.args.len() {
            return None;
        }
        let args: Vec<Id> = node.args[..count].iter().map(|&arg| graph.unsettled(arg)).collect();
        let operands = pure.operands[..count].iter().zip(&args);
        let written: Vec<Id> =
            operands.map(|(&operand, &arg)| self.node_of(operand).unwrap_or(arg)).collect();
        let mut pairs = paired_operands(graph, &written, &args);
        if pairs.iter().any(|&(from, to)| graph.plain(from) != graph.plain(to)) {
            return None;
        }
        pairs.retain(|&mut (from, to)| from != to && graph.class(to).base.is_none());
        Some(pairs)
    }

    pub fn choices(&self) -> Option<&'a Choices> {
        self.extraction.map(|extraction| &extraction.choices)
    }

    pub fn references(&self, class: Id) -> u32 {
        self.references[class]
    }

    /// What was chosen for a class that the output needs.
    pub fn choice(&self, class: Id) -> Option<ChoiceId> {
        self.extraction.filter(|_| self.references[class] > 0)?.choice(class)
    }

    /// The node by which the output computes `id`, if it needs that value.
    pub fn node_for(&self, id: Id) -> Option<Id> {
        let (choices, mut class) = (self.choices()?, self.graph.resolve(id));
        loop {
            let choice = self.choice(class)?;
            match choices[choice].node {
                Some(node) => return Some(node),
                None => class = choices.children(choice)[0],
            }
        }
    }

    pub fn has_node(&self, id: Id) -> bool {
        self.choices()
            .zip(self.choice(self.graph.find(id)))
            .is_some_and(|(all, choice)| all[choice].node == Some(id))
    }

    pub fn owner(&self, id: Id) -> Option<InstId> {
        self.owners[id]
    }

    /// Whether it is an operation that is no instruction of the input.
    pub fn is_made(&self, id: Id) -> bool {
        self.owner(id).is_none() && !self.operands(id).is_empty() && self.graph.node(id).head != Head::Settled
    }

    pub fn site(&self, id: Id) -> Option<InstId> {
        self.sites[id]
    }

    /// The operands of a node, or the incoming values of a PHI.
    pub fn operands(&self, id: Id) -> &'a [Id] {
        let node = self.graph.node(id);
        if let Head::Phi(phi) = node.head { &self.graph.phis[phi].incoming } else { &node.args }
    }
}

fn instructions(round: Round<'_>) -> Vec<(InstId, Id)> {
    let mut nodes = round.saturated.classes.clone();
    for root in &round.saturated.roots {
        if matches!(
            round.saturated.graph.node(root.class).head,
            Head::Switch(_) | Head::Branch { .. } | Head::Store(_)
        ) {
            nodes[root.inst] = Some(root.class);
        }
    }
    let insts = round.flow.dominators.preorder.iter().flat_map(|&block| &round.function[block].insts);
    insts.filter_map(|&inst| Some((inst, nodes[inst]?))).collect()
}
