//! The text of `--explain`.

use std::fmt::Write as _;

use egg::Id;

use super::derivation::{Account, Derivation, Line};
use super::evidence::{conditions_on, regional_leaves};
use super::justification::Justifications;
use super::listing::Lines;
use super::output::Output;
use super::paths::Step;
use super::{price_of, reasons};
use crate::driver::{Context, Round};
use crate::egraph::CONGRUENCE;
use crate::ir::{Function, InstId};
use crate::report::in_units;
use crate::rules::Native;

pub fn heading(before: &Function, after: &Function, cause: &str, context: Context<'_>) -> String {
    let [old, new] = [before, after].map(|function| in_units(price_of(function, context) as f64));
    format!("@{}, {cause}: cost {old} -> {new}\n", before.name)
}

pub fn round(number: u32, derivation: &Derivation, narrator: Narrator<'_>) -> String {
    let round = narrator.round;
    let placed = round.placed.unwrap_or(round.function);
    let mut text = heading(round.function, placed, &format!("round {number}"), round.context);
    if derivation.changes.is_empty() {
        text += "  no rule: instructions were only moved, or deleted because nothing uses them\n";
    }
    for change in &derivation.changes {
        _ = writeln!(text, "  {}", narrator.lines.instruction(change.inst));
        text += &narrator.tell(&change.account, Some(change.inst));
    }
    text
}

/// Lines that lie deeper are indented no further.
const MAX_DEPTH: usize = 24;

/// Turns accounts into text.
#[derive(Clone, Copy)]
pub struct Narrator<'a> {
    pub round: Round<'a>,
    pub output: &'a Output<'a>,
    pub lines: &'a Lines<'a>,
    pub justifications: &'a Justifications,
}

impl Narrator<'_> {
    /// `inst` is the instruction that the account is about.
    pub fn tell(&self, account: &Account, inst: Option<InstId>) -> String {
        let mut text = String::new();
        for (depth, line) in &account.lines {
            let told = match line {
                Line::Premise(node) => format!("seeing {}", self.lines.definition(*node)),
                Line::Definition(node) => format!("where {}", self.lines.definition(*node)),
                Line::Step(from, step) => self.step(*from, step, inst),
            };
            let indent = 2 * (2 + depth.min(&MAX_DEPTH));
            told.lines().for_each(|line| _ = writeln!(text, "{:indent$}{line}", ""));
        }
        text
    }

    fn step(&self, from: Id, step: &Step, inst: Option<InstId>) -> String {
        let Self { round, output, lines, justifications } = *self;
        let direction = if step.is_backwards && step.rule != CONGRUENCE { ", backwards" } else { "" };
        let mut text = format!("by {}{direction}: {}", step.rule, lines.result(step.to));
        let root = if step.is_backwards { step.to } else { from };
        let site = output.site(root).or(inst);
        for evidence in step
            .link
            .and_then(|link| justifications.of_link.get(&link))
            .iter()
            .flat_map(|known| &known.evidence)
        {
            evidence
                .describe(site, round, output, lines)
                .lines()
                .for_each(|line| _ = write!(text, "\n  {line}"));
        }
        // The two rules that use facts without a guard.
        let asked = match inst {
            _ if step.rule == Native::KnownBits.name() => regional_leaves(output.graph, root),
            Some(inst) if step.rule == Native::RegionFacts.name() => {
                let operands =
                    round.function[inst].operands.iter().filter_map(|&operand| output.node_of(operand));
                operands
                    .flat_map(|node| {
                        [output.graph.plain(node)].into_iter().chain(regional_leaves(output.graph, node))
                    })
                    .collect()
            }
            _ => Vec::new(),
        };
        let site = if step.link.is_some() { site } else { inst };
        let mut grounds = conditions_on(&asked, site, round, lines);
        match inst {
            _ if step.rule == Native::KnownBits.name() => {
                grounds.extend(reasons::of_facts(&[root], round, lines))
            }
            Some(inst) if step.rule == Native::RegionFacts.name() => {
                grounds.extend(reasons::of_instruction(inst, round, lines));
                grounds.extend(reasons::of_facts(&asked, round, lines));
            }
            _ => {}
        }
        reasons::append_new(&mut text, "\n  ", grounds);
        text
    }
}
