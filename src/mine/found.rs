//! A fold of either search, and where the corpus has it.

use super::constants::{Generalizer, spell_literally};
use super::excerpts::Excerpt;
use super::fold::Fold;
use super::harvest::Occurrences;
use super::pair::{self, OtherUsers};

pub struct Found {
    pub name: String,
    pub fold: AnyFold,
    pub occurrences: Occurrences,
    /// At all its sites together, in hundredths.
    pub saving: u64,
    /// The lines of the expressions that have it.
    pub expressions: Vec<String>,
    /// Whether `opt -O2` makes `@src` as short as `@tgt`. None without an `opt`.
    pub folded_by_opt: Option<bool>,
}

pub struct AnyFold {
    /// It is written as IR in this form.
    pub excerpt: Excerpt,
    /// What the excerpt was made of, if the search of integer expressions has found it.
    pub integers: Option<Fold>,
}

impl AnyFold {
    pub fn shape(&self) -> String {
        self.integers.as_ref().map_or_else(|| self.excerpt.shape(), Fold::shape)
    }

    /// Its pattern, and its replacement with the guard, in the rule language.
    pub fn spelled(&self) -> [String; 2] {
        self.integers.as_ref().map_or_else(|| self.excerpt.spelled(), spell_literally)
    }

    /// The lines after the name of the most general rule that is proved, and that gives it.
    pub fn rule(&self, generalizer: Generalizer<'_>) -> anyhow::Result<Option<String>> {
        match &self.integers {
            Some(fold) => generalizer.rule_for(fold),
            None => self.excerpt.rule(generalizer),
        }
    }

    /// It is the same for two that are one fold.
    pub fn key(&self) -> String {
        self.integers.clone().map_or_else(|| pair::text(&self.excerpt, OtherUsers::Shown), String::from)
    }
}
