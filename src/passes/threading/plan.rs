//! Which copies of a web's blocks there have to be, so that each known state reaches its case directly.
//!
//! There is one version of a block for each state that is known in it, whatever the number of paths.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Edge;
use super::state::Derived;
use super::unfold::Sites;
use super::web::{Survey, Web};
use crate::ir::{Bits, BlockId, InstId, Value};

/// A PHI, and the value that it is known to have.
pub type Known = Option<(InstId, Bits)>;

/// A block as it is to be when it is entered with some knowledge.
pub struct Version {
    pub block: BlockId,
    pub known: Known,
    /// The only edge of the switch that this version takes.
    pub taken: Option<usize>,
    /// The edges that stay in the web, each with the version that it leads to.
    pub targets: SmallVec<[(usize, usize); 2]>,
}

#[derive(Default)]
pub struct Plan {
    pub versions: Vec<Version>,
    /// The edges into the web, each with the version that it leads to.
    pub entries: Vec<(Edge, usize)>,
    /// The choices that the plan counts on. It can be carried out only if there are none.
    pub sites: Sites,
    /// The instructions that it adds.
    pub growth: usize,
    /// The ways around the cycle that no longer go through the switch.
    pub threaded_paths: usize,
}

impl Plan {
    /// With `keeping`, paths on which the next state is derived from the present one are threaded too.
    pub fn new(survey: &Survey<'_>, web: &Web, keeping: bool) -> Option<Self> {
        let cases = &survey.function[survey.function.terminator(web.switch_block)].operands[1..];
        survey.spend(cases.len())?;
        let case_edges = cases.iter().zip(1..).map(|(case, edge)| Some((case.as_int()?, edge)));
        let mut planner = Planner {
            survey,
            web,
            keeping,
            case_edges: case_edges.collect::<Option<_>>()?,
            indices: FxHashMap::default(),
            paths: FxHashSet::default(),
            plan: Self::default(),
        };
        for &to in &web.blocks {
            let predecessors = survey.cfg.predecessors(to).iter().copied();
            for from in
                predecessors.filter(|&from| survey.cfg.is_reachable(from) && !web.sizes.contains_key(&from))
            {
                let version = planner.cross(Edge { to, from }, None)?;
                planner.plan.entries.push((Edge { to, from }, version));
            }
        }
        let mut next = 0;
        while next < planner.plan.versions.len() {
            planner.connect(next)?;
            next += 1;
        }
        let mut plan = planner.plan;
        let size: usize = plan.versions.iter().map(|version| web.sizes[&version.block]).sum();
        plan.growth = size.saturating_sub(web.sizes.values().sum());
        plan.threaded_paths = planner.paths.len();
        plan.versions.iter().any(|version| version.taken.is_some()).then_some(plan)
    }
}

struct Planner<'a> {
    survey: &'a Survey<'a>,
    web: &'a Web,
    keeping: bool,
    case_edges: FxHashMap<Bits, usize>,
    indices: FxHashMap<(BlockId, Known), usize>,
    /// The edges of the cycle on which a state becomes known, with that state.
    paths: FxHashSet<(Edge, Bits)>,
    plan: Plan,
}

impl Planner<'_> {
    fn version(&mut self, block: BlockId, mut known: Known) -> Option<usize> {
        let mut taken = None;
        if block == self.web.switch_block {
            let operand = known.and_then(|(_, state)| self.web.operand.evaluate(self.survey.function, state));
            taken = operand.map(|operand| self.case_edges.get(&operand).copied().unwrap_or(0));
            known = known.filter(|_| taken.is_some());
        }
        let next = self.plan.versions.len();
        let index = *self.indices.entry((block, known)).or_insert(next);
        if index == next {
            self.survey.spend(self.web.sizes[&block])?;
            self.plan.versions.push(Version { block, known, taken, targets: SmallVec::new() });
        }
        Some(index)
    }

    /// Finds where the edges of a version lead.
    fn connect(&mut self, index: usize) -> Option<()> {
        let Version { block: from, known, taken, .. } = self.plan.versions[index];
        let successors = self.survey.function.successors(from);
        for position in taken.map_or(0..successors.len(), |taken| taken..taken + 1) {
            let to = successors[position];
            if self.web.sizes.contains_key(&to) {
                let known =
                    if from == self.web.switch_block { self.known_in_case(position, known) } else { known };
                let target = self.cross(Edge { to, from }, known)?;
                self.plan.versions[index].targets.push((position, target));
            }
        }
        Some(())
    }

    /// What is known on the switch's edge at `position`.
    fn known_in_case(&self, position: usize, known: Known) -> Known {
        let (function, operand) = (self.survey.function, &self.web.operand);
        let from_label = || {
            let label = function[function.terminator(self.web.switch_block)].operands[position].as_int();
            operand.phi(function).zip(label).filter(|_| position > 0 && operand.is_identity())
        };
        known.or_else(from_label).filter(|_| self.keeping)
    }

    /// The version that `edge` leads to. Where it is to be unfolded, one of those that it then leads to.
    fn cross(&mut self, edge: Edge, known: Known) -> Option<usize> {
        for link in self.web.links.get(&edge).into_iter().flatten() {
            let leaves = &link.outcomes.leaves;
            self.survey.spend(leaves.len())?;
            let states: SmallVec<[_; 2]> = leaves.iter().map(|&leaf| self.state(leaf, known)).collect();
            let used = states.iter().rev().fold(0, |set, state| set << 1 | u64::from(state.is_some()));
            if used == 0 {
                continue;
            }
            for &(choice, _) in link.outcomes.choices.iter().filter(|(_, below)| below & used != 0) {
                let site = self.plan.sites.entry(edge).or_default();
                if !site.contains(&choice) {
                    site.push(choice);
                }
            }
            let mut version = None;
            for (leaf, state) in leaves.iter().zip(states) {
                let starts_path = leaf.as_int().is_some() || edge.from == self.web.switch_block;
                if starts_path && self.survey.run_together(edge.from, edge.to) {
                    self.paths.extend(state.map(|state| (edge, state)));
                }
                version = Some(self.version(edge.to, state.map(|state| (link.carrier, state)))?);
            }
            return version;
        }
        self.version(edge.to, None)
    }

    fn state(&self, leaf: Value, known: Known) -> Option<Bits> {
        leaf.as_int().or_else(|| {
            let ((carrier, state), derived) = (known?, Derived::of(self.survey.function, leaf));
            let next =
                (derived.base == carrier.into()).then(|| derived.evaluate(self.survey.function, state))??;
            // A counter is followed only while it names a case, or there would be no end of states.
            (derived.is_identity() || self.case_edges.contains_key(&next)).then_some(next)
        })
    }
}
