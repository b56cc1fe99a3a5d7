//! Changes that gain nothing in the IR, and yet move the size of the machine code.
//!
//! Each has *sites*, instructions at which it can be made. Any set of them gives a function that refines the old one.

mod order;
mod spelling;

use cranelift_entity::EntitySet;
use fastrand::Rng;
use serde::{Deserialize, Serialize};

pub(super) use self::spelling::{swap, swapped};
use crate::ir::{Function, InstId, IntOp, Kind, Module, Op};
use crate::passes::{can_recompute, freezable_phis, freeze_values, recompute_at_uses};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    SwapOperands,
    InvertCondition,
    FreezePhi,
    FreezeAddress,
    Delay,
    Advance,
    Hoist,
    HoistAddress,
    Recompute,
    MoveBlock,
    MovePhi,
}

impl Change {
    pub const ALL: [Self; 11] = [
        Self::SwapOperands,
        Self::InvertCondition,
        Self::FreezePhi,
        Self::FreezeAddress,
        Self::Delay,
        Self::Advance,
        Self::Hoist,
        Self::HoistAddress,
        Self::Recompute,
        Self::MoveBlock,
        Self::MovePhi,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::SwapOperands => "swapped operands",
            Self::InvertCondition => "inverted conditions",
            Self::FreezePhi => "frozen PHIs",
            Self::FreezeAddress => "frozen addresses",
            Self::Delay => "delayed instructions",
            Self::Advance => "advanced instructions",
            Self::Hoist => "hoisted operations",
            Self::HoistAddress => "hoisted addresses",
            Self::Recompute => "recomputed operations",
            Self::MoveBlock => "moved blocks",
            Self::MovePhi => "moved PHIs",
        }
    }

    /// Whether this release of LLVM can read its result.
    pub fn is_readable_by(self, llvm_version: u32) -> bool {
        !matches!(self, Self::FreezePhi | Self::FreezeAddress)
            || Op::Int(IntOp::Freeze).since_llvm() <= llvm_version
    }

    /// Where it can be made.
    pub fn sites(self, function: &Function, module: &Module) -> Vec<InstId> {
        if !function.may_be_changed() {
            return Vec::new();
        }
        let all = function.code().map(|(_, inst)| inst);
        let is_address = |inst: InstId| matches!(function[inst].kind, Kind::Pure(Op::Gep(_)));
        match self {
            Self::SwapOperands => all.filter(|&inst| spelling::swapped(&function[inst]).is_some()).collect(),
            Self::InvertCondition => spelling::invertible(function),
            Self::FreezePhi => {
                let phis = function.layout.iter().flat_map(|&block| freezable_phis(function, block));
                spelling::freezable(phis, function)
            }
            Self::FreezeAddress => {
                let uses = function.use_counts();
                spelling::freezable(all.filter(|&inst| is_address(inst) && uses[inst] > 1), function)
            }
            Self::Delay => order::shiftable(function, module, order::Direction::Later),
            Self::Advance => order::shiftable(function, module, order::Direction::Earlier),
            Self::Hoist | Self::HoistAddress => {
                let hoistable = order::hoistable(function).into_iter().map(|(inst, _)| inst);
                hoistable.filter(|&inst| is_address(inst) == (self == Self::HoistAddress)).collect()
            }
            Self::Recompute => used_elsewhere(function),
            Self::MoveBlock => function.layout[1..].iter().map(|&block| function.terminator(block)).collect(),
            Self::MovePhi => function.layout.iter().flat_map(|&block| function.phis(block).skip(1)).collect(),
        }
    }

    /// `sites` are some of those that [`Self::sites`] gives for the function as it is.
    pub fn make(self, function: &mut Function, module: &Module, sites: &[InstId], random: &mut Rng) {
        let mut chosen = EntitySet::new();
        chosen.extend(sites.iter().copied());
        match self {
            Self::SwapOperands => sites.iter().for_each(|&site| spelling::swap(&mut function[site])),
            Self::InvertCondition => sites.iter().for_each(|&site| spelling::invert(function, site)),
            Self::FreezePhi | Self::FreezeAddress => freeze_values(function, &chosen),
            Self::Delay => order::shift(function, module, &chosen, order::Direction::Later),
            Self::Advance => order::shift(function, module, &chosen, order::Direction::Earlier),
            Self::Hoist | Self::HoistAddress => order::hoist(function, &chosen),
            Self::Recompute => recompute_at_uses(function, module, &chosen),
            Self::MoveBlock => order::move_blocks(function, &chosen, random),
            Self::MovePhi => order::move_phis(function, &chosen),
        }
    }
}

/// The operations that can be computed again, and that another block than their own uses.
fn used_elsewhere(function: &Function) -> Vec<InstId> {
    let (homes, mut found) = (function.inst_blocks(), EntitySet::new());
    for (block, inst) in function.code() {
        for (index, operand) in function[inst].operands.iter().enumerate() {
            let place = if function[inst].is_phi() { function[inst].blocks[index] } else { block };
            found.extend(operand.as_inst().filter(|&operand| homes[operand] != Some(place)));
        }
    }
    found.iter().filter(|&inst| can_recompute(&function[inst])).collect()
}
