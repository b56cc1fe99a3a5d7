//! Cost-model files, and that they alone decide.

use std::fs;

use crate::saturation::function_statistics;
use crate::support::{Outcome, optimize, run, tool};

fn with_model(model: &str, ir: &str) -> Outcome {
    let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    fs::write(&file, model).unwrap();
    run(tool().arg("--cost").arg(file.path()), ir)
}

#[test]
fn one_function_narrows_for_one_target_and_widens_for_another_as_the_manual_shows() {
    let input = fs::read_to_string("examples/two-targets.ll").unwrap();
    let manual = fs::read_to_string("docs/cost-models.md").unwrap();
    for (model, triple, compare) in
        [("x86-64", "x86_64-linux", "icmp ult i8"), ("arm", "thumbv7m-none-eabi", "icmp ult i32")]
    {
        let output = optimize(&input, &["--cost", model]);
        assert!(output.contains(compare) && manual.contains(output.trim()), "{output}");
        assert!(optimize(&input, &["--mtriple", triple]).contains(output.trim()));
    }
}

#[test]
fn a_model_of_ones_own_changes_the_choice() {
    let input = "define i32 @f(i32 %x) {\n  %r = mul i32 %x, 8\n  ret i32 %r\n}\n";
    let priced = |cost| {
        with_model(&format!("extends = \"x86-64\"\n[operations]\nshl = {{ i32 = {cost} }}\n"), input)
            .success()
    };
    assert!(priced(1).contains("shl i32 %x, 3"));
    assert!(priced(9).contains("mul i32 %x, 8"));
}

#[test]
fn a_mistake_in_a_model_names_its_line() {
    for (model, cause) in [
        ("[operations]\nmull = 2", "unknown operation `mull`"),
        ("[operations]\nmul = -2", "is negative"),
        ("[operations]\nmul = { int = 2 }", "unknown key `int`"),
        ("[context]\nfolded-geps = 1", "folded-geps"),
        ("[target]\ndata-layout = \"p:x\"", "no part of a data layout"),
        ("\nextends = \"vax\"", "no built-in cost model `vax`"),
        ("[when.\"+zbb\".operations]\nmull = 2", "unknown operation `mull`"),
        ("\n[when.\"+zba +zbb\"]", "with commas between them"),
        ("[when.\"+zbb\"]\nextends = \"arm\"", "only a whole file"),
        ("[patterns]\n\"(ad x y)\" = 1", "`ad`"),
        ("[when.\"+a\".patterns]\n\"(br x)\" = 1", "pattern"),
        ("[target]\nindex-scales = [18446744073709551615]", "too large"),
        ("\nwhen.a = [1]\n[patterns]\n\"bad(\" = 1", "expected"),
        ("\nformat = 2", "reads format 1"),
    ] {
        let message = with_model(model, "").failure(1);
        assert!(message.contains(".toml:2:") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_copy_of_each_built_in_model_is_read() {
    let input = fs::read_to_string("examples/two-targets.ll").unwrap();
    for entry in fs::read_dir("rules/costs").unwrap() {
        let path = entry.unwrap().path();
        let built_in = optimize(&input, &["--cost".as_ref(), path.file_stem().unwrap()]);
        assert_eq!(with_model(&fs::read_to_string(&path).unwrap(), &input).success(), built_in);
    }
}

fn rotation(attributes: &str) -> String {
    format!(
        "define i32 @f(i32 noundef %x) {attributes} {{
           %high = shl i32 %x, 5
           %low = lshr i32 %x, 27
           %r = or i32 %high, %low
           ret i32 %r
         }}"
    )
}

fn model_of(ir: &str, flags: &[&str]) -> String {
    function_statistics(ir, flags)[0]["cost_model"].as_str().unwrap().into()
}

#[test]
fn a_function_gets_the_parts_for_its_processor() {
    for (triple, attributes, flags, wanted) in [
        ("riscv32", "", &[][..], "riscv32"),
        ("riscv32", r#""target-features"="+m,+zbb,-zbs""#, &[], "riscv32 with +zbb"),
        ("riscv32", r#"minsize "target-features"="+m,+zcb""#, &[], "riscv32-size with +zcb"),
        ("riscv32", r#""target-features"="+zmmul,+zbbx""#, &[], "riscv32 with -m"),
        ("riscv32", r#""target-features"="+m,+zbb""#, &["--mattr", "-zbb,+zbs"], "riscv32 with +zbs"),
        ("riscv64", "", &["-mattr=+zba"], "riscv64 with +zba"),
        ("riscv64", "", &["--mattr=-m"], "riscv64 with -m"),
        ("thumbv6m-none-eabi", "optsize", &[], "arm-size with thumbv6m"),
        ("thumb-none-eabi", "", &["-mcpu=cortex-m0plus"], "arm with cortex-m0*"),
        ("thumbv7m-none-eabi", r#""target-cpu"="cortex-m3""#, &["--mcpu", "cortex-m0"], "arm"),
        (
            "x86_64-linux",
            r#""target-features"="+popcnt,+sse2""#,
            &["--cost", "x86-64-size"],
            "x86-64-size with +popcnt",
        ),
        ("x86_64-linux", r#""target-cpu"="skylake""#, &[], "x86-64 with *lake*"),
        ("wasm32-wasip1", "minsize", &[], "wasm32-size"),
    ] {
        assert_eq!(model_of(&rotation(attributes), &[&["--mtriple", triple], flags].concat()), wanted);
    }
}

#[test]
fn two_functions_of_one_module_are_priced_apart() {
    let ir = rotation("") + "\n" + &rotation(r#""target-features"="+m,+zbb""#).replace("@f", "@g");
    let output = optimize(&ir, &["--mtriple", "riscv32"]);
    let (plain, with_zbb) = output.split_once("@g").unwrap();
    assert!(!plain.contains("call i32 @llvm.fsh") && with_zbb.contains("call i32 @llvm.fsh"), "{output}");
}

#[test]
fn a_later_layer_wins() {
    let folder = tempfile::tempdir().unwrap();
    let price = |model: &str, features: &str| {
        let path = folder.path().join("own.toml");
        fs::write(&path, model).unwrap();
        let ir = "define i32 @f(i32 %x) {\n  %r = call i32 @llvm.ctpop.i32(i32 %x)\n  ret i32 %r\n}";
        let statistics = function_statistics(ir, &["--cost", path.to_str().unwrap(), "--mattr", features]);
        statistics[0]["cost_before"].as_f64().unwrap() - 1.0
    };
    fs::create_dir(folder.path().join("family")).unwrap();
    fs::write(folder.path().join("family/core.toml"), "extends = \"base.toml\"").unwrap();
    let base = "extends = \"riscv32\"
                when.\"+z\".operations.ctpop = 5
                when.\"+y\".operations.ctpop = 6
                when.\"+y\".when.\"+x\".operations.ctpop = 7";
    fs::write(folder.path().join("family/base.toml"), base).unwrap();
    let inherits = "extends = \"family/core.toml\"";
    for (features, wanted) in [("+x", 16.0), ("+zbb", 1.0), ("+zbb,+z", 5.0), ("+y,+z", 6.0), ("+x,+y", 7.0)]
    {
        assert_eq!(price(inherits, features), wanted, "{features}");
    }
    assert_eq!(price(&format!("{inherits}\noperations.ctpop = 9"), "+zbb,+y"), 9.0);

    let own = folder.path().join("own.toml");
    let parent = folder.path().join("family/base.toml");
    run(tool().arg("--cost").arg(&own).arg("-o").arg(&parent), "").failure(1);
    assert_eq!(fs::read_to_string(&parent).unwrap(), base);
    fs::write(&own, "extends = \"own.toml\"").unwrap();
    assert!(run(tool().arg("--cost").arg(&own), "").failure(1).contains("extends itself"));
}

/// Two ways to compute `~(x | y)` from `~x`, which has to be computed anyway.
const NOR: &str = "define i32 @f(i32 noundef %x, i32 noundef %y, ptr %p) {
      %not.x = xor i32 %x, -1
      store i32 %not.x, ptr %p
      %either = or i32 %x, %y
      %r = xor i32 %either, -1
      ret i32 %r
    }";

fn cost_under(patterns: &str, ir: &str) -> f64 {
    let file = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    fs::write(&file, format!("target.legal-widths = [32]\n[patterns]\n{patterns}")).unwrap();
    function_statistics(ir, &["--cost", file.path().to_str().unwrap()])[0]["cost_before"].as_f64().unwrap()
}

#[test]
fn a_pattern_changes_what_is_extracted() {
    let rules = tempfile::Builder::new().suffix(".rules").tempfile().unwrap();
    fs::write(&rules, "format 2\nrule split: (not (or x y)) => (and (not x) (not y))").unwrap();
    let model = tempfile::Builder::new().suffix(".toml").tempfile().unwrap();
    for extractor in ["greedy", "ilp"] {
        for (patterns, wanted) in [("", "= or i32"), (r#""(and x (not y))" = 1"#, "= and i32")] {
            fs::write(&model, format!("[patterns]\n{patterns}")).unwrap();
            let mut command = tool();
            command.args(["--no-default-rules", "--extract", extractor, "--rules"]).arg(rules.path());
            let output = run(command.arg("--cost").arg(model.path()), NOR).success();
            assert!(output.contains(wanted), "{extractor} with {patterns}:\n{output}");
        }
    }
}

#[test]
fn a_pattern_spares_only_the_instructions_that_it_takes_the_place_of() {
    let function = |ty: &str, body: &str| {
        format!("define T @f(T %x, T %y, ptr %p) {{\n{}\nret T %r\n}}", body.replace("; ", "\n"))
            .replace('T', ty)
    };
    let scaled = r#""(add x (shl y C)) if C <= 3" = 1"#;
    let branch = r#""(br (icmp eq x 0))" = 1"#;
    let test = "%c = icmp eq T %x, 0; br i1 %c, label %a, label %b; a:; unreachable; b:";
    for (pattern, ty, body, saved) in [
        (scaled, "i32", "%s = shl T %y, 2; %r = add T %s, %x", 1.0),
        (scaled, "i32", "%s = shl T %y, 4; %r = add T %s, %x", 0.0),
        (scaled, "i64", "%s = shl T %y, 2; %r = add T %s, %x", 0.0),
        (scaled, "i32", "%s = shl T %y, 2; store T %s, ptr %p; %r = add T %s, %x", 0.0),
        (scaled, "i32", "%s = shl T %y, 2; br label %next; next:; %r = add T %s, %x", 0.0),
        (scaled, "i32", "%s = shl T %y, 2; %t = shl T %x, 1; %r = add T %s, %t", 1.0),
        (r#""(add x (shl y C))" = 5"#, "i32", "%s = shl T %y, 2; %r = add T %s, %x", 0.0),
        (branch, "i32", &format!("{test}; %r = add T %x, %y"), 1.0),
        (branch, "i32", &format!("{test}; %r = zext i1 %c to T"), 0.0),
    ] {
        let ir = function(ty, body);
        assert_eq!(cost_under("", &ir) - cost_under(pattern, &ir), saved, "{pattern}\n{ir}");
    }
}

#[test]
fn tune_measures_a_processor_without_a_corpus() {
    let model = |features: &str| {
        let arguments = ["tune", "--mtriple", "riscv32", "--mattr", features, "-o", "-"];
        run(tool().args(arguments), "").success().parse::<toml::Table>().unwrap()
    };
    let (plain, with_zbb) = (model("+m"), model("+m,+zbb"));
    let ctpop = |model: &toml::Table| model["operations"]["ctpop"]["default"].as_float().unwrap();
    assert!(ctpop(&plain) > 40.0 && ctpop(&with_zbb) == 4.0);
    let and_not = |model: &toml::Table| model["patterns"].get("(and x (not y)) if variable(x)").cloned();
    assert_eq!((and_not(&plain), and_not(&with_zbb)), (None, Some(4.0.into())));
    with_model(&with_zbb.to_string(), NOR).success();
    assert!(run(tool().args(["tune", "-o", "-"]), "").failure(1).contains("--mtriple"));
}

#[test]
fn a_tile_closes_no_cycle() {
    // `%b` is `%a`, so the class of `%a` has a node with that very class as an operand.
    let ir = "define i32 @f(i32 noundef %x, i32 noundef %y, i32 noundef %z, ptr %p, i32 %k) {
          %m = mul i32 %y, %z
          %a = and i32 %m, %y
          %b = and i32 %a, %y
          %r = add i32 %x, %b
          store volatile i32 %r, ptr %p
          %j = add i32 %k, 1
          %l = add i32 %j, 2
          ret i32 %l
        }";
    let output = with_model(r#"patterns."(add x (and y z))" = 1"#, ir).success();
    assert!(output.contains("add i32 %k, 3"), "{output}");
}
