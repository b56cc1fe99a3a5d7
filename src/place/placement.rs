//! Where each term is computed: where the input computed it if that serves, and once for several
//! branches only if the cost model gains.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::slots::{Slot, Slots};
use super::terms::{TermId, Terms};
use crate::cost::{Charge, CostModel, Frequencies, Sharing};
use crate::egraph::Head;
use crate::ir::{InstId, IntOp, Kind, Op, filled_map};
use crate::lower::{Role, Saturated};

/// One place where a term is computed.
#[derive(Clone, Copy)]
pub struct Instance {
    pub slot: Slot,
    /// The instruction of the input that it takes over from.
    pub replaces: Option<InstId>,
}

type Instances = SmallVec<[Instance; 1]>;

/// The instances of each operation, in the order of their slots. None dominates another.
pub struct Placement(pub SecondaryMap<TermId, Instances>);

struct Placer<'a> {
    terms: &'a Terms,
    slots: &'a Slots<'a>,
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
        cost: &CostModel,
        frequencies: &Frequencies,
    ) -> Option<Self> {
        let placer =
            Placer { terms, slots, cost, frequencies, earliest: earliest_slots(terms, slots, saturated) };
        let mut homes = filled_map(terms.terms.len(), Instances::default());
        for (inst, _) in saturated.roles.iter().filter(|(_, role)| **role == Role::Value) {
            if let Some((term, slot)) = terms.of_inst(inst, saturated).zip(slots.open_from(slots.of(inst)))
                && slot >= placer.earliest[term]
            {
                homes[term].push(Instance { slot, replaces: Some(inst) });
            }
        }
        let mut uses = fixed_uses(terms, slots, saturated);
        // Users come first, since an operation is used wherever an instance of a user stands.
        for (id, term) in terms.terms.iter().rev().filter(|(_, term)| matches!(term.head, Head::Pure(_))) {
            let (mut own_homes, mut own_uses) =
                (std::mem::take(&mut homes[id]), std::mem::take(&mut uses[id]));
            own_homes.sort_by_key(|home| home.slot);
            own_uses.sort_unstable();
            homes[id] = placer.instances(id, &own_homes, &own_uses)?;
            for &arg in term.args.iter().filter(|&&arg| matches!(terms.terms[arg].head, Head::Pure(_))) {
                uses[arg].extend(homes[id].iter().map(|instance| instance.slot));
            }
        }
        Some(Self(homes))
    }

    /// The index of the instance that a use at `slot` would take.
    pub fn nearest(&self, term: TermId, slot: Slot) -> usize {
        self.0[term].partition_point(|instance| instance.slot <= slot).saturating_sub(1)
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
fn fixed_uses(
    terms: &Terms,
    slots: &Slots<'_>,
    saturated: &Saturated,
) -> SecondaryMap<TermId, SmallVec<[Slot; 4]>> {
    let mut uses = filled_map(terms.terms.len(), SmallVec::new());
    let mut add = |term: TermId, slot| {
        if matches!(terms.terms[term].head, Head::Pure(_)) {
            uses[term].push(slot);
        }
    };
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
            _ if is_new => {
                !matches!(self.slots.function[self.slots.inst(shared)].kind, Kind::Switch | Kind::Other(_))
            }
            Sharing::NoMoreOften => self.are_both_arms(shared, [first, second]),
            Sharing::Never => false,
        };
        let price = self.terms.origins[id].price;
        let gains = (price + self.cost.amount(Charge::LiveAcrossBlocks)) * self.weight(shared)
            < price * (self.weight(first) + self.weight(second));
        (is_allowed && gains && shared >= self.earliest[id]).then_some(shared)
    }

    /// Whether one of `arms` runs each time that the branch at `slot` does.
    fn are_both_arms(&self, slot: Slot, arms: [Slot; 2]) -> bool {
        let branch = &self.slots.function[self.slots.inst(slot)];
        let is_arm =
            |block| branch.blocks.contains(&block) && self.slots.flow.cfg.predecessors(block).len() == 1;
        branch.kind == Kind::Br && arms.into_iter().all(|arm| is_arm(self.slots.block(arm)))
    }
}
