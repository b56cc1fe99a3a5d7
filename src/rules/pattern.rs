//! A pattern on its own, as `find` and cost models have it.

use anyhow::{anyhow, ensure};

use super::{Rule, RuleFile};
use crate::source::Source;

/// Reads a term, and perhaps `if` and a guard. The replacement of the rule means nothing.
pub fn read_pattern(text: &str) -> anyhow::Result<Rule> {
    const REPLACEMENT: &str = "=> poison";
    let is_letter = |c: char| c.is_ascii_alphanumeric() || "_.".contains(c);
    let is_keyword =
        |&(at, _): &(usize, &str)| !text[..at].ends_with(is_letter) && !text[at + 2..].starts_with(is_letter);
    let (term, guard) =
        text.split_at(text.match_indices("if").find(is_keyword).map_or(text.len(), |(at, _)| at));
    let file = RuleFile::read(Source::new("pattern", format!("rule find:\n{term}\n{REPLACEMENT}\n{guard}")));
    let file = file.map_err(|mistake| match mistake.to_string().split_once('\n') {
        Some((_, quote)) if !quote.starts_with(REPLACEMENT) => {
            anyhow!("in the pattern: {}\n{quote}", mistake.cause())
        }
        _ => {
            anyhow!("the pattern has to be one whole term, such as '(add x C)', and perhaps `if` and a guard")
        }
    })?;
    let mut rules = file.rules;
    ensure!(rules.len() == 1, "the pattern has to be one term");
    Ok(rules.remove(0).0)
}
