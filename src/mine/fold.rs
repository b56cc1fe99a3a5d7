//! An expression together with a cheaper one that may stand for it.

use serde::{Deserialize, Serialize};

use super::expression::{Expression, Kind, Node, full_name};
use crate::cost::{CostModel, Extended, Item, Operand};
use crate::ir::{Constant, Flags, Module, Op, Type};
use crate::synthesis::cone::{Expr, Operation, Terms, members};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(into = "String", try_from = "String")]
pub struct Fold {
    /// The nodes of the source up to its `root`, and then those that only the target has.
    pub both: Expression,
    pub root: usize,
    /// The root of the target.
    pub result: usize,
}

impl Fold {
    /// Leaves out the nodes that the root of `source` does not need. None if `target` needs one of them.
    pub fn new(source: &Expression, target: &Expr) -> Option<Self> {
        let (mut both, indices) = source.below(source.root());
        let (root, result) = (both.root(), append(&mut both, target, &indices)?);
        (both.nodes.len() <= Terms::BITS as usize).then_some(Self { both, root, result })
    }

    pub fn source(&self) -> Expression {
        Expression { nodes: self.both.nodes[..=self.root].to_vec() }
    }

    /// The nodes that are there before the fold, and after it.
    pub fn sides(&self) -> [Terms; 2] {
        [self.root, self.result].map(|root| self.both.reach(1 << root) | self.both.staying())
    }

    /// In hundredths. It is zero if the target is no cheaper.
    pub fn saving(&self, pricing: Pricing<'_>) -> u64 {
        let total = |side| members(side).map(|node| pricing.of(&self.both, node)).sum::<u64>();
        let [before, after] = self.sides().map(total);
        before.saturating_sub(after)
    }

    /// The operations of the source from its root down, as in `icmp-eq-and-shl`.
    pub fn shape(&self) -> String {
        const MAX_NAMED: usize = 4;
        let operations = self.both.nodes[..=self.root].iter().rev().filter_map(Node::operation);
        Vec::from_iter(operations.take(MAX_NAMED).map(|operation| full_name(operation.op, "-"))).join("-")
    }

    /// A name for each node that is no constant: `x`, `y` and so on for variables, `a`, `b` and so on for the rest.
    pub fn names(&self) -> Vec<String> {
        let mut counts = [0; 2];
        let name = |node: &Node| {
            let (letters, count) = match node.kind {
                Kind::Constant(value) => return value.to_string(),
                Kind::Variable(_) => ("xyzwvu", &mut counts[0]),
                Kind::Operation { .. } => ("abcdefghijkl", &mut counts[1]),
            };
            *count += 1;
            letters.get(*count - 1..*count).map_or_else(|| format!("{}{count}", &letters[..1]), String::from)
        };
        self.both.nodes.iter().map(name).collect()
    }
}

fn append(to: &mut Expression, expr: &Expr, indices: &[Option<usize>]) -> Option<usize> {
    let node = match *expr {
        Expr::Term(term) => return indices[term],
        Expr::Constant(value) => Node { width: value.width(), kind: Kind::Constant(value) },
        Expr::Apply(op, width, ref operands) => {
            let operands =
                operands.iter().map(|operand| append(to, operand, indices)).collect::<Option<_>>()?;
            let mut operation = Operation { op, flags: Flags::empty(), operands };
            // LLVM has a constant on the right.
            if let Some(commuted) =
                op.commuted().filter(|_| to.nodes[operation.operands[0]].constant().is_some())
            {
                operation.op = commuted;
                operation.operands.swap(0, 1);
            }
            Node { width, kind: Kind::Operation { operation, is_shared: false } }
        }
    };
    to.nodes.push(node);
    Some(to.root())
}

impl From<Fold> for String {
    fn from(fold: Fold) -> Self {
        format!("{} => {}: {}", fold.root, fold.result, fold.both)
    }
}

impl TryFrom<String> for Fold {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let parse = || {
            let (ends, both) = text.split_once(": ")?;
            let (root, result) = ends.split_once(" => ")?;
            let (both, root, result) =
                (Expression::parse(both)?, root.parse::<usize>().ok()?, result.parse::<usize>().ok()?);
            let (source, target) = (both.nodes.get(root)?, both.nodes.get(result)?);
            let is_whole = both.reach(1 << root).count_ones() as usize == root + 1
                && both.nodes[root..].iter().all(|node| node.promises().is_none());
            (is_whole && source.operation().is_some() && source.width == target.width).then_some(Self {
                both,
                root,
                result,
            })
        };
        parse().ok_or("this is no fold")
    }
}

/// Prices the nodes of expressions.
#[derive(Clone, Copy)]
pub struct Pricing<'a> {
    pub model: &'a CostModel,
    pub module: &'a Module,
}

impl Pricing<'_> {
    /// In hundredths.
    pub fn of(self, expression: &Expression, index: usize) -> u64 {
        let node = &expression.nodes[index];
        let Some(Operation { op, operands, .. }) = node.operation() else { return 0 };
        let operand = |node: &Node| (Type::int(node.width), node.constant().map(Constant::scalar));
        let operands = operands.iter().map(|&index| operand(&expression.nodes[index]));
        self.of_operation(Op::Int(*op), Type::int(node.width), operands)
    }

    /// Each operand is given by its type and its constant value.
    pub fn of_operation(
        self,
        op: Op,
        ty: Type,
        operands: impl Iterator<Item = (Type, Option<Constant>)>,
    ) -> u64 {
        let operands = operands.map(|(ty, constant)| Operand { ty, constant, extended: Extended::empty() });
        self.model
            .price(&Item { name: op.name(), op: Some(op), ty, operands: operands.collect() }, self.module)
    }

    /// What a plain operation costs on most widths.
    pub fn of_plain_operation(self) -> u64 {
        self.of(&Expression::parse("32 ?; 32 xor 0 0").expect("this is well typed"), 1)
    }
}
