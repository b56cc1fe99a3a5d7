//! Chooses the rules that give the folds: one for each that neither the rules in force nor another find gives.

use std::collections::VecDeque;

use super::constants::Generalizer;
use super::{Found, trial};
use crate::driver::Options;
use crate::host::parallel;
use crate::report::Progress;
use crate::source::Source;

/// The folds that are generalized side by side. It is fixed, so that the result is the same at any thread count.
const BATCH: usize = 16;

/// A mined rule. It has the name of the fold that it was made from.
pub struct MinedRule {
    pub name: String,
    pub text: String,
}

pub struct Library<'a> {
    folds: &'a [Found],
    /// It has the rules in force, and those of `rules`.
    options: Options,
    pub rules: Vec<MinedRule>,
    /// For each fold, the rules that give it, if any do.
    pub givers: Vec<Option<Vec<&'static str>>>,
}

impl<'a> Library<'a> {
    pub fn build(
        folds: &'a [Found],
        in_force: &Options,
        generalizer: Generalizer<'_>,
    ) -> anyhow::Result<Self> {
        let mut library =
            Self { folds, options: in_force.clone(), rules: Vec::new(), givers: vec![None; folds.len()] };
        // The rule of a small fold often gives larger ones too.
        let mut order: Vec<_> = (0..folds.len()).collect();
        order.sort_by_key(|&index| folds[index].fold.source().operations().count_ones());
        let lacking = library.lacking(&order)?;
        library.cover(lacking.clone().into(), generalizer)?;
        library.lacking(&lacking)?;
        library.prune()?;
        Ok(library)
    }

    fn trial(&self, indices: &[usize], options: &Options) -> anyhow::Result<Vec<Option<Vec<&'static str>>>> {
        trial::rules_that_give(&Vec::from_iter(indices.iter().map(|&index| &self.folds[index].fold)), options)
    }

    /// Notes which rules give each of these folds, and returns those that none give.
    fn lacking(&mut self, indices: &[usize]) -> anyhow::Result<Vec<usize>> {
        let givers = self.trial(indices, &self.options)?;
        indices.iter().zip(givers).for_each(|(&index, rules)| self.givers[index] = rules);
        Ok(indices.iter().copied().filter(|&index| self.givers[index].is_none()).collect())
    }

    fn cover(&mut self, mut waiting: VecDeque<usize>, generalizer: Generalizer<'_>) -> anyhow::Result<()> {
        let (folds, progress) = (self.folds, Progress::new(waiting.len(), "folds generalized"));
        while !waiting.is_empty() {
            let before = waiting.len();
            let (mut batch, mut later) = (Vec::<usize>::new(), Vec::new());
            for index in self.lacking(&Vec::from_iter(waiting.drain(..before.min(BATCH))))? {
                // Of folds with one shape, the first is likely to give the others.
                let is_alike = |&other: &usize| folds[other].fold.shape() == folds[index].fold.shape();
                if batch.iter().any(is_alike) { later.push(index) } else { batch.push(index) }
            }
            later.into_iter().rev().for_each(|index| waiting.push_front(index));
            let generalize = |&index: &usize| generalizer.rule_for(&folds[index].fold);
            let bodies = parallel::try_map(&batch, generalize)?;
            for (index, body) in batch.into_iter().zip(bodies) {
                let (name, Some(body)) = (folds[index].name.clone(), body) else { continue };
                let text = format!("rule {name}:\n{body}\n");
                self.options.rules.add_unproved(Source::new("mined rules", text.clone()))?;
                self.rules.push(MinedRule { name, text });
            }
            progress.advance(before - waiting.len());
        }
        Ok(())
    }

    /// Drops each rule whose folds the others give.
    fn prune(&mut self) -> anyhow::Result<()> {
        for rule in std::mem::take(&mut self.rules) {
            let uses_it = |&index: &usize| self.givers[index].iter().flatten().any(|&name| name == rule.name);
            let users: Vec<_> = (0..self.folds.len()).filter(uses_it).collect();
            let mut without = self.options.clone();
            without.rules.retain(|name| name != rule.name);
            let givers = self.trial(&users, &without)?;
            if givers.iter().all(Option::is_some) {
                users.into_iter().zip(givers).for_each(|(index, rules)| self.givers[index] = rules);
                self.options = without;
            } else {
                self.rules.push(rule);
            }
        }
        Ok(())
    }
}
