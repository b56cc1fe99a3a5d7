//! `--stats`, `--explain`, `--why-not` and `--dump-egraph`. The sample has rules of its own, so the answers stay put.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Outcome, each_file, optimize, run, tool};

pub const SAMPLE: &str = "tests/workbench/sample.ll";
pub const RULES: &str = "tests/workbench/sample.rules";

fn sample(arguments: &[&str]) -> Outcome {
    run(tool().args([SAMPLE, "--cost", "size", "--no-default-rules", "--rules", RULES]).args(arguments), "")
}

#[track_caller]
fn answer(arguments: &[&str]) -> String {
    let outcome = sample(arguments);
    assert_eq!(outcome.stdout, sample(&[]).success());
    outcome.failure(0)
}

#[track_caller]
pub fn assert_says(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "`{wanted}` is not in:\n{text}");
}

fn statistics(arguments: &[&str]) -> Value {
    let file = tempfile::NamedTempFile::new().unwrap();
    sample(&[&["--stats-json", file.path().to_str().unwrap()], arguments].concat()).success();
    serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap()
}

pub fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array().unwrap().iter().find(|entry| entry["name"] == name).unwrap()
}

#[test]
fn statistics_count_each_rule_and_function() {
    let statistics = statistics(&[]);
    let figures = |name| {
        ["matches", "used", "saved"].map(|key| named(&statistics["rules"], name)[key].as_f64().unwrap())
    };
    // Two sums. The rule treats their operands alike, so each matches in one order only.
    assert_eq!(figures("sink-add"), [2.0, 1.0, 1.5]);
    assert_eq!(figures("cancel-casts"), [2.0, 2.0, 1.5]);
    assert_eq!(figures("cancel-xor"), [1.0, 1.0, 2.0]);
    assert_eq!(figures("never"), [0.0; 3]);
    let wins = named(&statistics["functions"], "wins");
    assert_eq!(
        [&wins["cost_before"], &wins["cost_after"], &wins["budget"]],
        [&json!(5.0), &json!(2.0), &Value::Null]
    );
    let table = answer(&["--stats"]);
    assert_says(&table, "\nnever ");
    assert_says(&table, "cost under size: 19 -> 14; rules saved 5,");
}

#[test]
fn a_runaway_rule_is_at_the_top_and_its_budget_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let rules = folder.path().join("runaway.rules");
    fs::write(&rules, "format 2\nrule runaway: (add x y) => (add (add x 1) (sub y 1))\n").unwrap();
    for (flags, budget) in [(["--rule-depth", "2"], "rule-depth"), (["--rule-depth", "200"], "nodes")] {
        let statistics = statistics(&[&["--rules", rules.to_str().unwrap()], &flags[..]].concat());
        assert_eq!(statistics["rules"][0]["name"], "runaway");
        assert_eq!(named(&statistics["functions"], "loses")["budget"], budget);
    }
    assert_eq!(named(&statistics(&["--rounds", "1"])["functions"], "wins")["budget"], "rounds");
}

#[test]
fn explain_gives_the_chain_of_rules() {
    insta::assert_snapshot!(answer(&["--explain"]));
    assert_eq!(answer(&["--explain", "--function", "@loses"]), "nothing changed\n");
    assert_says(&sample(&["--explain", "--function", "absent"]).failure(1), "no function `absent`");
}

#[test]
fn why_not_tells_the_causes_apart() {
    let rules = ["sink-add", "sink-udiv", "square-of-signed-sum", "never"];
    insta::assert_snapshot!(rules.map(|rule| answer(&["--why-not", rule])).join("\n----\n"));
    let starved = sample(&["--why-not", "cancel-casts", "--rule-depth", "0"]).failure(0);
    assert_says(&starved, "a budget ran out, in 1 place:\n  @wins: %r = trunc");
    assert_says(&starved, "raise --rule-depth");
    assert_says(&sample(&["--why-not", "sink-ad"]).failure(1), "there is `sink-add`");
    assert_says(&sample(&["--why-not", "narrow-add"]).failure(1), "is disabled");
}

#[test]
fn dumps_are_read_by_graphviz_and_egraph_serialize() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("graphs");
    answer(&["--dump-egraph", folder.to_str().unwrap()]);
    assert_eq!(root.path().read_dir().unwrap().count(), 1, "a name has led out of the folder");
    let files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(files.len(), 8, "{files:?}");
    let mut pictures = String::new();
    for file in &files {
        if file.extension().unwrap() == "dot" {
            pictures += &run(Command::new("dot").arg("-Tsvg").arg(file), "").success();
        } else {
            let egraph = egraph_serialize::EGraph::from_json_file(file).unwrap();
            assert!(
                egraph
                    .nodes
                    .values()
                    .flat_map(|node| &node.children)
                    .all(|child| egraph.nodes.contains_key(child))
            );
            assert!(!egraph.root_eclasses.is_empty());
            assert!(egraph.root_eclasses.iter().all(|root| egraph.classes().contains_key(root)));
        }
    }
    assert!(pictures.contains("&lt;script&gt;") && !pictures.contains("<script"));
    let wins = fs::read_to_string(folder.join("wins.dot")).unwrap();
    assert_says(&wins, "= add i8 %x, %y\", class=chosen");
    assert_says(&wins, "= add i32 %a, %b\"]");
    assert!(wins.lines().any(|line| line.contains("class=refines") && line.contains("sink-add")));
}

#[test]
fn looking_inside_changes_no_output() {
    for folder in ["traps", "syntax"] {
        each_file(folder, |file| {
            let graphs = tempfile::tempdir().unwrap();
            let questions = [
                "--stats",
                "--explain",
                "--why-not",
                "narrow-add",
                "--dump-egraph",
                graphs.path().to_str().unwrap(),
            ];
            for extractor in [["--extract", "greedy"], ["--extract", "random"]] {
                assert_eq!(
                    optimize(&file.text, &[&questions[..], &extractor].concat()),
                    optimize(&file.text, &extractor)
                );
            }
        });
    }
}
