//! `export`: from a rule to what a pull request for LLVM needs.
//!
//! A rule first gets the one-use checks that keep it from adding instructions. It then becomes [C++](cpp), [tests](lit) for
//! which a [`search`] finds [`example`]s, and [`prose`]. None of that needs a file, a process or a solver. The command line
//! adds the [`evidence`] of a corpus, and a [`check`] of the built plugin.

#[cfg(feature = "cli")]
pub mod check;
mod cpp;
mod evaluate;
#[cfg(feature = "cli")]
pub mod evidence;
mod example;
mod idioms;
mod lit;
mod names;
mod prose;
mod search;
mod sketch;

use self::cpp::Written;
use self::lit::Tester;
use self::names::Names;
pub use self::prose::fenced;
pub use self::sketch::{Sketch, declarations};
use crate::driver::Context;
use crate::driver::apply::{only_learning, with_use_checks};
use crate::driver::pipeline::{self, Settings};
use crate::host::parallel;
use crate::ir::Bits;
use crate::prove::{Parameter, Proof, passes_at};
use crate::rules::{Rule, RuleSet, ScalarType, Trust};
use crate::source::Source;

/// A rule about pointers applies only where the layout is known.
const LAYOUT: &str = "target datalayout = \"e\"";

/// With its extension, the name of a file has to fit into 255 bytes.
const MAX_NAME_BYTES: usize = 200;

/// What [`export`] makes of a set of rules.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Export {
    /// The text of `folds.cpp`, a plugin for LLVM 22's `opt` with a function for each of `folds`. Empty if there is none.
    pub plugin: String,
    /// In the order of the rules.
    pub folds: Vec<ExportedFold>,
    /// The name of each rule that is left out, and why.
    pub refusals: Vec<(String, String)>,
}

/// The files that one rule has to itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExportedFold {
    /// That of the rule, and so of its files.
    pub name: String,
    /// Its function in the plugin, with the rule as a comment.
    pub code: String,
    /// The text of `NAME.ll`, for lit and FileCheck.
    pub tests: String,
    /// The text of `NAME.md`, for the pull request.
    pub description: String,
    /// With its one-use checks.
    rule: Rule,
}

/// Writes C++, tests and the text of a pull request for each rule that comes from a file or a pair.
///
/// It reads no file and starts no process. Whether the rules are right is for [`RuleSet::load`] or [`prove`](crate::prove)
/// to say.
///
/// ```
/// use eqsat_opt::{RuleSet, Source, export};
///
/// let mut rules = RuleSet::empty();
/// rules.add_unproved(Source::new("my.rules", "rule count-swapped: (ctpop (bswap x)) => (ctpop x)"))?;
/// let export = export(&rules);
/// assert!(export.plugin.contains("static Value *foldCountSwapped("));
/// assert!(export.folds[0].tests.contains("; CHECK-LABEL: @vector("));
/// # Ok::<(), anyhow::Error>(())
/// ```
pub fn export(rules: &RuleSet) -> Export {
    let mut names = Names::default();
    let functions = Vec::from_iter(rules.rules().iter().map(|rule| names.function(rule.name.as_str())));
    let checked = Vec::from_iter(rules.rules().iter().map(with_use_checks));
    let code =
        parallel::map(checked.iter().zip(&functions), |(rule, function)| cpp::function(rule, function));
    let plugin =
        Vec::from_iter(checked.iter().zip(&code).filter(|(_, code)| code.is_ok()).map(|(rule, _)| rule));
    let outcomes = with_context(|context| {
        parallel::map(rules.rules().iter().zip(&checked).zip(code), |((rule, checked), code)| {
            let tester = Tester { rule: checked, clauses: rule.guards.len(), plugin: &plugin, context };
            export_rule(tester, &code?, &prose::statement(rule, rules.origin(rule.name)))
        })
    });
    let (mut folds, mut refusals, mut table) = (Vec::new(), Vec::new(), Vec::new());
    for ((rule, function), outcome) in rules.rules().iter().zip(&functions).zip(outcomes) {
        match outcome {
            Ok(fold) => {
                table.push((rule.name.as_str(), function.as_str()));
                folds.push(fold);
            }
            Err(reason) => refusals.push((rule.name.to_string(), reason)),
        }
    }
    let code = Vec::from_iter(folds.iter().map(|fold| fold.code.as_str())).join("\n");
    let plugin = if folds.is_empty() { String::new() } else { cpp::plugin(&table, &code) };
    Export { plugin, folds, refusals }
}

/// Calls `work` in a module that has nothing but [`LAYOUT`].
fn with_context<T>(work: impl FnOnce(Context<'_>) -> T) -> T {
    let (source, options) = (Source::new("tests", LAYOUT), only_learning());
    let program = pipeline::read(&source, &options).expect("the layout is well formed");
    work(Settings::new(&program, &options).context())
}

fn export_rule(tester: Tester<'_>, code: &str, statement: &str) -> Written<ExportedFold> {
    let rule = tester.rule;
    if rule.name.as_str().len() > MAX_NAME_BYTES {
        return Err("its name is too long for a file".into());
    } else if rule.trust == Trust::WithoutUndef {
        return Err("it was checked only for values that are neither undef nor poison".into());
    } else if let Some(types) = untested_fault(rule) {
        return Err(format!("it fails the test at {types}; give it a guard that rules this out"));
    }
    let cases = tester.cases()?;
    let comment = String::from_iter(statement.lines().map(|line| format!("/// {line}\n")));
    Ok(ExportedFold {
        name: rule.name.to_string(),
        code: comment + code,
        tests: tester.file(&cases),
        description: prose::description(rule, statement, &cases[0], tester.context.printer()),
        rule: rule.clone(),
    })
}

/// Types at which the rule is wrong.
///
/// The optimizer tests a match at an unusual width on the spot, which C++ cannot. So each width of the rule is tested here at
/// all its values, with the other widths as near to it as they can be.
fn untested_fault(rule: &Rule) -> Option<String> {
    let (proof, parameters) = (Proof::exact(rule), Proof::exact(rule).parameters());
    let is_width = |index: &usize| matches!(parameters.list[*index], Parameter::Type(ty) if matches!(rule.types[ty], ScalarType::Int(_)));
    let widths = Vec::from_iter((0..parameters.list.len()).filter(is_width));
    let usual = search::typings(rule, search::USUAL_WIDTHS).next().filter(|_| rule.trust != Trust::Blind)?;
    for (&index, width) in
        widths.iter().flat_map(|index| (2..Bits::MAX_WIDTH).map(move |width| (index, width)))
    {
        // The others keep their order with this width, as the casts of the rule may need.
        let row = |scale: u32| {
            let mut values = usual.values.clone();
            for &other in &widths {
                let steps = i64::from(usual.values[other].ilog2()) - i64::from(usual.values[index].ilog2());
                let value = if scale == 0 {
                    i64::from(width) + steps
                } else {
                    (f64::from(width) * f64::from(scale).powi(steps as i32)) as i64
                };
                values[other] = value.clamp(1, Bits::MAX_WIDTH.into()) as u32;
            }
            values
        };
        let mut rows = [2, 0, 4].map(row).to_vec();
        rows.dedup();
        let mut typings = rows.iter().filter_map(|values| parameters.complete(values));
        if let Some(typing) =
            typings.find(|typing| proof.may_apply(typing)).filter(|typing| !passes_at(rule, typing))
        {
            return Some(parameters.describe(&[typing]));
        }
    }
    None
}
