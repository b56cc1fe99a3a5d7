//! The `[address-spaces]` table of a cost-model file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What a target guarantees about its address spaces.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct AddressSpaces {
    /// The space through which the others can be reached.
    pub flat: Option<u32>,
    /// The spaces that nothing writes while the program runs.
    pub constant: Vec<u32>,
    /// The spaces whose pointers can be cast to flat ones and back, besides those of the next three keys.
    pub castable: Vec<u32>,
    /// The spaces whose pointers have the same bits as the flat ones.
    pub same_bits: Vec<u32>,
    /// So have the spaces with a higher number than this.
    pub same_bits_above: Option<u32>,
    /// The spaces whose pointers are the low bits of the flat ones.
    pub low_bits: Vec<u32>,
    /// The spaces that have volatile loads and stores.
    pub volatile: Vec<u32>,
    /// The spaces that have no `cmpxchg`.
    pub without_cmpxchg: Vec<u32>,

    /// The calling conventions of kernels.
    pub kernel_conventions: Vec<String>,
    /// Named metadata that can make a kernel of a function with any convention.
    pub kernel_metadata: Option<String>,
    /// The calling conventions of the functions that inference leaves alone.
    pub skipped_conventions: Vec<String>,
    /// Where the flat arguments of a kernel point.
    pub kernel_arguments: Option<u32>,
    /// They point anywhere if they have one of these attributes, or the triple has one of these parts.
    pub kernel_arguments_unless: Vec<String>,
    /// Where the flat `byval` arguments of other functions point.
    pub byval_arguments: Option<u32>,
    /// Where a flat `alloca` points.
    pub allocas: Option<u32>,
    /// Where the flat pointers point that are loaded from certain spaces.
    pub loaded: Vec<Loaded>,
    /// The intrinsics that tell whether a flat pointer is in a space, by their names after `llvm.`.
    pub tests: BTreeMap<String, u32>,
    /// Where a pointer is that fails all the tests.
    pub failing_all_tests: Option<u32>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Loaded {
    pub from: u32,
    pub points_to: u32,
}

impl AddressSpaces {
    /// Whether a pointer of the space `from` may be used as one of `to`, through an `addrspacecast` if they differ.
    pub fn can_cast(&self, from: u32, to: u32) -> bool {
        let is_flat = |space| self.flat == Some(space);
        let is_window = |space| self.castable.contains(&space) || self.low_bits.contains(&space);
        from == to
            || (self.has_flat_bits(from) && self.has_flat_bits(to))
            || (is_flat(from) && is_window(to))
            || (is_window(from) && is_flat(to))
    }

    /// Whether a cast between `space` and the flat one changes no bit.
    pub fn has_flat_bits(&self, space: u32) -> bool {
        self.flat == Some(space)
            || self.same_bits.contains(&space)
            || self.same_bits_above.is_some_and(|last| space > last)
    }
}

#[cfg(test)]
mod tests {
    use crate::cost::CostModel;

    #[test]
    fn only_casts_that_the_target_has_are_allowed() {
        let allows = |triple, from, to| {
            CostModel::for_triple(Some(triple)).description.address_spaces.can_cast(from, to)
        };
        assert!(allows("amdgcn-amd-amdhsa", 4, 0) && allows("amdgcn-amd-amdhsa", 4, 1));
        assert!(allows("amdgcn-amd-amdhsa", 0, 5) && !allows("amdgcn-amd-amdhsa", 4, 5));
        assert!(allows("nvptx64-nvidia-cuda", 4, 0) && !allows("nvptx-nvidia-cuda", 4, 1));
        assert!(allows("spirv64", 1, 4) && !allows("spirv32", 2, 4));
        assert!(allows("x86_64", 1, 1) && !allows("x86_64", 1, 0));
    }
}
