//! Instructions and their operands.

use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use super::{Attributes, Bits, BlockId, Constant, ConstantKind, Flags, IntOp, Op, Symbol, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstId(u32);
entity_impl!(InstId, "inst");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    /// The function's parameter at this index.
    Argument(u32),
    Inst(InstId),
    Constant(Constant),
}

impl Value {
    pub fn as_inst(self) -> Option<InstId> {
        match self {
            Self::Inst(inst) => Some(inst),
            _ => None,
        }
    }

    pub fn as_constant(self) -> Option<Constant> {
        match self {
            Self::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn as_int(self) -> Option<Bits> {
        self.as_constant()?.as_int()
    }
}

impl From<InstId> for Value {
    fn from(inst: InstId) -> Self {
        Self::Inst(inst)
    }
}

impl From<Constant> for Value {
    fn from(constant: Constant) -> Self {
        Self::Constant(constant)
    }
}

/// An instruction or a debug record. Every value and block that it names is in `operands` and `blocks`.
#[derive(Debug, PartialEq)]
pub struct Inst {
    /// Spelled as after its `%`. The printer numbers unnamed results, and tells equal names apart.
    pub name: Option<Symbol>,
    pub ty: Type,
    pub kind: Kind,
    pub flags: Flags,
    pub operands: SmallVec<[Value; 2]>,
    /// A terminator's successors, one for each edge; or the block of each operand of a PHI.
    pub blocks: SmallVec<[BlockId; 4]>,
    pub metadata: SmallVec<[Attachment; 1]>,
}

/// Most instructions are copied twice, and the derived clone would copy each list element by element.
impl Clone for Inst {
    fn clone(&self) -> Self {
        Self {
            kind: self.kind.clone(),
            operands: SmallVec::from_slice(&self.operands),
            blocks: SmallVec::from_slice(&self.blocks),
            metadata: SmallVec::from_slice(&self.metadata),
            ..*self
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// An operation that LLVM has as an instruction. Intrinsics are calls.
    Pure(Op),
    /// One operand and block for each incoming edge.
    Phi,
    /// Operands: the element count, if it is given.
    Alloca(Box<Alloca>),
    /// Operands: the address.
    Load(Access),
    /// Operands: the value, the address.
    Store(Access),
    /// Operands: the arguments, those of the operand bundles, the callee.
    Call(Box<Call>),
    /// Operands as for a call. Blocks: normal, unwind.
    Invoke(Box<Call>),
    /// Operands as for a call. Blocks: the default, the indirect ones.
    CallBr(Box<Call>),
    /// No operand and one block; or a condition, and the blocks for true and false.
    Br,
    /// Operands: the value, each case's constant. Blocks: the default, each case's.
    Switch,
    Ret,
    Unreachable,
    /// A debug record, or a call of `llvm.dbg.*`. Its operands are no uses, and need not dominate it.
    Debug(Box<Template>),
    /// Any other instruction. It is taken to have every effect.
    Other(Box<Template>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Alloca {
    pub allocated: Type,
    pub align: Option<u64>,
    /// `inalloca` or `swifterror`.
    pub marker: Option<Symbol>,
}

/// How a load or store reaches memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Access {
    pub volatile: bool,
    /// The scope and ordering of an atomic access, as they are spelled.
    pub atomic: Option<Symbol>,
    pub align: Option<u64>,
}

impl Access {
    pub fn is_plain(self) -> bool {
        !self.volatile && self.atomic.is_none()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// `tail`, `musttail` or `notail`.
    pub tail: Option<Symbol>,
    pub convention: Option<Symbol>,
    pub result_attributes: Attributes,
    /// The callee's address space, where it is written.
    pub address_space: Option<u32>,
    /// The callee's function type, where it is written.
    pub signature: Option<Type>,
    pub arguments: Vec<CallArgument>,
    pub attributes: Attributes,
    /// Each operand bundle's tag, with its quotes, and its number of operands.
    pub bundles: Vec<(Symbol, usize)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CallArgument {
    pub attributes: Attributes,
    /// Whether the operand is a value wrapped as `metadata`.
    pub as_metadata: bool,
}

/// The text of an instruction between its `=` and its attachments, with holes for what it names.
#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    /// Such as `atomicrmw`; for debug records and calls alike, such as `dbg_value`.
    pub opcode: &'static str,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(Box<str>),
    /// The next operand, after its type.
    TypedOperand,
    /// The next operand alone.
    Operand,
    /// The next block, as `%name`.
    Block,
}

/// Metadata on an instruction, such as `!range !7`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attachment {
    /// Spelled as after its `!`.
    pub kind: Symbol,
    pub node: Metadata,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Metadata {
    Numbered(u32),
    /// A node written in place, with its `!`.
    Inline(Symbol),
}

impl Inst {
    pub fn new(kind: Kind, ty: Type, operands: impl IntoIterator<Item = Value>) -> Self {
        Self {
            name: None,
            ty,
            kind,
            flags: Flags::empty(),
            operands: operands.into_iter().collect(),
            blocks: SmallVec::new(),
            metadata: SmallVec::new(),
        }
    }

    pub fn phi(ty: Type, incoming: impl IntoIterator<Item = (Value, BlockId)>) -> Self {
        let (operands, blocks) = incoming.into_iter().unzip();
        Self { operands, blocks, ..Self::new(Kind::Phi, ty, []) }
    }

    pub fn jump(target: BlockId) -> Self {
        Self { blocks: SmallVec::from_slice(&[target]), ..Self::new(Kind::Br, Type::void(), []) }
    }

    /// Where this conditional branch or switch goes if its condition is `value`. A case that is a constant
    /// expression leaves that open.
    pub fn destination_for(&self, value: Bits) -> Option<BlockId> {
        if self.kind == Kind::Br {
            return Some(self.blocks[usize::from(value.is_zero())]);
        }
        let cases = &self.operands[1..];
        let case = cases.iter().position(|case| case.as_int() == Some(value));
        cases.iter().all(|case| case.as_int().is_some()).then(|| self.blocks[case.map_or(0, |case| case + 1)])
    }

    pub fn is_phi(&self) -> bool {
        matches!(self.kind, Kind::Phi)
    }

    pub fn is_debug(&self) -> bool {
        matches!(self.kind, Kind::Debug(_))
    }

    /// The opcode of an instruction that is kept as text.
    pub fn other_opcode(&self) -> Option<&'static str> {
        match &self.kind {
            Kind::Other(template) => Some(template.opcode),
            _ => None,
        }
    }

    pub fn is_terminator(&self) -> bool {
        use Kind::*;
        matches!(self.kind, Br | Switch | Ret | Unreachable | Invoke(_) | CallBr(_))
            || matches!(
                self.other_opcode(),
                Some("indirectbr" | "resume" | "catchswitch" | "catchret" | "cleanupret")
            )
    }

    /// Whether nothing but PHIs may come before it in its block.
    pub fn is_exception_pad(&self) -> bool {
        matches!(self.other_opcode(), Some("landingpad" | "catchpad" | "cleanuppad" | "catchswitch"))
    }

    pub fn int_op(&self) -> Option<IntOp> {
        match self.kind {
            Kind::Pure(op) => op.as_int(),
            _ => None,
        }
    }

    /// The details of a `call`, `invoke` or `callbr`.
    pub fn call(&self) -> Option<&Call> {
        match &self.kind {
            Kind::Call(call) | Kind::Invoke(call) | Kind::CallBr(call) => Some(call),
            _ => None,
        }
    }

    /// The arguments of a call; none for any other instruction.
    pub fn arguments(&self) -> &[Value] {
        &self.operands[..self.call().map_or(0, |call| call.arguments.len())]
    }

    /// Whether the operand is no use, but a mention that its definition need not dominate.
    pub fn only_mentions(&self, operand: usize) -> bool {
        self.is_debug()
            || self
                .call()
                .and_then(|call| call.arguments.get(operand))
                .is_some_and(|argument| argument.as_metadata)
    }

    /// The function that a direct call names.
    pub fn callee(&self) -> Option<Symbol> {
        self.call()?;
        match self.operands.last()?.as_constant()?.kind() {
            ConstantKind::Global(name) => Some(*name),
            _ => None,
        }
    }

    /// The name of the intrinsic that it calls, after `llvm.` and with its type suffixes.
    pub fn intrinsic(&self) -> Option<&'static str> {
        self.callee()?.as_str().strip_prefix("llvm.")
    }

    /// The operands of a PHI, each with its block.
    pub fn incoming(&self) -> impl Iterator<Item = (Value, BlockId)> {
        self.operands.iter().copied().zip(self.blocks.iter().copied())
    }

    pub fn attachment(&self, kind: &str) -> Option<Attachment> {
        self.metadata.iter().find(|attachment| attachment.kind.as_str() == kind).copied()
    }
}
