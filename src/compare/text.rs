//! A comparison as tables for a terminal.

use std::fmt;

use super::summary::{Comparison, Totals};
use crate::report::{Table, percent};

/// The rows that are shown from each end of a sorted list.
const SHOWN_PER_END: usize = 8;

fn ends<T>(rows: &[T]) -> impl Iterator<Item = &T> {
    rows.iter()
        .take(SHOWN_PER_END)
        .chain(&rows[SHOWN_PER_END.max(rows.len().saturating_sub(SHOWN_PER_END)).min(rows.len())..])
}

fn write_rest(f: &mut fmt::Formatter<'_>, table: &Table, count: usize) -> fmt::Result {
    write!(f, "\n{table}")?;
    match count.saturating_sub(2 * SHOWN_PER_END) {
        0 => Ok(()),
        hidden => writeln!(f, "and {hidden} between these, which --json and --html list"),
    }
}

impl Comparison {
    fn file_table(&self) -> Table {
        let names = self.total.measures.named().into_iter().flat_map(|(name, _)| [name, "change"]);
        let noise = self.total.measures.noise.map(|_| "noise");
        let headings: Vec<_> =
            ["file", "functions", "better", "worse"].into_iter().chain(names).chain(noise).collect();
        let mut table = Table::new(&headings, 1..headings.len());
        let rows =
            self.files.iter().map(|file| (file.file.as_str(), file.totals)).chain([("total", self.total)]);
        for (name, Totals { functions, counts, measures }) in rows {
            let mut cells = vec![
                name.to_owned(),
                functions.to_string(),
                counts.better.to_string(),
                counts.worse.to_string(),
            ];
            for (_, pair) in measures.named() {
                cells.extend([
                    pair.baseline.to_string(),
                    format!("{:+} ({})", pair.change(), percent(pair.baseline, pair.changed)),
                ]);
            }
            cells.extend(measures.noise.map(|noise| format!("±{noise:.0}")));
            table.add(cells);
        }
        table
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file_table())?;
        let unit = self.total.measures.unit();
        if !self.rules.is_empty() {
            let mut table = Table::new(&["rule", "used", "better", "worse", unit], 1..5);
            for rule in ends(&self.rules) {
                let used = format!("{} -> {}", rule.used.baseline, rule.used.changed);
                table.row(&[
                    &rule.name,
                    &used,
                    &rule.counts.better,
                    &rule.counts.worse,
                    &format!("{:+}", rule.change),
                ]);
            }
            write_rest(f, &table, self.rules.len())?;
        }
        if !self.functions.is_empty() {
            let has_effects = self.functions.iter().any(|function| function.effect.is_some());
            let headings = ["function", "file", unit]
                .into_iter()
                .chain(has_effects.then_some("after opt"))
                .chain(["rules"]);
            let mut table = Table::new(&Vec::from_iter(headings), 2..3);
            for function in ends(&self.functions) {
                let more = if function.rules.len() > 3 { ", ..." } else { "" };
                let mut cells = vec![
                    format!("@{}", function.name),
                    function.file.clone(),
                    format!("{:+}", function.measures.change()),
                ];
                cells.extend(function.effect.map(|effect| effect.name().to_owned()));
                cells.push(function.rules[..function.rules.len().min(3)].join(", ") + more);
                table.add(cells);
            }
            write_rest(f, &table, self.functions.len())?;
        }
        writeln!(f, "\n{}", self.verdict())
    }
}
