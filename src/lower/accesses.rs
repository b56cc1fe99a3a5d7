//! Gives loads and stores the memory that patterns match as their last operand.

use egg::Id;

use super::Lowering;
use crate::egraph::{Head, Node};
use crate::ir::{InstId, Kind, POISONING_METADATA, Type};

impl Lowering<'_> {
    /// The node of a load that nothing before it decides.
    pub(super) fn add_load(&mut self, id: InstId) -> Id {
        let (class, inst) = (self.add_fixed(id), &self.function[id]);
        let mut metadata = inst.metadata_on_loaded_value();
        // A read of a copy may still move to another address space, so no rule may build on its address.
        if metadata.all(|attachment| POISONING_METADATA.contains(&attachment.kind.as_str()))
            && self.copies.read(id, 0).is_none()
        {
            self.show_to_patterns(id, inst.ty);
        }
        self.new_nodes.push(class);
        class
    }

    /// The class of the memory after `id`, if that is a store which some pattern may match.
    pub(super) fn add_store(&mut self, id: InstId) -> Option<Id> {
        let inst = &self.function[id];
        if !matches!(inst.kind, Kind::Store(access) if access.is_plain()) {
            return None;
        }
        let args = [self.class_of(inst.operands[0]), self.class_of(inst.operands[1])];
        let node = Node::new(Head::Store(id), Type::void(), &args);
        let scope = &self.engine.scope;
        if !scope.registry.looks_at_store(self.graph(), scope, &node) {
            return None;
        }
        self.show_to_patterns(id, self.graph().ty(args[0]))?;
        let class = self.add_original(node, self.weights[id]);
        self.new_nodes.push(class);
        Some(class)
    }

    fn show_to_patterns(&mut self, id: InstId, accessed: Type) -> Option<()> {
        let (Kind::Load(access) | Kind::Store(access)) = self.function[id].kind else { return None };
        let align = access
            .align
            .or_else(|| self.module.alignment_of(accessed))
            .filter(|align| align.is_power_of_two())?;
        let state = self.memory.states.found_by(id)?;
        let leaf = Node::new(Head::Memory(state.as_u32()), Type::void(), &[]);
        let memory = *self.memory.classes[state].get_or_insert_with(|| self.engine.graph.add(leaf));
        self.graph_mut().accesses[id] = Some((memory, align.ilog2() as u8));
        Some(())
    }
}
