//! `--pick-by-llc`: makes several candidates for each function, and keeps the one that compiles smallest.
//!
//! The first candidates are the input and its extractions under a few models. The others each vary the best so far.

use std::fmt;

use fastrand::Rng;
use rayon::prelude::*;

use super::machine::{Gauge, Machine};
use super::table::Table;
use super::{Progress, neutral, percent, weights};
use crate::cost::CostModel;
use crate::driver::pipeline::{self, Optimized, Settings};
use crate::driver::{Context, Options};
use crate::ir::Function;
use crate::source::Source;
use crate::text::Printer;

/// The candidates that vary the same versions and are compiled side by side. No result depends on the threads.
const GENERATION: usize = 2;

/// How far the costs of a perturbed model may be from the given ones, as a factor.
const SPREAD: f64 = 2.5;

enum Recipe {
    Input,
    /// Extracts from the input.
    Model(&'static str, CostModel),
    /// Extracts from the best so far.
    Perturbed(CostModel),
    /// Makes changes that mean nothing to the best so far.
    Neutral(&'static str, fn(&mut Function, f64, &mut Rng)),
}

/// What each candidate gained. It prints as a table.
pub struct Picks {
    input: u64,
    /// Each candidate's name, the functions in which it was the best so far, and the total after it.
    steps: Vec<(&'static str, usize, u64)>,
}

pub fn pick_by_llc(
    source: &Source,
    options: &Options,
    machine: &Machine,
    candidates: usize,
) -> anyhow::Result<(String, Picks)> {
    let program = pipeline::read(source, options)?;
    let settings = Settings::new(&program, options);
    let context = settings.context();
    let mut gauge = Gauge::new(&program, machine, context)?;
    let printer = Printer { module: context.module, llvm_version: context.llvm_version };
    let inputs = pipeline::map_functions(&program, |function| {
        Ok(Optimized { printed: printer.of(&function).function(), function })
    })?;
    let mut best: Vec<(Option<Optimized>, Option<u64>)> = inputs.iter().map(|_| (None, None)).collect();
    let mut picks = Picks { input: 0, steps: Vec::new() };
    let mut random = Rng::with_seed(options.seed);
    let recipes: Vec<_> = recipes(context, random.fork()).take(candidates).collect();
    let progress = Progress::on_terminal(recipes.len(), "candidates");
    for generation in recipes.chunks(GENERATION) {
        let mut made = Vec::new();
        for recipe in generation {
            let seed = random.u64(..);
            let make = |(index, input): (usize, &Optimized)| {
                let mut random = Rng::with_seed(seed.wrapping_add(index as u64));
                recipe.make(input, best[index].0.as_ref().unwrap_or(input), context, &mut random)
            };
            made.push(
                inputs
                    .par_iter()
                    .enumerate()
                    .with_max_len(1)
                    .map(make)
                    .collect::<anyhow::Result<Vec<_>>>()?,
            );
        }
        let versions =
            made.iter().flat_map(|versions| versions.iter().map(|version| &version.printed).enumerate());
        let mut sizes = gauge.measure(&versions.collect::<Vec<_>>())?.into_iter();
        for (recipe, versions) in generation.iter().zip(made) {
            let mut wins = 0;
            for ((best, version), size) in best.iter_mut().zip(versions).zip(sizes.by_ref()) {
                if best.0.is_none() || (size.is_some() && size < best.1) {
                    (*best, wins) = ((Some(version), size), wins + 1);
                }
            }
            picks.steps.push((recipe.name(), wins, best.iter().filter_map(|(_, size)| *size).sum()));
            progress.advance(1);
        }
    }
    picks.input = picks.steps.first().map_or(0, |&(.., total)| total);
    let chosen = best.into_iter().zip(inputs).map(|((best, _), input)| best.unwrap_or(input).printed);
    Ok((program.print(chosen.collect()), picks))
}

fn recipes(context: Context<'_>, mut random: Rng) -> impl Iterator<Item = Recipe> {
    let given = context.cost;
    let for_size = CostModel::built_in(&format!("{}-size", given.name()));
    let base = for_size.clone().unwrap_or_else(|| given.clone());
    let sharings =
        weights::SHARINGS.into_iter().filter(|&sharing| sharing != base.description.placement.sharing);
    let mut first = vec![Recipe::Input, Recipe::Model("the given model", given.clone())];
    first.extend(for_size.map(|model| Recipe::Model("the model for size", model)));
    first.extend(
        sharings.map(|sharing| Recipe::Model("other sharing", weights::with_sharing(&base, sharing))),
    );
    let variation = move |turn: usize| match turn % 4 {
        0 => Recipe::Perturbed(weights::perturbed(&base, SPREAD, &mut random)),
        1 => Recipe::Neutral("swapped operands", neutral::swap_operands),
        2 => Recipe::Neutral("inverted branches", neutral::invert_branches),
        _ => Recipe::Neutral("delayed operations", neutral::delay_operations),
    };
    first.into_iter().chain((0..).map(variation))
}

impl Recipe {
    fn name(&self) -> &'static str {
        match self {
            Self::Input => "the input",
            Self::Perturbed(_) => "perturbed costs",
            Self::Model(name, _) | Self::Neutral(name, _) => name,
        }
    }

    fn make(
        &self,
        input: &Optimized,
        best: &Optimized,
        context: Context<'_>,
        random: &mut Rng,
    ) -> anyhow::Result<Optimized> {
        let parent = if matches!(self, Self::Input | Self::Model(..)) { input } else { best };
        let mut function = parent.function.clone();
        let printer = Printer { module: context.module, llvm_version: context.llvm_version };
        let mut child = match self {
            Self::Model(_, cost) | Self::Perturbed(cost) => {
                pipeline::optimize_function(function, Context { cost, ..context })?
            }
            Self::Neutral(_, change) if !function.attributes.has("optnone") => {
                change(&mut function, random.f64() * 0.5 + 0.1, random);
                Optimized { printed: printer.of(&function).function(), function }
            }
            _ => Optimized { function, printed: parent.printed.clone() },
        };
        child.printed.inherit(&parent.printed);
        let called = printer.undeclared_intrinsics(&child.function);
        child.printed.new_intrinsics.retain(|name, _| called.contains_key(name));
        Ok(child)
    }
}

impl fmt::Display for Picks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(&["candidate", "best in", "bytes", "change"], 1..4);
        for (name, wins, total) in &self.steps {
            table.row(&[name, wins, total, &percent(self.input as f64, *total as f64)]);
        }
        table.fmt(f)
    }
}
