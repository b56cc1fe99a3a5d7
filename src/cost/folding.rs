//! The instructions that a back end repeats inside their users, wherever they stand in the IR.
//!
//! An address becomes part of each load and store, and a compare is made again in each block that uses it. So
//! sharing these saves nothing, and it is their operands that stay in registers.

use cranelift_entity::SecondaryMap;

use super::CostModel;
use super::price::AddressMode;
use crate::ir::{Cfg, Function, InstId, IntOp, Kind, Module, Op, Value, filled_map};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Folding {
    #[default]
    Never,
    /// It is this GEP, or a PHI of copies of it, and fits into a load or store.
    Address(InstId, AddressMode),
    Compare,
    /// It is its operand's register under another type.
    Alias,
    /// It is a place in the frame, which needs no register.
    Frame,
}

pub struct Foldings(SecondaryMap<InstId, Folding>);

impl Foldings {
    pub fn new(function: &Function, cfg: &Cfg, cost: &CostModel, module: &Module) -> Self {
        let mut foldings = filled_map(function.insts.len(), Folding::Never);
        for (block, id) in function.body() {
            let inst = &function[id];
            foldings[id] = match inst.kind {
                Kind::Alloca(_) if block == function.entry() => Folding::Frame,
                Kind::Pure(_) if inst.ty.lanes().is_some() => Folding::Never,
                Kind::Pure(Op::Gep(source)) => {
                    let indices =
                        inst.operands[1..].iter().map(|&index| (function.type_of(index), index.as_int()));
                    let mode = cost.address_in_access(source, indices, module);
                    mode.map_or(Folding::Never, |mode| Folding::Address(id, mode))
                }
                Kind::Pure(Op::Int(IntOp::ICmp(_))) => Folding::Compare,
                Kind::Pure(Op::Int(IntOp::Trunc | IntOp::Freeze)) => Folding::Alias,
                _ => Folding::Never,
            };
        }
        fold_phis(&mut foldings, function, cfg);
        Self(foldings)
    }

    pub fn of(&self, inst: InstId) -> Folding {
        self.0[inst]
    }
}

/// Finds the PHIs into which only copies of one GEP with a constant offset flow, also through other PHIs.
///
/// Each PHI first takes the GEP of any operand that has one. Those with an operand that disagrees then lose it,
/// and so in turn do the PHIs that use them.
fn fold_phis(foldings: &mut SecondaryMap<InstId, Folding>, function: &Function, cfg: &Cfg) {
    let address_of =
        |foldings: &SecondaryMap<InstId, Folding>, value: &Value| match foldings[value.as_inst()?] {
            Folding::Address(gep, _) => Some(gep),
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
                foldings[phi] = foldings[gep];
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
