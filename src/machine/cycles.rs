//! Cycles by `llvm-mca`: each basic block on its own, weighted by the depth of its loop.

use std::fmt::Write as _;

use anyhow::{Context as _, ensure};
use rustc_hash::FxHashMap;

use super::assembly;
use crate::cost::{CostModel, Platform};
use crate::host::Tool;

/// How often each block is simulated.
const ITERATIONS: u64 = 10;

/// For the architectures whose `generic` processor has no timings, common ones that have. Each name is the start of
/// a triple. The first processor that has all the instructions is taken.
const STAND_INS: [(&str, &[&str]); 4] = [
    ("thumb", &["cortex-m4", "cortex-m85", "cortex-a57"]),
    ("arm", &["cortex-a57"]),
    ("riscv32", &["rocket-rv32"]),
    ("riscv64", &["sifive-u74"]),
];

struct Block<'a> {
    loop_depth: u32,
    instructions: Vec<&'a str>,
}

/// The cycles of each function, by the name that the comments give it.
pub fn measure<'a>(
    assembly: &'a str,
    mca: &Tool,
    triple: Option<&str>,
    platform: &Platform<'_>,
    weights: &CostModel,
) -> anyhow::Result<FxHashMap<&'a str, u64>> {
    let functions = assembly::functions(assembly);
    let mut measures: FxHashMap<_, _> = functions.keys().map(|&name| (name, 0)).collect();
    let all =
        functions.iter().flat_map(|(&name, lines)| blocks(lines).into_iter().map(move |block| (name, block)));
    let blocks: Vec<_> = all.filter(|(_, block)| !block.instructions.is_empty()).collect();
    if blocks.is_empty() {
        return Ok(measures);
    }
    // Mach-O's assembler insists that a local label is defined.
    let labels = assembly.lines().filter_map(assembly::label).filter(|label| label.starts_with('L'));
    let mut regions: String = labels.flat_map(|label| [label, ":\n"]).collect();
    for (_, block) in &blocks {
        _ = writeln!(regions, "# LLVM-MCA-BEGIN\n{}\n# LLVM-MCA-END", block.instructions.join("\n"));
    }
    let report = simulate(&regions, mca, triple, platform)?;
    let totals = report.lines().filter_map(|line| line.strip_prefix("Total Cycles:")?.trim().parse().ok());
    let totals: Vec<u64> = totals.collect();
    ensure!(totals.len() == blocks.len(), "llvm-mca reported on {} of {} blocks", totals.len(), blocks.len());
    for ((name, block), cycles) in blocks.iter().zip(totals) {
        *measures.entry(name).or_default() += cycles * u64::from(weights.weight(block.loop_depth));
    }
    measures.values_mut().for_each(|cycles| *cycles = cycles.div_ceil(ITERATIONS));
    Ok(measures)
}

/// The report for the first processor that `llvm-mca` can simulate. Its own default is the host's, which would
/// make the result depend on the host.
fn simulate(
    regions: &str,
    mca: &Tool,
    triple: Option<&str>,
    platform: &Platform<'_>,
) -> anyhow::Result<String> {
    let mut arguments =
        vec!["-all-views=false".into(), "-summary-view".into(), format!("-iterations={ITERATIONS}")];
    arguments.extend(triple.map(|triple| format!("-mtriple={triple}")));
    arguments.extend(platform.features().map(|feature| format!("-mattr={feature}")));
    let is_own = |&&(start, _): &&(&str, _)| triple.is_some_and(|triple| triple.starts_with(start));
    let stand_ins = STAND_INS.iter().find(is_own).map_or(&[][..], |&(_, names)| names);
    let mut first_failure = None;
    for name in platform.processor.into_iter().chain(["generic"]).chain(stand_ins.iter().copied()) {
        match mca.run(&[&arguments[..], &[format!("-mcpu={name}")]].concat(), regions) {
            Ok(report) => return Ok(String::from_utf8_lossy(&report).into()),
            Err(failure) => _ = first_failure.get_or_insert(failure),
        }
    }
    first_failure.map_or(Ok(String::new()), Err).context("name a processor with --mcpu NAME")
}

/// Calls are left out, since `llvm-mca` takes each to last 100 cycles.
fn blocks<'a>(lines: &[&'a str]) -> Vec<Block<'a>> {
    let mut blocks = Vec::new();
    for line in lines {
        let label = line.trim_start_matches(['.', '#', '/', '@', ';', ' ']);
        if label.starts_with("LBB") || label.starts_with("%bb.") {
            blocks.push(Block { loop_depth: 0, instructions: Vec::new() });
        }
        let Some(block) = blocks.last_mut() else { continue };
        if let Some(instruction) = assembly::instruction(line) {
            block.instructions.extend((!assembly::is_call(instruction)).then_some(instruction));
        } else if let Some((before, depth)) = line.rsplit_once("Depth=")
            && (before.contains("in Loop:") || before.contains("Loop Header:"))
        {
            block.loop_depth = depth.trim().parse().unwrap_or(0);
        }
    }
    blocks
}

#[cfg(test)]
mod tests {
    #[test]
    fn blocks_have_their_own_loop_depth_and_no_calls() {
        let assembly = "\t.globl\tf # -- Begin function f\nf:\n# %bb.0:\n\tpushq\t%rbx\n\t.p2align 4\n\
            .LBB0_1: # =>This Loop Header: Depth=1\n   # Child Loop BB0_2 Depth 2\n\tcallq\tg\n\tincl\t%ebx\n\
            .LBB0_2: # Parent Loop BB0_1 Depth=1\n  # =>  This Inner Loop Header: Depth=2\n\tjmp\t.LBB0_2\n\
            # -- End function\n\tnop\n";
        let blocks = super::blocks(&super::assembly::functions(assembly)["f"]);
        let found: Vec<_> = blocks.into_iter().map(|block| (block.loop_depth, block.instructions)).collect();
        assert_eq!(found, [(0, vec!["pushq\t%rbx"]), (1, vec!["incl\t%ebx"]), (2, vec!["jmp\t.LBB0_2"])]);
    }
}
