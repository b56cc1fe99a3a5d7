//! `--pick-by-llc`: searches for the version of each function that compiles smallest.
//!
//! The search starts from the input and its extractions under a few models. Each round then varies the best version
//! of each function, mostly by a [group](groups) of neutral changes, and measures each on its own. A build lets functions
//! share outlined code, so at the end whole objects are measured, and one is taken only if it is smaller than the input's.
//!
//! What is tried on a function depends on no other. So a cache can spare the search for those that it has seen, and
//! the result is the same as without it.

mod contender;
mod groups;
mod identity;
mod report;
mod step;

use self::contender::{Contender, Recipe};
use self::identity::Identities;
pub use self::report::Picks;
use self::report::Records;
use crate::driver::pipeline::{self, Settings};
use crate::driver::{Context, Options};
use crate::host::parallel;
use crate::machine::{Gauge, Machine, ObjectSize};
use crate::report::Progress;
use crate::source::Source;
use crate::text::PrintedFunction;

/// By default `llc` compiles about so many instructions, within these bounds on the effort.
const USUAL_WORK: usize = 1_200_000;
const LEAST_EFFORT: usize = 12;
const MOST_EFFORT: usize = 24;

/// The default effort is a multiple of this, so that few edits of a module change it and outdate the cache.
const EFFORT_STEP: usize = 6;

/// `work` is that of compiling the module once.
fn usual_effort(work: usize) -> usize {
    let rounded = (USUAL_WORK / work.max(1) + EFFORT_STEP / 2) / EFFORT_STEP * EFFORT_STEP;
    rounded.clamp(LEAST_EFFORT, MOST_EFFORT)
}

/// `effort` is the most versions of a function that are compiled, with the input.
pub fn pick_by_llc(
    source: &Source,
    options: &Options,
    machine: &Machine,
    effort: Option<usize>,
) -> anyhow::Result<(String, Picks)> {
    let program = pipeline::read(source, options)?;
    let settings = Settings::new(&program, options);
    let context = settings.context();
    let mut contenders = pipeline::map_functions(&program, |function| Ok(Contender::new(function, context)))?;
    contenders.iter_mut().enumerate().for_each(|(index, own)| own.index = index);
    let effort = effort.unwrap_or_else(|| usual_effort(contenders.iter().map(|own| own.work).sum()));
    let mut gauge = Gauge::new(&program, machine, context)?;
    let before = gauge.measure_object(&Vec::from_iter(contenders.iter().map(|own| &own.input.printed)))?;

    let mut questions = Vec::new();
    if machine.cache.is_some() {
        let mut identities = Identities::new(source, context, machine)?;
        questions.extend(contenders.iter().map(|own| ("recipe", effort, identities.of(&own.input.printed))));
    }
    let (mut known, mut unknown) = (Vec::new(), Vec::new());
    for own in &mut contenders {
        match machine.cache.as_ref().and_then(|cache| cache.get::<Recipe>(questions[own.index])) {
            Some(recipe) => known.push((own, recipe)),
            None => unknown.push(own),
        }
    }
    parallel::try_map(known, |(own, recipe)| own.follow(recipe, context))?;
    if !unknown.is_empty() {
        // With the recipe at hand, nobody asks for the size of a version again. And `llc` has verified the
        // input, as it will the output.
        let mut hasty = machine.clone();
        (hasty.cache, hasty.verifies) = (None, false);
        let gauge = Gauge::new(&program, &hasty, context)?;
        search(unknown.iter_mut().map(|own| &mut **own).collect(), gauge, effort, context)?;
        if let Some(cache) = &machine.cache {
            unknown.iter().for_each(|own| cache.insert(questions[own.index], &own.recipe));
        }
    }
    let (functions, picks) = conclude(&contenders, &before, gauge, context)?;
    Ok((program.print(functions), picks))
}

/// In each round, every function that has anything left to try has one new version measured.
fn search(
    mut open: Vec<&mut Contender>,
    mut gauge: Gauge<'_>,
    effort: usize,
    context: Context<'_>,
) -> anyhow::Result<()> {
    let progress = Progress::on_terminal(effort - 1, "rounds");
    let inputs: Vec<_> = open.iter().map(|own| (own.index, &own.input.printed)).collect();
    let sizes = gauge.measure(&inputs)?;
    open.iter_mut().zip(sizes).for_each(|(own, size)| own.size = size);
    open.retain(|own| own.size.is_some());
    for _ in 1..effort {
        let attempts =
            parallel::try_map(open, |own| Ok(own.attempt(context)?.map(|attempt| (own, attempt))))?;
        let attempts: Vec<_> = attempts.into_iter().flatten().collect();
        let versions: Vec<_> = attempts.iter().map(|(own, new)| (own.index, &new.version.printed)).collect();
        let sizes = gauge.measure(&versions)?;
        open = Vec::new();
        for ((own, attempt), size) in attempts.into_iter().zip(sizes) {
            own.judge(attempt, size);
            open.push(own);
        }
        progress.advance(1);
    }
    Ok(())
}

/// The smallest of a few whole objects, of which the input is the first. That has the size `before`.
fn conclude(
    contenders: &[Contender],
    before: &ObjectSize,
    mut gauge: Gauge<'_>,
    context: Context<'_>,
) -> anyhow::Result<(Vec<PrintedFunction>, Picks)> {
    let inputs: Vec<_> = contenders.iter().map(|own| &own.input.printed).collect();
    let winners: Vec<_> = contenders.iter().map(|own| &own.best().printed).collect();
    let after = gauge.measure_object(&winners)?;
    let plain;
    let mut rivals = Vec::<Vec<_>>::new();
    // A winner that is larger in the object than it was on its own has lost code that it shared with others.
    let has_lost = |index: usize| after.functions[index] > before.functions[index];
    if (0..inputs.len()).any(has_lost) {
        let pruned =
            (0..inputs.len()).map(|index| if has_lost(index) { inputs[index] } else { winners[index] });
        plain = parallel::try_map(contenders, |own| {
            Ok(pipeline::optimize_function(own.input.function.clone(), context)?.printed)
        })?;
        rivals.extend([pruned.collect(), plain.iter().collect()]);
    }
    // Padding may hide a gain here that shows once the linker has moved the functions.
    let rank = |size: &ObjectSize| (size.total, size.functions.iter().flatten().sum::<u64>());
    let is_better = |new: &ObjectSize, best: &ObjectSize| rank(new) < rank(best) && new.code <= before.code;
    let mut best = if is_better(&after, before) { Some((winners, after)) } else { None };
    for functions in rivals {
        let size = gauge.measure_object(&functions)?;
        if is_better(&size, best.as_ref().map_or(before, |(_, size)| size)) {
            best = Some((functions, size));
        }
    }
    let (functions, total) = best.map_or((inputs, before.total), |(functions, size)| (functions, size.total));
    let mut records = Records::default();
    contenders.iter().for_each(|own| records.add_all(&own.recipe.records));
    Ok((functions.into_iter().cloned().collect(), Picks { records, input: before.total, output: total }))
}
