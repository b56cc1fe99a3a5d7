//! The tests of one fold, for lit and FileCheck. What they expect is what `--apply` makes of them.

use std::fmt::Write as _;

use super::cpp::{Written, takes_only_scalars};
use super::example::{Example, Knowledge, Variation};
use super::idioms::with_macros;
use super::search::{Search, USUAL_WIDTHS, WIDE_WIDTHS};
use super::sketch::declarations;
use crate::driver::Context;
use crate::driver::apply::{Site, operations, rewritten};
use crate::ir::{Function, InstId};
use crate::passes::remove_unneeded;
use crate::rules::{Guard, Hint, Rule, ScalarType, TermKind};

/// The examples that are tried for one at which no other fold of the plugin fires.
const SEEDS: u64 = 3;

/// The leaves that are tried for one which the fold depends on.
const MAX_LEAVES: usize = 8;

pub struct Case {
    comment: String,
    pub input: Function,
    root: InstId,
    /// None if it must not be folded.
    pub output: Option<Function>,
}

#[derive(Clone, Copy)]
pub struct Tester<'a> {
    /// With its one-use checks.
    pub rule: &'a Rule,
    /// The guards of `rule` that its author wrote come first, and are so many.
    pub clauses: usize,
    /// All that the plugin has.
    pub plugin: &'a [&'a Rule],
    pub context: Context<'a>,
}

impl Tester<'_> {
    fn case(self, example: &Example, name: &str, comment: &str, variation: &Variation) -> Option<Case> {
        let (input, root) = example.function(self.rule, name, variation)?;
        let output = match rewritten(&[self.rule], &input, self.context) {
            Some((mut output, sites)) if sites == [(root, 0)] => {
                remove_unneeded(&mut output, self.context.module, |function, inst| {
                    function[inst].as_pure().is_some()
                });
                Some(output)
            }
            Some(_) => return None,
            None => None,
        };
        Some(Case { comment: comment.into(), input, root, output })
    }

    /// Whether the whole plugin does to a case what this fold alone does.
    fn is_undisturbed(self, case: &Case) -> bool {
        let is_own = |&(inst, index): &Site| inst == case.root && self.plugin[index].name == self.rule.name;
        rewritten(self.plugin, &case.input, self.context).is_none_or(|(_, sites)| sites.iter().all(is_own))
    }

    /// Of the cases for a few seeds the first that is undisturbed, or else the first.
    fn best<T>(self, draw: impl Fn(u64) -> Option<(T, Case)>) -> Option<(T, Case)> {
        let mut first = None;
        for found in (0..SEEDS).map_while(draw) {
            if self.is_undisturbed(&found.1) {
                return Some(found);
            }
            first.get_or_insert(found);
        }
        first
    }

    /// A case that folds, at one of `widths`.
    pub fn positive(self, name: &str, widths: &[u32], seed: u64) -> Option<(Example, Case)> {
        let search = Search { rule: self.rule, failing: None, context: self.context };
        self.best(|turn| {
            let example = search.find(widths, None, seed * SEEDS + turn)?;
            let case = self.case(&example, name, "", &Variation::default())?;
            Some((example, case))
        })
    }

    /// A case like `near` that must not fold because of the guard with this index.
    pub fn negative(self, name: &str, index: usize, near: &Example) -> Option<Case> {
        let (mut lenient, guard) = (self.rule.clone(), &self.rule.guards[index]);
        lenient.guards.remove(index);
        let comment = format!(
            "Not folded, since `{}` is not known to hold.",
            with_macros(self.rule, |it| it.guard(guard))
        );
        let draw = |rule: &Rule, seed| {
            let mut example = Search { rule, failing: Some(guard), context: self.context }.find(
                USUAL_WIDTHS,
                Some(near),
                seed,
            )?;
            let mut variation = Variation::default();
            guard.for_each_atom(&mut |atom, term| match atom {
                Guard::Hint(Hint::Unshared, _) => variation.used.push(term),
                Guard::Hint(Hint::Variable, _) => example.knowledge[term] = Knowledge::Constant,
                _ => {}
            });
            Some(((), self.case(&example, name, &comment, &variation).filter(|case| case.output.is_none())?))
        };
        // A clause that follows from the others cannot fail alone.
        let bare = || Rule { guards: Vec::new(), ..self.rule.clone() };
        let ((), case) = self.best(|seed| draw(&lenient, seed)).or_else(|| draw(&bare(), 0))?;
        Some(case)
    }

    /// The plain case comes first.
    pub fn cases(self) -> Written<Vec<Case>> {
        let (rule, usual) = (self.rule, Variation::default);
        let (example, plain) =
            self.positive("plain", USUAL_WIDTHS, 0).ok_or("no instance was found at which it fires")?;
        let vary = |name: &str, comment: &str, variation| self.case(&example, name, comment, &variation);
        let (all, mut cases) = (operations(rule, rule.pattern), vec![plain]);
        let wide = self.positive("wide", WIDE_WIDTHS, 1).filter(|(wide, _)| wide.scalars != example.scalars);
        cases.extend(wide.map(|(_, case)| case));

        let commutative =
            all.iter().filter(|&&id| rule.terms[id].op().is_some_and(|op| op.commuted().is_some()));
        for (&id, number) in commutative.rev().zip(1..) {
            cases.extend(vary(&format!("commuted{number}"), "", Variation { commuted: vec![id], ..usual() }));
        }
        let inner = &all[..all.len() - 1];
        let mut users = Vec::from_iter(inner.iter().rev().map(|&id| vec![id]));
        users.extend((inner.len() > 1).then(|| inner.to_vec()));
        for (used, number) in users.into_iter().zip(1..) {
            let mut case = vary(&format!("other_users{number}"), "", Variation { used, ..usual() });
            if let Some(case) = case.as_mut().filter(|case| case.output.is_none()) {
                case.comment = "Not folded, since the other user keeps an operation alive.".into();
            }
            cases.extend(case);
        }
        let folds = |case: &Case| case.output.is_some();
        if !takes_only_scalars(rule) {
            cases.extend(vary("vector", "", Variation { is_vector: true, ..usual() }).filter(folds));
            let has_lanes = |&id: &_| {
                rule.terms[id].is_constant && rule.terms[id].shape == rule.terms[rule.pattern].shape
            };
            if rule.parts(rule.pattern).iter().any(has_lanes) {
                cases.extend(vary(
                    "poison_lanes",
                    "",
                    Variation { is_vector: true, has_poison_lanes: true, ..usual() },
                ));
            }
        }
        let text = |case: &Case| {
            self.context.printer().of(&case.input).function().to_string().replace("@flags", "@plain")
        };
        let flagged = vary(
            "flags",
            "Only the flags that still hold are kept.",
            Variation { has_all_flags: true, ..usual() },
        );
        let flagged = flagged.filter(|case| folds(case) && text(case) != text(&cases[0]));
        cases.extend(flagged);

        cases.extend(
            (0..self.clauses)
                .filter_map(|index| self.negative(&format!("negative_guard{}", index + 1), index, &example)),
        );
        let is_negative = |case: &Case| !folds(case) && self.is_undisturbed(case);
        let flags = all.iter().flat_map(|&id| {
            let flags = if let TermKind::Operation { flags, .. } = rule.terms[id].kind {
                flags
            } else {
                Default::default()
            };
            flags.iter().map(move |flag| (id, flag))
        });
        for ((id, flag), number) in flags.zip(1..) {
            let comment = format!("Not folded without `{}`.", String::from_iter(flag.keywords()));
            let variation = Variation { lacking: Some((id, flag)), ..usual() };
            cases.extend(vary(&format!("negative_flag{number}"), &comment, variation).filter(is_negative));
        }
        let foreign = |leaf| {
            vary(
                "negative_operand",
                "Not folded with another operand.",
                Variation { foreign: Some(leaf), ..usual() },
            )
        };
        cases.extend((0..MAX_LEAVES).rev().filter_map(foreign).find(is_negative));
        Ok(cases)
    }

    /// The text of the file. Of the user's own text it has the name of the rule, in which no colon or quote can stand.
    pub fn file(self, cases: &[Case]) -> String {
        let (printer, name) = (self.context.printer(), self.rule.name);
        let mut text = format!(
            "; RUN: opt -load-pass-plugin=%S/folds.so -passes='exported-folds<{name}>' -S < %s | FileCheck %s\n"
        );
        if self.rule.types.values().any(|ty| matches!(ty, ScalarType::Pointer(_))) {
            _ = write!(text, "\n{}\n", super::LAYOUT);
        }
        let declarations = declarations(cases.iter().map(|case| &case.input), printer);
        if !declarations.is_empty() {
            _ = write!(text, "\n{declarations}");
        }
        for case in cases {
            let [input, output] = [&case.input, case.output.as_ref().unwrap_or(&case.input)]
                .map(|it| printer.of(it).function().to_string());
            let (head, body) = input.split_once('\n').unwrap_or_default();
            let comment =
                if case.comment.is_empty() { String::new() } else { format!("; {}\n", case.comment) };
            _ = write!(
                text,
                "\n{comment}{head}\n; CHECK-LABEL: @{}(\n{};\n{body}\n",
                case.input.name,
                checks(&output)
            );
        }
        text
    }
}

/// A `CHECK-NEXT` for each instruction of a function, with a variable of FileCheck for each result.
fn checks(function: &str) -> String {
    let (mut text, mut defined) = (String::new(), Vec::new());
    let variable = |name: &str| match name.starts_with(|c: char| c.is_ascii_digit()) {
        true => format!("TMP{name}"),
        false => name.to_ascii_uppercase(),
    };
    for line in function.lines().filter_map(|line| line.strip_prefix("  ")) {
        let mut pieces = line.split('%');
        text += "; CHECK-NEXT:    ";
        text += pieces.next().unwrap_or_default();
        for piece in pieces {
            let (name, rest) = piece.split_at(piece.find([' ', ',', ')']).unwrap_or(piece.len()));
            if rest.starts_with(" = ") {
                defined.push(name);
                _ = write!(text, "[[{}:%.*]]{rest}", variable(name));
            } else if defined.contains(&name) {
                _ = write!(text, "[[{}]]{rest}", variable(name));
            } else {
                _ = write!(text, "%{piece}");
            }
        }
        text.push('\n');
    }
    text
}
