//! All that a function does with an alloca whose address it keeps to itself.

use rustc_hash::FxHashMap;

use super::{
    CastOp, Effects, Function, Groups, Inst, InstId, IntOp, Kind, Module, Op, Storage, Value, count_steps,
    filled_map,
};

/// The allocas that one pointer may be followed for, so that the walks together take linear time.
const MAX_WALKS: u8 = 8;

/// One operand of one instruction that points into the alloca.
#[derive(Clone, Copy)]
pub struct AllocaUse {
    pub inst: InstId,
    pub operand: usize,
    pub usage: Usage,
    pub pointer: Derivation,
}

/// How far a pointer is from being the alloca itself.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Derivation {
    Start,
    Offset,
    /// It has come through a PHI or a select, and may point into something else.
    Merged,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    /// A plain load, or the source of a copy.
    Read,
    /// A plain store, or the destination of a copy or a `memset`.
    Write,
    /// A lifetime marker.
    Mark,
    /// An operand of `icmp eq` or `icmp ne`.
    Compare,
    /// An argument of a call that does not capture it. Whatever else it does, the callee may ask what kind of
    /// memory the pointer points into.
    Pass { reads: bool, writes: bool },
}

pub struct AllocaUses {
    pub alloca: InstId,
    /// The pointers that may point into it, itself too.
    pub derived: FxHashMap<InstId, Derivation>,
    pub uses: Vec<AllocaUse>,
}

/// The users of each instruction, each with the index of its operand.
type Users = Groups<InstId, (InstId, u32)>;

/// It leaves out the instructions that take no pointer.
fn users_of(function: &Function) -> Users {
    let mut uses = Vec::with_capacity(function.insts.len());
    for (_, user) in function.code() {
        let inst = &function[user];
        if inst.int_op().is_none_or(|op| matches!(op, IntOp::ICmp(_) | IntOp::Select | IntOp::Freeze)) {
            let operands = inst.operands.iter().zip(0..);
            uses.extend(operands.filter_map(|(operand, index)| Some((operand.as_inst()?, (user, index)))));
        }
    }
    count_steps(uses.len());
    Groups::new(function.insts.len(), &uses)
}

impl AllocaUses {
    /// The uses of each alloca that does not escape.
    pub fn find(function: &Function, module: &Module) -> Vec<Self> {
        let is_plain = |inst: &Inst| matches!(&inst.kind, Kind::Alloca(alloca) if alloca.marker.is_none());
        let mut allocas = Vec::new();
        for &block in &function.layout {
            allocas.extend(function[block].insts.iter().copied().filter(|&inst| is_plain(&function[inst])));
        }
        if allocas.is_empty() {
            return Vec::new();
        }
        let users = users_of(function);
        let (mut walks, mut pending, mut all) = (filled_map(function.insts.len(), 0), Vec::new(), Vec::new());
        // Most allocas escape, and leave these buffers to the next.
        let (mut derived, mut uses) = (Vec::new(), Vec::new());
        let mut last_walk = filled_map(function.insts.len(), None);
        'allocas: for alloca in allocas {
            derived.clear();
            uses.clear();
            pending.clear();
            pending.push((alloca, Derivation::Start));
            while let Some((value, pointer)) = pending.pop() {
                derived.push((value, pointer));
                if last_walk[value].replace(alloca) == Some(alloca) {
                    continue;
                } else if walks[value] == MAX_WALKS {
                    continue 'allocas;
                }
                walks[value] += 1;
                for &(inst, operand) in users.of(value) {
                    count_steps(1);
                    let operand = operand as usize;
                    if let Some(step) = derivation(&function[inst]) {
                        pending.push((inst, pointer.max(step)));
                    } else if let Some(usage) = usage(&function[inst], operand, module) {
                        uses.push(AllocaUse { inst, operand, usage, pointer });
                    } else {
                        continue 'allocas;
                    }
                }
            }
            all.push(Self { alloca, derived: derived.iter().copied().collect(), uses: uses.clone() });
        }
        all
    }

    pub fn with_usage(&self, usage: Usage) -> impl Iterator<Item = &AllocaUse> {
        self.uses.iter().filter(move |used| used.usage == usage)
    }
}

impl Usage {
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Pass { reads: true, .. })
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Pass { writes: true, .. })
    }
}

fn derivation(inst: &Inst) -> Option<Derivation> {
    inst.ty.address_space().filter(|_| inst.ty.lanes().is_none())?;
    let is_zero = |index: &Value| index.as_int().is_some_and(|index| index.is_zero());
    match inst.kind {
        Kind::Pure(Op::Gep(_)) if !inst.operands[1..].iter().all(is_zero) => Some(Derivation::Offset),
        Kind::Pure(Op::Gep(_) | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast)) => Some(Derivation::Start),
        Kind::Phi | Kind::Pure(Op::Int(IntOp::Select)) => Some(Derivation::Merged),
        _ => None,
    }
}

/// None for a use that lets the address escape.
fn usage(inst: &Inst, operand: usize, module: &Module) -> Option<Usage> {
    match &inst.kind {
        Kind::Load(access) if access.is_plain() => Some(Usage::Read),
        Kind::Store(access) if access.is_plain() && operand == 1 => Some(Usage::Write),
        Kind::Pure(Op::Int(IntOp::ICmp(predicate))) if predicate.is_equality() => Some(Usage::Compare),
        Kind::Call(_) | Kind::Invoke(_) if operand < inst.arguments().len() && !inst.is_must_tail() => {
            argument_usage(inst, operand, module)
        }
        _ => None,
    }
}

fn argument_usage(call: &Inst, index: usize, module: &Module) -> Option<Usage> {
    let attribute = |name| module.argument_attribute(call, index, name);
    let intrinsic = call.intrinsic().filter(|_| matches!(call.kind, Kind::Call(_))).unwrap_or_default();
    if intrinsic.starts_with("lifetime.") {
        return Some(Usage::Mark);
    } else if let Some(transfer) = call.memory_transfer().filter(|_| !intrinsic.is_empty()) {
        return (!transfer.is_volatile).then_some(if index == 0 { Usage::Write } else { Usage::Read });
    } else if call.is_volatile_call() {
        return None;
    } else if intrinsic.starts_with("va_") {
        return Some(Usage::Pass { reads: true, writes: index == 0 });
    } else if attribute("byval").is_some() {
        return Some(Usage::Pass { reads: true, writes: false });
    }
    // Some intrinsics of coroutines give back a pointer into what they are said not to capture.
    let is_uncaptured = attribute("nocapture").is_some() || attribute("captures") == Some("none");
    (is_uncaptured && !intrinsic.starts_with("coro.")).then(|| {
        let Effects { reads, writes, .. } = Effects::of_call(call, module);
        let is_ignored = attribute("readnone").is_some();
        Usage::Pass {
            reads: reads.contains(Storage::ARGUMENTS) && !is_ignored,
            writes: writes.contains(Storage::ARGUMENTS) && !is_ignored && attribute("readonly").is_none(),
        }
    })
}
