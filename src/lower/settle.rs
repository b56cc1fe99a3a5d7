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

use cranelift_entity::{EntitySet, SecondaryMap};
use egg::Id;

use super::Lowering;
use crate::egraph::{Head, Node, Traits};
use crate::ir::{ControlFlow, Function, InstId, Kind};

#[derive(Default)]
pub struct Settled {
    /// What the users of each settled instruction get.
    classes: SecondaryMap<InstId, Option<Id>>,
    /// See [`read_again`]. Most functions never need it.
    read_again: Option<EntitySet<InstId>>,
}

impl Settled {
    pub fn of(&self, inst: InstId) -> Option<Id> {
        self.classes[inst]
    }
}

impl Lowering<'_> {
    /// `class` is that of `inst`, which has just been lowered.
    pub(super) fn settle_if_shared(&mut self, inst: InstId, class: Id) {
        let class = self.graph().resolve(class);
        if self.graph().class(class).latitude.is_empty() {
            return;
        }
        let read_again = self.settled.read_again.get_or_insert_with(|| read_again(self.function, self.flow));
        if self.uses[inst] <= 1 && !read_again.contains(inst) {
            return;
        }
        let node = Node::new(Head::Settled, self.function[inst].ty, &[class]);
        let (weight, uses) = (self.weights[inst], self.uses[inst]);
        let (settled, _) = self.graph_mut().add_original(node, weight);
        let own = self.graph_mut().class_mut(settled);
        own.uses += uses;
        own.traits.set(Traits::SHARED, own.uses > 1);
        self.settled.classes[inst] = Some(settled);
    }
}

/// The instructions whose value one use may read several times: it is stored, and so may be loaded, or the use is
/// in another loop, or it is a PHI that takes it around a cycle.
fn read_again(function: &Function, flow: &ControlFlow) -> EntitySet<InstId> {
    let homes = function.inst_blocks();
    let mut found = EntitySet::new();
    for (block, user) in function.code() {
        let user = &function[user];
        let closes_cycle =
            user.is_phi() && user.blocks.iter().any(|&from| flow.cfg.rank(from) >= flow.cfg.rank(block));
        for operand in user.operands.iter().filter_map(|operand| operand.as_inst()) {
            let own_loop = homes[operand].and_then(|home| flow.loops.innermost(home));
            if closes_cycle || matches!(user.kind, Kind::Store(_)) || own_loop != flow.loops.innermost(block)
            {
                found.insert(operand);
            }
        }
    }
    found
}
