//! Learns a precondition: few conditions that rule out every wrong example, and as few right ones as they can.

use rustc_hash::FxHashSet;

use super::Guess;
use super::examples::Examples;
use super::formula::{Formula, Instance};
use crate::ir::{Arithmetic, Bits, IntOp, Predicate};
use crate::semantics::compare;

const MAX_CONDITIONS: usize = 4;

/// The partial guards that are carried from one length to the next.
const BEAM: usize = 8;

/// The share of the right examples that a guard may give up to be one unit of [`Formula::size`] shorter.
const PRICE_OF_SIZE: f64 = 0.04;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    Compare(Predicate, Formula, Formula),
    PowerOfTwo(Formula),
    Mask(Formula),
    NoOverflow(Arithmetic, Formula, Formula),
}

impl Condition {
    fn size(&self) -> usize {
        match self {
            Self::Compare(_, a, b) => 2 + a.size() + b.size(),
            Self::PowerOfTwo(a) | Self::Mask(a) => 3 + a.size(),
            Self::NoOverflow(_, a, b) => 4 + a.size() + b.size(),
        }
    }

    pub fn holds(&self, instance: &Instance) -> bool {
        let holds = || {
            Some(match self {
                Self::Compare(predicate, a, b) => compare(*predicate, a.value(instance)?, b.value(instance)?),
                Self::PowerOfTwo(a) => a.value(instance)?.unsigned().is_power_of_two(),
                Self::Mask(a) => {
                    let value = a.value(instance)?;
                    !value.is_zero() && (value & (value + Bits::new(value.width(), 1))).is_zero()
                }
                Self::NoOverflow(arithmetic, a, b) => {
                    Formula::apply(IntOp::Overflows(*arithmetic), 1, [a, b]).value(instance)?.is_zero()
                }
            })
        };
        holds() == Some(true)
    }

    /// The symbol and the formula, if it says that a symbol is another one, or a number that follows from the widths.
    pub fn as_definition(&self) -> Option<(usize, &Formula)> {
        let Self::Compare(Predicate::Eq, a, b) = self else { return None };
        let symbol = a.symbol()?;
        match b.symbol() {
            Some(other) if other > symbol => Some((other, a)),
            Some(_) => Some((symbol, b)),
            None => (!b.is_symbolic()).then_some((symbol, b)),
        }
    }
}

/// One bit for each example.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Passing {
    right: Vec<u64>,
    wrong: Vec<u64>,
}

impl Passing {
    /// `holds` is asked about each example by its index. The right ones come first.
    fn new(examples: &Examples, holds: impl Fn(usize) -> bool) -> Self {
        let set = |start: usize, count: usize| {
            let mut words = vec![0; count.div_ceil(64)];
            (0..count).for_each(|index| words[index / 64] |= u64::from(holds(start + index)) << (index % 64));
            words
        };
        Self { right: set(0, examples.right.len()), wrong: set(examples.right.len(), examples.wrong.len()) }
    }

    /// How many right and wrong examples pass both.
    fn count_with(&self, other: &Self) -> [u32; 2] {
        let count = |a: &[u64], b: &[u64]| a.iter().zip(b).map(|(a, b)| (a & b).count_ones()).sum();
        [count(&self.right, &other.right), count(&self.wrong, &other.wrong)]
    }

    fn and(&self, other: &Self) -> Self {
        let both = |a: &[u64], b: &[u64]| a.iter().zip(b).map(|(a, b)| a & b).collect();
        Self { right: both(&self.right, &other.right), wrong: both(&self.wrong, &other.wrong) }
    }
}

/// Guards that the fold's own constants meet and no wrong example does, the best first.
pub fn learn(guess: &Guess<'_>, examples: &Examples) -> Vec<Vec<Condition>> {
    if examples.right.is_empty() {
        return Vec::new();
    } else if examples.wrong.is_empty() {
        return vec![Vec::new()];
    }
    let conditions = conditions(guess, examples);
    let size = |guard: &[usize]| guard.iter().map(|&index| conditions[index].0.size()).sum::<usize>();
    let discounted = |right: u32, size: usize| f64::from(right) * (1.0 - PRICE_OF_SIZE).powi(size as i32);
    let (mut beam, mut complete) = (vec![(Vec::new(), Passing::new(examples, |_| true))], Vec::new());
    for _ in 0..MAX_CONDITIONS {
        let mut longer = Vec::new();
        for (parent, (guard, passing)) in beam.iter().enumerate() {
            let ([_, wrong_before], size_before) = (passing.count_with(passing), size(guard));
            for (index, (condition, own)) in conditions.iter().enumerate() {
                let [right, wrong] = passing.count_with(own);
                let worth = discounted(right, size_before + condition.size());
                if right > 0 && wrong == 0 {
                    complete.push((worth, [&guard[..], &[index]].concat()));
                } else if right > 0 && wrong < wrong_before {
                    // A right example that is lost never comes back, while a later condition may remove a wrong one.
                    longer.push((worth * worth / f64::from(right + wrong).sqrt(), parent, index));
                }
            }
        }
        longer.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = FxHashSet::default();
        let extend = |(_, parent, index): (f64, usize, usize)| {
            let (guard, passing): &(Vec<usize>, Passing) = &beam[parent];
            Some(([&guard[..], &[index]].concat(), passing.and(&conditions[index].1)))
                .filter(|it| seen.insert(it.1.clone()))
        };
        beam = longer.into_iter().filter_map(extend).take(BEAM).collect();
    }
    complete.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut seen = FxHashSet::default();
    let sorted = complete.into_iter().map(|(_, guard)| std::collections::BTreeSet::from_iter(guard));
    let distinct = sorted.filter(|guard| seen.insert(guard.clone())).take(BEAM);
    distinct.map(|guard| guard.into_iter().map(|index| conditions[index].0.clone()).collect()).collect()
}

/// The conditions that hold in the fold, each with the examples that pass it. Of those that the same examples pass,
/// only the simplest is there.
fn conditions(guess: &Guess<'_>, examples: &Examples) -> Vec<(Condition, Passing)> {
    let (own, mut found) = (guess.own_instance(), Vec::new());
    let instances: Vec<_> = examples.right.iter().chain(&examples.wrong).collect();
    for &width in &guess.widths {
        let vocabulary = guess.vocabulary(width);
        let mut seen = FxHashSet::default();
        let mut columns = |formulas: &[Formula]| -> Vec<_> {
            let columns = formulas.iter().filter_map(|formula| Column::new(formula, &own, &instances));
            columns.filter(|column| seen.insert(column.values.clone())).collect()
        };
        // A compare with a quotient or a minimum mostly joins two unrelated cases, in a way that nobody can read.
        let plain = Vec::from_iter(vocabulary.short.iter().filter(|it| !it.is_intricate()).cloned());
        let [fixed, symbols, short] = [&vocabulary.fixed, &vocabulary.symbols, &plain].map(|it| columns(it));
        for a in symbols.iter().chain(&short) {
            symbols.iter().chain(&fixed).for_each(|b| found.extend(a.comparisons(b, examples)));
        }
        let mut others = Vec::new();
        for a in symbols.iter().chain(&short).map(|column| column.formula.clone()) {
            others.extend([Condition::PowerOfTwo(a.clone()), Condition::Mask(a)]);
        }
        for a in &symbols {
            let is_own = |node| a.formula.has_symbol(&|own| own == node);
            let equals = vocabulary
                .equal_to(a.own, &own)
                .into_iter()
                .filter(|b| !plain.contains(b) && !b.has_symbol(&is_own) || b.is_round_trip());
            others.extend(equals.map(|b| Condition::Compare(Predicate::Eq, a.formula.clone(), b)));
            for b in symbols.iter().filter(|b| b.formula != a.formula) {
                let exact =
                    |&arithmetic| Condition::NoOverflow(arithmetic, a.formula.clone(), b.formula.clone());
                others.extend(Arithmetic::ALL.iter().map(exact));
            }
        }
        for condition in others.into_iter().filter(|condition| condition.holds(&own)) {
            let passing = Passing::new(examples, |index| condition.holds(instances[index]));
            found.push((condition, passing));
        }
    }
    found.sort_by_key(|(condition, _)| condition.size());
    let mut seen = FxHashSet::default();
    found.retain(|(_, passing)| seen.insert(passing.clone()));
    found
}

/// A formula with its value in the fold and in each example, so that many pairs of them are quick to compare.
struct Column {
    formula: Formula,
    own: Bits,
    /// Unsigned and signed. Examples have at most 8 bits.
    values: Vec<Option<[i16; 2]>>,
}

impl Column {
    fn new(formula: &Formula, own: &Instance, instances: &[&Instance]) -> Option<Self> {
        let own = formula.value(own)?;
        let value = |instance: &&Instance| {
            formula.value(instance).map(|it| [it.unsigned() as i16, it.signed() as i16])
        };
        Some(Self { formula: formula.clone(), own, values: instances.iter().map(value).collect() })
    }

    fn comparisons(&self, other: &Self, examples: &Examples) -> Vec<(Condition, Passing)> {
        use std::cmp::Ordering::*;

        use Predicate::*;
        let passing = |test: &dyn Fn([i16; 2], [i16; 2]) -> bool| {
            Passing::new(examples, |index| {
                self.values[index].zip(other.values[index]).is_some_and(|(a, b)| test(a, b))
            })
        };
        let orders: [(Predicate, &[_]); 10] = [
            (Eq, &[Equal]),
            (Ne, &[Less, Greater]),
            (Ult, &[Less]),
            (Ule, &[Less, Equal]),
            (Ugt, &[Greater]),
            (Uge, &[Greater, Equal]),
            (Slt, &[Less]),
            (Sle, &[Less, Equal]),
            (Sgt, &[Greater]),
            (Sge, &[Greater, Equal]),
        ];
        let holding = orders.into_iter().filter(|&(predicate, _)| compare(predicate, self.own, other.own));
        let condition = |(predicate, orders): (Predicate, &[_])| {
            let reading = usize::from(predicate.is_signed());
            let passing = passing(&|a, b| orders.contains(&a[reading].cmp(&b[reading])));
            (Condition::Compare(predicate, self.formula.clone(), other.formula.clone()), passing)
        };
        holding.map(condition).collect()
    }
}
