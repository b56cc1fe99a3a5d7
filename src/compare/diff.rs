//! Two versions of a function, side by side.

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use super::summary::Pair;
use crate::inspect::Names;
use crate::ir::Function;
use crate::text::Printer;

/// The equal lines that are shown around a change.
const CONTEXT: usize = 3;

#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Row {
    Same(String),
    Different(Pair<Option<String>>),
    /// Equal lines that are left out.
    Gap,
}

/// Values keep the numbers of the input, or one deleted instruction would change every line after it.
pub fn side_by_side(functions: Pair<&Function>, names: &Names, printer: Printer<'_>) -> Vec<Row> {
    let texts = functions.map(|function| printer.of(&names.by_position(function)).function().to_string());
    of_texts(Pair { baseline: &texts.baseline, changed: &texts.changed })
}

/// There is no row if the texts are the same.
pub fn of_texts(texts: Pair<&str>) -> Vec<Row> {
    rows(texts, str::to_owned)
}

/// For two functions that are numbered each on its own. Lines that differ only in those numbers count as the same.
pub fn of_renumbered(texts: Pair<&str>) -> Vec<Row> {
    rows(texts, |line| {
        line.split('%').map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
    })
}

fn rows(texts: Pair<&str>, key: fn(&str) -> String) -> Vec<Row> {
    let keys = texts.map(|text| Vec::from_iter(text.lines().map(key)));
    let lines = texts.map(|text| text.lines().collect::<Vec<_>>());
    let mut rows = Vec::new();
    let operations = capture_diff_slices(Algorithm::Myers, &keys.baseline, &keys.changed);
    for hunk in group_diff_ops(operations, CONTEXT) {
        rows.extend((!rows.is_empty()).then_some(Row::Gap));
        for (tag, old, new) in hunk.iter().map(|operation| operation.as_tag_tuple()) {
            let part = Pair { baseline: &lines.baseline[old], changed: &lines.changed[new] };
            rows.extend((0..part.baseline.len().max(part.changed.len())).map(|line| match tag {
                DiffTag::Equal => Row::Same(part.baseline[line].into()),
                _ => Row::Different(part.map(|lines| lines.get(line).map(|&line| line.into()))),
            }));
        }
    }
    rows
}
