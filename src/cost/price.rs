//! What one instruction costs, in the e-graph and in a function alike.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::CostModel;
use super::description::{Cost, Description, Shape};
use super::immediates::fits;
use crate::ir::{Bits, Constant, IntOp, Module, Op, Type, TypeKind};

/// Blocks in deeper loops are taken to run no more often than those at this depth.
const MAX_LOOP_DEPTH: u32 = 4;
const MAX_WEIGHT: f64 = 1e6;

bitflags::bitflags! {
    /// The extensions that a value has for free where it is kept in a wider register.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Extended: u8 {
        const ZERO = 1;
        const SIGN = 1 << 1;
    }
}

/// As much of an instruction as its cost depends on.
pub struct Item {
    pub name: &'static str,
    pub op: Option<Op>,
    pub ty: Type,
    pub operands: SmallVec<[Operand; 3]>,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub ty: Type,
    pub constant: Option<Constant>,
    pub extended: Extended,
}

impl Operand {
    /// The integer that it is in every lane.
    pub(super) fn value(&self) -> Option<Bits> {
        self.constant?.as_int()
    }
}

/// The form that an address takes inside a load or store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct AddressMode {
    is_long: bool,
    is_indexed: bool,
}

/// An entry of a cost model that an instruction pays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Charge {
    Operation(&'static str, Shape),
    /// By its text.
    Pattern(&'static str),
    IllegalWidth,
    NarrowOperation,
    NarrowOperand,
    LargeImmediate,
    SmallImmediate,
    ShortImmediate,
    CompareImmediate,
    BooleanExtension,
    FreeExtension,
    FoldedGep,
    LongOffset,
    IndexedAddress,
    ConstantDivision,
    LiveAcrossBlocks,
    LiveAcrossCall,
    Spill,
    Jump,
    /// What a cost function in Rust has asked for, in hundredths.
    Custom(u32),
}

/// The table `[operations]`, in which the entries of each operation are followed by those of `default`.
#[derive(Clone, Debug)]
pub(super) struct OperationCosts {
    by_name: FxHashMap<String, Entries>,
    default: Entries,
}

/// The first that is for a shape, or for any, holds.
type Entries = SmallVec<[(Shape, Cost); 2]>;

impl OperationCosts {
    pub fn new(Description { operations, .. }: &Description) -> Self {
        let entries = |name: &str| operations.get(name).into_iter().flat_map(|costs| costs.0.clone());
        let with_default = |name: &str| entries(name).chain(entries("default")).collect();
        let by_name = operations.keys().map(|name| (name.0.clone(), with_default(&name.0))).collect();
        Self { by_name, default: entries("default").collect() }
    }

    fn of(&self, name: &str, shape: Shape) -> Cost {
        let entries = self.by_name.get(name).unwrap_or(&self.default);
        entries
            .iter()
            .find(|entry| entry.0 == Shape::Default || entry.0 == shape)
            .map_or(Cost::ONE, |it| it.1)
    }
}

impl CostModel {
    pub(crate) fn price(&self, item: &Item, module: &Module) -> u64 {
        let mut total = 0;
        self.charge(item, module, &mut |charge| total += self.amount(charge));
        total
    }

    /// In hundredths. Most callers name the charge, so that inlining leaves one arm.
    #[inline(always)]
    pub(crate) fn amount(&self, charge: Charge) -> u64 {
        let context = &self.description.context;
        let cost = match charge {
            Charge::Operation(name, shape) => Some(self.operations.of(name, shape)),
            Charge::Pattern(text) => self.description.patterns.get(text).copied(),
            Charge::IllegalWidth => context.illegal_width,
            Charge::NarrowOperation => context.narrow_operation,
            Charge::NarrowOperand => context.narrow_operand,
            Charge::LargeImmediate => context.large_immediate,
            Charge::SmallImmediate => context.small_immediate,
            Charge::FreeExtension => context.free_extension,
            Charge::FoldedGep => context.folded_gep,
            Charge::ConstantDivision => context.constant_division,
            Charge::LiveAcrossBlocks => context.live_across_blocks,
            Charge::ShortImmediate => context.short_immediate,
            Charge::CompareImmediate => context.compare_immediate,
            Charge::BooleanExtension => context.boolean_extension,
            Charge::LongOffset => context.long_offset,
            Charge::IndexedAddress => context.indexed_address,
            Charge::LiveAcrossCall => context.live_across_call,
            Charge::Spill => context.spill,
            Charge::Jump => context.jump,
            Charge::Custom(hundredths) => Some(Cost(hundredths)),
        };
        cost.map_or(0, |cost| cost.0.into())
    }

    /// Calls `pay` with each entry that `item` pays.
    pub(crate) fn charge(&self, item: &Item, module: &Module, pay: &mut impl FnMut(Charge)) {
        if let Some(cost) = self.custom.as_ref().and_then(|custom| custom.of(item)) {
            return pay(Charge::Custom(cost.0));
        }
        if let Some(Op::Gep(source)) = item.op {
            let indices = item.operands[1..].iter().map(|index| (index.ty, index.value()));
            if let Some(address) = self.address_in_access(source, indices, module) {
                return self.charge_address(address, pay);
            }
        }
        let int_op = item.op.and_then(Op::as_int);
        let is_by_operand = matches!(int_op, Some(IntOp::ICmp(_))) || item.ty.is_void();
        let ty = item.operands.first().filter(|_| is_by_operand).map_or(item.ty, |operand| operand.ty);
        let shape = match ty.kind() {
            TypeKind::Int(width) => Shape::Int(*width),
            TypeKind::Vector { .. } => Shape::Vector,
            _ => Shape::Default,
        };
        let constants = || item.operands.iter().filter_map(Operand::value);
        let extends = int_op == Some(IntOp::And) && constants().any(|mask| self.is_extending_mask(mask));
        let name = if extends { IntOp::ZExt.name() } else { item.name };
        match int_op.and_then(|op| self.discount(op, item)) {
            Some(discount) => pay(discount),
            None => pay(Charge::Operation(name, shape)),
        }
        let Shape::Int(width) = shape else { return };
        if int_op.is_none() && !matches!(item.name, "switch" | "phi") {
            return;
        }
        let legal = self.legal_widths(module);
        let is_promoted = self.register_width(width, module).is_some();
        if width > 1 && !legal.contains(&width) && !(is_promoted && width >= 8 && width.is_power_of_two()) {
            pay(Charge::IllegalWidth);
        }
        if is_promoted {
            pay(Charge::NarrowOperation);
            (0..operands_to_extend(item)).for_each(|_| pay(Charge::NarrowOperand));
        }
        if let Some(op) = int_op.filter(|_| !extends) {
            constants().filter_map(|value| self.immediate(op, value)).for_each(&mut *pay);
            if matches!(op, IntOp::ICmp(_)) && constants().any(|value| !value.is_zero()) {
                pay(Charge::CompareImmediate);
            }
        }
    }

    /// What `item` pays in place of its operation's cost.
    fn discount(&self, op: IntOp, item: &Item) -> Option<Charge> {
        let (target, context) = (&self.description.target, &self.description.context);
        let (charge, cost) = match op {
            IntOp::ZExt | IntOp::SExt
                if context.boolean_extension.is_some()
                    && item.operands[0].ty == Type::bool()
                    && item.operands[0].extended.is_empty() =>
            {
                (Charge::BooleanExtension, context.boolean_extension)
            }
            IntOp::ZExt | IntOp::SExt if item.ty.lanes().is_none() => {
                let (kind, free) = if op == IntOp::ZExt {
                    (Extended::ZERO, &target.free_zext)
                } else {
                    (Extended::SIGN, &target.free_sext)
                };
                let widths = [item.operands[0].ty.int_width()?, item.ty.int_width()?];
                if !item.operands[0].extended.contains(kind) && !free.contains(&widths) {
                    return None;
                }
                (Charge::FreeExtension, context.free_extension)
            }
            _ if op.is_division() && item.operands[1].constant.is_some() => {
                (Charge::ConstantDivision, context.constant_division)
            }
            _ => return None,
        };
        cost.map(|_| charge)
    }

    /// How a GEP fits into a load or store, if it does. Each index is given by its type and its constant value.
    pub(super) fn address_in_access(
        &self,
        source: Type,
        indices: impl Iterator<Item = (Type, Option<Bits>)> + Clone,
        module: &Module,
    ) -> Option<AddressMode> {
        let target = &self.description.target;
        self.description.context.folded_gep?;
        let parts = module.gep_offset(source, indices.clone().map(|(_, value)| value))?;
        let is_scalable = match parts.scaled[..] {
            [] => true,
            [(position, scale)] => {
                let width = { indices }.nth(position).and_then(|(ty, _)| ty.int_width());
                target.index_scales.contains(&scale) && width >= Some(module.layout.index_width(0))
            }
            _ => false,
        };
        if !is_scalable || !fits(parts.constant.into(), target.offset_bits?) {
            return None;
        }
        let is_long = target.short_offset_bits.is_some_and(|limit| !fits(parts.constant.into(), limit));
        Some(AddressMode { is_long, is_indexed: !parts.scaled.is_empty() })
    }

    pub(super) fn charge_address(&self, address: AddressMode, pay: &mut impl FnMut(Charge)) {
        pay(Charge::FoldedGep);
        if address.is_long {
            pay(Charge::LongOffset);
        }
        if address.is_indexed {
            pay(Charge::IndexedAddress);
        }
    }

    pub(crate) fn legal_widths<'a>(&'a self, module: &'a Module) -> &'a [u32] {
        self.description.target.legal_widths.as_deref().unwrap_or(&module.layout.native_widths)
    }

    /// The width of the register that holds a value of `width` bits, if that has to be extended to be compared.
    #[inline]
    pub(crate) fn register_width(&self, width: u32, module: &Module) -> Option<u32> {
        self.description.context.narrow_operand?;
        let narrowest = self.legal_widths(module).iter().copied().filter(|&legal| legal >= width).min();
        narrowest.filter(|&register| width > 1 && register > width)
    }

    /// How often a block inside so many loops is taken to run.
    pub(crate) fn weight(&self, loop_depth: u32) -> u32 {
        let trips = self.description.placement.loop_weight.map_or(1.0, f64::from);
        trips.powi(loop_depth.min(MAX_LOOP_DEPTH) as i32).clamp(1.0, MAX_WEIGHT).round() as u32
    }
}

/// How many operands of a narrow operation need their high bits set before a wide register can compute it.
fn operands_to_extend(item: &Item) -> usize {
    use IntOp::*;
    let (kinds, count) = match item.op.and_then(Op::as_int) {
        None if item.name == "switch" => (Extended::all(), 1),
        Some(ICmp(predicate)) if predicate.is_equality() => (Extended::all(), 2),
        Some(ICmp(predicate)) if predicate.is_signed() => (Extended::SIGN, 2),
        Some(ICmp(_) | UDiv | URem | LShr | UMin | UMax | UAddSat | USubSat | UCmp | CtPop | Ctlz) => {
            (Extended::ZERO, 2)
        }
        Some(SDiv | SRem | AShr | SMin | SMax | SAddSat | SSubSat | SCmp | Abs) => (Extended::SIGN, 2),
        _ => return 0,
    };
    let lacking = |kind| {
        item.operands
            .iter()
            .take(count)
            .filter(|operand| operand.constant.is_none() && !operand.extended.contains(kind))
            .count()
    };
    kinds.iter().map(lacking).min().unwrap_or(0)
}
