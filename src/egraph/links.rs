//! Unions and refinement edges.

use std::cmp::Reverse;

use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::{Graph, Traits};

/// One step that related a node to a class.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub rule: &'static str,
    /// The node that the rule matched.
    pub from: Id,
    pub to: Id,
    pub relation: Relation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// A union.
    Equal,
    /// An edge.
    Refines,
    /// An edge that is always taken, so that users are built on its target. Cranelift calls this subsuming.
    Replaces,
}

impl Graph {
    /// Whether `to` is `from`, or the target of an edge from it.
    pub fn refines_to(&self, from: Id, to: Id) -> bool {
        let (from, to) = (self.resolve(from), self.resolve(to));
        from == to || self.class(from).refinements.iter().any(|&target| self.resolve(target) == to)
    }

    /// Whether two mentions of one variable in a pattern can match these two classes, given by their roots.
    pub fn may_be_one_value(&self, first: Id, second: Id) -> bool {
        let has_edges = |root| !self.at_root(root).refinements.is_empty();
        let leads_to = |from, to| {
            has_edges(from) && (self.refines_to(from, to) || self.refines_to(from, self.plain(to)))
        };
        first == second || leads_to(first, second) || leads_to(second, first)
    }

    /// Records that the node `from` stands in `relation` to the class `to`, unless that is known.
    pub fn link(&mut self, rule: &'static str, from: Id, to: Id, mut relation: Relation) {
        let (source, target) = (self.find(from), self.resolve(to));
        if source == target || self.class(source).replacement.is_some() {
            return;
        }
        // What replaces the equal class is only a refinement.
        if relation == Relation::Equal && target != self.find(to) {
            relation = Relation::Refines;
        }
        if relation == Relation::Refines && self.is_refinement_an_equality(from, target) {
            relation = Relation::Equal;
        }
        match relation {
            Relation::Equal => self.union(source, target),
            // All users of a `freeze` have to see one value, so it has no edge that only some of them might take.
            Relation::Refines if self.node(from).is_freeze() || self.refines_to(source, target) => return,
            Relation::Refines => self.class_mut(source).refinements.push(target),
            Relation::Replaces => self.class_mut(source).replacement = Some(target),
        }
        self.links.push(Link { rule, from, to, relation });
    }

    /// Whether the operation `from` may join the class `target`, which refines it.
    ///
    /// To refine is to leave out some of the values that an expression may have. An integer that is
    /// neither poison nor `undef` has only one, so whatever refines it is equal to it. With `noundef`
    /// arguments, `a*b + a*c` and `a*(b + c)` thus become one class, although the rule between them holds
    /// in one direction only for arbitrary values.
    ///
    /// Both must also be computable in the same places. `(x + y) - y` equals `x`, but if `y` is loaded
    /// later than `x`, an earlier user of `x` must not be given the difference. That stays an edge.
    fn is_refinement_an_equality(&self, from: Id, target: Id) -> bool {
        let (source, target) = (self.class(from), self.at_root(target));
        source.facts.is_not_poison()
            && source.facts.is_not_undef()
            && (source.traits & target.traits).contains(Traits::DETERMINED)
            && source.anchor == target.anchor
            && self.node(from).op().is_some()
            && self.node(target.members[0]).op().is_some()
    }

    /// Joins two classes, given by their roots.
    pub(super) fn union(&mut self, first: Id, second: Id) {
        // egg keeps the root that has more users, and on a tie the one that is named first.
        let rank = |&root: &Id| (self.egraph[root].parents().len(), Reverse(root));
        let (kept, lost) = if rank(&first) > rank(&second) { (first, second) } else { (second, first) };
        self.stale.extend(self.egraph[lost].parents());
        self.egraph.union(kept, lost);
        debug_assert_eq!(self.find(lost), kept);
        // A class may have been joined with one that replaces it, directly or by way of others.
        let root = self.find(first);
        let mut path: SmallVec<[Id; 8]> = smallvec![root];
        while let Some(next) = self.class(path[path.len() - 1]).replacement.map(|next| self.find(next)) {
            if path.contains(&next) {
                self.class_mut(path[path.len() - 1]).replacement = None;
                break;
            }
            path.push(next);
        }
    }
}
