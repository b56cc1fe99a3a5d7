//! The rules about memory that delete or change instructions with effects, which an e-graph leaves as they are.
//! They run before, between and after its rounds, and leave the control flow alone.

mod accesses;
mod allocas;
mod pointer_uses;
mod sinking;
mod stores;

use cranelift_entity::EntitySet;

use super::dead_code::remove_unneeded;
use super::replacements::Replacements;
use crate::ir::{Effects, Function, InstId, Module};
use crate::rules::Native;
pub use sinking::sink_loads;

/// Deleting one alloca can leave another unread. This is how often the rules see each other's results.
const ROUNDS: usize = 3;

/// What one rule has decided.
#[derive(Default)]
struct Edits {
    /// The instructions whose effect nothing depends on.
    idle: EntitySet<InstId>,
    replacements: Replacements,
    /// Whether an instruction was changed in place.
    any_rewritten: bool,
}

type Rule = fn(&mut Function, &Module, &mut Edits);

const RULES: &[(Native, Rule)] = &[
    (Native::PointerUses, pointer_uses::simplify),
    (Native::SimpleAccesses, accesses::simplify),
    (Native::SimpleAccesses, accesses::drop_stack_restores),
    (Native::DeadStores, stores::drop_redundant),
    (Native::DeadStores, stores::drop_overwritten),
    (Native::PrivateAllocas, allocas::decide_compares),
    (Native::PrivateAllocas, allocas::read_unwritten),
    (Native::UnreadAllocas, allocas::drop_empty_lifetimes),
    (Native::UnreadAllocas, allocas::drop_unread),
];

/// Applies the rules that are `in_force`. Returns whether the function changed.
pub fn simplify_memory(function: &mut Function, module: &Module, in_force: impl Fn(Native) -> bool) -> bool {
    let mut round = || {
        let rules = RULES.iter().filter(|(native, _)| in_force(*native));
        rules.fold(false, |changed, (_, rule)| apply(*rule, function, module) | changed)
    };
    (0..ROUNDS).take_while(|_| round()).count() > 0
}

fn apply(rule: Rule, function: &mut Function, module: &Module) -> bool {
    let mut edits = Edits::default();
    rule(function, module, &mut edits);
    let changed = edits.replacements.apply(function) || edits.any_rewritten || !edits.idle.is_empty();
    if changed {
        remove_unneeded(function, module, |function, inst| {
            edits.idle.contains(inst) || !Effects::of(&function[inst], module).is_essential
        });
    }
    changed
}
