//! One instance of a rule's pattern, as a function.

use cranelift_entity::SecondaryMap;

use super::evaluate::{Leaves, Scalars, Values, evaluate, operation};
use super::sketch::Sketch;
use crate::ir::{
    Bits, Constant, ConstantKind, Flags, FloatClasses, Function, Indices, InstId, IntOp, Lanes, Op, Pure,
    Type, Value,
};
use crate::rules::{Rule, TermId, TermKind};

const LANES: Lanes = Lanes { count: 2, scalable: false };

/// What a function tells of a variable, in a way that both LLVM and eqsat-opt understand.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Knowledge {
    #[default]
    Nothing,
    /// From the first up to the second, which is left out.
    Range(Bits, Bits),
    /// It is the `and` or the `or` of an argument and this.
    Masked(IntOp, Bits),
    PowerOfTwo,
    Classes(FloatClasses),
    NonNull,
    Constant,
}

#[derive(Clone, Default)]
pub struct Example {
    pub scalars: Scalars,
    /// A variable has a value too, which its knowledge allows.
    pub leaves: Leaves,
    pub knowledge: SecondaryMap<TermId, Knowledge>,
    pub is_noundef: SecondaryMap<TermId, bool>,
}

/// How a function differs from the pattern as it is written.
#[derive(Clone, Default)]
pub struct Variation {
    pub is_vector: bool,
    pub has_poison_lanes: bool,
    pub has_all_flags: bool,
    pub lacking: Option<(TermId, Flags)>,
    pub commuted: Vec<TermId>,
    /// The operations that have another user.
    pub used: Vec<TermId>,
    /// The number of the leaf, counted from the left, in whose place a new argument stands.
    pub foreign: Option<usize>,
}

impl Example {
    /// The function that returns the pattern, and the root in it. None if some constant does not exist.
    pub fn function(&self, rule: &Rule, name: &str, variation: &Variation) -> Option<(Function, InstId)> {
        let (sketch, lanes) = (Sketch::new(name), evaluate(rule, &self.scalars, &self.leaves));
        let mut drawing =
            Drawing { example: self, rule, variation, lanes, sketch, values: SecondaryMap::new(), leaves: 0 };
        let root = drawing.value(rule.pattern)?;
        Some((drawing.sketch.returning(root), root.as_inst()?))
    }
}

struct Drawing<'a> {
    example: &'a Example,
    rule: &'a Rule,
    variation: &'a Variation,
    lanes: Values,
    sketch: Sketch,
    values: SecondaryMap<TermId, Option<Value>>,
    /// How many leaves have been drawn.
    leaves: usize,
}

impl Drawing<'_> {
    fn type_of(&self, id: TermId) -> Option<Type> {
        let (term, root) = (&self.rule.terms[id], &self.rule.terms[self.rule.pattern]);
        Some(
            self.example.scalars[term.ty]?
                .with_lanes((self.variation.is_vector && term.shape == root.shape).then_some(LANES)),
        )
    }

    fn value(&mut self, id: TermId) -> Option<Value> {
        let (term, ty) = (&self.rule.terms[id], self.type_of(id)?);
        if term.is_constant || term.operands().is_empty() || self.values[id].is_some() {
            self.leaves += 1;
            if self.variation.foreign == Some(self.leaves - 1) {
                return Some(self.sketch.parameter("other", ty, &[]));
            }
        }
        let value = match term.kind {
            _ if let Some(known) = self.values[id] => known,
            TermKind::Poison => Constant::poison(ty).into(),
            TermKind::Null => Constant::zero(ty).into(),
            TermKind::Variable(name) => self.variable(id, name.as_str(), ty)?,
            TermKind::Operation { flags, .. } if !term.is_constant => self.operation(id, flags, ty)?,
            _ => self.constant(id, ty)?,
        };
        self.values[id] = Some(value);
        Some(value)
    }

    fn constant(&self, id: TermId, ty: Type) -> Option<Value> {
        let bits = self.lanes[id]?.value()?;
        if !self.variation.has_poison_lanes || ty.lanes().is_none() {
            return Some(Constant::from_bits(ty, bits).into());
        }
        let lanes = vec![Constant::from_bits(ty.scalar(), bits), Constant::poison(ty.scalar())];
        Some(Constant::new(ty, ConstantKind::Aggregate(lanes)).into())
    }

    fn variable(&mut self, id: TermId, name: &str, ty: Type) -> Option<Value> {
        let knowledge = self.example.knowledge[id];
        let mut attributes = Vec::from_iter(self.example.is_noundef[id].then(|| "noundef".to_owned()));
        attributes.extend(match knowledge {
            Knowledge::Constant => return self.constant(id, ty),
            Knowledge::Range(low, end) => {
                Some(format!("range({} {}, {})", ty.scalar(), low.signed(), end.signed()))
            }
            Knowledge::Classes(classes) => {
                Some(format!("nofpclass({})", Vec::from_iter((!classes).words()).join(" ")))
            }
            Knowledge::NonNull => Some("nonnull".into()),
            _ => None,
        });
        let (op, operands) = match knowledge {
            Knowledge::Masked(op, mask) => (
                op,
                [
                    self.sketch.parameter(&format!("any{name}"), ty, &attributes),
                    Constant::int(ty, mask).into(),
                ],
            ),
            Knowledge::PowerOfTwo => {
                let one = Constant::int(ty, Bits::new(ty.int_width()?, 1));
                (IntOp::Shl, [one.into(), self.sketch.parameter(&format!("log{name}"), ty, &attributes)])
            }
            _ => return Some(self.sketch.parameter(name, ty, &attributes)),
        };
        Some(self.sketch.operation(
            name,
            Pure { op: Op::Int(op), flags: Flags::empty(), operands: &operands },
            ty,
        ))
    }

    fn operation(&mut self, id: TermId, mut flags: Flags, ty: Type) -> Option<Value> {
        let (mut op, terms) = operation(self.rule, id, &self.lanes)?;
        let mut operands = Vec::new();
        for (position, &term) in terms.iter().enumerate() {
            // The classes of an `is.fpclass` have to be a constant.
            let is_immediate = op == Op::IsFpClass && position == 1;
            operands.push(if is_immediate { self.constant(term, Type::int(32))? } else { self.value(term)? });
        }
        if let Some(commuted) = op.commuted().filter(|_| self.variation.commuted.contains(&id)) {
            op = commuted;
            operands.swap(0, 1);
        }
        if self.variation.has_all_flags {
            flags |= op
                .as_int()
                .filter(|_| ty.float_kind().is_none())
                .map_or(op.allowed_flags(), IntOp::allowed_flags);
        }
        if let Some((_, lacking)) = self.variation.lacking.filter(|&(term, _)| term == id) {
            flags -= lacking;
        }
        if let Op::Int(IntOp::Overflows(arithmetic)) = op {
            let pair_type = self.sketch.type_of(operands[0]).with_overflow();
            operands = vec![self.sketch.operation(
                "pair",
                Pure { op: Op::WithOverflow(arithmetic), flags, operands: &operands },
                pair_type,
            )];
            op = Op::ExtractValue(Indices::new(vec![1]));
        }
        let name = if id == self.rule.pattern { "r" } else { self.rule.terms[id].operator()?.name() };
        let value =
            self.sketch.operation(name, Pure { op, flags: flags.without_implied(), operands: &operands }, ty);
        if self.variation.used.contains(&id) {
            self.sketch.keep(value);
        }
        Some(value)
    }
}
