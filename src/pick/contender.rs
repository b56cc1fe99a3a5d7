//! One function in the search: its best version, and what has been tried on it.

use std::cmp::Ordering;

use cranelift_entity::EntitySet;
use fastrand::Rng;
use rustc_hash::FxHashSet;

use crate::cost::CostModel;
use crate::driver::Context;
use crate::driver::pipeline::{self, Optimized};
use crate::host::digest;
use crate::ir::{Function, InstId};
use crate::variants::neutral::Change;
use crate::variants::weights;

/// How far the costs of a perturbed model may be from the given ones, as a factor.
const SPREAD: f64 = 2.5;

/// A change is first made at this part of its sites. It starts over once all sites have been tried.
const FIRST_SHARE: f64 = 0.3;

/// What a function is expected to gain in its first attempts, in bytes for each instruction, and how much of
/// that expectation is left after an attempt.
const FIRST_PROMISE: f64 = 0.01;
const MEMORY: f64 = 0.85;

/// The work of compiling a function however short it is, in instructions.
const WORK_PER_FUNCTION: usize = 8;

/// After so many attempts in a row that give nothing new, a function is done.
const MAX_REPEATS: usize = 8;

/// How a version came about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variation {
    /// It was extracted from the input, under the model with this description.
    Start(&'static str),
    /// It was extracted from the best version, under perturbed costs.
    Perturbed,
    Neutral(Change),
}

impl Variation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Start(name) => name,
            Self::Perturbed => "perturbed costs",
            Self::Neutral(change) => change.name(),
        }
    }
}

pub struct Attempt {
    pub variation: Variation,
    pub version: Optimized,
}

/// How far one kind of change has got through a function.
#[derive(Clone)]
struct Sweep {
    tried: EntitySet<InstId>,
    /// The part of the sites that the next attempt takes. It takes at least one.
    share: f64,
}

pub struct Contender {
    pub input: Optimized,
    winner: Option<Optimized>,
    /// Of the best version. None if the function is not emitted.
    size: Option<u64>,
    work: usize,
    seen: FxHashSet<u64>,
    most_versions: usize,
    repeats: usize,
    promise: f64,
    sweeps: [Sweep; Change::ALL.len()],
}

impl Contender {
    pub fn new(function: Function, context: Context<'_>, most_versions: usize) -> Self {
        let printed = context.printer().of(&function).function();
        Self {
            winner: None,
            size: None,
            work: WORK_PER_FUNCTION + function.code().count(),
            seen: [digest(printed.text())].into_iter().collect(),
            most_versions,
            repeats: 0,
            promise: FIRST_PROMISE,
            sweeps: std::array::from_fn(|_| Sweep { tried: EntitySet::new(), share: FIRST_SHARE }),
            input: Optimized { function, printed },
        }
    }

    /// Takes the size of the input.
    pub fn begin(&mut self, size: Option<u64>) {
        self.size = size;
    }

    pub fn best(&self) -> &Optimized {
        self.winner.as_ref().unwrap_or(&self.input)
    }

    /// What it takes to compile one version, in instructions.
    pub fn work(&self) -> usize {
        self.work
    }

    /// The bytes that its latest attempts have gained for each unit of work.
    pub fn promise(&self) -> f64 {
        self.promise
    }

    pub fn is_open(&self) -> bool {
        self.size.is_some() && self.seen.len() < self.most_versions && self.repeats < MAX_REPEATS
    }

    /// What the optimizer makes of the input.
    pub fn extract(&self, name: &'static str, context: Context<'_>) -> anyhow::Result<Option<Attempt>> {
        let version = pipeline::optimize_function(self.input.function.clone(), context)?;
        Ok(Some(Attempt { variation: Variation::Start(name), version }))
    }

    /// Another version of the best one, by a variation that is drawn with these `odds`.
    pub fn vary(
        &mut self,
        odds: &[(Variation, f64)],
        model: &CostModel,
        context: Context<'_>,
        random: &mut Rng,
    ) -> anyhow::Result<Option<Attempt>> {
        // This is a random order in which each comes first with a chance in proportion to its odds.
        let mut order: Vec<_> =
            odds.iter().map(|&(variation, odds)| (-random.f64().ln() / odds, variation)).collect();
        order.sort_by(|first, second| first.0.total_cmp(&second.0));
        self.repeats += 1;
        for (_, variation) in order {
            let version = match variation {
                Variation::Neutral(change) => self.changed(change, context, random)?,
                _ => {
                    let model = weights::perturbed(model, SPREAD, random);
                    Some(pipeline::optimize_function(
                        self.best().function.clone(),
                        context.with_cost(&model),
                    )?)
                }
            };
            if let Some(mut version) = version.filter(|new| !self.seen.contains(&digest(new.printed.text())))
            {
                version.printed.inherit(&self.best().printed);
                let called = context.printer().undeclared_intrinsics(&version.function);
                version.printed.new_intrinsics.retain(|name, _| called.contains_key(name));
                return Ok(Some(Attempt { variation, version }));
            }
        }
        Ok(None)
    }

    /// The best version with `change` at some of the sites that are yet to be tried. None if it has no site.
    fn changed(
        &mut self,
        change: Change,
        context: Context<'_>,
        random: &mut Rng,
    ) -> anyhow::Result<Option<Optimized>> {
        let mut sites = change.sites(&self.best().function, context.module);
        if sites.is_empty() {
            return Ok(None);
        }
        let sweep = &mut self.sweeps[change as usize];
        if sites.iter().all(|&site| sweep.tried.contains(site)) {
            sweep.tried.clear();
        }
        sweep.share = sweep.share.clamp(1.0 / sites.len() as f64, 1.0);
        let count = (sweep.share * sites.len() as f64).round() as usize;
        sites.retain(|&site| !sweep.tried.contains(site));
        random.shuffle(&mut sites);
        sites.truncate(count);
        sweep.tried.extend(sites.iter().copied());

        let mut function = self.best().function.clone();
        change.make(&mut function, context.module, &sites, random);
        pipeline::check(&function, context.printer())?;
        Ok(Some(Optimized { printed: context.printer().of(&function).function(), function }))
    }

    /// Whether `attempt` is to be measured. It then counts as seen.
    pub fn admit(&mut self, attempt: &Attempt) -> bool {
        let is_new = self.size.is_some()
            && self.seen.len() < self.most_versions
            && self.seen.insert(digest(attempt.version.printed.text()));
        if is_new {
            self.repeats = 0;
        }
        is_new
    }

    /// Keeps `attempt` if it is smaller than the best, and returns the bytes that this gains.
    ///
    /// Sites that lose together may hide some that gain, so the next attempt takes fewer, down to one at a time.
    /// After sites that make no difference, it takes more.
    pub fn judge(&mut self, attempt: Attempt, size: Option<u64>) -> u64 {
        let Some((new, old)) = size.zip(self.size) else { return 0 };
        if let Variation::Neutral(change) = attempt.variation {
            self.sweeps[change as usize].share *= match new.cmp(&old) {
                Ordering::Less => 1.25,
                Ordering::Equal => 2.0,
                Ordering::Greater => 0.5,
            };
        }
        let gain = old.saturating_sub(new);
        if !matches!(attempt.variation, Variation::Start(_)) {
            self.promise = MEMORY * self.promise + (1.0 - MEMORY) * gain as f64 / self.work as f64;
        }
        if gain > 0 {
            (self.winner, self.size) = (Some(attempt.version), size);
        }
        gain
    }
}
