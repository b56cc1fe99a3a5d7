//! Chooses the rules that give the folds: one for each that no other mined rule gives.
//!
//! A fold that the rules in force give needs none, unless LLVM misses it: its rule is then what a patch for LLVM starts from.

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
    /// Both have `rules`. The first has the rules in force too, and the second is for the folds that LLVM misses.
    options: [Options; 2],
    pub rules: Vec<MinedRule>,
    /// For each fold, the rules that give it, if any do.
    pub givers: Vec<Option<Vec<&'static str>>>,
    /// The same for the rules in force alone.
    pub in_force: Vec<Option<Vec<&'static str>>>,
}

impl<'a> Library<'a> {
    pub fn build(
        folds: &'a [Found],
        in_force: &Options,
        generalizer: Generalizer<'_>,
    ) -> anyhow::Result<Self> {
        let (options, none) = ([in_force.clone(), generalizer.bare.clone()], vec![None; folds.len()]);
        let in_force = trial::rules_that_give(&super::pairs(folds), in_force)?;
        let mut library = Self { folds, options, rules: Vec::new(), givers: none, in_force };
        let mut lacking = Vec::new();
        for (index, found) in folds.iter().enumerate() {
            match &library.in_force[index] {
                Some(rules) if found.folded_by_opt != Some(false) => {
                    library.givers[index] = Some(rules.clone())
                }
                _ => lacking.push(index),
            }
        }
        // The rule of a small fold often gives larger ones too.
        lacking.sort_by_key(|&index| folds[index].fold.excerpt.operations().len());
        library.cover(lacking.clone().into(), generalizer)?;
        library.lacking(&lacking)?;
        library.prune()?;
        Ok(library)
    }

    fn trial(
        &self,
        indices: &[usize],
        options: &[Options; 2],
    ) -> anyhow::Result<Vec<Option<Vec<&'static str>>>> {
        let mut givers = vec![None; indices.len()];
        for (options, is_missed) in options.iter().zip([false, true]) {
            let found = |position: usize| &self.folds[indices[position]];
            let own = Vec::from_iter(
                (0..indices.len()).filter(|&it| (found(it).folded_by_opt == Some(false)) == is_missed),
            );
            let outcomes = trial::rules_that_give(
                &Vec::from_iter(own.iter().map(|&it| &found(it).fold.excerpt)),
                options,
            )?;
            own.into_iter().zip(outcomes).for_each(|(position, rules)| givers[position] = rules);
        }
        Ok(givers)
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
            let generalize = |&index: &usize| folds[index].fold.rule(generalizer);
            let bodies = parallel::try_map(&batch, generalize)?;
            for (index, body) in batch.into_iter().zip(bodies) {
                let (name, Some(body)) = (folds[index].name.clone(), body) else { continue };
                let text = format!("rule {name}:\n{body}\n");
                for options in &mut self.options {
                    options.rules.add_unproved(Source::new("mined rules", text.clone()))?;
                }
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
            without.iter_mut().for_each(|options| options.rules.retain(|name| name != rule.name));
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
