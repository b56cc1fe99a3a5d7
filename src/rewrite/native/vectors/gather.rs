//! Replaces a web of insertions, extractions, shuffles and bitcasts by a shorter one.
//!
//! Each lane of a result is followed back, through one operation at a time, the latest first. After each, the lanes
//! are pieces of earlier values, and may be cheaper to put together from those:
//!
//! ```text
//! %a = extractelement %x, 3
//! %b = insertelement %y, %a, 0       lanes:  x[3] y[1] y[2] y[3]
//! %c = shufflevector %b, poison, <0, 0, 2, 2>    x[3] x[3] y[2] y[2], which is one shuffle of %x and %y
//! ```

use egg::Id;
use rustc_hash::FxHashSet;

use super::assembly::Assembly;
use super::origin;
use super::pieces::{Piece, Tracer};
use crate::egraph::{Graph, MAX_LANES, Node, lane_count};
use crate::ir::{CastOp, IntOp, Op, Origin};
use crate::rewrite::Site;

/// The operations that one search looks through: enough to fill the longest vector from extracted lanes.
const MAX_STEPS: usize = 2 * MAX_LANES;
/// The same in the middle of a chain of insertions, so that its length does not count twice, and for what rules make.
const FEW_STEPS: usize = 12;

/// The lanes of a result in terms of the values that have been reached.
struct Frontier {
    tracer: Tracer,
    pieces: Vec<Piece>,
    /// How many operations are no longer needed for the result.
    passed: usize,
    /// The values that the pieces cannot be followed through.
    ends: FxHashSet<Id>,
}

pub fn gather_lanes(site: &mut Site<'_>, node: &Node) -> Option<()> {
    if !may_gather(site.graph, node) {
        return None;
    }
    let (graph, tracer) = (&*site.graph, Tracer::new(node.ty.scalar(), &site.env().module.layout));
    let mut frontier = Frontier::below(graph, tracer, site.root, node)?;
    // The nearest gain is offered beside the greatest, since the values between them may have other users.
    let (mut nearest, mut greatest, mut greatest_gain) = (None, None, 1);
    for _ in 0..if site.is_in_input() && may_end_chain(graph, node) { MAX_STEPS } else { FEW_STEPS } {
        if frontier.passed >= frontier.least_cost() + greatest_gain
            && let Some(assembly) = Assembly::plan(graph, &tracer, node.ty, &frontier.pieces)
        {
            let cost = assembly.cost(graph, node.ty);
            if frontier.passed >= cost + greatest_gain {
                greatest_gain = frontier.passed - cost;
                // Poison lanes that are given a value here would no longer be known to be free.
                let is_no_loss = cost == 0 && !frontier.pieces.contains(&Piece::Poison);
                *(if nearest.is_none() { &mut nearest } else { &mut greatest }) =
                    Some((assembly, is_no_loss));
            }
        }
        if !frontier.advance(graph) {
            break;
        }
    }
    for (assembly, is_no_loss) in nearest.into_iter().chain(greatest) {
        let result = assembly.build(site, node.ty)?;
        if is_no_loss { site.simplify(result) } else { site.offer(result) }
    }
    Some(())
}

/// Vectors are filled from one end to the other.
fn may_end_chain(graph: &Graph, node: &Node) -> bool {
    let is_inserted = |lane| origin(graph, node, lane) == Some(Origin::Operand { position: 1, lane: 0 });
    node.op() != Some(Op::InsertElement)
        || node.ty.fixed_length().is_some_and(|length| is_inserted(0) || is_inserted(length - 1))
}

/// Scalar code is left to the rules about integers, unless it takes a vector apart.
fn may_gather(graph: &Graph, node: &Node) -> bool {
    let is_on_vectors =
        |node: &Node| node.args.first().is_some_and(|&first| graph.ty(first).lanes().is_some());
    let is_slice = |node: &Node| {
        matches!(
            node.op(),
            Some(Op::Int(IntOp::Trunc | IntOp::LShr | IntOp::AShr) | Op::Cast(CastOp::BitCast))
        )
    };
    match node.op() {
        Some(Op::InsertElement | Op::ShuffleVector | Op::ExtractElement) => true,
        Some(Op::Int(IntOp::Select)) => is_on_vectors(node),
        Some(Op::Cast(CastOp::BitCast)) if node.ty.lanes().is_some() => true,
        Some(Op::Cast(CastOp::BitCast) | Op::Int(IntOp::Trunc)) if node.ty.lanes().is_none() => {
            let slices = std::iter::successors(Some(node), |&node| {
                is_slice(node).then(|| graph.principal(node.args[0]))
            });
            slices.take(4).any(is_on_vectors)
        }
        _ => false,
    }
}

impl Frontier {
    /// The lanes of `node` in terms of its operands.
    fn below(graph: &Graph, tracer: Tracer, class: Id, node: &Node) -> Option<Self> {
        let count = lane_count(node.ty)?;
        let piece = |lane| Piece::Bits { class, offset: tracer.rank(lane, count) * tracer.width() };
        let mut frontier =
            Self { tracer, pieces: (0..count).map(piece).collect(), passed: 0, ends: FxHashSet::default() };
        let is_passed = frontier.pass(graph, class, node) || frontier.pass_any_lane(graph, node).is_some();
        is_passed.then_some(frontier)
    }

    /// An extraction at a variable index gives the one thing that all lanes are, or else poison.
    fn pass_any_lane(&mut self, graph: &Graph, node: &Node) -> Option<()> {
        let vector = (node.op()? == Op::ExtractElement).then(|| node.args[0])?;
        if let Some(constant) = graph.constant(vector).filter(|constant| constant.as_bits().is_some()) {
            (self.pieces, self.passed) = (vec![Piece::Constant(constant.lane(0)?)], 1);
            return Some(());
        }
        let mut lanes = Self::below(graph, self.tracer, vector, graph.principal(vector))?;
        for _ in 0..MAX_STEPS {
            let mut values = lanes.pieces.iter().filter(|&&piece| piece != Piece::Poison);
            let first = *values.next()?;
            if values.all(|&piece| piece == first) {
                (self.pieces, self.passed) = (vec![first], lanes.passed + 1);
                return Some(());
            }
            if !lanes.advance(graph) {
                return None;
            }
        }
        None
    }

    /// Each value but the first takes an instruction to be brought in.
    fn least_cost(&self) -> usize {
        let mut classes: Vec<Id> = self.pieces.iter().filter_map(|piece| piece.class()).collect();
        classes.sort_unstable();
        classes.dedup();
        classes.len().saturating_sub(1)
    }

    /// Follows the pieces of one more value. Taking the latest first passes each value once.
    fn advance(&mut self, graph: &Graph) -> bool {
        loop {
            let open = self
                .pieces
                .iter()
                .filter_map(|piece| piece.class())
                .filter(|class| !self.ends.contains(class));
            let Some(class) = open.max() else { return false };
            // A rule may have shown that an operation on shuffled vectors is a shuffle itself.
            let shuffles = || graph.nodes(class).filter(|node| node.op() == Some(Op::ShuffleVector));
            if self.pass(graph, class, graph.principal(class))
                || shuffles().any(|node| self.pass(graph, class, node))
            {
                return true;
            }
            self.ends.insert(class);
        }
    }

    /// Follows all pieces of `class` through `node`, which may stand in for it, or none of them.
    fn pass(&mut self, graph: &Graph, class: Id, node: &Node) -> bool {
        let step = |&piece: &Piece| match piece {
            Piece::Bits { class: own, offset } if own == class => self.tracer.step(graph, node, offset),
            other => Some(other),
        };
        let Some(pieces) = self.pieces.iter().map(step).collect::<Option<Vec<_>>>() else { return false };
        let is_dropped = |&&operand: &&Id| {
            let operand = graph.plain(operand);
            graph.constant(operand).is_none() && pieces.iter().all(|piece| piece.class() != Some(operand))
        };
        self.passed += 1 + node.args.iter().filter(is_dropped).count();
        self.pieces = pieces;
        true
    }
}
