//! The e-graph as extraction sees it: for each class, the ways to get it from other classes.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::prices::{PricedTile, Prices};
use crate::egraph::{Graph, Head, Table};
use crate::lower::{Role, Saturated};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ChoiceId(u32);
entity_impl!(ChoiceId, "choice");

pub struct Choice {
    pub class: Id,
    /// None for an edge, which has its target as the only child.
    pub node: Option<Id>,
    /// For all the times that it is taken to run. It is zero for a forced class, unless all prices were asked for.
    pub price: u64,
    /// Whether the input does not compute it. That decides ties.
    pub is_new: bool,
    pub timing: Timing,
    /// Whether it stands for its node and some below that, which make one instruction. It then has their operands
    /// as its children.
    is_tile: bool,
    is_possible: bool,
    children: Range<u32>,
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

#[derive(Clone, Default)]
struct Class {
    /// A range of [`Choices::choices`].
    choices: Range<u32>,
    /// The choices that have it as a child, as a range of [`Choices::users`].
    users: Range<u32>,
    is_reached: bool,
    is_flexible: bool,
    /// See [`Choices::is_forced`].
    is_forced: bool,
}

pub struct Choices {
    choices: PrimaryMap<ChoiceId, Choice>,
    children: Vec<Id>,
    by_class: Table<Class>,
    users: Vec<ChoiceId>,
    /// The classes with more than one choice, in the order in which they were added.
    pub flexible: Vec<Id>,
    /// The classes that the roots reach, in the order in which they were added.
    pub classes: Vec<Id>,
    /// The class of each operand of an essential instruction.
    pub roots: Vec<Id>,
    /// The choices that are tiles, with their nodes.
    tiles: Vec<(ChoiceId, SmallVec<[Id; 3]>)>,
}

/// Which choices get a price.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pricing {
    /// Those that some selection does without. The others cost all selections the same.
    Open,
    All,
}

impl Choices {
    pub fn new(saturated: &Saturated, prices: &Prices<'_>, pricing: Pricing) -> Self {
        let graph = &saturated.graph;
        let mut all = Self {
            choices: PrimaryMap::with_capacity(graph.size() + graph.links.len()),
            children: Vec::with_capacity(2 * graph.size()),
            by_class: Table::new(graph.size()),
            users: Vec::new(),
            flexible: Vec::new(),
            classes: Vec::with_capacity(graph.size()),
            roots: Vec::with_capacity(saturated.roots.len()),
            tiles: Vec::new(),
        };
        let mut pending = Vec::with_capacity(graph.size());
        for root in &saturated.roots {
            let class = graph.resolve(root.class);
            pending.push(class);
            if saturated.roles[root.inst] == Role::Essential {
                all.roots.push(class);
            }
        }
        let tiles = prices.tiles();
        while let Some(class) = pending.pop() {
            if !std::mem::replace(&mut all.by_class[class].is_reached, true) {
                let known = all.children.len();
                all.add_class(class, graph, prices, &tiles);
                pending.extend_from_slice(&all.children[known..]);
            }
        }
        all.classes.extend(graph.ids().filter(|&class| all.by_class[class].is_reached));
        all.index_users();
        all.rule_out_impossible();
        all.find_flexible();
        all.find_forced(pending);
        for choice in all.choices.values_mut() {
            if (pricing == Pricing::All || !all.by_class[choice.class].is_forced)
                && let Some(node) = choice.node
                && !choice.is_tile
            {
                let class = graph.class(choice.class);
                choice.price = prices.of(node) * u64::from(class.weight);
                choice.is_new = choice.price > 0 && class.original != Some(node);
            }
        }
        all
    }

    /// Replaces each tile by the choices for its nodes. A class that is in use anyway keeps its own. Should that close
    /// a cycle, placement finds it and keeps the input.
    pub fn take_tiles_apart(&self, chosen: &mut Table<Option<ChoiceId>>, graph: &Graph) {
        for (tile, nodes) in &self.tiles {
            if chosen[self[*tile].class] == Some(*tile) {
                chosen[self[*tile].class] = None;
                for &node in nodes {
                    let class = graph.find(node);
                    chosen[class] =
                        chosen[class].or_else(|| self.of(class).find(|&id| self[id].node == Some(node)));
                }
            }
        }
    }

    fn find_flexible(&mut self) {
        for &class in &self.classes {
            if self.by_class[class].choices.len() > 1 && self.of(class).nth(1).is_some() {
                self.by_class[class].is_flexible = true;
                self.flexible.push(class);
            }
        }
    }

    /// `pending` is an empty buffer.
    fn find_forced(&mut self, mut pending: Vec<Id>) {
        pending.extend_from_slice(&self.roots);
        while let Some(class) = pending.pop() {
            if !self.is_forced(class) && !self.is_flexible(class) {
                self.by_class[class].is_forced = true;
                if let Some(only) = self.of(class).next() {
                    pending.extend(self.children(only).iter().copied());
                }
            }
        }
    }

    /// Whether every selection has the class, and computes it in the same way: it has one choice, and so have all
    /// its users on some way up to a root. Most of a function is forced, and no search looks at that part.
    pub fn is_forced(&self, class: Id) -> bool {
        self.by_class[class].is_forced
    }

    /// The node of the input comes first, then the other nodes, then the edges, then the tiles.
    fn add_class(
        &mut self,
        id: Id,
        graph: &Graph,
        prices: &Prices<'_>,
        tiles: &FxHashMap<Id, Vec<PricedTile>>,
    ) {
        let (class, first) = (graph.class(id), self.choices.len() as u32);
        let mut add = |node, timing, children: &[Id]| {
            let start = self.children.len() as u32;
            for &child in children {
                self.children.push(graph.resolve(child));
            }
            self.choices.push(Choice {
                class: id,
                node,
                price: 0,
                is_new: false,
                timing,
                is_tile: false,
                is_possible: true,
                children: start..self.children.len() as u32,
            })
        };
        let mut add_member = |member: Id| {
            let node = graph.node(member);
            match node.head {
                _ if !prices.is_possible(node, Some(member) == class.original) => {}
                Head::Read | Head::Settled => _ = add(None, Timing::Before, &node.args),
                Head::Phi(phi) => {
                    let timing = if graph.phis[phi].is_merge { Timing::OnEdges } else { Timing::AroundLoop };
                    add(Some(member), timing, &graph.phis[phi].incoming);
                }
                _ => _ = add(Some(member), Timing::Before, &node.args),
            }
        };
        if let Some(original) = class.original {
            add_member(original);
        }
        for &member in class.members.iter().filter(|&&member| Some(member) != class.original) {
            add_member(member);
        }
        for &target in class.refinements.iter().filter(|&&target| graph.resolve(target) != id) {
            add(None, Timing::Before, &[target]);
        }
        if !tiles.is_empty() {
            let own = class.members.iter().filter_map(|member| tiles.get(member)).flatten();
            let added: Vec<_> =
                own.map(|it| (add(Some(it.tile.nodes[0]), Timing::Before, &it.tile.operands), it)).collect();
            for (choice, &PricedTile { ref tile, price, is_new }) in added {
                let own = &mut self.choices[choice];
                (own.is_tile, own.price, own.is_new) = (true, price * u64::from(class.weight), is_new);
                self.tiles.push((choice, tile.nodes.clone()));
            }
        }
        self.by_class[id].choices = first..self.choices.len() as u32;
    }

    fn index_users(&mut self) {
        self.children.iter().for_each(|&child| self.by_class[child].users.end += 1);
        let mut next = 0;
        for &class in &self.classes {
            let count = std::mem::replace(&mut self.by_class[class].users, next..next).end;
            next += count;
        }
        self.users = vec![ChoiceId(0); self.children.len()];
        for (id, choice) in &self.choices {
            for &child in slice(&self.children, &choice.children) {
                let users = &mut self.by_class[child].users;
                self.users[users.end as usize] = id;
                users.end += 1;
            }
        }
    }

    /// A choice is impossible if one of its children has no possible choice.
    fn rule_out_impossible(&mut self) {
        let mut lost: Vec<Id> =
            self.classes.iter().copied().filter(|&class| self.by_class[class].choices.is_empty()).collect();
        while let Some(class) = lost.pop() {
            for index in self.by_class[class].users.clone() {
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
    #[inline]
    pub fn of(&self, class: Id) -> impl Iterator<Item = ChoiceId> {
        self.by_class[class].choices.clone().map(ChoiceId).filter(|&id| self[id].is_possible)
    }

    /// The choices for the same class that come after `choice`.
    pub fn after(&self, choice: ChoiceId) -> impl Iterator<Item = ChoiceId> {
        let end = self.by_class[self[choice].class].choices.end;
        (choice.0 + 1..end).map(ChoiceId).filter(|&id| self[id].is_possible)
    }

    pub fn has(&self, id: ChoiceId) -> bool {
        self.choices.get(id).is_some_and(|choice| choice.is_possible)
    }

    pub fn is_flexible(&self, class: Id) -> bool {
        self.by_class[class].is_flexible
    }

    /// Whether a choice needs nothing and costs nothing, as a constant or an argument does.
    pub fn is_free(&self, choice: ChoiceId) -> bool {
        self[choice].price == 0 && self[choice].children.is_empty()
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
        slice(&self.users, &self.by_class[class].users).iter().copied().filter(|&id| self[id].is_possible)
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
