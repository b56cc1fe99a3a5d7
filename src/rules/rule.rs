//! A rule after its types were checked: what the matcher applies and the prover proves.

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::ir::{Flags, IntOp, Symbol};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(u32);
entity_impl!(TermId, "term");

/// Names the terms of a rule that have one width.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WidthId(u32);
entity_impl!(WidthId, "width");

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: Symbol,
    pub kind: RuleKind,
    /// Operands come before their users. A variable is one term, however often it is mentioned,
    /// and so is a part of the pattern that has a name.
    pub terms: PrimaryMap<TermId, Term>,
    pub widths: PrimaryMap<WidthId, Width>,
    /// An operation.
    pub pattern: TermId,
    pub replacement: TermId,
    /// All must hold.
    pub guards: Vec<Guard>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleKind {
    /// Holds both ways, with the same variables on both sides, and has no guard about a variable.
    Equality,
    Refinement,
}

/// A rule applies only at widths where each term is well typed: a `trunc` narrows, an extension
/// widens, a `bswap` has an even number of bytes, and a three-way compare gives two bits or more.
#[derive(Clone, Debug)]
pub enum Width {
    Fixed(u32),
    /// The width of some term of the pattern, with its name if the rule gives it one.
    Matched(Option<Symbol>),
    /// Like `Matched`, but the terms may have any type. They are only compared, or only selected and frozen.
    AnyType,
    /// The width of the register in which the cost model keeps a value of that other width. The rule
    /// does not apply where that is no wider, and is proved for every wider one.
    Register(WidthId),
    /// The value of a constant term. The rule does not apply where that is no width.
    Computed(TermId),
}

#[derive(Clone, Debug)]
pub struct Term {
    pub kind: TermKind,
    pub width: WidthId,
    /// Whether its value follows from the widths and the symbolic constants alone.
    ///
    /// Such a term is computed when the rule matches, and the rule does not apply if that gives poison
    /// or undefined behaviour. In the pattern it matches the constant of that value.
    pub is_constant: bool,
}

#[derive(Clone, Debug)]
pub enum TermKind {
    /// Matches any value.
    Variable(Symbol),
    /// Matches an integer constant, or a vector with one in every lane.
    Symbolic(Symbol),
    /// The rule does not apply at widths where it fits neither as a signed nor as an unsigned number.
    Literal(i128),
    /// The number of bits. The rule does not apply at widths where it does not fit as an unsigned number.
    WidthOf(WidthId),
    /// A constant term's unsigned value. The rule does not apply at widths where it does not fit.
    Converted(TermId),
    Poison,
    /// In the pattern it matches an operation with at least these flags, or one where facts imply them.
    Operation {
        op: IntOp,
        flags: Flags,
        operands: SmallVec<[TermId; 3]>,
    },
}

#[derive(Clone, Debug)]
pub enum Guard {
    /// A one-bit term. A constant one is true. Any other is known to be true or poison, for every
    /// choice of `undef`, from the facts of the pattern's terms in it.
    Holds(TermId),
    /// A term of the pattern is never poison.
    NotPoison(TermId),
    /// All uses of a term of the pattern see the same value, which may be poison.
    NotUndef(TermId),
    /// Steers the search, and promises nothing: a rule is proved as if it always held.
    Hint(Hint, TermId),
    All(Vec<Guard>),
    Any(Vec<Guard>),
}

/// What a rule may ask about a term of its pattern, to tell whether applying it can pay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// `legal(x)`: the cost model has registers of its width.
    Legal,
}
