//! Finding the matches of one rule at one node.

use egg::Id;
use smallvec::SmallVec;

use super::bindings::{Bindings, Closeness, Match, literal};
use super::diagnosis::{Mismatch, Miss};
use super::program::{Program, Step, Test};
use crate::analysis::Facts;
use crate::egraph::{Graph, Node};
use crate::ir::{Flags, IntOp, Lanes, Type};
use crate::rewrite::{Event, Scope};
use crate::rules::{Rule, TermId, TermKind, Width};

/// The nodes that a search may try for each match that it may find.
const TRIES_PER_MATCH: usize = 64;

pub struct Search<'a> {
    graph: &'a Graph,
    scope: &'a Scope<'a>,
    rule: &'a Rule,
    program: &'a Program,
    /// Those of the root. A rule is proved for one lane, so every term must have them.
    lanes: Option<Lanes>,
    bindings: &'a mut Bindings,
    pub found: &'a mut Vec<Bindings>,
    max_matches: usize,
    tries: usize,
    /// Whether nodes were left untried, because the search had found or tried as many as it may.
    pub was_cut: bool,
    pub keeps_misses: bool,
    pub furthest_miss: Option<Miss>,
}

impl<'a> Search<'a> {
    pub fn new(
        graph: &'a Graph,
        scope: &'a Scope<'a>,
        rule: &'a Rule,
        program: &'a Program,
        bindings: &'a mut Bindings,
        found: &'a mut Vec<Bindings>,
        max_matches: usize,
    ) -> Self {
        Self {
            graph,
            scope,
            rule,
            program,
            lanes: None,
            bindings,
            found,
            max_matches,
            tries: 0,
            was_cut: false,
            keeps_misses: false,
            furthest_miss: None,
        }
    }

    /// Notes, for `--why-not`, that the step `index` has failed on `value`.
    #[inline]
    fn miss(&mut self, index: usize, value: Id, mismatch: Mismatch) {
        if self.keeps_misses && self.furthest_miss.is_none_or(|furthest| furthest.step < index) {
            let term = self.program.steps.get(index).map_or(self.rule.pattern, |step| step.term);
            self.furthest_miss = Some(Miss { step: index, term, value, mismatch });
        }
    }

    pub fn run(&mut self, root: Id, node: &Node) {
        (self.lanes, self.tries) = (node.ty.lanes(), 0);
        self.bindings.prepare(self.rule, self.program);
        if let Step { term, test: Test::Open { flags, operands, .. } } = self.program.steps[0]
            && self.bind_type(term, node.ty)
        {
            self.open(0, root, node, false, (flags, operands), Closeness::Equal);
        }
        self.miss(0, root, Mismatch::Type);
    }

    /// Goes on with `node` as the operation of step `index`.
    fn open(
        &mut self,
        index: usize,
        id: Id,
        node: &Node,
        is_swapped: bool,
        (flags, operands): (Flags, usize),
        mut closeness: Closeness,
    ) {
        if flags != node.flags || node.site.is_some() {
            closeness = closeness.max(Closeness::OtherFlags);
            if !node.flags.contains(flags) && !(node.flags | self.implied_flags(node)).contains(flags) {
                return self.miss(index, id, Mismatch::Flags(flags - node.flags));
            }
        }
        self.bindings.classes[self.program.steps[index].term] = id;
        let registers = &mut self.bindings.registers[operands..operands + node.args.len()];
        registers.copy_from_slice(&node.args);
        if is_swapped {
            registers.swap(0, 1);
        }
        self.step(index + 1, closeness);
    }

    fn implied_flags(&self, node: &Node) -> Flags {
        let operands: SmallVec<[Facts; 3]> = node.args.iter().map(|&arg| *self.graph.facts(arg)).collect();
        node.int_op()
            .map_or(Flags::empty(), |op| Facts::implied_flags(op, node.ty.modelled_width(), &operands))
    }

    /// Types are bound in the order of the steps, so backtracking only has to forget the later ones.
    fn step(&mut self, index: usize, closeness: Closeness) {
        if closeness == Closeness::Refined && self.program.is_rigid {
            return self.miss(index, self.bindings.registers[index - 1], Mismatch::Refined);
        }
        let Some(&Step { term, test }) = self.program.steps.get(index) else { return self.finish(closeness) };
        let written = self.bindings.registers[index];
        let root = self.graph.find(written);
        let id = self.graph.resolve(root);
        let closeness = if id == root { closeness } else { Closeness::Refined };
        let width = self.rule.terms[term].width;
        let earlier = self.bindings.types[width];
        if self.bind_type(term, self.graph.ty(id)) {
            self.test(index, Step { term, test }, id, closeness);
            self.miss(index, id, Mismatch::Shape);
        } else {
            self.miss(index, id, Mismatch::Type);
        }
        self.bindings.types[width] = earlier;
    }

    fn test(&mut self, index: usize, Step { term, test }: Step, id: Id, closeness: Closeness) {
        let graph = self.graph;
        match test {
            Test::Open { op, flags, operands } => {
                graph.for_each_alternative(id, |alternative| {
                    let node = graph.node(alternative.node);
                    let closeness = if alternative.is_equal { closeness } else { Closeness::Refined };
                    for is_swapped in orientations(node, op) {
                        self.tries += 1;
                        self.was_cut |= self.tries >= TRIES_PER_MATCH * self.max_matches
                            || self.found.len() >= self.max_matches;
                        if !self.was_cut {
                            self.open(
                                index,
                                alternative.node,
                                node,
                                is_swapped,
                                (flags, operands),
                                closeness,
                            );
                        }
                    }
                });
            }
            Test::Bind => {
                self.bindings.classes[term] = id;
                self.step(index + 1, closeness);
            }
            Test::Repeat => self.repeat(index, term, id, closeness),
            Test::Poison => {
                if graph.constant(id).is_some_and(|constant| constant.is_poison()) {
                    self.step(index + 1, closeness);
                }
            }
            Test::Symbolic { .. } | Test::Literal(_) | Test::Computed => {
                let class = graph.class(id);
                let Some(value) = class.facts.constant() else {
                    return self.miss(index, id, Mismatch::NoConstant);
                };
                let agrees = match test {
                    Test::Literal(wanted) => literal(wanted, value.width()) == Some(value),
                    Test::Symbolic { is_first: false } => self.bindings.values[term] == Some(value),
                    Test::Symbolic { is_first: true } => {
                        self.bindings.values[term] = Some(value);
                        true
                    }
                    _ => true,
                };
                if agrees {
                    let is_literal = class.constant.is_some_and(|constant| constant.as_int().is_some());
                    self.step(index + 1, if is_literal { closeness } else { Closeness::Refined });
                }
            }
        }
    }

    /// Two mentions agree if both refine to one class, which a variable is then bound to.
    fn repeat(&mut self, index: usize, term: TermId, id: Id, closeness: Closeness) {
        let bound = self.bindings.classes[term];
        if self.graph.find(bound) == id {
            return self.step(index + 1, closeness);
        }
        if self.graph.refines_to(id, bound) {
            return self.step(index + 1, Closeness::Refined);
        }
        let plain = self.graph.plain(id);
        if matches!(self.rule.terms[term].kind, TermKind::Variable(_)) && self.graph.refines_to(bound, plain)
        {
            self.bindings.classes[term] = plain;
            self.step(index + 1, Closeness::Refined);
            self.bindings.classes[term] = bound;
        }
        self.miss(index, id, Mismatch::Repeat(bound));
    }

    #[inline(always)]
    fn bind_type(&mut self, term: TermId, ty: Type) -> bool {
        let width = self.rule.terms[term].width;
        if let Some(bound) = self.bindings.types[width] {
            return bound == ty;
        }
        self.bindings.types[width] = Some(ty);
        ty.lanes() == self.lanes
            && match self.rule.widths[width] {
                Width::AnyType => true,
                Width::Fixed(bits) => ty.int_width() == Some(bits),
                _ => ty.int_width().is_some(),
            }
    }

    fn finish(&mut self, closeness: Closeness) {
        self.bindings.closeness = closeness;
        let Self { graph, scope, rule, program, .. } = *self;
        let candidate = Match { graph, env: scope.env, rule, program, bindings: self.bindings };
        if candidate.has_computed_constants()
            && rule.guards.iter().all(|guard| candidate.holds(guard))
            && candidate.is_well_typed()
        {
            return self.found.push(self.bindings.clone());
        } else if scope.listener.is_some() && candidate.has_computed_constants() {
            scope.tell(|| Event::Refused(candidate));
        }
        self.miss(program.steps.len(), self.bindings.classes[rule.pattern], Mismatch::Condition);
    }
}

/// For each way in which `node` is an `op`, whether its operands are swapped.
fn orientations(node: &Node, op: IntOp) -> impl Iterator<Item = bool> + use<> {
    let own = node.int_op();
    let straight = (own == Some(op)).then_some(false);
    let swapped = (own.and_then(IntOp::commuted) == Some(op)).then_some(true);
    straight.into_iter().chain(swapped)
}
