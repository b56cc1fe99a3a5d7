//! Keeps an instruction to one value for all its users.
//!
//! ```llvm
//! %m = call nsz float @llvm.minnum.f32(float %x, float 0.0)
//! store float %m, ptr %p
//! %bits = bitcast float %m to i32
//! ```
//!
//! For `%x = -0.0`, `%m` may be either zero. A rule that rewrites `%bits` by looking into `%m` picks one, while the
//! store keeps whichever the machine picks. So the users of such an instruction do not get its class, but a
//! [`Head::Settled`] node on top of it, which no rule looks through. Rules still rewrite `%m` itself, for all users at
//! once. An instruction with a single user needs none: its latitude passes on to that user.

use egg::Id;

use super::Lowering;
use crate::egraph::{Head, Node, Traits};
use crate::ir::{Flags, InstId};

impl Lowering<'_> {
    /// `class` is that of `inst`, which has just been lowered.
    pub(super) fn settle_if_shared(&mut self, inst: InstId, class: Id) {
        let class = self.graph().resolve(class);
        if self.graph().class(class).latitude.is_empty() {
            return;
        }
        if self.uses.count(inst) <= 1 && !self.uses.is_read_again(inst, self.function, self.flow) {
            return;
        }
        // A duplicate in another branch makes a choice of its own. One below this instruction may share its choice.
        let settled = self.settled_classes.get(&class).copied().unwrap_or_else(|| {
            let flags = self.function[inst].flags & (Flags::NNAN | Flags::NINF);
            let node = Node {
                site: Some(inst),
                flags,
                ..Node::new(Head::Settled, self.function[inst].ty, &[class])
            };
            let (settled, _) = self.engine.graph.add_original(node, self.weights[inst]);
            self.settled_classes.insert(class, settled);
            settled
        });
        let uses = self.uses.count(inst);
        let own = self.graph_mut().class_mut(settled);
        own.uses += uses;
        own.traits.set(Traits::SHARED, own.uses > 1);
        self.settled[inst] = Some(settled);
    }
}
