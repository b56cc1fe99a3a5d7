//! Extraction: one choice for each class that the function needs.
//!
//! Any choices without a cycle are right. The cost model only decides which are good.

mod choices;
mod exact;
mod greedy;
mod ilp;
mod planner;
mod prices;
pub mod public;
mod random;
mod selection;

pub use choices::{ChoiceId, Choices, Pricing, Timing};
pub use prices::Prices;

use crate::egraph::Table;
use crate::ir::Function;
use crate::lower::Saturated;

/// How to choose between the alternatives in an e-graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Extractor {
    /// Take each change that lowers the cost, and then search each small region for its optimum.
    #[default]
    Greedy,
    /// Solve for the optimum where the function is small enough.
    Ilp,
    /// Choose arbitrarily, whatever it costs. The output is right all the same.
    Random,
}

/// How one extraction chooses.
#[derive(Clone, Copy)]
pub struct Method<'a> {
    pub extractor: Extractor,
    pub seed: u64,
    /// It takes the place of `extractor`.
    pub custom: Option<&'a dyn public::Extract>,
    /// Whether someone will look at the prices. That changes no choice.
    pub is_observed: bool,
}

pub struct Extraction {
    pub choices: Choices,
    chosen: Table<Option<ChoiceId>>,
    /// Under [`Extractor::Ilp`], whether no selection is cheaper.
    pub is_optimal: Option<bool>,
}

impl Extraction {
    /// None if some class that the function needs has no node that the output may have.
    #[inline(never)]
    pub fn new(
        saturated: &Saturated,
        function: &Function,
        prices: &Prices<'_>,
        Method { extractor, seed, custom, is_observed }: Method<'_>,
    ) -> Option<Self> {
        let pricing = if is_observed || custom.is_some() { Pricing::All } else { Pricing::Open };
        let choices = Choices::new(saturated, prices, pricing);
        let mut is_optimal = (extractor == Extractor::Ilp && custom.is_none()).then_some(true);
        let mut chosen = match extractor {
            _ if let Some(custom) = custom => {
                public::EGraph { graph: &saturated.graph, choices: &choices, function }.chosen_by(custom)
            }
            Extractor::Greedy | Extractor::Ilp if choices.flexible.is_empty() => {
                Table::new(choices.id_bound())
            }
            Extractor::Greedy => greedy::choose(&choices, &saturated.graph)?.into_chosen(),
            Extractor::Ilp => {
                let start = greedy::choose(&choices, &saturated.graph)?;
                let (best, is_optimum) = ilp::improve(&choices, start);
                is_optimal = Some(is_optimum);
                best.into_chosen()
            }
            Extractor::Random => random::choose(&choices, seed, function.name),
        };
        choices.take_tiles_apart(&mut chosen, &saturated.graph);
        Some(Self { choices, chosen, is_optimal })
    }

    /// What only the writes to an alloca need was not priced, and is computed as in the input.
    pub fn choice(&self, class: egg::Id) -> Option<ChoiceId> {
        self.chosen[class].or_else(|| self.choices.of(class).next())
    }
}
