//! Which object a pointer points into, and where; and whether two accesses can overlap.
//!
//! There is one walk from a pointer to its base, [`Module::trace`]. It serves the values of a function, constant
//! expressions and the classes of an e-graph, each of which only says what lies one [`Step`] below a pointer.

use super::{
    Attachment, Bits, CastOp, Constant, ConstantKind, Function, GlobalKind, Inst, Kind, Linkage, Module, Op,
    Symbol, Value, count_steps,
};

/// The GEPs and casts that are looked through.
const MAX_STEPS: usize = 8;

/// What the pointer at the start of a chain of GEPs is known to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    /// An alloca, or an argument that is `noalias` or `byval`: no other argument leads to it.
    Local,
    Global,
    Argument,
    Unknown,
}

/// A GEP or a cast, seen from its result.
pub struct Step<P> {
    pub below: P,
    /// The bytes that it adds, if they are a constant.
    pub offset: Option<i64>,
}

/// Some bytes of memory. `P` names a pointer: a value of a function, or a class of its e-graph.
#[derive(Clone, Copy)]
pub struct Location<P> {
    pub base: P,
    /// The distance from `base`. It and the size are too small for their sum to wrap.
    pub offset: i64,
    pub size: Option<u64>,
    /// The pointer that `base` is derived from by any GEPs.
    pub object: P,
    pub provenance: Provenance,
}

impl<P: Copy + Eq> Location<P> {
    fn end(&self) -> Option<i64> {
        Some(self.offset + self.size? as i64)
    }

    /// Whether a write to one of the two leaves the other as it is.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        use Provenance::*;
        count_steps(1);
        let ends_before = |first: &Self, second: &Self| first.end().is_some_and(|end| end <= second.offset);
        match (self.provenance, other.provenance) {
            (Local | Global, Local | Global) | (Local, Argument) | (Argument, Local)
                if self.object != other.object =>
            {
                true
            }
            _ => self.base == other.base && (ends_before(self, other) || ends_before(other, self)),
        }
    }

    /// Where `inner` starts within this location, if all of it lies there.
    pub fn position_of(&self, inner: &Self) -> Option<u64> {
        let position = u64::try_from(inner.offset - self.offset).ok()?;
        (self.base == inner.base && inner.end()? <= self.end()?).then_some(position)
    }
}

impl Module {
    /// Whether a write leaves what a load reads as it is, by their locations or by the load's `!tbaa`, its `tag`.
    ///
    /// The types are not asked about accesses to one object. Programs pun types that way, and LLVM lets them.
    pub fn leaves_unchanged<P: Copy + Eq>(
        &self,
        write: &Inst,
        written: &Location<P>,
        tag: Option<Attachment>,
        read: &Location<P>,
    ) -> bool {
        let differs_in_type = |tag| {
            write.call().is_none()
                && write.attachment("tbaa").is_some_and(|own| self.access_types.are_apart(own, tag))
        };
        written.is_apart_from(read) || (written.object != read.object && tag.is_some_and(differs_in_type))
    }

    /// Follows a pointer of the address space `space` down its steps, and gives the `size` bytes at it.
    ///
    /// For `gep (gep (gep %a, 4), %i), 8` the base is the GEP with `%i`, the offset is 8 and the object is `%a`.
    /// The provenance is left unknown.
    pub fn trace<P: Copy + Eq>(
        &self,
        pointer: P,
        space: u32,
        size: Option<u64>,
        step: impl Fn(P) -> Option<Step<P>>,
    ) -> Location<P> {
        let is_small = |offset| self.layout.is_small_offset(offset, space);
        let size = size.filter(|&size| i64::try_from(size).is_ok_and(is_small));
        let mut found =
            Location { base: pointer, offset: 0, size, object: pointer, provenance: Provenance::Unknown };
        for _ in 0..MAX_STEPS {
            let Some(Step { below, offset }) = step(found.object) else { break };
            if found.base == found.object
                && let Some(total) = offset.and_then(|offset| offset.checked_add(found.offset))
                && is_small(total)
            {
                (found.base, found.offset) = (below, total);
            }
            found.object = below;
        }
        found
    }

    /// The step that `op` takes from its first operand, if it is a GEP or a cast that changes no bit.
    pub fn step<P>(&self, op: Op, below: P, indices: impl Iterator<Item = Option<Bits>>) -> Option<Step<P>> {
        let offset = match op {
            Op::Cast(CastOp::BitCast) => Some(0),
            Op::Gep(source) => match self.gep_offset(source, indices) {
                Some(offset) if offset.scaled.is_empty() => Some(offset.constant),
                _ => None,
            },
            _ => return None,
        };
        Some(Step { below, offset })
    }

    pub fn step_of_constant(&self, pointer: Constant) -> Option<Step<Constant>> {
        let ConstantKind::Expression { op, operands, .. } = pointer.kind() else { return None };
        self.step(*op, operands[0], operands[1..].iter().map(|index| index.as_int()))
    }

    /// The global that a constant address is derived from, and its distance from the start of that.
    pub fn global_and_offset(&self, address: Constant) -> Option<(Symbol, i64)> {
        let space = address.ty().address_space()?;
        let found = self.trace(address, space, None, |pointer| self.step_of_constant(pointer));
        let ConstantKind::Global(name) = found.base.kind() else { return None };
        Some((*name, found.offset))
    }

    /// The global whose address `value` is.
    pub fn global_of(&self, value: Value) -> Option<(Linkage, &GlobalKind)> {
        let ConstantKind::Global(name) = value.as_constant()?.kind() else { return None };
        self.globals.get(name).map(|global| (global.linkage, &global.kind))
    }
}

impl Function {
    /// The operation of an instruction or of a constant expression, with its first operand.
    pub fn operation_of(&self, value: Value) -> Option<(Op, Value)> {
        match value {
            Value::Inst(inst) if let Kind::Pure(op) = self[inst].kind => Some((op, self[inst].operands[0])),
            Value::Constant(constant)
                if let ConstantKind::Expression { op, operands, .. } = constant.kind() =>
            {
                Some((*op, operands[0].into()))
            }
            _ => None,
        }
    }

    /// A [`Step`] without its offset, which takes longer to find.
    fn pointer_below(&self, pointer: Value) -> Option<Value> {
        match self.operation_of(pointer)? {
            (Op::Gep(_) | Op::Cast(CastOp::BitCast), below) => Some(below),
            _ => None,
        }
    }

    /// `pointer`, and then those that it is derived from.
    pub fn pointers_below(&self, pointer: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(Some(pointer), |&pointer| self.pointer_below(pointer)).take(MAX_STEPS + 1)
    }

    pub fn object_of(&self, pointer: Value) -> Value {
        self.pointers_below(pointer).last().unwrap_or(pointer)
    }

    pub fn step_of(&self, pointer: Value, module: &Module) -> Option<Step<Value>> {
        if let Value::Constant(constant) = pointer {
            let Step { below, offset } = module.step_of_constant(constant)?;
            return Some(Step { below: below.into(), offset });
        }
        let inst = self.definition(pointer)?;
        let Kind::Pure(op) = inst.kind else { return None };
        module.step(op, inst.operands[0], inst.operands[1..].iter().map(|index| index.as_int()))
    }

    /// The `size` bytes at `pointer`.
    pub fn locate(&self, pointer: Value, size: Option<u64>, module: &Module) -> Location<Value> {
        let space = self.type_of(pointer).address_space().unwrap_or(0);
        let found = module.trace(pointer, space, size, |pointer| self.step_of(pointer, module));
        Location { provenance: self.provenance_of(found.object, module), ..found }
    }

    /// The pointer and the size of all that a plain store, a plain transfer or a lifetime marker changes.
    /// A marker affects its whole alloca, wherever in that its pointer points.
    pub fn written_by(&self, inst: &Inst, module: &Module) -> Option<(Value, Option<u64>)> {
        match inst.kind {
            Kind::Store(access) if access.is_plain() => {
                Some((inst.operands[1], module.store_size_of(self.type_of(inst.operands[0]))))
            }
            Kind::Call(_) if let Some(alloca) = self.marked_alloca(inst) => Some((alloca, None)),
            _ => inst.plain_transfer().map(|transfer| (transfer.destination, transfer.length)),
        }
    }

    /// The alloca whose lifetime `inst` starts or ends.
    pub fn marked_alloca(&self, inst: &Inst) -> Option<Value> {
        let is_marker = matches!(inst.kind, Kind::Call(_)) && inst.intrinsic()?.starts_with("lifetime.");
        let pointer = inst.arguments().last().filter(|_| is_marker)?;
        Some(self.object_of(*pointer)).filter(|&object| self.is_alloca(object))
    }

    /// Older releases give a lifetime marker a size as well, which may leave out a part of the alloca.
    pub fn marks_whole_alloca(&self, marker: &Inst, module: &Module) -> bool {
        let Some(&pointer) = marker.arguments().last() else { return false };
        let start = self.locate(pointer, None, module);
        let covers = |size: Bits| {
            size.is_negative()
                || self
                    .size_of_object(start.base, module)
                    .is_some_and(|whole| size.unsigned() >= whole.into())
        };
        self.is_alloca(start.base)
            && start.offset == 0
            && (marker.arguments().len() == 1 || marker.operands[0].as_int().is_some_and(covers))
    }

    pub fn is_alloca(&self, value: Value) -> bool {
        self.definition(value).is_some_and(|inst| matches!(inst.kind, Kind::Alloca(_)))
    }

    pub fn provenance_of(&self, object: Value, module: &Module) -> Provenance {
        match object {
            Value::Inst(_) if self.is_alloca(object) => Provenance::Local,
            Value::Argument(index) => {
                let has = |name| self.parameters[index as usize].attributes.has(name);
                if has("byval") || has("noalias") { Provenance::Local } else { Provenance::Argument }
            }
            // A variable that is only declared here may be an alias of another.
            _ if matches!(
                module.global_of(object),
                Some((_, GlobalKind::Variable { initializer: Some(_), .. }))
            ) =>
            {
                Provenance::Global
            }
            _ => Provenance::Unknown,
        }
    }

    /// The size of an alloca, or of a global that the linker cannot replace by a larger one.
    pub fn size_of_object(&self, object: Value, module: &Module) -> Option<u64> {
        if let Some((Linkage::Local | Linkage::External | Linkage::Equivalent, kind)) =
            module.global_of(object)
        {
            let GlobalKind::Variable { ty, initializer: Some(_), .. } = kind else { return None };
            return module.size_of(*ty);
        }
        let inst = self.definition(object)?;
        let Kind::Alloca(alloca) = &inst.kind else { return None };
        let count =
            inst.operands.first().map_or(Some(1), |count| u64::try_from(count.as_int()?.unsigned()).ok())?;
        module.size_of(alloca.allocated)?.checked_mul(count)
    }
}
