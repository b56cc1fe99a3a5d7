//! The things that `prove` reports on.

use std::path::PathBuf;

use anyhow::Context as _;

use super::load::rule_files;
use super::proof::{Status, Verdict, prove_rule};
use super::solver::SolverCommand;
use crate::ir::Symbol;
use crate::rules::{Origin, Rule, RuleFile, RuleSet};
use crate::source::Source;

pub enum Subject {
    Rule(Rule, Origin),
    Memory(Symbol, Origin),
    /// A rule that is written in Rust.
    Native(&'static str),
}

impl Subject {
    pub fn built_in() -> Vec<Self> {
        Self::all_of(&RuleSet::default())
    }

    pub fn read(paths: &[PathBuf]) -> anyhow::Result<Vec<Self>> {
        let mut rules = RuleSet::empty();
        for path in paths {
            for file in rule_files(path)? {
                rules.insert(RuleFile::read(Source::read(&file)?)?)?;
            }
        }
        Ok(Self::all_of(&rules))
    }

    fn all_of(set: &RuleSet) -> Vec<Self> {
        let rules = set.rules().iter().map(|rule| Self::Rule(rule.clone(), set.origin(rule.name).clone()));
        let memory =
            set.memory_rules().iter().map(|rule| Self::Memory(rule.name, set.origin(rule.name).clone()));
        rules.chain(memory).chain(set.native_rules().iter().map(|(name, _)| Self::Native(name))).collect()
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Rule(Rule { name, .. }, _) | Self::Memory(name, _) => name.as_str(),
            Self::Native(name) => name,
        }
    }

    pub fn place(&self) -> String {
        match self {
            Self::Rule(_, origin) | Self::Memory(_, origin) => origin.to_string(),
            Self::Native(_) => "built in".into(),
        }
    }

    pub fn rule(&self) -> Option<&Rule> {
        if let Self::Rule(rule, _) = self { Some(rule) } else { None }
    }

    pub fn prove(&self, command: &SolverCommand, effort: u32) -> anyhow::Result<Verdict> {
        let unmodelled = |report: &str| Ok(Verdict { status: Status::NotModelled, report: report.into() });
        match self {
            Self::Rule(rule, _) => prove_rule(rule, &mut command.solver(), effort),
            Self::Memory(..) => unmodelled("not proved: it is about memory, which the solver does not model"),
            Self::Native(_) => unmodelled("not proved: it is written in Rust"),
        }
        .with_context(|| format!("cannot prove {}", self.name()))
    }
}
