//! Prints a whole module: the text of the input, with the functions and what follows from them replaced.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write as _;

use rustc_hash::FxHashMap;

use super::{PrintedFunction, separated};
use crate::ir::{GlobalKind, Symbol, TypeKind};
use crate::text::Program;
use crate::text::names::{self, quote};
use crate::text::tokens::{block_addresses, next_comment, offset_in, skip_trivia};

/// A slice of a text, and what takes its place.
type Edit<'t> = (&'t str, Cow<'t, str>);

impl Program<'_> {
    /// The module with `functions` in place of its own, one for each.
    pub fn print(&self, functions: Vec<PrintedFunction>) -> String {
        let (text, outline) = (self.source.text(), &self.outline);
        let mut edits: Vec<Edit<'_>> = self.triple_edit().into_iter().collect();
        edits.extend(self.alignment_edits(&functions));
        edits.push((&text[text.len()..], self.ending(&functions).into()));

        // A use-list order may be about a global or a constant, so any change can make any of them wrong.
        let changed = functions.iter().any(|function| function.changed);
        edits.extend(outline.use_list_orders.iter().filter(|_| changed).map(|&order| (order, "".into())));
        let mut moved_addresses = FxHashMap::default();
        for (definition, function) in outline.definitions.iter().zip(functions) {
            let moved = function.moved_addresses.into_iter();
            moved_addresses
                .extend(moved.map(|(old, new)| ((definition.header.name, old), format!("%{new}"))));
            let (replaced, brace) = definition.text.split_at(definition.text.len() - 1);
            edits.push((replaced, function.body.into()));
            if !changed && !function.use_list_orders.is_empty() {
                edits.push((&brace[..0], function.use_list_orders.into()));
            }
        }
        let mut printed = without_comments(apply(text, edits));
        if let Some(remark) = self.remark {
            printed.insert_str(0, &format!("; {remark}\n"));
        }
        if moved_addresses.is_empty() {
            return printed;
        }
        let edits = block_addresses(&printed).into_iter().filter_map(|(function, block)| {
            Some((block, moved_addresses.get(&(names::symbol(function), names::symbol(block)))?.into()))
        });
        apply(&printed, edits.collect())
    }

    fn triple_edit(&self) -> Option<Edit<'_>> {
        let triple = self.module().triple.as_ref()?;
        match self.outline.triple {
            Some(written) if written.trim_matches('"') == triple => None,
            Some(written) => Some((written, quote(triple.as_bytes()).into())),
            None => Some((
                &self.source.text()[..0],
                format!("target triple = {}\n", quote(triple.as_bytes())).into(),
            )),
        }
    }

    fn alignment_edits(&self, functions: &[PrintedFunction]) -> impl Iterator<Item = Edit<'_>> + use<'_> {
        let mut raised = BTreeMap::<Symbol, u64>::new();
        for &(name, bytes) in functions.iter().flat_map(|function| &function.raised_alignments) {
            raised.entry(name).and_modify(|most| *most = bytes.max(*most)).or_insert(bytes);
        }
        raised.into_iter().filter_map(|(name, bytes)| {
            let GlobalKind::Variable { ty, align, .. } = self.module().globals.get(&name)?.kind else {
                return None;
            };
            let spelled = match align {
                Some(align) => align.max(bytes).to_string(),
                None => format!(", align {}", self.module().default_global_alignment(ty)?.max(bytes)),
            };
            Some((*self.outline.alignments.get(&name)?, spelled.into()))
        })
    }

    /// The last line break if that is missing, and the declarations of new intrinsics.
    fn ending(&self, functions: &[PrintedFunction]) -> String {
        let text = self.source.text();
        let mut ending = String::from(if text.is_empty() || text.ends_with('\n') { "" } else { "\n" });
        let intrinsics: BTreeMap<_, _> =
            functions.iter().flat_map(|function| &function.new_intrinsics).collect();
        for (name, signature) in intrinsics {
            if let TypeKind::Function { result, parameters, .. } = signature.kind() {
                _ = write!(ending, "\ndeclare {result} @{name}(");
                separated(&mut ending, parameters, |out, parameter| _ = write!(out, "{parameter}"));
                ending.push_str(")\n");
            }
        }
        ending
    }
}

/// Drops comments, so that the `CHECK` lines of a test cannot match themselves in its output.
///
/// A run of comments with the white space around it becomes one space, line break or empty line.
fn without_comments(text: String) -> String {
    let (mut gaps, mut end) = (Vec::new(), 0);
    while let Some(comment) = next_comment(&text, end) {
        let start = text[..comment].trim_ascii_end().len();
        end = skip_trivia(&text, comment);
        let gap = &text[start..end];
        let separator = match gap {
            _ if start == 0 => "",
            _ if end == text.len() => "\n",
            _ if gap.contains("\n\n") => "\n\n",
            _ if gap.contains('\n') => "\n",
            _ => " ",
        };
        gaps.push((start..end, separator));
    }
    // The text may be large, so it closes up in place.
    let (mut bytes, mut length, mut kept) = (text.into_bytes(), 0, 0);
    for (gap, separator) in gaps {
        bytes.copy_within(kept..gap.start, length);
        length += gap.start - kept;
        bytes[length..][..separator.len()].copy_from_slice(separator.as_bytes());
        (length, kept) = (length + separator.len(), gap.end);
    }
    bytes.drain(length..kept);
    String::from_utf8(bytes).expect("whole characters were removed")
}

/// `edits` do not overlap. Of those that start in one place, insertions come first.
fn apply(text: &str, mut edits: Vec<Edit<'_>>) -> String {
    edits.sort_by_key(|(old, _)| (old.as_ptr(), old.len()));
    let length = edits.iter().fold(text.len(), |length, (old, new)| length + new.len() - old.len());
    let (mut edited, mut kept) = (String::with_capacity(length), 0);
    for (old, new) in edits {
        let start = offset_in(text, old);
        edited.extend([&text[kept..start], &new]);
        kept = start + old.len();
    }
    edited + &text[kept..]
}
