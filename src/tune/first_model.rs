//! A first model for a processor, from the machine code of [probes](super::probes) alone.

use std::fmt;

use anyhow::Context as _;

use super::basis;
use super::fit::{Features, difference};
use super::probes::{self, Probe, REPEATS, SIMPLE};
use crate::cost::{Charge, CostModel, Shape, item_of};
use crate::driver::pipeline::{self, Settings};
use crate::driver::{Context, Options};
use crate::ir::Attributes;
use crate::machine::{Gauge, Machine, is_call};
use crate::report::Table;
use crate::source::Source;
use crate::variants::weights::{edited, set_entry, to_cost};

/// No entry goes below this part of a simple operation. What costs nothing would be added at will.
const FLOOR: f64 = 0.1;

/// `llvm-mca` does not see what a library function does. It is taken to be so many simple operations.
const LIBRARY_CALL: f64 = 40.0;

/// It prints as the report.
pub struct FirstModel {
    pub model: CostModel,
    start: String,
    unit: &'static str,
    findings: Vec<Finding>,
}

/// What one step of a probe comes to.
struct Finding {
    charge: Charge,
    /// In hundredths of the unit.
    measured: f64,
    instructions: f64,
    has_call: bool,
    /// What it pays in a model without patterns.
    features: Vec<(Charge, f64)>,
}

impl Finding {
    fn predicted(&self, model: &CostModel) -> f64 {
        self.features.iter().map(|&(charge, count)| model.amount(charge) as f64 * count).sum()
    }
}

impl FirstModel {
    /// What no probe measures stays as in `start`, in the unit of the measure. The code is for `triple`, and for the
    /// processor that `options` and the `attributes` of a function name.
    pub(super) fn new(
        start: &CostModel,
        triple: &str,
        attributes: Attributes,
        options: &Options,
        machine: &Machine,
    ) -> anyhow::Result<Self> {
        let options = Options { triple: Some(triple.into()), cost: Some(start.clone()), ..options.clone() };
        let (findings, word) = measure(attributes, &options, machine)?;
        let is_simple = |finding: &&Finding| {
            SIMPLE.iter().any(|name| finding.charge == Charge::Operation(name, Shape::Int(word)))
        };
        let simple = || findings.iter().filter(is_simple);
        let measured = simple().map(|finding| finding.measured).sum::<f64>().max(1.0);
        let predicted = simple().map(|finding| finding.predicted(start)).sum::<f64>().max(1.0);
        let (mut model, unit) = (basis::times(start, measured / predicted), measured / SIMPLE.len() as f64);
        for finding in &findings {
            let least = if finding.has_call && machine.mca.is_some() { LIBRARY_CALL } else { FLOOR } * unit;
            model = with_finding(&model, finding, least, word);
        }
        Ok(Self { model, start: start.name().into(), unit: machine.unit(), findings })
    }
}

/// `model` with the cost for the entry of `finding` at which it predicts what was measured.
fn with_finding(model: &CostModel, finding: &Finding, least: f64, word: u32) -> CostModel {
    let excess = finding.measured - finding.predicted(model);
    edited(model, |description| match finding.charge {
        Charge::Pattern(text) if finding.instructions <= 1.0 && !finding.has_call && excess < 0.0 => {
            description.patterns.insert(text.into(), to_cost(finding.measured.max(least)));
        }
        Charge::Pattern(text) => _ = description.patterns.remove(text),
        charge if finding.features.iter().any(|&(paid, _)| paid == charge) => {
            let cost = to_cost((model.amount(charge) as f64 + excess).max(least));
            set_entry(description, charge, cost);
            // The narrower widths are mostly computed as words.
            if let Charge::Operation(name, shape) = charge
                && shape == Shape::Int(word)
            {
                set_entry(description, Charge::Operation(name, Shape::Default), cost);
            }
        }
        _ => {}
    })
}

/// Compiles all probes. Returns what they show, and the width at which the target mostly computes.
fn measure(
    attributes: Attributes,
    options: &Options,
    machine: &Machine,
) -> anyhow::Result<(Vec<Finding>, u32)> {
    let (widths, word) = widths(options)?;
    let blanks = widths.iter().map(|&width| Probe::blank(width));
    let probes: Vec<_> = blanks.chain(probes::all(&widths, word)).collect();
    let about_processor = attributes.iter().filter(|attribute| attribute.name.starts_with("\"target-"));
    let mut words = vec!["nounwind", if machine.mca.is_none() { "minsize optsize" } else { "" }];
    words.extend(about_processor.map(|attribute| attribute.text));
    let text = probes.iter().enumerate().map(|(index, probe)| probe.function(index, &words.join(" ")));
    let source = Source::new("probes", text.collect::<String>());

    let program = pipeline::read(&source, options)?;
    let settings = Settings::new(&program, options);
    let context = settings.context();
    let functions = pipeline::map_functions(&program, |function| {
        Ok((context.printer().of(&function).function(), features(&function, context)))
    })?;
    let versions: Vec<_> = functions.iter().map(|(printed, _)| printed).enumerate().collect();
    let mut gauge = Gauge::new(&program, machine, context)?;
    let measures = gauge.measure(&versions).context("cannot measure single operations")?;
    let listings = gauge.listings(&versions)?;

    let instructions = |index: usize| listings[index].lines().filter_map(|line| line.strip_prefix("  "));
    let totals = |index: usize| [measures[index].unwrap_or(0) as f64, instructions(index).count() as f64];
    let finding = |(index, probe): (usize, &Probe)| {
        let blank = widths.iter().position(|&width| width == probe.width).unwrap_or(0);
        let [measured, count] =
            [0, 1].map(|column| (totals(index)[column] - totals(blank)[column]) / REPEATS as f64);
        let mut features = difference(&functions[blank].1, &functions[index].1);
        features.iter_mut().for_each(|(_, count)| *count /= REPEATS as f64);
        let has_call = instructions(index).any(is_call);
        Finding { charge: probe.charge, measured: 100.0 * measured, instructions: count, has_call, features }
    };
    Ok((probes.iter().enumerate().skip(widths.len()).map(finding).collect(), word))
}

/// The legal widths that fit into a register, and the usual one of them.
fn widths(options: &Options) -> anyhow::Result<(Vec<u32>, u32)> {
    let source = Source::new("probes", "");
    let program = pipeline::read(&source, options)?;
    let settings = Settings::new(&program, options);
    let Context { cost, module, .. } = settings.context();
    let mut widths = cost.legal_widths(module).to_vec();
    widths.retain(|width| matches!(width, 8 | 16 | 32 | 64));
    let word = widths.iter().copied().min_by_key(|width| width.abs_diff(32));
    Ok((widths, word.context("the target's widths are not known; give --cost a model with `legal-widths`")?))
}

fn features(function: &crate::ir::Function, Context { cost, module, .. }: Context<'_>) -> Features {
    let mut features = Features::new();
    for (_, inst) in function.code() {
        let item = item_of(&function[inst], function, module);
        cost.charge(&item, module, &mut |charge| *features.entry(charge).or_default() += 1.0);
    }
    features
}

impl fmt::Display for FirstModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Measured {} operations and patterns. The other costs are those of {}, scaled.",
            self.findings.len(),
            self.start
        )?;
        let mut table = Table::new(&["one instruction", self.unit], 1..2);
        for (text, &cost) in &self.model.description.patterns {
            table.row(&[text, &f64::from(cost)]);
        }
        if self.model.description.patterns.is_empty() { Ok(()) } else { writeln!(f, "\n{table}") }
    }
}
