//! Finds a fold for an expression, and strips it of all that it does not need.

use serde::{Deserialize, Serialize};

use super::Memo;
use super::expression::{Expression, Kind, Node};
use super::fold::{Fold, Pricing};
use super::harvest::MAX_OPERATIONS;
use super::knowledge::{Promise, Relation};
use crate::ir::{Bits, IntOp};
use crate::synthesis::cone::{Expr, Terms, members};
use crate::synthesis::superoptimize::{Prices, Superoptimizer};

/// How many of an expression's operations are searched, one number after the other. Small cuts are quick, and many
/// expressions have the same ones.
const CUTS: [usize; 4] = [2, 4, 7, MAX_OPERATIONS];

/// In a larger cut a product or quotient is taken for a variable, or no guess could be checked.
const MAX_CUT_WITH_PRODUCTS: usize = 4;

#[derive(Deserialize, Serialize)]
pub struct Find {
    pub fold: Fold,
    /// What it saves at the expression, in hundredths. That may be more than the fold shows.
    pub saving: u64,
}

#[derive(Clone, Copy)]
pub struct Searcher<'a> {
    pub superoptimizer: Superoptimizer,
    pub pricing: Pricing<'a>,
    pub memo: &'a Memo,
}

impl Searcher<'_> {
    /// The fold of the smallest cut that has one. It is not proved.
    pub fn find(self, expression: &Expression) -> anyhow::Result<Option<Find>> {
        let mut previous = 0;
        for size in CUTS {
            let kept = nearest(expression, size);
            if kept & !std::mem::replace(&mut previous, kept) == 0 {
                continue;
            }
            let cut = expression.cut(kept);
            if let Some(find) =
                self.memo.answer("search", &cut.to_string(), || Ok(self.find_in(cut.clone())))?
            {
                return Ok(Some(find));
            }
        }
        Ok(None)
    }

    fn find_in(self, source: Expression) -> Option<Find> {
        let (target, saving) = self.cheaper(&source)?;
        // A gain that an operand has on its own is found there, and does not count again for each user.
        let mut freed = members(source.operations() & !source.staying() & !(1 << source.root()));
        if freed.any(|inner| self.cheaper(&source.below(inner).0).is_some_and(|(_, own)| own >= saving)) {
            return None;
        }
        let mut reduction = Reduction { searcher: self, source, target };
        reduction.run();
        Some(Find { fold: Fold::new(&reduction.source, &reduction.target)?, saving })
    }

    fn cheaper(self, source: &Expression) -> Option<(Expr, u64)> {
        // With this limit, no sum of prices overflows.
        let narrow = |price: u64| price.min(u64::from(u32::MAX / Terms::BITS / 2)) as u32;
        let staying = source.staying();
        let price =
            |node: usize| if staying >> node & 1 == 1 { 0 } else { narrow(self.pricing.of(source, node)) };
        let terms: Vec<_> = (0..source.nodes.len()).map(price).collect();
        let prices = Prices { terms: &terms, new_operation: narrow(self.pricing.of_plain_operation()) };
        let target =
            self.superoptimizer.search(&source.cone(), prices, |target| self.saving(source, target) > 0)?;
        let saving = self.saving(source, &target);
        Some((target, saving))
    }

    fn saving(self, source: &Expression, target: &Expr) -> u64 {
        Fold::new(source, target).map_or(0, |fold| fold.saving(self.pricing))
    }
}

/// The `size` operations nearest to the root. Those that a fold can free come first.
fn nearest(expression: &Expression, size: usize) -> Terms {
    let (staying, mut kept, mut waiting) = (expression.staying(), 0 as Terms, vec![expression.root()]);
    let is_product =
        |node: &Node| node.operation().is_some_and(|it| it.op == IntOp::Mul || it.op.is_division());
    while !waiting.is_empty() && (kept.count_ones() as usize) < size {
        let index = waiting.remove(waiting.iter().position(|&index| staying >> index & 1 == 0).unwrap_or(0));
        let node = &expression.nodes[index];
        let is_too_hard = size > MAX_CUT_WITH_PRODUCTS && kept != 0 && is_product(node);
        if node.operation().is_some() && kept >> index & 1 == 0 && !is_too_hard {
            kept |= 1 << index;
            waiting.extend(node.operands());
        }
    }
    kept
}

/// Makes a fold more general step by step, and keeps each step after which it still holds and pays.
struct Reduction<'a> {
    searcher: Searcher<'a>,
    source: Expression,
    target: Expr,
}

impl Reduction<'_> {
    fn run(&mut self) {
        // Facts go first: an operation that gives way to a variable must not leave its work to them.
        self.each_live(Self::drop_promises);
        self.each_live(Self::drop_operation);
        self.each_live(Self::drop_flags);
        self.each_live(Self::drop_constant);
        self.each_live(Self::drop_promises);
        self.each_live(Self::loosen_bounds);
    }

    /// Takes `step` at each node that the root still needs, from the root down.
    fn each_live(&mut self, step: fn(&mut Self, usize)) {
        for index in (0..self.source.nodes.len()).rev() {
            if self.source.reach(1 << self.source.root()) >> index & 1 == 1 {
                step(self, index);
            }
        }
    }

    fn attempt(&mut self, source: Expression, target: Expr) -> bool {
        let holds = self.searcher.saving(&source, &target) > 0
            && self.searcher.superoptimizer.refines(&source.cone(), &target);
        if holds {
            (self.source, self.target) = (source, target);
        }
        holds
    }

    fn replace(&mut self, index: usize, kind: Kind) -> bool {
        let mut source = self.source.clone();
        source.nodes[index].kind = kind;
        self.attempt(source, self.target.clone())
    }

    fn drop_operation(&mut self, index: usize) {
        if self.source.nodes[index].operation().is_some() && index != self.source.root() {
            let (facts, width) = (self.source.cone().terms[index].facts, self.source.nodes[index].width);
            let mut promises = Promise::all_of(&facts, width);
            promises.retain(|promise| !matches!(promise, Promise::Bound(..)));
            self.replace(index, Kind::Variable(promises));
        }
    }

    fn drop_flags(&mut self, index: usize) {
        for flag in self.source.nodes[index].operation().map(|operation| operation.flags).unwrap_or_default()
        {
            let mut kind = self.source.nodes[index].kind.clone();
            if let Kind::Operation { operation, .. } = &mut kind {
                operation.flags -= flag;
            }
            self.replace(index, kind);
        }
    }

    /// Puts one variable for all uses of a constant, or else one for this use alone.
    fn drop_constant(&mut self, index: usize) {
        let Some(value) = self.source.nodes[index].constant() else { return };
        let alike = self.source.nodes_where(|node| node.constant() == Some(value))
            & self.source.reach(1 << self.source.root());
        let (mut source, first) = (self.source.clone(), alike.trailing_zeros() as usize);
        source.nodes[first].kind = Kind::Variable(Vec::new());
        for node in &mut source.nodes {
            if let Kind::Operation { operation, .. } = &mut node.kind {
                operation
                    .operands
                    .iter_mut()
                    .filter(|operand| alike >> **operand & 1 == 1)
                    .for_each(|it| *it = first);
            }
        }
        if !self.replace(index, Kind::Variable(Vec::new())) {
            self.attempt(source, with_term_for(&self.target, value, first));
        }
    }

    fn drop_promises(&mut self, index: usize) {
        let promises = self.source.nodes[index].promises().unwrap_or_default().to_vec();
        if promises.is_empty() || self.replace(index, Kind::Variable(Vec::new())) {
            return;
        }
        for promise in promises.into_iter().rev() {
            let mut others = self.source.nodes[index].promises().unwrap_or_default().to_vec();
            others.retain(|&other| other != promise);
            self.replace(index, Kind::Variable(others));
        }
    }

    fn loosen_bounds(&mut self, index: usize) {
        for (position, promise) in
            self.source.nodes[index].promises().unwrap_or_default().to_vec().into_iter().enumerate()
        {
            let Promise::Bound(relation, bound) = promise else { continue };
            loosen(relation, bound, |looser| {
                let mut promises = self.source.nodes[index].promises().unwrap_or_default().to_vec();
                promises[position] = Promise::Bound(relation, looser);
                self.replace(index, Kind::Variable(promises))
            });
        }
    }
}

/// Offers ever looser bounds. The last that `accepts` takes is the loosest that it would.
fn loosen(relation: Relation, mut bound: Bits, mut accepts: impl FnMut(Bits) -> bool) {
    let (width, loosest) = (bound.width(), relation.loosest(bound.width()));
    for step in (0..width).rev().map(|place| Bits::new(width, 1 << place)) {
        let looser = match relation {
            Relation::Zeros | Relation::Ones => Some(bound & !step).filter(|&looser| looser != bound),
            Relation::AtMost | Relation::SignedAtMost => (step < loosest - bound).then(|| bound + step),
            Relation::AtLeast | Relation::SignedAtLeast => (step < bound - loosest).then(|| bound - step),
        };
        bound = looser.filter(|&looser| accepts(looser)).unwrap_or(bound);
    }
}

fn with_term_for(expr: &Expr, constant: Bits, term: usize) -> Expr {
    match expr {
        Expr::Constant(value) if *value == constant => Expr::Term(term),
        Expr::Apply(op, width, operands) => Expr::Apply(
            *op,
            *width,
            operands.iter().map(|operand| with_term_for(operand, constant, term)).collect(),
        ),
        other => other.clone(),
    }
}
