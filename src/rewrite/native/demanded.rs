//! Finds a simpler operand that agrees on what its user looks at: some bits of an integer, or some classes of a float.
//!
//! For `and (or x, 256), 255` the `or` changes no demanded bit, so `x` will do. No value gains a use.

use std::cmp::Ordering;

use egg::Id;

use crate::egraph::Node;
use crate::ir::{Bits, Constant, Flags, FloatClasses, FloatOp, IntOp, Op, Predicate};
use crate::rewrite::Site;
use crate::semantics::compare;

/// The operations that one search looks through.
const MAX_OPERATIONS: u32 = 16;

/// What matters of a value.
#[derive(Clone, Copy)]
enum Demand {
    Bits(Bits),
    /// A float of any other class makes its user poison.
    Classes(FloatClasses),
}

pub(super) fn skip_undemanded(site: &mut Site<'_>, node: &Node) -> Option<()> {
    // What rules derive from an instruction demands the same bits as that did.
    let all = Bits::all_ones(node.ty.modelled_width().filter(|_| site.is_in_input())?);
    let simpler = with_simpler_operands(site, node, Demand::Bits(all), &mut { MAX_OPERATIONS }, true)?;
    site.offer(simpler);
    Some(())
}

/// A float that is simpler than that of the site, and has the same value wherever that is in one of `classes`.
pub fn agreeing_in_classes(site: &mut Site<'_>, classes: FloatClasses) -> Option<Id> {
    agreeing(site, site.root, Demand::Classes(classes), &mut { MAX_OPERATIONS })
}

/// A class that is simpler than `class`, agrees with it on what is demanded, and is poison no more often there.
fn agreeing(site: &mut Site<'_>, class: Id, demand: Demand, fuel: &mut u32) -> Option<Id> {
    let class = site.graph.resolve(class);
    if let Some(constant) = agreeing_constant(site, class, demand) {
        return Some(site.add_constant(constant));
    }
    let node = site.graph.principal(class);
    if node.op().is_none() || node.site.is_some() {
        return None;
    }
    *fuel = fuel.checked_sub(1)?;
    let node = node.clone();
    let Demand::Bits(demanded) = demand else {
        return with_simpler_operands(site, &node, demand, fuel, false);
    };
    match deciding_operand(site, &node, demanded) {
        Some(operand) => Some(agreeing(site, operand, demand, fuel).unwrap_or(operand)),
        // Its other users would keep it beside the simpler copy.
        None if site.graph.class(site.graph.plain(class)).uses > 1 => {
            as_simpler_operation(site, &node, demanded)
        }
        None => with_simpler_operands(site, &node, demand, fuel, false)
            .or_else(|| as_simpler_operation(site, &node, demanded)),
    }
}

/// The constant that the facts of `class` leave of what is demanded, unless that is no simpler than `class`.
fn agreeing_constant(site: &Site<'_>, class: Id, demand: Demand) -> Option<Constant> {
    let (ty, is_constant) = (site.graph.ty(class), site.graph.constant(class).is_some());
    match demand {
        Demand::Bits(demanded) => {
            let (zeros, ones) = known_bits(site, class, demanded.width());
            (!is_constant && (demanded & !(zeros | ones)).is_zero())
                .then(|| Constant::int(ty, ones & demanded))
        }
        Demand::Classes(demanded) => match site.graph.facts(class).floats().without(!demanded) {
            possible if possible.classes().is_empty() => Some(Constant::poison(ty)),
            _ if is_constant => None,
            possible => Some(Constant::from_bits(ty, possible.constant(ty.modelled_float()?)?.bits())),
        },
    }
}

fn known_bits(site: &Site<'_>, class: Id, width: u32) -> (Bits, Bits) {
    let facts = site.graph.facts(class);
    (Bits::new(width, facts.zeros()), Bits::new(width, facts.ones()))
}

/// The operand that has the demanded bits of the result.
fn deciding_operand(site: &Site<'_>, node: &Node, demanded: Bits) -> Option<Id> {
    let op = node.int_op().filter(|op| op.arity() == 2 && site.graph.ty(node.args[0]) == node.ty)?;
    let decides = |&own: &usize| {
        let (own_zeros, own_ones) = known_bits(site, node.args[own], demanded.width());
        let (zeros, ones) = known_bits(site, node.args[1 - own], demanded.width());
        let changed = match op {
            IntOp::And => demanded & !(ones | own_zeros),
            IntOp::Or => demanded & !(zeros | own_ones),
            IntOp::Xor => demanded & !zeros,
            IntOp::Add => up_to_highest(demanded) & !zeros,
            IntOp::Sub if own == 0 => up_to_highest(demanded) & !zeros,
            // Negation keeps the lowest bit that can be set.
            IntOp::Sub if (up_to_highest(demanded).shift_right(1) & !own_zeros).is_zero() => {
                up_to_highest(demanded) & !zeros
            }
            _ => return false,
        };
        changed.is_zero()
    };
    (0..2).find(decides).map(|own| node.args[own])
}

/// At the root only operands with some bit left out are looked at; the others were when they were added.
fn with_simpler_operands(
    site: &mut Site<'_>,
    node: &Node,
    demand: Demand,
    fuel: &mut u32,
    is_root: bool,
) -> Option<Id> {
    let mut simpler = node.clone();
    for index in 0..node.args.len() {
        let own = match demand {
            Demand::Bits(demanded) => demanded_bits(site, node, &simpler.args, index, demanded)
                .filter(|mask| !is_root || !mask.is_all_ones())
                .map(Demand::Bits),
            Demand::Classes(demanded) => demanded_classes(node, index, demanded).map(Demand::Classes),
        };
        if let Some(operand) = own.and_then(|own| agreeing(site, node.args[index], own, fuel)) {
            simpler.args[index] = operand;
        }
    }
    // The flags of an integer operation speak of all bits.
    if let Demand::Bits(_) = demand {
        simpler = simpler.with_flags(Flags::empty());
    }
    (simpler.args != node.args).then(|| site.add(simpler))
}

/// The classes of the operand at `index` from which a result in the `demanded` classes can come.
fn demanded_classes(node: &Node, index: usize, demanded: FloatClasses) -> Option<FloatClasses> {
    match (node.op()?, index) {
        (Op::Int(IntOp::Select), 1 | 2) => Some(demanded),
        (Op::Float(FloatOp::Neg), 0) => Some(demanded.negated()),
        (Op::Float(FloatOp::Abs | FloatOp::CopySign), 0) => Some(demanded | demanded.negated()),
        _ => None,
    }
}

/// The bits of the operand at `index` that the `demanded` bits of the result depend on, given the others.
fn demanded_bits(site: &Site<'_>, node: &Node, args: &[Id], index: usize, demanded: Bits) -> Option<Bits> {
    use IntOp::*;
    let width = site.graph.ty(args[index]).modelled_width()?;
    let all = Bits::all_ones(width);
    let other = || known_bits(site, args[1 - index], width);
    let amount = |at: usize| site.graph.constant(args[at])?.as_int().map(Bits::unsigned);
    let shift = || amount(1).filter(|&by| by < width.into()).map(|by| by as u32);
    let sign_if = |is_needed: bool| if is_needed { Bits::signed_min(width) } else { Bits::zero(width) };
    Some(match (node.int_op()?, index) {
        (And, _) => demanded & !other().0,
        (Or, _) => demanded & !other().1,
        (Xor, _) | (Select, 1 | 2) => demanded,
        (Add | Sub, _) => up_to_highest(demanded),
        (Mul, _) => up_to_highest(demanded).shift_right((!other().0).trailing_zeros()),
        (Shl, 0) => shift().map_or(up_to_highest(demanded), |by| demanded.shift_right(by)),
        (LShr, 0) => shift().map_or(all.shift_left(demanded.trailing_zeros()), |by| demanded.shift_left(by)),
        (AShr, 0) => demanded.shift_left(shift()?) | sign_if(demanded.leading_zeros() < shift()?),
        (Trunc | ZExt | AnyExt, _) => demanded.resize(width),
        (SExt, _) => demanded.resize(width) | sign_if(!demanded.shift_right(width).is_zero()),
        (FShl | FShr, 2) if width.is_power_of_two() => Bits::new(width, (width - 1).into()),
        (FShl, 0) => demanded.shift_right((amount(2)? % u128::from(width)) as u32),
        (FShl, 1) => demanded.shift_left(width - (amount(2)? % u128::from(width)) as u32),
        (BSwap, _) => Bits::new(width, demanded.unsigned().swap_bytes() >> (Bits::MAX_WIDTH - width)),
        (BitReverse, _) => Bits::new(width, demanded.unsigned().reverse_bits() >> (Bits::MAX_WIDTH - width)),
        (ICmp(predicate), 0) if !predicate.is_equality() => {
            // `x < C` and `x >= C` ignore the bits below the lowest set one of C, and `x <= C` is `x < C + 1`.
            let bound = site.graph.constant(args[1])?.as_int()?;
            let is_inclusive = compare(predicate, bound, bound) == is_less(predicate);
            let ignored = if is_inclusive { !bound } else { bound }.trailing_zeros();
            all.shift_left(ignored.min(width - 1))
        }
        _ => return None,
    })
}

fn as_simpler_operation(site: &mut Site<'_>, node: &Node, demanded: Bits) -> Option<Id> {
    let operand_width = site.graph.ty(node.args[0]).modelled_width()?;
    let shift = |node: &Node| {
        let by = site.graph.constant(*node.args.get(1)?)?.as_int()?.unsigned();
        (by < operand_width.into()).then_some(by as u32)
    };
    let inner = site.graph.principal(node.args[0]);
    let all = Bits::all_ones(demanded.width());
    // Shifting there and back only changes the bits that fell off.
    let (kept, left) = match (node.int_op()?, inner.int_op()) {
        (IntOp::Shl, Some(IntOp::LShr | IntOp::AShr)) => (all.shift_left(shift(node)?), true),
        (IntOp::LShr | IntOp::AShr, Some(IntOp::Shl)) => (all.shift_right(shift(node)?), false),
        (IntOp::SExt, _) if demanded.shift_right(operand_width).is_zero() => {
            return Some(site.add_int(IntOp::ZExt, node.ty, &node.args));
        }
        (IntOp::AShr, _) if demanded.leading_zeros() >= shift(node)? => {
            return Some(site.add_int(IntOp::LShr, node.ty, &node.args));
        }
        _ => return None,
    };
    let (outer_by, inner_by, value) = (shift(node)?, shift(inner)?, inner.args[0]);
    if !(demanded & !kept).is_zero() {
        return None;
    }
    let op = match outer_by.cmp(&inner_by) {
        Ordering::Equal => return Some(value),
        Ordering::Less => inner.int_op()?,
        Ordering::Greater if left => IntOp::Shl,
        Ordering::Greater => IntOp::LShr,
    };
    let rest = site.add_bits(node.ty, Bits::new(operand_width, outer_by.abs_diff(inner_by).into()));
    Some(site.add_int(op, node.ty, &[value, rest]))
}

/// The bits from which a carry can reach one of `bits`.
fn up_to_highest(bits: Bits) -> Bits {
    Bits::all_ones(bits.width()).shift_right(bits.leading_zeros())
}

fn is_less(predicate: Predicate) -> bool {
    compare(predicate, Bits::new(2, 0), Bits::new(2, 1))
}
