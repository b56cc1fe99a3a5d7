//! Finding one's way through the terms of a rule.

use cranelift_entity::{EntityRef as _, PrimaryMap};
use smallvec::{SmallVec, smallvec};

use super::{Guard, Operator, Rule, ScalarType, Term, TermId, TermKind, Width};
use crate::ir::{Flags, IntOp, Op, Symbol, Type};

pub type Terms = SmallVec<[TermId; 32]>;

impl Term {
    pub fn operands(&self) -> &[TermId] {
        match &self.kind {
            TermKind::Operation { operands, .. } => operands,
            TermKind::Converted(operand) => std::slice::from_ref(operand),
            _ => &[],
        }
    }

    pub fn operator(&self) -> Option<Operator> {
        match self.kind {
            TermKind::Operation { op, .. } => Some(op),
            _ => None,
        }
    }

    /// The operation of the IR. For an `fcmp`, its predicate means nothing.
    pub fn op(&self) -> Option<Op> {
        self.operator()?.op()
    }

    pub fn int_op(&self) -> Option<IntOp> {
        self.op()?.as_int()
    }

    pub fn shares_flags(&self) -> bool {
        matches!(self.kind, TermKind::Operation { shares_flags: true, .. })
    }
}

impl ScalarType {
    /// The name that the rule gives a type which its pattern finds.
    pub fn name(self) -> Option<Symbol> {
        match self {
            Self::Int(Width::Matched(name))
            | Self::Float(_, name)
            | Self::Pointer(name)
            | Self::Any(name) => name,
            _ => None,
        }
    }
}

impl Rule {
    /// The terms that stand for values of the program when `root` is matched or built, operands first.
    /// A constant term is a leaf.
    pub fn parts(&self, root: TermId) -> Terms {
        reachable(&self.terms, [root], |term| !term.is_constant)
    }

    /// Whether a lane of `term` can depend on other lanes, on its own place, or on how many there are.
    pub fn mixes_lanes(&self, term: TermId) -> bool {
        let term = &self.terms[term];
        match (&term.kind, term.operator()) {
            (_, Some(Operator::BITCAST)) => term.shape != self.terms[term.operands()[0]].shape,
            (_, Some(op)) => op.mixes_lanes(),
            (kind, None) => matches!(kind, TermKind::LaneIndex | TermKind::LengthOf(_)),
        }
    }

    /// Whether it treats each lane on its own and all alike, so that a proof for scalars covers all shapes.
    ///
    /// That is not so where a scalar variable stands for all lanes, as the condition of a `select` can.
    /// If that is `undef`, one use makes the same choice for every lane.
    pub fn is_lanewise(&self) -> bool {
        let shape = self.terms[self.pattern].shape;
        self.terms.iter().all(|(id, term)| !self.mixes_lanes(id) && (term.is_constant || term.shape == shape))
    }

    /// The flags that `...` can stand for: those that each marked operation can have. The flags that only permit
    /// rewrites are not among them, since every new operation on floats inherits those.
    pub fn shareable_flags(&self) -> Flags {
        let allowed = |term: &Term| match (term.int_op(), self.types[term.ty]) {
            (Some(op), ScalarType::Int(_) | ScalarType::Pointer(_) | ScalarType::Any(_)) => {
                op.allowed_flags()
            }
            _ => term.operator().map_or(Flags::empty(), Operator::allowed_flags),
        };
        let marked = self.terms.values().filter(|term| term.shares_flags());
        marked.map(allowed).reduce(Flags::intersection).unwrap_or_default() - Flags::REWRITES
    }

    /// The rules without `...` that it stands for: one for each set of shared flags, the empty one first.
    pub fn flag_instances(&self) -> Vec<Self> {
        let sets = self.shareable_flags().iter().fold(vec![Flags::empty()], |sets, flag| {
            sets.iter().copied().chain(sets.iter().map(|&set| set | flag)).collect()
        });
        let instance = |shared: Flags| {
            let mut rule = self.clone();
            for term in rule.terms.values_mut() {
                if let TermKind::Operation { flags, shares_flags: is_marked @ true, .. } = &mut term.kind {
                    (*flags, *is_marked) = (*flags | shared, false);
                }
            }
            rule
        };
        sets.into_iter().filter(|set| set.with_implied() == *set).map(instance).collect()
    }

    /// Whether the operation of `term`, if it is one, exists at the types that `type_of` gives the terms.
    pub fn is_well_typed(&self, term: TermId, type_of: impl Fn(TermId) -> Type) -> bool {
        let operation = &self.terms[term];
        operation.operator().is_none_or(|op| op.exists_at(type_of(operation.operands()[0]), type_of(term)))
    }
}

impl Guard {
    /// The terms of whose values it promises something.
    pub fn subjects(&self) -> Vec<TermId> {
        let mut subjects = Vec::new();
        self.for_each_atom(&mut |atom, term| {
            if !matches!(atom, Self::Hint(..) | Self::Invariant(_)) {
                subjects.push(term);
            }
        });
        subjects
    }

    /// Calls `visit` with each written guard in it that is neither `All` nor `Any`, and each of that guard's terms.
    pub fn for_each_atom(&self, visit: &mut impl FnMut(&Guard, TermId)) {
        match self {
            Self::Holds(term)
            | Self::NotPoison(term)
            | Self::NotUndef(term)
            | Self::NullIsInvalid(term)
            | Self::Invariant(term)
            | Self::Hint(_, term) => visit(self, *term),
            Self::OneBlock | Self::AsWritten(_) => {}
            Self::Dereferenceable(first, second) | Self::DistinctObjects(first, second) => {
                visit(self, *first);
                visit(self, *second);
            }
            Self::All(guards) | Self::Any(guards) => {
                guards.iter().for_each(|guard| guard.for_each_atom(visit))
            }
        }
    }
}

/// The roots and what they are made of, operands first, looking only into the terms that `enter` accepts.
pub fn reachable(
    terms: &PrimaryMap<TermId, Term>,
    roots: impl IntoIterator<Item = TermId>,
    enter: impl Fn(&Term) -> bool,
) -> Terms {
    let mut is_reached: SmallVec<[bool; 64]> = smallvec![false; terms.len()];
    roots.into_iter().for_each(|root| is_reached[root.index()] = true);
    for (id, term) in terms.iter().rev() {
        if is_reached[id.index()] && enter(term) {
            term.operands().iter().for_each(|operand| is_reached[operand.index()] = true);
        }
    }
    terms.keys().filter(|id| is_reached[id.index()]).collect()
}
