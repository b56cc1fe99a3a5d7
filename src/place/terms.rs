//! The chosen nodes with the edges between them followed, and equal ones made one.

use cranelift_entity::{PrimaryMap, entity_impl};
use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::egraph::{Head, Table};
use crate::extract::Extraction;
use crate::ir::{Flags, InstId, IntOp, Op, Type};
use crate::lower::{Role, Root, Saturated};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(u32);
entity_impl!(TermId, "term");

#[derive(PartialEq, Eq, Hash)]
pub struct Term {
    pub head: Head,
    pub flags: Flags,
    pub ty: Type,
    pub site: Option<InstId>,
    /// These come before the term, unless they are the incoming values of a PHI.
    pub args: SmallVec<[TermId; 4]>,
}

pub struct Terms {
    pub terms: PrimaryMap<TermId, Term>,
    /// The node that was first chosen for each.
    pub nodes: PrimaryMap<TermId, Id>,
    pub phis: Vec<TermId>,
    /// The roots of the instructions that stay.
    pub roots: Vec<(Root, TermId)>,
    of_class: Table<Progress>,
}

#[derive(Clone, Copy, Default)]
enum Progress {
    #[default]
    Unseen,
    Begun,
    Done(TermId),
}

struct Builder<'a> {
    saturated: &'a Saturated,
    extraction: &'a Extraction,
    built: Terms,
    operations: FxHashMap<Term, TermId>,
    /// The roots that are needed if an alloca is.
    upkeep: FxHashMap<InstId, Vec<Root>>,
    pending_roots: Vec<Root>,
    pending_phis: Vec<(TermId, &'a [Id])>,
    stack: Vec<Id>,
}

impl Terms {
    /// None if what was extracted has a cycle.
    #[inline(never)]
    pub fn new(saturated: &Saturated, extraction: &Extraction) -> Option<Self> {
        let count = extraction.choices.classes.len();
        let mut builder = Builder {
            saturated,
            extraction,
            built: Self {
                terms: PrimaryMap::with_capacity(count),
                nodes: PrimaryMap::with_capacity(count),
                phis: Vec::with_capacity(saturated.graph.phis.len()),
                roots: Vec::with_capacity(saturated.roots.len()),
                of_class: Table::new(saturated.graph.size()),
            },
            operations: FxHashMap::with_capacity_and_hasher(count / 2, Default::default()),
            upkeep: FxHashMap::default(),
            pending_roots: Vec::with_capacity(saturated.roots.len()),
            pending_phis: Vec::new(),
            stack: Vec::with_capacity(count),
        };
        for &root in saturated.roots.iter().rev() {
            match saturated.roles[root.inst] {
                Role::Serves(alloca) => builder.upkeep.entry(alloca).or_default().push(root),
                _ => builder.pending_roots.push(root),
            }
        }
        loop {
            if let Some(root) = builder.pending_roots.pop() {
                let term = builder.build(saturated.graph.resolve(root.class))?;
                builder.built.roots.push((root, term));
            } else if let Some((phi, incoming)) = builder.pending_phis.pop() {
                builder.built.terms[phi].args =
                    incoming.iter().map(|&class| builder.build(class)).collect::<Option<_>>()?;
            } else {
                return Some(builder.built);
            }
        }
    }

    pub fn is_operation(&self, term: TermId) -> bool {
        matches!(self.terms[term].head, Head::Pure(_))
    }

    /// The term that gives the value of an instruction of the input, if that is still computed.
    pub fn of_inst(&self, inst: InstId, saturated: &Saturated) -> Option<TermId> {
        self.of_class(saturated.graph.resolve(saturated.classes[inst]?))
    }

    fn of_class(&self, class: Id) -> Option<TermId> {
        match self.of_class[class] {
            Progress::Done(term) => Some(term),
            _ => None,
        }
    }
}

impl<'a> Builder<'a> {
    fn build(&mut self, root: Id) -> Option<TermId> {
        let choices = &self.extraction.choices;
        self.stack.push(root);
        while let Some(&class) = self.stack.last() {
            if self.built.of_class(class).is_some() {
                self.stack.pop();
                continue;
            }
            let choice = self.extraction.choice(class)?;
            let (waiting, mut args) = (self.stack.len(), SmallVec::new());
            self.built.of_class[class] = Progress::Begun;
            for &operand in choices.operands(choice).iter().rev() {
                match self.built.of_class[operand] {
                    Progress::Unseen => self.stack.push(operand),
                    Progress::Begun => return None,
                    Progress::Done(term) => args.push(term),
                }
            }
            if self.stack.len() == waiting {
                args.reverse();
                let term = match choices[choice].node {
                    Some(node) => self.add(node, args, choices.children(choice)),
                    None => args[0],
                };
                self.built.of_class[class] = Progress::Done(term);
                self.stack.pop();
            }
        }
        self.built.of_class(root)
    }

    fn add(&mut self, chosen: Id, args: SmallVec<[TermId; 4]>, children: &'a [Id]) -> TermId {
        let node = self.saturated.graph.node(chosen);
        let mut term = Term { head: node.head, flags: node.flags, ty: node.ty, site: node.site, args };
        let id = self.built.terms.next_key();
        match node.head {
            Head::Pure(_) => {
                self.normalize(&mut term);
                let copy = Term { args: SmallVec::from_slice(&term.args), ..term };
                let first = *self.operations.entry(copy).or_insert(id);
                if first != id {
                    return first;
                }
            }
            Head::Phi(_) => {
                self.built.phis.push(id);
                self.pending_phis.push((id, children));
            }
            Head::Fixed(inst) if !self.upkeep.is_empty() => {
                self.pending_roots.extend(self.upkeep.remove(&inst).into_iter().flatten())
            }
            _ => {}
        }
        self.built.nodes.push(chosen);
        self.built.terms.push(term)
    }

    fn normalize(&self, term: &mut Term) {
        let Head::Pure(op) = term.head else { return };
        let order =
            |arg: TermId| (matches!(self.built.terms[arg].head, Head::Constant(_) | Head::Undef(..)), arg);
        if op == Op::Int(IntOp::AnyExt) {
            term.head = Head::Pure(Op::Int(IntOp::ZExt));
        } else if let Some(commuted) = op.commuted().filter(|_| order(term.args[0]) > order(term.args[1])) {
            term.head = Head::Pure(commuted);
            term.args.swap(0, 1);
        }
    }
}
