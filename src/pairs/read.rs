//! Finds the pairs in a file of IR.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::ensure;

use super::Pair;
use crate::ir::{DataLayout, Function};
use crate::source::Source;
use crate::text::Program;

pub fn read_pairs(pasted: &Source) -> anyhow::Result<Vec<Pair>> {
    let source = tidy(pasted)?;
    let mut program = Program::read(&source)?;
    if let Some(triple) =
        program.module().triple.as_deref().filter(|triple| !program.has_layout() && !triple.is_empty())
    {
        program.assume_layout(DataLayout::of_triple(triple, u32::MAX));
    }
    let functions = (0..program.function_count()).map(|index| program.function(index));
    let functions = functions.collect::<Result<Vec<_>, _>>()?;
    let find = |name: String| functions.iter().find(|function| name_of(function) == name);
    let (mut found, mut surroundings) = (Vec::new(), source.text().to_owned());
    for (index, function) in functions.iter().enumerate() {
        let mistake = |cause: String| program.function_error(index, cause);
        if let Some((name, label)) = counterpart(name_of(function), "src", "tgt") {
            let target =
                find(name.clone()).ok_or_else(|| mistake(format!("there is no @{name} to go with this")))?;
            let types = |function: &Function| {
                (
                    function.result,
                    function.parameters.iter().map(|parameter| parameter.ty).collect::<Vec<_>>(),
                )
            };
            ensure!(
                types(function) == types(target),
                mistake(format!("@{name} has other arguments or another result"))
            );
            found.push((mistake(String::new()).line(), label, function, target));
        } else if let Some((name, _)) = counterpart(name_of(function), "tgt", "src") {
            ensure!(find(name.clone()).is_some(), mistake(format!("there is no @{name} to go with this")));
        } else {
            continue;
        }
        surroundings = surroundings.replacen(program.function_text(index), "", 1);
    }
    ensure!(!found.is_empty(), "{} has no pair of functions named @src and @tgt", source.name());
    let (file, module) = (source.name(), Arc::new(program.into_module()));
    let surroundings: Arc<str> = surroundings.into();
    let stem = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
    let pair = |(line, label, source, target): (usize, &str, &Function, &Function)| {
        let name = if label.is_empty() { stem.to_string() } else { format!("{stem}-{label}") };
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c), "-");
        Pair {
            name,
            file: file.into(),
            line,
            module: module.clone(),
            source: source.clone(),
            target: target.clone(),
            surroundings: surroundings.clone(),
        }
    };
    Ok(found.into_iter().map(pair).collect())
}

fn name_of(function: &Function) -> &'static str {
    function.name.as_str().trim_matches('"')
}

/// The name with `to` in place of the `from` that it starts or ends with, and the rest of it.
fn counterpart<'a>(name: &'a str, from: &str, to: &str) -> Option<(String, &'a str)> {
    let separators = ['_', '.', '-'];
    if let Some(rest) = name.strip_prefix(from) {
        return Some((format!("{to}{rest}"), rest.strip_prefix('_').unwrap_or(rest)));
    }
    let rest = name.strip_suffix(from).filter(|rest| rest.ends_with(separators))?;
    Some((format!("{rest}{to}"), rest.trim_end_matches(separators)))
}

/// Blanks Markdown's fences, and declares each `@use` that is only called. Lines keep their numbers.
fn tidy(source: &Source) -> anyhow::Result<Source> {
    let (mut text, mut called) = (String::new(), BTreeSet::new());
    let mut offset = 0;
    for line in source.text().split_inclusive('\n') {
        let cause =
            "this is what Alive2 prints, which is not LLVM IR; paste the two functions that it was given";
        ensure!(line.trim() != "=>", source.error(offset..offset + line.len(), cause));
        offset += line.len();
        text += if line.trim_start().starts_with("```") { "\n" } else { line };
        let callee = line.split_once("call void @use").and_then(|(_, rest)| rest.split_once('('));
        called.extend(callee.map(|(rest, _)| format!("@use{rest}(")));
    }
    for callee in called {
        let declares = |line: &str| line.trim_start().starts_with("de") && line.contains(&callee);
        if !source.text().lines().any(declares) {
            text += &format!("\ndeclare void {callee}...)\n");
        }
    }
    Ok(Source::new(source.name(), text))
}
