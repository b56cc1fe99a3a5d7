//! Calls, and the other instructions with effects that are not modelled.
//!
//! Such a call is an *event*. Both sides have to make the same events in the same order, with arguments and
//! memory that refine. So the nth event gives the same result on both, and does the same to memory. It may also
//! never return, which keeps undefined behaviour after it from excusing it.

use super::execute::{COUNTER_WIDTH, Executor, nothing};
use super::library::is_known_to_llvm;
use super::promises::{Promise, callee_name};
use crate::circuit::{Shape, Wire};
use crate::encode::{Memory, Modelled, Scalar, Use, Value, unmodelled};
use crate::ir::{self, Call, Flags, Inst, Kind, Piece, Predicate, Type};

/// Intrinsics that compute a value from their arguments alone, but are not modelled.
const PURE_INTRINSICS: &[&str] = &[
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "atan2",
    "sinh",
    "cosh",
    "tanh",
    "sincos",
    "exp",
    "exp2",
    "exp10",
    "log",
    "log2",
    "log10",
    "pow",
    "powi",
    "frexp",
    "modf",
    "lround",
    "llround",
    "lrint",
    "llrint",
    "fptosi",
    "fptoui",
    "smul",
    "umul",
    "vector",
    "stepvector",
    "vscale",
];

pub struct Event {
    /// Whether it happens, and how many others come before it.
    pub path: Wire,
    pub number: Wire,
    /// What a counterexample calls it.
    pub name: String,
    /// All that has to be the same on both sides, apart from the values.
    pub signature: String,
    pub arguments: Vec<Value>,
    pub memory: Memory,
    pub escaped: Vec<(Wire, Wire)>,
    pub result: Value,
    pub never_returns: Wire,
}

/// A call of `@use` is a habit of LLVM's tests, to give a value another user.
pub fn is_use(inst: &Inst) -> bool {
    inst.callee().is_some_and(|callee| callee.as_str().starts_with("use")) && inst.ty.is_void()
}

impl Executor<'_, '_> {
    pub(super) fn call(&mut self, inst: &Inst, call: &Call) -> Modelled<Value> {
        let (module, intrinsic) = (self.encoder.module, inst.intrinsic().unwrap_or(""));
        let stem = intrinsic.split('.').next().unwrap_or("");
        if self.skips_uses && is_use(inst) || intrinsic.starts_with("experimental.noalias.scope") {
            return Ok(nothing());
        }
        let mut arguments = self.call_arguments(inst)?;
        let is_pointer = |value: &Value| matches!(value.ty.kind(), ir::TypeKind::Pointer { .. });
        match (stem, &arguments[..]) {
            ("assume", [truth]) if truth.ty == Type::bool() => return self.assume(inst, call, truth),
            _ if !call.bundles.is_empty() => return unmodelled("an operand bundle"),
            ("donothing", _) if inst.ty.is_void() => return Ok(nothing()),
            ("expect", [value, ..]) if value.ty == inst.ty => return Ok(value.clone()),
            ("lifetime", [.., pointer]) if is_pointer(pointer) && inst.ty.is_void() => {
                let is_local = self.function.definition(inst.arguments()[arguments.len() - 1]);
                if is_local.is_some_and(|definition| matches!(definition.kind, Kind::Alloca(_))) {
                    let is_start = intrinsic.starts_with("lifetime.start");
                    self.encoder.mark_lifetime(&mut self.run.memory, pointer.lanes[0], is_start);
                    return Ok(nothing());
                }
            }
            ("objectsize", [pointer, ..]) if is_pointer(pointer) && arguments.len() == 4 => {
                return self.object_size(inst, pointer);
            }
            ("memcpy" | "memmove" | "memset", [to, from, length, _])
                if inst.memory_transfer().is_some_and(|it| !it.is_volatile)
                    && is_pointer(to)
                    && (if stem == "memset" { from.ty == Type::int(8) } else { is_pointer(from) })
                    && matches!(length.ty.kind(), ir::TypeKind::Int(_)) =>
            {
                return self.transfer(to, from, length, stem == "memcpy");
            }
            _ => {}
        }
        let has = |name| module.call_attribute(inst, name).is_some();
        let effects = module.call_attribute(inst, "memory").unwrap_or(if has("readnone") {
            "none"
        } else if has("readonly") {
            "read"
        } else {
            "readwrite"
        });
        let (name, always_returns) = (callee_name(inst), has("willreturn") && has("nounwind"));
        if inst.callee().is_none() {
            arguments.push(self.address(inst.operands[inst.operands.len() - 1])?);
        }
        let passing = call
            .arguments
            .iter()
            .flat_map(|it| it.attributes.iter())
            .filter(|it| ["byval", "inalloca", "sret"].contains(&it.name));
        let passing: Vec<_> = passing.map(|attribute| attribute.text).collect();
        let signature = format!("{name} {:?} {passing:?} {:?} {effects}", call.convention, inst.flags);
        if PURE_INTRINSICS.contains(&stem) || effects == "none" && always_returns && !has("convergent") {
            return self.pure_call(
                inst,
                &signature,
                &arguments,
                PURE_INTRINSICS.contains(&stem) || has("speculatable"),
            );
        }
        if inst.callee().is_some_and(|callee| is_known_to_llvm(callee.as_str()))
            || effects != "readwrite"
            || has("nofree")
            || has("nosync")
        {
            self.encoder.doubt(self.encoder.path, format_args!("what {name} does"));
        }
        if call.tail.is_some_and(|tail| tail.as_str() != "notail") && passing.is_empty() {
            for lane in arguments.iter().flat_map(|argument| &argument.lanes) {
                let is_local = self.encoder.points_to_alloca(*lane);
                let is_allowed = self.encoder.circuit.not(is_local);
                self.demand(is_allowed, format!("its tail call of {name} is given an `alloca`"));
            }
        }
        let result = self.event(inst.ty, name, signature, arguments, effects.contains("write"))?;
        let (never_returns, circuit) =
            (self.run.events[self.run.events.len() - 1].never_returns, &mut self.encoder.circuit);
        let returns = circuit.not(never_returns);
        if always_returns || has("noreturn") {
            self.demand(
                if always_returns { returns } else { never_returns },
                "a call breaks its promise about returning",
            );
        }
        self.encoder.path = self.encoder.circuit.all([self.encoder.path, returns]);
        self.with_flags(result, inst)
    }

    /// A volatile or atomic access, or an instruction that is kept as text.
    pub(super) fn other_effect(&mut self, inst: &Inst) -> Modelled<Value> {
        let (name, signature) = match &inst.kind {
            Kind::Load(access) => ("a volatile or atomic load".into(), format!("load {access:?}")),
            Kind::Store(access) => ("a volatile or atomic store".into(), format!("store {access:?}")),
            Kind::Other(template) => {
                let text = template
                    .pieces
                    .iter()
                    .filter_map(|piece| if let Piece::Text(text) = piece { Some(&**text) } else { None });
                (format!("`{}`", template.opcode), text.collect())
            }
            _ => unreachable!("all other instructions are modelled"),
        };
        self.encoder.doubt(self.encoder.path, format_args!("what {name} does"));
        let operands = inst.operands.iter().map(|&operand| self.operand(operand)).collect::<Modelled<_>>()?;
        self.event(inst.ty, name, signature, operands, true)
    }

    pub(super) fn event(
        &mut self,
        ty: Type,
        name: String,
        mut signature: String,
        arguments: Vec<Value>,
        writes: bool,
    ) -> Modelled<Value> {
        let (encoder, number) = (&mut *self.encoder, self.calls);
        for argument in &arguments {
            signature += &format!(" {}", argument.ty);
            argument.lanes.iter().for_each(|&lane| _ = encoder.escape(lane));
        }
        let (escaped, memory) = (encoder.escaped(), self.run.memory.clone());
        let result = self.entry("result", ty, &[number], &escaped)?;
        let encoder = &mut *self.encoder;
        if writes {
            encoder.clobber(&mut self.run.memory, number);
            encoder.may_free(number);
        }
        let (path, never_returns) = (encoder.path, encoder.has_mark("never returns", &[number]));
        self.calls = encoder.circuit.with(ir::IntOp::Add, number, ir::Bits::new(COUNTER_WIDTH, 1));
        signature += &format!(" to {ty}");
        self.run.events.push(Event {
            path,
            number,
            name,
            signature,
            arguments,
            memory,
            escaped,
            result: result.clone(),
            never_returns,
        });
        Ok(result)
    }

    /// Any value of the type, which is the same for the same keys.
    fn entry(&mut self, table: &str, ty: Type, keys: &[Wire], escaped: &[(Wire, Wire)]) -> Modelled<Value> {
        let mut position = 0;
        self.encoder.build(ty, |encoder, ty| {
            position += 1;
            let table = format!("{table} {position} {ty}");
            let object = ty.address_space().map(|_| encoder.circuit.lookup(&table, Shape::Object, keys));
            let (bits, is_poison) =
                (encoder.circuit.lookup(&table, encoder.shape(ty), keys), encoder.has_mark(&table, keys));
            let bits = encoder.circuit.poison_if(is_poison, bits);
            match object {
                Some(object) => Scalar { bits, object: encoder.known_object(object, escaped) },
                None => encoder.plain(bits),
            }
        })
    }

    /// A call that is some function of its arguments. Unless it can be speculated, it may trap for some.
    fn pure_call(
        &mut self,
        inst: &Inst,
        signature: &str,
        arguments: &[Value],
        is_speculatable: bool,
    ) -> Modelled<Value> {
        self.encoder.doubt(self.encoder.path, format_args!("what {} computes", callee_name(inst)));
        let lanes: Vec<_> = arguments.iter().flat_map(|argument| argument.lanes.iter().copied()).collect();
        let keys: Vec<_> = lanes.iter().flat_map(|lane| [lane.bits, lane.object]).collect();
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty.to_string()).collect();
        let table = format!("{signature} {types:?}");
        if !is_speculatable {
            let is_safe = self.encoder.has_mark(&table, &keys);
            self.demand(is_safe, format!("{} traps", callee_name(inst)));
        }
        lanes.iter().for_each(|&lane| _ = self.encoder.escape(lane));
        let escaped = self.encoder.escaped();
        let result = self.entry(&table, inst.ty, &keys, &escaped)?;
        self.with_flags(result, inst)
    }

    fn assume(&mut self, inst: &Inst, call: &Call, truth: &Value) -> Modelled<Value> {
        let (earlier, mut operands) = (self.run.faults.len(), &inst.operands[1..]);
        let truth = self.defined(truth, "what it assumes").lanes[0].bits;
        let holds = self.encoder.circuit.is_set(truth);
        self.demand(holds, "what it assumes is false");
        for &(tag, count) in &call.bundles {
            let (own, tag) =
                (operands.split_off(..count).unwrap_or_default(), tag.as_str().trim_matches('"'));
            let number = own.get(1).and_then(|number| number.as_int()?.unsigned().try_into().ok());
            match Promise::named(tag, number).filter(|_| (1..=2).contains(&count)) {
                Some(promise) => {
                    let value = self.operand(own[0])?;
                    self.with_promises(
                        value,
                        &[promise, Promise::Defined],
                        "a value that it assumes something of",
                    )?;
                }
                None if tag == "ignore" => {}
                None => return unmodelled(format_args!("this form of the bundle \"{tag}\"")),
            }
        }
        self.run
            .broken_preconditions
            .extend(self.run.faults[earlier..].iter().map(|(is_broken, _)| is_broken));
        Ok(nothing())
    }

    fn object_size(&mut self, inst: &Inst, pointer: &Value) -> Modelled<Value> {
        let is_set = |index: usize| inst.arguments()[index].as_int().is_some_and(|flag| !flag.is_zero());
        let (Some(width), Some(space)) = (inst.ty.modelled_width(), pointer.ty.address_space()) else {
            return unmodelled("this form of `llvm.objectsize`");
        };
        let bits = self.encoder.object_size(pointer.lanes[0], space, width, is_set(1));
        let is_poison = self.encoder.circuit.is_poison(pointer.lanes[0].bits);
        let bits = self.encoder.circuit.poison_if(is_poison, bits);
        self.encoder.build(inst.ty, |encoder, _| encoder.plain(bits))
    }

    /// `memcpy`, `memmove` and `memset`. With a length of zero they do nothing, whatever the pointers are.
    fn transfer(&mut self, to: &Value, from: &Value, length: &Value, must_be_apart: bool) -> Modelled<Value> {
        let length = self.defined(length, "a length").lanes[0].bits;
        let (outer, circuit) = (self.encoder.path, &mut self.encoder.circuit);
        let is_empty = circuit.is_zero(length);
        let length = circuit.resize(Flags::NUW, circuit.width(to.lanes[0].bits), length);
        self.encoder.path = circuit.but_not(outer, is_empty);
        let to = self.defined(to, "an address");
        let from =
            if from.ty.address_space().is_some() { self.defined(from, "an address") } else { from.clone() };
        self.run.filled.push(from.lanes.clone());
        let unpoisoned = self.encoder.circuit.unpoisoned(length);
        self.encoder.transfer(&mut self.run.memory, &to, &from, unpoisoned)?;
        for (pointer, using) in [(&to, Use::Write), (&from, Use::Read)] {
            if let Some(space) = pointer.ty.address_space() {
                let is_allowed = self.encoder.is_accessible(pointer.lanes[0], space, length, using);
                self.demand(is_allowed, "it copies or sets memory that is out of bounds or constant");
            }
        }
        if must_be_apart {
            let (a, b, circuit) = (to.lanes[0].bits, from.lanes[0].bits, &mut self.encoder.circuit);
            let gaps = [(a, b), (b, a)]
                .map(|(a, b)| circuit.distance(a, b))
                .map(|gap| circuit.compare(Predicate::Uge, gap, length));
            let reasons = [circuit.all(gaps), circuit.same(a, b)];
            let is_allowed = circuit.any(reasons);
            self.demand(is_allowed, "the ranges of its `memcpy` overlap");
        }
        self.encoder.path = outer;
        Ok(nothing())
    }
}
