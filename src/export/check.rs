//! Builds an exported plugin, runs its tests, and compares it with `--apply`.

use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::lit::Tester;
use super::{Export, ExportedFold, declarations, with_context};
use crate::corpus::plain_text;
use crate::driver::apply::{only_learning, rewritten};
use crate::driver::pipeline::{self, Settings};
use crate::host::{Tool, parallel};
use crate::ir::Function;
use crate::pairs::asks_about_variables;
use crate::passes::remove_unneeded;
use crate::rules::Rule;
use crate::source::Source;

/// The widths at which the plugin is compared with `--apply`, besides those of its tests.
const OTHER_WIDTHS: [&[u32]; 3] = [&[7, 13, 33, 16, 1], &[128, 65, 32, 1], &[3, 5, 48, 1]];

/// The programs of one installation of LLVM.
pub struct Toolchain {
    config: Tool,
    compiler: Tool,
    pub opt: Tool,
    file_check: Tool,
}

/// A plugin that is built.
pub struct Plugin<'a> {
    tools: &'a Toolchain,
    folder: PathBuf,
}

impl Toolchain {
    /// Those beside `llvm-config`. `compiler` takes the place of its `clang++`.
    pub fn find(config: Option<&Path>, compiler: Option<&Path>) -> anyhow::Result<Self> {
        let config = Tool::find("llvm-config", config, "--llvm-config", &[])?;
        let folder = PathBuf::from(String::from_utf8_lossy(&config.run(&["--bindir"], "")?).trim_end());
        let beside = |name| Tool::find(name, Some(&folder.join(name)), "--check", &[]);
        let compiler =
            compiler.map_or_else(|| beside("clang++"), |path| Tool::find("c++", Some(path), "--cxx", &[]))?;
        Ok(Self { compiler, opt: beside("opt")?, file_check: beside("FileCheck")?, config })
    }

    /// Makes `folds.so` of the `folds.cpp` in `folder`.
    pub fn build(&self, folder: &Path) -> anyhow::Result<Plugin<'_>> {
        let (folder, flags) = (std::path::absolute(folder)?, self.config.run(&["--cxxflags"], "")?);
        let flags = String::from_utf8_lossy(&flags);
        let words =
            flags.split_whitespace().chain(["-Wall", "-Werror", "-shared", "-fPIC", "-o"]).map(PathBuf::from);
        let arguments = Vec::from_iter(words.chain([folder.join("folds.so"), folder.join("folds.cpp")]));
        self.compiler
            .run(&arguments, "")
            .context("cannot build the plugin, which needs the headers of LLVM 22")?;
        Ok(Plugin { tools: self, folder })
    }
}

impl Plugin<'_> {
    fn run(&self, passes: &str, module: &str) -> anyhow::Result<Source> {
        let plugin = format!("-load-pass-plugin={}", self.folder.join("folds.so").display());
        Source::from_bytes(
            "the output of opt",
            &self.tools.opt.run(&[&plugin, &format!("-passes={passes}"), "-S"], module)?,
        )
    }

    /// What is wrong with each fold, in their order.
    pub fn test(&self, export: &Export) -> Vec<anyhow::Result<()>> {
        parallel::map(&export.folds, |fold| {
            // FileCheck passes over the functions after the last test.
            let input =
                Source::new(format!("{}.ll", fold.name), fold.tests.clone() + &further_functions(fold));
            let output = self.run(&format!("exported-folds<{}>", fold.name), input.text())?;
            self.tools
                .file_check
                .run(&[self.folder.join(input.name())], output.text())
                .context("its tests fail")?;
            match differences(&[&fold.rule], &input, &output)?.first() {
                Some(difference) => anyhow::bail!("the plugin and --apply differ in {difference}"),
                None => Ok(()),
            }
        })
    }

    /// The functions of a module that the whole plugin changes in another way than `--apply` does.
    pub fn compare(&self, export: &Export, module: &Source) -> anyhow::Result<Vec<String>> {
        let input = self.run("verify", module.text())?;
        let output = self.run("exported-folds", input.text())?;
        let differences =
            differences(&Vec::from_iter(export.folds.iter().map(|fold| &fold.rule)), &input, &output)?;
        Ok(differences.iter().filter_map(|text| text.lines().next()).map(String::from).collect())
    }
}

/// Instances at other widths, and near misses of them.
fn further_functions(fold: &ExportedFold) -> String {
    let rule = &fold.rule;
    with_context(|context| {
        let (tester, mut cases) = (Tester { rule, clauses: 0, plugin: &[], context }, Vec::new());
        for (widths, seed) in OTHER_WIDTHS.into_iter().zip(2..) {
            let Some((example, case)) = tester.positive(&format!("further{seed}"), widths, seed) else {
                continue;
            };
            // What is known of a variable here was chosen to be just enough for `--apply`, and may be too little for LLVM.
            cases.extend((!asks_about_variables(rule)).then_some(case));
            cases.extend(
                (0..rule.guards.len())
                    .filter_map(|index| tester.negative(&format!("further{seed}.{index}"), index, &example)),
            );
        }
        let (printer, inputs) = (context.printer(), cases.iter().map(|case| &case.input));
        let callees = declarations(inputs.clone(), printer);
        let missing =
            callees.split_inclusive('\n').filter(|line| !fold.tests.contains(line)).map(String::from);
        inputs.map(|input| format!("\n{}\n", printer.of(input).function())).chain(missing).collect()
    })
}

/// For each function in which `output` is not what `--apply` makes of `input`, its name and both versions.
fn differences(rules: &[&Rule], input: &Source, output: &Source) -> anyhow::Result<Vec<String>> {
    let options = only_learning();
    let versions = |source: &Source, rules: &[&Rule]| {
        let program = pipeline::read(source, &options)?;
        let settings = Settings::new(&program, &options);
        let context = settings.context();
        pipeline::map_functions(&program, |function: Function| {
            let applied = function.may_be_changed().then(|| rewritten(rules, &function, context)).flatten();
            let mut function = applied.map_or(function, |(function, _)| function);
            remove_unneeded(&mut function, context.module, |function, inst| {
                function[inst].as_pure().is_some()
            });
            Ok((function.name, plain_text(&function, context.printer())))
        })
    };
    let pairs = versions(input, rules)?.into_iter().zip(versions(output, &[])?);
    let differing = pairs.filter(|((_, wanted), (_, found))| wanted != found);
    Ok(differing
        .map(|((name, wanted), (_, found))| {
            format!("@{name}\n--apply gives\n{wanted}\nand the plugin\n{found}")
        })
        .collect())
}
