//! The integer rules that are written in Rust, on every function of some small shapes and on every input.

use rayon::prelude::*;

use super::interpret::Inputs;
use super::{Allowed, functions};
use crate::rules::NATIVE_RULES;
use crate::text::{Printer, Program};
use crate::{Extractor, Options, RuleSet, Source, optimize};

/// In a shape, `{a|b}` stands for each of its alternatives, and these names for theirs.
const LISTS: [(&str, &str); 5] = [
    ("CONSTANT", "{0|1|2|3|-4|-3|-2|-1}"),
    ("SHIFT", "{shl|lshr|ashr|shl nuw|lshr exact}"),
    ("BINARY", "{add|add nsw|sub|mul|and|or|or disjoint|xor|shl|shl nsw|lshr|ashr exact}"),
    ("ORDER", "{ult|ule|ugt|uge|slt|sle|sgt|sge}"),
    ("PREDICATE", "{eq|ne|ult|uge|sgt|sle}"),
];

/// Each of the two arguments is one of eight values, poison or `undef`.
const INPUTS: u64 = 10 * 10;

pub(super) fn expand(shape: &str) -> Vec<String> {
    let Some((head, rest)) = shape.split_once('{') else { return vec![shape.into()] };
    let (alternatives, tail) = rest.split_once('}').expect("a list is closed");
    let tails = expand(tail);
    alternatives
        .split('|')
        .flat_map(|one| tails.iter().map(move |tail| format!("{head}{one}{tail}")))
        .collect()
}

/// Checks every function of each shape with the rules named, and that the first of these changes some.
fn check(rules: &[&str], shapes: &[&str]) {
    let only = |names: &[&str], extractor| {
        let mut rules = RuleSet::default();
        rules.retain(|name| names.contains(&name));
        Options { rules, extractor, ..Options::default() }
    };
    assert!(rules.iter().all(|rule| NATIVE_RULES.iter().any(|native| native.0 == *rule)));
    for shape in shapes {
        let bodies =
            expand(&LISTS.iter().fold(shape.to_string(), |shape, (name, list)| shape.replace(name, list)));
        let define = |(index, body): (usize, &String)| {
            let body = body.replace("; ", "\n").replace("PAIR", "{ i3, i1 }");
            format!("define i3 @f{index}(i3 %x, i3 %y) {{\ne:\n{body}\nret i3 %r\n}}\n")
        };
        let source = Source::new("shapes", bodies.iter().enumerate().map(define).collect::<String>());
        let input = Program::read(&source).unwrap();
        let before = functions(&input);
        let outputs = [Extractor::Greedy, Extractor::Random].map(|extractor| {
            let text = optimize(&source, &only(rules, extractor)).unwrap();
            let is_needed = text != optimize(&source, &only(&rules[1..], extractor)).unwrap();
            (Source::new("optimized", text), is_needed)
        });
        assert!(outputs.iter().any(|output| output.1), "`{}` does nothing to {shape}", rules[0]);
        let programs = outputs.each_ref().map(|output| Program::read(&output.0).unwrap());
        before.par_iter().enumerate().for_each(|(index, old)| {
            let show = |function| {
                Printer { module: input.module(), llvm_version: 22 }.of(function).function().to_string()
            };
            let results = programs.each_ref().map(|program| program.function(index).unwrap());
            let changed: Vec<_> = results.iter().filter(|new| show(new) != show(old)).collect();
            let trials = (0..INPUTS).filter(|_| !changed.is_empty()).map(Inputs::Nth);
            let allowed = Allowed::on(trials, old, input.module());
            for new in changed {
                if let Some(violation) = allowed.violation(new, input.module()) {
                    panic!("{}\nbecame\n{}\n{violation}", show(old), show(new));
                }
            }
        });
    }
}

#[test]
fn known_bits() {
    check(
        &["known-bits"],
        &["%a = BINARY i3 %x, CONSTANT; %r = {and|or|lshr|udiv|urem} i3 %a, {1|3|-4|-2|undef|poison}"],
    );
}

#[test]
fn demanded_bits() {
    check(
        &["demanded-bits"],
        &[
            "%a = BINARY i3 %x, CONSTANT; %r = {and|or|mul|shl nuw|lshr exact|ashr} i3 %a, CONSTANT",
            "%a = {and|or|shl} i3 %x, {1|2|-4|-2}; %b = {add nuw|sub|mul|and|or|xor|shl|lshr} i3 {%a, %y|%y, %a|0, %a}; %r = and i3 %b, {1|2|3|-4}",
            "%a = SHIFT i3 %x, {1|2}; %b = SHIFT i3 %a, {1|2}; %r = {and|or} i3 %b, CONSTANT",
            "%a = {and|or|xor} i3 %x, {1|3|-2|-4}; %c = icmp ORDER i3 %a, CONSTANT; %r = zext i1 %c to i3",
            "%a = {and|or|xor} i3 %x, CONSTANT; %t = trunc {|nuw|nsw} i3 %a to i2; %w = {zext|sext} i2 %t to i3; %r = and i3 %w, {1|2|-4|-1}",
            "%a = {and|or} i3 %x, CONSTANT; %r = call i3 @llvm.fshl.i3(i3 {%a, i3 %y|%y, i3 %a}, i3 {0|1|2|-4})",
        ],
    );
}

#[test]
fn region_facts() {
    check(
        &["region-facts"],
        &[
            "%a = {add|and|or|xor|shl|lshr|ashr} i3 %x, {1|2|-3}; %c = icmp PREDICATE i3 %a, {0|2|-3}; br i1 %c, label %t, label %f; \
             f:; ret i3 0; t:; %d = icmp {eq|ult|sgt} i3 %x, {0|2|-2}; %r = zext i1 %d to i3",
            "%c = icmp PREDICATE i3 %x, %y; br i1 %c, label {%t, label %f|%f, label %t}; \
             f:; ret i3 0; t:; %d = icmp ORDER i3 {%x, %y|%y, %x}; %r = zext i1 %d to i3",
            "%a = icmp ult i3 %x, 2; %b = icmp sgt i3 %y, 0; %c = {and i1 %a, %b|or i1 %a, %b|select i1 %a, i1 %b, i1 false|select i1 %a, i1 true, i1 %b}; \
             br i1 %c, label {%t, label %f|%f, label %t}; f:; ret i3 0; t:; %r = {lshr|and} i3 {%x|%y}, {2|-4}",
        ],
    );
}

#[test]
fn needless_freeze() {
    check(
        &["needless-freeze"],
        &[
            "%f = freeze i3 %x; %a = BINARY i3 %f, {1|3|%f|%y|undef}; %g = freeze i3 %a; %r = {sub|add} i3 %g, %g",
        ],
    );
}

#[test]
fn overflow_fields() {
    check(
        &["overflow-fields", "known-bits"],
        &[
            "%a = {and|or} i3 %x, {1|-4|-1}; %p = call PAIR @llvm.{u|s}{add|sub|mul}.with.overflow.i3(i3 %a, i3 {%y|1|-1}); \
           %v = extractvalue PAIR %p, 0; %o = extractvalue PAIR %p, 1; %r = select i1 %o, i3 %y, i3 %v",
        ],
    );
}

#[test]
fn branch_operands() {
    check(
        &["branch-operands"],
        &[
            "%a = {add|add nuw|sub|xor} i3 {%x, 3|2, %x|%x, -1}; switch i3 %a, label %t [i3 {0|1|-1}, label %f i3 -3, label %f]; f:; ret i3 %y; t:; %r = add i3 1, 1",
            "%n = trunc {|nuw|nsw} i3 %x to i2; %a = {zext|sext} i2 %n to i3; switch i3 %a, label %t [i3 CONSTANT, label %f]; f:; ret i3 %y; t:; %r = add i3 1, 1",
        ],
    );
}

/// Two sides that meet in `%p`.
fn diamond(left: &str, right: &str, join: &str) -> String {
    format!(
        "%c = icmp slt i3 %y, 0; br i1 %c, label %t, label %f; t:; {left}; br label %j; f:; {right}; br label %j; j:; {join}"
    )
}

#[test]
fn phi_twins() {
    let merge = |ty| format!("%p = phi {ty} [%a, %t], [%b, %f]");
    let narrowed = format!(
        "{}; %n = trunc {{|nuw|nsw}} i3 %p to i2; %r = {{zext|sext|zext nneg}} i2 %n to i3",
        merge("i3")
    );
    let around_loop = "br label %l; l:; %p = phi i3 [%x, %e], [%q, %l]; %i = phi i2 [0, %e], [%k, %l]; %q = BINARY i3 %p, {1|%y}; \
        %k = add i2 %i, 1; %c = icmp eq i2 %k, 2; br i1 %c, label %j, label %l; j:; %n = trunc i3 %p to i2; %r = zext i2 %n to i3";
    check(
        &["phi-casts", "cast-back"],
        &[
            &diamond("%a = {and|ashr|add nuw} i3 %x, 1", "%b = or i3 {1|undef|poison|%y}, 0", &narrowed),
            around_loop,
        ],
    );
    let folded = diamond(
        "%a = or i3 {1|-2|undef}, 0",
        "%b = or i3 {2|%x}, 0",
        &format!("{}; %r = BINARY i3 %p, {{1|2}}", merge("i3")),
    );
    let shared = diamond(
        "%a = BINARY i3 %x, {1|%y}",
        "%b = BINARY i3 %y, {1|%y}",
        &format!("{}; %r = or i3 %p, 0", merge("i3")),
    );
    check(&["phi-operations", "demanded-bits"], &[&folded, &shared]);
}
