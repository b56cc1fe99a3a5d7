//! A fold of either search, and where the corpus has it.

use super::constants::{Generalizer, spell_literally};
use super::excerpts::Excerpt;
use super::fold::Fold;
use super::harvest::Occurrences;
use super::pair::Paired;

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

pub enum AnyFold {
    Integers(Fold),
    Excerpt(Excerpt),
}

impl AnyFold {
    pub fn paired(&self) -> &dyn Paired {
        match self {
            Self::Integers(fold) => fold,
            Self::Excerpt(fold) => fold,
        }
    }

    pub fn shape(&self) -> String {
        match self {
            Self::Integers(fold) => fold.shape(),
            Self::Excerpt(fold) => fold.shape(),
        }
    }

    /// The operations of its source.
    pub fn size(&self) -> usize {
        match self {
            Self::Integers(fold) => fold.source().operations().count_ones() as usize,
            Self::Excerpt(fold) => fold.operations().len(),
        }
    }

    /// Its pattern, and its replacement with the guard, in the rule language.
    pub fn spelled(&self) -> [String; 2] {
        match self {
            Self::Integers(fold) => spell_literally(fold),
            Self::Excerpt(fold) => fold.spelled(),
        }
    }

    /// The lines after the name of the most general rule that is proved, and that gives it.
    pub fn rule(&self, generalizer: Generalizer<'_>) -> anyhow::Result<Option<String>> {
        match self {
            Self::Integers(fold) => generalizer.rule_for(fold),
            Self::Excerpt(fold) => fold.rule(generalizer),
        }
    }

    /// It is the same for two that are one fold.
    pub fn key(&self) -> String {
        match self {
            Self::Integers(fold) => fold.clone().into(),
            Self::Excerpt(fold) => super::pair::text(fold, super::pair::OtherUsers::Shown),
        }
    }
}
