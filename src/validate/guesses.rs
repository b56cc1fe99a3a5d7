//! Guesses at what holds each time that the two functions of a pair are at the headers of their loops.
//!
//! Nothing here is trusted, since each guess is checked. It only has to depend on nothing but the values of the PHIs
//! and on what was computed before the loop.

use rustc_hash::FxHashMap;

use super::cut::{Arrival, Header};
use super::execute::Run;
use crate::circuit::Wire;
use crate::encode::{Encoder, Modelled, Value};
use crate::ir::{self, Bits, CastOp, Cfg, Flags, Function, InstId, IntOp, Op, Predicate};

/// The most operations in a loop that guesses are about.
const MAX_OPERATIONS: usize = 32;

/// The kinds of guess, from the easiest for a solver to the hardest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// A value of the target stands for one of the source.
    Values,
    Bounds,
    Distances,
}

/// What one function knows at the header of a loop.
pub struct State<'a> {
    function: &'a Function,
    phis: Vec<InstId>,
    /// What each PHI was as the run entered the loop.
    starts: Vec<Option<&'a Value>>,
    /// The values from before the loop.
    fixed: Vec<(ir::Value, &'a Value)>,
    /// The operations on all those, operands first. They may be computed at the header, as none has an effect.
    operations: Vec<InstId>,
}

/// The values of a [`State`] at one arrival.
#[derive(Default)]
struct Values {
    phis: Vec<Value>,
    /// The PHIs and the operations on them.
    varying: Vec<Value>,
    fixed: Vec<Value>,
    /// What the function compares with, and the starts.
    bounds: Vec<Value>,
}

impl<'a> State<'a> {
    pub fn new(
        function: &'a Function,
        run: &'a Run,
        header: &'a Header,
        may_mention: impl Fn(ir::Value) -> bool,
    ) -> Self {
        let (phis, cfg): (Vec<_>, _) = (function.phis(header.block).collect(), Cfg::new(function));
        let start = |(&phi, value): (&InstId, &'a Value)| {
            let mut entering =
                function[phi].incoming().filter(|&(_, from)| cfg.rank(from) < cfg.rank(header.block));
            entering.all(|(value, _)| may_mention(value)).then_some(value)
        };
        let starts = phis.iter().zip(&header.arrivals[0].phis).map(start).collect();
        let arguments = (0..).map(ir::Value::Argument).zip(&run.arguments);
        let computed = header.before.iter().filter_map(|(id, value)| Some((id.into(), value.as_deref()?)));
        let is_wanted = |&(name, value): &(ir::Value, &Value)| {
            may_mention(name)
                && !value.lanes.is_empty()
                && !name.as_inst().is_some_and(|id| phis.contains(&id))
        };
        let fixed: Vec<_> = arguments.chain(computed).filter(is_wanted).collect();
        let mut operations = Vec::new();
        for &id in cfg.order.iter().flat_map(|&block| &function[block].insts) {
            let is_known = |operand: &ir::Value| {
                operand.as_int().is_some()
                    || fixed.iter().any(|(name, _)| name == operand)
                    || operand.as_inst().is_some_and(|it| phis.contains(&it) || operations.contains(&it))
            };
            let is_operation = function[id].as_pure().is_some_and(|pure| {
                let has_one_result = matches!(pure.op, Op::Int(_) | Op::Gep(_) | Op::Cast(CastOp::PtrToInt));
                has_one_result
                    && pure.op != Op::Int(IntOp::Freeze)
                    && (function[id].call().is_none() || pure.is_well_typed(function[id].ty, function))
                    && pure.operands.iter().all(is_known)
            });
            if is_operation && header.before[id].is_none() && operations.len() < MAX_OPERATIONS {
                operations.push(id);
            }
        }
        Self { function, phis, starts, fixed, operations }
    }

    fn at(&self, encoder: &mut Encoder, arrival: &Arrival) -> Modelled<Values> {
        // Each value, and whether it depends on a PHI.
        let mut known: FxHashMap<ir::Value, (Value, bool)> =
            self.fixed.iter().map(|&(name, value)| (name, (value.clone(), false))).collect();
        known.extend(
            self.phis.iter().zip(&arrival.phis).map(|(&id, value)| (id.into(), (value.clone(), true))),
        );
        let mut values = Values {
            phis: arrival.phis.clone(),
            varying: arrival.phis.clone(),
            fixed: self.fixed.iter().map(|&(_, value)| value.clone()).collect(),
            bounds: self.starts.iter().flatten().map(|&start| start.clone()).collect(),
        };
        for &id in &self.operations {
            let pure = self.function[id].as_pure().expect("it is an operation");
            let operand = |operand: &ir::Value| match operand.as_constant() {
                Some(constant) => Ok((encoder.constant(constant)?, false)),
                None => Ok(known[operand].clone()),
            };
            let operands: Vec<_> = pure.operands.iter().map(operand).collect::<Modelled<_>>()?;
            if matches!(pure.op, Op::Int(IntOp::ICmp(_))) {
                values
                    .bounds
                    .extend(operands.iter().filter(|(_, varies)| !varies).map(|(value, _)| value.clone()));
            }
            let varies = operands.iter().any(|&(_, varies)| varies);
            let operands: Vec<_> = operands.into_iter().map(|(value, _)| value).collect();
            let value = encoder.operation(pure.op, pure.flags, self.function[id].ty, &operands)?;
            if varies { &mut values.varying } else { &mut values.fixed }.push(value.clone());
            known.insert(id.into(), (value, varies));
        }
        Ok(values)
    }
}

/// Whether each guess holds when the source, and the target if it has the loop too, arrive in this way. The order of
/// the guesses is always the same.
pub fn guesses(
    encoder: &mut Encoder,
    states: &[State<'_>],
    arrivals: &[&Arrival],
) -> Modelled<Vec<(Reach, Wire)>> {
    let old = states[0].at(encoder, arrivals[0])?;
    let new = states.get(1).map_or(Ok(Values::default()), |state| state.at(encoder, arrivals[1]))?;
    let new_starts = states.get(1).map_or(&[][..], |state| &state.starts);
    let mut guesser = Guesser { encoder, truths: Vec::new() };
    for source in &old.varying {
        new.varying
            .iter()
            .chain(&new.fixed)
            .chain(&new.bounds)
            .for_each(|target| guesser.refines(Reach::Values, source, target));
    }
    for target in &new.phis {
        old.fixed.iter().for_each(|source| guesser.refines(Reach::Values, source, target));
    }
    for (index, source) in old.phis.iter().enumerate() {
        guesser.bounds(source, old.bounds.iter().chain(&new.bounds).chain(&old.phis[..index]))?;
        let others = old.phis[..index].iter().zip(&states[0].starts).chain(new.phis.iter().zip(new_starts));
        for (other, other_start) in others {
            guesser.casts(source, other)?;
            if let (Some(start), Some(other_start)) = (states[0].starts[index], other_start) {
                guesser.distances([source, start], [other, other_start])?;
            }
        }
    }
    Ok(guesser.truths)
}

/// Ways in which a loop may be seen to end. Each is true of a turn that does not bring some PHI closer to some bound,
/// from above or from below. The distance is unsigned and wraps, so it cannot shrink for ever.
pub fn stalls(encoder: &mut Encoder, state: &State<'_>, header: &Header) -> Modelled<Vec<Wire>> {
    let (before, mut stalls) = (state.at(encoder, &header.turn)?, Vec::new());
    for (index, phi) in before.phis.iter().enumerate() {
        let Some(width) = phi.ty.int_width().filter(|_| phi.ty.lanes().is_none()) else { continue };
        let circuit = &mut encoder.circuit;
        let ends =
            [Bits::zero(width), Bits::all_ones(width), Bits::signed_min(width), Bits::signed_max(width)];
        let ends = ends.map(|end| circuit.constant(end));
        let bounds = before.bounds.iter().filter(|bound| bound.ty == phi.ty).map(|bound| bound.lanes[0].bits);
        for (bound, is_above) in bounds.chain(ends).flat_map(|bound| [(bound, false), (bound, true)]) {
            let mut faults = Vec::new();
            for arrival in header.arrivals.iter().filter(|arrival| arrival.is_back) {
                let [old, new] = [phi, &arrival.phis[index]].map(|value| match is_above {
                    true => circuit.binary(IntOp::Sub, value.lanes[0].bits, bound),
                    false => circuit.binary(IntOp::Sub, bound, value.lanes[0].bits),
                });
                let shrinks = circuit.compare(Predicate::Ult, new, old);
                faults.push(circuit.but_not(arrival.path, shrinks));
            }
            stalls.push(circuit.any(faults));
        }
    }
    Ok(stalls)
}

struct Guesser<'a, 'm> {
    encoder: &'a mut Encoder<'m>,
    truths: Vec<(Reach, Wire)>,
}

impl Guesser<'_, '_> {
    fn apply(&mut self, op: IntOp, ty: ir::Type, operands: &[&Value]) -> Modelled<Value> {
        let operands: Vec<_> = operands.iter().map(|&operand| operand.clone()).collect();
        self.encoder.operation(Op::Int(op), Flags::empty(), ty, &operands)
    }

    fn refines(&mut self, reach: Reach, source: &Value, target: &Value) {
        if source.ty == target.ty {
            let lanes = source.lanes.iter().zip(&target.lanes);
            let truths: Vec<_> = lanes.map(|(&old, &new)| self.encoder.refines(old, new)).collect();
            self.truths.push((reach, self.encoder.circuit.all(truths)));
        }
    }

    /// That it is never poison, and how it compares with each bound unless it is.
    fn bounds<'v>(&mut self, value: &Value, bounds: impl Iterator<Item = &'v Value>) -> Modelled<()> {
        self.truths.push((Reach::Values, self.encoder.is_whole(&value.lanes)));
        if value.ty.lanes().is_some()
            || (value.ty.int_width().is_none() && value.ty.address_space().is_none())
        {
            return Ok(());
        }
        let zero = self.encoder.constant(ir::Constant::zero(value.ty))?;
        for bound in bounds.filter(|bound| bound.ty == value.ty).map(|it| it.lanes[0]).chain([zero.lanes[0]])
        {
            let circuit = &mut self.encoder.circuit;
            for &predicate in Predicate::ALL {
                let is_broken = circuit.compare(predicate, value.lanes[0].bits, bound.bits);
                self.truths.push((Reach::Bounds, circuit.not(is_broken)));
            }
        }
        Ok(())
    }

    /// That one is the other at another width.
    fn casts(&mut self, source: &Value, target: &Value) -> Modelled<()> {
        for cast in casts_between(source.ty, target.ty) {
            let cast = self.apply(cast, target.ty, &[source])?;
            self.refines(Reach::Values, &cast, target);
        }
        for cast in casts_between(target.ty, source.ty) {
            let cast = self.apply(cast, source.ty, &[target])?;
            self.refines(Reach::Values, source, &cast);
        }
        Ok(())
    }

    /// That two counters, each with its start, have gone equally far, in the same direction or in opposite ones.
    fn distances(&mut self, [source, start]: [&Value; 2], other: [&Value; 2]) -> Modelled<()> {
        let (ty, other_ty) = (source.ty, other[0].ty);
        if ty.int_width().is_none() || ty.lanes() != other_ty.lanes() || other_ty.int_width() < ty.int_width()
        {
            return Ok(());
        }
        let mut distance = self.apply(IntOp::Sub, other_ty, &other)?;
        if other_ty != ty {
            distance = self.apply(IntOp::Trunc, ty, &[&distance])?;
        }
        for op in [IntOp::Add, IntOp::Sub] {
            let value = self.apply(op, ty, &[start, &distance])?;
            self.refines(Reach::Distances, source, &value);
        }
        Ok(())
    }
}

fn casts_between(from: ir::Type, to: ir::Type) -> Vec<IntOp> {
    let widths = from.int_width().zip(to.int_width()).filter(|_| from.lanes() == to.lanes());
    let exists = |cast: &IntOp| widths.is_some_and(|(from, to)| cast.exists_at(from, to));
    [IntOp::Trunc, IntOp::ZExt, IntOp::SExt].into_iter().filter(exists).collect()
}
