//! The format of a cost-model file.

use std::collections::BTreeMap;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize};

use super::AddressSpaces;
use crate::ir::{DataLayout, Op};

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Description {
    pub format: Format,
    /// The built-in model or the file that gives every key that this file leaves out.
    pub extends: Option<toml::Spanned<String>>,
    pub target: Target,
    /// The cost of each operation, by its opcode or the name of its intrinsic.
    pub operations: BTreeMap<OperationName, OperationCost>,
    /// The cost of each term that is one instruction.
    pub patterns: BTreeMap<String, Cost>,
    pub context: ContextCosts,
    pub registers: Registers,
    pub margin: Margin,
    pub placement: Placement,
    pub threading: Threading,
    pub shrinking: Shrinking,
    pub address_spaces: AddressSpaces,
    /// The parts that hold only on some processors. They are read into layers, and a model's own description has none.
    pub when: BTreeMap<toml::Spanned<String>, Description>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Target {
    /// Patterns for the first part of the triples that have this built-in model as their default.
    pub architectures: Vec<String>,
    /// The triple that `llc` is given for a module without one.
    pub triple: Option<String>,
    /// It is checked and has no effect: the layout of a module without one follows from its whole triple.
    pub data_layout: Option<LayoutText>,
    /// The widths at which the target computes; by default the data layout's native ones.
    pub legal_widths: Option<Vec<u32>>,
    /// Pairs of widths between which a `zext` costs nothing.
    pub free_zext: Vec<[u32; 2]>,
    /// The same for `sext`.
    pub free_sext: Vec<[u32; 2]>,
    /// The signed width of the constants that fit into an instruction.
    pub immediate_bits: Option<u32>,
    /// The same for the short encoding of each operation that has one.
    pub short_immediate_bits: BTreeMap<OperationName, u32>,
    /// A constant also fits if its set bits, or its clear ones, lie within so many adjacent bits.
    pub shifted_immediate_bits: Option<u32>,
    /// Whether one run of set bits, or of clear ones, fits into an `and`, `or` or `xor`.
    pub mask_immediates: bool,
    /// The widths at which an `and` that keeps the low bits is done by the instruction for `zext`.
    pub extending_masks: Vec<u32>,
    /// The signed width of the constant offsets that fit into a load or store.
    pub offset_bits: Option<u32>,
    /// The same for the short encoding.
    pub short_offset_bits: Option<u32>,
    /// The factors by which a load or store can scale an index.
    pub index_scales: Vec<u64>,
}

/// Costs that depend on what an operation is applied to. One that is absent changes nothing.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ContextCosts {
    /// Added to an operation at a width that is not legal.
    pub illegal_width: Option<Cost>,
    /// Added to an operation that is done in a wider register.
    pub narrow_operation: Option<Cost>,
    /// Added for each operand that has to be extended to register width first.
    pub narrow_operand: Option<Cost>,
    /// Added for each constant that does not fit into the instruction.
    pub large_immediate: Option<Cost>,
    /// Added for each other constant.
    pub small_immediate: Option<Cost>,
    /// Replaces that for a constant that fits into a short encoding.
    pub short_immediate: Option<Cost>,
    /// Added to a compare with a constant other than zero.
    pub compare_immediate: Option<Cost>,
    /// Replaces the cost of extending an `i1`.
    pub boolean_extension: Option<Cost>,
    /// Replaces the cost of extending a load, or an argument or result that the ABI has extended.
    pub free_extension: Option<Cost>,
    /// Replaces the cost of a GEP that fits into a load or store.
    pub folded_gep: Option<Cost>,
    /// Added to such a GEP if its offset does not fit into the short encoding.
    pub long_offset: Option<Cost>,
    /// Added to such a GEP if it has an index that is no constant.
    pub indexed_address: Option<Cost>,
    /// Replaces the cost of a division by a constant.
    pub constant_division: Option<Cost>,
    /// Added for each value that is used outside its block.
    pub live_across_blocks: Option<Cost>,
    /// Added for each value that is live across a call. This and the next two need [`Registers`].
    pub live_across_call: Option<Cost>,
    /// Added for each store and each reload of a value that finds no register.
    pub spill: Option<Cost>,
    /// Replaces the cost of a `br` without a condition.
    pub jump: Option<Cost>,
}

/// The registers for integers and pointers.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Registers {
    /// How many the allocator can use. Without this, holding a value costs nothing.
    pub available: Option<u32>,
    /// How many of them keep their values across a call; by default all.
    pub preserved: Option<u32>,
}

/// How much a change has to gain, for what the model does not know.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Margin {
    /// Added in extraction to each operation that the input does not have.
    pub new_operation: Cost,
    /// The part of the cost of its spills that a function has to gain, or else it stays as it is.
    pub share_of_spills: Cost,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Placement {
    /// How many times a loop is taken to run; 1 where absent.
    pub loop_weight: Option<Cost>,
    pub sharing: Sharing,
}

/// When a value that several branches compute is computed once above them.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Sharing {
    /// Whenever that costs less.
    #[default]
    Cheaper,
    /// Only where it then runs no more often, and not above a `switch` or `indirectbr`.
    NoMoreOften,
    Never,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Threading {
    /// How many instructions may be cloned for each path that then skips a `switch`.
    pub growth_per_dispatch: u32,
}

/// What the passes do that give up time for bytes.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Shrinking {
    /// What merging the equal ends of blocks has to gain. Without it they are not merged.
    pub tail_margin: Option<Cost>,
    /// The part of the cost of its spills that a function has to gain by that.
    pub tail_share_of_spills: Cost,
    /// A loop with more instructions is hidden from the back end's strength reduction.
    pub longest_reduced_loop: Option<u32>,
    /// Whether a loop is also hidden if none of its variables starts at zero.
    pub reduce_only_counters: bool,
}

/// The version of the file format.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Format;

impl From<Format> for u32 {
    fn from(_: Format) -> Self {
        1
    }
}

impl TryFrom<u32> for Format {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        if version == u32::from(Self) {
            Ok(Self)
        } else {
            Err(format!("this release reads format 1, not {version}"))
        }
    }
}

/// A cost in hundredths, so that sums are exact and ties are ties.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, PartialEq, Eq)]
#[serde(try_from = "f64", into = "f64")]
pub struct Cost(pub u32);

impl Cost {
    pub const ONE: Self = Self(100);
    pub const LIMIT: f64 = 10_000.0;
}

impl From<Cost> for f64 {
    fn from(cost: Cost) -> Self {
        Self::from(cost.0) / Self::from(Cost::ONE.0)
    }
}

impl TryFrom<f64> for Cost {
    type Error = String;

    fn try_from(cost: f64) -> Result<Self, String> {
        match cost {
            0.0..=Self::LIMIT => Ok(Self((cost * f64::from(Self::ONE.0)).round() as u32)),
            ..0.0 => Err(format!("the cost {cost} is negative")),
            _ => Err(format!("the cost {cost} is not between 0 and {}", Self::LIMIT)),
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct LayoutText(pub String);

impl TryFrom<String> for LayoutText {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        DataLayout::parse(&text).map_err(|part| format!("`{part}` is no part of a data layout"))?;
        Ok(Self(text))
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
pub struct OperationName(pub String);

impl std::borrow::Borrow<str> for OperationName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for OperationName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        const OTHERS: &str = "default phi alloca load store call br switch ret unreachable";
        let is_known = Op::from_name(&name).is_some_and(|op| op.is_instruction() || op.is_intrinsic())
            || OTHERS.split(' ').any(|other| other == name);
        if is_known { Ok(Self(name)) } else { Err(format!("unknown operation `{name}`")) }
    }
}

/// One number, or a table such as `{ i32 = 20, i64 = 40, vector = 80, default = 25 }`.
#[derive(Clone, Debug, Serialize)]
pub struct OperationCost(pub BTreeMap<Shape, Cost>);

impl<'de> Deserialize<'de> for OperationCost {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_untagged::UntaggedEnumVisitor::new()
            .expecting("a cost, or a table of costs by width")
            .i64(|cost| Self::uniform(cost as f64))
            .f64(Self::uniform)
            .map(|table| table.deserialize().map(Self))
            .deserialize(deserializer)
    }
}

impl OperationCost {
    fn uniform<E: de::Error>(cost: f64) -> Result<Self, E> {
        Ok(Self([(Shape::Default, Cost::try_from(cost).map_err(E::custom)?)].into()))
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[serde(try_from = "String", into = "String")]
pub enum Shape {
    Int(u32),
    Vector,
    Default,
}

impl From<Shape> for String {
    fn from(shape: Shape) -> Self {
        match shape {
            Shape::Int(width) => format!("i{width}"),
            Shape::Vector => "vector".into(),
            Shape::Default => "default".into(),
        }
    }
}

impl TryFrom<String> for Shape {
    type Error = String;

    fn try_from(key: String) -> Result<Self, String> {
        match key.as_str() {
            "vector" => Ok(Self::Vector),
            "default" => Ok(Self::Default),
            _ => {
                (key.strip_prefix('i').and_then(|width| width.parse().ok()).map(Self::Int)).ok_or_else(|| {
                    format!("unknown key `{key}`, expected a width such as `i32`, `vector` or `default`")
                })
            }
        }
    }
}
