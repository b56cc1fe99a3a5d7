//! Runs a guess at small widths with other constants, to see for which of them it holds.

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::Guess;
use super::formula::{Formula, Instance};
use crate::ir::Bits;
use crate::semantics::Lane;
use crate::synthesis::cone::{Operation, compute, members};

/// The small widths that stand for one, two and three widths of a fold. None is above 8.
const TYPINGS: [&[&[u32]]; 3] = [&[&[4], &[7]], &[&[3, 5], &[4, 8], &[4, 5]], &[&[2, 3, 5], &[3, 5, 8]]];

/// The values of the variables that an instance is run on. They are all that there are, if those are no more.
const ROWS: usize = 256;

/// The instances that are drawn for each typing, and then those that differ in one constant from one that holds.
const DRAWS: usize = 300;
const MUTATIONS: usize = 400;

/// With more new constants, there are too many ways to combine their formulas.
const MAX_NEW_CONSTANTS: usize = 3;

/// Instances at which a guess holds and says something, and instances at which it is wrong.
#[derive(Default)]
pub struct Examples {
    pub right: Vec<Instance>,
    pub wrong: Vec<Instance>,
}

pub struct Sampler {
    random: Rng,
    /// Each symbol's value in the fold, and the formulas over earlier symbols that have that value there.
    symbols: Vec<(Formula, Bits, Vec<Formula>)>,
    typings: Vec<Typing>,
}

struct Typing {
    blank: Instance,
    /// Each row has a value for each variable.
    rows: Vec<Vec<Bits>>,
}

impl Sampler {
    pub fn new(guess: &Guess<'_>, seed: u64) -> Self {
        let (mut random, own) = (Rng::with_seed(seed), guess.own_instance());
        let describe = |symbol: Formula| {
            let (value, vocabulary) = (symbol.value(&own)?, guess.vocabulary(symbol.width));
            let mut related = [vocabulary.fixed, vocabulary.symbols, vocabulary.short].concat();
            related.retain(|it| {
                it.value(&own) == Some(value) && !it.has_symbol(&|node| Some(node) >= symbol.symbol())
            });
            Some((symbol, value, related))
        };
        let typing = |small: &&[u32]| {
            let widths = guess.widths.iter().copied().zip(small.iter().copied()).collect();
            let blank = Instance { widths, symbols: vec![None; own.symbols.len()] };
            let variables = guess.fold.both.nodes.iter().filter(|node| node.promises().is_some());
            let rows = rows(&Vec::from_iter(variables.map(|node| blank.width(node.width))), &mut random);
            Typing { blank, rows }
        };
        let typings = TYPINGS[guess.widths.len() - 1].iter().map(typing).collect();
        Self { random, symbols: guess.symbols().into_iter().filter_map(describe).collect(), typings }
    }

    /// A fold mostly rests on what is special about its constants, so values that are special alike are favoured.
    fn redraw(&mut self, instance: &mut Instance, index: usize) {
        let ((symbol, own, related), random) = (&self.symbols[index], &mut self.random);
        let width = instance.width(symbol.width);
        let (place, any) = (random.u32(..width), Bits::new(width, random.u128(..)));
        let is_power = |value: Bits| value.unsigned().is_power_of_two();
        let (power, one) = (Bits::new(width, 1 << place), Bits::new(own.width(), 1));
        let alike = [
            (own.unsigned() < own.width().into(), Bits::new(width, place.into())),
            (is_power(*own), power),
            (is_power(*own + one), power - Bits::new(width, 1)),
            (is_power(-*own), -power),
            (is_power(!*own), !power),
        ];
        let value = match random.u8(..3) {
            0 => random.choice(related).and_then(|formula| formula.value(instance)),
            1 => random.choice(Vec::from_iter(alike.into_iter().filter(|it| it.0))).map(|it| it.1),
            _ => None,
        };
        instance.symbols[symbol.symbol().expect("it is a symbol")] = value.or(Some(any));
    }

    fn draw(&mut self, typing: usize) -> Vec<Instance> {
        let mut seen = FxHashSet::default();
        let draw = |_| {
            let mut instance = self.typings[typing].blank.clone();
            (0..self.symbols.len()).for_each(|index| self.redraw(&mut instance, index));
            seen.insert(instance.clone()).then_some(instance)
        };
        (0..DRAWS).filter_map(draw).collect()
    }

    /// Gives each constant of the target the formula that is right for the most instances.
    pub fn explain_new_constants(&mut self, guess: &mut Guess<'_>) -> Option<()> {
        let (fold, own) = (guess.fold, guess.own_instance());
        let new =
            members(fold.both.nodes_where(|node| node.constant().is_some_and(|value| value.width() > 1)));
        let new: Vec<_> = new.filter(|&node| node > fold.root).collect();
        if new.len() > MAX_NEW_CONSTANTS {
            return None;
        }
        let formulas = |&node: &usize| {
            let value = fold.both.nodes[node].constant()?;
            let mut formulas = guess.vocabulary(value.width()).equal_to(value, &own);
            formulas.push(Formula::number(value.width(), value.signed()));
            Some(formulas)
        };
        let candidates: Vec<_> = new.iter().map(formulas).collect::<Option<_>>()?;
        let instances = if new.is_empty() { Vec::new() } else { self.draw(0) };
        let solve =
            |instance| (fitting_values(guess, &instance, &self.typings[0].rows, &new, &candidates), instance);
        let mut solved: Vec<_> =
            instances.into_iter().map(solve).filter(|(fitting, _)| !fitting.is_empty()).collect();
        for (position, (&node, candidates)) in new.iter().zip(&candidates).enumerate() {
            let misses = |formula: &&Formula| {
                let is_missed = |(fitting, instance): &&(Vec<Vec<Bits>>, Instance)| {
                    formula
                        .value(instance)
                        .is_none_or(|value| fitting.iter().all(|values| values[position] != value))
                };
                solved.iter().filter(is_missed).count()
            };
            let best = candidates.iter().min_by_key(misses)?;
            for (fitting, instance) in &mut solved {
                let value = best.value(instance);
                fitting.retain(|values| Some(values[position]) == value);
            }
            guess.formulas[node] = Some(best.clone());
        }
        Some(())
    }

    pub fn examples(&mut self, guess: &Guess<'_>) -> Examples {
        let (mut examples, mut seen) = (Examples::default(), FxHashSet::default());
        for typing in 0..self.typings.len() {
            let (mut drawn, first_right) = (self.draw(typing), examples.right.len());
            for _ in 0..drawn.len() + MUTATIONS {
                let Some(instance) = drawn.pop().or_else(|| self.mutant(&examples.right[first_right..]))
                else {
                    break;
                };
                if seen.insert(instance.clone()) {
                    match judge(guess, &instance, &self.typings[typing].rows) {
                        Some(true) => examples.right.push(instance),
                        Some(false) => examples.wrong.push(instance),
                        None => {}
                    }
                }
            }
        }
        examples
    }

    fn mutant(&mut self, parents: &[Instance]) -> Option<Instance> {
        let (mut instance, index) =
            (self.random.choice(parents)?.clone(), self.random.choice(0..self.symbols.len())?);
        self.redraw(&mut instance, index);
        Some(instance)
    }
}

fn rows(widths: &[u32], random: &mut Rng) -> Vec<Vec<Bits>> {
    let bits: u32 = widths.iter().sum();
    let row = |number: u128| {
        let places = widths.iter().scan(0, |place, width| Some(std::mem::replace(place, *place + width)));
        widths.iter().zip(places).map(|(&width, place)| Bits::new(width, number >> place)).collect()
    };
    if bits <= ROWS.ilog2() {
        let mut rows: Vec<_> = (0..1 << bits).map(row).collect();
        random.shuffle(&mut rows);
        return rows;
    }
    let mut value = |&width: &u32| {
        let edges =
            [Bits::zero(width), Bits::all_ones(width), Bits::signed_min(width), Bits::signed_max(width)];
        edges.get(random.usize(..16)).copied().unwrap_or_else(|| Bits::new(width, random.u128(..)))
    };
    (0..ROWS).map(|_| widths.iter().map(&mut value).collect()).collect()
}

/// The nodes of a guess at one instance.
struct Machine<'a> {
    guess: &'a Guess<'a>,
    widths: Vec<u32>,
    bounds: Vec<Bits>,
    lanes: Vec<Lane>,
}

impl<'a> Machine<'a> {
    /// None if the rule does not apply, since one of its formulas up to the node `last` has no value.
    fn new(guess: &'a Guess<'a>, instance: &Instance, last: usize) -> Option<Self> {
        let lane = |(index, formula): (usize, &Option<Formula>)| match formula {
            Some(formula) if index <= last => formula.value(instance).map(Lane::Value),
            _ => formula.as_ref().and_then(|it| it.value(instance)).map(Lane::Value).or(Some(Lane::Poison)),
        };
        Some(Self {
            guess,
            widths: guess.fold.both.nodes.iter().map(|node| instance.width(node.width)).collect(),
            bounds: guess.bounds.iter().map(|bound| bound.formula.value(instance)).collect::<Option<_>>()?,
            lanes: guess.formulas.iter().enumerate().map(lane).collect::<Option<_>>()?,
        })
    }

    /// The value of the source. None if that is poison, or the row breaks a promise.
    fn source(&mut self, row: &[Bits]) -> Option<Bits> {
        let fold = self.guess.fold;
        let variables =
            fold.both.nodes.iter().zip(&mut self.lanes).filter(|(node, _)| node.promises().is_some());
        variables.zip(row).for_each(|((_, lane), &value)| *lane = Lane::Value(value));
        for (bound, &limit) in self.guess.bounds.iter().zip(&self.bounds) {
            self.lanes[bound.variable].value().filter(|&value| bound.relation.holds(value, limit))?;
        }
        self.run(0..fold.root + 1);
        self.lanes[fold.root].value()
    }

    /// Whether the target gives what the source has just given.
    fn agrees(&mut self) -> bool {
        let fold = self.guess.fold;
        self.run(fold.root + 1..self.lanes.len());
        self.lanes[fold.result] == self.lanes[fold.root]
    }

    fn run(&mut self, nodes: std::ops::Range<usize>) {
        for index in nodes {
            if let Some(Operation { op, flags, operands }) = self.guess.fold.both.nodes[index].operation() {
                let mut lanes = [Lane::Poison; 3];
                lanes.iter_mut().zip(operands).for_each(|(lane, &operand)| *lane = self.lanes[operand]);
                self.lanes[index] = compute(*op, *flags, self.widths[index], &lanes[..operands.len()]);
            }
        }
    }

    /// Whether the source with these values is more than a special case. It is not if it is always poison, or is a
    /// constant where the fold gives none.
    fn is_telling(&self, values: &[Bits]) -> bool {
        let gives_constant = self.guess.formulas[self.guess.fold.result].is_some();
        values.iter().any(|&value| gives_constant || value != values[0])
    }
}

/// Whether the guess holds at `instance`. None if it does not apply, or holds and tells nothing.
fn judge(guess: &Guess<'_>, instance: &Instance, rows: &[Vec<Bits>]) -> Option<bool> {
    let (mut machine, mut values) = (Machine::new(guess, instance, usize::MAX)?, Vec::new());
    for row in rows {
        let Some(value) = machine.source(row) else { continue };
        if !machine.agrees() {
            return Some(false);
        }
        values.push(value);
    }
    machine.is_telling(&values).then_some(true)
}

/// Each way to give the `new` constants values of their `candidates` with which the guess holds at `instance`.
fn fitting_values(
    guess: &Guess<'_>,
    instance: &Instance,
    rows: &[Vec<Bits>],
    new: &[usize],
    candidates: &[Vec<Formula>],
) -> Vec<Vec<Bits>> {
    let Some(mut machine) = Machine::new(guess, instance, guess.fold.root) else { return Vec::new() };
    let mut fitting = vec![Vec::new()];
    for formulas in candidates {
        let values =
            std::collections::BTreeSet::from_iter(formulas.iter().filter_map(|it| it.value(instance)));
        fitting = fitting
            .iter()
            .flat_map(|earlier| values.iter().map(|&next| [earlier, &[next][..]].concat()))
            .collect();
    }
    let mut results = Vec::new();
    for row in rows {
        let Some(result) = machine.source(row) else { continue };
        results.push(result);
        fitting.retain(|values| {
            new.iter().zip(values).for_each(|(&node, &value)| machine.lanes[node] = Lane::Value(value));
            machine.agrees()
        });
        if fitting.is_empty() {
            break;
        }
    }
    if machine.is_telling(&results) { fitting } else { Vec::new() }
}
