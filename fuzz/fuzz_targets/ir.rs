//! What is accepted as IR prints stably, and stays valid when it is optimized.

#![no_main]

use std::sync::LazyLock;

use eqsat_opt::{Options, RuleSet, Source, optimize};

static DEFAULTS: LazyLock<Options> = LazyLock::new(Options::default);
static AS_IS: LazyLock<Options> = LazyLock::new(|| {
    let mut options = DEFAULTS.clone();
    (options.rules, options.passes) = (RuleSet::empty(), Some(Vec::new()));
    options
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(source) = Source::from_bytes("in.ll", bytes) else { return };
    let Ok(printed) = optimize(&source, &AS_IS) else { return };
    let printed = Source::new("printed.ll", printed);
    assert_eq!(Source::new("again.ll", optimize(&printed, &AS_IS).unwrap()).text(), printed.text());
    optimize(&Source::new("optimized.ll", optimize(&source, &DEFAULTS).unwrap()), &AS_IS).unwrap();
});
