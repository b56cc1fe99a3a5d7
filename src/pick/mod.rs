//! `--pick-by-llc`: searches for the version of each function that compiles smallest.
//!
//! The search starts from the input and its extractions under a few models. Each step then varies the best version
//! of the functions that promise most, and measures each on its own. A build lets functions share outlined code,
//! so at the end whole objects are measured, and one is taken only if it is smaller than the input's.

mod contender;
mod record;
mod report;

use fastrand::Rng;

use self::contender::{Attempt, Contender};
use self::record::Records;
pub use self::report::Picks;
use crate::cost::{Cost, CostModel, Shrinking};
use crate::driver::pipeline::{self, Settings};
use crate::driver::{Context, Options};
use crate::host::parallel;
use crate::machine::{Gauge, Machine, ObjectSize};
use crate::report::Progress;
use crate::source::Source;
use crate::text::PrintedFunction;
use crate::variants::weights;

/// By default `llc` compiles about so many instructions, within these bounds on the effort.
const USUAL_WORK: usize = 1_200_000;
const LEAST_EFFORT: usize = 12;
const MOST_EFFORT: usize = 60;

/// A step counts as at least this part of the module, for starting `llc` and for the text around the functions.
const STEPS_PER_MODULE: usize = 4;

/// How much `llc` may compile.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// As a multiple of the module's instructions; by default more for a small module than for a large one.
    pub modules: Option<u16>,
    /// The versions of any one function, with the input.
    pub versions: Option<u16>,
}

pub fn pick_by_llc(
    source: &Source,
    options: &Options,
    machine: &Machine,
    effort: Effort,
) -> anyhow::Result<(String, Picks)> {
    let program = pipeline::read(source, options)?;
    let settings = Settings::new(&program, options);
    let context = settings.context();
    let most_versions = effort.versions.map_or(usize::MAX, usize::from);
    let contenders =
        pipeline::map_functions(&program, |function| Ok(Contender::new(function, context, most_versions)))?;
    let size = contenders.iter().map(Contender::work).sum::<usize>().max(1);
    let modules = effort.modules.map_or((USUAL_WORK / size).clamp(LEAST_EFFORT, MOST_EFFORT), usize::from);
    let mut search = Search {
        context,
        gauge: Gauge::new(&program, machine, context)?,
        contenders,
        records: Records::default(),
        random: Rng::with_seed(options.seed),
        work_left: modules * size,
        least_work: size.div_ceil(STEPS_PER_MODULE),
        progress: Progress::on_terminal(modules * size, "instructions compiled"),
    };
    let plain = search.run()?;
    let (functions, picks) = search.conclude(&plain)?;
    Ok((program.print(functions), picks))
}

struct Search<'a> {
    context: Context<'a>,
    gauge: Gauge<'a>,
    contenders: Vec<Contender>,
    records: Records,
    random: Rng,
    /// In instructions given to `llc`. What comes from a cache counts too, so that a cache changes no result.
    work_left: usize,
    least_work: usize,
    progress: Progress,
}

impl Search<'_> {
    /// Spends the effort. Returns the functions as they are without `--pick-by-llc`.
    fn run(&mut self) -> anyhow::Result<Vec<PrintedFunction>> {
        let inputs: Vec<_> = self.contenders.iter().map(|own| &own.input.printed).enumerate().collect();
        let sizes = self.gauge.measure(&inputs)?;
        self.contenders.iter_mut().zip(sizes).for_each(|(contender, size)| contender.begin(size));
        self.spend(self.contenders.iter().map(Contender::work).sum());

        let given = self.attempts(|own, context, _| own.extract("the given model", context))?;
        let plain = given.iter().zip(&self.contenders).map(|(attempt, own)| {
            attempt.as_ref().map_or(&own.input, |attempt| &attempt.version).printed.clone()
        });
        let plain = plain.collect();
        self.judge(given)?;

        let for_size = self.context.cost.for_size().unwrap_or(self.context.cost);
        let bold = weights::without_margins(for_size);
        for (name, model) in starting_models(for_size, &bold) {
            if self.work_left > 0 {
                let attempts =
                    self.attempts(|own, context, _| own.extract(name, context.with_cost(&model)))?;
                self.judge(attempts)?;
            }
        }
        while self.work_left > 0 && self.contenders.iter().any(Contender::is_open) {
            self.step(&bold)?;
        }
        Ok(plain)
    }

    /// Varies each function that has gained at least the average for its work, and others by chance.
    fn step(&mut self, model: &CostModel) -> anyhow::Result<()> {
        let open = || self.contenders.iter().filter(|own| own.is_open());
        let average = open().map(|own| own.promise() * own.work() as f64).sum::<f64>()
            / open().map(Contender::work).sum::<usize>() as f64;
        let odds = self.records.odds();
        let attempts = self.attempts(|own, context, random| {
            if !own.is_open() || own.promise() < average * random.f64() {
                return Ok(None);
            }
            own.vary(&odds, model, context, random)
        })?;
        self.judge(attempts)
    }

    /// What `make` gives for each function, in parallel.
    fn attempts(
        &mut self,
        make: impl Fn(&mut Contender, Context<'_>, &mut Rng) -> anyhow::Result<Option<Attempt>> + Sync,
    ) -> anyhow::Result<Vec<Option<Attempt>>> {
        let (seed, context) = (self.random.u64(..), self.context);
        parallel::try_map(self.contenders.iter_mut().zip(0..), |(own, index)| {
            make(own, context, &mut Rng::with_seed(seed.wrapping_add(index)))
        })
    }

    /// Measures the attempts that are new, and keeps each that is smaller than the best so far.
    fn judge(&mut self, attempts: Vec<Option<Attempt>>) -> anyhow::Result<()> {
        let made = attempts.into_iter().enumerate().filter_map(|(index, attempt)| Some((index, attempt?)));
        let new: Vec<_> = made.filter(|(index, attempt)| self.contenders[*index].admit(attempt)).collect();
        let versions: Vec<_> =
            new.iter().map(|(index, attempt)| (*index, &attempt.version.printed)).collect();
        let sizes = self.gauge.measure(&versions)?;
        self.spend(new.iter().map(|&(index, _)| self.contenders[index].work()).sum());
        for ((index, attempt), size) in new.into_iter().zip(sizes) {
            let (own, variation) = (&mut self.contenders[index], attempt.variation);
            let gain = own.judge(attempt, size);
            self.records.note(variation, gain, own.work());
        }
        Ok(())
    }

    fn spend(&mut self, work: usize) {
        let work = work.max(self.least_work).min(self.work_left);
        self.work_left -= work;
        self.progress.advance(work);
    }

    /// The smallest of a few whole objects, of which the input is the first.
    fn conclude(mut self, plain: &[PrintedFunction]) -> anyhow::Result<(Vec<PrintedFunction>, Picks)> {
        let inputs: Vec<_> = self.contenders.iter().map(|own| &own.input.printed).collect();
        let winners: Vec<_> = self.contenders.iter().map(|own| &own.best().printed).collect();
        let (before, after) = (self.gauge.measure_object(&inputs)?, self.gauge.measure_object(&winners)?);
        let mut rivals = Vec::<Vec<_>>::new();
        // A winner that is larger in the object than it was on its own has lost code that it shared with others.
        let has_lost = |index: usize| after.functions[index] > before.functions[index];
        if (0..inputs.len()).any(has_lost) {
            let pruned =
                (0..inputs.len()).map(|index| if has_lost(index) { inputs[index] } else { winners[index] });
            rivals.extend([pruned.collect(), plain.iter().collect()]);
        }
        // Padding may hide a gain here that shows once the linker has moved the functions.
        let rank = |size: &ObjectSize| (size.total, size.functions.iter().flatten().sum::<u64>());
        let is_better =
            |new: &ObjectSize, best: &ObjectSize| rank(new) < rank(best) && new.code <= before.code;
        let mut best = is_better(&after, &before).then_some((winners, after));
        for functions in rivals {
            let size = self.gauge.measure_object(&functions)?;
            if is_better(&size, best.as_ref().map_or(&before, |(_, size)| size)) {
                best = Some((functions, size));
            }
        }
        let (functions, total) =
            best.map_or((inputs, before.total), |(functions, size)| (functions, size.total));
        let picks = Picks { records: self.records, input: before.total, output: total };
        Ok((functions.into_iter().cloned().collect(), picks))
    }
}

/// The models under which the input is extracted after the given one.
fn starting_models(for_size: &CostModel, bold: &CostModel) -> Vec<(&'static str, CostModel)> {
    let own = bold.description.placement.sharing;
    let sharings = weights::SHARINGS.into_iter().filter(|&sharing| sharing != own);
    let only_tails = weights::edited(bold, |description| {
        description.shrinking = Shrinking { tail_margin: Some(Cost(0)), ..Shrinking::default() };
    });
    let first = [
        ("the model for size", for_size.clone()),
        ("no margins", bold.clone()),
        ("less shrinking", weights::without_shrinking(bold)),
        ("less shrinking", only_tails),
    ];
    first
        .into_iter()
        .chain(sharings.map(|sharing| ("other sharing", weights::with_sharing(bold, sharing))))
        .collect()
}
