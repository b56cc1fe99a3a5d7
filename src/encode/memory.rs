//! Memory, as the list of the writes so far.
//!
//! A byte has bits that may be poison, and the provenance of the pointer that it is part of. To read one is to go
//! through the writes and ask of each whether it covers that place; before them all stands a table. An integer
//! that is loaded drops the provenance, and a pointer has it only if all its bytes agree.

use std::rc::Rc;

use super::objects::Use;
use super::{Encoder, Modelled, Scalar, Unmodelled, Value, unmodelled};
use crate::circuit::{Numbers, Shape, Wire};
use crate::ir::{Bits, Flags, IntOp, Predicate, Type, TypeKind};

pub(super) const BYTES: &str = "byte";
pub(super) const POISON_BYTES: &str = "poison byte";

/// The largest constant global whose contents are spelled out.
const MAX_CONSTANT_SIZE: u64 = 1024;

#[derive(Clone, Default, PartialEq)]
pub struct Memory {
    /// Tells apart the memories that a rule starts from. With several, the source picks one each time it reads a byte.
    names: Vec<String>,
    writes: Vec<Rc<Write>>,
}

impl Memory {
    pub fn named(name: &str) -> Self {
        Self { names: vec![format!(" in {name}")], writes: Vec::new() }
    }

    /// The memory with `undef` in it that has shown each of these to some use. Its bytes vary each on their own.
    pub fn any_of<'a>(views: impl Iterator<Item = &'a Self>) -> Self {
        Self { names: views.flat_map(|view| view.names.clone()).collect(), writes: Vec::new() }
    }
}

#[derive(PartialEq)]
struct Write {
    /// Whether it is executed.
    when: Wire,
    effect: Effect,
}

#[derive(PartialEq)]
enum Effect {
    Bytes(Place, Vec<Scalar>),
    /// The same byte over a length.
    Fill(Place, Wire, Scalar),
    /// The destination, the length and the source.
    Copy(Place, Wire, Place),
    /// An `alloca` holds `undef` from now on, or else poison.
    Reset {
        object: Wire,
        is_live: bool,
    },
    /// The call with this number may have written whatever it can reach.
    Call {
        number: Wire,
        escaped: Vec<(Wire, Wire)>,
    },
}

/// Where a byte is. Neither part is poison.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    object: Wire,
    address: Wire,
}

/// What the two sides leave at one address.
pub struct Written {
    pub address: Wire,
    pub source: Scalar,
    pub target: Scalar,
}

impl Encoder<'_> {
    /// Addresses of different spaces may name one byte, in ways that only the target knows. So all accesses have
    /// to be in one space.
    fn place(&mut self, pointer: &Value) -> Modelled<Place> {
        let space = pointer.ty.address_space().expect("an address is a pointer");
        if *self.objects.accessed_space.get_or_insert(space) != space {
            return unmodelled("memory in more than one address space");
        }
        let pointer = pointer.lanes[0];
        Ok(Place { object: self.object_of(pointer), address: self.circuit.unpoisoned(pointer.bits) })
    }

    fn after(&mut self, place: Place, offset: u64) -> Place {
        Place { address: self.circuit.plus(place.address, offset), ..place }
    }

    fn write(&mut self, memory: &mut Memory, effect: Effect) {
        memory.writes.push(Rc::new(Write { when: self.path, effect }));
    }

    /// Whether a load or a store of `ty` is defined.
    pub fn may_access(&mut self, pointer: &Value, ty: Type, align: u64, using: Use) -> Modelled<Wire> {
        let size = self.circuit.number(self.shape(pointer.ty).width(), self.store_size(ty)?);
        let address = self.circuit.unpoisoned(pointer.lanes[0].bits);
        let space = pointer.ty.address_space().expect("an address is a pointer");
        let demands =
            [self.is_accessible(pointer.lanes[0], space, size, using), self.is_aligned(address, align)];
        Ok(self.circuit.all(demands))
    }

    fn store_size(&self, ty: Type) -> Modelled<u64> {
        self.module.store_size_of(ty).ok_or_else(|| Unmodelled(format!("the size of {ty}")))
    }

    /// The type and offset of each part of a value in memory: a scalar, or a vector whose lanes are packed bits.
    fn layout(&self, ty: Type) -> Modelled<Vec<(Type, u64)>> {
        self.scalar_types(ty)?;
        let (mut scalars, mut pending) = (Vec::new(), vec![(ty, 0)]);
        while let Some((part, start)) = pending.pop() {
            let lacks_layout = || Unmodelled(format!("the layout of {part} in memory"));
            let row = |element, count: u64, stride: u64| {
                (0..count).rev().map(move |index| (element, start + index * stride))
            };
            match *self.module.resolve(part).kind() {
                TypeKind::Vector { element, lanes } if self.shape(element).width().is_multiple_of(8) => {
                    pending.extend(row(element, lanes.count.into(), self.store_size(element)?))
                }
                TypeKind::Vector { .. } if self.store_size(part)? > (Bits::MAX_WIDTH / 8).into() => {
                    return Err(lacks_layout());
                }
                TypeKind::Float(_) if self.circuit.numbers == Numbers::Reals => {
                    return unmodelled("the bits of a real number");
                }
                TypeKind::Array { element, length } => pending.extend(row(
                    element,
                    length,
                    self.module.size_of(element).ok_or_else(lacks_layout)?,
                )),
                TypeKind::Struct { ref fields, .. } => {
                    let offsets = self.module.field_offsets(part).ok_or_else(lacks_layout)?;
                    pending.extend(
                        fields
                            .iter()
                            .zip(offsets.iter())
                            .rev()
                            .map(|(&field, offset)| (field, start + offset)),
                    );
                }
                _ => scalars.push((part, start)),
            }
        }
        Ok(scalars)
    }

    /// The bytes that storing the value writes. Padding is `undef`, and the spare bits of a byte are not specified.
    fn bytes(&mut self, value: &Value) -> Modelled<Vec<Scalar>> {
        let (mut bytes, mut lanes) = (Vec::new(), &value.lanes[..]);
        for (part, offset) in self.layout(value.ty)? {
            bytes.resize_with(offset as usize, || self.undef(Shape::Int(8), 0));
            let own =
                lanes.split_off(..self.scalar_types(part)?.len()).expect("the layout has each scalar once");
            let mut pieces: Vec<_> = own.iter().map(|lane| lane.bits).collect();
            let width = self.shape(part).width() * own.len() as u32;
            if own.len() > 1 {
                let is_whole = self.is_whole(own);
                let has_poison = self.circuit.not(is_whole);
                self.doubt(has_poison, "poison in lanes that share a byte");
            }
            if !width.is_multiple_of(8) {
                let whole = self.regroup(&pieces, width)[0];
                let spare = self.pick(Shape::Int(width.next_multiple_of(8) - width));
                pieces = vec![self.circuit.concatenate(&[whole, spare])];
            }
            bytes.extend(self.regroup(&pieces, 8).into_iter().map(|bits| Scalar { bits, ..own[0] }));
        }
        bytes.resize_with(self.store_size(value.ty)? as usize, || self.undef(Shape::Int(8), 0));
        Ok(bytes)
    }

    /// What a load gives, if [`Self::may_access`] allows it.
    pub fn load(&mut self, memory: &Memory, pointer: &Value, ty: Type) -> Modelled<Value> {
        let (start, mut lanes) = (self.place(pointer)?, Vec::new());
        for (scalar, offset) in self.layout(ty)? {
            let size = self.store_size(scalar)?;
            let byte = |index| {
                let place = self.after(start, offset + index);
                self.byte(&memory.names, &memory.writes, place)
            };
            let bytes = (0..size).map(byte).collect::<Modelled<Vec<_>>>()?;
            let mut pieces: Vec<_> = bytes.iter().map(|byte| byte.bits).collect();
            let (width, count) = (self.shape(scalar).width(), self.scalar_types(scalar)?.len() as u32);
            // A byte that is poison spoils only the lanes that it has a part in.
            if !(width * count).is_multiple_of(8) {
                let whole = self.regroup(&pieces, 8 * pieces.len() as u32)[0];
                pieces = vec![self.circuit.resize(Flags::empty(), width * count, whole)];
            }
            let mut object = self.object_constant(0);
            if scalar.address_space().is_some() {
                let agreements: Vec<_> =
                    bytes.iter().map(|byte| self.circuit.same(byte.object, bytes[0].object)).collect();
                let agree = self.circuit.all(agreements);
                object = self.circuit.either(agree, bytes[0].object, object);
            }
            lanes.extend(self.regroup(&pieces, width).into_iter().map(|bits| Scalar { bits, object }));
        }
        Ok(Value { ty, lanes })
    }

    pub fn store(&mut self, memory: &mut Memory, pointer: &Value, value: &Value) -> Modelled<()> {
        for &lane in &value.lanes {
            let is_news = self.escape(lane);
            self.doubt_calls_after(is_news);
        }
        let effect = Effect::Bytes(self.place(pointer)?, self.bytes(value)?);
        self.write(memory, effect);
        Ok(())
    }

    /// `memset`, or with a pointer as `source`, `memmove`. The length has the width of an address.
    pub fn transfer(
        &mut self,
        memory: &mut Memory,
        destination: &Value,
        source: &Value,
        length: Wire,
    ) -> Modelled<()> {
        let destination = self.place(destination)?;
        let effect = match source.ty.address_space() {
            Some(_) => Effect::Copy(destination, length, self.place(source)?),
            None => Effect::Fill(destination, length, source.lanes[0]),
        };
        self.write(memory, effect);
        Ok(())
    }

    /// Starts or ends the lifetime of an `alloca`.
    pub fn mark_lifetime(&mut self, memory: &mut Memory, pointer: Scalar, is_live: bool) {
        self.set_live(pointer, is_live);
        let object = self.object_of(pointer);
        self.write(memory, Effect::Reset { object, is_live });
    }

    /// Lets the call with this number write whatever it can reach.
    pub fn clobber(&mut self, memory: &mut Memory, number: Wire) {
        for is_news in self.objects.loose_escapes.clone() {
            self.doubt(is_news, "whether a call can reach an `alloca` whose address was stored or cast");
        }
        let escaped = self.escaped();
        self.write(memory, Effect::Call { number, escaped });
    }

    /// An `alloca` counts as escaped once its address is stored or cast, although often no callee can find it.
    pub(super) fn doubt_calls_after(&mut self, is_news: Wire) {
        self.objects.loose_escapes.push(is_news);
    }

    /// The bytes that the two memories hold wherever they may differ, if other code can see them there: in objects
    /// from outside, and in the `escaped` allocas.
    ///
    /// Those are the places that stores write. A range of any length is compared at one more place, which is an
    /// input and so stands for all.
    pub fn written_bytes(
        &mut self,
        memories: [&Memory; 2],
        escaped: &[(Wire, Wire)],
    ) -> Modelled<Vec<Written>> {
        let mut places = Vec::from_iter((memories[0].names != memories[1].names).then(|| self.probe()));
        for write in memories.iter().flat_map(|memory| &memory.writes) {
            let written: Vec<_> = match write.effect {
                Effect::Bytes(start, ref bytes) => {
                    (0..bytes.len()).map(|at| self.after(start, at as u64)).collect()
                }
                Effect::Call { .. } => continue,
                _ => vec![self.probe()],
            };
            written.into_iter().for_each(|place| places.extend((!places.contains(&place)).then_some(place)));
        }
        let mut found = Vec::new();
        for place in places {
            let is_local = self.is_local(place.object);
            let reasons = [self.circuit.not(is_local), self.is_one_of(place.object, escaped)];
            let is_visible = self.circuit.any(reasons);
            if self.circuit.decided(is_visible) != Some(false) {
                let (source, target) = (
                    self.byte(&memories[0].names, &memories[0].writes, place)?,
                    self.byte(&memories[1].names, &memories[1].writes, place)?,
                );
                let source = Scalar { bits: self.circuit.poison_unless(is_visible, source.bits), ..source };
                found.push(Written { address: place.address, source, target });
            }
        }
        Ok(found)
    }

    fn probe(&mut self) -> Place {
        let width = self.pointer_width(self.objects.accessed_space.unwrap_or(0));
        let circuit = &mut self.circuit;
        let (object, address) = *self
            .objects
            .probe
            .get_or_insert_with(|| (circuit.input(Shape::Object), circuit.input(Shape::Address(width))));
        Place { object: self.object_of(Scalar { bits: address, object }), address }
    }

    fn byte(&mut self, names: &[String], writes: &[Rc<Write>], place: Place) -> Modelled<Scalar> {
        self.check_size()?;
        let mut byte = self.initial_byte(names, place)?;
        for (index, write) in writes.iter().enumerate() {
            let mut overwrite = |this: &mut Self, covers: Wire, new: Scalar| {
                let is_written = this.circuit.all([write.when, covers]);
                byte = this.either(is_written, new, byte);
            };
            match write.effect {
                Effect::Bytes(start, ref bytes) => {
                    for (offset, &new) in bytes.iter().enumerate() {
                        let written = self.after(start, offset as u64);
                        let parts = [(written.object, place.object), (written.address, place.address)];
                        let parts = parts.map(|(a, b)| self.circuit.same(a, b));
                        let covers = self.circuit.all(parts);
                        overwrite(self, covers, new);
                    }
                }
                Effect::Fill(start, length, new) => {
                    let (covers, _) = self.offset_in(start, length, place);
                    overwrite(self, covers, new);
                }
                Effect::Copy(start, length, source) => {
                    let (covers, offset) = self.offset_in(start, length, place);
                    if self.circuit.decided(covers) != Some(false) {
                        let address = self.circuit.binary(IntOp::Add, source.address, offset);
                        let new = self.byte(names, &writes[..index], Place { address, ..source })?;
                        overwrite(self, covers, new);
                    }
                }
                Effect::Reset { object, is_live } => {
                    let (covers, poison) = (self.circuit.same(object, place.object), self.circuit.poison(8));
                    let new = if is_live { self.undef(Shape::Int(8), 0) } else { self.plain(poison) };
                    overwrite(self, covers, new);
                }
                Effect::Call { number, ref escaped } => {
                    let (is_local, is_constant) =
                        (self.is_local(place.object), self.has_mark("constant", &[place.object]));
                    let is_safe = self.circuit.any([is_local, is_constant]);
                    let reasons = [self.circuit.not(is_safe), self.is_one_of(place.object, escaped)];
                    let (covers, new) = (
                        self.circuit.any(reasons),
                        self.unknown_byte(" after a call", Some(number), place, escaped),
                    );
                    overwrite(self, covers, new);
                }
            }
        }
        Ok(byte)
    }

    /// Whether `place` is among the `length` bytes from `start` on, and how far from `start` it is.
    fn offset_in(&mut self, start: Place, length: Wire, place: Place) -> (Wire, Wire) {
        let offset = self.circuit.distance(start.address, place.address);
        let parts = [
            self.circuit.same(start.object, place.object),
            self.circuit.compare(Predicate::Ult, offset, length),
        ];
        (self.circuit.all(parts), offset)
    }

    /// A byte that memory starts with, or that a call leaves.
    fn unknown_byte(
        &mut self,
        memory: &str,
        call: Option<Wire>,
        place: Place,
        escaped: &[(Wire, Wire)],
    ) -> Scalar {
        let keys: Vec<_> = [place.object, place.address].into_iter().chain(call).collect();
        let name = |table: &str| format!("{table}{memory}");
        let (bits, is_poison) = (
            self.circuit.lookup(&name(BYTES), Shape::Int(8), &keys),
            self.has_mark(&name(POISON_BYTES), &keys),
        );
        let object = self.circuit.lookup(&name("provenance"), Shape::Object, &keys);
        Scalar { bits: self.circuit.poison_if(is_poison, bits), object: self.known_object(object, escaped) }
    }

    fn initial_byte(&mut self, names: &[String], place: Place) -> Modelled<Scalar> {
        let (is_local, fresh) = (self.is_local(place.object), self.undef(Shape::Int(8), 0));
        let mut outside = self.unknown_byte(names.first().map_or("", String::as_str), None, place, &[]);
        for name in names.iter().skip(1) {
            let (other, pick) =
                (self.unknown_byte(name, None, place, &[]), self.circuit.choice(Shape::Uniform(1)));
            let is_picked = self.circuit.is_set(pick);
            outside = self.either(is_picked, other, outside);
        }
        let mut byte = self.either(is_local, fresh, outside);
        for index in 0..self.objects.globals.len() {
            let global = &self.objects.globals[index];
            let (Some(contents), start) = (global.contents, global.start) else { continue };
            let is_it = self.circuit.is(place.object, Bits::new(Shape::OBJECT_WIDTH, global.number.into()));
            let is_small = self.module.size_of(contents.ty()).is_some_and(|size| size <= MAX_CONSTANT_SIZE);
            let Some(Ok(value)) = is_small.then(|| self.constant(contents)) else {
                self.doubt(is_it, "the contents of a large constant");
                continue;
            };
            let offset = self.circuit.distance(start, place.address);
            for (position, known) in self.bytes(&value)?.into_iter().enumerate() {
                let is_here =
                    self.circuit.is(offset, Bits::new(self.circuit.width(offset), position as u128));
                let is_here = self.circuit.all([is_it, is_here]);
                byte = self.either(is_here, known, byte);
            }
        }
        Ok(byte)
    }
}
