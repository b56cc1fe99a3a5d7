//! One way from a version of a function to another.
//!
//! A step says what to do, and holds no code. Whatever function it is taken from, the result refines that. So a step
//! from a cache can at worst give a version that is no smaller.

use cranelift_entity::EntityRef as _;
use fastrand::Rng;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::groups::Group;
use crate::cost::{Cost, CostModel, Sharing, Shrinking};
use crate::driver::Context;
use crate::driver::pipeline::{self, Optimized};
use crate::ir::InstId;
use crate::variants::weights;

/// How far the costs of a perturbed model may be from the given ones, as a factor.
const SPREAD: f64 = 2.5;

/// A run of the optimizer under a model of its own. All but the first vary the target's model for size.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extraction {
    Given,
    ForSize,
    NoMargins,
    NoShrinking,
    OnlyTails,
    MoreSharing,
    MoreTails,
    Perturbed,
}

impl Extraction {
    /// In the order in which they are tried.
    pub const ALL: [Self; 9] = [
        Self::Given,
        Self::ForSize,
        Self::NoMargins,
        Self::NoShrinking,
        Self::OnlyTails,
        Self::MoreSharing,
        Self::MoreTails,
        Self::Perturbed,
        Self::Perturbed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Given => "the given model",
            Self::ForSize => "the model for size",
            Self::NoMargins => "no margins",
            Self::NoShrinking => "no shrinking",
            Self::OnlyTails => "only tails",
            Self::MoreSharing => "more sharing",
            Self::MoreTails => "more merged tails",
            Self::Perturbed => "perturbed costs",
        }
    }

    /// The others only add to what was done before, and so start from the best version.
    pub fn starts_from_input(self) -> bool {
        !matches!(self, Self::MoreSharing | Self::MoreTails | Self::Perturbed)
    }

    fn model(self, given: &CostModel, for_size: &CostModel, random: &mut Rng) -> CostModel {
        let bold = weights::without_margins(for_size);
        let all_tails = Shrinking { tail_margin: Some(Cost(0)), ..Shrinking::default() };
        match self {
            Self::Given => given.clone(),
            Self::ForSize => for_size.clone(),
            Self::NoMargins => bold,
            Self::NoShrinking => weights::without_shrinking(&bold),
            // The best version keeps its frozen variables, and the input gets none.
            Self::OnlyTails | Self::MoreTails => weights::edited(&bold, |it| it.shrinking = all_tails),
            Self::MoreSharing => weights::edited(&bold, |it| it.placement.sharing = Sharing::Cheaper),
            Self::Perturbed => weights::perturbed(&bold, SPREAD, random),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Variation {
    Extraction(Extraction),
    Changes(Group),
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub variation: Variation,
    pub seed: u64,
}

impl Step {
    pub fn starts_from_input(&self) -> bool {
        matches!(self.variation, Variation::Extraction(extraction) if extraction.starts_from_input())
    }

    /// What the report calls its parts.
    pub fn names(&self) -> Vec<&'static str> {
        match &self.variation {
            Variation::Extraction(extraction) => vec![extraction.name()],
            Variation::Changes(changes) => changes.iter().map(|(change, _)| change.name()).collect(),
        }
    }

    pub fn take(&self, from: &Optimized, context: Context<'_>) -> anyhow::Result<Optimized> {
        let (mut function, mut random) = (from.function.clone(), Rng::with_seed(self.seed));
        let mut version = match &self.variation {
            Variation::Extraction(extraction) => {
                let (given, for_size) = models(from, context);
                let model = extraction.model(given, for_size, &mut random);
                pipeline::optimize_function(function, context.with_cost(&model))?
            }
            Variation::Changes(changes) => {
                for (change, sites) in changes {
                    // An earlier change may have taken a site away.
                    let allowed: FxHashSet<_> = change.sites(&function, context.module).into_iter().collect();
                    let sites = sites.iter().map(|&site| InstId::new(site));
                    let sites: Vec<_> = sites.filter(|site| allowed.contains(site)).collect();
                    change.make(&mut function, context.module, &sites, &mut random);
                }
                pipeline::check(&function, context.printer())?;
                Optimized { printed: context.printer().of(&function).function(), function }
            }
        };
        if !self.starts_from_input() {
            version.printed.inherit(&from.printed);
            let called = context.printer().undeclared_intrinsics(&version.function);
            version.printed.new_intrinsics.retain(|name, _| called.contains_key(name));
        }
        Ok(version)
    }
}

/// The model that a function gets without picking, and the one for size, both for its processor.
pub fn models<'a>(version: &Optimized, context: Context<'a>) -> (&'a CostModel, &'a CostModel) {
    let for_size = context.cost.for_size().unwrap_or(context.cost);
    (context.for_function(&version.function).cost, for_size.on(&context.platform_of(&version.function)))
}
