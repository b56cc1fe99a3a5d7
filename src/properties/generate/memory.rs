//! The part of a random function that works on memory.
//!
//! There are few objects and few offsets, so that accesses of different sizes often overlap. Every object has
//! [`OBJECT_SIZE`] bytes, and the steps of a GEP are small, so that they are seldom out of bounds.

use super::Generator;
use crate::ir::{Lanes, Type};

pub const OBJECT_SIZE: u64 = 32;

/// The interpreter knows what each of these functions does, and keeps to its attributes.
pub const DECLARATIONS: &str = r#"
@first = global [32 x i8] zeroinitializer, align 8
@second = global [32 x i8] zeroinitializer, align 8
@text = constant [32 x i8] c"\01\02\03\04\80\81\FF\00\00\00\00\00abcdabcdefghijklmnop", align 8
@words = constant [8 x i32] [i32 7, i32 -1, i32 7, i32 0, i32 65536, i32 7, i32 -256, i32 3], align 8
@trailing = constant [32 x i8] c"\00\01\02\04\07\03\06\05\00\01\02\04\07\03\05\06\09\01\02\04\07\03\06\05abcdefgh", align 8
@zeros = constant [32 x i8] zeroinitializer, align 8
declare i8 @read.nothing(ptr captures(none)) nounwind willreturn memory(none)
declare i8 @read.argument(ptr captures(none)) nounwind willreturn memory(argmem: read)
declare i8 @read.hidden() nounwind willreturn memory(inaccessiblemem: read)
declare i8 @read.all(i8) nounwind willreturn memory(read)
declare void @write.argument(ptr captures(none), i8) nounwind nosync willreturn memory(argmem: write)
declare void @write.hidden(i32) nounwind willreturn memory(inaccessiblemem: write)
declare void @llvm.set.rounding(i32) nounwind nosync willreturn memory(inaccessiblemem: readwrite)
declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1) nounwind nosync willreturn memory(none)
declare void @escape(ptr noundef)
!0 = !{i8 0, i8 -56}
"#;

const VARIABLES: [&str; 2] = ["@first", "@second"];
const CONSTANTS: [&str; 3] = ["@text", "@words", "@zeros"];

fn ptr() -> Type {
    Type::pointer(0)
}

impl Generator<'_> {
    pub(super) fn pointer_parameters(&mut self) -> Vec<String> {
        let attributes = ["", "noundef dereferenceable(16) ", "noalias "];
        let mut parameter =
            |attributes: &[&str]| format!("ptr {}{}", self.pick(attributes), self.define(ptr()));
        vec![parameter(&attributes), parameter(&attributes[..2]), "ptr noalias readonly %source".into()]
    }

    /// The allocas at the start of the function. Most are filled, since a run that reads `undef` shows nothing.
    pub(super) fn allocas(&mut self) {
        for _ in 0..self.rng.usize(..3) {
            let alloca = self.emit(ptr(), &format!("alloca [{OBJECT_SIZE} x i8], align 8"));
            self.definitions.pop();
            if self.one_in(4) {
                self.effect(&format!("call void @llvm.lifetime.start.p0(ptr {alloca})"));
                if self.one_in(3) {
                    self.effect(&format!("call void @llvm.lifetime.end.p0(ptr {alloca})"));
                    self.effect(&format!("call void @llvm.lifetime.start.p0(ptr {alloca})"));
                }
                self.marked.push(alloca.clone());
            }
            match self.rng.u8(..16) {
                0 => {}
                1..=6 => {
                    let byte = self.operand(Type::int(8));
                    self.fill_bytes(&alloca, &byte, OBJECT_SIZE);
                }
                _ => {
                    let source = self.pick(&[&CONSTANTS[..], &VARIABLES, &["%source"]].concat());
                    self.copy("memcpy", &alloca, source, OBJECT_SIZE);
                }
            }
        }
    }

    fn effect(&mut self, text: &str) {
        self.code += &format!("  {text}\n");
    }

    fn fill_bytes(&mut self, to: &str, byte: &str, length: u64) {
        self.effect(&format!("call void @llvm.memset.p0.i64(ptr {to}, i8 {byte}, i64 {length}, i1 false)"));
    }

    fn copy(&mut self, name: &str, to: &str, from: &str, length: u64) {
        self.effect(&format!(
            "call void @llvm.{name}.p0.p0.i64(ptr {to}, ptr {from}, i64 {length}, i1 false)"
        ));
    }

    /// A pointer that is there already, and seldom one into constant memory.
    pub(super) fn pointer(&mut self) -> String {
        if self.one_in(5) { self.pick(&VARIABLES).into() } else { self.variable(ptr()) }
    }

    fn readable(&mut self) -> String {
        let base = if self.one_in(8) { self.pick(&CONSTANTS).into() } else { self.pointer() };
        self.near(base)
    }

    fn writable(&mut self) -> String {
        let base = self.pointer();
        self.near(base)
    }

    /// `base`, or a GEP on it. No later instruction builds on the GEP, so that offsets do not pile up.
    fn near(&mut self, base: String) -> String {
        if self.rng.bool() {
            return base;
        }
        let address = self.gep(&base);
        self.visible.pop();
        address
    }

    fn gep(&mut self, base: &str) -> String {
        let flags = self.pick(&["", "inbounds ", "inbounds ", "nuw ", "inbounds nuw "]);
        let index = if self.one_in(4) {
            let (ty, mask) = (Type::int(self.pick(&[8, 64])), self.pick(&[1, 3]));
            let value = self.variable(ty);
            format!("{ty} {}", self.emit(ty, &format!("and {ty} {value}, {mask}")))
        } else {
            format!("i64 {}", self.pick(&[0, 1, 1, 2, 3]))
        };
        let path = match self.rng.u8(..6) {
            0 => format!("[4 x i16], ptr {base}, i64 0, {index}"),
            1 => format!("{{ i8, i8, i16 }}, ptr {base}, {index}, i32 {}", self.rng.u8(..3)),
            _ => format!("{}, ptr {base}, {index}", self.pick(&["i8", "i8", "i16", "i32"])),
        };
        self.emit(ptr(), &format!("getelementptr {flags}{path}"))
    }

    fn volatile(&mut self) -> &'static str {
        if self.one_in(24) { "volatile " } else { "" }
    }

    fn load(&mut self, ty: Type, address: &str) -> String {
        let is_ranged = ty == Type::int(8) && self.one_in(8);
        let (volatile, range) = (self.volatile(), if is_ranged { ", !range !0" } else { "" });
        self.emit(ty, &format!("load {volatile}{ty}, ptr {address}, align 1{range}"))
    }

    fn store(&mut self, ty: Type, value: &str, address: &str) {
        let volatile = self.volatile();
        self.effect(&format!("store {volatile}{ty} {value}, ptr {address}, align 1"));
    }

    /// Adds an access, a call or an operation on pointers.
    pub(super) fn memory_operation(&mut self) {
        // The padding of an `i1` is unspecified, so a run that reads it as a part of something else shows nothing.
        let ty = if self.one_in(32) { Type::bool() } else { self.pick(&self.types.clone()) };
        match self.rng.u8(..46) {
            0..=7 => {
                let address = self.readable();
                let value = self.load(ty, &address);
                self.accumulate(ty, &value);
            }
            8..=14 => {
                let (value, address) = (self.operand(ty), self.writable());
                self.store(ty, &value, &address);
            }
            15 | 16 => self.transfer(),
            17..=21 => self.reading_calls(),
            22..=24 => self.writing_call(),
            25 => {
                // A pointer goes through memory, and the one that comes back keeps its provenance.
                let (value, address) = (self.pointer(), self.writable());
                self.store(ptr(), &value, &address);
                let ty = self.pick(&[ptr(), ptr(), Type::int(64)]);
                self.load(ty, &address);
            }
            26 | 32 => self.join_neighbours(),
            33 | 34 => self.look_up(),
            35 | 36 => self.access_as_lanes(),
            37 => self.copy_what_was_stored(ty),
            38 => self.rare_operation(ty),
            27..=31 => self.access_twice(ty),
            _ => self.pointer_operation(),
        }
    }

    /// Makes a result count, without a call that could write to memory.
    fn accumulate(&mut self, ty: Type, value: &str) {
        let byte = if ty == Type::int(8) { value.into() } else { self.cast(value, ty, Type::int(8)) };
        self.pending.push(if self.rng.bool() { (ty, value.into()) } else { (Type::int(8), byte) });
    }

    /// Shows the results of the block's loads and reading calls.
    pub(super) fn show_results(&mut self) {
        for (ty, value) in std::mem::take(&mut self.pending) {
            self.see(&value, ty);
        }
    }

    fn transfer(&mut self) {
        let (to, length) = (self.writable(), self.pick(&[0, 1, 2, 4, 4, 8, 8, 12]));
        if self.one_in(3) {
            let byte = self.operand(Type::int(8));
            return self.fill_bytes(&to, &byte, length);
        }
        let (name, from) = (self.pick(&["memcpy", "memmove", "memmove"]), self.readable());
        self.copy(name, &to, &from, length);
    }

    /// A call that reads, and often the same again after a call that writes.
    fn reading_calls(&mut self) {
        let call = match self.rng.u8(..8) {
            0 => format!("nothing(ptr {})", self.pointer()),
            1 | 2 => format!("argument(ptr {})", self.pointer()),
            3..=5 => "hidden()".into(),
            _ => format!("all(i8 {})", self.rng.u8(..2)),
        };
        for is_again in [false, true].into_iter().take(self.rng.usize(1..=2)) {
            if is_again {
                self.writing_call();
            }
            let value = self.emit(Type::int(8), &format!("call i8 @read.{call}"));
            self.pending.push((Type::int(8), value));
        }
    }

    fn writing_call(&mut self) {
        let call = match self.rng.u8(..8) {
            0 | 1 => format!("write.argument(ptr {}, i8 {})", self.writable(), self.rng.i8(..)),
            2 => format!("escape(ptr {})", self.pointer()),
            3 if let Some(alloca) = self.marked.pop() => {
                self.visible.retain(|(name, _)| *name != alloca);
                format!("llvm.lifetime.end.p0(ptr {alloca})")
            }
            3 | 4 => format!("write.hidden(i32 {})", self.rng.u8(..)),
            _ => format!("llvm.set.rounding(i32 {})", self.rng.u8(..4)),
        };
        self.effect(&format!("call void @{call}"));
    }

    /// Two accesses at one address or close to it, with writes between that may or may not reach it.
    fn access_twice(&mut self, ty: Type) {
        let address = self.writable();
        let mut value = self.operand(ty);
        if self.rng.bool() {
            self.store(ty, &value, &address);
        } else {
            value = self.load(ty, &address);
            self.pending.push((ty, value.clone()));
        }
        match self.rng.u8(..5) {
            0 => self.effect(&format!("call void @write.argument(ptr {address}, i8 90)")),
            1 => self.writing_call(),
            2 => self.transfer(),
            _ => {}
        }
        let (other, address) = if self.rng.bool() {
            (ty, address)
        } else {
            (self.pick(&self.types.clone()), self.near(address))
        };
        if self.one_in(3) {
            let value = if other == ty && self.rng.bool() { value } else { self.operand(other) };
            self.store(other, &value, &address);
        } else {
            let value = self.load(other, &address);
            self.pending.push((other, value));
        }
    }

    /// Neighbouring loads as the parts of one value, in either order and at times with a write between.
    fn join_neighbours(&mut self) {
        let (part, count, base) = (self.pick(&[8, 8, 16]), self.pick(&[2, 2, 3, 4]), self.pointer());
        let (narrow, wide) = (Type::int(part), Type::int(self.pick(&[part * count, 64])));
        let (start, is_reversed) = (self.rng.u32(..2), self.rng.bool());
        let mut indices = Vec::from_iter(0..count);
        if self.one_in(3) {
            self.rng.shuffle(&mut indices);
        }
        let mut whole = "0".to_owned();
        for index in indices {
            if self.one_in(10) {
                self.transfer();
            }
            let offset = (start + index + u32::from(self.one_in(16))) * part / 8;
            let address = self.emit(ptr(), &format!("getelementptr i8, ptr {base}, i64 {offset}"));
            self.visible.pop();
            let value = self.load(narrow, &address);
            let value = self.emit(wide, &format!("zext {narrow} {value} to {wide}"));
            let shift = part * if is_reversed { count - 1 - index } else { index };
            let value = self.emit(wide, &format!("shl {wide} {value}, {shift}"));
            whole = self.emit(wide, &format!("or {wide} {whole}, {value}"));
        }
        self.pending.push((wide, whole));
    }

    /// A test of an entry of a constant table, or a count of trailing zeros by a table that may be wrong.
    fn look_up(&mut self) {
        let (byte, flags) = (Type::int(8), self.pick(&["", "inbounds "]));
        let value = self.variable(byte);
        if self.one_in(4) {
            let negated = self.emit(byte, &format!("sub i8 0, {value}"));
            let mut hash = self.emit(byte, &format!("and i8 {value}, {negated}"));
            for (op, constant) in [("mul", 23), ("lshr", 5), ("add", self.pick(&[0, 0, 8, 16]))] {
                hash = self.emit(byte, &format!("{op} i8 {hash}, {constant}"));
            }
            let address = self.emit(ptr(), &format!("getelementptr {flags}i8, ptr @trailing, i8 {hash}"));
            self.visible.pop();
            let count = self.load(byte, &address);
            return self.pending.push((byte, count));
        }
        let (ty, table) = (self.pick(&[byte, Type::int(32)]), self.pick(&CONSTANTS));
        let mask = self.pick(&[3, 7, 7, 31, -1]);
        let index = self.emit(byte, &format!("and i8 {value}, {mask}"));
        let start = format!("getelementptr ({ty}, ptr {table}, i64 {})", self.rng.u8(..3));
        let address = self.emit(ptr(), &format!("getelementptr {flags}{ty}, ptr {start}, i8 {index}"));
        self.visible.pop();
        let mut entry = self.load(ty, &address);
        if self.one_in(3) {
            entry = self.emit(ty, &format!("and {ty} {entry}, 3"));
        }
        let (predicate, bound) = (self.pick(&["eq", "ne", "ult", "sgt"]), self.pick(&[0, 2, 3, 7, 97]));
        let test = self.emit(Type::bool(), &format!("icmp {predicate} {ty} {entry}, {bound}"));
        self.pending.push((Type::bool(), test));
    }

    /// An integer that is loaded or stored as two lanes.
    fn access_as_lanes(&mut self) {
        let (half, address) = (self.pick(&[8, 16]), self.writable());
        let (whole, lanes) =
            (Type::int(2 * half), Type::int(half).with_lanes(Some(Lanes { count: 2, scalable: false })));
        if self.rng.bool() {
            let value = self.variable(whole);
            let cast = self.emit(lanes, &format!("bitcast {whole} {value} to {lanes}"));
            self.visible.pop();
            return self.store(lanes, &cast, &address);
        }
        let value = self.load(lanes, &address);
        self.visible.pop();
        if self.one_in(3) {
            self.writing_call();
        }
        let cast = self.emit(whole, &format!("bitcast {lanes} {value} to {whole}"));
        self.pending.push((whole, cast));
    }

    fn copy_what_was_stored(&mut self, ty: Type) {
        let (value, from, to) = (self.operand(ty), self.writable(), self.writable());
        self.store(ty, &value, &from);
        let length = if self.one_in(4) { 2 } else { ty.int_width().unwrap_or(1).div_ceil(8) };
        self.copy("memmove", &to, &from, length.into());
    }

    /// The size of an object, or a load through a pointer that may be null.
    fn rare_operation(&mut self, ty: Type) {
        let address = self.readable();
        let result = if self.rng.bool() {
            let call =
                format!("call i64 @llvm.objectsize.i64.p0(ptr {address}, i1 false, i1 false, i1 false)");
            (Type::int(64), self.emit(Type::int(64), &call))
        } else {
            let condition = self.variable(Type::bool());
            let address = self.emit(ptr(), &format!("select i1 {condition}, ptr {address}, ptr null"));
            self.visible.pop();
            (ty, self.load(ty, &address))
        };
        self.pending.push(result);
    }

    /// The value that a block gives to a PHI of loads, at times with a write after it.
    pub(super) fn last_load(&mut self, ty: Type) -> String {
        let address = self.readable();
        let value = self.load(ty, &address);
        if self.one_in(6) {
            self.writing_call();
        }
        value
    }

    fn pointer_operation(&mut self) {
        let (first, second) = (self.pointer(), self.pointer());
        match self.rng.u8(..8) {
            0 | 1 => _ = self.gep(&first),
            2 | 3 => {
                let condition = self.variable(Type::bool());
                self.emit(ptr(), &format!("select i1 {condition}, ptr {first}, ptr {second}"));
            }
            4 => {
                let address = self.emit(Type::int(64), &format!("ptrtoint ptr {first} to i64"));
                self.emit(ptr(), &format!("inttoptr i64 {address} to ptr"));
            }
            5 => {
                // `@second` starts where `@first` ends. The two pointers are equal, and only one may be read.
                let end = format!("getelementptr (i8, ptr @first, i64 {OBJECT_SIZE})");
                let equal = self.emit(Type::bool(), &format!("icmp eq ptr {end}, {first}"));
                self.emit(ptr(), &format!("select i1 {equal}, ptr {first}, ptr {second}"));
            }
            _ => {
                let other = if self.one_in(4) { "null".into() } else { self.near(second) };
                let predicate = self.pick(&["eq", "ne", "ult", "uge"]);
                let result = self.emit(Type::bool(), &format!("icmp {predicate} ptr {first}, {other}"));
                self.pending.push((Type::bool(), result));
            }
        }
    }
}
