//! Writes a fold in LLVM's syntax, as `@src` and `@tgt`.

use super::excerpts::Excerpt;
use crate::export::declarations;
use crate::ir::{Function, Module};
use crate::source::Source;
use crate::text::Printer;

/// Whether the users that an operation has outside the fold are shown, as calls of `@use`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OtherUsers {
    Shown,
    Hidden,
}

/// The pair of one fold, as Alive2 takes it.
pub fn text(fold: &Excerpt, other_users: OtherUsers) -> String {
    print(&fold.functions("", other_users))
}

/// One module with `@src0`, `@tgt0`, `@src1` and so on, in this order.
pub fn module(folds: &[&Excerpt]) -> Source {
    let numbered = folds.iter().enumerate();
    let functions = numbered.flat_map(|(index, fold)| fold.functions(&index.to_string(), OtherUsers::Shown));
    Source::new("mined pairs", print(&Vec::from_iter(functions)))
}

fn print(functions: &[Function]) -> String {
    let printer = Printer { module: &Module::default(), llvm_version: u32::MAX };
    let definitions = functions.iter().map(|function| format!("{}\n\n", printer.of(function).function()));
    let text = String::from_iter(definitions) + &declarations(functions, printer);
    // Nothing is known of a pointer in a module without a layout.
    let layout = if text.contains("ptr ") { "target datalayout = \"e\"\n\n" } else { "" };
    format!("{layout}{}\n", text.trim_end())
}
