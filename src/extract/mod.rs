//! Extraction: one choice for each class that the function needs.
//!
//! Any choices without a cycle are right. The cost model only decides which are good.

mod choices;
mod greedy;
mod ilp;
mod planner;
mod prices;
mod random;
mod selection;

pub use choices::{ChoiceId, Choices, Timing};

use crate::context::Context;
use crate::egraph::{Saturated, Table};
use crate::ir::Function;
use crate::options::Extractor;

pub struct Extraction {
    pub choices: Choices,
    chosen: Table<Option<ChoiceId>>,
}

impl Extraction {
    /// None if some class that the function needs has no node that the output may have.
    pub fn new(saturated: &Saturated, function: &Function, context: Context<'_>) -> Option<Self> {
        let choices = Choices::new(saturated, function, context);
        let chosen = match context.options.extractor {
            Extractor::Greedy => greedy::choose(&choices, &saturated.graph)?.into_chosen(),
            Extractor::Ilp => {
                let start = greedy::choose(&choices, &saturated.graph)?;
                ilp::improve(&choices, &start).unwrap_or(start).into_chosen()
            }
            Extractor::Random => random::choose(&choices, context.options.seed, function.name),
        };
        Some(Self { choices, chosen })
    }

    /// What only the writes to an alloca need was not priced, and is computed as in the input.
    pub fn choice(&self, class: egg::Id) -> Option<ChoiceId> {
        self.chosen[class].or_else(|| self.choices.of(class).next())
    }
}
