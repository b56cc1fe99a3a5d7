//! Where each term is computed: where the input computed it if that serves, and once for several
//! branches only if the cost model gains.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::slots::{Slot, Slots};
use super::terms::{TermId, Terms};
use crate::cost::{Charge, CostModel, Frequencies, Sharing};
use crate::egraph::Head;
use crate::extract::Prices;
use crate::ir::{Groups, InstId, IntOp, Kind, Op, Type, filled_map};
use crate::lower::{Role, Saturated};

/// One place where a term is computed.
#[derive(Clone, Copy)]
pub struct Instance {
    pub slot: Slot,
    /// The instruction of the input that it takes over from.
    pub replaces: Option<InstId>,
}

type Instances = SmallVec<[Instance; 1]>;

pub struct Placement {
    pub instances: Vec<Instance>,
    /// The instances of each operation, in the order of their slots. None dominates another.
    pub ranges: SecondaryMap<TermId, Range<usize>>,
}

struct Placer<'a> {
    terms: &'a Terms,
    slots: &'a Slots<'a>,
    prices: &'a Prices<'a>,
    cost: &'a CostModel,
    frequencies: &'a Frequencies,
    /// The slot from which on all that a term needs is there.
    earliest: SecondaryMap<TermId, Slot>,
}

impl Placement {
    pub fn new(
        terms: &Terms,
        slots: &Slots<'_>,
        saturated: &Saturated,
        prices: &Prices<'_>,
        cost: &CostModel,
        frequencies: &Frequencies,
    ) -> Option<Self> {
        let earliest = earliest_slots(terms, slots, saturated);
        let placer = Placer { terms, slots, prices, cost, frequencies, earliest };
        let homes = placer.homes(saturated);
        let mut uses = fixed_uses(terms, slots, saturated);
        let count = terms.terms.len();
        let mut placement = Self { instances: Vec::with_capacity(count), ranges: filled_map(count, 0..0) };
        let mut own_uses = Vec::new();
        // Users come first, since an operation is used wherever an instance of a user stands.
        for (id, term) in terms.terms.iter().rev().filter(|&(id, _)| terms.is_operation(id)) {
            let start = placement.instances.len();
            match *homes.of(id) {
                // Most operations stand in one place in the input, and that still serves.
                [home] if term.site.is_none() && uses.are_served(id, home.slot, slots) => {
                    placement.instances.push(home)
                }
                _ => {
                    own_uses.clear();
                    own_uses.extend(uses.of(id));
                    own_uses.sort_unstable();
                    placement.instances.extend(placer.instances(id, homes.of(id), &own_uses)?);
                }
            }
            for instance in &placement.instances[start..] {
                term.args.iter().for_each(|&arg| uses.add(arg, instance.slot));
            }
            placement.ranges[id] = start..placement.instances.len();
        }
        Some(placement)
    }

    /// The index of the instance that a use at `slot` would take.
    pub fn nearest(&self, term: TermId, slot: Slot) -> usize {
        let range = self.ranges[term].clone();
        if range.len() == 1 {
            return range.start;
        }
        range.start
            + self.instances[range].partition_point(|instance| instance.slot <= slot).saturating_sub(1)
    }
}

/// Where each operation is used, as linked lists in one table.
struct Uses<'a> {
    terms: &'a Terms,
    /// Each use, with the one of the same term that was added before it.
    all: Vec<(Slot, Option<u32>)>,
    last: SecondaryMap<TermId, Option<u32>>,
}

impl Uses<'_> {
    fn add(&mut self, term: TermId, slot: Slot) {
        if self.terms.is_operation(term) {
            let earlier = self.last[term].replace(self.all.len() as u32);
            self.all.push((slot, earlier));
        }
    }

    fn of(&self, term: TermId) -> impl Iterator<Item = Slot> {
        let list = std::iter::successors(self.last[term], |&index| self.all[index as usize].1);
        list.map(|index| self.all[index as usize].0)
    }

    /// Whether a term has uses, and an instance at `slot` dominates them all.
    fn are_served(&self, term: TermId, slot: Slot, slots: &Slots<'_>) -> bool {
        self.last[term].is_some() && self.of(term).all(|used| slots.dominates(slot, used))
    }
}

fn earliest_slots(terms: &Terms, slots: &Slots<'_>, saturated: &Saturated) -> SecondaryMap<TermId, Slot> {
    let mut earliest = filled_map(terms.terms.len(), Slot::default());
    for (id, term) in &terms.terms {
        earliest[id] = match term.head {
            Head::Fixed(inst) | Head::Stripped(inst) => slots.of(inst).next(),
            Head::Load { at, .. } => slots.of(at),
            Head::Phi(phi) => slots.of(saturated.graph.phis[phi].inst).next(),
            _ => {
                let pin = term.site.filter(|_| term.head != FREEZE).map(|site| slots.of(site));
                term.args.iter().map(|&arg| earliest[arg]).chain(pin).max().unwrap_or_default()
            }
        };
    }
    earliest
}

const FREEZE: Head = Head::Pure(Op::Int(IntOp::Freeze));

/// The uses by what does not move: roots, loads, calls and PHIs.
fn fixed_uses<'a>(terms: &'a Terms, slots: &Slots<'_>, saturated: &Saturated) -> Uses<'a> {
    let count = terms.terms.len();
    let mut uses = Uses { terms, all: Vec::with_capacity(count), last: filled_map(count, None) };
    let mut add = |term, slot| uses.add(term, slot);
    for &(root, id) in &terms.roots {
        let term = &terms.terms[id];
        add(
            if matches!(term.head, Head::Switch(_) | Head::Branch { .. }) { term.args[0] } else { id },
            slots.of(root.inst),
        );
    }
    for term in terms.terms.values() {
        match term.head {
            Head::Fixed(inst) | Head::Stripped(inst) | Head::Load { at: inst, .. } | Head::Store(inst) => {
                term.args.iter().for_each(|&arg| add(arg, slots.of(inst)))
            }
            Head::Phi(phi) => {
                let edges = term.args.iter().zip(&slots.function[saturated.graph.phis[phi].inst].blocks);
                edges
                    .filter(|&(_, &from)| slots.flow.cfg.is_reachable(from))
                    .for_each(|(&arg, &from)| add(arg, slots.end(from)));
            }
            _ => {}
        }
    }
    uses
}

impl Placer<'_> {
    /// Where the input computes each operation, in the order of the slots.
    fn homes(&self, saturated: &Saturated) -> Groups<TermId, Instance> {
        let mut homes = Vec::with_capacity(self.terms.terms.len());
        for inst in self.slots.insts().filter(|&inst| saturated.roles[inst] == Role::Value) {
            if let Some(term) =
                self.terms.of_inst(inst, saturated).filter(|&term| self.terms.is_operation(term))
                && let Some(slot) = self.slots.open_from(self.slots.of(inst))
                && slot >= self.earliest[term]
            {
                homes.push((term, Instance { slot, replaces: Some(inst) }));
            }
        }
        Groups::new(self.terms.terms.len(), &homes)
    }

    fn instances(&self, id: TermId, homes: &[Instance], uses: &[Slot]) -> Option<Instances> {
        let term = &self.terms.terms[id];
        if let Some(site) = term.site.filter(|_| term.head != FREEZE) {
            let slot = self.slots.of(site);
            return Some(smallvec![
                homes
                    .iter()
                    .copied()
                    .find(|home| home.slot == slot)
                    .unwrap_or(Instance { slot, replaces: None })
            ]);
        }
        let mut instances = Instances::new();
        let (mut later_homes, mut outermost) = (homes.iter().peekable(), None::<Instance>);
        for &used in uses {
            if instances.last().is_some_and(|last| self.slots.dominates(last.slot, used)) {
                continue;
            }
            while let Some(&home) = later_homes.next_if(|home| home.slot <= used) {
                outermost =
                    outermost.filter(|outer| self.slots.dominates(outer.slot, home.slot)).or(Some(home));
            }
            let mut instance = match outermost.filter(|home| self.slots.dominates(home.slot, used)) {
                Some(home) => home,
                None => {
                    Instance { slot: self.out_of_loops(id, self.slots.open_up_to(used)?), replaces: None }
                }
            };
            while let Some(slot) = instances
                .last()
                .and_then(|last| self.shared_slot(id, last.slot, instance.slot, homes.is_empty()))
            {
                instance = Instance { slot, replaces: instances.pop()?.replaces.or(instance.replaces) };
            }
            instances.push(instance);
        }
        instances.iter().all(|instance| instance.slot >= self.earliest[id]).then_some(instances)
    }

    fn weight(&self, slot: Slot) -> u64 {
        self.frequencies.of(self.slots.block(slot)).into()
    }

    /// Extraction has priced a new operation as running no more often than its operands.
    fn out_of_loops(&self, id: TermId, mut slot: Slot) -> Slot {
        while let Some(outside) = self
            .slots
            .before_loop(slot)
            .filter(|&outside| outside >= self.earliest[id] && self.weight(outside) < self.weight(slot))
        {
            slot = outside;
        }
        slot
    }

    /// Where one instance should stand in place of two.
    fn shared_slot(&self, id: TermId, first: Slot, second: Slot, is_new: bool) -> Option<Slot> {
        let mut shared = self.slots.open_up_to(self.slots.common(first, second))?;
        // Two instances of a `freeze` could choose different values.
        if shared == first.min(second) || self.terms.terms[id].head == FREEZE {
            return Some(shared);
        }
        while !self.slots.is_in_loops_of(first, shared) || !self.slots.is_in_loops_of(second, shared) {
            shared = self.slots.before_loop(shared)?;
        }
        let is_allowed = match self.cost.description.placement.sharing {
            Sharing::Cheaper => true,
            // Next to its branch a condition stays in the flags. Above another branch it has to go into a register.
            Sharing::Never if self.is_condition(id) => false,
            _ if is_new => {
                !matches!(self.slots.function[self.slots.inst(shared)].kind, Kind::Switch | Kind::Other(_))
            }
            Sharing::NoMoreOften => self.are_both_arms(shared, [first, second]),
            Sharing::Never => false,
        };
        if !is_allowed {
            return None;
        }
        let price = self.prices.of(self.terms.nodes[id]);
        let gains = (price + self.cost.amount(Charge::LiveAcrossBlocks)) * self.weight(shared)
            < price * (self.weight(first) + self.weight(second));
        (gains && shared >= self.earliest[id]).then_some(shared)
    }

    fn is_condition(&self, id: TermId) -> bool {
        let term = &self.terms.terms[id];
        term.ty == Type::bool() || matches!(term.head, Head::Pure(Op::WithOverflow(_)))
    }

    /// Whether one of `arms` runs each time that the branch at `slot` does.
    fn are_both_arms(&self, slot: Slot, arms: [Slot; 2]) -> bool {
        let branch = &self.slots.function[self.slots.inst(slot)];
        let is_arm =
            |block| branch.blocks.contains(&block) && self.slots.flow.cfg.predecessors(block).len() == 1;
        branch.kind == Kind::Br && arms.into_iter().all(|arm| is_arm(self.slots.block(arm)))
    }
}
