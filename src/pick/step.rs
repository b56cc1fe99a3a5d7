//! One way from a version of a function to another.
//!
//! A step says what to do, and holds no code. Whatever function it is taken from, the result refines that. So a step
//! from a cache can at worst give a version that is no smaller.

use cranelift_entity::EntityRef as _;
use fastrand::Rng;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::cost::{Cost, CostModel, Shrinking};
use crate::driver::Context;
use crate::driver::pipeline::{self, Optimized};
use crate::ir::InstId;
use crate::variants::neutral::Change;
use crate::variants::weights;

/// How far the costs of a perturbed model may be from the given ones, as a factor.
const SPREAD: f64 = 2.5;

/// How a version came about.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Variation {
    /// It was extracted from the input: under the given model for 0, and else under a [variation](starting_model) of that for size.
    Start(usize),
    /// It was extracted from the best version, under perturbed costs.
    Perturbed,
    Neutral(Change),
}

impl Variation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Start(0) => "the given model",
            Self::Start(1) => "the model for size",
            Self::Start(2) => "no margins",
            Self::Start(3 | 4) => "less shrinking",
            Self::Start(_) => "other sharing",
            Self::Perturbed => "perturbed costs",
            Self::Neutral(change) => change.name(),
        }
    }
}

/// The versions that are extracted from the input.
pub const STARTS: usize = 7;

/// The model of each start but the first, in the order of [`Variation::name`].
fn starting_model(start: usize, for_size: &CostModel) -> CostModel {
    let bold = weights::without_margins(for_size);
    let mut sharings =
        weights::SHARINGS.into_iter().filter(|&other| other != bold.description.placement.sharing);
    match start {
        1 => for_size.clone(),
        3 => weights::without_shrinking(&bold),
        4 => weights::edited(&bold, |description| {
            description.shrinking = Shrinking { tail_margin: Some(Cost(0)), ..Shrinking::default() };
        }),
        5.. if let Some(sharing) = sharings.nth(start - 5) => weights::with_sharing(&bold, sharing),
        _ => bold,
    }
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub variation: Variation,
    pub seed: u64,
    /// The numbers of the instructions at which a neutral change is made.
    pub sites: Vec<usize>,
}

impl Step {
    pub fn start(model: usize) -> Self {
        Self { variation: Variation::Start(model), seed: 0, sites: Vec::new() }
    }

    pub fn take(&self, from: &Optimized, context: Context<'_>) -> anyhow::Result<Optimized> {
        let (mut function, mut random) = (from.function.clone(), Rng::with_seed(self.seed));
        let for_size = context.cost.for_size().unwrap_or(context.cost).on(&context.platform_of(&function));
        let mut version = match self.variation {
            Variation::Start(0) => return pipeline::optimize_function(function, context),
            Variation::Start(model) => {
                return pipeline::optimize_function(
                    function,
                    context.with_cost(&starting_model(model, for_size)),
                );
            }
            Variation::Perturbed => {
                let model = weights::perturbed(&weights::without_margins(for_size), SPREAD, &mut random);
                pipeline::optimize_function(function, context.with_cost(&model))?
            }
            Variation::Neutral(change) => {
                let allowed: FxHashSet<_> = change.sites(&function, context.module).into_iter().collect();
                let sites = self.sites.iter().map(|&site| InstId::new(site));
                let sites: Vec<_> = sites.filter(|site| allowed.contains(site)).collect();
                change.make(&mut function, context.module, &sites, &mut random);
                pipeline::check(&function, context.printer())?;
                Optimized { printed: context.printer().of(&function).function(), function }
            }
        };
        version.printed.inherit(&from.printed);
        let called = context.printer().undeclared_intrinsics(&version.function);
        version.printed.new_intrinsics.retain(|name, _| called.contains_key(name));
        Ok(version)
    }
}
