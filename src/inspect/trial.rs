//! Tries the rules of a pair on its own `@src`, where they should fire if they fire anywhere.

use super::{Questions, inspect};
use crate::driver::Options;
use crate::pairs::Trial;

/// A warning that says why, if none of the rules matches.
pub fn try_on_its_source(trial: &Trial, assume_noundef: bool) -> anyhow::Result<Option<String>> {
    let options = Options { rules: trial.rules.clone(), assume_noundef, ..Options::default() };
    let names: Vec<_> = trial.rules.rules().iter().map(|rule| rule.name.as_str()).collect();
    let function = Some(trial.function.clone());
    let questions = Questions { why_not: Some(names[0].into()), function, ..Questions::default() };
    let findings = inspect(&trial.module, &options, &questions)?;
    let has_matched = |name: &&str| findings.statistics.rule(name).is_some_and(|rule| rule.matches > 0);
    let reasons = findings.answers.lines().filter(|line| !line.is_empty()).map(|line| format!("\n  {line}"));
    Ok((!names.iter().any(has_matched)).then(|| {
        format!(
            "{}: `{}` does not fire on its own @{}:{}",
            trial.place,
            names[0],
            trial.function,
            String::from_iter(reasons)
        )
    }))
}
