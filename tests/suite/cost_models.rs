//! Cost-model files, and that they alone decide.

use std::fs;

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
