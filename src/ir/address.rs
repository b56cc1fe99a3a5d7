//! Which object a pointer points into, and where.

use smallvec::SmallVec;

use super::{CastOp, ConstantKind, Function, GlobalKind, Kind, Linkage, Module, Op, Value, count_steps};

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

impl Function {
    /// The operation of an instruction or of a constant expression, with its operands.
    pub fn operation_of(&self, value: Value) -> Option<(Op, SmallVec<[Value; 4]>)> {
        match value {
            Value::Inst(inst) if let Kind::Pure(op) = self[inst].kind => {
                Some((op, self[inst].operands[..].into()))
            }
            Value::Constant(constant)
                if let ConstantKind::Expression { op, operands, .. } = constant.kind() =>
            {
                Some((*op, operands.iter().map(|&operand| operand.into()).collect()))
            }
            _ => None,
        }
    }

    /// `pointer`, and then those that it is derived from by GEPs and by casts that change no bit.
    pub fn pointers_below(&self, pointer: Value) -> impl Iterator<Item = Value> {
        let below = |&pointer: &Value| match self.operation_of(pointer)? {
            (Op::Gep(_) | Op::Cast(CastOp::BitCast), operands) => Some(operands[0]),
            _ => None,
        };
        std::iter::successors(Some(pointer), below).take(MAX_STEPS)
    }

    pub fn object_of(&self, pointer: Value) -> Value {
        self.pointers_below(pointer).last().unwrap_or(pointer)
    }

    /// The `size` bytes at `pointer`.
    pub fn locate(&self, pointer: Value, size: Option<u64>, module: &Module) -> Location<Value> {
        let space = self.type_of(pointer).address_space().unwrap_or(0);
        let is_small = |offset| module.layout.is_small_offset(offset, space);
        let (mut base, mut offset) = (pointer, 0i64);
        for below in self.pointers_below(pointer).skip(1) {
            if let Some((Op::Gep(source), operands)) = self.operation_of(base) {
                let step = module.gep_offset(source, operands[1..].iter().map(|index| index.as_int()));
                let total = step
                    .filter(|step| step.scaled.is_empty())
                    .and_then(|step| offset.checked_add(step.constant));
                let Some(total) = total.filter(|&total| is_small(total)) else { break };
                offset = total;
            }
            base = below;
        }
        let (object, size) =
            (self.object_of(base), size.filter(|&size| i64::try_from(size).is_ok_and(is_small)));
        Location { base, offset, size, object, provenance: self.provenance_of(object, module) }
    }

    pub fn provenance_of(&self, object: Value, module: &Module) -> Provenance {
        match object {
            Value::Inst(inst) if matches!(self[inst].kind, Kind::Alloca(_)) => Provenance::Local,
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

impl Module {
    /// The global whose address `value` is.
    pub fn global_of(&self, value: Value) -> Option<(Linkage, &GlobalKind)> {
        let ConstantKind::Global(name) = value.as_constant()?.kind() else { return None };
        self.globals.get(name).map(|global| (global.linkage, &global.kind))
    }
}
