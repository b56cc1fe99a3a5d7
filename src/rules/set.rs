//! The rules in force.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use wildmatch::WildMatch;

use super::{NATIVE_RULES, Native, Origin, Rule, RuleFile, Trust};
use crate::ir::{IntOp, Op, Symbol};
use crate::source::{Diagnostic, Source};

/// The rules in force. The default is the built-in ones. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct RuleSet(Arc<Contents>);

#[derive(Clone, Debug, Default)]
struct Contents {
    rules: Vec<Rule>,
    native: Vec<(&'static str, &'static str)>,
    /// See [`RuleSet::needs`].
    needed: Vec<Native>,
    /// The added ones of `rules` that are [direct](Rule::is_direct).
    direct: Vec<Rule>,
    origins: FxHashMap<Symbol, Origin>,
    /// The names that an added rule may take over. A file thus stays valid when the library gains one of its names.
    built_in: FxHashSet<Symbol>,
    /// See [`RuleSet::take_replacements`].
    replacements: Vec<String>,
}

impl RuleSet {
    /// No rules at all. Constants are still folded.
    pub fn empty() -> Self {
        Self(Arc::default())
    }

    /// The rules in Rust and those of `files`, under names that an added rule may take over.
    pub(crate) fn of_library(files: impl IntoIterator<Item = RuleFile>) -> Result<Self, Diagnostic> {
        let mut contents = Contents { native: NATIVE_RULES.into(), ..Contents::default() };
        let files = Vec::from_iter(files);
        let count = files.iter().map(|file| file.rules.len()).sum();
        contents.rules.reserve(count);
        contents.origins.reserve(count);
        for (rule, origin) in files.into_iter().flat_map(|file| file.rules) {
            contents.claim(rule.name, origin)?;
            contents.rules.push(rule);
        }
        let natives = NATIVE_RULES.iter().map(|(name, _)| Symbol::new(name));
        contents.built_in = contents.origins.keys().copied().chain(natives).collect();
        Ok(Self(Arc::new(contents)))
    }

    /// The name of each rule.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let written = self.rules().iter().map(|rule| rule.name);
        written.map(|name| name.as_str()).chain(self.0.native.iter().map(|(name, _)| *name))
    }

    /// Leaves out the rules whose names match `glob`, in which `*` is any text and `?` any character.
    /// It is an error if none does.
    pub fn disable(&mut self, glob: &str) -> anyhow::Result<()> {
        let pattern = WildMatch::new(glob);
        anyhow::ensure!(self.names().any(|name| pattern.matches(name)), "no rule's name matches `{glob}`");
        self.retain(|name| !pattern.matches(name));
        Ok(())
    }

    /// Adds the rules of a rule file. It takes them on trust: `eqsat-opt prove` tells whether they are right.
    pub fn add_unproved(&mut self, source: Source) -> Result<(), Diagnostic> {
        self.insert(RuleFile::read(source)?.with_trust(Trust::Blind))
    }

    /// Puts a built-in rule in Rust in force, if it is not.
    pub(crate) fn include(&mut self, native: Native) {
        let wanted = NATIVE_RULES.iter().filter(|(name, _)| *name == native.name() && !self.has_native(name));
        let wanted: Vec<_> = wanted.copied().collect();
        Arc::make_mut(&mut self.0).native.extend(wanted);
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        let contents = Arc::make_mut(&mut self.0);
        contents.rules.retain(|rule| keep(rule.name.as_str()));
        contents.direct.retain(|rule| keep(rule.name.as_str()));
        contents.native.retain(|(name, _)| keep(name));
        contents.needed.retain(|native| keep(native.name()));
        contents.origins.retain(|name, _| keep(name.as_str()));
    }

    /// Adds the rules of a file without asking whether they are right.
    pub(crate) fn insert(&mut self, file: RuleFile) -> Result<(), Diagnostic> {
        for (rule, origin) in file.rules {
            if Arc::make_mut(&mut self.0).built_in.remove(&rule.name) {
                self.retain(|name| name != rule.name.as_str());
                let warning = format!("{origin}: `{}` replaces the built-in rule of that name", rule.name);
                Arc::make_mut(&mut self.0).replacements.push(warning);
            }
            let contents = Arc::make_mut(&mut self.0);
            contents.claim(rule.name, origin)?;
            contents.note_needs(&rule);
            contents.direct.extend(rule.is_direct().then(|| rule.clone()));
            contents.rules.push(rule);
        }
        Ok(())
    }

    /// A warning for each rule that has taken a built-in one's name since the last call.
    pub(crate) fn take_replacements(&mut self) -> Vec<String> {
        std::mem::take(&mut Arc::make_mut(&mut self.0).replacements)
    }

    /// Each of [`Self::rules`], and after a `<=>` its reverse.
    pub(crate) fn directed_rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules().iter().flat_map(|rule| std::iter::once(rule).chain(rule.reverse.as_deref()))
    }

    /// The typed rules that were read from files.
    pub(crate) fn rules(&self) -> &[Rule] {
        &self.0.rules
    }

    pub(crate) fn direct_rules(&self) -> &[Rule] {
        &self.0.direct
    }

    /// Whether the rule of this name in [`NATIVE_RULES`] is in force.
    pub(crate) fn has_native(&self, name: &str) -> bool {
        self.native_rules().iter().any(|(native, _)| *native == name)
    }

    /// Whether an added rule names an operation that only `native` puts into the graph.
    pub(crate) fn needs(&self, native: Native) -> bool {
        self.0.needed.contains(&native)
    }

    /// Each name, and what the rule does.
    pub(crate) fn native_rules(&self) -> &[(&'static str, &'static str)] {
        &self.0.native
    }

    /// Where a rule of this set that was read from a file is written.
    pub(crate) fn origin(&self, name: Symbol) -> &Origin {
        &self.0.origins[&name]
    }
}

impl Contents {
    fn note_needs(&mut self, rule: &Rule) {
        for term in rule.terms.values().filter(|term| !term.is_constant) {
            let native = match term.op() {
                Some(Op::Gep(_)) => Native::GepOffsets,
                Some(Op::Int(IntOp::Overflows(_))) => Native::OverflowFields,
                _ => continue,
            };
            if !self.needed.contains(&native) {
                self.needed.push(native);
            }
        }
    }

    fn claim(&mut self, name: Symbol, origin: Origin) -> Result<(), Diagnostic> {
        let text = name.as_str();
        match self.origins.entry(name) {
            Entry::Occupied(earlier) if earlier.get().to_string() == origin.to_string() => Err(origin.error(
                format!("`{name}` comes twice; read a file once, and put each `for` name in a family's name"),
            )),
            Entry::Occupied(earlier) => {
                Err(origin.error(format!("there already is a rule `{name}`, at {}", earlier.get())))
            }
            Entry::Vacant(_) if self.native.iter().any(|(native, _)| *native == text) => {
                Err(origin.error(format!("there already is a built-in rule `{name}`")))
            }
            Entry::Vacant(free) => {
                free.insert(origin);
                Ok(())
            }
        }
    }
}
