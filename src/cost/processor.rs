//! The processor that a function is compiled for, and the conditions that a cost model can put on it.

use wildmatch::WildMatch;

use crate::ir::{Function, Module};

/// What `--mcpu` and `--mattr` say. As in LLVM's tools, a function's own `target-cpu` wins over the
/// name, and the features come after its own `target-features`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct Processor {
    /// The processor of the functions that name none, such as cortex-m0plus (also -mcpu=NAME)
    #[cfg_attr(feature = "cli", arg(long = "mcpu", id = "mcpu", value_name = "NAME"))]
    pub name: Option<String>,
    /// Features beside those of each function, such as +zbb,-m (also -mattr=LIST)
    #[cfg_attr(
        feature = "cli",
        arg(
            long = "mattr",
            id = "mattr",
            value_name = "LIST",
            value_delimiter = ',',
            allow_hyphen_values = true
        )
    )]
    pub features: Vec<String>,
}

impl Processor {
    /// What tells `llc` the same.
    #[cfg(feature = "cli")]
    pub(crate) fn llvm_arguments(&self) -> impl Iterator<Item = String> {
        let features = self.features.iter().map(|feature| format!("-mattr={feature}"));
        self.name.iter().map(|name| format!("-mcpu={name}")).chain(features)
    }
}

/// All that is known of where one function runs.
pub struct Platform<'a> {
    /// The first part of the triple.
    architecture: Option<&'a str>,
    pub processor: Option<&'a str>,
    own_features: Option<&'a str>,
    given_features: &'a [String],
}

/// The parts of a [`Platform`], in a form that a table can keep.
pub(super) type PlatformKey = Vec<Option<String>>;

impl<'a> Platform<'a> {
    /// That of code which says nothing of its processor.
    pub fn new(triple: Option<&'a str>, given: &'a Processor) -> Self {
        let architecture = triple.and_then(|triple| triple.split('-').next());
        Self {
            architecture,
            processor: given.name.as_deref(),
            own_features: None,
            given_features: &given.features,
        }
    }

    pub fn of(function: &Function, module: &'a Module, given: &'a Processor) -> Self {
        let attribute = |name| function.attributes.get(name).map(|value| value.trim_matches('"'));
        let usual = Self::new(module.triple.as_deref(), given);
        Self {
            processor: attribute("\"target-cpu\"").or(usual.processor),
            own_features: attribute("\"target-features\"").filter(|list| !list.is_empty()),
            ..usual
        }
    }

    pub(super) fn key(&self) -> PlatformKey {
        let own = [self.architecture, self.processor, self.own_features].map(|part| part.map(String::from));
        own.into_iter().chain(self.given_features.iter().cloned().map(Some)).collect()
    }

    /// The first of the alternatives in `condition` that holds.
    pub(super) fn meets<'c>(&self, condition: &'c str) -> Option<&'c str> {
        alternatives(condition).find(|&word| match word.split_at_checked(1) {
            Some(("+", feature)) => self.has(feature) == Some(true),
            Some(("-", feature)) => self.has(feature) == Some(false),
            _ => {
                let pattern = WildMatch::new(word);
                [self.architecture, self.processor].into_iter().flatten().any(|name| pattern.matches(name))
            }
        })
    }

    /// Such as `+zbb` and `-m`. The last mention of a feature decides.
    pub fn features(&self) -> impl DoubleEndedIterator<Item = &str> {
        let own = self.own_features.into_iter().flat_map(|list| list.split(','));
        own.chain(self.given_features.iter().map(String::as_str))
    }

    /// A function's own list is taken to be complete, while a flag only adds to the usual.
    fn has(&self, feature: &str) -> Option<bool> {
        match self.features().rfind(|word| word.strip_prefix(['+', '-']).unwrap_or(word) == feature) {
            Some(word) => Some(!word.starts_with('-')),
            None => self.own_features.map(|_| false),
        }
    }
}

fn alternatives(condition: &str) -> impl Iterator<Item = &str> {
    condition.split(',').map(str::trim)
}

pub(super) fn is_condition(text: &str) -> bool {
    alternatives(text)
        .all(|word| !word.trim_start_matches(['+', '-']).is_empty() && !word.contains(char::is_whitespace))
}
