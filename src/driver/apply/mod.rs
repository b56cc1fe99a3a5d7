//! Rules on a function as it is written, with no saturation and no extraction: `--apply` and `find`.
//!
//! One walk in dominance order adds each instruction to a graph in which nothing is folded or shared. The first rule that
//! matches there replaces it, and later instructions see the replacement. A new instruction is not matched itself, so the
//! walk ends whatever the rules are.

mod known;
mod matching;
mod replacement;
mod users;
mod written;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::known::{KnownFacts, only_learning};
use self::matching::{Found, Matcher, holder};
pub use self::replacement::arithmetic;
use self::replacement::{Builder, Replacement};
pub use self::users::{Choices, mentions, operations, with_use_checks};
pub(super) use self::written::Written;
use super::Context;
use crate::cost::FlowAnalysis;
use crate::ir::{BlockId, Function, InstId, Value};
use crate::pairs::asks_about_variables;
use crate::passes::{Replacements, remove_unneeded};
use crate::rules::Rule;

/// How often [`apply_where_it_pays`] goes through its rules. Each turn can double the size of a store.
const MAX_TURNS: usize = 4;

/// An instruction at which a rule matches, and the index of that rule.
pub type Site = (InstId, usize);

/// Why a rule cannot be applied outside an e-graph, if that is so.
pub fn obstacle(rule: &Rule) -> Option<String> {
    if rule.phi_kind().is_some() {
        return Some("it is about PHIs, which only the optimizer rewrites".into());
    }
    let is_foreign = |&id: &_| rule.terms[id].op().is_none() && rule.access(id).is_none();
    let sides = [rule.pattern, rule.replacement].map(|side| operations(rule, side));
    let operator = rule.terms[sides.concat().into_iter().find(is_foreign)?].operator()?;
    Some(format!("`{}` is no instruction", operator.name()))
}

/// Each match of each of `rules`, once for each instruction, in the order of the text.
pub fn sites(rules: &[&Rule], function: &Function, context: Context<'_>) -> Vec<Site> {
    let analysis = FlowAnalysis::new(function, context.cost, context.module);
    let mut written =
        Written::new(function, &analysis, context, rules.iter().any(|rule| asks_about_variables(rule)));
    let mut roots = SecondaryMap::<InstId, SmallVec<[_; 2]>>::new();
    written.walk(|written, block, inst| {
        roots[inst] = match function[inst].is_phi() {
            true => written.add_phi(inst, block).into_iter().collect(),
            false => written.add_next(inst),
        };
    });
    written.complete_phis();
    let mut matchers = Vec::new();
    for (index, rule) in rules.iter().enumerate() {
        // The edges of a join may come in either order.
        let mirrored = rule.reverse.as_deref().filter(|_| rule.phi_kind().is_some());
        matchers.extend([*rule].into_iter().chain(mirrored).map(|rule| (index, Matcher::new(rule))));
    }
    let mut found = Vec::new();
    for (_, inst) in function.code() {
        for (index, matcher) in &mut matchers {
            if !matcher.matches(&mut written, inst, &roots[inst]).is_empty() {
                found.push((inst, *index));
            }
        }
    }
    found.dedup();
    found
}

/// The function with each match rewritten, and the places of those. None if there is no match.
///
/// Of the matched instructions, those go that lose their last use. All else stays.
pub fn rewritten(
    rules: &[&Rule],
    function: &Function,
    context: Context<'_>,
) -> Option<(Function, Vec<Site>)> {
    let analysis = FlowAnalysis::new(function, context.cost, context.module);
    let mut written =
        Written::new(function, &analysis, context, rules.iter().any(|rule| asks_about_variables(rule)));
    let mut matchers = Vec::from_iter(rules.iter().map(|rule| Matcher::new(rule)));
    let (mut edits, mut sites) = (Edits::default(), Vec::new());
    written.walk(|written, block, inst| {
        edits.reach(written, block, inst);
        let roots = written.add_next(inst);
        let mut fires = |matcher: &mut Matcher<'_>| {
            let matches = matcher.matches(written, inst, &roots);
            matches.iter().any(|found| edits.replace(written, matcher.rule, found))
        };
        sites.extend(matchers.iter_mut().position(&mut fires).map(|index| (inst, index)));
    });
    (!sites.is_empty()).then(|| (edits.finish(written), sites))
}

/// What `--apply` does to a function. Returns whether it changed.
pub fn apply_all(function: &mut Function, context: Context<'_>) -> bool {
    let rules = Vec::from_iter(context.options.rules.rules());
    let Some(outcome) = rewritten(&rules, function, context) else { return false };
    adopt(function, outcome, &rules, context);
    true
}

/// Applies the rules about memory whose replacements an e-graph has no place for, each if the function gets cheaper.
pub fn apply_where_it_pays(function: &mut Function, context: Context<'_>) -> bool {
    let rules = Vec::from_iter(context.options.rules.direct_rules().iter().map(with_use_checks));
    let price = |function: &Function| context.cost.price_function(function, context.module).total;
    for turn in 0..MAX_TURNS {
        let mut has_paid = false;
        for rule in &rules {
            if let Some(outcome) =
                rewritten(&[rule], function, context).filter(|it| price(&it.0) < price(function))
            {
                adopt(function, outcome, &[rule], context);
                has_paid = true;
            }
        }
        if !has_paid {
            return turn > 0;
        }
    }
    true
}

fn adopt(
    function: &mut Function,
    (output, sites): (Function, Vec<Site>),
    rules: &[&Rule],
    context: Context<'_>,
) {
    if let Some(observer) = context.observer {
        let printer = context.printer().of(function);
        for (inst, index) in sites {
            observer.applied(rules[index].name.as_str(), inst, &|| printer.statement(inst));
        }
    }
    *function = output;
}

/// Orders the instructions that dominate one place.
type Position = (u32, usize);

/// What the walk has decided. The blocks change only at its end.
#[derive(Default)]
struct Edits {
    /// The block of each instruction that the walk has reached, and its number in the walk.
    homes: SecondaryMap<InstId, Option<(BlockId, u32)>>,
    count: u32,
    /// The new instructions before each one of the input, and that one for each of them.
    before: FxHashMap<InstId, Vec<InstId>>,
    anchors: FxHashMap<InstId, InstId>,
    replacements: Replacements,
    gone: EntitySet<InstId>,
}

impl Edits {
    /// Gives the next instruction of the walk the replacements of its operands.
    fn reach(&mut self, written: &mut Written<'_>, block: BlockId, inst: InstId) {
        self.count += 1;
        self.homes[inst] = Some((block, self.count));
        let is_operation = written.function[inst].as_pure().is_some();
        for index in 0..written.function[inst].operands.len() {
            let old = written.function[inst].operands[index];
            let new = self.replacements.resolve(old);
            if new != old {
                written.function.to_mut()[inst].operands[index] = new;
            }
            if is_operation && (new != old || written.is_changed(new)) {
                written.changed.insert(inst);
            }
        }
    }

    fn anchor(&self, inst: InstId) -> InstId {
        self.anchors.get(&inst).copied().unwrap_or(inst)
    }

    fn block(&self, inst: InstId) -> Option<BlockId> {
        Some(self.homes[self.anchor(inst)]?.0)
    }

    fn position(&self, inst: InstId) -> Position {
        let anchor = self.anchor(inst);
        let earlier = self.before.get(&anchor).map_or(&[][..], Vec::as_slice);
        let index = earlier.iter().position(|&other| other == inst).unwrap_or(earlier.len());
        (self.homes[anchor].map_or(0, |(_, number)| number), index)
    }

    /// Whether no user outside the pattern can see a choice that the rule relies on.
    fn keeps_choices(&self, written: &Written<'_>, rule: &Rule, found: &Found) -> bool {
        let (choices, mentions) = (Choices::of(rule), mentions(rule));
        let has_flag = |&id: &_| {
            found.inst(id).is_some_and(|inst| written.function[inst].flags.intersects(Choices::FLAGS))
        };
        let block = |id| self.block(found.inst(id)?);
        let is_private = |&id: &_| {
            found.inst(id).is_some_and(|inst| written.uses[inst] == mentions[id])
                && block(id) == block(rule.pattern)
        };
        !(choices.is_certain || choices.sources.iter().any(has_flag))
            || choices.exposed.iter().all(is_private)
    }

    /// Returns whether the replacement has taken the place of the root.
    fn replace(&mut self, written: &mut Written<'_>, rule: &Rule, found: &Found) -> bool {
        let Some(root) = found.inst(rule.pattern).filter(|_| self.keeps_choices(written, rule, found)) else {
            return false;
        };
        let Some(Replacement { added, result, mut dropped, memory }) =
            Builder::build(written, self, rule, found)
        else {
            return false;
        };
        // Only where no run can come does an instruction use itself.
        let result = result.map(|value| self.replacements.resolve(value));
        if result == Some(root.into()) {
            return false;
        }
        for &(place, inst) in &added {
            let (anchor, (_, index)) = (self.anchor(place), self.position(place));
            self.before.entry(anchor).or_default().insert(index, inst);
            self.anchors.insert(inst, anchor);
            written.function[inst]
                .operands
                .clone()
                .into_iter()
                .for_each(|operand| written.count_uses(operand, 1));
        }
        if let Some(result) = result {
            if let Some(&(_, new)) = added.iter().find(|&&(_, inst)| result == inst.into()) {
                let (old, module) = (written.function[root].clone(), written.context.module);
                let new = &mut written.function.to_mut()[new];
                new.name = old.name;
                new.take_weights_from(&old, module);
            }
            written.count_uses(result, written.uses[root].into());
            self.replacements.insert(root, result);
            dropped.push(root);
        }
        written.memory = memory.unwrap_or(written.memory);
        let matched = operations(rule, rule.pattern).into_iter().filter_map(|id| Some((id, found.inst(id)?)));
        let matched = matched.flat_map(|(id, inst)| [inst, holder(rule, id, inst, &written.function)]);
        self.release(&Vec::from_iter(matched), dropped, written);
        true
    }

    /// Marks `going` for deletion, and those of `matched` that only they have used.
    fn release(&mut self, matched: &[InstId], mut going: Vec<InstId>, written: &mut Written<'_>) {
        while let Some(inst) = going.pop() {
            if !self.gone.insert(inst) {
                continue;
            }
            for operand in written.function[inst].operands.clone() {
                written.count_uses(operand, -1);
                if let Value::Inst(operand) = operand
                    && written.uses[operand] == 0
                    && matched.contains(&operand)
                {
                    going.push(operand);
                }
            }
        }
    }

    fn finish(mut self, written: Written<'_>) -> Function {
        let (module, mut function) = (written.context.module, written.function.into_owned());
        for block in function.layout.clone() {
            let with_added = |&inst: &InstId| self.before.remove(&inst).into_iter().flatten().chain([inst]);
            function[block].insts = function[block].insts.iter().flat_map(with_added).collect();
        }
        self.replacements.apply(&mut function);
        remove_unneeded(&mut function, module, |_, inst| self.gone.contains(inst));
        function
    }
}
