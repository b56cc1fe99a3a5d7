//! Reads the rules of one file.

use std::fmt;
use std::sync::{Arc, LazyLock};

use super::elaborate::elaborate;
use super::family::for_each_instance;
use super::format1;
use super::parse::parse;
use super::scope::{Macros, Scope};
use super::syntax::{Checked, File, Format, Span};
use super::{Rule, Trust};
use crate::ir::{Flags, FloatPredicate, Symbol};
use crate::source::{Diagnostic, Source};

static PRELUDE: LazyLock<File> =
    LazyLock::new(|| parse(include_str!("../../rules/prelude.rules")).expect("the prelude is well formed"));

/// Whether `word` means something other than a variable in a rule's terms or guards.
pub fn is_reserved(word: &str) -> bool {
    const KEYWORDS: &str =
        "and any big_endian false for if in inf lane let memory nan not null or poison rule true undef";
    KEYWORDS.split(' ').any(|keyword| keyword == word)
        || Flags::from_keyword(word).is_some()
        || FloatPredicate::from_name(word).is_some()
        || PRELUDE
            .macros
            .iter()
            .any(|definition| definition.name.word == word && definition.parameters.is_empty())
}

/// Where a rule is written. It prints as `FILE:LINE`.
#[derive(Clone, Debug)]
pub struct Origin {
    source: Arc<Source>,
    at: Span,
}

impl Origin {
    pub fn new(source: &Arc<Source>, bytes: std::ops::Range<usize>) -> Self {
        Self { source: source.clone(), at: Span { start: bytes.start, end: bytes.end } }
    }

    pub fn bytes(&self) -> std::ops::Range<usize> {
        self.at.range()
    }

    /// The rule, or its family, as it is written.
    pub fn text(&self) -> &str {
        &self.source.text()[self.at.range()]
    }

    pub fn error(&self, cause: impl Into<String>) -> Diagnostic {
        self.source.error(self.at.range(), cause)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = memchr::memchr_iter(b'\n', &self.source.text().as_bytes()[..self.at.start]).count() + 1;
        write!(f, "{}:{line}", self.source.name())
    }
}

/// The rules of a file, with their families expanded and their types checked.
#[derive(Default)]
pub struct RuleFile {
    pub rules: Vec<(Rule, Origin)>,
    /// The rules of format 1 that have no meaning, each with the reason.
    pub void: Vec<(Symbol, Origin, String)>,
}

impl RuleFile {
    pub fn read(source: Source) -> Result<Self, Diagnostic> {
        let source = Arc::new(source);
        Self::check(&source).map_err(|mistake| source.error(mistake.at.range(), mistake.cause))
    }

    fn check(source: &Arc<Source>) -> Checked<Self> {
        let syntax = parse(source.text())?;
        let prelude = Macros::new(&PRELUDE.macros, None)?;
        let macros = Macros::new(&syntax.macros, Some(&prelude))?;
        let mut file = Self::default();
        for text in &syntax.rules {
            for_each_instance(text, |name, substitution| {
                let origin = Origin::new(source, text.whole.range());
                if text.is_about_memory {
                    match format1::read_memory_rule(name, text, substitution)? {
                        Ok(rule) => file.rules.push((rule, origin)),
                        Err(cause) => file.void.push((name, origin, cause)),
                    }
                } else {
                    let scope = || Scope::of_rule(&macros, substitution);
                    let rule = match syntax.format {
                        Some(Format::Typed) => elaborate(name, text, &scope()),
                        Some(Format::Integers) => format1::read(name, text, scope()),
                        None => {
                            format1::read(name, text, scope()).or_else(|_| elaborate(name, text, &scope()))
                        }
                    };
                    file.rules.push((rule?, origin));
                }
                Ok(())
            })?;
        }
        Ok(file)
    }

    pub fn with_trust(mut self, trust: Trust) -> Self {
        for (rule, _) in &mut self.rules {
            rule.trust = trust;
            if let Some(reverse) = &mut rule.reverse {
                reverse.trust = trust;
            }
        }
        self
    }

    /// For each rule that can never fire, its place, its name and the reason.
    pub fn idle(&self) -> Vec<String> {
        let void = self.void.iter().map(|(name, origin, cause)| (*name, origin, cause.as_str()));
        let blocked =
            self.rules.iter().filter_map(|(rule, origin)| Some((rule.name, origin, rule.obstacle()?)));
        void.chain(blocked)
            .map(|(name, origin, cause)| format!("{origin}: `{name}` can never fire: {cause}"))
            .collect()
    }
}

/// The rule that `text` states in format 2, from its pattern on. It cannot use macros.
pub(super) fn rule_from_text(name: Symbol, text: &str) -> Checked<Rule> {
    let text = format!("rule generated: {text}");
    let (syntax, macros) = (parse(&text)?, Macros::new(&[], None)?);
    elaborate(name, &syntax.rules[0], &Scope::of_rule(&macros, &[]))
}
