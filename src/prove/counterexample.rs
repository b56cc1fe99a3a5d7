//! Says which inputs refute a claim, and what each side gives.

use std::fmt;

use super::circuit::{Assignment, Values, Wire};
use super::claim::Claim;
use super::obligation::Obligation;
use crate::ir::IntOp;
use crate::rules::{TermId, TermKind};
use crate::semantics::Lane;

/// The most values that are named for something that varies.
const MAX_SHOWN: usize = 4;

#[derive(Clone, Debug)]
pub struct Counterexample {
    lines: Vec<String>,
}

impl Counterexample {
    pub fn from_lines(lines: Vec<String>) -> Self {
        Self { lines }
    }

    pub fn new(claim: &Claim, obligation: &Obligation, inputs: &Assignment) -> Self {
        let (values, choices) = (obligation.circuit.values(inputs), &obligation.circuit.choices);
        let mut lines = Vec::new();
        for (id, term) in claim.terms {
            let drawn = &obligation.drawn[id];
            match term.kind {
                TermKind::Variable(name) if claim.undef.contains(&id) => {
                    lines.extend(
                        (!name.as_str().is_empty()).then(|| format!("{name} = i{} undef", claim.width(id))),
                    );
                }
                TermKind::Variable(name) | TermKind::Symbolic(name) if !drawn.is_empty() => {
                    let lanes = distinct(&values, drawn);
                    let kind = if lanes.len() > 1 { "undef, of which each use sees " } else { "" };
                    lines.push(format!("{name} = i{} {kind}{}", claim.width(id), alternatives(&lanes)));
                }
                TermKind::Operation { op, .. }
                    if obligation.poisoned[id].is_some_and(|is| values.holds(is)) =>
                {
                    lines
                        .push(format!("the matched `{}` is poison, as it may be with more flags", op.name()));
                }
                _ => {}
            }
        }
        let is_freeze = |&id: &TermId| claim.terms[id].op() == Some(IntOp::Freeze);
        for id in claim.parts(&claim.source).into_iter().filter(is_freeze).filter(|_| !claim.source_freezes) {
            let value = alternatives(&distinct(&values, &obligation.drawn[id]));
            lines.push(format!("the matched `freeze` gives {value}, which its other users may have seen"));
        }
        let (source, target) = (claim.source.name, claim.target.name);
        let width = claim.width(claim.source.result);
        let given = alternatives(&distinct(&values, &obligation.source));
        let result = alternatives(&[values.lane(obligation.target)]);
        let is_undefined = values.holds(obligation.target_is_undefined);
        lines.push(match choices.is_empty() || is_undefined {
            true => format!("{source} gives i{width} {given}"),
            false => format!("{source} can give i{width} {given}, but never {result}"),
        });
        lines.push(match (is_undefined, claim.trap_excuses) {
            (true, true) => format!("{target} has undefined behaviour"),
            (true, false) => {
                format!("{target} has undefined behaviour, which no side of an equality may have")
            }
            (false, _) => format!("{target} gives i{width} {result}"),
        });
        Self { lines }
    }

    pub fn with_note(mut self, note: Option<String>) -> Self {
        self.lines.extend(note);
        self
    }

    /// An indented line for each input and each result.
    pub fn facts(&self) -> String {
        format!("    {}", self.lines.join("\n    "))
    }
}

fn distinct(values: &Values, wires: &[Wire]) -> Vec<Lane> {
    let mut lanes: Vec<_> = wires.iter().map(|&wire| values.lane(wire)).collect();
    lanes.sort();
    lanes.dedup();
    lanes
}

fn alternatives(lanes: &[Lane]) -> String {
    let spell = |lane: &Lane| lane.value().map_or("poison".into(), |bits| bits.to_string());
    let mut shown: Vec<_> = lanes.iter().take(MAX_SHOWN).map(spell).collect();
    shown.extend((lanes.len() > MAX_SHOWN).then(|| format!("{} more", lanes.len() - MAX_SHOWN)));
    shown.join(" or ")
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "counterexample:\n{}", self.facts())
    }
}
