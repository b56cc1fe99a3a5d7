//! Random modules of integer code with memory accesses and branches. The benchmarks use them too.

use std::fmt::Write as _;

use fastrand::Rng;

const WIDTHS: [u32; 4] = [8, 16, 32, 64];
const OPERATIONS: [&str; 12] =
    ["add", "add nsw", "add nuw", "sub", "mul", "and", "and", "or", "xor", "shl", "lshr", "ashr exact"];
const PREDICATES: [&str; 5] = ["eq", "ne", "ult", "sgt", "samesign ule"];

/// `functions` functions of about `size` instructions each.
pub fn module(seed: u64, functions: usize, size: usize) -> String {
    let mut text = String::from("target triple = \"x86_64-unknown-linux-gnu\"\n\n!0 = !{}\n!1 = !{i8 1}\n");
    let mut random = Rng::with_seed(seed);
    for index in 0..functions {
        _ = writeln!(text, "\ndefine void @f{index}(ptr %p, i32 %x) {{\nentry:");
        let mut body =
            Body { text: &mut text, random: &mut random, values: vec![("%x".into(), 32)], count: 0 };
        while body.count < size {
            if body.random.u8(..10) == 0 { body.diamond() } else { body.statement() }
        }
        text.push_str("  ret void\n}\n");
    }
    text
}

struct Body<'a> {
    text: &'a mut String,
    random: &'a mut Rng,
    /// The integers that dominate the end of the text, with their widths.
    values: Vec<(String, u32)>,
    count: usize,
}

impl Body<'_> {
    fn statement(&mut self) {
        let ((x, width), other_width) = (self.recent(), WIDTHS[self.random.usize(..WIDTHS.len())]);
        let (instruction, width) = match self.random.u8(..10) {
            0 | 1 => {
                let (address, note) = (self.address(), self.random.u8(..2));
                (format!("load i{other_width}, ptr {address}, align 1, !note !{note}"), other_width)
            }
            2 | 3 => {
                let address = self.address();
                _ = writeln!(self.text, "  store i{width} {x}, ptr {address}, align 1");
                return;
            }
            4 | 5 if other_width != width => {
                let cast =
                    if other_width < width { "trunc" } else { ["zext", "sext"][self.random.usize(..2)] };
                (format!("{cast} i{width} {x} to i{other_width}"), other_width)
            }
            6 => (
                format!("select i1 {}, i{width} {x}, i{width} {}", self.condition(), self.operand(width)),
                width,
            ),
            _ => {
                let operation = OPERATIONS[self.random.usize(..OPERATIONS.len())];
                (format!("{operation} i{width} {x}, {}", self.operand(width)), width)
            }
        };
        let name = self.define(&instruction);
        self.values.push((name, width));
    }

    fn diamond(&mut self) {
        let (condition, id, outside) = (self.condition(), self.count, self.values.len());
        _ = writeln!(self.text, "  br i1 {condition}, label %then{id}, label %else{id}\nthen{id}:");
        (0..3).for_each(|_| self.statement());
        let (inner, width) = self.recent();
        self.values.truncate(outside);
        _ = writeln!(self.text, "  br label %join{id}\nelse{id}:\n  br label %join{id}\njoin{id}:");
        let outer = self.operand(width);
        let name = self.define(&format!("phi i{width} [ {inner}, %then{id} ], [ {outer}, %else{id} ]"));
        self.values.push((name, width));
    }

    fn address(&mut self) -> String {
        let offset = self.random.u8(..32) * 8;
        self.define(&format!("getelementptr inbounds i8, ptr %p, i64 {offset}"))
    }

    fn condition(&mut self) -> String {
        let ((x, width), predicate) = (self.recent(), PREDICATES[self.random.usize(..PREDICATES.len())]);
        let y = self.operand(width);
        self.define(&format!("icmp {predicate} i{width} {x}, {y}"))
    }

    fn recent(&mut self) -> (String, u32) {
        self.values[self.random.usize(self.values.len().saturating_sub(3)..self.values.len())].clone()
    }

    fn operand(&mut self, width: u32) -> String {
        match self.values.iter().rev().skip(self.random.usize(1..4)).take(4).find(|value| value.1 == width) {
            Some((name, _)) => name.clone(),
            None => self.random.u32(1..width).to_string(),
        }
    }

    /// Names are words, numbers with gaps, or need quotes.
    fn define(&mut self, instruction: &str) -> String {
        self.count += 1;
        let name = match self.random.u8(..8) {
            0 => format!("%\"v {}\"", self.count),
            1..4 => format!("%v{}", self.count),
            _ => format!("%{}", self.count),
        };
        _ = writeln!(self.text, "  {name} = {instruction}");
        name
    }
}
