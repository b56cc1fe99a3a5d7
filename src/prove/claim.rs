//! The statement that one side of a rule refines the other, at fixed types.

use std::borrow::Cow;

use super::induction::Statement;
use super::terms::critical_operands;
use super::typing::Typing;
use crate::encode::{Flagged, Licence};
use crate::ir::{Flags, IntOp, Type};
use crate::rules::{
    Guard, Operator, PhiOp, Rule, RuleKind, ScalarType, Shape, Term, TermId, TermKind, Width, reachable,
};

/// Where the guards hold and the source does not trap, the target does not trap, and gives only what the source
/// may give. Poison stands for every value.
#[derive(Clone)]
pub struct Claim<'a> {
    pub written: &'a Rule,
    /// The written rule, or what that is in this case.
    pub rule: Cow<'a, Rule>,
    pub case: Case,
    /// What is known to hold, for every value that its target may give.
    pub hypotheses: Vec<Statement>,
    pub typing: &'a Typing,
    pub licence: Licence,
    pub source: Side,
    pub target: Side,
    /// Operations that may have flags that the terms do not show.
    pub loose: Vec<TermId>,
    /// An operation of the source that has another user.
    pub seen: Option<TermId>,
    /// Whether a variable may be a value that differs from use to use.
    pub variables_vary: bool,
    /// Whether it is an equality read from right to left.
    pub is_backward: bool,
}

/// The runs that a claim is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    All,
    /// Those that come to the rule's joins by this edge.
    Edge(usize),
    /// Those that have gone round the rule's loop so many times.
    Turn(u32),
    /// Those that have gone round once more since the hypotheses held.
    Step,
}

#[derive(Clone)]
pub struct Side {
    /// What a counterexample calls it.
    pub name: &'static str,
    pub result: TermId,
    /// The divisions, loads and stores that it executes.
    pub trapping: Vec<TermId>,
}

impl<'a> Claim<'a> {
    /// All that has to hold for the matcher to apply `rule` at these types.
    pub fn all_of(rule: &'a Rule, typing: &'a Typing, licence: Licence) -> Vec<Self> {
        let forward = Self::forward(rule, Cow::Borrowed(rule), typing, licence);
        if let Some(kind @ (PhiOp::Join | PhiOp::Recurrence)) = rule.phi_kind() {
            return forward.cases(kind);
        }
        let backward = (rule.kind == RuleKind::Equality).then(|| Self {
            source: forward.target.clone(),
            target: forward.source.clone(),
            loose: Vec::new(),
            is_backward: true,
            ..forward.clone()
        });
        [forward].into_iter().chain(backward).collect()
    }

    /// That the replacement of `rule` refines its pattern.
    pub(super) fn forward(
        written: &'a Rule,
        rule: Cow<'a, Rule>,
        typing: &'a Typing,
        licence: Licence,
    ) -> Self {
        let side = |name, result| {
            let may_trap =
                |id: &TermId| !rule.terms[*id].is_constant && !critical_operands(&rule, *id).is_empty();
            Side { name, result, trapping: rule.parts(result).into_iter().filter(may_trap).collect() }
        };
        Self {
            source: side("the pattern", rule.pattern),
            target: side("the replacement", rule.replacement),
            loose: loose_parts(&rule),
            written,
            rule,
            case: Case::All,
            hypotheses: Vec::new(),
            typing,
            licence,
            seen: None,
            variables_vary: true,
            is_backward: false,
        }
    }

    pub fn type_of(&self, term: TermId) -> Type {
        self.typing.type_of(&self.rule, term)
    }

    /// The flags that `...` may or may not stand for. Over the reals a flag decides what is modelled at all, so there
    /// it stands for none, and each of the rule's [`Rule::flag_instances`] has claims of its own.
    pub fn open_flags(&self) -> Flags {
        if self.licence == Licence::Algebra { Flags::empty() } else { self.rule.shareable_flags() }
    }

    /// Whether anything may follow once the source traps.
    pub fn trap_excuses(&self) -> bool {
        self.rule.kind == RuleKind::Refinement
    }

    /// The constant terms that give a width or a length, each with the number that it has to be.
    pub fn equations(&self) -> Vec<(TermId, u32)> {
        let widths = self.rule.types.iter().filter_map(|(id, ty)| match *ty {
            ScalarType::Int(Width::Computed(term)) => Some((term, self.typing.bits(id)?)),
            _ => None,
        });
        let lengths = self.rule.shapes.iter().filter_map(|(id, shape)| match *shape {
            Shape::Computed(term) if !self.rule.is_lanewise() => Some((term, self.typing.length(id)?)),
            _ => None,
        });
        widths.chain(lengths).collect()
    }

    /// The same claim about variables that have one value each.
    pub fn without_undef(&self) -> Self {
        Self { variables_vary: false, ..self.clone() }
    }

    /// The `freeze`s that the source or a guard has, and then those of the target.
    pub fn freezes(&self) -> [Vec<TermId>; 2] {
        let is_freeze = |id: &TermId| {
            self.rule.terms[*id].int_op() == Some(IntOp::Freeze) && !self.rule.terms[*id].is_constant
        };
        let asked = [self.source.result].into_iter().chain(self.rule.guards.iter().flat_map(Guard::subjects));
        let parts = [
            reachable(&self.rule.terms, asked, |term| !term.is_constant),
            self.rule.parts(self.target.result),
        ];
        parts.map(|parts| parts.into_iter().filter(is_freeze).collect())
    }
}

/// The rule for values that are neither `undef` nor poison, which is what `--assume-noundef` asks about.
pub fn with_noundef(rule: &Rule) -> Rule {
    let is_variable = |id: &TermId| matches!(rule.terms[*id].kind, TermKind::Variable(_));
    let variables = rule.terms.keys().filter(is_variable);
    let mut guarded = rule.clone();
    guarded.guards.extend(variables.flat_map(|id| [Guard::NotPoison(id), Guard::NotUndef(id)]));
    guarded
}

/// The operations under `root`, apart from constants and those under `except`.
pub fn operations_under(rule: &Rule, root: TermId, except: Option<TermId>) -> Vec<Flagged> {
    let old = except.map(|term| rule.parts(term)).unwrap_or_default();
    let operation = |id: TermId| match &rule.terms[id] {
        term @ &Term { kind: TermKind::Operation { flags, .. }, is_constant: false, .. } => {
            Some(Flagged { op: term.op(), flags, is_root: id == root, only_feeds_root: true })
        }
        _ => None,
    };
    rule.parts(root).into_iter().filter(|id| !old.contains(id)).filter_map(operation).collect()
}

/// An operation of the pattern also matches one with more flags. That only helps the pattern, except where
/// the replacement or a guard names the operation, or a `freeze` hides its poison.
fn loose_parts(rule: &Rule) -> Vec<TermId> {
    let matched = rule.parts(rule.pattern);
    let freezes = matched.iter().filter(|&&id| rule.terms[id].int_op() == Some(IntOp::Freeze));
    let frozen = freezes.map(|&id| rule.terms[id].operands()[0]);
    let roots = rule.guards.iter().flat_map(Guard::subjects).chain([rule.replacement]).chain(frozen);
    let mut parts = reachable(&rule.terms, roots, |term| !term.is_constant);
    parts.retain(|id| may_gain_poison(&rule.terms[*id]) && matched.contains(id));
    parts.into_vec()
}

pub(super) fn may_gain_poison(term: &Term) -> bool {
    !term.is_constant && term.operator().is_some_and(|op| op != IntOp::Freeze.into() && op != Operator::Store)
}
