//! `find`.

use std::fs;

use serde_json::{Value, json};

use crate::mining::{CORPUS, in_shards};
use crate::support::{run, tool};

fn count(pattern: &str) -> usize {
    run(tool().args(["find", pattern, CORPUS, "--count"]), "").success().trim_end().parse().unwrap()
}

#[test]
fn each_instruction_counts_once_as_it_is_written() {
    let wanted = [
        // Both orders of the operands match, and so do a twin, dead code and code that cannot be reached.
        ("(add x y)", 5),
        ("(add nuw x y)", 2),
        ("(add x:8 C)", 1),
        ("(icmp eq C2 (xor C1 x))", 4),
        ("(icmp eq (xor x:32 5) C)", 3),
        // Two instructions that compute the same are two values.
        ("(udiv x x)", 0),
        ("(udiv (add x y) (add y x))", 1),
        // What a rule or a fact would make of an instruction is not there.
        ("(icmp ne x C)", 0),
        ("(mul x C)", 0),
        ("(and x:1 y)", 0),
    ];
    assert_eq!(wanted.map(|(pattern, _)| (pattern, count(pattern))), wanted);
}

#[test]
fn a_guard_sees_constants_facts_and_users() {
    assert_eq!(count("(icmp eq (xor x C1) C2) if C1 > C2 + 2"), 1);
    assert_eq!(count("(and x C) if x < 10"), 1);
    assert_eq!(count("(and x C) if x < 9"), 0);
    assert_eq!(count("(icmp eq flipped@(xor x C1) C2) if unshared(flipped)"), 3);
}

#[test]
fn a_site_has_its_function_and_its_source_line() {
    let pattern = "(icmp eq (xor x:32 C1) C2)";
    let list = run(tool().args(["find", pattern, CORPUS]), "").success();
    let wanted = "\
tests/mining/corpus/first.ll: @<b>flipped</b>: %r = icmp eq i32 %flipped, 3  ; dir/line: 1.c:7:17
tests/mining/corpus/first.ll: @renamed: %2 = icmp eq i32 %1, 3
tests/mining/corpus/first.ll: @shared: %r = icmp eq i32 %flipped, 3
3 sites in 3 functions, of 3 files searched
";
    assert_eq!(list, wanted);
    let report = run(tool().args(["find", pattern, CORPUS, "--json", "-"]), "").success();
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["count"], 3);
    let file = "tests/mining/corpus/first.ll";
    let site = json!({ "file": file, "function": "renamed", "instruction": "%2 = icmp eq i32 %1, 3", "source": null });
    assert_eq!(report["sites"][1], site);
}

#[test]
fn a_source_function_is_a_pattern_at_its_own_types() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pattern.ll");
    let sites = |text: &str, corpus: Option<&str>| {
        fs::write(&path, text).unwrap();
        let corpus = corpus.map_or(path.as_os_str(), AsRef::as_ref);
        run(tool().args(["find", "--count"]).arg(&path).arg(corpus), "")
    };
    let compare = |ty: &str, more: &str| {
        let text = format!(
            "define i1 @src(T %x, T %C1) {{\n{more}\n%a = xor T %x, %C1\n%r = icmp eq T %a, 3\nret i1 %r\n}}"
        );
        sites(&text.replace('T', ty), Some(CORPUS)).success()
    };
    assert_eq!([compare("i32", ""), compare("i8", "")], ["3\n", "0\n"]);
    let assuming =
        |bound| compare("i32", &format!("%c = icmp ult T %C1, {bound}\ncall void @llvm.assume(i1 %c)"));
    assert_eq!([assuming(6), assuming(5)], ["3\n", "0\n"]);
    let ranged =
        |end| format!("define i32 @src(i32 range(i32 0, {end}) %x) {{\n%r = and i32 %x, 63\nret i32 %r\n}}");
    assert_eq!([64, 9].map(|end| sites(&ranged(end), Some(CORPUS)).success()), ["1\n", "0\n"]);

    // Each of these finds itself.
    for (signature, body) in [
        ("i1 @src(float %x)", "%a = fmul nnan float %x, 2.5\n%r = fcmp olt float %a, -0.0\nret i1 %r"),
        (
            "i1 @src(ptr %p, i64 %n)",
            "%q = getelementptr inbounds i8, ptr %p, i64 %n\n%r = icmp eq ptr %q, null\nret i1 %r",
        ),
        (
            "<2 x i8> @src(<2 x i8> %x)",
            "%a = add <2 x i8> %x, splat (i8 -3)\n%r = mul <2 x i8> %a, %a\nret <2 x i8> %r",
        ),
        ("i8 @src(i1 %c, i16 %x)", "%a = trunc i16 %x to i8\n%r = select i1 %c, i8 %a, i8 1\nret i8 %r"),
    ] {
        assert_eq!(sites(&format!("define {signature} {{\n{body}\n}}"), None).success(), "1\n", "{body}");
    }
    let message = sites("define i8 @src(ptr %p) {\n%r = call i8 %p()\nret i8 %r\n}", None).failure(1);
    assert!(message.contains("the rule language has no term for `%r = call i8 %p()`"), "{message}");
}

#[test]
fn mistakes_are_named() {
    let failure = |pattern| run(tool().args(["find", pattern, CORPUS]), "").failure(1);
    assert!(failure("(ad x y)").contains("\n(ad x y)\n ^^"), "{}", failure("(ad x y)"));
    for pattern in
        ["(add x", "", "x", "(add x y) => x", "(add x y) if", "(add x y) => x rule other: (add x y)"]
    {
        assert!(failure(pattern).contains("pattern"), "{pattern}: {}", failure(pattern));
    }
    assert!(failure("absent.ll").contains("cannot read absent.ll"));

    let outcome = run(tool().args(["find", "(add x y)", CORPUS, "Cargo.toml", "--count"]), "");
    assert_eq!(outcome.stdout, "5\n");
    assert!(outcome.failure(1).contains("left out Cargo.toml"));
}

#[test]
fn shards_merge_into_the_same_answer() {
    let [whole, merged] = in_shards(&["find", "(icmp eq x C)"], &[], 2);
    assert_eq!(whole["count"], 4);
    assert_eq!(merged, whole);
}

#[test]
fn only_all_shards_of_one_run_merge() {
    let folder = tempfile::tempdir().unwrap();
    let shard = |name: &str, pattern: &str, corpus: &str, share: &str| {
        let path = folder.path().join(name);
        run(tool().args(["find", pattern, corpus, "--shard", share, "--json"]).arg(&path), "").success();
        path
    };
    let first = shard("first", "(add x y)", CORPUS, "1/2");
    let refusal = |others: &[_]| {
        run(tool().args(["find", "(add x y)", "--merge"]).arg(&first).args(others), "").failure(1)
    };
    assert!(refusal(&[]).contains("shard 2/2 is missing"));
    for (other, message) in [
        (first.clone(), "are both shard 1"),
        (shard("pattern", "(sub x y)", CORPUS, "2/2"), "answers `find (sub x y)`"),
        (shard("count", "(add x y)", CORPUS, "2/3"), "different numbers of shards"),
        (shard("files", "(add x y)", "tests/mining/corpus/first.ll", "2/2"), "different files"),
        ("Cargo.toml".into(), "is not what `find --shard K/N --json FILE` writes"),
    ] {
        assert!(refusal(&[other]).contains(message), "{message}");
    }
    for share in ["0/2", "3/2", "1/0", "1"] {
        assert!(
            run(tool().args(["find", "(add x y)", CORPUS, "--shard", share]), "").failure(2).contains("K/N")
        );
    }
}

#[test]
fn a_rule_file_is_searched_for_by_its_left_sides() {
    let folder = tempfile::tempdir().unwrap();
    let rules = folder.path().join("my.rules");
    fs::write(&rules, "rule same: (xor x x) => 0\nrule small: (and x C) => 0 if C == 0").unwrap();
    let module =
        "define i8 @f(i8 %x) {\n%a = and i8 %x, 0\n%b = and i8 %a, 1\n%c = xor i8 %b, %b\nret i8 %c\n}";
    let found = run(tool().arg("find").arg(rules).arg("/dev/stdin"), module).success();
    let wanted =
        "small: /dev/stdin: @f: %a = and i8 %x, 0\nsame: /dev/stdin: @f: %c = xor i8 %b, %b\n2 sites";
    assert!(found.starts_with(wanted), "{found}");
}
