//! The instructions that a back end repeats inside their users, wherever they stand in the IR.
//!
//! An address becomes part of each load and store, and a compare is made again in each block that uses it. So
//! sharing these saves nothing, and it is their operands that stay in registers.

use cranelift_entity::SecondaryMap;

use super::CostModel;
use super::price::AddressMode;
use crate::ir::{Cfg, Function, Inst, InstId, IntOp, Kind, Module, Op, Value, filled_map};

/// How many instructions are looked through from one use.
const MAX_DEPTH: usize = 6;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Folding {
    #[default]
    Never,
    /// It is this GEP, or a PHI of copies of it, and fits into a load or store.
    Address(InstId),
    Compare,
    /// It is its operand's register under another type.
    Alias,
    /// It is a place in the frame, which needs no register.
    Frame,
}

pub struct Foldings {
    all: SecondaryMap<InstId, Folding>,
    /// Of each GEP that fits into a load or store.
    pub modes: SecondaryMap<InstId, AddressMode>,
}

/// What an operand needs.
pub enum Need {
    /// An instruction is repeated in the user.
    Repeated(InstId),
    /// A value has to be in a register, unless it is a constant.
    Held(Value),
}

impl Foldings {
    pub fn new(function: &Function, cfg: &Cfg, cost: &CostModel, module: &Module) -> Self {
        let mut foldings = filled_map(function.insts.len(), Folding::Never);
        let mut modes = filled_map(function.insts.len(), AddressMode::default());
        for (block, id) in function.body() {
            let inst = &function[id];
            foldings[id] = match inst.kind {
                Kind::Alloca(_) if block == function.entry() => Folding::Frame,
                Kind::Pure(_) if inst.ty.lanes().is_some() => Folding::Never,
                Kind::Pure(Op::Gep(source)) => {
                    let indices =
                        inst.operands[1..].iter().map(|&index| (function.type_of(index), index.as_int()));
                    match cost.address_in_access(source, indices, module) {
                        Some(mode) => {
                            modes[id] = mode;
                            Folding::Address(id)
                        }
                        None => Folding::Never,
                    }
                }
                Kind::Pure(Op::Int(IntOp::ICmp(_))) => Folding::Compare,
                Kind::Pure(Op::Int(IntOp::Trunc | IntOp::Freeze)) => Folding::Alias,
                _ => Folding::Never,
            };
        }
        fold_phis(&mut foldings, function, cfg);
        Self { all: foldings, modes }
    }

    pub fn of(&self, inst: InstId) -> Folding {
        self.all[inst]
    }

    #[inline]
    pub fn for_each_need(&self, user: &Inst, index: usize, function: &Function, mut visit: impl FnMut(Need)) {
        let mut is_address = matches!((&user.kind, index), (Kind::Load(_), 0) | (Kind::Store(_), 1));
        let mut value = user.operands[index];
        for _ in 0..MAX_DEPTH {
            let Some(inst) = value.as_inst() else { break };
            let repeated = match self.of(inst) {
                Folding::Address(gep) if is_address => gep,
                Folding::Compare if !user.is_phi() => {
                    is_address = false;
                    inst
                }
                Folding::Alias => inst,
                _ => break,
            };
            visit(Need::Repeated(repeated));
            let operands = &function[repeated].operands;
            operands[1..].iter().for_each(|&operand| visit(Need::Held(operand)));
            value = operands[0];
        }
        visit(Need::Held(value));
    }
}

/// Finds the PHIs into which only copies of one GEP with a constant offset flow, also through other PHIs.
///
/// Each PHI first takes the GEP of any operand that has one. Those with an operand that disagrees then lose it,
/// and so in turn do the PHIs that use them.
fn fold_phis(foldings: &mut SecondaryMap<InstId, Folding>, function: &Function, cfg: &Cfg) {
    let address_of =
        |foldings: &SecondaryMap<InstId, Folding>, value: &Value| match foldings[value.as_inst()?] {
            Folding::Address(gep) => Some(gep),
            _ => None,
        };
    let mut phis = Vec::new();
    for &block in &cfg.order {
        let is_pad = || function[block].insts.iter().any(|&inst| function[inst].is_exception_pad());
        let mut is_open = None;
        for phi in function.phis(block) {
            let first = function[phi].operands.iter().find_map(|operand| address_of(foldings, operand));
            let is_constant = |&gep: &InstId| {
                !function[gep].promises_more()
                    && function[gep].operands[1..].iter().all(|index| index.as_int().is_some())
            };
            if let Some(gep) = first.filter(is_constant).filter(|_| *is_open.get_or_insert_with(|| !is_pad()))
            {
                foldings[phi] = Folding::Address(gep);
                phis.push(phi);
            }
        }
    }
    let mut users = rustc_hash::FxHashMap::<InstId, Vec<InstId>>::default();
    for &phi in &phis {
        let operands = function[phi].operands.iter().filter_map(|operand| operand.as_inst());
        operands.for_each(|operand| users.entry(operand).or_default().push(phi));
    }
    let disagrees = |&phi: &InstId| {
        let spelling = |gep: InstId| (function[gep].identity(), &function[gep].operands);
        let own = address_of(foldings, &phi.into()).map(spelling);
        function[phi].operands.iter().any(|operand| address_of(foldings, operand).map(spelling) != own)
    };
    phis.retain(disagrees);
    while let Some(phi) = phis.pop() {
        foldings[phi] = Folding::Never;
        phis.extend(users.remove(&phi).into_iter().flatten());
    }
}
