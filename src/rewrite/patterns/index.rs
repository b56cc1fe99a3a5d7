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
    rules: Vec<&'a Rule>,
    /// By the code of the root's operation.
    operations: Vec<Root>,
    /// The rules that start at a load, a store or an address that is read.
    accesses: Vec<(Operator, Root)>,
}

/// The rules that start alike. A program has few of the operations, so a tree is begun when it is first needed.
#[derive(Default)]
struct Root {
    candidates: Vec<Candidate>,
    tree: OnceLock<Tree>,
}

impl<'a> PatternIndex<'a> {
    pub fn new(rules: impl Iterator<Item = &'a Rule>) -> Self {
        let rules = Vec::from_iter(rules);
        let mut operations = Vec::from_iter(std::iter::repeat_with(Root::default).take(Op::CODES));
        let mut accesses: Vec<(Operator, Root)> = Vec::new();
        for (rule, rewrite) in rules.iter().zip(0..) {
            let Some(operator) = rule.terms[rule.pattern].operator().filter(|_| rule.fits_egraph()) else {
                continue;
            };
            let straight = Candidate { rewrite, is_swapped: false };
            if let Some(op) = operator.op() {
                operations[op.code()].candidates.push(straight);
                if let Some(commuted) = op.commuted() {
                    operations[commuted.code()].candidates.push(Candidate { is_swapped: true, ..straight });
                }
            } else if let Some((_, known)) = accesses.iter_mut().find(|(own, _)| *own == operator) {
                known.candidates.push(straight);
            } else {
                accesses.push((operator, Root { candidates: vec![straight], ..Root::default() }));
            }
        }
        Self { rules, operations, accesses }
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
        let mut walk = |Root { candidates, tree }: &Root| {
            let tree = tree.get_or_init(|| Tree::new(&self.rules, candidates));
            tree.walk(&self.rules, graph, scope, root, node, found);
        };
        match node.op() {
            // All GEPs have one code, and patterns know only one kind.
            Some(op @ Op::Gep(_)) if op != Op::ptradd() => {}
            Some(op) => walk(&self.operations[op.code()]),
            None => {
                let roots = self.accesses.iter().filter(|(operator, _)| has_head_of(node, *operator));
                roots.for_each(|(_, rules)| walk(rules));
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
