//! What a comparison found. These types are the JSON of `--json`.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::diff::Row;
use crate::corpus::Failure;
use crate::report::in_units;

/// One figure for each side.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Pair<T> {
    /// Under the options that are compared against.
    pub baseline: T,
    /// Under the options that are tried.
    pub changed: T,
}

/// What was measured of some functions.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Measures {
    /// Under the model of the changed side.
    pub cost: Pair<f64>,
    /// The number of IR instructions.
    pub instructions: Pair<u64>,
    /// The size of the machine code, if `llc` has measured it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<Pair<u64>>,
    /// Two standard deviations of the bytes that swapped operands cause in the functions that differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub noise: Option<f64>,
}

/// Functions, by bytes if those were measured and else by cost.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// Those that gain.
    pub better: u64,
    /// Those that lose.
    pub worse: u64,
    /// Those whose text differs, be they better, worse or neither.
    pub different: u64,
}

/// The sums over a file or a corpus.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// The number of functions.
    pub functions: u64,
    /// How many of them differ.
    #[serde(flatten)]
    pub counts: Counts,
    /// Of all of them.
    #[serde(flatten)]
    pub measures: Measures,
}

/// One module.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[non_exhaustive]
pub struct FileReport {
    /// Its name.
    pub file: String,
    /// The model in whose units its costs are.
    pub cost_model: String,
    /// Of its functions.
    #[serde(flatten)]
    pub totals: Totals,
    #[serde(skip)]
    pub(super) changes: Vec<FunctionChange>,
    #[serde(skip)]
    pub(super) uses: BTreeMap<String, Pair<u64>>,
}

/// A function that differs between the sides.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct FunctionChange {
    /// The name of its module.
    pub file: String,
    /// Without the `@` and quotes.
    pub name: String,
    /// Of this function.
    #[serde(flatten)]
    pub measures: Measures,
    /// The rules that are responsible.
    pub rules: Vec<String>,
    /// Only with `--then`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    #[serde(skip)]
    pub(super) diff: Vec<Row>,
    /// The same for its assembly, where bytes are measured.
    #[serde(skip)]
    pub(super) assembly: Option<Vec<Row>>,
}

/// What LLVM's passes make of a change to a function, by the number of its instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// They gain more than the change itself did.
    Enables,
    /// They lose more than the change itself did.
    Breaks,
    /// Both sides come out the same.
    Vanishes,
    /// They come out different, by no more than the change itself.
    Stays,
}

impl Effect {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Enables => "enables",
            Self::Breaks => "breaks",
            Self::Vanishes => "vanishes",
            Self::Stays => "stays",
        }
    }
}

/// A rule that is responsible for a difference.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RuleChange {
    /// The rule's name.
    pub name: String,
    /// How often it reached the output.
    pub used: Pair<u64>,
    /// The functions that it is responsible for.
    #[serde(flatten)]
    pub counts: Counts,
    /// Its equal share of the change of each function that it is responsible for.
    pub change: f64,
}

/// What [`compare`](crate::compare) has found. It prints as the table.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Of the whole corpus.
    pub total: Totals,
    /// In the order of the corpus.
    pub files: Vec<FileReport>,
    /// Those that differ, the greatest gain first.
    pub functions: Vec<FunctionChange>,
    /// The greatest gain first.
    pub rules: Vec<RuleChange>,
    /// The files that were left out.
    pub failures: Vec<Failure>,
}

impl<T> Pair<T> {
    pub(super) fn map<U>(self, convert: impl Fn(T) -> U) -> Pair<U> {
        Pair { baseline: convert(self.baseline), changed: convert(self.changed) }
    }
}

impl Pair<f64> {
    /// What the changed side has more, to two decimals.
    pub fn change(self) -> f64 {
        in_units((self.changed - self.baseline) * 100.0)
    }
}

impl<T: AddAssign> AddAssign for Pair<T> {
    fn add_assign(&mut self, other: Self) {
        self.baseline += other.baseline;
        self.changed += other.changed;
    }
}

impl Measures {
    /// Each measure that there is, with its name. The last is the one that decides.
    pub fn named(&self) -> Vec<(&'static str, Pair<f64>)> {
        let real = |pair: Pair<u64>| pair.map(|count| count as f64);
        let bytes = self.bytes.map(|bytes| ("bytes", real(bytes)));
        [("instructions", real(self.instructions)), ("cost", self.cost)].into_iter().chain(bytes).collect()
    }

    /// The name of the measure that decides.
    pub fn unit(&self) -> &'static str {
        if self.bytes.is_some() { "bytes" } else { "cost" }
    }

    /// What the changed side has more, by the measure that decides.
    pub fn change(&self) -> f64 {
        self.bytes.map_or(self.cost, |bytes| bytes.map(|count| count as f64)).change()
    }

    fn add(&mut self, other: Self) {
        self.cost += other.cost;
        self.cost = self.cost.map(|cost| in_units(cost * 100.0));
        self.instructions += other.instructions;
        if let Some((bytes, noise)) = other.bytes.zip(other.noise) {
            *self.bytes.get_or_insert_default() += bytes;
            self.noise = Some(self.noise.unwrap_or(0.0).hypot(noise));
        }
    }
}

impl Counts {
    fn count(&mut self, change: f64) {
        self.better += u64::from(change < 0.0);
        self.worse += u64::from(change > 0.0);
        self.different += 1;
    }
}

impl FileReport {
    pub(super) fn new(file: &str, cost_model: &str) -> Self {
        Self { file: file.into(), cost_model: cost_model.into(), ..Self::default() }
    }

    pub(super) fn add(
        &mut self,
        measures: Measures,
        uses: &BTreeMap<&'static str, Pair<u64>>,
        change: Option<FunctionChange>,
    ) {
        self.totals.functions += 1;
        self.totals.measures.add(measures);
        uses.iter().for_each(|(&rule, &uses)| *self.uses.entry(rule.into()).or_default() += uses);
        if let Some(change) = change {
            self.totals.counts.count(measures.change());
            self.changes.push(change);
        }
    }
}

impl Comparison {
    /// Where one of the rules that are `at_issue` is used differently, other rules only follow from that.
    pub(super) fn new(reports: Vec<Result<FileReport, Failure>>, at_issue: &BTreeSet<String>) -> Self {
        let mut this = Self::default();
        for report in reports {
            match report {
                Ok(mut report) => {
                    this.total.functions += report.totals.functions;
                    this.total.measures.add(report.totals.measures);
                    this.functions.append(&mut report.changes);
                    this.files.push(report);
                }
                Err(failure) => this.failures.push(failure),
            }
        }
        this.functions.sort_by(|first, second| first.measures.change().total_cmp(&second.measures.change()));
        let mut rules = BTreeMap::<String, RuleChange>::new();
        for function in &mut this.functions {
            if function.rules.iter().any(|rule| at_issue.contains(rule)) {
                function.rules.retain(|rule| at_issue.contains(rule));
            }
            let change = function.measures.change();
            this.total.counts.count(change);
            for rule in &function.rules {
                let rule = rules.entry(rule.clone()).or_default();
                rule.counts.count(change);
                rule.change += change / function.rules.len() as f64;
            }
        }
        for (name, mut rule) in rules {
            this.files.iter().filter_map(|file| file.uses.get(&name)).for_each(|&uses| rule.used += uses);
            this.rules.push(RuleChange { name, change: in_units(rule.change * 100.0), ..rule });
        }
        this.rules.sort_by(|first, second| first.change.total_cmp(&second.change));
        this
    }

    /// What a reader should take away, in a sentence or two.
    pub fn verdict(&self) -> String {
        use Effect::{Breaks, Enables, Stays, Vanishes};
        let count = |effect| self.functions.iter().filter(|function| function.effect == Some(effect)).count();
        match [Enables, Breaks, Vanishes, Stays].map(count) {
            [0, 0, 0, 0] => self.balance(),
            [enables, breaks, vanishes, stays] => format!(
                "{} After opt, the change enables more in {enables}, breaks something in {breaks}, vanishes in {vanishes} and stays in {stays}.",
                self.balance()
            ),
        }
    }

    fn balance(&self) -> String {
        let Totals { functions, counts: Counts { better, worse, different }, measures } = self.total;
        if different == 0 {
            return format!("No difference in any of {functions} functions.");
        }
        let counts = format!(
            "{different} of {functions} functions differ; by {}, {better} are better and {worse} worse.",
            measures.unit()
        );
        let Some(noise) = measures.noise else { return counts };
        let judgement = match measures.change() {
            change if change.abs() <= noise => "This is within the noise",
            ..0.0 => "This gain is beyond the noise",
            _ => "This loss is beyond the noise",
        };
        format!(
            "{counts} The code changes by {:+} bytes. {judgement}: swapping operands in those functions moves it by ±{noise:.0}.",
            measures.change()
        )
    }
}
