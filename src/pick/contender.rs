//! One function in the search: its best version, and what has been tried on it.

use std::cmp::Ordering;

use fastrand::Rng;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::groups::Groups;
use super::report::Records;
use super::step::{Extraction, Step, Variation, models};
use crate::driver::Context;
use crate::driver::pipeline::Optimized;
use crate::host::digest;
use crate::ir::Function;

/// The work of compiling a function however short it is, in instructions.
const WORK_PER_FUNCTION: usize = 8;

pub struct Attempt {
    step: Step,
    pub version: Optimized,
}

/// The outcome of a search for one function.
#[derive(Default, Serialize, Deserialize)]
pub struct Recipe {
    /// The way from the input to the best version.
    steps: Vec<Step>,
    pub records: Records,
}

pub struct Contender {
    /// Its place among the functions of the module.
    pub index: usize,
    pub input: Optimized,
    winner: Option<Optimized>,
    pub recipe: Recipe,
    /// Of the best version. None if the function is not emitted, or not searched.
    pub size: Option<u64>,
    /// What it takes to compile one version, in instructions.
    pub work: usize,
    seen: FxHashSet<u64>,
    /// Those that are yet to be tried. They come before the groups.
    extractions: &'static [Extraction],
    groups: Groups,
    random: Rng,
}

impl Contender {
    pub fn new(function: Function, context: Context<'_>) -> Self {
        let printed = context.printer().of(&function).function();
        let work = WORK_PER_FUNCTION + function.code().count();
        Self {
            index: 0,
            winner: None,
            recipe: Recipe::default(),
            size: None,
            work,
            seen: [digest(printed.text())].into_iter().collect(),
            extractions: &Extraction::ALL,
            groups: Groups::new(work),
            random: Rng::with_seed(context.options.seed),
            input: Optimized { function, printed },
        }
    }

    /// Comes to the best version of an earlier search, without measuring anything.
    pub fn follow(&mut self, recipe: Recipe, context: Context<'_>) -> anyhow::Result<()> {
        for step in &recipe.steps {
            self.winner = Some(step.take(self.best(), context)?);
        }
        self.recipe = recipe;
        Ok(())
    }

    pub fn best(&self) -> &Optimized {
        self.winner.as_ref().unwrap_or(&self.input)
    }

    /// A version that has not been seen. None if there is nothing left to try.
    pub fn attempt(&mut self, context: Context<'_>) -> anyhow::Result<Option<Attempt>> {
        while let Some(variation) = self.next_variation(context) {
            let step = Step { variation, seed: self.random.u64(..) };
            let from = if step.starts_from_input() { &self.input } else { self.best() };
            let version = step.take(from, context)?;
            if self.seen.insert(digest(version.printed.text())) {
                return Ok(Some(Attempt { step, version }));
            } else if let Variation::Changes(group) = &step.variation {
                self.groups.learn(group, Ordering::Equal);
            }
        }
        Ok(None)
    }

    fn next_variation(&mut self, context: Context<'_>) -> Option<Variation> {
        while let Some(&extraction) = self.extractions.split_off_first() {
            let (given, for_size) = models(&self.input, context);
            if extraction != Extraction::ForSize || !std::ptr::eq(given, for_size) {
                return Some(Variation::Extraction(extraction));
            }
        }
        let best = self.winner.as_ref().unwrap_or(&self.input);
        let group = self.groups.next(&best.function, context.printer(), &mut self.random);
        (!group.is_empty()).then_some(Variation::Changes(group))
    }

    /// Keeps `attempt` if it is smaller than the best.
    pub fn judge(&mut self, Attempt { step, version }: Attempt, size: Option<u64>) {
        let Some((new, old)) = size.zip(self.size) else { return };
        if let Variation::Changes(group) = &step.variation {
            self.groups.learn(group, new.cmp(&old));
        }
        self.recipe.records.note(&step.names(), old.saturating_sub(new));
        if new < old {
            if step.starts_from_input() {
                self.recipe.steps.clear();
            }
            self.recipe.steps.push(step);
            (self.winner, self.size) = (Some(version), size);
        }
    }
}
