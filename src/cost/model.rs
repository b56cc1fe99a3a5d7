//! Finding and reading cost models.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::bail;
use elsa::sync::FrozenMap;
use wildmatch::WildMatch;

use super::custom::CustomCost;
use super::description::{Description, Target};
use super::layers::{BUILT_IN, Layers, built_in_source, built_in_text};
use super::patterns::Pattern;
use super::price::OperationCosts;
use super::processor::{Platform, PlatformKey};
use crate::source::{Diagnostic, Source};

/// What instructions cost on a target. It decides between the alternatives that rules offer.
#[derive(Clone, Debug)]
pub struct CostModel {
    name: String,
    pub(crate) description: Description,
    pub(super) operations: OperationCosts,
    pub(super) custom: Option<CustomCost>,
    /// Each is read when it is first needed.
    pub(super) patterns: OnceLock<Vec<&'static Pattern>>,
    for_size: OnceLock<Option<Box<Self>>>,
    /// Empty in a model that was made from another.
    layers: Arc<Layers>,
    /// What it is on the processors that were met, by the parts that hold there.
    pub(super) variants: Arc<FrozenMap<Vec<usize>, Box<Self>>>,
    /// The parts that hold on each platform that was met. A module has few, and each of its functions asks.
    parts: Arc<FrozenMap<PlatformKey, Vec<(usize, String)>>>,
}

impl CostModel {
    /// The names of the built-in models.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.files().filter_map(|file| file.path().file_stem()?.to_str())
    }

    /// The built-in model of this name.
    pub fn built_in(name: &str) -> Option<Self> {
        Some(Self::parse(&built_in_source(name)?).expect("a built-in cost model is valid"))
    }

    /// The built-in model of this name, or else the file at this path.
    pub fn load(name_or_path: &str) -> anyhow::Result<Self> {
        match Self::built_in(name_or_path) {
            Some(model) => Ok(model),
            None if Path::new(name_or_path).exists() => {
                Ok(Self::parse(&Source::read(Path::new(name_or_path))?)?)
            }
            None => {
                let names = Self::built_in_names().collect::<Vec<_>>().join(", ");
                bail!("the cost model `{name_or_path}` is no file, and none of {names}")
            }
        }
    }

    /// The built-in model for a target triple; `size` for a target that has none.
    pub fn for_triple(triple: Option<&str>) -> Self {
        Self::of_target(triple).or_else(|| Self::built_in("size")).expect("`size` is built in")
    }

    fn of_target(triple: Option<&str>) -> Option<Self> {
        let triple = triple?;
        // Every run comes here, so only the one line of each model that names its targets is read.
        let claims = |name: &&str| {
            let lines = built_in_text(name).unwrap_or_default().lines();
            let mut lines = lines.filter(|line| line.starts_with("architectures"));
            lines.any(|line| toml::from_str(line).is_ok_and(|target| is_for(&target, triple)))
        };
        Self::built_in(Self::built_in_names().find(claims)?)
    }

    /// Reads a cost-model file.
    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        let layers = Layers::read(source)?;
        let general = Self::new(source.name(), layers.merged(&[]));
        Ok(Self { layers: Arc::new(layers), ..general })
    }

    pub(crate) fn new(name: &str, description: Description) -> Self {
        Self {
            name: name.into(),
            operations: OperationCosts::new(&description),
            description,
            custom: None,
            patterns: OnceLock::new(),
            for_size: OnceLock::new(),
            layers: Arc::default(),
            variants: Arc::default(),
            parts: Arc::default(),
        }
    }

    /// With the parts that hold on `platform`, which its name then lists.
    pub(crate) fn on(&self, platform: &Platform<'_>) -> &Self {
        let holding = self.parts.insert_with(platform.key(), || self.layers.parts_for(platform));
        let (parts, words): (Vec<_>, Vec<_>) = holding.iter().map(|(part, word)| (*part, &**word)).unzip();
        if parts.is_empty() {
            return self;
        }
        self.variants.insert_with(parts.clone(), || {
            let name = format!("{} with {}", self.name, Vec::from_iter(BTreeSet::from_iter(words)).join(" "));
            Box::new(Self { custom: self.custom.clone(), ..Self::new(&name, self.layers.merged(&parts)) })
        })
    }

    /// The files that it extends, directly or through others.
    pub fn extended_files(&self) -> &[PathBuf] {
        &self.layers.files
    }

    /// What differs between two models that were read from different text.
    #[cfg(feature = "cli")]
    pub(crate) fn identity(&self) -> String {
        format!("{:?}", self.layers)
    }

    /// The name of a built-in model, or the path of a file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A target triple of which it is the default model, if there is one.
    pub fn triple(&self) -> Option<&str> {
        let target = &self.description.target;
        target.triple.as_deref().filter(|triple| is_for(target, triple))
    }

    /// The built-in model that counts bytes on the target of this one: `x86-64-size` for `x86-64`.
    pub(crate) fn for_size(&self) -> Option<&Self> {
        self.for_size.get_or_init(|| Self::built_in(&format!("{}-size", self.name)).map(Box::new)).as_deref()
    }

    /// Whether it prices the values that a function holds in registers.
    pub(crate) fn has_registers(&self) -> bool {
        self.description.registers.available.is_some()
    }

    /// Whether it describes address spaces, and not those of another target than `triple`.
    pub(crate) fn has_spaces_of(&self, triple: Option<&str>) -> bool {
        let own = &self.description;
        own.address_spaces.flat.is_some()
            && (own.target.architectures.is_empty()
                || triple.is_none_or(|triple| is_for(&own.target, triple)))
    }
}

fn is_for(target: &Target, triple: &str) -> bool {
    let architecture = triple.split('-').next().unwrap_or(triple);
    target.architectures.iter().any(|pattern| WildMatch::new(pattern).matches(architecture))
}
