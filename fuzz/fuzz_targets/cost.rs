//! A cost model that is accepted gives valid IR.

#![no_main]

use std::sync::LazyLock;

use eqsat_opt::{CostModel, Options, Source, optimize};

static DEFAULTS: LazyLock<Options> = LazyLock::new(Options::default);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(source) = Source::from_bytes("in.toml", bytes) else { return };
    let Ok(model) = CostModel::parse(&source) else { return };
    let mut options = DEFAULTS.clone();
    options.cost = Some(model);
    optimize(&Source::new("in.ll", include_str!("../../tests/cases/promote-to-register-width.ll")), &options)
        .unwrap();
});
