//! Lowers loads, reusing what was loaded or stored before, and notes writes.

use egg::Id;

use super::memory::Content;
use super::{Afterwards, Lowering};
use crate::egraph::{Head, Node, Pointer, Relation};
use crate::ir::{Bits, CastOp, Constant, Inst, InstId, IntOp, Kind, Location, Op, POISONING_METADATA, Type};
use crate::rules::Native;

impl Lowering<'_> {
    pub(super) fn lower_load(&mut self, id: InstId) -> Id {
        let inst = &self.function[id];
        let pointer = self.class_of(inst.operands[0]);
        if let Some(value) = self.constant_at(pointer, inst.ty) {
            return value;
        } else if !self.has(Native::LoadReuse) {
            return self.add_load(id);
        }
        let location = self.location(pointer, self.module.store_size_of(inst.ty));
        let (known, content) = match self.memory.content(id, &location) {
            Some(content @ Content::Stored(value)) => (self.class_of(value), content),
            Some(content @ Content::Loaded(earlier))
                if is_understood(&self.function[earlier], inst)
                    && keeps_poison_apart(self.function[earlier].ty, inst.ty) =>
            {
                (self.reuse_load(earlier, inst), content)
            }
            _ => (self.lower_unseen_load(id, pointer, &location), Content::Loaded(id)),
        };
        self.memory.remember(&location, inst.ty, content, self.memory.states.found_by(id));
        self.reinterpreted(known, inst.ty)
    }

    fn constant_at(&mut self, pointer: Id, ty: Type) -> Option<Id> {
        let address = self.graph().constant(pointer).filter(|_| self.has(Native::ConstantLoads))?;
        let value = self.module.load_constant(address, ty)?;
        Some(self.graph_mut().add_constant(value))
    }

    /// A load that no earlier access of the same size and address decides. A larger write may, and so may the
    /// accesses through the two sides of a select.
    fn lower_unseen_load(&mut self, id: InstId, pointer: Id, read: &Location<Pointer>) -> Id {
        let ty = self.function[id].ty;
        let written = self.memory.last_write(id, read).and_then(|write| self.part_of_write(write, read, ty));
        let Some(other) = written.or_else(|| self.select_of_contents(id, pointer)) else {
            return self.add_load(id);
        };
        // A select in place of that of the pointers is no more than the load was.
        let address = self.function[id].operands[0].as_inst();
        let is_simple = match written {
            Some(_) => is_at_most_a_cast(self.graph().principal(other)),
            None => address.is_some_and(|select| self.uses.count(select) == 1),
        };
        if is_simple {
            return other;
        }
        let class = self.add_load(id);
        if written.is_some() {
            self.afterwards = Some(Afterwards::Forwarded(other));
        } else {
            self.graph_mut().link(Native::LoadReuse.name(), class, other, Relation::Refines);
        }
        class
    }

    /// Offers the part of a stored value for the load that reads it. The rules may have made that part simple.
    pub(super) fn prefer_forwarded(&mut self, load: Id, part: Id) {
        let is_simple = is_at_most_a_cast(self.graph().principal(part));
        let relation = if is_simple { Relation::Replaces } else { Relation::Refines };
        self.graph_mut().link(Native::LoadReuse.name(), load, part, relation);
    }

    /// The value of type `ty` that has the bytes of `value`, which is as large.
    fn reinterpreted(&mut self, value: Id, ty: Type) -> Id {
        if self.graph().ty(value) == ty { value } else { self.add_cast(Op::Cast(CastOp::BitCast), value, ty) }
    }

    fn add_cast(&mut self, op: Op, value: Id, ty: Type) -> Id {
        self.add_derived(Node::pure(op, ty, &[value]))
    }

    /// What `read` gives if `write` has set all its bytes.
    fn part_of_write(&mut self, write: InstId, read: &Location<Pointer>, ty: Type) -> Option<Id> {
        let (inst, position) = (&self.function[write], self.memory.written.get(&write)?.position_of(read)?);
        let Some(transfer) = inst.memory_transfer() else {
            let stored = self.class_of(inst.operands[0]);
            return self.part_of_value(stored, position, ty);
        };
        let second = self.class_of(inst.operands[1]);
        if transfer.source.is_none() && ty == Type::int(8) {
            return Some(second);
        }
        let value = self.module.read_written(inst, self.graph().constant(second)?, position, ty)?;
        Some(self.graph_mut().add_constant(value))
    }

    /// The value of type `ty` that starts at the byte `position` of a stored value.
    fn part_of_value(&mut self, value: Id, position: u64, ty: Type) -> Option<Id> {
        let (whole, layout) = (self.graph().ty(value), &self.module.layout);
        if let Some(part) =
            self.graph().constant(value).and_then(|whole| self.module.read_constant(whole, position, ty))
        {
            return Some(self.graph_mut().add_constant(part));
        }
        // Of a vector, one lane may be poison and the part that is read not. An integer cannot say that.
        if whole.lanes().is_some() {
            return None;
        }
        if layout.is_integral(whole, ty) && ty.lanes().is_none() {
            return Some(self.add_cast(Op::Cast(CastOp::PtrToInt), value, ty));
        } else if layout.is_integral(ty, whole) && ty.lanes().is_none() {
            return Some(self.add_cast(Op::Cast(CastOp::IntToPtr), value, ty));
        }
        let size_of = |ty: Type| self.module.store_size_of(ty).filter(|_| ty.has_whole_bytes());
        let (size, part) = (size_of(whole)?, size_of(ty)?);
        let below = layout.significance(position, size).min(layout.significance(position + part - 1, size));
        let (wide, narrow) = (Type::int(8 * size as u32), Type::int(8 * part as u32));
        let mut bits = self.reinterpreted(value, wide);
        if below > 0 {
            let amount = self
                .graph_mut()
                .add_constant(Constant::scalar(Bits::new(8 * size as u32, (8 * below).into())));
            bits = self.add_derived(Node::int(IntOp::LShr, wide, &[bits, amount]));
        }
        if narrow != wide {
            bits = self.add_cast(Op::Int(IntOp::Trunc), bits, narrow);
        }
        Some(self.reinterpreted(bits, ty))
    }

    /// A load through a select is a select, if it is known what both its pointers point to.
    fn select_of_contents(&mut self, load: InstId, pointer: Id) -> Option<Id> {
        let ty = self.function[load].ty;
        let select = Some(self.graph().principal(pointer))
            .filter(|node| node.int_op() == Some(IntOp::Select))?
            .clone();
        let (yes, no) =
            (self.known_content(load, select.args[1])?, self.known_content(load, select.args[2])?);
        let own = Some(self.graph().ty(yes)).filter(|&own| own == self.graph().ty(no)).unwrap_or(ty);
        let (yes, no) = (self.reinterpreted(yes, own), self.reinterpreted(no, own));
        let chosen = self.add_derived(Node::int(IntOp::Select, own, &[select.args[0], yes, no]));
        Some(self.reinterpreted(chosen, ty))
    }

    /// What `load` would give at `pointer`, perhaps as another type of the same size.
    fn known_content(&mut self, load: InstId, pointer: Id) -> Option<Id> {
        let (pointer, ty) = (self.graph().plain(pointer), self.function[load].ty);
        self.constant_at(pointer, ty).or_else(|| {
            match self.memory.content(load, &self.location(pointer, self.module.store_size_of(ty)))? {
                Content::Stored(value) => Some(self.class_of(value)),
                Content::Loaded(load) => {
                    let earlier = &self.function[load];
                    let is_exact = earlier.metadata_on_loaded_value().next().is_none()
                        && keeps_poison_apart(earlier.ty, ty);
                    is_exact.then(|| self.class_of(load.into()))
                }
            }
        })
    }

    /// The earlier load has to give up promises that the later one does not make, unless breaking them is undefined.
    fn reuse_load(&mut self, earlier: InstId, later: &Inst) -> Id {
        let class = self.class_of(earlier.into());
        let first = &self.function[earlier];
        let is_own = |kind: &&str| {
            first
                .attachment(kind)
                .is_some_and(|promise| first.ty != later.ty || !later.metadata.contains(&promise))
        };
        let node = self.graph().principal(class);
        if node.head != Head::Fixed(earlier)
            || !POISONING_METADATA.iter().any(is_own)
            || first.attachment("noundef").is_some()
        {
            return class;
        }
        let stripped =
            self.add_original(Node { head: Head::Stripped(earlier), ..node.clone() }, self.weights[earlier]);
        self.graph_mut().class_mut(stripped).extended = self.graph().class(class).extended;
        self.graph_mut().link(Native::LoadReuse.name(), class, stripped, Relation::Replaces);
        stripped
    }

    /// `class` is that of the memory after a store, if patterns can see the store.
    pub(super) fn note_write(&mut self, id: InstId, class: Option<Id>) {
        let inst = &self.function[id];
        let Some((pointer, size)) = self.function.written_by(inst, self.module) else { return };
        let pointer = self.class_of(pointer);
        let location = self.location(pointer, size);
        self.memory.written.insert(id, location);
        if let (Kind::Store(_), Some(state)) = (&inst.kind, self.memory.states.left_by(id)) {
            let value = inst.operands[0];
            self.memory.remember(
                &location,
                self.function.type_of(value),
                Content::Stored(value),
                Some(state),
            );
            self.memory.classes[state] = class;
        }
    }

    fn location(&self, pointer: Id, size: Option<u64>) -> Location<Pointer> {
        self.graph().locate(pointer, size, self.function, self.module)
    }
}

/// Whether `node` is a leaf, or a cast between a pointer and an integer. That is no more than a load.
fn is_at_most_a_cast(node: &Node) -> bool {
    node.op().is_none_or(|op| matches!(op, Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr)))
}

/// Whether all the metadata is known that bears on the value of the earlier load, and that the later one lacks.
fn is_understood(earlier: &Inst, later: &Inst) -> bool {
    let mut own =
        earlier.metadata_on_loaded_value().filter(|attachment| !later.metadata.contains(attachment));
    own.all(|attachment| POISONING_METADATA.contains(&attachment.kind.as_str()))
}

/// Whether a load of `earlier` can stand in for one of `later`. One poison byte makes all of an `i32` poison, and
/// only one lane of a `<4 x i8>`.
fn keeps_poison_apart(earlier: Type, later: Type) -> bool {
    earlier == later
        || earlier.lane_width().zip(later.lane_width()).is_some_and(|(own, other)| other % own == 0)
}
