//! Finds where patterns match a function as it is written.

use cranelift_entity::SecondaryMap;
use egg::Id;

use super::written::Written;
use crate::egraph::{Graph, Head, Node};
use crate::ir::{Constant, Flags, Function, InstId, IntOp, Op, Pure, Type, Value};
use crate::pairs::asks_about_variables;
use crate::prove::MatchCheck;
use crate::rewrite::{LiteralMatcher, Match};
use crate::rules::{Rule, TermId, TermKind};

/// One match of a rule.
pub struct Found {
    /// Of the terms that the pattern has matched, and of the constants of the replacement.
    pub values: SecondaryMap<TermId, Option<Value>>,
    /// Of the terms that the pattern has matched.
    pub nodes: SecondaryMap<TermId, Id>,
    /// Of the terms of the replacement.
    pub types: SecondaryMap<TermId, Option<Type>>,
    pub shared_flags: Flags,
}

/// A rule, ready for matching once that is first needed.
pub struct Matcher<'r> {
    pub rule: &'r Rule,
    prepared: Option<(LiteralMatcher<'r>, MatchCheck<'r>)>,
}

impl<'r> Matcher<'r> {
    pub fn new(rule: &'r Rule) -> Self {
        Self { rule, prepared: None }
    }

    /// The matches at `inst`, whose nodes are `roots`. Those that exchange the fewest operands near the root come first.
    pub fn matches(&mut self, written: &mut Written<'_>, inst: InstId, roots: &[Id]) -> Vec<Found> {
        let rule = self.rule;
        let Some(&root) =
            roots.iter().find(|&&root| may_start_at(rule, written.graph.node(root), &written.graph))
        else {
            return Vec::new();
        };
        let (matcher, check) =
            self.prepared.get_or_insert_with(|| (LiteralMatcher::new(rule), MatchCheck::new(rule)));
        let mut look = |written: &Written<'_>| {
            let scope = written.scope();
            let matches = matcher.matches(&written.graph, &scope, root).into_iter();
            Vec::from_iter(
                matches.filter(|matched| check.admits(matched)).filter_map(|it| Found::new(it, written)),
            )
        };
        let mut found = match asks_about_variables(rule) {
            true => written.with_facts_at(inst, rule.parts(rule.pattern).len(), &mut look),
            false => look(written),
        };
        found.sort_by_cached_key(|found| found.swaps(rule, &written.function));
        found
    }
}

fn may_start_at(rule: &Rule, node: &Node, graph: &Graph) -> bool {
    match (rule.terms[rule.pattern].op(), node.op()) {
        (Some(wanted), Some(op)) => {
            [Some(op), op.commuted()].into_iter().flatten().any(|op| op.code() == wanted.code())
        }
        (None, None) if matches!(node.head, Head::Phi(_)) => rule.terms[rule.pattern].phi_op().is_some(),
        (None, None) => rule.access(rule.pattern).is_some() && graph.access(node).is_some(),
        _ => false,
    }
}

/// The instruction that has the operands of `term`, which has matched `inst`.
pub fn holder(rule: &Rule, term: TermId, inst: InstId, function: &Function) -> InstId {
    match rule.terms[term].int_op() {
        Some(IntOp::Overflows(_)) => function[inst].operands[0].as_inst().unwrap_or(inst),
        _ => inst,
    }
}

impl Found {
    fn new(matched: Match<'_>, written: &Written<'_>) -> Option<Self> {
        let (rule, shared_flags) = (matched.rule, matched.bindings.shared_flags);
        let (values, nodes, types) = Default::default();
        let mut found = Self { values, nodes, types, shared_flags };
        let (old, new) = (rule.parts(rule.pattern), rule.parts(rule.replacement));
        for &id in old.iter().chain(&new) {
            let term = &rule.terms[id];
            found.types[id] = matched.ty(id);
            found.values[id] = match term.kind {
                TermKind::Poison => Some(Constant::poison(matched.ty(id)?).into()),
                TermKind::Null => Some(Constant::zero(matched.ty(id)?).into()),
                _ if term.is_constant => Some(matched.whole_constant(id)?.into()),
                _ if old.contains(&id) => {
                    found.nodes[id] = matched.bindings.classes[id];
                    written.value_of(found.nodes[id])
                }
                _ => None,
            };
        }
        Some(found)
    }

    pub fn inst(&self, term: TermId) -> Option<InstId> {
        self.values[term]?.as_inst()
    }

    /// The operation of `term` as the IR has it, and the terms of its operands there.
    pub fn operation<'r>(&self, rule: &'r Rule, term: TermId) -> Option<(Op, &'r [TermId])> {
        let term = &rule.terms[term];
        match (term.op()?, term.operands()) {
            (Op::FCmp(_), [predicate, operands @ ..]) => {
                let outcomes = self.values[*predicate]?.as_int()?.unsigned();
                Some((Op::FCmp(crate::ir::FloatPredicate::from_outcomes(outcomes as u8)), operands))
            }
            other => Some(other),
        }
    }

    /// For each operation of the pattern, from the root down and from left to right, whether its operands are exchanged.
    fn swaps(&self, rule: &Rule, function: &Function) -> Vec<bool> {
        let (mut swaps, mut waiting) = (Vec::new(), vec![rule.pattern]);
        let mut seen = cranelift_entity::EntitySet::new();
        while let Some(id) = waiting.pop() {
            let Some(inst) =
                self.inst(id).filter(|_| !rule.terms[id].operands().is_empty() && seen.insert(id))
            else {
                continue;
            };
            waiting.extend(rule.terms[id].operands().iter().rev());
            let written = function[holder(rule, id, inst, function)].as_pure();
            if let (Some((op, terms)), Some(Pure { op: own, operands, .. })) =
                (self.operation(rule, id), written)
            {
                let is_elsewhere = |(&term, &operand): (&TermId, &Value)| {
                    !rule.terms[term].is_constant && self.values[term] != Some(operand)
                };
                swaps.push(
                    (op != own && op.commuted() == Some(own)) || terms.iter().zip(operands).any(is_elsewhere),
                );
            }
        }
        swaps
    }
}
