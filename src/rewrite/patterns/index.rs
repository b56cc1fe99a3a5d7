//! The rules by the operation at their root.

use std::sync::OnceLock;

use egg::Id;

use super::accesses::has_head_of;
use super::tree::{Ranked, Tree};
use crate::egraph::{Graph, Node};
use crate::ir::Op;
use crate::rewrite::{Candidate, Scope};
use crate::rules::{Operator, Rule, TermId};

/// Finds the few rules whose patterns may match at a node.
pub struct PatternIndex<'a> {
    /// By the code of the root's operation.
    operations: Vec<Root<'a>>,
    /// The rules that start at a load, a store or an address that is read.
    accesses: Vec<(Operator, Root<'a>)>,
}

/// The rules that start alike. A program has few of the operations, so a tree is built when it is first needed.
#[derive(Default)]
struct Root<'a> {
    rules: Vec<(&'a Rule, Candidate)>,
    tree: OnceLock<Tree>,
}

impl Root<'_> {
    fn tree(&self) -> &Tree {
        self.tree.get_or_init(|| {
            let mut tree = Tree::default();
            self.rules.iter().for_each(|&(rule, candidate)| tree.insert(rule, candidate));
            tree
        })
    }
}

impl<'a> PatternIndex<'a> {
    pub fn new(rules: impl Iterator<Item = &'a Rule>) -> Self {
        let operations = std::iter::repeat_with(Root::default).take(Op::CODES).collect();
        let mut index = Self { operations, accesses: Vec::new() };
        for (rule, rewrite) in rules.zip(0..) {
            let root = &rule.terms[rule.pattern];
            let Some(operator) = root.operator().filter(|_| rule.fits_egraph()) else { continue };
            let entry = |is_swapped| (rule, Candidate { rewrite, is_swapped });
            if let Some(op) = operator.op() {
                index.operations[op.code()].rules.push(entry(false));
                op.commuted().inspect(|commuted| index.operations[commuted.code()].rules.push(entry(true)));
            } else if let Some((_, known)) = index.accesses.iter_mut().find(|(own, _)| *own == operator) {
                known.rules.push(entry(false));
            } else {
                index.accesses.push((operator, Root { rules: vec![entry(false)], ..Root::default() }));
            }
        }
        index
    }

    /// Fills `found` with the rules that may match at `node`, which is in the class `root`, in their order.
    pub fn candidates(
        &self,
        graph: &Graph,
        scope: &Scope<'_>,
        root: Id,
        node: &Node,
        found: &mut Vec<Ranked>,
    ) {
        found.clear();
        match node.op() {
            Some(op) => self.operations[op.code()].tree().walk(graph, scope, root, node, found),
            None => {
                let roots = self.accesses.iter().filter(|(operator, _)| has_head_of(node, *operator));
                roots.for_each(|(_, rules)| rules.tree().walk(graph, scope, root, node, found));
            }
        }
        found.sort_unstable();
        found.dedup();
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
