//! Whether the memory that an alloca is filled from can stand in for it.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;

use crate::cost::Environment;
use crate::ir::{
    AllocaUse, AllocaUses, BlockId, CastOp, Constant, ConstantKind, ControlFlow, Derivation, Function,
    GlobalKind, InstId, Kind, Linkage, Module, Op, Step, Symbol, Usage, Value,
};

/// Memory that never changes while the function runs, and is as large and as aligned as a copy of it.
pub struct ConstantSource {
    pub address: Value,
    pub raised_alignment: Option<(Symbol, u64)>,
}

/// What is known about the object that a source lies in.
#[derive(Default)]
struct Object {
    is_constant: bool,
    /// Whether reading any part of it is as good as reading `undef`: it holds no poison, and no one else has a
    /// claim on it.
    refines_undef: bool,
    size: u64,
    align: u64,
    /// The global, if its alignment can be raised, and how far.
    raisable: Option<(Symbol, u64)>,
}

pub(super) struct SourceFinder<'a> {
    function: &'a Function,
    flow: &'a ControlFlow,
    env: Environment<'a>,
    /// The block of each instruction, and its position in the function.
    places: OnceCell<SecondaryMap<InstId, Option<(BlockId, u32)>>>,
}

impl<'a> SourceFinder<'a> {
    pub fn new(function: &'a Function, flow: &'a ControlFlow, env: Environment<'a>) -> Self {
        Self { function, flow, env, places: OnceCell::new() }
    }

    pub fn source_of(&self, uses: &AllocaUses) -> Option<ConstantSource> {
        let (function, env, mut writes) = (self.function, self.env, uses.with_usage(Usage::Write));
        let module = env.module;
        let (Kind::Alloca(details), Some(&AllocaUse { inst: copy, pointer: Derivation::Start, .. }), None) =
            (&function[uses.alloca].kind, writes.next(), writes.next())
        else {
            return None;
        };
        let transfer = function[copy].memory_transfer()?;
        let (address, size) = (transfer.source?, function.size_of_object(uses.alloca.into(), module)?);
        let own = details.align.or(module.preferred_alignment_of(details.allocated))?;
        let reads = uses.uses.iter().filter(|used| used.usage.reads());
        let needed = reads.map(|read| self.alignment_assumed_by(read).unwrap_or(own).min(own)).max()?;

        let (base, offset) = strip_offsets(address, function, module);
        let object = describe(base, function, module);
        let constant_spaces = &env.target.description.address_spaces.constant;
        let is_in_constant_space = [base, address].iter().any(|&pointer| {
            function.type_of(pointer).address_space().is_some_and(|space| constant_spaces.contains(&space))
        });
        if !object.is_constant && !is_in_constant_space {
            return None;
        }

        // A copy that has run shows that its source is there, as large and as aligned as it says.
        let has_run = self.runs_before_reads(copy, uses);
        let fills_all = has_run && size > 0 && transfer.length >= Some(size);
        // Otherwise a read may give `undef` today, and would give what the source holds there.
        let is_inside =
            offset.and_then(|offset| offset.checked_add(size)).is_some_and(|end| end <= object.size);
        if !fills_all && (!is_inside || !object.refines_undef) {
            return None;
        }
        // The reads come to need a computed source in blocks that the copy need not dominate, such as before a PHI.
        if address.as_inst().is_some() && (!has_run || self.place_of(copy)?.0 != function.entry()) {
            return None;
        }
        let stated =
            module.argument_attribute(&function[copy], 1, "align").and_then(|align| align.parse().ok());
        let is_on_grid = offset.is_some_and(|offset| offset % needed.max(1) == 0);
        if needed <= 1
            || (has_run && transfer.length > Some(0) && stated >= Some(needed))
            || (is_on_grid && object.align >= needed)
        {
            return Some(ConstantSource { address, raised_alignment: None });
        }
        let (name, _) = object.raisable.filter(|&(_, limit)| is_on_grid && needed <= limit)?;
        Some(ConstantSource { address, raised_alignment: Some((name, needed)) })
    }

    /// None for a callee, which may rely on all the alignment that the alloca has.
    fn alignment_assumed_by(&self, read: &AllocaUse) -> Option<u64> {
        let (inst, module) = (&self.function[read.inst], self.env.module);
        match (&inst.kind, read.usage) {
            (Kind::Load(access), _) => access.align.or(module.alignment_of(inst.ty)),
            (_, Usage::Read) => {
                module.argument_attribute(inst, read.operand, "align").unwrap_or("1").parse().ok()
            }
            _ => None,
        }
    }

    /// Whether each read comes after the copy, with no start of a new lifetime between them.
    fn runs_before_reads(&self, copy: InstId, uses: &AllocaUses) -> bool {
        uses.uses.iter().all(|used| match self.function[used.inst].intrinsic() {
            Some(name) if name.starts_with("lifetime.start") => self.dominates(used.inst, copy),
            _ => !used.usage.reads() || self.dominates(copy, used.inst),
        })
    }

    fn dominates(&self, first: InstId, second: InstId) -> bool {
        self.place_of(first).zip(self.place_of(second)).is_some_and(|((above, early), (below, late))| {
            if above == below { early < late } else { self.flow.dominators.dominates(above, below) }
        })
    }

    fn place_of(&self, inst: InstId) -> Option<(BlockId, u32)> {
        self.places.get_or_init(|| self.function.positions())[inst]
    }
}

/// The pointer that `address` is derived from, and how far above that it lies if that is known.
fn strip_offsets(address: Value, function: &Function, module: &Module) -> (Value, Option<u64>) {
    // A cast to another space keeps the object and the offset, though not the address.
    let step = |pointer| match function.operation_of(pointer)? {
        (Op::Cast(CastOp::AddrSpaceCast), below) => Some(Step { below, offset: Some(0) }),
        _ => function.step_of(pointer, module),
    };
    let found = module.trace(address, function.type_of(address).address_space().unwrap_or(0), None, step);
    (found.object, u64::try_from(found.offset).ok().filter(|_| found.base == found.object))
}

fn describe(base: Value, function: &Function, module: &Module) -> Object {
    match base {
        Value::Argument(index) => {
            let attributes = function.parameters[index as usize].attributes;
            Object {
                is_constant: attributes.has("noalias") && attributes.has("readonly"),
                refines_undef: false,
                size: attributes.get("dereferenceable").and_then(|bytes| bytes.parse().ok()).unwrap_or(0),
                align: attributes.alignment().unwrap_or(1),
                raisable: None,
            }
        }
        _ => base
            .as_constant()
            .and_then(|base| {
                describe_global(module.global_and_offset(base).filter(|found| found.1 == 0)?.0, module)
            })
            .unwrap_or_default(),
    }
}

fn describe_global(name: Symbol, module: &Module) -> Option<Object> {
    let global = module.globals.get(&name).filter(|global| global.linkage != Linkage::MaybeAbsent)?;
    let GlobalKind::Variable {
        ty,
        is_constant,
        initializer,
        align,
        has_section,
        is_thread_local: false,
        is_dso_local,
        ..
    } = global.kind
    else {
        return None;
    };
    let size = module.size_of(ty)?;
    // Another module may hold its own copy of an exported variable, with the alignment that it saw.
    let limit = match global.linkage {
        _ if has_section || initializer.is_none() => 0,
        Linkage::Local => u64::MAX,
        Linkage::External if is_dso_local => u64::MAX,
        Linkage::External if align.is_none() => module.default_global_alignment(ty)?,
        _ => 0,
    };
    Some(Object {
        is_constant,
        refines_undef: global.linkage != Linkage::Replaceable && initializer.is_some_and(has_no_poison),
        size,
        align: align.or(module.alignment_of(ty))?,
        raisable: Some((name, limit)),
    })
}

/// The reader bounds the nesting of constants.
fn has_no_poison(constant: Constant) -> bool {
    match constant.kind() {
        ConstantKind::Poison => false,
        ConstantKind::Aggregate(parts) => parts.iter().all(|&part| has_no_poison(part)),
        ConstantKind::Expression { flags, operands, .. } => {
            flags.is_empty() && operands.iter().all(|&operand| has_no_poison(operand))
        }
        _ => true,
    }
}
