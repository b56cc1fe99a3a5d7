//! The allocated objects that pointers point into.
//!
//! Objects have numbers. 0 is no object, which is the provenance of null. The numbers below [`FIRST_LOCAL`] are
//! objects from outside, whose places and rights are entries of tables; globals are among them. The next ones are
//! the `alloca`s of the side at hand. A pointer that was made from an integer has [`FORGED`] added to its number.

use super::{Encoder, Modelled, Scalar, Side, unmodelled};
use crate::circuit::{Shape, Wire};
use crate::ir::{Bits, Constant, Flags, GlobalKind, IntOp, Linkage, Predicate, Symbol, Type};

pub(super) const FIRST_LOCAL: u8 = 64;
pub(super) const FORGED: u8 = 128;

pub(super) const VALID_NULL: &str = "valid null";

/// The globals take the highest numbers of the objects from outside.
const MAX_GLOBALS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
}

#[derive(Default)]
pub(super) struct Objects {
    /// The objects from outside whose bounds matter, each with its address space.
    consulted: Vec<(Wire, u32)>,
    pub globals: Vec<Global>,
    /// Where the `alloca`s of both sides lie, by their numbers.
    pub slots: Vec<Slot>,
    pub locals: Vec<Local>,
    /// The calls of the side at hand that may free objects: whether each is made, and its number.
    frees: Vec<(Wire, Wire)>,
    axioms: Vec<Wire>,
    /// The bounds and alignment of the `alloca`s of a side that has finished, for each way to place them.
    layouts: Vec<Vec<Placed>>,
    null: Null,
    /// The address space in which the code accesses memory, and the object and address at which that is compared.
    pub accessed_space: Option<u32>,
    pub probe: Option<(Wire, Wire)>,
    /// For each time that a pointer was stored or cast, whether an `alloca` escaped by it.
    pub loose_escapes: Vec<Wire>,
}

/// Whether an object may lie at address zero.
#[derive(Default)]
enum Null {
    #[default]
    ValidOutsideSpaceZero,
    Valid,
    /// It may or may not, in each address space.
    Open,
}

pub(super) struct Global {
    pub name: Symbol,
    pub number: u8,
    pub start: Wire,
    /// What it holds, if that is known and never changes.
    pub contents: Option<Constant>,
}

pub(super) struct Slot {
    pub name: Option<Symbol>,
    placed: Placed,
}

#[derive(Clone, Copy)]
struct Placed {
    start: Wire,
    size: u64,
    align: u64,
    space: u32,
}

pub(super) struct Local {
    pub number: u8,
    placed: Placed,
    /// Where it lies unless the source chooses to move it.
    usual_start: Wire,
    is_live: Wire,
    pub has_escaped: Wire,
}

impl Encoder<'_> {
    pub(super) fn object_constant(&mut self, number: u8) -> Wire {
        self.circuit.number(Shape::OBJECT_WIDTH, number)
    }

    /// The number of the object, whether or not the pointer is forged.
    pub fn object_of(&mut self, pointer: Scalar) -> Wire {
        self.circuit.with(IntOp::And, pointer.object, Bits::new(Shape::OBJECT_WIDTH, (FORGED - 1).into()))
    }

    pub(super) fn is_forged(&mut self, pointer: Scalar) -> Wire {
        self.circuit.compare_to(Predicate::Uge, pointer.object, FORGED)
    }

    pub(super) fn is_local(&mut self, object: Wire) -> Wire {
        let may_be = self.circuit.truth(!self.objects.slots.is_empty());
        let is_high = self.circuit.compare_to(Predicate::Uge, object, FIRST_LOCAL);
        self.circuit.all([may_be, is_high])
    }

    pub fn points_to_alloca(&mut self, pointer: Scalar) -> Wire {
        let object = self.object_of(pointer);
        self.is_local(object)
    }

    /// Makes any number that of an object from outside.
    pub(super) fn outside_object(&mut self, number: Wire) -> Wire {
        self.circuit.with(IntOp::And, number, Bits::new(Shape::OBJECT_WIDTH, (FIRST_LOCAL - 1).into()))
    }

    /// Makes any number that of an object from outside, or of one of the `escaped` allocas.
    pub fn known_object(&mut self, number: Wire, escaped: &[(Wire, Wire)]) -> Wire {
        let (is_escaped, outside) = (self.is_one_of(number, escaped), self.outside_object(number));
        self.circuit.either(is_escaped, number, outside)
    }

    /// Whether `object` is one of those in the list whose condition holds.
    pub(super) fn is_one_of(&mut self, object: Wire, list: &[(Wire, Wire)]) -> Wire {
        let is_it = |&(other, condition): &(Wire, Wire)| {
            let is_same = self.circuit.same(object, other);
            self.circuit.all([is_same, condition])
        };
        let truths: Vec<_> = list.iter().map(is_it).collect();
        self.circuit.any(truths)
    }

    /// Each `alloca` so far, and whether other code may know its address by now.
    pub fn escaped(&mut self) -> Vec<(Wire, Wire)> {
        let locals = self.objects.locals.iter();
        locals
            .map(|local| (self.circuit.number(Shape::OBJECT_WIDTH, local.number), local.has_escaped))
            .collect()
    }

    /// Whether the code at hand is executed and the pointer belongs to the local at `index`.
    fn reaches_local(&mut self, pointer: Scalar, index: usize) -> Wire {
        let (object, number) =
            (self.object_of(pointer), self.object_constant(self.objects.locals[index].number));
        let is_it = self.circuit.same(object, number);
        self.circuit.all([self.path, is_it])
    }

    /// Lets other code know the pointer. Returns whether that is news of an `alloca`.
    pub fn escape(&mut self, pointer: Scalar) -> Wire {
        let mut news = Vec::new();
        for index in 0..self.objects.locals.len() {
            let (now, before) = (self.reaches_local(pointer, index), self.objects.locals[index].has_escaped);
            self.objects.locals[index].has_escaped = self.circuit.any([before, now]);
            news.push(self.circuit.but_not(now, before));
        }
        self.circuit.any(news)
    }

    /// Starts or ends the lifetime of the `alloca` that the pointer belongs to.
    pub(super) fn set_live(&mut self, pointer: Scalar, is_live: bool) {
        for index in 0..self.objects.locals.len() {
            let (now, before) = (self.reaches_local(pointer, index), self.objects.locals[index].is_live);
            self.objects.locals[index].is_live =
                if is_live { self.circuit.any([before, now]) } else { self.circuit.but_not(before, now) };
        }
    }

    /// Lets the call with this number free objects from outside.
    pub fn may_free(&mut self, call: Wire) {
        self.objects.frees.push((self.path, call));
    }

    /// Says that the code may have an object at address zero, as it always may outside address space 0.
    pub fn allow_null(&mut self) {
        self.objects.null = Null::Valid;
    }

    /// Makes it an input whether an object may lie at address zero.
    pub fn leave_null_open(&mut self) {
        self.objects.null = Null::Open;
    }

    pub fn null_is_valid(&mut self, space: u32) -> Wire {
        match self.objects.null {
            Null::ValidOutsideSpaceZero => self.circuit.truth(space != 0),
            Null::Valid => self.circuit.truth(true),
            Null::Open => self.has_mark(&format!("{VALID_NULL} {space}"), &[]),
        }
    }

    fn may_start_at(&mut self, start: Wire, space: u32) -> Wire {
        let (is_null, is_valid) = (self.circuit.is_zero(start), self.null_is_valid(space));
        self.circuit.implies(is_null, is_valid)
    }

    /// A pointer to a new object. One of the source shares its number with an `alloca` of the target that has
    /// the same name, or else the same size, so that pointers to the two can be compared.
    pub fn allocate(&mut self, name: Option<Symbol>, size: u64, align: u64, space: u32) -> Modelled<Scalar> {
        let Objects { slots, locals, .. } = &self.objects;
        let is_free =
            |index: &usize| locals.iter().all(|local| usize::from(local.number - FIRST_LOCAL) != *index);
        let free = || (0..slots.len()).filter(is_free);
        let by_name = free().find(|&index| name.is_some() && slots[index].name == name);
        let index =
            by_name.or_else(|| free().find(|&index| slots[index].placed.size == size)).unwrap_or(slots.len());
        let width = self.pointer_width(space);
        if index >= usize::from(FORGED - FIRST_LOCAL)
            || u128::from(size) > Bits::signed_max(width).unsigned() / 64
        {
            return unmodelled("so much memory from `alloca`");
        }
        let suits = |slot: &&Slot| {
            slot.placed.size >= size && slot.placed.align >= align && slot.placed.space == space
        };
        let shared = slots.get(index).filter(suits).map(|slot| slot.placed.start);
        let (number, table) =
            (FIRST_LOCAL + index as u8, if self.side == Side::Source { "source slot" } else { "slot" });
        let object = self.object_constant(number);
        let usual_start =
            shared.unwrap_or_else(|| self.circuit.lookup(table, Shape::Start(width), &[object]));
        let mut placed = Placed { start: usual_start, size, align, space };
        if index == self.objects.slots.len() {
            self.objects.slots.push(Slot { name, placed });
        }
        if self.side == Side::Source {
            let displacement = self.pick(Shape::Displacement(width));
            placed.start = self.circuit.binary(IntOp::Add, usual_start, displacement);
        }
        let (is_live, has_escaped) = (self.circuit.truth(true), self.circuit.truth(false));
        self.objects.locals.push(Local { number, placed, usual_start, is_live, has_escaped });
        Ok(Scalar { bits: placed.start, object })
    }

    /// The address of a global variable or a function.
    pub(super) fn global(&mut self, name: Symbol, space: u32) -> Modelled<Scalar> {
        if let Some(global) = self.objects.globals.iter().find(|global| global.name == name) {
            let (bits, number) = (global.start, global.number);
            return Ok(Scalar { bits, object: self.object_constant(number) });
        }
        let (global, count) = (self.module.globals.get(&name), self.objects.globals.len());
        let global = global.filter(|global| global.linkage != Linkage::MaybeAbsent && count < MAX_GLOBALS);
        let (ty, align, is_constant, initializer) = match global.map(|global| &global.kind) {
            Some(&GlobalKind::Variable { ty, align, is_constant, initializer, .. }) => {
                (ty, align, is_constant, initializer)
            }
            Some(GlobalKind::Function { .. }) => (Type::int(8), None, true, None),
            _ => return unmodelled(format_args!("the address of @{name}")),
        };
        let initializer =
            initializer.filter(|_| global.is_some_and(|global| global.linkage != Linkage::Replaceable));
        let number = FIRST_LOCAL - 1 - count as u8;
        let object = self.object_constant(number);
        let [start, end] = self.outside_bounds(object, space);
        let size = self.circuit.binary(IntOp::Sub, end, start);
        // Another definition may be larger than a declaration says.
        let predicate = if initializer.is_some() { Predicate::Eq } else { Predicate::Uge };
        let has_size = self.circuit.compare_to(predicate, size, self.module.size_of(ty).unwrap_or(0));
        let is_aligned = self.is_aligned(start, align.or(self.module.alignment_of(ty)).unwrap_or(1));
        let (is_dead, is_read_only) =
            (self.has_mark("dead", &[object]), self.has_mark("constant", &[object]));
        let has_rights = if is_constant { is_read_only } else { self.circuit.not(is_read_only) };
        let is_live = self.circuit.not(is_dead);
        self.objects.axioms.extend([has_size, is_aligned, has_rights, is_live]);
        self.objects.globals.push(Global {
            name,
            number,
            start,
            contents: initializer.filter(|_| is_constant),
        });
        Ok(Scalar { bits: start, object })
    }

    /// An entry of a table of truths.
    pub fn has_mark(&mut self, table: &str, keys: &[Wire]) -> Wire {
        let bit = self.circuit.lookup(table, Shape::Flag, keys);
        self.circuit.is_set(bit)
    }

    fn outside_bounds(&mut self, object: Wire, space: u32) -> [Wire; 2] {
        let (width, consulted) = (self.pointer_width(space), &mut self.objects.consulted);
        consulted.extend((!consulted.contains(&(object, space))).then_some((object, space)));
        [Shape::Start(width), Shape::End(width)]
            .map(|shape| self.circuit.lookup(&format!("bounds {space}"), shape, &[object]))
    }

    /// The first address of the pointer's object, and the one after its last.
    pub(super) fn bounds(&mut self, pointer: Scalar, space: u32) -> [Wire; 2] {
        let (object, zero) = (self.object_of(pointer), self.circuit.zero(self.circuit.width(pointer.bits)));
        let (is_none, is_local) = (self.circuit.is_zero(object), self.is_local(object));
        let is_elsewhere = self.circuit.any([is_none, is_local]);
        let mut bounds = match self.circuit.decided(is_elsewhere) {
            Some(true) => [zero; 2],
            _ => {
                self.outside_bounds(object, space).map(|bound| self.circuit.either(is_elsewhere, zero, bound))
            }
        };
        for local in self.objects.locals.iter().filter(|local| local.placed.space == space) {
            let is_it = self.circuit.is(object, Bits::new(Shape::OBJECT_WIDTH, local.number.into()));
            let own = [local.placed.start, self.circuit.plus(local.placed.start, local.placed.size)];
            bounds = [0, 1].map(|index| self.circuit.either(is_it, own[index], bounds[index]));
        }
        bounds
    }

    pub fn is_aligned(&mut self, address: Wire, align: u64) -> Wire {
        if align <= 1 {
            return self.circuit.truth(true);
        }
        let low = self.circuit.slice(address, 0, align.ilog2().min(self.circuit.width(address)));
        self.circuit.is_zero(low)
    }

    /// Whether `size` bytes at the pointer lie in a live object that allows this use.
    pub fn is_accessible(&mut self, pointer: Scalar, space: u32, size: Wire, using: Use) -> Wire {
        let ([start, end], object) = (self.bounds(pointer, space), self.object_of(pointer));
        let (address, is_value) =
            (self.circuit.unpoisoned(pointer.bits), self.circuit.is_value(pointer.bits));
        let room = self.circuit.binary(IntOp::Sub, end, address);
        let order = [(start, address), (address, end), (size, room)]
            .map(|(a, b)| self.circuit.compare(Predicate::Ule, a, b));
        let mut bars = vec![self.has_mark("dead", &[object])];
        bars.extend((using == Use::Write).then(|| self.has_mark("constant", &[object])));
        let is_local = self.is_local(object);
        for (path, call) in self.objects.frees.clone() {
            let is_freed = self.has_mark("freed", &[call, object]);
            let is_freed = self.circuit.all([path, is_freed]);
            self.doubt(is_freed, "whether a call frees memory");
            bars.push(is_freed);
        }
        let is_barred = self.circuit.any(bars);
        let is_barred = self.circuit.but_not(is_barred, is_local);
        // An `alloca` outside its lifetime can be read, and holds poison.
        let locals = self.objects.locals.iter().filter(|_| using == Use::Write);
        let dead = locals.map(|local| {
            (self.circuit.number(Shape::OBJECT_WIDTH, local.number), self.circuit.not(local.is_live))
        });
        let dead: Vec<_> = dead.collect();
        let is_dead = self.is_one_of(object, &dead);
        let (is_inside, is_barred) = (self.circuit.all(order), self.circuit.any([is_barred, is_dead]));
        let is_accessible = self.circuit.but_not(is_inside, is_barred);
        self.doubt_if_forged(pointer, is_accessible);
        self.circuit.all([is_value, is_accessible])
    }

    /// Which object a forged pointer belongs to is only guessed, so it proves nothing that it fails a test.
    pub(super) fn doubt_if_forged(&mut self, pointer: Scalar, passes: Wire) {
        let is_forged = self.is_forged(pointer);
        let fails = self.circuit.but_not(is_forged, passes);
        self.doubt(fails, "which object a pointer from `inttoptr` belongs to");
    }

    /// What `llvm.objectsize` may give: no less than the bytes that are left, or no more.
    pub fn object_size(&mut self, pointer: Scalar, space: u32, width: u32, is_lower_bound: bool) -> Wire {
        let [start, end] = self.bounds(pointer, space);
        let order = [(start, pointer.bits), (pointer.bits, end)]
            .map(|(a, b)| self.circuit.compare(Predicate::Ule, a, b));
        let (is_inside, room) = (self.circuit.all(order), self.circuit.binary(IntOp::Sub, end, pointer.bits));
        let room = self.circuit.resize(Flags::NUW, width, room);
        let (unknown, zero) = (self.circuit.constant(Bits::all_ones(width)), self.circuit.zero(width));
        let room = self.circuit.freeze(room, unknown);
        let (room, wish) = (self.circuit.either(is_inside, room, zero), self.pick(Shape::Int(width)));
        self.circuit.binary(if is_lower_bound { IntOp::UMin } else { IntOp::UMax }, room, wish)
    }

    /// Ends the run of the target, and starts that of the source.
    pub fn turn_to_source(&mut self) {
        let locals = std::mem::take(&mut self.objects.locals);
        self.objects.layouts.push(locals.iter().map(|local| local.placed).collect());
        self.objects.frees.clear();
        (self.side, self.path) = (Side::Source, self.circuit.truth(true));
    }

    /// What is true of the objects in any run. It has to be asked for last.
    pub fn axioms(&mut self) -> Wire {
        let mut axioms = self.objects.axioms.clone();
        let consulted = self.objects.consulted.clone();
        for (index, &(object, space)) in consulted.iter().enumerate() {
            let [start, end] = self.outside_bounds(object, space);
            let (size, largest) = (
                self.circuit.binary(IntOp::Sub, end, start),
                Bits::signed_max(self.module.layout.index_width(space)),
            );
            axioms.extend([
                self.may_start_at(start, space),
                self.circuit.compare(Predicate::Ule, start, end),
                self.circuit.compare_to(Predicate::Ule, size, largest.unsigned()),
            ]);
            let is_dead = self.has_mark("dead", &[object]);
            for &(other, _) in consulted[..index].iter().filter(|(_, of)| *of == space) {
                let reasons =
                    [is_dead, self.circuit.same(object, other), self.avoids([start, end], other, space)];
                axioms.push(self.circuit.any(reasons));
            }
        }
        let usual =
            self.objects.locals.iter().map(|local| Placed { start: local.usual_start, ..local.placed });
        for layout in self.objects.layouts.clone().into_iter().chain([usual.collect()]) {
            axioms.push(self.is_possible(&layout));
        }
        self.circuit.all(axioms)
    }

    /// Whether the source has chosen places for its `alloca`s that they can have.
    pub fn source_layout_is_possible(&mut self) -> Wire {
        let layout: Vec<_> = self.objects.locals.iter().map(|local| local.placed).collect();
        self.is_possible(&layout)
    }

    fn is_possible(&mut self, layout: &[Placed]) -> Wire {
        let mut truths = Vec::new();
        for (index, placed) in layout.iter().enumerate() {
            let own = [placed.start, self.circuit.plus(placed.start, placed.size)];
            truths.extend([
                self.is_aligned(placed.start, placed.align),
                self.may_start_at(placed.start, placed.space),
                self.circuit.compare(Predicate::Ule, own[0], own[1]),
            ]);
            for other in layout[..index].iter().filter(|other| other.space == placed.space) {
                let theirs = [other.start, self.circuit.plus(other.start, other.size)];
                truths.push(self.are_apart(own, theirs));
            }
            for (object, space) in
                self.objects.consulted.clone().into_iter().filter(|(_, of)| *of == placed.space)
            {
                truths.push(self.avoids(own, object, space));
            }
        }
        self.circuit.all(truths)
    }

    /// Whether the range has no byte in common with an object from outside, or that object is dead.
    fn avoids(&mut self, range: [Wire; 2], object: Wire, space: u32) -> Wire {
        let bounds = self.outside_bounds(object, space);
        let reasons = [self.has_mark("dead", &[object]), self.are_apart(range, bounds)];
        self.circuit.any(reasons)
    }

    fn are_apart(&mut self, a: [Wire; 2], b: [Wire; 2]) -> Wire {
        let orders =
            [(a[1], b[0]), (b[1], a[0])].map(|(end, start)| self.circuit.compare(Predicate::Ule, end, start));
        self.circuit.any(orders)
    }
}
