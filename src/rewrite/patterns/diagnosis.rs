//! Asks the matcher how far it gets with a rule at a node, and what stops it.

use egg::Id;

use super::bindings::{Bindings, Matches};
use super::program::{Open, Program, Test};
use super::search::{Search, is_instance};
use crate::egraph::Graph;
use crate::ir::{Flags, FloatPredicate, IntOp, Op};
use crate::rewrite::Scope;
use crate::rules::{Rule, TermId, TermKind};

/// The furthest step of a pattern that failed.
#[derive(Clone, Copy)]
pub struct Miss {
    /// The number of steps that succeeded before it.
    pub step: usize,
    pub term: TermId,
    /// What stands in the place of `term`.
    pub value: Id,
    pub mismatch: Mismatch,
}

#[derive(Clone, Copy)]
pub enum Mismatch {
    /// It is another operation, or another constant.
    Shape,
    /// It is a compare with the first of these predicates, and the pattern has the second.
    Predicate(&'static str, &'static str),
    NoConstant,
    Type,
    /// The operation is there, but lacks these flags.
    Flags(Flags),
    /// An earlier mention of the same name has matched this other value.
    Repeat(Id),
    /// It only refines what stands there, and the pattern has a `freeze`.
    Refined,
    /// The rule is about floats, and the function is `strictfp` or does not keep subnormal numbers.
    FloatEnvironment,
    /// The whole pattern is there, but a guard, a width or a computed constant does not hold.
    Condition,
}

/// For each node that has the operation at the root of `rule`: nothing if the rule matches there, else why not.
pub fn diagnose(graph: &Graph, scope: &Scope<'_>, rule: &Rule) -> Vec<(Id, Option<Miss>)> {
    let (program, bindings, found) = (&Program::new(rule), &mut Bindings::default(), &mut Matches::default());
    let Test::Open(Open { op, .. }) = program.steps[0].test else { return Vec::new() };
    let judge = |id: Id| {
        let node = graph.node(id);
        let commuted = node.commuted();
        let mut orders =
            std::iter::once(node).chain(&commuted).filter(|node| is_instance(node, node.op(), op)).peekable();
        if orders.peek().is_none() {
            let miss =
                other_predicate(graph, rule, rule.pattern, id).filter(|miss| miss.term == rule.pattern)?;
            return Some((id, Some(miss)));
        }
        found.clear();
        let mut search = Search::new(graph, scope, rule, program, bindings, found, 1);
        search.keeps_misses = true;
        orders.for_each(|node| search.run(id, node));
        let miss = search.furthest_miss.filter(|_| search.found.all().is_empty());
        Some((id, miss.map(|miss| blame_predicate(graph, rule, id, miss))))
    };
    graph.ids().filter_map(judge).collect()
}

/// The matcher takes `icmp sgt x, 5` for `icmp slt 5, x` if the pattern has `slt`, and then fails at an operand. The user
/// is better told of the predicate.
fn blame_predicate(graph: &Graph, rule: &Rule, root: Id, miss: Miss) -> Miss {
    let is_cause = |compare: &Miss| {
        miss.term == compare.term || rule.terms[compare.term].operands().contains(&miss.term)
    };
    match other_predicate(graph, rule, rule.pattern, root).filter(is_cause) {
        Some(compare) if matches!(miss.mismatch, Mismatch::Shape | Mismatch::NoConstant) => {
            Miss { step: miss.step, ..compare }
        }
        _ => miss,
    }
}

/// The first compare at or below `id` whose operands suit those of its term as they are written, and whose predicate does not.
fn other_predicate(graph: &Graph, rule: &Rule, term: TermId, id: Id) -> Option<Miss> {
    let (node, (wanted, operands)) = (graph.node(id), operation(rule, term)?);
    let own = node.op()?;
    if own == wanted {
        let below = |args: &[Id]| {
            operands.iter().zip(args).find_map(|(&term, &id)| other_predicate(graph, rule, term, id))
        };
        return below(&node.args)
            .or_else(|| below(&node.commuted().filter(|other| other.op() == Some(own))?.args));
    }
    let mismatch = match (own, wanted) {
        (Op::Int(IntOp::ICmp(own)), Op::Int(IntOp::ICmp(wanted))) => {
            Mismatch::Predicate(own.name(), wanted.name())
        }
        (Op::FCmp(own), Op::FCmp(wanted)) => Mismatch::Predicate(own.name(), wanted.name()),
        _ => return None,
    };
    let suits = |(&term, &id): (&TermId, &Id)| {
        rule.terms[term].is_constant
            || operation(rule, term).is_none_or(|(op, _)| graph.node(id).op() == Some(op))
    };
    operands.iter().zip(&node.args).all(suits).then_some(Miss { step: 0, term, value: id, mismatch })
}

/// That of a term as a node has it. The predicate of an `fcmp` is an operand in a rule.
fn operation(rule: &Rule, term: TermId) -> Option<(Op, &[TermId])> {
    match (rule.terms[term].op()?, rule.terms[term].operands()) {
        (Op::FCmp(_), [predicate, operands @ ..]) => match rule.terms[*predicate].kind {
            TermKind::Literal(outcomes) => {
                Some((Op::FCmp(FloatPredicate::from_outcomes(outcomes as u8)), operands))
            }
            _ => None,
        },
        other => Some(other),
    }
}
