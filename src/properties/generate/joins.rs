//! Functions that access a few places again and again, in blocks with arbitrary edges between them.
//!
//! Each block has PHIs for a pointer, an index and a byte, and for a hash of all that was loaded. The hash decides
//! the branches, so that no call has to. `b1` dominates all blocks but the entry, so each can use its PHIs too.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::writer::Writer;

const PHIS: [(&str, &str); 4] = [("ptr", "at"), ("i64", "index"), ("i8", "byte"), ("i32", "hash")];

/// `%m1` is a scalar, `%m2` has fields, `%m3` may escape, and `%m4` may be read before it is written.
const ENTRY: &str = "
  %m1 = alloca i8
  %m2 = alloca [4 x i8]
  %m3 = alloca [32 x i8]
  %m4 = alloca i2
  %field = getelementptr i8, ptr %m2, i64 1
  %beside = getelementptr i8, ptr %p, i64 1
  call void @llvm.lifetime.start.p0(ptr %m4)
  store i8 %x, ptr %m1
  call void @llvm.memset.p0.i64(ptr %m2, i8 3, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %m3, ptr @text, i64 32, i1 false)
";
const PLACES: [&str; 9] = ["%m1", "%m2", "%field", "%m3", "%p", "%beside", "%q", "%own", "@first"];

struct Joins {
    /// The places that most accesses go to. One without a name goes through the PHIs.
    favourites: [&'static str; 2],
    block: usize,
    /// The current value of each of [`PHIS`].
    values: [String; 4],
}

pub(super) fn function(seed: u64, declarations: &mut BTreeSet<String>) -> String {
    declarations.insert("declare void @see.i2(i2)\n".into());
    let mut rng = Rng::with_seed(seed);
    let count = rng.usize(4..8);
    let favourites = [(); 2].map(|()| PLACES.get(rng.usize(..PLACES.len() + 5)).copied().unwrap_or_default());
    let mut writer =
        Writer::new(rng, declarations, Joins { favourites, block: 0, values: Default::default() });
    let (mut bodies, mut incoming) = (Vec::new(), vec![Vec::new(); count]);
    for block in 0..count {
        let successors = writer.fill(block, count);
        successors.into_iter().for_each(|to| incoming[to].push((block, writer.own.values.clone())));
        bodies.push(std::mem::take(&mut writer.code));
    }
    let mut text = format!(
        "define i32 @f{seed}(i8 noundef %x, i32 noundef %seed, ptr %p, ptr %q, ptr noalias %own) {{\n"
    );
    for (block, (body, edges)) in bodies.iter().zip(&incoming).enumerate() {
        text += &format!("b{block}:{}\n", if block == 0 { ENTRY } else { "" });
        for (column, (ty, name)) in PHIS.iter().enumerate().filter(|_| block > 0) {
            let edges = edges.iter().map(|(from, values)| format!("[ {}, %b{from} ]", values[column]));
            text += &format!("  %{name}{block} = phi {ty} {}\n", edges.collect::<Vec<_>>().join(", "));
        }
        text += body;
    }
    text + "}\n"
}

impl Writer<'_, Joins> {
    /// Writes one of `count` blocks, and gives its successors. One of them is the next block.
    fn fill(&mut self, block: usize, count: usize) -> Vec<usize> {
        let first = ["%p", "0", "%x", "%seed"].map(String::from);
        self.own.block = block;
        self.own.values = if block == 0 { first } else { PHIS.map(|(_, name)| format!("%{name}{block}")) };
        for _ in 0..self.rng.usize(..5) {
            self.operation();
        }
        let hash = self.emit(&format!("mul i32 {}, 1664525", self.own.values[3]));
        self.own.values[3] = self.emit(&format!("add i32 {hash}, 1013904223"));
        if block == count - 1 {
            self.load();
            self.effect(&format!("ret i32 {}", self.own.values[3]));
            return Vec::new();
        }
        let others = if block == 0 { 0 } else { self.rng.usize(..3) };
        let mut successors = Vec::from_iter((0..others).map(|_| self.rng.usize(1..count)).chain([block + 1]));
        // A test of the byte could keep a loop going for ever.
        let (ty, tested) = if successors.iter().all(|&to| to > block) && self.rng.bool() {
            ("i8", self.own.values[2].clone())
        } else {
            ("i32", self.emit(&format!("lshr i32 {}, 30", self.own.values[3])))
        };
        self.rng.shuffle(&mut successors);
        let terminator = match successors[..] {
            [yes, no] => {
                let predicate = if self.rng.bool() { "eq" } else { "ne" };
                let condition = self.emit(&format!("icmp {predicate} {ty} {tested}, 1"));
                format!("br i1 {condition}, label %b{yes}, label %b{no}")
            }
            [other, one, two] => format!(
                "switch {ty} {tested}, label %b{other} [ {ty} 1, label %b{one} {ty} 2, label %b{two} ]"
            ),
            _ => format!("br label %b{}", block + 1),
        };
        self.effect(&terminator);
        successors
    }

    /// The current value in a column of [`PHIS`], or the one that `b1` has started with.
    fn value(&mut self, column: usize) -> String {
        if self.own.block > 0 && self.rng.u8(..3) == 0 {
            format!("%{}1", PHIS[column].1)
        } else {
            self.own.values[column].clone()
        }
    }

    fn address(&mut self) -> String {
        let place =
            if self.rng.u8(..5) == 0 { self.pick(&PLACES) } else { self.own.favourites[self.rng.usize(..2)] };
        if !place.is_empty() {
            return place.into();
        }
        let (pointer, offset) = match self.rng.u8(..4) {
            0 => ("%p".into(), self.value(1)),
            1 => (self.value(0), "1".into()),
            _ => return self.value(0),
        };
        self.emit(&format!("getelementptr i8, ptr {pointer}, i64 {offset}"))
    }

    fn load(&mut self) {
        let address = self.address();
        let kind = if self.rng.u8(..40) == 0 { "volatile " } else { "" };
        self.own.values[2] = self.emit(&format!("load {kind}i8, ptr {address}"));
        let wide = self.emit(&format!("zext i8 {} to i32", self.own.values[2]));
        let scaled = self.emit(&format!("mul i32 {}, 31", self.own.values[3]));
        self.own.values[3] = self.emit(&format!("add i32 {scaled}, {wide}"));
    }

    fn operation(&mut self) {
        match self.rng.u8(..40) {
            0..=14 => self.load(),
            15..=24 => {
                let value = if self.rng.bool() { self.value(2) } else { self.rng.u8(1..3).to_string() };
                let address = self.address();
                self.effect(&format!("store i8 {value}, ptr {address}"));
            }
            25 | 26 => self.own.values[2] = self.emit(&format!("add i8 {}, 1", self.own.values[2])),
            27..=29 => {
                self.own.values[0] =
                    self.emit(&format!("getelementptr i8, ptr {}, i64 1", self.own.values[0]))
            }
            30 => self.own.values[0] = self.pick(&["%p", "%q", "%m3"]).into(),
            31 | 32 => self.own.values[1] = self.emit(&format!("xor i64 {}, 1", self.own.values[1])),
            33 => {
                let address = self.pick(&["%m2", "%p", "%q"]);
                self.effect(&format!("store i16 513, ptr {address}, align 1"));
            }
            34 => {
                let calls =
                    ["escape(ptr %m3)", "write.argument(ptr %m1, i8 9)", "write.argument(ptr %q, i8 1)"];
                let call = self.pick(&calls);
                self.effect(&format!("call void @{call}"));
            }
            35 => {
                let address = self.address();
                self.own.values[2] = self.emit(&format!("call i8 @read.argument(ptr {address})"));
            }
            36 => {
                // A promise that the byte may break, and that no other load must come to rest on.
                let address = self.address();
                let promising = self.emit(&format!("load i8, ptr {address}, !range !0"));
                self.effect(&format!("store i8 {promising}, ptr @second"));
            }
            37 => {
                self.effect("call void @llvm.lifetime.end.p0(ptr %m4)");
                self.effect("call void @llvm.lifetime.start.p0(ptr %m4)");
            }
            38 => self.effect("store i2 1, ptr %m4"),
            _ => {
                let value = self.emit("load i2, ptr %m4");
                self.effect(&format!("call void @see.i2(i2 {value})"));
            }
        }
    }
}
