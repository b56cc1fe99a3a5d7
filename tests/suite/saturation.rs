//! What holds of saturation on any input: its budgets, its depth, and its blindness to debug info.

use std::fs;

use serde_json::Value;

use crate::support::{each_file, execute, llvm, opt, optimize, run};

const EXPLOSIVE_RULES: &str = "
rule regroup-{op} for op in add, mul: (op (op x y) z) => (op x (op y z))
rule multiply-out: (mul x (add y z)) => (add (mul x y) (mul x z)) if not_undef(x)
rule pad-{op} for op in add, mul: whole@(op x y) => (add whole 0)
";

/// A function that folds `steps` operations over two extended bytes, and truncates the result.
fn chain(steps: usize) -> String {
    let step = |index| format!("  %v{} = {} i64 %v{index}, %w\n", index + 1, ["add", "mul"][index % 2]);
    format!(
        "define i8 @chain(i8 noundef %x, i8 noundef %y) {{\n  %v0 = zext i8 %x to i64\n  %w = zext i8 %y to i64\n{}  \
         %r = trunc i64 %v{steps} to i8\n  ret i8 %r\n}}\n",
        (0..steps).map(step).collect::<String>()
    )
}

/// What `--stats-json` says of each function.
pub fn function_statistics(ir: &str, arguments: &[&str]) -> Vec<Value> {
    let file = tempfile::NamedTempFile::new().unwrap();
    optimize(ir, &[arguments, &["--stats-json", file.path().to_str().unwrap()]].concat());
    let statistics: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    statistics["functions"].as_array().unwrap().clone()
}

#[test]
fn a_chain_deeper_than_any_stack_narrows() {
    assert!(!optimize(&chain(100_000), &["--cost", "size"]).contains("i64"));
}

#[test]
fn explosive_rules_run_into_the_budget_and_leave_the_output_right() {
    let rules = tempfile::Builder::new().suffix(".rules").tempfile().unwrap();
    fs::write(&rules, EXPLOSIVE_RULES).unwrap();
    let arguments = ["--no-default-rules", "--rules", rules.path().to_str().unwrap(), "--rule-depth", "200"];
    let program = chain(200)
        + "@format = constant [4 x i8] c\"%d\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\ndefine i32 @main() {\n  \
           %r = call i8 @chain(i8 5, i8 7)\n  %w = zext i8 %r to i32\n  call i32 (ptr, ...) @printf(ptr @format, i32 %w)\n  \
           ret i32 0\n}\n";
    let chain = &function_statistics(&program, &arguments)[0];
    assert_eq!(chain["budget"], "nodes");
    assert!(chain["nodes"].as_u64().unwrap() < 5000, "{chain}");
    for extractor in ["greedy", "random"] {
        assert_eq!(
            execute(&optimize(&program, &[&arguments[..], &["--extract", extractor]].concat())),
            execute(&program)
        );
    }
}

#[test]
fn a_rule_does_not_fire_where_a_constant_of_its_guard_is_poison() {
    // The proof leaves out each `C` at which the shift is poison, so the `or` must not skip it.
    let rules = tempfile::Builder::new().suffix(".rules").tempfile().unwrap();
    fs::write(&rules, "rule drop: (add:W x C) => x if C == 0 or C >= W or 1 << C == 0").unwrap();
    let adds = |constant: u8| {
        let ir = format!("define i8 @f(i8 %x) {{\n  %y = add i8 %x, {constant}\n  ret i8 %y\n}}\n");
        optimize(&ir, &["--no-default-rules", "--rules", rules.path().to_str().unwrap()]).contains("add")
    };
    assert!(!adds(0));
    assert!(adds(9));
}

#[test]
fn debug_info_changes_no_code_and_every_instruction_keeps_a_location() {
    let code = |ir: &str| {
        let bare = opt(&run(llvm("opt").args(["-S", "-strip-debug"]), ir).success(), "strip");
        // The nodes of the debug info shift the numbers of all others.
        let unnumbered = |word: &str| {
            if word.starts_with('!') { word.replace(char::is_numeric, "") } else { word.to_owned() }
        };
        let lines = bare.lines().filter(|line| line.starts_with("  "));
        lines.flat_map(|line| line.split_inclusive(' ').chain(["\n"])).map(unnumbered).collect::<String>()
    };
    each_file("traps", |file| {
        let plain = opt(&file.text, "verify");
        let described = optimize(&opt(&plain, "debugify"), &["--passes", "saturate"]);
        assert_eq!(code(&described), code(&optimize(&plain, &["--passes", "saturate"])));
        let mut results = described.lines().filter(|line| {
            line.starts_with("  %") && !line.contains("= invoke") && !line.contains("= landingpad")
        });
        assert_eq!(results.find(|line| !line.contains("!dbg")), None);
    });
}

#[test]
fn no_function_gets_dearer_and_the_optimum_is_no_worse_than_greedy() {
    each_file("traps", |file| {
        let once = |extractor| {
            function_statistics(
                &file.text,
                &["--cost", "size", "--passes", "saturate", "--rounds", "1", "--extract", extractor],
            )
        };
        let total = |functions: &[Value], key| {
            functions.iter().map(|function| function[key].as_f64().unwrap()).sum::<f64>()
        };
        let (greedy, optimal) = (once("greedy"), once("ilp"));
        assert!(
            greedy.iter().all(|function| function["cost_after"].as_f64() <= function["cost_before"].as_f64())
        );
        assert!(total(&optimal, "cost_after") <= total(&greedy, "cost_after"));
    });
}
