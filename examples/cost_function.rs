//! Prices instructions in Rust, for a target that shifts by one bit in each cycle.

use eqsat_opt::{CostModel, Instruction, Options, Source, optimize};

fn cycles(instruction: &Instruction<'_>) -> Option<f64> {
    match instruction.name() {
        "shl" | "lshr" | "ashr" => Some(instruction.constants().nth(1)?.map_or(16.0, |amount| amount as f64)),
        "mul" => Some(4.0),
        _ => None,
    }
}

fn main() -> anyhow::Result<()> {
    let input = "
define void @scale(i32 %x, ptr %p, ptr %q) {
  %near = mul i32 %x, 4
  %far = mul i32 %x, 1024
  store i32 %near, ptr %p
  store i32 %far, ptr %q
  ret void
}";
    let mut options = Options::default();
    options.cost = CostModel::built_in("size").map(|model| model.with_function(cycles));
    let output = optimize(&Source::new("scale.ll", input), &options)?;
    print!("{output}");
    assert!(output.contains("%near = shl i32 %x, 2") && output.contains("%far = mul i32 %x, 1024"));
    Ok(())
}

#[test]
fn runs() -> anyhow::Result<()> {
    main()
}
