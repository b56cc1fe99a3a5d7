//! A comparison as one page that needs nothing else. Every name and message goes through [`Text`].

use std::fmt::{self, Write as _};

use super::chart;
use super::diff::Row;
use super::summary::{Comparison, Counts, Measures};
use crate::report::percent;

/// Prints as text in HTML, inside an element or an attribute.
pub struct Text<'a>(pub &'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '<' | '>' | '&' | '"' | '\'' => write!(f, "&#{};", u32::from(c)),
            _ => f.write_char(c),
        })
    }
}

struct Page<'a> {
    comparison: &'a Comparison,
    command: &'a str,
}

impl Comparison {
    /// `command` is shown as what made the page.
    pub fn to_html(&self, command: &str) -> String {
        Page { comparison: self, command }.to_string()
    }
}

impl fmt::Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comparison = self.comparison;
        let total = comparison.total.measures;
        writeln!(
            f,
            r#"<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">"#
        )?;
        writeln!(f, "<title>eqsat-opt compare</title><style>{}</style>", include_str!("page.css"))?;
        writeln!(f, "<h1>eqsat-opt compare</h1><p><code>{}</code></p>", Text(self.command))?;
        writeln!(f, r#"<p id="verdict">{}</p>"#, Text(&comparison.verdict()))?;
        for failure in &comparison.failures {
            writeln!(
                f,
                r#"<pre class="failure">Left out {}: {}</pre>"#,
                Text(&failure.file),
                Text(&failure.error)
            )?;
        }
        if let Some(svg) = chart::svg(comparison) {
            let legend =
                if total.noise.is_some() { " The grey band is the noise in that function." } else { "" };
            writeln!(
                f,
                "<h2>The largest changes in {}</h2><p>Left of the axis is better.{legend}</p>{svg}",
                total.unit()
            )?;
        }
        self.files(f)?;
        if !comparison.functions.is_empty() {
            self.rules(f)?;
            self.functions(f)?;
            self.diffs(f)?;
        }
        writeln!(f, "<script>{}</script></html>", include_str!("page.js"))
    }
}

impl Page<'_> {
    fn measure_headings(&self) -> Vec<String> {
        let total = self.comparison.total.measures;
        let headings = total.named().into_iter().flat_map(|(name, _)| [name.into(), format!("Δ {name}")]);
        headings.chain(total.noise.map(|_| "noise".into())).collect()
    }

    fn files(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        begin_table(
            f,
            "Files",
            "",
            &["file"],
            &[&["functions", "better", "worse"].map(String::from)[..], &self.measure_headings()].concat(),
        )?;
        let row = |f: &mut fmt::Formatter<'_>, name, functions, counts, measures| {
            write!(f, "<tr><td>{}</td>{}{}", Text(name), number(functions as f64), count_cells(counts))?;
            writeln!(f, "{}</tr>", measure_cells(measures))
        };
        for file in &self.comparison.files {
            row(f, &file.file, file.totals.functions, file.totals.counts, file.totals.measures)?;
        }
        let total = self.comparison.total;
        write!(f, "</tbody><tfoot>")?;
        row(f, "total", total.functions, total.counts, total.measures)?;
        writeln!(f, "</tfoot></table></div>")
    }

    fn rules(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let change = format!("Δ {}", self.comparison.total.measures.unit());
        begin_table(
            f,
            "Rules",
            "",
            &["rule"],
            &["used before", "used after", "better", "worse", &change].map(String::from),
        )?;
        for rule in &self.comparison.rules {
            let used = rule.used.map(|count| number(count as f64));
            write!(f, "<tr><td>{}</td>{}{}", Text(&rule.name), used.baseline, used.changed)?;
            writeln!(f, "{}{}</tr>", count_cells(rule.counts), change_cell(rule.change, ""))?;
        }
        writeln!(f, "</tbody></table></div>")
    }

    fn functions(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        begin_table(f, "Functions", FILTER, &["function", "file", "rules"], &self.measure_headings())?;
        for (index, function) in self.comparison.functions.iter().enumerate() {
            let (name, file, rules) = (Text(&function.name), Text(&function.file), function.rules.join(", "));
            write!(f, r##"<tr><td class="cut" title="@{name}"><a href="#f{index}">@{name}</a></td>"##)?;
            // Files differ at the end of their paths, so it is the start that is cut off.
            write!(f, r#"<td class="cut start" title="{file}"><bdi>{file}</bdi></td>"#)?;
            write!(f, r#"<td class="cut" title="{0}">{0}</td>"#, Text(&rules))?;
            writeln!(f, "{}</tr>", measure_cells(function.measures))?;
        }
        writeln!(f, "</tbody></table></div>")
    }

    fn diffs(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "<h2>Diffs</h2><p>The baseline is on the left. Values have the names and numbers of the input, and metadata is left out.</p>"
        )?;
        for (index, function) in self.comparison.functions.iter().enumerate() {
            let (change, unit) = (function.measures.change(), function.measures.unit());
            write!(
                f,
                r#"<details id="f{index}" data-outcome="{}"><summary><code>@{}</code> in {}: "#,
                class_of(change),
                Text(&function.name),
                Text(&function.file)
            )?;
            writeln!(f, r#"<span class="{}">{change:+} {unit}</span></summary>"#, class_of(change))?;
            if !function.rules.is_empty() {
                writeln!(f, "<p>Rules: {}</p>", Text(&function.rules.join(", ")))?;
            }
            writeln!(f, r#"<div class="panes">"#)?;
            pane(f, "IR", &function.diff)?;
            function.assembly.iter().try_for_each(|rows| pane(f, "Assembly", rows))?;
            writeln!(f, "</div></details>")?;
        }
        Ok(())
    }
}

/// The controls that narrow the functions and their diffs. `page.js` gives them their effect.
const FILTER: &str = concat!(
    r#"<p id="filter"><input type="search" aria-label="Filter" placeholder="Function, file or rule"> "#,
    r#"<select aria-label="Outcome"><option value="">all<option>better<option>worse<option>same</select> "#,
    r#"<span role="status"></span></p>"#,
);

fn pane(f: &mut fmt::Formatter<'_>, title: &str, rows: &[Row]) -> fmt::Result {
    write!(f, r#"<section class="{}"><h3>{title}</h3>"#, title.to_lowercase())?;
    if rows.is_empty() {
        return writeln!(f, "<p>No difference.</p></section>");
    }
    let cell = |class, line: &Option<String>| {
        line.as_ref().map_or("<td></td>".into(), |line| format!(r#"<td class="{class}">{}</td>"#, Text(line)))
    };
    writeln!(f, r#"<table class="diff">"#)?;
    for row in rows {
        match row {
            Row::Same(line) => writeln!(f, "<tr><td>{0}</td><td>{0}</td></tr>", Text(line))?,
            Row::Different(lines) => {
                writeln!(f, "<tr>{}{}</tr>", cell("old", &lines.baseline), cell("new", &lines.changed))?
            }
            Row::Gap => writeln!(f, r#"<tr class="gap"><td>⋯</td><td>⋯</td></tr>"#)?,
        }
    }
    writeln!(f, "</table></section>")
}

/// `controls` is HTML that stands between the title and the table.
fn begin_table(
    f: &mut fmt::Formatter<'_>,
    title: &str,
    controls: &str,
    texts: &[&str],
    numbers: &[String],
) -> fmt::Result {
    write!(
        f,
        r#"<h2>{title}</h2>{controls}<div class="scroll"><table class="sortable" id="{}"><thead><tr>"#,
        title.to_lowercase()
    )?;
    texts.iter().try_for_each(|heading| write!(f, "<th><button>{heading}</button></th>"))?;
    numbers
        .iter()
        .try_for_each(|heading| write!(f, r#"<th class="number"><button>{heading}</button></th>"#))?;
    writeln!(f, "</tr></thead><tbody>")
}

fn class_of(change: f64) -> &'static str {
    match change {
        ..0.0 => "better",
        0.0 => "same",
        _ => "worse",
    }
}

fn number(value: f64) -> String {
    format!(r#"<td class="number" data-value="{value}">{value}</td>"#)
}

fn change_cell(change: f64, remark: &str) -> String {
    format!(r#"<td class="number {}" data-value="{change}">{change:+}{remark}</td>"#, class_of(change))
}

fn count_cells(counts: Counts) -> String {
    number(counts.better as f64) + &number(counts.worse as f64)
}

fn measure_cells(measures: Measures) -> String {
    let cells = measures.named().into_iter().map(|(_, pair)| {
        number(pair.baseline)
            + &change_cell(
                pair.change(),
                &format!(" <small>{}</small>", percent(pair.baseline, pair.changed)),
            )
    });
    cells
        .chain(
            measures
                .noise
                .map(|noise| format!(r#"<td class="number" data-value="{noise}">±{noise:.0}</td>"#)),
        )
        .collect()
}
