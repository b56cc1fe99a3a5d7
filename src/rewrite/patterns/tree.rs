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
//!
//! A program takes few of the edges, so the part below an edge is built when a walk first gets there.

use std::ops::Range;
use std::sync::OnceLock;

use cranelift_entity::EntityRef as _;
use egg::Id;
use smallvec::SmallVec;

use super::constants::Value;
use super::features::Features;
use super::program::Role;
use super::search::is_instance;
use super::symmetry::is_symmetric;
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
    /// The patterns that have come this far.
    paths: Vec<Path>,
    level: OnceLock<Level>,
}

/// Where those patterns go from here.
#[derive(Default)]
struct Level {
    /// The patterns that have no further edge.
    endings: Vec<Ending>,
    forks: Vec<Fork>,
}

/// A pattern on its way down.
#[derive(Clone)]
struct Path {
    found: Ranked,
    /// The term in each register that is filled.
    terms: SmallVec<[TermId; REGISTERS]>,
    /// The first register that no edge has asked about.
    next: usize,
    /// A bit for each register whose operation has been found.
    opened: u32,
}

/// The edges that ask about one register.
struct Fork {
    register: usize,
    /// For each code, the number of edges with a lower one.
    starts: [u8; Op::CODES + 1],
    /// In the order of their codes.
    operations: Vec<(Operator, Tree)>,
    /// In ascending order.
    integers: Vec<(i128, Tree)>,
}

struct Ending {
    found: Ranked,
    /// The registers of which it wants something.
    needs: SmallVec<[(u8, Features); 6]>,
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

impl Level {
    /// Takes `path` along its next edge, or ends it.
    fn add(&mut self, rule: &Rule, mut path: Path) {
        while let Some(&id) = path.terms.get(path.next) {
            let (register, term) = (path.next, &rule.terms[id]);
            path.next += 1;
            if let TermKind::Literal(value) = term.kind {
                return self.fork(register).integer(value).paths.push(path);
            } else if let Some((operator, op)) = term.operator().zip(term.op())
                && !term.is_constant
                && !path.terms[..register].contains(&id)
                && path.terms.len() + term.operands().len() <= REGISTERS
            {
                // Until an operation is found, only the root's operands are in registers.
                path.found.first_operation.get_or_insert((register as u8, op.code() as u8));
                path.opened |= 1 << register;
                path.terms.extend(operands(rule, id));
                return self.fork(register).operation(op, operator).paths.push(path);
            }
        }
        self.endings.push(Ending::new(rule, path));
    }

    fn fork(&mut self, register: usize) -> &mut Fork {
        let index = self.forks.iter().position(|fork| fork.register == register).unwrap_or_else(|| {
            self.forks.push(Fork { register, starts: [0; _], operations: Vec::new(), integers: Vec::new() });
            self.forks.len() - 1
        });
        &mut self.forks[index]
    }
}

impl Ending {
    fn new(rule: &Rule, Path { mut found, terms, opened, .. }: Path) -> Self {
        // On a tie the earlier offer wins, and a new PHI keeps a branch that a `select` does without.
        found.first_operation = found.first_operation.or_else(|| rule.phi_kind().map(|_| (u8::MAX, 0)));
        let mut ending = Self { found, needs: SmallVec::new(), repeats: SmallVec::new() };
        let mut counts: SmallVec<[u8; 32]> = smallvec::smallvec![0; rule.pattern.index() + 1];
        for user in rule.parts(rule.pattern) {
            for operand in rule.terms[user].operands() {
                counts[operand.index()] = counts[operand.index()].saturating_add(1);
            }
        }
        for (register, &id) in terms.iter().enumerate() {
            let is_variable = matches!(rule.terms[id].kind, TermKind::Variable(_));
            let mentions = if is_variable { counts[id.index()] } else { 0 };
            let needs = Features::needed_by(rule, id, mentions == 1 || opened >> register & 1 == 1);
            if !needs.is_empty() {
                ending.needs.push((register as u8, needs));
            }
            if mentions == 2
                && let Some(first) = terms[..register].iter().position(|&earlier| earlier == id)
            {
                ending.repeats.push((first as u8, register as u8));
            }
        }
        ending
    }
}

impl Tree {
    /// The tree of some patterns, each with the root's operands exchanged if its candidate says so.
    /// Here and below, `rules` has all rules by their numbers.
    pub fn new(rules: &[&Rule], candidates: &[Candidate]) -> Self {
        let mut paths = Vec::with_capacity(candidates.len());
        for &candidate in candidates {
            let rule = rules[candidate.rewrite as usize];
            let mut terms: SmallVec<_> = smallvec::smallvec![rule.pattern];
            terms.extend(operands(rule, rule.pattern));
            let (found, opened) =
                (Ranked { first_operation: None, candidate }, rule.terms[rule.pattern].op().is_some());
            let mut path = Path { found, terms, next: 1, opened: opened.into() };
            if candidate.is_swapped {
                if is_symmetric(rule, rule.pattern) {
                    continue;
                }
                path.terms.swap(1, 2);
            }
            paths.push(path);
        }
        Self { paths, level: OnceLock::new() }
    }

    fn level(&self, rules: &[&Rule]) -> &Level {
        self.level.get_or_init(|| {
            let mut level = Level::default();
            for path in &self.paths {
                level.add(rules[path.found.candidate.rewrite as usize], path.clone());
            }
            level
        })
    }

    /// Appends the patterns that may match at `node`, which is in the class `root`. One may come several times.
    pub fn walk(
        &self,
        rules: &[&Rule],
        graph: &Graph,
        scope: &Scope<'_>,
        root: Id,
        node: &Node,
        found: &mut Vec<Ranked>,
    ) {
        #[cfg(test)]
        if GIVES_ALL.get() {
            return self.give_all(rules, found);
        }
        let mut walk = Walk {
            rules,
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

    fn give_all(&self, rules: &[&Rule], found: &mut Vec<Ranked>) {
        found.extend(self.level(rules).endings.iter().map(|ending| ending.found));
        for fork in &self.level(rules).forks {
            let below =
                fork.operations.iter().map(|edge| &edge.1).chain(fork.integers.iter().map(|edge| &edge.1));
            below.for_each(|tree| tree.give_all(rules, found));
        }
    }
}

impl Fork {
    fn operation(&mut self, op: Op, operator: Operator) -> &mut Tree {
        let code = op.code();
        let index = self.operations.iter().position(|edge| edge.0 == operator).unwrap_or_else(|| {
            let index = usize::from(self.starts[code]);
            self.operations.insert(index, (operator, Tree::default()));
            self.starts[code + 1..].iter_mut().for_each(|start| *start += 1);
            index
        });
        &mut self.operations[index].1
    }

    fn integer(&mut self, value: i128) -> &mut Tree {
        let index = self.integers.binary_search_by_key(&value, |edge| edge.0).unwrap_or_else(|index| {
            self.integers.insert(index, (value, Tree::default()));
            index
        });
        &mut self.integers[index].1
    }

    /// The indices of the edges for operations with the code of `op`.
    #[inline]
    fn edges_for(&self, op: Op) -> Range<usize> {
        self.starts[op.code()].into()..self.starts[op.code() + 1].into()
    }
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
    rules: &'a [&'a Rule],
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

    /// The first `filled` registers are in use. Returns whether it has given all that the tree has, so that no other
    /// way into the tree can add anything.
    fn visit(&mut self, tree: &Tree, filled: usize) -> bool {
        let Level { endings, forks } = tree.level(self.rules);
        count_steps(1 + endings.len());
        let mut gives_all = true;
        for ending in endings {
            let has =
                |&(register, needs): &(u8, Features)| self.features[usize::from(register)].contains(needs);
            let may_repeat = |&(first, second): &(u8, u8)| {
                self.graph
                    .may_be_one_value(self.classes[usize::from(first)], self.classes[usize::from(second)])
            };
            if ending.needs.iter().all(has) && ending.repeats.iter().all(may_repeat) {
                self.found.push(ending.found);
            } else {
                gives_all = false;
            }
        }
        for fork in forks {
            let (features, mut finished) = (self.features[fork.register], 0);
            if !fork.integers.is_empty() && features.contains(Features::CONSTANT) {
                finished += self.follow_integers(fork, filled);
            }
            if !fork.operations.is_empty() && features.contains(Features::OPERATION) {
                finished += self.follow_operations(fork, filled);
            }
            gives_all &= finished == fork.integers.len() + fork.operations.len();
        }
        gives_all
    }

    /// Returns the number of edges below which all has been given, as the next one does.
    #[inline(never)]
    fn follow_integers(&mut self, fork: &Fork, filled: usize) -> usize {
        let value = Value::of(self.graph.class(self.classes[fork.register]), Role::Operand);
        let Some((Value::Splat(bits), _)) = value else { return 0 };
        // A pattern may write the bits as a signed or as an unsigned number.
        let unsigned = i128::try_from(bits.unsigned()).ok().filter(|_| bits.is_negative());
        let mut finished = 0;
        for integer in unsigned.into_iter().chain([bits.signed()]) {
            if let Ok(index) = fork.integers.binary_search_by_key(&integer, |edge| edge.0) {
                finished += usize::from(self.visit(&fork.integers[index].1, filled));
            }
        }
        finished
    }

    #[inline(never)]
    fn follow_operations(&mut self, fork: &Fork, filled: usize) -> usize {
        let (graph, features) = (self.graph, self.features[fork.register]);
        let mut finished = SmallVec::<[usize; 8]>::new();
        graph.for_each_alternative(self.classes[fork.register], |alternative| {
            let node = graph.node(alternative.node);
            let Some(op) = node.op() else { return };
            for (op, is_swapped) in [(Some(op), false), (op.commuted(), true)] {
                let Some(op) = op else { continue };
                for edge in fork.edges_for(op) {
                    let (operator, tree) = &fork.operations[edge];
                    if finished.contains(&edge) || !is_instance(node, Some(op), *operator) {
                        continue;
                    }
                    let gives_all = if self.fuel == 0 {
                        tree.give_all(self.rules, self.found);
                        true
                    } else {
                        self.fuel -= 1;
                        let class = graph.class(alternative.node);
                        self.features[fork.register] = features.with_hints_of(class, self.scope);
                        self.enter(tree, filled, node, is_swapped)
                    };
                    if gives_all {
                        finished.push(edge);
                    }
                }
            }
        });
        self.features[fork.register] = features;
        finished.len()
    }

    fn enter(&mut self, tree: &Tree, filled: usize, node: &Node, is_swapped: bool) -> bool {
        self.fill(filled, &node.args);
        if is_swapped {
            self.classes.swap(filled, filled + 1);
            self.features.swap(filled, filled + 1);
        }
        self.visit(tree, filled + node.args.len())
    }
}
