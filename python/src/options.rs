//! Rule sets, cost models and the options of a run.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context as _, anyhow, bail, ensure};
use clap::ValueEnum;
use eqsat_opt::{Budgets, RuleLoader};
use pyo3::prelude::*;

use crate::inputs::Source;
use crate::workers::{raise, run};

#[pyclass(frozen, module = "eqsat_opt._native")]
pub struct RuleSet {
    rules: eqsat_opt::RuleSet,
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[pymethods]
impl RuleSet {
    #[new]
    fn new(
        py: Python<'_>,
        files: Vec<Source>,
        built_in: bool,
        disable: Vec<String>,
        check: bool,
        assume_noundef: bool,
        solver: Option<String>,
    ) -> PyResult<Self> {
        let mut loader = RuleLoader::default();
        (loader.built_in, loader.disable, loader.check) = (built_in, disable, check);
        (loader.assume_noundef, loader.solver) = (assume_noundef, solver.unwrap_or(loader.solver));
        let (rules, warnings) = run(py, move || loader.load(files.iter().map(Source::to_owned).collect()))?;
        Ok(Self { rules, warnings })
    }

    fn names(&self) -> Vec<&str> {
        self.rules.names().collect()
    }
}

#[pyclass(frozen, module = "eqsat_opt._native")]
pub struct CostModel(eqsat_opt::CostModel);

#[pymethods]
impl CostModel {
    #[staticmethod]
    fn built_in_names() -> Vec<&'static str> {
        eqsat_opt::CostModel::built_in_names().collect()
    }

    #[staticmethod]
    fn load(py: Python<'_>, name_or_path: String) -> PyResult<Self> {
        run(py, move || eqsat_opt::CostModel::load(&name_or_path).map(Self))
    }

    #[staticmethod]
    fn parse(py: Python<'_>, source: Source) -> PyResult<Self> {
        run(py, move || Ok(Self(eqsat_opt::CostModel::parse(&source.0)?)))
    }

    /// The model is read as the file with these keys, so a message quotes the entry that is wrong.
    #[staticmethod]
    fn from_json(py: Python<'_>, json: String) -> PyResult<Self> {
        run(py, move || {
            let keys: toml::Table = serde_json::from_str(&json).context("the dict is no cost model")?;
            Ok(Self(eqsat_opt::CostModel::parse(&eqsat_opt::Source::new("<dict>", toml::to_string(&keys)?))?))
        })
    }
}

#[pyclass(frozen, from_py_object, module = "eqsat_opt._native")]
#[derive(Clone)]
pub struct Options(pub Arc<eqsat_opt::Options>);

#[pymethods]
impl Options {
    #[new]
    #[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn new(
        rules: &RuleSet,
        cost: Option<&CostModel>,
        passes: Option<Vec<String>>,
        triple: Option<String>,
        mcpu: Option<String>,
        mattr: Vec<String>,
        llvm_version: Option<u32>,
        schedule: &str,
        extract: &str,
        seed: u64,
        assume_noundef: bool,
        budgets: BTreeMap<String, u32>,
    ) -> PyResult<Self> {
        let build = || {
            ensure!(llvm_version.is_none_or(|release| release >= 7), "llvm_version has to be 7 or later");
            let mut options = eqsat_opt::Options::default();
            (options.rules, options.cost) = (rules.rules.clone(), cost.map(|cost| cost.0.clone()));
            options.passes =
                passes.map(|names| names.iter().map(|name| named("pass", name)).collect()).transpose()?;
            (options.triple, options.llvm_version) = (triple, llvm_version);
            options.processor.name = mcpu;
            options.processor.features =
                mattr.iter().flat_map(|list| list.split(',')).map(String::from).collect();
            (options.schedule, options.extractor) =
                (named("schedule", schedule)?, named("extractor", extract)?);
            (options.seed, options.assume_noundef) = (seed, assume_noundef);
            options.budgets = Budgets::for_schedule(options.schedule);
            for (name, amount) in budgets {
                set_budget(&mut options.budgets, &name, amount)?;
            }
            Ok(Self(options.into()))
        };
        build().map_err(raise)
    }
}

/// The value that has this name on the command line.
fn named<T: ValueEnum>(kind: &str, name: &str) -> anyhow::Result<T> {
    T::from_str(name, false).map_err(|_| {
        let values = T::value_variants().iter().filter_map(T::to_possible_value);
        let names: Vec<_> = values.map(|value| value.get_name().to_owned()).collect();
        anyhow!("the {kind} `{name}` is none of {}", names.join(", "))
    })
}

fn set_budget(budgets: &mut Budgets, name: &str, amount: u32) -> anyhow::Result<()> {
    match name {
        "base_nodes" => budgets.base_nodes = amount,
        "nodes_per_instruction" => budgets.nodes_per_instruction = amount,
        "rule_depth" => {
            budgets.rule_depth = amount.try_into().ok().context("rule_depth has to be under 256")?
        }
        "rounds" => budgets.rounds = amount,
        "search_size" => budgets.search_size = amount,
        "round_size" => budgets.round_size = amount,
        "alternatives" => budgets.alternatives = amount,
        "matches" => budgets.matches = amount,
        _ => bail!("there is no budget `{name}`"),
    }
    Ok(())
}
