//! `equal` and `--explain`. A checker that shares nothing with the optimizer replays what they print.

use std::collections::{BTreeMap, BTreeSet};

use crate::fixpoint::{AXIOMS, function, with_rules};
use crate::inspect::assert_says;
use crate::support::{Outcome, run, tool};
use crate::tangles::tangle;

/// The axioms of `examples/algebra.rules`, in prefix form. `OP` is any operation, and `DUAL` the other of `and` and `or`.
const RULES: [(&str, &str, &str); 16] = [
    ("associate", "OP OP a b c", "OP a OP b c"),
    ("distribute", "mul a add b c", "add mul a b mul a c"),
    ("factor", "add mul a b mul a c", "mul a add b c"),
    ("sub-to-add", "sub a b", "add a mul b -1"),
    ("add-to-sub", "add a mul b -1", "sub a b"),
    ("cancel", "sub a a", "0"),
    ("add-zero", "add a 0", "a"),
    ("mul-one", "mul a 1", "a"),
    ("mul-zero", "mul a 0", "0"),
    ("not-not", "xor xor a -1 -1", "a"),
    ("split-not", "xor OP a b -1", "DUAL xor a -1 xor b -1"),
    ("join-not", "DUAL xor a -1 xor b -1", "xor OP a b -1"),
    ("or-to-sum", "or a b", "sub add a b and a b"),
    ("xor-to-sum", "xor a b", "sub or a b and a b"),
    ("sum-to-or", "sub add a b and a b", "or a b"),
    ("sum-to-xor", "sub or a b and a b", "xor a b"),
];

type Bindings = BTreeMap<String, String>;

#[derive(Default)]
struct Replay {
    definitions: BTreeMap<String, [String; 3]>,
    /// The two ends of each chain that has been checked.
    joined: BTreeSet<(String, String)>,
    steps: usize,
}

impl Replay {
    /// Checks the steps at the start of `lines` that have `depth`, and returns the value at which they end.
    fn chain(&mut self, mut value: String, depth: usize, lines: &mut &[&str]) -> Result<String, String> {
        while let Some(line) = Self::next_at(depth, lines) {
            let Some((rule, result)) = line.strip_prefix("by ").and_then(|step| step.split_once(": ")) else {
                self.aside(line, depth, lines)?;
                continue;
            };
            while let Some(below) = Self::next_at(depth + 2, lines) {
                self.aside(below, depth + 2, lines)?;
            }
            let result = name(result);
            let (from, to) = if rule.ends_with("backwards") { (&result, &value) } else { (&value, &result) };
            if !self.is_instance(rule.trim_end_matches(", backwards"), from, to) {
                return Err(format!("`{line}` does not follow from {value}"));
            }
            (value, self.steps) = (result, self.steps + 1);
        }
        Ok(value)
    }

    /// A premise or a definition with its steps, or the facts of a guard.
    fn aside(&mut self, line: &str, depth: usize, lines: &mut &[&str]) -> Result<(), String> {
        match line.strip_prefix("seeing ").or(line.strip_prefix("where ")) {
            Some(start) => {
                let end = self.chain(name(start), depth + 2, lines)?;
                self.joined.extend([(name(start), end.clone()), (end, name(start))]);
            }
            None => while Self::next_at(depth + 2, lines).is_some() {},
        }
        Ok(())
    }

    fn next_at<'a>(depth: usize, lines: &mut &[&'a str]) -> Option<&'a str> {
        let line = lines.first().filter(|line| line.len() - line.trim_start().len() == depth)?.trim_start();
        *lines = &lines[1..];
        Some(line)
    }

    fn is_instance(&self, rule: &str, from: &str, to: &str) -> bool {
        let Some([op, left, right]) = self.definitions.get(from) else { return false };
        if rule == "fold-constants" {
            return [left, right]
                .iter()
                .all(|operand| self.equals(operand).iter().any(|value| value.parse::<i32>().is_ok()));
        }
        let member = rule.rsplit('-').next().unwrap();
        let spelled = |side: &str| {
            side.replace("OP", member).replace("DUAL", if member == "or" { "and" } else { "or" })
        };
        let (pattern, replacement) =
            match RULES.iter().find(|known| known.0 == rule || format!("{}-{member}", known.0) == rule) {
                Some((_, pattern, replacement)) => (spelled(pattern), spelled(replacement)),
                None if rule == "congruence" => (format!("{op} a b"), format!("{op} a b")),
                None => return false,
            };
        let [pattern, replacement] = [&pattern, &replacement].map(|side| side.split(' ').collect::<Vec<_>>());
        self.matches(&pattern, from, Bindings::new())
            .into_iter()
            .any(|bound| !self.matches(&replacement, to, bound).is_empty())
    }

    /// `value`, and the other end of each chain that it is an end of.
    fn equals(&self, value: &str) -> Vec<String> {
        let others = self.joined.iter().filter(|pair| pair.0 == value).map(|pair| pair.1.clone());
        others.chain([value.into()]).collect()
    }

    /// Each way in which the term at the start of `words` matches `value`.
    fn matches(&self, words: &[&str], value: &str, mut bound: Bindings) -> Vec<Bindings> {
        if length(words) == 1 {
            let wanted = if words[0].parse::<i32>().is_ok() {
                words[0]
            } else {
                bound.entry(words[0].into()).or_insert(value.into())
            };
            let agrees = wanted == value || self.equals(wanted).iter().any(|equal| equal == value);
            return Vec::from_iter(agrees.then_some(bound));
        }
        let operands = [&words[1..], &words[1 + length(&words[1..])..]];
        let at = |words: &[&str], value: &str, bound: Bindings| -> Vec<Bindings> {
            self.equals(value).iter().flat_map(|value| self.matches(words, value, bound.clone())).collect()
        };
        // An operation on constants is computed as it is built.
        let is_computed = value.parse::<i32>().is_ok()
            && words[1..length(words)]
                .iter()
                .all(|word| bound.get(*word).map_or(*word, String::as_str).parse::<i32>().is_ok());
        let Some([op, left, right]) = self.definitions.get(value).filter(|known| known[0] == words[0]) else {
            return Vec::from_iter(is_computed.then_some(bound));
        };
        let orders = [Some([left, right]), (op != "sub").then_some([right, left])];
        let both = |[first, second]: [&String; 2]| {
            at(operands[0], first, bound.clone())
                .into_iter()
                .flat_map(|bound| at(operands[1], second, bound))
                .collect::<Vec<_>>()
        };
        orders.into_iter().flatten().flat_map(both).collect()
    }
}

/// The number of words of the first term.
fn length(words: &[&str]) -> usize {
    if !["add", "sub", "mul", "and", "or", "xor"].contains(&words[0]) {
        return 1;
    }
    let first = 1 + length(&words[1..]);
    first + length(&words[first..])
}

fn name(text: &str) -> String {
    text.trim_start_matches("i32 ").split(' ').next().unwrap().into()
}

/// Replays the report of `equal` on `src`. Returns the number of steps, and the expression at which they end.
fn replay(src: &str, report: &str) -> Result<(usize, String), String> {
    let mut replay = Replay::default();
    for line in src.lines().chain(report.lines()) {
        if let [.., value, "=", op, "i32", left, right] = line.split(' ').collect::<Vec<_>>()[..] {
            replay
                .definitions
                .insert(value.into(), [op, left.trim_end_matches(','), right].map(String::from));
        }
    }
    let lines: Vec<_> = report.lines().collect();
    let rest = &mut &lines[2..];
    let end = replay.chain(name(lines[1].trim_start()), 4, rest)?;
    rest.first().map_or(Ok((replay.steps, spelled_out(&replay.definitions, &end))), |line| {
        Err(format!("`{line}` is out of place"))
    })
}

/// With the operands of commutative operations in order.
fn spelled_out(definitions: &BTreeMap<String, [String; 3]>, value: &str) -> String {
    let Some([op, left, right]) = definitions.get(value) else { return value.into() };
    let mut operands = [left, right].map(|operand| spelled_out(definitions, operand));
    if op != "sub" {
        operands.sort();
    }
    format!("({op} {} {})", operands[0], operands[1])
}

fn equal(src: &str, tgt: &str, arguments: &[&str]) -> Outcome {
    run(tool().args(["equal", "-"]).args(arguments), format!("{src}{tgt}"))
}

/// The expression that a function returns.
fn returned(function: &str) -> String {
    let value = function.lines().find_map(|line| line.strip_prefix("  ret i32 ")).unwrap();
    replay(function, &format!("\n  {value}")).unwrap().1
}

#[test]
fn every_step_from_a_tangle_to_its_short_form_replays() {
    let mut steps = 0;
    for seed in 0..24 {
        let [tgt, src] = tangle(seed);
        let (src, tgt) = (src.function("src", "noundef"), tgt.function("tgt", "noundef"));
        let outcome = equal(&src, &tgt, &[&AXIOMS[..], &["--base-nodes", "1500"]].concat());
        if outcome.status == Some(3) {
            continue;
        }
        let report = outcome.success();
        let (count, end) = replay(&src, &report).unwrap_or_else(|fault| panic!("{fault}\n{src}{report}"));
        assert_eq!(end, returned(&tgt), "{src}{report}");
        steps += count;
    }
    assert!(steps > 60, "only {steps} steps were replayed");
}

const FORWARDS: &str = "%x = add i32 %a, %b; %y = add i32 %x, %c; %r = add i32 %y, %d";
const BACKWARDS: &str = "%u = add i32 %d, %b; %v = add i32 %u, %c; %r = add i32 %v, %a";

#[test]
fn the_replay_notices_a_missing_or_wrong_step() {
    let src = function("src", "", FORWARDS);
    let report = equal(&src, &function("tgt", "", BACKWARDS), &AXIOMS).success();
    let wanted = replay(&src, &report).unwrap();
    assert!(replay(&src, &report.replacen("associate-add", "distribute", 1)).is_err());
    let without_premises: Vec<_> = report.lines().filter(|line| !line.starts_with("        ")).collect();
    assert_ne!(replay(&src, &without_premises.join("\n")), Ok(wanted));
}

#[test]
fn explain_gives_the_steps_by_which_two_sums_are_one() {
    let body =
        format!("{}; {}; %r = mul i32 %p, %q", FORWARDS.replace("%r", "%p"), BACKWARDS.replace("%r", "%q"));
    let input = function("f", "", &body);
    let told = run(tool().args(AXIOMS).args(["--explain", "--rounds", "1"]), &input).failure(0);
    let change =
        told.split("\n  %").find(|change| change.starts_with("q = ")).unwrap_or_else(|| panic!("{told}"));
    let (steps, _) = replay(&format!("{input}{told}"), &format!("\n  %{change}"))
        .unwrap_or_else(|fault| panic!("{fault}\n{told}"));
    assert!(steps >= 2 && change.contains("associate-add"), "{told}");
}

#[test]
fn a_guard_is_shown_with_the_branch_that_made_it_hold() {
    let input = "define i32 @f(i32 %x) {\n  %small = icmp ult i32 %x, 200\n  br i1 %small, label %then, label %else\n\
                 then:\n  %r = and i32 %x, 255\n  ret i32 %r\nelse:\n  ret i32 0\n}\n";
    let told = with_rules("rule drop-mask: (and x 255) => x if x <= 255", |rules| {
        run(tool().args(&rules[3..]).args(["--explain", "--disable", "and-*"]), input).failure(0)
    });
    assert_says(&told, "since ");
    assert_says(
        &told,
        "on the edge to %then of `br i1 %small, label %then, label %else`, where `%small = icmp ult i32 %x, 200`",
    );
}

#[test]
fn equal_says_why_it_found_no_way() {
    let [sum, other] = [("src", "%r = add i32 %a, %b"), ("tgt", "%r = add i32 %a, %c")]
        .map(|(name, body)| function(name, "", body));
    let no_way = |src: &str, tgt: &str, arguments: &[&str]| {
        let outcome = equal(src, tgt, arguments);
        assert_eq!(outcome.status, Some(3), "{outcome:?}");
        outcome.stdout
    };
    assert_says(&no_way(&sum, &other, &AXIOMS), "saturated");
    let tangled = tangle(3)[1].function("src", "noundef");
    assert_says(
        &no_way(&tangled, &other, &[&AXIOMS[..], &["--base-nodes", "50"]].concat()),
        "raise --base-nodes",
    );
    // The target would be poison more often.
    let flagged = function("tgt", "", "%r = add nsw i32 %a, %b");
    no_way(&sum, &flagged, &[]);
    equal(&flagged.replace("tgt", "src"), &sum.replace("src", "tgt"), &[]).success();
    let cancelled = function("tgt", "", "%z = sub i32 %c, %c; %s = add i32 %a, %b; %r = add i32 %s, %z");
    assert_says(&no_way(&sum, &cancelled, &AXIOMS), "in that direction only");
    assert_says(&equal(&sum, "", &[]).failure(1), "no `@tgt`");
    assert_says(
        &equal(&function("src", "", "%r = load i32, ptr null"), &other, &[]).failure(1),
        "is no expression",
    );
}

#[test]
fn a_predicate_that_differs_is_named_before_an_operand() {
    let folder = tempfile::tempdir().unwrap();
    let rules = folder.path().join("my.rules");
    std::fs::write(&rules, "rule r: (zext (icmp ult (or x C1) C2)) => 0 if C2 <= C1").unwrap();
    for predicate in ["ugt", "eq"] {
        let module = format!(
            "define i8 @f(i8 %x) {{\n%a = or i8 %x, 4\n%c = icmp {predicate} i8 %a, 21\n%r = zext i1 %c to i8\nret i8 %r\n}}"
        );
        let outcome = run(tool().args(["--no-default-rules", "--why-not=r", "--rules"]).arg(&rules), module);
        assert!(
            outcome.stderr.contains(&format!("has the predicate {predicate}, and the pattern ult")),
            "{outcome:?}"
        );
    }
}

#[test]
fn statistics_say_whether_the_ilp_reached_the_optimum() {
    let step = |i: usize| {
        format!("%a{i} = xor i32 %v{i}, -1\n%b{i} = add i32 %a{i}, 1\n%v{} = call i32 @g(i32 %b{i})\n", i + 1)
    };
    let function = |name: &str, steps: usize| {
        format!(
            "define i32 @{name}(i32 %v0) {{\n{}ret i32 %v{steps}\n}}\n",
            String::from_iter((0..steps).map(step))
        )
    };
    let module = format!("declare i32 @g(i32)\n{}{}", function("small", 1), function("large", 300));
    let report = run(tool().args(["--extract=ilp", "--stats"]), &module).stderr;
    assert!(report.contains("reached the optimum: 1 of 2\n  not in @large"), "{report}");
    assert!(!run(tool().arg("--stats"), &module).stderr.contains("optimum"));
}

#[test]
fn equal_takes_two_terms_and_it_and_prove_write_json() {
    let json = |outcome: &Outcome| serde_json::from_str::<serde_json::Value>(&outcome.stdout).unwrap();
    let equal = |goal| run(tool().args(["equal", "(sub (add x y) y)", goal, "--json=-"]), "");
    for (goal, is_joined, status) in [("x", true, 0), ("y", false, 3)] {
        let outcome = equal(goal);
        assert_eq!(
            (json(&outcome)["pairs"][0]["joined"].as_bool(), outcome.status),
            (Some(is_joined), Some(status))
        );
    }
    assert!(equal("(add x").failure(1).contains("in the terms"));

    let outcome = run(
        tool().args(["prove", "/dev/stdin", "--json=-"]),
        "rule a: (xor x x) => 0\nrule b: (or x 1) => x",
    );
    let rules = &json(&outcome)["rules"];
    assert_eq!([&rules[0]["status"], &rules[1]["status"], &rules[1]["name"]], ["proved", "wrong", "b"]);
}
