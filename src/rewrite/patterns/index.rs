//! Rules by the operation at their root and those just below it.

use egg::Id;

use crate::egraph::{Graph, Node};
use crate::ir::{Arithmetic, Bits, IntOp, Predicate};
use crate::rewrite::registry::Candidate;
use crate::rules::{Rule, TermId, TermKind, Width};

/// What a value can match: a bit for each operation, and above those the following.
type Shapes = u64;

const CODES: usize = 56;
const OPERATIONS: Shapes = (1 << CODES) - 1;
const CONSTANT: Shapes = 1 << CODES;
const BOOLEAN: Shapes = CONSTANT << 1;
/// The literals that patterns name most.
const LITERALS: [(i128, Shapes); 3] = [(0, CONSTANT << 2), (1, CONSTANT << 3), (-1, CONSTANT << 4)];
const MAX_OPERANDS: usize = 3;

fn code(op: IntOp) -> usize {
    use IntOp::*;
    const PLAIN: [IntOp; 39] = [
        Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor, Select, Freeze, Trunc, ZExt,
        SExt, AnyExt, UMin, UMax, SMin, SMax, Abs, CtPop, Ctlz, Cttz, BSwap, BitReverse, FShl, FShr, UAddSat,
        SAddSat, USubSat, SSubSat, UShlSat, SShlSat, UCmp, SCmp,
    ];
    match op {
        ICmp(predicate) => predicate as usize,
        Overflows(arithmetic) => Predicate::ALL.len() + arithmetic as usize,
        _ => {
            Predicate::ALL.len()
                + Arithmetic::ALL.len()
                + PLAIN.iter().take_while(|&&other| other != op).count()
        }
    }
}

fn shapes_of(graph: &Graph, class: Id) -> Shapes {
    let facts = graph.facts(class);
    let either_way = |op: IntOp| 1 << code(op) | op.commuted().map_or(0, |commuted| 1 << code(commuted));
    let own = facts.constant().map_or(0, |value| {
        let named =
            LITERALS.iter().filter(|(literal, _)| Bits::from_signed(value.width(), *literal) == value);
        named.fold(CONSTANT, |all, (_, shape)| all | shape)
    });
    let mut all = own | if facts.width() == Some(1) { BOOLEAN } else { 0 };
    graph.for_each_alternative(class, |other| all |= graph.node(other.node).int_op().map_or(0, either_way));
    all
}

#[derive(Clone, Copy)]
struct Entry {
    candidate: Candidate,
    needs: [Shapes; MAX_OPERANDS],
}

/// Finds the few rules whose patterns may match at a node.
pub struct PatternIndex {
    /// By root operation; then by the first operand that is an operation, and that operation.
    buckets: Vec<Vec<Vec<Entry>>>,
}

impl PatternIndex {
    /// The bucket of the rules whose root has no operation below it.
    const SHALLOW: usize = MAX_OPERANDS * CODES;

    pub fn new(rules: &[Rule]) -> Self {
        let mut index = Self { buckets: vec![Vec::new(); CODES] };
        for (rule, number) in rules.iter().zip(0..) {
            let TermKind::Operation { op, operands, .. } = &rule.terms[rule.pattern].kind else { continue };
            let mut needs = [0; MAX_OPERANDS];
            needs.iter_mut().zip(operands).for_each(|(need, &operand)| *need = needed_by(rule, operand));
            index.insert(*op, Entry { candidate: Candidate { rewrite: number, is_swapped: false }, needs });
            if let Some(commuted) = op.commuted() {
                needs.swap(0, 1);
                index.insert(
                    commuted,
                    Entry { candidate: Candidate { rewrite: number, is_swapped: true }, needs },
                );
            }
        }
        index
    }

    fn insert(&mut self, root: IntOp, entry: Entry) {
        let mut needs = entry.needs.iter().enumerate();
        let key = needs.find(|&(_, &need)| need & OPERATIONS != 0);
        let bucket =
            key.map_or(Self::SHALLOW, |(operand, need)| operand * CODES + need.trailing_zeros() as usize);
        let buckets = &mut self.buckets[code(root)];
        buckets.resize(Self::SHALLOW + 1, Vec::new());
        buckets[bucket].push(entry);
    }

    /// Appends the rules that may match at `node`.
    pub fn candidates(&self, graph: &Graph, node: &Node, found: &mut Vec<Candidate>) {
        let Some(op) = node.int_op() else { return };
        let mut shapes = [0; MAX_OPERANDS];
        shapes.iter_mut().zip(&node.args).for_each(|(shapes, &arg)| *shapes = shapes_of(graph, arg));
        let buckets = &self.buckets[code(op)];
        let mut take = |bucket: usize| {
            let fits = |entry: &&Entry| entry.needs.iter().zip(shapes).all(|(need, has)| need & !has == 0);
            found.extend(buckets.get(bucket).into_iter().flatten().filter(fits).map(|entry| entry.candidate));
        };
        take(Self::SHALLOW);
        for (operand, shapes) in shapes.into_iter().enumerate() {
            let mut left = shapes & OPERATIONS;
            while left != 0 {
                take(operand * CODES + left.trailing_zeros() as usize);
                left &= left - 1;
            }
        }
    }
}

fn needed_by(rule: &Rule, term: TermId) -> Shapes {
    let term = &rule.terms[term];
    let own = match &term.kind {
        TermKind::Poison | TermKind::Variable(_) => 0,
        TermKind::Operation { op, .. } if !term.is_constant => 1 << code(*op),
        TermKind::Literal(value) => {
            LITERALS.iter().find(|(literal, _)| literal == value).map_or(CONSTANT, |(_, shape)| *shape)
        }
        _ => CONSTANT,
    };
    own | if matches!(rule.widths[term.width], Width::Fixed(1)) { BOOLEAN } else { 0 }
}

/// The levels of operands that a rule's pattern looks at: 1 for `(add x y)`.
pub fn pattern_depth(rule: &Rule) -> usize {
    fn depth(rule: &Rule, term: TermId) -> usize {
        let operands = rule.terms[term].operands().iter().filter(|_| !rule.terms[term].is_constant);
        operands.map(|&operand| 1 + depth(rule, operand)).max().unwrap_or(0)
    }
    depth(rule, rule.pattern)
}
