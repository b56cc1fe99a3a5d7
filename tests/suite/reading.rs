//! Properties of reading and printing.

use std::fs;
use std::sync::LazyLock;

use eqsat_opt::{Diagnostic, Options, RuleSet, Source};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::generator;
use crate::support::opt;

const SAMPLES: [&str; 5] =
    ["instructions", "top-level", "names-and-layout", "typed-pointers", "debug-records"];

fn reprint(text: &str) -> anyhow::Result<String> {
    static AS_IS: LazyLock<Options> = LazyLock::new(|| {
        let mut options = Options::default();
        (options.rules, options.passes) = (RuleSet::empty(), Some(Vec::new()));
        options
    });
    eqsat_opt::optimize(&Source::new("in.ll", text), &AS_IS)
}

fn cases(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn printing_keeps_the_module_and_is_stable(seed: u64, size in 0..80usize) {
        let module = generator::module(seed, 3, size);
        let printed = reprint(&module).unwrap();
        prop_assert_eq!(opt(&printed, "verify"), opt(&module, "verify"));
        prop_assert_eq!(reprint(&printed).unwrap(), printed);
    }

    /// Whole lines are copied from earlier ones and broken ones are parsed, so this compares the two.
    #[test]
    fn line_breaks_and_comments_in_a_body_change_nothing(seed: u64, size in 0..200usize) {
        let module = generator::module(seed, 1, size);
        let (head, body) = module.trim_end_matches("}\n").split_once("entry:").unwrap();
        let mut random = fastrand::Rng::with_seed(seed);
        let mut scrambled = format!("{head}entry:");
        for piece in body.split_inclusive([',', '\n']) {
            let gap = ["\n", " ", "\t", " ; %x \"\n", "/* !note !1 %x */"][random.usize(..5)];
            scrambled.extend(if random.u8(..4) == 0 { [piece.trim_end(), gap] } else { [piece, ""] });
        }
        prop_assert_eq!(reprint(&(scrambled + "}\n")).unwrap(), reprint(&module).unwrap());
    }
}

proptest! {
    #![proptest_config(cases(1500))]

    #[test]
    fn a_damaged_module_is_located_or_prints_stably(
        name in prop::sample::select(&SAMPLES[..]),
        damaged: Index,
        replacement: Option<Index>,
    ) {
        let text = fs::read_to_string(format!("tests/syntax/{name}.ll")).unwrap();
        let mut words: Vec<_> = text.split_inclusive([' ', '\n']).collect();
        *damaged.get_mut(&mut words) = replacement.map_or("", |index| *index.get(&words));
        match reprint(&words.concat()) {
            Ok(printed) => prop_assert_eq!(reprint(&printed).unwrap(), printed),
            Err(error) => prop_assert!(error.is::<Diagnostic>(), "{error}"),
        }
    }
}

/// The second statement of each pair has the syntax tree of the first.
#[test]
fn statements_that_differ_only_in_literals_keep_their_own() {
    let module = "%pair = type { i8, i32 }
@a = global i32 0
@b = global i32 0
declare i32 @f(i32, ptr)
declare i32 @g(i32, ptr)
define void @main(ptr %p, i32 %x) personality ptr null {
  %1 = add i32 %x, 5
  %2 = add i32 %x, -7
  %3 = getelementptr %pair, ptr %p, i64 1, i32 0
  %4 = getelementptr %pair, ptr %p, i64 2, i32 1
  store i32 1, ptr @a, align 4
  store i32 2, ptr @b, align 4
  store i32 3, ptr @a, align 2
  store <2 x i8> <i8 1, i8 2>, ptr @a
  store <2 x i8> <i8 1, i8 3>, ptr @b
  store i256 4, ptr %p
  store i256 340282366920938463463374607431768211457, ptr %p
  %5 = call range(i32 0, 5) i32 @f(i32 1, ptr @a)
  %6 = call range(i32 0, 9) i32 @g(i32 2, ptr @b)
  %7 = invoke i32 @f(i32 1, ptr @a)
          to label %first unwind label %pad
first:
  %8 = invoke i32 @g(i32 2, ptr @b)
          to label %second unwind label %pad
second:
  ret void
pad:
  %9 = landingpad i32
          cleanup
  ret void
}
";
    assert_eq!(opt(&reprint(module).unwrap(), "verify"), opt(module, "verify"));
    for (right, wrong, cause) in [
        ("i32 2, ptr @b, align", "i32 2, ptr @c, align", "`@c` is not defined"),
        ("i64 2, i32 1", "i64 2, i32 2", "with these indices"),
    ] {
        let error = reprint(&module.replace(right, wrong)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }

    let typed = "define void @f({ i8, i32 }* %p) {
  %1 = getelementptr { i8, i32 }, { i8, i32 }* %p, i64 0, i32 0
  %2 = getelementptr { i8, i32 }, { i8, i32 }* %p, i64 0, i32 1
  store i32 0, i32* %2
  ret void
}
";
    assert!(reprint(typed).unwrap().contains("store i32 0, i32* %2"));
}

/// The second statement of each pair is copied from the first, which is right where it stands.
#[test]
fn a_copied_statement_answers_for_its_own_names_and_function() {
    let module = |first: &str, second: &str| {
        let function = |result, name, body| {
            format!("define {result} @{name}(ptr %p, i8 %n) {{\n  {body}\n  unreachable\n}}\n")
        };
        // The longer function is read first.
        function("i8", "the_first_of_two_functions", first) + &function("i16", "f", second)
    };
    let calls = ["call void @f(i8 %n)", "call void @the_first_of_two_functions(i8 %n)"];
    assert_eq!(reprint(&module(calls[0], calls[1])).unwrap(), module(calls[0], calls[1]));
    for (first, second, cause) in [
        ("call void @f(i8 %n)", "call void @g(i8 %n)", "in.ll:6:13: `@g` is not defined"),
        ("%x = call i8 @f()", "%n = call i8 @g()", "in.ll:6:16: `@g` is not defined"),
        ("call void %p()", "call void %n()", "in.ll:6:3: a callee is a pointer"),
        ("ret i8 %n", "ret i8 %n", "in.ll:6:3: what is returned has the type `i8`, not `i16`"),
    ] {
        let error = reprint(&module(first, second)).unwrap_err().to_string();
        assert!(error.starts_with(cause), "{error}");
    }
}

/// Where a constant is required, the placeholder of a local name must not pass for one.
#[test]
fn a_local_value_is_no_case_and_no_mask() {
    for (statement, cause) in [
        ("switch i8 0, label %next [ i8 %n, label %next ]", "a case is a constant"),
        (
            "%s = shufflevector <2 x i32> %v, <2 x i32> %v, <2 x i32> %v\n  br label %next",
            "is not defined on",
        ),
    ] {
        let text = format!("define void @f(i8 %n, <2 x i32> %v) {{\n  {statement}\nnext:\n  ret void\n}}\n");
        let error = reprint(&text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn comments_are_dropped_wherever_they_stand() {
    let module = r#"; CHECK: "an open string

@text = constant [6 x i8] c"; /*;\22" ; CHECK
@"a;b" = /* CHECK */ global i8 0/* CHECK */, section "/*"

; CHECK
define /* CHECK */ dso_local ; CHECK
    void @f(ptr dereferenceable(/* CHECK */1) %p) noinline ; CHECK
    optnone personality ptr null { ; CHECK
  ; CHECK
  fence /* CHECK */ seq_cst ; CHECK
  call void asm "nop ; nop", /* CHECK */ ""(), !note !{ ; CHECK
  }
  ret void
} ; CHECK
!0 = !{!"; kept", ; CHECK
       !0} ; CHECK"#;
    let printed = reprint(module).unwrap();
    assert!(!printed.contains("CHECK"), "{printed}");
    assert!(printed.starts_with("@text") && printed.ends_with("!0}\n"), "{printed}");
    assert_eq!(opt(&printed, "verify"), opt(module, "verify"));
    assert_eq!(reprint("; CHECK").unwrap(), "");
}

/// Neither a statement nor a token has to end where a line or a word does.
#[test]
fn statements_and_tokens_end_as_in_llvm() {
    let module = r#"declare i8 @g(i8)
define void @f(ptr %p, i8 %x) { entry: %a = add i8-1, %x add i8 %a,1 fence seq_cst %b = tail
call i8 @g(i8 %0) nounwind call i8 @g(i8 %b) sub i8 %1, 2 store <2x float> <float+1.0e+1, float -2.>, ptr
%p store i8 %2, ptr %p br label %store store: call void asm "%x", ""()
  call void asm "%a", ""()
  store i8 %2, ptr %p
  store i8 %2, ptr %p
  , align 2
  ret void
}"#;
    assert_eq!(opt(&reprint(module).unwrap(), "verify"), opt(module, "verify"));
}
