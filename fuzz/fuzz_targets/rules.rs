//! Rules that are accepted give valid IR, whether or not they are sound.

#![no_main]

use std::sync::LazyLock;

use eqsat_opt::{Extractor, Options, RuleSet, Source, optimize};

static DEFAULTS: LazyLock<Options> = LazyLock::new(Options::default);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut options = DEFAULTS.clone();
    (options.rules, options.extractor) = (RuleSet::empty(), Extractor::Random);
    if Source::from_bytes("in.rules", bytes).is_ok_and(|source| options.rules.add_unproved(source).is_ok()) {
        optimize(&Source::new("in.ll", include_str!("../../tests/traps/algebra_that_wraps.ll")), &options)
            .unwrap();
    }
});
