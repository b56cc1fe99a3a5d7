//! A rule after its types were checked: what the matcher applies and the prover proves.

use cranelift_entity::{PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::ir::{Flags, Float, FloatKind, Op, Symbol};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TermId(u32);
entity_impl!(TermId, "term");

/// Names the terms of a rule that have one scalar type: their own, or that of their lanes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TypeId(u32);
entity_impl!(TypeId, "type");

/// Names the terms of a rule that are all scalars, or all vectors of one length.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ShapeId(u32);
entity_impl!(ShapeId, "shape");

/// A rule applies only at types where each operation exists: a `trunc` narrows, an extension widens, a
/// `bitcast` keeps the number of bits, a `bswap` has an even number of bytes, and so on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    pub name: Symbol,
    pub kind: RuleKind,
    /// Operands come before their users. A variable is one term, however often it is mentioned,
    /// and so is a part of the pattern that has a name.
    pub terms: PrimaryMap<TermId, Term>,
    /// A type comes after those that it is derived from.
    pub types: PrimaryMap<TypeId, ScalarType>,
    pub shapes: PrimaryMap<ShapeId, Shape>,
    /// An operation.
    pub pattern: TermId,
    pub replacement: TermId,
    /// All must hold.
    pub guards: Vec<Guard>,
    /// For `<=>`, the same equality from right to left. For a rule about joins, the same with their edges the other
    /// way round. A proof of this rule covers it.
    pub reverse: Option<Box<Rule>>,
    pub trust: Trust,
}

/// Whether a match at unusual types is tested before the rule fires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Trust {
    Checked,
    /// It is tested for values that are neither `undef` nor poison.
    WithoutUndef,
    /// The user has asked for no check.
    Blind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RuleKind {
    /// Holds both ways wherever its guards do, and has the same variables on both sides.
    Equality,
    Refinement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScalarType {
    Int(Width),
    /// That kind, or else any of [`FloatKind::MODELLED`] that the pattern finds.
    Float(Option<FloatKind>, Option<Symbol>),
    /// An opaque pointer of the pattern, in an integral address space whose offsets are as wide as its addresses.
    Pointer(Option<Symbol>),
    /// Any type of the pattern. Its values are either only compared with `icmp`, or only moved: selected, frozen,
    /// put into lanes and taken out, bitcast, loaded and stored.
    Any(Option<Symbol>),
    /// What `llvm.*.with.overflow` gives for that integer type. Both fields have the shape of the term.
    Overflow(TypeId),
    /// The contents of all memory at some point.
    Memory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Width {
    Fixed(u32),
    /// The width of some term of the pattern, with its name if the rule gives it one.
    Matched(Option<Symbol>),
    /// The width of the register in which the cost model keeps a value of that other type. The rule
    /// does not apply where that is no wider, and is proved for every wider one.
    Register(TypeId),
    /// As many bits as that float or pointer has.
    SizeOf(TypeId),
    /// The value of a constant term. The rule does not apply where that is no width.
    Computed(TermId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    Scalar,
    /// The shape of some term of the pattern: a scalar, or a vector of any length.
    Matched(Option<Symbol>),
    /// The same, for a vector of fixed length only.
    Vector(Option<Symbol>),
    /// A vector of so many lanes.
    Fixed(u32),
    /// A vector with as many lanes as that constant scalar term says, which mentions no computed shape.
    Computed(TermId),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Term {
    pub kind: TermKind,
    pub ty: TypeId,
    pub shape: ShapeId,
    /// Whether its value follows from the types and the symbolic constants alone.
    ///
    /// Such a term is computed when the rule matches, and the rule does not apply if that gives undefined
    /// behaviour, or poison in any lane. In the pattern it matches the constant of that value.
    pub is_constant: bool,
    /// Whether it is a constant term that may have poison lanes after all: the mask of a shuffle in the pattern,
    /// or a term that is computed from one or from `poison`.
    pub may_be_poison: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TermKind {
    /// Matches any value.
    Variable(Symbol),
    /// Matches a constant integer or float, or a vector of them whose lanes may differ.
    Symbolic(Symbol),
    /// The rule does not apply at widths where it fits neither as a signed nor as an unsigned number.
    Literal(i128),
    /// A `double`. The rule does not apply to floats that do not have exactly this value.
    FloatLiteral(Float),
    /// The null pointer. It is no constant term, and neither is any other pointer.
    Null,
    /// The number of bits. The rule does not apply where this does not fit as an unsigned number, and the same
    /// goes for the next three.
    WidthOf(TypeId),
    /// The number of lanes, which is 1 for a scalar.
    LengthOf(ShapeId),
    /// The vector `<0, 1, 2, ...>`.
    LaneIndex,
    /// A constant term's unsigned value, or the same float. A scalar one stands for all lanes.
    Converted(TermId),
    /// Whether the target is big-endian, as one bit.
    BigEndian,
    Poison,
    /// In the pattern it matches an operation with at least these flags, or one where facts imply them.
    Operation {
        op: Operator,
        flags: Flags,
        /// Whether it is marked with `...`, and so has the rule's shared flags too: those of
        /// [`Rule::shareable_flags`] that all marked operations of the pattern have.
        shares_flags: bool,
        operands: SmallVec<[TermId; 3]>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operator {
    /// Never an `fcmp`. The only GEP is [`Op::ptradd`], whose offset is as wide as its pointer. The only
    /// aggregates are those of [`ScalarType::Overflow`]. A shuffle's mask and the classes of an `is.fpclass` are
    /// constant terms, and the rule does not apply where they are out of range.
    Pure(Op),
    /// `fcmp` with three operands. The first is the predicate: a constant scalar term of four bits, which are
    /// [`crate::ir::FloatPredicate::outcomes`].
    FCmp,
    /// `(load address memory)`, neither volatile nor atomic.
    Load,
    /// `(store value address memory)`, which gives the memory after it.
    Store,
    Address(AddressOp),
    Phi(PhiOp),
}

/// The ways in which a rule sees a PHI.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PhiOp {
    /// A PHI in the header of a loop. Its operands are its start, its step, and the variable that stands for its own
    /// value, or a `Beside` of that variable. So a step that mentions its recurrence is no cycle among the terms.
    Recurrence,
    /// Its first operand. The second is another recurrence of the same loop.
    Beside,
    /// A PHI with two edges that closes no loop, and the value on each.
    Join,
    /// Any PHI. Its operand stands for each of the incoming values in turn.
    Each,
}

/// The operations with which a rule moves a read from a constant copy to its source. Each takes one address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AddressOp {
    /// The address as the operand of an instruction that only reads through it.
    Read,
    /// An address at which a read gives the same, also after any offset.
    Relocated,
    /// An alloca that copies the constant memory at this address.
    Copy,
    /// A GEP with any indices. The n-th of the replacement has the indices of the n-th of the pattern.
    Gep,
}

/// All that a guard says of a vector, it says of each lane.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Guard {
    /// A one-bit term is true or poison, for every choice of `undef`. If the term is not constant, that follows
    /// from the facts of the pattern's terms in it.
    Holds(TermId),
    /// A term of the pattern is never poison.
    NotPoison(TermId),
    /// All uses of a term of the pattern see the same value, which may be poison.
    NotUndef(TermId),
    /// No object lies at null in the address space of this pointer of the pattern.
    NullIsInvalid(TermId),
    /// Unless it is poison, this pointer of the pattern points to so many bytes of a live object. The second
    /// term is a constant.
    Dereferenceable(TermId, TermId),
    /// Unless one is poison, these pointers of the pattern are based on two different objects.
    DistinctObjects(TermId, TermId),
    /// This variable is computed before the block of the rule's PHIs.
    Invariant(TermId),
    /// The joins or recurrences of the pattern stand in one block, and nothing in it may trap. No rule writes this
    /// guard or the next: its terms imply them.
    OneBlock,
    /// This recurrence of the pattern has just the values that its terms give it, and is never poison in their place.
    AsWritten(TermId),
    /// Steers the search, and promises nothing: a rule is proved as if it always held.
    Hint(Hint, TermId),
    All(Vec<Guard>),
    Any(Vec<Guard>),
}

/// What a rule may ask about a term of its pattern, to tell whether applying it can pay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hint {
    /// `from_trunc(x)`: it is computed from a truncated value.
    FromTrunc,
    /// `from_ext(x)`: it is computed from an extended value.
    FromExtension,
    /// `variable(x)`: it is no constant.
    Variable,
    /// `original(x)`: it stands in the input, and no rule made it.
    Original,
    /// The input uses it once at most.
    Unshared,
    /// `narrowable(x)`: no other user is known to need all its bits.
    Narrowable,
    /// `legal(x)`: the cost model has registers of its width.
    Legal,
    /// `into_copy(p)`: it may point into an alloca that copies a constant.
    IntoCopy,
    /// `apart(p)`: it is not known to.
    Apart,
}

impl Hint {
    pub const ALL: [Self; 9] = {
        use Hint::*;
        [FromTrunc, FromExtension, Variable, Original, Unshared, Narrowable, Legal, IntoCopy, Apart]
    };

    pub fn name(self) -> &'static str {
        [
            "from_trunc",
            "from_ext",
            "variable",
            "original",
            "unshared",
            "narrowable",
            "legal",
            "into_copy",
            "apart",
        ][self as usize]
    }
}
