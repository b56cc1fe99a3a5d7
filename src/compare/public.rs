//! `compare` for another program.

use anyhow::ensure;

use super::{Comparison, Experiment};
use crate::corpus::Module;
use crate::cost::Processor;
use crate::driver::Options;
use crate::machine::Llc;
use crate::report::Provenance;

/// Optimizes a corpus under two sets of options, and says what differs and which rules are behind it.
///
/// With `llc` it measures the machine code too. `wants_diffs` keeps those for [`Comparison::page`]. A module that
/// fails is left out, and listed in the result.
///
/// ```
/// use eqsat_opt::{Module, Options, compare};
///
/// let corpus = Module::files(&["examples/bytes.ll".into()])?;
/// let mut untouched = Options::default();
/// untouched.passes = Some(Vec::new());
/// let comparison = compare(&corpus, &untouched, &Options::default(), None, false)?;
/// assert!(comparison.total.measures.cost.change() < 0.0);
/// # Ok::<(), anyhow::Error>(())
/// ```
///
/// # Errors
///
/// The baseline has a triple of its own, or `llc` is missing.
pub fn compare(
    corpus: &[Module],
    baseline: &Options,
    changed: &Options,
    llc: Option<&Llc>,
    wants_diffs: bool,
) -> anyhow::Result<Comparison> {
    let (baseline, machine) = (&baseline_for(changed, baseline.clone())?, llc.map(Llc::find).transpose()?);
    let experiment = Experiment { baseline, changed, machine: machine.as_ref(), sequel: None, wants_diffs };
    Ok(experiment.run(&Vec::from_iter(corpus.iter().enumerate())).summed())
}

impl Comparison {
    /// The page of `--html`, with a chart, sortable tables and the diffs.
    pub fn page(&self) -> String {
        self.to_html(&Provenance { command: "eqsat_opt::compare".into(), ..Provenance::new(&[], &[]) })
    }
}

/// Each module is read once for both sides, so the baseline takes its target from `changed`.
pub fn baseline_for(changed: &Options, baseline: Options) -> anyhow::Result<Options> {
    ensure!(
        baseline.triple.is_none() || baseline.triple == changed.triple,
        "both sides have one target; give --mtriple outside --baseline"
    );
    ensure!(
        baseline.processor == Processor::default() || baseline.processor == changed.processor,
        "both sides have one processor; give --mcpu and --mattr outside --baseline"
    );
    let llvm_version = baseline.llvm_version.or(changed.llvm_version);
    Ok(Options { llvm_version, processor: changed.processor.clone(), ..baseline })
}
