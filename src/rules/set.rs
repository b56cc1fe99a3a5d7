//! The rules in force.

use super::Rule;

/// The rules in force. The default is the built-in ones.
#[derive(Clone, Debug, Default)]
pub struct RuleSet {
    rules: Vec<Rule>,
    native: Vec<&'static str>,
}

impl RuleSet {
    /// The rules that were read from files.
    pub(crate) fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// Whether the rule of this name in [`crate::egraph::NATIVE_RULES`] is in force.
    pub(crate) fn has_native(&self, name: &str) -> bool {
        self.native.contains(&name)
    }
}
