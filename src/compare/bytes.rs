//! The machine code of both sides of a comparison.

use super::summary::Pair;
use super::{Outcome, diff};
use crate::driver::pipeline::Optimized;
use crate::machine::Gauge;
use crate::text::{PrintedFunction, Printer};
use crate::variants::neutral;

/// How many neutral changes are measured for each function that differs, and the share of operations that each swaps.
const NOISE_TRIALS: u64 = 3;
const SWAPPED_SHARE: f64 = 0.5;

/// What `llc` is given of one function.
pub struct Versions {
    sides: Pair<PrintedFunction>,
    /// The baseline with swapped operands. There are none if the sides are the same.
    neutral: Vec<PrintedFunction>,
}

impl Versions {
    pub fn new(baseline: Optimized, changed: PrintedFunction, printer: Printer<'_>) -> Self {
        let swapped = |seed| {
            let mut function = baseline.function.clone();
            neutral::swap_some_operands(&mut function, SWAPPED_SHARE, &mut fastrand::Rng::with_seed(seed));
            let mut printed = printer.of(&function).function();
            printed.inherit(&baseline.printed);
            printed
        };
        let trials = if baseline.printed.text() == changed.text() { 0 } else { NOISE_TRIALS };
        Self {
            neutral: (0..trials).map(swapped).collect(),
            sides: Pair { baseline: baseline.printed, changed },
        }
    }
}

/// Gives each outcome its bytes and its noise, and if `wants_diffs`, each change its assembly.
pub fn measure(outcomes: &mut [Outcome], gauge: &mut Gauge<'_>, wants_diffs: bool) -> anyhow::Result<()> {
    let versions: Vec<_> = outcomes.iter_mut().filter_map(|outcome| outcome.versions.take()).collect();
    let baseline: Vec<_> = versions.iter().map(|own| &own.sides.baseline).collect();
    let changed: Vec<_> = versions.iter().map(|own| &own.sides.changed).collect();
    let objects =
        Pair { baseline: gauge.measure_object(&baseline)?, changed: gauge.measure_object(&changed)? };
    for (index, outcome) in outcomes.iter_mut().enumerate() {
        // A function that is not emitted takes no bytes in this object.
        let sizes =
            Pair { baseline: objects.baseline.functions[index], changed: objects.changed.functions[index] };
        (outcome.measures.bytes, outcome.measures.noise) =
            (Some(sizes.map(Option::unwrap_or_default)), Some(0.0));
    }

    let differing: Vec<_> =
        (0..versions.len()).filter(|&index| !versions[index].neutral.is_empty()).collect();
    let trials = differing.iter().flat_map(|&index| {
        std::iter::once(baseline[index]).chain(&versions[index].neutral).map(move |version| (index, version))
    });
    let sizes = gauge.measure(&trials.collect::<Vec<_>>())?;
    for (&index, own) in differing.iter().zip(sizes.chunks(1 + NOISE_TRIALS as usize)) {
        let squares = own[1..].iter().filter_map(|&size| Some(size?.abs_diff(own[0]?).pow(2) as f64));
        outcomes[index].measures.noise =
            Some(2.0 * (squares.sum::<f64>() / NOISE_TRIALS as f64).sqrt() + 0.0);
    }

    if wants_diffs && !differing.is_empty() {
        let listings = |side: &[&PrintedFunction]| {
            gauge.listings(&differing.iter().map(|&index| (index, side[index])).collect::<Vec<_>>())
        };
        for ((&index, old), new) in differing.iter().zip(listings(&baseline)?).zip(listings(&changed)?) {
            if let Some(change) = &mut outcomes[index].change {
                change.assembly = Some(diff::of_texts(Pair { baseline: &old, changed: &new }));
            }
        }
    }
    Ok(())
}
