//! One function for each command.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use eqsat_opt::{Llc, Pattern, Prover, Questions};
use pyo3::prelude::*;
use serde_json::to_string as json;

use crate::inputs::{Module, Source};
use crate::options::Options;
use crate::workers::{is_one_short_function, run, run_optimizer};

#[pyfunction]
pub fn optimize(py: Python<'_>, source: Source, options: Options) -> PyResult<String> {
    let (is_short, settings) = (is_one_short_function(source.0.text()), options.0.clone());
    run_optimizer(py, is_short, &options.0, move || eqsat_opt::optimize(&source.0, &settings))
}

#[pyfunction]
#[pyo3(signature = (source, options, *, explain=false, why_not=None, diff=false, draw=false, function=None))]
#[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn inspect(
    py: Python<'_>,
    source: Source,
    options: Options,
    explain: bool,
    why_not: Option<String>,
    diff: bool,
    draw: bool,
    function: Option<String>,
) -> PyResult<String> {
    run(py, move || {
        let mut questions = Questions::default();
        (questions.explain, questions.why_not, questions.diff) = (explain, why_not, diff);
        (questions.drawn_nodes, questions.function) = (if draw { usize::MAX } else { 0 }, function);
        Ok(json(&eqsat_opt::inspect(&source.0, &options.0, &questions)?)?)
    })
}

#[pyfunction]
pub fn prove(
    py: Python<'_>,
    files: Option<Vec<Source>>,
    only: Vec<String>,
    solver: Option<String>,
    effort: Option<NonZeroU32>,
    timeout: Option<NonZeroU32>,
    assume_noundef: bool,
) -> PyResult<String> {
    let mut prover = Prover::default();
    (prover.only, prover.assume_noundef) = (only, assume_noundef);
    prover.solver = solver.unwrap_or(prover.solver);
    prover.effort = effort.map_or(prover.effort, NonZeroU32::get);
    prover.timeout = timeout.map_or(prover.timeout, |seconds| Duration::from_secs(seconds.get().into()));
    run(py, move || {
        Ok(json(&prover.prove(files.map(|files| files.iter().map(Source::to_owned).collect()))?)?)
    })
}

#[pyfunction]
pub fn equal(py: Python<'_>, source: Source, options: Options) -> PyResult<String> {
    run(py, move || Ok(json(&eqsat_opt::equal(&source.0, &options.0)?)?))
}

#[derive(FromPyObject)]
pub enum Wanted {
    Term(String),
    File(Source),
}

/// The JSON, and the list that the command prints.
#[pyfunction]
pub fn find(py: Python<'_>, pattern: Wanted, corpus: Vec<Module>) -> PyResult<(String, String)> {
    run(py, move || {
        let pattern = match pattern {
            Wanted::Term(term) => Pattern::parse(&term)?,
            Wanted::File(source) => Pattern::of_file(&source.0)?,
        };
        let sightings = eqsat_opt::find(&pattern, &unwrapped(corpus));
        Ok((json(&sightings)?, sightings.to_string()))
    })
}

/// The JSON, the table, the verdict, and with `diffs` the page. `llc` is the program, its arguments and its cache.
#[pyfunction]
pub fn compare(
    py: Python<'_>,
    corpus: Vec<Module>,
    baseline: Options,
    changed: Options,
    llc: Option<(Option<PathBuf>, Vec<String>, Option<PathBuf>)>,
    diffs: bool,
) -> PyResult<(String, String, String, Option<String>)> {
    let llc = llc.map(|settings| {
        let mut llc = Llc::default();
        (llc.path, llc.arguments, llc.cache) = settings;
        llc
    });
    run(py, move || {
        let comparison =
            eqsat_opt::compare(&unwrapped(corpus), &baseline.0, &changed.0, llc.as_ref(), diffs)?;
        let page = diffs.then(|| comparison.page());
        Ok((json(&comparison)?, comparison.to_string(), comparison.verdict(), page))
    })
}

fn unwrapped(corpus: Vec<Module>) -> Vec<eqsat_opt::Module> {
    corpus.into_iter().map(|module| module.inner).collect()
}
