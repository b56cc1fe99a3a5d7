//! An interpreter that keeps track of poison, `undef` and provenance.
//!
//! A lane is the set of the values that one use of it may see. A `freeze` picks one, and each way to pick is run.

mod memory;
mod numbers;

use cranelift_entity::SecondaryMap;
use fastrand::Rng;
use smallvec::{SmallVec, smallvec};

pub use self::memory::POINTER_CHOICES;
use self::memory::{Memory, POINTER_WIDTH};
use super::generate::{interesting, interesting_float};
use crate::ir::{
    Attributes, Bits, BlockId, CastOp, Constant, ConstantKind, Flags, Float, FloatClasses, Function, Inst,
    InstId, IntOp, Kind, Module, Op, Pure, Symbol, Type, Value,
};
use crate::semantics::{Lane, evaluate};

/// The widest `undef` whose values are all tried. Beyond it, and beyond the next two limits, samples are.
const MAX_EXACT_WIDTH: u32 = 3;
const MAX_SET: usize = 1 << MAX_EXACT_WIDTH;
const MAX_RUNS: usize = 64;
/// The call of an external function that never returns. Most generated cycles have such a call. Nor does `@stop` return.
const LAST_CALL: usize = 40;
const MAX_BLOCKS_RUN: usize = 1000;

/// Ordered and without duplicates. None stands for poison, which allows whatever else the lane might be.
type Set = Option<SmallVec<[Bits; 1]>>;
/// The lanes of a value, and for a struct those of one field after the other.
type Lanes = SmallVec<[Set; 1]>;

#[derive(Debug, PartialEq)]
enum End {
    Returned(Lanes),
    LastCall,
    Undefined,
    Spinning,
}

/// All that can be seen of one run.
#[derive(Debug)]
pub struct Behaviour {
    calls: Vec<(Symbol, Lanes)>,
    end: End,
}

impl Behaviour {
    pub fn is_undefined(&self) -> bool {
        self.end == End::Undefined
    }

    pub fn refines(&self, source: &Self) -> bool {
        let lanes_refine = |new: &Lanes, old: &Lanes| {
            new.iter().zip(old).all(|sets| match sets {
                (Some(new), Some(old)) => new.iter().all(|value| old.contains(value)),
                (_, old) => old.is_none(),
            })
        };
        let ends_refine = match (&self.end, &source.end) {
            (End::Returned(new), End::Returned(old)) => lanes_refine(new, old),
            (new, old) => new == old,
        };
        let mut calls = self.calls.iter().zip(&source.calls);
        ends_refine
            && self.calls.len() == source.calls.len()
            && calls.all(|(new, old)| new.0 == old.0 && lanes_refine(&new.1, &old.1))
    }
}

pub struct Behaviours {
    pub found: Vec<Behaviour>,
    /// Whether the function has no others.
    pub complete: bool,
}

/// The arguments of a function, and the results of its external calls.
#[derive(Clone, Copy)]
pub enum Inputs {
    Seeded(u64),
    /// Each digit of the number picks a value, poison or `undef` for one lane, or a place for one pointer.
    Nth(u64),
}

/// How the choices of float operations are run: which NaN they give, and which zero under `nsz`.
#[derive(Clone, Copy)]
pub enum Side {
    /// They are kept as a set, like `undef`. That allows a little too much, but needs only one run.
    Input,
    /// Each is run, like those of a `freeze`.
    Output,
}

/// What `function` can do with these inputs.
pub fn behaviours(function: &Function, module: &Module, inputs: Inputs, side: Side) -> Behaviours {
    let mut all = Behaviours { found: Vec::new(), complete: true };
    let mut picks = Vec::new();
    while all.found.len() < MAX_RUNS {
        let mut run = Run {
            function,
            module,
            inputs,
            side,
            arguments: Vec::new(),
            results: SecondaryMap::new(),
            calls: Vec::new(),
            memory: Memory::new(module),
            picks: &mut picks,
            picked: 0,
            complete: &mut all.complete,
        };
        let Err(end) = run.execute();
        all.found.push(Behaviour { calls: run.calls, end });
        while picks.pop_if(|(pick, options)| *pick + 1 == *options).is_some() {}
        let Some((pick, _)) = picks.last_mut() else { return all };
        *pick += 1;
    }
    Behaviours { complete: false, ..all }
}

struct Run<'a> {
    function: &'a Function,
    module: &'a Module,
    inputs: Inputs,
    side: Side,
    arguments: Vec<Lanes>,
    results: SecondaryMap<InstId, Lanes>,
    calls: Vec<(Symbol, Lanes)>,
    memory: Memory,
    /// The option that each `freeze` takes in this run, and how many it has.
    picks: &'a mut Vec<(usize, usize)>,
    picked: usize,
    complete: &'a mut bool,
}

impl Run<'_> {
    fn execute(&mut self) -> Result<std::convert::Infallible, End> {
        let function = self.function;
        for parameter in &function.parameters {
            let has = |name| parameter.attributes.has(name);
            let lanes = if parameter.ty.address_space().is_some() {
                let choice = match self.inputs {
                    Inputs::Seeded(_) => defined(&self.input(Type::int(64), true)[0])?.unsigned() as u64,
                    Inputs::Nth(number) => {
                        self.inputs = Inputs::Nth(number / POINTER_CHOICES);
                        number % POINTER_CHOICES
                    }
                };
                smallvec![Some(smallvec![self.memory.argument(choice, has("noalias"), !has("readonly"))])]
            } else {
                self.input(parameter.ty, has("noundef"))
            };
            self.arguments.push(promised(lanes, parameter.ty, parameter.attributes)?);
        }
        let mut block = function.entry();
        for _ in 0..MAX_BLOCKS_RUN {
            let (&terminator, body) = function[block].insts.split_last().expect("a block has a terminator");
            for &inst in body.iter().filter(|&&inst| !function[inst].is_phi()) {
                self.results[inst] = self.compute(&function[inst])?;
            }
            let next = self.successor(&function[terminator])?;
            let mut arrived = Vec::new();
            for phi in function.phis(next) {
                let incoming = function[phi].incoming().find(|&(_, from)| from == block);
                arrived.push((phi, self.read(incoming.expect("a PHI has an operand for each edge").0)));
            }
            arrived.into_iter().for_each(|(phi, lanes)| self.results[phi] = lanes);
            block = next;
        }
        // What a longer run would show is not known.
        *self.complete = false;
        Err(End::Spinning)
    }

    fn successor(&mut self, terminator: &Inst) -> Result<BlockId, End> {
        let edge = match (&terminator.kind, terminator.operands.as_slice()) {
            (Kind::Ret, &[value]) => {
                let mut seen =
                    promised(self.read(value), self.function.result, self.function.result_attributes)?;
                seen.extend(self.outlasting_memory());
                return Err(End::Returned(seen));
            }
            (Kind::Br, []) => 0,
            (Kind::Br, &[condition]) => usize::from(defined(&self.read(condition)[0])?.is_zero()),
            (Kind::Switch, [state, cases @ ..]) => {
                let state = defined(&self.read(*state)[0])?;
                cases.iter().position(|case| case.as_int() == Some(state)).map_or(0, |case| case + 1)
            }
            _ => return Err(End::Undefined),
        };
        Ok(terminator.blocks[edge])
    }

    fn compute(&mut self, inst: &Inst) -> Result<Lanes, End> {
        let Some(pure) = inst.as_pure() else {
            return if inst.call().is_some() { self.call(inst) } else { self.access(inst) };
        };
        let lanes = self.operate(pure, inst.ty)?;
        promised(lanes, inst.ty, inst.call().map(|call| call.result_attributes).unwrap_or_default())
    }

    fn operate(&mut self, pure: Pure<'_>, ty: Type) -> Result<Lanes, End> {
        let mut operands: Vec<_> = pure.operands.iter().map(|&operand| self.read(operand)).collect();
        let is_on_pointers = self.function.type_of(pure.operands[0]).address_space().is_some();
        if matches!(pure.op, Op::Int(IntOp::ICmp(_)) | Op::Cast(CastOp::PtrToInt)) && is_on_pointers {
            let pointers = operands.iter_mut().flatten().flatten().flatten();
            pointers.for_each(|pointer| *pointer = pointer.resize(64));
        }
        Ok(match pure.op {
            Op::Int(IntOp::Select) if ty.float_kind().is_some() => self.on_numbers(&pure, ty, &operands),
            Op::Int(IntOp::Select) if let Some(first) = ty.overflow_value() => {
                let field = |(index, ty): (usize, Type)| {
                    let arm = |arm: usize| smallvec![operands[arm][index].clone()];
                    Ok(self
                        .lanewise(IntOp::Select, pure.flags, ty, &[operands[0].clone(), arm(1), arm(2)])?
                        .remove(0))
                };
                [first, Type::bool()].into_iter().enumerate().map(field).collect::<Result<_, _>>()?
            }
            Op::Int(op) => self.lanewise(op, pure.flags, ty, &operands)?,
            Op::PtrMask => {
                let provenance = Bits::all_ones(POINTER_WIDTH).shift_left(64);
                let masks = operands[1].iter_mut().flatten().flatten();
                masks.for_each(|mask| *mask = mask.resize(POINTER_WIDTH) | provenance);
                self.lanewise(IntOp::And, Flags::empty(), ty, &operands)?
            }
            Op::InsertValue(path) => {
                let (part, mut whole) = (operands.remove(1), operands.remove(0));
                whole[path[0] as usize * part.len()..][..part.len()].clone_from_slice(&part);
                whole
            }
            Op::Gep(source) => smallvec![self.gep(source, pure.flags, pure.operands)],
            Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => {
                let width = ty.int_width().unwrap_or(POINTER_WIDTH);
                let values = operands[0].iter_mut().flatten().flatten();
                values.for_each(|value| *value = value.resize(64).resize(width));
                operands.swap_remove(0)
            }
            Op::WithOverflow(arithmetic) => {
                let ty = self.function.type_of(pure.operands[0]);
                let mut fields = self.lanewise(arithmetic.operation().0, Flags::empty(), ty, &operands)?;
                fields.extend(self.lanewise(
                    IntOp::Overflows(arithmetic),
                    Flags::empty(),
                    ty.with_width(1),
                    &operands,
                )?);
                fields
            }
            Op::ExtractValue(path) => {
                operands[0].chunks(lane_count(ty)).nth(path[0] as usize).expect("the field exists").into()
            }
            _ => self.on_numbers(&pure, ty, &operands),
        })
    }

    fn call(&mut self, inst: &Inst) -> Result<Lanes, End> {
        let callee = inst.callee().expect("all other instructions are direct calls");
        let mut arguments: Lanes =
            inst.arguments().iter().flat_map(|&argument| self.read(argument)).collect();
        if inst.intrinsic() == Some("assume") {
            return if defined(&arguments[0])?.is_zero() { Err(End::Undefined) } else { Ok(Lanes::new()) };
        }
        if inst.intrinsic().is_some_and(|name| name.starts_with("expect.")) {
            arguments.truncate(lane_count(inst.ty));
            return Ok(arguments);
        }
        if let Some(result) = self.call_with_effect(callee.as_str(), &arguments)? {
            return Ok(result);
        }
        let is_pointer =
            |&index: &usize| self.function.type_of(inst.arguments()[index]).address_space().is_some();
        let pointers = (0..inst.arguments().len()).filter(is_pointer).map(|index| defined(&arguments[index]));
        let pointers = pointers.collect::<Result<Vec<_>, _>>()?;
        arguments.extend(self.show_and_clobber(&pointers));
        self.calls.push((callee, arguments));
        if self.calls.len() >= LAST_CALL || callee.as_str() == "stop" {
            return Err(End::LastCall);
        }
        let is_defined = self.module.result_attribute(inst, "noundef").is_some();
        Ok(if inst.ty.is_void() { Lanes::new() } else { self.input(inst.ty, is_defined) })
    }

    fn lanewise(&mut self, op: IntOp, flags: Flags, ty: Type, operands: &[Lanes]) -> Result<Lanes, End> {
        let width = ty.lane_width().unwrap_or(POINTER_WIDTH);
        let lane = |index: usize| {
            let sets: Vec<_> = operands.iter().map(|lanes| &lanes[index % lanes.len()]).collect();
            if op == IntOp::Freeze {
                Ok(self.freeze(sets[0], width))
            } else {
                self.apply(op, flags, width, &sets)
            }
        };
        (0..lane_count(ty)).map(lane).collect()
    }

    /// The results for every combination of operands.
    fn apply(&mut self, op: IntOp, flags: Flags, width: u32, operands: &[&Set]) -> Result<Set, End> {
        let size = |set: &Set| set.as_ref().map_or(1, |values| values.len());
        let mut results = SmallVec::<[Lane; 1]>::new();
        for mut combination in 0..operands.iter().map(|set| size(set)).product() {
            let mut next = |set: &&Set| {
                let index = combination % size(set);
                combination /= size(set);
                set.as_ref().map_or(Lane::Poison, |values| Lane::Value(values[index]))
            };
            let lanes: SmallVec<[_; 3]> = operands.iter().map(&mut next).collect();
            results.push(evaluate(op, flags, width, &lanes).map_err(|_| End::Undefined)?);
        }
        results.sort();
        results.dedup();
        *self.complete &= results.len() <= MAX_SET || results[0] == Lane::Poison;
        Ok(results.into_iter().take(MAX_SET).map(Lane::value).collect())
    }

    fn freeze(&mut self, set: &Set, width: u32) -> Set {
        let options = set.clone().or_else(|| self.undef(width))?;
        if self.picked == self.picks.len() {
            self.picks.push((0, options.len()));
        }
        self.picked += 1;
        Some(smallvec![options[self.picks[self.picked - 1].0]])
    }

    fn undef(&mut self, width: u32) -> Set {
        *self.complete &= width <= MAX_EXACT_WIDTH;
        let count = 1 << width.min(MAX_EXACT_WIDTH);
        let mut values: SmallVec<_> =
            (-count / 2..count / 2).map(|value| Bits::from_signed(width, value)).collect();
        values.sort();
        Some(values)
    }

    fn input(&mut self, ty: Type, is_defined: bool) -> Lanes {
        let width = ty.lane_width().expect("the input is a number");
        let lane = |_| match self.inputs {
            Inputs::Seeded(seed) => {
                let mut random = Rng::with_seed(seed);
                let kind = random.u8(..16);
                let value = match ty.float_kind() {
                    Some(float) => interesting_float(&mut random, float).bits(),
                    None => interesting(&mut random, width),
                };
                self.inputs = Inputs::Seeded(random.get_seed());
                match kind {
                    0 if !is_defined => None,
                    1 | 2 if !is_defined && width <= MAX_EXACT_WIDTH => self.undef(width),
                    _ => Some(smallvec![value]),
                }
            }
            Inputs::Nth(number) => {
                let base = (1 << width) + 2;
                self.inputs = Inputs::Nth(number / base);
                match number % base {
                    0 => None,
                    1 => self.undef(width),
                    digit => Some(smallvec![Bits::new(width, digit.into())]),
                }
            }
        };
        (0..lane_count(ty)).map(lane).collect()
    }

    fn read(&mut self, value: Value) -> Lanes {
        match value {
            Value::Argument(index) => self.arguments[index as usize].clone(),
            Value::Inst(inst) => self.results[inst].clone(),
            Value::Constant(constant) => self.constant(constant),
        }
    }

    fn constant(&mut self, constant: Constant) -> Lanes {
        let field = |index| constant.element(index, self.module.element_type(constant.ty(), index)?);
        let parts = constant.lanes().unwrap_or_else(|| (0..).map_while(field).collect());
        match (constant.kind(), constant.ty().lane_width()) {
            _ if !parts.is_empty() => parts.into_iter().flat_map(|part| self.constant(part)).collect(),
            (&ConstantKind::Expression { op, flags, ref operands }, _) => {
                let operands: Vec<Value> = operands.iter().map(|&operand| operand.into()).collect();
                self.operate(Pure { op, flags, operands: &operands }, constant.ty())
                    .expect("a constant cannot trap")
            }
            _ if constant.ty().address_space().is_some() => smallvec![self.constant_pointer(constant)],
            (ConstantKind::Undef, Some(width)) => smallvec![self.undef(width)],
            _ => smallvec![constant.as_bits().map(|value| smallvec![value])],
        }
    }
}

fn lane_count(ty: Type) -> usize {
    ty.lanes().map_or(1, |lanes| lanes.count as usize)
}

/// The value of a lane that has to be neither poison nor `undef`.
fn defined(set: &Set) -> Result<Bits, End> {
    match set.as_deref() {
        Some(&[value]) => Ok(value),
        _ => Err(End::Undefined),
    }
}

/// A value as it is after the attributes `range`, `nofpclass` and `noundef`.
fn promised(mut lanes: Lanes, ty: Type, attributes: Attributes) -> Result<Lanes, End> {
    if let Some(range) = attributes.get("range") {
        let bounds: Vec<i128> = range.split([' ', ',']).filter_map(|word| word.parse().ok()).collect();
        let is_inside = |value: &Bits| {
            let [low, high] = [0, 1].map(|index| Bits::from_signed(value.width(), bounds[index]));
            (*value - low).unsigned() < (high - low).unsigned()
        };
        lanes.iter_mut().for_each(|set| drop(set.take_if(|values| !values.iter().all(is_inside))));
    }
    if let Some((never, kind)) =
        attributes.get("nofpclass").and_then(FloatClasses::parse).zip(ty.float_kind())
    {
        let is_excluded = |&value: &Bits| never.contains(Float::new(kind, value).class());
        lanes.iter_mut().for_each(|set| drop(set.take_if(|values| values.iter().any(is_excluded))));
    }
    if attributes.has("noundef") {
        lanes.iter().try_for_each(|set| defined(set).map(drop))?;
    }
    Ok(lanes)
}
