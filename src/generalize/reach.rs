//! The widths at which a rule holds, as a guard.

use std::collections::BTreeSet;

/// Where a rule holds. Each row has a value for each of the draft's named widths, the narrowest first.
#[derive(Default)]
pub struct Reach {
    pub proved: Vec<Vec<u32>>,
    pub timed_out: Vec<Vec<u32>>,
    /// The rows at which the rule could apply, but is not proved.
    pub excluded: Vec<Vec<u32>>,
}

impl Reach {
    /// A guard that holds at the proved rows, and at no other where the rule could apply.
    pub fn guard(&self, names: &[String]) -> String {
        let column = |index: usize| BTreeSet::from_iter(self.proved.iter().map(|row| vec![row[index]]));
        let columns: Vec<_> = (0..names.len()).map(column).collect();
        let is_within =
            |row: &Vec<u32>| row.iter().zip(&columns).all(|(&width, column)| column.contains(&vec![width]));
        if self.excluded.iter().any(is_within) {
            return width_guard(names, &self.proved, 0);
        }
        let each =
            names.chunks(1).zip(columns).map(|(name, column)| width_guard(name, &Vec::from_iter(column), 0));
        each.collect::<Vec<_>>().join(" and ")
    }
}

/// A guard that holds at the sorted `rows`, which agree before `column`.
fn width_guard(names: &[String], rows: &[Vec<u32>], column: usize) -> String {
    let (name, is_last) = (&names[column], column + 1 == names.len());
    let groups = rows.chunk_by(|a, b| a[column] + u32::from(is_last) == b[column]);
    let cases: Vec<_> = groups
        .map(|group| match (group[0][column], group[group.len() - 1][column]) {
            (low, _) if !is_last => format!("{name} == {low} and {}", width_guard(names, group, column + 1)),
            (low, high) if low == high => format!("{name} == {low}"),
            (1, high) => format!("{name} <= {high}"),
            (low, high) => format!("{name} >= {low} and {name} <= {high}"),
        })
        .collect();
    // Brackets keep each expression below the length that the language allows.
    let bracketed = |cases: &[String]| {
        if let [only] = cases { only.clone() } else { format!("({})", cases.join(" or ")) }
    };
    bracketed(&cases.chunks(24).map(bracketed).collect::<Vec<_>>())
}
