//! The clean-up of instructions with effects on memory, which an e-graph leaves as they are. It runs before, between
//! and after the rounds of saturation, and leaves the control flow alone.
//!
//! One walk shows each instruction to the steps that its kind concerns. They only note their edits, and each takes
//! for gone what an earlier one has dropped. So a function with nothing to clean is read once and never written.

mod accesses;
mod allocas;
mod pointer_uses;
mod sinking;
mod stores;

use std::cell::OnceCell;

use cranelift_entity::{EntitySet, SecondaryMap};

use self::allocas::Lifetimes;
use self::stores::Accesses;
use super::dead_code::remove_unneeded;
use super::replacements::Replacements;
use crate::ir::{AllocaUses, BlockId, Effects, Function, Inst, InstId, IntOp, Kind, Module, Op, Value};
use crate::rules::Native;
pub use sinking::sink_loads;

/// Deleting one alloca can leave another unread. This is how often the steps see each other's results.
const ROUNDS: usize = 4;

/// Takes the steps that are `in_force`. Returns whether the function changed.
pub fn simplify_memory(function: &mut Function, module: &Module, in_force: impl Fn(Native) -> bool) -> bool {
    let mut rounds = 0;
    while rounds < ROUNDS && Sweep::new(function, module).run(&in_force).apply(function, module) {
        rounds += 1;
    }
    rounds > 0
}

/// One walk through a function.
struct Sweep<'a> {
    function: &'a Function,
    module: &'a Module,
    use_counts: OnceCell<SecondaryMap<InstId, u32>>,
    edits: Edits,
    /// What the walk has met, for the steps that need to see the whole function.
    has_allocas: bool,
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
    /// Each write that stays, with the idle one that repeats it.
    repeated: Vec<(InstId, InstId)>,
}

impl<'a> Sweep<'a> {
    fn new(function: &'a Function, module: &'a Module) -> Self {
        Self {
            function,
            module,
            use_counts: OnceCell::new(),
            edits: Edits::default(),
            has_allocas: false,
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
        if self.has_allocas {
            for mut uses in AllocaUses::find(function, self.module) {
                if in_force(Native::PrivateAllocas) {
                    self.decide_compares(&uses);
                    self.read_unwritten(&uses);
                }
                uses.uses.retain(|used| !self.edits.is_gone(used.inst));
                if in_force(Native::UnreadAllocas) {
                    self.drop_unread(&uses);
                }
            }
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
                Kind::Alloca(_) => self.has_allocas = true,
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
        for (first, second) in self.repeated {
            let second = function[second].clone();
            function[first].stand_in_for(&second);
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
