//! What mining found, as one page that needs nothing else. Every name and message goes through [`Text`].

use std::fmt::{self, Write as _};

use super::report::{FoldReport, Giver, Mining};
use crate::compare::html::Text;

impl Mining {
    /// `command` is shown as what made the page.
    pub fn to_html(&self, command: &str) -> String {
        let mut page = String::new();
        self.write_page(&mut page, command).expect("a string takes any text");
        page
    }

    fn write_page(&self, page: &mut String, command: &str) -> fmt::Result {
        let styles = [include_str!("../compare/page.css"), include_str!("page.css")].concat();
        writeln!(page, r#"<!doctype html><html lang="en"><meta charset="utf-8">"#)?;
        writeln!(page, r#"<meta name="viewport" content="width=device-width">"#)?;
        writeln!(page, "<title>eqsat-opt mine</title><style>{styles}</style>")?;
        writeln!(page, "<h1>eqsat-opt mine</h1><p><code>{}</code></p>", Text(command))?;
        writeln!(page, r#"<p id="verdict">{}</p>"#, Text(&self.verdict()))?;
        for failure in &self.failures {
            writeln!(
                page,
                r#"<pre class="failure">Left out {}: {}</pre>"#,
                Text(&failure.file),
                Text(&failure.error)
            )?;
        }
        if let Some(first) = self.folds.first() {
            self.write_table(page, first)?;
            writeln!(page, "<h2>Pairs, rules and sites</h2>")?;
            self.folds.iter().try_for_each(|fold| self.write_details(page, fold))?;
        }
        writeln!(page, "<script>{}</script></html>", include_str!("../compare/page.js"))
    }

    /// `first` tells which measures there are.
    fn write_table(&self, page: &mut String, first: &FoldReport) -> fmt::Result {
        write!(page, r#"<h2>Folds</h2><div class="scroll"><table class="sortable" id="folds"><thead><tr>"#)?;
        for heading in ["fold", "from and to", "rule"].into_iter().chain(first.folded_by_opt.map(|_| "opt")) {
            write!(page, "<th><button>{heading}</button></th>")?;
        }
        for (heading, _) in numbers(first) {
            write!(page, r#"<th class="number"><button>{heading}</button></th>"#)?;
        }
        writeln!(page, "</tr></thead><tbody>")?;
        for fold in &self.folds {
            write!(page, r##"<tr><td><a href="#fold-{0}">{0}</a></td>"##, Text(&fold.name))?;
            write!(page, "<td><code>{}<br>⇒ {}</code></td>", Text(&fold.source), Text(&fold.target))?;
            write!(page, "<td>{}</td>", Text(&fold.rule_verdict()))?;
            if fold.folded_by_opt.is_some() {
                write!(page, "<td>{}</td>", fold.opt_verdict())?;
            }
            for (_, value) in numbers(fold) {
                write!(page, r#"<td class="number" data-value="{value}">{value}</td>"#)?;
            }
            writeln!(page, "</tr>")?;
        }
        writeln!(page, "</tbody></table></div>")
    }

    fn write_details(&self, page: &mut String, fold: &FoldReport) -> fmt::Result {
        let worth: Vec<_> =
            numbers(fold).into_iter().map(|(name, value)| format!("{name}: {value}")).collect();
        write!(page, r#"<details id="fold-{0}"><summary>{0} "#, Text(&fold.name))?;
        writeln!(page, "<small>{}</small></summary>", worth.join(", "))?;
        writeln!(page, "<h3>Pair</h3><pre>{}</pre><h3>Rule</h3>", Text(&fold.pair))?;
        match fold.given_by {
            Giver::RulesInForce => {
                writeln!(page, "<p>The rules in force give it: {}</p>", Text(&fold.rules.join(", ")))?
            }
            Giver::Nothing => writeln!(page, "<p>No rule was found that is proved and gives it.</p>")?,
            Giver::MinedRules => {
                let mut rules = self.rules.iter().filter(|rule| fold.rules.contains(&rule.name.as_str()));
                rules.try_for_each(|rule| writeln!(page, "<pre>{}</pre>", Text(&rule.text)))?;
            }
        }
        writeln!(page, "<h3>Sites</h3><ul>")?;
        fold.places
            .iter()
            .try_for_each(|place| writeln!(page, "<li><code>{}</code>", Text(&place.to_string())))?;
        if let more @ 1.. = fold.sites.saturating_sub(fold.places.len() as u64) {
            writeln!(page, "<li>and {more} more")?;
        }
        writeln!(page, "</ul></details>")
    }
}

fn numbers(fold: &FoldReport) -> Vec<(&'static str, f64)> {
    let bytes = fold
        .bytes
        .into_iter()
        .flat_map(|bytes| [("bytes saved", bytes.saved as f64), ("noise", bytes.noise)]);
    [("sites", fold.sites as f64), ("cost saved", fold.cost_saved)].into_iter().chain(bytes).collect()
}
