//! Chooses arbitrarily, to show that being right does not rest on the cost model.

use std::hash::{Hash, Hasher};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHasher;

use super::choices::{ChoiceId, Choices, Timing};
use crate::egraph::Table;
use crate::ir::Symbol;

/// A class takes a choice whose operands all have theirs, so there is no cycle.
pub fn choose(choices: &Choices, seed: u64, function: Symbol) -> Table<Option<ChoiceId>> {
    let mut hasher = FxHasher::default();
    (seed, function.as_str()).hash(&mut hasher);
    let mut random = fastrand::Rng::with_seed(hasher.finish());
    let mut chosen = Table::<Option<ChoiceId>>::new(choices.id_bound());
    let mut favourites = chosen.clone();
    let mut missing = SecondaryMap::<ChoiceId, usize>::new();
    // Taking whatever is ready first would favour small expressions, so each class waits for a favourite.
    let (mut favoured, mut others) = (Vec::new(), Vec::new());
    for &class in &choices.classes {
        favourites[class] = random.choice(choices.of(class).collect::<Vec<_>>());
        for choice in choices.of(class) {
            missing[choice] = choices.operands(choice).len();
            if missing[choice] == 0 {
                if favourites[class] == Some(choice) { &mut favoured } else { &mut others }.push(choice);
            }
        }
    }
    while let Some(choice) = favoured
        .pop()
        .or_else(|| (!others.is_empty()).then(|| others.swap_remove(random.usize(..others.len()))))
    {
        let class = choices[choice].class;
        if chosen[class].is_some() {
            continue;
        }
        chosen[class] = Some(choice);
        for user in choices.users(class).filter(|&user| choices[user].timing == Timing::Before) {
            missing[user] -= 1;
            if missing[user] == 0 {
                if favourites[choices[user].class] == Some(user) { &mut favoured } else { &mut others }
                    .push(user);
            }
        }
    }
    chosen
}
