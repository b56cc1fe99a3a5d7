//! Twins: further PHIs in the block of one from the input, with other incoming values.

use std::collections::VecDeque;

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::Facts;
use crate::egraph::{Head, Node, Phi, PhiId, Traits};
use crate::ir::{BlockId, Flags, IntOp, Op, Type};
use crate::rewrite::{Candidate, Site};

/// PHIs with more edges are not combined, since finding an edge in another PHI takes a scan.
const MAX_EDGES: usize = 8;

#[derive(Default)]
pub struct Twins {
    /// The twins whose incoming values are not made yet, since the PHI may not have its own.
    unfinished: Vec<Recipe>,
    /// The twins that were made for an operation on a PHI.
    by_operation: FxHashMap<Node, Id>,
    /// The PHIs that merge given values from given blocks.
    by_incoming: FxHashMap<(BlockId, Vec<(Id, BlockId)>), Id>,
    /// The recurrences that a rule has made in a block, by their starts and steps.
    pub by_definition: FxHashMap<(BlockId, Vec<Part>), Vec<Id>>,
    /// The rules about recurrences that wait until all PHIs have their incoming values, each with its node.
    pub postponed: VecDeque<(Id, Node, Candidate)>,
    /// Whether one of those is being tried.
    pub are_complete: bool,
}

/// One step of a walk over some new recurrences, users before their operands.
#[derive(PartialEq, Eq, Hash)]
pub enum Part {
    Known(Id),
    /// An operation with so many operands. A recurrence and its variable have no `Op`.
    New(Option<Op>, usize, Flags, Type),
    /// The new part with this number.
    Again(usize),
}

/// Each incoming value of `twin` is `operation` with that of `of` as its first operand.
pub struct Recipe {
    pub twin: PhiId,
    pub class: Id,
    pub of: PhiId,
    pub operation: Node,
}

/// The PHI of the input that `class` is, if it can have twins.
fn phi_of(site: &Site<'_>, class: Id) -> Option<PhiId> {
    let Head::Phi(phi) = site.graph.principal(class).head else { return None };
    site.graph.phis[phi].can_have_twins.then_some(phi)
}

pub fn add_twin(site: &mut Site<'_>, of: PhiId, ty: Type, incoming: Vec<Id>) -> (PhiId, Id) {
    let twin = site.graph.phis.push(Phi {
        is_twin: true,
        can_have_twins: false,
        is_unrefined: true,
        incoming,
        entering: SmallVec::new(),
        edge_facts: Vec::new(),
        ..site.graph.phis[of]
    });
    let class = site.graph.add(Node::new(Head::Phi(twin), ty, &[]));
    let Phi { weight, is_merge, .. } = site.graph.phis[of];
    let own = site.graph.class_mut(class);
    own.weight = weight;
    own.traits.set(Traits::IN_LOOP, !is_merge);
    site.graph.note_phi(twin, class);
    (twin, class)
}

/// The twin that is `operation` on each incoming value of a PHI. Its first operand is that PHI, and its others
/// are constants.
pub fn twin_of(site: &mut Site<'_>, of: PhiId, operation: &Node) -> Option<Id> {
    if let Some(&class) = site.notes.twins.by_operation.get(operation) {
        return Some(class);
    }
    if !site.can_afford(site.scope.function[site.graph.phis[of].inst].operands.len()) {
        return None;
    }
    let (twin, class) = add_twin(site, of, operation.ty, Vec::new());
    site.notes.twins.unfinished.push(Recipe { twin, class, of, operation: operation.clone() });
    site.notes.twins.by_operation.insert(operation.clone(), class);
    Some(class)
}

impl Twins {
    /// Takes a twin whose incoming values are still to be made.
    pub fn next_unfinished(&mut self) -> Option<Recipe> {
        self.unfinished.pop()
    }
}

/// An operation on a PHI and constants, which folds for nearly all incoming values.
pub(super) fn move_into_phi(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let is_field = matches!(node.op()?, Op::ExtractValue(_));
    let phi = phi_of(site, node.args[0])
        .filter(|_| is_field || (node.int_op().is_some() && !node.is_cast() && node.site.is_none()))?;
    // It only pays if the PHI goes, and each of its users would need a twin.
    if !is_field && (!site.graph.phis[phi].has_one_user || !site.is_in_input()) {
        return None;
    }
    let is_constant = |&class: &Id| site.graph.constant(class).is_some();
    let folds = |class: &&Id| {
        let op = site.graph.principal(**class).op();
        is_constant(class) || matches!(op, Some(Op::InsertValue(_) | Op::Int(IntOp::UCmp | IntOp::SCmp)))
    };
    let incoming = &site.graph.phis[phi].incoming;
    let folding = incoming.iter().filter(folds).count();
    if folding == 0 || folding + 1 < incoming.len() || !node.args[1..].iter().all(is_constant) {
        return None;
    }
    let twin = twin_of(site, phi, node)?;
    site.offer(twin);
    Some(())
}

/// An operation on several PHIs of one block is a PHI of its results on each edge:
///
/// ```text
/// add (phi 0, b), (phi a, 0)   is   phi (add 0, a), (add b, 0)   is   phi a, b
/// ```
pub(super) fn combine_phis(site: &mut Site<'_>, node: &Node) -> Option<()> {
    if node.args.len() <= 1 || node.site.is_some() || node.int_op().is_none() || !site.is_in_input() {
        return None;
    }
    let (graph, function) = (&*site.graph, site.scope.function);
    let variables = node.args.iter().filter(|&&arg| graph.constant(arg).is_none());
    let phis: SmallVec<[PhiId; 3]> = variables.map(|&arg| phi_of(site, arg)).collect::<Option<_>>()?;
    let first = &graph.phis[*phis.first().filter(|_| phis.len() > 1)?];
    let goes = |phi: &Phi| phi.is_merge && phi.has_one_user && phi.block == first.block;
    if !phis.iter().all(|&phi| goes(&graph.phis[phi])) || first.incoming.len() > MAX_EDGES {
        return None;
    }
    let on_edge = |from: &BlockId| {
        let incoming = |&arg: &Id| match phi_of(site, arg).map(|phi| &graph.phis[phi]) {
            Some(phi) => {
                Some(phi.incoming[function[phi.inst].blocks.iter().position(|block| block == from)?])
            }
            None => Some(arg),
        };
        Some(Node { args: node.args.iter().map(incoming).collect::<Option<_>>()?, ..node.clone() })
    };
    let nodes: Vec<Node> = function[first.inst].blocks.iter().map(on_edge).collect::<Option<_>>()?;
    let results: Vec<Id> = nodes.into_iter().map(|node| site.add(node)).collect();
    let is_one_value = results.iter().all(|&result| result == results[0]);
    let combined = if is_one_value { results[0] } else { merging(site, phis[0], node.ty, results) };
    site.offer(combined);
    Some(())
}

/// A compare of a PHI with a constant, which the facts on all edges but one decide, is a PHI of the results.
pub(super) fn compare_on_edges(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let op @ IntOp::ICmp(_) = node.int_op()? else { return None };
    let phi = phi_of(site, node.args[0]).filter(|_| site.is_in_input() && node.ty.lanes().is_none())?;
    let Phi { has_one_user: true, edge_facts, incoming, .. } = &site.graph.phis[phi] else { return None };
    let bound = Facts::exactly(site.graph.constant(node.args[1])?.as_int()?);
    let decide = |facts: &Facts| Facts::transfer(op, Flags::empty(), Some(1), &[*facts, bound]).constant();
    let edges: Vec<_> = edge_facts.iter().map(decide).zip(incoming.iter().copied()).collect();
    // Where only constants are decided, moving the compare into the PHI finds the same.
    let is_new =
        edges.iter().any(|&(result, value)| result.is_some() && site.graph.constant(value).is_none());
    if !is_new || edges.iter().filter(|(result, _)| result.is_none()).count() > 1 {
        return None;
    }
    let results = edges.into_iter().map(|(result, value)| match result {
        Some(result) => site.add_bits(node.ty, result),
        None => site.add_int(op, node.ty, &[value, node.args[1]]),
    });
    let results = results.collect();
    let twin = merging(site, phi, node.ty, results);
    site.offer(twin);
    Some(())
}

/// The PHI of the input that `node` is, with the incoming values that were lowered before it.
fn entering_values(site: &Site<'_>, node: &Node) -> Option<(PhiId, SmallVec<[Id; 4]>)> {
    let Head::Phi(phi) = node.head else { return None };
    let Phi { can_have_twins, entering, .. } = &site.graph.phis[phi];
    (*can_have_twins && !entering.is_empty()).then(|| (phi, entering.clone()))
}

/// A PHI of casts is a cast of a twin, which is what the opposite cast of the PHI gets.
pub(super) fn cast_after_phi(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let ((_, entering), class) = (entering_values(site, node)?, site.root);
    let cast = entering.iter().map(|&value| site.graph.principal(value)).find(|node| node.is_cast())?;
    let (ty, other) = (cast.ty, site.graph.ty(cast.args[0]));
    let (facts, width) = (site.graph.facts(class), other.int_width()?);
    let (there, back) = match cast.int_op()? {
        IntOp::Trunc => (IntOp::AnyExt, IntOp::Trunc),
        IntOp::SExt if facts.fits_signed(width) => (IntOp::Trunc, IntOp::SExt),
        _ if facts.fits_unsigned(width) => (IntOp::Trunc, IntOp::ZExt),
        _ => return None,
    };
    let twin = site.add_int(there, other, &[class]);
    // Rules would only cancel the two casts.
    let result = site.add_unvisited(Node::int(back, ty, &[twin]));
    site.offer(result);
    Some(())
}

/// Incoming values that are one operation, with at most one operand that differs, are that of a twin.
pub(super) fn move_out_of_phi(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let (phi, incoming) = entering_values(site, node).filter(|&(phi, _)| site.graph.phis[phi].is_merge)?;
    // A field travels through a chain of PHIs on its way from a `landingpad` to the `resume`.
    let operation = |value: Id| {
        let (node, is_field) =
            (site.graph.principal(value), |node: &&Node| matches!(node.op(), Some(Op::ExtractValue(_))));
        match node.head {
            Head::Phi(_) => site.graph.nodes(value).find(is_field).unwrap_or(node),
            _ => node,
        }
    };
    let first = operation(incoming[0]);
    first.op().filter(|&op| first.site.is_none() && op != Op::ShuffleVector)?;
    let alike =
        |node: &&Node| node.head == first.head && node.site.is_none() && node.args.len() == first.args.len();
    let nodes: Vec<&Node> =
        incoming.iter().map(|&value| Some(operation(value)).filter(alike)).collect::<Option<_>>()?;
    let column =
        |index: usize| nodes.iter().map(move |node| node.args[index]).map(|arg| site.graph.plain(arg));
    let mut differing = (0..first.args.len())
        .filter(|&index| column(index).any(|arg| arg != site.graph.plain(first.args[index])));
    let (index, None) = (differing.next(), differing.next()) else { return None };
    let mut node =
        first.clone().with_flags(nodes.iter().fold(Flags::all(), |flags, node| flags & node.flags));
    node.args.iter_mut().for_each(|arg| *arg = site.graph.plain(*arg));
    if let Some(index) = index {
        // A constant operand is free where it is, and may have to be one.
        let (values, ty): (Vec<Id>, _) = (column(index).collect(), site.graph.ty(first.args[index]));
        if !values.iter().all(|&value| site.graph.ty(value) == ty && site.graph.constant(value).is_none()) {
            return None;
        }
        node.args[index] = merging(site, phi, ty, values);
    }
    let moved = site.add(node);
    site.offer(moved);
    Some(())
}

/// A PHI that has `values` where `like` has its own.
pub fn merging(site: &mut Site<'_>, like: PhiId, ty: Type, values: Vec<Id>) -> Id {
    let key = incoming_key(site, like, &values);
    if let Some(&class) = site.notes.twins.by_incoming.get(&key) {
        return class;
    }
    let (_, class) = add_twin(site, like, ty, values);
    site.notes.twins.by_incoming.insert(key, class);
    class
}

fn incoming_key(site: &Site<'_>, phi: PhiId, values: &[Id]) -> (BlockId, Vec<(Id, BlockId)>) {
    let Phi { inst, block, .. } = site.graph.phis[phi];
    let mut incoming: Vec<_> =
        values.iter().copied().zip(site.scope.function[inst].blocks.iter().copied()).collect();
    incoming.sort_unstable();
    (block, incoming)
}
