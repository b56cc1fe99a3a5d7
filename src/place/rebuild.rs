//! Turns the placed terms into a patch, keeping all it can of each instruction.

use cranelift_entity::{EntityRef as _, SecondaryMap};
use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Patch;
use super::placement::{Instance, Placement};
use super::slots::{Slot, Slots};
use super::terms::{Term, TermId, Terms};
use crate::cost::Environment;
use crate::egraph::Head;
use crate::ir::{
    Access, BlockId, Call, Constant, Function, Inst, InstId, Kind, Motion, Op, POISONING_METADATA, Pure,
    Type, Value, filled_map, salvage,
};
use crate::lower::{Role, Root, Saturated};

/// What becomes of an instruction of the input.
#[derive(Clone, Copy, Default)]
struct Fate {
    /// Whether a value is still computed in its place.
    is_kept: bool,
    /// Whether that is an operation, which has its turn in [`Rebuilder::sequence`].
    is_listed: bool,
    /// Whether a store goes.
    is_dropped: bool,
    /// The index of its new form among the edits of the patch.
    edit: Option<u32>,
    /// The last of the instructions that stand before it or in its place, as an index into [`Rebuilder::sequence`].
    last: Option<u32>,
}

struct Rebuilder<'a> {
    terms: &'a Terms,
    slots: &'a Slots<'a>,
    placement: &'a Placement,
    saturated: &'a Saturated,
    env: Environment<'a>,
    old: &'a Function,
    patch: Patch,
    fates: SecondaryMap<InstId, Fate>,
    /// The value of each term that is no operation.
    leaves: SecondaryMap<TermId, Option<Value>>,
    /// The instruction of each instance of the placement.
    computed: Vec<InstId>,
    /// The operations and new instructions, each with the one before it at the same instruction of the input.
    sequence: Vec<(InstId, Option<u32>)>,
}

pub fn rebuild(
    terms: &Terms,
    slots: &Slots<'_>,
    placement: &Placement,
    saturated: &Saturated,
    env: Environment<'_>,
) -> Patch {
    let old = slots.function;
    let mut rebuilder = Rebuilder {
        terms,
        slots,
        placement,
        saturated,
        env,
        old,
        patch: Patch::default(),
        fates: filled_map(old.insts.len(), Fate::default()),
        leaves: filled_map(terms.terms.len(), None),
        computed: vec![InstId::new(0); placement.instances.len()],
        sequence: Vec::with_capacity(placement.instances.len()),
    };
    terms.terms.iter().for_each(|(id, term)| rebuilder.define(id, term));
    terms.phis.iter().for_each(|&phi| rebuilder.connect_phi(phi));
    terms.roots.iter().for_each(|&(root, term)| rebuilder.connect_root(root, term));
    let mut buffer = Vec::with_capacity(old.insts.len());
    old.layout.iter().for_each(|&block| rebuilder.fill_block(block, &mut buffer));
    rebuilder.patch
}

impl Rebuilder<'_> {
    fn value(&self, term: TermId, slot: Slot) -> Value {
        self.leaves[term].unwrap_or_else(|| self.computed[self.placement.nearest(term, slot)].into())
    }

    /// An instruction as it will be.
    fn current(&self, id: InstId) -> &Inst {
        match (id.index().checked_sub(self.old.insts.len()), self.fates[id].edit) {
            (Some(added), _) => &self.patch.added[added],
            (None, Some(edit)) => &self.patch.edited[edit as usize].1,
            (None, None) => &self.old[id],
        }
    }

    fn edit(&mut self, id: InstId) -> &mut Inst {
        if let Some(added) = id.index().checked_sub(self.old.insts.len()) {
            return &mut self.patch.added[added];
        }
        let index = *self.fates[id].edit.get_or_insert_with(|| {
            self.patch.edited.push((id, self.old[id].clone()));
            self.patch.edited.len() as u32 - 1
        });
        &mut self.patch.edited[index as usize].1
    }

    fn set_operand(&mut self, id: InstId, index: usize, value: Value) {
        if self.current(id).operands[index] != value {
            self.edit(id).operands[index] = value;
        }
    }

    fn type_of(&self, value: Value) -> Type {
        value.as_inst().map_or_else(|| self.old.type_of(value), |inst| self.current(inst).ty)
    }

    fn define(&mut self, id: TermId, term: &Term) {
        self.leaves[id] = match term.head {
            Head::Constant(constant) | Head::Undef(constant, _) => Some(constant.into()),
            Head::Argument(index) => Some(Value::Argument(index)),
            Head::Fixed(inst) | Head::Stripped(inst) => Some(self.keep(inst, id)),
            Head::Load { at, align_log2, is_alike } => {
                Some(self.add_load(term, at, 1 << align_log2, is_alike))
            }
            Head::Phi(phi) => {
                let phi = &self.saturated.graph.phis[phi];
                if phi.is_twin {
                    // Metadata such as `!fpmath` is about the values of the original, which a twin does not have.
                    let original = &self.old[phi.inst];
                    let metadata = original.attachment("dbg").into_iter().collect();
                    Some(self.add_inst(Inst { ty: term.ty, metadata, ..original.clone() }, phi.inst).into())
                } else {
                    self.fates[phi.inst].is_kept = true;
                    Some(phi.inst.into())
                }
            }
            Head::Pure(op) => {
                for index in self.placement.ranges[id].clone() {
                    self.computed[index] = self.compute(term, op, self.placement.instances[index]);
                }
                None
            }
            _ => None,
        };
    }

    /// Sets an operand whose class is `class`. Where that is a read of a copy, a new address may lie in the source.
    fn connect(&mut self, inst: InstId, index: usize, class: Id, term: TermId) {
        let value = self.value(term, self.slots.of(inst));
        if self.old[inst].operands[index] != value && self.saturated.graph.node(class).head == Head::Read {
            self.edit(inst).note_other_object();
        }
        self.set_operand(inst, index, value);
    }

    fn keep(&mut self, inst: InstId, id: TermId) -> Value {
        let (term, node) = (&self.terms.terms[id], self.saturated.graph.node(self.terms.nodes[id]));
        for (index, (&class, &arg)) in node.args.iter().zip(&term.args).enumerate() {
            self.connect(inst, index, class, arg);
        }
        if matches!(term.head, Head::Stripped(_)) {
            self.edit(inst)
                .metadata
                .retain(|attachment| !POISONING_METADATA.contains(&attachment.kind.as_str()));
        }
        self.fates[inst].is_kept = true;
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
            self.fates[store].is_dropped = true;
            return;
        }
        let value = self.value(term.args[0], self.slots.of(store));
        self.set_operand(store, 0, value);
        if self.type_of(value) != self.old.type_of(self.old[store].operands[0]) {
            let align = self.saturated.graph.alignment_of(store);
            let retyped = self.edit(store);
            // Only the store of a pointer may say what it captures.
            retyped.set_attachment("captures", None);
            // An alignment that is not stated is that of the type.
            if let Kind::Store(access) = &mut retyped.kind {
                access.align = align;
            }
        }
    }

    fn add_inst(&mut self, inst: Inst, before: InstId) -> InstId {
        let id = InstId::new(self.old.insts.len() + self.patch.added.len());
        self.patch.added.push(inst);
        self.append(id, before);
        id
    }

    /// Has `inst` follow the others that stand before `place`. It may be `place` itself.
    fn append(&mut self, inst: InstId, place: InstId) {
        let earlier = self.fates[place].last.replace(self.sequence.len() as u32);
        self.sequence.push((inst, earlier));
    }

    fn compute(&mut self, term: &Term, op: Op, Instance { slot, replaces }: Instance) -> InstId {
        let place = self.slots.inst(slot);
        let mut operands = SmallVec::<[Value; 4]>::new();
        term.args.iter().for_each(|&arg| operands.push(self.value(arg, slot)));
        let before = replaces.map(|inst| &self.old[inst]);
        let (was, mut now) = (before.and_then(Inst::as_pure), Pure { op, flags: term.flags, operands: &[] });
        if let Some((was, commuted)) = was.as_ref().zip(op.commuted())
            && was.op == commuted
            && (was.op != op || is_crossed(was.operands, &operands))
        {
            now.op = was.op;
            operands.swap(0, 1);
        }
        now.operands = &operands;
        let is_unchanged = was.as_ref() == Some(&now) && !before.is_some_and(Inst::promises_more);
        if !(is_unchanged && replaces == Some(place)) {
            let mut inst = self.spell(now, term.ty, before, &self.old[place]);
            if replaces.is_some_and(|old| self.slots.block(self.slots.of(old)) != self.slots.block(slot)) {
                self.old.note_motion(&mut inst, Motion::Hoisted);
            }
            if replaces != Some(place) {
                return self.add_inst(inst, place);
            }
            self.fates[place].edit = Some(self.patch.edited.len() as u32);
            self.patch.edited.push((place, inst));
        }
        (self.fates[place].is_kept, self.fates[place].is_listed) = (true, true);
        self.append(place, place);
        place
    }

    /// The instruction for an operation that takes over from `before`, or else is new and stands before `next`.
    fn spell(&self, now: Pure<'_>, ty: Type, before: Option<&Inst>, next: &Inst) -> Inst {
        let types: SmallVec<[Type; 3]> = now.operands.iter().map(|&operand| self.type_of(operand)).collect();
        let alike = before.filter(|before| !before.promises_more()).and_then(|before| {
            let was = before.as_pure().filter(|was| was.op == now.op)?;
            let old_types = was.operands.iter().map(|&operand| self.old.type_of(operand));
            old_types.eq(types.iter().copied()).then_some((before, was.flags))
        });
        let flags = match alike {
            Some((_, flags)) if flags == now.flags => flags,
            _ => now.flags.readable_by(self.env.llvm_version, now.op),
        };
        let mut inst = match alike {
            // A call has some of its flags as arguments.
            Some((before, old_flags)) if before.call().is_none() || old_flags == flags => {
                let mut inst = before.clone();
                inst.operands[..now.operands.len()].copy_from_slice(now.operands);
                inst.flags = if before.call().is_none() { flags } else { before.flags };
                inst
            }
            _ => {
                let location =
                    before.and_then(|before| before.attachment("dbg")).or_else(|| next.attachment("dbg"));
                let (name, metadata) =
                    (before.and_then(|before| before.name), location.into_iter().collect());
                Inst { name, metadata, ..Inst::from_pure(Pure { flags, ..now }, ty, &types) }
            }
        };
        if let Some(before) = before {
            inst.take_weights_from(before, self.env.module);
        }
        inst
    }

    fn connect_phi(&mut self, id: TermId) {
        let (term, Some(Value::Inst(phi))) = (&self.terms.terms[id], self.leaves[id]) else { return };
        // Several edges from one block must carry one value, and each `undef` is a term of its own.
        let mut by_block = FxHashMap::<BlockId, Value>::default();
        for (index, &arg) in term.args.iter().enumerate() {
            let from = self.current(phi).blocks[index];
            let mut value = match self.slots.flow.cfg.is_reachable(from) {
                true => self.value(arg, self.slots.end(from)),
                false => Constant::poison(term.ty).into(),
            };
            let has_two_edges = match self.old.successors(from) {
                [_] => false,
                [first, second] => first == second,
                _ => true,
            };
            if has_two_edges {
                value = *by_block.entry(from).or_insert(value);
            }
            self.set_operand(phi, index, value);
        }
    }

    fn connect_root(&mut self, Root { inst, operand, class }: Root, id: TermId) {
        let term = &self.terms.terms[id];
        let value = match term.head {
            Head::Store(_) | Head::Memory(_) => return self.connect_store(inst, term),
            Head::Switch(cases) => {
                for (index, &case) in self.saturated.graph.switch_cases[cases as usize].iter().enumerate() {
                    if self.old[inst].operands[index + 1].as_int() != Some(case) {
                        self.edit(inst).operands[index + 1] = Constant::scalar(case).into();
                    }
                }
                term.args[0]
            }
            Head::Branch { is_inverted } => {
                if is_inverted {
                    self.edit(inst).blocks.reverse();
                }
                term.args[0]
            }
            _ => id,
        };
        self.connect(inst, operand, class, value);
        let was = self.old.type_of(self.old[inst].operands[operand]);
        if term.ty != was && term.ty.address_space() != was.address_space() {
            self.retype_argument(inst, operand);
        }
    }

    /// A copy that now reads another address space calls another overload, where null may be valid.
    fn retype_argument(&mut self, id: InstId, index: usize) {
        let types: Vec<Type> =
            self.current(id).arguments().iter().map(|&argument| self.type_of(argument)).collect();
        let inst = self.edit(id);
        inst.name_overload(&types);
        if let Kind::Call(call) = &mut inst.kind {
            let attributes = &mut call.arguments[index].attributes;
            *attributes = attributes.iter().filter(|attribute| attribute.name == "align").collect();
        }
    }

    /// Lists the instructions of a block, from its end to its start, and notes how that differs from the input.
    fn fill_block(&mut self, block: BlockId, insts: &mut Vec<InstId>) {
        let is_reachable = self.slots.flow.cfg.is_reachable(block);
        let mut following = None;
        insts.clear();
        for &inst in self.old[block].insts.iter().rev() {
            if self.old[inst].is_debug() {
                self.update_mentions(inst, following);
                insts.push(inst);
                continue;
            } else if is_reachable {
                following = Some(self.slots.of(inst));
            }
            let has_mentions = |call: &Call| call.arguments.iter().any(|argument| argument.as_metadata);
            if !is_reachable || self.old[inst].call().is_some_and(has_mentions) {
                self.update_mentions(inst, following);
            }
            let (stays, is_edited) = (self.stays(inst), self.fates[inst].edit.is_some());
            if !stays || is_edited {
                self.patch.leaving.push((block, inst));
            }
            if stays && is_edited {
                self.patch.arriving.push((block, inst));
            }
            if stays && !self.fates[inst].is_listed {
                insts.push(inst);
            }
            let mut next = self.fates[inst].last;
            while let Some((other, earlier)) = next.map(|index| self.sequence[index as usize]) {
                insts.push(other);
                if other != inst {
                    self.patch.arriving.push((block, other));
                }
                next = earlier;
            }
        }
        insts.reverse();
        if *insts != self.old[block].insts {
            self.patch.blocks.push((block, insts.clone()));
        }
    }

    /// Gives new values to the operands that are no uses: those of debug records, those wrapped as metadata, and
    /// all in a block that cannot be reached, which has no slot.
    fn update_mentions(&mut self, id: InstId, slot: Option<Slot>) {
        let inst = &self.old[id];
        if inst.is_debug() && inst.operands.iter().any(|&operand| self.successor(operand, slot).is_none()) {
            let salvaged = salvage(inst, self.old, self.env.module, |value| self.successor(value, slot));
            self.patch.edited.push((id, salvaged));
            return;
        }
        for (index, &operand) in inst.operands.iter().enumerate() {
            if slot.is_none() || inst.only_mentions(index) {
                let lost = || Constant::poison(self.old.type_of(operand)).into();
                self.set_operand(id, index, self.successor(operand, slot).unwrap_or_else(lost));
            }
        }
    }

    fn stays(&self, inst: InstId) -> bool {
        match self.saturated.roles[inst] {
            Role::Essential => !self.fates[inst].is_dropped,
            Role::Value => self.fates[inst].is_kept,
            Role::Serves(alloca) => self.fates[alloca].is_kept,
            Role::Idle => false,
        }
    }

    /// What has the value of `old` just before `slot`.
    fn successor(&self, old: Value, slot: Option<Slot>) -> Option<Value> {
        let Some(inst) = old.as_inst().filter(|&inst| !self.stays(inst)) else { return Some(old) };
        let graph = &self.saturated.graph;
        match graph.node(graph.plain(self.saturated.classes[inst]?)).head {
            Head::Constant(constant) => return Some(constant.into()),
            Head::Argument(index) => return Some(Value::Argument(index)),
            _ => {}
        }
        let (term, slot) = (self.terms.of_inst(inst, self.saturated)?, slot?);
        if self.terms.is_operation(term) {
            let nearest = self.placement.nearest(term, slot);
            let own =
                self.placement.instances.get(nearest).filter(|_| !self.placement.ranges[term].is_empty())?;
            if own.slot == slot || !self.slots.dominates(own.slot, slot) {
                return None;
            }
        }
        Some(self.value(term, slot))
    }
}

/// Whether two operands are more like the old ones when they are exchanged.
fn is_crossed(old: &[Value], new: &[Value]) -> bool {
    old[0] != new[0] && old[1] != new[1] && (old[0] == new[1] || old[1] == new[0])
}
