//! Where an instruction stands, in its module and in the source code.

use std::fmt;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::ir::{Inst, Metadata};
use crate::source::Source;
use crate::text::unquote;

/// Where an instruction stands.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The name of its module.
    pub file: String,
    /// Without the `@` and quotes.
    pub function: String,
    /// The instruction, as the module has it.
    pub instruction: String,
    /// `FILE:LINE:COLUMN` of the source code, if there is debug info.
    pub source: Option<String>,
    /// The rule that matches there, if a rule file is searched for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: @{}: {}", self.file, self.function, self.instruction)?;
        self.source.iter().try_for_each(|source| write!(f, "  ; {source}"))
    }
}

/// The numbered debug metadata of a module, which the reader keeps as text.
pub struct Locator<'a> {
    file: &'a str,
    nodes: FxHashMap<u32, &'a str>,
}

impl<'a> Locator<'a> {
    pub fn new(source: &'a Source) -> Self {
        let node = |line: &'a str| {
            let (number, node) = line.trim_start().strip_prefix('!')?.split_once('=')?;
            Some((number.trim().parse().ok()?, node)).filter(|_| node.contains("!DI"))
        };
        Self { file: source.name(), nodes: source.text().lines().filter_map(node).collect() }
    }

    /// `statement` is how `inst` is printed.
    pub fn place(&self, function: &str, inst: &Inst, statement: &str) -> Place {
        let without_metadata = statement.rsplitn(inst.metadata.len() + 1, ", !").last().unwrap_or(statement);
        Place {
            file: self.file.into(),
            function: function.into(),
            instruction: without_metadata.into(),
            source: self.source_line(inst),
            rule: None,
        }
    }

    fn source_line(&self, inst: &Inst) -> Option<String> {
        let location = match inst.attachment("dbg")?.node {
            Metadata::Numbered(number) => self.nodes.get(&number)?,
            Metadata::Inline(text) => text.as_str(),
        };
        let follow = |node, name| self.nodes.get(&number(field(node, name)?.strip_prefix('!')?)?).copied();
        // Line 0 stands for code that comes from no one line.
        let line = number(field(location, "line")?).filter(|&line| line > 0)?;
        let quoted = field(follow(follow(location, "scope")?, "file")?, "filename")?;
        let name = unquote(quoted.get(..quoted.get(1..)?.find('"')? + 2)?);
        let column = field(location, "column").and_then(number).map(|column| format!(":{column}"));
        Some(format!("{}:{line}{}", String::from_utf8_lossy(&name), column.unwrap_or_default()))
    }
}

/// The text from the value of a field on. A string has no `"` in it, so every second stretch between two is one.
fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
    let is_field = |&(at, _): &(usize, &str)| {
        node[..at].ends_with(['(', ' ', ',']) && node[..at].matches('"').count().is_multiple_of(2)
    };
    let label = format!("{name}:");
    let (at, _) = node.match_indices(&label).find(is_field)?;
    Some(node[at + label.len()..].trim_start())
}

fn number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
