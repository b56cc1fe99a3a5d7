//! One file of the corpus, with every version of its functions that was measured.

use anyhow::Context as _;

use super::fit::{Features, Sample, difference};
use crate::cost::CostModel;
use crate::driver::Context;
use crate::driver::pipeline::{self, Settings};
use crate::ir::{ControlFlow, Function};
use crate::text::{PrintedFunction, Printer, Program};
use crate::workbench::machine::{Gauge, Machine};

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
    /// The measure of the input.
    pub input: u64,
    /// For each function, the input first.
    versions: Vec<Vec<(Features, u64)>>,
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
        let gauge = Gauge::new(program, machine, context)?;
        let mut specimen = Self {
            name,
            program,
            context,
            gauge,
            input: 0,
            versions: vec![Vec::new(); program.function_count()],
        };
        specimen.input = specimen.measure(&[None], basis)?[0];
        Ok(specimen)
    }

    /// The total for the output of each model; for none, that of the input.
    pub fn measure(&mut self, models: &[Option<&CostModel>], basis: &CostModel) -> anyhow::Result<Vec<u64>> {
        let outputs =
            models.iter().map(|&model| self.extract(model, basis)).collect::<anyhow::Result<Vec<_>>>()?;
        let versions =
            outputs.iter().flat_map(|output| output.iter().map(|(printed, _)| printed).enumerate());
        let measures = self
            .gauge
            .measure(&versions.collect::<Vec<_>>())
            .with_context(|| format!("cannot measure {}", self.name))?;
        let mut measures = measures.into_iter();
        let mut totals = Vec::new();
        for output in outputs {
            let mut total = 0;
            for ((known, (_, features)), measure) in
                self.versions.iter_mut().zip(output).zip(measures.by_ref())
            {
                total += measure.unwrap_or(0);
                let version =
                    measure.map(|measure| (features, measure)).filter(|version| !known.contains(version));
                known.extend(version);
            }
            totals.push(total);
        }
        Ok(totals)
    }

    fn extract(
        &self,
        model: Option<&CostModel>,
        basis: &CostModel,
    ) -> anyhow::Result<Vec<(PrintedFunction, Features)>> {
        let context = self.context;
        pipeline::map_functions(self.program, |function| {
            let Some(cost) = model else {
                let printer = Printer { module: context.module, llvm_version: context.llvm_version };
                return Ok((printer.of(&function).function(), features(&function, basis, context)));
            };
            let optimized = pipeline::optimize_function(function, Context { cost, ..context })?;
            Ok((optimized.printed, features(&optimized.function, basis, context)))
        })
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

fn features(function: &Function, basis: &CostModel, context: Context<'_>) -> Features {
    let mut features = Features::new();
    basis.function_charges(function, &ControlFlow::new(function).loops, context.module, |charge, weight| {
        *features.entry(charge).or_default() += f64::from(weight);
    });
    features
}
