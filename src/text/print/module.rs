//! Prints a whole module: the text of the input, with the functions and what follows from them replaced.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::{self, Write as _};

use rustc_hash::FxHashMap;

use super::{PrintedFunction, separated};
use crate::ir::{GlobalKind, Symbol, TypeKind};
use crate::text::Program;
use crate::text::names::{self, quote};
use crate::text::tokens::{block_addresses, next_comment, offset_in, skip_trivia};

/// A slice of a text, and what takes its place.
type Edit<'t> = (&'t str, Cow<'t, str>);

/// The new spelling of a block that a `blockaddress` names, by its function and its old spelling.
type MovedAddresses = FxHashMap<(Symbol, Symbol), String>;

impl Program<'_> {
    /// The module with `functions` in place of its own, one for each.
    pub fn print(&self, functions: Vec<PrintedFunction>) -> String {
        self.printed(&functions).to_string()
    }

    /// The same, to be written out without a second copy in memory.
    pub fn printed(&self, functions: &[PrintedFunction]) -> impl fmt::Display {
        fmt::from_fn(move |out| {
            if let Some(remark) = self.remark {
                writeln!(out, "; {remark}")?;
            }
            let mut moved = MovedAddresses::default();
            for (definition, function) in self.outline.definitions.iter().zip(functions.iter()) {
                let blocks = function.moved_addresses.iter();
                moved.extend(blocks.map(|(old, new)| ((definition.header.name, *old), format!("%{new}"))));
            }
            let edits = self.edits(functions);
            pieces(self.outline.text, &edits).try_for_each(|piece| write_piece(out, piece, &moved))
        })
    }

    fn edits<'t>(&'t self, functions: &'t [PrintedFunction]) -> Vec<Edit<'t>> {
        let outline = &self.outline;
        let mut edits: Vec<Edit<'_>> = self.triple_edit().into_iter().collect();
        edits.extend(self.alignment_edits(functions));
        edits.push((&outline.text[outline.text.len()..], self.ending(functions).into()));

        // A use-list order may be about a global or a constant, so any change can make any of them wrong.
        let changed = functions.iter().any(|function| function.changed);
        edits.extend(outline.use_list_orders.iter().filter(|_| changed).map(|&order| (order, "".into())));
        for (definition, function) in outline.definitions.iter().zip(functions) {
            let (replaced, brace) = definition.text.split_at(definition.text.len() - 1);
            edits.push((replaced, function.body.as_str().into()));
            if !changed && !function.use_list_orders.is_empty() {
                edits.push((&brace[..0], function.use_list_orders.as_str().into()));
            }
        }
        // Of those that start in one place, insertions come first.
        edits.sort_by_key(|(old, _)| (old.as_ptr(), old.len()));
        edits
    }

    fn triple_edit(&self) -> Option<Edit<'_>> {
        let triple = self.module().triple.as_ref()?;
        match self.outline.triple {
            Some(written) if written.trim_matches('"') == triple => None,
            Some(written) => Some((written, quote(triple.as_bytes()).into())),
            None => Some((
                &self.outline.text[..0],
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

    /// The last line break, and the declarations of new intrinsics.
    fn ending(&self, functions: &[PrintedFunction]) -> String {
        let mut ending = String::from(if self.outline.text.is_empty() { "" } else { "\n" });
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

/// What is kept of `text` and what `edits` put in between. They are in order, and do not overlap.
fn pieces<'t>(text: &'t str, edits: &'t [Edit<'t>]) -> impl Iterator<Item = &'t str> {
    let end = edits.last().map_or(0, |(old, _)| offset_in(text, old) + old.len());
    let mut kept = 0;
    let edited = edits.iter().flat_map(move |(old, new)| {
        let before = &text[kept..offset_in(text, old)];
        kept += before.len() + old.len();
        [before, new]
    });
    edited.chain([&text[end..]])
}

/// Writes `piece` with its block addresses moved, and without comments, which would let the `CHECK` lines of a test
/// match themselves in its output.
fn write_piece(out: &mut fmt::Formatter<'_>, piece: &str, moved: &MovedAddresses) -> fmt::Result {
    let mut edits: Vec<Edit<'_>> = comment_edits(piece);
    if !moved.is_empty() {
        edits.extend(block_addresses(piece).into_iter().filter_map(|(function, block)| {
            Some((block, moved.get(&(names::symbol(function), names::symbol(block)))?.into()))
        }));
        edits.sort_by_key(|(old, _)| old.as_ptr());
    }
    pieces(piece, &edits).try_for_each(|piece| out.write_str(piece))
}

/// Each run of comments, with the white space around it, becomes one space, line break or empty line.
fn comment_edits(text: &str) -> Vec<Edit<'_>> {
    let (mut edits, mut end) = (Vec::new(), 0);
    while let Some(comment) = next_comment(text, end) {
        end = skip_trivia(text, comment);
        let gap = &text[text[..comment].trim_ascii_end().len()..end];
        let separator = ["\n\n", "\n"].into_iter().find(|separator| gap.contains(separator));
        edits.push((gap, separator.unwrap_or(" ").into()));
    }
    edits
}
