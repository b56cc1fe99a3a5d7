//! The small functions whose machine code shows what one operation or one pattern costs.
//!
//! A probe repeats a step. Between two steps the values go through an empty `asm`, so that the back end can neither
//! combine nor share them, and the calling convention plays no part.

use std::fmt::Write as _;

use crate::cost::{Charge, Shape};
use crate::ir::Symbol;

pub const REPEATS: usize = 4;

/// The operations whose costs, at the width of a word, give the unit of the measure.
pub const SIMPLE: [&str; 5] = ["add", "sub", "xor", "shl", "lshr"];

pub struct Probe {
    /// The entry of a model that it determines, once those of the probes before it are known.
    pub charge: Charge,
    pub width: u32,
    /// It computes `%r` from `%x`, `%y` and `%z`, with `%t` and `%u` to spare. `T` is their type, and `K` a digit that
    /// differs from step to step.
    step: String,
}

/// `word` is one of `widths`.
pub fn all(widths: &[u32], word: u32) -> Vec<Probe> {
    let mut probes = Vec::new();
    for &width in widths {
        for (name, step) in operations(width) {
            probes.push(Probe { charge: Charge::Operation(name, Shape::Int(width)), width, step });
        }
    }
    let large = if word > 16 { "12345670K" } else { "1230K" };
    let others = [
        (Charge::LargeImmediate, format!("%r = xor T %x, {large}")),
        (Charge::ConstantDivision, "%r = udiv T %x, K3".into()),
        (Charge::BooleanExtension, "%t = icmp ult T %x, %y; %r = zext i1 %t to T".into()),
    ];
    let patterns =
        patterns().into_iter().map(|(text, step)| (Charge::Pattern(Symbol::new(&text).as_str()), step));
    probes.extend(others.into_iter().chain(patterns).map(|(charge, step)| Probe {
        charge,
        width: word,
        step,
    }));
    probes
}

fn operations(width: u32) -> Vec<(&'static str, String)> {
    let mut steps = Vec::new();
    for name in "add sub mul and or xor shl lshr ashr udiv sdiv urem srem".split(' ') {
        // Most shifts in programs are by a constant.
        let second = if matches!(name, "shl" | "lshr" | "ashr") { "3" } else { "%y" };
        steps.push((name, format!("%r = {name} T %x, {second}")));
    }
    for (names, arguments) in [
        ("umin umax smin smax uadd.sat usub.sat sadd.sat ssub.sat ushl.sat sshl.sat", "T %x, T %y"),
        ("abs ctlz cttz", "T %x, i1 false"),
        (if width > 8 { "ctpop bitreverse bswap" } else { "ctpop bitreverse" }, "T %x"),
        ("fshl fshr", "T %x, T %y, T 3"),
    ] {
        steps.extend(names.split(' ').map(|name| (name, format!("%r = call T @llvm.{name}.T({arguments})"))));
    }
    steps.extend(["ucmp", "scmp"].map(|name| (name, format!("%r = call T @llvm.{name}.T.T(T %x, T %y)"))));
    steps.push(("select", "%t = icmp ult T %x, %z; %r = select i1 %t, T %x, T %y".into()));
    if width > 8 {
        steps.extend(
            ["zext", "sext"].map(|name| (name, format!("%t = trunc T %x to i8; %r = {name} i8 %t to T"))),
        );
    }
    steps
}

/// What some processor does in one instruction, each with an instance.
fn patterns() -> Vec<(String, String)> {
    let mut all = Vec::new();
    for outer in ["add", "sub", "and", "or", "xor"] {
        for shift in ["shl", "lshr", "ashr"] {
            all.push((
                format!("({outer} x ({shift} y C))"),
                format!("%t = {shift} T %x, 5; %r = {outer} T %y, %t"),
            ));
        }
    }
    let singles = [
        ("(add x (shl y C)) if C <= 3", "%t = shl T %x, 2; %r = add T %y, %t"),
        ("(add x (mul y z))", "%t = mul T %x, %z; %r = add T %y, %t"),
        ("(sub x (mul y z))", "%t = mul T %x, %z; %r = sub T %y, %t"),
        ("(and x (not y)) if variable(x)", "%t = xor T %x, -1; %r = and T %y, %t"),
        ("(or x (not y)) if variable(x)", "%t = xor T %x, -1; %r = or T %y, %t"),
        ("(not (xor x y)) if variable(y)", "%t = xor T %x, %y; %r = xor T %t, -1"),
        ("(and x (add x -1))", "%t = add T %x, -1; %r = and T %x, %t"),
        ("(and x (neg x))", "%t = sub T 0, %x; %r = and T %x, %t"),
        ("(and (lshr x C1) C2) if is_mask(C2)", "%t = lshr T %x, 2; %r = and T %t, 31"),
        ("(ashr (shl x C1) C2) if C1 <= C2", "%t = shl T %x, 2; %r = ashr T %t, 3"),
        ("(and (lshr x y) 1)", "%t = lshr T %x, %y; %r = and T %t, 1"),
        ("(or x (shl 1 y))", "%t = shl T 1, %y; %r = or T %x, %t"),
        ("(xor x (shl 1 y))", "%t = shl T 1, %y; %r = xor T %x, %t"),
        ("(and x (not (shl 1 y)))", "%t = shl T 1, %y; %u = xor T %t, -1; %r = and T %x, %u"),
        ("(fshl x x C)", "%r = call T @llvm.fshl.T(T %x, T %x, T 3)"),
    ];
    all.extend(singles.map(|(pattern, step)| (pattern.into(), step.into())));
    let branch =
        |predicate, right| format!("%t = icmp {predicate} T %x, {right}; br i1 %t, label %out, label %next");
    for predicate in ["eq", "ne"] {
        all.push((format!("(br (icmp {predicate} x 0))"), branch(predicate, "0")));
    }
    for predicate in ["eq", "ne", "ult", "ule", "slt", "sle"] {
        let pattern = format!("(br (icmp {predicate} x y)) if variable(x) and variable(y)");
        all.push((pattern, branch(predicate, "%y")));
    }
    all
}

impl Probe {
    /// What all probes of this width have besides their steps.
    pub fn blank(width: u32) -> Self {
        Self { charge: Charge::Custom(0), width, step: String::new() }
    }

    pub fn function(&self, name: usize, attributes: &str) -> String {
        let opaque = r#"call T asm sideeffect "", "=r,0""#;
        let mut body = "br i1 %leaves, label %out, label %start\nstart:\n".to_owned();
        for turn in 1..=REPEATS {
            let mut step = self.step.replace("; ", "\n").replace('K', &turn.to_string());
            if step.contains("%next") {
                step = step.replace("%next", &format!("%next{turn}")) + &format!("\nnext{turn}:");
            }
            for value in ["%x", "%y", "%t", "%u", "%r"] {
                step = step.replace(value, &format!("{value}{turn}"));
            }
            let (result, next) = (if step.contains("%r") { "%r" } else { "%x" }, turn + 1);
            _ = writeln!(
                body,
                "{step}\n%x{next} = {opaque}(T {result}{turn})\n%y{next} = {opaque}(T %y{turn})"
            );
        }
        _ = writeln!(
            body,
            "%last = {opaque}(T %z)\nret T %x{}\nout:\n%gone = {opaque}(T %z)\nunreachable",
            REPEATS + 1
        );
        let ty = format!("i{}", self.width);
        let head = format!("define {ty} @probe{name}({ty} %x1, {ty} %y1, {ty} %z, i1 %leaves) {attributes}");
        format!("{head} {{\n{}}}\n", body.replace('T', &ty))
    }
}
