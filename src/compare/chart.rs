//! The chart of the page: a bar for each function that is better or worse.

use maud::{Markup, html};

use super::html::class_of;
use super::summary::Comparison;

/// The functions that are drawn: those that changed most.
const MAX_BARS: usize = 30;
const MAX_NAME_LENGTH: usize = 36;

const ROW_HEIGHT: usize = 20;
const WIDTH: f64 = 1000.0;
const NAMES_WIDTH: f64 = 290.0;
/// The room on each side of the bars for their numbers.
const MARGIN: f64 = 64.0;

pub fn svg(comparison: &Comparison) -> Option<Markup> {
    let changes = comparison
        .functions
        .iter()
        .enumerate()
        .map(|(index, function)| (index, function, function.measures.change()));
    let mut bars: Vec<_> = changes.filter(|&(.., change)| change != 0.0).collect();
    bars.sort_by(|first, second| second.2.abs().total_cmp(&first.2.abs()));
    bars.truncate(MAX_BARS);
    bars.sort_by_key(|&(index, ..)| index);
    let (low, high) = (bars.first()?.2.min(0.0), bars.last()?.2.max(0.0));
    let scale = (WIDTH - NAMES_WIDTH - 2.0 * MARGIN) / (high - low);
    let x = |value: f64| (NAMES_WIDTH + MARGIN + (value.clamp(low, high) - low) * scale).round();
    let height = bars.len() * ROW_HEIGHT;
    Some(html! {
        svg viewBox={ "0 0 " (WIDTH) " " (height) } role="img" aria-label="The change of each function" {
            @for (row, (index, function, change)) in bars.into_iter().enumerate() {
                @let (top, zero, end) = (row * ROW_HEIGHT, x(0.0), x(change));
                @let (anchor, label) = if change < 0.0 { ("end", end - 6.0) } else { ("start", end + 6.0) };
                a href={ "#f" (index) } {
                    title { "@" (function.name) " in " (function.file) }
                    text x=(NAMES_WIDTH) y=(top + 14) text-anchor="end" { "@" (shortened(&function.name)) }
                    rect class=(class_of(change)) x=(zero.min(end)) y=(top + 3) width=((end - zero).abs().max(1.0)) height="14" {}
                    @if let Some(noise) = function.measures.noise.filter(|&noise| noise > 0.0) {
                        line.noise x1=(x(-noise)) x2=(x(noise)) y1=(top + 10) y2=(top + 10) {}
                    }
                    text x=(label) y=(top + 14) text-anchor=(anchor) { (format!("{change:+}")) }
                }
            }
            line.axis x1=(x(0.0)) x2=(x(0.0)) y1="0" y2=(height) {}
        }
    })
}

fn shortened(name: &str) -> String {
    match name.char_indices().nth(MAX_NAME_LENGTH) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.into(),
    }
}
