//! Asks whether a pattern is there as it is written, and takes nothing for it that only amounts to the same.

use egg::Id;

use super::bindings::{Bindings, Closeness, Matches};
use super::program::{Program, Test};
use super::search::Search;
use crate::egraph::Graph;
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

    /// Whether the pattern matches at the node `root`, and its guards hold. Operands may be swapped and there may be
    /// more flags, but a flag or a constant that only follows from facts does not count.
    pub fn matches(&mut self, graph: &Graph, scope: &Scope<'_>, root: Id) -> bool {
        let Self { rule, program, bindings, found } = self;
        let (node, commuted) = (graph.node(root), graph.node(root).commuted());
        found.clear();
        let mut search = Search::new(graph, scope, rule, program, bindings, found, MAX_MATCHES);
        std::iter::once(node).chain(&commuted).for_each(|node| search.run(root, node));
        let has_flags = |bindings: &Bindings| {
            program.steps.iter().all(|step| match step.test {
                Test::Open(open) => {
                    graph.node(bindings.classes[step.term]).flags.with_implied().contains(open.flags)
                }
                _ => true,
            })
        };
        found.all().iter().any(|bindings| bindings.closeness < Closeness::Refined && has_flags(bindings))
    }
}
