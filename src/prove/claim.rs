//! The statement that one term refines another, at fixed widths.

use cranelift_entity::{EntityRef as _, PrimaryMap};

use crate::ir::IntOp;
use crate::rules::{Guard, Rule, RuleKind, Term, TermId, TermKind, Width, WidthId, reachable};

/// Where the guards hold and the source does not trap, the target meets its demands, does not trap, and
/// gives only what the source may give. Poison stands for every value.
#[derive(Clone)]
pub struct Claim<'a> {
    pub terms: &'a PrimaryMap<TermId, Term>,
    /// The number of bits of each [`WidthId`].
    pub widths: &'a [u32],
    pub source: Side<'a>,
    pub target: Side<'a>,
    /// Constant terms, each with the number that it has to be.
    pub equations: Vec<(TermId, u32)>,
    /// Operations that may be poison for reasons that the terms do not show.
    pub loose: Vec<TermId>,
    /// Variables that stand for `undef` itself.
    pub undef: Vec<TermId>,
    /// Whether a variable may be a value that differs from use to use.
    pub variables_vary: bool,
    /// Whether the source may pick what its `freeze` gives. It may not if others use that value too.
    pub source_freezes: bool,
    /// Whether anything may follow once the source traps.
    pub trap_excuses: bool,
}

#[derive(Clone)]
pub struct Side<'a> {
    /// What a counterexample calls it.
    pub name: &'static str,
    pub result: TermId,
    /// Assumed of the source, and demanded of the target.
    pub guards: &'a [Guard],
    /// The divisions that it executes.
    pub divisions: Vec<TermId>,
}

impl<'a> Claim<'a> {
    /// All that has to hold for the matcher to apply `rule` at these widths.
    pub fn all_of(rule: &'a Rule, widths: &'a [u32]) -> Vec<Self> {
        let side = |name, result, guards| {
            let divides = |id: &TermId| {
                !rule.terms[*id].is_constant && rule.terms[*id].op().is_some_and(IntOp::is_division)
            };
            Side { name, result, guards, divisions: rule.parts(result).into_iter().filter(divides).collect() }
        };
        let equations = rule.widths.iter().filter_map(|(id, width)| match width {
            Width::Computed(term) => Some((*term, widths[id.index()])),
            _ => None,
        });
        let forward = Self {
            terms: &rule.terms,
            widths,
            source: side("the pattern", rule.pattern, &rule.guards),
            target: side("the replacement", rule.replacement, &[]),
            equations: equations.collect(),
            loose: loose_parts(rule),
            undef: Vec::new(),
            variables_vary: true,
            source_freezes: false,
            trap_excuses: rule.kind == RuleKind::Refinement,
        };
        let backward = (rule.kind == RuleKind::Equality).then(|| Self {
            source: side("the replacement", rule.replacement, &rule.guards),
            target: side("the pattern", rule.pattern, &[]),
            loose: Vec::new(),
            ..forward.clone()
        });
        [forward].into_iter().chain(backward).collect()
    }

    pub fn bits(&self, width: WidthId) -> u32 {
        self.widths[width.index()]
    }

    pub fn width(&self, term: TermId) -> u32 {
        self.bits(self.terms[term].width)
    }

    /// The same claim about variables that have one value each.
    pub fn without_undef(&self) -> Self {
        Self { variables_vary: false, ..self.clone() }
    }

    /// The terms that a side computes or asks about, operands first.
    pub fn parts(&self, side: &Side) -> Vec<TermId> {
        let roots =
            [side.result].into_iter().chain(side.divisions.iter().copied()).chain(subjects(side.guards));
        reachable(self.terms, roots, |term| !term.is_constant).into_vec()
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

/// The terms of the guards that promise something.
fn subjects(guards: &[Guard]) -> Vec<TermId> {
    let mut subjects = Vec::new();
    for guard in guards {
        guard.for_each_atom(&mut |atom, term| {
            subjects.extend((!matches!(atom, Guard::Hint(..))).then_some(term))
        });
    }
    subjects
}

/// An operation of the pattern also matches one with more flags. That only helps the pattern, except where
/// the replacement or a guard names the operation, or a `freeze` hides its poison.
fn loose_parts(rule: &Rule) -> Vec<TermId> {
    let matched = rule.parts(rule.pattern);
    let freezes = matched.iter().filter(|&&id| rule.terms[id].op() == Some(IntOp::Freeze));
    let frozen = freezes.map(|&id| rule.terms[id].operands()[0]);
    let roots = subjects(&rule.guards).into_iter().chain([rule.replacement]).chain(frozen);
    let mut parts = reachable(&rule.terms, roots, |term| !term.is_constant);
    parts.retain(|id| {
        let term = &rule.terms[*id];
        let may_gain_poison = matches!(term.kind, TermKind::Operation { op, .. } if op != IntOp::Freeze);
        may_gain_poison && !term.is_constant && matched.contains(id)
    });
    parts.into_vec()
}
