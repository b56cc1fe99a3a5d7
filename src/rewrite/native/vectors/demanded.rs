//! Finds a simpler operand that agrees in the lanes which its user looks at.
//!
//! What is rebuilt keeps its flags, since each speaks of one lane at a time.

use egg::Id;
use smallvec::SmallVec;

use super::{is_lanewise, origin, right_identity};
use crate::egraph::{Graph, Node, lane_count};
use crate::ir::{CastOp, Constant, IntOp, Op, Origin};
use crate::rewrite::Site;

/// The operations that one search looks through.
const MAX_OPERATIONS: u32 = 24;

/// One bit for each lane.
#[derive(Clone, Copy, PartialEq)]
struct LaneSet(u64);

impl LaneSet {
    fn of(lanes: impl Iterator<Item = usize>) -> Self {
        Self(lanes.fold(0, |set, lane| set | 1 << lane))
    }

    fn iter(self) -> impl Iterator<Item = usize> {
        (0..u64::BITS as usize).filter(move |lane| self.0 >> lane & 1 != 0)
    }
}

pub fn skip_undemanded(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let picks = matches!(node.op()?, Op::ShuffleVector | Op::InsertElement | Op::ExtractElement)
        || (node.int_op() == Some(IntOp::Select) && site.graph.constant(node.args[0]).is_some());
    // What rules derive from an instruction demands the same lanes as that did.
    (picks && site.is_in_input()).then_some(())?;
    let all = LaneSet::of(0..lane_count(node.ty)?);
    let simpler = with_simpler_operands(site, node, all, &mut { MAX_OPERATIONS })?;
    site.offer(simpler);
    Some(())
}

/// A class that is simpler than `class` and refines it in the `demanded` lanes.
fn agreeing(site: &mut Site<'_>, class: Id, demanded: LaneSet, fuel: &mut u32) -> Option<Id> {
    if site.graph.constant(class).is_some() {
        return None;
    } else if demanded == LaneSet(0) {
        return Some(site.add_constant(Constant::poison(site.graph.ty(class))));
    }
    *fuel = fuel.checked_sub(1)?;
    let node = site.graph.principal(class).clone();
    // A division traps on poison in any lane, and a `freeze` must not be copied.
    node.op().filter(|_| node.site.is_none())?;
    match (0..node.args.len()).find(|&position| passes_on(site.graph, &node, position, demanded)) {
        Some(position) => {
            Some(agreeing(site, node.args[position], demanded, fuel).unwrap_or(node.args[position]))
        }
        None => with_simpler_operands(site, &node, demanded, fuel),
    }
}

/// Whether the `demanded` lanes of `node` are those of one operand, or poison.
fn passes_on(graph: &Graph, node: &Node, position: usize, demanded: LaneSet) -> bool {
    let is_neutral = |lane: usize| {
        let identity = right_identity(node).filter(|_| position == 0)?;
        let other = graph.constant(node.args[1])?.lane(lane)?;
        Some(other.is_poison() || other.as_int() == Some(identity))
    };
    graph.ty(node.args[position]) == node.ty
        && demanded.iter().all(|lane| match origin(graph, node, lane) {
            Some(origin) => origin == Origin::Poison || origin == Origin::Operand { position, lane },
            None => is_neutral(lane) == Some(true),
        })
}

fn with_simpler_operands(site: &mut Site<'_>, node: &Node, demanded: LaneSet, fuel: &mut u32) -> Option<Id> {
    let mut args = SmallVec::from_slice(&node.args);
    for (position, arg) in args.iter_mut().enumerate() {
        let lanes = demanded_of(site.graph, node, position, demanded);
        *arg = lanes.and_then(|lanes| agreeing(site, *arg, lanes, fuel)).unwrap_or(*arg);
    }
    (args != node.args).then(|| site.add(Node { args, ..node.clone() }))
}

/// The lanes of a vector operand that the `demanded` lanes of the result depend on, unless that is all of them.
fn demanded_of(graph: &Graph, node: &Node, position: usize, demanded: LaneSet) -> Option<LaneSet> {
    let ty = graph.ty(node.args[position]);
    let (own, result) = (ty.lanes().and(lane_count(ty))?, lane_count(node.ty)?);
    let origins: Option<Vec<_>> = demanded.iter().map(|lane| origin(graph, node, lane)).collect();
    let lanes = match (origins, node.op()?) {
        // The mask or condition is a constant, which is left alone.
        (Some(origins), _) => LaneSet::of(origins.into_iter().filter_map(|origin| match origin {
            Origin::Operand { position: from, lane } if from == position => Some(lane),
            _ => None,
        })),
        // In either order of bytes, a lane overlaps the lanes that are as far along the other vector.
        (_, Op::Cast(CastOp::BitCast)) => LaneSet::of(
            demanded.iter().flat_map(|lane| lane * own / result..((lane + 1) * own).div_ceil(result)),
        ),
        (_, op) if op == Op::InsertElement || is_lanewise(graph, node) => demanded,
        _ => return None,
    };
    (lanes != LaneSet::of(0..own)).then_some(lanes)
}
