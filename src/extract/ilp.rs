//! Finds the cheapest selection as an integer linear program.

use egg::Id;
use microlp::{ComparisonOp, OptimizationDirection, Problem, SolutionStatus, SolveOptions, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::choices::{ChoiceId, Choices};
use super::selection::Selection;

/// The choices that a program may have, not counting those of classes that are needed and have only one.
const MAX_OPEN_CHOICES: usize = 200;

/// The steps of branch and bound that one solution may take.
const MAX_BRANCHES: u64 = 2000;

/// How often a solution may turn out to have a cycle, which is then ruled out.
const MAX_CYCLES: usize = 50;

/// The best selection that is found, which is no dearer than `start`, and whether it is known to be the optimum.
pub fn improve<'a>(choices: &'a Choices, start: Selection<'a>) -> (Selection<'a>, bool) {
    match solve(choices) {
        Some((solution, is_optimal)) if solution.total < start.total => (solution, is_optimal),
        Some((_, is_optimal)) => (start, is_optimal),
        None => (start, false),
    }
}

/// None if the function is too large, or the solver gives up.
fn solve(choices: &Choices) -> Option<(Selection<'_>, bool)> {
    let (needed, open) = split_classes(choices);
    let variables = open.iter().flat_map(|&class| choices.of(class)).count();
    if variables == 0 || variables > MAX_OPEN_CHOICES {
        return None;
    }
    let mut problem = Problem::new(OptimizationDirection::Minimize);
    // All the new nodes together must weigh less than the least difference in price.
    let novelty = 0.5 / variables as f64;
    let mut taken = FxHashMap::<ChoiceId, Variable>::default();
    for id in open.iter().flat_map(|&class| choices.of(class)) {
        let choice = &choices[id];
        let cost = choice.price as f64 + if choice.is_new { novelty } else { 0.0 };
        taken.insert(id, problem.add_binary_var(cost));
    }
    let sum = |class: Id, sign: f64| {
        choices.of(class).filter_map(|id| Some((*taken.get(&id)?, sign))).collect::<Vec<_>>()
    };
    for &class in &open {
        problem.add_constraint(
            sum(class, 1.0),
            if needed.contains(&class) { ComparisonOp::Eq } else { ComparisonOp::Le },
            1.0,
        );
        let mut children: Vec<Id> = choices.of(class).flat_map(|id| choices.children(id)).copied().collect();
        children.sort_unstable();
        children.dedup();
        for child in children
            .into_iter()
            .filter(|&child| child != class && !needed.contains(&child) && !is_free(choices, child))
        {
            let users = choices.of(class).filter(|&id| choices.children(id).contains(&child));
            problem.add_constraint(
                users.map(|id| (taken[&id], -1.0)).chain(sum(child, 1.0)).collect::<Vec<_>>(),
                ComparisonOp::Ge,
                0.0,
            );
        }
    }
    for _ in 0..MAX_CYCLES {
        let mut options = SolveOptions::default();
        options.node_limit = Some(MAX_BRANCHES);
        let solution = problem.solve_with(options).ok()?.into_solution().ok()?;
        let pick = |class| {
            choices
                .of(class)
                .find(|id| taken.get(id).is_none_or(|&variable| solution.var_value(variable) > 0.5))
        };
        let selection = Selection::new(choices, pick)?;
        let Some(cycle) = find_cycle(choices, &selection) else {
            return Some((selection, solution.status() == SolutionStatus::Optimal));
        };
        let steps: Vec<_> = cycle.iter().filter_map(|id| Some((*taken.get(id)?, 1.0))).collect();
        let limit = steps.len() as f64 - 1.0;
        problem.add_constraint(steps, ComparisonOp::Le, limit);
    }
    None
}

/// Whether a class can be had for nothing, as a constant or an argument can.
fn is_free(choices: &Choices, class: Id) -> bool {
    !choices.is_flexible(class) && choices.of(class).all(|id| choices.is_free(id))
}

/// The classes that every selection has, and those about which there is something to decide.
fn split_classes(choices: &Choices) -> (FxHashSet<Id>, Vec<Id>) {
    let (mut needed, mut pending) = (FxHashSet::default(), choices.roots.clone());
    while let Some(class) = pending.pop() {
        if let Some(first) = choices.of(class).next().filter(|_| needed.insert(class)) {
            let is_common = |child: &&Id| choices.of(class).all(|id| choices.children(id).contains(child));
            pending.extend(
                choices
                    .children(first)
                    .iter()
                    .filter(|child| !choices.is_flexible(class) || is_common(child)),
            );
        }
    }
    let is_open =
        |&class: &Id| choices.is_flexible(class) || !(needed.contains(&class) || is_free(choices, class));
    let open = choices.classes.iter().copied().filter(is_open).collect();
    (needed, open)
}

/// Choices of which each has the class of the next as an operand, and the last that of the first.
fn find_cycle(choices: &Choices, selection: &Selection<'_>) -> Option<Vec<ChoiceId>> {
    let mut is_done = FxHashMap::default();
    for start in choices.classes.iter().filter_map(|&class| selection.chosen(class)) {
        let mut path = vec![(start, 0)];
        while let Some((choice, next)) = path.last_mut() {
            let Some(operand) =
                choices.operands(*choice).get(*next).filter(|_| !*is_done.entry(*choice).or_insert(false))
            else {
                is_done.insert(*choice, true);
                path.pop();
                continue;
            };
            *next += 1;
            let operand = selection.chosen(*operand)?;
            if is_done.get(&operand) == Some(&false) {
                return Some(path.iter().map(|step| step.0).skip_while(|&step| step != operand).collect());
            }
            path.push((operand, 0));
        }
    }
    None
}
