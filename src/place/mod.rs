//! Turns the extracted nodes back into instructions, and decides where each stands.

mod placement;
mod rebuild;
mod slots;
mod terms;

use self::placement::Placement;
use self::slots::Slots;
use self::terms::Terms;
use crate::context::Context;
use crate::egraph::Saturated;
use crate::extract::Extraction;
use crate::ir::{ControlFlow, Function};

/// The function with what was extracted. None if that has a cycle, or something has no place to stand.
pub fn place(
    function: &Function,
    flow: &ControlFlow,
    saturated: &Saturated,
    extraction: &Extraction,
    context: Context<'_>,
) -> Option<Function> {
    let terms = Terms::new(saturated, extraction)?;
    let slots = Slots::new(function, flow);
    let placement = Placement::new(&terms, &slots, saturated, context.cost)?;
    Some(rebuild::rebuild(&terms, &slots, &placement, saturated, context.llvm_version))
}
