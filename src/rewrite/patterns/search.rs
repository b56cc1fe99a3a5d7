//! Finding the matches of one rule at one node.

use egg::Id;

use super::accesses;
use super::bindings::{Bindings, Closeness, Match, Matches};
use super::constants::{MAX_LANES, Value};
use super::diagnosis::{Mismatch, Miss};
use super::program::{Open, Program, Role, Step, Test, Wanted};
use crate::egraph::{Graph, Node};
use crate::ir::{ConstantKind, Flags, IntOp, Op, Type, TypeKind};
use crate::rewrite::{Event, Scope};
use crate::rules::{Operator, Rule, ScalarType, Shape, TermId, TermKind, Width};

/// The nodes that a search may try for each match that it may find.
const TRIES_PER_MATCH: usize = 64;

pub struct Search<'a> {
    graph: &'a Graph,
    scope: &'a Scope<'a>,
    rule: &'a Rule,
    program: &'a Program,
    bindings: &'a mut Bindings,
    pub found: &'a mut Matches,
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
        found: &'a mut Matches,
        max_matches: usize,
    ) -> Self {
        Self {
            graph,
            scope,
            rule,
            program,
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
        if self.program.has_floats && !self.graph.has_default_floats() {
            return self.miss(0, root, Mismatch::FloatEnvironment);
        }
        self.tries = 0;
        self.bindings.prepare(self.rule, self.program);
        let step = &self.program.steps[0];
        if let Test::Open(open) = &step.test
            && is_instance(node, node.op(), open.op)
            && self.bind_type(step, node.ty)
        {
            self.open(0, root, node, false, open, Closeness::Equal);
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
        open: &Open,
        mut closeness: Closeness,
    ) {
        let Open { flags, mut operands, .. } = *open;
        if flags != node.flags || node.site.is_some() {
            // What `...` stands for is known only in the end.
            if !open.shares_flags || node.site.is_some() {
                closeness = closeness.max(Closeness::OtherFlags);
            }
            let own = node.flags.with_implied();
            if !own.contains(flags) && !(own | self.graph.implied_flags(node)).contains(flags) {
                return self.miss(index, id, Mismatch::Flags(flags - own));
            }
        }
        self.bindings.classes[self.program.steps[index].term] = id;
        if open.op.op().is_none() {
            for found in accesses::readings(self.graph, id, node, open.op) {
                self.bindings.registers[operands..operands + found.len()].copy_from_slice(&found);
                // An access has a place and may have metadata, so it is never just what the pattern says.
                self.step(index + 1, closeness.max(Closeness::OtherFlags));
            }
            return;
        } else if let Some(Op::FCmp(predicate)) = node.op() {
            self.bindings.constants[operands] =
                Some(if is_swapped { predicate.swapped() } else { predicate }.into());
            self.bindings.registers[operands] = id;
            operands += 1;
        }
        for (position, &arg) in node.args.iter().enumerate() {
            self.bindings.registers
                [operands + if position < 2 { position ^ usize::from(is_swapped) } else { position }] = arg;
        }
        self.step(index + 1, closeness);
    }

    /// Types are bound in the order of the steps, so backtracking only has to forget the later ones.
    fn step(&mut self, index: usize, closeness: Closeness) {
        if closeness == Closeness::Refined && self.program.is_rigid {
            return self.miss(index, self.bindings.registers[index - 1], Mismatch::Refined);
        }
        let Some(step) = self.program.steps.get(index) else { return self.finish(closeness) };
        let written = self.bindings.registers[index];
        if let Test::Constant(wanted, Role::Predicate) = step.test {
            self.accept_constant(index, wanted, closeness);
            return self.miss(index, written, Mismatch::Shape);
        }
        let root = self.graph.find(written);
        let id = self.graph.resolve(root);
        let closeness = if id == root { closeness } else { Closeness::Refined };
        let (earlier, ty) =
            ((self.bindings.types[step.ty], self.bindings.shapes[step.shape]), self.graph.ty(id));
        // Most terms have the very type of one that was bound before them.
        if earlier == (Some(ty), Some(None)) && !step.has_overflow_bit {
            self.test(index, step, id, closeness);
            return self.miss(index, id, Mismatch::Shape);
        }
        if self.bind_type(step, ty) {
            self.test(index, step, id, closeness);
            self.miss(index, id, Mismatch::Shape);
        } else if earlier.1.flatten().is_some() && self.is_condition_of_all_lanes(step.term, id) {
            self.bindings.shapes[step.shape] = earlier.1;
            self.test(index, step, id, closeness.max(Closeness::Refined));
        } else {
            self.miss(index, id, Mismatch::Type);
        }
        (self.bindings.types[step.ty], self.bindings.shapes[step.shape]) = earlier;
    }

    /// Whether a variable for a vector of conditions may stand for the scalar `id`, which picks for all lanes.
    ///
    /// The rule holds for a vector that is true throughout and for one that is false throughout. If the replacement
    /// asks once at most, it is right for an `undef` too, since the pattern may have made the same choice.
    fn is_condition_of_all_lanes(&self, term: TermId, id: Id) -> bool {
        let rule = self.rule;
        let uses = || {
            let operands = rule
                .terms
                .iter()
                .flat_map(|(user, own)| own.operands().iter().zip(0..).map(move |each| (user, each)));
            operands
                .filter(|(_, (operand, _))| **operand == term)
                .map(|(user, (_, position))| (user, position))
        };
        self.program.is_lanewise
            && self.graph.ty(id) == Type::bool()
            && matches!(rule.terms[term].kind, TermKind::Variable(_))
            && rule.replacement != term
            && uses()
                .all(|(user, position)| position == 0 && rule.terms[user].int_op() == Some(IntOp::Select))
            && mentions(rule, rule.replacement, term) <= 1
    }

    #[inline(never)]
    fn open_alternatives(&mut self, index: usize, open: &Open, id: Id, closeness: Closeness) {
        let graph = self.graph;
        graph.for_each_alternative(id, |alternative| {
            let node = graph.node(alternative.node);
            if !open.may_match(node) {
                return;
            }
            let closeness = if alternative.is_equal { closeness } else { Closeness::Refined };
            let commuted = node.op().filter(|_| !open.is_symmetric).and_then(Op::commuted);
            let is_straight = is_instance(node, node.op(), open.op);
            let is_commuted = commuted.is_some() && is_instance(node, commuted, open.op);
            for (fits, is_swapped) in [(is_straight, false), (is_commuted, true)] {
                if fits && self.may_try() {
                    self.open(index, alternative.node, node, is_swapped, open, closeness);
                }
            }
        });
    }

    fn may_try(&mut self) -> bool {
        self.tries += 1;
        self.was_cut |=
            self.tries >= TRIES_PER_MATCH * self.max_matches || self.found.all().len() >= self.max_matches;
        !self.was_cut
    }

    fn test(&mut self, index: usize, step: &Step, id: Id, closeness: Closeness) {
        let (graph, term) = (self.graph, step.term);
        let is_constant = |kind| graph.constant(id).is_some_and(|constant| *constant.kind() == kind);
        match step.test {
            Test::Open(ref open) => self.open_alternatives(index, open, id, closeness),
            Test::Bind => {
                self.bindings.classes[term] = id;
                self.step(index + 1, closeness);
            }
            Test::Repeat => self.repeat(index, term, id, closeness),
            Test::Poison if is_constant(ConstantKind::Poison) => self.step(index + 1, closeness),
            Test::Null if is_constant(ConstantKind::Zero) => self.step(index + 1, closeness),
            Test::Poison | Test::Null => {}
            Test::Constant(wanted, role) => {
                let Some((value, is_exact)) = Value::of(graph.class(id), role) else {
                    return self.miss(index, id, Mismatch::NoConstant);
                };
                self.bindings.constants[index] = Some(value);
                let keeps_poison = role == Role::Mask
                    && self.rule.terms[term].may_be_poison
                    && matches!(wanted, Wanted::Any | Wanted::Same);
                self.accept_constant(
                    index,
                    wanted,
                    if is_exact || keeps_poison { closeness } else { Closeness::Refined },
                );
            }
        }
    }

    /// Goes on if the constant that step `index` has found is the wanted one.
    fn accept_constant(&mut self, index: usize, wanted: Wanted, closeness: Closeness) {
        let (bindings, Step { term, test, .. }) = (&mut *self.bindings, self.program.steps[index]);
        let found = bindings.constants[index];
        let agrees = match wanted {
            Wanted::Any => {
                bindings.binding_steps[term] = index as u32;
                true
            }
            Wanted::Same => {
                let first = bindings.constants[bindings.binding_steps[term] as usize];
                // Which values the poison lanes of an operand take is settled when all else is bound.
                let is_open =
                    matches!(test, Test::Constant(_, Role::Operand)) && !self.rule.terms[term].may_be_poison;
                first == found
                    || (is_open && first.zip(found).is_some_and(|(first, found)| first.may_equal(found)))
            }
            Wanted::Integer(literal) => found.is_some_and(|found| found.is_literal(literal)),
            Wanted::Computed => true,
        };
        if agrees {
            self.step(index + 1, closeness);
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

    fn bind_type(&mut self, &Step { ty, shape, has_overflow_bit, .. }: &Step, mut whole: Type) -> bool {
        if has_overflow_bit {
            let Some(value) = whole.overflow_value() else { return false };
            whole = value;
        }
        let (mut element, lanes) = (whole.scalar(), whole.lanes());
        if let TypeKind::Pointer { space, pointee: Some(_) } = *element.kind()
            && self.rule.is_forwarding()
        {
            element = Type::pointer(space);
        }
        let element_fits = match self.bindings.types[ty].replace(element) {
            Some(bound) => bound == element,
            None => self.admits(self.rule.types[ty], element),
        };
        // A rule that mixes lanes computes its constants for each of them.
        let is_countable = || lanes.is_none_or(|lanes| !lanes.scalable && lanes.count <= MAX_LANES);
        element_fits
            && match (self.bindings.shapes[shape].replace(lanes), self.rule.shapes[shape]) {
                (Some(bound), _) => bound == lanes,
                (_, Shape::Scalar) => lanes.is_none(),
                (_, Shape::Matched(_)) => self.program.is_lanewise || is_countable(),
                (_, Shape::Fixed(count)) => is_countable() && lanes.is_some_and(|lanes| lanes.count == count),
                (_, Shape::Vector(_) | Shape::Computed(_)) => is_countable() && lanes.is_some(),
            }
    }

    #[inline(always)]
    fn admits(&self, wanted: ScalarType, element: Type) -> bool {
        match (wanted, element.kind()) {
            (ScalarType::Int(Width::Fixed(bits)), &TypeKind::Int(width)) => width == bits,
            (ScalarType::Int(_), TypeKind::Int(_)) | (ScalarType::Any(_), _) => true,
            (ScalarType::Float(wanted, _), &TypeKind::Float(kind)) => {
                wanted.map_or(kind.is_modelled(), |wanted| wanted == kind)
            }
            (ScalarType::Memory, TypeKind::Void) => true,
            (ScalarType::Pointer(_), TypeKind::Pointer { .. }) if self.rule.is_forwarding() => true,
            (ScalarType::Pointer(_), &TypeKind::Pointer { space, pointee: None }) => {
                let layout = &self.scope.env.module.layout;
                layout.is_integral(element, Type::int(layout.index_width(space)))
            }
            _ => false,
        }
    }

    /// Finds what `...` stands for, and whether some marked node has further flags.
    fn share_flags(&mut self) -> Closeness {
        let marked = self.program.steps.iter().filter_map(|step| match step.test {
            Test::Open(open) if open.shares_flags => {
                Some((open.flags, self.graph.node(self.bindings.classes[step.term]).flags.with_implied()))
            }
            _ => None,
        });
        let shared = marked.clone().fold(self.program.shareable_flags, |shared, (_, own)| shared & own);
        let are_exact = { marked }.all(|(written, own)| own == written.with_implied() | shared);
        self.bindings.shared_flags = shared;
        if are_exact { Closeness::Equal } else { Closeness::OtherFlags }
    }

    #[inline(never)]
    fn finish(&mut self, closeness: Closeness) {
        let Self { graph, scope, rule, program, .. } = *self;
        self.bindings.shared_flags = Flags::empty();
        self.bindings.closeness =
            if program.shareable_flags.is_empty() { closeness } else { closeness.max(self.share_flags()) };
        self.bindings.survey_lanes(graph, program, self.bindings.classes[rule.pattern]);
        let candidate =
            Match { graph, function: scope.function, env: scope.env, rule, program, bindings: self.bindings };
        if !program.compares_constants || candidate.has_computed_constants() {
            if rule.guards.iter().all(|guard| candidate.holds(guard)) && candidate.is_well_typed() {
                return self.found.push(self.bindings, rule, program);
            }
            scope.tell(|| Event::Refused(candidate));
        }
        self.miss(program.steps.len(), self.bindings.classes[rule.pattern], Mismatch::Condition);
    }
}

/// How often the term `root` leads to `wanted`.
fn mentions(rule: &Rule, root: TermId, wanted: TermId) -> usize {
    let below = rule.terms[root].operands().iter().map(|&operand| mentions(rule, operand, wanted));
    usize::from(root == wanted) + below.sum::<usize>()
}

/// Whether `node`, taken as the operation `own`, is a `wanted`.
#[inline]
pub fn is_instance(node: &Node, own: Option<Op>, wanted: Operator) -> bool {
    match (own, wanted) {
        (Some(Op::FCmp(_)), Operator::FCmp) => true,
        (Some(own), Operator::Pure(wanted)) => own == wanted && node.args.len() == wanted.arity(),
        _ => accesses::has_head_of(node, wanted),
    }
}
