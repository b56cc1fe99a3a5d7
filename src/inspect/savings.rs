//! Shares out among the rules what a round has saved.
//!
//! Changes that free the same instruction, or use the same new one, gain only together. Such a group
//! saves what it frees less what it adds, and each of its rules gets an equal share.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use egg::Id;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashSet;

use super::derivation::Derivation;
use super::output::Output;
use super::{Tally, price_of};
use crate::cost::item_of;
use crate::driver::Round;
use crate::egraph::CONGRUENCE;
use crate::ir::{InstId, Kind};
use crate::lower::Role;
use crate::rules::Native;

/// The statistics count congruence as sharing.
pub fn credited(rule: &'static str) -> &'static str {
    if rule == CONGRUENCE { Native::Sharing.name() } else { rule }
}

pub fn credit(round: Round<'_>, output: &Output<'_>, derivation: &Derivation, tally: &mut Tally) {
    let changes = &derivation.changes;
    let mut groups = UnionFind::new(changes.len());
    let mut gains = freed(round, output, derivation, &mut groups);
    for node in (0..output.graph.size()).map(Id::from).filter(|&node| output.has_node(node)) {
        let choice = output.choices().zip(output.choice(output.graph.find(node))).map(|(all, id)| &all[id]);
        if let Some((change, choice)) = derivation.mentioned_by[node].zip(choice) {
            gains[change] -= choice.price as f64;
        }
    }
    for (index, change) in changes.iter().enumerate() {
        change.account.partners.iter().for_each(|&partner| _ = groups.union(index, partner));
    }
    let mut shares = vec![(0.0, BTreeSet::new()); changes.len()];
    let mut counted = FxHashSet::default();
    for (index, change) in changes.iter().enumerate() {
        let (gain, rules) = &mut shares[groups.find(index)];
        *gain += gains[index];
        for (position, step) in change.account.steps().enumerate() {
            let rule = credited(step.rule);
            rules.insert(rule);
            let statistics = tally.of(rule);
            statistics.used += u64::from(step.link.map_or(position == 0, |link| counted.insert(link)));
            statistics.matches += u64::from(step.link.is_none() && position == 0);
        }
    }
    let price = |function| price_of(function, round.context) as f64;
    let mut rest = price(round.function) - price(round.placed.unwrap_or(round.function));
    let mut has_shared = false;
    for (gain, mut rules) in shares {
        has_shared |= rules.remove(Native::Sharing.name()) && rules.is_empty();
        rest -= if rules.is_empty() { 0.0 } else { gain };
        rules.iter().for_each(|rule| tally.of(rule).saved += gain / rules.len() as f64);
    }
    // What merging duplicates saves depends on where they are placed, so it is what the round saved besides.
    if has_shared {
        tally.of(Native::Sharing.name()).saved += rest.max(0.0);
    }
}

/// For each change, the price of its own instruction and of those that only it needed.
fn freed(
    round: Round<'_>,
    output: &Output<'_>,
    derivation: &Derivation,
    groups: &mut UnionFind<usize>,
) -> Vec<f64> {
    let Round { function, context, .. } = round;
    let mut causes = SecondaryMap::<InstId, Option<usize>>::new();
    derivation.changes.iter().enumerate().for_each(|(index, change)| causes[change.inst] = Some(index));
    let (homes, new_homes) = (function.inst_blocks(), round.placed.unwrap_or(function).inst_blocks());
    let mut is_gone = SecondaryMap::<InstId, bool>::new();
    for &(inst, node) in &output.instructions {
        is_gone[inst] =
            if output.owner(node) == Some(inst) { !output.has_node(node) } else { new_homes[inst].is_none() };
    }
    let frequencies = round.scope.frequencies;
    let mut gains = vec![0.0; derivation.changes.len()];
    for &(inst, _) in output.instructions.iter().rev().filter(|&&(inst, _)| is_gone[inst]) {
        let Some((cause, block)) = causes[inst].zip(homes[inst]) else { continue };
        if round.saturated.roles[inst] == Role::Value || function[inst].kind == Kind::Switch {
            let price =
                context.cost.price(&item_of(&function[inst], function, context.module), context.module);
            gains[cause] += price as f64 * f64::from(frequencies.of(block));
        }
        let operands = function[inst].operands.iter().filter_map(|operand| operand.as_inst());
        for operand in operands.filter(|&operand| is_gone[operand]) {
            groups.union(cause, *causes[operand].get_or_insert(cause));
        }
    }
    gains
}
