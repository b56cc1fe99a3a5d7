//! Carries unions up to the users of the classes that they joined.

use std::collections::hash_map::Entry;

use egg::Id;

use super::class::facts_of;
use super::{Graph, Link, Relation};

/// The name under which a link joins two nodes that are one operation on equal operands.
pub const CONGRUENCE: &str = "congruence";

impl Graph {
    /// Joins the nodes that unions have made congruent, and keeps one of each set as a member.
    ///
    /// This takes the place of egg's own rebuild, which does not know that operands commute.
    pub fn restore_congruence(&mut self) {
        while std::mem::take(&mut self.is_stale) {
            self.join_congruent_nodes();
        }
    }

    /// One sweep, operands first. A union of classes that have users asks for another.
    fn join_congruent_nodes(&mut self) {
        let mut is_member = vec![false; self.size()];
        for class in &self.egraph.analysis.all {
            class.members.iter().for_each(|&member| is_member[usize::from(member)] = true);
        }
        self.rebuilt.clear();
        let mut duplicates = Vec::new();
        for id in self.ids() {
            if !is_member[usize::from(id)] || self.node(id).args.is_empty() {
                continue;
            }
            let mut node = self.node(id).clone();
            self.canonicalize(&mut node);
            let first = match self.rebuilt.entry(node) {
                Entry::Occupied(first) => *first.get(),
                Entry::Vacant(free) => *free.insert(id),
            };
            if self.find(first) != self.find(id) {
                self.union(self.find(first), self.find(id));
                self.links.push(Link { rule: CONGRUENCE, from: id, to: first, relation: Relation::Equal });
            }
            if first != id && self.class(id).original != Some(id) {
                is_member[usize::from(id)] = false;
                duplicates.push(id);
            }
        }
        let mut classes: Vec<Id> = duplicates.into_iter().map(|id| self.find(id)).collect();
        classes.sort_unstable();
        classes.dedup();
        for class in classes {
            self.class_mut(class).members.retain(|member| is_member[usize::from(*member)]);
        }
    }

    /// Drops the edges that unions have made lead nowhere, or to where another does.
    pub fn prune_edges(&mut self) {
        for root in self.ids() {
            let mut edges = std::mem::take(&mut self.egraph.analysis.all[usize::from(root)].refinements);
            edges.iter_mut().for_each(|target| *target = self.resolve(*target));
            edges.sort_unstable();
            edges.dedup();
            edges.retain(|target| *target != root);
            self.egraph.analysis.all[usize::from(root)].refinements = edges;
        }
    }

    /// Adds to the facts of a node's class what now follows from its operands. Returns whether that is new.
    ///
    /// All members of a class are one value, so what is true of one is true of the class.
    pub fn tighten_facts(&mut self, id: Id) -> bool {
        let found = facts_of(&self.egraph, self.node(id));
        let class = self.class_mut(id);
        let before = class.facts;
        if found != before {
            class.facts = before.meet(&found);
        }
        class.facts != before
    }
}
