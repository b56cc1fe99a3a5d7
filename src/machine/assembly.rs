//! Reads the assembly that `llc` writes, with the help of its comments.

use rustc_hash::FxHashMap;

/// The lines of each function, by the name in its comments.
pub fn functions(assembly: &str) -> FxHashMap<&str, Vec<&str>> {
    let (mut functions, mut current) = (FxHashMap::<_, Vec<_>>::default(), None);
    for line in assembly.lines() {
        if let Some((_, name)) = line.split_once("-- Begin function ") {
            current = Some(name.trim_start_matches('\u{1}'));
        } else if line.ends_with("-- End function") {
            current = None;
        }
        if let Some(name) = current {
            functions.entry(name).or_default().push(line);
        }
    }
    functions
}

/// The instruction on `line`, with any comment after it.
pub fn instruction(line: &str) -> Option<&str> {
    line.strip_prefix('\t').filter(|text| text.starts_with(|c: char| c.is_ascii_alphabetic()))
}

pub fn is_call(instruction: &str) -> bool {
    let opcode = instruction.split_whitespace().next().unwrap_or_default();
    opcode.starts_with("call") || matches!(opcode, "bl" | "blr" | "blx" | "jal" | "jalr" | "tail")
}

/// The label that `line` defines.
pub fn label(line: &str) -> Option<&str> {
    line.split([' ', '\t']).next()?.strip_suffix(':')
}

/// The instructions of a function and the labels of its blocks, for a reader.
pub fn listing(lines: &[&str]) -> String {
    let shown = lines.iter().filter_map(|line| match (instruction(line), label(line)) {
        // `llc` pads a line with spaces before a comment. Arm's `#` for an immediate has only one before it.
        (Some(text), _) => Some(format!("  {}\n", text.split("  ").next()?.replace('\t', " "))),
        (_, Some(label)) if label.trim_start_matches('.').starts_with("LBB") => Some(format!("{label}:\n")),
        _ => None,
    });
    shown.collect()
}
