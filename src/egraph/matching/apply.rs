//! Building the replacement of each rule that matches a node.

use cranelift_entity::EntityRef;
use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::bindings::{Bindings, Closeness, Match};
use super::index::{Candidate, shapes_of};
use super::program::{Program, Test};
use super::search::Search;
use crate::egraph::graph::Relation;
use crate::egraph::node::Node;
use crate::egraph::saturator::Saturator;
use crate::ir::{Constant, InstId, IntOp};
use crate::observer::Event;
use crate::rules::{Rule, RuleKind, TermId, TermKind};

/// Buffers that one visit leaves for the next.
#[derive(Default)]
pub struct Scratch {
    candidates: Vec<Candidate>,
    bindings: Bindings,
    found: Vec<Bindings>,
}

struct Replacement<'a> {
    rule: &'a Rule,
    program: &'a Program,
    bindings: &'a Bindings,
    /// The class of each term that is built already.
    built: SmallVec<[Option<Id>; 32]>,
    /// Whether what is built may be only a refinement of what the rule says.
    is_refined: bool,
}

impl Saturator<'_> {
    pub(in crate::egraph) fn apply_rules(&mut self, id: Id, node: &Node) {
        let Some(op) = node.int_op() else { return };
        let mut shapes = [0; 3];
        shapes.iter_mut().zip(&node.args).for_each(|(shapes, &arg)| *shapes = shapes_of(&self.graph, arg));
        let mut scratch = std::mem::take(&mut self.scratch);
        self.context.index.candidates(op, shapes, &mut scratch.candidates);
        for candidate in scratch.candidates.drain(..) {
            let rule = &self.context.options.rules.rules()[candidate.rule as usize];
            let program = self.context.index.program(candidate.rule, rule);
            let attempt = self.begin_attempt();
            let (bindings, found) = (&mut scratch.bindings, &mut scratch.found);
            let (graph, context, lanes) = (&self.graph, self.context, node.ty.lanes());
            Search { graph, context, rule, program, lanes, bindings, found, tries: 0 }.run(
                id,
                node,
                candidate.is_swapped,
            );
            if found.is_empty() {
                self.end_attempt(attempt, program.name);
                continue;
            }
            for bindings in found.drain(..) {
                self.apply(Replacement {
                    rule,
                    program,
                    bindings: &bindings,
                    built: smallvec![None; rule.terms.len()],
                    is_refined: false,
                });
            }
            self.end_attempt(attempt, program.name);
            if self.is_replaced() || !self.can_afford(0) {
                break;
            }
        }
        self.scratch = scratch;
    }

    fn apply(&mut self, mut replacement: Replacement<'_>) {
        let Replacement { rule, program, bindings, .. } = replacement;
        let Some(result) = self.build(&mut replacement, rule.replacement) else { return };
        let is_new_operation = matches!(rule.terms[rule.replacement].kind, TermKind::Operation { .. })
            && !program.opened.contains(rule.replacement);
        let is_equal = rule.kind == RuleKind::Equality
            && bindings.closeness == Closeness::Equal
            && !replacement.is_refined;
        let relation = match (is_new_operation, is_equal) {
            (false, _) => Relation::Replaces,
            (true, true) => Relation::Equal,
            (true, false) => Relation::Refines,
        };
        let (graph, context) = (&self.graph, self.context);
        context.observe(|| Event::Applying(Match { graph, context, rule, program, bindings }));
        self.relate(program.name, result, relation);
    }

    fn build(&mut self, replacement: &mut Replacement<'_>, term: TermId) -> Option<Id> {
        if let Some(id) = replacement.built[term.index()] {
            return Some(id);
        }
        let Replacement { rule, program, bindings, .. } = *replacement;
        let matched = Match { graph: &self.graph, context: self.context, rule, program, bindings };
        let ty = matched.ty(term)?;
        let id = match &rule.terms[term].kind {
            TermKind::Poison => self.add_constant(Constant::poison(ty)),
            _ if rule.terms[term].is_constant => self.add_bits(ty, matched.constant(term)?),
            TermKind::Operation { op, flags, operands } if !can_reuse(matched, term) => {
                let args: SmallVec<[Id; 3]> = operands
                    .iter()
                    .map(|&operand| self.build(replacement, operand))
                    .collect::<Option<_>>()?;
                let mut node = Node::int(*op, ty, &args).with_flags(*flags);
                if *op == IntOp::Freeze {
                    node.site = Some(self.site);
                } else if self.may_trap(&node) {
                    node.site = Some(self.last_division(replacement)?);
                }
                replacement.is_refined |= node.site.is_some() || *op == IntOp::AnyExt;
                let added = self.add(node);
                let resolved = self.graph.resolve(added);
                replacement.is_refined |= resolved != added;
                resolved
            }
            _ => bindings.classes[term],
        };
        replacement.built[term.index()] = Some(id);
        Some(id)
    }

    /// Whether `node` is a division that is not safe on all operands.
    pub(in crate::egraph) fn may_trap(&self, node: &Node) -> bool {
        let Some(op) = node.int_op().filter(|op| op.is_division()) else { return false };
        let divisor = self.graph.constant(node.args[1]).and_then(Constant::as_int);
        divisor.is_none_or(|divisor| {
            divisor.is_zero() || (divisor.is_all_ones() && matches!(op, IntOp::SDiv | IntOp::SRem))
        })
    }

    /// Where all divisions of the pattern have been done. A rule is proved not to trap unless they do.
    fn last_division(&self, Replacement { program, bindings, .. }: &Replacement<'_>) -> Option<InstId> {
        let nodes = program.opened.iter().map(|term| self.graph.node(bindings.classes[term]));
        let sites = nodes.filter(|node| !node.is_freeze()).filter_map(|node| node.site);
        let site = sites.max_by_key(|&site| self.division_order[site])?;
        // The new division stands there, so all that the rule names must be there already.
        let mut variables = program
            .steps
            .iter()
            .filter(|step| matches!(step.test, Test::Bind))
            .map(|step| bindings.classes[step.term]);
        variables
            .all(|class| {
                usize::from(class) < self.division_order[site] || self.graph.constant(class).is_some()
            })
            .then_some(site)
    }
}

/// Whether the matched node can be used where the replacement names an operation of the pattern.
/// A rule is proved for one that is poison more often, but not for one with more `undef` in it.
fn can_reuse(matched: Match<'_>, term: TermId) -> bool {
    matched.program.opened.contains(term)
        && (matched.bindings.closeness < Closeness::Refined
            || matched.graph.facts(matched.bindings.classes[term]).is_not_undef())
}
