//! What `!tbaa` says about two accesses.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Attachment, Metadata, Symbol};

/// A type that is nested deeper, as one that contains itself is, may alias any other.
const MAX_DEPTH: usize = 32;

/// The name of a type, and a hash of the offsets of its fields. Types go by this and not by their numbers, since LLVM
/// takes nodes with the same operands for one. Where two different types are alike, that only lets more accesses alias.
type Likeness = (Symbol, u64);

/// The type descriptors and the access tags of a module, by their numbers. A node in another form, such as that with
/// sizes, is missing here. An access that needs it may alias any other.
#[derive(Debug, Default)]
pub struct AccessTypes {
    /// Each type with its fields and their offsets. A scalar's one field is its parent, and a root has none.
    types: FxHashMap<u32, (Likeness, Vec<(u32, u64)>)>,
    /// The base type, the accessed type and the offset.
    tags: FxHashMap<u32, (u32, u32, u64)>,
}

impl AccessTypes {
    /// Takes the text of any numbered metadata, such as `!5 = !{!"int", !4, i64 0}` or `!7 = !{!6, !5, i64 8}`.
    pub fn add(&mut self, definition: &str) -> Option<()> {
        let node = |word: &str| word.strip_prefix('!')?.parse::<u32>().ok();
        let offset = |word: &str| word.strip_prefix("i64 ")?.parse::<u64>().ok();
        let (number, tuple) = definition.split_once(' ')?;
        let operands = tuple.strip_prefix("= !{")?.strip_suffix('}')?;
        let Some(named) = operands.strip_prefix("!\"") else {
            let mut words = operands.split(", ");
            let tag = (node(words.next()?)?, node(words.next()?)?, offset(words.next()?)?);
            self.tags.insert(node(number)?, tag);
            return Some(());
        };
        // With escapes, one name has several spellings.
        let (name, fields) = named.split_once('"').filter(|(name, _)| !name.contains('\\'))?;
        let words: Vec<_> = fields.split(", ").collect();
        let field = |pair: &[&str]| Some((node(pair[0])?, pair.get(1).map_or(Some(0), |word| offset(word))?));
        let fields: Vec<_> = words.strip_prefix(&[""])?.chunks(2).map(field).collect::<Option<_>>()?;
        let offsets = fields.iter().fold(0, |hash, &(_, offset)| FxBuildHasher.hash_one((hash, offset, 1)));
        self.types.insert(node(number)?, ((Symbol::new(name), offsets), fields));
        Some(())
    }

    /// Whether the tags of two accesses rule out that they overlap. That is so if they have one root, and neither
    /// lies on the other's way there.
    pub fn are_apart(&self, first: Attachment, second: Attachment) -> bool {
        if first == second {
            return false;
        }
        let (Some(first), Some(second)) = (self.way_to_root(first.node), self.way_to_root(second.node))
        else {
            return false;
        };
        first.last() == second.last() && !first.contains(&second[0]) && !second.contains(&first[0])
    }

    /// The base type and the offset of a tag, then the field that lies there and the offset in that, and so on.
    fn way_to_root(&self, tag: Metadata) -> Option<SmallVec<[(Likeness, u64); 8]>> {
        let Metadata::Numbered(tag) = tag else { return None };
        let (mut ty, accessed, mut offset) = *self.tags.get(&tag)?;
        let (mut way, mut has_met_accessed) = (SmallVec::new(), false);
        while way.len() < MAX_DEPTH {
            let (likeness, fields) = self.types.get(&ty)?;
            way.push((*likeness, offset));
            has_met_accessed |= ty == accessed && offset == 0;
            if fields.is_empty() {
                return has_met_accessed.then_some(way);
            }
            let (field, start) =
                fields[fields.partition_point(|&(_, start)| start <= offset).checked_sub(1)?];
            (ty, offset) = (field, offset.checked_sub(start)?);
        }
        None
    }
}
