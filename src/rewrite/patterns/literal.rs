//! Asks whether a pattern is there as it is written, and takes nothing for it that only amounts to the same.

use egg::Id;

use super::bindings::{Bindings, Match, Matches};
use super::program::{Program, Role, Test};
use super::search::Search;
use crate::egraph::{Graph, Head};
use crate::rewrite::Scope;
use crate::rules::Rule;

/// The ways to swap operands that are looked at, for one that has the pattern's flags and constants.
const MAX_MATCHES: usize = 256;

pub struct LiteralMatcher<'a> {
    rule: &'a Rule,
    program: Program,
    bindings: Bindings,
    found: Matches,
}

impl<'a> LiteralMatcher<'a> {
    pub fn new(rule: &'a Rule) -> Self {
        Self { rule, program: Program::new(rule), bindings: Bindings::default(), found: Matches::default() }
    }

    /// The ways in which the pattern matches at the node `root`, with its guards. Operands may be swapped, there may be
    /// more flags and a constant may have poison lanes, but a flag or a constant that only follows from facts does not count.
    pub fn matches<'m>(&'m mut self, graph: &'m Graph, scope: &'m Scope<'m>, root: Id) -> Vec<Match<'m>> {
        let Self { rule, program, bindings, found } = self;
        let (node, commuted) = (graph.node(root), graph.node(root).commuted());
        found.clear();
        let mut search = Search::new(graph, scope, rule, program, bindings, found, MAX_MATCHES);
        std::iter::once(node).chain(&commuted).for_each(|node| search.run(root, node));
        let (rule, program, function, env) = (*rule, &*program, scope.function, scope.env);
        let is_written = |bindings: &&Bindings| {
            program.steps.iter().zip(&bindings.registers).all(|(step, &operand)| match step.test {
                Test::Open(open) => {
                    graph.node(bindings.classes[step.term]).flags.with_implied().contains(open.flags)
                }
                Test::Constant(_, Role::Operand | Role::Mask) => {
                    matches!(graph.node(operand).head, Head::Constant(_))
                }
                _ => true,
            })
        };
        let written = found.all().iter().filter(is_written);
        written.map(|bindings| Match { graph, function, env, rule, program, bindings }).collect()
    }
}
