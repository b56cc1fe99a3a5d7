//! What a rule sees when it looks at a value: the nodes of its class, and of those that it refines to.

use std::cell::Cell;

use egg::Id;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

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
    /// How many alternatives have been looked at. The time for matching goes by this.
    pub seen: Cell<usize>,
}

impl View {
    pub fn new(max_alternatives: usize) -> Self {
        Self { max_alternatives, horizon: usize::MAX, ..Self::default() }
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
        let first = self.resolve(own);
        // The classes that edges have led to. Most values have no edge.
        let mut classes = SmallVec::<[Id; FEW_CLASSES]>::new();
        let mut later_classes: Option<FxHashSet<Id>> = None;
        let (mut root, mut next, mut room) = (first, 0, self.view.max_alternatives);
        loop {
            let class = self.at_root(root);
            for &node in class.members.iter().take_while(|&&node| usize::from(node) < self.view.horizon) {
                if room == 0 {
                    return self.view.was_cut.set(true);
                }
                room -= 1;
                self.view.seen.set(self.view.seen.get() + 1);
                visit(Alternative { node, is_equal: root == own });
            }
            for &target in class.refinements.iter().take(room.saturating_add(1)) {
                let target = self.resolve(target);
                let is_new = target != first
                    && !classes[..classes.len().min(FEW_CLASSES)].contains(&target)
                    && (classes.len() < FEW_CLASSES || later_classes.get_or_insert_default().insert(target));
                if is_new {
                    classes.push(target);
                }
            }
            let Some(&following) = classes.get(next) else { return };
            (root, next) = (following, next + 1);
        }
    }

    /// The nodes of [`Self::alternatives`].
    pub fn nodes(&self, id: Id) -> impl Iterator<Item = &Node> {
        self.alternatives(id).into_iter().map(|alternative| self.node(alternative.node))
    }

    /// Notes that an instruction of the input with so many uses has the value `id`, and whether one of them
    /// needs all its bits.
    pub fn add_uses(&mut self, id: Id, uses: u32, is_wide: bool) {
        let class = self.class_mut(self.plain(id));
        class.uses += uses;
        if uses <= 1 {
            return;
        }
        // The wide users of a value that fits into a narrow type can have it cast back.
        let half = class.facts.width().unwrap_or(0) / 2;
        let stays_wide = is_wide && !class.facts.fits_unsigned(half) && !class.facts.fits_signed(half);
        let traits = if stays_wide { Traits::SHARED | Traits::STAYS_WIDE } else { Traits::SHARED };
        for alternative in self.alternatives(id) {
            self.class_mut(alternative.node).traits |= traits;
        }
    }
}
