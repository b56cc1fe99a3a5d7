//! Writes the placed terms into a copy of the function, keeping all it can of each instruction.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::placement::{Instance, Placement};
use super::slots::{Slot, Slots};
use super::terms::{Term, TermId, Terms};
use crate::cost::Environment;
use crate::egraph::Head;
use crate::ir::{
    Access, BlockId, Constant, Function, Inst, InstId, Kind, Motion, Op, POISONING_METADATA, Pure, Type,
    Value, filled_map, salvage,
};
use crate::lower::{Role, Root, Saturated};

struct Rebuilder<'a> {
    terms: &'a Terms,
    slots: &'a Slots<'a>,
    placement: &'a Placement,
    saturated: &'a Saturated,
    env: Environment<'a>,
    old: &'a Function,
    new: Function,
    /// The value of each instance of a term; of a leaf, its one value.
    values: SecondaryMap<TermId, SmallVec<[Value; 1]>>,
    /// What stands just before each instruction of the input, or in its place.
    inserted: SecondaryMap<InstId, SmallVec<[InstId; 2]>>,
    /// The loads, calls, allocas and PHIs that stay.
    kept: EntitySet<InstId>,
    /// The stores that go.
    dropped: EntitySet<InstId>,
}

pub fn rebuild(
    terms: &Terms,
    slots: &Slots<'_>,
    placement: &Placement,
    saturated: &Saturated,
    env: Environment<'_>,
) -> Function {
    let old = slots.function;
    let mut rebuilder = Rebuilder {
        terms,
        slots,
        placement,
        saturated,
        env,
        old,
        new: old.clone(),
        values: filled_map(terms.terms.len(), SmallVec::new()),
        inserted: filled_map(old.insts.len(), SmallVec::new()),
        dropped: EntitySet::new(),
        kept: EntitySet::with_capacity(old.insts.len()),
    };
    terms.terms.iter().for_each(|(id, term)| rebuilder.define(id, term));
    terms.terms.iter().for_each(|(id, term)| rebuilder.connect_phi(id, term));
    terms.roots.iter().for_each(|&(root, term)| rebuilder.connect_root(root, term));
    old.layout.iter().for_each(|&block| rebuilder.fill_block(block));
    rebuilder.new
}

impl Rebuilder<'_> {
    fn value(&self, term: TermId, slot: Slot) -> Value {
        match self.values[term][..] {
            [only] => only,
            ref several => several[self.placement.nearest(term, slot)],
        }
    }

    fn define(&mut self, id: TermId, term: &Term) {
        self.values[id] = match term.head {
            Head::Constant(constant) | Head::Undef(constant, _) => smallvec![constant.into()],
            Head::Argument(index) => smallvec![Value::Argument(index)],
            Head::Fixed(inst) | Head::Stripped(inst) => smallvec![self.keep(inst, term)],
            Head::Load { at, align_log2, is_alike } => {
                smallvec![self.add_load(term, at, 1 << align_log2, is_alike)]
            }
            Head::Phi(phi) => {
                let phi = &self.saturated.graph.phis[phi];
                // Metadata such as `!fpmath` is about the values of the original, which a twin does not have.
                let original = &self.old[phi.inst];
                let metadata = original.attachment("dbg").into_iter().collect();
                let twin = phi
                    .is_twin
                    .then(|| self.add_inst(Inst { ty: term.ty, metadata, ..original.clone() }, phi.inst));
                self.kept.extend((!phi.is_twin).then_some(phi.inst));
                smallvec![twin.unwrap_or(phi.inst).into()]
            }
            Head::Pure(op) => {
                self.placement.0[id].iter().map(|&instance| self.compute(id, op, instance).into()).collect()
            }
            _ => SmallVec::new(),
        };
    }

    fn keep(&mut self, inst: InstId, term: &Term) -> Value {
        for (index, &arg) in term.args.iter().enumerate() {
            self.new[inst].operands[index] = self.value(arg, self.slots.of(inst));
        }
        if matches!(term.head, Head::Stripped(_)) {
            self.new[inst]
                .metadata
                .retain(|attachment| !POISONING_METADATA.contains(&attachment.kind.as_str()));
        }
        self.kept.insert(inst);
        inst.into()
    }

    fn add_load(&mut self, term: &Term, at: InstId, align: u64, is_alike: bool) -> Value {
        let (address, old) = (self.value(term.args[0], self.slots.of(at)), &self.old[at]);
        let load = Inst::new(
            Kind::Load(Access { volatile: false, atomic: None, align: Some(align) }),
            term.ty,
            [address],
        );
        let metadata = if is_alike {
            old.metadata_at_any_type().copied().collect()
        } else {
            old.attachment("dbg").into_iter().collect()
        };
        self.add_inst(Inst { name: old.name, metadata, ..load }, at).into()
    }

    /// Gives a store the value that was chosen for it, or drops it if memory is to stay as it was before.
    fn connect_store(&mut self, store: InstId, term: &Term) {
        if term.head != Head::Store(store) {
            self.dropped.insert(store);
            return;
        }
        let value = self.value(term.args[0], self.slots.of(store));
        let is_retyped = self.new.type_of(value) != self.old.type_of(self.old[store].operands[0]);
        self.new[store].operands[0] = value;
        if is_retyped {
            // Only the store of a pointer may say what it captures.
            self.new[store].set_attachment("captures", None);
        }
        // An alignment that is not stated is that of the type.
        if let (Kind::Store(access), true) = (&mut self.new[store].kind, is_retyped) {
            access.align = Some(self.saturated.graph.accesses[&store].1);
        }
    }

    fn add_inst(&mut self, inst: Inst, before: InstId) -> InstId {
        let id = self.new.insts.push(inst);
        self.inserted[before].push(id);
        id
    }

    fn compute(&mut self, id: TermId, mut op: Op, Instance { slot, replaces }: Instance) -> InstId {
        let (term, place) = (&self.terms.terms[id], self.slots.inst(slot));
        let mut operands: SmallVec<[Value; 3]> = term.args.iter().map(|&arg| self.value(arg, slot)).collect();
        let before = replaces.map(|inst| &self.old[inst]);
        let was = before.and_then(Inst::as_pure);
        if let Some((was, commuted)) = was.as_ref().zip(op.commuted())
            && was.op == commuted
            && (was.op != op || is_crossed(was.operands, &operands))
        {
            op = was.op;
            operands.swap(0, 1);
        }
        let is_same =
            was.as_ref().is_some_and(|was| was.op == op && self.have_same_types(was.operands, term))
                && !self.terms.origins[id].is_new
                && !before.is_some_and(Inst::promises_more);
        let flags = match was {
            Some(was) if is_same && was.flags == term.flags => term.flags,
            _ => term.flags.readable_by(self.env.llvm_version, op),
        };
        let mut inst = match before.filter(|before| {
            is_same && (before.call().is_none() || before.as_pure().is_some_and(|was| was.flags == flags))
        }) {
            Some(before) => {
                let mut inst = before.clone();
                inst.operands[..operands.len()].copy_from_slice(&operands);
                inst.flags = if before.call().is_none() { flags } else { before.flags };
                inst
            }
            None => Inst {
                name: before.and_then(|before| before.name),
                metadata: before
                    .and_then(|before| before.attachment("dbg"))
                    .or_else(|| self.old[place].attachment("dbg"))
                    .into_iter()
                    .collect(),
                ..Inst::from_pure(
                    Pure { op, flags, operands: &operands },
                    term.ty,
                    &term.args.iter().map(|&arg| self.terms.terms[arg].ty).collect::<SmallVec<[_; 3]>>(),
                )
            },
        };
        if let Some(before) = before {
            inst.take_weights_from(before, self.env.module);
        }
        if replaces.is_some_and(|old| self.slots.block(self.slots.of(old)) != self.slots.block(slot)) {
            self.old.note_motion(&mut inst, Motion::Hoisted);
        }
        if replaces == Some(place) {
            self.new[place] = inst;
            self.inserted[place].push(place);
            place
        } else {
            self.add_inst(inst, place)
        }
    }

    fn have_same_types(&self, old: &[Value], term: &Term) -> bool {
        old.iter()
            .map(|&value| self.old.type_of(value))
            .eq(term.args.iter().map(|&arg| self.terms.terms[arg].ty))
    }

    fn connect_phi(&mut self, id: TermId, term: &Term) {
        let (Head::Phi(_), [Value::Inst(phi)]) = (term.head, &self.values[id][..]) else { return };
        let phi = *phi;
        // Several edges from one block must carry one value.
        let mut by_block = FxHashMap::<BlockId, Value>::default();
        for (index, &arg) in term.args.iter().enumerate() {
            let from = self.new[phi].blocks[index];
            let value = match self.slots.flow.cfg.is_reachable(from) {
                true => self.value(arg, self.slots.end(from)),
                false => Constant::poison(term.ty).into(),
            };
            self.new[phi].operands[index] = *by_block.entry(from).or_insert(value);
        }
    }

    fn connect_root(&mut self, Root { inst, operand, .. }: Root, id: TermId) {
        let term = &self.terms.terms[id];
        let value = match term.head {
            Head::Store(_) | Head::Memory(_) => return self.connect_store(inst, term),
            Head::Switch(cases) => {
                let cases = self.saturated.graph.switch_cases[cases as usize].iter();
                self.new[inst].operands[1..]
                    .iter_mut()
                    .zip(cases)
                    .for_each(|(old, &case)| *old = Constant::scalar(case).into());
                term.args[0]
            }
            Head::Branch { is_inverted } => {
                self.new[inst].blocks.rotate_left(is_inverted.into());
                term.args[0]
            }
            _ => id,
        };
        self.new[inst].operands[operand] = self.value(value, self.slots.of(inst));
        if term.ty.address_space() != self.old.type_of(self.old[inst].operands[operand]).address_space() {
            self.retype_argument(inst, operand);
        }
    }

    /// A copy that now reads another address space calls another overload, where null may be valid.
    fn retype_argument(&mut self, inst: InstId, index: usize) {
        let types: Vec<Type> =
            self.new[inst].arguments().iter().map(|&argument| self.new.type_of(argument)).collect();
        self.new[inst].name_overload(&types);
        if let Kind::Call(call) = &mut self.new[inst].kind {
            let attributes = &mut call.arguments[index].attributes;
            *attributes = attributes.iter().filter(|attribute| attribute.name == "align").collect();
        }
    }

    fn fill_block(&mut self, block: BlockId) {
        let is_reachable = self.slots.flow.cfg.is_reachable(block);
        let mut insts = Vec::with_capacity(self.old[block].insts.len());
        let mut following = is_reachable.then(|| self.slots.end(block));
        for &inst in self.old[block].insts.iter().rev() {
            if is_reachable && !self.old[inst].is_debug() {
                following = Some(self.slots.of(inst));
            }
            self.update_mentions(inst, following);
            insts.extend(self.stays(inst).then_some(inst));
            insts.extend(self.inserted[inst].iter().rev());
        }
        insts.reverse();
        self.new[block].insts = insts;
    }

    /// Gives new values to the operands that are no uses: those of debug records, those wrapped as metadata, and
    /// all in a block that cannot be reached, which has no slot.
    fn update_mentions(&mut self, id: InstId, slot: Option<Slot>) {
        let inst = &self.old[id];
        if inst.is_debug() && inst.operands.iter().any(|&operand| self.successor(operand, slot).is_none()) {
            self.new[id] = salvage(inst, self.old, self.env.module, |value| self.successor(value, slot));
            return;
        }
        for (index, &operand) in inst.operands.iter().enumerate() {
            if slot.is_none() || inst.only_mentions(index) {
                let lost = || Constant::poison(self.old.type_of(operand)).into();
                self.new[id].operands[index] = self.successor(operand, slot).unwrap_or_else(lost);
            }
        }
    }

    fn stays(&self, inst: InstId) -> bool {
        match self.saturated.roles[inst] {
            Role::Essential => !self.dropped.contains(inst),
            Role::Value => self.kept.contains(inst),
            Role::Serves(alloca) => self.kept.contains(alloca),
            Role::Idle => false,
        }
    }

    /// What has the value of `old` just before `slot`.
    fn successor(&self, old: Value, slot: Option<Slot>) -> Option<Value> {
        let Some(inst) =
            old.as_inst().filter(|&inst| !self.stays(inst) && !self.inserted[inst].contains(&inst))
        else {
            return Some(old);
        };
        let graph = &self.saturated.graph;
        let leaf = self.saturated.classes[inst].and_then(|class| match graph.node(graph.plain(class)).head {
            Head::Constant(constant) => Some(constant.into()),
            Head::Argument(index) => Some(Value::Argument(index)),
            _ => None,
        });
        let computed = || {
            let (term, slot) = (self.terms.of_inst(inst, self.saturated)?, slot?);
            let is_there =
                |instance: &Instance| instance.slot != slot && self.slots.dominates(instance.slot, slot);
            let is_operation = matches!(self.terms.terms[term].head, Head::Pure(_));
            (!is_operation
                || self.placement.0[term].get(self.placement.nearest(term, slot)).is_some_and(is_there))
            .then(|| self.value(term, slot))
        };
        leaf.or_else(computed)
    }
}

/// Whether two operands are more like the old ones when they are exchanged.
fn is_crossed(old: &[Value], new: &[Value]) -> bool {
    old[0] != new[0] && old[1] != new[1] && (old[0] == new[1] || old[1] == new[0])
}
