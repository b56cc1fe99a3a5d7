//! A choice for each class in use, with reference counts and a way to take changes back.

use egg::Id;

use super::choices::{ChoiceId, Choices};
use crate::egraph::Table;
use crate::ir::count_steps;

/// Of two selections with one price, the one that is closer to the input is less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Total {
    pub price: u64,
    new_nodes: u32,
}

#[derive(Clone, Copy)]
pub struct Mark {
    changes: usize,
    pub total: Total,
}

pub struct Selection<'a> {
    choices: &'a Choices,
    chosen: Table<Option<ChoiceId>>,
    /// How many roots and chosen nodes name each class.
    references: Table<u32>,
    pub total: Total,
    changes: Vec<(Id, Option<ChoiceId>)>,
}

impl<'a> Selection<'a> {
    /// Takes what `pick` gives for each class that the roots need.
    pub fn new(choices: &'a Choices, pick: impl Fn(Id) -> Option<ChoiceId>) -> Option<Self> {
        let size = choices.id_bound();
        let mut selection = Self {
            choices,
            chosen: Table::new(size),
            references: Table::new(size),
            total: Total::default(),
            changes: Vec::new(),
        };
        choices.roots.iter().for_each(|&root| selection.references[root] += 1);
        let mut pending = choices.roots.clone();
        while let Some(class) = pending.pop() {
            if selection.chosen[class].is_none() {
                let choice = pick(class)?;
                selection.replace(class, Some(choice));
                pending.extend(choices.children(choice).iter().copied());
            }
        }
        Some(selection)
    }

    pub fn chosen(&self, class: Id) -> Option<ChoiceId> {
        self.chosen[class]
    }

    pub fn references(&self, class: Id) -> u32 {
        self.references[class]
    }

    /// The classes whose choice has `class` as a child, once for each time that it does.
    pub fn users(&self, class: Id) -> impl Iterator<Item = Id> {
        let owner =
            |choice| Some(self.choices[choice].class).filter(|&user| self.chosen[user] == Some(choice));
        self.choices.users(class).filter_map(owner)
    }

    /// Changes one class, and returns the children that it had. It leaves all children as they are.
    pub fn set(&mut self, class: Id, choice: Option<ChoiceId>) -> &'a [Id] {
        let before = self.replace(class, choice);
        self.changes.push((class, before));
        before.map_or(&[], |before| self.choices.children(before))
    }

    fn replace(&mut self, class: Id, choice: Option<ChoiceId>) -> Option<ChoiceId> {
        count_steps(1);
        let before = std::mem::replace(&mut self.chosen[class], choice);
        if let Some(id) = choice {
            self.total.price += self.choices[id].price;
            self.total.new_nodes += u32::from(self.choices[id].is_new);
            self.choices.children(id).iter().for_each(|&child| self.references[child] += 1);
        }
        if let Some(id) = before {
            self.total.price -= self.choices[id].price;
            self.total.new_nodes -= u32::from(self.choices[id].is_new);
            self.choices.children(id).iter().for_each(|&child| self.references[child] -= 1);
        }
        before
    }

    /// Drops those of `classes` that nothing names, and then what only they named. After looking at `limit`
    /// classes, it leaves the others in the list.
    pub fn sweep(&mut self, classes: &mut Vec<Id>, limit: usize) {
        for _ in 0..limit {
            let Some(class) = classes.pop() else { return };
            if self.references[class] == 0 && self.chosen[class].is_some() {
                classes.extend(self.set(class, None));
            }
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { changes: self.changes.len(), total: self.total }
    }

    pub fn roll_back(&mut self, mark: Mark) {
        while self.changes.len() > mark.changes {
            let (class, before) = self.changes.pop().expect("there are changes after the mark");
            self.replace(class, before);
        }
    }

    /// Each change since the last commit, as a class with its choice before.
    pub fn changes(&self) -> &[(Id, Option<ChoiceId>)] {
        &self.changes
    }

    pub fn commit(&mut self) {
        self.changes.clear();
    }

    pub fn into_chosen(self) -> Table<Option<ChoiceId>> {
        self.chosen
    }
}
