//! LLVM IR in memory. What the optimizer has no model for is kept as text.

mod access_types;
mod address;
mod alloca_uses;
mod attributes;
mod bits;
mod cfg;
mod conduct;
mod constant;
mod control_flow;
mod display;
mod dominators;
mod effects;
mod float;
mod function;
mod identity;
mod initializer;
mod instruction;
mod journal;
mod layout;
mod loops;
mod maps;
mod memory_states;
mod module;
mod motion;
mod null;
mod op;
mod overload;
mod pure;
mod salvage;
mod shuffle;
mod sizes;
mod ssa;
mod steps;
mod symbol;
mod transfer;
mod triple;
mod types;
mod verify;

pub use address::{Location, Step};
pub use alloca_uses::{AllocaUse, AllocaUses, Derivation, Usage};
pub use attributes::{Attribute, Attributes};
pub use bits::Bits;
pub use cfg::Cfg;
pub use conduct::Storage;
pub use constant::{Constant, ConstantKind};
pub use control_flow::ControlFlow;
pub use dominators::Dominators;
pub use effects::Effects;
pub(crate) use float::with_format;
pub use float::{Float, FloatClasses};
pub use function::{Block, BlockId, Function, Parameter};
pub use identity::POISONING_METADATA;
pub use instruction::{
    Access, Alloca, Attachment, Call, CallArgument, Inst, InstId, Kind, Metadata, Piece, Template, Value,
};
pub use journal::Journaled;
pub use layout::DataLayout;
pub use loops::{LoopId, Loops};
pub use maps::{Groups, filled_map};
pub use memory_states::{MemoryStates, Predecessor, State, StateBuilder};
pub use module::{Global, GlobalKind, Linkage, Module};
pub use motion::Motion;
pub use op::{
    Arithmetic, CastOp, Element, Extent, Flags, FloatOp, FloatPredicate, Indices, IntOp, Op, Predicate,
    Reduction, Signature, Slot,
};
#[cfg(test)]
pub use overload::mangled;
pub use pure::Pure;
pub use salvage::{forget_value, salvage};
pub use shuffle::Origin;
pub use sizes::GepOffset;
pub use ssa::{Reaching, ReachingDefinitions};
#[cfg(test)]
pub use steps::STEPS;
pub use steps::count_steps;
pub use symbol::Symbol;
pub use types::{FloatKind, Lanes, Type, TypeKind};
pub use verify::Fault;
