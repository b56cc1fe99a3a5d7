//! `--apply`, `compare --apply --then`, and the rules about memory that are applied in the same way.

use std::fs;

use serde_json::Value;

use crate::inspect::named;
use crate::support::{Outcome, opt, optimize, run, tool};

/// Runs the tool with the path of a file of `rules` after `arguments`.
fn with_file(arguments: &[&str], rules: &str, ir: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my.rules");
    fs::write(&path, format!("format 2\n{rules}\n")).unwrap();
    run(tool().args(arguments).arg(path), ir)
}

fn applied(rules: &str, ir: &str) -> String {
    let output = with_file(&["--apply"], rules, ir).success();
    opt(&output, "verify");
    output
}

fn reprinted(ir: &str) -> String {
    optimize(ir, &["--passes", "none"])
}

#[test]
fn each_match_is_rewritten_and_all_else_stays() {
    let module = |operation: &str| {
        format!(
            "define i8 @f(i8 %x, i8 %y) {{
            entry:
              %constant = add i8 1, 2
              %unused = xor i8 %x, %x
              %twin = sub i8 %x, %y
              %again = sub i8 %x, %y
              %first = {operation} i8 %twin, %again
              br i1 true, label %taken, label %cut
            cut:
              %second = {operation} i8 %x, %constant
              br label %taken
            taken:
              %phi = phi i8 [ %first, %entry ], [ %second, %cut ]
              ret i8 %phi
            lost:
              %third = {operation} i8 %third, %y
              ret i8 %third
            }}"
        )
    };
    let rule = "rule drop-flag: (mul nsw x y) => (mul x y)";
    assert_eq!(applied(rule, &module("mul nsw")), reprinted(&module("mul")));
    assert_eq!(applied(rule, &module("mul nuw")), reprinted(&module("mul nuw")));
}

#[test]
fn a_rule_is_applied_whatever_it_costs_and_only_once() {
    let function = |body: &str| format!("define i8 @f(i8 %x) {{\n{body}\nret i8 %r\n}}");
    let output = applied("rule grow: (xor x C) => (xor (xor x {~C}) -1)", &function("%r = xor i8 %x, 1"));
    assert_eq!(output, reprinted(&function("%1 = xor i8 %x, -2\n%r = xor i8 %1, -1")));
}

#[test]
fn a_guard_sees_the_branches_above_a_match() {
    let module = |then: &str| {
        format!(
            "define i8 @f(i8 %x) {{
              %c = icmp ult i8 %x, 16
              br i1 %c, label %small, label %large
            small:
              %a = {then} i8 %x, 3
              ret i8 %a
            large:
              %b = sdiv i8 %x, 3
              ret i8 %b
            }}"
        )
    };
    let rule = "rule unsigned: (sdiv x C) => (udiv x C) if x >=s 0 and C >s 0";
    assert_eq!(applied(rule, &module("sdiv")), reprinted(&module("udiv")));
}

/// The optimizer may give each `%v` a value that is not negative. Here it stays as it is, and may be negative.
#[test]
fn a_guard_has_to_hold_for_each_value_that_an_instruction_may_choose() {
    let rule = "rule unsigned: (sext:W x) => (zext:W nneg x) if x >=s 0";
    let fires = |body: &str| {
        let head = "define i64 @f(i32 %x, i32 %y, i32 noundef %n, float %f) {\nentry:";
        applied(rule, &format!("{head}\n{body}\n%r = sext i32 %v to i64\nret i64 %r\n}}")).contains("zext")
    };
    let masked = |x| format!("%m = and i32 {x}, %y\n%c = icmp ugt i32 %m, {x}\n%v = sext i1 %c to i32");
    let below = |value| {
        format!(
            "%small = icmp ult i32 {value}, 9\nbr i1 %small, label %then, label %else\nelse:\nret i64 0\nthen:"
        )
    };
    let zero = |name| {
        format!(
            "%{name}.sum = fadd nsz float %f, %f\nstore volatile float %{name}.sum, ptr null\n%{name} = bitcast float %{name}.sum to i32"
        )
    };
    for body in [
        &masked("%x"),
        "br label %next\nnext:\n%u = phi i32 [ undef, %entry ]\n%w = xor i32 %u, 1\n%v = xor i32 %w, 2",
        "%nan = fdiv float 0.0, 0.0\n%w = bitcast float %nan to i32\n%v = xor i32 %w, 2",
        "%zero = fadd nsz float 0.0, 0.0\n%w = bitcast float %zero to i32\n%v = xor i32 %w, 2",
        &format!("%w = freeze i32 %x\n%v = freeze i32 %x\n{}", below("%w")),
        &format!("{}\n{}\n{}", zero("w"), zero("v"), below("%w")),
    ] {
        assert!(!fires(body), "{body}");
    }
    assert!(fires(&masked("%n").replace("%y", "7")));
    assert!(fires(&format!("%v = freeze i32 %x\n{}", below("%v"))));
    assert!(fires(&format!("%v = add i32 %x, %y\n{}\n%again = icmp ult i32 %v, 20", below("%v"))));
}

#[test]
fn what_cannot_be_applied_is_refused() {
    let rule = "rule same: (join x x) => x";
    assert!(with_file(&["--no-rule-check", "--apply"], rule, "").failure(1).contains("cannot apply `same`"));
    with_file(&["--passes", "none", "--apply"], "", "").failure(2);
}

#[test]
fn then_tells_what_a_rule_enables_and_breaks() {
    let rules = "rule expose: (ctpop (bitreverse x)) => (ctpop x)
        rule hide: (sub x y) => (sub x (freeze y))
        rule spell: (xor x -1) => (add (mul x -1) -1)";
    let ir = "
        define i8 @enables(i8 %x) {
          %a = call i8 @llvm.bitreverse.i8(i8 %x)
          %b = call i8 @llvm.ctpop.i8(i8 %a)
          %c = call i8 @llvm.ctpop.i8(i8 %x)
          %r = xor i8 %b, %c
          ret i8 %r
        }
        define i8 @breaks(i8 %x, i8 %y) {
          %a = sub i8 %x, %y
          %r = add i8 %a, %y
          ret i8 %r
        }
        define i8 @untouched(i8 %x) {
          %r = add i8 %x, 0
          ret i8 %r
        }";
    let arguments = ["compare", "/dev/stdin", "--then=early-cse,instsimplify", "--json=-", "--apply"];
    let report: Value = serde_json::from_str(&with_file(&arguments, rules, ir).success()).unwrap();
    assert_eq!(report["functions"].as_array().unwrap().len(), 2);
    for (function, rule, instructions) in [("enables", "expose", [5, 1]), ("breaks", "hide", [1, 4])] {
        let change = named(&report["functions"], function);
        assert_eq!([&change["effect"], &change["rules"][0]], [function, rule]);
        assert_eq!(["baseline", "changed"].map(|side| change["instructions"][side].clone()), instructions);
    }
    let provenance = &report["provenance"];
    assert!(provenance["command"].as_str().unwrap().starts_with("eqsat-opt compare /dev/stdin --then"));
    assert!(provenance["files"][0]["text"].as_str().unwrap().contains(rules));
    assert!(provenance["versions"][1].as_str().unwrap().contains("LLVM version"));

    let arguments = ["compare", "/dev/stdin", "--then=no-such-pass", "--apply"];
    assert!(with_file(&arguments, rules, ir).failure(1).contains("opt does not take the passes"));
}

const MEMORY_RULES: &str = "
rule merge-stores:
  (store (trunc:8 (lshr x:scalar(16) 8)) (ptradd p 1) (store (trunc:8 x) p m)) => (store x p m) if not big_endian
rule narrow-store:
  (store (or (and (load:scalar(16) p m) -256) (zext y:scalar(8))) p m) => (store y p m) if not big_endian
rule choose-load:
  (select c:scalar(1) (load:scalar(32) p m) (load q m)) => (load (select c p q) m) if noundef(c)";

#[test]
fn rules_merge_stores_narrow_one_and_choose_between_loads() {
    let merged = "%low = trunc i16 %x to i8\nstore i8 %low, ptr %p\nBETWEEN\n%s = lshr i16 %x, 8
        %high = trunc i16 %s to i8\n%next = getelementptr i8, ptr %p, i64 1\nstore i8 %high, ptr %next";
    let narrowed = "%old = load i16, ptr %p\nBETWEEN\n%a = and i16 %old, -256\n%b = zext i8 %y to i16
        %new = or i16 %a, %b\nstore i16 %new, ptr %p";
    let chosen = "%a = load i32, ptr %p\nBETWEEN\n%b = load i32, ptr %q, align 1
        %r = select i1 %c, i32 %a, i32 %b\ncall void @use(i32 %r)";
    for (body, wanted) in [
        (merged, "store i16 %x, ptr %p, align 1"),
        (narrowed, "store i8 %y, ptr %p"),
        (chosen, "select i1 %c, ptr %p, ptr %q"),
    ] {
        let module = |between| {
            format!(
                "target datalayout = \"e\"\ndeclare void @use(i32)
                define void @f(ptr %p, ptr %q, i16 %x, i8 %y, i1 noundef %c) {{\n{}\nret void\n}}",
                body.replace("BETWEEN", between)
            )
        };
        for flag in [&["--apply"][..], &["--cost", "size", "--rules"]] {
            let output = with_file(flag, MEMORY_RULES, &module("")).success();
            assert!(opt(&output, "verify").contains(wanted), "{flag:?}: {output}");
            let output = with_file(flag, MEMORY_RULES, &module("call void @use(i32 0)")).success();
            assert!(!output.contains(wanted), "{flag:?}: {output}");
        }
    }
}
