//! The things that `prove` reports on.

use std::path::PathBuf;

use anyhow::Context as _;

use super::{Contents, read_rule_files};
use crate::decide::Checker;
use crate::ir::Symbol;
use crate::pairs::Pair;
use crate::prove::prove_rule;
use crate::prove::with_noundef;
use crate::prove::{Status, Verdict};
use crate::rules::{Origin, Rule, RuleSet};
use crate::source::Source;

pub enum Subject {
    Rule(Rule, Origin),
    Pair(Box<Pair>),
    /// A rule that is written in Rust.
    Native(&'static str),
    /// A rule of format 1 that has no meaning, with the reason.
    Void(Symbol, Origin, String),
}

impl Subject {
    pub fn built_in() -> Vec<Self> {
        Self::all_of(&RuleSet::default())
    }

    pub fn read(paths: &[PathBuf]) -> anyhow::Result<Vec<Self>> {
        Self::of(read_rule_files(paths)?.into_iter().map(Ok))
    }

    pub fn of(sources: impl IntoIterator<Item = anyhow::Result<Source>>) -> anyhow::Result<Vec<Self>> {
        let (mut rules, mut others) = (RuleSet::empty(), Vec::new());
        for source in sources {
            match Contents::of(source?)? {
                Contents::Rules(file) => {
                    let void = file.void.iter().cloned();
                    others.extend(void.map(|(name, origin, cause)| Self::Void(name, origin, cause)));
                    rules.insert(file)?
                }
                Contents::Pairs(found) => others.extend(found.into_iter().map(Box::new).map(Self::Pair)),
            }
        }
        Ok(Self::all_of(&rules).into_iter().chain(others).collect())
    }

    fn all_of(set: &RuleSet) -> Vec<Self> {
        let rules = set
            .rules()
            .iter()
            .map(|rule| Self::Rule(rule.as_proved().into_owned(), set.origin(rule.name).clone()));
        rules.chain(set.native_rules().iter().map(|(name, _)| Self::Native(name))).collect()
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Rule(Rule { name, .. }, _) | Self::Void(name, ..) => name.as_str(),
            Self::Pair(pair) => &pair.name,
            Self::Native(name) => name,
        }
    }

    pub fn place(&self) -> String {
        match self {
            Self::Rule(_, origin) | Self::Void(_, origin, _) => origin.to_string(),
            Self::Pair(pair) => pair.place(),
            Self::Native(_) => "built in".into(),
        }
    }

    pub fn rule(&self) -> Option<&Rule> {
        if let Self::Rule(rule, _) = self { Some(rule) } else { None }
    }

    pub fn prove(&self, checker: &mut Checker) -> anyhow::Result<Verdict> {
        let unmodelled = |report: &str| Ok(Verdict { status: Status::NotModelled, report: report.into() });
        match self {
            Self::Rule(rule, _) if checker.assumes_noundef => prove_rule(&with_noundef(rule), checker),
            Self::Rule(rule, _) => prove_rule(rule, checker),
            Self::Pair(pair) => pair.prove(checker),
            Self::Native(_) => unmodelled("not proved: it is written in Rust"),
            Self::Void(.., cause) => {
                Ok(Verdict { status: Status::NeverApplies, report: format!("it can never fire: {cause}") })
            }
        }
        .with_context(|| format!("cannot prove {}", self.name()))
    }
}
