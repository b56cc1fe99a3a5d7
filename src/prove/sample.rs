//! Looks for inputs that satisfy a circuit by running it, with no solver.

use super::circuit::{Circuit, Values, Wire};
use crate::ir::Bits;

/// The most bits of choices that are tried in full for each input.
const MAX_CHOICE_BITS: u32 = 10;

/// Inputs that make `goal` true whatever the choices are. It tries all if there are at most `tries`, and
/// otherwise that many, which are the same each time.
pub fn satisfy(circuit: &Circuit, goal: Wire, tries: u32) -> Option<Vec<Bits>> {
    let choice_bits: u32 = circuit.choices.iter().sum();
    if circuit.decided(goal) == Some(false) || choice_bits > MAX_CHOICE_BITS {
        return None;
    }
    let all = 1u32.checked_shl(circuit.inputs.iter().sum()).filter(|&count| count <= tries);
    let mut notable: Vec<_> = circuit.gates().filter_map(|(wire, _)| circuit.fixed(wire)?.value()).collect();
    let constants = notable.len();
    let (mut random, mut values) = (fastrand::Rng::with_seed(0), Values::default());
    (0..all.unwrap_or(tries)).find_map(|index| {
        notable.truncate(constants);
        match all {
            Some(_) => notable.extend(unpack(&circuit.inputs, index)),
            None => {
                circuit.inputs.iter().for_each(|&width| notable.push(likely(width, &notable, &mut random)))
            }
        }
        let inputs = &notable[constants..];
        let holds = |index| {
            circuit.run(inputs, &unpack(&circuit.choices, index).collect::<Vec<_>>(), &mut values);
            values.holds(goal)
        };
        (0..1 << choice_bits).all(holds).then(|| inputs.to_vec())
    })
}

fn unpack(widths: &[u32], mut packed: u32) -> impl Iterator<Item = Bits> {
    widths.iter().map(move |&width| {
        let value = Bits::new(width, packed.into());
        packed >>= width;
        value
    })
}

/// A value that is often at an edge, or near one of `notable`.
pub fn likely(width: u32, notable: &[Bits], random: &mut fastrand::Rng) -> Bits {
    let (one, amount) = (Bits::new(width, 1), random.u32(0..width));
    let base = match random.u8(0..8) {
        // Most inputs of one bit make something poison, which hides all else.
        _ if width == 1 => return Bits::from_bool(random.u8(0..4) == 0),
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
