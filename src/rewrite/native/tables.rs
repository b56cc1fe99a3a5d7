//! Loads from a constant global at an index that is not constant.

use egg::Id;
use smallvec::SmallVec;

use crate::analysis::Facts;
use crate::egraph::{Graph, Head, Node};
use crate::ir::{Bits, Constant, ConstantKind, Flags, GlobalKind, IntOp, Kind, Module, Op, Predicate, Type};
use crate::rewrite::Site;
use crate::semantics::{Lane, Operation};

/// The most entries that are read to find what they have in common.
const MAX_ENTRIES: u64 = 64;
/// The most entries for which a compare is evaluated. A table with an entry for each byte and for `EOF` has 257.
const MAX_TESTED: i128 = 260;
/// The GEPs of an address, and the operations of an index, that are looked through.
const MAX_STEPS: usize = 6;

/// A load at `offset + index * scale + ...` in a constant global.
struct Lookup {
    contents: Constant,
    offset: i64,
    indices: SmallVec<[(Id, u64); 2]>,
    /// Whether the sum is poison where it wraps.
    is_exact: bool,
    /// The load is undefined at an offset that is no multiple of this.
    align: u64,
}

fn lookup(site: &Site<'_>, load: &Node) -> Option<Lookup> {
    let (module, graph) = (site.env().module, &*site.graph);
    let Head::Fixed(inst) = load.head else { return None };
    let Kind::Load(access) = site.scope.function[inst].kind else { return None };
    let geps = std::iter::successors(Some(graph.principal(*load.args.first()?)), |node| {
        matches!(node.op(), Some(Op::Gep(_))).then(|| graph.principal(node.args[0]))
    });
    let Head::Constant(base) = geps.clone().take(MAX_STEPS).last()?.head else { return None };
    let (name, mut offset) = module.global_and_offset(base)?;
    let contents = module.constant_contents(name)?;
    let (mut indices, mut is_exact) = (SmallVec::new(), true);
    for gep in geps {
        let Some(Op::Gep(source)) = gep.op() else { break };
        let step =
            module.gep_offset(source, gep.args[1..].iter().map(|&index| graph.constant(index)?.as_int()))?;
        offset = offset.checked_add(step.constant)?;
        indices.extend(step.scaled.iter().map(|&(position, scale)| (gep.args[1 + position], scale)));
        is_exact &= gep.flags.intersects(Flags::INBOUNDS | Flags::NUSW);
    }
    let GlobalKind::Variable { align, .. } = module.globals.get(&name)?.kind else { return None };
    let align = align.unwrap_or(1).min(access.align.unwrap_or(1));
    let is_small = module.layout.is_small_offset(offset, base.ty().address_space()?);
    is_small.then_some(Lookup { contents, offset, indices, is_exact, align })
}

/// A load can only give an entry that it can reach without leaving the table. If those are all the same, it
/// gives that. Otherwise it has the facts that they share.
pub(super) fn summarize(site: &mut Site<'_>, load: &Node) -> Option<()> {
    let (Lookup { contents, offset, indices, is_exact, align }, module) =
        (lookup(site, load)?, site.env().module);
    let common = if *contents.kind() == ConstantKind::Zero {
        module.read_constant(contents, 0, load.ty)?
    } else {
        let stride = indices.iter().map(|&(_, scale)| scale).reduce(gcd).filter(|&stride| stride > 0)?;
        // Where the sum wraps, only the power of two in the stride is left of it.
        let stride = if is_exact { stride } else { 1 << stride.trailing_zeros() };
        let last = module.store_size_of(contents.ty())?.checked_sub(module.store_size_of(load.ty)?)?;
        let first = offset.rem_euclid(i64::try_from(stride).ok()?) as u64;
        if last / stride >= MAX_ENTRIES
            || !module.layout.is_small_offset(stride as i64, site.graph.ty(load.args[0]).address_space()?)
        {
            return None;
        }
        let offsets = (first..=last).step_by(stride as usize).filter(|offset| offset.is_multiple_of(align));
        let entries: Vec<_> =
            offsets.map(|at| module.read_constant(contents, at, load.ty)).collect::<Option<_>>()?;
        if entries.iter().any(|&entry| entry != entries[0]) {
            let values: Vec<Bits> = entries.iter().map(|entry| entry.as_int()).collect::<Option<_>>()?;
            let shared = values.into_iter().map(Facts::exactly).reduce(|all, next| all.join(&next))?;
            let class = site.graph.class_mut(site.root);
            // Metadata on the load may still make it poison.
            class.facts = class.facts.meet(&shared.without_guarantees());
            return Some(());
        }
        *entries.first()?
    };
    let common = site.add_constant(common);
    site.simplify(common);
    Some(())
}

/// What a chain of operations with constants, the last one first, makes of `operand`. Their flags are left out,
/// so that the result refines theirs. None for poison.
fn run(graph: &Graph, module: &Module, chain: &[&Node], operand: Bits) -> Option<Bits> {
    chain.iter().rev().try_fold(operand, |operand, step| {
        let types: SmallVec<[Type; 2]> = step.args.iter().map(|&arg| graph.ty(arg)).collect();
        let (flags, is_big_endian) = (Flags::empty(), module.layout.is_big_endian());
        let operation =
            Operation { op: step.op()?, flags, ty: step.ty, operand_types: &types, is_big_endian };
        let bits = |position| {
            if position == 0 { Some(operand) } else { graph.constant(step.args[position])?.as_bits() }
        };
        operation.lane(0, |position, _| bits(position).map(Lane::Value))?.value()
    })
}

/// A test of an entry is a test of its index. With `@t = [1, 5, 9, 5]`, `t[i] > 6` is `i == 2`. Any other index
/// than 0 to 3 has made the load undefined behaviour, so the test may give anything for it.
pub(super) fn test_index(site: &mut Site<'_>, test: &Node) -> Option<()> {
    let (graph, module) = (&*site.graph, site.env().module);
    if test.ty != Type::bool() || !site.is_in_input() {
        return None;
    }
    let (mut chain, mut load) = (SmallVec::<[&Node; MAX_STEPS]>::new(), test);
    while let Some(op) = load.op() {
        let is_known = op
            .as_int()
            .map_or(matches!(op, Op::FCmp(_)) && graph.has_default_floats(), |op| op != IntOp::Freeze);
        let is_unary = load.args[1..].iter().all(|&arg| graph.constant(arg).is_some());
        if !is_known || !is_unary || chain.len() >= MAX_STEPS {
            return None;
        }
        chain.push(load);
        load = graph.principal(load.args[0]);
    }
    let table = lookup(site, load).filter(|_| load.ty.lanes().is_none())?;
    let &[(index, scale)] = &table.indices[..] else { return None };
    let mut outcomes = [Vec::new(), Vec::new()];
    for value in table.possible_indices(site, load)? {
        let at = u64::try_from(value * i128::from(scale) + i128::from(table.offset)).ok()?;
        let entry = module.read_constant(table.contents, at, load.ty)?.as_bits()?;
        outcomes[usize::from(!run(graph, module, &chain, entry)?.is_zero())].push(value);
    }
    drop(chain);
    let result = add_test(site, index, &outcomes)?;
    site.offer(result);
    Some(())
}

impl Lookup {
    /// The values of its one index for which `load` is defined, in ascending order.
    fn possible_indices(&self, site: &Site<'_>, load: &Node) -> Option<Vec<i128>> {
        let (module, (index, scale)) = (site.env().module, self.indices[0]);
        let (facts, space) = (site.graph.facts(index), site.graph.ty(load.args[0]).address_space()?);
        let (width, (least, most)) = (facts.width()?, facts.signed_range());
        let (scale, offset) = (i128::from(scale), i128::from(self.offset));
        let is_small = |value: i128| {
            let bytes = value.checked_mul(scale).and_then(|bytes| i64::try_from(bytes).ok());
            bytes.is_some_and(|bytes| module.layout.is_small_offset(bytes, space))
        };
        // Where the offset wraps, an index far outside the table leads back into it.
        let is_unique = self.is_exact
            || (is_small(least) && is_small(most))
            || (scale == 1 && width <= module.layout.index_width(space));
        let last = module.store_size_of(self.contents.ty())?.checked_sub(module.store_size_of(load.ty)?)?;
        if !is_unique || scale <= 0 {
            return None;
        }
        let (low, high) =
            (least.max(-offset.div_euclid(scale)), most.min((i128::from(last) - offset).div_euclid(scale)));
        (high.saturating_sub(low) < MAX_TESTED)
            .then(|| (low..=high).filter(|&value| facts.admits(Bits::from_signed(width, value))).collect())
    }
}

/// A test that is false for the first values of `index` and true for the second. Both lists ascend.
fn add_test(site: &mut Site<'_>, index: Id, outcomes: &[Vec<i128>; 2]) -> Option<Id> {
    use Predicate::*;
    let ty = site.graph.ty(index);
    let width = ty.modelled_width()?;
    let number = |site: &mut Site<'_>, value| site.add_bits(ty, Bits::from_signed(width, value));
    if let Some(never) = outcomes.iter().position(Vec::is_empty) {
        return Some(site.add_constant(Constant::bool(never == 0)));
    }
    let interval = |truth: bool| {
        let (inside, outside) = (&outcomes[usize::from(truth)], &outcomes[usize::from(!truth)]);
        let (first, last) = (inside[0], inside[inside.len() - 1]);
        let (predicate, start, bound) = match () {
            () if outside.iter().any(|value| (first..last).contains(value)) => return None,
            () if first == last => (Eq, 0, first),
            () if last < outside[0] => (Slt, 0, last + 1),
            () => (Ule, first, last - first),
        };
        Some((if truth { predicate } else { predicate.inverse() }, start, bound))
    };
    if let Some((predicate, start, bound)) =
        [true, false].into_iter().filter_map(interval).min_by_key(|test| test.1 != 0)
    {
        let (start, bound) = (number(site, start), number(site, bound));
        let distance = site.add_int(IntOp::Sub, ty, &[index, start]);
        return Some(site.add_int(IntOp::ICmp(predicate), Type::bool(), &[distance, bound]));
    }
    // The outcomes may fit into one number, with a bit for each index.
    if !outcomes.iter().flatten().all(|value| (0..width.into()).contains(value)) {
        return None;
    }
    let bits = number(site, outcomes[1].iter().fold(0, |bits, value| bits | 1 << value));
    let shifted = site.add_int(IntOp::LShr, ty, &[bits, index]);
    Some(site.add_int(IntOp::Trunc, Type::bool(), &[shifted]))
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// A table that is indexed by some hash of `x & -x` has one entry for each position of the lowest set bit. If each
/// entry is that position, the load counts trailing zeros. This is how a De Bruijn sequence is used.
pub(super) fn count_trailing_zeros(site: &mut Site<'_>, load: &Node) -> Option<()> {
    let (table, graph) = (lookup(site, load)?, &*site.graph);
    let (&[(index, scale)], true) = (&table.indices[..], load.ty.lanes().is_none()) else { return None };
    let (mut hash, mut node) = (Vec::<&Node>::new(), graph.principal(index));
    let value = loop {
        if let Some(value) = isolated_lowest_bit_of(site, node) {
            break value;
        }
        let op = node.int_op().filter(|&op| op != IntOp::Freeze && hash.len() < MAX_STEPS)?;
        if op.arity() > 2 || !node.args[1..].iter().all(|&arg| graph.constant(arg).is_some()) {
            return None;
        }
        hash.push(node);
        node = graph.principal(node.args[0]);
    };
    let (ty, module) = (graph.ty(value), site.env().module);
    let width = ty.modelled_width().filter(|width| width.is_power_of_two())?;
    let entry = |lowest: Bits| {
        let index = run(graph, module, &hash, lowest)?;
        let at = index.signed().checked_mul(scale.into())?.checked_add(table.offset.into())?;
        module.read_constant(table.contents, u64::try_from(at).ok()?, load.ty)?.as_int()
    };
    let counts =
        |bit: u32| entry(Bits::new(width, 1 << bit)).is_some_and(|found| found.unsigned() == bit.into());
    let at_zero = entry(Bits::zero(width)).filter(|_| (0..width).all(counts))?.unsigned();
    let is_settled = graph.facts(value).is_not_undef();

    let mut count = site.add_int(IntOp::Cttz, ty, &[value]);
    let highest = u128::from(width - 1);
    if at_zero == 0 || at_zero == highest {
        let limit = site.add_bits(ty, Bits::new(width, highest));
        count = site.add_int(if at_zero == 0 { IntOp::And } else { IntOp::UMin }, ty, &[count, limit]);
    }
    let result = load.ty.modelled_width()?;
    if result != width {
        count = site.add_int(if result < width { IntOp::Trunc } else { IntOp::ZExt }, load.ty, &[count]);
    }
    if ![0, highest, width.into()].contains(&at_zero) {
        // The compare and the count have to see one value.
        if !is_settled {
            return None;
        }
        let (zero, other) =
            (site.add_bits(ty, Bits::zero(width)), site.add_bits(load.ty, Bits::new(result, at_zero)));
        let is_zero = site.add_int(IntOp::ICmp(Predicate::Eq), Type::bool(), &[value, zero]);
        count = site.add_int(IntOp::Select, load.ty, &[is_zero, other, count]);
    }
    site.offer(count);
    Some(())
}

/// `x`, if `node` is `x & -x`.
fn isolated_lowest_bit_of(site: &Site<'_>, node: &Node) -> Option<Id> {
    let graph = &*site.graph;
    let negates = |&side: &usize| {
        let negation = graph.principal(node.args[side]);
        negation.int_op() == Some(IntOp::Sub)
            && graph.constant(negation.args[0]).and_then(Constant::as_int).is_some_and(Bits::is_zero)
            && graph.plain(negation.args[1]) == graph.plain(node.args[1 - side])
    };
    (node.int_op() == Some(IntOp::And)).then(|| (0..2).find(negates))?.map(|side| node.args[1 - side])
}
