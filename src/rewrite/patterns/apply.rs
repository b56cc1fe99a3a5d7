//! Building the replacement of each rule that matches a node.

use std::sync::OnceLock;

use cranelift_entity::EntityRef;
use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::bindings::{Bindings, Closeness, Match, Matches};
use super::forwarding::Forwarding;
use super::phis::build_phis;
use super::program::{Program, Test};
use super::search::Search;
use super::tree::Ranked;
use crate::egraph::{Class, Head, Node, Relation};
use crate::ir::{Constant, Flags, InstId, IntOp, Op};
use crate::prove::MatchCheck;
use crate::rewrite::{Event, Limits, Rewrite, Site};
use crate::rules::{Rule, TermId, TermKind};

/// Buffers that one visit leaves for the next.
#[derive(Default)]
pub struct Scratch {
    bindings: Bindings,
    found: Matches,
    pub ranked: Vec<Ranked>,
}

pub(super) struct Replacement<'a> {
    pub rule: &'a Rule,
    pub program: &'a Program,
    pub bindings: &'a Bindings,
    /// The class of each term that is built already.
    pub built: SmallVec<[Option<Id>; 32]>,
    /// Whether what is built may be only a refinement of what the rule says.
    is_refined: bool,
}

/// A rule from a file.
pub struct PatternRewrite<'a> {
    rule: &'a Rule,
    /// Most runs meet few of the rules, so each is compiled when it is first tried.
    program: OnceLock<Program>,
    check: OnceLock<Box<MatchCheck<'a>>>,
}

impl<'a> PatternRewrite<'a> {
    pub fn new(rule: &'a Rule) -> Self {
        Self { rule, program: OnceLock::new(), check: OnceLock::new() }
    }
}

impl Rewrite for PatternRewrite<'_> {
    fn name(&self) -> &str {
        self.rule.name.as_str()
    }

    fn apply(&self, site: &mut Site<'_>) {
        let (rule, program) = (self.rule, self.program.get_or_init(|| Program::new(self.rule)));
        let Scratch { bindings, found, .. } = &mut site.notes.scratch;
        found.clear();
        let mut search =
            Search::new(site.graph, site.scope, rule, program, bindings, found, site.notes.max_matches);
        search.run(site.root, site.node);
        if search.was_cut {
            site.notes.limits |= Limits::MATCHES;
        }
        if found.all().is_empty() {
            return;
        }
        let found = std::mem::take(found);
        let check = self.check.get_or_init(|| Box::new(MatchCheck::new(rule)));
        for bindings in found.all() {
            let (graph, function) = (&*site.graph, site.scope.function);
            if !check.admits(&Match { graph, function, env: site.env(), rule, program, bindings }) {
                continue;
            }
            let built = smallvec![None; rule.terms.len()];
            apply(site, Replacement { rule, program, bindings, built, is_refined: false });
            if !site.can_afford(0) {
                break;
            }
        }
        site.notes.scratch.found = found;
    }
}

fn apply(site: &mut Site<'_>, mut replacement: Replacement<'_>) {
    let Replacement { rule, program, bindings, .. } = replacement;
    let result = match rule.is_forwarding() {
        true => Forwarding { rule, program, bindings }.build(site),
        false => {
            build_phis(site, &mut replacement).and_then(|()| build(site, &mut replacement, rule.replacement))
        }
    };
    let Some(result) = result else { return };
    let is_new_operation = matches!(rule.terms[rule.replacement].kind, TermKind::Operation { .. })
        && !program.opened.contains(rule.replacement);
    let matched =
        Match { graph: site.graph, function: site.scope.function, env: site.env(), rule, program, bindings };
    if rule.access(rule.pattern).is_some_and(|root| {
        root.memory == rule.replacement && !matched.finds_memory(rule.pattern, root.memory)
    }) {
        return;
    }
    let is_equal = matched.is_exact_equality() && !replacement.is_refined;
    let relation = match (is_new_operation, is_equal) {
        (false, _) => Relation::Replaces,
        (true, true) => Relation::Equal,
        (true, false) => Relation::Refines,
    };
    site.scope.tell(|| Event::Applying(matched));
    site.relate(result, relation);
}

pub(super) fn build(site: &mut Site<'_>, replacement: &mut Replacement<'_>, term: TermId) -> Option<Id> {
    if let Some(id) = replacement.built[term.index()] {
        return Some(id);
    }
    let Replacement { rule, program, bindings, .. } = *replacement;
    let matched =
        Match { graph: site.graph, function: site.scope.function, env: site.env(), rule, program, bindings };
    let id = match rule.terms[term].kind {
        TermKind::Poison => site.graph.add_constant(Constant::poison(matched.ty(term)?)),
        TermKind::Null => site.graph.add_constant(Constant::zero(matched.ty(term)?)),
        _ if rule.terms[term].is_constant => site.graph.add_constant(matched.whole_constant(term)?),
        _ if rule.access(term).is_some() => build_access(site, replacement, term)?,
        TermKind::Operation { flags: written, shares_flags, .. } if !can_reuse(matched, term) => {
            let (ty, (op, _)) = (matched.ty(term)?, matched.operation(term)?);
            let flags = if shares_flags { written | bindings.shared_flags } else { written };
            let mut inherited =
                if matches!(op, Op::Float(_) | Op::FCmp(_)) { permissions(matched) } else { Flags::empty() };
            if term == rule.replacement && ty.float_kind().is_some() {
                inherited |= op.flags_about_result(site.node.flags);
            }
            let operands = &rule.terms[term].operands()[usize::from(matches!(op, Op::FCmp(_)))..];
            let mut node = Node::pure(op, ty, &[]).with_flags((flags | inherited).without_implied());
            for &operand in operands {
                node.args.push(build(site, replacement, operand)?);
            }
            if node.is_freeze() {
                node.site = Some(site.notes.inst);
            } else if site.graph.may_trap(&node) {
                node.site = Some(last_division(site, replacement)?);
            }
            replacement.is_refined |=
                node.site.is_some() || op == Op::Int(IntOp::AnyExt) || !flags.contains(inherited);
            let added = site.add(node);
            let resolved = site.graph.resolve(added);
            replacement.is_refined |= resolved != added;
            resolved
        }
        _ => bindings.classes[term],
    };
    replacement.built[term.index()] = Some(id);
    Some(id)
}

/// The matched load or store if that is the one that `term` describes, and else a new one.
fn build_access(site: &mut Site<'_>, replacement: &mut Replacement<'_>, term: TermId) -> Option<Id> {
    let Replacement { rule, program, bindings, .. } = *replacement;
    let (&memory, operands) = rule.terms[term].operands().split_last()?;
    let args: SmallVec<[Id; 2]> = match program.opened.contains(term) {
        true => SmallVec::new(),
        false => operands.iter().map(|&operand| build(site, replacement, operand)).collect::<Option<_>>()?,
    };
    let matched =
        Match { graph: site.graph, function: site.scope.function, env: site.env(), rule, program, bindings };
    if args.is_empty() {
        return matched.finds_memory(term, memory).then(|| bindings.classes[term]);
    }
    let (node, neighbour) = matched.new_access(term, &args)?;
    let added = site.add(node);
    let &Class { weight, extended, .. } = site.graph.class(neighbour);
    let class = site.graph.class_mut(added);
    (class.weight, class.extended) = (weight, extended);
    Some(site.graph.resolve(added))
}

/// Where all divisions of the pattern have been done. A rule is proved not to trap unless they do.
fn last_division(site: &Site<'_>, Replacement { program, bindings, .. }: &Replacement<'_>) -> Option<InstId> {
    let nodes = program.opened.iter().map(|term| site.graph.node(bindings.classes[term]));
    let sites = nodes.filter(|node| !node.is_freeze()).filter_map(|node| node.site);
    let last = sites.max_by_key(|&inst| site.notes.division_order[inst])?;
    // The new division stands there, so all that the rule names must be there already.
    let mut variables = program
        .steps
        .iter()
        .filter(|step| matches!(step.test, Test::Bind))
        .map(|step| bindings.classes[step.term]);
    variables
        .all(|class| {
            usize::from(class) < site.notes.division_order[last]
                || site.graph.constant(class).is_some()
                || matches!(site.graph.node(class).head, Head::Argument(_))
        })
        .then_some(last)
}

/// The flags such as `reassoc` and `contract` that new operations on floats inherit. LLVM gives them those that
/// all the arithmetic which they replace has. They promise nothing about values, so no proof depends on them.
fn permissions(matched: Match<'_>) -> Flags {
    let nodes = matched.program.opened.iter().map(|term| matched.graph.node(matched.bindings.classes[term]));
    let arithmetic = nodes.filter(|node| node.op().is_some_and(|op| op.is_float_math() && !op.is_cast()));
    arithmetic.map(|node| node.flags).reduce(Flags::intersection).unwrap_or_default() & Flags::REWRITES
}

/// Whether the matched node can be used where the replacement names an operation of the pattern.
///
/// A rule is proved for one that is poison more often, but not for one that has more values to choose from,
/// through `undef` or through `nsz`. Take `(fabs y@(fabs x)) => y`: if `y` has `nsz`, it may be negative zero.
fn can_reuse(matched: Match<'_>, term: TermId) -> bool {
    let Match { graph, rule, program, bindings, .. } = matched;
    let TermKind::Operation { flags, .. } = rule.terms[term].kind else { return false };
    program.opened.contains(term)
        && !(graph.node(bindings.classes[term]).flags - flags).contains(Flags::NSZ)
        && (bindings.closeness < Closeness::Refined || graph.facts(bindings.classes[term]).is_not_undef())
}
