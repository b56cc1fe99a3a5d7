//! A cost model as it is written: the files that it extends, and the parts that hold only on some processors.
//!
//! Each is a layer of keys, and a later layer wins. A file comes after all of the one that it extends, and its parts
//! come after its own keys, in their order. So a cost that a user sets holds on every processor.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::{Spanned, Table, Value};

use super::description::Description;
use super::patterns::Pattern;
use super::processor::{Platform, is_condition};
use crate::source::{Diagnostic, Source};

pub static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/rules/costs");

/// A longer chain of `extends` is taken for a cycle.
const MAX_FILES: usize = 32;

#[derive(Debug, Default)]
pub struct Layers {
    all: Vec<Layer>,
    /// The paths that `extends` has led to.
    pub files: Vec<PathBuf>,
}

#[derive(Debug)]
struct Layer {
    /// All of them have to hold.
    conditions: Vec<String>,
    keys: Table,
}

/// Where the patterns of a file stand.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Places {
    patterns: BTreeMap<Spanned<String>, IgnoredAny>,
    when: BTreeMap<String, Places>,
}

impl Places {
    fn check(&self, source: &Source) -> Result<(), Diagnostic> {
        for text in self.patterns.keys() {
            let first_line = |error: anyhow::Error| error.to_string().lines().take(1).collect::<String>();
            Pattern::read(text.get_ref()).map_err(|error| source.error(text.span(), first_line(error)))?;
        }
        self.when.values().try_for_each(|part| part.check(source))
    }
}

pub fn built_in_text(name: &str) -> Option<&'static str> {
    BUILT_IN.get_file(format!("{name}.toml"))?.contents_utf8()
}

pub fn built_in_source(name: &str) -> Option<Source> {
    Some(Source::new(name, built_in_text(name)?))
}

impl Layers {
    pub fn read(source: &Source) -> Result<Self, Diagnostic> {
        let mut layers = Self::default();
        layers.add_file(source)?;
        Ok(layers)
    }

    fn add_file(&mut self, source: &Source) -> Result<(), Diagnostic> {
        let located =
            |error: toml::de::Error| source.error(error.span().unwrap_or_default(), error.message());
        let description: Description = toml::from_str(source.text()).map_err(located)?;
        // Tests read the patterns of the built-in models, of which a run needs few.
        if built_in_text(source.name()) != Some(source.text()) {
            toml::from_str::<Places>(source.text()).map_err(located)?.check(source)?;
        }
        if let Some(parent) = &description.extends {
            let parent = self.parent(parent, source)?;
            self.add_file(&parent)?;
        }
        let mut keys: Table = source.text().parse().map_err(located)?;
        keys.remove("extends");
        self.add_part(&description, keys, Vec::new(), source)
    }

    /// A path starts at the folder of the file that has it.
    fn parent(&mut self, name: &Spanned<String>, child: &Source) -> Result<Source, Diagnostic> {
        if let Some(built_in) = built_in_source(name.get_ref()) {
            return Ok(built_in);
        }
        let error = |message: String| child.error(name.span(), message);
        let path = Path::new(child.name()).with_file_name(name.get_ref());
        if !path.is_file() {
            return Err(error(format!(
                "there is no built-in cost model `{name}`, and no file {}",
                path.display()
            )));
        } else if self.files.len() == MAX_FILES {
            return Err(error(format!("`{name}` extends itself")));
        }
        let parent = Source::read(&path).map_err(|cause| error(format!("{cause:#}")))?;
        self.files.push(path);
        Ok(parent)
    }

    /// `description` is what `keys` say, with their places in `source`.
    fn add_part(
        &mut self,
        description: &Description,
        mut keys: Table,
        conditions: Vec<String>,
        source: &Source,
    ) -> Result<(), Diagnostic> {
        let mut tables: Table =
            keys.remove("when").and_then(|parts| parts.try_into().ok()).unwrap_or_default();
        self.all.push(Layer { conditions: conditions.clone(), keys });
        let mut parts = Vec::from_iter(&description.when);
        parts.sort_by_key(|(condition, _)| condition.span().start);
        for (condition, part) in parts {
            if !is_condition(condition.get_ref()) {
                let expected =
                    "expected features and names with commas between them, as in \"+zbb, sifive-*\"";
                return Err(source.error(condition.span(), expected));
            } else if let Some(parent) = &part.extends {
                return Err(source.error(parent.span(), "only a whole file can extend another"));
            }
            if let Some(Value::Table(keys)) = tables.remove(condition.get_ref()) {
                self.add_part(part, keys, [&conditions[..], &[condition.to_string()]].concat(), source)?;
            }
        }
        Ok(())
    }

    /// The numbers of the parts that hold on `platform`, each with the word by which its innermost condition does.
    pub fn parts_for(&self, platform: &Platform<'_>) -> Vec<(usize, String)> {
        let mut parts = Vec::new();
        for (number, layer) in self.all.iter().enumerate() {
            if let Some((own, outer)) = layer.conditions.split_last()
                && let Some(word) = platform.meets(own)
                && outer.iter().all(|condition| platform.meets(condition).is_some())
            {
                parts.push((number, word.to_owned()));
            }
        }
        parts
    }

    /// The keys without a condition, and those of `parts`.
    pub fn merged(&self, parts: &[usize]) -> Description {
        let mut merged = Table::new();
        for (number, layer) in self.all.iter().enumerate() {
            if !layer.conditions.is_empty() && !parts.contains(&number) {
                continue;
            }
            for (key, value) in layer.keys.clone() {
                match (merged.get_mut(&key), value) {
                    (Some(Value::Table(earlier)), Value::Table(table)) => earlier.extend(table),
                    (_, value) => drop(merged.insert(key, value)),
                }
            }
        }
        merged.try_into().expect("each key was checked in its own file")
    }
}
