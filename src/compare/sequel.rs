//! `--then`: what LLVM's own passes make of both sides.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Context as _;

use super::summary::{Effect, FunctionChange, Measures, Pair};
use super::{Experiment, Outcome, bytes, diff};
use crate::corpus::plain_text;
use crate::driver::pipeline::{self, Optimized, Settings};
use crate::host::Tool;
use crate::inspect::price_of;
use crate::machine::Gauge;
use crate::report::{bare_name, in_units};
use crate::source::Source;
use crate::text::Program;

pub struct Sequel {
    pub opt: Tool,
    arguments: [String; 2],
}

/// A function after the passes. One that they have deleted has the default.
#[derive(Clone, Default)]
struct Survivor {
    text: String,
    cost: f64,
    instructions: u64,
    bytes: u64,
    noise: f64,
}

/// By their names, since the passes delete and add functions.
type Survivors = BTreeMap<&'static str, Survivor>;

impl Sequel {
    pub fn new(passes: &str, opt: Option<&Path>) -> anyhow::Result<Self> {
        let this = Self {
            opt: Tool::find("opt", opt, "--opt-path", &[])?,
            arguments: [format!("-passes={passes}"), "-S".into()],
        };
        this.opt.run(&this.arguments, "").context("opt does not take the passes of --then")?;
        Ok(this)
    }

    /// Turns the outcomes of the functions of `program` into those after the passes.
    pub(super) fn follow(
        &self,
        experiment: &Experiment<'_>,
        file: &str,
        program: &Program<'_>,
        mut direct: Vec<Outcome>,
    ) -> anyhow::Result<Vec<Outcome>> {
        let printed = direct.iter_mut().filter_map(|outcome| outcome.printed.take());
        let (baseline, changed) = printed.map(|sides| (sides.baseline, sides.changed)).unzip();
        let modules = Pair { baseline, changed }.map(|functions| program.print(functions));
        let changed = self.survivors(experiment, &modules.changed, None)?;
        let baseline = match modules.baseline == modules.changed {
            true => changed.clone(),
            false => self.survivors(experiment, &modules.baseline, Some(&changed))?,
        };
        let changes =
            BTreeMap::from_iter(direct.iter().filter_map(|it| Some((it.change.as_ref()?.name.as_str(), it))));
        let names = BTreeSet::from_iter(baseline.keys().chain(changed.keys()).chain(changes.keys()).copied());
        let deleted = Survivor::default();
        let outcome = |name: &str| {
            let sides =
                Pair { baseline: &baseline, changed: &changed }.map(|all| all.get(name).unwrap_or(&deleted));
            let measures = Measures {
                cost: sides.map(|side| side.cost),
                instructions: sides.map(|side| side.instructions),
                bytes: experiment.machine.map(|_| sides.map(|side| side.bytes)),
                noise: experiment.machine.map(|_| sides.baseline.noise),
            };
            let (earlier, texts) = (changes.get(name), sides.map(|side| side.text.as_str()));
            let change = (earlier.is_some() || texts.baseline != texts.changed).then(|| FunctionChange {
                file: file.into(),
                name: name.into(),
                measures,
                rules: earlier
                    .and_then(|it| it.change.as_ref())
                    .map(|it| it.rules.clone())
                    .unwrap_or_default(),
                effect: Some(effect(earlier.map(|it| it.measures).unwrap_or_default(), measures, texts)),
                diff: if experiment.wants_diffs { diff::of_renumbered(texts) } else { Vec::new() },
                assembly: None,
            });
            Outcome {
                measures,
                change,
                uses: earlier.map(|it| it.uses.clone()).unwrap_or_default(),
                ..Outcome::default()
            }
        };
        Ok(names.into_iter().map(outcome).collect())
    }

    /// The noise is measured in the functions that differ from those of `other`.
    fn survivors(
        &self,
        experiment: &Experiment<'_>,
        module: &str,
        other: Option<&Survivors>,
    ) -> anyhow::Result<Survivors> {
        let source = Source::from_bytes("the output of opt", &self.opt.run(&self.arguments, module)?)?;
        let program = pipeline::read(&source, experiment.changed)?;
        let settings = Settings::new(&program, experiment.changed);
        let (context, printer) = (settings.context(), settings.context().printer());
        let mut all = pipeline::map_functions(&program, |function| {
            let (name, text) = (bare_name(&function), plain_text(&function, printer));
            let differs = other.is_some_and(|other| other.get(name).is_none_or(|it| it.text != text));
            let (cost, instructions) =
                (in_units(price_of(&function, context) as f64), function.code().count() as u64);
            let own = Optimized { printed: printer.of(&function).function(), function };
            let neutral = if differs && experiment.machine.is_some() {
                bytes::neutral_versions(&own, printer)
            } else {
                Vec::new()
            };
            Ok((name, Survivor { text, cost, instructions, ..Survivor::default() }, own.printed, neutral))
        })?;
        if let Some(machine) = experiment.machine {
            let mut gauge = Gauge::new(&program, machine, context)?;
            let sizes =
                gauge.measure_object(&Vec::from_iter(all.iter().map(|(_, _, printed, _)| printed)))?;
            let differing = Vec::from_iter((0..all.len()).filter(|&index| !all[index].3.is_empty()));
            let noises = bytes::noises(
                differing.iter().map(|&index| (index, &all[index].2, &all[index].3)),
                &mut gauge,
            )?;
            for ((_, survivor, ..), size) in all.iter_mut().zip(sizes.functions) {
                survivor.bytes = size.unwrap_or(0);
            }
            for (index, noise) in differing.into_iter().zip(noises) {
                all[index].1.noise = noise;
            }
        }
        Ok(all.into_iter().map(|(name, survivor, ..)| (name, survivor)).collect())
    }
}

/// `direct` is measured before the passes, and `last` and `texts` after them.
fn effect(direct: Measures, last: Measures, texts: Pair<&str>) -> Effect {
    let [direct, last] =
        [direct, last].map(|it| it.instructions.changed as i64 - it.instructions.baseline as i64);
    if texts.baseline == texts.changed {
        Effect::Vanishes
    } else if last < direct.min(0) {
        Effect::Enables
    } else if last > direct.max(0) {
        Effect::Breaks
    } else {
        Effect::Stays
    }
}
