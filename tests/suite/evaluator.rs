//! The constants that eqsat-opt computes are those that `lli` does.

use std::fmt::Write as _;

use fastrand::Rng;

use crate::support::{execute, optimize};

/// Each float type, with its suffix in an intrinsic's name, its width and the bits of its fraction.
///
/// `lli` cannot run `bfloat` code, since Debian's run-time library lacks the conversions that it calls for.
const FLOATS: [(&str, &str, u32, u32); 3] =
    [("half", "f16", 16, 10), ("float", "f32", 32, 23), ("double", "f64", 64, 52)];

const UNARY: &str = "fabs sqrt floor ceil trunc round roundeven rint nearbyint";
const BINARY: &str = "copysign minnum maxnum minimum maximum minimumnum maximumnum";

/// A `main` that prints many values, each computed from constants.
struct Program {
    random: Rng,
    code: String,
    count: usize,
}

impl Program {
    fn emit(&mut self, instruction: &str) -> String {
        self.count += 1;
        _ = writeln!(self.code, "  %v{} = {instruction}", self.count);
        format!("%v{}", self.count)
    }

    fn print(&mut self, instruction: &str, width: u32) {
        let mut value = self.emit(instruction);
        if width < 64 {
            value = self.emit(&format!("zext i{width} {value} to i64"));
        }
        self.emit(&format!("call i32 (ptr, ...) @printf(ptr @format, i64 {value})"));
    }

    /// Which NaN an operation gives is its own choice, so all print alike.
    fn print_float(&mut self, instruction: &str, ty: &str, width: u32) {
        let value = self.emit(instruction);
        let is_nan = self.emit(&format!("fcmp uno {ty} {value}, 0.0"));
        let bits = self.emit(&format!("bitcast {ty} {value} to i{width}"));
        self.print(&format!("select i1 {is_nan}, i{width} -1, i{width} {bits}"), width);
    }

    /// A float whose exponent is extreme or near that of 1. It is no signaling NaN.
    fn float(&mut self, (ty, _, width, fraction): (&str, &str, u32, u32)) -> String {
        let greatest = (1u64 << (width - 1 - fraction)) - 1;
        let near_one = greatest / 2 + self.random.u64(..12) - 3;
        let exponent = [0, 1, greatest - 1, greatest, near_one, near_one, near_one][self.random.usize(..7)];
        let digits = if self.random.u8(..3) == 0 { 0 } else { self.random.u64(..1 << fraction) };
        let quiet = u64::from(exponent == greatest && digits != 0) << (fraction - 1);
        let bits = self.random.u64(..2) << (width - 1) | exponent << fraction | digits | quiet;
        self.emit(&format!("bitcast i{width} {bits} to {ty}"))
    }

    fn floats(&mut self, kind @ (ty, suffix, width, _): (&str, &str, u32, u32)) {
        let [a, b, c] = [(); 3].map(|()| self.float(kind));
        let call = |name: &str, arguments: &[&str]| {
            let arguments: Vec<_> = arguments.iter().map(|argument| format!("{ty} {argument}")).collect();
            format!("call {ty} @llvm.{name}.{suffix}({})", arguments.join(", "))
        };
        let mut results =
            Vec::from(["fadd", "fsub", "fmul", "fdiv", "frem"].map(|op| format!("{op} {ty} {a}, {b}")));
        results.extend(UNARY.split(' ').map(|name| call(name, &[&a])));
        results.extend(BINARY.split(' ').map(|name| call(name, &[&a, &b])));
        results.push(call("fma", &[&a, &b, &c]));
        let integer = self.random.i64(..) >> self.random.u32(..64);
        results.extend(["sitofp", "uitofp"].map(|cast| format!("{cast} i64 {integer} to {ty}")));
        if width >= 32 {
            let power = self.random.i32(-1100..1100) >> self.random.u32(..8);
            results.push(format!("call {ty} @llvm.ldexp.{suffix}.i32({ty} {a}, i32 {power})"));
        }
        results.iter().for_each(|result| self.print_float(result, ty, width));
        self.of_moderate(kind, &a);
        for (other, _, other_width, _) in FLOATS.into_iter().filter(|other| other.2 != width) {
            let cast = if other_width < width { "fptrunc" } else { "fpext" };
            self.print_float(&format!("{cast} {ty} {a} to {other}"), other, other_width);
        }
        for predicate in "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split(' ') {
            self.print(&format!("fcmp {predicate} {ty} {a}, {b}"), 1);
        }
        let classes = self.random.u32(..1024);
        self.print(&format!("call i1 @llvm.is.fpclass.{suffix}({ty} {a}, i32 {classes})"), 1);
    }

    /// The operations that give poison or any result for large floats, on `value` if that is small and else on 2.5.
    fn of_moderate(&mut self, (ty, suffix, width, _): (&str, &str, u32, u32), value: &str) {
        let size = self.emit(&format!("call {ty} @llvm.fabs.{suffix}({ty} {value})"));
        let is_small = self.emit(&format!("fcmp olt {ty} {size}, 512.0"));
        let [value, size] =
            [value, &size].map(|it| self.emit(&format!("select i1 {is_small}, {ty} {it}, {ty} 2.5")));
        self.print(&format!("fptosi {ty} {value} to i32"), 32);
        self.print(&format!("fptoui {ty} {size} to i16"), 16);
        if width >= 32 {
            let pair = self.emit(&format!("call {{ {ty}, i32 }} @llvm.frexp.{suffix}.i32({ty} {value})"));
            self.print_float(&format!("extractvalue {{ {ty}, i32 }} {pair}, 0"), ty, width);
            self.print(&format!("extractvalue {{ {ty}, i32 }} {pair}, 1"), 32);
        }
    }

    fn lanes(&mut self) {
        let [a, b] = [(); 2].map(|()| {
            let bits = self.random.u64(..);
            self.emit(&format!("bitcast i64 {bits} to <4 x i16>"))
        });
        let mask = [(); 4].map(|()| format!("i32 {}", self.random.u8(..8))).join(", ");
        let mixed = self.emit(&format!("shufflevector <4 x i16> {a}, <4 x i16> {b}, <4 x i32> <{mask}>"));
        let index = self.random.u8(..4);
        let vector = self.emit(&format!("insertelement <4 x i16> {mixed}, i16 77, i8 {index}"));
        let bytes = self.emit(&format!("bitcast <4 x i16> {vector} to <8 x i8>"));
        self.print(&format!("bitcast <4 x i16> {vector} to i64"), 64);
        self.print(&format!("extractelement <8 x i8> {bytes}, i32 {}", index + 3), 8);
        for op in "add mul and or xor umin umax smin smax".split(' ') {
            self.print(&format!("call i16 @llvm.vector.reduce.{op}.v4i16(<4 x i16> {vector})"), 16);
        }
    }
}

#[test]
fn folded_constants_are_those_of_lli() {
    let mut program = Program { random: Rng::with_seed(1), code: String::new(), count: 0 };
    for _ in 0..20 {
        FLOATS.into_iter().for_each(|kind| program.floats(kind));
        program.lanes();
    }
    let input = format!(
        "target datalayout = \"e\"\n@format = constant [6 x i8] c\"%llx\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\n\
         declare {{ float, i32 }} @llvm.frexp.f32.i32(float) nounwind willreturn memory(none)\n\
         declare {{ double, i32 }} @llvm.frexp.f64.i32(double) nounwind willreturn memory(none)\n\
         define i32 @main() {{\n{}  ret i32 0\n}}\n",
        program.code
    );
    let output = optimize(&input, &["--cost", "size"]);
    let left = output.lines().find(|line| line.starts_with("  %") && !line.contains("@printf"));
    assert_eq!(left, None, "an operation on constants was not folded");
    let [ours, theirs] = [output, input].map(|ir| execute(&ir.replace("target datalayout = \"e\"", "")));
    let prints = program.code.lines().enumerate().filter(|(_, line)| line.contains("@printf"));
    for ((line, _), (ours, theirs)) in prints.zip(ours.lines().zip(theirs.lines())) {
        let context: Vec<_> = program.code.lines().take(line).skip(line.saturating_sub(5)).collect();
        assert_eq!(ours, theirs, "after\n{}", context.join("\n"));
    }
    assert_eq!(ours.lines().count(), program.code.matches("@printf").count());
}
