//! The integers and pointers of a function as expressions. A pointer is its address.
//!
//! An operation has no place of its own: it is the same term wherever it is computed, and can be spoken of wherever
//! its leaves are there.

use std::ops::Index;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Point, Solver};
use crate::ir::{
    Bits, CastOp, Constant, ConstantKind, Flags, Function, Inst, InstId, IntOp, Kind, Op, Pure, Type, Value,
    count_steps, filled_map,
};

/// Marks an operation that may be poison for a reason that no term shows, such as an attribute. No operation on integers has this flag.
const PROMISES_MORE: Flags = Flags::INBOUNDS;

/// A GEP with more indices is a leaf.
const MAX_INDICES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TermId(u32);
entity_impl!(TermId, "term");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    Constant(Bits),
    Leaf(Value),
    Phi(InstId),
    /// An `add` may be a step of a GEP, and have its flag `nusw`. The operands are filled up with the first.
    Operation {
        op: IntOp,
        flags: Flags,
        operands: [TermId; 3],
        arity: u8,
    },
}

pub struct Term {
    pub shape: Shape,
    /// None for a value that is no modelled integer and no plain address. Such values are only ever compared.
    pub width: Option<u32>,
    /// The point of its last leaf.
    pub anchor: Point,
    /// The first point after that at which some leaf is not there.
    pub until: Point,
    /// An instruction that computes it.
    pub name: Option<InstId>,
    /// Whether an operation in it may be poison for a reason that no term shows. Two instructions with this term may
    /// then differ in that, as two calls with different `range` attributes do.
    pub hides_promises: bool,
}

impl Term {
    pub fn operands(&self) -> &[TermId] {
        match &self.shape {
            Shape::Operation { operands, arity, .. } => &operands[..usize::from(*arity)],
            _ => &[],
        }
    }

    pub fn is_there_at(&self, point: Point) -> bool {
        (self.anchor..self.until).contains(&point)
    }

    pub fn constant(&self) -> Option<Bits> {
        match self.shape {
            Shape::Constant(bits) => Some(bits),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Terms {
    all: PrimaryMap<TermId, Term>,
    of_inst: SecondaryMap<InstId, Option<TermId>>,
    by_shape: FxHashMap<(Shape, Option<u32>), TermId>,
}

impl Index<TermId> for Terms {
    type Output = Term;

    fn index(&self, id: TermId) -> &Term {
        &self.all[id]
    }
}

impl Terms {
    pub fn new(function: &Function) -> Self {
        Self { of_inst: filled_map(function.insts.len(), None), ..Self::default() }
    }

    pub fn of_inst(&self, inst: InstId) -> Option<TermId> {
        self.of_inst[inst]
    }

    fn shared(&mut self, shape: Shape, width: Option<u32>, anchor: Point, until: Point) -> TermId {
        let all = &mut self.all;
        let new = || {
            let hides_promises = matches!(shape, Shape::Operation { flags, operands, .. }
                if flags.contains(PROMISES_MORE) || operands.iter().any(|&id| all[id].hides_promises));
            all.push(Term { shape, width, anchor, until, name: None, hides_promises })
        };
        *self.by_shape.entry((shape, width)).or_insert_with(new)
    }

    /// For `and`, `or` and the selects that stand for them: the value that one operand forces on the result, and both.
    pub fn as_logic(&self, id: TermId) -> Option<(bool, [TermId; 2])> {
        let Shape::Operation { op, operands: [first, second, third], .. } = self[id].shape else {
            return None;
        };
        let is = |id: TermId, truth| self[id].constant() == Some(Bits::from_bool(truth));
        match op {
            IntOp::And | IntOp::Or => Some((op == IntOp::Or, [first, second])),
            IntOp::Select if is(third, false) => Some((false, [first, second])),
            IntOp::Select if is(second, true) => Some((true, [first, third])),
            _ => None,
        }
    }

    /// The test of which `id` is the opposite.
    pub fn as_negation(&self, id: TermId) -> Option<TermId> {
        let Shape::Operation { op: IntOp::Xor, operands: [first, second, _], .. } = self[id].shape else {
            return None;
        };
        if self[second].constant() == Some(Bits::from_bool(true)) { Some(first) } else { None }
    }
}

impl<'a> Solver<'a> {
    pub fn width_of(&self, ty: Type) -> Option<u32> {
        let Some(space) = ty.address_space() else { return ty.modelled_width() };
        let layout = &self.module.layout;
        layout
            .address_width(space)
            .filter(|&bits| bits == layout.index_width(space) && bits <= Bits::MAX_WIDTH)
    }

    pub fn width(&self, term: TermId) -> Option<u32> {
        self.terms[term].width
    }

    pub fn is_operation(&self, term: TermId) -> bool {
        matches!(self.terms[term].shape, Shape::Operation { .. })
    }

    /// The first point at which all leaves of `term` are there.
    pub fn anchor(&self, term: TermId) -> Point {
        self.terms[term].anchor
    }

    /// Lets `inst` be another value that refines it, as a load is the value that was stored. This does nothing once
    /// a question has led to `inst`.
    pub fn equate(&mut self, inst: InstId, term: TermId) {
        self.terms.of_inst[inst].get_or_insert(term);
    }

    pub fn constant(&mut self, bits: Bits) -> TermId {
        self.terms.shared(Shape::Constant(bits), Some(bits.width()), 0, Point::MAX)
    }

    pub fn operation(&mut self, mut op: IntOp, flags: Flags, width: Option<u32>, given: &[TermId]) -> TermId {
        let mut operands: [TermId; 3] = std::array::from_fn(|index| *given.get(index).unwrap_or(&given[0]));
        let order = |id: TermId| (self.terms[id].constant().is_some(), id);
        if let Some(commuted) = op.commuted()
            && !flags.contains(Flags::NUSW)
            && order(operands[0]) > order(operands[1])
        {
            (op, operands) = (commuted, [operands[1], operands[0], operands[1]]);
        }
        let (mut anchor, mut until) = (0, Point::MAX);
        for &operand in given {
            (anchor, until) = (anchor.max(self.terms[operand].anchor), until.min(self.terms[operand].until));
        }
        let shape = Shape::Operation { op, flags, operands, arity: given.len() as u8 };
        self.terms.shared(shape, width, anchor, until)
    }

    /// `term` at another width. `flags` are those of a truncation.
    pub fn resized(&mut self, term: TermId, extension: IntOp, flags: Flags, width: u32) -> Option<TermId> {
        Some(match self.terms[term].width?.cmp(&width) {
            std::cmp::Ordering::Equal => term,
            std::cmp::Ordering::Less => self.operation(extension, Flags::empty(), Some(width), &[term]),
            std::cmp::Ordering::Greater => self.operation(IntOp::Trunc, flags, Some(width), &[term]),
        })
    }

    /// `value` has to be a constant, an argument, or an instruction that can be reached.
    pub fn term(&mut self, value: Value) -> TermId {
        let root = match value {
            Value::Constant(constant) => return self.term_of_constant(constant),
            Value::Argument(_) => {
                let width = self.width_of(self.function.type_of(value));
                return self.terms.shared(Shape::Leaf(value), width, 0, Point::MAX);
            }
            Value::Inst(inst) => inst,
        };
        let mut pending: SmallVec<[InstId; 8]> = SmallVec::new();
        let mut inst = root;
        loop {
            if let Some(term) = self.terms.of_inst[inst] {
                let Some(user) = pending.pop() else { return term };
                inst = user;
                continue;
            }
            count_steps(1);
            let pure = self.modelled_operation(&self.function[inst]);
            let operands = pure.iter().flat_map(|pure| pure.operands);
            let mut missing = operands.filter_map(|operand| operand.as_inst());
            if let Some(operand) = missing.find(|&operand| self.terms.of_inst[operand].is_none()) {
                pending.push(std::mem::replace(&mut inst, operand));
                continue;
            }
            let computed = pure.and_then(|pure| self.term_of_operation(pure, self.function[inst].ty));
            let term = computed.unwrap_or_else(|| self.leaf(inst));
            self.terms.all[term].name.get_or_insert(inst);
            self.terms.of_inst[inst] = Some(term);
        }
    }

    fn leaf(&mut self, inst: InstId) -> TermId {
        let (own, block) = (&self.function[inst], self.places.block_of(inst));
        let (shape, anchor) = match own.kind {
            Kind::Phi => (Shape::Phi(inst), self.places.top(block)),
            _ => (Shape::Leaf(inst.into()), self.places.of(inst)),
        };
        let (width, until) = (self.width_of(own.ty), self.places.end(block));
        self.terms.all.push(Term { shape, width, anchor, until, name: None, hides_promises: false })
    }

    fn term_of_constant(&mut self, constant: Constant) -> TermId {
        let (shape, width) = (Shape::Leaf(constant.into()), self.width_of(constant.ty()));
        let is_plain =
            |part: &Constant| matches!(part.kind(), ConstantKind::Global(_) | ConstantKind::Int(_));
        let known = match constant.kind() {
            ConstantKind::Int(bits) => Some(self.constant(*bits)),
            ConstantKind::Zero if let Some(width) = width => Some(self.constant(Bits::zero(width))),
            ConstantKind::Zero | ConstantKind::Global(_) | ConstantKind::Number(_) => {
                Some(self.terms.shared(shape, width, 0, Point::MAX))
            }
            ConstantKind::Expression { op, flags, operands } if operands.iter().all(is_plain) => {
                let operands: SmallVec<[Value; 3]> = operands.iter().map(|&part| part.into()).collect();
                self.term_of_operation(Pure { op: *op, flags: *flags, operands: &operands }, constant.ty())
            }
            _ => None,
        };
        // Any other may have `undef` in it, so that two mentions are two values.
        known.unwrap_or_else(|| {
            self.terms.all.push(Term {
                shape,
                width,
                anchor: 0,
                until: Point::MAX,
                name: None,
                hides_promises: false,
            })
        })
    }

    /// The operation of `inst`, if it may become a term. A field of `llvm.*.with.overflow` is an operation of its own.
    fn modelled_operation(&self, inst: &'a Inst) -> Option<Pure<'a>> {
        let operation = |inst: &'a Inst| {
            let mut pure = inst.as_pure()?;
            if inst.promises_more() {
                pure.flags |= PROMISES_MORE;
                if !matches!(pure.op, Op::Int(_) | Op::WithOverflow(_)) {
                    return None;
                }
            }
            let is_call = matches!(inst.kind, Kind::Call(_));
            if is_call && !pure.is_well_typed(inst.ty, self.function) { None } else { Some(pure) }
        };
        let pure = operation(inst)?;
        match pure.op {
            Op::ExtractValue(path) => {
                let pair = operation(self.function.definition(pure.operands[0])?)?;
                let Op::WithOverflow(arithmetic) = pair.op else { return None };
                let op = if path[0] == 0 { arithmetic.operation().0 } else { IntOp::Overflows(arithmetic) };
                Some(Pure { op: Op::Int(op), ..pair })
            }
            // Each `freeze` makes a choice of its own.
            Op::Int(IntOp::Freeze) => None,
            Op::Int(_) | Op::Gep(_) => Some(pure),
            Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr | CastOp::BitCast) => Some(pure),
            _ => None,
        }
    }

    /// The instructions among the operands have their terms. The term is poison wherever the operation is.
    fn term_of_operation(&mut self, Pure { op, flags, operands }: Pure<'_>, ty: Type) -> Option<TermId> {
        let (width, first) = (self.width_of(ty), self.function.type_of(operands[0]));
        let is_stable = |space| self.module.layout.has_stable_addresses(space);
        match op {
            Op::Int(_) if !first.address_space().is_none_or(is_stable) => None,
            Op::Int(op) => {
                let operands: SmallVec<[_; 3]> = operands.iter().map(|&operand| self.term(operand)).collect();
                Some(self.operation(op, flags, width, &operands))
            }
            _ if ty.lanes().is_some() || first.lanes().is_some() => None,
            Op::Gep(source) => self.term_of_gep(source, flags.with_implied(), operands, width?),
            Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr | CastOp::BitCast) => {
                let operand = self.term(operands[0]);
                self.resized(operand, IntOp::ZExt, Flags::empty(), width?)
            }
            _ => None,
        }
    }

    /// One `add` for each index, in the order in which the Language Reference says that they do not wrap.
    fn term_of_gep(&mut self, source: Type, flags: Flags, operands: &[Value], width: u32) -> Option<TermId> {
        let (mut address, indices) = (self.term(operands[0]), &operands[1..]);
        if indices.len() > MAX_INDICES {
            return None;
        }
        // The flags ask more than that the sums do not wrap.
        let of_sum = if flags.is_empty() { flags } else { flags | PROMISES_MORE };
        let mut of_product = flags & Flags::NUW;
        of_product.set(Flags::NSW, flags.contains(Flags::NUSW));
        let (mut constant_so_far, mut steps): (_, SmallVec<[TermId; 2]>) = (0, smallvec![]);
        for (position, &index) in indices.iter().enumerate() {
            let offset =
                self.module.gep_offset(source, indices[..=position].iter().map(|index| index.as_int()))?;
            let bytes =
                offset.constant.checked_sub(std::mem::replace(&mut constant_so_far, offset.constant))?;
            let fitting =
                |bytes: i128| Some(Bits::from_signed(width, bytes)).filter(|fit| fit.signed() == bytes);
            match offset.scaled.last() {
                Some(&(last, scale)) if last == position => {
                    let (index, scale) =
                        (self.term(index), fitting(scale.into()).filter(|fit| !fit.is_zero())?);
                    let mut step = self.resized(index, IntOp::SExt, of_product, width)?;
                    if scale.unsigned() != 1 {
                        let scale = self.constant(scale);
                        step = self.operation(IntOp::Mul, of_product, Some(width), &[step, scale]);
                    }
                    steps.push(step);
                }
                // Also a step of no bytes has to be in bounds, unless its index is zero.
                _ if index.as_int().is_some_and(|index| !index.is_zero()) => {
                    steps.push(self.constant(fitting(bytes.into())?))
                }
                _ => {}
            }
        }
        for step in steps {
            address = self.operation(IntOp::Add, of_sum, Some(width), &[address, step]);
        }
        Some(address)
    }
}
