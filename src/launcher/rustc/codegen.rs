//! Makes rustc's objects anew, as its own code generator would.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use object::BinaryFormat;

use super::super::llc::{BITCODE_SECTION, Tools, Unit, section};
use super::super::module::{Module, string_after};
use super::super::settings::Settings;
use super::super::summary::Outcome;
use super::invocation::Invocation;

/// Where rustc's defaults differ from those of `llc`.
const RUSTC_DEFAULTS: [&str; 5] = [
    "-function-sections",
    "-data-sections",
    "-trap-unreachable",
    "-no-trap-after-noreturn",
    "-x86-relax-relocations=false",
];

/// The personality of wasm's own exceptions. Without options that no module shows, `llc` would drop their handlers.
const WASM_EXCEPTIONS: &str = "@__gxx_wasm_personality_v0";

/// What has become of an object.
pub struct Remade {
    pub is_replaced: bool,
    /// None if it has no code.
    pub outcome: Option<Outcome>,
}

/// Replaces each of `objects` by one from the module that rustc has left beside it. One with an error stays as it is.
pub fn remake_all(
    objects: &[&PathBuf],
    rustc: &Invocation,
    tools: &Tools,
    settings: &Settings,
) -> anyhow::Result<Vec<anyhow::Result<Remade>>> {
    let is_printed: Vec<_> = objects.iter().map(|object| object.with_extension("ll").exists()).collect();
    let unprinted = objects.iter().zip(&is_printed).filter(|(_, is_printed)| !**is_printed);
    let bitcode = unprinted.map(|(object, _)| object.with_extension("bc"));
    tools.disassemble(&bitcode.filter(|file| file.exists()).collect::<Vec<_>>())?;
    // One at a time, since cargo runs as many jobs as there are cores already.
    Ok(objects
        .iter()
        .zip(is_printed)
        .map(|(object, is_printed)| remake(object, is_printed, rustc, tools, settings))
        .collect())
}

/// `is_printed` says that the text is rustc's own. rustc fills the bitcode section after it has saved the bitcode, and
/// before it prints the text.
fn remake(
    path: &Path,
    is_printed: bool,
    rustc: &Invocation,
    tools: &Tools,
    settings: &Settings,
) -> anyhow::Result<Remade> {
    let Ok(text) = fs::read(path.with_extension("ll")) else {
        bail!("rustc took code from its incremental cache; build with CARGO_INCREMENTAL=0");
    };
    let module = Module::new(&text);
    if !module.has_code() {
        return Ok(Remade { is_replaced: false, outcome: None });
    }
    let object = fs::read(path)?;
    let mut llc_arguments = llc_arguments(rustc, &module);
    match object::File::parse(&*object).map(|file| file.format()) {
        Ok(BinaryFormat::Elf) => llc_arguments.push("-generate-arange-section".into()),
        Ok(BinaryFormat::Wasm) => {
            ensure!(
                !module.text().contains(WASM_EXCEPTIONS),
                "eqsat-wrap does not work with unwinding on wasm"
            );
        }
        _ => bail!("the target's objects are neither ELF nor wasm"),
    }
    let appendix =
        || section(&object, BITCODE_SECTION).filter(|_| !is_printed).map(embedded).unwrap_or_default();
    let is_for_size = matches!(rustc.codegen("opt-level"), Some("s" | "z"));
    let unit = Unit {
        name: rustc.name(),
        object: &object,
        module: &module,
        llc_arguments,
        is_for_size,
        appendix: &appendix,
    };
    let (new, outcome) = tools.remake(unit, settings)?;
    if let Some(new) = &new {
        // The old file may be a hard link into the incremental cache, so it is not written in place.
        let draft = path.with_extension("new");
        fs::write(&draft, new).and_then(|()| fs::rename(&draft, path))?;
    }
    Ok(Remade { is_replaced: new.is_some(), outcome: Some(outcome) })
}

/// The target's own settings are not on rustc's command line, but they have left their marks in the module.
fn llc_arguments(rustc: &Invocation, module: &Module) -> Vec<String> {
    let level = rustc.codegen("opt-level").filter(|level| ["1", "3"].contains(level)).unwrap_or("2");
    let relocation = match rustc.codegen("relocation-model") {
        _ if module.flag("PIC Level").is_some() => "pic",
        Some(model @ ("dynamic-no-pic" | "ropi" | "rwpi" | "ropi-rwpi")) => model,
        _ => "static",
    };
    let mut arguments = vec![format!("-O{level}"), format!("-relocation-model={relocation}")];
    arguments.extend(RUSTC_DEFAULTS.map(String::from));

    // Each function has the target's features, and some have more.
    let processors = module.lines_with("attributes #").filter_map(|group| {
        Some((string_after(group, r#""target-cpu"=""#)?, string_after(group, r#""target-features"=""#)))
    });
    if let Some((processor, features)) = processors.min_by_key(|(_, features)| features.map(str::len)) {
        arguments.push(format!("-mcpu={processor}"));
        arguments.extend(features.map(|features| format!("-mattr={features}")));
    }
    arguments.extend(module.llc_arguments());
    arguments.extend(rustc.codegen_values("llvm-args").flat_map(str::split_whitespace).map(String::from));
    arguments
}

/// A global that puts `bitcode` into its section, which the linker leaves out.
fn embedded(bitcode: &[u8]) -> String {
    let mut global = format!("\n@rustc.embedded.module = private constant [{} x i8] c\"", bitcode.len());
    bitcode.iter().for_each(|byte| _ = write!(global, "\\{byte:02X}"));
    global + &format!("\", section \"{BITCODE_SECTION}\", align 1, !exclude !{{}}\n")
}
