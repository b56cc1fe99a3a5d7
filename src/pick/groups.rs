//! Chooses the neutral changes that are tried together.
//!
//! Most changes leave the size of a function as it is, and a run of `llc` costs as much for one as for many. So they
//! are tested in groups, which grow while they make no difference, and shrink after a loss, since that may hide a gain.

use std::cmp::Ordering;

use cranelift_entity::{EntityRef as _, SecondaryMap};
use fastrand::Rng;

use crate::ir::{Function, InstId};
use crate::text::Printer;
use crate::variants::neutral::Change;

/// A change is first made at this part of its sites.
const FIRST_SHARE: f64 = 0.4;

/// The first group has as many kinds of change as its function fits into so many instructions. No group has more than
/// [`MOST_KINDS`].
const INSTRUCTIONS_PER_GROUP: f64 = 300.0;
const MOST_KINDS: f64 = 8.0;

/// A site with this much evidence is not tried again. A group gives 1, or 2 if it has made no difference.
const SETTLED: u8 = 3;

/// The kinds of change in a group, each with the numbers of its sites.
pub type Group = Vec<(Change, Vec<usize>)>;

pub struct Groups {
    sweeps: [Sweep; Change::ALL.len()],
    /// How many kinds the next group has.
    kinds: f64,
}

/// How far one kind of change has got through a function.
struct Sweep {
    /// How well it is known what the change does at each site.
    evidence: SecondaryMap<InstId, u8>,
    /// The part of the sites that the next group takes. It takes at least one.
    share: f64,
    /// The kinds with the most come first.
    promise: f64,
}

/// What a change gains for each run of `llc` in most programs, as a multiple of the average.
fn usual_gain(change: Change) -> f64 {
    match change {
        Change::Recompute => 2.0,
        Change::Advance | Change::FreezePhi | Change::HoistAddress | Change::MoveBlock => 1.4,
        Change::Hoist | Change::FreezeAddress => 1.0,
        Change::Delay | Change::InvertCondition => 0.8,
        Change::SwapOperands | Change::MovePhi => 0.5,
    }
}

impl Groups {
    pub fn new(instructions: usize) -> Self {
        let sweep =
            |change| Sweep { evidence: SecondaryMap::new(), share: FIRST_SHARE, promise: usual_gain(change) };
        Self { sweeps: Change::ALL.map(sweep), kinds: INSTRUCTIONS_PER_GROUP / instructions as f64 }
    }

    /// It is empty once all sites of `function` are settled. `printer` is the one that will write the result.
    pub fn next(&mut self, function: &Function, printer: Printer<'_>, random: &mut Rng) -> Group {
        self.kinds = self.kinds.clamp(1.0, MOST_KINDS);
        let mut order = Change::ALL;
        let promise = |change: &Change| self.sweeps[*change as usize].promise;
        order.sort_by(|first, second| promise(second).total_cmp(&promise(first)));
        let mut group = Group::new();
        for change in order.into_iter().filter(|change| change.is_readable_by(printer.llvm_version)) {
            if group.len() == self.kinds.round() as usize {
                break;
            }
            let (sweep, mut sites) =
                (&mut self.sweeps[change as usize], change.sites(function, printer.module));
            sweep.share = sweep.share.clamp(1.0 / sites.len().max(1) as f64, 1.0);
            let count = (sweep.share * sites.len() as f64).round() as usize;
            sites.retain(|&site| sweep.evidence[site] < SETTLED);
            random.shuffle(&mut sites);
            sites.sort_by_key(|&site| sweep.evidence[site]);
            sites.truncate(count);
            if !sites.is_empty() {
                group.push((change, sites.into_iter().map(InstId::index).collect()));
            }
        }
        group
    }

    /// Takes how the size with `group` compares to that without it.
    pub fn learn(&mut self, group: &Group, outcome: Ordering) {
        let (kinds, share, promise) = match outcome {
            Ordering::Less => (1.0, 1.25, 1.5),
            Ordering::Equal => (1.5, 2.0, 0.7),
            Ordering::Greater => (0.6, 0.5, 0.6),
        };
        self.kinds *= kinds;
        let evidence = match &group[..] {
            [(_, sites)] if sites.len() == 1 => SETTLED,
            _ if outcome == Ordering::Equal => 2,
            _ => 1,
        };
        for (change, sites) in group {
            let sweep = &mut self.sweeps[*change as usize];
            sweep.share *= share;
            sweep.promise *= promise;
            sites.iter().for_each(|&site| sweep.evidence[InstId::new(site)] += evidence);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Source;
    use crate::text::Program;

    #[test]
    fn groups_grow_without_a_difference_and_shrink_after_a_loss_until_all_sites_are_settled() {
        let sums =
            String::from_iter((1..=40).map(|index| format!("%v{index} = add i8 %v{}, %x\n", index - 1)));
        let source = Source::new("sums", format!("define i8 @f(i8 %v0, i8 %x) {{\n{sums}ret i8 %v40\n}}"));
        let program = Program::read(&source).unwrap();
        let function = program.function(0).unwrap();
        let printer = Printer { module: program.module(), llvm_version: 22 };
        let sizes = |outcome| {
            let (mut groups, mut random, mut sizes) = (Groups::new(41), Rng::with_seed(0), Vec::new());
            loop {
                let group = groups.next(&function, printer, &mut random);
                let [(Change::SwapOperands, sites)] = &group[..] else { return sizes };
                sizes.push(sites.len());
                groups.learn(&group, outcome);
            }
        };
        assert_eq!(sizes(Ordering::Equal), [16, 32, 32]);
        assert_eq!(sizes(Ordering::Greater), [&[16, 8, 4, 2][..], &[1; 40]].concat());
    }
}
