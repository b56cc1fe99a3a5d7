//! LLVM's values and operations as circuits. Rules and pairs are both proved through this.
//!
//! A value is a list of scalars: the lanes of a vector, or the fields of an aggregate. Where LLVM leaves a result
//! open, as for a NaN or a frozen poison, the [`Side`] decides who picks it. The target's pick is an input, since
//! every one of them has to be right. The source's is a choice, since one that explains the target is enough.

mod constants;
mod floats;
mod licences;
mod memory;
mod objects;
mod operations;
mod pointers;
mod refinement;
mod show;
#[cfg(test)]
mod tests;

use std::fmt;

use self::licences::Rewrites;
pub use self::licences::{Flagged, Licence};
pub use self::memory::Memory;
use self::objects::Objects;
pub use self::objects::Use;
pub use self::refinement::Comparison;
pub use self::show::Scene;
use crate::circuit::{Circuit, Numbers, Shape, Wire};
use crate::ir::{Bits, FloatKind, Module, Type, TypeKind};

/// The most scalars in one value, and the most gates in one circuit.
const MAX_SCALARS: usize = 256;
const MAX_GATES: usize = 400_000;

/// Names what the encoding has no model of, such as "a scalable vector".
#[derive(Clone, Debug)]
pub struct Unmodelled(pub String);

pub type Modelled<T> = Result<T, Unmodelled>;

pub fn unmodelled<T>(what: impl fmt::Display) -> Modelled<T> {
    Err(Unmodelled(what.to_string()))
}

/// An integer, a float, a pointer, or a byte of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    /// They may be poison. For a pointer they are its address.
    pub bits: Wire,
    /// The object that a pointer may access: its provenance. It is never poison, and zero for all other values.
    pub object: Wire,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    pub ty: Type,
    pub lanes: Vec<Scalar>,
}

impl Value {
    /// Lane `index` of a vector. A scalar stands for all lanes.
    pub fn lane(&self, index: usize) -> Scalar {
        self.lanes[index % self.lanes.len()]
    }

    pub fn bits(&self) -> Vec<Wire> {
        self.lanes.iter().map(|lane| lane.bits).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Source,
    Target,
}

/// Where `when` holds, the circuit may allow more than LLVM does. That cannot make a proof wrong, but inputs
/// found there are no counterexample.
#[derive(Clone)]
pub struct Doubt {
    pub when: Wire,
    /// What is not modelled exactly.
    pub cause: String,
}

pub struct Encoder<'a> {
    pub circuit: Circuit,
    pub module: &'a Module,
    pub side: Side,
    /// Whether one lane stands for each vector, as it can where no operation mixes lanes.
    pub has_one_lane: bool,
    /// Whether a verdict has to hold for Alive2's reading of `minnum`, `maxnum` and `canonicalize` too.
    pub heeds_alive2: bool,
    /// Whether the code at hand is executed.
    pub path: Wire,
    pub doubts: Vec<Doubt>,
    objects: Objects,
    licence: Licence,
    /// Whether the operation at hand has several users. They all see one value, so none may take it apart.
    pub has_other_users: bool,
    rewrites: Rewrites,
    /// The earlier picks of the operation at hand, and those of them that it has used again.
    replay: Option<(Vec<Wire>, Vec<Wire>)>,
}

impl<'a> Encoder<'a> {
    pub fn new(module: &'a Module, licence: Licence) -> Self {
        let mut circuit = Circuit::over(licence.numbers());
        let path = circuit.truth(true);
        let (doubts, objects) = Default::default();
        Self {
            circuit,
            module,
            side: Side::Target,
            has_one_lane: false,
            heeds_alive2: false,
            path,
            doubts,
            objects,
            licence,
            has_other_users: false,
            rewrites: Rewrites::default(),
            replay: None,
        }
    }

    pub fn check_size(&self) -> Modelled<()> {
        if self.circuit.size() > MAX_GATES { unmodelled("a formula of this size") } else { Ok(()) }
    }

    pub fn doubt(&mut self, condition: Wire, cause: impl fmt::Display) {
        let when = self.circuit.all([self.path, condition]);
        if self.circuit.decided(when) != Some(false) {
            self.doubts.push(Doubt { when, cause: cause.to_string() });
        }
    }

    /// The type of each scalar in a value.
    pub fn scalar_types(&self, ty: Type) -> Modelled<Vec<Type>> {
        let (mut scalars, mut pending) = (Vec::new(), vec![ty]);
        for _ in 0..4 * MAX_SCALARS {
            let Some(part) = pending.pop() else { return Ok(scalars) };
            let repeated = |element, count: u64| vec![element; count.min(MAX_SCALARS as u64 + 1) as usize];
            match *self.module.resolve(part).kind() {
                TypeKind::Void => {}
                TypeKind::Int(..=Bits::MAX_WIDTH) | TypeKind::Float(_) => scalars.push(part),
                TypeKind::Pointer { space, .. } if self.is_plain_address(space) => scalars.push(part),
                TypeKind::Vector { element, .. } if self.has_one_lane => pending.push(element),
                TypeKind::Vector { element, lanes } if !lanes.scalable => {
                    pending.extend(repeated(element, lanes.count.into()))
                }
                TypeKind::Array { element, length } => pending.extend(repeated(element, length)),
                TypeKind::Struct { ref fields, .. } => pending.extend(fields.iter().rev()),
                _ => break,
            }
            if scalars.len() > MAX_SCALARS {
                break;
            }
        }
        unmodelled(format_args!("the type {ty}"))
    }

    fn pointer_width(&self, space: u32) -> u32 {
        self.module.store_size_of(Type::pointer(space)).map_or(0, |size| 8 * size as u32)
    }

    /// Whether the layout says that a pointer is nothing but an address of whole bytes.
    fn is_plain_address(&self, space: u32) -> bool {
        let (layout, width) = (&self.module.layout, self.pointer_width(space));
        (layout.index_width(space)..=Bits::MAX_WIDTH).contains(&width)
            && layout.is_integral(Type::pointer(space), Type::int(width))
    }

    /// The kind in which floats of this type are computed.
    fn float_kind(&self, ty: Type) -> Option<FloatKind> {
        let kind = ty.modelled_float()?;
        Some(if self.circuit.numbers == Numbers::Reals { FloatKind::Double } else { kind })
    }

    /// The shape of one lane of a type that [`Self::scalar_types`] accepts.
    pub fn shape(&self, ty: Type) -> Shape {
        match *ty.scalar().kind() {
            _ if let Some(kind) = self.float_kind(ty) => Shape::Float(kind),
            TypeKind::Float(kind) => Shape::Int(kind.width()),
            TypeKind::Pointer { space, .. } => Shape::Address(self.pointer_width(space)),
            TypeKind::Int(width) => Shape::Int(width),
            _ => unreachable!("{ty} is no scalar"),
        }
    }

    /// Bits without provenance.
    pub fn plain(&mut self, bits: Wire) -> Scalar {
        Scalar { bits, object: self.circuit.zero(Shape::OBJECT_WIDTH) }
    }

    /// Bits that the side at hand picks.
    pub fn pick(&mut self, shape: Shape) -> Wire {
        let (circuit, is_choice) = (&mut self.circuit, self.side == Side::Source);
        let Some((picks, used)) = &mut self.replay else {
            return circuit.add_unknown(is_choice, shape, None);
        };
        // With other flags an operation may pick more often, so a pick is found again by its shape.
        let fits =
            |wire: &Wire| !used.contains(wire) && circuit.unknown(*wire).is_some_and(|it| it.shape == shape);
        let pick = picks.iter().copied().find(fits).unwrap_or_else(|| {
            picks.push(circuit.add_unknown(is_choice, shape, None));
            picks[picks.len() - 1]
        });
        used.push(pick);
        pick
    }

    /// Runs `operation` so that it picks what it did the last time, which `picks` remembers.
    pub fn picking<T>(&mut self, picks: &mut Vec<Wire>, operation: impl FnOnce(&mut Self) -> T) -> T {
        self.replay = Some((std::mem::take(picks), Vec::new()));
        let result = operation(self);
        *picks = self.replay.take().unwrap_or_default().0;
        result
    }

    /// A value made of what `scalar` gives for the type of each.
    pub fn build(&mut self, ty: Type, mut scalar: impl FnMut(&mut Self, Type) -> Scalar) -> Modelled<Value> {
        Ok(Value { ty, lanes: self.scalar_types(ty)?.into_iter().map(|ty| scalar(self, ty)).collect() })
    }

    /// Any value that comes from outside and is not poison.
    pub fn input(&mut self, ty: Type) -> Modelled<Value> {
        self.build(ty, |this, ty| {
            let object = ty.address_space().map(|_| this.circuit.input(Shape::Object));
            let object = object.map(|object| this.outside_object(object));
            let bits = this.circuit.input(this.shape(ty));
            Scalar { bits, object: object.unwrap_or_else(|| this.plain(bits).object) }
        })
    }

    /// The value with any of its lanes poison.
    pub fn or_poison(&mut self, mut value: Value) -> Value {
        for lane in &mut value.lanes {
            let is_poison = self.circuit.flag();
            lane.bits = self.circuit.poison_if(is_poison, lane.bits);
        }
        value
    }

    pub fn poison(&mut self, ty: Type) -> Modelled<Value> {
        self.build(ty, |this, ty| {
            let bits = this.circuit.poison(this.shape(ty).width());
            this.plain(bits)
        })
    }

    /// One scalar of `undef`. The number tells it from others when the source imitates the target.
    pub fn undef(&mut self, shape: Shape, number: u32) -> Scalar {
        let bits = self.circuit.add_unknown(self.side == Side::Source, shape, Some(number));
        self.plain(bits)
    }

    /// What another use of the same value sees: each `undef` in it shows new bits.
    pub fn redraw(&mut self, lanes: &[Scalar]) -> Vec<Scalar> {
        self.replace_undef(lanes, true)
    }

    /// One draw that stays as it is from now on.
    pub fn settle(&mut self, lanes: &[Scalar]) -> Vec<Scalar> {
        self.replace_undef(lanes, false)
    }

    fn replace_undef(&mut self, lanes: &[Scalar], still_varies: bool) -> Vec<Scalar> {
        let mut wires: Vec<_> = lanes.iter().flat_map(|lane| [lane.bits, lane.object]).collect();
        let cone = self.circuit.cone_within(&wires, |wire| self.circuit.varies(wire));
        self.circuit.substitute(&cone, &mut wires, |circuit, wire, _| circuit.draw_again(wire, still_varies));
        wires.chunks(2).map(|pair| Scalar { bits: pair[0], object: pair[1] }).collect()
    }

    pub fn either(&mut self, condition: Wire, yes: Scalar, no: Scalar) -> Scalar {
        let bits = self.circuit.either(condition, yes.bits, no.bits);
        Scalar { bits, object: self.circuit.either(condition, yes.object, no.object) }
    }

    pub fn either_value(&mut self, condition: Wire, yes: &Value, no: &Value) -> Value {
        let lanes = yes.lanes.iter().zip(&no.lanes).map(|(&yes, &no)| self.either(condition, yes, no));
        Value { ty: yes.ty, lanes: lanes.collect() }
    }

    /// Whether no lane is poison.
    pub fn is_whole(&mut self, lanes: &[Scalar]) -> Wire {
        let truths: Vec<_> = lanes.iter().map(|lane| self.circuit.is_value(lane.bits)).collect();
        self.circuit.all(truths)
    }

    pub fn same(&mut self, a: &[Scalar], b: &[Scalar]) -> Wire {
        let wires = a.iter().zip(b).flat_map(|(a, b)| [(a.bits, b.bits), (a.object, b.object)]);
        let truths: Vec<_> = wires.map(|(a, b)| self.circuit.same(a, b)).collect();
        self.circuit.all(truths)
    }
}
