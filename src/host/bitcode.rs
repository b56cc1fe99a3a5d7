//! Bitcode, which LLVM's own `llvm-dis` and `llvm-as` turn into text and back.

use std::path::Path;

use anyhow::{Context as _, anyhow, ensure};

use super::Tool;

/// The first bytes of bitcode, and of the wrapper that Apple's targets put around it.
const MAGIC_NUMBERS: [&[u8]; 2] = [b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"];

pub fn is_bitcode(bytes: &[u8]) -> bool {
    MAGIC_NUMBERS.iter().any(|magic| bytes.starts_with(magic))
}

/// Whether a module that is written to `path` has to be bitcode.
pub fn is_named_so(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "bc")
}

/// The text of a module, in the spelling of the `wanted` release of LLVM if its tools are installed.
pub fn disassemble(bitcode: &[u8], wanted: Option<u32>) -> anyhow::Result<Vec<u8>> {
    let (release, tool) = find("llvm-dis", wanted)?;
    tool.run(&["-o", "-"], bitcode).map_err(|error| {
        anyhow!(
            "{error:#}\nThat is LLVM {release}. Unless the file is damaged, a newer LLVM wrote it: \
             install the llvm-dis of that release (Debian's package is llvm-N)."
        )
    })
}

/// An `llvm-as` whose bitcode the `wanted` release of LLVM can read, with its own release.
pub fn assembler(wanted: Option<u32>) -> anyhow::Result<(u32, Tool)> {
    let (release, tool) = find("llvm-as", wanted)?;
    if let Some(wanted) = wanted {
        ensure!(
            release <= wanted,
            "LLVM {wanted} cannot read the bitcode of {}, which is LLVM {release}; \
             install llvm-as-{wanted} (Debian's package is llvm-{wanted}), or write text",
            tool.path().display()
        );
    }
    Ok((release, tool))
}

/// Bitcode that the `wanted` release of LLVM can read.
pub fn assemble(text: &str, wanted: Option<u32>) -> anyhow::Result<Vec<u8>> {
    let (release, tool) = assembler(wanted)?;
    tool.run(&["-o", "-"], text).map_err(|error| {
        anyhow!(
            "{error:#}\nThat is LLVM {release}. If the module is for a newer LLVM, install the llvm-as of that \
             release (Debian's package is llvm-N), or write text."
        )
    })
}

fn find(name: &str, wanted: Option<u32>) -> anyhow::Result<(u32, Tool)> {
    Tool::of_release(name, wanted).with_context(|| {
        format!(
            "bitcode needs {name}, but neither {name} nor {name}-N is on the path; \
             install LLVM (Debian's package is llvm-N), or use text"
        )
    })
}
