//! Operations, in prefix and in infix form, and the types that their signatures give their terms.

use smallvec::smallvec;

use super::{Elaborator, Operands};
use crate::ir::{
    CastOp, Element, Extent, Flags, FloatOp, FloatPredicate, Indices, IntOp, Op, Predicate, Signature, Slot,
};
use crate::rules::infer::{Derivation, ShapeFacts, Sort};
use crate::rules::scope::Scope;
use crate::rules::syntax::{Checked, Form, Node, Span};
use crate::rules::{Operator, ShapeId, TermId, TermKind, TypeId};

impl Elaborator {
    pub(super) fn call(&mut self, node: &Node, scope: &Scope) -> Checked<TermId> {
        let (word, at) = (scope.word(node).0, scope.locate(node));
        match (word, node.operands.as_slice()) {
            ("not" | "neg" | "width" | "lanes" | "reinterpret", [operand]) => {
                let operand = self.term(operand, scope)?;
                self.shorthand(word, operand, at)
            }
            ("convert", [operand]) => {
                let operand = self.number(operand, scope)?;
                let term = self.number_leaf(TermKind::Converted(operand), at);
                self.shapes.broadcast(self.terms[operand].shape, self.terms[term].shape, at);
                Ok(term)
            }
            ("not" | "neg" | "width" | "lanes" | "reinterpret" | "convert", _) => {
                at.mistake(format!("`{word}` takes one operand"))
            }
            ("recurrence", _) => self.recurrence(node, None, scope),
            ("getelementptr", _) | ("gep", [_, _, ..]) => {
                at.mistake("a rule writes any GEP as `(ptradd pointer bytes)`")
            }
            _ if let Some(op) = Operator::from_name(word) => self.written_operation(op, node, scope),
            _ => at.mistake(format!("there is no operation, macro or guard `{word}` that fits here")),
        }
    }

    fn shorthand(&mut self, word: &str, operand: TermId, at: Span) -> Checked<TermId> {
        let (ty, shape) = (self.terms[operand].ty, self.terms[operand].shape);
        match word {
            "not" => self.invert(operand, at),
            "neg" => self.negate(operand, at),
            "width" => Ok(self.number_leaf(TermKind::WidthOf(ty), at)),
            "lanes" => Ok(self.number_leaf(TermKind::LengthOf(shape), at)),
            _ => {
                let cast = self.plain(Operator::BITCAST, [operand], at)?;
                self.types.reinterpret(ty, self.terms[cast].ty);
                self.shapes.unify(shape, self.terms[cast].shape, at).map(|()| cast)
            }
        }
    }

    /// Reads the flags, then the predicate of an `icmp` or the number of a field, and then the operands.
    fn written_operation(&mut self, mut op: Operator, node: &Node, scope: &Scope) -> Checked<TermId> {
        let at = scope.locate(node);
        let (mut flags, mut shares_flags, mut operands) = (Flags::empty(), false, Operands::new());
        let mut lacks_detail =
            matches!(op, Operator::Pure(Op::Int(IntOp::ICmp(_)) | Op::ExtractValue(_) | Op::InsertValue(_)));
        for item in &node.operands {
            match (item.form, scope.word(item).0) {
                (Form::Word, "_") => {}
                (Form::Word, "...") if scope.has_typed_words => shares_flags = true,
                (Form::Word, word)
                    if word.len() > 1
                        && operands.is_empty()
                        && let Some(flag) = Flags::from_keyword(word) =>
                {
                    flags |= flag;
                }
                (_, word) if std::mem::take(&mut lacks_detail) => {
                    let field =
                        word.parse().ok().filter(|&field| field < 2).map(|field| Indices::new(vec![field]));
                    op = Operator::Pure(match (op.op(), field) {
                        (Some(Op::Int(_)), _) => Op::Int(IntOp::ICmp(scope.predicate(item)?)),
                        (Some(Op::ExtractValue(_)), Some(field)) => Op::ExtractValue(field),
                        (_, Some(field)) => Op::InsertValue(field),
                        _ => return scope.locate(item).mistake("expected the number of a field: 0 or 1"),
                    });
                }
                _ => operands.push(self.term(item, scope)?),
            }
        }
        let term = self.operation(op, flags, operands, at)?;
        let term_is_constant = self.terms[term].is_constant;
        if let TermKind::Operation { shares_flags: own, .. } = &mut self.terms[term].kind {
            *own = shares_flags && !term_is_constant;
        }
        Ok(term)
    }

    pub(super) fn plain<const N: usize>(
        &mut self,
        op: impl Into<Operator>,
        operands: [TermId; N],
        at: Span,
    ) -> Checked<TermId> {
        self.operation(op.into(), Flags::empty(), Operands::from_slice(&operands), at)
    }

    pub(super) fn operation(
        &mut self,
        op: Operator,
        mut flags: Flags,
        mut operands: Operands,
        at: Span,
    ) -> Checked<TermId> {
        let (slots, result) = op.signature();
        if operands.len() != slots.len() {
            let expected = ["one operand", "two operands", "three operands"][slots.len() - 1];
            return at.mistake(format!("`{}` takes {expected}, not {}", op.name(), operands.len()));
        } else if let Some(flag) = (flags - op.allowed_flags()).keywords().next() {
            return at.mistake(format!("`{}` has no flag `{flag}`", op.name()));
        }
        let is_constant = self.is_constant(op, &operands);
        let ty = self.result_type(slots, result, &operands, at)?;
        let shape = self.result_shape(slots, result, &mut operands, is_constant, at)?;
        let operand_type = |index: usize| self.terms[operands[index]].ty;
        match op.op() {
            Some(Op::Int(IntOp::ICmp(_) | IntOp::Overflows(_))) => {
                self.types.facts(operand_type(0)).has_default = true;
            }
            Some(Op::ExtractElement | Op::InsertElement | Op::Float(FloatOp::Ldexp)) => {
                self.types.facts(operand_type(operands.len() - 1)).has_default = true;
            }
            Some(Op::Int(IntOp::Select)) if !flags.is_empty() => {
                self.types.require(ty, Sort::Float(None), at)?
            }
            Some(Op::Gep(_) | Op::PtrMask) => self.types.derive(operand_type(1), Derivation::Offset(ty), at),
            Some(Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr)) => {
                self.types.reinterpret(operand_type(0), ty);
            }
            _ => {}
        }
        // A constant has one value, but arithmetic may give any of several NaNs. With `nnan` such a result is
        // poison, which keeps the rule from applying.
        if is_constant && op != Operator::FCmp && op.op().is_some_and(Op::is_float_math) {
            flags = (flags - Flags::NSZ) | (Flags::NNAN & op.allowed_flags());
        }
        Ok(self.push(
            TermKind::Operation { op, flags, shares_flags: false, operands },
            ty,
            shape,
            is_constant,
            at,
        ))
    }

    /// `poison` is no constant by itself, but can fill lanes of one, as in `shufflevector(C1, poison, C2)`.
    fn is_constant(&self, op: Operator, operands: &[TermId]) -> bool {
        let takes_poison = match op.op() {
            Some(Op::ShuffleVector | Op::InsertElement | Op::Int(IntOp::Select)) => true,
            Some(Op::Cast(CastOp::IntToPtr) | Op::WithOverflow(_)) | None => return false,
            _ => false,
        };
        let terms = operands.iter().map(|&id| &self.terms[id]);
        terms.clone().any(|term| term.is_constant) && { terms }
            .all(|term| term.is_constant || (takes_poison && matches!(term.kind, TermKind::Poison)))
    }

    fn result_type(
        &mut self,
        slots: &[Slot],
        result: Slot,
        operands: &[TermId],
        at: Span,
    ) -> Checked<TypeId> {
        let mut variables = [None; Signature::VARIABLES];
        for (&Slot(element, _), &operand) in slots.iter().zip(operands) {
            self.fit_element(self.terms[operand].ty, element, &mut variables, at)?;
        }
        use Element::*;
        if let Int(at) | Float(at) | Pointer(at) | Any(at) = result.0
            && let Some(ty) = variables[at]
        {
            return Ok(ty);
        }
        let ty = self.types.unknown(at);
        self.fit_element(ty, result.0, &mut variables, at).map(|()| ty)
    }

    fn fit_element(
        &mut self,
        ty: TypeId,
        element: Element,
        variables: &mut [Option<TypeId>],
        at: Span,
    ) -> Checked<()> {
        let (sort, variable) = match element {
            Element::Int(variable) => (Some(Sort::Int(None)), variable),
            Element::Float(variable) => (Some(Sort::Float(None)), variable),
            Element::Pointer(variable) => (Some(Sort::Pointer), variable),
            Element::IntOrPointer(variable) | Element::Any(variable) => (None, variable),
            Element::Bits(bits) => return self.types.require(ty, Sort::Int(Some(bits)), at),
            Element::Memory => return self.types.require(ty, Sort::Memory, at),
            Element::Overflow(variable) => {
                let value =
                    *variables[variable].get_or_insert_with(|| self.types.of_sort(Sort::Int(None), at));
                return self.types.require(ty, Sort::Overflow(value), at);
            }
        };
        if let Some(sort) = sort {
            self.types.require(ty, sort, at)?;
        }
        match *variables[variable].get_or_insert(ty) {
            first if first == ty => Ok(()),
            first => self.types.unify(first, ty, at),
        }
    }

    /// A scalar constant among operands that may be vectors, such as a predicate, is replaced by its splat.
    fn result_shape(
        &mut self,
        slots: &[Slot],
        result: Slot,
        operands: &mut Operands,
        is_constant: bool,
        at: Span,
    ) -> Checked<ShapeId> {
        let may_be_vector = |this: &mut Self, operand: TermId| {
            let facts = *this.shapes.facts(this.terms[operand].shape);
            facts.is_vector.unwrap_or(facts.is_matched)
        };
        let mut variables = [None; Signature::VARIABLES];
        let mut broadcasts = Operands::new();
        for (position, &Slot(_, extent)) in slots.iter().enumerate() {
            if matches!(extent, Extent::Either(_) | Extent::Vector(_))
                && self.is_scalar_constant(operands[position])
                && (!is_constant
                    || matches!(extent, Extent::Vector(_))
                    || operands.iter().any(|&other| may_be_vector(self, other)))
            {
                operands[position] = self.splat(operands[position], at);
            }
            match extent {
                Extent::Broadcast(_) => broadcasts.push(operands[position]),
                _ => self.fit_extent(self.terms[operands[position]].shape, extent, &mut variables, at)?,
            }
        }
        let shape = match result.1 {
            Extent::Either(variable) | Extent::Vector(variable) if let Some(shape) = variables[variable] => {
                shape
            }
            extent => {
                let shape = self.shapes.unknown(at);
                self.fit_extent(shape, extent, &mut variables, at).map(|()| shape)?
            }
        };
        // With nothing but scalars to broadcast, the result is a scalar too.
        if broadcasts.len() == slots.len()
            && broadcasts.iter().all(|&id| self.shapes.is_scalar(self.terms[id].shape))
        {
            self.shapes.require(shape, ShapeFacts::SCALAR, at)?;
        }
        broadcasts.iter().for_each(|&operand| self.shapes.broadcast(self.terms[operand].shape, shape, at));
        Ok(shape)
    }

    fn fit_extent(
        &mut self,
        shape: ShapeId,
        extent: Extent,
        variables: &mut [Option<ShapeId>],
        at: Span,
    ) -> Checked<()> {
        let variable = match extent {
            Extent::Scalar => return self.shapes.require(shape, ShapeFacts::SCALAR, at),
            Extent::Vector(variable) => {
                self.shapes.require(shape, ShapeFacts::VECTOR, at).map(|()| variable)?
            }
            Extent::Either(variable) | Extent::Broadcast(variable) => variable,
        };
        match *variables[variable].get_or_insert(shape) {
            first if first == shape => Ok(()),
            first => self.shapes.unify(first, shape, at),
        }
    }

    pub(super) fn invert(&mut self, operand: TermId, at: Span) -> Checked<TermId> {
        let ones = self.number_leaf(TermKind::Literal(-1), at);
        self.plain(IntOp::Xor, [operand, ones], at)
    }

    fn negate(&mut self, operand: TermId, at: Span) -> Checked<TermId> {
        if self.is_float(operand) {
            return self.plain(Operator::Pure(Op::Float(FloatOp::Neg)), [operand], at);
        }
        let zero = self.number_leaf(TermKind::Literal(0), at);
        self.plain(IntOp::Sub, [zero, operand], at)
    }

    fn is_float(&self, term: TermId) -> bool {
        matches!(self.sort(term), Some(Sort::Float(_)))
    }

    /// An operator is that of floats if an operand is known by now to be one.
    pub(super) fn infix(&mut self, node: &Node, scope: &Scope) -> Checked<TermId> {
        let at = scope.locate(node);
        let operands =
            node.operands.iter().map(|node| self.term(node, scope)).collect::<Checked<Operands>>()?;
        if matches!(node.word, "and" | "or" | "not") {
            self.types.require(self.terms[operands[0]].ty, Sort::Int(Some(1)), at)?;
        }
        let on_floats = operands.iter().any(|&operand| self.is_float(operand));
        let has = |&&(word, _): &&(&str, _)| word == node.word;
        match (node.word, operands.as_slice()) {
            ("-", &[operand]) => self.negate(operand, at),
            (_, &[operand]) => self.invert(operand, at),
            (_, &[a, b]) if on_floats && let Some(&(_, op)) = FLOAT_OPERATORS.iter().find(has) => match op {
                Op::FCmp(predicate) => {
                    let predicate = self.predicate(predicate, at);
                    self.operation(Operator::FCmp, Flags::empty(), smallvec![predicate, a, b], at)
                }
                _ => self.plain(Operator::Pure(op), [a, b], at),
            },
            (word, _) => {
                let word = word.strip_suffix('u').unwrap_or(word);
                let found = INTEGER_OPERATORS.iter().find(|(known, _)| *known == word);
                let &(_, op) = found.expect("the grammar has no other operator");
                self.operation(op.into(), Flags::empty(), operands, at)
            }
        }
    }
}

/// Where an operation has two spellings, the first is printed.
#[rustfmt::skip]
pub const INTEGER_OPERATORS: [(&str, IntOp); 25] = {
    use IntOp::*;
    use Predicate::*;
    [
        ("+", Add), ("-", Sub), ("*", Mul), ("&", And), ("|", Or), ("^", Xor), ("and", And), ("or", Or),
        ("<<", Shl), (">>", LShr), (">>s", AShr), ("/", UDiv), ("/s", SDiv), ("%", URem), ("%s", SRem),
        ("==", ICmp(Eq)), ("!=", ICmp(Ne)), ("<", ICmp(Ult)), ("<=", ICmp(Ule)), (">", ICmp(Ugt)), (">=", ICmp(Uge)),
        ("<s", ICmp(Slt)), ("<=s", ICmp(Sle)), (">s", ICmp(Sgt)), (">=s", ICmp(Sge)),
    ]
};

/// They mean what they do in C: a compare with NaN is false, except for `!=`.
#[rustfmt::skip]
const FLOAT_OPERATORS: [(&str, Op); 11] = {
    use FloatOp::*;
    use FloatPredicate::*;
    use Op::{FCmp, Float};
    [
        ("+", Float(Add)), ("-", Float(Sub)), ("*", Float(Mul)), ("/", Float(Div)), ("%", Float(Rem)),
        ("==", FCmp(Oeq)), ("!=", FCmp(Une)), ("<", FCmp(Olt)), ("<=", FCmp(Ole)), (">", FCmp(Ogt)), (">=", FCmp(Oge)),
    ]
};
