//! Measures what each fold does to the machine code of the functions that have it.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::excerpts::Excerpt;
use super::found::Found;
use super::harvest;
use crate::driver::apply::only_learning;
use crate::driver::pipeline::{self, Settings};
use crate::driver::{Context, Options};
use crate::ir::{Function, InstId, Value};
use crate::machine::{Gauge, Machine};
use crate::passes::remove_dead_code;
use crate::report::Progress;
use crate::source::Source;
use crate::text::PrintedFunction;
use crate::variants::noise;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Bytes {
    /// By how much the code shrinks if the fold alone is made, at all its sites.
    #[serde(rename = "bytes_saved")]
    pub saved: i64,
    /// Two standard deviations of what swapped operands do to the same functions.
    pub noise: f64,
}

/// The versions of a function that are compiled: itself, its neutral changes, and one for each of its `folds`.
#[derive(Default)]
struct Versions {
    folds: Vec<usize>,
    printed: Vec<PrintedFunction>,
}

pub fn measure(
    folds: &[Found],
    files: &[&Path],
    machine: &Machine,
    options: &Options,
) -> anyhow::Result<Vec<Bytes>> {
    let Options { triple, cost, llvm_version, .. } = options.clone();
    let options = &Options { triple, cost, llvm_version, ..only_learning() };
    let lines = folds
        .iter()
        .enumerate()
        .flat_map(|(index, it)| it.expressions.iter().map(move |line| (&**line, index)));
    let meter = Meter { folds, by_expression: lines.collect(), machine, options };
    let (mut totals, progress) =
        (vec![Bytes::default(); folds.len()], Progress::new(files.len(), "files measured"));
    for path in files {
        meter.add_file(path, &mut totals)?;
        progress.advance(1);
    }
    Ok(totals)
}

struct Meter<'a> {
    folds: &'a [Found],
    by_expression: FxHashMap<&'a str, usize>,
    machine: &'a Machine,
    options: &'a Options,
}

impl Meter<'_> {
    fn add_file(&self, path: &Path, totals: &mut [Bytes]) -> anyhow::Result<()> {
        let source = Source::read_for(path, self.options.llvm_version)?;
        let program = pipeline::read(&source, self.options)?;
        let settings = Settings::new(&program, self.options);
        let context = settings.context();
        let functions = pipeline::map_functions(&program, |function| Ok(self.versions(function, context)))?;
        let jobs = functions
            .iter()
            .enumerate()
            .flat_map(|(index, it)| it.printed.iter().map(move |text| (index, text)));
        let sizes = Gauge::new(&program, self.machine, context)?.measure(&Vec::from_iter(jobs))?;
        let mut rest = &sizes[..];
        for Versions { folds, printed } in functions.iter().filter(|versions| !versions.folds.is_empty()) {
            let own;
            (own, rest) = rest.split_at(printed.len());
            let (unfolded, folded) = own.split_at(1 + noise::TRIALS);
            for (&fold, size) in folds.iter().zip(folded) {
                totals[fold].saved += own[0].unwrap_or(0) as i64 - size.unwrap_or(0) as i64;
                totals[fold].noise = totals[fold].noise.hypot(noise::of(unfolded));
            }
        }
        Ok(())
    }

    fn versions(&self, mut function: Function, context: Context<'_>) -> Versions {
        let mut sites = std::collections::BTreeMap::<usize, Vec<InstId>>::new();
        for (root, line) in harvest::lines(&function, context) {
            if let Some(&fold) = self.by_expression.get(&*line) {
                sites.entry(fold).or_default().push(root);
            }
        }
        if sites.is_empty() {
            return Versions::default();
        }
        function.use_list_orders.clear();
        let printer = context.printer();
        let print = |mut changed: Function| {
            remove_dead_code(&mut changed, context.module);
            let mut printed = printer.of(&changed).function();
            (printed.changed, printed.new_intrinsics) = (true, printer.undeclared_intrinsics(&changed));
            printed
        };
        let folded = sites.iter().map(|(&fold, roots)| {
            let mut folded = function.clone();
            apply(&self.folds[fold].fold.excerpt, roots, &mut folded);
            folded
        });
        let versions = [function.clone()].into_iter().chain(noise::versions(&function)).chain(folded);
        let printed = versions.map(print).collect();
        Versions { folds: sites.into_keys().collect(), printed }
    }
}

/// Puts the target of `fold` in the place of each of `roots`, which compute its source.
fn apply(fold: &Excerpt, roots: &[InstId], function: &mut Function) {
    let (mut replacements, mut added) = (FxHashMap::default(), FxHashMap::default());
    for &root in roots {
        let (result, insts) = fold.build(root, function);
        replacements.insert(Value::Inst(root), result);
        added.insert(root, insts);
    }
    for block in function.blocks.keys() {
        let block = &mut function[block];
        let with_added = |inst: &InstId| added.remove(inst).into_iter().flatten().chain([*inst]);
        block.insts = block.insts.iter().flat_map(with_added).collect();
    }
    // One root may be replaced by another, which comes before it.
    let last = |value| std::iter::successors(Some(value), |value| replacements.get(value).copied()).last();
    function.map_operands(|value| last(value).unwrap_or(value));
}
