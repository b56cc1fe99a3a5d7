//! Recognizes a function again after an edit elsewhere in its module.
//!
//! Such an edit renumbers attribute groups, metadata and private globals: `@.str.3` becomes `@.str.4`, and `!dbg !70`
//! becomes `!dbg !75`. So a reference counts by what it stands for, and not by its name. Debug info does not count at
//! all, since it never changes the code.

use std::hash::{DefaultHasher, Hash as _, Hasher as _};

use rustc_hash::FxHashMap;

use crate::driver::{Context, Options};
use crate::host::{digest, file_identity};
use crate::machine::Machine;
use crate::source::Source;
use crate::text::{PrintedFunction, tokens};

/// How far references are followed. That reaches the attributes of a callee, and the type of a TBAA tag.
const DEPTH: u8 = 3;

pub struct Identities<'a> {
    /// Of all that the search depends on apart from the function.
    circumstances: u64,
    /// The line that introduces each global, attribute group, metadata node and type.
    definitions: FxHashMap<&'a str, &'a str>,
    meanings: FxHashMap<(&'a str, u8), u64>,
}

impl<'a> Identities<'a> {
    pub fn new(source: &'a Source, context: Context<'_>, machine: &Machine) -> anyhow::Result<Self> {
        let mut definitions = FxHashMap::default();
        for line in source.text().lines() {
            let name = if line.starts_with("define ") || line.starts_with("declare ") {
                tokens(line).find(|token| token.starts_with('@'))
            } else {
                let entity = line.strip_prefix("attributes ").unwrap_or(line);
                tokens(entity).next().filter(|_| entity.starts_with(['@', '#', '!', '%']))
            };
            definitions.extend(name.map(|name| (name, line)));
        }
        let Options { rules, passes, extractor, seed, schedule, assume_noundef, budgets, .. } =
            context.options;
        let circumstances = digest((
            file_identity(&std::env::current_exe()?),
            machine.identity(),
            (postcard::to_stdvec(rules.rules())?, rules.names().collect::<Vec<_>>()),
            (context.cost.identity(), context.is_cost_given, &context.options.processor),
            format!("{:?}", (passes, extractor, seed, schedule, assume_noundef, budgets)),
            (&context.module.triple, context.module.is_position_independent, context.llvm_version),
            source.text().lines().find(|line| line.starts_with("target datalayout")),
        ));
        Ok(Self { circumstances, definitions, meanings: FxHashMap::default() })
    }

    /// What is the same for two functions if their searches go the same way.
    pub fn of(&mut self, function: &PrintedFunction) -> (u64, u64) {
        (self.circumstances, self.digest_of(function.text(), DEPTH))
    }

    fn digest_of(&mut self, text: &str, depth: u8) -> u64 {
        let (mut hasher, mut ordinals) = (DefaultHasher::new(), FxHashMap::default());
        for token in tokens(text) {
            match self.definitions.get_key_value(token) {
                Some((&name, &line)) => {
                    // Two globals that look alike are still two.
                    let next = ordinals.len();
                    (*ordinals.entry(name).or_insert(next), self.meaning(name, line, depth))
                        .hash(&mut hasher);
                }
                None => token.hash(&mut hasher),
            }
        }
        hasher.finish()
    }

    fn meaning(&mut self, name: &'a str, line: &'a str, depth: u8) -> u64 {
        if depth == 0 {
            return 0;
        } else if let Some(&known) = self.meanings.get(&(name, depth)) {
            return known;
        }
        let is_debug_info = name.starts_with('!') && line.contains("!DI");
        // The code generator knows some functions by their names, but only those that other modules can see.
        let is_public =
            name.starts_with('@') && !tokens(line).any(|word| word == "private" || word == "internal");
        // ThinLTO ends the name of a local that it exports with a hash of its whole module.
        let public_name = if is_public { name.split(".llvm.").next() } else { None };
        let meaning = match is_debug_info {
            true => 0,
            false => digest((public_name, self.digest_of(line, depth - 1))),
        };
        self.meanings.insert((name, depth), meaning);
        meaning
    }
}
