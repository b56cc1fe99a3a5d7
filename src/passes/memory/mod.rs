//! The clean-up of instructions with effects on memory, which an e-graph leaves as they are. It runs before, between
//! and after the rounds of saturation, and leaves the control flow alone.
//!
//! It has two parts. [`reuse`] looks back from each access for what memory holds, and then at all uses of each
//! alloca. A [`Sweep`] shows each instruction to the steps that need no more than its block. Both only note their
//! edits, and each step takes for gone what an earlier one has dropped.

mod accesses;
mod allocas;
mod contents;
mod places;
mod pointer_uses;
mod records;
mod reuse;
mod sinking;
mod stores;

use std::cell::OnceCell;

use cranelift_entity::{EntitySet, SecondaryMap};

use self::allocas::Lifetimes;
use self::reuse::{Progress, is_variable, reuse_contents};
use self::stores::Accesses;
use super::dead_code::remove_unneeded;
use super::replacements::Replacements;
use crate::cost::{Environment, FlowAnalysis};
use crate::ir::{
    AllocaUses, BlockId, ControlFlow, Effects, Function, Groups, Inst, InstId, IntOp, Kind, Module, Op, Value,
};
use crate::rules::Native;
pub use sinking::sink_loads;

/// Deleting one alloca can leave another unread. This is how often the steps see each other's results.
const ROUNDS: usize = 4;

/// Takes the steps that are `in_force`. Returns whether the function changed.
///
/// After a round, a second look back from each access finds next to nothing, unless the rules have made a store write
/// back what was loaded. So that is the only reason for one, unless the clean-up `is_thorough`.
pub fn simplify_memory(
    function: &mut Function,
    analysis: &mut FlowAnalysis,
    env: Environment<'_>,
    is_thorough: bool,
    in_force: impl Fn(Native) -> bool,
) -> bool {
    let (module, mut changed) = (env.module, false);
    for _ in 0..ROUNDS {
        let looks_back =
            function.body().any(|(_, inst)| match (&function[inst].kind, &function[inst].operands[..]) {
                (Kind::Load(_) | Kind::Store(_), _) if is_thorough => true,
                (Kind::Store(_), &[Value::Inst(value), address]) => {
                    matches!(function[value].kind, Kind::Load(_)) && function[value].operands[0] == address
                }
                _ => false,
            });
        let allocas = AllocaUses::find(function, module);
        let mut progress = Progress::None;
        if looks_back || !allocas.is_empty() {
            analysis.update(function, env.cost, module);
            let frequencies = looks_back.then_some(&analysis.frequencies);
            progress = reuse_contents(function, env, (&analysis.flow, frequencies), &allocas, &in_force);
        }
        let swept = Sweep::new(function, module).run(&in_force).apply(function, module);
        changed |= swept || progress != Progress::None;
        if !swept && progress != Progress::MayGoOn {
            break;
        }
    }
    changed
}

/// The part of [`simplify_memory`] that turns variables into SSA values. Returns whether the function changed.
pub fn promote_allocas(
    function: &mut Function,
    env: Environment<'_>,
    in_force: impl Fn(Native) -> bool,
) -> bool {
    let (mut flow, mut changed) = (None, false);
    for _ in 0..ROUNDS {
        let mut allocas = AllocaUses::find(function, env.module);
        allocas.retain(|alloca| is_variable(alloca, function, env.module));
        if allocas.is_empty() {
            break;
        }
        let flow = flow.get_or_insert_with(|| ControlFlow::new(function));
        let progress = reuse_contents(function, env, (flow, None), &allocas, &in_force);
        changed |= progress != Progress::None;
        if progress != Progress::MayGoOn {
            break;
        }
    }
    changed
}

/// One walk through a function.
struct Sweep<'a> {
    function: &'a Function,
    module: &'a Module,
    use_counts: OnceCell<SecondaryMap<InstId, u32>>,
    edits: Edits,
    /// What the walk has met, for the steps that need to see the whole function.
    has_stack_saves: bool,
    has_null_choices: bool,
    has_barriers: bool,
}

#[derive(Default)]
struct Edits {
    /// The instructions whose effect nothing depends on.
    idle: EntitySet<InstId>,
    replacements: Replacements,
    /// New values for single operands.
    operands: Vec<(InstId, usize, Value)>,
    /// The copies and fills that become stores.
    rewritten: Vec<(InstId, Inst)>,
    /// New PHIs and debug records, each paired with the instruction that it precedes.
    inserted: Vec<(InstId, InstId)>,
}

impl<'a> Sweep<'a> {
    fn new(function: &'a Function, module: &'a Module) -> Self {
        Self {
            function,
            module,
            use_counts: OnceCell::new(),
            edits: Edits::default(),
            has_stack_saves: false,
            has_null_choices: false,
            has_barriers: false,
        }
    }

    fn run(mut self, in_force: &impl Fn(Native) -> bool) -> Edits {
        let (function, mut accesses) = (self.function, Accesses::default());
        for &block in &function.layout {
            self.walk(block, &mut accesses, in_force);
        }
        if self.has_null_choices {
            self.skip_null_arms(in_force(Native::SimpleAccesses), in_force(Native::PointerUses));
        }
        if self.has_barriers {
            self.compare_below_barriers();
        }
        if self.has_stack_saves && in_force(Native::SimpleAccesses) {
            self.drop_stack_restores();
        }
        self.edits
    }

    fn walk(&mut self, block: BlockId, accesses: &mut Accesses, in_force: &impl Fn(Native) -> bool) {
        let (function, mut lifetimes) = (self.function, Lifetimes::default());
        accesses.clear();
        for &id in &function[block].insts {
            let inst = &function[id];
            match inst.kind {
                Kind::Pure(Op::Int(IntOp::Select)) => {
                    self.has_null_choices |=
                        inst.operands[1..].iter().any(|&arm| function.is_invalid_null(arm));
                    continue;
                }
                Kind::Pure(_) | Kind::Phi | Kind::Debug(_) => continue,
                Kind::Store(_) if in_force(Native::SimpleAccesses) => self.simplify_write(id),
                _ => {}
            }
            let intrinsic = if matches!(inst.kind, Kind::Call(_)) { inst.intrinsic() } else { None };
            if let Some(name) = intrinsic {
                self.has_stack_saves |= name.starts_with("stacksave");
                self.simplify_intrinsic(id, name, in_force);
            }
            if in_force(Native::UnreadAllocas) {
                lifetimes.visit(id, intrinsic, self);
            }
            if in_force(Native::DeadStores) && !self.edits.idle.contains(id) {
                accesses.visit(id, intrinsic, self);
            }
        }
        if in_force(Native::DeadStores) {
            self.drop_writes_before_unreachable(block);
        }
    }

    fn uses(&self, inst: InstId) -> u32 {
        self.use_counts.get_or_init(|| self.function.use_counts())[inst]
    }
}

impl Edits {
    fn is_gone(&self, inst: InstId) -> bool {
        self.idle.contains(inst) || self.replacements.contains(inst)
    }

    /// Returns whether there were any.
    fn apply(self, function: &mut Function, module: &Module) -> bool {
        let is_changed = !self.idle.is_empty() || !self.operands.is_empty() || !self.rewritten.is_empty();
        for (user, operand, value) in self.operands {
            function[user].operands[operand] = value;
        }
        for (id, store) in self.rewritten {
            function[id] = store;
        }
        if !self.inserted.is_empty() {
            let inserted = Groups::new(function.insts.len(), &self.inserted);
            for &block in &function.layout {
                let old = &function.blocks[block].insts;
                if old.iter().any(|&inst| !inserted.of(inst).is_empty()) {
                    let new = old.iter().flat_map(|inst| inserted.of(*inst).iter().chain([inst]));
                    function.blocks[block].insts = new.copied().collect();
                }
            }
        }
        if !self.replacements.apply(function) && !is_changed {
            return false;
        }
        remove_unneeded(function, module, |function, inst| {
            self.idle.contains(inst) || !Effects::of(&function[inst], module).is_essential
        });
        true
    }
}
