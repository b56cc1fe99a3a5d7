//! Asks the matcher how far it gets with a rule at a node, and what stops it.

use egg::Id;

use super::bindings::{Bindings, Matches};
use super::program::{Open, Program, Test};
use super::search::{Search, is_instance};
use crate::egraph::Graph;
use crate::ir::Flags;
use crate::rewrite::Scope;
use crate::rules::{Rule, TermId};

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
        orders.peek()?;
        found.clear();
        let mut search = Search::new(graph, scope, rule, program, bindings, found, 1);
        search.keeps_misses = true;
        orders.for_each(|node| search.run(id, node));
        Some((id, search.furthest_miss.filter(|_| search.found.all().is_empty())))
    };
    graph.ids().filter_map(judge).collect()
}
