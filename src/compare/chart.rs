//! The chart of the page: a bar for each function that is better or worse.

use std::fmt::Write as _;

use super::html::Text;
use super::summary::Comparison;

/// The functions that are drawn: those that changed most.
const MAX_BARS: usize = 30;
const MAX_NAME_LENGTH: usize = 36;

const ROW_HEIGHT: usize = 20;
const WIDTH: f64 = 1000.0;
const NAMES_WIDTH: f64 = 290.0;
/// The room on each side of the bars for their numbers.
const MARGIN: f64 = 64.0;

pub fn svg(comparison: &Comparison) -> Option<String> {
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
    let x = |value: f64| {
        NAMES_WIDTH
            + MARGIN
            + (value.clamp(low, high) - low) / (high - low) * (WIDTH - NAMES_WIDTH - 2.0 * MARGIN)
    };
    let height = bars.len() * ROW_HEIGHT;
    let mut svg = format!(
        r#"<svg viewBox="0 0 {WIDTH} {height}" role="img" aria-label="The change of each function">"#
    );
    for (row, (index, function, change)) in bars.into_iter().enumerate() {
        let (top, zero, end) = (row * ROW_HEIGHT, x(0.0), x(change));
        let (class, anchor, label) =
            if change < 0.0 { ("better", "end", end - 6.0) } else { ("worse", "start", end + 6.0) };
        let mut name: String = function.name.chars().take(MAX_NAME_LENGTH).collect();
        name.extend((name.len() < function.name.len()).then_some('…'));
        _ = write!(
            svg,
            r##"<a href="#f{index}"><title>@{} in {}</title>"##,
            Text(&function.name),
            Text(&function.file)
        );
        _ = write!(
            svg,
            r#"<text x="{NAMES_WIDTH}" y="{}" text-anchor="end">@{}</text>"#,
            top + 14,
            Text(&name)
        );
        _ = write!(
            svg,
            r#"<rect class="{class}" x="{:.1}" y="{}" width="{:.1}" height="14"/>"#,
            zero.min(end),
            top + 3,
            (end - zero).abs()
        );
        if let Some(noise) = function.measures.noise.filter(|&noise| noise > 0.0) {
            let (from, to) = (x(-noise), x(noise));
            _ = write!(
                svg,
                r#"<line class="noise" x1="{from:.1}" x2="{to:.1}" y1="{0}" y2="{0}"/>"#,
                top + 10
            );
        }
        _ = writeln!(
            svg,
            r#"<text x="{label:.1}" y="{}" text-anchor="{anchor}">{change:+}</text></a>"#,
            top + 14
        );
    }
    _ = write!(svg, r#"<line class="axis" x1="{0:.1}" x2="{0:.1}" y1="0" y2="{height}"/></svg>"#, x(0.0));
    Some(svg)
}
