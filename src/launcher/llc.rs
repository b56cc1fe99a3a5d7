//! Makes an object anew with `llc`, for the compilers whose own code generator cannot be run on its own.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use object::{Object as _, ObjectSection as _};

use super::module::Module;
use super::optimizer::{Backend, optimize};
use super::settings::Settings;
use super::size::Size;
use super::summary::Outcome;
use crate::host::Tool;

/// The section in which an object carries the bitcode that it was made from.
pub const BITCODE_SECTION: &str = ".llvmbc";

/// LLVM's programs, each new enough for a compiler's bitcode.
pub struct Tools {
    pub llvm_version: u32,
    /// What messages call the compiler.
    compiler: &'static str,
    llc: Tool,
}

/// An object of the compiler's, and what it was made from.
pub struct Unit<'a> {
    pub name: &'a str,
    pub object: &'a [u8],
    pub module: &'a Module,
    pub llc_arguments: Vec<String>,
    pub is_for_size: bool,
    /// IR that eqsat-opt need not see.
    pub appendix: &'a dyn Fn() -> String,
}

impl Tools {
    /// Those beside the compiler's `program`, or else those on the path.
    pub fn find(compiler: &'static str, llvm_version: u32, program: Option<&Path>) -> anyhow::Result<Self> {
        Ok(Self { llvm_version, compiler, llc: find("llc", compiler, llvm_version, program)? })
    }

    pub fn other(&self, name: &str) -> anyhow::Result<Tool> {
        find(name, self.compiler, self.llvm_version, Some(self.llc.path()))
    }

    /// Writes `NAME.ll` for each `NAME.bc`, in one run.
    pub fn disassemble(&self, files: &[PathBuf]) -> anyhow::Result<()> {
        if !files.is_empty() {
            let arguments =
                files.iter().map(PathBuf::as_path).chain([Path::new("-preserve-ll-uselistorder")]);
            self.other("llvm-dis")?.run(&arguments.collect::<Vec<_>>(), "")?;
        }
        Ok(())
    }

    /// The object that is to take the place of the compiler's, if there is one.
    pub fn remake(&self, unit: Unit<'_>, settings: &Settings) -> anyhow::Result<(Option<Vec<u8>>, Outcome)> {
        let own = Size::of(unit.object).context("the compiler's object has an unknown format")?;
        let llc = Some(self.llc.path().into());
        let backend = Backend { llvm_version: self.llvm_version, llc, llc_arguments: unit.llc_arguments };
        let Some(optimized) = optimize(unit.name, unit.module, &backend, settings)? else {
            return Ok((None, Outcome::of(own, own, false)));
        };
        let arguments =
            [&backend.llc_arguments, &["-filetype=obj", "-o", "-"].map(String::from)[..]].concat();
        let text = optimized + &(unit.appendix)();
        let compile = || self.llc.run(&arguments, &text);
        let object = match &settings.cache {
            // The compiler's object stands for the files that the module's assembly includes.
            Some(cache) => {
                cache.answer(("object", self.llc.identity(), &arguments, &text, unit.object), compile)?
            }
            None => compile()?,
        };
        let size = Size::of(&object).context("llc has written no object")?;
        Ok(match Outcome::of(own, size, unit.is_for_size || settings.is_picking()) {
            larger @ Outcome::Larger { .. } => (None, larger),
            outcome => (Some(object), outcome),
        })
    }
}

fn find(name: &str, compiler: &str, wanted: u32, neighbour: Option<&Path>) -> anyhow::Result<Tool> {
    let beside =
        neighbour.and_then(|program| fs::canonicalize(program).ok()).map(|path| path.with_file_name(name));
    if let Some(path) = beside.filter(|path| path.is_file()) {
        return Ok(Tool::at(path));
    }
    let advice = format!("install LLVM {wanted} (Debian's package is llvm-{wanted})");
    let (release, tool) = Tool::of_release(name, Some(wanted))
        .with_context(|| format!("neither {name} nor {name}-N is on the path; {advice}"))?;
    ensure!(
        release >= wanted,
        "{compiler}'s LLVM {wanted} is newer than {}, which is LLVM {release}; {advice}",
        tool.path().display()
    );
    Ok(tool)
}

/// The contents of a section of an object.
pub fn section<'a>(object: &'a [u8], name: &str) -> Option<&'a [u8]> {
    object::File::parse(object).ok()?.section_by_name(name)?.data().ok()
}
