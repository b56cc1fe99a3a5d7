//! Carries unions up to the users of the classes that they joined.

use egg::Id;

use super::class::facts_of;
use super::{Graph, Link, Relation};

/// The name under which a link joins two nodes that are one operation on equal operands.
pub const CONGRUENCE: &str = "congruence";

impl Graph {
    /// Joins the nodes that unions have made congruent, and keeps one of each set as a member.
    ///
    /// This takes the place of egg's own rebuild, which does not know that operands commute, and which sorts every
    /// class of the graph. Here the work goes by the users of the classes that were joined.
    pub fn restore_congruence(&mut self) {
        while !self.stale.is_empty() {
            // Operands come before their users, so most nodes are looked at once.
            let mut stale = std::mem::take(&mut self.stale);
            stale.sort_unstable();
            stale.dedup();
            stale.into_iter().for_each(|id| self.rehash(id));
        }
    }

    /// Files a node under the roots that its operands now have.
    fn rehash(&mut self, id: Id) {
        if self.class(id).members.binary_search(&id).is_err() {
            return;
        }
        let mut node = self.node(id).clone();
        self.canonicalize(&mut node);
        let filed = self.rehashed.get(&node).copied();
        let twin = filed.or_else(|| self.member_like(self.egraph.lookup(node.clone())?, &node, Some(id)));
        let Some(twin) = twin.filter(|&twin| twin != id) else {
            self.rehashed.insert(node, id);
            return;
        };
        let (older, newer) = (id.min(twin), id.max(twin));
        self.rehashed.insert(node, older);
        if self.find(older) != self.find(newer) {
            self.union(self.find(older), self.find(newer));
            self.links.push(Link { rule: CONGRUENCE, from: newer, to: older, relation: Relation::Equal });
        }
        let class = self.class_mut(newer);
        if class.original != Some(newer)
            && let Ok(index) = class.members.binary_search(&newer)
        {
            class.members.remove(index);
        }
    }

    /// Drops those edges of a class that unions have made lead nowhere, or to where another does.
    pub fn prune_edges(&mut self, root: Id) {
        let mut edges = std::mem::take(&mut self.class_mut(root).refinements);
        edges.iter_mut().for_each(|target| *target = self.resolve(*target));
        edges.sort_unstable();
        edges.dedup();
        edges.retain(|target| *target != root);
        self.class_mut(root).refinements = edges;
    }

    /// Whether rules can still meet a node: its class is not replaced, and no congruent node has taken its place.
    pub fn is_live(&self, id: Id) -> bool {
        let class = self.class(id);
        class.replacement.is_none() && class.members.binary_search(&id).is_ok()
    }

    /// The live nodes that have the class `root` as an operand. One may come several times.
    pub fn users(&self, root: Id) -> impl Iterator<Item = Id> {
        self.egraph[root].parents().filter(|&user| self.is_live(user))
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
