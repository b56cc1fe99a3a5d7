//! Replaces each load whose value is known on every way to it, and drops each store of what is known to be there.
//!
//! An alloca whose loads have all gone that way is never read, and goes with its writes. That is its promotion.

use std::cell::OnceCell;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::Edits;
use super::accesses::store_instead_of;
use super::contents::{Content, Key, Purpose, Web};
use super::places::Place;
use crate::cost::{Charge, Environment, Frequencies, item_of};
use crate::ir::{
    AllocaUses, BlockId, Constant, ControlFlow, Derivation, Effects, Function, Inst, InstId, Kind,
    MemoryStates, Module, State, StateBuilder, Usage, Value, filled_map,
};
use crate::rules::Native;

/// The accesses that one look back may pass before its first join.
const MAX_STEPS: usize = 64;
/// Those that the loads of variables may pass beyond that, all together, for each instruction of the function.
const SPARE_STEPS: usize = 16;
/// The PHIs of a block that are searched for one that a load can use.
const MAX_PHIS: usize = 16;

pub(super) struct Reuse<'a> {
    pub function: &'a mut Function,
    pub env: Environment<'a>,
    pub flow: &'a ControlFlow,
    pub states: MemoryStates,
    pub edits: Edits,
    pub homes: SecondaryMap<InstId, Option<BlockId>>,
    pub places: Vec<Place>,
    pub place_numbers: SecondaryMap<InstId, Option<u32>>,
    /// The loads that have had their turn.
    pub visited: EntitySet<InstId>,
    /// What earlier looks back have found at joins.
    pub merged: FxHashMap<Key, Value>,
    /// For each join, the index of its merge in the current look back.
    pub merge_numbers: SecondaryMap<State, u32>,
    /// How many look backs have begun.
    pub look_backs: u32,
    /// For each state, the look back that has passed it last, counted from 1, and the index of its walk.
    pub last_walks: SecondaryMap<State, (u32, u32)>,
    /// The new PHIs, each with the place whose content it is.
    pub phis: Vec<(InstId, Place)>,
    /// The loads and stores of variables.
    of_variables: EntitySet<InstId>,
    spare_steps: usize,
    has_typed_stores: OnceCell<bool>,
}

/// What a call of [`reuse_contents`] has done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    None,
    Done,
    /// An alloca or a copy has gone, which may have been all that read another alloca or kept its address.
    MayGoOn,
}

/// Without `frequencies` it looks back only from the loads of those `allocas` that are [variables](is_variable).
pub(super) fn reuse_contents(
    function: &mut Function,
    env: Environment<'_>,
    (flow, frequencies): (&ControlFlow, Option<&Frequencies>),
    allocas: &[AllocaUses],
    in_force: &impl Fn(Native) -> bool,
) -> Progress {
    let module = env.module;
    let mut builder = StateBuilder::new(function, module, flow);
    let mut variables = builder.add_allocas(allocas.iter());
    variables.retain(|alloca| in_force(Native::PrivateAllocas) && is_variable(alloca, function, module));
    if frequencies.is_some() {
        // A pointer PHI leads to other places on each edge, whether or not memory differs there.
        let has_pointer_phi =
            |&to: &BlockId| function.phis(to).any(|phi| function[phi].ty.address_space().is_some());
        let is_landmark = |inst: &Inst| match inst.kind {
            Kind::Br | Kind::Switch => inst.blocks.len() <= 2 && inst.blocks.iter().any(has_pointer_phi),
            _ => matches!(inst.kind, Kind::Load(_)),
        };
        builder.add_shared(|inst| Effects::of(&function[inst], module), is_landmark);
    }
    let (is_crowded, mut of_variables) = (builder.is_crowded, EntitySet::new());
    of_variables.extend(variables.iter().flat_map(|alloca| &alloca.uses).map(|used| used.inst));
    let mut reuse = Reuse {
        env,
        flow,
        states: builder.states,
        edits: Edits::default(),
        homes: function.inst_blocks(),
        places: Vec::new(),
        place_numbers: filled_map(function.insts.len(), None),
        visited: EntitySet::with_capacity(function.insts.len()),
        merged: FxHashMap::default(),
        merge_numbers: SecondaryMap::new(),
        look_backs: 0,
        last_walks: SecondaryMap::new(),
        phis: Vec::new(),
        of_variables,
        spare_steps: if variables.is_empty() { 0 } else { SPARE_STEPS * function.code().count() },
        has_typed_stores: OnceCell::new(),
        function,
    };
    let (reuses_loads, drops_stores) = (in_force(Native::LoadReuse), in_force(Native::DeadStores));
    let mut has_new_stores = false;
    for &block in &flow.cfg.order {
        for index in 0..reuse.function[block].insts.len() {
            let id = reuse.function[block].insts[index];
            if reuse.states.found_by(id).is_none() {
                continue;
            }
            let (inst, is_of_variable) = (&reuse.function[id], reuse.of_variables.contains(id));
            match inst.kind {
                Kind::Load(_) if is_of_variable => _ = reuse.replace_load(id, None),
                _ if is_of_variable || frequencies.is_none() => {}
                Kind::Load(access) if access.is_plain() && reuses_loads => {
                    _ = reuse.replace_load(id, frequencies)
                }
                Kind::Store(access) if access.is_plain() && drops_stores => _ = reuse.drop_store(id, block),
                Kind::Call(_) if drops_stores => has_new_stores |= reuse.store_copied_value(id).is_some(),
                _ => {}
            }
        }
    }
    let has_dropped = reuse.simplify_allocas(allocas, in_force);
    let is_changed = reuse.edits.apply(reuse.function, module) || has_new_stores;
    // Another turn would give the allocas that did not fit a new budget.
    if has_new_stores || (has_dropped && !is_crowded) {
        Progress::MayGoOn
    } else if is_changed {
        Progress::Done
    } else {
        Progress::None
    }
}

/// Whether an alloca is only loaded and given values at constant offsets. All its loads are then likely to go,
/// and with them its stores and its room in the frame. So its PHIs are not priced.
pub(super) fn is_variable(alloca: &AllocaUses, function: &Function, module: &Module) -> bool {
    alloca.uses.iter().all(|used| {
        let inst = &function[used.inst];
        let is_at_constant_offset = || {
            let location = function.locate(inst.operands[used.operand], None, module);
            used.pointer == Derivation::Offset && location.base == location.object
        };
        let is_simple = match used.usage {
            Usage::Read => inst.call().is_none(),
            Usage::Write => inst.call().is_none() || inst.operands[1].as_constant().is_some(),
            usage => usage == Usage::Mark,
        };
        is_simple && (used.pointer == Derivation::Start || is_at_constant_offset())
    })
}

impl Reuse<'_> {
    /// What stands for `value` by now.
    pub(super) fn current(&self, value: Value) -> Value {
        self.edits.replacements.get(value).unwrap_or(value)
    }

    /// Without `frequencies` it is the load of a variable.
    fn replace_load(&mut self, id: InstId, frequencies: Option<&Frequencies>) -> Option<()> {
        self.visited.insert(id);
        let (number, ty) = (self.place_of(id)?, self.function[id].ty);
        // The loads of a variable share their PHIs, whatever their tags.
        let (spare, tag) = match frequencies {
            None => (self.spare_steps, None),
            Some(_) => (0, self.function[id].attachment("tbaa")),
        };
        let (place, mut web) = (self.places[number], Web::new(id, ty, Purpose::Load, MAX_STEPS + spare));
        web.tag = tag;
        let mut content = self.look_back(&mut web, &place);
        self.spare_steps -= spare.saturating_sub(web.fuel);
        if content.is_none() && web.has_passed_a_witness {
            web = Web::new(id, ty, Purpose::LoadByAnyWitness, MAX_STEPS);
            web.tag = tag;
            content = self.look_back(&mut web, &place);
        }
        let content = content?;
        let value = match frequencies {
            Some(_) if let Some(phi) = self.existing_phi(&mut web, content) => phi,
            Some(frequencies) if !self.pays(id, &web, frequencies) => return None,
            _ => self.add_phis(id, &mut web, content),
        };
        self.edits.replacements.insert(id, value);
        Some(())
    }

    fn existing_phi(&self, web: &mut Web, content: Content) -> Option<Value> {
        let Content::Merge(index) = content else { return None };
        let (block, ty) = (web.merges[index].block, web.merges[index].key.3);
        let phis = self.function.phis(block).take(MAX_PHIS).filter(|&phi| self.function[phi].ty == ty);
        phis.map(Value::Inst).find(|&phi| self.is_value(web, content, phi, block))
    }

    /// Whether the load costs at least as much as its PHIs, and as holding its value across the joins.
    /// Where registers are short, that makes a value be stored and loaded again.
    fn pays(&self, load: InstId, web: &Web, frequencies: &Frequencies) -> bool {
        let (Environment { cost, module, usage, .. }, Some(home)) = (self.env, self.homes[load]) else {
            return false;
        };
        if web.merges.is_empty() {
            return true;
        }
        let price = |inst: &Inst| cost.price(&item_of(inst, self.function, module), module) as f64;
        let runs = |block| f64::from(frequencies.of(block));
        let phis = price(&Inst::phi(self.function[load].ty, []))
            * web.phis().map(|(_, phi)| runs(phi.block)).sum::<f64>();
        let blocks = web.merges.iter().map(|merge| merge.block).chain([home]);
        let excess = usage.map_or(0.0, |usage| blocks.map(|block| usage.excess(block)).fold(0.0, f64::max));
        let holding =
            cost.amount(Charge::LiveAcrossBlocks) as f64 + 2.0 * excess * cost.amount(Charge::Spill) as f64;
        phis + holding * runs(home) <= price(&self.function[load]) * runs(home)
    }

    /// Makes the PHIs of `web`, and gives the value of `content`.
    fn add_phis(&mut self, load: InstId, web: &mut Web, content: Content) -> Value {
        let (ty, mut phis) = (self.function[load].ty, vec![None; web.merges.len()]);
        for (index, merge) in web.phis() {
            let variable = merge.place.object.pointer.as_inst().filter(|_| self.of_variables.contains(load));
            let name = self.function[variable.unwrap_or(load)].name;
            let phi = self.function.insts.push(Inst { name, ..Inst::phi(ty, []) });
            self.edits.inserted.push((self.function[merge.block].insts[0], phi));
            self.phis.push((phi, merge.place));
            (self.homes[phi], phis[index]) = (Some(merge.block), Some(phi));
        }
        let value_of = |web: &mut Web, content| match web.resolve(content) {
            Content::Value(value) => value,
            Content::Merge(index) => Value::Inst(phis[index].expect("a merge that is left has a PHI")),
        };
        for (index, &phi) in phis.iter().enumerate() {
            self.merged.insert(web.merges[index].key, value_of(web, Content::Merge(index)));
            let Some(phi) = phi else { continue };
            let (cfg, mut incoming) =
                (&self.flow.cfg, std::mem::take(&mut web.merges[index].incoming).into_iter());
            // Two edges from one block bring the same state, and so the same value, as a PHI demands.
            for &from in cfg.predecessors(web.merges[index].block) {
                let edge = if cfg.is_reachable(from) { incoming.next() } else { None };
                let value =
                    edge.map_or_else(|| Constant::poison(ty).into(), |(_, content)| value_of(web, content));
                self.function[phi].operands.push(value);
                self.function[phi].blocks.push(from);
            }
        }
        value_of(web, content)
    }

    fn drop_store(&mut self, id: InstId, block: BlockId) -> Option<()> {
        let (number, value) = (self.place_of(id)?, self.current(self.function[id].operands[0]));
        let (place, mut web) =
            (self.places[number], Web::new(id, self.function.type_of(value), Purpose::Store, MAX_STEPS));
        let content = self.look_back(&mut web, &place)?;
        let (function, own) = (&*self.function, &self.function[id]);
        let is_load = |inst: &Inst| matches!(inst.kind, Kind::Load(_));
        // Writing a loaded value back gives the memory the type in its `!tbaa`, or takes away the one that another
        // store has given it. So that changes nothing only if the load shows the same type, or no store gives any.
        let keeps_type = |load: &Inst| match own.attachment("tbaa") {
            None => !*self.has_typed_stores.get_or_init(|| {
                function
                    .code()
                    .any(|(_, inst)| !is_load(&function[inst]) && function[inst].attachment("tbaa").is_some())
            }),
            tag => load.attachment("tbaa") == tag,
        };
        let can_stand_in = |&witness: &InstId| {
            let witness = &function[witness];
            own.agrees_in_the_unknown(witness) && (!is_load(witness) || keeps_type(witness))
        };
        if !self.is_value(&mut web, content, value, block) || !web.witnesses.iter().all(can_stand_in) {
            return None;
        }
        let own = own.clone();
        for witness in web.witnesses {
            if !is_load(&self.function[witness]) {
                self.function[witness].stand_in_for(&own);
            }
        }
        self.edits.idle.insert(id);
        Some(())
    }

    /// A copy of a value that was just stored becomes a store of it. A loaded value would not do: it is all poison if
    /// one of its bytes is.
    fn store_copied_value(&mut self, id: InstId) -> Option<()> {
        let transfer = self.function[id].plain_transfer().filter(|_| !self.env.module.typed_pointers)?;
        let place = self.locate(transfer.source?.into(), Some(transfer.length?));
        let mut web = Web::new(id, self.function[id].ty, Purpose::Copy, MAX_STEPS);
        let Content::Value(value) = self.look_back(&mut web, &place)? else { return None };
        self.function[id] = store_instead_of(&self.function[id], value, self.env.module);
        Some(())
    }
}
