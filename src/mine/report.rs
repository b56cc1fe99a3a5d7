//! What mining found. These types are the JSON of `--json`.

use std::cmp::Reverse;
use std::fmt::{self, Write as _};

use serde::Serialize;

use super::bytes::Bytes;
use super::library::Library;
use super::pair::{self, OtherUsers};
use super::{Found, Harvest};
use crate::corpus::Failure;
use crate::corpus::places::Place;
use crate::report::{Table, counted, in_units};

/// The folds that the table shows.
const MAX_ROWS: usize = 20;

/// It prints as the table.
#[derive(Serialize)]
pub struct Mining {
    pub cost_model: String,
    pub total: Totals,
    /// In the order of [`Self::rank`], here and in `rules`.
    pub folds: Vec<FoldReport>,
    pub rules: Vec<RuleReport>,
    pub failures: Vec<Failure>,
    /// Why `opt` or `llc` has not given its part.
    #[serde(skip)]
    pub warnings: Vec<anyhow::Error>,
}

#[derive(Serialize)]
pub struct Totals {
    pub files: usize,
    pub functions: usize,
    /// The expressions, each as often as it occurs.
    pub sites: u64,
    /// Those that differ by more than their names.
    pub expressions: usize,
    pub searched: usize,
    /// The different folds that the search has proposed, of which the report has those that the solver has proved.
    pub proposed: usize,
}

#[derive(Serialize)]
pub struct FoldReport {
    pub name: String,
    /// Its two sides in the rule language, with its own constants and widths.
    pub source: String,
    pub target: String,
    /// The file with its `@src` and `@tgt`.
    pub pair: String,
    pub sites: u64,
    /// The different ones that have a site.
    pub functions: usize,
    pub programs: usize,
    /// At all sites together.
    pub cost_saved: f64,
    /// Empty without an `llc`.
    pub targets: Vec<TargetPrice>,
    #[serde(flatten)]
    pub bytes: Option<Bytes>,
    /// Whether `opt -O2` makes `@src` as short as `@tgt`. None without an `opt`.
    pub folded_by_opt: Option<bool>,
    pub given_by: Giver,
    /// The mined rules that give it, or else those in force that do.
    pub rules: Vec<&'static str>,
    #[serde(skip)]
    pub has_mined_rules: bool,
    /// The first of its sites.
    pub places: Vec<Place>,
}

/// The instructions that `llc` makes of `@src` and of `@tgt`.
#[derive(Serialize)]
pub struct TargetPrice {
    pub target: &'static str,
    pub before: u64,
    pub after: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Giver {
    RulesInForce,
    MinedRules,
    /// No rule was found that is proved and gives it.
    Nothing,
}

#[derive(Serialize)]
pub struct RuleReport {
    pub name: String,
    pub text: String,
    /// The folds that it takes part in, and their sites and saving.
    pub folds: usize,
    pub sites: u64,
    pub cost_saved: f64,
}

impl Totals {
    pub fn new(harvest: &Harvest, max_expressions: usize, proposed: usize) -> Self {
        let (&Harvest { files, functions, .. }, expressions) = (harvest, harvest.expressions.len());
        let sites = harvest.expressions.values().map(|occurrences| occurrences.count).sum();
        Self { files, functions, sites, expressions, searched: expressions.min(max_expressions), proposed }
    }
}

impl FoldReport {
    fn new(found: &Found, index: usize, library: &Library<'_>) -> Self {
        let is_mined = |name: &&str| library.rules.iter().any(|rule| rule.name == *name);
        let mined = Vec::from_iter(library.givers[index].iter().flatten().copied().filter(is_mined));
        let given_by = match library.in_force[index] {
            Some(_) => Giver::RulesInForce,
            None if mined.is_empty() => Giver::Nothing,
            None => Giver::MinedRules,
        };
        let [source, target] = found.fold.spelled();
        Self {
            name: found.name.clone(),
            source,
            target,
            pair: pair::text(&found.fold.excerpt, OtherUsers::Shown),
            sites: found.occurrences.count,
            functions: found.occurrences.functions.len(),
            programs: found.occurrences.programs(),
            targets: Vec::new(),
            cost_saved: in_units(found.saving as f64),
            bytes: None,
            folded_by_opt: found.folded_by_opt,
            given_by,
            has_mined_rules: !mined.is_empty(),
            rules: if mined.is_empty() { library.in_force[index].clone().unwrap_or_default() } else { mined },
            places: found.occurrences.places.iter().map(|(_, place)| place.clone()).collect(),
        }
    }

    fn is_worse_anywhere(&self) -> bool {
        self.targets.iter().any(|price| price.after > price.before)
    }

    pub fn opt_verdict(&self) -> Option<&'static str> {
        self.folded_by_opt.map(|is_folded| if is_folded { "folds" } else { "misses" })
    }

    pub fn rule_verdict(&self) -> String {
        match self.given_by {
            Giver::RulesInForce if self.has_mined_rules => format!("{} (in force)", self.rules.join(", ")),
            Giver::RulesInForce => "(in force)".into(),
            Giver::MinedRules => self.rules.join(", "),
            Giver::Nothing => "(none)".into(),
        }
    }
}

impl Mining {
    pub(super) fn new(
        total: Totals,
        cost_model: &str,
        folds: &[Found],
        library: &Library<'_>,
        harvest: &Harvest,
    ) -> Self {
        let folds = Vec::from_iter(
            folds.iter().enumerate().map(|(index, found)| FoldReport::new(found, index, library)),
        );
        let rules = library.rules.iter().map(|rule| {
            let own = folds.iter().filter(|fold| fold.rules.contains(&rule.name.as_str()));
            RuleReport {
                name: rule.name.clone(),
                text: rule.text.clone(),
                folds: own.clone().count(),
                sites: own.clone().map(|fold| fold.sites).sum(),
                cost_saved: in_units(own.map(|fold| fold.cost_saved * 100.0).sum()),
            }
        });
        let (rules, failures) = (rules.collect(), harvest.failures.values().cloned().collect());
        Self { cost_model: cost_model.into(), total, folds, rules, failures, warnings: Vec::new() }
    }

    /// Takes the counts of each fold, in the order in which they were given. So does [`Self::weigh`].
    pub(super) fn price(&mut self, target: &'static str, counts: Vec<[u64; 2]>) {
        for (fold, [before, after]) in self.folds.iter_mut().zip(counts) {
            fold.targets.push(TargetPrice { target, before, after });
        }
    }

    pub(super) fn weigh(&mut self, measures: Vec<Bytes>) {
        let rounded = measures.into_iter().map(|bytes| Bytes { noise: bytes.noise.round(), ..bytes });
        self.folds.iter_mut().zip(rounded).for_each(|(fold, bytes)| fold.bytes = Some(bytes));
    }

    /// As a reviewer of LLVM would: a fold must do no harm, be new, and matter to many. Ties stay in the order of the cost
    /// saved. A rule stands where its best fold does.
    pub(super) fn rank(&mut self) {
        self.folds.sort_by_key(|fold| {
            let worth = (fold.bytes.map(|bytes| bytes.saved), fold.programs, fold.functions);
            (fold.is_worse_anywhere(), fold.folded_by_opt == Some(true), Reverse(worth))
        });
        self.rules
            .sort_by_key(|rule| self.folds.iter().position(|fold| fold.rules.contains(&rule.name.as_str())));
    }

    /// The text that `--rules` loads.
    pub fn rule_file(&self) -> String {
        let mut text = String::from("# Rules found by `eqsat-opt mine`. The solver has proved each.\n");
        for rule in &self.rules {
            let (sites, folds) = (counted(rule.sites, "site"), counted(rule.folds as u64, "fold"));
            _ = write!(text, "\n# Saves {} at {sites}, in {folds}.\n{}", rule.cost_saved, rule.text);
        }
        text
    }

    /// What a reader should take away.
    pub fn verdict(&self) -> String {
        let Totals { files, functions, sites, expressions, searched, proposed } = self.total;
        let count =
            |holds: &dyn Fn(&FoldReport) -> bool| self.folds.iter().filter(|fold| holds(fold)).count();
        let mut text = format!(
            "Searched {searched} of {}, from {} in {} of {}.\nProved {} of {} found, which save {} by the cost model `{}` at {}.",
            counted(expressions as u64, "different expression"),
            counted(sites, "site"),
            counted(functions as u64, "function"),
            counted(files as u64, "file"),
            self.folds.len(),
            counted(proposed as u64, "fold"),
            in_units(self.folds.iter().map(|fold| fold.cost_saved * 100.0).sum()),
            self.cost_model,
            counted(self.folds.iter().map(|fold| fold.sites).sum(), "site"),
        );
        if count(&|fold| fold.folded_by_opt.is_some()) > 0 {
            _ = write!(
                text,
                " Of those, opt -O2 misses {}.",
                count(&|fold| fold.folded_by_opt == Some(false))
            );
        }
        if count(&|fold| !fold.targets.is_empty()) > 0 {
            _ = write!(
                text,
                "\nOn some target, llc makes the code longer for {} of them.",
                count(&FoldReport::is_worse_anywhere)
            );
        }
        let [old, new] =
            [Giver::RulesInForce, Giver::MinedRules].map(|giver| count(&|fold| fold.given_by == giver));
        text + &format!(
            "\nThe rules in force give {old}, and {new} more with {}.",
            counted(self.rules.len() as u64, "new rule")
        )
    }
}

impl fmt::Display for Mining {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(first) = self.folds.first() {
            let mut headings = vec!["fold", "programs", "functions", "sites", "saved"];
            headings.extend(first.targets.iter().map(|price| price.target));
            headings.extend(first.bytes.iter().flat_map(|_| ["bytes", "noise"]));
            let numbers = 1..headings.len();
            headings.extend(first.folded_by_opt.map(|_| "opt").into_iter().chain(["rule"]));
            let mut table = Table::new(&headings, numbers);
            for fold in self.folds.iter().take(MAX_ROWS) {
                let mut cells = vec![
                    fold.name.clone(),
                    fold.programs.to_string(),
                    fold.functions.to_string(),
                    fold.sites.to_string(),
                    fold.cost_saved.to_string(),
                ];
                cells.extend(fold.targets.iter().map(|price| format!("{} -> {}", price.before, price.after)));
                cells.extend(
                    fold.bytes
                        .iter()
                        .flat_map(|bytes| [bytes.saved.to_string(), format!("±{}", bytes.noise)]),
                );
                cells.extend(fold.opt_verdict().map(String::from));
                cells.push(fold.rule_verdict());
                table.add(cells);
            }
            write!(f, "{table}")?;
            if self.folds.len() > MAX_ROWS {
                writeln!(f, "and {} more, which --html and --json show", self.folds.len() - MAX_ROWS)?;
            }
            writeln!(f)?;
        }
        writeln!(f, "{}", self.verdict())
    }
}
