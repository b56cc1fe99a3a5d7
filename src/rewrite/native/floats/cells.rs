//! Cuts the floats of one kind into cells: runs of neighbours that some tests cannot tell apart.

use smallvec::SmallVec;

use crate::ir::{Bits, Float, FloatKind};

/// The cells have the same magnitudes on both sides of zero, and none spans two classes.
#[derive(Clone)]
pub struct Cells {
    kind: FloatKind,
    /// The magnitudes that are a cell of their own, as bits. Those between two of them make one cell.
    points: SmallVec<[u128; 8]>,
}

impl Cells {
    /// The cells that tell the classes apart.
    pub fn new(kind: FloatKind) -> Self {
        let (least_normal, infinity) = (1 << (kind.precision() - 1), Float::infinity(kind).bits().unsigned());
        Self { kind, points: SmallVec::from_slice(&[0, infinity, least_normal]) }
    }

    fn infinity(&self) -> u128 {
        Float::infinity(self.kind).bits().unsigned()
    }

    fn add_point(&mut self, magnitude: u128) {
        if magnitude < self.infinity() && !self.points.contains(&magnitude) {
            self.points.push(magnitude);
        }
    }

    /// Makes the order of a float and `constant`, or its negation, the same throughout each cell.
    pub fn cut_at(&mut self, constant: Float) {
        self.add_point(constant.with_sign(false).bits().unsigned());
    }

    /// Makes the order of the integers `bits & mask` and `bound` the same throughout each cell. That takes a mask
    /// which keeps the high bits of the magnitude, and a bound that does not look at the payload of a NaN.
    pub fn cut_bits(&mut self, mask: Bits, bound: Bits) -> Option<()> {
        let magnitude = Bits::signed_max(mask.width());
        let dropped = (!mask & magnitude).unsigned();
        if !(dropped + 1).is_power_of_two() {
            return None;
        }
        let first = (bound & mask & magnitude).unsigned();
        let between_classes =
            [self.infinity() + 1, Float::nan(self.kind).bits().unsigned(), magnitude.unsigned() + 1];
        for start in [first, first + dropped + 1] {
            if start > self.infinity() && !between_classes.contains(&start) {
                return None;
            }
            self.add_point(start);
        }
        Some(())
    }

    /// The numbers that are a cell of their own, zero first.
    pub fn points(&self) -> impl Iterator<Item = Float> {
        self.points.iter().flat_map(|&magnitude| self.with_both_signs(magnitude))
    }

    /// At least one float from each cell.
    pub fn samples(&self) -> impl Iterator<Item = Float> {
        let starts = self.points.iter().flat_map(|&point| [point, point + 1]);
        starts.chain([Float::nan(self.kind).bits().unsigned()]).flat_map(|start| self.with_both_signs(start))
    }

    fn with_both_signs(&self, magnitude: u128) -> [Float; 2] {
        let positive = Float::new(self.kind, Bits::new(self.kind.width(), magnitude));
        [positive, positive.with_sign(true)]
    }
}
