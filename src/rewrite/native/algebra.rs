//! Hands the cone of an instruction to [`crate::synthesis`], and offers the shorter expression that comes back.

use std::cell::Cell;

use egg::Id;
use smallvec::SmallVec;

use super::vectors::cones::shorten_by_lane;
use crate::egraph::{Graph, Node, Traits};
use crate::ir::{IntOp, Type};
use crate::rewrite::{Limits, Site};
use crate::synthesis::cone::{self, Cone, Expr, Operation, Term};
use crate::synthesis::resubstitute::{Effort, Outcome, resubstitute};
use crate::synthesis::{like_terms, truth_table};

/// The operations of a cone. With their operands they fit into [`cone::Terms`].
const MAX_OPERATIONS: usize = 24;

/// What the three rules here keep from one site to the next.
pub struct ConeSearch {
    effort: Effort,
    /// How often the input uses each term of the latest cone.
    uses: Vec<u32>,
    /// The cone that was gathered last, which the next rule is likely to want too.
    latest: Option<Gathered>,
}

struct Gathered {
    root: Id,
    cone: Cone,
    /// The class of each term.
    classes: Vec<Id>,
    is_tree: bool,
}

impl ConeSearch {
    pub fn new(effort: Effort) -> Self {
        Self { effort, uses: Vec::new(), latest: None }
    }
}

pub(super) fn shorten_logic(site: &mut Site<'_>, node: &Node) -> Option<()> {
    if !truth_table::is_gate(node.int_op()?)
        || !operations_below(site, node)?.into_iter().any(truth_table::is_gate)
    {
        return None;
    }
    shorten(site, true, |cone, _| truth_table::shortest_logic(cone))
}

pub(super) fn collect_terms(site: &mut Site<'_>, node: &Node) -> Option<()> {
    if !like_terms::may_collect(node.int_op()?, &operations_below(site, node)?) {
        return None;
    }
    shorten(site, true, |cone, _| like_terms::collect_like_terms(cone))
}

pub(super) fn search_cone(site: &mut Site<'_>, node: &Node) -> Option<()> {
    operations_below(site, node)?;
    if is_one_step_from_leaves(site) {
        return None;
    }
    let (effort, memo, gave_up) = (site.notes.search.effort, &site.scope.registry.searches, Cell::new(false));
    let takes_tree = effort.takes_any_tree || is_chain(site.graph, node);
    shorten(site, takes_tree, |cone, uses| match resubstitute(cone, uses, effort, memo) {
        Outcome::Shorter(expr) => Some(expr),
        outcome => {
            gave_up.set(gave_up.get() || outcome == Outcome::GaveUp);
            None
        }
    });
    if gave_up.get() {
        site.notes.limits |= Limits::SEARCH;
    }
    Some(())
}

/// Whether a rule has offered one operation on values that no search looks into. A search would only find that again.
fn is_one_step_from_leaves(site: &Site<'_>) -> bool {
    let graph = &*site.graph;
    let is_leaf = |&arg: &Id| {
        graph.constant(arg).is_some()
            || (graph.class(arg).original.is_some() && graph.principal(arg).int_op().is_none())
    };
    graph.nodes(site.root).any(|node| node.int_op().is_some() && node.args.iter().all(is_leaf))
}

/// Whether `node` and the one below it, which nothing else uses, have one operand each that is no constant.
fn is_chain(graph: &Graph, node: &Node) -> bool {
    let only_variable = |node: &Node| {
        let mut variables = node.args.iter().copied().filter(|&arg| graph.constant(arg).is_none());
        variables.next().filter(|_| variables.next().is_none())
    };
    only_variable(node).is_some_and(|below| {
        graph.class(graph.plain(below)).uses <= 1 && only_variable(graph.principal(below)).is_some()
    })
}

/// The operations of the operands, if there are some and `node` is an instruction of the input that has a cone.
fn operations_below(site: &Site<'_>, node: &Node) -> Option<SmallVec<[IntOp; 3]>> {
    if !site.is_in_input() {
        return None;
    }
    let mut below = SmallVec::new();
    for &arg in &node.args {
        if let Some(op) = site.graph.principal(arg).int_op() {
            below.push(op);
        }
    }
    if !below.is_empty() && is_transparent(site.graph, node) { Some(below) } else { None }
}

/// Offers what `method` makes of the site's cone, given how often the input uses each term.
fn shorten(
    site: &mut Site<'_>,
    takes_tree: bool,
    method: impl Fn(&Cone, &[u32]) -> Option<Expr>,
) -> Option<()> {
    let (graph, search) = (&*site.graph, &mut site.notes.search);
    let gathered = match search.latest.take().filter(|latest| latest.root == site.root) {
        Some(latest) => Some(latest).filter(|latest| takes_tree || !latest.is_tree)?,
        None => {
            let gathering = Gathering::new(graph, site.root, site.node);
            let is_tree = Some(gathering.is_tree).filter(|&is_tree| takes_tree || !is_tree)?;
            let (cone, classes) = gathering.into_cone()?;
            search.uses.clear();
            search.uses.extend(classes.iter().map(|&class| graph.class(graph.plain(class)).uses));
            Gathered { root: site.root, cone, classes, is_tree }
        }
    };
    if let Some(expr) = method(&gathered.cone, &search.uses) {
        let class = add_expr(site, &expr, &gathered.classes, site.node.ty);
        if expr.size() == 0 { site.simplify(class) } else { site.offer(class) }
    }
    shorten_by_lane(site, &gathered.cone, &gathered.classes, |site, cone| {
        method(cone, &site.notes.search.uses)
    });
    site.notes.search.latest = Some(gathered);
    Some(())
}

fn add_expr(site: &mut Site<'_>, expr: &Expr, classes: &[Id], shape: Type) -> Id {
    match expr {
        Expr::Term(term) => classes[*term],
        Expr::Constant(value) => site.add_bits(shape.with_width(value.width()), *value),
        Expr::Apply(op, width, operands) => {
            let args: SmallVec<[Id; 3]> =
                operands.iter().map(|operand| add_expr(site, operand, classes, shape)).collect();
            site.add_int(*op, shape.with_width(*width), &args)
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
#[derive(Clone, Copy)]
struct Neighbour<'a> {
    plain: Id,
    /// The same value with what the region knows of it, if the root uses that.
    class: Id,
    /// Its node and the neighbours that are its operands, unless it is a leaf.
    opened: Option<(&'a Node, [usize; 3])>,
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
                let mut operands = [0; 3];
                for (operand, &arg) in operands.iter_mut().zip(&node.args) {
                    *operand = this.neighbour(arg);
                }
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
        let Neighbour { plain, class, opened, term } = self.neighbours[index];
        if term.is_some() || depth > MAX_OPERATIONS {
            return term;
        }
        let operation = match opened {
            Some((node, neighbours)) => {
                let mut operands = SmallVec::new();
                for &operand in &neighbours[..node.args.len()] {
                    operands.push(self.term(operand, depth + 1)?);
                }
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
