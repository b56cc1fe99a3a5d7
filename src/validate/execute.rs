//! Runs one function on symbolic arguments, along all its paths at once.
//!
//! Each block is executed under the condition that a run reaches it. The block that waits with the lowest rank
//! in reverse postorder goes next, so a loop is repeated before its exits are taken. A run that goes round a loop
//! more often than the bound allows is cut off, so only induction proves a pair with such a run.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;

use super::calls::{Event, is_use};
use super::cut::{Header, Loops};
use crate::circuit::{Numbers, Wire};
use crate::encode::{Encoder, Memory, Modelled, Scalar, Unmodelled, Use, Value, unmodelled};
use crate::ir::{self, BlockId, Cfg, ConstantKind, Function, Inst, InstId, Kind, Op};

/// The most instructions that are executed, over all iterations.
const MAX_STEPS: usize = 5000;

/// A loop whose condition is a constant each time is followed this far, whatever the bound.
const MAX_CERTAIN_ITERATIONS: u32 = 64;

pub(super) const COUNTER_WIDTH: u32 = 16;

/// What a function does.
pub struct Run {
    /// The arguments as its body sees them.
    pub arguments: Vec<Value>,
    pub headers: Vec<Header>,
    /// The inputs and the choices that it adds to the circuit, up to each header that it cuts and after the last.
    pub stretches: Vec<(Range<usize>, Range<usize>)>,
    /// The lanes of each value that has to be defined, with the path on which it has to.
    pub demands: Vec<(Wire, Vec<Wire>)>,
    /// Each way in which it may have undefined behaviour, and what a counterexample says of that.
    pub faults: Vec<(Wire, String)>,
    /// Each way in which an `llvm.assume` or an attribute of an argument may turn out false.
    pub broken_preconditions: Vec<Wire>,
    pub is_cut_off: Wire,
    pub returns: Wire,
    pub result: Value,
    pub memory: Memory,
    /// The values that it stores.
    pub stored: Vec<Vec<Scalar>>,
    /// The bytes that it fills memory with, and the addresses that it copies from.
    pub filled: Vec<Vec<Scalar>>,
    /// The calls that other code can observe.
    pub events: Vec<Event>,
    /// The attributes and metadata that promise something which is not modelled.
    pub unknown_promises: BTreeSet<String>,
}

/// What is known on one way into a block.
#[derive(Clone)]
struct State {
    path: Wire,
    values: SecondaryMap<InstId, Option<Rc<Value>>>,
    calls: Wire,
}

pub struct Executor<'a, 'm> {
    pub encoder: &'a mut Encoder<'m>,
    pub function: &'a Function,
    pub run: Run,
    /// The number of events so far on the path at hand.
    pub calls: Wire,
    /// Whether calls of `@use` only mark values, and are left out.
    pub skips_uses: bool,
    pub(super) values: SecondaryMap<InstId, Option<Rc<Value>>>,
    pub(super) cfg: Cfg,
    waiting: BTreeMap<u32, Vec<State>>,
    /// For each loop header by its rank: its iterations that depend on the inputs, all its iterations, and the
    /// condition of the last one.
    iterations: BTreeMap<u32, (u32, u32, Wire)>,
}

pub fn execute(
    encoder: &mut Encoder,
    function: &Function,
    arguments: &[Value],
    loops: Loops,
    skips_uses: bool,
) -> Modelled<Run> {
    let (never, calls) = (encoder.circuit.truth(false), encoder.circuit.zero(COUNTER_WIDTH));
    let (faults, broken_preconditions, memory, stored, events, unknown_promises) = Default::default();
    let result = encoder.poison(function.result)?;
    let run = Run {
        arguments: Vec::new(),
        headers: Vec::new(),
        stretches: Vec::new(),
        demands: Vec::new(),
        filled: Vec::new(),
        faults,
        broken_preconditions,
        is_cut_off: never,
        returns: never,
        result,
        memory,
        stored,
        events,
        unknown_promises,
    };
    let (values, waiting, iterations) = Default::default();
    let cfg = Cfg::new(function);
    let mut executor =
        Executor { encoder, function, run, calls, skips_uses, values, cfg, waiting, iterations };
    executor.run.arguments = executor.enter(arguments)?;
    executor.begin_stretch();
    executor.waiting.insert(0, vec![executor.state(executor.encoder.path)]);
    let mut steps = 0;
    while let Some((rank, states)) = executor.waiting.pop_first() {
        executor.join(states);
        let block = executor.cfg.order[rank as usize];
        let goes_on = match loops {
            Loops::Unrolled(bound) => executor.count_turn(rank, bound),
            _ => executor.cut(block, loops)?,
        };
        if !goes_on {
            continue;
        }
        steps += function[block].insts.len();
        if steps > MAX_STEPS {
            return unmodelled(format_args!("a run of more than {MAX_STEPS} instructions"));
        }
        executor.block(block)?;
    }
    executor.end_stretch();
    executor.encoder.path = executor.encoder.circuit.truth(true);
    Ok(executor.run)
}

impl Executor<'_, '_> {
    /// Returns whether the block with this rank may be executed once more.
    fn count_turn(&mut self, rank: u32, bound: u32) -> bool {
        let path = self.encoder.path;
        let (open, all, last) =
            self.iterations.get(&rank).map_or((0, 0, None), |it| (it.0, it.1, Some(it.2)));
        let open = open + u32::from(Some(path) != last);
        if open > bound || all > MAX_CERTAIN_ITERATIONS {
            self.run.is_cut_off = self.encoder.circuit.any([self.run.is_cut_off, path]);
            return false;
        }
        // A loop within this one starts afresh, and so does any other block after it.
        self.iterations.split_off(&rank);
        self.iterations.insert(rank, (open, all + 1, path));
        true
    }

    fn state(&self, path: Wire) -> State {
        State { path, values: self.values.clone(), calls: self.calls }
    }

    /// Goes on from whichever of these states a run is in. A value that one of them lacks is not used again.
    fn join(&mut self, states: Vec<State>) {
        let encoder = &mut *self.encoder;
        let joined = states.into_iter().reduce(|mut rest, state| {
            for (id, slot) in rest.values.iter_mut() {
                *slot = match (&state.values[id], slot.take()) {
                    (Some(new), Some(old)) if *new != old => {
                        Some(Rc::new(encoder.either_value(state.path, new, &old)))
                    }
                    (new, old) => new.as_ref().and(old),
                };
            }
            let calls = encoder.circuit.either(state.path, state.calls, rest.calls);
            State { path: encoder.circuit.any([rest.path, state.path]), calls, ..rest }
        });
        State { path: encoder.path, values: self.values, calls: self.calls } =
            joined.expect("a block waits for a state");
    }

    fn block(&mut self, block: BlockId) -> Modelled<()> {
        let function = self.function;
        for &id in &function[block].insts {
            let inst = &function[id];
            self.encoder.check_size()?;
            match inst.kind {
                Kind::Debug(_) | Kind::Phi => {}
                Kind::Br | Kind::Switch => self.branch(block, inst)?,
                Kind::Ret => self.leave(inst)?,
                Kind::Unreachable => {
                    let never = self.encoder.circuit.truth(false);
                    self.demand(never, "it reaches `unreachable`");
                }
                _ => {
                    let value = self.instruction(id, inst)?;
                    self.values[id] = Some(Rc::new(self.with_result_promises(inst, value)?));
                }
            }
        }
        Ok(())
    }

    /// What one use of an operand sees.
    pub fn operand(&mut self, operand: ir::Value) -> Modelled<Value> {
        let value = match operand {
            ir::Value::Constant(constant) => return self.encoder.constant(constant),
            ir::Value::Argument(index) => &self.run.arguments[index as usize],
            ir::Value::Inst(id) => self.values[id].as_deref().expect("a definition dominates its uses"),
        };
        Ok(Value { ty: value.ty, lanes: self.encoder.redraw(&value.lanes) })
    }

    /// It is undefined behaviour to get here unless `truth` holds.
    pub fn demand(&mut self, truth: Wire, fault: impl Into<String>) {
        let is_broken = self.encoder.circuit.but_not(self.encoder.path, truth);
        if self.encoder.circuit.decided(is_broken) != Some(false) {
            self.run.faults.push((is_broken, fault.into()));
        }
    }

    /// The value of something that has to be neither poison nor `undef`.
    pub fn defined(&mut self, value: &Value, what: &str) -> Value {
        let [first, second] = [(); 2].map(|()| self.encoder.settle(&value.lanes));
        let demands = [self.encoder.is_whole(&first), self.encoder.same(&first, &second)];
        let is_defined = self.encoder.circuit.all(demands);
        self.demand(is_defined, format!("{what} is poison or undef"));
        self.run.demands.push((self.encoder.path, value.bits()));
        Value { ty: value.ty, lanes: first }
    }

    pub fn address(&mut self, operand: ir::Value) -> Modelled<Value> {
        let pointer = self.operand(operand)?;
        Ok(self.defined(&pointer, "an address"))
    }

    fn branch(&mut self, block: BlockId, inst: &Inst) -> Modelled<()> {
        let mut cases = Vec::new();
        if let Some(&operand) = inst.operands.first() {
            let value = self.operand(operand)?;
            let value = self.defined(&value, "the condition of a branch").lanes[0].bits;
            cases.extend(
                (inst.kind == Kind::Br).then(|| (self.encoder.circuit.is_set(value), inst.blocks[0])),
            );
            for (&case, &to) in inst.operands[1..].iter().zip(&inst.blocks[1..]) {
                let case = self.operand(case)?.lanes[0].bits;
                cases.push((self.encoder.circuit.same(value, case), to));
            }
        }
        let mut rest = self.encoder.path;
        for (condition, to) in cases {
            let taken = self.encoder.circuit.all([rest, condition]);
            self.follow(block, to, taken)?;
            rest = self.encoder.circuit.but_not(rest, condition);
        }
        self.follow(block, inst.blocks[if inst.kind == Kind::Br { inst.blocks.len() - 1 } else { 0 }], rest)
    }

    /// Takes an edge under this condition.
    fn follow(&mut self, from: BlockId, to: BlockId, path: Wire) -> Modelled<()> {
        if self.encoder.circuit.decided(path) == Some(false) {
            return Ok(());
        }
        let (function, mut state) = (self.function, self.state(path));
        for id in function.phis(to) {
            let phi = &function[id];
            let (incoming, _) =
                phi.incoming().find(|&(_, block)| block == from).expect("the reader checks PHIs");
            let value = self.operand(incoming)?;
            state.values[id] = Some(Rc::new(self.with_flags(value, phi)?));
        }
        self.waiting.entry(self.cfg.rank(to).expect("a successor is reachable")).or_default().push(state);
        Ok(())
    }

    /// Applies the fast-math flags of a PHI or a call.
    pub fn with_flags(&mut self, value: Value, inst: &Inst) -> Modelled<Value> {
        let types = self.encoder.scalar_types(value.ty)?;
        let lanes = value
            .lanes
            .iter()
            .zip(types)
            .map(|(&lane, ty)| self.encoder.with_fast_math(lane, ty, inst.flags));
        Ok(Value { ty: value.ty, lanes: lanes.collect::<Modelled<_>>()? })
    }

    fn leave(&mut self, inst: &Inst) -> Modelled<()> {
        if let Some(&operand) = inst.operands.first() {
            let value = self.operand(operand)?;
            let value = self.with_attributes(value, self.function.result_attributes.iter(), "the result")?;
            let is_first = self.encoder.circuit.decided(self.run.returns) == Some(false);
            self.run.result = if is_first {
                value
            } else {
                self.encoder.either_value(self.encoder.path, &value, &self.run.result)
            };
        }
        self.run.returns = self.encoder.circuit.any([self.run.returns, self.encoder.path]);
        Ok(())
    }

    fn instruction(&mut self, id: InstId, inst: &Inst) -> Modelled<Value> {
        let module = self.encoder.module;
        if let Some(pure) =
            inst.as_pure().filter(|pure| inst.call().is_none() || pure.is_well_typed(inst.ty, self.function))
        {
            let mut operands = match inst.call() {
                Some(_) => self.call_arguments(inst)?,
                None => {
                    inst.operands.iter().map(|&operand| self.operand(operand)).collect::<Modelled<_>>()?
                }
            };
            operands.truncate(pure.operands.len());
            self.encoder.has_other_users =
                pure.flags.intersects(ir::Flags::REWRITES) && self.has_other_users(id);
            return self.operation(pure.op, pure.flags, inst, operands);
        }
        let alignment = |written: Option<u64>, ty| written.or(module.alignment_of(ty)).unwrap_or(1);
        match &inst.kind {
            Kind::Alloca(alloca) => {
                let count =
                    inst.operands.first().map_or(Some(1), |count| count.as_int()?.unsigned().try_into().ok());
                let size = count.and_then(|count: u64| count.checked_mul(module.size_of(alloca.allocated)?));
                let size = size.filter(|_| alloca.marker.is_none());
                let size = size.ok_or_else(|| Unmodelled("an `alloca` of no fixed size".into()))?;
                let space = inst.ty.address_space().unwrap_or(0);
                let pointer = self.encoder.allocate(
                    inst.name,
                    size,
                    alignment(alloca.align, alloca.allocated),
                    space,
                )?;
                let starts_it = |(_, other): (BlockId, InstId)| {
                    let marker = &self.function[other];
                    marker.intrinsic().is_some_and(|name| name.starts_with("lifetime.start"))
                        && marker.arguments().contains(&id.into())
                };
                if self.function.code().any(starts_it) {
                    self.encoder.mark_lifetime(&mut self.run.memory, pointer, false);
                }
                Ok(Value { ty: inst.ty, lanes: vec![pointer] })
            }
            Kind::Load(access) if access.is_plain() => {
                let pointer = self.address(inst.operands[0])?;
                let is_allowed = self.encoder.may_access(
                    &pointer,
                    inst.ty,
                    alignment(access.align, inst.ty),
                    Use::Read,
                )?;
                self.demand(is_allowed, "it loads from an address that is out of bounds or not aligned");
                self.encoder.load(&self.run.memory, &pointer, inst.ty)
            }
            Kind::Store(access) if access.is_plain() => {
                let (value, pointer) = (self.operand(inst.operands[0])?, self.address(inst.operands[1])?);
                let is_allowed = self.encoder.may_access(
                    &pointer,
                    value.ty,
                    alignment(access.align, value.ty),
                    Use::Write,
                )?;
                self.demand(
                    is_allowed,
                    "it stores to an address that is out of bounds, constant or not aligned",
                );
                self.encoder.store(&mut self.run.memory, &pointer, &value)?;
                self.run.stored.push(value.lanes);
                Ok(nothing())
            }
            Kind::Call(call) => self.call(inst, call),
            _ if inst.is_terminator() || inst.is_exception_pad() => {
                unmodelled("exceptions and indirect branches")
            }
            _ => self.other_effect(inst),
        }
    }

    fn operation(
        &mut self,
        op: Op,
        flags: ir::Flags,
        inst: &Inst,
        mut operands: Vec<Value>,
    ) -> Modelled<Value> {
        let is_unusual = |attribute: ir::Attribute| {
            attribute.name == "strictfp"
                || attribute.name.contains("denormal")
                    && attribute.argument.trim_matches('"').split(',').any(|mode| mode != "ieee")
        };
        if op.is_float_math() && self.function.attributes.iter().any(is_unusual) {
            return unmodelled("`strictfp` code or another denormal mode");
        }
        // In a mask, `undef` means poison.
        if op == Op::ShuffleVector {
            let is_undef = |mask: ir::Constant, index| {
                *mask.element(index, mask.ty().scalar()).unwrap_or(mask).kind() == ConstantKind::Undef
            };
            for (index, lane) in operands[2].lanes.iter_mut().enumerate() {
                if inst.operands[2].as_constant().is_some_and(|mask| is_undef(mask, index)) {
                    *lane = Scalar { bits: self.encoder.circuit.poison(32), ..*lane };
                }
            }
        }
        if op.as_int().is_some_and(ir::IntOp::is_division) {
            let drawn: Vec<_> = operands
                .iter()
                .map(|it| Value { ty: it.ty, lanes: self.encoder.settle(&it.lanes) })
                .collect();
            let traps = self.encoder.traps(op, &drawn);
            let is_safe = self.encoder.circuit.not(traps);
            self.demand(is_safe, "it divides by zero, or the quotient does not fit");
        }
        if self.encoder.circuit.numbers == Numbers::Floats && inst.attachment("fpmath").is_some() {
            self.run.unknown_promises.insert("`!fpmath`".into());
        }
        self.encoder.operation(op, flags, inst.ty, &operands)
    }

    /// Whether two instructions see the value, also by way of one that only passes it on, such as `fneg`.
    fn has_other_users(&self, mut id: InstId) -> bool {
        for _ in 0..MAX_STEPS {
            let uses = |&user: &InstId| {
                let user = &self.function[user];
                let is_left_out = user.is_debug() || self.skips_uses && is_use(user);
                !is_left_out && user.operands.contains(&id.into())
            };
            let mut users = self.function.code().map(|(_, user)| user).filter(uses);
            id = match (users.next(), users.next()) {
                (None, _) => return false,
                (Some(only), None) => only,
                (Some(_), Some(_)) => return true,
            };
            if self.function[id].as_pure().is_some_and(|pure| pure.op.is_float_math()) {
                return false;
            }
        }
        true
    }
}

/// The result of an instruction that has none.
pub fn nothing() -> Value {
    Value { ty: ir::Type::void(), lanes: Vec::new() }
}
