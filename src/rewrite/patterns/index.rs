//! Rules by the operation at their root and those just below it.

use egg::Id;

use super::accesses::has_head_of;
use super::constants::Value;
use super::program::Role;
use crate::egraph::{Graph, Node};
use crate::ir::Op;
use crate::rewrite::registry::Candidate;
use crate::rules::{Operator, Rule, ScalarType, Shape, TermId, TermKind, Width};

/// What a value can match: bits for its operations, and above those the following.
type Features = u64;

/// Each operation on integers has a bit of its own. The others share those bits, which costs a needless attempt
/// only for a value that operations of both kinds can give.
const OPERATION_BITS: usize = 56;
const OPERATIONS: Features = (1 << OPERATION_BITS) - 1;
const CONSTANT: Features = 1 << OPERATION_BITS;
const BOOLEAN: Features = CONSTANT << 1;
/// The literals that patterns name most.
const LITERALS: [(i128, Features); 3] = [(0, CONSTANT << 2), (1, CONSTANT << 3), (-1, CONSTANT << 4)];
const FLOAT: Features = CONSTANT << 5;
const POINTER: Features = CONSTANT << 6;
const VECTOR: Features = CONSTANT << 7;
const MAX_OPERANDS: usize = 3;

fn bit(op: Op) -> Features {
    1 << (op.code() % OPERATION_BITS)
}

fn features_of(graph: &Graph, id: Id) -> Features {
    let class = graph.class(id);
    let mut all = match class.facts.width() {
        Some(1) => BOOLEAN,
        None if class.ty.float_kind().is_some() => FLOAT,
        None if class.ty.address_space().is_some() => POINTER,
        _ => 0,
    };
    all |= class.ty.lanes().map_or(0, |_| VECTOR);
    if let Some((value, _)) = Value::of(class, Role::Operand) {
        let named = LITERALS.iter().filter(|&&(literal, _)| value.is_literal(literal));
        all |= named.fold(CONSTANT, |all, (_, feature)| all | feature);
    }
    let either_way = |op: Op| bit(op) | op.commuted().map_or(0, bit);
    graph.for_each_alternative(id, |other| all |= graph.node(other.node).op().map_or(0, either_way));
    all
}

#[derive(Clone, Copy)]
struct Entry {
    candidate: Candidate,
    needs: [Features; MAX_OPERANDS],
}

/// Finds the few rules whose patterns may match at a node.
pub struct PatternIndex {
    /// By root operation; then by the first operand that is an operation, and that operation.
    buckets: Vec<Vec<Vec<Entry>>>,
    /// The rules that start at a load, a store or an address that is read.
    accesses: Vec<(Operator, Entry)>,
}

impl PatternIndex {
    /// The bucket of the rules whose root has no operation below it.
    const SHALLOW: usize = MAX_OPERANDS * OPERATION_BITS;

    pub fn new<'a>(rules: impl Iterator<Item = &'a Rule>) -> Self {
        let mut index = Self { buckets: vec![Vec::new(); Op::CODES], accesses: Vec::new() };
        for (rule, number) in rules.zip(0..) {
            let root = &rule.terms[rule.pattern];
            let Some(operator) = root.operator().filter(|_| rule.obstacle().is_none()) else { continue };
            let operands = &root.operands()[usize::from(root.operator() == Some(Operator::FCmp))..];
            let mut needs = [0; MAX_OPERANDS];
            needs.iter_mut().zip(operands).for_each(|(need, &operand)| *need = needed_by(rule, operand));
            let entry = Entry { candidate: Candidate { rewrite: number, is_swapped: false }, needs };
            let Some(op) = operator.op() else {
                index.accesses.push((operator, entry));
                continue;
            };
            index.insert(op, entry);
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

    fn insert(&mut self, root: Op, entry: Entry) {
        let mut needs = entry.needs.iter().enumerate();
        let key = needs.find(|&(_, &need)| need & OPERATIONS != 0);
        let bucket = key.map_or(Self::SHALLOW, |(operand, need)| {
            operand * OPERATION_BITS + need.trailing_zeros() as usize
        });
        let buckets = &mut self.buckets[root.code()];
        buckets.resize(Self::SHALLOW + 1, Vec::new());
        buckets[bucket].push(entry);
    }

    /// The rules that may match at a node which is no pure operation.
    pub fn at_access<'a>(&'a self, graph: &'a Graph, node: &'a Node) -> impl Iterator<Item = Candidate> + 'a {
        let fits = move |(root, entry): &&(Operator, Entry)| {
            let is_met = |(&need, &arg): (&Features, &Id)| need == 0 || need & !features_of(graph, arg) == 0;
            has_head_of(node, *root) && entry.needs.iter().zip(&node.args).all(is_met)
        };
        self.accesses.iter().filter(fits).map(|(_, entry)| entry.candidate)
    }

    /// Appends the rules that may match at `node`.
    pub fn candidates(&self, graph: &Graph, node: &Node, found: &mut Vec<Candidate>) {
        if node.op().is_none() {
            return found.extend(self.at_access(graph, node));
        }
        let Some(buckets) =
            node.op().map(|op| &self.buckets[op.code()]).filter(|buckets| !buckets.is_empty())
        else {
            return;
        };
        let mut features = [0; MAX_OPERANDS];
        features.iter_mut().zip(&node.args).for_each(|(features, &arg)| *features = features_of(graph, arg));
        let mut take = |bucket: usize| {
            let fits = |entry: &&Entry| entry.needs.iter().zip(features).all(|(need, has)| need & !has == 0);
            found.extend(buckets[bucket].iter().filter(fits).map(|entry| entry.candidate));
        };
        take(Self::SHALLOW);
        for (operand, features) in features.into_iter().enumerate() {
            let mut left = features & OPERATIONS;
            while left != 0 {
                take(operand * OPERATION_BITS + left.trailing_zeros() as usize);
                left &= left - 1;
            }
        }
    }
}

fn needed_by(rule: &Rule, term: TermId) -> Features {
    let term = &rule.terms[term];
    let own = match &term.kind {
        TermKind::Literal(value) => {
            LITERALS.iter().find(|(literal, _)| literal == value).map_or(CONSTANT, |(_, feature)| *feature)
        }
        _ if term.is_constant => CONSTANT,
        _ => term.op().map_or(0, bit),
    };
    let is_vector = !matches!(rule.shapes[term.shape], Shape::Scalar | Shape::Matched(_));
    let own = if is_vector { own | VECTOR } else { own };
    own | match rule.types[term.ty] {
        ScalarType::Int(Width::Fixed(1)) => BOOLEAN,
        ScalarType::Float(..) => FLOAT,
        ScalarType::Pointer(_) => POINTER,
        _ => 0,
    }
}

/// The levels of operands that a rule's pattern looks at: 1 for `(add x y)`.
pub fn pattern_depth(rule: &Rule) -> usize {
    fn depth(rule: &Rule, term: TermId) -> usize {
        let operands = rule.terms[term].operands().iter().filter(|_| !rule.terms[term].is_constant);
        operands.map(|&operand| 1 + depth(rule, operand)).max().unwrap_or(0)
    }
    depth(rule, rule.pattern)
}
