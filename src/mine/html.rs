//! What mining found, as a page.

use maud::{Markup, html};

use super::report::{FoldReport, Giver, Mining};
use crate::report::Provenance;
use crate::report::page::{number, page, sortable};

impl Mining {
    pub fn to_html(&self, provenance: &Provenance) -> String {
        let body = html! {
            @if let Some(first) = self.folds.first() {
                h2 { "Folds" }
                (self.table(first))
                h2 { "Pairs, rules and sites" }
                @for fold in &self.folds { (self.details(fold)) }
            }
        };
        page("eqsat-opt mine", provenance, &self.verdict(), &self.failures, body)
    }

    /// `first` tells which measures there are.
    fn table(&self, first: &FoldReport) -> Markup {
        let mut texts = vec!["fold", "from and to", "rule"];
        texts.extend(first.folded_by_opt.map(|_| "opt"));
        let headings: Vec<_> = numbers(first).into_iter().map(|(heading, _)| heading).collect();
        let rows = html! {
            @for fold in &self.folds {
                tr {
                    td { a href={ "#fold-" (fold.name) } { (fold.name) } }
                    td { code { (fold.source) br; "⇒ " (fold.target) } }
                    td { (fold.rule_verdict()) }
                    @if let Some(verdict) = fold.opt_verdict() { td { (verdict) } }
                    @for (_, value) in numbers(fold) { (number(value)) }
                }
            }
        };
        sortable("folds", &texts, &headings, html! { tbody { (rows) } })
    }

    fn details(&self, fold: &FoldReport) -> Markup {
        let worth: Vec<_> =
            numbers(fold).into_iter().map(|(name, value)| format!("{name}: {value}")).collect();
        let unlisted = fold.sites.saturating_sub(fold.places.len() as u64);
        html! {
            details.fold id={ "fold-" (fold.name) } {
                summary { (fold.name) " " small { (worth.join(", ")) } }
                h3 { "Pair" }
                pre { (fold.pair) }
                h3 { "Rule" }
                @match fold.given_by {
                    Giver::RulesInForce if !fold.has_mined_rules => p { "The rules in force give it: " (fold.rules.join(", ")) },
                    Giver::Nothing => p { "No rule was found that is proved and gives it." },
                    _ => @for rule in &self.rules {
                        @if fold.rules.contains(&rule.name.as_str()) { pre { (rule.text) } }
                    },
                }
                h3 { "Sites" }
                ul {
                    @for place in &fold.places { li { code { (place) } } }
                    @if unlisted > 0 { li { "and " (unlisted) " more" } }
                }
            }
        }
    }
}

fn numbers(fold: &FoldReport) -> Vec<(&'static str, f64)> {
    let bytes = fold
        .bytes
        .into_iter()
        .flat_map(|bytes| [("bytes saved", bytes.saved as f64), ("noise", bytes.noise)]);
    let counts = [
        ("sites", fold.sites as f64),
        ("functions", fold.functions as f64),
        ("programs", fold.programs as f64),
    ];
    let changes = fold.targets.iter().map(|price| (price.target, price.after as f64 - price.before as f64));
    counts.into_iter().chain([("cost saved", fold.cost_saved)]).chain(changes).chain(bytes).collect()
}
