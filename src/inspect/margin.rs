//! By how much an alternative lost: what the output would cost more if it had to use it.

use std::collections::VecDeque;

use egg::Id;
use rustc_hash::FxHashMap;

use super::output::Output;
use crate::egraph::{Link, Table};
use crate::extract::{ChoiceId, Choices};

/// The classes that one estimate may look at in each of its stages.
const MAX_CLASSES: usize = 1024;

/// How often all classes are priced from their operands. Most operands come before their users, or just after.
const PRICING_SWEEPS: usize = 8;

pub enum Margin {
    /// In hundredths.
    Dearer(i64),
    /// Nothing that the output needs could use the matched value.
    Unneeded,
    /// The result needs something that the output cannot have.
    Impossible,
}

pub struct Margins<'a> {
    output: &'a Output<'a>,
    choices: &'a Choices,
    /// For each class that the output does not need, its cheapest choice and what that costs as a tree.
    plans: Table<Option<(u64, ChoiceId)>>,
}

impl<'a> Margins<'a> {
    pub fn new(output: &'a Output<'a>) -> Option<Self> {
        let mut this = Self { output, choices: output.choices()?, plans: Table::new(output.graph.size()) };
        for _ in 0..PRICING_SWEEPS {
            for &class in this.choices.classes.iter().filter(|&&class| output.references(class) == 0) {
                let plans =
                    this.choices.of(class).filter_map(|choice| Some((this.tree_price(choice)?, choice)));
                this.plans[class] = plans.min();
            }
        }
        Some(this)
    }

    fn tree_price(&self, choice: ChoiceId) -> Option<u64> {
        self.choices.operands(choice).iter().try_fold(self.choices[choice].price, |sum, &operand| {
            let price = if self.output.references(operand) > 0 { 0 } else { self.plans[operand]?.0 };
            Some(sum.saturating_add(price))
        })
    }

    pub fn of(&self, link: &Link) -> Margin {
        let graph = self.output.graph;
        let (source, target) = (graph.resolve(link.from), graph.resolve(link.to));
        let Some((top, mut forced)) = self.way_up(source) else { return Margin::Unneeded };
        let is_offered = |&choice: &ChoiceId| match self.choices[choice].node {
            Some(node) => node == link.to,
            None => self.choices.children(choice) == [target],
        };
        match self.choices.of(source).find(is_offered) {
            Some(choice) => _ = forced.insert(source, choice),
            None if source == target => {}
            None => return Margin::Impossible,
        }
        self.difference(top, &forced).map_or(Margin::Impossible, Margin::Dearer)
    }

    /// The nearest class above `start` that the output needs, and the choices that lead from there to `start`.
    fn way_up(&self, start: Id) -> Option<(Id, FxHashMap<Id, ChoiceId>)> {
        let mut below = FxHashMap::from_iter([(start, None)]);
        let mut queue = VecDeque::from([start]);
        while let Some(class) = queue.pop_front().filter(|_| below.len() < MAX_CLASSES) {
            if self.output.references(class) > 0 {
                let path = std::iter::successors(below[&class], |&(_, child)| below[&child]);
                return Some((class, path.map(|(choice, _)| (self.choices[choice].class, choice)).collect()));
            }
            for user in self.choices.users(class).take(MAX_CLASSES) {
                below.entry(self.choices[user].class).or_insert_with(|| {
                    queue.push_back(self.choices[user].class);
                    Some((user, class))
                });
            }
        }
        None
    }

    /// What the forced choices pull in at `top`, less what they free.
    fn difference(&self, top: Id, forced: &FxHashMap<Id, ChoiceId>) -> Option<i64> {
        let current = self.output.choice(top)?;
        let mut references = FxHashMap::<Id, u32>::default();
        let mut count = |class: Id, change: i32| {
            let count = references.entry(class).or_insert_with(|| self.output.references(class));
            *count = count.saturating_add_signed(change);
            *count
        };
        let (mut difference, mut added) = (0, vec![forced.get(&top).copied().unwrap_or(current)]);
        for _ in 0..MAX_CLASSES {
            let Some(choice) = added.pop() else { break };
            difference += self.choices[choice].price as i64;
            for &child in self.choices.children(choice).iter().filter(|&&child| count(child, 1) == 1) {
                added.push(forced.get(&child).copied().or_else(|| Some(self.plans[child]?.1))?);
            }
        }
        let mut freed = vec![current];
        for _ in 0..MAX_CLASSES {
            let Some(choice) = freed.pop() else { break };
            difference -= self.choices[choice].price as i64;
            let orphans = self.choices.children(choice).iter().filter(|&&child| count(child, -1) == 0);
            freed.extend(orphans.filter_map(|&child| self.output.choice(child)));
        }
        Some(difference)
    }
}
