//! The machine code of both sides of a comparison.

use super::summary::Pair;
use super::{Outcome, diff};
use crate::driver::pipeline::Optimized;
use crate::machine::Gauge;
use crate::text::{PrintedFunction, Printer};
use crate::variants::noise;

/// What `llc` is given of one function.
pub struct Versions {
    sides: Pair<PrintedFunction>,
    /// The baseline with swapped operands. There are none if the sides are the same.
    neutral: Vec<PrintedFunction>,
}

impl Versions {
    pub fn new(baseline: Optimized, changed: PrintedFunction, printer: Printer<'_>) -> Self {
        let is_same = baseline.printed.text() == changed.text();
        let neutral = if is_same { Vec::new() } else { neutral_versions(&baseline, printer) };
        Self { neutral, sides: Pair { baseline: baseline.printed, changed } }
    }
}

/// The versions whose sizes tell the noise.
pub fn neutral_versions(baseline: &Optimized, printer: Printer<'_>) -> Vec<PrintedFunction> {
    let print = |function| {
        let mut printed = printer.of(&function).function();
        printed.inherit(&baseline.printed);
        printed
    };
    noise::versions(&baseline.function).map(print).into()
}

/// The noise of some functions, each given by its index, its baseline and its [neutral versions](neutral_versions).
pub fn noises<'a>(
    functions: impl Iterator<Item = (usize, &'a PrintedFunction, &'a Vec<PrintedFunction>)>,
    gauge: &mut Gauge<'_>,
) -> anyhow::Result<Vec<f64>> {
    let trials = functions.flat_map(|(index, baseline, neutral)| {
        std::iter::once(baseline).chain(neutral).map(move |version| (index, version))
    });
    Ok(gauge.measure(&Vec::from_iter(trials))?.chunks(1 + noise::TRIALS).map(noise::of).collect())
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
    let trials = differing.iter().map(|&index| (index, baseline[index], &versions[index].neutral));
    for (&index, noise) in differing.iter().zip(noises(trials, gauge)?) {
        outcomes[index].measures.noise = Some(noise);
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
