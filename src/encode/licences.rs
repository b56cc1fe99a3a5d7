//! What `reassoc`, `contract`, `arcp` and `afn` allow. Each operation that a rewrite takes apart needs the flag.
//!
//! `contract` and `arcp` allow a few rewrites that the Language Reference lists, so the source gets to choose among
//! them, and the proof is about floats. `reassoc` allows what is right for real numbers. There an operation of the
//! source without the flag is some unknown number, of which the target can make use only by computing it in the same
//! way. `afn` allows any approximation, so it proves nothing and refutes nothing.

use rustc_hash::FxHashMap;

use super::{Encoder, Modelled, Side, unmodelled};
use crate::circuit::{FloatGate, Gate, Numbers, Shape, Wire};
use crate::ir::{CastOp, Flags, Float, FloatKind, FloatOp, Op, Type};
use crate::semantics::Lane;

/// How many conditions are looked through to find the operation that gave a value.
const MAX_CONDITIONS: u32 = 8;

/// The flags that a proof makes use of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Licence {
    Strict,
    /// `reassoc`.
    Algebra,
    /// `contract` and `arcp`.
    Fusing,
}

impl Licence {
    /// Those that operations with these flags may give, the most liberal first.
    pub fn all_of(flags: Flags) -> impl Iterator<Item = Self> {
        let all = [(Self::Algebra, Flags::REASSOC), (Self::Fusing, Flags::CONTRACT | Flags::ARCP)];
        all.into_iter().filter(move |&(_, needed)| flags.intersects(needed)).map(|(licence, _)| licence)
    }

    pub fn numbers(self) -> Numbers {
        if self == Self::Algebra { Numbers::Reals } else { Numbers::Floats }
    }

    /// What follows "proved" in a report.
    pub fn proviso(self) -> &'static str {
        match self {
            Self::Strict => "",
            Self::Algebra => " over the reals, as its fast-math flags allow",
            Self::Fusing => " with the rewrites that `contract` and `arcp` allow",
        }
    }
}

/// What a value of the source is, to a user that may take it apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Product([Wire; 2]),
    Quotient([Wire; 2]),
    /// The result of an operation with `reassoc`.
    Regrouped,
}

#[derive(Default)]
pub(super) struct Rewrites {
    origins: FxHashMap<Wire, Origin>,
    /// The roundings of the source that take part in some rewrite.
    roundings: usize,
}

impl Encoder<'_> {
    /// Whether the source has anything to rewrite. A lone `fmul reassoc x, 0` has not, and is not zero.
    pub fn may_rewrite(&self) -> bool {
        self.rewrites.roundings > 1
    }

    /// What an operation gives under the licence, where `result` is what it gives without.
    pub(super) fn rewritten(
        &mut self,
        op: Op,
        flags: Flags,
        ty: Type,
        result: Wire,
        operands: &[Wire],
    ) -> Modelled<Wire> {
        if op == Op::Float(FloatOp::Sqrt) && flags.contains(Flags::AFN) && self.licence != Licence::Algebra {
            self.doubt(self.path, "the approximations that `afn` allows");
        }
        match (self.licence, op) {
            (Licence::Algebra, _) => self.over_the_reals(op, flags, result),
            (Licence::Fusing, Op::Float(op)) if self.side == Side::Source => {
                Ok(self.fused(op, flags, ty, result, operands))
            }
            _ => Ok(result),
        }
    }

    fn over_the_reals(&mut self, op: Op, flags: Flags, result: Wire) -> Modelled<Wire> {
        use FloatOp::*;
        match op {
            Op::FCmp(_)
            | Op::IsFpClass
            | Op::Float(MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum) => {
                if !flags.contains(Flags::NNAN) {
                    let name = op.name();
                    return unmodelled(format_args!(
                        "what `{name}` without `nnan` does with a NaN, over the reals"
                    ));
                }
            }
            // All kinds of float are the same reals, so the proof would not see a loss of precision.
            Op::Cast(CastOp::FpExt | CastOp::FpTrunc | CastOp::FpToUi | CastOp::FpToSi) => {
                return unmodelled(format_args!("`{}` over the reals", op.name()));
            }
            Op::Float(Neg | Abs | CopySign | Canonicalize) => {}
            _ if self.side == Side::Target => {}
            _ if self.may_regroup(op, flags) => {
                self.rewrites.roundings += if matches!(op, Op::Float(Fma | MulAdd)) { 2 } else { 1 };
            }
            _ => {
                self.circuit.forget(result, Shape::Float(FloatKind::Double));
                let lacks = if self.has_other_users { "with a second user" } else { "without `reassoc`" };
                self.doubt(self.path, format_args!("how an `{}` {lacks} rounds", op.name()));
            }
        }
        Ok(result)
    }

    fn may_regroup(&self, op: Op, flags: Flags) -> bool {
        use FloatOp::*;
        matches!(op, Op::Float(Add | Sub | Mul | Div | Sqrt | Fma | MulAdd))
            && flags.contains(Flags::REASSOC)
            && !self.has_other_users
    }

    /// The source's choice between `result` and the rewrites that `contract` and `arcp` allow here.
    fn fused(&mut self, op: FloatOp, flags: Flags, ty: Type, result: Wire, operands: &[Wire]) -> Wire {
        let (Some(kind), &[a, b]) = (ty.modelled_float(), operands) else { return result };
        let (origins, width) = ([a, b].map(|operand| self.origin(operand, MAX_CONDITIONS)), kind.width());
        let one = self.circuit.constant(Float::double(1.0).converted(kind).bits());
        let mut gate = |gate, operands: &[Wire]| self.circuit.float(gate, kind, width, operands);
        let [mul, div, fma] = [FloatOp::Mul, FloatOp::Div, FloatOp::Fma].map(FloatGate::Math);
        let mut variants = Vec::new();
        match op {
            FloatOp::Add | FloatOp::Sub if flags.contains(Flags::CONTRACT) => {
                let mut signed = |wire| if op == FloatOp::Sub { gate(FloatGate::Neg, &[wire]) } else { wire };
                let mut terms = Vec::new();
                if let Some(Origin::Product([x, y])) = origins[0] {
                    terms.push([x, y, signed(b)]);
                }
                if let Some(Origin::Product([x, y])) = origins[1] {
                    terms.push([signed(x), y, a]);
                }
                variants.extend(terms.iter().map(|terms| gate(fma, terms)));
            }
            // `a / b` may be `a * (1 / b)`, and `a / (x / y)` may be `a * (y / x)`.
            FloatOp::Div if flags.contains(Flags::ARCP) => {
                let mut reciprocals = vec![gate(div, &[one, b])];
                if let Some(Origin::Quotient([x, y])) = origins[1] {
                    reciprocals.push(gate(div, &[y, x]));
                }
                variants.extend(reciprocals.into_iter().map(|reciprocal| gate(mul, &[a, reciprocal])));
            }
            // The same from right to left. Where `x` is 1, `y / x` is `y`.
            FloatOp::Mul if flags.contains(Flags::ARCP) => {
                for (factor, origin) in [b, a].into_iter().zip(origins) {
                    if let Some(Origin::Quotient([x, y])) = origin {
                        let divisor = gate(div, &[y, x]);
                        variants.push(gate(div, &[factor, divisor]));
                    }
                }
            }
            _ => {}
        }
        let mut chosen = result;
        for variant in variants {
            self.rewrites.roundings += 2;
            self.doubt(
                self.path,
                "any rewrite by `contract` or `arcp` that the Language Reference does not list",
            );
            let pick = self.pick(Shape::Flag);
            let is_picked = self.circuit.is_set(pick);
            chosen = self.circuit.either(is_picked, variant, chosen);
        }
        chosen
    }

    /// Takes note of the final `result` of an operation, for a user that may take it apart.
    pub(super) fn note_origin(&mut self, op: Op, flags: Flags, ty: Type, result: Wire, operands: &[Wire]) {
        use FloatOp::*;
        if self.licence == Licence::Strict || self.side == Side::Target || self.has_other_users {
            return;
        }
        let origin = match (op, self.origin(operands[0], MAX_CONDITIONS), ty.modelled_float()) {
            _ if self.licence == Licence::Algebra && self.may_regroup(op, flags) => Origin::Regrouped,
            (Op::Float(Neg | Abs), Some(Origin::Regrouped), _) => Origin::Regrouped,
            _ if self.licence == Licence::Algebra => return,
            (Op::Float(Mul), ..) if flags.contains(Flags::CONTRACT) => {
                Origin::Product([operands[0], operands[1]])
            }
            (Op::Float(Div), ..) if flags.contains(Flags::ARCP) => {
                Origin::Quotient([operands[0], operands[1]])
            }
            (Op::Float(Neg), Some(Origin::Product([x, y])), Some(kind)) => {
                Origin::Product([self.circuit.float(FloatGate::Neg, kind, kind.width(), &[x]), y])
            }
            _ => return,
        };
        self.rewrites.origins.insert(result, origin);
    }

    /// The origin of a value wherever it is not poison.
    fn origin(&self, wire: Wire, depth: u32) -> Option<Origin> {
        let known = self.rewrites.origins.get(&wire).copied();
        let (None, &Gate::If([_, yes, no]), 1..) = (known, self.circuit.gate(wire), depth) else {
            return known;
        };
        let arms = [yes, no].into_iter().filter(|&arm| self.circuit.fixed(arm) != Some(Lane::Poison));
        arms.map(|arm| self.origin(arm, depth - 1)).reduce(|a, b| if a == b { a } else { None })?
    }

    /// Whether two values that are equal over the reals may still differ. The target may write `(x + 1) - 1` for
    /// the result of an operation with `reassoc`, but not for a plain `x` beside it.
    ///
    /// A value that depends on an `undef` has passed this test with a value in its place.
    pub(super) fn must_not_round(&mut self, source: Wire, target: Wire) -> bool {
        let is_exact = self.licence == Licence::Algebra
            && source != target
            && !self.circuit.varies(source)
            && self.origin(source, MAX_CONDITIONS) != Some(Origin::Regrouped);
        if is_exact {
            self.doubt(self.path, "a change to a value that no operation with `reassoc` gives");
        }
        is_exact
    }
}

/// An operation of one side, as far as its flags go.
#[derive(Clone, Copy)]
pub struct Flagged {
    pub op: Option<Op>,
    pub flags: Flags,
    pub is_root: bool,
    /// Whether its value is seen only through the root.
    pub only_feeds_root: bool,
}

impl Flagged {
    fn rounds(&self) -> bool {
        self.op.is_some_and(|op| op.is_float_math() && !op.is_cast() && !matches!(op, Op::FCmp(_)))
    }
}

impl Licence {
    /// A flag of the target whose meaning a proof does not see, and which the source does not give it.
    ///
    /// Arithmetic may have what all arithmetic of the source has, and the root may keep the flags of the root. So
    /// `(fadd x (fneg reassoc y))` does not become `(fsub reassoc x y)`. All operations of one kind pass on only their
    /// licences: `x * y + x * z` may be a NaN although neither product is. What the root promises of its value holds
    /// for what only the root sees. `target` leaves out the operations that the source has too.
    pub fn gained_flag(self, source: &[Flagged], target: &[Flagged]) -> Option<&'static str> {
        let common = |is_wanted: &dyn Fn(&Flagged) -> bool| {
            source.iter().filter(|old| is_wanted(old)).map(|old| old.flags).reduce(Flags::intersection)
        };
        let any = Flags::from_iter(source.iter().map(|old| old.flags)) & Flags::REWRITES;
        let unseen = if self == Self::Algebra { Flags::FAST } else { Flags::REWRITES };
        target.iter().find_map(|new| {
            let allowed = [
                common(&Flagged::rounds).or(Some(any)).filter(|_| new.rounds()),
                common(&|old| old.op == new.op).map(|flags| flags & Flags::REWRITES),
                common(&|old| old.is_root && new.is_root && old.rounds()),
                common(&|old| old.is_root && new.only_feeds_root).map(|flags| flags - Flags::REWRITES),
                Some(if new.rounds() { Flags::empty() } else { any }),
            ];
            ((new.flags & unseen) - Flags::from_iter(allowed.into_iter().flatten())).keywords().next()
        })
    }
}
