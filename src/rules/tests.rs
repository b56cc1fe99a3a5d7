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
    let widths: Vec<_> = set.rules()[0].types.values().collect();
    assert!(
        matches!(widths[..], [ScalarType::Int(Width::Matched(Some(_))), ScalarType::Int(Width::Register(_))]),
        "{widths:?}"
    );
}

#[test]
fn a_computed_width_in_the_pattern_becomes_a_guard() {
    let set = read("rule r: (trunc:W (zext:{2 * W} x:W)) => x").unwrap();
    assert_eq!(set.rules()[0].guards.len(), 1);
}

#[test]
fn words_of_format_2_stay_variables_in_older_files() {
    let variables = |text: &str| {
        let terms = read(text).unwrap().rules()[0].terms.clone();
        terms.values().filter(|term| matches!(term.kind, TermKind::Variable(_))).count()
    };
    assert_eq!(variables("rule r: (select c null null) => null"), 2);
    assert_eq!(variables("format 1 rule r: (add inf lane) => (add lane inf)"), 2);
    assert_eq!(variables("format 2 rule r: (select c null null) => null"), 1);
    assert_eq!(variables("format 1 rule r for v in one: (icmp ult olt@(or ult v) olt) => false"), 2);
    assert_eq!(variables("rule r: (add x:<4 x 8> lane) => (add lane x)"), 1);
    assert_eq!(variables("rule r: (minimum x inf) => x"), 1);
}

#[test]
fn a_file_of_format_1_is_read_whatever_the_library_has_gained() {
    let text = "format 1
        let always(x) = x != 0
        let precision = 3
        rule fneg-fneg: (sub 0 (sub 0 nan:Float)) => nan if always(nan) and Float > precision
        rule float-tests for p in eq: (icmp p one:any one) => true
        rule narrow-{op} for op in add, sub: (trunc:N (op lane null)) == (op (trunc:N lane) (trunc:N null))";
    let mut set = RuleSet::default();
    let count = set.names().count();
    set.add_unproved(Source::new("old.rules", text)).unwrap();
    assert_eq!(set.origin(crate::ir::Symbol::new("fneg-fneg")).to_string(), "old.rules:4");
    assert!(set.names().count() == count && !set.has_native("float-tests"));
    assert!(set.add_unproved(Source::new("again.rules", text)).is_err());
}

#[test]
fn an_equality_may_be_read_both_ways() {
    let set = read("rule r: (mul x (add y z)) <=> (add (mul x y) (mul x z)) if noundef(x)").unwrap();
    let patterns: Vec<_> = set.directed_rules().map(|rule| Printer::new(rule).term(rule.pattern)).collect();
    assert_eq!(patterns, ["(mul x (add y z))", "(add (mul x y) (mul x z))"]);
    assert_eq!(set.names().collect::<Vec<_>>(), ["r"]);
}

#[test]
fn shared_flags_stand_for_each_set_that_all_marked_operations_allow() {
    let count = |text: &str| read(text).unwrap().rules()[0].flag_instances().len();
    assert_eq!(count("rule r: (add ... x x) => (shl ... x 1)"), 4);
    assert_eq!(count("rule r: (fadd ... x x) => (fmul ... x 2.0)"), 8);
    assert_eq!(count("rule r: (ptradd ... (ptradd p 0) x) => (ptradd ... p x)"), 6);
}

#[test]
fn terms_and_guards_print_as_they_are_written() {
    for (pattern, replacement, guard) in [
        ("(icmp eq (ptradd inbounds p 1) null)", "(icmp ne p p)", "null_is_invalid(p)"),
        ("(extractvalue 0 (uadd.with.overflow x y))", "(add x y)", "not_undef(x) or not_poison(y)"),
        ("(fcmp olt (fabs x) 0.5)", "(fcmp ogt x -inf)", "unshared(x)"),
        ("(shl nuw (and x C) 1)", "(mul x {(C + 1) * 2})", "ctpop(C) < width(x)"),
    ] {
        let set = read(&format!("format 2 rule r: {pattern} => {replacement} if {guard}")).unwrap();
        let (rule, printer) = (&set.rules()[0], Printer::new(&set.rules()[0]));
        let printed =
            [printer.term(rule.pattern), printer.term(rule.replacement), printer.guard(&rule.guards[0])];
        assert_eq!(printed, [pattern, replacement, guard]);
    }
}

#[test]
fn the_words_for_phis_are_still_free_as_names() {
    for format in ["", "format 1", "format 2"] {
        let text = "let invariant(x) = x != 0
            let recurrence(a, b) = a + b
            rule r-{join} for join in add, or: (join beside sum@(recurrence phi 1)) => sum if invariant(phi)";
        let set = read(&format!("{format}\n{text}")).unwrap();
        assert!(set.rules().len() == 2 && set.rules().iter().all(|rule| rule.phi_kind().is_none()));
    }
}

#[test]
fn a_recurrence_prints_as_it_is_written() {
    let pattern = "b@(recurrence t (add b y) (beside a@(recurrence 0 (add a y))))";
    let set = read(&format!("rule r: {pattern} => (add a t)")).unwrap();
    assert_eq!(Printer::new(&set.rules()[0]).term(set.rules()[0].pattern), pattern);
}

#[test]
fn a_rule_about_phis_uses_each_value_where_it_exists() {
    let mistakes = [
        ("p@(recurrence s (or p y)) => (or s y)", "where the pattern does not have it"),
        (
            "(add p@(recurrence s (add p 1)) z) => q@(recurrence (add s z) (add q 1))",
            "where the pattern does not",
        ),
        ("(join a b) => (join b a)", "where the pattern does not have it"),
        ("(join a (add b 1)) => a", "where the pattern does not have it"),
        ("(recurrence q@(recurrence 0 (add q 1)) y) => 0", "none can stand in a start"),
        ("p@(recurrence p y) => 0", "none can stand in a start"),
        ("(join (join a b) c) => 0", "none can stand in another"),
        ("p@(recurrence s (join p y)) => s", "only one of"),
        ("(add x 0) => (join x x)", "this pattern has none"),
        ("(join x x) == x", "write `=>`"),
        ("p@(recurrence s (udiv p y)) => s", "division by a variable"),
        ("p@(recurrence s (fneg p)) => s", "no floats"),
        ("(add (recurrence s y) z) => z if y < z", "in different places"),
        ("(join a b) => 0 if a < b", "in different places"),
        ("(add x 0) => x if invariant(x)", "about the block"),
        ("p@(recurrence s y) => y if invariant(y) or y == 0", "where the pattern does not have it"),
        ("(join a b) => a if invariant(a)", "outside its joins"),
        ("(add (phi x) x) => x", "nowhere else"),
        ("(add (phi x) y) => (phi (add x y))", "one operation on `x` and constants"),
        ("(recurrence s y (beside z)) => s", "expected a `recurrence`"),
        ("(recurrence s) => s", "takes a start, a step"),
    ];
    for (rule, cause) in mistakes {
        let message = read(&format!("format 2 rule r: {rule}")).expect_err(rule);
        assert!(message.contains(cause), "{message}");
    }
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
        "format 3",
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
        "rule r: (add x 0) <=> x",
        "format 1 rule r: (fadd x -0.0) => x",
        "rule r: (fadd x 0) => x",
        "rule r: (fadd x:half 0.1) => x",
        "rule r: (fadd x y) => (fptrunc (fpext x))",
        "rule r: (fptrunc:double x:float) => 0.0",
        "rule r: (fcmp p x x) => true",
        "rule r: (icmp eq x:fp x) => true",
        "rule r: (fneg (fneg x)) => (fabs ... x)",
        "rule r: (add ... x 0) => (or ... x 0)",
        "rule r: (getelementptr p 0) => p",
        "rule r: (ptradd C x) => C",
        "rule r: (shufflevector x y m) => x",
        "rule r: (add (extractelement x 0) x) => x",
        "rule r: (extractelement x 0) => (extractelement (shufflevector x x 0) 0)",
        "rule r: (add x 0) => x if extractelement(x, 0) == 0",
        "rule r: (bitcast:<3 x 8> x:scalar(16)) => 0",
        "rule r: (extractvalue 2 (uadd.with.overflow x y)) => x",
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
