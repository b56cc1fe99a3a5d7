//! A rule file that has been read and checked, in a form that can be stored.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Origin, Rule, RuleFile};
use crate::source::{Diagnostic, Source};

#[derive(Serialize, Deserialize)]
pub struct PreparedFile {
    name: String,
    text: String,
    /// Each with the bytes of `text` that state it.
    rules: Vec<(Rule, Range<usize>)>,
}

impl PreparedFile {
    #[allow(dead_code, reason = "the build script calls it")]
    pub fn read(source: Source) -> Result<Self, Diagnostic> {
        let (name, text) = (source.name().into(), source.text().into());
        let rules = RuleFile::read(source)?.rules.into_iter().map(|(rule, origin)| (rule, origin.bytes()));
        Ok(Self { name, text, rules: rules.collect() })
    }
}

impl From<PreparedFile> for RuleFile {
    fn from(PreparedFile { name, text, rules }: PreparedFile) -> Self {
        let source = Arc::new(Source::new(name, text));
        let rules = rules.into_iter().map(|(rule, bytes)| (rule, Origin::new(&source, bytes)));
        Self { rules: rules.collect(), void: Vec::new() }
    }
}
