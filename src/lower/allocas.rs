//! Walks the uses of each alloca, to find those that are never read and those that copy a constant.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::sources::{ConstantSource, SourceFinder};
use crate::cost::Environment;
use crate::ir::{
    CastOp, ControlFlow, Effects, Function, Inst, InstId, IntOp, Kind, Op, Storage, Symbol, Value,
};
use crate::rewrite::Scope;
use crate::rules::Native;

/// The allocas that one pointer may be followed for, so that the walks together take linear time.
const MAX_WALKS: u8 = 8;

/// The attributes of an argument that hold for constant memory as they do for a copy of it. Through others, such
/// as `noalias`, `writable` and `dead_on_return`, the callee may rely on the memory being its own.
const SHAREABLE: [&str; 10] = [
    "readonly",
    "nocapture",
    "captures",
    "nofree",
    "noundef",
    "nonnull",
    "align",
    "dereferenceable",
    "dereferenceable_or_null",
    "inreg",
];

/// What the walks have found.
#[derive(Default)]
pub struct Copies {
    /// The alloca that each write or lifetime marker is needed for, and for nothing else.
    served: FxHashMap<InstId, InstId>,
    /// The writes to an alloca that is needed for its address alone.
    unread_writes: EntitySet<InstId>,
    /// The operands that read a copy, with the source's address space if the reader could use that.
    reads: FxHashMap<(InstId, usize), Option<u32>>,
    /// The pointers that may point into a copy.
    derived: EntitySet<InstId>,
    /// The source of each copy.
    sources: FxHashMap<InstId, Value>,
    pub raised_alignments: Vec<(Symbol, u64)>,
}

/// How an instruction uses a pointer.
#[derive(Clone, Copy)]
enum Usage {
    /// Its result may be the same object. `is_offset` if it need not be the start of that.
    Derives {
        is_offset: bool,
        is_merge: bool,
    },
    /// It relies on this alignment, or on that of the alloca.
    Reads {
        align: Option<u64>,
        takes_any_space: bool,
    },
    /// It looks at the address, and not at what is there.
    Inspects,
    Writes,
    Marks,
}

#[derive(Default)]
pub(super) struct Uses {
    pub derived: Vec<InstId>,
    pub reads: Vec<(InstId, usize, bool)>,
    /// The largest alignment that a read relies on.
    pub align: u64,
    /// Each with whether it is to the start of the alloca.
    pub writes: Vec<(InstId, bool)>,
    pub markers: Vec<InstId>,
    is_inspected: bool,
}

type Users = SecondaryMap<InstId, SmallVec<[(InstId, u32); 2]>>;

impl Copies {
    pub fn find(
        Scope { function, env, registry, .. }: Scope<'_>,
        flow: &ControlFlow,
        is_coroutine: bool,
    ) -> Self {
        let mut copies = Self::default();
        let is_plain = |inst: &Inst| matches!(&inst.kind, Kind::Alloca(alloca) if alloca.marker.is_none());
        let allocas: Vec<InstId> =
            function.code().map(|(_, inst)| inst).filter(|&inst| is_plain(&function[inst])).collect();
        if allocas.is_empty() {
            return copies;
        }
        let mut users = Users::new();
        for (_, user) in function.code() {
            for (operand, index) in function[user].operands.iter().zip(0..) {
                if let Some(pointer) = operand.as_inst().filter(|&inst| may_be_derived(&function[inst])) {
                    users[pointer].push((user, index));
                }
            }
        }
        let mut walks = SecondaryMap::new();
        let finder = SourceFinder::new(function, flow, env, is_coroutine);
        for alloca in allocas {
            let Some(uses) = walk(alloca, function, env, &users, &mut walks) else { continue };
            if uses.reads.is_empty() && registry.has(Native::UnreadAllocas) {
                if uses.is_inspected {
                    copies.unread_writes.extend(uses.writes.iter().map(|&(write, _)| write));
                } else {
                    copies.serve(alloca, &uses);
                }
            } else if registry.forwards_copies()
                && !uses.is_inspected
                && let Some(source) = finder.source_of(alloca, &uses)
            {
                copies.serve(alloca, &uses);
                copies.add_copy(alloca, &uses, source, function);
            }
        }
        copies
    }

    fn serve(&mut self, alloca: InstId, uses: &Uses) {
        let writes = uses.writes.iter().map(|&(write, _)| write);
        self.served.extend(writes.chain(uses.markers.iter().copied()).map(|inst| (inst, alloca)));
    }

    fn add_copy(&mut self, alloca: InstId, uses: &Uses, source: ConstantSource, function: &Function) {
        let space = function.type_of(source.address).address_space();
        self.reads.extend(
            uses.reads.iter().map(|&(inst, operand, takes_any_space)| {
                ((inst, operand), space.filter(|_| takes_any_space))
            }),
        );
        self.derived.extend(uses.derived.iter().copied());
        self.sources.insert(alloca, source.address);
        self.raised_alignments.extend(source.raised_alignment);
    }

    pub(super) fn any(&self) -> bool {
        !self.sources.is_empty()
    }

    pub(super) fn is_unread_write(&self, inst: InstId) -> bool {
        self.unread_writes.contains(inst)
    }

    pub(super) fn served_by(&self, inst: InstId) -> Option<InstId> {
        self.served.get(&inst).copied()
    }

    /// For an operand that reads a copy, the other address space that its instruction could read from.
    pub(super) fn read(&self, inst: InstId, operand: usize) -> Option<Option<u32>> {
        self.reads.get(&(inst, operand)).copied()
    }

    pub(super) fn points_into_copy(&self, inst: InstId) -> bool {
        self.derived.contains(inst)
    }

    pub(super) fn source(&self, alloca: InstId) -> Option<Value> {
        self.sources.get(&alloca).copied()
    }
}

fn may_be_derived(inst: &Inst) -> bool {
    inst.ty.address_space().is_some() && matches!(inst.kind, Kind::Alloca(_) | Kind::Pure(_) | Kind::Phi)
}

/// All uses of an alloca, unless one lets it escape or may write to something else as well.
fn walk(
    alloca: InstId,
    function: &Function,
    env: Environment<'_>,
    users: &Users,
    walks: &mut SecondaryMap<InstId, u8>,
) -> Option<Uses> {
    let mut uses = Uses { derived: vec![alloca], ..Uses::default() };
    let (mut seen, mut pending) = (FxHashSet::default(), vec![(alloca, false, false)]);
    while let Some((pointer, was_offset, was_merged)) = pending.pop() {
        walks[pointer] = Some(walks[pointer] + 1).filter(|&count| count <= MAX_WALKS)?;
        for &(user, operand) in &users[pointer] {
            match usage(&function[user], operand as usize, env)? {
                Usage::Derives { is_offset, is_merge } if seen.insert(user) => {
                    uses.derived.push(user);
                    pending.push((user, was_offset || is_offset, was_merged || is_merge));
                }
                Usage::Derives { .. } => {}
                Usage::Inspects => uses.is_inspected = true,
                Usage::Reads { align, takes_any_space } => {
                    uses.reads.push((user, operand as usize, takes_any_space));
                    uses.align = uses.align.max(align.unwrap_or(u64::MAX));
                }
                Usage::Writes | Usage::Marks if was_merged => return None,
                Usage::Writes => uses.writes.push((user, !was_offset)),
                Usage::Marks => uses.markers.push(user),
            }
        }
    }
    Some(uses)
}

fn usage(inst: &Inst, operand: usize, env: Environment<'_>) -> Option<Usage> {
    let is_pointer = inst.ty.address_space().is_some() && inst.ty.lanes().is_none();
    match &inst.kind {
        Kind::Pure(Op::Gep(_)) if is_pointer => {
            let is_offset =
                !inst.operands[1..].iter().all(|index| index.as_int().is_some_and(|index| index.is_zero()));
            Some(Usage::Derives { is_offset, is_merge: false })
        }
        Kind::Pure(Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast)) if is_pointer => {
            Some(Usage::Derives { is_offset: false, is_merge: false })
        }
        Kind::Phi | Kind::Pure(Op::Int(IntOp::Select)) if is_pointer => {
            Some(Usage::Derives { is_offset: true, is_merge: true })
        }
        Kind::Load(access) if access.is_plain() => Some(Usage::Reads {
            align: access.align.or(env.module.alignment_of(inst.ty)),
            takes_any_space: true,
        }),
        Kind::Store(access) if access.is_plain() && operand == 1 => Some(Usage::Writes),
        Kind::Call(_) | Kind::Invoke(_) if operand < inst.arguments().len() => {
            argument_usage(inst, operand, env)
        }
        _ => None,
    }
}

fn argument_usage(call: &Inst, index: usize, env: Environment<'_>) -> Option<Usage> {
    let module = env.module;
    let attribute = |name| module.argument_attribute(call, index, name);
    let is_call = matches!(call.kind, Kind::Call(_));
    if is_call && call.intrinsic().is_some_and(|name| name.starts_with("lifetime.")) {
        return Some(Usage::Marks);
    } else if let Some(transfer) = call.memory_transfer().filter(|_| is_call) {
        let align = Some(attribute("align").and_then(|align| align.parse().ok()).unwrap_or(1));
        let takes_any_space = !module.typed_pointers;
        return (!transfer.is_volatile).then_some(if index == 0 {
            Usage::Writes
        } else {
            Usage::Reads { align, takes_any_space }
        });
    }
    let reads = Usage::Reads { align: None, takes_any_space: false };
    if attribute("byval").is_some() {
        return Some(reads);
    }
    let effects = Effects::of_call(call, module);
    let only_reads = !effects.writes.contains(Storage::ARGUMENTS) || attribute("readonly").is_some();
    let is_uncaptured = attribute("nocapture").is_some() || attribute("captures") == Some("none");
    // A callee that captures nothing may still ask what kind of memory the pointer points into. One that reads
    // nothing can do little else, and where a flat pointer covers several spaces any callee can.
    if is_uncaptured && only_reads && !effects.reads.contains(Storage::ARGUMENTS) {
        return Some(Usage::Inspects);
    }
    let may_inspect = env.target.description.address_spaces.flat.is_some();
    let is_shareable = module.argument_attributes(call, index).all(|own| SHAREABLE.contains(&own.name));
    (only_reads && is_uncaptured && is_shareable && !may_inspect).then_some(reads)
}
