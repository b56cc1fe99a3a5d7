//! The built-in rules, as `build.rs` has prepared them.

use std::sync::LazyLock;

use crate::rules::{PreparedFile, RuleSet};

const PREPARED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rules.postcard"));

impl Default for RuleSet {
    fn default() -> Self {
        static BUILT_IN: LazyLock<RuleSet> = LazyLock::new(|| {
            let files: Vec<PreparedFile> = postcard::from_bytes(PREPARED).expect("the build wrote these");
            RuleSet::of_library(files.into_iter().map(Into::into)).expect("the build checked their names")
        });
        BUILT_IN.clone()
    }
}
