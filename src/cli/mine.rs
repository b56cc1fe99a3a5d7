//! The `mine` command.

use std::io::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::ensure;

use super::machine_options::LlcOptions;
use super::optimizer_options::OptimizerOptions;
use super::optnone;
use super::shard_options::{ShardOptions, report_failures, write_json};
use crate::corpus::{Part, programs};
use crate::host::claims::{Claims, Content, Folder};
use crate::host::output::write_output;
use crate::host::{Cache, Tool};
use crate::mine::{Harvest, Memo, Miner, Mining, MiningShare};
use crate::report::Provenance;
use crate::smt::SolverCommand;

const DEFAULT_EFFORT: u32 = 20;

/// The solver's steps run out long before this. But on a wide multiplier it can work for minutes without counting any.
const TIME_PER_EFFORT: Duration = Duration::from_millis(500);

/// Find folds that a corpus still has, prove them, and make rules of them
#[derive(Clone, Debug, clap::Args)]
#[command(mut_arg("cost", |cost| cost.help("The cost model that says what is cheaper [default: that of --mtriple, else size]")))]
#[command(mut_arg("seed", |seed| seed.help("The seed of the inputs that guesses are tried on")))]
#[command(mut_arg("solver", |solver| solver.help("The SMT solver and its arguments")))]
pub struct MineCommand {
    /// Modules, or folders with .ll and .bc files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Write rules for the folds that LLVM misses, or that the rules in force lack
    #[arg(short, long, value_name = "RULES")]
    output: Option<PathBuf>,

    /// Write each fold into this folder, as a file with @src and @tgt
    #[arg(long, value_name = "DIR")]
    pairs: Option<PathBuf>,

    /// Write one page with each fold, its rule, its worth and its sites
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Write all of it as JSON; with `-` it takes the place of the table
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// How hard to search each expression; the solver gets a tenth of it as its own --effort
    #[arg(long, value_name = "N", default_value_t = DEFAULT_EFFORT, value_parser = clap::value_parser!(u32).range(1..))]
    effort: u32,

    /// Search only so many different expressions, the most frequent first
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    max_expressions: usize,

    /// Keep all answers in this folder, and start from those in it [default: RULES.cache, until the run ends]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,

    /// The opt that tells which folds LLVM has [default: the newest opt or opt-N on the path, if any]
    #[arg(long, value_name = "PROGRAM")]
    opt_path: Option<PathBuf>,

    /// Measure what each fold does to the size of the machine code, and the noise; rank by that
    #[arg(long)]
    llc: bool,

    #[command(flatten)]
    tools: LlcOptions,

    #[command(flatten)]
    shards: ShardOptions,

    #[command(flatten)]
    optimizer: OptimizerOptions,
}

impl MineCommand {
    pub fn run(&self) -> anyhow::Result<ExitCode> {
        let (inputs, mut claims) = (self.shards.inputs(&self.paths)?, Claims::default());
        claims.read(&inputs);
        claims.read(self.optimizer.files());
        claims.read(self.tools.program().into_iter().chain(&self.opt_path));
        claims.write(self.output.as_deref(), Content::Rules)?;
        claims.write(self.json.as_deref(), Content::Report)?;
        claims.write(self.html.as_deref(), Content::Report)?;
        let options = self.optimizer.load()?;
        ensure!(
            !options.assume_noundef,
            "mined folds hold for undef and poison too; leave out --assume-noundef"
        );
        let solver = SolverCommand::find(&self.optimizer.rules.solver)?
            .with_timeout(TIME_PER_EFFORT * self.effort.max(DEFAULT_EFFORT));
        let machine = self.llc.then(|| self.tools.find(&claims)).transpose()?;
        let if_any = |name, given: Option<&PathBuf>, flag| match given {
            Some(path) => Tool::find(name, Some(path), flag, &[]).map(Some),
            None => Ok(Tool::of_release(name, None).map(|(_, tool)| tool)),
        };
        let (opt, llc) = (
            if_any("opt", self.opt_path.as_ref(), "--opt-path")?,
            if_any("llc", self.tools.program(), "--llc-path")?,
        );
        let (effort, max_expressions, opt, llc, machine) =
            (self.effort, self.max_expressions, opt.as_ref(), llc.as_ref(), machine.as_ref());
        let miner = Miner { options: &options, effort, max_expressions, solver: &solver, opt, llc, machine };
        let pairs = self.pairs.as_ref().map(|folder| claims.folder(folder)).transpose()?;
        if let Some(folder) = &self.cache {
            claims.folder(folder)?;
        }
        let cache = self.cache.clone().or_else(|| self.default_cache());
        let cache = cache.as_deref().map(Cache::open).transpose()?;
        let memo = miner.memo(cache.clone())?;
        let outcome = self.mine(inputs, &miner, &memo, pairs);
        if let Some(cache) = cache.filter(|_| self.cache.is_none()) {
            cache.close(outcome.is_ok());
        }
        outcome
    }

    fn mine(
        &self,
        inputs: Vec<PathBuf>,
        miner: &Miner<'_>,
        memo: &Memo,
        pairs: Option<Folder>,
    ) -> anyhow::Result<ExitCode> {
        let mut harvest = Harvest::default();
        let corpus = if self.shards.merge {
            Part::merge(&inputs, "mine", |share: MiningShare| {
                harvest.add(share.harvest);
                memo.answers().extend(share.answers);
            })?
        } else {
            optnone::warn_of_corpus(&inputs);
            inputs
        };
        let files = self.shards.shard.unwrap_or_default().files(&corpus);
        if !self.shards.merge {
            harvest = Harvest::of(&files, &programs(&corpus), miner.options.llvm_version);
        }
        let status = report_failures(harvest.failures.values());
        ensure!(harvest.files > 0 || self.shards.shard.is_some(), "no file could be read");
        let mining = miner.run(&harvest, &files, memo)?;
        let provenance = self.shards.provenance(
            &self.paths,
            &self.optimizer.files(),
            &Vec::from_iter(miner.opt.into_iter().chain(miner.llc)),
        );
        self.write(&mining, &provenance)?;
        if let Some(path) = &self.json {
            let share = || MiningShare { harvest, answers: memo.answers().clone() };
            write_json(path, &mining, &provenance, self.shards.part("mine", &corpus, share))?;
        }
        // These come last, since one may yet be refused.
        if let Some(folder) = pairs {
            for fold in &mining.folds {
                folder.write(&format!("{}.ll", fold.name), Content::Module, &fold.pair)?;
            }
        }
        Ok(status)
    }

    fn outputs(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.output, &self.json, &self.html].into_iter().flatten()
    }

    /// Where a run that is interrupted leaves its answers: beside the first output that is a file.
    fn default_cache(&self) -> Option<PathBuf> {
        let is_file =
            |path: &&PathBuf| *path != "-" && path.symlink_metadata().map_or(true, |found| found.is_file());
        self.outputs().find(is_file).map(|path| path.with_added_extension("cache"))
    }

    fn write(&self, mining: &Mining, provenance: &Provenance) -> anyhow::Result<()> {
        for warning in &mining.warnings {
            _ = writeln!(std::io::stderr(), "eqsat-opt: {warning:#}");
        }
        if let Some(path) = &self.output {
            write_output(Some(path), &mining.rule_file())?;
        }
        if let Some(path) = &self.html {
            write_output(Some(path), &mining.to_html(provenance))?;
        }
        if self.outputs().all(|path| path != "-") {
            write_output(None, &mining.to_string())?;
        }
        Ok(())
    }
}
