//! The `[address-spaces]` table of a cost-model file.

use serde::{Deserialize, Serialize};

/// What a target guarantees about its address spaces.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct AddressSpaces {
    /// The space through which the others can be reached.
    pub flat: Option<u32>,
    /// The spaces that nothing writes while the program runs.
    pub constant: Vec<u32>,
}
