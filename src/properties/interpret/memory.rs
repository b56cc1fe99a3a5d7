//! Memory as the interpreter sees it: objects of bytes, and pointers with provenance.
//!
//! A pointer is an integer of [`POINTER_WIDTH`] bits, with its address in the low half and its provenance in the
//! high half. The provenance is the address at which its object starts, or 0 for a pointer that was made from an
//! integer and may reach any object. Each object has the same address in every version of a function.

use std::collections::BTreeMap;

use smallvec::smallvec;

use super::{End, Lanes, Run, Set, defined};
use crate::ir::{Bits, Constant, ConstantKind, Flags, GlobalKind, Inst, Kind, Module, Symbol, Type, Value};
use crate::properties::generate::OBJECT_SIZE;

pub const POINTER_WIDTH: u32 = 128;
/// The choices after which [`Memory::argument`] repeats itself.
pub const POINTER_CHOICES: u64 = 12;

/// The globals lie side by side from here on, in the order of their names.
const GLOBALS: u64 = 0x1000;
/// The objects of the two `noalias` arguments, of which one is `readonly`.
const EXCLUSIVE: u64 = 0x2000;
/// Allocas lie above this, with gaps between them.
const STACK: u64 = 0x10000;

#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Poison,
    Undef,
    /// Only the low `bits` of the last byte of an `i1` or an `i33` mean anything.
    Data {
        value: u8,
        bits: u32,
        provenance: u64,
    },
}

impl Byte {
    fn plain(value: u8) -> Self {
        Self::Data { value, bits: 8, provenance: 0 }
    }

    fn without_provenance(self) -> Self {
        if let Self::Data { value, bits, .. } = self {
            Self::Data { value, bits, provenance: 0 }
        } else {
            self
        }
    }
}

struct Object {
    bytes: Vec<Byte>,
    is_writable: bool,
    /// Whether a function that is not handed a pointer to it can reach it.
    has_escaped: bool,
}

#[derive(Default)]
pub struct Memory {
    /// By their addresses.
    objects: BTreeMap<u64, Object>,
    globals: BTreeMap<Symbol, u64>,
    /// The state that no pointer reaches.
    hidden: u8,
}

fn pointer(provenance: u64, address: u64) -> Bits {
    Bits::new(POINTER_WIDTH, u128::from(provenance) << 64 | u128::from(address))
}

/// The provenance and the address. An integer has no provenance.
fn parts(value: Bits, ty: Type) -> (u64, u64) {
    let provenance = if ty.address_space().is_some() { value.unsigned() >> 64 } else { 0 };
    (provenance as u64, value.unsigned() as u64)
}

fn pointer_parts(pointer: Bits) -> (u64, u64) {
    parts(pointer, Type::pointer(0))
}

fn noise(seed: u64) -> Vec<Byte> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..OBJECT_SIZE).map(|_| Byte::plain(rng.u8(..))).collect()
}

/// The bytes of an array of integers.
fn bytes_of(constant: Constant, module: &Module) -> Vec<Byte> {
    let element = module.element_type(constant.ty(), 0).expect("a constant global is an array");
    let size = element.int_width().expect("its elements are integers") as usize / 8;
    let elements =
        (0..OBJECT_SIZE as usize / size).filter_map(|index| constant.element(index, element)?.as_int());
    let in_order = |value: Bits| {
        let bytes = value.unsigned().to_le_bytes();
        (0..size).map(move |index| {
            bytes[if module.layout.is_big_endian() == Some(true) { size - 1 - index } else { index }]
        })
    };
    elements.flat_map(in_order).map(Byte::plain).collect()
}

impl Memory {
    pub fn new(module: &Module) -> Self {
        let mut memory = Self::default();
        let variables = module.globals.iter().filter_map(|(&name, global)| match global.kind {
            GlobalKind::Variable { is_constant, initializer, .. } => {
                Some((name, initializer.filter(|_| is_constant)))
            }
            _ => None,
        });
        for ((name, contents), index) in variables.collect::<BTreeMap<_, _>>().into_iter().zip(0..) {
            let start = GLOBALS + index * OBJECT_SIZE;
            let bytes = contents.map_or_else(|| noise(start), |contents| bytes_of(contents, module));
            memory
                .objects
                .insert(start, Object { bytes, is_writable: contents.is_none(), has_escaped: true });
            memory.globals.insert(name, start);
        }
        memory
    }

    /// An argument points near the start of one of the first two globals, unless it is `noalias`.
    pub fn argument(&mut self, choice: u64, is_exclusive: bool, is_writable: bool) -> Bits {
        if is_exclusive {
            let start = EXCLUSIVE + 2 * OBJECT_SIZE * u64::from(is_writable);
            self.objects.insert(start, Object { bytes: noise(choice), is_writable, has_escaped: false });
            return pointer(start, start);
        }
        let start = GLOBALS + choice % 2 * OBJECT_SIZE;
        pointer(start, start + [0, 0, 0, 1, 2, 4][(choice / 2 % 6) as usize])
    }

    /// The start of an object that `pointer` may reach, and in which all of `low..=high` lies or ends.
    fn object_around(&self, pointer: Bits, low: u64, high: u64) -> Option<u64> {
        let provenance = pointer_parts(pointer).0;
        let mut starts = self.objects.keys().copied().filter(|&start| provenance == 0 || provenance == start);
        starts.find(|&start| start <= low && low <= high && high <= start + OBJECT_SIZE)
    }

    fn bytes(&mut self, pointer: Bits, length: usize, is_write: bool) -> Result<&mut [Byte], End> {
        let address = pointer_parts(pointer).1;
        let start = self
            .object_around(pointer, address, address.wrapping_add(length as u64))
            .ok_or(End::Undefined)?;
        let object = self.objects.get_mut(&start).filter(|object| object.is_writable || !is_write);
        Ok(&mut object.ok_or(End::Undefined)?.bytes[(address - start) as usize..][..length])
    }

    /// Lets the objects escape that `roots`, or pointers in escaped objects, point into.
    fn escape(&mut self, roots: impl Iterator<Item = u64>) {
        let escaped = self.objects.iter().filter(|(_, object)| object.has_escaped).map(|(&start, _)| start);
        let (mut pending, mut seen): (Vec<_>, _) = (roots.chain(escaped).collect(), Vec::new());
        while let Some(start) = pending.pop() {
            let Some(object) = self.objects.get_mut(&start).filter(|_| !seen.contains(&start)) else {
                continue;
            };
            object.has_escaped = true;
            seen.push(start);
            pending.extend(object.bytes.iter().filter_map(|byte| match byte {
                Byte::Data { provenance, .. } => Some(*provenance),
                _ => None,
            }));
        }
    }
}

impl Run<'_> {
    /// The value of a lane, or None for poison. One that is not settled leaves the run incomplete.
    fn settled(&mut self, set: &Set) -> Option<Bits> {
        *self.complete &= set.as_ref().is_none_or(|values| values.len() == 1);
        Some(set.as_ref()?[0])
    }

    pub(super) fn constant_pointer(&mut self, constant: Constant) -> Set {
        match constant.kind() {
            ConstantKind::Global(name) => {
                let start = self.memory.globals[name];
                Some(smallvec![pointer(start, start)])
            }
            ConstantKind::Zero => Some(smallvec![pointer(0, 0)]),
            ConstantKind::Undef => self.undef(POINTER_WIDTH),
            _ => None,
        }
    }

    pub(super) fn gep(&mut self, source: Type, flags: Flags, operands: &[Value]) -> Set {
        let sets: Vec<Set> = operands.iter().map(|&operand| self.read(operand)[0].clone()).collect();
        let values: Vec<Bits> = sets.iter().map(|set| self.settled(set)).collect::<Option<_>>()?;
        let (provenance, base) = pointer_parts(values[0]);
        let (is_signed, is_unsigned) =
            (flags.with_implied().contains(Flags::NUSW), flags.contains(Flags::NUW));
        let (mut address, mut total, mut reached) = (base, 0i128, vec![base]);
        for (index, scale) in self.steps(source, &operands[1..], &values[1..]) {
            let short = index.resize_signed(64);
            let (signed, unsigned) =
                (short.signed() * i128::from(scale), short.unsigned() * u128::from(scale));
            total = total.saturating_add(signed);
            let fits_signed = short.signed() == index.signed()
                && [signed, total].iter().all(|&bytes| i64::try_from(bytes).is_ok())
                && address.checked_add_signed(signed as i64).is_some();
            let fits_unsigned = (index.width() <= 64 || short.unsigned() == index.unsigned())
                && u64::try_from(unsigned).is_ok_and(|bytes| address.checked_add(bytes).is_some());
            if (is_signed && !fits_signed) || (is_unsigned && !fits_unsigned) {
                return None;
            }
            address = address.wrapping_add(unsigned as u64);
            reached.push(address);
        }
        let is_inside =
            self.memory.object_around(values[0], *reached.iter().min()?, *reached.iter().max()?).is_some();
        // A pointer from an integer that reaches the border of two objects could go on in either, step by step.
        *self.complete &=
            provenance != 0 || !is_inside || !address.is_multiple_of(OBJECT_SIZE) || address == base;
        (is_inside || !flags.contains(Flags::INBOUNDS) || values[1..].iter().all(|index| index.is_zero()))
            .then(|| smallvec![pointer(provenance, address)])
    }

    /// Each step of a GEP as a number and its factor. That of a field is its offset, once.
    fn steps(&self, source: Type, operands: &[Value], indices: &[Bits]) -> Vec<(Bits, u64)> {
        let mut ty = source;
        let step = |(position, (operand, &index)): (usize, (&Value, &Bits))| {
            let field = self.module.field_offsets(ty).filter(|_| position > 0).and_then(|offsets| {
                let field = operand.as_int()?.unsigned() as usize;
                Some((field, offsets[field]))
            });
            if position > 0 {
                ty = self
                    .module
                    .element_type(ty, field.map_or(0, |(field, _)| field))
                    .expect("the path exists");
            }
            let size = self.module.size_of(ty).expect("the type has a size");
            field.map_or((index, size), |(_, offset)| (Bits::new(64, 1), offset))
        };
        operands.iter().zip(indices).enumerate().map(step).collect()
    }

    pub(super) fn access(&mut self, inst: &Inst) -> Result<Lanes, End> {
        let (Kind::Load(access) | Kind::Store(access)) = inst.kind else {
            // The generator numbers its names, and an alloca that stays keeps its name.
            let number = inst.name.and_then(|name| name.as_str()[1..].parse::<u64>().ok());
            let start = STACK + 4 * OBJECT_SIZE * number.expect("an alloca has a numbered name");
            let bytes = vec![Byte::Undef; OBJECT_SIZE as usize];
            self.memory.objects.insert(start, Object { bytes, is_writable: true, has_escaped: false });
            return Ok(smallvec![Some(smallvec![pointer(start, start)])]);
        };
        let operands: Lanes = inst.operands.iter().flat_map(|&operand| self.read(operand)).collect();
        let address = defined(&operands[operands.len() - 1])?;
        if !pointer_parts(address).1.is_multiple_of(access.align.unwrap_or(1)) {
            return Err(End::Undefined);
        } else if access.volatile {
            self.calls.push((Symbol::new("volatile"), operands.clone()));
        }
        let ty = if inst.ty.is_void() { self.function.type_of(inst.operands[0]) } else { inst.ty };
        let (element, step) = (ty.scalar(), Self::used_bits(ty).len() as u128);
        let lanes = 0..ty.lanes().map_or(1, |lanes| lanes.count.into());
        let addresses = lanes.map(|lane| address + Bits::new(POINTER_WIDTH, lane * step));
        if !inst.ty.is_void() {
            let mut lanes: Lanes =
                addresses.map(|address| self.load(address, element)).collect::<Result<_, _>>()?;
            if let Some(&[low, high]) = self.module.attached_integers(inst, "range") {
                let [low, high] = [low, high].map(|bound| bound.as_int().expect("a bound is an integer"));
                lanes[0].take_if(|values| {
                    values.iter().any(|&value| (value - low).unsigned() >= (high - low).unsigned())
                });
            }
            return Ok(lanes);
        }
        addresses.zip(&operands).try_for_each(|(address, lane)| self.store(address, element, lane))?;
        Ok(Lanes::new())
    }

    /// For each byte of a value, from the least significant on, how many of its bits are used.
    fn used_bits(ty: Type) -> Vec<u32> {
        let width = ty.int_width().unwrap_or(64);
        (0..width.div_ceil(8)).map(|index| (width - 8 * index).min(8)).collect()
    }

    fn load(&mut self, address: Bits, ty: Type) -> Result<Set, End> {
        let (used, width) = (Self::used_bits(ty), ty.int_width().unwrap_or(POINTER_WIDTH));
        let mut bytes = self.memory.bytes(address, used.len(), false)?.to_vec();
        if self.module.layout.is_big_endian() == Some(true) {
            bytes.reverse();
        }
        if bytes.contains(&Byte::Poison) {
            return Ok(None);
        }
        let (mut whole, mut common) = (0, None);
        for (index, byte) in bytes.into_iter().enumerate() {
            let Byte::Data { value, bits, provenance } = byte else { return Ok(self.undef(width)) };
            *self.complete &= bits == used[index];
            whole |= u128::from(value) << (8 * index);
            common = Some(if common.is_none_or(|common| common == provenance) { provenance } else { 0 });
        }
        let value = if ty.int_width().is_some() {
            Bits::new(width, whole)
        } else {
            pointer(common.unwrap_or(0), whole as u64)
        };
        Ok(Some(smallvec![value]))
    }

    fn store(&mut self, address: Bits, ty: Type, value: &Set) -> Result<(), End> {
        let value = self.settled(value);
        // A refinement of a poison pointer could let any object escape.
        *self.complete &= value.is_some() || ty.int_width().is_some();
        let byte = |(index, bits)| {
            value.map_or(Byte::Poison, |value| Byte::Data {
                value: (value.unsigned() >> (8 * index)) as u8,
                bits,
                provenance: parts(value, ty).0,
            })
        };
        let mut bytes: Vec<_> = Self::used_bits(ty).into_iter().enumerate().map(byte).collect();
        if self.module.layout.is_big_endian() == Some(true) {
            bytes.reverse();
        }
        let old = self.memory.bytes(address, bytes.len(), true)?;
        // LLVM drops a store that puts back the integer that was loaded, so whether a pointer there keeps its
        // provenance is open.
        let is_put_back =
            old != bytes && old.iter().map(|byte| byte.without_provenance()).eq(bytes.iter().copied());
        *self.complete &= !is_put_back;
        old.copy_from_slice(&bytes);
        Ok(())
    }

    /// Runs a function that the generator declares with some kind of memory effect. None for any other.
    pub(super) fn call_with_effect(&mut self, name: &str, arguments: &Lanes) -> Result<Option<Lanes>, End> {
        let byte = |value: u8| Some(smallvec![Bits::new(8, value.into())]);
        let result = match name.split(".p0").next().unwrap_or(name) {
            "read.nothing" => {
                self.settled(&arguments[0]).and_then(|at| byte((pointer_parts(at).1 >= STACK).into()))
            }
            "llvm.launder.invariant.group" | "llvm.strip.invariant.group" => arguments[0].clone(),
            "see.nonnull" if pointer_parts(defined(&arguments[0])?).1 == 0 => return Err(End::Undefined),
            "read.argument" => self.load(defined(&arguments[0])?, Type::int(8))?,
            "llvm.objectsize.i64" => self.settled(&arguments[0]).map(|pointer| {
                let (start, address) = pointer_parts(pointer);
                let left = address.checked_sub(start).map_or(0, |offset| OBJECT_SIZE.saturating_sub(offset));
                smallvec![Bits::new(64, left.into())]
            }),
            "read.hidden" => byte(self.memory.hidden),
            "read.all" => {
                let (offset, mut sum) = (defined(&arguments[0])?.unsigned() as u64, byte(self.memory.hidden));
                for start in self.escaped() {
                    let read = self.load(pointer(start, start + offset), Type::int(8))?;
                    sum = sum.zip(self.settled(&read)).map(|(sum, read)| smallvec![sum[0] + read]);
                }
                sum
            }
            other => return Ok(self.write_by_call(other, arguments)?.then(Lanes::new)),
        };
        Ok(Some(smallvec![result]))
    }

    fn write_by_call(&mut self, name: &str, arguments: &Lanes) -> Result<bool, End> {
        let argument = |index: usize| defined(&arguments[index]);
        match name {
            "write.hidden" | "llvm.set.rounding" => self.memory.hidden = argument(0)?.unsigned() as u8,
            "write.argument" => self.store(argument(0)?, Type::int(8), &arguments[1])?,
            "llvm.memset" | "llvm.memcpy" | "llvm.memmove" if argument(2)?.is_zero() => {}
            "llvm.memset" => {
                let byte = self
                    .settled(&arguments[1])
                    .map_or(Byte::Poison, |value| Byte::plain(value.unsigned() as u8));
                self.memory.bytes(argument(0)?, argument(2)?.unsigned() as usize, true)?.fill(byte);
            }
            "llvm.memcpy" | "llvm.memmove" => {
                let (to, from, length) = (argument(0)?, argument(1)?, argument(2)?.unsigned() as usize);
                let distance = pointer_parts(to).1.abs_diff(pointer_parts(from).1);
                if name == "llvm.memcpy" && (1..length as u64).contains(&distance) {
                    return Err(End::Undefined);
                }
                let bytes = self.memory.bytes(from, length, false)?.to_vec();
                self.memory.bytes(to, length, true)?.copy_from_slice(&bytes);
            }
            // A dead alloca reads as poison, and may not be written.
            "llvm.lifetime.start" | "llvm.lifetime.end" => {
                let object =
                    self.memory.objects.get_mut(&pointer_parts(argument(0)?).1).ok_or(End::Undefined)?;
                object.is_writable = name.ends_with("start");
                object.bytes.fill(if object.is_writable { Byte::Undef } else { Byte::Poison });
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn escaped(&self) -> Vec<u64> {
        let objects = self.memory.objects.iter();
        objects
            .filter(|(_, object)| object.has_escaped && object.is_writable)
            .map(|(&start, _)| start)
            .collect()
    }

    /// What an unknown function sees of memory, given these pointers. It then overwrites all that.
    pub(super) fn show_and_clobber(&mut self, pointers: &[Bits]) -> Lanes {
        if self.memory.objects.is_empty() {
            return Lanes::new();
        }
        self.memory.escape(pointers.iter().map(|&pointer| pointer_parts(pointer).0));
        let (starts, time) = (self.escaped(), self.calls.len() as u64);
        let seen = self.contents(&starts);
        for start in starts {
            self.memory.objects.entry(start).and_modify(|object| object.bytes = noise(start + time + 1));
        }
        self.memory.hidden = time as u8;
        seen
    }

    /// What the caller sees of memory after the return.
    pub(super) fn outlasting_memory(&mut self) -> Lanes {
        let starts: Vec<_> = self.memory.objects.range(..STACK).map(|(&start, _)| start).collect();
        if starts.is_empty() { Lanes::new() } else { self.contents(&starts) }
    }

    fn contents(&mut self, starts: &[u64]) -> Lanes {
        let bytes: Vec<_> =
            starts.iter().flat_map(|start| self.memory.objects[start].bytes.clone()).collect();
        let hidden = Byte::plain(self.memory.hidden);
        let lane = |byte| match byte {
            Byte::Poison => None,
            Byte::Undef => self.undef(8),
            Byte::Data { value, provenance, .. } => Some(smallvec![pointer(provenance, value.into())]),
        };
        std::iter::once(hidden).chain(bytes).map(lane).collect()
    }
}
