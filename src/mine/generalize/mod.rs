//! Makes a rule of a fold: its constants become symbolic, and its widths generic.
//!
//! Take `(icmp eq (xor x 5) 3) => (icmp eq x 6)`. The constants of the source become `C1` and `C2`. Many
//! [`formula`]s over them give 6, but on [`examples`] with other constants at small widths only `C1 ^ C2` is right.
//! If some examples are wrong all the same, a [`guard`] is learned that tells them from the others. None of this is
//! trusted: the first draft that the solver proves is the rule, and the last resort is the fold as it stands.

mod examples;
mod formula;
mod guard;
mod spell;

use self::examples::Sampler;
use self::formula::{Form, Formula, Instance, Vocabulary};
use self::guard::Condition;
use self::spell::{Spelling, Style};
use super::expression::Node;
use super::fold::Fold;
use super::knowledge::{Promise, Relation};
use super::{Memo, trial};
use crate::decide::Checker;
use crate::driver::Options;
use crate::ir::{Bits, IntOp};
use crate::prove::{prove_rule, test_rule};
use crate::rules::{Rule, RuleFile};
use crate::smt::SolverCommand;
use crate::source::Source;
use crate::synthesis::cone::members;

const MAX_WIDTHS: usize = 3;
const MAX_SYMBOLS: usize = 5;

/// The guards that are tried for one choice of symbols.
const MAX_GUARDS: usize = 3;

/// A rule in the making.
#[derive(Clone)]
struct Draft<'a> {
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
    let Spelling { pattern, replacement, guards } = Spelling::new(&Draft::literal(fold), Style::PLAIN);
    [
        pattern,
        if guards.is_empty() { replacement } else { format!("{replacement} if {}", guards.join(" and ")) },
    ]
}

impl<'a> Draft<'a> {
    fn literal(fold: &'a Fold) -> Self {
        let formulas = fold.both.nodes.iter().map(|node| node.constant().map(number)).collect();
        let mut draft = Self { fold, widths: Vec::new(), formulas, bounds: Vec::new(), guard: Vec::new() };
        draft.explain_bounds();
        draft
    }

    /// The draft whose widths are generic, and whose numbers follow them where they can.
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
        (1..=MAX_WIDTHS).contains(&widths.len()).then_some(())?;
        let mut draft = Self { widths, ..Self::literal(fold) };
        draft.formulas =
            fold.both.nodes.iter().map(|node| node.constant().map(|it| draft.explain(it))).collect();
        draft.explain_bounds();
        Some(draft)
    }

    /// A symbol for each constant of the source that `is_wanted`. If `merges`, equal constants share one.
    fn with_symbols(&self, is_wanted: impl Fn(usize) -> bool, merges: bool) -> Self {
        let (mut draft, nodes) = (self.clone(), &self.fold.both.nodes);
        let constants = self.fold.source().nodes_where(|node| node.constant().is_some() && node.width > 1);
        for index in members(constants).filter(|&index| is_wanted(index)) {
            let first =
                members(constants).find(|&other| merges && nodes[other] == nodes[index]).unwrap_or(index);
            draft.formulas[index] = Some(Formula { width: nodes[index].width, kind: Form::Symbol(first) });
        }
        draft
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
        let bound = |(variable, promise)| match promise {
            Promise::Bound(relation, value) => {
                Some(Bound { variable, relation, formula: self.explain(value) })
            }
            Promise::NotPoison | Promise::NotUndef => None,
        };
        self.bounds = promises.filter_map(bound).collect();
    }

    /// The draft with formulas for its new constants, once for each guard that suits the examples.
    fn completed(mut self, seed: u64) -> Vec<Self> {
        while (1..=MAX_SYMBOLS).contains(&self.symbols().len()) {
            self.explain_bounds();
            let mut sampler = Sampler::new(&self, seed);
            let Some(()) = sampler.explain_new_constants(&mut self) else { break };
            let guards = guard::learn(&self, &sampler.examples(&self));
            // A symbol that has to have one value is written as that, which leaves more examples for the others.
            let Some((symbol, value)) =
                guards.first().into_iter().flatten().find_map(Condition::as_definition)
            else {
                return guards
                    .into_iter()
                    .take(MAX_GUARDS)
                    .map(|guard| Self { guard, ..self.clone() })
                    .collect();
            };
            let uses = self.formulas.iter_mut().flatten().filter(|formula| formula.symbol() == Some(symbol));
            uses.for_each(|formula| *formula = value.clone());
        }
        Vec::new()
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
            for draft in self.drafts(fold) {
                if let Some(body) = self.attempt(&draft, &mut tried)? {
                    return Ok(Some(body));
                }
            }
            Ok(None)
        })?;
        Ok(body.filter(|body| read(body).is_some()))
    }

    /// The most general come first. Each is made only once those before it have failed.
    fn drafts(self, fold: &Fold) -> impl Iterator<Item = Draft<'_>> {
        let (scaled, literal, seed) = (Draft::scaled(fold), Draft::literal(fold), self.seed);
        let mut symbolic = Vec::new();
        if let Some(scaled) = &scaled {
            let value = |index: usize| fold.both.nodes[index].constant();
            let is_trivial = |index| value(index).is_some_and(|value| value.is_zero() || value.is_all_ones());
            let is_ordinary = |index: usize| matches!(&scaled.formulas[index], Some(Formula { kind: Form::Number(number), .. }) if number.unsigned_abs() > 1);
            symbolic.push(scaled.with_symbols(|index| !is_trivial(index), false));
            symbolic.push(scaled.with_symbols(is_ordinary, true));
            symbolic.dedup_by(|a, b| a.formulas == b.formulas);
        }
        let with_numbers = scaled.clone().map(|scaled| Draft { widths: scaled.widths, ..literal.clone() });
        symbolic
            .into_iter()
            .flat_map(move |draft| draft.completed(seed))
            .chain(scaled)
            .chain(with_numbers)
            .chain([literal])
    }

    /// The body of the boldest style of `draft` that is right. The solver is asked last, and once.
    fn attempt(self, draft: &Draft<'_>, tried: &mut Vec<String>) -> anyhow::Result<Option<String>> {
        let styles = [1, 2, 3].map(|least_width| [true, false].map(|reuses| Style { least_width, reuses }));
        let mut bodies = Vec::new();
        for body in styles.into_iter().flatten().map(|style| Spelling::new(draft, style).body()) {
            if !tried.contains(&body) {
                tried.push(body.clone());
                bodies.push(body);
            }
        }
        let passes = |body: &String| read(body).is_some_and(|rule| test_rule(&rule).is_none());
        let (Some(boldest), Some(safest)) = (bodies.first(), bodies.last()) else { return Ok(None) };
        let body = match passes(boldest) {
            true => Some(boldest),
            false if bodies.len() > 1 && passes(safest) => bodies[1..].iter().find(|body| passes(body)),
            false => None,
        };
        let Some((body, rule)) = body.and_then(|body| Some((body, read(body)?))) else { return Ok(None) };
        let mut options = self.bare.clone();
        options.rules.add_unproved(source(body))?;
        let is_good = trial::rules_that_give(&[draft.fold], &options)?[0].is_some()
            && prove_rule(&rule, &mut Checker::new(Some(self.solver), self.solver_effort))?
                .status
                .is_proved();
        Ok(is_good.then(|| body.clone()))
    }
}

fn source(body: &str) -> Source {
    Source::new("a draft", format!("rule draft:\n{body}\n"))
}

fn read(body: &str) -> Option<Rule> {
    Some(RuleFile::read(source(body)).ok()?.rules.pop()?.0)
}
