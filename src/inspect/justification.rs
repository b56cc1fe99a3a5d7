//! What each link of an e-graph rests on, noted as the link is made.
//!
//! A link joins two nodes, but its rule speaks of whole expressions. To apply `(add (add a b) c)` to
//! `%r = add %t, %c`, the matcher has to see `%t` as some sum, perhaps one that earlier links lead to. And
//! the operands of the node that comes out may be other members of their classes than those that the rule
//! wrote. Each such gap is a *premise*: a pair of nodes that earlier links lead from one to the other.

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::evidence::Evidence;
use crate::egraph::{Graph, Link, Node};
use crate::rewrite::{Event, Match};

pub type Premises = SmallVec<[(Id, Id); 2]>;

#[derive(Default)]
pub struct Justification {
    pub premises: Premises,
    /// The node that the rule wrote. The link itself names some node of that class, or what replaces it.
    pub result: Option<Id>,
    /// Whether the rule is an equality that matched exactly, although the link may be no union.
    pub is_equality: bool,
    /// The guards that facts made true.
    pub evidence: Vec<Evidence>,
}

#[derive(Default)]
pub struct Justifications {
    /// By the index of the link.
    pub of_link: FxHashMap<usize, Justification>,
    pub keeps_evidence: bool,
    /// The rest is about the offer that is being made.
    next: Justification,
    /// Each node that the rule has built, with the operands that it wrote.
    built: Vec<(Id, SmallVec<[Id; 4]>)>,
    /// For each class that a variable is bound to, the operand at which the pattern first met it.
    spellings: SmallVec<[(Id, Id); 4]>,
    latest: usize,
}

impl Justifications {
    pub fn hear(&mut self, event: &Event<'_>) {
        match *event {
            Event::Built(graph, written) => {
                let mut canonical = written.clone();
                graph.canonicalize(&mut canonical);
                let member = graph
                    .lookup(canonical.clone())
                    .and_then(|class| graph.member_like(class, &canonical, None));
                self.built.extend(member.map(|member| (member, written.args.clone())));
            }
            Event::Applying(matched) => self.note_match(matched),
            Event::Offering(graph, link) => self.conclude(graph, link),
            Event::Repeated(_) => _ = self.of_link.remove(&self.latest),
            Event::Tried { .. } => self.built.clear(),
            Event::Refused(_) | Event::Starved(..) => {}
        }
    }

    fn note_match(&mut self, matched: Match<'_>) {
        let graph = matched.graph;
        let root: &Node = graph.node(matched.root());
        for (operand, found, is_variable) in matched.operands() {
            // The matcher is given the root with operands that are up to date.
            let is_same = |&arg: &Id| arg == operand || graph.find(arg) == operand;
            let written = root.args.iter().copied().find(is_same).unwrap_or(operand);
            let first = self.spellings.iter().find(|spelling| spelling.0 == found).map(|spelling| spelling.1);
            match first {
                None if is_variable && graph.find(written) == found => self.spellings.push((found, written)),
                Some(first) if is_variable => self.next.premises.push((written, first)),
                _ => self.next.premises.push((written, found)),
            }
        }
        self.next.is_equality = matched.is_exact_equality();
        if self.keeps_evidence {
            self.next.evidence = Evidence::of_guards(matched);
        }
    }

    /// What the rule meant by `class`: one of the first `built` nodes that it built, or an operand that it matched.
    ///
    /// It may be both, as when a rule builds `add x, 0` and that has been replaced by `x`. Each built node is
    /// meant somewhere, so one that is not in `met` yet comes first.
    fn spelled(&self, graph: &Graph, class: Id, built: usize, met: &mut Vec<usize>) -> (Id, Option<usize>) {
        let gives_class = |&at: &usize| graph.resolve(self.built[at].0) == graph.resolve(class);
        let mut candidates = (0..built).rev().filter(gives_class);
        let spelling = self.spellings.iter().find(|spelling| spelling.0 == class).map(|spelling| spelling.1);
        let unmet = candidates.clone().find(|at| !met.contains(at));
        let at = unmet.or_else(|| candidates.next().filter(|_| spelling.is_none()));
        met.extend(at);
        (at.map(|at| self.built[at].0).or(spelling).unwrap_or(class), at)
    }

    fn conclude(&mut self, graph: &Graph, link: Link) {
        let mut met = Vec::new();
        let (result, top) = self.spelled(graph, link.to, self.built.len(), &mut met);
        let mut pending = Vec::from_iter(top);
        while let Some(at) = pending.pop() {
            let (member, written) = &self.built[at];
            for (class, operand) in paired_operands(graph, written, &graph.node(*member).args) {
                let (meant, below) = self.spelled(graph, class, at, &mut met);
                if !self.next.premises.contains(&(meant, operand)) {
                    self.next.premises.push((meant, operand));
                    pending.extend(below);
                }
            }
        }
        self.next.result = Some(result);
        self.next.premises.retain(|(from, to)| from != to);
        self.latest = graph.links.len();
        self.of_link.insert(self.latest, std::mem::take(&mut self.next));
        self.built.clear();
        self.spellings.clear();
    }
}

/// Each of `from` with the one of `to` that stands for it. Two operands may have changed places.
pub fn paired_operands(graph: &Graph, from: &[Id], to: &[Id]) -> Premises {
    let is_straight = from.iter().zip(to).all(|(&from, &to)| graph.plain(from) == graph.plain(to));
    match (from, to) {
        (&[first, second], &[third, fourth]) if !is_straight => [(first, fourth), (second, third)].into(),
        _ => from.iter().copied().zip(to.iter().copied()).collect(),
    }
}
