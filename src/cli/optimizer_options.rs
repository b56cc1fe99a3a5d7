//! The flags that say how to optimize.

use std::path::PathBuf;

use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::rule_options::RuleOptions;
use crate::cost::{CostModel, Processor};
use crate::driver::apply::obstacle;
use crate::driver::{Options, Pass};
use crate::extract::Extractor;
use crate::load::rule_files;
use crate::schedule::{Budgets, Schedule};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Target and passes")]
pub struct OptimizerOptions {
    /// Set the target, and write it into the output (also -mtriple=TRIPLE)
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,

    #[command(flatten)]
    processor: Processor,

    /// Introduce nothing that this release of LLVM cannot read [default: 22, or 14 with typed pointers]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(7..))]
    pub llvm_version: Option<u32>,

    #[arg(long, value_name = "NAME|FILE", help = cost_help())]
    cost: Option<String>,

    /// Run exactly these passes, separated by commas (also -passes=LIST)
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    passes: Option<Vec<PassName>>,

    /// When rules are tried
    #[arg(long, value_name = "WHEN", value_enum, default_value_t)]
    schedule: Schedule,

    /// How to choose between the alternatives that the rules offer
    #[arg(long, value_name = "HOW", value_enum, default_value_t)]
    extract: Extractor,

    /// The seed of `--extract random`, `--pick-by-llc` and `tune`
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    pub rules: RuleOptions,

    #[command(flatten, next_help_heading = "Budgets")]
    budgets: Budgets,

    #[arg(skip)]
    only_applies: bool,
}

impl OptimizerOptions {
    /// The files that [`Self::load`] reads.
    pub fn files(&self) -> Vec<PathBuf> {
        let rules = self.rules.rules.iter().flat_map(|path| rule_files(path).unwrap_or_default());
        let model = self.cost.as_deref().and_then(|name| CostModel::load(name).ok());
        let extended = model.iter().flat_map(CostModel::extended_files).cloned();
        rules.chain(self.cost.iter().map(PathBuf::from)).chain(extended).collect()
    }

    /// Reads the files that the flags name.
    pub fn load(&self) -> anyhow::Result<Options> {
        let rules = self.rules.load()?;
        for rule in rules.rules().iter().filter(|_| self.only_applies) {
            if let Some(cause) = obstacle(rule) {
                anyhow::bail!("{}: cannot apply `{}`: {cause}", rules.origin(rule.name), rule.name);
            }
        }
        Ok(Options {
            rules,
            only_applies: self.only_applies,
            cost: self.cost.as_deref().map(CostModel::load).transpose()?,
            passes: self.passes.as_ref().map(|names| names.iter().filter_map(|name| name.0).collect()),
            triple: self.mtriple.clone(),
            processor: self.processor.clone(),
            llvm_version: self.llvm_version,
            extractor: self.extract,
            seed: self.seed,
            schedule: self.schedule,
            assume_noundef: self.rules.assume_noundef,
            budgets: self.budgets,
            ..Options::default()
        })
    }
}

/// The flag that takes the place of the optimizer.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Rules")]
pub struct ApplyOptions {
    /// Rewrite each match of these rules, whatever it costs, and change nothing else; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["rules", "passes"])]
    pub apply: Vec<PathBuf>,
}

impl ApplyOptions {
    /// `optimizer`, with the rules to apply as its only ones if there are any.
    pub fn joined_with(&self, optimizer: &OptimizerOptions) -> OptimizerOptions {
        let mut joined = optimizer.clone();
        if !self.apply.is_empty() {
            (joined.rules.rules, joined.rules.no_default_rules, joined.only_applies) =
                (self.apply.clone(), true, true);
        }
        joined
    }
}

fn cost_help() -> String {
    let names = CostModel::built_in_names().collect::<Vec<_>>().join(", ");
    format!("The cost model: {names}, or a TOML file [default: the triple's, else size]")
}

/// A pass, or `none`.
#[derive(Clone, Copy, Debug)]
struct PassName(Option<Pass>);

impl ValueEnum for PassName {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: std::sync::LazyLock<Vec<PassName>> = std::sync::LazyLock::new(|| {
            std::iter::once(None)
                .chain(Pass::value_variants().iter().copied().map(Some))
                .map(PassName)
                .collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self.0 {
            Some(pass) => pass.to_possible_value(),
            None => Some(PossibleValue::new("none").help("Only check the input and print it")),
        }
    }
}
