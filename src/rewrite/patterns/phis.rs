//! Matching and building the PHIs of a rule.
//!
//! The step of a loop is lowered after its PHI and after most users of that. So a rule with a recurrence is only
//! noted where it may apply, and is tried once all PHIs have their incoming values.

use cranelift_entity::EntityRef as _;
use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::accesses::Readings;
use super::apply::{PatternRewrite, Replacement, build};
use super::bindings::{Closeness, Match};
use crate::egraph::{Graph, Head, Node, PhiId, Traits};
use crate::ir::Flags;
use crate::rewrite::native::twins::{Part, add_twin, merging, twin_of};
use crate::rewrite::{Candidate, Rewrite, Site};
use crate::rules::{PhiOp, Rule, TermId, TermKind};

/// A rule with a recurrence, and its number in the registry.
pub struct RecurrenceRewrite<'a>(pub PatternRewrite<'a>, pub u32);

impl Rewrite for RecurrenceRewrite<'_> {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn apply(&self, site: &mut Site<'_>) {
        if site.notes.twins.are_complete {
            return self.0.apply(site);
        }
        let may_match = match site.node.head {
            Head::Phi(phi) => site.graph.phis[phi].is_recurrence(),
            Head::Pure(_) => site.graph.class(site.root).traits.contains(Traits::IN_LOOP),
            _ => true,
        };
        if may_match {
            let candidate = Candidate { rewrite: self.1, is_swapped: false };
            site.notes.twins.postponed.push_back((site.root, site.node.clone(), candidate));
        }
    }
}

/// The operands that a term of this kind sees in the PHI that is the node `id`.
pub fn readings(graph: &Graph, id: Id, phi: PhiId, op: PhiOp) -> Readings {
    let own = &graph.phis[phi];
    let operands = match op {
        PhiOp::Beside => return graph.neighbours(phi, id).map(|other| smallvec![id, other]).collect(),
        PhiOp::Recurrence if own.is_recurrence() && (own.can_have_twins || own.is_twin) => {
            graph.sides(phi).map(|[start, step]| smallvec![start, step, id])
        }
        PhiOp::Join if own.is_merge && own.can_have_twins => {
            graph.sides(phi).map(|sides| sides.into_iter().collect())
        }
        // The PHI itself stands for its incoming values, of which some may not be lowered yet.
        PhiOp::Each if own.can_have_twins => Some(smallvec![id]),
        _ => None,
    };
    operands.into_iter().collect()
}

impl Match<'_> {
    fn phi(&self, term: TermId) -> Option<PhiId> {
        match self.graph.node(self.bindings.classes[term]).head {
            Head::Phi(phi) => Some(phi),
            _ => None,
        }
    }

    /// A PHI that the pattern has matched.
    fn any_phi(&self) -> Option<PhiId> {
        self.phi(self.rule.phis(self.program.phi_kind?).next()?)
    }

    pub(super) fn is_invariant(&self, term: TermId) -> bool {
        let value = self.bindings.classes[term];
        self.any_phi().is_some_and(|phi| self.graph.is_there_before(value, phi, self.function))
    }

    /// See [`crate::rules::Guard::OneBlock`].
    pub(super) fn has_one_block(&self) -> bool {
        let (rule, graph, classes) = (self.rule, self.graph, &self.bindings.classes);
        let block_of = |phi: Option<PhiId>| phi.map(|phi| graph.phis[phi].block);
        let block = block_of(self.any_phi());
        self.program.opened.iter().all(|term| match rule.terms[term].phi_op() {
            // Two mentions of a variable also match if one only refines the other, which a step cannot do with.
            Some(PhiOp::Recurrence)
                if graph.find(classes[rule.variable_of(term)]) != graph.find(classes[term]) =>
            {
                false
            }
            Some(_) => block_of(self.phi(term)) == block,
            None => !graph.may_trap(graph.node(classes[term])),
        })
    }

    /// Whether the matched PHI has just the values of `recurrence`.
    ///
    /// The match only shows that it refines to that. A counter that steps by `add nsw` matches one without the flag,
    /// but is poison once it has wrapped, and its facts may rest on that. So it cannot stand in for one that goes on.
    pub(super) fn is_as_written(&self, recurrence: TermId) -> bool {
        let facts = self.graph.facts(self.bindings.classes[recurrence]);
        if facts.is_not_poison() && facts.is_not_undef() {
            return true;
        }
        let phi = self.phi(recurrence).filter(|&phi| self.graph.phis[phi].is_unrefined);
        let sides = phi.and_then(|phi| self.graph.sides(phi));
        sides.is_some_and(|sides| self.are_exactly(&sides, self.rule.terms[recurrence].operands()))
    }

    /// Whether each class is its term, with no edge between them and no further flag.
    fn are_exactly(&self, classes: &[Id], terms: &[TermId]) -> bool {
        let graph = self.graph;
        classes.iter().zip(terms).all(|(&class, &id)| {
            let bare = |class| graph.find(graph.class(class).base.unwrap_or(class));
            let (term, bound) = (&self.rule.terms[id], self.bindings.classes[id]);
            match term.kind {
                TermKind::Null | TermKind::Poison => graph.class(class).constant.is_some(),
                _ if term.is_constant => {
                    graph.class(class).constant.is_some_and(|it| Some(it) == self.whole_constant(id))
                }
                _ if bare(class) != bare(bound) => false,
                // Another recurrence has a guard of its own.
                TermKind::Operation { .. } if term.phi_op().is_none() => {
                    let node = graph.node(bound);
                    let is_same =
                        |node: &Node| node.op() == term.op() && self.are_exactly(&node.args, term.operands());
                    self.flags_of(id).with_implied().contains(node.flags)
                        && (is_same(node) || node.commuted().is_some_and(|node| is_same(&node)))
                }
                _ => true,
            }
        })
    }

    fn flags_of(&self, term: TermId) -> Flags {
        match self.rule.terms[term].kind {
            TermKind::Operation { flags, shares_flags: true, .. } => flags | self.bindings.shared_flags,
            TermKind::Operation { flags, .. } => flags,
            _ => Flags::empty(),
        }
    }
}

impl<'a> Replacement<'a> {
    fn matched<'s>(&self, site: &'s Site<'_>) -> Match<'s>
    where
        'a: 's,
    {
        let Self { rule, program, bindings, .. } = *self;
        Match { graph: site.graph, function: site.scope.function, env: site.env(), rule, program, bindings }
    }
}

/// Gives each PHI of the replacement its class, so that the rest is built like any other replacement.
pub(super) fn build_phis(site: &mut Site<'_>, replacement: &mut Replacement<'_>) -> Option<()> {
    let Replacement { rule, program, bindings, .. } = *replacement;
    let Some(kind) = program.phi_kind else { return Some(()) };
    let like = replacement.matched(site).any_phi()?;
    // What a branch tells of an invariant does not hold everywhere in the loop.
    for id in rule.terms.keys().filter(|&id| rule.is_invariant(id)) {
        replacement.built[id.index()] = Some(site.graph.plain(bindings.classes[id]));
    }
    let (old, new): (SmallVec<[_; 4]>, SmallVec<[_; 4]>) =
        rule.phis(kind).partition(|&id| rule.is_matched(id));
    for id in old {
        let class = bindings.classes[id];
        // A rule is proved for a join that is poison more often than it says, but not for one with more values.
        let may_have_more =
            bindings.closeness == Closeness::Refined && !site.graph.facts(class).is_not_undef();
        if kind == PhiOp::Join && may_have_more && rule.named_parts().contains(&id) {
            return None;
        }
        replacement.built[id.index()] = Some(class);
    }
    if kind == PhiOp::Recurrence {
        return if new.is_empty() { Some(()) } else { build_recurrences(site, replacement, like, &new) };
    }
    for id in new {
        let class = if kind == PhiOp::Each {
            build_each(site, replacement, rule.terms[id].operands()[0])?
        } else {
            let (ty, incoming) = (replacement.matched(site).ty(id)?, incoming(site, replacement, like, id)?);
            merging(site, like, ty, incoming)
        };
        replacement.built[id.index()] = Some(class);
    }
    Some(())
}

/// The twin that has `operation` on each edge.
fn build_each(site: &mut Site<'_>, replacement: &mut Replacement<'_>, operation: TermId) -> Option<Id> {
    let (rule, matched) = (replacement.rule, replacement.matched(site));
    let ((op, operands), flags) = (matched.operation(operation)?, matched.flags_of(operation));
    let old = rule.phis(PhiOp::Each).find(|&id| rule.terms[id].operands() == &operands[..1])?;
    let phi = matched.phi(old)?;
    let mut node = Node::pure(op, matched.ty(operation)?, &[]).with_flags(flags.without_implied());
    for &operand in rule.terms[operation].operands() {
        node.args.push(build(site, replacement, operand)?);
    }
    if site.graph.may_trap(&node) { None } else { twin_of(site, phi, &node) }
}

/// The value of a new join or recurrence on each edge of `like`.
fn incoming(
    site: &mut Site<'_>,
    replacement: &mut Replacement<'_>,
    like: PhiId,
    phi: TermId,
) -> Option<Vec<Id>> {
    let operands = replacement.rule.terms[phi].operands();
    let sides = [build(site, replacement, operands[0])?, build(site, replacement, operands[1])?];
    let like = &site.graph.phis[like];
    Some((0..like.incoming.len()).map(|edge| sides[like.side_of(edge)]).collect())
}

/// A step needs the twins that it is a part of. So those are added first, and get their values afterwards.
fn build_recurrences(
    site: &mut Site<'_>,
    replacement: &mut Replacement<'_>,
    like: PhiId,
    new: &[TermId],
) -> Option<()> {
    let (rule, root) = (replacement.rule, site.root);
    let key = (site.graph.phis[like].block, definition(site, replacement, new)?);
    if let Some(classes) = site.notes.twins.by_definition.get(&key) {
        bind(rule, &mut replacement.built, new, classes);
        return Some(());
    }
    let (mut twins, mut classes) = (Vec::new(), Vec::new());
    for &id in new {
        let ty = replacement.matched(site).ty(id)?;
        let (twin, class) = add_twin(site, like, ty, Vec::new());
        site.graph.set_depth(class, site.graph.depth(root));
        twins.push(twin);
        classes.push(class);
    }
    bind(rule, &mut replacement.built, new, &classes);
    // The steps run as often as the loop does, even if the root comes after it.
    site.root = classes[0];
    let values: Option<Vec<_>> = new.iter().map(|&id| incoming(site, replacement, like, id)).collect();
    site.root = root;
    for (twin, incoming) in twins.into_iter().zip(values?) {
        site.graph.phis[twin].incoming = incoming;
    }
    site.notes.twins.by_definition.insert(key, classes);
    Some(())
}

fn bind(rule: &Rule, built: &mut [Option<Id>], recurrences: &[TermId], classes: &[Id]) {
    for (&id, &class) in recurrences.iter().zip(classes) {
        built[id.index()] = Some(class);
        built[rule.variable_of(id).index()] = Some(class);
    }
}

/// What is the same for all matches that make the same recurrences, whatever their rule.
fn definition(site: &mut Site<'_>, replacement: &mut Replacement<'_>, new: &[TermId]) -> Option<Vec<Part>> {
    let rule = replacement.rule;
    let (mut order, mut pending, mut parts) = (Vec::new(), new.to_vec(), Vec::new());
    while let Some(id) = pending.pop() {
        let term = &rule.terms[id];
        parts.push(if let Some(earlier) = order.iter().position(|&other| other == id) {
            Part::Again(earlier)
        } else if rule.is_matched(id)
            || term.is_constant
            || matches!(term.kind, TermKind::Null | TermKind::Poison)
        {
            Part::Known(build(site, replacement, id)?)
        } else {
            order.push(id);
            pending.extend(term.operands());
            let matched = replacement.matched(site);
            Part::New(term.op(), term.operands().len(), matched.flags_of(id), matched.ty(id)?)
        });
    }
    Some(parts)
}
