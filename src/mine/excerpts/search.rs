//! Looks for a value or one new operation that can stand for the root of an excerpt.
//!
//! The parts of the excerpt are tried from the smallest on, first without a condition. So the fold has only what it needs.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::{Excerpt, Kind, Node, width};
use crate::circuit::{likely, likely_float};
use crate::ir::{Bits, CastOp, Flags, Float, FloatOp, FloatPredicate, IntOp, Op, Predicate, Type};
use crate::mine::fold::Pricing;
use crate::mine::memo::Memo;
use crate::semantics::{Lane, Operation};

/// The inputs that are drawn, and of those the ones with a defined result that a search needs at least and takes at most.
const DRAWS: usize = 2000;
const MIN_ROWS: usize = 16;
const MAX_ROWS: usize = 200;

/// The guesses for one part that the solver is asked about.
const MAX_GUESSES: usize = 2;

#[derive(Deserialize, Serialize)]
pub struct Find {
    pub fold: Excerpt,
    /// In hundredths.
    pub saving: u64,
}

type Prover<'a> = &'a dyn Fn(&Excerpt) -> anyhow::Result<bool>;

/// The fold of the smallest part that has one which `is_proved`.
pub fn find(
    whole: &Excerpt,
    pricing: Pricing<'_>,
    seed: u64,
    memo: &Memo,
    is_proved: Prover<'_>,
) -> anyhow::Result<Option<Find>> {
    let conditions = std::iter::once(None).chain(whole.conditions.iter().copied().map(Some));
    for condition in conditions {
        for part in (1..=whole.operations().len()).filter_map(|size| whole.part(size, condition)) {
            let found =
                memo.answer("excerpt", &part.to_string(), || part.search(pricing, seed, is_proved))?;
            if found.is_some() {
                // The search of integer expressions has any other fold.
                return Ok(found.filter(|_| condition.is_some() || part.has_other_types()));
            }
        }
    }
    Ok(None)
}

impl Excerpt {
    /// The `size` operations nearest to the root. None if `condition` is about other values.
    fn part(&self, size: usize, condition: Option<usize>) -> Option<Self> {
        let (mut opened, mut next) = (vec![self.root], 0);
        while let Some(&user) = opened.get(next) {
            for &operand in self.nodes[user].operands() {
                if opened.len() < size && self.nodes[operand].op().is_some() && !opened.contains(&operand) {
                    opened.push(operand);
                }
            }
            next += 1;
        }
        let is_operand =
            |index: &usize| opened.iter().any(|&user| self.nodes[user].operands().contains(index));
        let compared = condition.map_or(&[][..], |index| self.nodes[index].operands());
        if compared.iter().any(|index| !is_operand(index) && self.nodes[*index].constant().is_none()) {
            return None;
        }
        let is_whole = |index: usize| opened.contains(&index) || condition == Some(index);
        let kept = Vec::from_iter(
            (0..self.nodes.len())
                .filter(|index| is_whole(*index) || is_operand(index) || compared.contains(index)),
        );
        let renumbered = |index: usize| kept.partition_point(|&other| other < index);
        let is_used_outside = |index: usize| {
            self.nodes
                .iter()
                .enumerate()
                .any(|(user, node)| !is_whole(user) && node.operands().contains(&index))
        };
        let node = |&index: &usize| {
            let kind = match self.nodes[index].kind.clone() {
                Kind::Operation { op, flags, operands, is_shared } if is_whole(index) => Kind::Operation {
                    op,
                    flags,
                    operands: operands.into_iter().map(renumbered).collect(),
                    is_shared: is_shared || is_used_outside(index),
                },
                Kind::Operation { .. } => Kind::Variable { is_noundef: false, range: None },
                leaf => leaf,
            };
            Node { ty: self.nodes[index].ty, kind }
        };
        let root = renumbered(self.root);
        Some(Self {
            nodes: kept.iter().map(node).collect(),
            root,
            conditions: condition.map(renumbered).into_iter().collect(),
            result: root,
        })
    }

    fn search(&self, pricing: Pricing<'_>, seed: u64, is_proved: Prover<'_>) -> anyhow::Result<Option<Find>> {
        let mut rows = self.rows(&mut Rng::with_seed(seed));
        let Some(first) = rows.get(MIN_ROWS).and_then(|row| row[self.root].value()) else { return Ok(None) };
        // A guess may use the constants of the excerpt in other forms, and the value of the root.
        let mut pool = self.clone();
        for node in self.constants(first) {
            if !pool.nodes.contains(&node) {
                rows.iter_mut().for_each(|row| row.push(pool.value(&node, row)));
                pool.nodes.push(node);
            }
        }
        let (root, kind) = (self.root, self.nodes[self.root].ty.modelled_float());
        let is_nan =
            |lane: Lane| kind.zip(lane.value()).is_some_and(|(kind, bits)| Float::new(kind, bits).is_nan());
        let fits = |value: &dyn Fn(&[Lane]) -> Lane| {
            rows.iter().all(|row| value(row) == row[root] || is_nan(row[root]) && is_nan(value(row)))
        };
        let values = Vec::from_iter(
            (0..pool.nodes.len()).filter(|index| *index != root && !pool.conditions.contains(index)),
        );
        let old = values
            .iter()
            .filter(|&&index| pool.nodes[index].ty == pool.nodes[root].ty && fits(&|row| row[index]));
        let mut folds = Vec::from_iter(old.map(|&result| Self { result, ..pool.clone() }));
        for node in pool.new_operations(&values).into_iter().filter(|node| fits(&|row| pool.value(node, row)))
        {
            folds.push(Self {
                result: pool.nodes.len(),
                nodes: [&pool.nodes[..], &[node]].concat(),
                ..pool.clone()
            });
        }
        folds.retain(|fold| fold.saving(pricing) > 0);
        folds.sort_by_key(|fold| std::cmp::Reverse(fold.saving(pricing)));
        for fold in folds.iter().take(MAX_GUESSES) {
            if is_proved(fold)? {
                return Ok(Some(Find { saving: fold.saving(pricing), fold: fold.plainest(is_proved)? }));
            }
        }
        Ok(None)
    }

    /// The values of all nodes for inputs that meet the conditions, and for which the root is not poison.
    fn rows(&self, random: &mut Rng) -> Vec<Vec<Lane>> {
        let constants = Vec::from_iter(self.nodes.iter().filter_map(|node| node.constant()?.as_bits()));
        let draw = |_| {
            let (mut row, mut notable) = (Vec::<Lane>::new(), constants.clone());
            for node in &self.nodes {
                let width = width(node.ty)?;
                // Two variables have to be equal now and then.
                let twin =
                    random.choice(&notable).filter(|bits| bits.width() == width && random.u8(..4) == 0);
                let lane = match (&node.kind, node.ty.modelled_float()) {
                    (Kind::Variable { .. }, _) if let Some(&twin) = twin => Lane::Value(twin),
                    (Kind::Variable { .. }, Some(kind)) => Lane::Value(likely_float(kind, &notable, random)),
                    (Kind::Variable { .. }, None) => Lane::Value(likely(width, &notable, random)),
                    _ => self.value(node, &row),
                };
                notable.extend(lane.value());
                row.push(lane);
            }
            let holds = |&index: &usize| row[index].value().is_some_and(|bits| !bits.is_zero());
            (row[self.root] != Lane::Poison && self.conditions.iter().all(holds)).then_some(row)
        };
        (0..DRAWS).filter_map(draw).take(MAX_ROWS).collect()
    }

    /// Of a constant or an operation. A pointer is its address, and a trap is poison.
    fn value(&self, node: &Node, row: &[Lane]) -> Lane {
        let number = |ty: Type| if ty.address_space().is_some() { Type::int(u64::BITS) } else { ty };
        let (op, flags, operands) = match node.kind {
            Kind::Operation { op, flags, ref operands, .. } => (op, flags, operands),
            Kind::Constant(bits) if let Some(width) = width(node.ty) => {
                return Lane::Value(Bits::new(width, bits));
            }
            _ => return Lane::Poison,
        };
        let lanes = Vec::from_iter(operands.iter().map(|&operand| row[operand]));
        let operand_types = &Vec::from_iter(operands.iter().map(|&operand| number(self.nodes[operand].ty)));
        let (op, flags) = match (op, &lanes[..]) {
            (Op::Cast(CastOp::PtrToInt), &[Lane::Value(address)]) => {
                return Lane::Value(address.resize(width(node.ty).unwrap_or(1)));
            }
            (Op::Gep(_), &[Lane::Value(base), Lane::Value(offset)])
                if flags.intersects(Flags::INBOUNDS | Flags::NUSW) =>
            {
                if u64::try_from(base.unsigned() as i128 + offset.signed()).is_err() {
                    return Lane::Poison;
                }
                (Op::Int(IntOp::Add), flags & Flags::NUW)
            }
            (Op::Gep(_), _) => (Op::Int(IntOp::Add), flags & Flags::NUW),
            _ => (op, flags),
        };
        Operation { op, flags, ty: number(node.ty), operand_types, is_big_endian: None }
            .scalar(&lanes)
            .unwrap_or(Lane::Poison)
    }

    /// `value` is one that the root can have.
    fn constants(&self, value: Bits) -> Vec<Node> {
        let constant = |ty, bits: Bits| Node { ty, kind: Kind::Constant(bits.unsigned()) };
        let root = self.nodes[self.root].ty;
        let mut nodes = Vec::from_iter(root.address_space().is_none().then(|| constant(root, value)));
        let floats = Vec::from_iter(self.nodes.iter().filter_map(|node| node.constant()?.as_float()));
        for &Node { ty, .. } in self.nodes.iter().filter(|node| matches!(node.kind, Kind::Variable { .. })) {
            nodes.push(Node { ty, kind: Kind::Constant(0) });
            for float in floats.iter().filter_map(|float| Some(float.converted(ty.modelled_float()?))) {
                nodes.extend(
                    [false, true].map(|is_negative| constant(ty, float.with_sign(is_negative).bits())),
                );
            }
        }
        nodes
    }

    /// Each operation on `values` that has the type of the root.
    fn new_operations(&self, values: &[usize]) -> Vec<Node> {
        use {FloatOp as F, IntOp as I};
        let (ty, mut nodes) = (self.nodes[self.root].ty, Vec::new());
        let mut add = |op, operands: &[usize]| {
            nodes.push(Node {
                ty,
                kind: Kind::Operation {
                    op,
                    flags: Flags::empty(),
                    operands: operands.into(),
                    is_shared: false,
                },
            });
        };
        let of_type = |ty| values.iter().copied().filter(move |&index| self.nodes[index].ty == ty);
        for &first in values.iter().filter(|&&index| self.nodes[index].constant().is_none()) {
            let from = self.nodes[first].ty;
            let mut binary = Vec::new();
            if from == ty && ty.float_kind().is_some() {
                [F::Neg, F::Abs].into_iter().for_each(|op| add(Op::Float(op), &[first]));
                binary.extend(
                    [F::Add, F::Sub, F::Mul, F::Div, F::CopySign, F::MinNum, F::MaxNum].map(Op::Float),
                );
            } else if from == ty && ty.int_width().is_some() {
                binary.extend(
                    [I::Add, I::Sub, I::And, I::Or, I::Xor, I::UMin, I::UMax, I::SMin, I::SMax].map(Op::Int),
                );
            }
            if ty == Type::bool() && from.float_kind().is_some() {
                binary.extend(FloatPredicate::ALL.iter().map(|&predicate| Op::FCmp(predicate)));
            } else if ty == Type::bool() {
                binary.extend(Predicate::ALL.iter().map(|&predicate| Op::Int(I::ICmp(predicate))));
            }
            for op in binary {
                of_type(from).for_each(|second| add(op, &[first, second]));
            }
            casts(from, ty).into_iter().for_each(|op| add(op, &[first]));
            for yes in of_type(ty).filter(|_| from == Type::bool()) {
                of_type(ty).for_each(|no| add(Op::Int(I::Select), &[first, yes, no]));
            }
        }
        nodes
    }

    fn saving(&self, pricing: Pricing<'_>) -> u64 {
        let price = |index: usize| {
            let Node { ty, kind: Kind::Operation { op, operands, .. } } = &self.nodes[index] else {
                return 0;
            };
            let operands = operands.iter().map(|&operand| &self.nodes[operand]);
            pricing.of_operation(*op, *ty, operands.map(|node| (node.ty, node.constant())))
        };
        let total = |root| self.below(self.shared().chain([root])).into_iter().map(price).sum::<u64>();
        total(self.root).saturating_sub(total(self.result))
    }

    /// Without the flags and the `noundef` that the fold does not need.
    fn plainest(&self, is_proved: Prover<'_>) -> anyhow::Result<Self> {
        let mut fold = self.clone();
        for index in 0..fold.nodes.len() {
            let mut plainer = fold.clone();
            match &mut plainer.nodes[index].kind {
                Kind::Variable { is_noundef, .. } => *is_noundef = false,
                Kind::Operation { flags, .. } => *flags = Flags::empty(),
                Kind::Constant(_) => {}
            }
            if plainer.nodes != fold.nodes && is_proved(&plainer)? {
                fold = plainer;
            }
        }
        Ok(fold)
    }
}

fn casts(from: Type, to: Type) -> Vec<Op> {
    use std::cmp::Ordering::{Greater, Less};
    let (Some(old), Some(new)) = (from.lane_width(), to.lane_width()) else { return Vec::new() };
    match (from.float_kind().is_some(), to.float_kind().is_some(), old.cmp(&new)) {
        (false, false, Less) => vec![Op::Int(IntOp::ZExt), Op::Int(IntOp::SExt)],
        (false, false, Greater) => vec![Op::Int(IntOp::Trunc)],
        (false, true, _) => vec![Op::Cast(CastOp::UiToFp), Op::Cast(CastOp::SiToFp)],
        (true, false, _) => vec![Op::Cast(CastOp::FpToUi), Op::Cast(CastOp::FpToSi)],
        (true, true, Less) => vec![Op::Cast(CastOp::FpExt)],
        (true, true, Greater) => vec![Op::Cast(CastOp::FpTrunc)],
        _ => Vec::new(),
    }
}
