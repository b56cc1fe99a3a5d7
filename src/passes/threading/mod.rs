//! State machines: making each path on which the next state is known jump straight to its case.

mod plan;
mod rewrite;
mod ssa;
mod state;
mod unfold;
mod web;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cost::Environment;
use crate::ir::{BlockId, Function, InstId, IntOp, Kind};
use plan::Plan;
use state::{MAX_CHOICES, Outcomes};
use unfold::{Sites, all_sites, give_phis_to_switches, unfold};
use web::{Survey, Web};

/// Switches whose states travel through the same blocks take turns, for at most this many rounds.
const ROUNDS: usize = 3;
/// The most switches in one round. Repairing the values of each may take a walk over the whole function.
const SWITCHES_PER_ROUND: usize = 64;
/// The least growth for each dispatch that threading allows when it is asked for by name.
const REQUESTED_GROWTH: u32 = 40;
/// The plans that are tried for a switch: how far the state is followed, in multiples of the growth for each
/// dispatch, and whether paths that keep the state are threaded.
const ATTEMPTS: [(usize, bool); 2] = [(4, true), (1, false)];

/// All the edges from one block to another. They order by their end.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Edge {
    to: BlockId,
    from: BlockId,
}

#[derive(Clone, Copy)]
struct Policy {
    growth_per_dispatch: usize,
    /// Whether choices are unfolded for it.
    unfolding: bool,
    /// Whether to leave out the switches that are not those of a state machine.
    selective: bool,
}

/// Unfolds every choice that reaches a switch through PHIs.
pub fn unfold_selects(function: &mut Function, env: Environment<'_>) -> bool {
    if !has_freeze(env) {
        return false;
    }
    let split = give_phis_to_switches(function, &state_switches(function));
    let sites = all_sites(function, &state_switches(function));
    if !sites.is_empty() {
        unfold(function, env.module, &sites);
    }
    split || !sites.is_empty()
}

/// Threads every switch that can be, also where the cost model or the function asks for small code.
pub fn thread_switches(function: &mut Function, env: Environment<'_>) -> bool {
    let growth = env.cost.description.threading.growth_per_dispatch.max(REQUESTED_GROWTH);
    thread(function, env, Policy { growth_per_dispatch: growth as usize, unfolding: false, selective: false })
}

/// Threads the switches for which that pays, and unfolds the choices that this needs.
pub fn thread_state_machines(function: &mut Function, env: Environment<'_>) -> bool {
    let growth = env.cost.description.threading.growth_per_dispatch;
    if growth == 0 || function.asks_for_size() {
        return false;
    }
    let policy = Policy { growth_per_dispatch: growth as usize, unfolding: has_freeze(env), selective: true };
    let split = policy.unfolding && give_phis_to_switches(function, &state_switches(function));
    thread(function, env, policy) || split
}

fn has_freeze(env: Environment<'_>) -> bool {
    env.llvm_version >= IntOp::Freeze.since_llvm()
}

/// The switches whose operand depends on a PHI, each after its block.
fn state_switches(function: &Function) -> Vec<(BlockId, InstId)> {
    let terminators = function.layout.iter().map(|&block| (block, function.terminator(block)));
    let switches = terminators.filter(|&(_, inst)| matches!(function[inst].kind, Kind::Switch));
    let has_state = |&(_, switch): &(_, InstId)| {
        Outcomes::of(function, function[switch].operands[0], MAX_CHOICES).phis(function).next().is_some()
    };
    let found: Vec<_> = switches.filter(has_state).collect();
    // Convergence tokens are tied to the cycles that threading changes.
    if found.is_empty() || function.has_convergence_tokens() { Vec::new() } else { found }
}

fn thread(function: &mut Function, env: Environment<'_>, policy: Policy) -> bool {
    let mut settled = FxHashSet::default();
    let mut changed = false;
    for _ in 0..ROUNDS {
        let mut switches = state_switches(function);
        switches.retain(|&(_, switch)| !settled.contains(&switch));
        if switches.is_empty() {
            break;
        }
        let mut round = Round::plan(&Survey::new(function, env.module), &switches, policy);
        settled.extend(switches.iter().map(|&(_, switch)| switch));
        let mut postponed = std::mem::take(&mut round.postponed);
        changed |= !round.plans.is_empty();
        let sites: Sites = round.plans.iter_mut().flat_map(|plan| std::mem::take(&mut plan.sites)).collect();
        if !sites.is_empty() {
            unfold(function, env.module, &sites);
            // The decision is made. The new branches add a little to each path, hence the slack.
            let decided = Policy {
                growth_per_dispatch: 2 * policy.growth_per_dispatch,
                unfolding: false,
                selective: false,
            };
            round = Round::plan(&Survey::new(function, env.module), &round.accepted, decided);
            postponed.append(&mut round.postponed);
        }
        if !round.plans.is_empty() {
            rewrite::rewrite(function, &round.plans);
        }
        if postponed.is_empty() {
            break;
        }
        for switch in postponed {
            settled.remove(&switch);
        }
    }
    changed
}

/// Plans that have no block in common.
#[derive(Default)]
struct Round {
    plans: Vec<Plan>,
    accepted: Vec<(BlockId, InstId)>,
    postponed: Vec<InstId>,
}

impl Round {
    fn plan(survey: &Survey<'_>, switches: &[(BlockId, InstId)], policy: Policy) -> Self {
        let (mut round, mut claimed) = (Self::default(), EntitySet::new());
        for &(block, switch) in switches {
            if round.plans.len() == SWITCHES_PER_ROUND {
                round.postponed.push(switch);
                continue;
            }
            let Some((web, plan)) = affordable_plan(survey, block, policy) else { continue };
            if web.blocks.iter().any(|&block| claimed.contains(block)) {
                round.postponed.push(switch);
            } else {
                claimed.extend(web.blocks);
                round.accepted.push((block, switch));
                round.plans.push(plan);
            }
        }
        round
    }
}

fn affordable_plan(survey: &Survey<'_>, switch_block: BlockId, policy: Policy) -> Option<(Web, Plan)> {
    let is_switch = matches!(survey.function[survey.function.terminator(switch_block)].kind, Kind::Switch);
    if !is_switch
        || !survey.cfg.is_reachable(switch_block)
        || (policy.selective && !survey.is_on_cycle(switch_block))
    {
        return None;
    }
    ATTEMPTS.into_iter().find_map(|(reach, keeping)| {
        let web = Web::find(survey, switch_block, reach * policy.growth_per_dispatch, policy.unfolding)?;
        let plan = Plan::new(survey, &web, keeping)?;
        let is_state_machine = plan.threaded_paths > web.unknown_paths;
        let fits = plan.growth <= plan.threaded_paths * policy.growth_per_dispatch;
        (fits && (is_state_machine || !policy.selective)).then_some((web, plan))
    })
}

/// Places each new block after the old one that it is paired with.
fn insert_blocks(function: &mut Function, pairs: impl IntoIterator<Item = (BlockId, BlockId)>) {
    let mut followers = SecondaryMap::<_, Vec<BlockId>>::new();
    pairs.into_iter().for_each(|(old, new)| followers[old].push(new));
    let with_followers = |&block: &BlockId| std::iter::once(block).chain(followers[block].iter().copied());
    function.layout = function.layout.iter().flat_map(with_followers).collect();
}

/// Makes each of the edges end elsewhere. PHIs are left as they are.
fn redirect_edges(function: &mut Function, targets: &FxHashMap<Edge, BlockId>) {
    for index in 0..function.layout.len() {
        let from = function.layout[index];
        let terminator = function.terminator(from);
        for to in &mut function[terminator].blocks {
            *to = targets.get(&Edge { to: *to, from }).copied().unwrap_or(*to);
        }
    }
}
