//! Looks for inputs that satisfy a circuit by running it, with no solver.

use cranelift_entity::SecondaryMap;

use super::{Assignment, Circuit, FloatGate, Gate, Keys, Numbers, Shape, Table, Values, Wire};
use crate::host::cancel;
use crate::ir::{Bits, Float, FloatKind};
use crate::semantics::Lane;

/// The widest choice that is tried in full.
const MAX_CHOICE_BITS: u32 = 10;

/// Inputs that make `goal` true whatever the choices are. It tries all if there are at most `tries`, and
/// otherwise that many, which are the same each time.
pub fn satisfy(circuit: &Circuit, goal: Wire, tries: u32) -> Option<Assignment> {
    sample(circuit, goal, tries, false)
}

/// Such inputs that are finite, and for which no operation on floats rounds or gives an infinity.
pub fn satisfy_without_rounding(circuit: &Circuit, goal: Wire, tries: u32) -> Option<Assignment> {
    sample(circuit, goal, tries, true)
}

fn sample(circuit: &Circuit, goal: Wire, tries: u32, is_exact: bool) -> Option<Assignment> {
    if circuit.decided(goal) == Some(false) {
        return None;
    }
    let cone = circuit.cone(&[goal]);
    let is_needed: Vec<_> =
        circuit.inputs.iter().map(|input| cone.binary_search(&input.wire).is_ok()).collect();
    let widths =
        || circuit.inputs.iter().zip(&is_needed).map(|(input, &is_needed)| (input.shape.width(), is_needed));
    let has_tables = cone.iter().any(|&wire| matches!(circuit.gate(wire), Gate::Lookup(..)));
    let bits = widths().filter(|(_, is_needed)| *is_needed).map(|(width, _)| width).sum();
    let all = 1u32.checked_shl(bits).filter(|&count| count <= tries && !has_tables);
    let mut sampler = Sampler {
        notable: cone.iter().filter_map(|&wire| circuit.fixed(wire)?.value()).collect(),
        random: fastrand::Rng::with_seed(0),
        numbers: circuit.numbers,
        is_exact,
        object: 0,
    };
    let constants = sampler.notable.len();
    let choices = circuit.choices.iter().map(|choice| Bits::zero(choice.shape.width())).collect();
    let has_wide_choices = circuit.choices.iter().any(|choice| matches!(choice.shape, Shape::Int(_)));
    let mut trial = Trial {
        circuit,
        cone: &cone,
        goal,
        is_exact,
        assignment: Assignment::default(),
        choices,
        is_fixed: vec![false; circuit.choices.len()],
        values: Values::default(),
        runs_left: if has_wide_choices { tries + (4 << MAX_CHOICE_BITS) } else { tries },
    };
    for mut index in 0..all.unwrap_or(tries) {
        cancel::checkpoint();
        sampler.notable.truncate(constants);
        trial.assignment.entries.clear();
        trial.assignment.inputs.clear();
        for (input, (width, is_needed)) in circuit.inputs.iter().zip(widths()) {
            trial.assignment.inputs.push(match all {
                _ if !is_needed => Bits::zero(width),
                Some(_) => Bits::new(width, index.into()),
                None => sampler.draw(input.shape),
            });
            index >>= if all.is_some() && is_needed { width } else { 0 };
        }
        if trial.holds_for_all_choices(&mut sampler) {
            return Some(trial.assignment);
        }
    }
    None
}

/// One set of inputs, under which the choices are searched depth first.
struct Trial<'a> {
    circuit: &'a Circuit,
    cone: &'a [Wire],
    goal: Wire,
    is_exact: bool,
    assignment: Assignment,
    choices: Vec<Bits>,
    is_fixed: Vec<bool>,
    values: Values,
    /// The runs that may still be spent on choices, for all inputs together.
    runs_left: u32,
}

impl Trial<'_> {
    /// False also where there are too many choices to tell.
    fn holds_for_all_choices(&mut self, sampler: &mut Sampler) -> bool {
        let fill = |_, table: Table, keys: &Keys| sampler.entry(table.entries, keys);
        self.circuit.run(self.cone, &mut self.assignment, &self.choices, &mut self.values, fill);
        if !self.values.holds(self.goal) || self.values.is_rounded {
            return false;
        }
        if self.is_exact && !self.cone.iter().all(|&wire| self.circuit.is_exact(wire, &self.values)) {
            return false;
        }
        let Some(index) =
            first_open_choice(self.circuit, self.cone, &self.values, &self.is_fixed, &[self.goal])
        else {
            return true;
        };
        let Some(cases) = self.cases(self.circuit.choices[index].shape) else { return false };
        self.is_fixed[index] = true;
        let holds = cases.into_iter().all(|case| {
            self.choices[index] = case;
            self.runs_left.checked_sub(1).map(|left| self.runs_left = left).is_some()
                && self.holds_for_all_choices(sampler)
        });
        (self.is_fixed[index], self.choices[index]) = (false, Bits::zero(self.choices[index].width()));
        holds
    }

    /// Values that stand for all values of a choice.
    fn cases(&self, shape: Shape) -> Option<Vec<Bits>> {
        let width = shape.width();
        let Shape::Nan(kind) = shape else {
            return (width <= MAX_CHOICE_BITS)
                .then(|| (0..1 << width).map(|it| Bits::new(width, it)).collect());
        };
        // The NaNs that an operation may give are computed by the circuit, so they are among its values.
        let nans = self
            .cone
            .iter()
            .filter(|&&wire| self.circuit.width(wire) == width && is_nan(&self.values, wire, kind));
        let nans = nans.filter_map(|&wire| self.values.lane(wire).value()).chain([Float::nan(kind).bits()]);
        let mut cases: Vec<_> = nans.flat_map(|nan| [nan, nan ^ Bits::signed_min(width)]).collect();
        cases.sort();
        cases.dedup();
        Some(cases)
    }
}

/// The first choice that is not fixed and that could have changed `roots` in this run. One behind a condition that
/// was false could not, such as the NaN of an operation that gave a number.
pub fn first_open_choice(
    circuit: &Circuit,
    cone: &[Wire],
    values: &Values,
    is_fixed: &[bool],
    roots: &[Wire],
) -> Option<usize> {
    const NONE: usize = usize::MAX;
    let mut open = SecondaryMap::<Wire, usize>::with_default(NONE);
    for &wire in cone.iter().take_while(|_| !is_fixed.is_empty()) {
        let is_false = |wire| open[wire] == NONE && !values.holds(wire);
        open[wire] = match *circuit.gate(wire) {
            Gate::Choice(index) if !is_fixed[index] => index,
            Gate::If([condition, yes, no]) if open[condition] == NONE => {
                open[if values.holds(condition) { yes } else { no }]
            }
            Gate::And([a, b]) if is_false(a) || is_false(b) => NONE,
            Gate::Float(FloatGate::WithNan, kind, ref operands)
                if open[operands[0]] == NONE && !is_nan(values, operands[0], kind) =>
            {
                NONE
            }
            ref gate => gate.operands().iter().map(|&operand| open[operand]).min().unwrap_or(NONE),
        };
    }
    roots.iter().map(|&root| open[root]).min().filter(|&index| index != NONE)
}

fn is_nan(values: &Values, wire: Wire, kind: FloatKind) -> bool {
    values.lane(wire).value().is_some_and(|bits| Float::new(kind, bits).is_nan())
}

struct Sampler {
    /// The constants of the circuit, and the values drawn for this input so far.
    notable: Vec<Bits>,
    random: fastrand::Rng,
    numbers: Numbers,
    /// Whether floats are to be numbers with which arithmetic is often exact.
    is_exact: bool,
    /// The object that was drawn last, into which the next address is likely to point.
    object: u128,
}

impl Sampler {
    fn draw(&mut self, shape: Shape) -> Bits {
        let (width, random) = (shape.width(), &mut self.random);
        // Objects lie one after another, so that most draws give pointers that can be used.
        let stride = 1 << (width / 2).min(12);
        let start = self.object * stride;
        let value = match shape {
            Shape::Flag => return Bits::from_bool(random.u8(0..8) == 0),
            Shape::Uniform(_) => return Bits::new(width, random.u128(..)),
            Shape::Object => {
                self.object = if random.u8(0..12) == 0 { 0 } else { random.u128(1..4) };
                return Bits::new(width, self.object);
            }
            Shape::Start(_) => return Bits::new(width, start),
            Shape::End(_) => {
                return Bits::new(width, start + (stride >> random.u8(0..8).min(random.u8(0..8))));
            }
            Shape::Address(_) => match random.u8(0..8) {
                0 => likely(width, &self.notable, random),
                1 => Bits::new(width, start + random.u128(0..16)),
                2 | 3 => Bits::new(width, start + 16 * random.u128(0..4)),
                _ => Bits::new(width, start),
            },
            Shape::Float(kind) if self.is_exact && random.u8(0..3) == 0 => {
                likely_zero(kind, &self.notable, random)
            }
            Shape::Float(kind) if self.is_exact || self.numbers == Numbers::Reals => {
                // The reals have only one zero.
                let zero = if self.numbers == Numbers::Reals { 0.0 } else { -0.0 };
                let small = [0.0, zero, 1.0, -1.0, 2.0, -2.0, 3.0, 4.0, -4.0, 0.5, 0.25, 9.0];
                Float::double(small[random.usize(..small.len())]).converted(kind).bits()
            }
            Shape::Float(kind) | Shape::Nan(kind) => likely_float(kind, &self.notable, random),
            Shape::Int(_) | Shape::Displacement(_) => likely(width, &self.notable, random),
        };
        self.notable.push(value);
        value
    }

    fn entry(&mut self, shape: Shape, keys: &Keys) -> Bits {
        if let (Shape::Start(_) | Shape::End(_), [Lane::Value(object)]) = (shape, &keys[..]) {
            self.object = object.unsigned();
        }
        self.draw(shape)
    }
}

/// An input at which a term over the `notable` numbers is often zero, as `2 * x + 100` is at -50. Only there can a
/// rewrite that is right for real numbers meet a division by zero, or give the other zero.
fn likely_zero(kind: FloatKind, notable: &[Bits], random: &mut fastrand::Rng) -> Bits {
    let floats = notable.iter().filter(|bits| bits.width() == kind.width());
    let numbers: Vec<_> =
        floats.map(|&bits| Float::new(kind, bits).to_f64()).filter(|it| it.is_normal()).collect();
    let [a, b] = [(); 2].map(|()| random.choice(&numbers).copied().unwrap_or(1.0));
    let size = [a, a, a / b, a * b, a + b, a - b][random.usize(..6)];
    Float::double(if random.bool() { size } else { -size }).converted(kind).bits()
}

/// A value that is often at an edge, or near one of `notable`.
pub fn likely(width: u32, notable: &[Bits], random: &mut fastrand::Rng) -> Bits {
    let (one, amount) = (Bits::new(width, 1), random.u32(0..width));
    let base = match random.u8(0..8) {
        _ if width == 1 => return Bits::from_bool(random.bool()),
        0 => Bits::zero(width),
        1 => Bits::signed_min(width),
        2 => one.shift_left(amount),
        3 => Bits::new(width, amount.into()),
        4 => Bits::new(width, random.u128(..)).shift_right(amount),
        5 | 6 => random.choice(notable).map_or(one, |value| value.resize(width)),
        _ => Bits::new(width, random.u128(..)),
    };
    match random.u8(0..8) {
        0 => base + one,
        1 => base - one,
        2 => -base,
        3 => !base,
        _ => base,
    }
}

/// The same for floats, whose edges are the bounds of their classes.
pub fn likely_float(kind: FloatKind, notable: &[Bits], random: &mut fastrand::Rng) -> Bits {
    let (width, fraction, one) =
        (kind.width(), kind.precision() - 1, Float::double(1.0).converted(kind).bits());
    let (unit, any) = (Bits::new(width, 1), Bits::new(width, random.u128(..)));
    // A number near one with few significant bits, such as 1.5 or 6.
    let simple = one + Bits::from_signed(width, random.i128(-8..24) << (fraction - 2));
    let base = match random.u8(0..12) {
        0 | 1 => Bits::zero(width),
        2 => Float::infinity(kind).bits(),
        3 => Float::nan(kind).bits(),
        4 => one,
        5 => unit.shift_left(fraction),
        6 | 7 => simple,
        8 | 9 => random.choice(notable).copied().filter(|value| value.width() == width).unwrap_or(simple),
        10 => one + any.shift_right(kind.exponent_width() - 2),
        _ => any,
    };
    let near = match random.u8(0..8) {
        0 => base + unit,
        1 => base - unit,
        _ => base,
    };
    if random.u8(0..3) == 0 { near ^ Bits::signed_min(width) } else { near }
}
