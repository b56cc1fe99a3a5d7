//! What the printer does for the passes, apart from any pass.

use super::{PrintedFunction, Printer};
use crate::ir::{Function, Symbol};
use crate::source::Source;
use crate::text::Program;

/// Prints `text`, whose one function is changed first.
fn reprint(text: &str, change: impl Fn(&mut Function), raised_alignments: Vec<(Symbol, u64)>) -> String {
    let source = Source::new("in.ll", text);
    let program = Program::read(&source).unwrap();
    let mut function = program.function(0).unwrap();
    change(&mut function);
    let printed = Printer { module: program.module(), llvm_version: 22 }.of(&function).function();
    program.print(vec![PrintedFunction { raised_alignments, ..printed }])
}

#[test]
fn equal_names_are_told_apart_without_taking_a_later_one() {
    let text = |names: [&str; 4]| {
        let body = names.map(|name| format!("  %{name} = alloca i8\n")).concat();
        format!("define void @f(i8 %x, i8 %\"y z\") {{\n{body}  ret void\n}}\n")
    };
    let rename = |function: &mut Function| {
        let names = ["x", "x", "\"y z\""].map(Symbol::new);
        function.insts.keys().zip(names).for_each(|(inst, name)| function[inst].name = Some(name));
    };
    assert_eq!(
        reprint(&text(["a", "b", "c", "x.1"]), rename, Vec::new()),
        text(["x.2", "x.3", "\"y z.4\"", "x.1"])
    );
}

#[test]
fn alignments_are_raised_and_never_lowered() {
    let text = |a: &str, b: &str, c: &str, d: &str| {
        format!(
            "@a = constant i8 0, align {a}\n@b = constant i8 0, align {b}\n@c = constant i8 0{c}, !n !{{}}\n\
             @d = constant i32 0{d}\ndefine void @f() {{\n  ret void\n}}\n"
        )
    };
    let raised =
        [("a", 8), ("a", 4), ("b", 2), ("c", 4), ("d", 2)].map(|(name, bytes)| (Symbol::new(name), bytes));
    assert_eq!(
        reprint(&text("1", "16", "", ""), |_| {}, raised.into()),
        text("8", "16", ", align 4", ", align 4")
    );
}
