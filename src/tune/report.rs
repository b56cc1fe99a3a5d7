//! What `tune` has found.

use std::fmt;

use super::badness;
use crate::cost::CostModel;
use crate::report::{Table, percent};

/// The measures of one file.
pub struct Row {
    pub file: String,
    pub input: u64,
    pub start: u64,
    /// Under the model that was made without this file.
    pub unseen: u64,
    /// Under the model that was made from all files.
    pub new: u64,
}

const COLUMNS: [fn(&Row) -> u64; 3] = [|row| row.start, |row| row.unseen, |row| row.new];

/// The result of tuning. It prints as the report.
pub struct Tuning {
    /// The new model if tuning does better on files that it has not seen, and else the starting one.
    pub model: CostModel,
    is_better: bool,
    start: String,
    unit: &'static str,
    samples: usize,
    rows: Vec<Row>,
}

impl Tuning {
    pub(super) fn new(
        start: CostModel,
        new: CostModel,
        mut rows: Vec<Row>,
        unit: &'static str,
        samples: usize,
    ) -> Self {
        rows.sort_by(|first, second| first.file.cmp(&second.file));
        let [before, unseen, _] =
            COLUMNS.map(|column| badness(rows.iter().map(|row| (row.input, column(row)))));
        let (is_better, name) = (unseen < before, start.name().into());
        Self { model: if is_better { new } else { start }, is_better, start: name, unit, samples, rows }
    }

    fn table(&self) -> Table {
        let mut table = Table::new(&[self.unit, "input", "start", "unseen", "new"], 1..5);
        for Row { file, input, start, unseen, new } in &self.rows {
            table.row(&[file, input, start, unseen, new]);
        }
        let ratios = |column: fn(&Row) -> u64| {
            self.rows.iter().map(move |row| column(row).max(1) as f64 / row.input.max(1) as f64)
        };
        let means =
            COLUMNS.map(|column| (ratios(column).map(f64::ln).sum::<f64>() / self.rows.len() as f64).exp());
        let worst = COLUMNS.map(|column| ratios(column).fold(0.0, f64::max));
        for (title, ratios) in [("mean", means), ("worst file", worst)] {
            let [start, unseen, new] = ratios.map(|ratio| percent(1.0, ratio));
            table.row(&[&title, &"", &start, &unseen, &new]);
        }
        table
    }
}

impl fmt::Display for Tuning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Fitted to {} measured differences, starting from {}.\n", self.samples, self.start)?;
        writeln!(f, "{}", self.table())?;
        let place = match self.rows.len() {
            1 => "on the only file; nothing was kept aside, so this may not hold for others",
            _ => "on files that were not seen",
        };
        if self.is_better {
            writeln!(f, "The new model does better than the starting one {place}.")
        } else {
            writeln!(f, "Found nothing better {place}. The model written is the starting one.")
        }
    }
}
