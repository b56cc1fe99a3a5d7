//! Times eqsat-opt from text to text on one thread, with more stages in each row, and `opt` beside it.

#[path = "../tests/suite/generator.rs"]
mod generator;

use std::io::Write as _;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use divan::Bencher;
use eqsat_opt::{Options, Pass, RuleSet, Source, optimize};

static MODULE: LazyLock<Source> =
    LazyLock::new(|| Source::new("generated.ll", generator::module(0, 200, 150)));

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().expect("no pool has been built yet");
    divan::Divan::default().sample_count(10).config_with_args().main();
}

fn time(bencher: Bencher<'_, '_>, rules: RuleSet, passes: Option<&[Pass]>) {
    let mut options = Options::default();
    (options.rules, options.passes) = (rules, passes.map(Vec::from));
    bencher.bench_local(|| optimize(&MODULE, &options).expect("the module is valid"));
}

/// Runs `program` on `input`, as a process of its own.
fn time_process(bencher: Bencher<'_, '_>, program: &str, arguments: &[&str], input: &str) {
    let mut file = tempfile::NamedTempFile::new().expect("a temporary file can be made");
    file.write_all(input.as_bytes()).expect("a temporary file can be written");
    bencher.bench_local(|| {
        let status = Command::new(program).args(arguments).arg(file.path()).stdout(Stdio::null()).status();
        assert!(status.is_ok_and(|status| status.success()), "{program} failed or is missing");
    });
}

#[divan::bench_group(name = "eqsat-opt")]
mod ours {
    use super::*;

    const PROGRAM: &str = env!("CARGO_BIN_EXE_eqsat-opt");

    #[divan::bench(name = "0 start-up, as a process")]
    fn start_up(bencher: Bencher<'_, '_>) {
        time_process(bencher, PROGRAM, &["-j1"], "");
    }

    #[divan::bench(name = "1 read, check, print")]
    fn text(bencher: Bencher<'_, '_>) {
        time(bencher, RuleSet::empty(), Some(&[]));
    }

    #[divan::bench(name = "2 and lower, extract, place")]
    fn without_rules(bencher: Bencher<'_, '_>) {
        time(bencher, RuleSet::empty(), Some(&[Pass::Saturate]));
    }

    #[divan::bench(name = "3 and apply the rules")]
    fn with_rules(bencher: Bencher<'_, '_>) {
        time(bencher, RuleSet::default(), Some(&[Pass::Saturate]));
    }

    #[divan::bench(name = "4 and run the other passes")]
    fn all_passes(bencher: Bencher<'_, '_>) {
        time(bencher, RuleSet::default(), None);
    }

    #[divan::bench(name = "5 the whole, as a process")]
    fn whole(bencher: Bencher<'_, '_>) {
        time_process(bencher, PROGRAM, &["-j1"], MODULE.text());
    }
}

#[divan::bench_group]
mod opt {
    use super::*;

    const PEEPHOLES: &str = "-passes=instcombine<no-verify-fixpoint>,aggressive-instcombine,early-cse";

    #[divan::bench(name = "0 start-up")]
    fn start_up(bencher: Bencher<'_, '_>) {
        time_process(bencher, "opt-22", &["-S"], "");
    }

    #[divan::bench(name = "1 read, check, print")]
    fn text(bencher: Bencher<'_, '_>) {
        time_process(bencher, "opt-22", &["-S"], MODULE.text());
    }

    #[divan::bench(name = "2 and run its peephole passes")]
    fn peepholes(bencher: Bencher<'_, '_>) {
        time_process(bencher, "opt-22", &["-S", PEEPHOLES], MODULE.text());
    }
}
