//! A decision tree over the patterns that start with one operation.
//!
//! Patterns share a path for as long as they ask the same questions. The values that have been reached so far
//! stand in numbered *registers*: the root in 0, and its operands after it. An edge asks whether a register holds
//! some operation, whose operands then fill the next registers, or some integer. For the root `add`:
//!
//! ```text
//! (add x x)                 ends at once, and wants the same value in registers 1 and 2
//! (add x 0)                 2 is 0
//! (add (sub x y) y)         1 is a sub ── ends, and wants the same value in 4 and 2
//! (add (sub 0 x) y)             └──────── 3 is 0
//! ```
//!
//! A walk follows only the edges that the graph has, so its time goes by the patterns that come close to matching,
//! and not by how many there are. The tree only rules patterns out. The matcher has the last word on the others.

use std::collections::VecDeque;

use cranelift_entity::EntityRef as _;
use egg::Id;
use smallvec::SmallVec;

use super::constants::Value;
use super::features::Features;
use super::program::Role;
use super::search::is_instance;
use crate::egraph::{Graph, Node};
use crate::ir::{Op, count_steps};
use crate::rewrite::{Candidate, Scope};
use crate::rules::{Operator, Rule, ScalarType, TermId, TermKind};

/// The tree does not look further into a larger pattern.
const REGISTERS: usize = 16;

/// The nodes that one walk may enter. In a denser graph, it gives all patterns below the place where it stops.
const FUEL: usize = 256;

#[cfg(test)]
thread_local! {
    /// Whether the walks on this thread rule nothing out, which shows what the matcher would find without them.
    pub static GIVES_ALL: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

#[derive(Default)]
pub struct Tree {
    /// The patterns that have no further edge.
    endings: Vec<Ending>,
    forks: Vec<Fork>,
}

/// The edges that ask about one register.
struct Fork {
    register: usize,
    /// A bit for each code in `operations`, and for that of its commuted form, modulo the number of bits.
    codes: u128,
    /// In the order of their codes.
    operations: Vec<(usize, Operator, Tree)>,
    /// In ascending order.
    integers: Vec<(i128, Tree)>,
}

struct Ending {
    found: Ranked,
    needs: [Features; REGISTERS],
    /// The registers of the first two mentions of each variable that has several.
    repeats: SmallVec<[(u8, u8); 4]>,
}

/// Rules are tried in this order: those with no operation below the root first, which are the simplest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ranked {
    /// The first operand of the root that is an operation, and the code of that.
    first_operation: Option<(u8, u8)>,
    pub candidate: Candidate,
}

impl Tree {
    /// Adds the pattern of `rule`, with the root's operands exchanged if the candidate says so.
    pub fn insert(&mut self, rule: &Rule, candidate: Candidate) {
        let mut terms: SmallVec<[TermId; REGISTERS]> = [rule.pattern].into_iter().collect();
        terms.extend(operands(rule, rule.pattern));
        if candidate.is_swapped {
            terms.swap(1, 2);
        }
        let mut pending: VecDeque<usize> = (1..terms.len()).collect();
        let (mut tree, mut first_operation, own) = (self, None, terms.len());
        while let Some(register) = pending.pop_front() {
            let (id, known) = (terms[register], terms.len());
            let term = &rule.terms[id];
            if let TermKind::Literal(value) = term.kind {
                tree = tree.fork(register).integer(value);
            } else if let Some((operator, op)) = term.operator().zip(term.op())
                && !term.is_constant
                && !terms[..register].contains(&id)
                && known + term.operands().len() <= REGISTERS
            {
                first_operation =
                    first_operation.or((register < own).then_some((register as u8, op.code() as u8)));
                tree = tree.fork(register).operation(op, operator);
                terms.extend(operands(rule, id));
                pending.extend(known..terms.len());
            }
        }
        // On a tie the earlier offer wins, and a new PHI keeps a branch that a `select` does without.
        let first_operation = first_operation.or(rule.phi_kind().map(|_| (u8::MAX, 0)));
        let mut ending = Ending {
            found: Ranked { first_operation, candidate },
            needs: Default::default(),
            repeats: SmallVec::new(),
        };
        let mut counts: SmallVec<[u8; 32]> = smallvec::smallvec![0; rule.pattern.index() + 1];
        for user in rule.parts(rule.pattern) {
            for operand in rule.terms[user].operands() {
                counts[operand.index()] = counts[operand.index()].saturating_add(1);
            }
        }
        for (register, &id) in terms.iter().enumerate() {
            let is_variable = matches!(rule.terms[id].kind, TermKind::Variable(_));
            let mentions = if is_variable { counts[id.index()] } else { 0 };
            ending.needs[register] = Features::needed_by(rule, id, mentions == 1);
            if let Some(first) =
                terms[..register].iter().position(|&earlier| earlier == id).filter(|_| mentions == 2)
            {
                ending.repeats.push((first as u8, register as u8));
            }
        }
        tree.endings.push(ending);
    }

    fn fork(&mut self, register: usize) -> &mut Fork {
        let index = self.forks.iter().position(|fork| fork.register == register).unwrap_or_else(|| {
            self.forks.push(Fork { register, codes: 0, operations: Vec::new(), integers: Vec::new() });
            self.forks.len() - 1
        });
        &mut self.forks[index]
    }

    /// Appends the patterns that may match at `node`, which is in the class `root`. One may come several times.
    pub fn walk(&self, graph: &Graph, scope: &Scope<'_>, root: Id, node: &Node, found: &mut Vec<Ranked>) {
        #[cfg(test)]
        if GIVES_ALL.get() {
            return self.give_all(found);
        }
        let mut walk = Walk {
            graph,
            scope,
            classes: [root; REGISTERS],
            features: [Features::all(); REGISTERS],
            fuel: FUEL,
            found,
        };
        walk.fill(0, &[root]);
        walk.fill(1, &node.args);
        walk.visit(self, 1 + node.args.len());
    }

    fn give_all(&self, found: &mut Vec<Ranked>) {
        found.extend(self.endings.iter().map(|ending| ending.found));
        for fork in &self.forks {
            let below =
                fork.operations.iter().map(|edge| &edge.2).chain(fork.integers.iter().map(|edge| &edge.1));
            below.for_each(|tree| tree.give_all(found));
        }
    }
}

impl Fork {
    fn operation(&mut self, op: Op, operator: Operator) -> &mut Tree {
        let code = op.code();
        self.codes |= bit_of(op) | op.commuted().map_or(0, bit_of);
        let index = self.operations.iter().position(|edge| edge.1 == operator).unwrap_or_else(|| {
            let index = self.operations.partition_point(|edge| edge.0 < code);
            self.operations.insert(index, (code, operator, Tree::default()));
            index
        });
        &mut self.operations[index].2
    }

    fn integer(&mut self, value: i128) -> &mut Tree {
        let index = self.integers.binary_search_by_key(&value, |edge| edge.0).unwrap_or_else(|index| {
            self.integers.insert(index, (value, Tree::default()));
            index
        });
        &mut self.integers[index].1
    }

    /// Where the edges lead that `node` takes as the operation `op`.
    fn after<'a>(&'a self, node: &'a Node, op: Op) -> impl Iterator<Item = &'a Tree> {
        let code = op.code();
        let edges = self.operations[self.operations.partition_point(|edge| edge.0 < code)..].iter();
        edges
            .take_while(move |edge| edge.0 == code)
            .filter(move |edge| is_instance(node, Some(op), edge.1))
            .map(|edge| &edge.2)
    }
}

fn bit_of(op: Op) -> u128 {
    1 << (op.code() % u128::BITS as usize)
}

/// The operands of a term that are arguments of its node. A predicate, a state of memory and the
/// operands of a PHI are not.
fn operands(rule: &Rule, id: TermId) -> impl Iterator<Item = TermId> {
    let term = &rule.terms[id];
    let values = term.operands()[usize::from(term.operator() == Some(Operator::FCmp))..].iter().copied();
    values.filter(move |&operand| {
        term.phi_op().is_none() && rule.types[rule.terms[operand].ty] != ScalarType::Memory
    })
}

struct Walk<'a> {
    graph: &'a Graph,
    scope: &'a Scope<'a>,
    classes: [Id; REGISTERS],
    features: [Features; REGISTERS],
    fuel: usize,
    found: &'a mut Vec<Ranked>,
}

impl Walk<'_> {
    fn fill(&mut self, first: usize, values: &[Id]) {
        for (register, &value) in (first..REGISTERS).zip(values) {
            let class = self.graph.resolve(value);
            (self.classes[register], self.features[register]) =
                (class, Features::of(self.graph, self.scope, class));
        }
    }

    /// The first `filled` registers are in use.
    fn visit(&mut self, tree: &Tree, filled: usize) {
        count_steps(1 + tree.endings.len());
        for ending in &tree.endings {
            let lacking =
                (0..REGISTERS).fold(0, |all, at| all | (ending.needs[at].bits() & !self.features[at].bits()));
            let may_repeat = |&(first, second): &(u8, u8)| {
                self.graph
                    .may_be_one_value(self.classes[usize::from(first)], self.classes[usize::from(second)])
            };
            if lacking == 0 && ending.repeats.iter().all(may_repeat) {
                self.found.push(ending.found);
            }
        }
        for fork in &tree.forks {
            if !fork.integers.is_empty() && self.features[fork.register].contains(Features::CONSTANT) {
                self.follow_integers(fork, filled);
            }
            if fork.codes != 0 && self.features[fork.register].contains(Features::OPERATION) {
                self.follow_operations(fork, filled);
            }
        }
    }

    fn follow_integers(&mut self, fork: &Fork, filled: usize) {
        let value = Value::of(self.graph.class(self.classes[fork.register]), Role::Operand);
        let Some((Value::Splat(bits), _)) = value else { return };
        // A pattern may write the bits as a signed or as an unsigned number.
        let unsigned = i128::try_from(bits.unsigned()).ok().filter(|_| bits.is_negative());
        for integer in unsigned.into_iter().chain([bits.signed()]) {
            if let Ok(index) = fork.integers.binary_search_by_key(&integer, |edge| edge.0) {
                self.visit(&fork.integers[index].1, filled);
            }
        }
    }

    fn follow_operations(&mut self, fork: &Fork, filled: usize) {
        let graph = self.graph;
        let mut unwalked = SmallVec::<[&Tree; 2]>::new();
        graph.for_each_alternative(self.classes[fork.register], |alternative| {
            let node = graph.node(alternative.node);
            let Some(op) = node.op().filter(|&op| fork.codes & bit_of(op) != 0) else { return };
            for (op, is_swapped) in [(Some(op), false), (op.commuted(), true)] {
                let Some(op) = op else { continue };
                for tree in fork.after(node, op) {
                    if self.fuel > 0 {
                        self.fuel -= 1;
                        self.enter(tree, filled, node, is_swapped);
                    } else if !unwalked.iter().any(|&known| std::ptr::eq(known, tree)) {
                        unwalked.push(tree);
                    }
                }
            }
        });
        unwalked.into_iter().for_each(|tree| tree.give_all(self.found));
    }

    fn enter(&mut self, tree: &Tree, filled: usize, node: &Node, is_swapped: bool) {
        self.fill(filled, &node.args);
        if is_swapped {
            self.classes.swap(filled, filled + 1);
            self.features.swap(filled, filled + 1);
        }
        self.visit(tree, filled + node.args.len());
    }
}
