//! Where the patterns of a cost model match. Each match is a tile: some nodes that make one instruction.

use std::cell::OnceCell;

use egg::Id;
use smallvec::SmallVec;

use super::bindings::{Bindings, Matches};
use super::program::Program;
use super::search::Search;
use crate::cost::Pattern;
use crate::egraph::{Graph, Node};
use crate::ir::{IntOp, Op};
use crate::rewrite::Scope;

/// The matches of one pattern at one node that are looked at.
const MAX_MATCHES: usize = 4;

pub struct Tile {
    pub pattern: &'static Pattern,
    /// The root comes first, and each other node after one that has its class as an operand.
    pub nodes: SmallVec<[Id; 3]>,
    /// The other operands of those nodes.
    pub operands: SmallVec<[Id; 4]>,
}

pub struct Tiler<'a> {
    scope: Scope<'a>,
    /// For each pattern of the model, once it is first tried.
    programs: Vec<OnceCell<Program>>,
    bindings: Bindings,
    found: Matches,
}

impl<'a> Tiler<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        let programs = scope.env.cost.patterns().iter().map(|_| OnceCell::new()).collect();
        let (bindings, found) = Default::default();
        Self { scope: Scope { listener: None, ..scope }, programs, bindings, found }
    }

    /// The tiles that have the node `root` on top.
    pub fn at(&mut self, graph: &Graph, root: Id) -> Vec<Tile> {
        let (node, mut tiles) = (graph.node(root), Vec::new());
        let Some(name) = node.op().map(Op::name) else { return tiles };
        let all = self.scope.env.cost.patterns().iter().zip(&self.programs);
        for (&pattern, program) in all.filter(|(pattern, _)| pattern.root == name) {
            let has_operand = |&wanted: &&str| {
                let mut members = node.args.iter().flat_map(|&arg| &graph.class(graph.resolve(arg)).members);
                members.any(|&member| graph.node(member).op().is_some_and(|op| op.name() == wanted))
            };
            if !pattern.operands.iter().all(has_operand) || !self.fits_a_register(graph, node) {
                continue;
            }
            let (rule, program) = (&pattern.rule, program.get_or_init(|| Program::new(&pattern.rule)));
            self.found.clear();
            let mut search = Search::new(
                graph,
                &self.scope,
                rule,
                program,
                &mut self.bindings,
                &mut self.found,
                MAX_MATCHES,
            );
            std::iter::once(node).chain(&node.commuted()).for_each(|node| search.run(root, node));
            for bindings in self.found.all() {
                let inner = program.opened.iter().filter(|&term| term != rule.pattern);
                tiles.extend(Tile::new(
                    pattern,
                    root,
                    inner.map(|term| bindings.classes[term]).collect(),
                    graph,
                ));
            }
        }
        tiles
    }

    /// A vector, and an integer of another width, take other instructions than those that a model describes.
    fn fits_a_register(&self, graph: &Graph, root: &Node) -> bool {
        let ty = if matches!(root.int_op(), Some(IntOp::ICmp(_))) { graph.ty(root.args[0]) } else { root.ty };
        let legal = self.scope.env.cost.legal_widths(self.scope.env.module);
        ty.lanes().is_none() && ty.int_width().is_none_or(|width| legal.is_empty() || legal.contains(&width))
    }
}

impl Tile {
    /// None if the search has followed a refinement to one of the `inner` nodes, which is then no operand as it is.
    fn new(pattern: &'static Pattern, root: Id, mut inner: SmallVec<[Id; 3]>, graph: &Graph) -> Option<Self> {
        let mut tile = Self { pattern, nodes: SmallVec::from_slice(&[root]), operands: SmallVec::new() };
        let mut next = 0;
        while let Some(&user) = tile.nodes.get(next) {
            next += 1;
            for class in graph.node(user).args.iter().map(|&arg| graph.resolve(arg)) {
                let is_member = |&node: &Id| graph.find(node) == class;
                if tile.nodes[..next].iter().any(is_member) {
                    // An edge back could close a cycle, as in `a = (and a y)`.
                    return None;
                } else if let Some(position) = inner.iter().position(is_member) {
                    tile.nodes.push(inner.swap_remove(position));
                } else if !tile.nodes.iter().any(is_member) {
                    tile.operands.push(class);
                }
            }
        }
        inner.is_empty().then_some(tile)
    }
}
