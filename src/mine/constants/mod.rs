//! Guesses how the constants of a fold relate to each other and to its widths, so that it can be generalized.
//!
//! Take `(icmp eq (xor x 5) 3) => (icmp eq x 6)`. The constants of the source become `C1` and `C2`. Many
//! [`formula`]s over them give 6, but on [`examples`] with other constants at small widths only `C1 ^ C2` is right.
//! If some examples are wrong all the same, a [`guard`] is learned that tells them from the others. None of this is
//! trusted: the first guess that the solver proves is the rule, and the last resort is the fold as it stands.

mod examples;
mod formula;
mod guard;
mod terms;

use self::examples::{Examples, Sampler};
use self::formula::{Form, Formula, Instance, Vocabulary};
use self::guard::Condition;
use super::excerpts::Excerpt;
use super::expression::Node;
use super::fold::Fold;
use super::knowledge::{Promise, Relation};
use super::{Memo, trial};
use crate::decide::Checker;
use crate::driver::Options;
use crate::generalize::{Ambition, Candidate, Draft, Types};
use crate::ir::{Bits, IntOp};
use crate::rules::RuleFile;
use crate::smt::SolverCommand;
use crate::source::Source;
use crate::synthesis::cone::members;

/// A rule gets its own name once it is kept.
const NAME: &str = "mined";

const MAX_WIDTHS: usize = 3;
const MAX_SYMBOLS: usize = 5;

/// The guards that are tried for one choice of symbols.
const MAX_GUARDS: usize = 3;

/// A fold with formulas for its constants.
#[derive(Clone)]
struct Guess<'a> {
    fold: &'a Fold,
    /// The widths of the fold that are generic, the narrowest first.
    widths: Vec<u32>,
    /// What stands for each node that is a constant.
    formulas: Vec<Option<Formula>>,
    bounds: Vec<Bound>,
    guard: Vec<Condition>,
}

/// A promise about a variable.
#[derive(Clone)]
struct Bound {
    variable: usize,
    relation: Relation,
    formula: Formula,
}

/// The fold as it stands in the rule language: its pattern, and its replacement with the guard.
pub fn spell_literally(fold: &Fold) -> [String; 2] {
    spell_draft(&terms::draft(&Guess::literal(fold)), &Types::default())
}

pub fn spell_draft(draft: &Draft, types: &Types) -> [String; 2] {
    let text = Candidate { draft, types, name: NAME, ambition: Ambition::RuleFile }
        .as_declared()
        .unwrap_or_default();
    let (pattern, rest) = body(&text).split_once(" => ").unwrap_or_default();
    [pattern.trim().into(), rest.replace("\n ", "")]
}

impl<'a> Guess<'a> {
    fn literal(fold: &'a Fold) -> Self {
        let formulas = fold.both.nodes.iter().map(|node| node.constant().map(number)).collect();
        let mut guess = Self { fold, widths: Vec::new(), formulas, bounds: Vec::new(), guard: Vec::new() };
        guess.explain_bounds();
        guess
    }

    /// The guess whose widths are generic, and whose numbers follow them where they can.
    fn scaled(fold: &'a Fold) -> Option<Self> {
        let mut widths: Vec<_> = fold.both.nodes.iter().map(|node| node.width).collect();
        widths.sort_unstable();
        widths.dedup();
        // Truth values stay what they are, unless the fold is nothing but logic on them.
        let has_truth =
            |node: &Node| node.operation().is_some_and(|it| matches!(it.op, IntOp::ICmp(_) | IntOp::Select));
        if widths.len() > 1 || fold.both.nodes.iter().any(has_truth) {
            widths.retain(|&width| width > 1);
        }
        if widths.is_empty() || widths.len() > MAX_WIDTHS {
            return None;
        }
        let mut guess = Self { widths, ..Self::literal(fold) };
        guess.formulas =
            fold.both.nodes.iter().map(|node| node.constant().map(|it| guess.explain(it))).collect();
        guess.explain_bounds();
        Some(guess)
    }

    /// A symbol for each constant of the source that `is_wanted`. If `merges`, equal constants share one.
    fn with_symbols(&self, is_wanted: impl Fn(usize) -> bool, merges: bool) -> Self {
        let (mut guess, nodes) = (self.clone(), &self.fold.both.nodes);
        let constants = self.fold.source().nodes_where(|node| node.constant().is_some() && node.width > 1);
        for index in members(constants).filter(|&index| is_wanted(index)) {
            let first =
                members(constants).find(|&other| merges && nodes[other] == nodes[index]).unwrap_or(index);
            guess.formulas[index] = Some(Formula { width: nodes[index].width, kind: Form::Symbol(first) });
        }
        guess
    }

    fn symbols(&self) -> Vec<Formula> {
        let own = |(index, formula): (usize, &Option<Formula>)| {
            formula.clone().filter(|it| it.symbol() == Some(index))
        };
        self.formulas.iter().enumerate().filter_map(own).collect()
    }

    fn own_instance(&self) -> Instance {
        Instance { widths: Vec::new(), symbols: self.fold.both.nodes.iter().map(Node::constant).collect() }
    }

    fn vocabulary(&self, width: u32) -> Vocabulary {
        Vocabulary::new(width, &self.widths, &self.symbols())
    }

    /// The simplest formula that has this value in the fold.
    fn explain(&self, value: Bits) -> Formula {
        let is_generic = value.width() > 1 && self.widths.contains(&value.width());
        let formulas =
            is_generic.then(|| self.vocabulary(value.width()).equal_to(value, &self.own_instance()));
        formulas.into_iter().flatten().next().unwrap_or_else(|| number(value))
    }

    fn explain_bounds(&mut self) {
        let nodes = self.fold.both.nodes.iter().enumerate();
        let promises =
            nodes.flat_map(|(index, node)| node.promises().into_iter().flatten().map(move |it| (index, *it)));
        let bound = |(variable, promise): (usize, Promise)| {
            let (relation, value) = promise.as_bound()?;
            Some(Bound { variable, relation, formula: self.explain(value) })
        };
        self.bounds = promises.filter_map(bound).collect();
    }

    /// The guess with formulas for its new constants, once for each guard that suits the examples.
    fn completed(mut self, seed: u64) -> Vec<Self> {
        while (1..=MAX_SYMBOLS).contains(&self.symbols().len()) {
            self.explain_bounds();
            let mut sampler = Sampler::new(&self, seed);
            let Some(()) = sampler.explain_new_constants(&mut self) else { break };
            let examples = sampler.examples(&self);
            let guards = guard::learn(&self, &examples);
            // A symbol that has to have one value is written as that, which leaves more examples for the others.
            let Some((symbol, value)) =
                guards.first().into_iter().flatten().find_map(Condition::as_definition)
            else {
                let guesses = guards.into_iter().take(MAX_GUARDS).map(|guard| Self { guard, ..self.clone() });
                return guesses
                    .flat_map(|guess| guess.simplified(&examples).into_iter().chain([guess]))
                    .collect();
            };
            let uses = self.formulas.iter_mut().flatten().filter(|formula| formula.symbol() == Some(symbol));
            uses.for_each(|formula| *formula = value.clone());
        }
        Vec::new()
    }

    /// The guess with the simplest formulas for its new constants that its guard allows, if those are others.
    ///
    /// A formula is chosen before the guard is, to be right for the most constants. Under `C1 < C2`, `(C1 / C2) * C2` is 0.
    fn simplified(&self, examples: &Examples) -> Option<Self> {
        let is_allowed = |instance: &&Instance| self.guard.iter().all(|condition| condition.holds(instance));
        let (allowed, own) = (Vec::from_iter(examples.right.iter().filter(is_allowed)), self.own_instance());
        let mut guess = self.clone();
        for formula in guess.formulas.iter_mut().skip(self.fold.root + 1).flatten().filter(|it| it.size() > 0)
        {
            let Some(value) = formula.value(&own) else { continue };
            let mut simpler = self.vocabulary(formula.width).equal_to(value, &own);
            simpler.insert(0, number(value));
            let agrees = |other: &Formula| {
                allowed.iter().all(|instance| other.value(instance) == formula.value(instance))
            };
            if let Some(other) =
                simpler.into_iter().find(|other| other.size() < formula.size() && agrees(other))
            {
                *formula = other;
            }
        }
        (guess.formulas != self.formulas).then_some(guess)
    }
}

fn number(value: Bits) -> Formula {
    Formula::number(value.width(), value.signed())
}

#[derive(Clone, Copy)]
pub struct Generalizer<'a> {
    pub solver: &'a SolverCommand,
    pub solver_effort: u32,
    pub seed: u64,
    /// It has the cost model, and no rule that rewrites.
    pub bare: &'a Options,
    pub memo: &'a Memo,
}

impl Generalizer<'_> {
    /// The lines after the name of the most general rule that is proved, and that gives `fold`.
    pub fn rule_for(self, fold: &Fold) -> anyhow::Result<Option<String>> {
        let body = self.memo.answer("rule", &String::from(fold.clone()), || {
            let mut tried = Vec::new();
            for guess in self.guesses(fold) {
                let types = Types::of_integers(guess.widths.iter().copied());
                if let Some(body) = self.attempt(&terms::draft(&guess), &types, &fold.into(), &mut tried)? {
                    return Ok(Some(body));
                }
            }
            Ok(None)
        })?;
        Ok(body.filter(|body| RuleFile::read(source(body)).is_ok()))
    }

    /// The most general come first. Each is made only once those before it have failed.
    fn guesses(self, fold: &Fold) -> impl Iterator<Item = Guess<'_>> {
        let (scaled, literal, seed) = (Guess::scaled(fold), Guess::literal(fold), self.seed);
        let mut symbolic = Vec::new();
        if let Some(scaled) = &scaled {
            let value = |index: usize| fold.both.nodes[index].constant();
            let is_trivial = |index| value(index).is_some_and(|value| value.is_zero() || value.is_all_ones());
            let is_ordinary = |index: usize| matches!(&scaled.formulas[index], Some(Formula { kind: Form::Number(number), .. }) if number.unsigned_abs() > 1);
            symbolic.push(scaled.with_symbols(|index| !is_trivial(index), false));
            symbolic.push(scaled.with_symbols(is_ordinary, true));
            symbolic.dedup_by(|a, b| a.formulas == b.formulas);
        }
        let with_numbers = scaled.clone().map(|scaled| Guess { widths: scaled.widths, ..literal.clone() });
        symbolic
            .into_iter()
            .flat_map(move |guess| guess.completed(seed))
            .chain(scaled)
            .chain(with_numbers)
            .chain([literal])
    }

    /// The body of the rule that `draft` becomes, if that is right and gives `fold`.
    pub fn attempt(
        self,
        draft: &Draft,
        types: &Types,
        fold: &Excerpt,
        tried: &mut Vec<String>,
    ) -> anyhow::Result<Option<String>> {
        let candidate = Candidate { draft, types, name: NAME, ambition: Ambition::RuleFile };
        let Some(text) = candidate.as_declared().filter(|text| !tried.contains(text)) else {
            return Ok(None);
        };
        tried.push(text);
        let Ok(rules) = candidate.derive(&mut Checker::new(Some(self.solver), self.solver_effort), false)?
        else {
            return Ok(None);
        };
        let (body, mut options) = (body(&rules[0].text), self.bare.clone());
        options.rules.add_unproved(source(body))?;
        Ok(trial::rules_that_give(&[fold], &options)?[0].as_ref().map(|_| body.into()))
    }
}

/// The lines of a rule after its name.
fn body(text: &str) -> &str {
    text.split_once('\n').unwrap_or_default().1
}

fn source(body: &str) -> Source {
    Source::new(NAME, format!("format 2\nrule {NAME}:\n{body}\n"))
}
