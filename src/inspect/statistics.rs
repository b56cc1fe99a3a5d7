//! What each rule did, and what became of each function.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::Budget;
use crate::report::{Table, in_units};
use crate::rules::RuleSet;
use crate::schedule::Iteration;

/// The functions that the table shows. The JSON has all.
const MAX_FUNCTIONS_SHOWN: usize = 40;
const MAX_FUNCTIONS_BY_ITERATION: usize = 5;

/// The statistics of one run. It prints as `--stats` does, and serializes as `--stats-json` does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// The name of the model in whose units all costs are. Where functions have different ones, it names each.
    pub cost_model: String,
    /// The target triples that have no built-in model, so that `size` stood in.
    pub triples_without_model: BTreeSet<String>,
    /// Every rule in force, by the e-nodes that it added, most first.
    pub rules: Vec<RuleStatistics>,
    /// In the order of the input.
    pub functions: Vec<FunctionStatistics>,
}

/// What one rule did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct RuleStatistics {
    /// The rule's name.
    pub name: String,
    /// How often its pattern matched and its guards held.
    pub matches: u64,
    /// The e-nodes that it added.
    pub nodes: u64,
    /// The time spent in matching and applying it, over all threads.
    pub seconds: f64,
    /// The matches that are a step from an instruction of the input to the output.
    pub used: u64,
    /// Its share of the cost saved. Rules that make a change together have equal shares of it.
    pub saved: f64,
}

/// What became of one function.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct FunctionStatistics {
    /// The file that defines it, in the sum over several files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Without the `@` and quotes.
    pub name: String,
    /// The model in whose units its costs are.
    pub cost_model: String,
    /// Whether all changes were undone, since they gained less than the model's margin.
    pub left_alone: bool,
    /// The cost of the input.
    pub cost_before: f64,
    /// The cost of the output.
    pub cost_after: f64,
    /// The e-nodes of its largest e-graph.
    pub nodes: usize,
    /// The e-classes of that e-graph.
    pub classes: usize,
    /// How often it was saturated.
    pub rounds: u32,
    /// The one of `limits` that is likely to matter most.
    pub budget: Option<Budget>,
    /// All that kept the rules from doing more, in any round.
    pub limits: BTreeSet<Budget>,
    /// Whether no rule could add anything to the e-graph of the last round.
    pub saturated: bool,
    /// Under [`Extractor::Ilp`](crate::Extractor::Ilp), whether the extraction of each round reached the optimum.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub optimal: Option<bool>,
    /// For each round, its e-graph after the eager pass and after each iteration of the fixpoint schedule.
    pub iterations: Vec<Vec<Iteration>>,
}

/// The statistics of some rules by their names, with `saved` in hundredths.
#[derive(Clone, Default)]
pub struct Tally(pub rustc_hash::FxHashMap<&'static str, RuleStatistics>);

impl Tally {
    pub fn of(&mut self, rule: &'static str) -> &mut RuleStatistics {
        self.0.entry(rule).or_default()
    }
}

impl FunctionStatistics {
    fn label(&self) -> String {
        let place = self.file.as_ref().map(|file| format!(" in {file}"));
        format!("@{}{}", self.name, place.unwrap_or_default())
    }
}

impl RuleStatistics {
    fn add(&mut self, part: &Self) {
        self.matches += part.matches;
        self.nodes += part.nodes;
        self.seconds += part.seconds;
        self.used += part.used;
        self.saved += part.saved;
    }
}

impl Statistics {
    pub(crate) fn new<'a>(
        cost_model: &str,
        in_force: &RuleSet,
        functions: impl Iterator<Item = (FunctionStatistics, &'a Tally)>,
    ) -> Self {
        let mut totals: BTreeMap<_, _> =
            in_force.names().map(|name| (name, RuleStatistics::default())).collect();
        let add = |(function, tally): (_, &Tally)| {
            for (name, part) in &tally.0 {
                totals.entry(name).or_default().add(part);
            }
            function
        };
        let functions: Vec<_> = functions.map(add).collect();
        let finish = |(name, total): (&str, RuleStatistics)| RuleStatistics {
            name: name.into(),
            saved: in_units(total.saved),
            ..total
        };
        Self::of(totals.into_iter().map(finish).collect(), functions, cost_model)
    }

    /// `usual_model` is named if there is no function.
    fn of(mut rules: Vec<RuleStatistics>, functions: Vec<FunctionStatistics>, usual_model: &str) -> Self {
        rules.sort_by_key(|rule| Reverse((rule.nodes, rule.matches)));
        let models = BTreeSet::from_iter(functions.iter().map(|function| function.cost_model.as_str()));
        let cost_model =
            if models.is_empty() { usual_model.into() } else { Vec::from_iter(models).join(" and ") };
        Self { cost_model, triples_without_model: BTreeSet::new(), rules, functions }
    }

    /// The sum over several files, each with its name. None if there is no file.
    pub(crate) fn sum(parts: Vec<(String, Self)>) -> Option<Self> {
        let first_model = parts.first()?.1.cost_model.clone();
        let (mut triples_without_model, mut totals, mut functions) =
            (BTreeSet::new(), BTreeMap::new(), Vec::new());
        for (file, part) in parts {
            triples_without_model.extend(part.triples_without_model);
            for rule in part.rules {
                totals
                    .entry(rule.name.clone())
                    .and_modify(|total: &mut RuleStatistics| total.add(&rule))
                    .or_insert(rule);
            }
            let in_file = |function| FunctionStatistics { file: Some(file.clone()), ..function };
            functions.extend(part.functions.into_iter().map(in_file));
        }
        let mut rules: Vec<_> = totals.into_values().collect();
        rules.iter_mut().for_each(|rule| rule.saved = in_units(rule.saved * 100.0));
        Some(Self { triples_without_model, ..Self::of(rules, functions, &first_model) })
    }

    /// The statistics of the rule of this name.
    pub fn rule(&self, name: &str) -> Option<&RuleStatistics> {
        self.rules.iter().find(|rule| rule.name == name)
    }

    fn rule_table(&self) -> Table {
        let built_in = RuleSet::default();
        let built_in: BTreeSet<_> = built_in.names().chain(super::essential_rules()).collect();
        let mut table = Table::new(&["rule", "matches", "nodes", "ms", "used", "saved"], 1..6);
        for rule in
            self.rules.iter().filter(|rule| rule.matches + rule.used > 0 || !built_in.contains(&*rule.name))
        {
            let time = format!("{:.2}", rule.seconds * 1e3);
            table.row(&[&rule.name, &rule.matches, &rule.nodes, &time, &rule.used, &rule.saved]);
        }
        table
    }

    /// For the functions with the largest graphs, since these have most to show.
    fn iteration_table(&self) -> Table {
        let mut functions: Vec<_> = self.functions.iter().collect();
        functions.sort_by_key(|function| Reverse(function.nodes));
        let mut table = Table::new(&["function", "round", "iteration", "nodes", "classes", "matches"], 1..6);
        for function in functions.into_iter().take(MAX_FUNCTIONS_BY_ITERATION) {
            for (iterations, round) in function.iterations.iter().zip(1..) {
                for (number, Iteration { nodes, classes, matches }) in iterations.iter().enumerate() {
                    let iteration = if number == 0 { "eager".into() } else { number.to_string() };
                    table.row(&[&function.label(), &round, &iteration, nodes, classes, matches]);
                }
            }
        }
        table
    }

    fn function_table(&self) -> Table {
        let mut functions: Vec<_> = self.functions.iter().collect();
        functions.sort_by_key(|function| Reverse((function.budget.map(Budget::weight), function.nodes)));
        let mut table =
            Table::new(&["function", "before", "after", "nodes", "classes", "rounds", "stopped by"], 1..6);
        for function in functions.into_iter().take(MAX_FUNCTIONS_SHOWN) {
            let FunctionStatistics { cost_before, cost_after, nodes, classes, rounds, limits, .. } = function;
            let limits = limits.iter().map(Budget::to_string);
            let budget = function
                .saturated
                .then(|| "saturated".into())
                .into_iter()
                .chain(limits)
                .collect::<Vec<_>>()
                .join(", ");
            table.row(&[&function.label(), cost_before, cost_after, nodes, classes, rounds, &budget]);
        }
        table
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}\n{}", self.rule_table(), self.iteration_table(), self.function_table())?;
        if let Some(hidden @ 1..) = self.functions.len().checked_sub(MAX_FUNCTIONS_SHOWN) {
            writeln!(f, "and {hidden} more, which --stats-json lists")?;
        }
        if let alone @ 1.. = self.functions.iter().filter(|function| function.left_alone).count() {
            writeln!(f, "\nfunctions left as they were for want of a clear gain: {alone}")?;
        }
        let solved = Vec::from_iter(self.functions.iter().filter(|function| function.optimal.is_some()));
        if !solved.is_empty() {
            let missed = Vec::from_iter(solved.iter().filter(|function| function.optimal == Some(false)));
            writeln!(
                f,
                "\nfunctions in which --extract ilp reached the optimum: {} of {}",
                solved.len() - missed.len(),
                solved.len()
            )?;
            for function in missed.iter().take(MAX_FUNCTIONS_SHOWN) {
                writeln!(f, "  not in {}, which is too large for it", function.label())?;
            }
        }
        for triple in &self.triples_without_model {
            writeln!(
                f,
                "\nnote: no cost model is built in for {triple:?}, so IR instructions are counted; see --cost"
            )?;
        }
        let total = |cost: fn(&FunctionStatistics) -> f64| {
            in_units(self.functions.iter().map(cost).sum::<f64>() * 100.0)
        };
        let (before, after) = (total(|function| function.cost_before), total(|function| function.cost_after));
        let by_rules = in_units(self.rules.iter().map(|rule| rule.saved).sum::<f64>() * 100.0);
        writeln!(
            f,
            "\ncost under {}: {before} -> {after}; rules saved {by_rules}, and passes, placement and dead code {}",
            self.cost_model,
            in_units((before - after - by_rules) * 100.0)
        )
    }
}
