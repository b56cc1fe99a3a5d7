//! Finds types, constants and knowledge of the variables with which a rule fires, or just fails to. It needs no solver.
//!
//! A local search first gives every constant and variable a value with which the guard is as it is wanted. The function is
//! then told as little of each variable as lets the rule fire. What it is told always allows that value. So if the value
//! breaks a clause of the guard, no analysis can show that the clause holds.

use fastrand::Rng;

use super::evaluate::{Leaves, Scalars, Values, evaluate};
use super::example::{Example, Knowledge, Variation};
use crate::circuit::{likely, likely_float};
use crate::driver::Context;
use crate::driver::apply::rewritten;
use crate::ir::{Bits, Float, FloatClasses, FloatKind, IntOp, Op, Type};
use crate::prove::{Parameter, Parameters, Typing};
use crate::rules::{Guard, Hint, Rule, ScalarType, TermId, TermKind, reachable};
use crate::semantics::Lane;

/// The widths to try, in this order.
pub const USUAL_WIDTHS: &[u32] = &[8, 16, 32, 64, 1, 4, 128, 2, 24];
pub const WIDE_WIDTHS: &[u32] = &[64, 32, 128, 16, 8, 1];

/// The combinations of types that are looked at, and of those the ones at which values are searched.
const MAX_TYPINGS: usize = 1000;
const MAX_SEARCHES: usize = 6;

/// The steps of one search, and those that it spends on nicer values once it has some.
const MAX_STEPS: usize = 500;
const POLISHING_STEPS: usize = 40;

/// The well-typed combinations of `widths`, those of the first ones first.
pub fn typings<'r>(rule: &'r Rule, widths: &'r [u32]) -> impl Iterator<Item = Typing> + 'r {
    use FloatKind::*;
    let parameters = Parameters::of(rule, crate::encode::Licence::Strict);
    let floats = if widths == USUAL_WIDTHS { [Float, Double, Half] } else { [Double, Float, Half] };
    let pool = |parameter: &Parameter| match *parameter {
        Parameter::Type(ty) if matches!(rule.types[ty], ScalarType::Float(..)) => {
            floats.map(Parameters::value_of).into()
        }
        Parameter::Type(ty) if matches!(rule.types[ty], ScalarType::Pointer(_)) => vec![u64::BITS],
        Parameter::Type(_) => widths.to_vec(),
        // A scalar, and a little-endian target.
        _ => vec![0],
    };
    let mut rows = vec![(0, Vec::new())];
    for pool in parameters.list.iter().map(pool) {
        let extend = |(rank, row): &(usize, Vec<u32>)| {
            Vec::from_iter(
                pool.iter().zip(*rank..).map(|(&value, rank)| (rank, [row, &[value][..]].concat())),
            )
        };
        rows = rows.iter().flat_map(extend).collect();
        rows.sort_by_key(|&(rank, _)| rank);
        rows.truncate(MAX_TYPINGS);
    }
    rows.into_iter().filter_map(move |(_, values)| parameters.complete(&values))
}

#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// It has to fire.
    pub rule: &'a Rule,
    /// A clause that is not among the guards of `rule`, and has to be false.
    pub failing: Option<&'a Guard>,
    pub context: Context<'a>,
}

/// What is amiss with some values: for each fault, the terms that bear on it.
#[derive(Default)]
struct Faults {
    grave: Vec<Vec<TermId>>,
    /// These make a test dull, as a constant of zero does.
    slight: Vec<Vec<TermId>>,
}

impl Faults {
    fn weight(&self) -> (usize, usize) {
        (self.grave.len(), self.slight.len())
    }
}

impl Search<'_> {
    /// It keeps as near to `start` as it can.
    pub fn find(self, widths: &[u32], start: Option<&Example>, seed: u64) -> Option<Example> {
        let (rule, random) = (self.rule, &mut Rng::with_seed(seed));
        let fresh = typings(rule, widths).map(|typing| {
            let mut scalars = Scalars::new();
            rule.terms
                .iter()
                .for_each(|(id, term)| scalars[term.ty] = Some(typing.type_of(rule, id).scalar()));
            (scalars, None)
        });
        let mut searches = 0;
        for (scalars, leaves) in
            start.map(|it| (it.scalars.clone(), Some(it.leaves.clone()))).into_iter().chain(fresh)
        {
            let leaves = leaves.unwrap_or_else(|| self.first_leaves(&scalars, random));
            let faults = self.faults(&evaluate(rule, &scalars, &leaves));
            if faults.grave.iter().any(|terms| self.leaves_of(terms, &leaves).is_empty()) {
                continue;
            }
            let found = self.climb(&scalars, leaves, random).map(|leaves| Example {
                scalars,
                leaves,
                ..Example::default()
            });
            if let Some(example) = found.and_then(|example| self.with_least_knowledge(example)) {
                return Some(example);
            }
            searches += 1;
            if searches == MAX_SEARCHES {
                break;
            }
        }
        None
    }

    fn first_leaves(self, scalars: &Scalars, random: &mut Rng) -> Leaves {
        let mut leaves = Leaves::new();
        for (id, term) in &self.rule.terms {
            if let (TermKind::Variable(_) | TermKind::Symbolic(_), Some(ty)) = (&term.kind, scalars[term.ty])
            {
                let number = random.u8(2..15);
                leaves[id] = match ty.modelled_float() {
                    Some(kind) => Some(Float::double(number.into()).converted(kind).bits()),
                    None => ty.lane_width().map(|width| Bits::new(width, number.into())),
                };
            }
        }
        leaves
    }

    fn leaves_of(self, terms: &[TermId], leaves: &Leaves) -> Vec<TermId> {
        let parts = reachable(&self.rule.terms, terms.iter().copied(), |_| true);
        parts.into_iter().filter(|&id| leaves[id].is_some()).collect()
    }

    fn faults(self, values: &Values) -> Faults {
        let (rule, mut faults) = (self.rule, Faults::default());
        for (id, term) in &rule.terms {
            let bits = values[id].and_then(Lane::value);
            if term.is_constant && bits.is_none() {
                faults.grave.push(vec![id]);
            } else if let (Some(Op::IsFpClass), &[_, classes]) = (term.op(), term.operands())
                && values[classes]
                    .and_then(Lane::value)
                    .is_some_and(|it| it.unsigned() > FloatClasses::all().bits().into())
            {
                faults.grave.push(vec![classes]);
            } else if matches!(term.kind, TermKind::Symbolic(_))
                && bits.is_some_and(|it| it.unsigned() < 2 || it.is_all_ones())
            {
                faults.slight.push(vec![id]);
            }
        }
        for (guard, wanted) in
            rule.guards.iter().map(|guard| (guard, true)).chain(self.failing.map(|guard| (guard, false)))
        {
            if truth(guard, values, wanted) != wanted {
                let mut terms = Vec::new();
                guard.for_each_atom(&mut |_, term| terms.push(term));
                faults.grave.push(terms);
            }
        }
        if values[rule.pattern] == Some(Lane::Poison) {
            faults.slight.push(vec![rule.pattern]);
        }
        faults
    }

    /// Changes one leaf of one fault at a time.
    fn climb(self, scalars: &Scalars, mut leaves: Leaves, random: &mut Rng) -> Option<Leaves> {
        let mut values = evaluate(self.rule, scalars, &leaves);
        let (mut faults, mut polished) = (self.faults(&values), 0);
        for _ in 0..MAX_STEPS {
            polished += usize::from(faults.grave.is_empty());
            let Some(terms) = random.choice(&faults.grave).or_else(|| random.choice(&faults.slight)) else {
                break;
            };
            let Some(leaf) =
                random.choice(self.leaves_of(terms, &leaves)).filter(|_| polished < POLISHING_STEPS)
            else {
                break;
            };
            let (old, ty) = (leaves[leaf]?, scalars[self.rule.terms[leaf].ty]?);
            let parts = reachable(&self.rule.terms, terms.iter().copied(), |_| true);
            let near = Vec::from_iter(parts.into_iter().filter_map(|id| values[id]?.value()));
            leaves[leaf] = Some(neighbour(old, ty, &near, random));
            let new_values = evaluate(self.rule, scalars, &leaves);
            let new = self.faults(&new_values);
            // A step for the worse now and then leads out of a dead end.
            if new.weight() <= faults.weight() || (!faults.grave.is_empty() && random.u8(..16) == 0) {
                (values, faults) = (new_values, new);
            } else {
                leaves[leaf] = Some(old);
            }
        }
        faults.grave.is_empty().then_some(leaves)
    }

    fn fires(self, example: &Example) -> bool {
        example.function(self.rule, "trial", &Variation::default()).is_some_and(|(function, root)| {
            rewritten(&[self.rule], &function, self.context).is_some_and(|(_, sites)| sites == [(root, 0)])
        })
    }

    fn with_least_knowledge(self, mut example: Example) -> Option<Example> {
        let (rule, mut asked) = (self.rule, Vec::new());
        for guard in &rule.guards {
            guard.for_each_atom(&mut |atom, term| {
                asked.extend((!matches!(atom, Guard::Hint(..))).then_some(term))
            });
        }
        let mut variables = reachable(&rule.terms, asked, |term| !term.is_constant);
        variables.retain(|id| matches!(rule.terms[*id].kind, TermKind::Variable(_)));
        let options = |example: &Example, id: TermId| {
            self.options(example.scalars[rule.terms[id].ty], example.leaves[id])
        };
        for &id in &variables {
            example.knowledge[id] = options(&example, id).pop().unwrap_or_default();
            example.is_noundef[id] = true;
        }
        let attempt = |example: &mut Example, change: &dyn Fn(&mut Example)| {
            let mut changed = example.clone();
            change(&mut changed);
            let fires = self.fires(&changed);
            if fires {
                *example = changed;
            }
            fires
        };
        for &id in &variables {
            _ = options(&example, id)
                .into_iter()
                .any(|option| attempt(&mut example, &|it| it.knowledge[id] = option));
            for class in FloatClasses::all().iter() {
                if let Knowledge::Classes(classes) = example.knowledge[id]
                    && !(classes | class).is_all()
                {
                    attempt(&mut example, &|it| it.knowledge[id] = Knowledge::Classes(classes | class));
                }
            }
        }
        variables.iter().for_each(|&id| _ = attempt(&mut example, &|it| it.is_noundef[id] = false));
        self.fires(&example).then_some(example)
    }

    /// What can be told of a variable that has `value`, the least first.
    fn options(self, ty: Option<Type>, value: Option<Bits>) -> Vec<Knowledge> {
        let mut options = vec![Knowledge::Nothing];
        let Some(value) = value else {
            options.extend(ty.and_then(Type::address_space).map(|_| Knowledge::NonNull));
            return options;
        };
        if let Some(kind) = ty.and_then(Type::modelled_float) {
            return vec![Knowledge::Nothing, Knowledge::Classes(Float::new(kind, value).class())];
        }
        let width = value.width();
        let counts_bits =
            self.rule.terms.values().any(|term| term.int_op() == Some(IntOp::CtPop) && !term.is_constant);
        let (zero, one) = (Bits::zero(width), Bits::new(width, 1));
        if counts_bits && (self.failing.is_none() || value.unsigned().is_power_of_two()) {
            options.push(Knowledge::PowerOfTwo);
        }
        let mut places =
            Vec::from_iter([width - 1, width / 2, (width / 2).saturating_sub(1), width / 4, 3, 2, 1, 0]);
        places.retain(|&place| place < width);
        places.sort_by_key(|&place| std::cmp::Reverse(place));
        places.dedup();
        let mut ranges = vec![(one, zero), (Bits::signed_min(width), zero)];
        for power in places.iter().map(|&place| one.shift_left(place)) {
            ranges.extend([
                (zero, power),
                (-power, power),
                (one, power),
                (-power, zero),
                (power, power + power),
            ]);
        }
        ranges.retain(|&(low, end)| (value - low).unsigned() < (end - low).unsigned());
        options.extend(ranges.into_iter().map(|(low, end)| Knowledge::Range(low, end)));
        let masks = places.iter().map(|&place| -one.shift_left(place)).chain([value]);
        let useful = |mask: &Bits| !mask.is_zero() && !mask.is_all_ones();
        options.extend(
            masks
                .filter(useful)
                .filter(|&mask| value & mask == value)
                .map(|mask| Knowledge::Masked(IntOp::And, mask)),
        );
        options.extend(
            [value & one, value].into_iter().filter(useful).map(|mask| Knowledge::Masked(IntOp::Or, mask)),
        );
        options.push(Knowledge::Range(value, value + one));
        options
    }
}

/// What the values do not decide, such as whether one is `undef`, can be made to be as it is `wanted`.
fn truth(guard: &Guard, values: &Values, wanted: bool) -> bool {
    match guard {
        Guard::Holds(id) => {
            values[*id].map_or(wanted, |lane| lane.value().map_or(!wanted, |bits| !bits.is_zero()))
        }
        Guard::All(guards) => guards.iter().all(|guard| truth(guard, values, wanted)),
        Guard::Any(guards) => guards.iter().any(|guard| truth(guard, values, wanted)),
        Guard::Hint(Hint::Original | Hint::Narrowable, _) => true,
        _ => wanted,
    }
}

/// Another value for a leaf. `near` has the values around it, one of which it often has to equal.
fn neighbour(old: Bits, ty: Type, near: &[Bits], random: &mut Rng) -> Bits {
    if let Some(kind) = ty.modelled_float() {
        return likely_float(kind, near, random);
    }
    let width = old.width();
    let [a, b] = [(); 2].map(|()| random.choice(near).map_or(old, |value| value.resize(width)));
    match random.u8(..8) {
        0 | 1 => a,
        2 => old + a - b,
        3 => old ^ a ^ b,
        _ => likely(width, near, random),
    }
}
