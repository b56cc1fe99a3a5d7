//! What can be told of a value at a glance, and which of that a term of a pattern asks for.

use egg::Id;

use super::constants::Value;
use super::program::Role;
use crate::cost::Environment;
use crate::egraph::{Class, Graph, Head, Traits};
use crate::ir::{Constant, ConstantKind, TypeKind};
use crate::rewrite::Scope;
use crate::rules::{Guard, Hint, Rule, ScalarType, Shape, TermId, TermKind, Width};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Features: u16 {
        const CONSTANT = 1;
        const BOOLEAN = 1 << 1;
        const FLOAT = 1 << 2;
        const POINTER = 1 << 3;
        const VECTOR = 1 << 4;
        const POISON_OR_NULL = 1 << 5;
        /// It may have an operation among its alternatives.
        const OPERATION = 1 << 6;
        /// It may have a PHI among them.
        const PHI = 1 << 7;
        /// The cost model keeps it in a wider register.
        const NARROW = 1 << 8;
        const VARIABLE = 1 << 9;
        const FROM_TRUNC = 1 << 10;
        const FROM_EXTENSION = 1 << 11;
        const UNSHARED = 1 << 12;
        const ORIGINAL = 1 << 13;
        const NARROWABLE = 1 << 14;
        /// Those that a rule's conditions ask for, and not its pattern.
        const CONDITIONS = 0x7f << 8;
    }
}

impl Features {
    /// `root` is the root of its class.
    pub fn of(graph: &Graph, scope: &Scope<'_>, root: Id) -> Self {
        let class = graph.class(root);
        let (scalar, Environment { cost, module, .. }) = (class.ty.scalar(), scope.env);
        let has_narrow_types = cost.description.context.narrow_operand.is_some();
        let mut all = match *scalar.kind() {
            TypeKind::Int(1) => Self::BOOLEAN,
            TypeKind::Int(width) if has_narrow_types && cost.register_width(width, module).is_some() => {
                Self::NARROW
            }
            TypeKind::Float(_) => Self::FLOAT,
            TypeKind::Pointer { .. } => Self::POINTER,
            _ => Self::empty(),
        };
        all.set(Self::VECTOR, scalar != class.ty);
        all |= match class.members[..] {
            [only] if class.refinements.is_empty() => match graph.node(only).head {
                Head::Pure(_) => Self::OPERATION,
                Head::Phi(_) => Self::PHI,
                _ => Self::empty(),
            },
            _ => Self::OPERATION | Self::PHI,
        };
        all |= match class.constant.map(Constant::kind) {
            None if class.facts.is_constant() => Self::CONSTANT,
            None => Self::VARIABLE,
            Some(ConstantKind::Poison | ConstantKind::Zero) => Self::POISON_OR_NULL,
            Some(ConstantKind::Int(_)) => Self::CONSTANT,
            Some(_) if Value::of(class, Role::Operand).is_some() => Self::CONSTANT,
            Some(_) => Self::empty(),
        };
        all.with_hints_of(class, scope)
    }

    #[inline]
    pub fn with_hints_of(mut self, class: &Class, scope: &Scope<'_>) -> Self {
        self.set(Self::FROM_TRUNC, class.traits.contains(Traits::FROM_TRUNC));
        self.set(Self::FROM_EXTENSION, class.traits.contains(Traits::FROM_EXTENSION));
        self.set(Self::UNSHARED, !class.traits.contains(Traits::SHARED));
        self.set(Self::ORIGINAL, class.is_from_input());
        self.set(Self::NARROWABLE, !class.traits.contains(Traits::STAYS_WIDE));
        // Whoever listens is told of each match that a condition refuses, so the matcher has to get that far.
        if scope.listener.is_some() { self | Self::CONDITIONS } else { self }
    }

    /// What every value has that `id` can match. `is_own_class` says that the walk will have the hints of
    /// the very class that the term is bound to, and not of one that refines to that.
    pub fn needed_by(rule: &Rule, id: TermId, is_own_class: bool) -> Self {
        let term = &rule.terms[id];
        let mut all = match rule.types[term.ty] {
            ScalarType::Int(Width::Fixed(1)) => Self::BOOLEAN,
            ScalarType::Float(..) => Self::FLOAT,
            ScalarType::Pointer(_) => Self::POINTER,
            _ => Self::empty(),
        };
        all |= match term.kind {
            TermKind::Poison | TermKind::Null => Self::POISON_OR_NULL,
            _ if term.is_constant => Self::CONSTANT,
            _ if term.phi_op().is_some() => Self::PHI,
            _ => Self::empty(),
        };
        all.set(Self::VECTOR, !matches!(rule.shapes[term.shape], Shape::Scalar | Shape::Matched(_)));
        all.set(Self::NARROW, rule.types.values().any(|ty| *ty == ScalarType::Int(Width::Register(term.ty))));
        let hints = rule.guards.iter().filter_map(|guard| match *guard {
            Guard::Hint(hint, about) if about == id && is_own_class => Some(hint),
            _ => None,
        });
        hints.fold(all, |all, hint| match hint {
            Hint::FromTrunc => all | Self::FROM_TRUNC,
            Hint::FromExtension => all | Self::FROM_EXTENSION,
            Hint::Unshared => all | Self::UNSHARED,
            Hint::Original => all | Self::ORIGINAL,
            Hint::Narrowable => all | Self::NARROWABLE,
            Hint::Variable if term.op().is_none() => all | Self::VARIABLE,
            _ => all,
        })
    }
}
