//! Functions in which what a branch says decides the code below it.
//!
//! The values have three bits, so that a few trials come upon each order of two of them, and upon `undef`.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::writer::Writer;
use crate::ir::Predicate;

const INSTRUCTIONS: [&str; 11] =
    ["udiv", "srem", "add", "add nsw", "sub", "sub nsw", "sub nuw", "and", "or", "xor", "lshr"];
const INTRINSICS: [&str; 7] = ["umin", "umax", "smin", "smax", "usub.sat", "ucmp", "scmp"];

struct Branches;

pub(super) fn function(seed: u64, declarations: &mut BTreeSet<String>) -> String {
    declarations.extend(["declare void @see.i3(i3)\n".into(), "declare void @llvm.assume(i1)\n".into()]);
    let mut writer = Writer::new(Rng::with_seed(seed), declarations, Branches);
    writer.body();
    format!("define i3 @f{seed}(i3 %x, i3 %y) {{\nentry:\n{}}}\n", writer.code)
}

impl Writer<'_, Branches> {
    fn constant(&mut self) -> String {
        self.pick(&[0, 0, 1, -1, 2, 3, -4]).to_string()
    }

    fn compare(&mut self, left: &str, right: &str) -> String {
        let predicate = self.pick(Predicate::ALL).name();
        self.emit(&format!("icmp {predicate} i3 {left}, {right}"))
    }

    fn body(&mut self) {
        let other = if self.rng.u8(..3) == 0 { self.constant() } else { "%y".into() };
        let condition = self.compare("%x", &other);
        if self.rng.u8(..8) == 0 {
            let assumed = self.compare("%y", "%x");
            self.code += &format!("  call void @llvm.assume(i1 {assumed})\n");
        }
        let is_triangle = self.rng.u8(..3) == 0;
        let no = if is_triangle { "join" } else { "no" };
        self.code += &format!("  br i1 {condition}, label %yes, label %{no}\n");
        let yes = self.arm("yes");
        let (no, from) = if is_triangle { (self.leaf(), "entry") } else { (self.arm("no"), "no") };
        let (first, second) = (self.leaf(), self.leaf());
        self.code += &format!(
            "join:\n  %phi = phi i3 [ {yes}, %yes ], [ {no}, %{from} ]
             %other = phi i3 [ {first}, %{from} ], [ {second}, %yes ]\n"
        );
        self.ending();
    }

    /// A block that jumps to the join. Gives its value for the PHI there.
    fn arm(&mut self, label: &str) -> String {
        self.code += &format!("{label}:\n");
        if self.rng.u8(..3) == 0 {
            let seen = self.operation();
            self.code += &format!("  call void @see.i3(i3 {seen})\n");
        }
        let value = if self.rng.bool() { self.operation() } else { self.leaf() };
        self.code += "  br label %join\n";
        value
    }

    fn leaf(&mut self) -> String {
        if self.rng.u8(..4) == 0 { self.constant() } else { self.pick(&["%x", "%y"]).into() }
    }

    /// An operation on both values, one of which may have taken a step.
    fn operation(&mut self) -> String {
        let [mut left, right] = self.pick(&[["%x", "%y"], ["%y", "%x"]]).map(String::from);
        if self.rng.u8(..3) == 0 {
            let step = self.pick(&[1, -1]);
            left = self.emit(&format!("add i3 {left}, {step}"));
        }
        let test = match self.rng.u8(..6) {
            0 => self.compare(&left, &right),
            1 => {
                let (difference, bound) =
                    (self.emit(&format!("sub nsw i3 {left}, {right}")), self.constant());
                self.compare(&difference, &bound)
            }
            2 | 3 => {
                let op = self.pick(&INSTRUCTIONS);
                return self.emit(&format!("{op} i3 {left}, {right}"));
            }
            _ => {
                let name = self.pick(&INTRINSICS);
                let callee = format!("i3 @llvm.{name}.i3{}", if name.ends_with("cmp") { ".i3" } else { "" });
                self.declarations.insert(format!("declare {callee}(i3, i3)\n"));
                return self.emit(&format!("call {callee}(i3 {left}, i3 {right})"));
            }
        };
        self.emit(&format!("zext i1 {test} to i3"))
    }

    /// Two trips around a loop whose step may or may not be settled after the first.
    fn recurrence(&mut self) -> String {
        let (op, operand) =
            (self.pick(&["and", "or", "or disjoint", "xor"]), self.pick(&["%y", "%other", "%count"]));
        self.code += &format!(
            "  br label %loop
             loop:
               %state = phi i3 [ %phi, %join ], [ %next, %loop ]
               %count = phi i3 [ 1, %join ], [ 2, %loop ]
               %next = {op} i3 %state, {operand}
               %again = icmp eq i3 %count, 1
               br i1 %again, label %loop, label %done
             done:\n"
        );
        "%next".into()
    }

    /// Returns the PHI, computes with it, or switches on it. What held in an arm must not be used here.
    fn ending(&mut self) {
        let result = match self.rng.u8(..8) {
            0 | 1 => "%phi".into(),
            6 => {
                let op = self.pick(&INSTRUCTIONS);
                self.emit(&format!("{op} i3 %phi, %other"))
            }
            7 => self.recurrence(),
            2 | 3 => {
                let bound = self.constant();
                let test = self.compare("%phi", &bound);
                self.emit(&format!("zext i1 {test} to i3"))
            }
            4 => {
                let again = self.operation();
                self.emit(&format!("xor i3 %phi, {again}"))
            }
            _ => {
                let [first, second] = [self.rng.i8(-4..0), self.rng.i8(0..4)];
                self.code += &format!(
                    "  switch i3 %phi, label %rest [ i3 {first}, label %one i3 {second}, label %two ]
                     one:\n  ret i3 1\ntwo:\n  ret i3 %x\nrest:\n"
                );
                "%y".into()
            }
        };
        self.code += &format!("  ret i3 {result}\n");
    }
}
