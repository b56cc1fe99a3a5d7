//! An integer expression that stands on its own, away from any function.

use std::fmt;

use smallvec::SmallVec;

use super::knowledge::Promise;
use crate::analysis::Facts;
use crate::ir::{Bits, Flags, IntOp, Op, Predicate, Type};
use crate::synthesis::cone::{Cone, Operation, Term, Terms, members};

/// Operands come before their users, and the root is last. Each use of a constant is a node of its own.
///
/// It prints as one line without names, which [`Self::parse`] reads. Two expressions that differ only in their
/// names have the same line: `8 ? ule=9; 8 = 1; 8 add nuw 0 1` adds 1 to a variable that is at most 9.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expression {
    pub nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub width: u32,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Variable(Vec<Promise>),
    Constant(Bits),
    Operation {
        operation: Operation,
        /// Whether something outside the expression uses it, so that it stays whatever becomes of the root.
        is_shared: bool,
    },
}

/// Whether an expression may have this operation. Each of the others is no instruction, or is free to choose.
pub fn is_minable(op: IntOp) -> bool {
    !matches!(op, IntOp::Freeze | IntOp::AnyExt | IntOp::Overflows(_))
}

/// An operation's name, with the predicate of a compare after `separator`.
pub fn full_name(op: IntOp, separator: &str) -> String {
    match op {
        IntOp::ICmp(predicate) => format!("icmp{separator}{}", predicate.name()),
        _ => op.name().into(),
    }
}

impl Node {
    pub fn operation(&self) -> Option<&Operation> {
        if let Kind::Operation { operation, .. } = &self.kind { Some(operation) } else { None }
    }

    pub fn operands(&self) -> &[usize] {
        self.operation().map_or(&[], |operation| &operation.operands)
    }

    pub fn constant(&self) -> Option<Bits> {
        if let Kind::Constant(value) = self.kind { Some(value) } else { None }
    }

    pub fn promises(&self) -> Option<&[Promise]> {
        if let Kind::Variable(promises) = &self.kind { Some(promises) } else { None }
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.kind, Kind::Operation { is_shared: true, .. })
    }

    fn set_shared(&mut self, shared: bool) {
        if let Kind::Operation { is_shared, .. } = &mut self.kind {
            *is_shared = shared;
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        let width = words.next()?.parse().ok().filter(|width| (1..=Bits::MAX_WIDTH).contains(width))?;
        let kind = match words.next()? {
            "?" => Kind::Variable(words.map(|word| Promise::parse(word, width)).collect::<Option<_>>()?),
            "=" => Kind::Constant(Bits::from_signed(width, words.next()?.parse().ok()?)),
            name => {
                let op = match name.strip_prefix("icmp.") {
                    Some(predicate) => IntOp::ICmp(Predicate::from_name(predicate)?),
                    None => IntOp::all().find(|&op| op.name() == name && is_minable(op))?,
                };
                let operands = words.clone().filter_map(|word| word.parse().ok()).collect();
                let flags =
                    words.clone().filter_map(Flags::from_keyword).collect::<Flags>() & op.allowed_flags();
                Kind::Operation {
                    operation: Operation { op, flags, operands },
                    is_shared: words.any(|word| word == "shared"),
                }
            }
        };
        Some(Self { width, kind })
    }
}

impl Expression {
    pub fn root(&self) -> usize {
        self.nodes.len() - 1
    }

    pub fn nodes_where(&self, holds: impl Fn(&Node) -> bool) -> Terms {
        self.nodes
            .iter()
            .enumerate()
            .filter(|(_, node)| holds(node))
            .fold(0, |set, (index, _)| set | 1 << index)
    }

    pub fn operations(&self) -> Terms {
        self.nodes_where(|node| node.operation().is_some())
    }

    /// The nodes of `roots`, and all that they are computed from.
    pub fn reach(&self, roots: Terms) -> Terms {
        let needed = |reached: Terms, (index, node): (usize, &Node)| match reached >> index & 1 {
            1 => node.operands().iter().fold(reached, |all, operand| all | 1 << operand),
            _ => reached,
        };
        self.nodes.iter().enumerate().rev().fold(roots, needed)
    }

    /// The nodes that stay whatever becomes of the root.
    pub fn staying(&self) -> Terms {
        self.reach(self.nodes_where(Node::is_shared))
    }

    pub fn cone(&self) -> Cone {
        let mut terms: Vec<Term> = Vec::with_capacity(self.nodes.len());
        for node @ &Node { width, ref kind } in &self.nodes {
            let facts = match kind {
                Kind::Variable(promises) => {
                    promises.iter().fold(Facts::unknown(Some(width)), |facts, promise| promise.add_to(facts))
                }
                Kind::Constant(value) => Facts::exactly(*value),
                Kind::Operation { operation: Operation { op, flags, operands }, .. } => {
                    let operands: SmallVec<[_; 3]> =
                        operands.iter().map(|&operand| terms[operand].facts).collect();
                    Facts::transfer(*op, *flags, Some(width), &operands)
                }
            };
            let (operation, is_shared) = (node.operation().cloned(), node.is_shared());
            terms.push(Term { operation, width, facts, is_assumed: false, is_shared });
        }
        Cone { terms }
    }

    /// The operations of `kept` that the root still needs. Any other becomes a variable with its facts.
    pub fn cut(&self, kept: Terms) -> Self {
        let (mut cut, cone) = (self.clone(), self.cone());
        let removed = self.operations() & !kept;
        for index in members(removed) {
            let Node { width, kind } = &mut cut.nodes[index];
            *kind = Kind::Variable(Promise::all_of(&cone.terms[index].facts, *width));
        }
        members(removed)
            .flat_map(|index| cone.operands(index))
            .for_each(|&used| cut.nodes[used].set_shared(true));
        cut.below(cut.root()).0
    }

    /// The expression that has `root` as its root, and the index that each node has there.
    pub fn below(&self, root: usize) -> (Self, Vec<Option<usize>>) {
        let (mut part, mut indices) = (Self::default(), vec![None; self.nodes.len()]);
        let root = self.copy(root, &mut part, &mut indices);
        part.nodes[root].set_shared(false);
        (part, indices)
    }

    /// Operands are copied from left to right, which numbers the nodes of equal expressions alike.
    fn copy(&self, index: usize, to: &mut Self, indices: &mut [Option<usize>]) -> usize {
        if let Some(copied) = indices[index] {
            return copied;
        }
        let mut node = self.nodes[index].clone();
        if let Kind::Operation { operation, .. } = &mut node.kind {
            operation.operands.iter_mut().for_each(|operand| *operand = self.copy(*operand, to, indices));
        }
        to.nodes.push(node);
        *indices[index].insert(to.root())
    }

    /// None unless the text is a well-typed expression.
    pub fn parse(text: &str) -> Option<Self> {
        let nodes: Vec<_> = text.split("; ").map(Node::parse).collect::<Option<_>>()?;
        let is_well_typed = |(index, node): (usize, &Node)| {
            node.operation().is_none_or(|Operation { op, operands, .. }| {
                let (types, ty) =
                    (operands.iter().map(|&operand| Type::int(nodes[operand].width)), Type::int(node.width));
                operands.len() == op.arity()
                    && operands.iter().all(|&operand| operand < index)
                    && Op::Int(*op).signature().apply(types, Some(ty)) == Some(ty)
                    && op.exists_at(nodes[operands[0]].width, node.width)
            })
        };
        (nodes.len() <= Terms::BITS as usize && nodes.iter().enumerate().all(is_well_typed))
            .then_some(Self { nodes })
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Node { width, kind }) in self.nodes.iter().enumerate() {
            write!(f, "{}{width} ", if index == 0 { "" } else { "; " })?;
            match kind {
                Kind::Variable(promises) => {
                    f.write_str("?")?;
                    promises.iter().try_for_each(|promise| write!(f, " {}", promise.word()))?;
                }
                Kind::Constant(value) => write!(f, "= {}", value.signed())?,
                Kind::Operation { operation: Operation { op, flags, operands }, is_shared } => {
                    f.write_str(&full_name(*op, "."))?;
                    flags
                        .keywords()
                        .chain(is_shared.then_some("shared"))
                        .try_for_each(|word| write!(f, " {word}"))?;
                    operands.iter().try_for_each(|operand| write!(f, " {operand}"))?;
                }
            }
        }
        Ok(())
    }
}
