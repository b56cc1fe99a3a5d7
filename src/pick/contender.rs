//! One function in the search: its best version, and what has been tried on it.

use std::cmp::Ordering;

use cranelift_entity::{EntityRef as _, EntitySet};
use fastrand::Rng;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::record::Records;
use super::step::{Step, Variation};
use crate::driver::Context;
use crate::driver::pipeline::Optimized;
use crate::host::digest;
use crate::ir::{Function, InstId};
use crate::variants::neutral::Change;

/// A change is first made at this part of its sites. It starts over once all sites have been tried.
const FIRST_SHARE: f64 = 0.3;

/// The work of compiling a function however short it is, in instructions.
const WORK_PER_FUNCTION: usize = 8;

/// After so many attempts in a row that give nothing new, a function is done.
const MAX_REPEATS: usize = 8;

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

/// How far one kind of change has got through a function.
#[derive(Clone)]
struct Sweep {
    tried: EntitySet<InstId>,
    /// The part of the sites that the next attempt takes. It takes at least one.
    share: f64,
}

pub struct Contender {
    /// Its place among the functions of the module.
    pub index: usize,
    pub input: Optimized,
    winner: Option<Optimized>,
    pub recipe: Recipe,
    /// Of the best version. None if the function is not emitted, or not searched.
    size: Option<u64>,
    work: usize,
    seen: FxHashSet<u64>,
    repeats: usize,
    sweeps: [Sweep; Change::ALL.len()],
    random: Rng,
}

impl Contender {
    pub fn new(function: Function, context: Context<'_>) -> Self {
        let printed = context.printer().of(&function).function();
        Self {
            index: 0,
            winner: None,
            recipe: Recipe::default(),
            size: None,
            work: WORK_PER_FUNCTION + function.code().count(),
            seen: [digest(printed.text())].into_iter().collect(),
            repeats: 0,
            sweeps: std::array::from_fn(|_| Sweep { tried: EntitySet::new(), share: FIRST_SHARE }),
            random: Rng::with_seed(context.options.seed),
            input: Optimized { function, printed },
        }
    }

    /// Takes the size of the input.
    pub fn begin(&mut self, size: Option<u64>) {
        self.size = size;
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

    /// What it takes to compile one version, in instructions.
    pub fn work(&self) -> usize {
        self.work
    }

    /// Whether it gets another attempt. `effort` is the number of versions that each function gets, with the input.
    pub fn is_open(&self, effort: usize) -> bool {
        self.size.is_some() && self.seen.len() < effort && self.repeats < MAX_REPEATS
    }

    /// What the optimizer makes of the input under the starting model with this index, unless that has been seen.
    pub fn start(&mut self, model: usize, context: Context<'_>) -> anyhow::Result<Option<Attempt>> {
        let step = Step::start(model);
        let version = step.take(&self.input, context)?;
        Ok(self.admit(step, version))
    }

    /// A new version of the best one, by a variation that is drawn by what it has gained.
    pub fn vary(&mut self, context: Context<'_>) -> anyhow::Result<Option<Attempt>> {
        // This is a random order in which each comes first with a chance in proportion to its odds.
        let odds = self.recipe.records.odds().into_iter();
        let mut order: Vec<_> =
            odds.map(|(variation, odds)| (-self.random.f64().ln() / odds, variation)).collect();
        order.sort_by(|first, second| first.0.total_cmp(&second.0));
        self.repeats += 1;
        for (_, variation) in order {
            let mut step = Step { variation, seed: self.random.u64(..), sites: Vec::new() };
            if let Variation::Neutral(change) = variation {
                step.sites = self.next_sites(change, context);
                if step.sites.is_empty() {
                    continue;
                }
            }
            let version = step.take(self.best(), context)?;
            if let Some(attempt) = self.admit(step, version) {
                return Ok(Some(attempt));
            }
        }
        Ok(None)
    }

    /// Some of the sites of `change` in the best version that are yet to be tried.
    fn next_sites(&mut self, change: Change, context: Context<'_>) -> Vec<usize> {
        let mut sites = change.sites(&self.best().function, context.module);
        if sites.is_empty() {
            return Vec::new();
        }
        let sweep = &mut self.sweeps[change as usize];
        if sites.iter().all(|&site| sweep.tried.contains(site)) {
            sweep.tried.clear();
        }
        sweep.share = sweep.share.clamp(1.0 / sites.len() as f64, 1.0);
        let count = (sweep.share * sites.len() as f64).round() as usize;
        sites.retain(|&site| !sweep.tried.contains(site));
        self.random.shuffle(&mut sites);
        sites.truncate(count);
        sweep.tried.extend(sites.iter().copied());
        sites.into_iter().map(InstId::index).collect()
    }

    /// The attempt to measure, if `version` is new. It then counts as seen.
    fn admit(&mut self, step: Step, version: Optimized) -> Option<Attempt> {
        if !self.seen.insert(digest(version.printed.text())) {
            return None;
        }
        self.repeats = 0;
        Some(Attempt { step, version })
    }

    /// Keeps `attempt` if it is smaller than the best.
    ///
    /// Sites that lose together may hide some that gain, so the next attempt takes fewer, down to one at a time.
    /// After sites that make no difference, it takes more.
    pub fn judge(&mut self, Attempt { step, version }: Attempt, size: Option<u64>) {
        let Some((new, old)) = size.zip(self.size) else { return };
        if let Variation::Neutral(change) = step.variation {
            self.sweeps[change as usize].share *= match new.cmp(&old) {
                Ordering::Less => 1.25,
                Ordering::Equal => 2.0,
                Ordering::Greater => 0.5,
            };
        }
        self.recipe.records.note(step.variation, old.saturating_sub(new));
        if new < old {
            if let Variation::Start(_) = step.variation {
                self.recipe.steps.clear();
            }
            self.recipe.steps.push(step);
            (self.winner, self.size) = (Some(version), size);
        }
    }
}
