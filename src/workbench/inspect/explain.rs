//! The text of `--explain`.

use std::fmt::Write as _;

use super::derivation::Derivation;
use super::listing::Lines;
use crate::driver::{Context, Round};
use crate::ir::Function;
use crate::rules::Native;
use crate::workbench::{in_units, price_of};

pub fn heading(before: &Function, after: &Function, cause: &str, context: Context<'_>) -> String {
    let [old, new] = [before, after].map(|function| in_units(price_of(function, context) as f64));
    format!("@{}, {cause}: cost {old} -> {new}\n", before.name)
}

pub fn round(round: Round<'_>, number: u32, derivation: &Derivation, lines: &Lines<'_>) -> String {
    let mut text = heading(
        round.function,
        round.placed.unwrap_or(round.function),
        &format!("round {number}"),
        round.context,
    );
    if derivation.changes.is_empty() {
        text += "  no rule: instructions were only moved, or deleted because nothing uses them\n";
    }
    for change in &derivation.changes {
        for (position, chain) in change.chains.iter().enumerate() {
            let (indent, start) = match position {
                0 => ("  ", lines.instruction(change.inst)),
                _ if chain.is_premise => ("    ", format!("seeing {}", lines.definition(chain.start))),
                _ => ("    ", format!("where {}", lines.definition(chain.start))),
            };
            _ = writeln!(text, "{indent}{start}");
            for step in &chain.steps {
                let result = lines.result(step.to);
                // Such a step only puts into an operation what its operands have become.
                if step.rule == Native::Sharing.name() && lines.is_made(step.to) {
                    _ = writeln!(text, "{indent}  that is {result}");
                } else {
                    _ = writeln!(text, "{indent}  by {}: {result}", step.rule);
                }
            }
        }
    }
    text
}
