//! Tables for a terminal.

use std::fmt;

/// The first and the last columns may hold text, and those between hold numbers.
pub struct Table {
    rows: Vec<Vec<String>>,
    numbers: std::ops::Range<usize>,
}

/// A longer cell pushes the rest of its own row aside, and leaves the others as they are.
const MAX_COLUMN_WIDTH: usize = 48;

impl Table {
    /// The columns in `numbers` are aligned to the right.
    pub fn new(headings: &[&str], numbers: std::ops::Range<usize>) -> Self {
        Self { rows: vec![headings.iter().map(|&heading| heading.into()).collect()], numbers }
    }

    pub fn row(&mut self, cells: &[&dyn fmt::Display]) {
        self.rows.push(cells.iter().map(|cell| cell.to_string().replace(char::is_control, " ")).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width_of = |column: usize| {
            let lengths = self.rows.iter().filter_map(|row| Some(row.get(column)?.chars().count()));
            lengths.max().unwrap_or(0).min(MAX_COLUMN_WIDTH)
        };
        let widths: Vec<_> = (0..self.rows[0].len()).map(width_of).collect();
        for row in &self.rows {
            let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
                if self.numbers.contains(&column) {
                    format!("{cell:>width$}")
                } else {
                    format!("{cell:width$}")
                }
            });
            writeln!(f, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}
