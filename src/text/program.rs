//! A file of IR that has been read, except for its function bodies.

use super::read::{Mistake, Outline, Shapes, read_body, read_outline};
use super::tokens::offset_in;
use crate::ir::{DataLayout, Function, Module};
use crate::source::{Diagnostic, Source};

/// A module and its text. Bodies are read on demand, so that only those being worked on take memory.
///
/// As in LLVM, intrinsics need no declaration, and an attribute group that is not defined is empty.
pub struct Program<'s> {
    pub(super) source: &'s Source,
    pub(super) outline: Outline<'s>,
    shapes: Shapes,
    /// See [`Self::keep`].
    kept: Vec<Function>,
    /// A comment that is printed as the first line.
    pub remark: Option<&'static str>,
}

impl<'s> Program<'s> {
    #[inline(never)]
    pub fn read(source: &'s Source) -> Result<Self, Diagnostic> {
        let outline = read_outline(source.text()).map_err(|mistake| diagnose(source, mistake))?;
        let shapes = Shapes::for_text_of(outline.definitions.iter().map(|it| it.body.len()).sum());
        Ok(Self { source, outline, shapes, kept: Vec::new(), remark: None })
    }

    pub fn module(&self) -> &Module {
        &self.outline.module
    }

    pub fn into_module(self) -> Module {
        self.outline.module
    }

    /// Replaces the target triple, here and in what is printed.
    pub fn set_triple(&mut self, triple: &str) {
        self.outline.module.triple = Some(triple.to_owned());
    }

    /// Whether the text has a data layout.
    pub fn has_layout(&self) -> bool {
        !self.outline.scope.layout.is_empty()
    }

    /// Takes `layout` as the data layout, without printing it.
    pub fn assume_layout(&mut self, layout: DataLayout) {
        self.outline.module.layout = layout;
    }

    /// The number of functions that have a body.
    pub fn function_count(&self) -> usize {
        self.outline.definitions.len()
    }

    /// Takes all functions as they were read, so that [`Self::function`] only has to copy one.
    pub fn keep(&mut self, functions: Vec<Function>) {
        (self.kept, self.shapes) = (functions, Shapes::for_text_of(0));
    }

    /// Reads and checks the function at `index`, counted in the order of the text.
    #[inline(never)]
    pub fn function(&self, index: usize) -> Result<Function, Diagnostic> {
        if let Some(function) = self.kept.get(index) {
            return Ok(function.clone());
        }
        read_body(self.outline.reader(), &self.shapes, &self.outline.definitions[index])
            .map_err(|mistake| diagnose(self.source, mistake))
    }

    /// The text of the function at `index` in the input.
    pub fn function_text(&self, index: usize) -> &'s str {
        self.outline.definitions[index].text
    }

    /// A message that points at the start of the function at `index`.
    pub fn function_error(&self, index: usize, cause: impl Into<String>) -> Diagnostic {
        diagnose(
            self.source,
            Mistake { at: &self.function_text(index)[.."define".len()], cause: cause.into() },
        )
    }
}

fn diagnose(source: &Source, Mistake { at, cause }: Mistake<'_>) -> Diagnostic {
    let start = offset_in(source.text(), at);
    source.error(start..start + at.len(), cause)
}
