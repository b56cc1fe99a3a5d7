//! Makes an object anew with `llc`, as rustc's own code generator would.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use anyhow::{Context as _, ensure};
use object::{Object as _, ObjectSection as _};

use super::super::settings::{Backend, Module, Settings};
use super::invocation::Invocation;
use crate::host::Tool;

/// Where rustc's defaults differ from those of `llc`.
const RUSTC_DEFAULTS: [&str; 6] = [
    "-function-sections",
    "-data-sections",
    "-trap-unreachable",
    "-no-trap-after-noreturn",
    "-generate-arange-section",
    "-x86-relax-relocations=false",
];

/// The section in which an object of a library carries its bitcode, for a later LTO.
const BITCODE_SECTION: &str = ".llvmbc";

/// LLVM's programs, each new enough for rustc's bitcode.
pub struct Tools {
    pub llvm_version: u32,
    disassembler: Tool,
    llc: Tool,
    pub archiver: Tool,
}

impl Tools {
    pub fn for_release(llvm_version: u32) -> anyhow::Result<Self> {
        let advice = format!("install LLVM {llvm_version} (Debian's package is llvm-{llvm_version})");
        let find = |name| {
            let (release, tool) = Tool::of_release(name, Some(llvm_version))
                .with_context(|| format!("neither {name} nor {name}-N is on the path; {advice}"))?;
            ensure!(
                release >= llvm_version,
                "rustc's LLVM {llvm_version} is newer than {}, which is LLVM {release}; {advice}",
                tool.path().display()
            );
            Ok(tool)
        };
        Ok(Self {
            llvm_version,
            llc: find("llc")?,
            disassembler: find("llvm-dis")?,
            archiver: find("llvm-ar")?,
        })
    }

    /// Replaces `object` by one from the module that rustc has left beside it. On an error it stays as it is.
    pub fn remake(&self, object: &Path, rustc: &Invocation, settings: &Settings) -> anyhow::Result<()> {
        let printed = fs::read(object.with_extension("ll"));
        // rustc fills the bitcode section after it has saved the bitcode, and before it prints the text.
        let lacks_section = printed.is_err();
        let module = match printed {
            Ok(text) => text,
            Err(_) => {
                let bitcode = fs::read(object.with_extension("bc"))
                    .context("rustc took code from its incremental cache; build with CARGO_INCREMENTAL=0")?;
                self.disassembler.run(&["-preserve-ll-uselistorder", "-o", "-"], bitcode)?
            }
        };
        let text = String::from_utf8_lossy(&module);
        if !text.contains("\ndefine ") {
            return Ok(());
        }
        let old = fs::read(object)?;
        let old = object::File::parse(&*old).ok().filter(|file| file.format() == object::BinaryFormat::Elf);
        let old = old.context("the target's objects are not ELF")?;
        let backend = Backend {
            llvm_version: self.llvm_version,
            llc: Some(self.llc.path().into()),
            llc_arguments: llc_arguments(rustc, &text),
        };
        let mut optimized = settings.optimize(rustc.name(), &Module::new(&module), &backend)?;
        if let Some(section) = old.section_by_name(BITCODE_SECTION).filter(|_| lacks_section) {
            optimized.extend(embedded(section.data()?).bytes());
        }
        let output = ["-filetype=obj", "-o", "-"].map(String::from);
        let new = self.llc.run(&[&backend.llc_arguments, &output[..]].concat(), optimized)?;
        // The old file may be a hard link into the incremental cache, so it is not written in place.
        let draft = object.with_extension("new");
        Ok(fs::write(&draft, new).and_then(|()| fs::rename(&draft, object))?)
    }
}

/// The target's own settings are not on rustc's command line, but they have left their marks in the module.
fn llc_arguments(rustc: &Invocation, module: &str) -> Vec<String> {
    let level = rustc.codegen("opt-level").filter(|level| ["1", "3"].contains(level)).unwrap_or("2");
    let metadata = || module.lines().filter(|line| line.starts_with('!'));
    let relocation = match rustc.codegen("relocation-model") {
        _ if metadata().any(|line| line.contains(r#", !"PIC Level", "#)) => "pic",
        Some(model @ ("dynamic-no-pic" | "ropi" | "rwpi" | "ropi-rwpi")) => model,
        _ => "static",
    };
    let mut arguments = vec![format!("-O{level}"), format!("-relocation-model={relocation}")];
    arguments.extend(RUSTC_DEFAULTS.map(String::from));

    // Each function has the target's features, and some have more.
    let groups = module.lines().filter(|line| line.starts_with("attributes #"));
    let processors = groups.filter_map(|group| {
        Some((string_after(group, r#""target-cpu"=""#)?, string_after(group, r#""target-features"=""#)))
    });
    if let Some((processor, features)) = processors.min_by_key(|(_, features)| features.map(str::len)) {
        arguments.push(format!("-mcpu={processor}"));
        arguments.extend(features.map(|features| format!("-mattr={features}")));
    }
    let abi = metadata().find_map(|line| string_after(line, r#"!"target-abi", !""#));
    arguments.extend(abi.map(|abi| format!("-target-abi={abi}")));
    arguments.extend(rustc.codegen_values("llvm-args").flat_map(str::split_whitespace).map(String::from));
    arguments
}

/// What stands between `opening` and the next quote.
fn string_after<'a>(line: &'a str, opening: &str) -> Option<&'a str> {
    line.split_once(opening)?.1.split('"').next()
}

/// A global that puts `bitcode` into its section, which the linker leaves out.
fn embedded(bitcode: &[u8]) -> String {
    let mut global = format!("\n@rustc.embedded.module = private constant [{} x i8] c\"", bitcode.len());
    bitcode.iter().for_each(|byte| _ = write!(global, "\\{byte:02X}"));
    global + &format!("\", section \"{BITCODE_SECTION}\", align 1, !exclude !{{}}\n")
}
