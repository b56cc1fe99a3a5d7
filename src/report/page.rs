//! A report as one page that needs nothing else. `maud` escapes every name and message.

use std::fmt::Display;

use maud::{DOCTYPE, Markup, PreEscaped, html};

/// `command` is shown as what made the page, and `failures` as the files that it left out.
pub fn page(title: &str, command: &str, verdict: &str, failures: &[impl Display], body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width";
            title { (title) }
            style { (PreEscaped(include_str!("page.css"))) }
            h1 { (title) }
            p { code { (command) } }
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
