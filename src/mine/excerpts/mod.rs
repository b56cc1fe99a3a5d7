//! What an integer [expression](super::expression) cannot hold: floats, compares of pointers, and the conditions of the
//! branches above it.
//!
//! An excerpt is small, and its [`search`] is short: it looks for one value or one new operation that can stand for the
//! root. Its rule has the constants of the excerpt. A fold of [`integers`] becomes one too, to be written as IR.

mod harvest;
mod integers;
mod search;

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::harvest::gather;
pub use self::search::{Find, find};
use super::constants::{Generalizer, spell_draft};
use super::expression::full_name;
use super::pair::OtherUsers;
use crate::export::Sketch;
use crate::generalize::{Draft, Terms, Types};
use crate::ir::{Bits, Constant, Flags, Function, Inst, InstId, IntOp, Module, Op, Pure, Type, Value};

/// It prints as one line of JSON, which is the same for two that differ only in their names.
#[derive(Clone, Deserialize, Serialize)]
pub struct Excerpt {
    /// Operands come before their users.
    nodes: Vec<Node>,
    root: usize,
    /// Compares that are true at the root.
    conditions: Vec<usize>,
    /// What may stand for the root. It is the root until the search has found something.
    result: usize,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
struct Node {
    ty: Type,
    kind: Kind,
}

#[derive(Clone, PartialEq, Deserialize, Serialize)]
enum Kind {
    Variable {
        is_noundef: bool,
        /// The attribute that bounds it. Only that of an integer fold has one.
        #[serde(skip)]
        range: Option<String>,
    },
    /// Its bits. The only constant pointer is null.
    Constant(u128),
    Operation {
        op: Op,
        flags: Flags,
        operands: Vec<usize>,
        is_shared: bool,
    },
}

/// The bits of a scalar that an excerpt may have.
fn width(ty: Type) -> Option<u32> {
    let width = if ty == Type::pointer(0) { Some(u64::BITS) } else { ty.lane_width() };
    width.filter(|&width| width <= u64::BITS && ty.lanes().is_none())
}

impl Node {
    fn operands(&self) -> &[usize] {
        if let Kind::Operation { operands, .. } = &self.kind { operands } else { &[] }
    }

    fn op(&self) -> Option<Op> {
        if let Kind::Operation { op, .. } = self.kind { Some(op) } else { None }
    }

    fn constant(&self) -> Option<Constant> {
        let Kind::Constant(bits) = self.kind else { return None };
        let number = self.ty.lane_width().map(|width| Constant::from_bits(self.ty, Bits::new(width, bits)));
        Some(number.unwrap_or(Constant::zero(self.ty)))
    }

    fn is_shared(&self) -> bool {
        matches!(self.kind, Kind::Operation { is_shared: true, .. })
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Excerpt {
    /// None for a line that no excerpt prints as. Lines come from caches and shards too.
    pub fn parse(line: &str) -> Option<Self> {
        let this: Self = serde_json::from_str(line).ok()?;
        let is_sound = |(index, node): (usize, &Node)| {
            width(node.ty).is_some()
                && node.operands().iter().all(|&operand| operand < index)
                && node.op().is_none_or(|op| op.arity() == node.operands().len())
        };
        let ends_fit =
            this.conditions.iter().chain([&this.root, &this.result]).all(|&end| end < this.nodes.len());
        (ends_fit && this.nodes.iter().enumerate().all(is_sound)).then_some(this)
    }

    /// `roots` and what they are made of, operands first.
    fn below(&self, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut found = BTreeSet::from_iter(roots);
        for index in (0..self.nodes.len()).rev() {
            if found.contains(&index) {
                found.extend(self.nodes[index].operands());
            }
        }
        found.into_iter().collect()
    }

    fn shared(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&index| self.nodes[index].is_shared())
    }

    /// The operations of the source, from its root down.
    pub fn operations(&self) -> Vec<Op> {
        self.below([self.root]).into_iter().rev().filter_map(|index| self.nodes[index].op()).collect()
    }

    /// As in `fcmp-olt-fneg`, or `select-icmp-ult-if-icmp-ugt`.
    pub fn shape(&self) -> String {
        let name = |op: Op| match op {
            Op::Int(op) => full_name(op, "-"),
            Op::FCmp(predicate) => format!("fcmp-{}", predicate.name()),
            Op::Gep(_) => "ptradd".into(),
            _ => op.name().into(),
        };
        let conditions = self
            .conditions
            .iter()
            .filter_map(|&index| self.nodes[index].op())
            .map(|op| format!("if-{}", name(op)));
        Vec::from_iter(self.operations().into_iter().map(name).chain(conditions)).join("-")
    }

    fn names(&self) -> Vec<String> {
        let (mut variables, mut operations) = (('u'..='z').cycle().skip(3), 'a'..='q');
        let name = |node: &Node| match node.kind {
            Kind::Variable { .. } => variables.next(),
            Kind::Constant(_) => None,
            Kind::Operation { .. } => operations.next(),
        };
        self.nodes.iter().map(name).map(|letter| letter.unwrap_or('t').to_string()).collect()
    }

    /// `@src` and `@tgt`, each with `suffix` after that name.
    pub fn functions(&self, suffix: &str, other_users: OtherUsers) -> [Function; 2] {
        [("src", self.root), ("tgt", self.result)]
            .map(|(name, returned)| self.function(&format!("{name}{suffix}"), returned, other_users))
    }

    /// The function that returns the node `returned`.
    fn function(&self, name: &str, returned: usize, other_users: OtherUsers) -> Function {
        let shared = Vec::from_iter(self.shared().filter(|_| other_users == OtherUsers::Shown));
        let needed = self.below(shared.iter().chain(&self.conditions).copied().chain([returned]));
        let (mut sketch, names) = (Sketch::new(name), self.names());
        let mut values = vec![Value::Argument(0); self.nodes.len()];
        // An assumption tells only of what comes after it.
        let assumed = self.below(self.conditions.iter().copied());
        let others = (0..self.nodes.len()).filter(|index| !assumed.contains(index));
        for index in assumed.iter().copied().chain(others) {
            let (node, name) = (&self.nodes[index], &names[index]);
            let value = match &node.kind {
                Kind::Variable { is_noundef, range } => {
                    let attributes = is_noundef.then(|| "noundef".into()).into_iter().chain(range.clone());
                    sketch.parameter(name, node.ty, &Vec::from_iter(attributes))
                }
                Kind::Operation { op, flags, operands, .. } if needed.contains(&index) => {
                    let operands = &Vec::from_iter(operands.iter().map(|&operand| values[operand]));
                    sketch.operation(
                        if index == returned { "r" } else { name },
                        Pure { op: *op, flags: *flags, operands },
                        node.ty,
                    )
                }
                _ => node.constant().unwrap_or(Constant::poison(node.ty)).into(),
            };
            if self.conditions.contains(&index) {
                sketch.call("llvm.assume", value);
            }
            values[index] = value;
        }
        shared.into_iter().for_each(|index| sketch.keep(values[index]));
        sketch.returning(values[returned])
    }

    fn draft(&self) -> (Draft, Types) {
        let (mut terms, mut ids, mut noundef) = (Terms::default(), Vec::new(), Vec::new());
        for ((index, node), name) in self.nodes.iter().enumerate().zip(self.names()) {
            let id = match (&node.kind, node.constant()) {
                (_, Some(constant)) => terms.constant(constant),
                (Kind::Operation { op, flags, operands, .. }, _) => terms.operation(
                    *op,
                    *flags,
                    node.ty,
                    &Vec::from_iter(operands.iter().map(|&operand| ids[operand])),
                ),
                _ => terms.variable(index.to_string(), &name, node.ty),
            };
            noundef.extend(matches!(node.kind, Kind::Variable { is_noundef: true, .. }).then_some(id));
            ids.push(id);
        }
        let draft = Draft {
            terms,
            pattern: ids[self.root],
            replacement: ids[self.result],
            guards: self.conditions.iter().map(|&index| ids[index]).collect(),
            noundef,
            objects: Vec::new(),
            symbolic: Default::default(),
            pays_on_any_value: false,
        };
        let types = Types::of(&draft, &Module::default());
        (draft, types)
    }

    /// Its pattern, and its replacement with the guard, in the rule language.
    pub fn spelled(&self) -> [String; 2] {
        let (draft, types) = self.draft();
        spell_draft(&draft, &types)
    }

    /// The lines after the name of a rule that is proved, and gives this fold.
    pub fn rule(&self, generalizer: Generalizer<'_>) -> anyhow::Result<Option<String>> {
        let (draft, types) = self.draft();
        generalizer
            .memo
            .answer("rule", &self.to_string(), || generalizer.attempt(&draft, &types, self, &mut Vec::new()))
    }

    /// Builds the result for an instruction `root` that computes the source. Returns it, and the new instructions.
    pub fn build(&self, root: InstId, function: &mut Function) -> (Value, Vec<InstId>) {
        let mut values =
            Vec::from_iter(self.nodes.iter().map(|node| node.constant().map_or(root.into(), Value::from)));
        for index in self.below([self.root]).into_iter().rev() {
            let operands = values[index].as_inst().map_or(&[][..], |inst| &function[inst].operands);
            self.nodes[index]
                .operands()
                .iter()
                .zip(operands)
                .for_each(|(&operand, &value)| values[operand] = value);
        }
        let mut added = Vec::new();
        for index in self.below([self.result]).into_iter().filter(|&index| index > self.root) {
            let Node { ty, kind: Kind::Operation { op, flags, ref operands, .. } } = self.nodes[index] else {
                continue;
            };
            let types = Vec::from_iter(operands.iter().map(|&operand| self.nodes[operand].ty));
            let operands = &Vec::from_iter(operands.iter().map(|&operand| values[operand]));
            let inst = function.insts.push(Inst::from_pure(Pure { op, flags, operands }, ty, &types));
            values[index] = inst.into();
            added.push(inst);
        }
        (values[self.result], added)
    }

    /// Whether an integer expression could not hold its operations.
    fn has_other_types(&self) -> bool {
        let is_other = |node: &Node| match node.op() {
            Some(Op::Int(IntOp::ICmp(_))) => self.nodes[node.operands()[0]].ty.address_space().is_some(),
            _ => node.ty.float_kind().is_some(),
        };
        self.below([self.root]).into_iter().any(|index| is_other(&self.nodes[index]))
    }
}
