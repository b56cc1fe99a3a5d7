//! Rewrites that each stand for many rules. They are pure functions from a [`Cone`] to a shorter expression.

mod checker;
mod circuit;
mod cone;
mod diagram;
mod goal;
mod like_terms;
mod resubstitute;
mod samples;
mod search;
#[cfg(test)]
mod tests;
mod truth_table;
mod value_sets;

use egg::Id;
use smallvec::SmallVec;

use self::cone::{Cone, Expr, Operation, Term};
pub use self::resubstitute::{Effort, Failures};
use super::class::Traits;
use super::graph::Graph;
use super::native::Native;
use super::node::Node;
use super::saturator::Saturator;
use crate::ir::{IntOp, Type};

/// The operations of a cone. With their operands they fit into [`cone::Terms`].
const MAX_OPERATIONS: usize = 24;

impl Saturator<'_> {
    /// Looks for shorter forms of an instruction of the input.
    pub(super) fn apply_algebra(&mut self, node: &Node) -> Option<()> {
        let graph = &self.graph;
        let operands = node.args.iter().map(|&arg| graph.principal(arg));
        let below: SmallVec<[IntOp; 3]> = operands.filter_map(Node::int_op).collect();
        (!below.is_empty() && self.depth(self.visited()) == 0 && is_transparent(graph, node)).then_some(())?;
        let op = node.int_op()?;
        let is_logic = truth_table::is_gate(op) && below.iter().copied().any(truth_table::is_gate);
        let is_sum = like_terms::may_collect(op, &below);
        (is_logic || is_sum || self.effort.share(false).is_some()).then_some(())?;
        let gathering = Gathering::new(graph, self.visited(), node);
        let may_search = self.effort.share(gathering.is_tree).is_some();
        (is_logic || is_sum || may_search).then_some(())?;
        let (cone, classes) = gathering.into_cone()?;
        let wanted =
            [(Native::TruthTable, is_logic), (Native::LikeTerms, is_sum), (Native::Resubstitute, may_search)];
        for (native, may_apply) in wanted {
            if !may_apply || !self.has(native) || self.is_replaced() {
                continue;
            }
            let attempt = self.begin_attempt();
            let shorter = match native {
                Native::TruthTable => truth_table::shortest_logic(&cone),
                Native::LikeTerms => like_terms::collect_like_terms(&cone),
                _ => resubstitute::resubstitute(&cone, &mut self.effort, &mut self.failures),
            };
            if let Some(expr) = shorter {
                let class = self.add_expr(&expr, &classes, node.ty);
                if expr.size() == 0 { self.simplify(native, class) } else { self.offer(native, class) }
            }
            self.end_attempt(attempt, native.name());
        }
        Some(())
    }

    fn add_expr(&mut self, expr: &Expr, classes: &[Id], shape: Type) -> Id {
        match expr {
            Expr::Term(term) => classes[*term],
            Expr::Constant(value) => self.add_bits(shape.with_width(value.width()), *value),
            Expr::Apply(op, width, operands) => {
                let args: SmallVec<[Id; 3]> =
                    operands.iter().map(|operand| self.add_expr(operand, classes, shape)).collect();
                self.add_int(*op, shape.with_width(*width), &args)
            }
        }
    }
}

/// Whether each lane of a node is a function of that lane of its operands, all modelled integers.
fn is_transparent(graph: &Graph, node: &Node) -> bool {
    let is_alike = |ty: Type| ty.modelled_width().is_some() && ty.lanes() == node.ty.lanes();
    node.int_op().is_some_and(|op| !matches!(op, IntOp::Freeze | IntOp::AnyExt))
        && is_alike(node.ty)
        && node.args.iter().all(|&arg| is_alike(graph.ty(arg)))
}

/// A class near the root.
struct Neighbour<'a> {
    plain: Id,
    /// The same value with what the region knows of it, if the root uses that.
    class: Id,
    /// Its node and the neighbours that are its operands, unless it is a leaf.
    opened: Option<(&'a Node, SmallVec<[usize; 3]>)>,
    term: Option<usize>,
}

struct Gathering<'a> {
    graph: &'a Graph,
    neighbours: SmallVec<[Neighbour<'a>; 16]>,
    /// Whether nothing but constants is used twice.
    is_tree: bool,
    cone: Cone,
    classes: Vec<Id>,
}

impl<'a> Gathering<'a> {
    /// Finds the nodes nearest to `node`.
    fn new(graph: &'a Graph, root: Id, node: &'a Node) -> Self {
        let mut this = Self {
            graph,
            neighbours: SmallVec::new(),
            is_tree: true,
            cone: Cone::default(),
            classes: Vec::new(),
        };
        this.neighbour(root);
        let (mut next, mut operations) = (0, 0);
        while next < this.neighbours.len()
            && operations < MAX_OPERATIONS
            && this.neighbours.len() + 3 <= cone::Terms::BITS as usize
        {
            let node = if next == 0 { node } else { graph.principal(this.neighbours[next].plain) };
            if is_transparent(graph, node) {
                let operands = node.args.iter().map(|&arg| this.neighbour(arg)).collect();
                this.neighbours[next].opened = Some((node, operands));
                operations += 1;
            }
            next += 1;
        }
        this
    }

    /// The cone, and the class of each term.
    fn into_cone(mut self) -> Option<(Cone, Vec<Id>)> {
        self.cone.terms.reserve(self.neighbours.len());
        self.classes.reserve(self.neighbours.len());
        self.term(0, 0)?;
        Some((self.cone, self.classes))
    }

    fn neighbour(&mut self, id: Id) -> usize {
        let (class, plain) = (self.graph.resolve(id), self.graph.plain(id));
        let known = self.neighbours.iter().position(|known| known.plain == plain);
        self.is_tree &= known.is_none() || self.graph.int(plain).is_some();
        let index = known.unwrap_or_else(|| {
            self.neighbours.push(Neighbour { plain, class, opened: None, term: None });
            self.neighbours.len() - 1
        });
        if self.neighbours[index].class == plain {
            self.neighbours[index].class = class;
        }
        index
    }

    /// Adds a neighbour after its operands. None if unions have made it an operand of itself.
    fn term(&mut self, index: usize, depth: usize) -> Option<usize> {
        let Neighbour { plain, class, ref opened, term } = self.neighbours[index];
        if term.is_some() || depth > MAX_OPERATIONS {
            return term;
        }
        let operation = match opened.clone() {
            Some((node, operands)) => {
                let operands = operands
                    .into_iter()
                    .map(|operand| self.term(operand, depth + 1))
                    .collect::<Option<_>>()?;
                Some(Operation { op: node.int_op()?, flags: node.flags, operands })
            }
            None => None,
        };
        let (width, facts) = (self.graph.ty(class).modelled_width()?, *self.graph.facts(class));
        let is_shared = self.graph.class(plain).traits.contains(Traits::SHARED);
        self.cone.terms.push(Term { operation, width, facts, is_assumed: class != plain, is_shared });
        self.classes.push(class);
        self.neighbours[index].term = Some(self.cone.root());
        self.neighbours[index].term
    }
}
