//! What attributes and metadata promise about a value.
//!
//! A promise that is not modelled is left out, and noted. For the source that only asks more of the target, so a
//! proof stands and a counterexample does not. The target may have one only if the source has it too.

use super::execute::Executor;
use crate::circuit::{Numbers, Wire};
use crate::encode::{Modelled, Scalar, Use, Value};
use crate::ir::{Attribute, Bits, FloatClasses, GlobalKind, Inst, IntOp, Kind, Predicate, Type};

/// These say how a value is passed, or help to optimize, and promise nothing.
const IDLE_ATTRIBUTES: &[&str] = &["zeroext", "signext", "noext", "inreg", "immarg", "elementtype", "nest"];
const IDLE_METADATA: &[&str] = &[
    "dbg",
    "prof",
    "annotation",
    "unpredictable",
    "nontemporal",
    "fpmath",
    "nosanitize",
    "srcloc",
    "DIAssignID",
];

/// The attributes of a function that restrict what it does with memory and calls.
const EFFECT_ATTRIBUTES: &[&str] = &[
    "memory",
    "readnone",
    "readonly",
    "writeonly",
    "argmemonly",
    "inaccessiblememonly",
    "nounwind",
    "willreturn",
    "nofree",
    "nosync",
    "norecurse",
    "nocallback",
    "speculatable",
];

pub enum Promise {
    /// The next three make the value poison where they are false.
    Within(Vec<[Bits; 2]>),
    NotIn(FloatClasses),
    NonNull,
    Aligned(u64),
    /// These two make it undefined behaviour.
    Defined,
    Dereferenceable {
        bytes: u64,
        or_null: bool,
    },
}

impl Promise {
    /// The promise of an attribute, of metadata or of an operand bundle that has at most a number as argument.
    pub fn named(name: &str, number: Option<u64>) -> Option<Self> {
        Some(match name {
            "noundef" => Self::Defined,
            "nonnull" => Self::NonNull,
            "align" => Self::Aligned(number.filter(|number| number.is_power_of_two())?),
            "dereferenceable" => Self::Dereferenceable { bytes: number?, or_null: false },
            "dereferenceable_or_null" => Self::Dereferenceable { bytes: number?, or_null: true },
            _ => return None,
        })
    }

    fn of(attribute: Attribute, ty: Type) -> Option<Self> {
        match attribute.name {
            "range" => Some(Self::Within(vec![Bits::parse_range(attribute.argument, ty.modelled_width()?)?])),
            "nofpclass" => FloatClasses::parse(attribute.argument).map(Self::NotIn),
            name => Self::named(name, attribute.argument.parse().ok()),
        }
    }
}

impl Executor<'_, '_> {
    /// The arguments as the function's body sees them.
    pub(super) fn enter(&mut self, inputs: &[Value]) -> Modelled<Vec<Value>> {
        let (function, mut arguments) = (self.function, Vec::new());
        for (index, (parameter, input)) in function.parameters.iter().zip(inputs).enumerate() {
            let argument = self.with_attributes(
                input.clone(),
                parameter.attributes.iter(),
                &format!("argument {}", index + 1),
            )?;
            let wholes = [self.encoder.is_whole(&input.lanes), self.encoder.is_whole(&argument.lanes)];
            self.run.broken_preconditions.push(self.encoder.circuit.but_not(wholes[0], wholes[1]));
            arguments.push(argument);
        }
        self.run.broken_preconditions.extend(self.run.faults.iter().map(|(is_broken, _)| is_broken));
        let has_effect = |inst: &Inst| {
            !matches!(inst.kind, Kind::Phi | Kind::Br | Kind::Switch | Kind::Ret) && inst.as_pure().is_none()
        };
        let effects =
            function.attributes.iter().filter(|attribute| EFFECT_ATTRIBUTES.contains(&attribute.name));
        self.run
            .unknown_promises
            .extend(effects.map(|attribute| format!("`{}` on the function", attribute.text)));
        // A function that only computes keeps every promise about its effects and its pointers.
        if !function.code().any(|(_, id)| has_effect(&function[id])) {
            self.run.unknown_promises.retain(|promise| promise.starts_with("`returned`"));
        }
        self.run.unknown_promises.extend(function.attributes.get("noreturn").map(|_| "`noreturn`".into()));
        Ok(arguments)
    }

    pub(super) fn with_attributes(
        &mut self,
        value: Value,
        attributes: impl Iterator<Item = Attribute>,
        what: &str,
    ) -> Modelled<Value> {
        let mut promises = Vec::new();
        for attribute in attributes.filter(|attribute| !IDLE_ATTRIBUTES.contains(&attribute.name)) {
            match Promise::of(attribute, value.ty) {
                Some(promise) => promises.push(promise),
                None => _ = self.run.unknown_promises.insert(format!("`{}` on {what}", attribute.text)),
            }
        }
        self.with_promises(value, &promises, what)
    }

    /// The arguments of a call, with the attributes of the call and of the callee.
    pub(super) fn call_arguments(&mut self, inst: &Inst) -> Modelled<Vec<Value>> {
        let (call, callee) = (inst.call().expect("it is a call"), inst.callee());
        let declared =
            match callee.and_then(|name| self.encoder.module.globals.get(&name)).map(|global| &global.kind) {
                Some(GlobalKind::Function { parameter_attributes, .. }) => &parameter_attributes[..],
                _ => &[],
            };
        // What an intrinsic does with its pointers is modelled, whatever its declaration says of that.
        let matters = |attribute: &Attribute| {
            inst.intrinsic().is_none()
                || Promise::of(*attribute, inst.ty).is_some()
                || attribute.name == "range"
        };
        let argument = |(index, (&operand, argument)): (usize, (_, &crate::ir::CallArgument))| {
            let attributes = argument
                .attributes
                .iter()
                .chain(declared.get(index).into_iter().flat_map(|list| list.iter()));
            let (value, what) =
                (self.operand(operand)?, format!("argument {} of {}", index + 1, callee_name(inst)));
            self.with_attributes(value, attributes.filter(matters), &what)
        };
        inst.arguments().iter().zip(&call.arguments).enumerate().map(argument).collect()
    }

    /// Applies the metadata of an instruction, and the attributes of a call's result.
    pub(super) fn with_result_promises(&mut self, inst: &Inst, mut value: Value) -> Modelled<Value> {
        let module = self.encoder.module;
        if let Some(call) = inst.call() {
            let declared =
                match inst.callee().and_then(|name| module.globals.get(&name)).map(|global| &global.kind) {
                    Some(GlobalKind::Function { result_attributes, .. }) => *result_attributes,
                    _ => Default::default(),
                };
            let attributes = call.result_attributes.iter().chain(declared.iter());
            value =
                self.with_attributes(value, attributes, &format!("the result of {}", callee_name(inst)))?;
        }
        let mut promises = Vec::new();
        for kind in
            inst.metadata.iter().map(|it| it.kind.as_str()).filter(|kind| !IDLE_METADATA.contains(kind))
        {
            let numbers: Vec<_> = module
                .attached_integers(inst, kind)
                .unwrap_or_default()
                .iter()
                .filter_map(|it| it.as_int())
                .collect();
            let fits =
                !numbers.is_empty() && numbers.iter().all(|bound| Some(bound.width()) == inst.ty.int_width());
            match Promise::named(kind, numbers.first().and_then(|number| number.unsigned().try_into().ok())) {
                Some(promise) => promises.push(promise),
                None if kind == "range" && fits => {
                    promises.push(Promise::Within(numbers.as_chunks().0.to_vec()))
                }
                None => _ = self.run.unknown_promises.insert(format!("`!{kind}`")),
            }
        }
        self.with_promises(value, &promises, &inst.name.map_or("a value".into(), |name| format!("%{name}")))
    }

    pub(super) fn with_promises(
        &mut self,
        mut value: Value,
        promises: &[Promise],
        what: &str,
    ) -> Modelled<Value> {
        // No real number is a NaN or an infinity, so there such a promise would always seem kept.
        for promise in promises.iter().filter(|_| self.encoder.circuit.numbers == Numbers::Reals) {
            if let Promise::NotIn(classes) = promise {
                self.run.unknown_promises.insert(format!("`nofpclass({})` on {what}", classes.bits()));
            }
        }
        for (lane, ty) in value.lanes.iter_mut().zip(self.encoder.scalar_types(value.ty)?) {
            for promise in promises {
                if let Some(holds) = self.test(promise, *lane, ty)? {
                    lane.bits = self.encoder.circuit.poison_unless(holds, lane.bits);
                }
            }
        }
        if promises
            .iter()
            .any(|promise| matches!(promise, Promise::Defined | Promise::Dereferenceable { .. }))
        {
            value = self.defined(&value, what);
        }
        for promise in promises {
            if let (&Promise::Dereferenceable { bytes, or_null }, Some(space)) =
                (promise, value.ty.address_space())
            {
                let (pointer, circuit) = (value.lanes[0], &mut self.encoder.circuit);
                let excuses = [circuit.is_zero(pointer.bits), circuit.truth(or_null)];
                let (is_excused, size) =
                    (circuit.all(excuses), circuit.number(circuit.width(pointer.bits), bytes));
                let reasons = [is_excused, self.encoder.is_accessible(pointer, space, size, Use::Read)];
                let holds = self.encoder.circuit.any(reasons);
                self.demand(holds, format!("{what} is not dereferenceable"));
            }
        }
        Ok(value)
    }

    /// Whether a promise that can make a lane poison is kept.
    fn test(&mut self, promise: &Promise, lane: Scalar, ty: Type) -> Modelled<Option<Wire>> {
        let encoder = &mut *self.encoder;
        let is_broken = match promise {
            Promise::Within(ranges) => {
                let is_within = |&[low, end]: &[Bits; 2]| {
                    let offset = encoder.circuit.with(IntOp::Sub, lane.bits, low);
                    encoder.circuit.compare_to(Predicate::Ult, offset, (end - low).unsigned())
                };
                let truths: Vec<_> = ranges.iter().map(is_within).collect();
                return Ok(Some(encoder.circuit.any(truths)));
            }
            Promise::Aligned(align) => return Ok(Some(encoder.is_aligned(lane.bits, *align))),
            Promise::NotIn(classes) => encoder.is_in_class(lane.bits, ty, *classes)?,
            Promise::NonNull => encoder.circuit.is_zero(lane.bits),
            Promise::Defined | Promise::Dereferenceable { .. } => return Ok(None),
        };
        Ok(Some(encoder.circuit.not(is_broken)))
    }
}

pub fn callee_name(inst: &Inst) -> String {
    inst.callee().map_or("an indirect call".into(), |name| format!("@{name}"))
}
