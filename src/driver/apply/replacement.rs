//! Makes the instructions of a replacement, and finds their places.

use cranelift_entity::SecondaryMap;
use egg::Id;
use smallvec::SmallVec;

use super::matching::Found;
use super::users::operations;
use super::written::Written;
use super::{Edits, Position};
use crate::egraph;
use crate::ir::{Access, Flags, Indices, Inst, InstId, IntOp, Kind, Op, Pure, Type, Value};
use crate::pairs::asks_about_variables;
use crate::rules::{Operator, Rule, TermId, TermKind};

/// What takes the place of a root. Its instructions are in no block yet.
#[derive(Default)]
pub struct Replacement {
    /// Each new instruction, after the one before which it is to stand.
    pub added: Vec<(InstId, InstId)>,
    /// None if the root is a store.
    pub result: Option<Value>,
    /// The stores that go.
    pub dropped: Vec<InstId>,
    /// The state of memory after it, if the root is a store.
    pub memory: Option<Id>,
}

pub struct Builder<'b, 'a> {
    written: &'b mut Written<'a>,
    edits: &'b Edits,
    rule: &'b Rule,
    found: &'b Found,
    root: InstId,
    /// What a new load finds at the root.
    memory: Id,
    values: SecondaryMap<TermId, Option<Value>>,
    replacement: Replacement,
}

impl<'b, 'a> Builder<'b, 'a> {
    /// None if the output cannot have some operation, or a new load or store has no place.
    pub fn build(
        written: &'b mut Written<'a>,
        edits: &'b Edits,
        rule: &'b Rule,
        found: &'b Found,
    ) -> Option<Replacement> {
        let (root, values, replacement) =
            (found.inst(rule.pattern)?, found.values.clone(), Replacement::default());
        let memory = rule.memory_below_stores().map_or(written.memory, |base| found.nodes[base]);
        let mut this = Self { written, edits, rule, found, root, memory, values, replacement };
        // A load may stand before the root, and then all that it needs has to.
        for id in operations(rule, rule.replacement) {
            if rule.terms[id].operator() == Some(Operator::Load) {
                this.value(id, root)?;
            }
        }
        match rule.memory_below_stores() {
            Some(base) => this.replace_stores(base)?,
            None => this.replacement.result = Some(this.value(rule.replacement, root)?),
        }
        Some(this.replacement)
    }

    fn value(&mut self, id: TermId, place: InstId) -> Option<Value> {
        if self.values[id].is_none() {
            let inst = match self.rule.terms[id].operator()? {
                Operator::Load => self.load(id)?,
                _ => self.operation(id, place)?,
            };
            self.values[id] = Some(inst.into());
        }
        self.values[id]
    }

    /// The new instruction has the debug location of the root.
    fn add(&mut self, mut inst: Inst, place: InstId, memory: Id) -> InstId {
        inst.metadata.extend(self.written.function[self.root].attachment("dbg"));
        let id = self.written.function.to_mut().insts.push(inst);
        self.written.changed.insert(id);
        self.written.add(id, memory);
        self.replacement.added.push((place, id));
        id
    }

    fn add_pure(&mut self, pure: Pure<'_>, ty: Type, place: InstId) -> Option<InstId> {
        let version = self.written.context.llvm_version;
        if pure.op.since_llvm() > version {
            return None;
        }
        let types =
            Vec::from_iter(pure.operands.iter().map(|&operand| self.written.function.type_of(operand)));
        let flags = pure.flags.without_implied().readable_by(version, pure.op);
        Some(self.add(Inst::from_pure(Pure { flags, ..pure }, ty, &types), place, self.memory))
    }

    fn operation(&mut self, id: TermId, place: InstId) -> Option<InstId> {
        let TermKind::Operation { mut flags, shares_flags, .. } = self.rule.terms[id].kind else {
            return None;
        };
        let (ty, (op, terms)) = (self.found.types[id]?, self.found.operation(self.rule, id)?);
        let operands: &SmallVec<[_; 3]> =
            &terms.iter().map(|&term| self.value(term, place)).collect::<Option<_>>()?;
        if shares_flags {
            flags |= self.found.shared_flags;
        }
        if matches!(op, Op::Float(_) | Op::FCmp(_)) {
            flags |= self.permissions();
        }
        if id == self.rule.replacement && ty.float_kind().is_some() {
            flags |= op.flags_about_result(self.written.function[self.root].flags);
        }
        match op {
            Op::Int(IntOp::AnyExt) => {
                self.add_pure(Pure { op: Op::Int(IntOp::ZExt), flags, operands }, ty, place)
            }
            Op::Int(IntOp::Overflows(arithmetic)) => {
                let pair_type = self.written.function.type_of(operands[0]).with_overflow();
                let pair = self.add_pure(
                    Pure { op: Op::WithOverflow(arithmetic), flags, operands },
                    pair_type,
                    place,
                )?;
                let field = Op::ExtractValue(Indices::new(vec![1]));
                self.add_pure(Pure { op: field, flags, operands: &[pair.into()] }, ty, place)
            }
            _ => self.add_pure(Pure { op, flags, operands }, ty, place),
        }
    }

    /// The flags such as `reassoc` that all the matched arithmetic has.
    fn permissions(&self) -> Flags {
        let arithmetic = arithmetic(self.rule).into_iter().filter_map(|id| self.found.inst(id));
        let flags = arithmetic.map(|inst| self.written.function[inst].flags);
        flags.reduce(Flags::intersection).unwrap_or_default() & Flags::REWRITES
    }

    /// The loads and stores that the pattern has matched.
    fn accesses(&self) -> impl Iterator<Item = egraph::Access> {
        let (graph, matched) = (&self.written.graph, operations(self.rule, self.rule.pattern));
        matched.into_iter().filter_map(|id| graph.access(graph.node(self.found.nodes[id])))
    }

    /// A plain access at `address`, as aligned as the matched ones show.
    fn access_at(&mut self, address: Value) -> Access {
        let address = self.written.node_of(address);
        let (graph, function, module) =
            (&self.written.graph, &*self.written.function, self.written.context.module);
        let alignments = self.accesses().map(|known| graph.alignment_near(address, &known, function, module));
        Access { volatile: false, atomic: None, align: alignments.max() }
    }

    /// It stands at the root if memory is there as the rule says, and else at the last access of the pattern.
    fn load(&mut self, id: TermId) -> Option<InstId> {
        let access = self.rule.access(id)?;
        let (memory, mut place) = (self.found.nodes[access.memory], self.root);
        if memory != self.memory {
            let last = self.accesses().max_by_key(|access| -> Position { self.edits.position(access.at) })?;
            // A guard may rest on a branch that lies between that access and the root.
            if last.memory != memory || !self.rule.loads_at_last_access(id) || asks_about_variables(self.rule)
            {
                return None;
            }
            place = last.at;
        }
        let address = self.value(access.address, place)?;
        let load = Inst::new(Kind::Load(self.access_at(address)), self.found.types[id]?, [address]);
        self.written.observed.insert(memory);
        Some(self.add(load, place, memory))
    }

    /// Drops the stores from the root down to the memory `base`, and puts the new store, if there is one, at the root.
    fn replace_stores(&mut self, base: TermId) -> Option<()> {
        let mut id = self.rule.pattern;
        while id != base {
            if self.written.observed.contains(&self.found.nodes[id]) {
                return None;
            }
            self.replacement.dropped.push(self.found.inst(id)?);
            id = self.rule.access(id)?.memory;
        }
        self.replacement.memory = Some(self.memory);
        if let (false, &[value, address, _]) =
            (self.rule.replacement == base, self.rule.terms[self.rule.replacement].operands())
        {
            let operands = [self.value(value, self.root)?, self.value(address, self.root)?];
            let store = Inst::new(Kind::Store(self.access_at(operands[1])), Type::void(), operands);
            let store = self.add(store, self.root, self.memory);
            if !self.writes_no_other_byte(store)? {
                return None;
            }
            self.replacement.memory = Some(self.written.node_of(store.into()));
        }
        Some(())
    }

    /// Another thread may own the bytes beside those that the dropped stores write.
    fn writes_no_other_byte(&mut self, store: InstId) -> Option<bool> {
        let written = &mut *self.written;
        let mut bytes = |store: InstId| {
            let (value, address) = (written.function[store].operands[0], written.function[store].operands[1]);
            let (address, module) = (written.node_of(address), written.context.module);
            let size = i64::try_from(module.store_size_of(written.function.type_of(value))?).ok()?;
            let location = written.graph.locate(address, None, &written.function, module);
            Some((location.base, location.offset..location.offset.checked_add(size)?))
        };
        let old: Vec<_> =
            self.replacement.dropped.iter().map(|&store| bytes(store)).collect::<Option<_>>()?;
        let (base, mut new) = bytes(store)?;
        Some(new.all(|byte| old.iter().any(|(own, range)| *own == base && range.contains(&byte))))
    }
}

/// The operations of the pattern from which new operations on floats inherit flags such as `reassoc`.
pub fn arithmetic(rule: &Rule) -> Vec<TermId> {
    let mut all = operations(rule, rule.pattern);
    all.retain(|&id| rule.terms[id].op().is_some_and(|op| op.is_float_math() && !op.is_cast()));
    all
}
