//! E-nodes in LLVM's syntax.
//!
//! Values keep the names and numbers that they have in the input. One that an earlier round or a pass
//! made is `%nN`, and one that is only an e-node is `%eN`.

use cranelift_entity::EntityRef as _;
use egg::Id;
use smallvec::SmallVec;

use super::Names;
use super::output::Output;
use super::reasons::Wording;
use crate::driver::Round;
use crate::egraph::{Head, Table};
use crate::ir::{Block, Constant, Function, Inst, InstId, Pure, Symbol, Value};
use crate::text::FunctionPrinter;

/// A copy of the function with one more block, which has an instruction for each e-node.
pub struct Listing<'a> {
    round: Round<'a>,
    output: &'a Output<'a>,
    function: Function,
    values: Table<Option<Value>>,
}

pub struct Lines<'a> {
    listing: &'a Listing<'a>,
    printer: FunctionPrinter<'a>,
}

impl<'a> Listing<'a> {
    pub fn new(round: Round<'a>, output: &'a Output<'a>, names: &Names) -> Self {
        let function = names.by_id(round.function);
        let mut listing = Self { round, output, function, values: Table::new(output.graph.size()) };
        let first_made = listing.function.insts.len();
        let ids = (0..output.graph.size()).map(Id::from);
        ids.clone().for_each(|id| listing.values[id] = Some(listing.declare(id)));
        ids.for_each(|id| listing.define(id, first_made));
        let insts = listing.function.insts.keys().skip(first_made).collect();
        let block =
            listing.function.blocks.push(Block { name: Some(Symbol::new("e")), insts, address: None });
        listing.function.layout.push(block);
        listing
    }

    pub fn lines(&self) -> Lines<'_> {
        Lines { listing: self, printer: self.round.context.printer().of(&self.function) }
    }

    fn value(&self, id: Id) -> Value {
        self.values[id].unwrap_or_else(|| Constant::poison(self.output.graph.ty(id)).into())
    }

    fn declare(&mut self, id: Id) -> Value {
        let (graph, node) = (self.output.graph, self.output.graph.node(id));
        match (node.head, self.output.owner(id)) {
            (Head::Constant(constant) | Head::Undef(constant, _), _) => constant.into(),
            (Head::Argument(index), _) => Value::Argument(index),
            (Head::Fixed(inst) | Head::Stripped(inst), _) | (_, Some(inst)) => inst.into(),
            (Head::Settled, _) => self.value(node.args[0]),
            (Head::Given(_), _) => self.value(graph.class(id).base.unwrap_or(id)),
            _ => {
                let name = Some(Symbol::new(&format!("e{id}")));
                self.function.insts.push(Inst { name, ..Inst::phi(node.ty, []) }).into()
            }
        }
    }

    fn define(&mut self, id: Id, first_made: usize) {
        let Some(inst) = self.value(id).as_inst().filter(|inst| inst.index() >= first_made) else { return };
        let (graph, node) = (self.output.graph, self.output.graph.node(id));
        let operands: SmallVec<[Value; 4]> =
            self.output.operands(id).iter().map(|&operand| self.value(operand)).collect();
        let made = match node.head {
            Head::Pure(op) => Inst::from_pure(
                Pure { op, flags: node.flags, operands: &operands },
                node.ty,
                &node.args.iter().map(|&arg| graph.ty(arg)).collect::<Vec<_>>(),
            ),
            Head::Phi(phi) => Inst::phi(
                node.ty,
                operands.into_iter().zip(self.function[graph.phis[phi].inst].blocks.clone()),
            ),
            _ => return,
        };
        self.function[inst] = Inst { name: self.function[inst].name, ..made };
    }
}

impl Lines<'_> {
    pub fn wording(&self) -> Wording<'_> {
        Wording { function: &self.listing.function, printer: &self.printer }
    }

    /// An instruction of the round's input, on one line.
    pub fn instruction(&self, inst: InstId) -> String {
        self.wording().instruction(inst)
    }

    /// How a node is written as an operand.
    pub fn name(&self, id: Id) -> String {
        self.printer.value(self.listing.value(id))
    }

    /// What a node computes: what follows the `=` of its instruction, or a leaf with its type.
    pub fn expression(&self, id: Id) -> String {
        let graph = self.listing.output.graph;
        let node = graph.node(id);
        let typed = |id: Id| format!("{} {}", graph.ty(id), self.name(id));
        match (node.head, self.listing.value(id)) {
            (Head::Load { align_log2, .. }, _) => {
                format!("load {}, {}, align {}", node.ty, typed(node.args[0]), 1u64 << align_log2)
            }
            (Head::Store(_), _) => format!("store {}, {}", typed(node.args[0]), typed(node.args[1])),
            (Head::Memory(_), _) => "memory".into(),
            (Head::Read, _) => format!("read {}", typed(node.args[0])),
            (Head::Relocated, _) => format!("relocated {}", typed(node.args[0])),
            (Head::Branch { is_inverted }, _) => {
                format!(
                    "br {}{}",
                    typed(node.args[0]),
                    if is_inverted { ", with the targets exchanged" } else { "" }
                )
            }
            (Head::Switch(cases), _) => {
                let cases: Vec<_> =
                    graph.switch_cases[cases as usize].iter().map(ToString::to_string).collect();
                format!("switch {} [{}]", typed(node.args[0]), cases.join(", "))
            }
            (Head::Pure(_) | Head::Phi(_) | Head::Fixed(_) | Head::Stripped(_), Value::Inst(inst)) => {
                let statement = self.instruction(inst);
                statement.strip_prefix(&format!("{} = ", self.name(id))).unwrap_or(&statement).into()
            }
            _ => typed(id),
        }
    }

    /// A node as a line of a function.
    pub fn definition(&self, id: Id) -> String {
        match self.listing.output.graph.node(id).head {
            Head::Pure(_)
            | Head::Phi(_)
            | Head::Fixed(_)
            | Head::Stripped(_)
            | Head::Load { .. }
            | Head::Read
            | Head::Relocated => {
                format!("{} = {}", self.name(id), self.expression(id))
            }
            _ => self.expression(id),
        }
    }

    pub fn is_made(&self, id: Id) -> bool {
        self.listing.output.is_made(id)
    }

    /// What a rule leads to: a value of the input by its name, and anything else in full.
    pub fn result(&self, id: Id) -> String {
        if self.is_made(id) { self.definition(id) } else { self.name(id) }
    }
}
