//! One file of the corpus, with every version of its functions that was measured.

use anyhow::Context as _;

use super::fit::{Features, Sample, difference};
use crate::cost::{Cost, CostModel, Estimate, FlowAnalysis};
use crate::driver::Context;
use crate::driver::pipeline::{self, Optimized, Settings};
use crate::driver::tiling::correct_charges;
use crate::ir::Function;
use crate::machine::{Gauge, Machine};
use crate::text::{PrintedFunction, Program};

/// The noise of a difference, in the unit of the measure: for any, for each entry that differs, and for each
/// unit of the function's own measure. They add as variances.
const BASE_VARIANCE: f64 = 4.0;
const VARIANCE_PER_CHANGE: f64 = 4.0;
const VARIANCE_PER_UNIT: f64 = 0.02;

pub struct Specimen<'a> {
    pub name: &'a str,
    program: &'a Program<'a>,
    pub context: Context<'a>,
    gauge: Gauge<'a>,
    measures_bytes: bool,
    /// For each function, the input first. A function that is not emitted has none.
    versions: Vec<Vec<(Features, u64)>>,
}

/// What a model without a margin for spills makes of each function that is emitted.
pub struct Outcome(Vec<Change>);

/// The input of a function and its output, by the model and by the measure.
struct Change {
    estimates: [Estimate; 2],
    measures: [u64; 2],
}

impl Outcome {
    /// The measure of the input, and that of the output if the model had this margin.
    pub fn totals(&self, share_of_spills: Cost) -> (u64, u64) {
        let output = |&Change { estimates: [old, new], measures }: &Change| {
            measures[usize::from(new.total + old.margin(share_of_spills) <= old.total)]
        };
        (self.0.iter().map(|change| change.measures[0]).sum(), self.0.iter().map(output).sum())
    }
}

impl<'a> Specimen<'a> {
    /// Compiles the input. All features are entries of `basis`.
    pub fn new(
        name: &'a str,
        program: &'a Program<'a>,
        settings: &'a Settings<'a>,
        machine: &'a Machine,
        basis: &CostModel,
    ) -> anyhow::Result<Self> {
        let context = settings.context();
        let (gauge, versions) =
            (Gauge::new(program, machine, context)?, vec![Vec::new(); program.function_count()]);
        let mut specimen =
            Self { name, program, context, gauge, measures_bytes: machine.mca.is_none(), versions };
        let inputs = pipeline::map_functions(program, |function| {
            Ok((printed(&function, context), features(&function, basis, context)))
        })?;
        specimen.record(inputs)?;
        Ok(specimen)
    }

    /// The measure of the input's functions.
    pub fn input(&self) -> u64 {
        self.versions.iter().filter_map(|versions| Some(versions.first()?.1)).sum()
    }

    /// Optimizes under `model`, and measures the functions that are new.
    pub fn measure(&mut self, model: &CostModel, basis: &CostModel) -> anyhow::Result<Outcome> {
        let model = &self.measurable(model);
        let context = self.context.with_cost(model);
        let outputs = pipeline::map_functions(self.program, |function| {
            let before = context.price(&function);
            let Optimized { function, printed } = pipeline::optimize_function(function, context)?;
            let estimates = [before, context.price(&function)];
            Ok(((printed, features(&function, basis, context)), estimates))
        })?;
        let (outputs, estimates): (Vec<_>, Vec<_>) = outputs.into_iter().unzip();
        let measures = self.record(outputs)?;
        let changes = estimates.into_iter().zip(measures).zip(&self.versions).filter_map(
            |((estimates, new), known)| Some(Change { estimates, measures: [known.first()?.1, new?] }),
        );
        Ok(Outcome(changes.collect()))
    }

    /// What a build would make of the output of `model`; for none, of the input.
    pub fn measure_whole(&mut self, model: Option<&CostModel>) -> anyhow::Result<u64> {
        let (context, model) = (self.context, model.map(|model| self.measurable(model)));
        let functions = pipeline::map_functions(self.program, |function| match &model {
            Some(model) => Ok(pipeline::optimize_function(function, context.with_cost(model))?.printed),
            None => Ok(printed(&function, context)),
        })?;
        let total = if self.measures_bytes {
            self.gauge.measure_object(&Vec::from_iter(&functions)).map(|object| object.total)
        } else {
            let versions: Vec<_> = functions.iter().enumerate().collect();
            self.gauge.measure(&versions).map(|measures| measures.into_iter().flatten().sum())
        };
        total.with_context(|| format!("cannot measure {}", self.name))
    }

    /// Cycles are weighted by the depth of loops. A threaded state machine is often no loop to `llc`, and would seem
    /// many times faster for that alone. So cycles are measured without threading.
    fn measurable(&self, model: &CostModel) -> CostModel {
        let mut model = model.clone();
        if !self.measures_bytes {
            model.description.threading.growth_per_dispatch = 0;
        }
        model
    }

    /// Measures one version of each function, and keeps it for the fit.
    fn record(&mut self, functions: Vec<(PrintedFunction, Features)>) -> anyhow::Result<Vec<Option<u64>>> {
        let versions: Vec<_> = functions.iter().map(|(printed, _)| printed).enumerate().collect();
        let measures =
            self.gauge.measure(&versions).with_context(|| format!("cannot measure {}", self.name))?;
        for ((known, (_, features)), &measure) in self.versions.iter_mut().zip(functions).zip(&measures) {
            let version =
                measure.map(|measure| (features, measure)).filter(|version| !known.contains(version));
            known.extend(version);
        }
        Ok(measures)
    }

    /// What `basis` says that the input costs.
    pub fn predicted(&self, basis: &CostModel) -> f64 {
        let charges =
            self.versions.iter().filter_map(|versions| versions.first()).flat_map(|(features, _)| features);
        charges.map(|(&charge, count)| basis.amount(charge) as f64 / 100.0 * count).sum()
    }

    /// Each version against the earlier one that it is most like, so that few entries share the blame.
    pub fn samples(&self) -> impl Iterator<Item = Sample> {
        let distance = |features: &[(_, f64)]| features.iter().map(|(_, count)| count.abs()).sum::<f64>();
        let pairs = self
            .versions
            .iter()
            .flat_map(|versions| (1..versions.len()).map(|index| (&versions[..index], &versions[index])));
        pairs.filter_map(move |(earlier, (own, measure))| {
            let others =
                earlier.iter().map(|(features, measure)| (difference(features, own), *measure as f64));
            let (features, other) =
                others.min_by(|first, second| distance(&first.0).total_cmp(&distance(&second.0)))?;
            let noise =
                (BASE_VARIANCE + VARIANCE_PER_CHANGE * distance(&features) + VARIANCE_PER_UNIT * other)
                    .sqrt();
            (!features.is_empty()).then_some(Sample { features, measured: *measure as f64 - other, noise })
        })
    }
}

fn printed(function: &Function, context: Context<'_>) -> PrintedFunction {
    context.printer().of(function).function()
}

fn features(function: &Function, basis: &CostModel, context: Context<'_>) -> Features {
    let mut features = Features::new();
    let mut pay = |charge, count| *features.entry(charge).or_default() += count;
    basis.function_charges(function, context.module, &mut pay);
    let analysis = FlowAnalysis::new(function, basis, context.module);
    correct_charges(&analysis.flow.cfg.order, function, &analysis, context.with_cost(basis), &mut pay);
    features
}
