//! What a model makes of the registers of its target, and of what a function asks for.

use std::fs;

use crate::inspect::assert_says;
use crate::support::{Outcome, optimize, run, tool};

/// Runs under `x86-64-size` with the keys of `changes`.
fn with_changes(changes: &str, ir: &str, arguments: &[&str]) -> Outcome {
    let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    fs::write(&file, format!("extends = \"x86-64-size\"\n{changes}")).unwrap();
    run(tool().arg("--cost").arg(file.path()).args(arguments), ir)
}

/// A function that holds so many loaded values from its entry to its end, with `first` and `last` in those blocks.
fn crowded(values: usize, first: &str, last: &str) -> String {
    let loads: String =
        (0..values).map(|index| format!("  %v{index} = load volatile i64, ptr %p\n")).collect();
    let stores: String =
        (0..values).map(|index| format!("  store volatile i64 %v{index}, ptr %p\n")).collect();
    format!(
        "define void @f(ptr %p, i64 %x, i1 %c) {{\n{first}\n{loads}  br i1 %c, label %call, label %end\n\
        call:\n{stores}  call void @g()\n  br label %end\nend:\n{stores}{last}\n  ret void\n}}\ndeclare void @g()\n"
    )
}

const FEW_REGISTERS: &str =
    "[context]\nspill = 5\nlive-across-call = 0\n[registers]\navailable = 6\npreserved = 6\n";

#[test]
fn a_cheap_value_is_computed_again_only_where_registers_are_short() {
    let first = "  %a = shl i64 %x, 3\n  store volatile i64 %a, ptr %p";
    let uses = "  store volatile i64 %b, ptr %p\n  store volatile i64 %x, ptr %p";
    let model = format!("{FEW_REGISTERS}[margin]\nshare-of-spills = 0\n");
    let shifts = |values, last: &str| {
        with_changes(&model, &crowded(values, first, last), &[]).success().matches(" = shl ").count()
    };
    for last in [format!("  %b = shl i64 %x, 3\n{uses}"), uses.replace("%b", "%a")] {
        assert_eq!([shifts(0, &last), shifts(20, &last)], [1, 2], "{last}");
    }
    // Without a later use of `%x`, a copy would only hold that in place of `%a`.
    assert_eq!(shifts(20, "  store volatile i64 %a, ptr %p"), 1);
}

#[test]
fn a_function_that_spills_is_left_alone_unless_it_gains_clearly() {
    let waste = "  %w = xor i64 %x, 5\n  %y = xor i64 %w, 5\n  store volatile i64 %y, ptr %p";
    let model = format!("{FEW_REGISTERS}[margin]\nshare-of-spills = 0.2\n");
    assert!(!with_changes(&model, &crowded(2, waste, ""), &[]).success().contains("xor"));
    let outcome = with_changes(&model, &crowded(30, waste, ""), &["--stats", "--explain"]);
    assert_says(&outcome.stderr, "@f stays as it was");
    assert_says(&outcome.stderr, "for want of a clear gain: 1");
    assert_says(&outcome.stderr, "rules saved 0,");
    assert_eq!(outcome.success(), optimize(&crowded(30, waste, ""), &["--passes", "none"]));
    assert!(!optimize(&crowded(30, waste, ""), &["--cost", "size"]).contains("xor"));
}

#[test]
fn only_a_far_reaching_change_waives_the_margin() {
    let waste = "  %w = xor i64 %x, 5\n  %y = xor i64 %w, 5\n  store volatile i64 %y, ptr %p";
    let model = format!("{FEW_REGISTERS}[margin]\nshare-of-spills = 0.2\n");
    let is_saturated = |variables: usize| {
        let variable =
            |n| format!("  %a{n} = alloca i64\n  store i64 %x, ptr %a{n}\n  %l{n} = load i64, ptr %a{n}\n");
        let first = (0..variables).map(variable).collect::<String>() + waste;
        let output = with_changes(&model, &crowded(30, &first, ""), &[]).success();
        assert!(!output.contains("alloca"));
        !output.contains("xor")
    };
    assert_eq!([is_saturated(1), is_saturated(10)], [false, true]);
}

#[test]
fn a_phi_in_a_crowded_block_does_not_become_a_select() {
    // The division that goes would pay for the select.
    let first = "  %one = udiv i64 %x, %x\n  store volatile i64 %one, ptr %p";
    let join = "end:\n  %m = phi i64 [ %x, %0 ], [ 7, %call ]\n  store volatile i64 %m, ptr %p\n";
    let ir = crowded(40, first, "").replace("end:\n", join);
    let output = optimize(&ir, &["--cost", "x86-64", "--passes", "saturate"]);
    assert!(output.contains("phi i64") && !output.contains("udiv"), "{output}");
}

#[test]
fn phis_of_one_address_become_that_address() {
    let function = |second: &str| {
        format!(
            "define void @f(ptr %s, i1 %c) {{\nentry:\n  br i1 %c, label %a, label %b\n\
            a:\n  %p = getelementptr i8, ptr %s, i64 8\n  store volatile i8 0, ptr %p\n  br label %x\n\
            b:\n  %q = getelementptr {second}\n  store volatile i8 1, ptr %q\n  br label %y\n\
            x:\n  %r = phi ptr [ %p, %a ], [ %t, %y ]\n  store volatile i8 2, ptr %r\n  br label %y\n\
            y:\n  %t = phi ptr [ %q, %b ], [ %r, %x ]\n  store volatile i8 3, ptr %t\n  br label %x\n}}\n"
        )
    };
    let phis = |second| optimize(&function(second), &["--cost", "x86-64"]).matches("phi ptr").count();
    assert_eq!(phis("i8, ptr %s, i64 8"), 0);
    assert_eq!(phis("i8, ptr %s, i64 9"), 2);
}

fn statistics(ir: &str, arguments: &[&str]) -> serde_json::Value {
    serde_json::from_str(&optimize(ir, &[&["--stats-json", "-", "-o", "/dev/null"], arguments].concat()))
        .unwrap()
}

#[test]
fn a_function_that_asks_to_be_small_gets_the_model_for_size() {
    let attributes = ["nounwind", "minsize", "optsize", "cold"];
    let ir = attributes.map(|name| format!("define void @{name}() {name} {{\n  ret void\n}}\n")).concat();
    let models = |arguments: &[&str]| {
        let all = statistics(&ir, arguments);
        [0, 1, 2, 3].map(|index| all["functions"][index]["cost_model"].as_str().unwrap().to_owned())
    };
    for (triple, model) in [
        ("x86_64-linux-gnu", "x86-64"),
        ("thumbv7m-none-eabi", "arm"),
        ("riscv32-unknown-elf", "riscv32"),
        ("riscv64-linux-gnu", "riscv64"),
        ("arm64-apple-macos", "aarch64"),
    ] {
        let for_size = &*format!("{model}-size");
        assert_eq!(models(&["--mtriple", triple]), [model, for_size, for_size, for_size]);
        assert_eq!(models(&["--mtriple", triple, "--cost", model]), [model; 4]);
    }
    assert_eq!(models(&["--mtriple", "amdgcn-amd-amdhsa"]), ["amdgpu"; 4]);
}

#[test]
fn the_statistics_say_when_a_triple_has_no_model() {
    let says = |arguments: &[&str]| {
        run(tool().arg("--stats").args(arguments), "").stderr.contains("no cost model is built in")
    };
    assert!(says(&["--mtriple", "mips-linux-gnu"]));
    assert!(
        !says(&["--mtriple", "mips-linux-gnu", "--cost", "size"])
            && !says(&["--mtriple", "riscv32"])
            && !says(&[])
    );
}

#[test]
fn a_block_that_seldom_runs_counts_less() {
    let cost = |weights: &str, callee: &str, work: &str| {
        let ir = format!(
            "define void @f(ptr %p, i1 %c) {{\n  br label %loop\nloop:\n  br i1 %c, label %rare, label %latch{weights}\n\
            rare:\n  call void @{callee}()\n{work}  br label %latch\nlatch:\n  br label %loop\n}}\n\
            declare void @usual()\ndeclare void @fail() cold\n!0 = !{{!\"branch_weights\", i32 1, i32 3}}\n"
        );
        statistics(&ir, &["--cost", "x86-64", "--passes", "none"])["functions"][0]["cost_before"]
            .as_f64()
            .unwrap()
    };
    let runs = |weights, callee| {
        (cost(weights, callee, "  store i8 0, ptr %p\n") - cost(weights, callee, "")).round()
    };
    assert_eq!([runs("", "usual"), runs(", !prof !0", "usual"), runs("", "fail")], [8.0, 2.0, 1.0]);
}
