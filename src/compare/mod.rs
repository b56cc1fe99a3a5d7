//! `compare`: runs a corpus with and without a change, and says what differs and which rules are behind it.

mod bytes;
mod chart;
mod diff;
mod html;
mod public;
mod sequel;
mod share;
pub mod summary;
mod text;

use std::collections::{BTreeMap, BTreeSet};

pub use self::public::{baseline_for, compare};
pub use self::sequel::Sequel;
pub use self::share::ComparisonShare;
use self::summary::{Comparison, FileReport, FunctionChange, Measures, Pair};
use crate::corpus::{Failure, Input};
use crate::driver::pipeline::{self, Settings};
use crate::driver::{Context, Options};
use crate::host::parallel;
use crate::inspect::{Names, Questions, Tally, price_of, record};
use crate::ir::Function;
use crate::machine::{Gauge, Machine};
use crate::report::{Progress, bare_name, in_units};
use crate::text::PrintedFunction;

pub struct Experiment<'a> {
    pub baseline: &'a Options,
    pub changed: &'a Options,
    /// Measures bytes too.
    pub machine: Option<&'a Machine>,
    /// Both sides go through it before they are measured.
    pub sequel: Option<&'a Sequel>,
    pub wants_diffs: bool,
}

/// One function, both ways.
#[derive(Default)]
struct Outcome {
    measures: Measures,
    uses: BTreeMap<&'static str, Pair<u64>>,
    change: Option<FunctionChange>,
    /// Only where bytes are measured.
    versions: Option<bytes::Versions>,
    /// Only where there is a sequel.
    printed: Option<Pair<PrintedFunction>>,
}

impl Experiment<'_> {
    /// Each file comes with its index in the corpus.
    pub fn run<I: Input + ?Sized>(&self, files: &[(usize, &I)]) -> ComparisonShare {
        let progress = Progress::new(files.len(), "files");
        let attempt = |&(index, path): &(usize, &I)| {
            let report = self.compare_file(path);
            progress.advance(1);
            (index, report.map_err(|error| Failure::new(path.as_ref(), &error)))
        };
        ComparisonShare::new(parallel::map(files, attempt), &self.rules_that_differ())
    }

    /// The rules that only one side has.
    fn rules_that_differ(&self) -> BTreeSet<&str> {
        let [before, after] =
            [self.baseline, self.changed].map(|options| options.rules.names().collect::<BTreeSet<_>>());
        before.symmetric_difference(&after).copied().collect()
    }

    fn compare_file(&self, input: &(impl Input + ?Sized)) -> anyhow::Result<FileReport> {
        let parsed = input.parse(self.changed)?;
        let (source, program) = (parsed.source(), parsed.program());
        let settings = [self.baseline, self.changed].map(|options| Settings::new(program, options));
        let contexts = [settings[0].context(), settings[1].context()];
        let mut outcomes = pipeline::map_functions(program, |function| {
            self.compare_function(source.name(), function, contexts)
        })?;
        if let Some(sequel) = self.sequel {
            outcomes = sequel.follow(self, source.name(), program, outcomes)?;
        } else if let Some(machine) = self.machine {
            bytes::measure(&mut outcomes, &mut Gauge::new(program, machine, contexts[1])?, self.wants_diffs)?;
        }
        let mut report = FileReport::new(source.name(), contexts[1].cost.name());
        for Outcome { measures, uses, change, .. } in outcomes {
            report.add(measures, &uses, change.map(|change| FunctionChange { measures, ..change }));
        }
        Ok(report)
    }

    fn compare_function(
        &self,
        file: &str,
        input: Function,
        contexts: [Context<'_>; 2],
    ) -> anyhow::Result<Outcome> {
        let [old, new] = contexts.map(|context| record(input.clone(), context, &Questions::default()));
        let ((old, old_record), (new, new_record)) = (old?, new?);
        // Both are priced by one model, or the costs could not be compared.
        let context = contexts[1];
        let sides = Pair { baseline: &old.function, changed: &new.function };
        let measures = Measures {
            cost: sides.map(|function| in_units(price_of(function, context) as f64)),
            instructions: sides.map(|function| function.code().count() as u64),
            ..Measures::default()
        };
        let uses = uses(&old_record.rules, &new_record.rules);
        let printer = context.printer();
        let change = (old.printed.text() != new.printed.text()).then(|| FunctionChange {
            file: file.into(),
            name: bare_name(&input).into(),
            measures,
            rules: uses
                .iter()
                .filter(|(_, uses)| uses.baseline != uses.changed)
                .map(|(&rule, _)| rule.into())
                .collect(),
            diff: if self.wants_diffs {
                diff::side_by_side(sides, &Names::of(&input), printer)
            } else {
                Vec::new()
            },
            assembly: None,
            effect: None,
        });
        let mut outcome = Outcome { measures, uses, change, ..Outcome::default() };
        if self.sequel.is_some() {
            outcome.printed = Some(Pair { baseline: old.printed, changed: new.printed });
        } else if self.machine.is_some() {
            outcome.versions = Some(bytes::Versions::new(old, new.printed, printer));
        }
        Ok(outcome)
    }
}

fn uses(baseline: &Tally, changed: &Tally) -> BTreeMap<&'static str, Pair<u64>> {
    let used = |tally: &Tally, rule| tally.0.get(rule).map_or(0, |statistics| statistics.used);
    let rules = baseline.0.keys().chain(changed.0.keys());
    let all =
        rules.map(|&rule| (rule, Pair { baseline: used(baseline, rule), changed: used(changed, rule) }));
    all.filter(|(_, uses)| uses.baseline + uses.changed > 0).collect()
}
