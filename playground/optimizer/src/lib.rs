//! The library's calls, with JSON in and out. `src/protocol.ts` has the same types for the page.

mod settings;

use std::sync::Arc;

use eqsat_opt::{CostModel, EmbeddedZ3, Findings, Questions, RuleSet};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use self::settings::{Editor, Problem, Settings};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    settings: Settings,
    #[serde(default)]
    diff: bool,
    #[serde(default)]
    drawn_nodes: usize,
    why_not: Option<String>,
}

#[derive(Serialize)]
struct Response {
    /// None if one of the problems is an error.
    findings: Option<Findings>,
    problems: Vec<Problem>,
}

/// Optimizes the IR, and answers the questions of a request.
#[wasm_bindgen]
pub fn inspect(request: &str) -> Result<String, JsError> {
    let request: Request = serde_json::from_str(request)?;
    let mut problems = Vec::new();
    let findings = findings(request, &mut problems).map_err(|error| problems.push(error)).ok();
    Ok(serde_json::to_string(&Response { findings, problems })?)
}

fn findings(request: Request, warnings: &mut Vec<Problem>) -> Result<Findings, Problem> {
    let options = request.settings.options(warnings)?;
    let mut questions = Questions::default();
    (questions.diff, questions.drawn_nodes, questions.why_not) =
        (request.diff, request.drawn_nodes, request.why_not);
    let found = eqsat_opt::inspect(&Editor::Ir.source(&request.settings.ir), &options, &questions);
    let mut findings = found.map_err(|error| Problem::error(Editor::Ir, error))?;
    // Thousands of built-in rules have done nothing. The user's own are of interest also then.
    let built_in = RuleSet::default();
    let built_in: std::collections::HashSet<_> = built_in.names().collect();
    findings.statistics.rules.retain(|rule| rule.matches + rule.used > 0 || !built_in.contains(&*rule.name));
    Ok(findings)
}

/// The names of the built-in rules.
#[wasm_bindgen]
pub fn rule_names() -> Vec<String> {
    RuleSet::default().names().map(str::to_owned).collect()
}

/// A triple for each built-in cost model that is a target's default.
#[wasm_bindgen]
pub fn targets() -> Vec<String> {
    let models = CostModel::built_in_names().filter_map(CostModel::built_in);
    models.filter_map(|model| model.triple().map(str::to_owned)).collect()
}

#[wasm_bindgen]
extern "C" {
    /// The worker defines it once it has loaded z3.
    #[wasm_bindgen(catch, js_name = evaluateSmtLib)]
    fn evaluate_smt_lib(commands: &str) -> Result<String, JsValue>;
}

/// The verdict on each rule.
#[wasm_bindgen]
pub fn prove(rules: &str, has_z3: bool) -> Result<String, JsError> {
    let z3: EmbeddedZ3 =
        Arc::new(|commands| evaluate_smt_lib(commands).map_err(|error| anyhow::anyhow!("{error:?}")));
    let proofs = eqsat_opt::prove_with(Editor::Rules.source(rules), has_z3.then_some(z3)).map_err(thrown)?;
    Ok(serde_json::to_string(&proofs)?)
}

fn thrown(error: anyhow::Error) -> JsError {
    JsError::new(&format!("{error:#}"))
}

#[derive(Serialize)]
struct File {
    name: String,
    text: String,
}

#[derive(Serialize)]
struct Export {
    files: Vec<File>,
    refusals: Vec<String>,
}

/// The files for LLVM. A rule that fails its tests is an error.
#[wasm_bindgen]
pub fn export_rules(rules: &str) -> Result<String, JsError> {
    let mut set = RuleSet::empty();
    set.add(Editor::Rules.source(rules)).map_err(thrown)?;
    let export = eqsat_opt::export(&set);
    let mut files = Vec::new();
    if !export.folds.is_empty() {
        files.push(File { name: "folds.cpp".into(), text: export.plugin });
    }
    for fold in export.folds {
        files.push(File { name: format!("{}.ll", fold.name), text: fold.tests });
        files.push(File { name: format!("{}.md", fold.name), text: fold.description });
    }
    let refusals = export.refusals.iter().map(|(name, reason)| format!("{name}: {reason}")).collect();
    Ok(serde_json::to_string(&Export { files, refusals })?)
}
