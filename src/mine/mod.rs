//! `mine`: finds what an optimizer has missed in a corpus, and makes proved rules of it.
//!
//! The expressions of the corpus are [`harvest`]ed and counted. The [`search`] looks for a cheaper form of each, and
//! strips what it finds to a [`fold`], which the solver proves as a [`pair`]. The [`library`] makes a rule of each fold
//! that the rules in force lack, with formulas for its [`constants`]. Floats, pointers and conditions have a
//! shorter way of their own, in [`excerpts`]. Each step depends only on its input and the
//! settings, so the [`memo`] can hand its answers from one run to another.

mod bytes;
mod constants;
mod excerpts;
mod expression;
mod fold;
mod found;
mod harvest;
mod html;
mod knowledge;
mod library;
mod memo;
mod pair;
mod report;
mod search;
mod trial;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use self::constants::Generalizer;
use self::excerpts::Excerpt;
use self::expression::Expression;
use self::fold::Pricing;
use self::found::{AnyFold, Found};
pub use self::harvest::Harvest;
use self::harvest::Occurrences;
use self::library::Library;
pub use self::memo::Memo;
use self::pair::OtherUsers;
pub use self::report::Mining;
use self::report::Totals;
use self::search::Searcher;
use crate::cost::{CostModel, Platform};
use crate::driver::Options;
use crate::driver::apply::only_learning;
use crate::host::{Cache, Tool, parallel};
use crate::ir::Module;
use crate::machine::Machine;
use crate::report::Progress;
use crate::smt::SolverCommand;
use crate::synthesis::superoptimize::Superoptimizer;
use crate::variants::weights::to_toml;

/// The steps of the search at one cut of an expression, for each unit of effort.
const FUEL_PER_EFFORT: u32 = 5000;

/// The units of effort that make one of `prove --effort`.
const EFFORT_PER_SOLVER_EFFORT: u32 = 10;

pub struct Miner<'a> {
    /// It has the rules in force, the cost model and the seed.
    pub options: &'a Options,
    pub effort: u32,
    /// How many expressions are searched, the most frequent first.
    pub max_expressions: usize,
    pub solver: &'a SolverCommand,
    /// Marks the folds that LLVM has too.
    pub opt: Option<&'a Tool>,
    /// Prices each fold on three targets.
    pub llc: Option<&'a Tool>,
    /// Measures bytes too.
    pub machine: Option<&'a Machine>,
}

/// What a shard hands to the run that merges it. That run mines the sum of the harvests, and finds its questions
/// answered.
#[derive(Deserialize, Serialize)]
pub struct MiningShare {
    pub harvest: Harvest,
    pub answers: memo::Answers,
}

impl Miner<'_> {
    fn model(&self) -> CostModel {
        let triple = self.options.triple.as_deref();
        let general = self.options.cost.clone().unwrap_or_else(|| CostModel::for_triple(triple));
        general.on(&Platform::new(triple, &self.options.processor)).clone()
    }

    fn solver_effort(&self) -> u32 {
        self.effort.div_ceil(EFFORT_PER_SOLVER_EFFORT)
    }

    /// Opens the answers that suit these settings.
    pub fn memo(&self, cache: Option<Cache>) -> anyhow::Result<Memo> {
        let (version, seed, model) = (env!("CARGO_PKG_VERSION"), self.options.seed, to_toml(&self.model())?);
        Ok(Memo::new(cache, &format!("{version} {} {seed} {model}", self.effort)))
    }

    /// `files` are those that were harvested. They are read again only to measure bytes.
    pub fn run(&self, harvest: &Harvest, files: &[(usize, &Path)], memo: &Memo) -> anyhow::Result<Mining> {
        let (model, seed) = (self.model(), self.options.seed);
        let solver_effort = self.solver_effort();
        let superoptimizer = Superoptimizer { seed, fuel: self.effort.saturating_mul(FUEL_PER_EFFORT) };
        let pricing = Pricing { model: &model, module: &Module::default() };
        let candidates = self.search(harvest, Searcher { superoptimizer, pricing, memo })?;
        let totals = Totals::new(harvest, self.max_expressions, candidates.len());
        let (mut folds, mut warnings) = (self.named(self.proved(candidates, memo)?), Vec::new());
        match self.opt.map(|opt| trial::folded_by_llvm(&pairs(&folds), opt)) {
            Some(Ok(verdicts)) => {
                folds.iter_mut().zip(verdicts).for_each(|(found, it)| found.folded_by_opt = Some(it))
            }
            Some(Err(error)) => warnings.push(error.context("cannot tell which folds LLVM has")),
            None => {}
        }

        let bare = Options { cost: Some(model.clone()), ..only_learning() };
        let generalizer = Generalizer { solver: self.solver, solver_effort, seed, bare: &bare, memo };
        let in_force = Options { cost: bare.cost.clone(), ..self.options.clone() };
        let library = Library::build(&folds, &in_force, generalizer)?;

        let mut mining = Mining::new(totals, model.name(), &folds, &library, harvest);
        if let Some(llc) = self.llc.filter(|_| !folds.is_empty()) {
            let price = |(_, target): (_, &[&str])| trial::machine_instructions(&pairs(&folds), llc, target);
            for ((name, _), counts) in trial::TARGETS.into_iter().zip(parallel::map(trial::TARGETS, price)) {
                match counts {
                    Ok(counts) => mining.price(name, counts),
                    Err(error) => warnings.push(error.context(format!("cannot price the folds on {name}"))),
                }
            }
        }
        mining.warnings = warnings;
        if let Some(machine) = self.machine {
            let files = files
                .iter()
                .filter(|(index, _)| !harvest.failures.contains_key(index))
                .map(|&(_, path)| path);
            mining.weigh(bytes::measure(&folds, &Vec::from_iter(files), machine, self.options)?);
        }
        mining.rank();
        Ok(mining)
    }

    /// The different folds of the most frequent expressions.
    fn search(&self, harvest: &Harvest, searcher: Searcher<'_>) -> anyhow::Result<Vec<Found>> {
        let mut expressions: Vec<_> = harvest.expressions.iter().collect();
        expressions.sort_by_key(|(_, occurrences)| Reverse(occurrences.count));
        expressions.truncate(self.max_expressions);
        let progress = Progress::new(expressions.len(), "expressions searched");
        let finds = parallel::try_map(&expressions, |(line, _)| {
            let find = self.find(line, &searcher);
            progress.advance(1);
            find
        })?;
        let mut folds = BTreeMap::new();
        for ((line, occurrences), find) in expressions.into_iter().zip(finds) {
            let Some((fold, saving)) = find else { continue };
            let blank = Found {
                name: String::new(),
                fold,
                occurrences: Occurrences::default(),
                saving: 0,
                expressions: Vec::new(),
                folded_by_opt: None,
            };
            let found = folds.entry(blank.fold.key()).or_insert(blank);
            found.saving += saving * occurrences.count;
            found.occurrences.add(occurrences.clone());
            found.expressions.push(line.clone());
        }
        Ok(folds.into_values().collect())
    }

    /// The fold of one line of the harvest, and its saving.
    fn find(&self, line: &str, searcher: &Searcher<'_>) -> anyhow::Result<Option<(AnyFold, u64)>> {
        if let Some(expression) = Expression::parse(line) {
            let Some(search::Find { fold, saving }) = searcher.find(&expression)? else { return Ok(None) };
            return Ok(Some((AnyFold { excerpt: Excerpt::from(&fold), integers: Some(fold) }, saving)));
        }
        let Some(excerpt) = Excerpt::parse(line) else { return Ok(None) };
        let is_proved = |fold: &Excerpt| self.is_proved(fold, searcher.memo);
        let find = excerpts::find(&excerpt, searcher.pricing, self.options.seed, searcher.memo, &is_proved)?;
        Ok(find.map(|excerpts::Find { fold, saving }| (AnyFold { excerpt: fold, integers: None }, saving)))
    }

    fn is_proved(&self, fold: &Excerpt, memo: &Memo) -> anyhow::Result<bool> {
        memo.answer("pair", &pair::text(fold, OtherUsers::Hidden), || {
            trial::is_proved(fold, self.solver, self.solver_effort())
        })
    }

    fn proved(&self, candidates: Vec<Found>, memo: &Memo) -> anyhow::Result<Vec<Found>> {
        let progress = Progress::new(candidates.len(), "folds judged");
        let judge = |found: Found| {
            let is_proved = self.is_proved(&found.fold.excerpt, memo);
            progress.advance(1);
            Ok(is_proved?.then_some(found))
        };
        Ok(parallel::try_map(candidates, judge)?.into_iter().flatten().collect())
    }

    /// The folds that save most come first, and each gets a name that no rule in force has.
    fn named(&self, mut folds: Vec<Found>) -> Vec<Found> {
        folds.sort_by_key(|found| (Reverse(found.saving), Reverse(found.occurrences.count)));
        let mut taken: BTreeSet<_> = self.options.rules.names().map(String::from).collect();
        for found in &mut folds {
            let shape = found.fold.shape();
            let mut names =
                std::iter::once(shape.clone()).chain((2..).map(|number| format!("{shape}-{number}")));
            found.name = names.find(|name| taken.insert(name.clone())).expect("the numbers do not end");
        }
        folds
    }
}

fn pairs(folds: &[Found]) -> Vec<&Excerpt> {
    folds.iter().map(|found| &found.fold.excerpt).collect()
}
