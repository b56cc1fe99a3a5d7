//! Writes the PHIs of a loop as recurrences in the rule of a pair. Nothing here is trusted.

use super::translate::Walk;
use crate::generalize::{Action, Draft, Kind, TermId, Terms};
use crate::ir::Flags;

/// The most PHIs of one loop that are opened. Their steps may mention each other, in any order.
const MAX_RECURRENCES: usize = 5;

/// A PHI in the header of a loop that has one start and one step.
#[derive(Clone, Copy)]
pub struct Recurrence {
    /// The place of its loop among those of its function.
    pub header: usize,
    pub variable: TermId,
    pub start: TermId,
    pub step: TermId,
}

impl Walk<'_> {
    pub fn note_recurrences(&mut self) {
        let function = self.function;
        let comes_back =
            |walk: &Self, block, from| walk.cfg.is_reachable(from) && walk.dominators.dominates(block, from);
        let mut headers = self.cfg.order.clone();
        headers
            .retain(|&block| self.cfg.predecessors(block).iter().any(|&from| comes_back(self, block, from)));
        for (header, block) in headers.into_iter().enumerate() {
            for phi in function.phis(block) {
                let mut sides = [Vec::new(), Vec::new()];
                for (value, from) in function[phi].incoming() {
                    sides[usize::from(comes_back(self, block, from))].push(self.value(value));
                }
                sides.iter_mut().for_each(Vec::dedup);
                if let ([start], [step]) = (&sides[0][..], &sides[1][..]) {
                    let variable = self.value(phi.into());
                    self.behaviour.recurrences.push(Recurrence {
                        header,
                        variable,
                        start: *start,
                        step: *step,
                    });
                }
            }
        }
    }
}

impl Draft {
    /// Opens the PHIs of the last loop that the pattern has one of. A PHI of the target that has the name and the type
    /// of one of the source is that one, and any other is new.
    pub fn open_loop(&mut self, source: &[Recurrence], target: &[Recurrence]) {
        let parts = self.terms.parts(self.pattern);
        let Some(&host) = source.iter().rfind(|it| parts.contains(&it.variable)) else { return };
        let is_new = |new: &Recurrence| source.iter().all(|old| old.variable != new.variable);
        let old: Vec<_> = source.iter().copied().filter(|it| it.header == host.header).collect();
        let new: Vec<_> =
            target.iter().copied().filter(|it| it.header == host.header && is_new(it)).collect();
        if old.len().max(new.len()) > MAX_RECURRENCES {
            return;
        }
        self.replacement = open(&mut self.terms, self.replacement, &new, None);
        let alone = open(&mut self.terms, self.pattern, &old, None);
        let (found, needed) = (self.terms.parts(alone), self.terms.parts(self.replacement));
        let neighbour = old.iter().find(|it| needed.contains(&it.variable) && !found.contains(&it.variable));
        let beside = neighbour.map(|it| [host.variable, it.variable]);
        self.pattern = open(&mut self.terms, self.pattern, &old, beside);
    }
}

/// `root` with each variable of `closed` as its recurrence. `beside` has one of them, and one to put beside it.
fn open(terms: &mut Terms, root: TermId, closed: &[Recurrence], beside: Option<[TermId; 2]>) -> TermId {
    terms.rebuild(root, |terms, id, term| {
        let own = closed.iter().find(|it| it.variable == id)?;
        let others: Vec<_> = closed.iter().copied().filter(|it| it.variable != id).collect();
        let mut operands = vec![own.start, open(terms, own.step, &others, beside), id];
        if let Some([_, neighbour]) = beside.filter(|&[host, _]| host == id) {
            operands.push(open(terms, neighbour, &others, None));
        }
        Some(terms.add(Kind::Operation(Action::Recurrence, Flags::empty(), operands, 0), term.ty))
    })
}
