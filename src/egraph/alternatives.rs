//! What a rule sees when it looks at a value: the nodes of its class, and of those that it refines to.

use std::cell::Cell;

use egg::Id;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::{Graph, Node, Traits};

/// Up to so many classes, a scan finds one sooner than a hash does.
const FEW_CLASSES: usize = 16;

/// How much of the graph one look at a value takes in.
#[derive(Default)]
pub struct View {
    max_alternatives: usize,
    /// Nodes from this id on are not seen. So an iteration matches against the graph that it began with.
    pub horizon: usize,
    /// Whether some value had more alternatives than were seen.
    pub was_cut: Cell<bool>,
}

impl View {
    pub fn new(max_alternatives: usize) -> Self {
        Self { max_alternatives, horizon: usize::MAX, was_cut: Cell::new(false) }
    }
}

/// A node that may stand in for a value.
#[derive(Clone, Copy)]
pub struct Alternative {
    pub node: Id,
    /// Whether no edge was followed to it.
    pub is_equal: bool,
}

impl Graph {
    /// The nodes that may stand in for `id`, nearest first.
    pub fn alternatives(&self, id: Id) -> SmallVec<[Alternative; 24]> {
        let mut found = SmallVec::new();
        self.for_each_alternative(id, |alternative| found.push(alternative));
        found
    }

    /// Like [`Self::alternatives`], without the list.
    #[inline]
    pub fn for_each_alternative(&self, id: Id, mut visit: impl FnMut(Alternative)) {
        let own = self.find(id);
        let mut classes: SmallVec<[Id; FEW_CLASSES]> = smallvec![self.resolve(own)];
        let mut later_classes = FxHashSet::default();
        let (mut next, mut room) = (0, self.view.max_alternatives);
        while let Some(&root) = classes.get(next) {
            let class = self.at_root(root);
            for &node in class.members.iter().take_while(|&&node| usize::from(node) < self.view.horizon) {
                if room == 0 {
                    return self.view.was_cut.set(true);
                }
                room -= 1;
                visit(Alternative { node, is_equal: root == own });
            }
            for target in
                class.refinements.iter().take(room.saturating_add(1)).map(|&target| self.resolve(target))
            {
                let is_new = !classes.iter().take(FEW_CLASSES).any(|&known| known == target)
                    && (classes.len() < FEW_CLASSES || later_classes.insert(target));
                classes.extend(is_new.then_some(target));
            }
            next += 1;
        }
    }

    /// The nodes of [`Self::alternatives`].
    pub fn nodes(&self, id: Id) -> impl Iterator<Item = &Node> {
        self.alternatives(id).into_iter().map(|alternative| self.node(alternative.node))
    }

    /// Notes that an instruction of the input with so many uses has the value `id`.
    pub fn add_uses(&mut self, id: Id, uses: u32) {
        self.class_mut(self.plain(id)).uses += uses;
        if uses <= 1 {
            return;
        }
        for alternative in self.alternatives(id) {
            self.class_mut(alternative.node).traits |= Traits::SHARED;
        }
    }
}
