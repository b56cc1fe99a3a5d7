//! The `export` command.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use wildmatch::WildMatch;

use super::shard_options::report_failures;
use crate::corpus::corpus_files;
use crate::export::check::Toolchain;
use crate::export::{Export, evidence, export, fenced};
use crate::host::Cache;
use crate::host::claims::{Claims, Content};
use crate::host::output::write_output;
use crate::load::{Loader, rule_files};
use crate::report::{Provenance, counted};
use crate::rules::{RuleSet, Trust};
use crate::smt::DEFAULT_SOLVER;
use crate::source::Source;

/// Write rules as C++, lit tests and the text of a pull request for LLVM
#[derive(Clone, Debug, clap::Args)]
pub struct ExportCommand {
    /// Rule files, .ll files of @src/@tgt pairs, or folders of them [default: the built-in rules]
    #[arg(value_name = "RULES")]
    paths: Vec<PathBuf>,

    /// Write folds.cpp, and NAME.ll and NAME.md for each rule, into this folder
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,

    /// Take only the rules whose names match, as in 'narrow-*'; may be repeated
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,

    /// Say where each fold occurs in these modules or folders, and what it saves
    #[arg(long, value_name = "PATH", num_args = 1..)]
    corpus: Vec<PathBuf>,

    /// Build the plugin as folds.so, run the tests, and compare it with --apply
    #[arg(long)]
    check: bool,

    /// The LLVM to check with [default: the newest llvm-config or llvm-config-N on the path]
    #[arg(long, value_name = "PROGRAM", requires = "check")]
    llvm_config: Option<PathBuf>,

    /// The compiler of the plugin [default: the clang++ of that LLVM]
    #[arg(long, value_name = "PROGRAM", requires = "check")]
    cxx: Option<PathBuf>,

    /// Take the rules without testing them
    #[arg(long)]
    no_rule_check: bool,

    /// The SMT solver that tries the rules, and takes pairs to other widths
    #[arg(long, value_name = "COMMAND", default_value = DEFAULT_SOLVER)]
    solver: String,
}

impl ExportCommand {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        let files = Vec::from_iter(self.paths.iter().flat_map(|path| rule_files(path).unwrap_or_default()));
        let corpus = if self.corpus.is_empty() { Vec::new() } else { corpus_files(&self.corpus)? };
        let tools = self
            .check
            .then(|| Toolchain::find(self.llvm_config.as_deref(), self.cxx.as_deref()))
            .transpose()?;
        let export = export(&self.rules()?);
        for (name, reason) in &export.refusals {
            _ = writeln!(std::io::stderr(), "eqsat-opt: cannot export `{name}`: {reason}");
        }
        ensure!(!export.folds.is_empty(), "no rule could be exported");

        let mut claims = Claims::default();
        claims.read(files.iter().chain(&corpus));
        let folder = claims.folder(&self.output)?;
        let (evidence, failures) =
            if corpus.is_empty() { Default::default() } else { evidence::gather(&export, &corpus) };
        report_failures(&failures);
        // Each description has its own rule already.
        let provenance = Provenance::new(&[], &Vec::from_iter(tools.iter().map(|tools| &tools.opt)));
        let footer = format!("\n## Made with\n\n{}", fenced("text", provenance.to_string().trim_end()));
        folder.write("folds.cpp", Content::Report, &export.plugin)?;
        let mut report = String::new();
        for (index, fold) in export.folds.iter().enumerate() {
            let section =
                evidence.get(index).map(|it| it.section(corpus.len() - failures.len())).unwrap_or_default();
            folder.write(&format!("{}.ll", fold.name), Content::Module, &fold.tests)?;
            folder.write(
                &format!("{}.md", fold.name),
                Content::Report,
                &format!("{}{section}{footer}", fold.description),
            )?;
            report.extend(evidence.get(index).map(|it| format!("{}: {}\n", fold.name, it.summary())));
        }
        let (exported, refused) = (counted(export.folds.len() as u64, "rule"), export.refusals.len());
        write_output(
            None,
            &format!("{report}{exported} exported to {}, {refused} refused\n", self.output.display()),
        )?;
        let has_passed = tools.map_or(Ok(true), |tools| self.check(&tools, &export, &corpus))?;
        Ok(ExitCode::from(u8::from(!has_passed || refused > 0 || !failures.is_empty())))
    }

    fn rules(&self) -> anyhow::Result<RuleSet> {
        let mut rules = if self.paths.is_empty() { RuleSet::default() } else { RuleSet::empty() };
        let trust = if self.no_rule_check { Trust::Blind } else { Trust::Checked };
        for path in &self.paths {
            let loader = Loader { trust, solver: &self.solver, cache: Cache::of_user()? };
            for warning in loader.add_path(&mut rules, path)?.warnings {
                _ = writeln!(std::io::stderr(), "warning: {warning}");
            }
        }
        let globs = Vec::from_iter(self.only.iter().map(|glob| WildMatch::new(glob)));
        for glob in &globs {
            ensure!(
                rules.rules().iter().any(|rule| glob.matches(rule.name.as_str())),
                "no rule's name matches `{glob}`"
            );
        }
        rules.retain(|name| globs.is_empty() || globs.iter().any(|glob| glob.matches(name)));
        Ok(rules)
    }

    /// Returns whether all folds pass. In real code LLVM knows other things of a value than `--apply` does, so a difference
    /// in the corpus is only listed.
    fn check(&self, tools: &Toolchain, export: &Export, corpus: &[PathBuf]) -> anyhow::Result<bool> {
        let (plugin, mut passed, mut report) = (tools.build(&self.output)?, 0, String::new());
        for (fold, outcome) in export.folds.iter().zip(plugin.test(export)) {
            match outcome {
                Ok(()) => passed += 1,
                Err(fault) => {
                    _ = writeln!(std::io::stderr(), "eqsat-opt: `{}` fails the check: {fault:#}", fold.name)
                }
            }
        }
        _ = writeln!(
            report,
            "The plugin builds; {passed} of {} pass their tests and agree with --apply",
            export.folds.len()
        );
        let mut differing = 0;
        // A file that cannot be read has been reported.
        for source in corpus.iter().filter_map(|path| Source::read_for(path, None).ok()) {
            for function in plugin.compare(export, &source)? {
                _ = writeln!(report, "{}: the plugin and --apply differ in {function}", source.name());
                differing += 1;
            }
        }
        if !corpus.is_empty() {
            _ = writeln!(report, "In the corpus they differ in {}", counted(differing, "function"));
        }
        write_output(None, &report)?;
        Ok(passed == export.folds.len())
    }
}
