use super::*;
use crate::source::Source;

fn read(text: &str) -> Result<RuleSet, String> {
    let mut set = RuleSet::empty();
    let file = RuleFile::read(Source::new("test.rules", text));
    file.and_then(|file| set.insert(file)).map_err(|mistake| mistake.to_string())?;
    Ok(set)
}

#[test]
fn families_multiply() {
    let set = read(
        "rule r-{op}-{p} for op, flag in (add, nuw), (xor, _) for p in equality:
           (icmp p s@(op flag x:W C) {C + 1}) => (icmp inverse(p) x 0)
           if x & C == 0 and (s <u 8 or noundef(x)) and not fits_signed(x, W - 1)
         memory rule m-{cast} for cast in gep, bitcast: (relocated (cast p)) => (cast (relocated p)) if apart(p)",
    )
    .unwrap();
    let names: Vec<_> = set.names().collect();
    assert_eq!(names, ["r-add-eq", "r-add-ne", "r-xor-eq", "r-xor-ne", "m-gep", "m-bitcast"]);
}

#[test]
fn a_register_width_is_one_width_however_often_it_is_written() {
    let set =
        read("rule r: (add x:W y) => (trunc (add (anyext:register(W) x) (anyext:register(W) y)))").unwrap();
    let widths: Vec<_> = set.rules()[0].widths.values().collect();
    assert!(matches!(widths[..], [Width::Matched(Some(_)), Width::Register(_)]), "{widths:?}");
}

#[test]
fn a_computed_width_in_the_pattern_becomes_a_guard() {
    let set = read("rule r: (trunc:W (zext:{2 * W} x:W)) => x").unwrap();
    assert_eq!(set.rules()[0].guards.len(), 1);
}

#[test]
fn disabling_needs_a_match() {
    let mut set = read("rule one: (add x 0) => x  rule two: (or x 0) => x").unwrap();
    assert!(set.disable("three*").is_err());
    set.disable("o*").unwrap();
    assert_eq!(set.names().collect::<Vec<_>>(), ["two"]);
}

#[test]
fn the_built_in_rules_load() {
    let set = RuleSet::default();
    assert!(set.rules().iter().all(|rule| set.origin(rule.name).text().starts_with("rule ")));
}

#[test]
fn mistakes_are_located() {
    let deep = format!("rule r: {}x{} => x", "(not ".repeat(40), ")".repeat(40));
    let mistakes = [
        "format 2",
        "rul r: (add x 0) => x",
        "rule r (add x 0) => x",
        "rule r: (add x 0) -> x",
        "rule r: (add x 0 => x\nrule s: (or x 0) => x",
        "rule r: (add x C) => (add x (C + 1))",
        "rule r: (add x C) => x if (icmp eq C 0)",
        "rule r: (add x 0) => y",
        "rule r: (plus x 0) => x",
        "rule r: (add x) => x",
        "rule r: (add exact x 0) => x",
        "rule r: (icmp lt x x) => false",
        "rule r: (add x 0) => x if small(x)",
        "rule r: (add x C) => x if C & 1",
        "rule r: (add x 0) => x if not noundef(x)",
        "rule r: (add x 0) => x if noundef(x + 1)",
        "rule r: (add x:8 y:16) => x",
        "rule r: (zext:W x:N) => x",
        "rule r: (zext x) => x",
        "rule r: (zext:8 x:16) => 0",
        "rule r: (add x:8 256) => x",
        "rule r: (add x 0) => (trunc (zext x))",
        "rule r: (add x 0) => (trunc (zext:V x))",
        "rule r: (add x 0) => (trunc (add (zext:{V + 1} x) 0:V))",
        "rule r: (add x {C + 1}) => x",
        "rule r: (add x y) => {x + 1}",
        "rule r: x => (add x 0)",
        "rule r: (add x:any 0) => x",
        "rule r: (select (icmp eq x:any y) x y) => y",
        "rule r: (mul x 0) == 0",
        "rule r: (and x 1) == x if x < 2",
        "rule r: (udiv exact x y) == (udiv x y)",
        "rule r: (mul x y) => (udiv x y)",
        "rule r: (add x 0) => x\nrule r: (or x 0) => x",
        "rule r for op in add, or: (op x 0) => x",
        "rule r-{op} for op in add, or: (op nuw x 0) => x",
        "rule r-{a} for a, b in (add, 0), or: (a x b) => x",
        "let f(n) = f(n)\nrule r: (add x {f(1)}) => x",
        "let f = C\nrule r: (add x C) => f",
        "memory rule r: (load p) => p",
        &deep,
    ];
    let messages: Vec<_> = mistakes.iter().map(|text| read(text).expect_err(text)).collect();
    insta::assert_snapshot!(messages.join("\n\n"));
}
