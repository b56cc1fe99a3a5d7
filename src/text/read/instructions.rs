//! Reads one statement of a function body. Its local names and its callee are left for the body's reader to look up.

use smallvec::SmallVec;

use super::constants::{operation, read_flags};
use super::syntax::{self, Rule};
use super::tree::Node;
use super::{Reader, Result, mistake};
use crate::ir::{
    Access, Alloca, Attachment, BlockId, Constant, FloatPredicate, Function, Indices, Inst, IntOp, Kind,
    Metadata, Op, Piece, Predicate, Symbol, Template, Type, TypeKind,
};
use crate::text::tokens::offset_in;

/// What a name in a statement stands for.
#[derive(Clone, Copy, Debug)]
pub enum Hole {
    Result,
    /// The operand at this index. Until it is filled, that is the poison of the type that it has to have.
    Operand(u32),
    /// The last operand, which may be any pointer.
    Callee,
    /// The last operand, which is a global. Until it is filled, that is the poison of its type.
    GlobalCallee,
    Block(u32),
}

/// An instruction without its local names and its callee.
pub struct Shape {
    pub inst: Inst,
    /// In the order in which they are written.
    pub holes: SmallVec<[Hole; 4]>,
    /// Whether its types and flags are right, in any function and with whatever values fit its holes.
    pub is_well_typed: bool,
}

pub struct Statement<'s> {
    pub text: &'s str,
    pub shape: Shape,
    /// The name in each hole, with its sigil.
    pub names: Vec<&'s str>,
}

impl Reader<'_> {
    pub(super) fn statement<'s>(self, node: Node<'_, 's>, function: &Function) -> Result<'s, Statement<'s>> {
        self.scope.check_names(node.tokens().iter().copied())?;
        let inst = Inst::new(Kind::Unreachable, Type::void(), []);
        let mut builder = Builder { reader: self, inst, holes: Vec::with_capacity(8) };
        let mut parts = node.children();
        builder.holes.extend(parts.optional(Rule::local).map(|name| (name.as_str(), Hole::Result)));
        builder.instruction(parts.required().children().required())?;
        let Builder { mut inst, mut holes, .. } = builder;
        inst.metadata = parts.map(attachment).collect();
        holes.sort_by_key(|(name, _)| name.as_ptr());
        let names = holes.iter().map(|&(name, _)| name).collect();
        let holes: SmallVec<_> = holes.iter().map(|&(_, hole)| hole).collect();
        // A `ret` answers to its function, a case and a mask have to be constants, and a local callee has any type.
        let is_self_contained =
            !matches!(inst.kind, Kind::Ret | Kind::Switch | Kind::Pure(Op::ShuffleVector))
                && !holes.iter().any(|hole| matches!(hole, Hole::Callee));
        let is_well_typed = is_self_contained && function.check_types(self.module, &inst).is_ok();
        Ok(Statement { text: node.as_str(), shape: Shape { inst, holes, is_well_typed }, names })
    }
}

pub(super) fn attachment(node: Node<'_, '_>) -> Attachment {
    let mut parts = node.children();
    let (kind, node) = (Symbol::new(&parts.required().as_str()[1..]), parts.required().as_str());
    let node = node[1..].parse().map_or_else(|_| Metadata::Inline(Symbol::new(node)), Metadata::Numbered);
    Attachment { kind, node }
}

pub(super) struct Builder<'a, 's> {
    pub reader: Reader<'a>,
    pub inst: Inst,
    pub holes: Vec<(&'s str, Hole)>,
}

impl<'s> Builder<'_, 's> {
    fn instruction(&mut self, node: Node<'_, 's>) -> Result<'s, ()> {
        let rule = node.as_rule();
        self.inst.kind = match rule {
            Rule::binary | Rule::compare | Rule::cast | Rule::fixed | Rule::aggregate | Rule::gep => {
                Kind::Pure(self.pure(node)?)
            }
            Rule::call | Rule::invoke | Rule::callbr => self.call(node)?,
            Rule::load => Kind::Load(self.access(node)?),
            Rule::store => Kind::Store(self.access(node)?),
            Rule::alloca => Kind::Alloca(Box::new(self.alloca(node)?)),
            Rule::phi => {
                let mut parts = node.children();
                self.inst.flags = read_flags(parts.required());
                self.inst.ty = self.reader.value_type(parts.required())?;
                while let Some(value) = parts.next() {
                    self.operand(value, self.inst.ty)?;
                    self.block(parts.required());
                }
                Kind::Phi
            }
            Rule::br | Rule::switch | Rule::ret | Rule::unreachable => {
                for part in node.children() {
                    match part.as_rule() {
                        Rule::label => self.label(part),
                        _ => self.typed_operand(part)?,
                    }
                }
                match rule {
                    Rule::br => Kind::Br,
                    Rule::switch => Kind::Switch,
                    Rule::ret => Kind::Ret,
                    _ => Kind::Unreachable,
                }
            }
            _ => {
                let opcode = node.tokens()[0].trim_start_matches('#');
                let written = node.children().find(|part| part.as_rule() == Rule::ty);
                let template = self.template(node, opcode)?;
                self.inst.ty = match (opcode, written) {
                    (_, Some(written)) => self.reader.value_type(written)?,
                    ("atomicrmw", _) => self.operand_type(1),
                    ("cmpxchg", _) => Type::new(TypeKind::Struct {
                        fields: vec![self.operand_type(1), Type::bool()],
                        packed: false,
                    }),
                    ("catchswitch" | "catchpad" | "cleanuppad", _) => Type::new(TypeKind::Token),
                    _ => Type::void(),
                };
                if rule == Rule::debug_record { Kind::Debug(template) } else { Kind::Other(template) }
            }
        };
        Ok(())
    }

    fn pure(&mut self, node: Node<'_, 's>) -> Result<'s, Op> {
        let (rule, text) = (node.as_rule(), node.as_str());
        let (mut opcode, mut predicate, mut written, mut indices) = ("", "", None, Vec::new());
        for part in node.children() {
            use Rule::*;
            match (part.as_rule(), written) {
                (binary_opcode | compare_opcode | cast_opcode | fixed_opcode | aggregate_opcode, _) => {
                    opcode = part.as_str();
                }
                (flags, _) => self.inst.flags = read_flags(part),
                (word, _) => predicate = part.as_str(),
                (ty, _) => written = Some(self.reader.value_type(part)?),
                (typed_value, _) => self.typed_operand(part)?,
                (number, _) => indices.push(syntax::number(part.as_str())?),
                (_, written) => self.operand(part, written.expect("a type precedes untyped operands"))?,
            }
        }
        let op = match (opcode, written) {
            ("", Some(element)) => Op::Gep(element),
            ("icmp", _) if let Some(predicate) = Predicate::from_name(predicate) => {
                Op::Int(IntOp::ICmp(predicate))
            }
            ("fcmp", _) if let Some(predicate) = FloatPredicate::from_name(predicate) => Op::FCmp(predicate),
            ("icmp" | "fcmp", _) => {
                return mistake(predicate, format!("`{opcode}` has no predicate `{predicate}`"));
            }
            ("extractvalue", _) => Op::ExtractValue(Indices::new(indices)),
            ("insertvalue", _) => Op::InsertValue(Indices::new(indices)),
            _ => operation(opcode),
        };
        let operands = self.inst.operands.iter().enumerate();
        let operands: SmallVec<[_; 4]> =
            operands.map(|(index, &value)| (value, self.operand_type(index))).collect();
        let result = self.reader.module.result_type(op, &operands, written.filter(|_| rule == Rule::cast));
        self.inst.ty = result.or_else(|cause| mistake(text, cause))?;
        Ok(op)
    }

    fn access(&mut self, node: Node<'_, 's>) -> Result<'s, Access> {
        let text = node.as_str();
        let (mut access, mut is_atomic) = (Access { volatile: false, atomic: None, align: None }, false);
        for part in node.children() {
            match part.as_rule() {
                Rule::is_atomic => is_atomic = true,
                Rule::volatile => access.volatile = true,
                Rule::ty => self.inst.ty = self.reader.value_type(part)?,
                Rule::ordering => access.atomic = Some(Symbol::new(part.as_str())),
                Rule::alignment => access.align = Some(syntax::alignment(part)?.0),
                _ => self.typed_operand(part)?,
            }
        }
        if is_atomic != access.atomic.is_some() {
            return mistake(text, "`atomic` and a memory ordering go together");
        }
        Ok(access)
    }

    fn alloca(&mut self, node: Node<'_, 's>) -> Result<'s, Alloca> {
        let mut parts = node.children();
        let marker = parts.optional(Rule::alloca_marker).map(|marker| Symbol::new(marker.as_str()));
        let allocated = self.reader.value_type(parts.required())?;
        parts.optional(Rule::typed_value).map(|count| self.typed_operand(count)).transpose()?;
        let align =
            parts.optional(Rule::alignment).map(syntax::alignment).transpose()?.map(|(bytes, _)| bytes);
        let space = parts.next().map_or(Ok(0), |space| self.reader.address_space(space))?;
        let pointee = self.reader.module.typed_pointers.then_some(allocated);
        self.inst.ty = Type::new(TypeKind::Pointer { space, pointee });
        Ok(Alloca { allocated, align, marker })
    }

    /// Keeps the text of `node`, with a hole for each value and block.
    pub(super) fn template(&mut self, node: Node<'_, 's>, opcode: &str) -> Result<'s, Box<Template>> {
        let text = node.as_str();
        let (mut pieces, mut kept) = (Vec::new(), 0);
        let mut pending = vec![node.children()];
        while let Some(parts) = pending.last_mut() {
            let Some(part) = parts.next() else {
                pending.pop();
                continue;
            };
            let (hole, piece) = match part.as_rule() {
                Rule::typed_value => (part.as_str(), self.typed_operand(part).map(|()| Piece::TypedOperand)?),
                Rule::pad => {
                    let pad = part.children().required();
                    (pad.as_str(), self.operand(pad, Type::new(TypeKind::Token)).map(|()| Piece::Operand)?)
                }
                Rule::label => {
                    let name = part.children().required();
                    self.block(name);
                    (name.as_str(), Piece::Block)
                }
                Rule::metadata_argument | Rule::metadata | Rule::argument_list => {
                    pending.push(part.children());
                    continue;
                }
                // The oldest form of `llvm.dbg.value` has a constant offset, which stays text.
                Rule::plain_argument | Rule::bundle if part.as_str().contains('%') => {
                    return mistake(part.as_str(), "a debug intrinsic takes local values only as metadata");
                }
                _ => continue,
            };
            let start = offset_in(text, hole);
            pieces.extend([Piece::Text(text[kept..start].into()), piece]);
            kept = start + hole.len();
        }
        pieces.push(Piece::Text(text[kept..].into()));
        Ok(Box::new(Template { opcode: Symbol::new(opcode).as_str(), pieces }))
    }

    pub(super) fn typed_operand(&mut self, node: Node<'_, 's>) -> Result<'s, ()> {
        let mut parts = node.children();
        let ty = self.reader.value_type(parts.required())?;
        self.operand(parts.required(), ty)
    }

    pub(super) fn operand(&mut self, node: Node<'_, 's>, ty: Type) -> Result<'s, ()> {
        let constant = if node.as_rule() == Rule::local {
            self.holes.push((node.as_str(), Hole::Operand(self.inst.operands.len() as u32)));
            Constant::poison(ty)
        } else {
            self.reader.constant(node, ty)?
        };
        self.inst.operands.push(constant.into());
        Ok(())
    }

    fn operand_type(&self, index: usize) -> Type {
        self.inst.operands[index].as_constant().expect("holes are still open").ty()
    }

    pub(super) fn label(&mut self, node: Node<'_, 's>) {
        self.block(node.children().required());
    }

    fn block(&mut self, name: Node<'_, 's>) {
        self.holes.push((name.as_str(), Hole::Block(self.inst.blocks.len() as u32)));
        self.inst.blocks.push(BlockId::from_u32(0));
    }
}
