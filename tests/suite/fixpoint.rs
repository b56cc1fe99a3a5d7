//! The fixpoint schedule, extraction from the graphs that it makes, and what reports say of either schedule.

use std::fmt::Write as _;
use std::fs;

use serde_json::json;

use crate::inspect::assert_says;
use crate::saturation::function_statistics;
use crate::support::{optimize, run, tool};
use crate::tangles::tangle;

pub const AXIOMS: [&str; 5] = ["--cost", "size", "--no-default-rules", "--rules", "examples/algebra.rules"];
const FIXPOINT: [&str; 2] = ["--schedule", "fixpoint"];

/// Calls `check` with the arguments that put just `rules` in force.
pub fn with_rules<T>(rules: &str, check: impl FnOnce(&[&str]) -> T) -> T {
    let file = tempfile::Builder::new().suffix(".rules").tempfile().unwrap();
    fs::write(&file, rules).unwrap();
    check(&["--cost", "size", "--no-default-rules", "--rules", file.path().to_str().unwrap()])
}

/// A function of four `i32` with `attributes`. The statements of `body` are separated by `;`, and the last is `%r`.
pub fn function(name: &str, attributes: &str, body: &str) -> String {
    let parameters = ["a", "b", "c", "d"].map(|name| format!("i32 {attributes} %{name}")).join(", ");
    format!("define i32 @{name}({parameters}) {{\n  {}\n  ret i32 %r\n}}\n", body.replace("; ", "\n  "))
}

fn lengths(module: &str) -> Vec<usize> {
    module.split("define ").skip(1).map(|function| function.matches(" = ").count()).collect()
}

#[test]
fn tangles_come_apart_and_more_nodes_do_no_harm() {
    let (mut shorts, mut longs) = (String::new(), String::new());
    for seed in 0..24 {
        let [short, long] =
            tangle(seed).map(|expression| expression.function(&format!("f{seed}"), "noundef"));
        _ = (write!(shorts, "{short}"), write!(longs, "{long}"));
    }
    let left =
        |nodes| lengths(&optimize(&longs, &[&AXIOMS[..], &FIXPOINT, &["--base-nodes", nodes]].concat()));
    let (few, many, known) = (left("1200"), left("4000"), lengths(&shorts));
    assert!(lengths(&longs).iter().sum::<usize>() > 2 * known.iter().sum::<usize>());
    assert!(many.iter().zip(&few).all(|(many, few)| many <= few), "{many:?} against {few:?}");
    assert!(many.iter().zip(&known).all(|(many, known)| many <= known), "{many:?} against {known:?}");
}

#[test]
fn a_rule_does_not_keep_its_inverse_from_working() {
    let input = function(
        "f",
        "noundef",
        "%t = xor i32 %c, %d; %x = mul i32 %a, %t; %y = mul i32 %t, %b; %r = add i32 %x, %y",
    );
    for schedule in ["eager", "fixpoint"] {
        assert_eq!(lengths(&optimize(&input, &[&AXIOMS[..], &["--schedule", schedule]].concat())), [3]);
    }
}

#[test]
fn extraction_finds_horners_form() {
    let body = "%dd = mul i32 %d, %d; %ddd = mul i32 %dd, %d; %x = mul i32 %a, %ddd; %y = mul i32 %b, %dd; \
                %z = mul i32 %c, %d; %s = add i32 %x, %y; %r = add i32 %s, %z";
    let rules = "rule regroup: (mul a (mul b c)) == (mul (mul a b) c)\nrule factor: (add (mul a b) (mul a c)) => (mul a (add b c))";
    for (attributes, schedule) in
        [("", "eager"), ("", "fixpoint"), ("noundef", "eager"), ("noundef", "fixpoint")]
    {
        let output = with_rules(rules, |rules| {
            optimize(&function("f", attributes, body), &[rules, &["--schedule", schedule]].concat())
        });
        assert_eq!(lengths(&output), [5], "{schedule}: {output}");
    }
}

/// `%x` gets the node `and a b` only from `%y`, which comes after the one eager visit to `%r`.
const LATE_RULES: &str = "rule meet: (umin a b) == (smin a b)\nrule wanted: (xor (umin a b) c) => c";
const LATE: &str = "%x = smin; %r = xor i32 %x, %c; %y = umin";

fn late_match() -> String {
    let call = |name| format!("call i32 @llvm.{name}.i32(i32 %a, i32 %b)");
    function("f", "", &LATE.replace("smin", &call("smin")).replace("umin", &call("umin")))
}

#[test]
fn a_match_that_appears_late_is_found_and_the_eager_schedule_says_that_it_missed_it() {
    with_rules(LATE_RULES, |rules| {
        let eager = &[rules, &["--no-rule-check", "--rounds", "1"]].concat()[..];
        let fixpoint = &[eager, &FIXPOINT].concat()[..];
        assert_eq!(lengths(&optimize(&late_match(), eager)), [2]);
        assert_eq!(lengths(&optimize(&late_match(), fixpoint)), [0]);

        let stopped = &function_statistics(&late_match(), eager)[0];
        assert_eq!(
            [&stopped["saturated"], &stopped["limits"]],
            [&json!(false), &json!(["rounds", "schedule"])]
        );
        let saturated = &function_statistics(&late_match(), fixpoint)[0];
        assert_eq!(saturated["saturated"], true);
        assert!(saturated["iterations"][0].as_array().unwrap().len() > 1, "{saturated}");
        let why = run(tool().args(eager).args(["--why-not", "wanted"]), late_match()).failure(0);
        assert_says(&why, "the match came too late");
    });
}

#[test]
fn facts_reach_the_users_of_a_class() {
    // Only the union with the later `and` bounds `%x`, and so the shift of it.
    let input = function(
        "f",
        "",
        "%x = mul i32 %a, %b; %r = lshr i32 %x, 8; %s = add i32 %a, %b; %y = and i32 %s, 255",
    );
    let rules = "rule pretend: (and (add a b) 255) == (mul a b)";
    let output = with_rules(rules, |rules| {
        let rules = [&["--no-rule-check", "--rounds", "1"], &rules[..2], &rules[3..]].concat();
        ["eager", "fixpoint"]
            .map(|schedule| optimize(&input, &[&rules[..], &["--schedule", schedule]].concat()))
    });
    assert!(!output[0].contains("ret i32 0") && output[1].contains("ret i32 0"), "{output:?}");
}

#[test]
fn each_bound_is_reported_by_its_name() {
    let input = tangle(3)[1].function("f", "noundef");
    let limits = |input: &str, flags: &[&str]| function_statistics(input, flags)[0]["limits"].to_string();
    for (flag, name) in
        [("--alternatives", "alternatives"), ("--matches", "matches"), ("--rule-depth", "rule-depth")]
    {
        assert_says(&limits(&input, &[&AXIOMS[..], &[flag, "1"]].concat()), name);
    }
    let sum = function(
        "f",
        "",
        "%x = add i32 %a, %b; %y = add i32 %x, %c; %z = sub i32 %y, %a; %r = mul i32 %z, %x",
    );
    assert_says(&limits(&sum, &["--round-size", "2"]), "round-size");
    let mixed = function(
        "f",
        "",
        "%x = add i32 %a, %b; %y = xor i32 %x, %c; %z = sub i32 %y, %a; %w = and i32 %z, %b; %r = or i32 %w, %x",
    );
    assert_says(&limits(&mixed, &[]), "search");
    assert!(!limits(&mixed, &["--search-size", "10"]).contains("search"));
    assert_eq!(
        limits(
            &sum,
            &[&AXIOMS[..], &FIXPOINT, &["--base-nodes", "0", "--nodes-per-instruction", "0"]].concat()
        ),
        r#"["nodes"]"#
    );
}

#[test]
fn a_rule_that_never_ends_starves_no_other() {
    let rules = "rule runaway: (add x y) => (add (xor x y) (shl (and x y) 1)) if not_undef(x) and not_undef(y) and width(x) > 1\n\
                 rule count: (umax x C) => (umax x {C - 1}) if C > 0\nrule arrive: (umax x 0) => x";
    let input = function(
        "f",
        "noundef",
        "%s = add i32 %a, %b; %m = call i32 @llvm.umax.i32(i32 %c, i32 12); %r = mul i32 %s, %m",
    );
    let output = with_rules(rules, |rules| {
        optimize(&input, &[rules, &FIXPOINT, &["--no-rule-check", "--rounds", "1"]].concat())
    });
    assert_says(&output, "mul i32 %s, %c");
}

#[test]
fn a_value_that_is_loaded_later_is_not_given_to_an_earlier_user() {
    let input = "define void @f(i32 noundef %a, i32 noundef %b, ptr %p) {\n  %x = mul i32 %a, %b\n  store volatile i32 %x, ptr %p\n  \
                 %y = load volatile i32, ptr %p, !noundef !0\n  %s = add i32 %x, %y\n  %r = sub i32 %s, %y\n  store volatile i32 %r, ptr %p\n  ret void\n}\n!0 = !{}\n";
    for seed in 0..8 {
        let seed = seed.to_string();
        let flags = ["--extract", "random", "--seed", &seed, "--base-nodes", "200"];
        crate::support::opt(&optimize(input, &[&AXIOMS[..], &FIXPOINT, &flags].concat()), "verify");
    }
    assert_eq!(
        optimize(input, &[&AXIOMS[..], &FIXPOINT].concat()).matches("store volatile i32 %x").count(),
        2
    );
}

#[test]
fn assuming_noundef_lets_a_value_be_used_twice_and_the_output_says_so() {
    let input = function(
        "f",
        "",
        "%s = add i32 %b, %c; %p = mul i32 %a, %s; %q = mul i32 %a, %c; %r = sub i32 %p, %q",
    );
    let rules = "rule distribute: (mul a (add b c)) => (add (mul a b) (mul a c)) if not_undef(a)\nrule cancel: (sub (add x y) y) => x";
    let [plain, assumed] = with_rules(rules, |rules| {
        [rules, &[rules, &["--assume-noundef"]].concat()].map(|flags| optimize(&input, flags))
    });
    assert_eq!([lengths(&plain), lengths(&assumed)], [[4], [1]]);
    assert!(assumed.starts_with("; Optimized on the assumption") && plain.starts_with("define"));
}

#[test]
fn a_switch_is_not_narrowed_and_widened_without_end() {
    let input = "declare i8 @next()
define void @f(i8 %first) {
entry:
  %start = zext i8 %first to i32
  br label %loop
loop:
  %c = phi i32 [ %start, %entry ], [ %wide, %again ]
  switch i32 %c, label %done [ i32 255, label %again  i32 7, label %again ]
again:
  %byte = call i8 @next()
  %wide = zext i8 %byte to i32
  br label %loop
done:
  ret void
}";
    let statistics = &function_statistics(input, &FIXPOINT)[0];
    assert_eq!(statistics["saturated"], true);
    assert!(statistics["nodes"].as_u64().unwrap() < 50, "{statistics}");
}
