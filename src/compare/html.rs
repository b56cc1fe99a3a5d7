//! A comparison as a page.

use maud::{Markup, html};

use super::chart;
use super::diff::Row;
use super::summary::{Comparison, FunctionChange, Measures, Totals};
use crate::report::page::{number, page, sortable};
use crate::report::{Provenance, percent};

impl Comparison {
    pub(crate) fn to_html(&self, provenance: &Provenance) -> String {
        let total = self.total.measures;
        let body = html! {
            @if let Some(svg) = chart::svg(self) {
                h2 { "The largest changes in " (total.unit()) }
                p {
                    "Left of the axis is better."
                    @if total.noise.is_some() { " The grey band is the noise in that function." }
                }
                (svg)
            }
            h2 { "Files" }
            (self.files())
            @if !self.functions.is_empty() {
                h2 { "Rules" }
                (self.rules())
                h2 { "Functions" }
                // `page.js` has these narrow the functions and their diffs.
                p #filter {
                    input type="search" aria-label="Filter" placeholder="Function, file or rule"; " "
                    select aria-label="Outcome" {
                        option value="" { "all" }
                        @for outcome in ["better", "worse", "same"] { option { (outcome) } }
                    } " "
                    span role="status" {}
                }
                (self.functions())
                h2 { "Diffs" }
                p { "The baseline is on the left. Metadata is left out." }
                @for (index, function) in self.functions.iter().enumerate() { (diff(index, function)) }
            }
        };
        page("eqsat-opt compare", provenance, &self.verdict(), &self.failures, body)
    }

    fn measure_headings(&self) -> Vec<String> {
        let total = self.total.measures;
        let headings = total.named().into_iter().flat_map(|(name, _)| [name.into(), format!("Δ {name}")]);
        headings.chain(total.noise.map(|_| "noise".into())).collect()
    }

    fn files(&self) -> Markup {
        let row = |name: &str, Totals { functions, counts, measures }| {
            html! {
                tr { td { (name) } (number(functions)) (number(counts.better)) (number(counts.worse)) (cells(measures)) }
            }
        };
        let sections = html! {
            tbody { @for file in &self.files { (row(&file.file, file.totals)) } }
            tfoot { (row("total", self.total)) }
        };
        let headings =
            [&["functions", "better", "worse"].map(String::from)[..], &self.measure_headings()].concat();
        sortable("files", &["file"], &headings, sections)
    }

    fn rules(&self) -> Markup {
        let rows = html! {
            @for rule in &self.rules {
                tr {
                    td { (rule.name) }
                    (number(rule.used.baseline)) (number(rule.used.changed))
                    (number(rule.counts.better)) (number(rule.counts.worse))
                    (change_cell(rule.change, None))
                }
            }
        };
        let change = format!("Δ {}", self.total.measures.unit());
        let headings = ["used before", "used after", "better", "worse", &change];
        sortable("rules", &["rule"], &headings, html! { tbody { (rows) } })
    }

    fn functions(&self) -> Markup {
        let rows = html! {
            @for (index, FunctionChange { name, file, rules, measures, .. }) in self.functions.iter().enumerate() {
                tr {
                    td.cut title={ "@" (name) } { a href={ "#f" (index) } { "@" (name) } }
                    // Files differ at the end of their paths, so it is the start that is cut off.
                    td.cut.start title=(file) { bdi { (file) } }
                    td.cut title=(rules.join(", ")) { (rules.join(", ")) }
                    (cells(*measures))
                }
            }
        };
        sortable(
            "functions",
            &["function", "file", "rules"],
            &self.measure_headings(),
            html! { tbody { (rows) } },
        )
    }
}

fn diff(index: usize, function: &FunctionChange) -> Markup {
    let (change, unit) = (function.measures.change(), function.measures.unit());
    html! {
        details id={ "f" (index) } data-outcome=(class_of(change)) {
            summary {
                code { "@" (function.name) } " in " (function.file) ": "
                span class=(class_of(change)) { (format!("{change:+} {unit}")) }
            }
            @if let Some(effect) = function.effect { p { "After opt: " (effect.name()) } }
            @if !function.rules.is_empty() { p { "Rules: " (function.rules.join(", ")) } }
            div.panes {
                (pane("IR", &function.diff))
                @if let Some(rows) = &function.assembly { (pane("Assembly", rows)) }
            }
        }
    }
}

fn pane(title: &str, rows: &[Row]) -> Markup {
    let cell = |class: &str, line: &Option<String>| {
        html! { @if let Some(line) = line { td class=(class) { (line) } } @else { td {} } }
    };
    let row = |row: &Row| match row {
        Row::Same(line) => html! { tr { td { (line) } td { (line) } } },
        Row::Different(lines) => {
            html! { tr { (cell("old", &lines.baseline)) (cell("new", &lines.changed)) } }
        }
        Row::Gap => html! { tr.gap { td { "⋯" } td { "⋯" } } },
    };
    html! {
        section class=(title.to_lowercase()) {
            h3 { (title) }
            @if rows.is_empty() { p { "No difference." } } @else { table.diff { @for each in rows { (row(each)) } } }
        }
    }
}

pub fn class_of(change: f64) -> &'static str {
    match change {
        ..0.0 => "better",
        0.0 => "same",
        _ => "worse",
    }
}

fn change_cell(change: f64, remark: Option<String>) -> Markup {
    html! {
        td.number.(class_of(change)) data-value=(change) {
            (format!("{change:+}"))
            @if let Some(remark) = remark { " " small { (remark) } }
        }
    }
}

fn cells(measures: Measures) -> Markup {
    html! {
        @for (_, pair) in measures.named() {
            (number(pair.baseline))
            (change_cell(pair.change(), Some(percent(pair.baseline, pair.changed))))
        }
        @if let Some(noise) = measures.noise { td.number data-value=(noise) { (format!("±{noise:.0}")) } }
    }
}
