//! Lowers operations and pure calls, reusing what a dominating instruction computes.

use egg::Id;
use smallvec::SmallVec;

use super::{Afterwards, Lowering};
use crate::egraph::{Class, Node, Relation};
use crate::ir::{Flags, Inst, InstId, Kind, Op, Pure, State};
use crate::rules::Native;

/// The operands of a call, and the states of memory and of the hidden state if it reads them.
pub type CallKey = (SmallVec<[Id; 4]>, [Option<State>; 2]);

/// What makes two operations the same, whatever their flags.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum OperationKey {
    Node(Node),
    /// A GEP that adds so many bytes to a pointer. Constant indices that only lead forward may be spelled in any way.
    Offset(Id, i64),
}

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
        let mut node = Node::pure(pure.op, inst.ty, &[]);
        for &operand in pure.operands {
            node.args.push(self.class_of(operand));
        }
        self.graph().canonicalize(&mut node);
        if let Some(class) = self.decided_by_region(id, &node, pure.flags) {
            return class;
        }
        let promising = inst.promises_more().then_some(id);
        let key = self.offset_key(&node).unwrap_or_else(|| OperationKey::Node(node.clone()));
        node.flags = pure.flags;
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

    fn offset_key(&self, gep: &Node) -> Option<OperationKey> {
        let (graph, index_width) = (self.graph(), self.module.layout.index_width(gep.ty.address_space()?));
        let offset = graph.offset_of(gep, self.module)?;
        let is_in_bytes =
            gep.op()? == Op::ptradd() && graph.ty(*gep.args.last()?).int_width() == Some(index_width);
        let is_forward = |&index: &Id| graph.int(index).is_some_and(|index| !index.is_negative());
        let is_plain = offset.scaled.is_empty() && (is_in_bytes || gep.args[1..].iter().all(is_forward));
        if is_plain { Some(OperationKey::Offset(gep.args[0], offset.constant)) } else { None }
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
    fn reuse(&mut self, key: &OperationKey, flags: Flags, promising: Option<InstId>) -> Option<Id> {
        let earlier = *self.computed.get(key)?;
        let class = self.classes[earlier.inst]?;
        let agrees = || {
            promising
                .is_some_and(|later| self.function[earlier.inst].is_same_but_for_flags(&self.function[later]))
        };
        if flags.contains(earlier.flags) && (!earlier.promises_more || agrees()) {
            return Some(class);
        }
        let Class { replacement: None, weight, .. } = *self.graph().class(class) else { return None };
        let node = match *key {
            OperationKey::Node(ref node) if node.is_freeze() => return None,
            OperationKey::Node(ref node) => node.clone(),
            OperationKey::Offset(base, bytes) => self.engine.graph.byte_gep(base, bytes, self.module)?,
        };
        let flags = flags.shared_with(earlier.flags);
        let weaker = self.add_original(Node { flags, site: earlier.site, ..node }, weight);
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
