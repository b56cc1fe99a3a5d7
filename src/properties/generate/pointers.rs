//! The part of a random function that computes with addresses, and with small aggregates.
//!
//! Nothing here reads memory. The results are compared, cast to integers or handed to a call, which also sees a
//! pointer's provenance.

use super::Generator;
use crate::ir::{Arithmetic, Op, Predicate, Type, TypeKind};

const GEP_FLAGS: [&str; 8] =
    ["", "", "inbounds ", "inbounds ", "inbounds ", "nusw ", "nuw ", "inbounds nuw "];
const CONSTANT_POINTERS: [&str; 7] = [
    "null",
    "@text",
    "getelementptr (i8, ptr @first, i64 32)",
    "getelementptr inbounds (i16, ptr @first, i64 2)",
    "getelementptr inbounds ([4 x i16], ptr @second, i64 1, i64 1)",
    "inttoptr (i64 24 to ptr)",
    "inttoptr (i64 add (i64 ptrtoint (ptr @first to i64), i64 4) to ptr)",
];

fn ptr() -> Type {
    Type::pointer(0)
}

impl Generator<'_> {
    /// Adds a few operations on pointers or aggregates, whose result the block shows at its end.
    pub(super) fn address_operation(&mut self) {
        let base = self.any_pointer();
        let (first, second) = (self.derived(&base), if self.one_in(4) { self.any_pointer() } else { base });
        let second = self.derived(&second);
        let (ty, value) = match self.rng.u8(..12) {
            0..=3 => (Type::bool(), self.compare_pointers(&first, &second)),
            4 => {
                let other = self.pick(&["null", &second, &second]).to_owned();
                let [a, b] = [second, other].map(|other| self.compare_pointers(&first, &other));
                let op = self.pick(&["and", "or", "xor"]);
                (Type::bool(), self.emit(Type::bool(), &format!("{op} i1 {a}, {b}")))
            }
            5..=7 => {
                let (ty, op) =
                    (Type::int(self.pick(&[64, 64, 64, 32, 128])), self.pick(&["sub", "sub", "add", "xor"]));
                let [a, b] = [first, second].map(|pointer| self.address(&pointer, ty));
                (ty, self.emit(ty, &format!("{op} {ty} {a}, {b}")))
            }
            8 => {
                let (ty, mask) = (Type::int(64), self.pick(&[1, 3, 7, 15]));
                let address = self.address(&first, ty);
                (ty, self.emit(ty, &format!("and i64 {address}, {mask}")))
            }
            9 => return self.pass_nonnull(&first),
            10 => self.aggregate_operation(),
            _ => (ptr(), self.select_pointer(&first, &second)),
        };
        self.pending.push((ty, value));
    }

    fn any_pointer(&mut self) -> String {
        if self.one_in(5) { self.pick(&CONSTANT_POINTERS).into() } else { self.pointer() }
    }

    /// `base` after up to three steps.
    fn derived(&mut self, base: &str) -> String {
        let mut pointer = base.to_owned();
        for _ in 0..self.pick(&[0, 0, 1, 1, 1, 2, 3]) {
            pointer = match self.rng.u8(..16) {
                0 => {
                    let mask = self.pick(&["-2", "-4", "-8", "-16", "-1"]).to_owned();
                    let call =
                        self.call("ptr", "ptrmask.p0.i64", &[("ptr".into(), pointer), ("i64".into(), mask)]);
                    self.emit(ptr(), &format!("call {call}"))
                }
                1 => {
                    let ty = Type::int(self.pick(&[64, 64, 32, 128]));
                    let address = self.address(&pointer, ty);
                    self.emit(ptr(), &format!("inttoptr {ty} {address} to ptr"))
                }
                2 => {
                    let other = self.any_pointer();
                    self.select_pointer(&pointer, &other)
                }
                3 => {
                    let name = self.pick(&["launder.invariant.group.p0", "strip.invariant.group.p0"]);
                    let call = self.call("ptr", name, &[("ptr".into(), pointer)]);
                    self.emit(ptr(), &format!("call {call}"))
                }
                _ => self.step(&pointer, &GEP_FLAGS),
            };
        }
        pointer
    }

    fn step(&mut self, base: &str, flags: &[&str]) -> String {
        let (flags, index) = (self.pick(flags), self.index());
        let path = match self.rng.u8(..8) {
            0 => format!("[2 x i16], ptr {base}, {}, {index}", self.index()),
            1 => format!("{{ i8, i8, i16 }}, ptr {base}, {index}, i32 {}", self.rng.u8(..3)),
            _ => format!(
                "{}, ptr {base}, {index}",
                self.pick(&["i8", "i8", "i8", "i16", "i32", "[3 x i8]", "{}"])
            ),
        };
        self.emit(ptr(), &format!("getelementptr {flags}{path}"))
    }

    /// Most are small enough to stay within an object.
    fn index(&mut self) -> String {
        let ty = Type::int(self.pick(&[64, 64, 64, 64, 32, 8, 128]));
        if self.rng.bool() {
            return format!("{ty} {}", self.pick(&[0, 1, 1, 2, 4, -1, -2]));
        }
        let mut value = self.variable(ty);
        if !self.one_in(6) {
            let mask = self.pick(&[1, 2, 3, 6]);
            value = self.emit(ty, &format!("and {ty} {value}, {mask}"));
        }
        if self.one_in(3) {
            let op = self.pick(&[
                "add",
                "add nsw",
                "sub",
                "or disjoint",
                "shl",
                "mul nsw",
                "ashr exact",
                "sdiv exact",
            ]);
            let constant = self.rng.u8(1..3);
            value = self.emit(ty, &format!("{op} {ty} {value}, {constant}"));
        }
        format!("{ty} {value}")
    }

    fn address(&mut self, pointer: &str, ty: Type) -> String {
        self.emit(ty, &format!("ptrtoint ptr {pointer} to {ty}"))
    }

    fn compare_pointers(&mut self, first: &str, second: &str) -> String {
        let predicate = self.pick(Predicate::ALL).name();
        self.emit(Type::bool(), &format!("icmp {predicate} ptr {first}, {second}"))
    }

    fn select_pointer(&mut self, first: &str, second: &str) -> String {
        let condition = self.variable(Type::bool());
        self.emit(ptr(), &format!("select i1 {condition}, ptr {first}, ptr {second}"))
    }

    fn pass_nonnull(&mut self, pointer: &str) {
        let mut pointer = self.select_pointer(pointer, "null");
        if self.rng.bool() {
            pointer = self.step(&pointer, &["", "inbounds "]);
        }
        self.declarations.insert("declare void @see.nonnull(ptr nonnull)\n".into());
        self.code += &format!("  call void @see.nonnull(ptr {pointer})\n");
    }

    /// A field of a pair that has been written to, and chosen among others.
    fn aggregate_operation(&mut self) -> (Type, String) {
        let fields = [Type::int(8), Type::bool()];
        let ty = Type::new(TypeKind::Struct { fields: fields.into(), packed: false });
        let mut pairs = vec!["poison".to_owned(), "{ i8 5, i1 true }".to_owned()];
        for _ in 0..self.rng.usize(1..5) {
            let (pair, index) = (self.pick(&pairs[pairs.len() - 2..]), self.rng.usize(..2));
            let text = match self.rng.u8(..6) {
                0 => {
                    let name = format!("{}.i8", Op::WithOverflow(self.pick(Arithmetic::ALL)).name());
                    let operands = [(); 2].map(|()| ("i8".into(), self.operand(fields[0])));
                    format!("call {}", self.call(&ty.to_string(), &name, &operands))
                }
                1 => {
                    format!("select i1 {}, {ty} {pair}, {ty} {}", self.variable(fields[1]), self.pick(&pairs))
                }
                2 => {
                    let other = self.pick(&pairs);
                    let field = self.emit(fields[index], &format!("extractvalue {ty} {other}, {index}"));
                    format!("insertvalue {ty} {pair}, {} {field}, {index}", fields[index])
                }
                _ => format!(
                    "insertvalue {ty} {pair}, {} {}, {index}",
                    fields[index],
                    self.operand(fields[index])
                ),
            };
            pairs.push(self.emit(ty, &text));
            self.visible.pop();
        }
        let (pair, index) = (&pairs[pairs.len() - 1], self.rng.usize(..2));
        if self.rng.bool() {
            return (ty, pair.clone());
        }
        (fields[index], self.emit(fields[index], &format!("extractvalue {ty} {pair}, {index}")))
    }
}
