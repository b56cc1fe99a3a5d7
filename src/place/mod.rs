//! Turns the extracted nodes back into instructions, and decides where each stands.

mod patch;
mod placement;
mod rebuild;
mod slots;
mod terms;

pub use self::patch::Patch;
use self::placement::Placement;
use self::slots::Slots;
pub use self::terms::Terms;
use crate::cost::{Environment, FlowAnalysis};
use crate::extract::Prices;
use crate::ir::Function;
use crate::lower::Saturated;

/// What gives the function the terms that were extracted. None if something has no place to stand.
#[inline(never)]
pub fn place(
    function: &Function,
    analysis: &FlowAnalysis,
    saturated: &Saturated,
    terms: &Terms,
    prices: &Prices<'_>,
    env: Environment<'_>,
) -> Option<Patch> {
    let slots = Slots::new(function, &analysis.flow);
    let placement = Placement::new(terms, &slots, saturated, prices, env.cost, &analysis.frequencies)?;
    Some(rebuild::rebuild(terms, &slots, &placement, saturated, env))
}
