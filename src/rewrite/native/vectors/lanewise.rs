//! Exchanges an operation that works lane by lane with the shuffle or extraction next to it.
//!
//! One rule serves all such operations: on integers, on floats and on pointers, with their flags.

use egg::Id;
use smallvec::SmallVec;

use super::{add_at_lane, add_shuffle, common, has_repeats, is_lanewise, origins, right_identity};
use crate::egraph::{Graph, Node, lane_count};
use crate::ir::{Bits, Constant, Flags, InstId, IntOp, Op, Origin, Type};
use crate::rewrite::Site;

/// How many of the ways to compute a shuffle's operand are tried.
const MAX_FORMS: usize = 4;
/// How far below a shuffle something is looked for that would absorb it.
const LOOKAHEAD: u32 = 3;

type Operands = SmallVec<[Id; 4]>;

/// The lanewise operations that may stand in for `class`, the input's own first.
fn forms(graph: &Graph, class: Id) -> impl Iterator<Item = &Node> {
    let principal = graph.principal(class);
    let nodes = std::iter::once(principal).chain(graph.nodes(class).filter(move |&node| node != principal));
    nodes.filter(|node| is_lanewise(graph, node) && !matches!(node.int_op(), Some(IntOp::Overflows(_))))
}

fn is_vector(graph: &Graph, class: Id) -> bool {
    graph.ty(class).lanes().is_some()
}

fn repeats_lanes(picks: &[Origin]) -> bool {
    has_repeats(picks, |pick| matches!(pick, Origin::Operand { .. }))
}

fn is_division(node: &Node) -> bool {
    node.int_op().is_some_and(IntOp::is_division)
}

/// Adds `node`. If it may trap, it stands at `division`, which is known to have trapped in that case.
fn add_at(site: &mut Site<'_>, mut node: Node, division: Option<InstId>) -> Option<Id> {
    node.site = if site.graph.may_trap(&node) { Some(division?) } else { None };
    Some(site.add(node))
}

/// `extractelement (op a b), i` is `op (extractelement a, i) (extractelement b, i)`.
pub fn scalarize(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let graph = &*site.graph;
    let (vector, index) = (node.op()? == Op::ExtractElement).then(|| (node.args[0], node.args[1]))?;
    let inner = forms(graph, vector).next()?.clone();
    let length = graph.ty(vector).lanes()?.count;
    let lane = graph.constant(index).and_then(Constant::as_int).map(Bits::unsigned);
    let lane = lane.filter(|&lane| lane < length.into()).map(|lane| lane as usize);
    let known = |graph: &Graph, operand: Id| {
        let constant = graph.constant(operand)?;
        constant.lane(lane.or(constant.as_bits().map(|_| 0))?)
    };
    // A variable index may be `undef`, so it is used only once. It may also give poison, on which a division traps.
    let extracted = inner.args.iter().filter(|&&arg| is_vector(graph, arg) && known(graph, arg).is_none());
    if lane.is_none() && (extracted.count() > 1 || inner.site.is_some()) {
        return None;
    }
    let scalar = |&operand: &Id| {
        let ty = site.graph.ty(operand).scalar();
        match (known(site.graph, operand), lane) {
            _ if !is_vector(site.graph, operand) => operand,
            (Some(constant), _) => site.add_constant(constant),
            (None, Some(lane)) => add_at_lane(site, Op::ExtractElement, ty, &[operand], lane),
            (None, None) => site.add(Node::pure(Op::ExtractElement, ty, &[operand, index])),
        }
    };
    let args = inner.args.iter().map(scalar).collect();
    let result = add_at(site, Node { ty: node.ty, args, ..inner }, inner.site)?;
    site.offer(result);
    Some(())
}

/// `shuffle (op a b) (op c d)` is `op (shuffle a c) (shuffle b d)`, and likewise with one operand.
///
/// The two need only be seen as the same operation: `x` is `add x, 0`, and `shl x, C` is a product.
pub fn shuffle_operands(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let (sides, picks) = sides_and_picks(site.graph, node)?;
    let pair = match sides[..] {
        [only] => {
            let form = forms(site.graph, only).next()?;
            absorbs(site.graph, form, LOOKAHEAD).then(|| [form.clone(), form.clone()])?
        }
        _ => matching_forms(site, [sides[0], sides[1]], &picks)?,
    };
    let flags = pair[0].flags.shared_with(pair[1].flags);
    let mut result = Node { flags, ty: node.ty, ..pair[0].clone() };
    // Two copies of one lane are alike, whereas an operation that is done twice may choose two NaNs or zeros.
    let has_choice =
        flags.contains(Flags::NSZ) || (result.op()?.is_float_math() && node.ty.float_kind().is_some());
    if has_choice && repeats_lanes(&picks) {
        return None;
    }
    // Whatever a cast between integers makes of an `undef` lane refines that lane, if it has no flags.
    if picks.contains(&Origin::UndefPick) {
        result.flags = result.is_cast().then(Flags::empty)?;
    }
    // A division by a poison lane would trap, so such a lane repeats one that was divided anyway.
    let length = site.graph.ty(sides[0]).fixed_length()?;
    let filled = |(lane, &pick): (usize, &Origin)| match pick {
        Origin::Poison if is_division(&result) => Origin::Operand { position: 0, lane: lane % length },
        pick => pick,
    };
    let picks: Vec<_> = picks.iter().enumerate().map(filled).collect();
    let operands = pair[0].args.iter().zip(&pair[1].args);
    result.args =
        operands.map(|(&first, &second)| shuffled(site, [first, second], &picks)).collect::<Option<_>>()?;
    // Both divisions dominate the shuffle, so one dominates the other.
    let division =
        pair.iter().filter_map(|form| form.site).max_by_key(|&inst| site.notes.division_order[inst]);
    // A form that cannot trap has a constant divisor, but its dividend may come after the other division.
    let are_operands_there =
        pair.iter().all(|form| form.site.is_some()) || pair[0].args[0] == pair[1].args[0];
    let result = add_at(site, result, division.filter(|_| are_operands_there))?;
    site.offer(result);
    Some(())
}

/// The one or two different vectors that a shuffle or a `select` on a constant picks from, and its picks from them.
fn sides_and_picks(graph: &Graph, node: &Node) -> Option<(SmallVec<[Id; 2]>, Vec<Origin>)> {
    if !matches!(node.op()?, Op::ShuffleVector | Op::Int(IntOp::Select)) {
        return None;
    }
    let (mut sides, mut picks) = (SmallVec::<[Id; 2]>::new(), origins(graph, node)?);
    for pick in &mut picks {
        let Origin::Operand { position, lane } = *pick else { continue };
        let side = graph.plain(node.args[position]);
        if graph.constant(side).and_then(|side| side.lane(lane)).is_some_and(Constant::is_poison) {
            *pick = Origin::Poison;
            continue;
        } else if !sides.contains(&side) {
            sides.push(side);
        }
        *pick = Origin::Operand { position: usize::from(side != sides[0]), lane };
    }
    (!sides.is_empty()).then_some((sides, picks))
}

/// Whether shuffling the operands of `form` may take no instruction, as they are constants or moved lanes in the end.
fn absorbs(graph: &Graph, form: &Node, depth: u32) -> bool {
    let variables =
        || form.args.iter().filter(|&&arg| is_vector(graph, arg) && graph.constant(arg).is_none());
    let is_absorbing = |&operand: &Id| {
        let inner = graph.principal(operand);
        matches!(inner.op(), Some(Op::ShuffleVector | Op::InsertElement))
            || (depth > 0 && is_lanewise(graph, inner) && absorbs(graph, inner, depth - 1))
    };
    // Casts between integers sink, so that they can cancel.
    form.is_cast() || variables().next().is_none() || variables().any(is_absorbing)
}

/// A form of each side, such that the two do the same and at most one pair of their operands needs a new shuffle.
fn matching_forms(site: &mut Site<'_>, sides: [Id; 2], picks: &[Origin]) -> Option<[Node; 2]> {
    let mut all = sides.map(|side| forms(site.graph, side).take(MAX_FORMS).cloned().collect::<Vec<_>>());
    for forms in &mut all {
        let product = forms.first().and_then(|first| as_product(site, first));
        forms.extend(product);
    }
    for side in 0..2 {
        let mut on_other = all[1 - side].iter().filter(|form| site.graph.plain(form.args[0]) == sides[side]);
        if let Some((form, identity)) = on_other.find_map(|form| Some((form, right_identity(form)?))) {
            let args = [form.args[0], site.add_bits(form.ty, identity)].into_iter().collect();
            let unchanged = Node { args, site: None, ..form.clone() };
            all[side].push(unchanged);
        }
    }
    let seconds = all[1].iter().flat_map(|form| [Some(form.clone()), form.commuted()]).flatten();
    let pairs = seconds.flat_map(|second| all[0].iter().map(move |first| [first.clone(), second.clone()]));
    let priced = pairs
        .filter_map(|pair| Some((new_shuffles(site.graph, &pair, picks).filter(|&count| count <= 1)?, pair)));
    priced.min_by_key(|(count, _)| *count).map(|(_, pair)| pair)
}

/// A shift to the left by a constant, or a negation, as a product.
fn as_product(site: &mut Site<'_>, form: &Node) -> Option<Node> {
    let width = form.ty.modelled_width()?;
    let (value, factor) = match form.int_op()? {
        IntOp::Shl => {
            let power = |amount: Constant| {
                let amount = amount.as_int()?.unsigned().min(width.into()) as u32;
                Some(Constant::scalar(Bits::new(width, 1).shift_left(amount)))
            };
            let powers = site.graph.constant(form.args[1])?.lanes()?.into_iter().map(power);
            (form.args[0], Constant::vector(powers.collect::<Option<_>>()?))
        }
        IntOp::Sub if site.graph.int(form.args[0])?.is_zero() => {
            (form.args[1], Constant::int(form.ty, Bits::all_ones(width)))
        }
        _ => return None,
    };
    Some(Node::int(IntOp::Mul, form.ty, &[value, site.add_constant(factor)]))
}

/// How many shuffles the operands of two forms need. None if they do not do the same.
fn new_shuffles(graph: &Graph, [first, second]: &[Node; 2], picks: &[Origin]) -> Option<usize> {
    if first.head != second.head || first.args.len() != second.args.len() {
        return None;
    }
    let count = |(position, (&a, &b)): (usize, (&Id, &Id))| {
        let is_same = graph.plain(a) == graph.plain(b);
        // An index of a GEP may pick a field, which has to be the same in all lanes.
        let may_differ = is_vector(graph, a) && !(matches!(first.op(), Some(Op::Gep(_))) && position > 1);
        if graph.ty(a) != graph.ty(b) || (!is_same && !may_differ) {
            return None;
        }
        let is_constant = graph.constant(a).is_some() && graph.constant(b).is_some();
        Some(usize::from(
            is_vector(graph, a) && !is_constant && !(is_same && is_in_place(graph.ty(a), picks)),
        ))
    };
    first.args.iter().zip(&second.args).enumerate().map(count).sum()
}

fn is_in_place(source: Type, picks: &[Origin]) -> bool {
    let stays = |(own, pick): (usize, &Origin)| match *pick {
        Origin::Operand { lane, .. } => lane == own,
        other => other == Origin::Poison,
    };
    source.fixed_length() == Some(picks.len()) && picks.iter().enumerate().all(stays)
}

/// The shuffle of two operands, as a constant or as the operand itself where it is one. A scalar stays as it is.
fn shuffled(site: &mut Site<'_>, operands: [Id; 2], picks: &[Origin]) -> Option<Id> {
    let (graph, ty) = (&*site.graph, site.graph.ty(operands[0]));
    let is_same = graph.plain(operands[0]) == graph.plain(operands[1]);
    // What a region knows of an operand may not hold where the other one was used.
    let operands = operands.map(|operand| graph.plain(operand));
    if ty.lanes().is_none() || (is_same && is_in_place(ty, picks)) {
        return Some(operands[0]);
    } else if let [Some(first), Some(second)] = operands.map(|operand| graph.constant(operand))
        && !picks.contains(&Origin::UndefPick)
        && (operands.iter().all(|&operand| graph.facts(operand).is_not_undef()) || !repeats_lanes(picks))
    {
        let lane = |pick: &Origin| match *pick {
            Origin::Operand { position, lane } => [first, second][position].lane(lane),
            // A splat stays one.
            _ if is_same && first.as_bits().is_some() => first.lane(0),
            _ => Some(Constant::poison(ty.scalar())),
        };
        let lanes = picks.iter().map(lane).collect::<Option<_>>()?;
        return Some(site.add_constant(Constant::vector(lanes)));
    } else if is_same {
        let from_first = |pick: &Origin| match *pick {
            Origin::Operand { lane, .. } => Origin::Operand { position: 0, lane },
            other => other,
        };
        return add_shuffle(site, &operands[..1], &picks.iter().map(from_first).collect::<Vec<_>>());
    }
    add_shuffle(site, &operands, picks)
}

/// A lane of a value; none for a poison lane.
type Picked = Option<(Id, usize)>;

/// `op (shuffle a) (shuffle b) C` is `shuffle (op a b C')`, if each lane of the result takes the same lane of all.
///
/// The operands of a commutative operation may be exchanged in some lanes, as by two opposite blends.
pub fn shuffle_result(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let graph = &*site.graph;
    let count = node.ty.lanes().and(lane_count(node.ty))?;
    // The new operation works on lanes that the old one never saw, so it must not trap on them.
    if !site.is_in_input() || !is_lanewise(graph, node) || node.site.is_some() {
        return None;
    }
    let is_variable = |&position: &usize| {
        is_vector(graph, node.args[position]) && graph.constant(node.args[position]).is_none()
    };
    let variables: SmallVec<[usize; 3]> = (0..node.args.len()).filter(is_variable).collect();
    let mut columns: Vec<_> =
        variables.iter().map(|&position| picked_lanes(graph, node.args[position])).collect::<Option<_>>()?;
    if let [left, right] = &mut columns[..]
        && variables[..] == [0, 1]
        && node.op()?.commuted() == node.op()
    {
        let first = left.iter().flatten().next()?.0;
        let pairs =
            left.iter_mut().zip(right).filter(|(_, right)| right.is_some_and(|(class, _)| class == first));
        pairs.for_each(|(left, right)| std::mem::swap(left, right));
    }
    let mut args = Operands::from_slice(&node.args);
    for (&position, column) in variables.iter().zip(&columns) {
        args[position] = common(column.iter().flatten().map(|&(class, _)| class))?;
    }
    let length = common(variables.iter().map(|&position| lane_count(graph.ty(args[position]))))??;
    let pick = |lane: usize| {
        let mut lanes = columns.iter().filter_map(|column| Some(column[lane]?.1)).peekable();
        // A poison operand makes the result poison, but for an arm of a `select`.
        match lanes.peek() {
            None => (node.int_op() != Some(IntOp::Select) || variables[0] == 0).then_some(Origin::Poison),
            Some(_) => common(lanes).map(|lane| Origin::Operand { position: 0, lane }),
        }
    };
    let picks: Vec<_> = (0..count).map(pick).collect::<Option<_>>()?;
    for (position, arg) in args.iter_mut().enumerate() {
        if is_vector(site.graph, *arg) && !variables.contains(&position) {
            let constant = unshuffled(site.graph.constant(*arg)?, &picks, length, is_division(node))?;
            *arg = site.add_constant(constant);
        }
    }
    let ty = node.ty.with_length(length);
    let inner = add_at(site, Node { ty, args, ..node.clone() }, None)?;
    let result = if is_in_place(ty, &picks) { inner } else { add_shuffle(site, &[inner], &picks)? };
    site.offer(result);
    Some(())
}

/// The lanes of a value that is a shuffle.
fn picked_lanes(graph: &Graph, class: Id) -> Option<Vec<Picked>> {
    let (sides, picks) = graph.nodes(class).find_map(|node| sides_and_picks(graph, node))?;
    let lane = |pick| match pick {
        Origin::Operand { position, lane } => Some(Some((sides[position], lane))),
        Origin::Poison => Some(None),
        Origin::UndefPick => None,
    };
    picks.into_iter().map(lane).collect()
}

/// A vector of `length` lanes from which `picks` gives a refinement of `constant`.
fn unshuffled(constant: Constant, picks: &[Origin], length: usize, is_divisor: bool) -> Option<Constant> {
    if constant.as_bits().is_some() {
        return Some(Constant::new(constant.ty().with_length(length), constant.kind().clone()));
    }
    let element = constant.ty().scalar();
    let mut lanes = vec![None; length];
    for (&pick, value) in picks.iter().zip(constant.lanes()?) {
        if let (Origin::Operand { lane, .. }, false) = (pick, value.is_poison())
            && *lanes[lane].get_or_insert(value) != value
        {
            return None;
        }
    }
    let unused = if is_divisor { constant.lane(0)? } else { Constant::poison(element) };
    Some(Constant::vector(lanes.into_iter().map(|lane| lane.unwrap_or(unused)).collect()))
}
