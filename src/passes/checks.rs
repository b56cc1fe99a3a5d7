//! Removes the run-time checks that cannot fail.
//!
//! Lowering decides the same branches. But a function that spills is left as it is unless saturation gains a margin,
//! and most checks stand in such functions. A check that goes needs no register, so this pass asks for no margin.

use super::simplify_cfg;
use crate::analysis::{Check, Knowledge};
use crate::ir::{Cfg, Constant, Dominators, Function, Module};

/// Returns whether the function changed. Before it does, `tell` is given the checks that go.
pub fn remove_checks(
    function: &mut Function,
    module: &Module,
    tell: impl FnOnce(&Function, &Knowledge, &[Check]),
) -> bool {
    if function.layout.iter().all(|&block| Check::at_end_of(block, function).is_none()) {
        return false;
    }
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut knowledge = Knowledge::new(function, &cfg, &dominators, true);
    let mut solver = knowledge.solver(function, module);
    let checks = dominators.preorder.iter().filter_map(|&block| Check::at_end_of(block, function));
    let passing: Vec<Check> = checks.filter(|&check| solver.always_passes(check)).collect();
    if passing.is_empty() {
        return false;
    }
    tell(function, &knowledge, &passing);
    for Check { branch, passes_if } in passing {
        function[branch].operands[0] = Constant::bool(passes_if).into();
    }
    simplify_cfg(function, module);
    true
}
