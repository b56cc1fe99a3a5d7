//! The float rules that are written in Rust, on every function of some small shapes.

use rayon::prelude::*;

use super::exhaustive::expand;
use super::interpret::Inputs;
use super::{Allowed, functions};
use crate::text::{Printer, Program};
use crate::{CostModel, Extractor, Options, RuleSet, Source, optimize};

const LISTS: [(&str, &str); 3] = [
    ("BOUND", "{0.0|1.0|-1.0|0xH0400|0xHFC00}"),
    ("PREDICATE", "{oeq|olt|oge|ule|une|uno}"),
    ("SIGN", "{fneg half %x|call half @llvm.fabs.f16(half %x)|fneg nnan nsz half %x}"),
];

/// Poison, the halves at and beside each place where a test in these shapes can change, and random arguments.
fn inputs() -> impl Iterator<Item = Inputs> {
    let places =
        [0, 0x400, 0x3C00, 0x4000, 0x7C00, 0x7E00].into_iter().flat_map(|place| [place, place | 0x8000]);
    let halves = places.flat_map(|place| [place + 0xFFFF, place, place + 1].map(|bits| bits & 0xFFFF));
    // The digits 0 and 1 stand for poison and `undef`, and come again at the top.
    let digits = halves.map(|bits| if bits < 2 { bits + 0x10000 } else { bits });
    digits.chain([0]).map(Inputs::Nth).chain((0..32).map(Inputs::Seeded))
}

/// Checks each function of each shape with `rule` in force, and that it changes some. `result` is the type of `%r`.
fn check(rule: &str, result: &str, shapes: &[&str]) {
    let only = |names: &[&str], extractor| {
        let mut rules = RuleSet::default();
        rules.retain(|name| name == "known-bits" || names.contains(&name));
        Options { rules, extractor, cost: CostModel::built_in("size"), ..Options::default() }
    };
    for shape in shapes {
        let bodies =
            expand(&LISTS.iter().fold(shape.to_string(), |shape, (name, list)| shape.replace(name, list)));
        let define = |(index, body): (usize, &String)| {
            let (body, ty) = (body.replace("; ", "\n"), result.rsplit(' ').next().unwrap());
            format!("define {result} @f{index}(half %x) {{\ne:\n{body}\nret {ty} %r\n}}\n")
        };
        let text = bodies.iter().enumerate().map(define).collect::<String>();
        let source = Source::new("shapes", text + "declare half @other()\ndeclare i1 @coin()\n");
        let input = Program::read(&source).unwrap();
        let outputs = [Extractor::Greedy, Extractor::Random]
            .map(|extractor| Source::new("optimized", optimize(&source, &only(&[rule], extractor)).unwrap()));
        let without = optimize(&source, &only(&[], Extractor::Greedy)).unwrap();
        assert!(outputs[0].text() != without, "`{rule}` does nothing to {shape}");
        let programs = outputs.each_ref().map(|output| Program::read(output).unwrap());
        functions(&input).par_iter().enumerate().for_each(|(index, old)| {
            let allowed = Allowed::on(inputs(), old, input.module());
            for program in &programs {
                let (new, printer) = (
                    program.function(index).unwrap(),
                    Printer { module: program.module(), llvm_version: 22 },
                );
                if let Some(violation) = allowed.violation(&new, program.module()) {
                    panic!("{}\nbecame\n{}\n{violation}", bodies[index], printer.of(&new).function());
                }
            }
        });
    }
}

#[test]
fn tests_of_one_float() {
    check(
        "float-tests",
        "i1",
        &[
            "%a = fcmp {olt|uge|oeq} half %x, BOUND; %b = fcmp {ogt|ninf une|ord} half %x, {-1.0|0.0}; \
         %r = {and i1 %a, %b|xor i1 %a, %b|select i1 %a, i1 true, i1 %b}",
            "%s = SIGN; %r = fcmp PREDICATE half %s, {%x|1.0|0xH0400|0xH7C00}",
            "%s = SIGN; %a = call i1 @llvm.is.fpclass.f16(half %s, i32 {1|3|96|240|516|264}); \
         %b = fcmp PREDICATE half %x, 0.0; %r = or i1 %a, %b",
            "%m = call half @llvm.{minnum|maximum|copysign}.f16(half %x, half {1.0|-0.0}); %r = fcmp PREDICATE half %m, BOUND",
            "%c = fcmp {olt|ord} half %x, 1.0; %s = select i1 %c, half %x, half BOUND; %r = fcmp PREDICATE half %s, 2.0",
            "%i = bitcast half %x to i16; %m = and i16 %i, {-1|32767|31744|-1024|1023|32256}; \
         %r = icmp {eq|ult|sgt} i16 %m, {0|1024|15360|15361|31744|31745|32256|-32768|-1024}",
        ],
    );
}

#[test]
fn whole_numbers() {
    check(
        "whole-numbers",
        "half",
        &[
            "%a = call half @llvm.{floor|round|sqrt}.f16(half %x); %b = {fadd|fmul|fdiv} half %a, {3.0|0.5|%a|%x}; \
         %r = call half @llvm.{ceil|rint}.f16(half %b)",
            "%c = call i1 @coin(); %a = uitofp i1 %c to half; %n = fneg half %a; %s = select i1 %c, half {%x|2.0|1.5}, half %n; \
         %r = call half @llvm.trunc.f16(half %s)",
        ],
    );
}

#[test]
fn narrowed_arithmetic() {
    check(
        "narrow-floats",
        "half",
        &[
            "%y = call half @other(); %a = fpext half %x to float; %b = fpext half %y to float; \
         %w = {fadd|fsub nsz|fmul ninf|fdiv nnan|frem} float %a, {%b|3.0|65536.0|0x3FF0000020000000}; \
         %r = fptrunc {|ninf} float %w to half",
            "%a = fpext half %x to double; %w = call double @llvm.sqrt.f64(double %a); %r = fptrunc double %w to half",
        ],
    );
}

#[test]
fn demanded_classes() {
    let shape = "%c = call i1 @coin(); %s = select {|nsz} i1 %c, half %x, half {0.0|-0.0|0xH7C00|0xHFC00|0xH7E00}; \
         %r = {fneg half %s|call half @llvm.fabs.f16(half %s)|call half @llvm.copysign.f16(half %s, half %x)}";
    for never in ["pinf", "nan ninf", "zero", "nzero inf", "nan norm sub pzero"] {
        check("demanded-classes", &format!("nofpclass({never}) half"), &[shape]);
    }
}

#[test]
fn facts_from_branches() {
    check(
        "region-facts",
        "i1",
        &[
            "%s = SIGN; %c = fcmp {olt|uge|oeq|nnan une} half %s, BOUND; br i1 %c, label %yes, label %no; \
         no:; %n = fcmp {ord|oeq} half %x, 0.0; ret i1 %n; yes:; %r = fcmp {olt|une} half %x, 0.0",
            "%i = bitcast half %x to i16; %c = icmp {slt|eq|ult} i16 %i, {0|31744}; br i1 %c, label %yes, label %no; \
         no:; %n = fcmp olt half %x, 0.0; ret i1 %n; yes:; %r = call i1 @llvm.is.fpclass.f16(half %x, i32 {3|60|960})",
        ],
    );
}
