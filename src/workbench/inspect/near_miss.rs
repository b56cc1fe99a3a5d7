//! How far a pattern gets at a node, by its operations, flags and constants alone.

use egg::Id;

use crate::egraph::{Graph, Node};
use crate::ir::{Bits, Flags};
use crate::rules::{Rule, TermId, TermKind};

/// The nodes that one look at one root may try.
const MAX_TRIES: u32 = 256;

#[derive(Clone, Copy)]
pub struct Fit {
    /// The operations and constants of the pattern that were found.
    pub found: u32,
    pub miss: Option<Miss>,
}

/// The first part of the pattern that is not there.
#[derive(Clone, Copy)]
pub struct Miss {
    pub term: TermId,
    pub value: Id,
    /// If the operation is there, the flags that it lacks.
    pub flags: Flags,
}

struct Fitter<'a> {
    graph: &'a Graph,
    rule: &'a Rule,
    tries: u32,
}

/// None unless `node` has the operation at the root of the pattern.
pub fn fit(graph: &Graph, rule: &Rule, node: Id) -> Option<Fit> {
    Fitter { graph, rule, tries: 0 }.node(rule.pattern, node, graph.node(node))
}

impl Fit {
    fn rank(&self) -> (bool, u32) {
        (self.miss.is_none(), self.found)
    }
}

impl Fitter<'_> {
    fn node(&mut self, term: TermId, id: Id, node: &Node) -> Option<Fit> {
        let TermKind::Operation { op, flags, operands } = &self.rule.terms[term].kind else { return None };
        let own = node.int_op().filter(|_| self.tries < MAX_TRIES)?;
        let orders = [(own == *op).then_some([0, 1, 2]), (own.commuted() == Some(*op)).then_some([1, 0, 2])];
        let lacking = *flags - node.flags;
        let fits = orders.into_iter().flatten().map(|order| {
            self.tries += 1;
            let parts =
                operands.iter().zip(order).map(|(&operand, index)| self.class(operand, node.args[index]));
            let fit = parts.fold(Fit { found: 1, miss: None }, |all, part| Fit {
                found: all.found + part.found,
                miss: all.miss.or(part.miss),
            });
            Fit {
                miss: fit.miss.or((!lacking.is_empty()).then_some(Miss { term, value: id, flags: lacking })),
                ..fit
            }
        });
        fits.reduce(better)
    }

    fn class(&mut self, term: TermId, value: Id) -> Fit {
        let graph = self.graph;
        let missed = Fit { found: 0, miss: Some(Miss { term, value, flags: Flags::empty() }) };
        let found_if = |is_there: bool| if is_there { Fit { found: 1, miss: None } } else { missed };
        let constant = graph.int(graph.resolve(value));
        match self.rule.terms[term].kind {
            TermKind::Variable(_) => Fit { found: 0, miss: None },
            TermKind::Poison => found_if(graph.constant(value).is_some_and(|constant| constant.is_poison())),
            TermKind::Literal(wanted) => {
                found_if(constant.is_some_and(|bits| bits == Bits::from_signed(bits.width(), wanted)))
            }
            _ if self.rule.terms[term].is_constant => found_if(constant.is_some()),
            _ => {
                let fits = graph
                    .alternatives(value)
                    .into_iter()
                    .filter_map(|other| self.node(term, other.node, graph.node(other.node)));
                fits.reduce(better).unwrap_or(missed)
            }
        }
    }
}

fn better(first: Fit, second: Fit) -> Fit {
    if second.rank() > first.rank() { second } else { first }
}
