//! How far the size of a function's machine code moves for no reason: that is, when operands are swapped.

use fastrand::Rng;

use super::neutral::{swap, swapped};
use crate::ir::Function;

/// How many versions of a function are measured, and the share of the commutative operations that each swaps.
pub const TRIALS: usize = 3;
const SWAPPED_SHARE: f64 = 0.5;

pub fn versions(function: &Function) -> [Function; TRIALS] {
    std::array::from_fn(|seed| {
        let (mut version, mut random) = (function.clone(), Rng::with_seed(seed as u64));
        for (_, inst) in function.code() {
            if swapped(&function[inst]).is_some() && random.f64() < SWAPPED_SHARE {
                swap(&mut version[inst]);
            }
        }
        version
    })
}

/// Two standard deviations. `sizes` are that of a function and those of its [`versions`], or None if it is not emitted.
pub fn of(sizes: &[Option<u64>]) -> f64 {
    let squares: u64 = sizes.iter().filter_map(|&size| Some(size?.abs_diff(sizes[0]?).pow(2))).sum();
    2.0 * (squares as f64 / TRIALS as f64).sqrt()
}
