//! Turns the extracted nodes back into instructions, and decides where each stands.

mod placement;
mod rebuild;
mod slots;
mod terms;

use self::placement::Placement;
use self::slots::Slots;
pub use self::terms::Terms;
use crate::cost::{Environment, Frequencies};
use crate::ir::{ControlFlow, Function};
use crate::lower::Saturated;

/// The function with what was extracted. None if something has no place to stand.
pub fn place(
    function: &Function,
    flow: &ControlFlow,
    saturated: &Saturated,
    terms: &Terms,
    env: Environment<'_>,
) -> Option<Function> {
    let slots = Slots::new(function, flow);
    let frequencies = Frequencies::new(function, flow, env.cost, env.module);
    let placement = Placement::new(terms, &slots, saturated, env.cost, &frequencies)?;
    Some(rebuild::rebuild(terms, &slots, &placement, saturated, env))
}
