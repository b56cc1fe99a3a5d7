//! Lowers loads, reusing what was loaded or stored before, and notes writes.

use egg::Id;

use super::Lowering;
use super::memory::{Address, Content, Location};
use crate::egraph::{Head, Node, Relation};
use crate::ir::{ConstantKind, GlobalKind, Inst, InstId, Kind, Op, POISONING_METADATA, Value};
use crate::rules::Native;

/// The GEPs that are looked through to find an address's base.
const MAX_GEP_DEPTH: usize = 8;

impl Lowering<'_> {
    pub(super) fn lower_load(&mut self, id: InstId) -> Id {
        let inst = &self.function[id];
        let pointer = self.class_of(inst.operands[0]);
        let constant = self.graph().constant(pointer).filter(|_| self.has(Native::ConstantLoads));
        if let Some(value) = constant.and_then(|address| self.module.load_constant(address, inst.ty)) {
            return self.graph_mut().add_constant(value);
        }
        if !self.has(Native::LoadReuse) {
            return self.add_fixed(id);
        }
        let location = self.location(pointer, self.module.store_size_of(inst.ty));
        let (class, content) = match self.memory.content(&location, inst.ty) {
            Some(content @ Content::Stored(value)) => (self.class_of(value), content),
            Some(content @ Content::Loaded(earlier)) if is_understood(&self.function[earlier], inst) => {
                (self.reuse_load(earlier, inst), content)
            }
            _ => (self.add_fixed(id), Content::Loaded(id)),
        };
        self.memory.remember(location.address, inst.ty, content);
        class
    }

    /// The earlier load has to give up promises that the later one does not make, unless breaking them is undefined.
    fn reuse_load(&mut self, earlier: InstId, later: &Inst) -> Id {
        let class = self.class_of(earlier.into());
        let first = &self.function[earlier];
        let is_own =
            |kind: &&str| first.attachment(kind).is_some_and(|promise| !later.metadata.contains(&promise));
        let node = self.graph().principal(class);
        if node.head != Head::Fixed(earlier)
            || !POISONING_METADATA.iter().any(is_own)
            || first.attachment("noundef").is_some()
        {
            return class;
        }
        let stripped = self
            .schedule
            .add_original(Node { head: Head::Stripped(earlier), ..node.clone() }, self.weights[earlier]);
        self.graph_mut().class_mut(stripped).extended = self.graph().class(class).extended;
        self.graph_mut().link(Native::LoadReuse.name(), class, stripped, Relation::Replaces);
        stripped
    }

    pub(super) fn note_write(&mut self, id: InstId) {
        let inst = &self.function[id];
        if let Kind::Store(access) = inst.kind
            && access.is_plain()
        {
            let (ty, pointer) = (self.function.type_of(inst.operands[0]), self.class_of(inst.operands[1]));
            let location = self.location(pointer, self.module.store_size_of(ty));
            self.memory.write(Some(location));
            return self.memory.remember(location.address, ty, Content::Stored(inst.operands[0]));
        }
        let location = written_by_intrinsic(inst).map(|(pointer, size)| {
            let pointer = self.class_of(pointer);
            self.location(pointer, size)
        });
        // A lifetime marker affects its whole object, wherever in it the pointer points.
        self.memory.write(location.filter(|location| {
            location.size.is_some()
                || location.object == Some(location.address.base) && location.address.offset == 0
        }));
    }

    fn location(&self, pointer: Id, size: Option<u64>) -> Location {
        let graph = self.graph();
        let is_small = |offset| {
            self.module.layout.is_small_offset(offset, graph.ty(pointer).address_space().unwrap_or(0))
        };
        let (mut address, mut object) = (Address { base: pointer, offset: 0 }, pointer);
        for _ in 0..MAX_GEP_DEPTH {
            let node = graph.principal(object);
            let Some(Op::Gep(source)) = node.op() else { break };
            let is_direct = address.base == object;
            object = graph.plain(node.args[0]);
            let step = self
                .module
                .gep_offset(source, node.args[1..].iter().map(|&index| graph.constant(index)?.as_int()));
            let total = step
                .filter(|step| is_direct && step.scaled.is_empty())
                .and_then(|step| address.offset.checked_add(step.constant));
            if let Some(offset) = total.filter(|&offset| is_small(offset)) {
                address = Address { base: object, offset };
            }
        }
        let size = size.filter(|&size| i64::try_from(size).is_ok_and(is_small));
        Location { address, size, object: self.is_object(object).then_some(object) }
    }

    fn is_object(&self, class: Id) -> bool {
        match self.graph().principal(class).head {
            Head::Fixed(inst) => matches!(self.function[inst].kind, Kind::Alloca(_)),
            Head::Constant(constant) => matches!(constant.kind(), ConstantKind::Global(name)
                if self.module.globals.get(name).is_some_and(|global| matches!(global.kind, GlobalKind::Variable { initializer: Some(_), .. }))),
            _ => false,
        }
    }
}

/// Whether all the metadata is known that bears on the value of the earlier load, and that the later one lacks.
fn is_understood(earlier: &Inst, later: &Inst) -> bool {
    let mut own =
        earlier.metadata_on_loaded_value().filter(|attachment| !later.metadata.contains(attachment));
    own.all(|attachment| POISONING_METADATA.contains(&attachment.kind.as_str()))
}

/// The pointer and the size that a memory intrinsic or a lifetime marker writes.
fn written_by_intrinsic(inst: &Inst) -> Option<(Value, Option<u64>)> {
    match inst.memory_transfer() {
        Some(transfer) => (!transfer.is_volatile).then_some((transfer.destination, transfer.length)),
        None => inst.intrinsic()?.starts_with("lifetime.").then_some((*inst.arguments().last()?, None)),
    }
}
