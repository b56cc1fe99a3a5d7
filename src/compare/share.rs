//! What one run has measured, in a form that the runs of other shards can be added to.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::diff::Row;
use super::summary::{Comparison, FileReport, FunctionChange, Pair};
use crate::corpus::Failure;

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct ComparisonShare {
    /// By the index of the file in the corpus.
    files: BTreeMap<usize, Result<FileShare, Failure>>,
    /// The rules that only one side has.
    at_issue: BTreeSet<String>,
}

/// A report, beside the fields that its own JSON leaves out.
#[derive(Clone, Deserialize, Serialize)]
struct FileShare {
    report: FileReport,
    changes: Vec<ChangeShare>,
    uses: BTreeMap<String, Pair<u64>>,
}

#[derive(Clone, Deserialize, Serialize)]
struct ChangeShare {
    change: FunctionChange,
    diff: Vec<Row>,
    assembly: Option<Vec<Row>>,
}

impl ComparisonShare {
    pub(super) fn new(reports: Vec<(usize, Result<FileReport, Failure>)>, at_issue: &BTreeSet<&str>) -> Self {
        use std::mem::take;
        let change = |mut change: FunctionChange| ChangeShare {
            diff: take(&mut change.diff),
            assembly: change.assembly.take(),
            change,
        };
        let file = |mut report: FileReport| FileShare {
            changes: take(&mut report.changes).into_iter().map(change).collect(),
            uses: take(&mut report.uses),
            report,
        };
        Self {
            files: reports.into_iter().map(|(index, report)| (index, report.map(file))).collect(),
            at_issue: at_issue.iter().map(|&rule| rule.into()).collect(),
        }
    }

    pub fn add(&mut self, other: Self) {
        self.files.extend(other.files);
        self.at_issue.extend(other.at_issue);
    }

    pub fn summed(self) -> Comparison {
        let change = |ChangeShare { change, diff, assembly }| FunctionChange { diff, assembly, ..change };
        let report = |FileShare { report, changes, uses }| FileReport {
            changes: changes.into_iter().map(change).collect(),
            uses,
            ..report
        };
        Comparison::new(self.files.into_values().map(|file| file.map(report)).collect(), &self.at_issue)
    }
}
