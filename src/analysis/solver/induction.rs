//! Inequalities about the PHIs of a block that hold whenever it is entered.
//!
//! A candidate is *assumed* for all earlier entries, and has to follow on each edge into the block, with the incoming
//! values in place of the PHIs. That is an induction over time. It does not matter how many entries a cycle has: the
//! assumption is used only where the PHIs are there, and each place that the proof visits lies before the entry that
//! it is about. Whatever was shown with the help of an assumption is kept only once that is confirmed.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::candidates::Motion;
use super::effort::Effort;
use super::linear::{Atom, Linear};
use super::ranges::MAX_EDGES;
use super::search::Ground;
use super::terms::Shape;
use super::{Solver, TermId};
use crate::ir::{BlockId, InstId, Value};

/// The candidates that are kept for one block.
const MAX_CANDIDATES: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct InvariantId(u32);
entity_impl!(InvariantId, "invariant");

/// Whenever `block` has been entered, `claim` holds or one of its atoms is poison. Each atom is a PHI of the block, or
/// is defined above it.
pub struct Invariant {
    pub block: BlockId,
    pub claim: Linear,
    pub status: Status,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Untested,
    /// Its proof is under way, inside so many others.
    Assumed(u32),
    Confirmed,
    /// It was not shown on the edge from this block.
    Failed(BlockId),
}

#[derive(Default)]
pub struct Invariants {
    pub all: PrimaryMap<InvariantId, Invariant>,
    of_block: SecondaryMap<BlockId, SmallVec<[InvariantId; 4]>>,
    pub motions: FxHashMap<TermId, Motion>,
    /// The PHIs whose candidates are listed.
    proposed: EntitySet<TermId>,
    /// How many proofs are under way, and a bit for each of them whose assumption has been used.
    assumed: u32,
    relied_on: u32,
    /// The blocks at which a goal is being followed along the edges.
    splitting: Vec<BlockId>,
}

impl Invariants {
    /// Lists a candidate, if the block has room for it.
    pub fn propose(&mut self, block: BlockId, claim: Linear) {
        if self.of_block[block].len() < MAX_CANDIDATES {
            self.add(block, claim);
        }
    }

    fn add(&mut self, block: BlockId, mut claim: Linear) -> InvariantId {
        claim.reduce();
        let known = self.of_block[block].iter().copied().find(|&id| self.all[id].claim == claim);
        known.unwrap_or_else(|| {
            let id = self.all.push(Invariant { block, claim, status: Status::Untested });
            self.of_block[block].push(id);
            id
        })
    }
}

impl Solver<'_> {
    pub(super) fn as_phi(&self, term: TermId) -> Option<(InstId, BlockId)> {
        let Shape::Phi(phi) = self.terms[term].shape else { return None };
        let is_open = self.search.opens_phis && self.function[phi].operands.len() <= MAX_EDGES;
        if is_open { Some((phi, self.places.block_of(phi))) } else { None }
    }

    /// Whether `term` is there when `block` is entered, and so is the same as long as control stays below it.
    pub(super) fn is_above(&self, term: TermId, block: BlockId) -> bool {
        let (term, top) = (&self.terms[term], self.places.top(block));
        term.anchor < top && top < term.until
    }

    pub(super) fn is_phi_of(&self, term: TermId, block: BlockId) -> bool {
        matches!(self.terms[term].shape, Shape::Phi(phi) if self.places.block_of(phi) == block)
    }

    /// The candidates of this status in the block of `term`, if it is a PHI. One that is assumed counts as confirmed.
    pub(super) fn invariants_about(&mut self, term: TermId, status: Status) -> SmallVec<[InvariantId; 8]> {
        let Some((phi, block)) = self.as_phi(term) else { return SmallVec::new() };
        if status == Status::Untested && self.places.is_header(block) && self.invariants.proposed.insert(term)
        {
            self.propose(term, phi, block);
        }
        let has_status = |&id: &InvariantId| match self.invariants.all[id].status {
            Status::Assumed(_) => status == Status::Confirmed,
            own => own == status,
        };
        self.invariants.of_block[block].iter().copied().filter(has_status).collect()
    }

    /// Whether `atom` is a PHI for which an induction is worth trying. This proves nothing.
    pub(super) fn may_be_invariant(&mut self, goal: &Linear, atom: Atom) -> bool {
        let Some((phi, block)) = self.as_phi(atom.term) else { return false };
        // Inside an induction, the way round has to be followed whatever it looks like.
        let is_sparing = self.search.effort != Effort::THOROUGH && self.invariants.assumed == 0;
        let Some(from) = self.places.entry(block).filter(|_| self.places.is_header(block)) else {
            return !is_sparing || self.search.is_at_start();
        };
        let (mut first_turn, grounds) = (goal.clone(), self.search.grounds.len());
        for &(atom, factor) in goal.atoms() {
            if self.is_phi_of(atom.term, block) {
                first_turn.remove(atom);
                let start =
                    self.incoming(atom.term, from).map(|start| Atom { term: self.term(start), ..atom });
                if start.and_then(|start| self.add_opened(&mut first_turn, start, factor)).is_none() {
                    return false;
                }
            }
        }
        let is_about_start = first_turn.atoms().is_empty() && goal.atoms().len() > 1;
        if is_sparing && !is_about_start {
            // The one test that stops a counter is not going to be decided.
            let Some(Motion { steps: Some(_), latch, .. }) = self.motion(atom.term, phi, block) else {
                return false;
            };
            let mut tests =
                self.conditions.on(atom.term, latch).map(|note| self.conditions.all[note.condition].test);
            if tests.next().is_some_and(|test| Some(test) == self.search.test) && tests.next().is_none() {
                return false;
            }
        }
        // Most goals fail in the first turn.
        let holds = self.prove_afresh(Some(first_turn), None);
        self.search.grounds.truncate(grounds);
        if holds {
            self.search.take_heart();
        }
        holds
    }

    /// What the PHI `term` gets from a block.
    fn incoming(&self, term: TermId, from: BlockId) -> Option<Value> {
        let Shape::Phi(phi) = self.terms[term].shape else { return None };
        self.function[phi].incoming().find(|&(_, source)| source == from).map(|(value, _)| value)
    }

    /// Proves a goal whose last atom is a PHI on each edge into its block.
    pub(super) fn split_phi(&mut self, goal: &Linear, atom: Atom) -> bool {
        let Some((_, block)) = self.as_phi(atom.term) else { return false };
        // The range of a PHI is that of its incoming values already.
        let is_new =
            goal.atoms().len() > 1 || self.places.is_header(block) || self.search.effort == Effort::THOROUGH;
        if !is_new || self.invariants.splitting.contains(&block) {
            return false;
        }
        let (mut claim, grounds) = (goal.clone(), self.search.grounds.len());
        let is_about_entry = goal.atoms().iter().all(|&(Atom { term, sign }, _)| {
            self.is_phi_of(term, block)
                || self.is_above(term, block)
                || self.replace_by_range(&mut claim, Atom { term, sign }).is_some()
        });
        let mut holds = false;
        if is_about_entry {
            let id = self.invariants.add(block, claim);
            self.invariants.splitting.push(block);
            holds = self.confirm(id);
            self.invariants.splitting.pop();
            let (listed, status) = (&mut self.invariants.of_block[block], self.invariants.all[id].status);
            if listed.len() > MAX_CANDIDATES && !matches!(status, Status::Assumed(_)) {
                listed.retain(|other| *other != id);
            }
        }
        if !holds {
            self.search.grounds.truncate(grounds);
        }
        holds
    }

    /// Whether a candidate holds, given those that are assumed.
    pub(super) fn confirm(&mut self, id: InvariantId) -> bool {
        let failed_edge = match self.invariants.all[id].status {
            Status::Untested => self.test(id),
            Status::Assumed(level) => {
                self.invariants.relied_on |= 1 << level;
                None
            }
            Status::Confirmed => None,
            Status::Failed(from) => Some(from),
        };
        match failed_edge {
            None => self.search.grounds.push(Ground::Invariant(id)),
            Some(from) if self.invariants.assumed == 0 => {
                self.search.failure = Some(Ground::Failure(id, from))
            }
            Some(_) => {}
        }
        failed_edge.is_none()
    }

    /// Assumes a candidate and checks each edge. Gives the block from which it does not follow.
    fn test(&mut self, id: InvariantId) -> Option<BlockId> {
        let Invariant { block, ref claim, .. } = self.invariants.all[id];
        let (claim, level, grounds) = (claim.clone(), self.invariants.assumed, self.search.grounds.len());
        let phi = self.function.phis(block).next().expect("a candidate is about a PHI");
        let mut edges: SmallVec<[BlockId; 4]> = SmallVec::from_slice(&self.function[phi].blocks);
        edges.retain(|from| self.places.is_reachable(*from));
        edges.sort_by_key(|&from| self.places.leads_back(from, block));
        edges.dedup();

        self.invariants.all[id].status = Status::Assumed(level);
        self.invariants.assumed += 1;
        let relied_on = std::mem::take(&mut self.invariants.relied_on);
        let (point, moment) = (self.search.point, std::mem::take(&mut self.search.moment));
        let failed_edge = edges.into_iter().find(|&from| !self.follows_on_edge(&claim, from, block));
        (self.search.point, self.search.moment) = (point, moment);
        self.invariants.assumed -= 1;

        let outer = self.invariants.relied_on & !(1 << level);
        self.invariants.relied_on = relied_on | outer;
        self.invariants.all[id].status = match failed_edge {
            // Inside another proof it may have failed for want of room.
            Some(from) if !self.search.is_exhausted() && level == 0 => Status::Failed(from),
            None if outer == 0 => Status::Confirmed,
            _ => Status::Untested,
        };
        if self.invariants.all[id].status == Status::Confirmed {
            for ground in &self.search.grounds[grounds..] {
                if let Ground::Invariant(inner) = *ground {
                    self.invariants.all[inner].status = Status::Confirmed;
                }
            }
        }
        failed_edge
    }

    fn follows_on_edge(&mut self, claim: &Linear, from: BlockId, block: BlockId) -> bool {
        let mut goal = Linear::default();
        goal.constant = claim.constant;
        for &(mut atom, factor) in claim.atoms() {
            if self.is_phi_of(atom.term, block) {
                let Some(value) = self.incoming(atom.term, from) else { return false };
                if value.as_constant().is_some_and(|constant| constant.is_poison()) {
                    return true;
                }
                atom.term = self.term(value);
            }
            if self.add_opened(&mut goal, atom, factor).is_none() {
                return false;
            }
        }
        self.search.point = self.places.edge(self.function, from, block);
        self.index_up_to(self.search.point);
        let follows = self.prove_afresh(Some(goal), None);
        if follows {
            self.search.take_heart();
        }
        follows
    }
}
