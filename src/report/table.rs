//! Tables for a terminal.

use std::fmt;
use std::ops::Range;

use comfy_table::{CellAlignment, presets};

/// The first and the last columns may hold text, and those between hold numbers.
pub struct Table {
    rows: Vec<Vec<String>>,
    numbers: Range<usize>,
}

/// A longer cell, such as a mangled name, pushes the rest of its own row aside and leaves the others as they are.
const MAX_COLUMN_WIDTH: usize = 48;

impl Table {
    /// The columns in `numbers` are aligned to the right.
    pub fn new(headings: &[&str], numbers: Range<usize>) -> Self {
        Self { rows: vec![headings.iter().map(|&heading| heading.into()).collect()], numbers }
    }

    pub fn row(&mut self, cells: &[&dyn fmt::Display]) {
        self.add(cells);
    }

    pub fn add(&mut self, cells: impl IntoIterator<Item = impl fmt::Display>) {
        self.rows
            .push(cells.into_iter().map(|cell| cell.to_string().replace(char::is_control, " ")).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let head = |cell: &String| cell.chars().take(MAX_COLUMN_WIDTH).collect::<String>();
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).add_rows(self.rows.iter().map(|row| row.iter().map(head)));
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2));
            if self.numbers.contains(&index) {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        for (line, row) in table.lines().zip(&self.rows) {
            // Only the head of each cell was laid out.
            let mut rest = line.trim_end();
            for cell in row.iter().filter(|cell| cell.chars().count() >= MAX_COLUMN_WIDTH) {
                if let Some((before, after)) = rest.split_once(head(cell).trim_end()) {
                    write!(f, "{before}{cell}")?;
                    rest = after;
                }
            }
            writeln!(f, "{rest}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_cell_is_whole_and_widens_only_its_row() {
        let (mut table, long) = (super::Table::new(&["name", "n", "note"], 1..2), "x".repeat(60));
        table.row(&[&"a\nb", &10, &""]);
        table.row(&[&long, &7, &long]);
        let wanted = format!("{:48}   n  note\n{:48}  10\n{long}   7  {long}\n", "name", "a b");
        assert_eq!(table.to_string(), wanted);
    }
}
