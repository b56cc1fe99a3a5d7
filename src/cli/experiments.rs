//! The commands `compare`, `tune` and `bisect`.

use std::cell::Cell;
use std::io::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use clap::Parser as _;

use super::machine_options::LlcOptions;
use super::optimizer_options::{ApplyOptions, OptimizerOptions};
use super::optnone;
use super::shard_options::{ShardOptions, report_failures, write_json};
use crate::bisect::bisect;
use crate::compare::{ComparisonShare, Experiment, Sequel, baseline_for};
use crate::corpus::{Part, corpus_files};
use crate::driver::Options;
use crate::host::Tool;
use crate::host::claims::{Claims, Content};
use crate::host::output::{write_module, write_output};
use crate::machine::Machine;
use crate::report::command_line;
use crate::rules::RuleSet;
use crate::source::Source;
use crate::tune::{first_model, tune};
use crate::variants::weights::to_toml;

/// Measure the options given against the defaults, on a corpus
#[derive(Clone, Debug, clap::Args)]
pub struct CompareCommand {
    /// Modules, or folders with .ll and .bc files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Compare against these options and not the defaults (with --apply, the input), as in --baseline='--cost size'
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true, value_parser = Baseline::read)]
    baseline: Option<Box<OptimizerOptions>>,

    /// Send both sides through opt with these passes, as in 'default<O2>', and compare what comes out
    #[arg(long, value_name = "PASSES")]
    then: Option<String>,

    /// The opt that --then runs [default: the newest opt or opt-N on the path]
    #[arg(long, value_name = "PROGRAM", requires = "then")]
    opt_path: Option<PathBuf>,

    /// Write one page with a chart, sortable tables and a diff of each function
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Write all figures as JSON; with `-` it takes the place of the table
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// Measure the size of the machine code too, and its noise
    #[arg(long)]
    llc: bool,

    #[command(flatten)]
    tools: LlcOptions,

    #[command(flatten)]
    shards: ShardOptions,

    #[command(flatten)]
    optimizer: OptimizerOptions,

    #[command(flatten)]
    applying: ApplyOptions,
}

#[derive(clap::Parser)]
#[command(name = "--baseline", no_binary_name = true, disable_help_flag = true)]
struct Baseline {
    #[command(flatten)]
    options: OptimizerOptions,
}

impl Baseline {
    fn read(text: &str) -> Result<Box<OptimizerOptions>, String> {
        let cause =
            |error: clap::Error| error.to_string().lines().next().unwrap_or_default().replace("error: ", "");
        Self::try_parse_from(text.split_whitespace())
            .map(|baseline| Box::new(baseline.options))
            .map_err(cause)
    }
}

impl CompareCommand {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        let (inputs, mut claims) = (self.shards.inputs(&self.paths)?, Claims::default());
        claims.read(&inputs);
        let optimizer = self.applying.joined_with(&self.optimizer);
        let files = Vec::from_iter(
            self.baseline.as_deref().into_iter().chain([&optimizer]).flat_map(OptimizerOptions::files),
        );
        claims.read(&files);
        claims.read(self.tools.program().into_iter().chain(&self.opt_path));
        claims.write(self.json.as_deref(), Content::Report)?;
        claims.write(self.html.as_deref(), Content::Report)?;
        let (mut share, mut machine, mut sequel) = (ComparisonShare::default(), None, None);
        let corpus = if self.shards.merge {
            Part::merge(&inputs, "compare", |part| share.add(part))?
        } else {
            optnone::warn_of_corpus(&inputs);
            let options = self.load(&optimizer)?;
            machine = self.llc.then(|| self.tools.find(&claims)).transpose()?;
            sequel = self
                .then
                .as_deref()
                .map(|passes| Sequel::new(passes, self.opt_path.as_deref()))
                .transpose()?;
            share = self.measure(&inputs, &options, machine.as_ref(), sequel.as_ref());
            inputs
        };
        let question =
            format!("compare {:?}", (&optimizer, &self.baseline, self.llc, &self.tools, &self.then));
        let part = self.shards.part(&question, &corpus, || share.clone());
        let comparison = share.summed();
        let status = report_failures(&comparison.failures);
        ensure!(!comparison.files.is_empty() || self.shards.shard.is_some(), "no file could be compared");
        let tools = sequel.iter().map(|sequel| &sequel.opt).chain(machine.iter().map(|machine| &machine.llc));
        let provenance = self.shards.provenance(&self.paths, &files, &Vec::from_iter(tools));
        if [&self.json, &self.html].into_iter().flatten().all(|path| path != "-") {
            // The rules of --apply are few, and the table is what goes into a review of them.
            let footer =
                if self.applying.apply.is_empty() { String::new() } else { format!("\n{provenance}") };
            write_output(None, &format!("{comparison}{footer}"))?;
        }
        if let Some(path) = &self.json {
            write_json(path, &comparison, &provenance, part)?;
        }
        if let Some(path) = &self.html {
            write_output(Some(path), &comparison.to_html(&provenance))?;
        }
        Ok(status)
    }

    /// The options of the baseline, and those of the change.
    fn load(&self, optimizer: &OptimizerOptions) -> anyhow::Result<[Options; 2]> {
        let changed = optimizer.load()?;
        let baseline = match &self.baseline {
            Some(options) => options.load()?,
            None if changed.only_applies => {
                Options { passes: Some(Vec::new()), rules: RuleSet::empty(), ..Options::default() }
            }
            None => Options::default(),
        };
        Ok([baseline_for(&changed, baseline)?, changed])
    }

    fn measure(
        &self,
        corpus: &[PathBuf],
        [baseline, changed]: &[Options; 2],
        machine: Option<&Machine>,
        sequel: Option<&Sequel>,
    ) -> ComparisonShare {
        // The run that merges may be asked for the page.
        let wants_diffs = self.html.is_some() || self.shards.shard.is_some();
        let experiment = Experiment { baseline, changed, machine, sequel, wants_diffs };
        experiment.run(&self.shards.shard.unwrap_or_default().files(corpus))
    }
}

/// Make a cost model from what llc emits, and refine it on a corpus
#[derive(Clone, Debug, clap::Args)]
pub struct TuneCommand {
    /// Modules, or folders with .ll and .bc files; each is judged by a model that was made without it.
    /// With none, only single operations and patterns are measured, for --mtriple and --mcpu
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// Write the model to this file
    #[arg(short, long, value_name = "MODEL.toml")]
    output: PathBuf,

    /// What the model is to predict
    #[arg(long, value_enum, default_value_t = Objective::Bytes)]
    objective: Objective,

    /// How often to gather samples for the fit; each time takes two runs of llc on each file
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..))]
    iterations: u8,

    #[command(flatten)]
    tools: LlcOptions,

    /// The llvm-mca to run [default: the newest llvm-mca or llvm-mca-N on the path]
    #[arg(long, value_name = "PROGRAM")]
    mca_path: Option<PathBuf>,

    #[command(flatten)]
    optimizer: OptimizerOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Objective {
    /// The size of the machine code
    Bytes,
    /// Its running time, as llvm-mca estimates it
    Cycles,
}

impl TuneCommand {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        let corpus = if self.paths.is_empty() { Vec::new() } else { corpus_files(&self.paths)? };
        let mut claims = Claims::default();
        claims.read(&corpus);
        claims.read(self.optimizer.files());
        claims.read(self.tools.program().into_iter().chain(&self.mca_path));
        claims.write(Some(&self.output), Content::Model)?;
        let (options, mut machine) = (self.optimizer.load()?, self.tools.find(&claims)?);
        if self.objective == Objective::Cycles {
            machine.mca = Some(Tool::find(
                "llvm-mca",
                self.mca_path.as_deref(),
                "--mca-path",
                &self.tools.target_arguments(),
            )?);
        }
        optnone::warn_of_corpus(&corpus);
        let status = Cell::new(ExitCode::SUCCESS);
        let skip = |error| {
            _ = writeln!(std::io::stderr(), "eqsat-opt: left out a file: {error:#}");
            status.set(ExitCode::FAILURE);
        };
        let (report, model) = if self.paths.is_empty() {
            let first = first_model(&options, &machine)?;
            (first.to_string(), first.model)
        } else {
            let tuning = tune(&corpus, &options, &machine, self.iterations.into(), skip)?;
            (tuning.to_string(), tuning.model)
        };
        let record = format!("Written by: {}\n\n{report}", command_line());
        let comment =
            |line: &str| format!("# {}", line.replace(char::is_control, " ")).trim_end().to_owned() + "\n";
        write_output(
            Some(&self.output),
            &(record.lines().map(comment).collect::<String>() + &to_toml(&model)?),
        )?;
        if self.output != *"-" {
            write_output(None, &report)?;
        }
        Ok(status.get())
    }
}

/// Find the function and the rule that make a test fail
#[derive(Clone, Debug, clap::Args)]
pub struct BisectCommand {
    /// The module that is good as it is, and bad once it is optimized
    #[arg(value_name = "FILE")]
    input: PathBuf,

    /// A shell command that exits with 0 on a good module; its path is put for {}, or else appended
    #[arg(long, value_name = "COMMAND")]
    test: String,

    /// Write the module that has only the change that was found
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    optimizer: OptimizerOptions,
}

impl BisectCommand {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        let mut claims = Claims::default();
        claims.read([&self.input]);
        claims.read(self.optimizer.files());
        // The test may be a script, alone or after its interpreter.
        claims.read(shlex::split(&self.test).into_iter().flatten());
        claims.write_module(self.output.as_deref(), self.optimizer.llvm_version)?;
        let options = self.optimizer.load()?;
        let source = Source::read_input(&self.input, options.llvm_version)?;
        optnone::warn_of_module(&source);
        let culprit = bisect(&source, &options, &self.test)?;
        write_output(None, &culprit.to_string())?;
        if let Some(path) = &self.output {
            write_module(Some(path), &culprit.module, options.llvm_version)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
