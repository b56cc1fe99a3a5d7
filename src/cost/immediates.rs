//! Which constants fit into an instruction.

use super::description::Target;
use super::{Charge, CostModel};
use crate::ir::{Bits, IntOp};

impl CostModel {
    /// What `op` pays for the operand `value`. None if the model knows nothing of immediates.
    pub(super) fn immediate(&self, op: IntOp, value: Bits) -> Option<Charge> {
        let target = &self.description.target;
        let limit = target.immediate_bits?;
        let short_limit = self.description.context.short_immediate.and_then(|_| {
            let limit = |name: &str| target.short_immediate_bits.get(name);
            limit(op.name()).or_else(|| limit("default"))
        });
        Some(match short_limit {
            Some(&short) if short > 0 && fits(value.signed(), short) => Charge::ShortImmediate,
            _ if fits(value.signed(), limit) || is_pattern(op, value, target) => Charge::SmallImmediate,
            _ => Charge::LargeImmediate,
        })
    }

    /// Whether an `and` with `mask` is done by the instruction for a `zext`, as `and x, 255` is by Arm's `uxtb`.
    pub(super) fn is_extending_mask(&self, mask: Bits) -> bool {
        let widths = &self.description.target.extending_masks;
        widths.iter().any(|&width| width < mask.width() && mask.unsigned() == Bits::low_mask(width))
    }
}

pub fn fits(value: i128, signed_width: u32) -> bool {
    matches!(value >> signed_width.saturating_sub(1).min(i128::BITS - 1), 0 | -1)
}

/// Whether the target can spell a large constant by the pattern of its bits.
fn is_pattern(op: IntOp, value: Bits, target: &Target) -> bool {
    let takes_masks = target.mask_immediates && matches!(op, IntOp::And | IntOp::Or | IntOp::Xor);
    [value.unsigned(), !value.unsigned() & Bits::low_mask(value.width())].into_iter().any(|bits| {
        let span = (u128::BITS - bits.leading_zeros()).saturating_sub(bits.trailing_zeros());
        target.shifted_immediate_bits.is_some_and(|most| span <= most)
            || (takes_masks && span == bits.count_ones())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_is_priced_by_the_encoding_that_holds_it() {
        use Charge::*;
        for (model, op, value, wanted) in [
            ("arm-size", IntOp::Add, 200, ShortImmediate),
            ("arm-size", IntOp::Xor, 200, SmallImmediate),
            ("arm-size", IntOp::And, 0x00AB_0000, SmallImmediate),
            ("arm-size", IntOp::And, 0xFF54_FFFF, SmallImmediate),
            ("arm-size", IntOp::And, 0x01AB_0000, LargeImmediate),
            ("aarch64-size", IntOp::And, 0x0FFF_FF00, SmallImmediate),
            ("aarch64-size", IntOp::Add, 0x0FFF_FF00, LargeImmediate),
            ("riscv32-size", IntOp::Add, 31, ShortImmediate),
            ("riscv32-size", IntOp::Add, 32, SmallImmediate),
            ("riscv32-size", IntOp::Add, 2048, LargeImmediate),
            ("x86-64", IntOp::Add, 1, SmallImmediate),
        ] {
            let charge = CostModel::built_in(model).unwrap().immediate(op, Bits::new(32, value));
            assert_eq!(charge, Some(wanted), "{op:?} with {value:#x} under {model}");
        }
    }
}
