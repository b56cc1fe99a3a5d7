//! A report as one page that needs nothing else. `maud` escapes every name and message.

use std::fmt::Display;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::Provenance;

/// `failures` are shown as the files that were left out.
pub fn page(
    title: &str,
    provenance: &Provenance,
    verdict: &str,
    failures: &[impl Display],
    body: Markup,
) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width";
            title { (title) }
            style { (PreEscaped(include_str!("page.css"))) }
            h1 { (title) }
            p { code { (provenance.command) } }
            details #provenance {
                summary { (provenance.versions.join("; ")) }
                @for file in &provenance.files { p { code { (file.path) } } pre { (file.text) } }
            }
            p #verdict { (verdict) }
            @for failure in failures { pre.failure { "Left out " (failure) } }
            (body)
            script { (PreEscaped(include_str!("page.js"))) }
        }
    };
    page.into_string() + "\n"
}

/// A table that a click on a heading sorts. The columns of text come first. `sections` has a `tbody`.
pub fn sortable(id: &str, texts: &[&str], numbers: &[impl Display], sections: Markup) -> Markup {
    html! {
        div.scroll {
            table.sortable id=(id) {
                thead { tr {
                    @for heading in texts { th { button { (heading) } } }
                    @for heading in numbers { th.number { button { (heading) } } }
                } }
                (sections)
            }
        }
    }
}

/// A cell of such a table that sorts as a number.
pub fn number(value: impl Display) -> Markup {
    html! { td.number data-value=(value) { (value) } }
}
