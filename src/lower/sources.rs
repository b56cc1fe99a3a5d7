//! Whether the memory that an alloca is filled from can stand in for it.

use rustc_hash::FxHashSet;

use super::allocas::Uses;
use crate::cost::Environment;
use crate::ir::{
    CastOp, ConstantKind, Function, GlobalKind, Inst, InstId, Kind, Linkage, Module, Op, Symbol, Value,
};

/// The GEPs and casts that are looked through to find the source's object.
const MAX_STEPS: usize = 8;

/// LLVM gives this alignment to a larger global that it defines and that states none.
const LARGE_GLOBAL_ALIGNMENT: u64 = 16;

/// Memory that never changes while the function runs, and is as large and as aligned as a copy of it.
pub struct ConstantSource {
    pub address: Value,
    pub raised_alignment: Option<(Symbol, u64)>,
}

/// What is known about the object that a source lies in.
#[derive(Default)]
struct Object {
    is_constant: bool,
    size: u64,
    align: u64,
    /// The global, if its alignment can be raised, and how far.
    raisable: Option<(Symbol, u64)>,
}

impl ConstantSource {
    pub(super) fn of(alloca: InstId, uses: &Uses, function: &Function, env: Environment<'_>) -> Option<Self> {
        let module = env.module;
        let (Kind::Alloca(details), &[(copy, true)]) = (&function[alloca].kind, &uses.writes[..]) else {
            return None;
        };
        let transfer = function[copy].memory_transfer()?;
        let address = transfer.source?;
        let count = function[alloca]
            .operands
            .first()
            .map_or(Some(1), |count| u64::try_from(count.as_int()?.unsigned()).ok())?;
        let size = module.size_of(details.allocated)?.checked_mul(count)?;
        let needed = uses.align.min(details.align.or(module.alignment_of(details.allocated))?);

        let (base, offset) = strip_offsets(address, function, module);
        let object = describe(base, function, module);
        let constant_spaces = &env.target.description.address_spaces.constant;
        let is_in_constant_space = [base, address].iter().any(|&pointer| {
            function.type_of(pointer).address_space().is_some_and(|space| constant_spaces.contains(&space))
        });
        (object.is_constant || is_in_constant_space).then_some(())?;

        // A copy that has run shows that its source is there, as large and as aligned as it says.
        let has_run = runs_before_reads(copy, uses, function);
        let is_large_enough =
            offset.and_then(|offset| offset.checked_add(size)).is_some_and(|end| end <= object.size)
                || (has_run && size > 0 && transfer.length >= Some(size));
        (is_large_enough && (has_run || address.as_inst().is_none())).then_some(())?;
        let stated =
            module.argument_attribute(&function[copy], 1, "align").and_then(|align| align.parse().ok());
        let is_on_grid = offset.is_some_and(|offset| offset % needed.max(1) == 0);
        if needed <= 1
            || (has_run && transfer.length > Some(0) && stated >= Some(needed))
            || (is_on_grid && object.align >= needed)
        {
            return Some(Self { address, raised_alignment: None });
        }
        let (name, _) = object.raisable.filter(|&(_, limit)| is_on_grid && needed <= limit)?;
        Some(Self { address, raised_alignment: Some((name, needed)) })
    }
}

/// Whether the copy is in the entry block, with no read before it.
fn runs_before_reads(copy: InstId, uses: &Uses, function: &Function) -> bool {
    let entry = &function[function.entry()].insts;
    let reads: FxHashSet<InstId> = uses.reads.iter().map(|read| read.0).collect();
    // Instructions are numbered as they were read, so this only skips work where nothing was moved.
    let start = entry.binary_search(&uses.derived[0]).unwrap_or(0);
    entry[start..].iter().find(|&inst| *inst == copy || reads.contains(inst)) == Some(&copy)
}

/// The pointer that `address` is derived from, and how far above that it lies if that is known.
fn strip_offsets(mut address: Value, function: &Function, module: &Module) -> (Value, Option<u64>) {
    let mut offset = Some(0i64);
    for _ in 0..MAX_STEPS {
        let (op, operands): (Op, Vec<Value>) =
            match (address.as_constant().map(|constant| constant.kind()), function.definition(address)) {
                (Some(ConstantKind::Expression { op, operands, .. }), _) => {
                    (*op, operands.iter().map(|&operand| operand.into()).collect())
                }
                (_, Some(Inst { kind: Kind::Pure(op), operands, .. })) => (*op, operands.to_vec()),
                _ => break,
            };
        match op {
            Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {}
            Op::Gep(source) => {
                let step = module.gep_offset(source, operands[1..].iter().map(|index| index.as_int()));
                offset = step
                    .filter(|step| step.scaled.is_empty())
                    .and_then(|step| offset?.checked_add(step.constant));
            }
            _ => break,
        }
        address = operands[0];
    }
    (address, offset.and_then(|offset| offset.try_into().ok()))
}

fn describe(base: Value, function: &Function, module: &Module) -> Object {
    match base {
        Value::Argument(index) => {
            let attributes = function.parameters[index as usize].attributes;
            Object {
                is_constant: attributes.has("noalias") && attributes.has("readonly"),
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
    let global = module.globals.get(&name).filter(|global| global.linkage != Linkage::ExternWeak)?;
    let GlobalKind::Variable {
        ty,
        is_constant,
        initializer,
        align,
        has_section,
        is_thread_local: false,
        is_dso_local,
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
        Linkage::External if align.is_none() && size > LARGE_GLOBAL_ALIGNMENT => LARGE_GLOBAL_ALIGNMENT,
        _ => 0,
    };
    Some(Object {
        is_constant,
        size,
        align: align.or(module.alignment_of(ty))?,
        raisable: Some((name, limit)),
    })
}
