//! The e-graph as extraction sees it: for each class, the ways to get it from other classes.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use egg::Id;

use super::prices::Prices;
use crate::cost::Environment;
use crate::egraph::{Graph, Head, Table};
use crate::ir::Function;
use crate::lower::{Role, Saturated};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ChoiceId(u32);
entity_impl!(ChoiceId, "choice");

pub struct Choice {
    pub class: Id,
    /// None for an edge, which has its target as the only child.
    pub node: Option<Id>,
    /// For running it once.
    pub price: u64,
    pub weight: u32,
    /// Whether the input does not compute it. That decides ties.
    pub is_new: bool,
    pub timing: Timing,
    is_possible: bool,
    children: Range<u32>,
}

impl Choice {
    /// For all the times that it is taken to run.
    pub fn total(&self) -> u64 {
        self.price * u64::from(self.weight)
    }
}

/// When the children of a choice are computed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    Before,
    /// In the blocks that a PHI merges.
    OnEdges,
    /// Likewise, and some of them from the PHI itself.
    AroundLoop,
}

pub struct Choices {
    choices: PrimaryMap<ChoiceId, Choice>,
    children: Vec<Id>,
    by_class: Table<Range<u32>>,
    /// The choices that have each class as a child, as ranges of `users`.
    user_ranges: Table<Range<u32>>,
    users: Vec<ChoiceId>,
    /// The classes that the roots reach, in the order in which they were added.
    pub classes: Vec<Id>,
    /// The class of each operand of an essential instruction.
    pub roots: Vec<Id>,
}

impl Choices {
    pub fn new(saturated: &Saturated, function: &Function, env: Environment<'_>) -> Self {
        let (graph, prices) = (&saturated.graph, Prices::new(saturated, function, env));
        let essential = saturated.roots.iter().filter(|root| saturated.roles[root.inst] == Role::Essential);
        let mut all = Self {
            choices: PrimaryMap::with_capacity(graph.size()),
            children: Vec::with_capacity(2 * graph.size()),
            by_class: Table::new(graph.size()),
            user_ranges: Table::new(graph.size()),
            users: Vec::new(),
            classes: Vec::new(),
            roots: essential.map(|root| graph.resolve(root.class)).collect(),
        };
        let mut is_reached = Table::<bool>::new(graph.size());
        let mut pending: Vec<Id> = saturated.roots.iter().map(|root| graph.resolve(root.class)).collect();
        while let Some(class) = pending.pop() {
            if !std::mem::replace(&mut is_reached[class], true) {
                let known = all.children.len();
                all.add_class(class, graph, &prices);
                pending.extend(&all.children[known..]);
            }
        }
        all.classes = (0..graph.size()).map(Id::from).filter(|&class| is_reached[class]).collect();
        all.index_users();
        all.rule_out_impossible();
        all
    }

    /// The node of the input comes first, then the other nodes, then the edges.
    fn add_class(&mut self, id: Id, graph: &Graph, prices: &Prices<'_>) {
        let (class, first) = (graph.class(id), self.choices.len() as u32);
        let mut add = |node, price, timing, children: &[Id]| {
            let start = self.children.len() as u32;
            self.children.extend(children.iter().map(|&child| graph.resolve(child)));
            let (is_new, children) = (price > 0 && node != class.original, start..self.children.len() as u32);
            self.choices.push(Choice {
                class: id,
                node,
                price,
                weight: class.weight,
                is_new,
                timing,
                is_possible: true,
                children,
            });
        };
        let others = class.members.iter().copied().filter(|&member| Some(member) != class.original);
        for member in class.original.into_iter().chain(others) {
            let node = graph.node(member);
            match (prices.of(node, Some(member) == class.original), node.head) {
                (None, _) => {}
                (Some(price), Head::Read | Head::Settled) => add(None, price, Timing::Before, &node.args),
                (Some(price), Head::Phi(phi)) => {
                    let timing = if graph.phis[phi].is_merge { Timing::OnEdges } else { Timing::AroundLoop };
                    add(Some(member), price, timing, &graph.phis[phi].incoming);
                }
                (Some(price), _) => add(Some(member), price, Timing::Before, &node.args),
            }
        }
        for &target in class.refinements.iter().filter(|&&target| graph.resolve(target) != id) {
            add(None, 0, Timing::Before, &[target]);
        }
        self.by_class[id] = first..self.choices.len() as u32;
    }

    fn index_users(&mut self) {
        self.children.iter().for_each(|&child| self.user_ranges[child].end += 1);
        let mut next = 0;
        for &class in &self.classes {
            let count = std::mem::replace(&mut self.user_ranges[class], next..next).end;
            next += count;
        }
        self.users = vec![ChoiceId(0); self.children.len()];
        for (id, choice) in &self.choices {
            for &child in slice(&self.children, &choice.children) {
                self.users[self.user_ranges[child].end as usize] = id;
                self.user_ranges[child].end += 1;
            }
        }
    }

    /// A choice is impossible if one of its children has no possible choice.
    fn rule_out_impossible(&mut self) {
        let mut lost: Vec<Id> =
            self.classes.iter().copied().filter(|&class| self.by_class[class].is_empty()).collect();
        while let Some(class) = lost.pop() {
            for index in self.user_ranges[class].clone() {
                let user = &mut self.choices[self.users[index as usize]];
                let (was_possible, class) = (std::mem::take(&mut user.is_possible), user.class);
                if was_possible && self.of(class).next().is_none() {
                    lost.push(class);
                }
            }
        }
    }

    /// The size of a [`Table`] for its classes.
    pub fn id_bound(&self) -> usize {
        self.by_class.size()
    }

    /// The choices for a class, the input's own first.
    pub fn of(&self, class: Id) -> impl Iterator<Item = ChoiceId> {
        self.by_class[class]
            .clone()
            .map(|index| ChoiceId::new(index as usize))
            .filter(|&id| self[id].is_possible)
    }

    pub fn has(&self, id: ChoiceId) -> bool {
        self.choices.get(id).is_some_and(|choice| choice.is_possible)
    }

    pub fn is_flexible(&self, class: Id) -> bool {
        self.of(class).nth(1).is_some()
    }

    pub fn children(&self, choice: ChoiceId) -> &[Id] {
        slice(&self.children, &self[choice].children)
    }

    /// The children that must not depend on the choice's own class.
    pub fn operands(&self, choice: ChoiceId) -> &[Id] {
        if self[choice].timing == Timing::Before { self.children(choice) } else { &[] }
    }

    /// The choices that have `class` as a child, once for each time that they do.
    pub fn users(&self, class: Id) -> impl Iterator<Item = ChoiceId> {
        slice(&self.users, &self.user_ranges[class]).iter().copied().filter(|&id| self[id].is_possible)
    }
}

impl std::ops::Index<ChoiceId> for Choices {
    type Output = Choice;

    fn index(&self, id: ChoiceId) -> &Choice {
        &self.choices[id]
    }
}

fn slice<'a, T>(all: &'a [T], range: &Range<u32>) -> &'a [T] {
    &all[range.start as usize..range.end as usize]
}
