//! What has changed in a graph since the last look, and the nodes at which rules may therefore find something new.
//!
//! Most iterations of a long run change a few places, so the work here goes by those and not by the graph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::egraph::{Graph, Relation, Table};

/// How often the facts of one class are tightened. Around a cycle a range can shrink by one value at a time.
const MAX_TIGHTENINGS: u8 = 8;

#[derive(Default)]
pub struct News {
    /// The nodes and links that were there at the last look.
    nodes: usize,
    links: usize,
    /// For the root of each class, the nodes that have an edge to it.
    sources: FxHashMap<Id, SmallVec<[Id; 4]>>,
    tightenings: Vec<u8>,
}

impl News {
    /// Carries new facts to their users. Gives the nodes that are new, or have a change within `reach` levels of
    /// operands. One may come several times. At the first look all classes count as changed.
    pub fn take(&mut self, graph: &mut Graph, reach: usize) -> Vec<Id> {
        graph.restore_congruence();
        let mut fresh: Vec<Id> = match self.nodes {
            0 => graph.ids().collect(),
            _ => graph.links[self.links..].iter().map(|link| link.from).collect(),
        };
        let mut due: Vec<Id> = graph.ids().skip(self.nodes).collect();
        self.note_edges(graph);
        (self.nodes, self.links) = (graph.size(), graph.links.len());
        fresh.iter_mut().for_each(|class| *class = graph.find(*class));
        fresh.sort_unstable();
        fresh.dedup();
        for id in self.tighten_users(graph, &fresh) {
            fresh.push(id);
            due.push(id);
        }

        // A pattern sees a change through its operands, and through the edges that it follows from them.
        let mut is_changed = Table::<bool>::new(graph.size());
        for level in 0..reach {
            let first_user = due.len();
            while let Some(class) = fresh.pop().map(|id| graph.find(id)) {
                if !std::mem::replace(&mut is_changed[class], true) {
                    if level == 0 {
                        graph.prune_edges(class);
                    }
                    fresh.extend(self.sources.get(&class).into_iter().flatten());
                    due.extend(graph.users(class));
                }
            }
            fresh.extend(&due[first_user..]);
        }
        due
    }

    fn note_edges(&mut self, graph: &Graph) {
        let joined: Vec<_> = self.sources.extract_if(|&root, _| graph.find(root) != root).collect();
        for (class, sources) in joined {
            self.sources.entry(graph.find(class)).or_default().extend(sources);
        }
        for link in graph.links[self.links..].iter().filter(|link| link.relation != Relation::Equal) {
            self.sources.entry(graph.find(link.to)).or_default().push(link.from);
        }
    }

    /// Gives the nodes whose classes have got tighter facts. It goes from older nodes to newer ones, once.
    fn tighten_users(&mut self, graph: &mut Graph, changed: &[Id]) -> Vec<Id> {
        self.tightenings.resize(graph.size(), 0);
        let mut pending: BinaryHeap<_> =
            changed.iter().flat_map(|&class| graph.users(class)).map(Reverse).collect();
        let (mut tightened, mut last) = (Vec::new(), None);
        while let Some(Reverse(id)) = pending.pop() {
            if Some(id) <= last {
                continue;
            }
            last = Some(id);
            let root = graph.find(id);
            let count = &mut self.tightenings[usize::from(root)];
            if *count < MAX_TIGHTENINGS && graph.tighten_facts(id) {
                *count += 1;
                tightened.push(id);
                pending.extend(graph.users(root).map(Reverse));
            }
        }
        tightened
    }
}
