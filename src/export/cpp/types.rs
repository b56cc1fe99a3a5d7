//! The checks of the types that a pattern has matched, and the types of what the rule makes.

use cranelift_entity::SecondaryMap;

use super::code::{Expr, Sort};
use super::tree::{Place, ROOT, Role};
use super::{Writer, Written, takes_only_scalars};
use crate::ir::{Bits, CastOp, FloatKind, IntOp, Op};
use crate::rules::{ScalarType, TermId, TermKind, TypeId, Width};

/// What LLVM calls a kind of float: in `Type` and `IRBuilder`, and in `APFloat`.
pub fn float_names(kind: FloatKind) -> (&'static str, &'static str) {
    match kind {
        FloatKind::Half => ("Half", "IEEEhalf"),
        FloatKind::BFloat => ("BFloat", "BFloat"),
        FloatKind::Float => ("Float", "IEEEsingle"),
        _ => ("Double", "IEEEdouble"),
    }
}

impl Writer<'_> {
    /// Of the places that `is_wanted`, the one whose type is easiest to name.
    fn plainest(&self, is_wanted: impl Fn(&Place) -> bool) -> Option<&Place> {
        let rank = |place: &&Place| match place.role {
            _ if place.name == ROOT => 0,
            Role::Value => 1,
            Role::Operation => 2,
            _ => 3,
        };
        let places = self.tree.places.iter().filter(|place| !matches!(place.role, Role::Predicate(_)));
        places.filter(|place| is_wanted(place)).min_by_key(rank)
    }

    /// A place that has the scalar type `ty`, in the lanes of the root.
    fn witness(&self, ty: TypeId) -> Option<&Place> {
        let (rule, lanes) = (self.rule, self.rule.terms[self.rule.pattern].shape);
        self.plainest(|place| {
            let term = &rule.terms[place.term];
            term.ty == ty
                && (term.shape == lanes || takes_only_scalars(rule))
                && !self.may_pick_for_all_lanes(place.term)
        })
    }

    /// The type of a witness.
    pub(super) fn matched_type(&self, ty: TypeId) -> Written<String> {
        self.witness(ty)
            .map(Place::ty)
            .ok_or_else(|| "one of its types is that of no value in the pattern".into())
    }

    /// Whether the rule holds if this variable is one `i1` that picks for all lanes of a `select`.
    ///
    /// It holds for a vector that is true throughout, and for one that is false throughout. With one question at most in
    /// the replacement, it holds for an `undef` too.
    fn may_pick_for_all_lanes(&self, condition: TermId) -> bool {
        let (rule, mut paths) = (self.rule, SecondaryMap::<TermId, u32>::new());
        paths[condition] = 1;
        for (id, term) in rule.terms.iter().filter(|&(id, _)| id > condition) {
            let others = &term.operands()[usize::from(term.int_op() == Some(IntOp::Select))..];
            if others.contains(&condition) {
                return false;
            }
            paths[id] =
                term.operands().iter().fold(0, |sum: u32, &operand| sum.saturating_add(paths[operand]));
        }
        matches!(rule.terms[condition].kind, TermKind::Variable(_))
            && rule.replacement != condition
            && paths[rule.replacement] <= 1
    }

    pub(super) fn check_types(&mut self) -> Written<()> {
        let rule = self.rule;
        if rule.types.values().any(|ty| matches!(ty, ScalarType::Float(..))) {
            self.require(Expr::test("hasDefaultFloats(I)"));
        }
        if takes_only_scalars(rule) {
            self.require(Expr::test("!I.getType()->isVectorTy()"));
        } else {
            self.check_conditions();
        }
        // The types that follow from others come after those.
        for ty in rule.types.keys() {
            let places = self.tree.places.iter().filter(|place| rule.terms[place.term].ty == ty);
            for class in std::collections::BTreeSet::from_iter(places.map(|place| place.class)) {
                self.check_class(class, ty)?;
            }
        }
        let matched = rule.parts(rule.pattern);
        rule.terms
            .keys()
            .filter(|id| rule.terms[*id].is_constant || !matched.contains(id))
            .try_for_each(|id| self.check_existence(id))
    }

    fn check_conditions(&mut self) {
        let selects = self.tree.places.iter().filter(|place| place.role == Role::Operation);
        let selects = selects.filter(|place| self.rule.terms[place.term].int_op() == Some(IntOp::Select));
        let conditions = selects.map(|select| (select, &self.tree.places[select.operands[0]]));
        let loose = conditions.filter(|(select, condition)| {
            select.shape != condition.shape && !self.may_pick_for_all_lanes(condition.term)
        });
        for ty in Vec::from_iter(loose.map(|(_, condition)| condition.ty())) {
            self.require(Expr::relation(&format!("{ty}->isVectorTy()"), "==", "I.getType()->isVectorTy()"));
        }
    }

    /// Checks that the places of `class` have a type that `ty` can stand for.
    fn check_class(&mut self, class: usize, ty: TypeId) -> Written<()> {
        let Some(own) = self.plainest(|place| place.class == class).map(Place::ty) else { return Ok(()) };
        let witness = self.witness(ty).filter(|witness| witness.class != class).map(Place::ty);
        let is_sorted = self.tree.has_one_sort(class);
        match (self.rule.types[ty], witness) {
            (ScalarType::Int(Width::Fixed(_)), _) if self.tree.has_one_width(class) => {}
            (ScalarType::Int(Width::Fixed(bits)), _) => {
                self.require(Expr::test(format!("{own}->isIntOrIntVectorTy({bits})")))
            }
            (ScalarType::Float(Some(kind), _), _) => {
                self.require(Expr::test(format!("{own}->getScalarType()->is{}Ty()", float_names(kind).0)));
            }
            (
                ScalarType::Int(Width::Matched(_))
                | ScalarType::Float(..)
                | ScalarType::Pointer(_)
                | ScalarType::Any(_),
                Some(witness),
            ) => {
                self.require(Expr::relation(&own, "==", &witness));
            }
            (ScalarType::Int(width), _) => {
                if !is_sorted {
                    self.require(Expr::test(format!("{own}->isIntOrIntVectorTy()")));
                }
                let bits = self.width(ty)?;
                self.require(match width {
                    // A rule is neither proved nor tested for wider ones.
                    Width::Matched(_) => Expr::relation(&bits, "<=", &Bits::MAX_WIDTH.to_string()),
                    _ => Expr::relation(&format!("{own}->getScalarSizeInBits()"), "==", &bits),
                });
            }
            (ScalarType::Float(..), _) => {
                if !is_sorted {
                    self.require(Expr::test(format!("{own}->isFPOrFPVectorTy()")));
                }
                let bits = self.width(ty)?;
                self.require(Expr::relation(&bits, "<=", &FloatKind::Double.width().to_string()));
            }
            (ScalarType::Pointer(_), _) => self.require(Expr::test(format!("isPlainPointer({own}, Q.DL)"))),
            (ScalarType::Any(_), _) => {}
            _ => return Err("it has a value that is no number and no pointer".into()),
        }
        Ok(())
    }

    /// Checks that an operation which the rule computes exists at its types.
    fn check_existence(&mut self, id: TermId) -> Written<()> {
        let term = &self.rule.terms[id];
        let Some(op) = term.op() else { return Ok(()) };
        let from = self.rule.terms[term.operands()[0]].ty;
        let is_size_of = |int: TypeId, other| self.rule.types[int] == ScalarType::Int(Width::SizeOf(other));
        let relation = match op {
            Op::Int(IntOp::Trunc) | Op::Cast(CastOp::FpTrunc) => "<",
            Op::Int(IntOp::ZExt | IntOp::SExt | IntOp::AnyExt) | Op::Cast(CastOp::FpExt) => ">",
            Op::Cast(CastOp::BitCast) if !is_size_of(from, term.ty) && !is_size_of(term.ty, from) => "==",
            Op::Int(IntOp::BSwap | IntOp::UCmp | IntOp::SCmp) => "",
            _ => return Ok(()),
        };
        let is_alike = |place: &Place| {
            let matched = &self.rule.terms[place.term];
            place.role == Role::Operation
                && matched.op() == Some(op)
                && matched.ty == term.ty
                && self.rule.terms[matched.operands()[0]].ty == from
        };
        if self.tree.places.iter().any(is_alike) {
            return Ok(());
        }
        let (own, other) = (self.width(term.ty)?, self.width(from)?);
        let is_fixed = |width: &str| width.parse::<u32>().is_ok();
        match op {
            _ if is_fixed(&own) && is_fixed(&other) => {}
            Op::Int(IntOp::BSwap) => self.require(Expr::relation(&format!("{own} % 16"), "==", "0")),
            Op::Int(IntOp::UCmp | IntOp::SCmp) => self.require(Expr::relation(&own, ">=", "2")),
            _ => self.require(Expr::relation(&own, relation, &other)),
        }
        Ok(())
    }

    /// The bits of an integer, a float or a pointer, as a name or a number.
    pub(super) fn width(&mut self, ty: TypeId) -> Written<String> {
        if let Some(known) = &self.widths[ty] {
            return Ok(known.clone());
        }
        let wish = self.rule.types[ty].name().map_or("Width", |name| name.as_str());
        let wish = crate::export::names::Names::default().local(wish);
        let width = match self.rule.types[ty] {
            ScalarType::Int(Width::Fixed(bits)) => bits.to_string(),
            ScalarType::Float(Some(kind), _) => kind.width().to_string(),
            ScalarType::Int(Width::SizeOf(other)) => self.width(other)?,
            ScalarType::Int(Width::Computed(term)) => {
                let value = Some(self.constant(term)?).filter(|value| value.sort == Sort::Number);
                let name = self.declare(
                    "unsigned ",
                    &wish,
                    &value.ok_or("one of its widths is computed from a constant")?.text,
                );
                let bounds = vec![
                    Expr::relation(&name, ">=", "1"),
                    Expr::relation(&name, "<=", &Bits::MAX_WIDTH.to_string()),
                ];
                self.require(Expr::joined(bounds, "&&"));
                name
            }
            ScalarType::Pointer(_) => {
                let value = format!("Q.DL.getIndexTypeSizeInBits({})", self.matched_type(ty)?);
                self.declare("unsigned ", &wish, &value)
            }
            _ => {
                let value = format!("{}->getScalarSizeInBits()", self.matched_type(ty)?);
                self.declare("unsigned ", &wish, &value)
            }
        };
        Ok(self.widths[ty].insert(width).clone())
    }

    /// The `Type *` of a term that the rule makes.
    pub(super) fn type_of(&mut self, id: TermId) -> Written<String> {
        let (rule, term) = (self.rule, &self.rule.terms[id]);
        let has_lanes = term.shape == rule.terms[rule.pattern].shape && !takes_only_scalars(rule);
        if let Some(witness) = self.witness(term.ty).filter(|place| !rule.terms[place.term].is_constant)
            && (has_lanes || takes_only_scalars(rule))
        {
            return Ok(witness.ty());
        }
        let scalar = match rule.types[term.ty] {
            ScalarType::Int(_) => format!("Builder.getIntNTy({})", self.width(term.ty)?),
            ScalarType::Float(Some(kind), _) => format!("Builder.get{}Ty()", float_names(kind).0),
            _ => format!("{}->getScalarType()", self.matched_type(term.ty)?),
        };
        Ok(if has_lanes { format!("I.getType()->getWithNewType({scalar})") } else { scalar })
    }
}
