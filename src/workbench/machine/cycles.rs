//! Cycles by `llvm-mca`: each basic block on its own, weighted by the depth of its loop.

use std::fmt::Write as _;

use anyhow::ensure;

use super::Measures;
use crate::cost::CostModel;
use crate::host::Tool;

/// How often each block is simulated.
const ITERATIONS: u64 = 10;

struct Block<'a> {
    function: &'a str,
    loop_depth: u32,
    instructions: Vec<&'a str>,
}

pub fn measure(
    assembly: &str,
    mca: &Tool,
    triple: Option<&str>,
    weights: &CostModel,
) -> anyhow::Result<Measures> {
    let blocks = blocks(assembly);
    let mut measures: Measures = blocks.iter().map(|block| (block.function.into(), 0)).collect();
    let blocks: Vec<_> = blocks.into_iter().filter(|block| !block.instructions.is_empty()).collect();
    if blocks.is_empty() {
        return Ok(measures);
    }
    let mut regions = String::new();
    for block in &blocks {
        _ = writeln!(regions, "# LLVM-MCA-BEGIN\n{}\n# LLVM-MCA-END", block.instructions.join("\n"));
    }
    let iterations = format!("-iterations={ITERATIONS}");
    // The default is the host's processor, which would make the result depend on the host.
    let arguments = ["-all-views=false", "-summary-view", "-mcpu=generic", &iterations];
    let report = mca.run(&arguments.into_iter().chain(triple).collect::<Vec<_>>(), &regions)?;
    let report = String::from_utf8_lossy(&report);
    let totals = report.lines().filter_map(|line| line.strip_prefix("Total Cycles:")?.trim().parse().ok());
    let totals: Vec<u64> = totals.collect();
    ensure!(totals.len() == blocks.len(), "llvm-mca reported on {} of {} blocks", totals.len(), blocks.len());
    for (block, cycles) in blocks.iter().zip(totals) {
        *measures.entry(block.function.into()).or_default() +=
            cycles * u64::from(weights.weight(block.loop_depth));
    }
    measures.values_mut().for_each(|cycles| *cycles = cycles.div_ceil(ITERATIONS));
    Ok(measures)
}

/// Reads the comments that `llc` writes. Calls are left out, since `llvm-mca` takes each to last 100 cycles.
fn blocks(assembly: &str) -> Vec<Block<'_>> {
    let (mut blocks, mut function) = (Vec::<Block<'_>>::new(), None);
    for line in assembly.lines() {
        if let Some((_, name)) = line.split_once("-- Begin function ") {
            function = Some(name.trim_start_matches('\u{1}'));
        } else if line.ends_with("-- End function") {
            function = None;
        }
        let Some(function) = function else { continue };
        let label = line.trim_start_matches(['.', '#', '/', '@', ';', ' ']);
        if label.starts_with("LBB") || label.starts_with("%bb.") {
            blocks.push(Block { function, loop_depth: 0, instructions: Vec::new() });
        }
        let Some(block) = blocks.last_mut().filter(|block| block.function == function) else { continue };
        let instruction =
            line.strip_prefix('\t').filter(|text| text.starts_with(|c: char| c.is_ascii_alphabetic()));
        if let Some(instruction) = instruction {
            let opcode = instruction.split_whitespace().next().unwrap_or_default();
            let is_call =
                opcode.starts_with("call") || matches!(opcode, "bl" | "blr" | "blx" | "jal" | "jalr");
            block.instructions.extend((!is_call).then_some(instruction));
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
        let found: Vec<_> =
            super::blocks(assembly).into_iter().map(|block| (block.loop_depth, block.instructions)).collect();
        assert_eq!(found, [(0, vec!["pushq\t%rbx"]), (1, vec!["incl\t%ebx"]), (2, vec!["jmp\t.LBB0_2"])]);
    }
}
