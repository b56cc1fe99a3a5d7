//! Guesses a shorter expression that agrees with the root of a cone on the samples.
//!
//! The search works backwards: an outer operation turns the goal into goals for its operands.

use smallvec::SmallVec;

use super::cone::{Cone, Expr, Terms, compute, members};
use super::goal::{Case, Goal};
use super::samples::Samples;
use crate::ir::{Bits, Flags, IntOp, Predicate};
use crate::semantics::Lane;

/// What the parts of an expression have used so far.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// The operations of the cone that stay.
    kept: Terms,
    leaves: Terms,
    /// The leaves that may be `undef`. Each may be used once, since a second use could see another value.
    undefs: Terms,
}

/// A term that may be an operand.
#[derive(Clone, Copy)]
struct Value {
    term: usize,
    width: u32,
    usage: Usage,
}

type Found = (Expr, Usage);

/// What the search takes operations to cost.
#[derive(Clone, Copy)]
pub struct Prices<'a> {
    /// For each term, what is saved if the root no longer needs it. That is nothing if it has other users.
    pub terms: &'a [u32],
    pub new_operation: u32,
}

fn price_of(terms: Terms, prices: &[u32]) -> u32 {
    members(terms).map(|term| prices[term]).sum()
}

pub struct Search<'a> {
    samples: &'a Samples<'a>,
    /// Those that keep the fewest operations come first.
    values: SmallVec<[Value; 16]>,
    constants: SmallVec<[Bits; 8]>,
    /// What is saved if each term goes.
    prices: &'a [u32],
    /// The most that the operations which stay may cost.
    may_keep: u32,
    /// The guesses that are left.
    fuel: u32,
}

impl<'a> Search<'a> {
    /// An expression with at most `size` new operations, which lets go what costs more than they do.
    pub fn run_priced(
        cone: &Cone,
        live: Terms,
        samples: &'a Samples<'a>,
        size: u32,
        prices: Prices<'a>,
        fuel: &mut u32,
    ) -> Option<Expr> {
        let may_keep = price_of(live, prices.terms).checked_sub(size * prices.new_operation + 1)?;
        let constants = members(live).filter_map(|term| cone.constant(term)).collect();
        let values = values(cone, live, prices.terms);
        let mut search = Self { samples, values, constants, prices: prices.terms, may_keep, fuel: *fuel };
        let (root, width) = (cone.root(), cone.terms[cone.root()].width);
        let mut cases = Vec::with_capacity(samples.rows());
        for row in 0..samples.rows() {
            cases.push(Case { row, value: samples.get(row, root).value()?, mask: Bits::all_ones(width) });
        }
        let found = search.solve(&Goal { width, cases }, Usage::default(), size);
        *fuel = search.fuel;
        found.map(|(expr, _)| expr)
    }

    /// The values that can still be used, each with the usage that results.
    fn usable(&self, used: Usage, has_width: impl Fn(u32) -> bool) -> SmallVec<[Value; 16]> {
        let mut usable = SmallVec::new();
        for value in self.values.iter().filter(|value| has_width(value.width)) {
            if let Some(usage) = self.both(used, value.usage) {
                usable.push(Value { usage, ..*value });
            }
        }
        usable
    }

    fn both(&self, a: Usage, b: Usage) -> Option<Usage> {
        let both = Usage { kept: a.kept | b.kept, leaves: a.leaves | b.leaves, undefs: a.undefs | b.undefs };
        (a.undefs & b.undefs == 0 && price_of(both.kept, self.prices) <= self.may_keep).then_some(both)
    }

    /// Whether an expression that uses no more than this can be the root.
    fn suffices(&self, usage: Usage) -> bool {
        self.samples.needed & !usage.leaves == 0
    }

    fn lane(&self, case: &Case, value: Value) -> Lane {
        self.samples.get(case.row, value.term)
    }

    fn meets(&mut self, goal: &Goal, result: impl Fn(&Self, &Case) -> Lane) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        goal.cases.iter().all(|case| case.accepts(result(self, case)))
    }

    fn solve(&mut self, goal: &Goal, used: Usage, size: u32) -> Option<Found> {
        self.fuel = self.fuel.saturating_sub(goal.cases.len() as u32 / 2);
        if let Some(constant) = goal.constant() {
            return Some((Expr::Constant(constant), used));
        }
        let mut values = self.usable(used, |width| width == goal.width).into_iter();
        if let Some(value) = values.find(|&value| self.meets(goal, |this, case| this.lane(case, value))) {
            return Some((Expr::Term(value.term), value.usage));
        } else if size == 0 || self.fuel == 0 {
            return None;
        }
        self.on_one_value(goal, used, size)
            .or_else(|| self.on_two_values(goal, used, size))
            .or_else(|| self.under_cast(goal, used, size - 1))
            .or_else(|| self.under_known_condition(goal, used, size - 1))
            .or_else(|| (size > 1).then(|| self.as_condition(goal, used, size - 1))?)
            .or_else(|| (size == 2).then(|| self.under_operation(goal, used))?)
    }

    /// Operations with constants on one value, which may be cast first.
    fn on_one_value(&mut self, goal: &Goal, used: Usage, size: u32) -> Option<Found> {
        use IntOp::*;
        for value in self.usable(used, |width| width == goal.width || goal.width == 1 || size > 1) {
            if !self.suffices(value.usage) {
                continue;
            }
            let input = Expr::Term(value.term);
            let found = if value.width == goal.width || goal.width == 1 {
                self.function_of(goal, input, size)
            } else {
                let casts: &[IntOp] = if value.width < goal.width { &[ZExt, SExt] } else { &[Trunc] };
                let mut inputs = casts.iter().map(|&cast| Expr::apply(cast, goal.width, [input.clone()]));
                inputs.find_map(|input| self.function_of(goal, input, size - 1))
            };
            if let Some(expr) = found {
                return Some((expr, value.usage));
            }
        }
        None
    }

    fn function_of(&mut self, goal: &Goal, input: Expr, size: u32) -> Option<Expr> {
        const STEPS: u32 = 40;
        const FIRST_CASES: usize = 4;
        self.fuel = self.fuel.saturating_sub(STEPS);
        if self.fuel == 0 {
            return None;
        }
        let mut inputs = SmallVec::<[Bits; 32]>::new();
        for case in &goal.cases {
            inputs.push(self.samples.evaluate(case.row, &input).value()?);
            // What no operation gives on a few cases, none gives on all. A compare needs both its results, though.
            if inputs.len() == FIRST_CASES && goal.width > 1 {
                goal.function_of(Expr::Term(0), &inputs, size)?;
            }
        }
        goal.function_of(input, &inputs, size)
    }

    fn on_two_values(&mut self, goal: &Goal, used: Usage, size: u32) -> Option<Found> {
        let is_three_way =
            goal.width > 1 && goal.cases.iter().all(|case| (-1..=1).contains(&case.value.signed()));
        let values = self.usable(used, |width| width == goal.width || goal.width == 1 || is_three_way);
        for (index, &a) in values.iter().enumerate() {
            let (first, width) = (Expr::Term(a.term), a.width);
            let (symmetric, ordered) = operations(width, goal.width, is_three_way);
            let on_pair = |this: &mut Self, a: &Expr, b: &Expr| {
                (this.between(goal, &symmetric, [a, b]))
                    .or_else(|| this.between(goal, &ordered, [a, b]))
                    .or_else(|| this.between(goal, &ordered, [b, a]))
            };
            let is_enough = goal.width > 1 && self.suffices(a.usage);
            let constants =
                self.constants.clone().into_iter().filter(|constant| constant.width() == width && is_enough);
            if let Some(expr) =
                constants.map(Expr::Constant).find_map(|constant| on_pair(self, &first, &constant))
            {
                return Some((expr, a.usage));
            }
            for b in values[..index].iter().filter(|b| b.width == width) {
                let Some(usage) = self
                    .both(a.usage, Usage { undefs: b.usage.undefs & !used.undefs, ..b.usage })
                    .filter(|&both| self.suffices(both))
                else {
                    continue;
                };
                let second = Expr::Term(b.term);
                let found = on_pair(self, &first, &second).or_else(|| {
                    if size <= 1 || width == 1 || self.fuel == 0 {
                        return None;
                    }
                    let mut combined = combinations(&first, &second, width)
                        .filter(|_| width == goal.width || goal.width == 1);
                    let orders = [(&first, &second), (&second, &first)].into_iter();
                    let mut adjusted = orders.flat_map(|(a, b)| adjustments(b, width).map(move |b| (a, b)));
                    combined
                        .find_map(|input| self.function_of(goal, input, size - 1))
                        .or_else(|| adjusted.find_map(|(a, b)| on_pair(self, a, &b)))
                });
                if let Some(expr) = found {
                    return Some((expr, usage));
                }
            }
        }
        None
    }

    /// The first of `ops` that meets the goal on these operands.
    fn between(&mut self, goal: &Goal, ops: &[IntOp], operands: [&Expr; 2]) -> Option<Expr> {
        let samples = self.samples;
        let lanes = |case: &Case| operands.map(|operand| samples.evaluate(case.row, operand));
        let gives =
            |op, case: &Case, lanes: &[Lane; 2]| case.accepts(compute(op, Flags::empty(), goal.width, lanes));
        // Nearly all guesses fail on the first case.
        let (first, others) = goal.cases.split_first()?;
        let first_lanes = lanes(first);
        let &op = ops.iter().find(|&&op| {
            self.fuel = self.fuel.saturating_sub(1);
            gives(op, first, &first_lanes) && others.iter().all(|case| gives(op, case, &lanes(case)))
        })?;
        Some(Expr::apply(op, goal.width, operands.map(Expr::clone)))
    }

    fn under_cast(&mut self, goal: &Goal, used: Usage, size: u32) -> Option<Found> {
        let mut widths: SmallVec<[u32; 16]> =
            self.usable(used, |width| width != goal.width).iter().map(|value| value.width).collect();
        widths.extend((size > 0 && goal.width > 1).then_some(1));
        widths.sort_unstable();
        widths.dedup();
        for width in widths {
            let ops: &[IntOp] =
                if width < goal.width { &[IntOp::ZExt, IntOp::SExt] } else { &[IntOp::Trunc] };
            for &op in ops {
                let inner = goal.map(width, |case| {
                    let value = if op == IntOp::ZExt {
                        case.value.resize(width)
                    } else {
                        case.value.resize_signed(width)
                    };
                    let mask =
                        if op == IntOp::SExt { Bits::all_ones(width) } else { case.mask.resize(width) };
                    let is_reached =
                        case.accepts(compute(op, Flags::empty(), goal.width, &[Lane::Value(value)]));
                    is_reached.then_some(Case { value, mask, ..case })
                });
                let inner = inner.map(|mut inner| {
                    inner.cases.retain(|case| !case.mask.is_zero());
                    inner
                });
                if let Some((operand, usage)) = inner.and_then(|inner| self.solve(&inner, used, size)) {
                    return Some((Expr::apply(op, goal.width, [operand]), usage));
                }
            }
        }
        None
    }

    /// A select on a condition that the cone has, with one arm that needs no operation.
    fn under_known_condition(&mut self, goal: &Goal, used: Usage, size: u32) -> Option<Found> {
        for condition in self.usable(used, |width| width == 1) {
            let arms = [true, false].map(|truth| {
                let is_taken =
                    |case: &Case| self.lane(case, condition) == Lane::Value(Bits::from_bool(truth));
                Goal { width: goal.width, cases: goal.cases.iter().copied().filter(is_taken).collect() }
            });
            if arms[0].cases.len() + arms[1].cases.len() < goal.cases.len() {
                continue;
            }
            for plain in [0, 1] {
                let Some((first, usage)) = self.solve(&arms[plain], condition.usage, 0) else { continue };
                if let Some((second, usage)) = self.solve(&arms[1 - plain], usage, size) {
                    let (yes, no) = if plain == 0 { (first, second) } else { (second, first) };
                    return Some((
                        Expr::apply(IntOp::Select, goal.width, [Expr::Term(condition.term), yes, no]),
                        usage,
                    ));
                }
            }
        }
        None
    }

    /// A select between two values or constants, on a new condition.
    fn as_condition(&mut self, goal: &Goal, used: Usage, size: u32) -> Option<Found> {
        let values = self
            .usable(used, |width| width == goal.width)
            .into_iter()
            .map(|value| (Expr::Term(value.term), value.usage));
        let constant = (goal.width > 1).then(|| (Expr::Constant(goal.cases[0].value), used));
        for (first, usage) in values.chain(constant) {
            let samples = self.samples;
            let gives = |arm: &Expr, case: &Case| case.accepts(samples.evaluate(case.row, arm));
            let rest = Goal {
                width: goal.width,
                cases: goal.cases.iter().copied().filter(|case| !gives(&first, case)).collect(),
            };
            let Some((second, usage)) = self.solve(&rest, usage, 0) else { continue };
            for (yes, no) in [(&first, &second), (&second, &first)] {
                let deciding = goal.cases.iter().filter(|case| gives(yes, case) != gives(no, case));
                let cases = deciding.map(|case| Case {
                    row: case.row,
                    value: Bits::from_bool(gives(yes, case)),
                    mask: Bits::from_bool(true),
                });
                if let Some((condition, usage)) =
                    self.solve(&Goal { width: 1, cases: cases.collect() }, usage, size)
                {
                    return Some((
                        Expr::apply(IntOp::Select, goal.width, [condition, yes.clone(), no.clone()]),
                        usage,
                    ));
                }
            }
        }
        None
    }

    /// An operation between a value or a constant, and one new operation.
    fn under_operation(&mut self, goal: &Goal, used: Usage) -> Option<Found> {
        use IntOp::*;
        let width = goal.width;
        let set_bits = goal.cases.iter().fold(Bits::zero(width), |set, case| set | (case.value & case.mask));
        let common_bits =
            goal.cases.iter().fold(Bits::all_ones(width), |common, case| common & (case.value | !case.mask));
        let mut outers: SmallVec<[(IntOp, Expr, Usage); 32]> = SmallVec::new();
        let constants =
            [(Xor, Bits::all_ones(width)), (Sub, Bits::zero(width)), (And, set_bits), (Or, common_bits)];
        let is_useful = |&(op, constant): &(IntOp, Bits)| {
            op == Xor
                || (width > 1 && !(op == And && constant.is_all_ones() || op == Or && constant.is_zero()))
        };
        outers.extend(
            constants
                .into_iter()
                .filter(is_useful)
                .map(|(op, constant)| (op, Expr::Constant(constant), used)),
        );
        let ops: &[IntOp] =
            if width > 1 && goal.is_exact() { &[And, Or, Xor, Add, Sub] } else { &[And, Or, Xor] };
        for value in self.usable(used, |own| own == width) {
            outers.extend(ops.iter().map(|&op| (op, Expr::Term(value.term), value.usage)));
        }
        for (op, outer, usage) in outers {
            let inner = goal.map(width, |case| {
                let known = self.samples.evaluate(case.row, &outer).value()?;
                let (value, mask) = match op {
                    And => (case.value, case.mask & known),
                    Or => (case.value, case.mask & !known),
                    Xor => (case.value ^ known, case.mask),
                    Add => (case.value - known, Bits::all_ones(width)),
                    _ => (known - case.value, Bits::all_ones(width)),
                };
                let is_reached =
                    case.accepts(compute(op, Flags::empty(), width, &[known, value].map(Lane::Value)));
                is_reached.then_some(Case { value, mask, ..case })
            });
            if let Some((operand, usage)) = inner.and_then(|inner| self.solve(&inner, usage, 1)) {
                return Some((Expr::apply(op, width, [outer, operand]), usage));
            }
        }
        None
    }
}

/// The operations from `from` bits to `to` bits: those to try in one order of the operands, and in both.
fn operations(from: u32, to: u32, is_three_way: bool) -> (SmallVec<[IntOp; 16]>, SmallVec<[IntOp; 8]>) {
    use IntOp::*;
    let (mut symmetric, mut ordered) = (SmallVec::new(), SmallVec::new());
    if from == to {
        symmetric.extend([And, Or, Xor]);
    }
    if to == 1 {
        symmetric.extend(Predicate::ALL.iter().map(|&predicate| ICmp(predicate)));
    } else if from == to {
        symmetric.extend([Add, UMin, UMax, SMin, SMax, UAddSat, SAddSat, Mul]);
        ordered.extend([Sub, Shl, LShr, AShr, USubSat, SSubSat]);
    }
    if is_three_way {
        ordered.extend([UCmp, SCmp]);
    }
    (symmetric, ordered)
}

fn combinations<'a>(a: &'a Expr, b: &'a Expr, width: u32) -> impl Iterator<Item = Expr> {
    use IntOp::*;
    let all = [(And, a, b), (Or, a, b), (Xor, a, b), (Add, a, b), (Sub, a, b), (Sub, b, a)];
    all.into_iter().map(move |(op, a, b)| Expr::apply(op, width, [a.clone(), b.clone()]))
}

/// The complement, the predecessor and the negation.
fn adjustments(value: &Expr, width: u32) -> impl Iterator<Item = Expr> {
    let with_all_ones = |op| Expr::apply(op, width, [value.clone(), Expr::Constant(Bits::all_ones(width))]);
    let negation = Expr::apply(IntOp::Sub, width, [Expr::Constant(Bits::zero(width)), value.clone()]);
    [with_all_ones(IntOp::Xor), with_all_ones(IntOp::Add), negation].into_iter()
}

/// The terms below the root that can be used without using an `undef` twice.
fn values(cone: &Cone, live: Terms, prices: &[u32]) -> SmallVec<[Value; 16]> {
    let mut usages: SmallVec<[Option<Usage>; 32]> = SmallVec::new();
    let reaches = cone.reaches();
    let operations = cone.terms_where(|term| cone.terms[term].operation.is_some());
    for (index, term) in cone.terms.iter().enumerate() {
        let add = |undefs: Terms, &operand: &usize| {
            usages[operand]
                .map(|usage| usage.undefs)
                .filter(|more| more & undefs == 0)
                .map(|more| more | undefs)
        };
        let undefs = match &term.operation {
            _ if term.facts.is_not_undef() => Some(0),
            None => Some(1 << index),
            Some(operation) => operation.operands.iter().try_fold(0, add),
        };
        usages.push(undefs.map(|undefs| Usage {
            kept: reaches[index] & operations,
            leaves: reaches[index] & !operations,
            undefs,
        }));
    }
    let variables = members(live).filter(|&term| term != cone.root() && cone.constant(term).is_none());
    let mut values: SmallVec<[Value; 16]> = variables
        .filter_map(|term| Some(Value { term, width: cone.terms[term].width, usage: usages[term]? }))
        .collect();
    values.sort_by_key(|value| (price_of(value.usage.kept, prices), value.usage.kept.count_ones()));
    values
}
