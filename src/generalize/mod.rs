//! Makes rules of a fold, which a pair states or the miner has found: finds the `noundef`s that it needs, and the
//! types at which it holds.

mod draft;
mod reach;
mod spell;
mod terms;
mod types;

use std::fmt;
use std::iter::repeat;

pub use self::draft::{Draft, Object};
use self::reach::Reach;
pub use self::spell::{Promise, Style, spell};
pub use self::terms::{Action, Kind, TermId, Terms};
pub use self::types::Types;
use crate::decide::{Checker, Effort, Judgement};
use crate::ir::{Bits, FloatKind};
use crate::prove::Typing;
use crate::prove::test;
use crate::prove::{Proof, test_rule};
use crate::rules::{Rule, RuleFile};
use crate::source::Source;

/// The widths that programs mostly have.
const USUAL: &[u32] = &[1, 8, 16, 32, 64, 128];

/// What is tried besides those and its own, for a rule with two widths.
const UNUSUAL: &[u32] = &[2, 4, 24, 48];

/// A rule with one width is tried at each up to this.
const MAX_UNUSUAL: u32 = 64;

/// A rule that times out at 64 bits is often proved up to this width.
const EASY_WIDTH: u32 = 32;

/// More than this would make too long a guard.
const MAX_COMBINATIONS: usize = 200;

/// A solver can get lost in a multiplier on its way to a plain counterexample, so more inputs are tried then.
const TRIES_AFTER_TIMEOUT: u32 = 2048;

/// How far a rule is taken beyond its pair.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ambition {
    /// Its own types, even if it is wrong there.
    Trusting,
    UsualWidths,
    AllWidths,
    /// Into a file that `prove` accepts, with no list of widths for a guard.
    RuleFile,
}

/// Why a fold cannot be a rule.
#[derive(Debug)]
pub struct Obstacle(pub String);

pub type Attempt<T> = Result<T, Obstacle>;

pub fn obstacle<T>(reason: impl Into<String>) -> Attempt<T> {
    Err(Obstacle(reason.into()))
}

/// A rule in the rule language, and what its author should know.
pub struct Derived {
    pub text: String,
    notes: Vec<String>,
}

impl fmt::Display for Derived {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "    {}", self.text.replace('\n', "\n    "))?;
        self.notes.iter().try_for_each(|note| write!(f, "\n  {note}"))
    }
}

#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub draft: &'a Draft,
    pub types: &'a Types,
    pub name: &'a str,
    pub ambition: Ambition,
}

impl Candidate<'_> {
    fn text(self, style: &Style, widths: Option<String>) -> Attempt<String> {
        spell(self.draft, self.types, self.name, style, widths)
            .ok_or_else(|| Obstacle("it is too large".into()))
    }

    fn read(self, text: String) -> Attempt<Rule> {
        let file = RuleFile::read(Source::new(self.name, text));
        Ok(file.map_err(|mistake| Obstacle(mistake.cause().into()))?.rules.remove(0).0)
    }

    /// The rule with no guard on its widths, and the types at which the pair is written.
    fn rule(self, style: &Style) -> Attempt<(Rule, Typing)> {
        let rule = self.read(self.text(style, None)?)?;
        let typing = self.at(&rule, &self.own_row(), self.types.only_float());
        Ok((rule, typing.ok_or_else(|| Obstacle("its types cannot be written in a rule".into()))?))
    }

    fn own_row(self) -> Vec<u32> {
        self.types.widths.keys().copied().collect()
    }

    fn own_reach(self) -> Reach {
        Reach { proved: vec![self.own_row()], ..Reach::default() }
    }

    fn at(self, rule: &Rule, row: &[u32], float: Option<FloatKind>) -> Option<Typing> {
        let parameters = Proof::exact(rule).parameters();
        let values = parameters.list.iter().map(|&parameter| self.types.value(rule, parameter, row, float));
        parameters.complete(&values.collect::<Option<Vec<_>>>()?)
    }

    /// The style with the promises that the pair itself makes.
    fn declared(self) -> Style {
        Style {
            reuses: true,
            promises: self.promises(|id| self.draft.noundef.contains(&id)),
            ..Style::default()
        }
    }

    /// The rule as the fold states it, for all widths. None if it is too large.
    pub fn as_declared(self) -> Option<String> {
        self.text(&self.declared(), None).ok()
    }

    pub fn on_trust(self) -> Attempt<Derived> {
        self.rule(&self.declared())?;
        self.finish(&self.declared(), &self.own_reach(), Vec::new())
    }

    /// `may_gain` says whether the rule may ask for more `noundef` than the pair declares.
    pub fn derive(self, checker: &mut Checker, may_gain: bool) -> anyhow::Result<Attempt<Vec<Derived>>> {
        let style = match self.find_style(&self.declared(), checker, may_gain)? {
            Ok(style) => style,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        let notes = self.notes(&style);
        if self.ambition == Ambition::RuleFile {
            return Ok(self.for_a_file(&style, checker)?.map(|text| vec![Derived { text, notes }]));
        } else if !checker.has_solver() {
            return Ok(self.finish(&style, &self.own_reach(), notes).map(|rule| vec![rule]));
        } else if self.types.is_exact {
            let reach = self.reach(&style, checker)?;
            let general = Style { takes_any_float: true, ..style.clone() };
            let is_general = !reach.proved.is_empty() && self.holds_for_any_float(&general, checker)?;
            return Ok(self
                .finish(if is_general { &general } else { &style }, &reach, notes)
                .map(|rule| vec![rule]));
        }
        let scaled = Style { scales: true, ..style.clone() };
        let literally = self.reach(&style, checker)?;
        let has_scale = self.text(&scaled, None).ok() != self.text(&style, None).ok();
        let to_scale = if has_scale { self.reach(&scaled, checker)? } else { Reach::default() };
        let goes_further = |reach: &Reach| reach.proved.iter().any(|row| *row != self.own_row());
        let name = format!("{}-scaled", self.name);
        Ok(match (goes_further(&literally), goes_further(&to_scale)) {
            (_, false) => vec![self.finish(&style, &literally, notes)],
            (false, true) => vec![self.finish(&scaled, &to_scale, notes)],
            (true, true) => vec![
                self.finish(&style, &literally, notes),
                Candidate { name: &name, ..self }.finish(&scaled, &to_scale, Vec::new()),
            ],
        }
        .into_iter()
        .collect())
    }

    /// The rule for all widths, or all but the narrowest. If the solver does not finish that, for fewer.
    fn for_a_file(self, style: &Style, checker: &Checker) -> anyhow::Result<Attempt<String>> {
        let names: Vec<_> = self.types.widths.values().cloned().collect();
        let written = |style: &Style, guards: &Vec<String>| {
            let text = self.text(style, (!guards.is_empty()).then(|| guards.join(" and "))).ok()?;
            Some((self.read(text.clone()).ok()?, text))
        };
        let lower_bounds =
            names.iter().take(1).flat_map(|name| [2, 3].map(|least| vec![format!("{name} >= {least}")]));
        // Where the solver has timed out at the fold's own widths, `style` may ask for too little.
        let styles = [style.clone(), self.declared(), Style { reuses: false, ..self.declared() }];
        let mut all =
            [Vec::new()].into_iter().chain(lower_bounds).flat_map(|it| styles.iter().zip(repeat(it)));
        let Some((style, general)) = all.find(|(style, guards)| {
            written(style, guards).is_some_and(|(rule, _)| test_rule(&rule).is_none())
        }) else {
            return Ok(obstacle("it is wrong at other widths"));
        };
        let mut choices = vec![general.clone()];
        if let Some((&widest, name)) = self.types.widths.last_key_value() {
            if widest <= EASY_WIDTH {
                choices.push([general, vec![format!("{name} <= {EASY_WIDTH}")]].concat());
            }
            choices.push(vec![self.own_reach().guard(&names)]);
        }
        for (rule, text) in choices.iter().filter_map(|guards| written(style, guards)) {
            match Proof::exact(&rule).judge_everywhere(&mut checker.afresh())? {
                Judgement::Proved => return Ok(Ok(text)),
                Judgement::Unfinished => {}
                Judgement::Refuted(_) | Judgement::Unmodelled(_) => break,
            }
        }
        Ok(obstacle("the solver does not prove it"))
    }

    fn holds_for_any_float(self, style: &Style, checker: &mut Checker) -> anyhow::Result<bool> {
        let (Some(own), Ok((rule, _))) = (self.types.only_float(), self.rule(style)) else {
            return Ok(false);
        };
        for kind in FloatKind::MODELLED.into_iter().filter(|&kind| kind != own) {
            let Some(typing) = self.at(&rule, &[], Some(kind)) else { continue };
            if !matches!(judge(&rule, &typing, checker, Effort::Usual)?, Judgement::Proved) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `noundef` for those that `wanted` accepts, of the variables and the operations that guards ask about.
    /// Whether null is invalid is asked of a pointer in any case, since it mostly is.
    fn promises(self, wanted: impl Fn(TermId) -> bool) -> Vec<(TermId, Promise)> {
        let (draft, terms) = (self.draft, &self.draft.terms);
        let asked: Vec<_> = draft.guards.iter().flat_map(|&guard| terms.parts(guard)).collect();
        let recurrences = draft.recurrence_variables(draft.pattern);
        // Terms are numbered as a walk through the function meets them, so these come before the loop.
        let invariants = draft.matched().into_iter().filter(|&id| {
            recurrences.iter().min().is_some_and(|&first| id < first)
                && terms[id].is_variable()
                && !draft.is_constant(id)
        });
        let subjects = draft.matched().into_iter().filter(|&id| {
            let is_asked = asked.contains(&id) && terms[id].action().is_some();
            (terms[id].is_variable() || is_asked)
                && !draft.is_constant(id)
                && !terms[id].ty.is_void()
                && !recurrences.contains(&id)
                && wanted(id)
        });
        let is_pointer = |id: &TermId| {
            self.types.is_exact
                && terms[*id].action().is_some() | terms[*id].is_variable()
                && terms[*id].ty.address_space() == Some(0)
        };
        let null = draft.matched().into_iter().find(is_pointer).map(|id| (id, Promise::NullIsInvalid));
        subjects
            .flat_map(|id| [(id, Promise::NotPoison), (id, Promise::NotUndef)])
            .chain(invariants.map(|id| (id, Promise::Invariant)))
            .chain(null)
            .chain(self.promises_of_objects())
            .collect()
    }

    /// What is known of the objects that the pattern's pointers point into.
    fn promises_of_objects(self) -> Vec<(TermId, Promise)> {
        let (matched, mut promises) = (self.draft.matched(), Vec::new());
        let objects =
            self.draft.objects.iter().filter(|it| self.types.is_exact && matched.contains(&it.pointer));
        for (index, object) in objects.clone().enumerate() {
            promises
                .extend((object.size > 0).then_some((object.pointer, Promise::Dereferenceable(object.size))));
            let others = objects.clone().take(index).filter(|other| object.is_alloca && other.is_alloca);
            promises.extend(others.map(|other| (other.pointer, Promise::DistinctFrom(object.pointer))));
        }
        promises
    }

    /// The style with the fewest promises that nothing refutes at the pair's own types.
    fn find_style(
        self,
        declared: &Style,
        checker: &mut Checker,
        may_gain: bool,
    ) -> anyhow::Result<Attempt<Style>> {
        let has_solver = checker.has_solver();
        let mut refute = |style: &Style| -> anyhow::Result<Option<String>> {
            Ok(match self.rule(style) {
                Ok((rule, typing)) => match judge(&rule, &typing, checker, Effort::Usual)? {
                    Judgement::Refuted(found) => Some(format!(
                        "a rule knows less than the pair does, so that\n    {}\n  fails for\n{}",
                        self.text(style, None).unwrap_or_default().replace('\n', "\n    "),
                        found.facts()
                    )),
                    Judgement::Unmodelled(cause) => Some(format!("the prover does not model {cause}")),
                    Judgement::Proved | Judgement::Unfinished => None,
                },
                Err(Obstacle(reason)) => Some(reason),
            })
        };
        let (defined, mut failure) =
            (if may_gain { self.promises(|_| true) } else { declared.promises.clone() }, String::new());
        for reuses in [!may_gain, may_gain] {
            let mut style = Style { reuses, promises: defined.clone(), ..Style::default() };
            if let Some(reason) = refute(&style)? {
                failure = reason;
                continue;
            }
            // What the pair declares goes last, and only on a solver's word.
            let (kept, gained): (Vec<_>, Vec<_>) =
                defined.iter().rev().partition(|it| declared.promises.contains(it));
            for promise in gained.into_iter().chain(kept.into_iter().filter(|_| has_solver)) {
                let mut fewer = style.clone();
                fewer.promises.retain(|other| *other != promise);
                if refute(&fewer)?.is_none() {
                    style = fewer;
                }
            }
            return Ok(Ok(style));
        }
        Ok(obstacle(failure))
    }

    fn notes(self, style: &Style) -> Vec<String> {
        let draft = self.draft;
        let note = |id: TermId| {
            let name = draft.terms.names[id].map_or("an operation".into(), |name| format!("%{name}"));
            let needs = |what| style.promises.contains(&(id, what));
            let danger = match (needs(Promise::NotPoison), needs(Promise::NotUndef)) {
                (true, true) => Some("poison or undef"),
                (true, false) => Some("poison"),
                (false, true) => Some("undef, even in part"),
                (false, false) => None,
            };
            match (danger, draft.noundef.contains(&id)) {
                (Some(danger), false) => {
                    Some(format!("{name} gains noundef: the rule is wrong where it is {danger}"))
                }
                (None, true) if !draft.is_constant(id) => {
                    Some(format!("the noundef on {name} is not needed"))
                }
                _ => None,
            }
        };
        draft.matched().into_iter().filter_map(note).collect()
    }

    fn reach(self, style: &Style, checker: &mut Checker) -> anyhow::Result<Reach> {
        let Ok((rule, _)) = self.rule(style) else { return Ok(Reach::default()) };
        let (own, mut reach) = (self.own_row(), Reach::default());
        let mut pool = match own.len() {
            1 | 2 if self.ambition != Ambition::AllWidths => [USUAL, &own].concat(),
            1 => [USUAL, &Vec::from_iter(1..=MAX_UNUSUAL), &own].concat(),
            2 => [USUAL, UNUSUAL, &own].concat(),
            3 => [USUAL, &own].concat(),
            _ => own.clone(),
        };
        pool.sort();
        pool.dedup();
        let rows = own.iter().take(3).fold(vec![Vec::new()], |rows, _| {
            rows.iter().flat_map(|row| pool.iter().map(|&width| [&row[..], &[width]].concat())).collect()
        });
        let mut rows: Vec<Vec<u32>> = if own.len() > 3 { vec![own.clone()] } else { rows };
        let is_usual = |row: &Vec<u32>| row.iter().all(|width| USUAL.contains(width));
        rows.sort_by_key(|row| (*row != own, !is_usual(row), row.iter().copied().max()));
        for row in rows {
            let is_hopeless =
                reach.timed_out.iter().any(|easier| easier.iter().zip(&row).all(|(a, b)| a <= b));
            let typing = self.at(&rule, &row, self.types.only_float());
            let Some(typing) = typing.filter(|typing| Proof::exact(&rule).may_apply(typing)) else {
                continue;
            };
            if is_hopeless || reach.proved.len() == MAX_COMBINATIONS {
                reach.excluded.push(row);
                continue;
            }
            let effort = match () {
                () if row == own => Effort::High,
                () if is_usual(&row) && !row.contains(&Bits::MAX_WIDTH) => Effort::Raised,
                () if is_usual(&row) => Effort::Usual,
                () => Effort::Slight,
            };
            match judge(&rule, &typing, checker, effort)? {
                Judgement::Proved => reach.proved.push(row),
                Judgement::Unfinished | Judgement::Unmodelled(_) => reach.timed_out.push(row),
                Judgement::Refuted(_) => reach.excluded.push(row),
            }
        }
        reach.excluded.extend_from_slice(&reach.timed_out);
        reach.proved.sort();
        reach.timed_out.sort();
        Ok(reach)
    }

    fn finish(self, style: &Style, reach: &Reach, mut notes: Vec<String>) -> Attempt<Derived> {
        let names: Vec<_> = self.types.widths.values().cloned().collect();
        if reach.proved.is_empty() {
            return obstacle("the solver proves it at no type at which it applies");
        } else if !reach.timed_out.is_empty() {
            let spell = |row: &Vec<u32>| row.iter().map(u32::to_string).collect::<Vec<_>>().join("/");
            let rows: Vec<_> = reach.timed_out.iter().map(spell).collect();
            notes.push(format!(
                "it does not fire where the solver timed out: {} = {}",
                names.join("/"),
                rows.join(" ")
            ));
        }
        let text = self.text(style, (!names.is_empty()).then(|| reach.guard(&names)))?;
        // The guard keeps to the widths that were checked, but a value of any type has been only a byte so far.
        if self.ambition != Ambition::Trusting && test_rule(&self.read(text.clone())?).is_some() {
            return obstacle("it does not pass the tests at other types");
        }
        Ok(Derived { text, notes })
    }
}

/// Judges a rule strictly, and if that fails, with what its fast-math flags allow.
fn judge(rule: &Rule, typing: &Typing, checker: &mut Checker, effort: Effort) -> anyhow::Result<Judgement> {
    let judge = |proof: Proof| {
        let judgement = match proof.beyond_licence(typing) {
            Some(fault) => fault,
            None => proof.judge_at(typing, checker, effort)?,
        };
        let is_open = matches!(judgement, Judgement::Unfinished) && checker.has_solver();
        let claims = if is_open { proof.claims(typing) } else { Vec::new() };
        Ok(claims.iter().find_map(|claim| test(claim, TRIES_AFTER_TIMEOUT)).unwrap_or(judgement))
    };
    Proof::strict_or_licensed(rule, judge, |judged| !matches!(judged, Ok(Judgement::Proved) | Err(_)))
}
