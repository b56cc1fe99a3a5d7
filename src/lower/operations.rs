//! Lowers operations and pure calls, reusing what a dominating instruction computes.

use egg::Id;
use smallvec::SmallVec;

use super::{Afterwards, Lowering};
use crate::egraph::{Node, Relation};
use crate::ir::{Flags, Inst, InstId, Kind, Op, Pure, State};
use crate::rules::Native;

/// The operands of a call, and the states of memory and of the hidden state if it reads them.
pub type CallKey = (SmallVec<[Id; 4]>, [Option<State>; 2]);

/// What a dominating instruction has computed.
#[derive(Clone, Copy)]
pub struct Computed {
    inst: InstId,
    flags: Flags,
    /// Whether its attributes or metadata promise more than its flags.
    promises_more: bool,
    site: Option<InstId>,
}

impl Lowering<'_> {
    /// Whether `inst` is that operation wherever it stands. Under `strictfp` an intrinsic depends on the floating-point environment.
    pub(super) fn is_well_formed(&self, inst: &Inst, pure: &Pure<'_>) -> bool {
        if !matches!(inst.kind, Kind::Call(_)) {
            return inst.may_move(self.function, self.module);
        }
        pure.is_well_typed(inst.ty, self.function)
            && self.module.call_attribute(inst, "nomerge").is_none()
            && !(pure.op.is_float_math() && self.module.call_attribute(inst, "strictfp").is_some())
    }

    pub(super) fn lower_operation(&mut self, id: InstId, pure: &Pure<'_>) -> Id {
        let inst = &self.function[id];
        let mut key = Node::pure(pure.op, inst.ty, &[]);
        for &operand in pure.operands {
            key.args.push(self.class_of(operand));
        }
        self.graph().canonicalize(&mut key);
        if let Some(class) = self.decided_by_region(id, &key, pure.flags) {
            return class;
        }
        let promising = inst.promises_more().then_some(id);
        let mut node = key.clone().with_flags(pure.flags);
        let key = self.in_bytes(&key).unwrap_or(key);
        if let Some(class) = self.reuse(&key, pure.flags, promising) {
            return class;
        }
        if self.takes_givens(&node) {
            node.args.iter_mut().for_each(|arg| *arg = self.given_class(*arg));
        }
        if node.is_freeze() || self.graph().may_trap(&node) {
            node.site = Some(id);
            self.engine.notes.division_order[id] = self.graph().size();
        }
        let site = node.site;
        self.afterwards = promising.map(|_| Afterwards::Promising);
        self.computed
            .insert(key, Computed { inst: id, flags: pure.flags, promises_more: promising.is_some(), site });
        self.add_original(node, self.weights[id])
    }

    /// A GEP with constant indices that only lead forward is the same as one that adds their bytes.
    fn in_bytes(&mut self, gep: &Node) -> Option<Node> {
        let graph = self.graph();
        let index_width = self.module.layout.index_width(gep.ty.address_space()?);
        if gep.op()? == Op::ptradd() && graph.ty(*gep.args.last()?).int_width() == Some(index_width) {
            return None;
        }
        let offset = self.graph().offset_of(gep, self.module).filter(|offset| offset.scaled.is_empty())?;
        let is_forward = gep.args[1..]
            .iter()
            .all(|&index| self.graph().int(index).is_some_and(|index| !index.is_negative()));
        self.engine.graph.byte_gep(gep.args[0], offset.constant, self.module).filter(|_| is_forward)
    }

    /// An instruction that promises more than its operation stays in place, and refines to that operation.
    pub(super) fn add_promising(&mut self, id: InstId, plain: Id) -> Id {
        let graph = self.graph();
        if graph.resolve(plain) != graph.find(plain) {
            return plain;
        }
        let (facts, latitude) = (*graph.facts(plain), graph.class(plain).latitude);
        let class = self.add_fixed(id);
        // The promises only add poison, unless `noundef` makes that undefined behaviour.
        let own = self.graph_mut().class_mut(class);
        own.facts = own.facts.meet(&facts.without_guarantees());
        own.latitude = latitude;
        self.graph_mut().link(Native::Sharing.name(), class, plain, Relation::Refines);
        class
    }

    /// The class of a dominating duplicate, which from now on promises only what both instructions do.
    fn reuse(&mut self, key: &Node, flags: Flags, promising: Option<InstId>) -> Option<Id> {
        let earlier = *self.computed.get(key)?;
        let class = self.classes[earlier.inst]?;
        let agrees = || {
            promising
                .is_some_and(|later| self.function[earlier.inst].is_same_but_for_flags(&self.function[later]))
        };
        if flags.contains(earlier.flags) && (!earlier.promises_more || agrees()) {
            return Some(class);
        }
        let duplicate = self.graph().class(class);
        if duplicate.replacement.is_some() || key.is_freeze() {
            return None;
        }
        let flags = flags.shared_with(earlier.flags);
        let weaker = self.add_original(Node { flags, site: earlier.site, ..key.clone() }, duplicate.weight);
        self.graph_mut().link(Native::Sharing.name(), class, weaker, Relation::Replaces);
        *self.computed.get_mut(key)? =
            Computed { inst: self.engine.notes.inst, flags, promises_more: false, ..earlier };
        Some(weaker)
    }

    /// A call that has no effect, or an operation that may not move. A dominating duplicate can stand in for it.
    pub(super) fn lower_call(&mut self, id: InstId) -> Id {
        let inst = &self.function[id];
        // Each `noalias` result is an object of its own.
        if self.module.call_attribute(inst, "nomerge").is_some()
            || self.module.result_attribute(inst, "noalias").is_some()
        {
            return self.add_fixed(id);
        }
        let args: SmallVec<[Id; 4]> = inst.operands.iter().map(|&operand| self.class_of(operand)).collect();
        let key = (args, [self.memory.states.found_by(id), self.memory.states.hidden_found_by(id)]);
        let is_same = |&&earlier: &&InstId| self.function[earlier].identity() == inst.identity();
        if let Some(&earlier) = self.calls.get(&key).filter(is_same) {
            return self.class_of(earlier.into());
        }
        self.calls.insert(key, id);
        self.add_fixed(id)
    }
}
