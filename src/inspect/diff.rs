//! A function before and after, line by line, with the steps behind each line that has changed.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use serde::Serialize;
use similar::{Algorithm, ChangeTag, capture_diff_slices};

use super::Names;
use super::derivation::Change;
use super::explain::Narrator;
use crate::driver::Context;
use crate::egraph::CONGRUENCE;
use crate::ir::{Function, InstId};
use crate::report::bare_name;
use crate::text::Printer;

/// How many users are followed from a changed instruction to one that has steps.
const MAX_USERS: usize = 32;

/// What has become of one function. Values keep the names and numbers of the input, and metadata is left out.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FunctionDiff {
    /// Without the `@` and quotes.
    pub name: String,
    /// The lines of the input and of the output, in order.
    pub lines: Vec<DiffLine>,
}

/// A line of a [`FunctionDiff`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DiffLine {
    /// Without a line break at its end.
    pub text: String,
    /// Whether the input has it.
    pub is_in_input: bool,
    /// Whether the output has it.
    pub is_in_output: bool,
    /// For a line that only one has: the steps of its instruction, of an operand that was replaced, or of a user.
    /// There are none for what a pass has changed, or what was moved or never used.
    pub steps: Option<Steps>,
}

/// How an instruction has become what the output has in its place.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Steps {
    /// As `--explain` prints them.
    pub text: String,
    /// The rules that they name, in that order and each once.
    pub rules: Vec<String>,
}

impl Steps {
    pub(super) fn add(&mut self, change: &Change, narrator: Narrator<'_>) {
        self.text += &format!("{}\n", narrator.lines.instruction(change.inst));
        self.text += &narrator.tell(&change.account, Some(change.inst));
        for step in change.account.steps() {
            if step.rule != CONGRUENCE && !self.rules.iter().any(|rule| rule == step.rule) {
                self.rules.push(step.rule.into());
            }
        }
    }
}

impl FunctionDiff {
    /// `versions` are the input and the output.
    pub(super) fn new(
        versions: [&Function; 2],
        names: &Names,
        steps: &FxHashMap<InstId, Steps>,
        context: Context<'_>,
    ) -> Self {
        let [old, new] =
            versions.map(|function| Version::new(&names.by_position(function), context.printer()));
        let homes = versions[1].inst_blocks();
        // A line also changes when an operand is replaced, and goes or comes with a user that is rewritten.
        let steps_behind = |inst: InstId, version: &Version| {
            let operands = versions[0].insts.get(inst).into_iter().flat_map(|inst| &inst.operands);
            let replaced = operands.filter_map(|operand| operand.as_inst()).filter(|_| homes[inst].is_some());
            let users = std::iter::successors(version.users[inst], |&user| version.users[user]);
            std::iter::once(inst)
                .chain(replaced)
                .chain(users.take(MAX_USERS))
                .find_map(|inst| steps.get(&inst))
        };
        let mut lines = Vec::new();
        for operation in capture_diff_slices(Algorithm::Patience, &old.texts, &new.texts) {
            for change in operation.iter_changes(&old.texts, &new.texts) {
                let steps = match (change.old_index(), change.new_index()) {
                    (Some(index), None) => old.insts[index].and_then(|inst| steps_behind(inst, &old)),
                    (None, Some(index)) => new.insts[index].and_then(|inst| steps_behind(inst, &new)),
                    _ => None,
                };
                lines.push(DiffLine {
                    is_in_input: change.tag() != ChangeTag::Insert,
                    is_in_output: change.tag() != ChangeTag::Delete,
                    text: change.value(),
                    steps: steps.cloned(),
                });
            }
        }
        Self { name: bare_name(versions[0]).into(), lines }
    }
}

/// The lines of one function.
struct Version {
    texts: Vec<String>,
    /// The instruction of each line that is one.
    insts: Vec<Option<InstId>>,
    /// The first user of each instruction.
    users: SecondaryMap<InstId, Option<InstId>>,
}

impl Version {
    fn new(function: &Function, printer: Printer<'_>) -> Self {
        let printer = printer.of(function);
        let header = printer.function().text().lines().next().unwrap_or_default().to_owned();
        let (mut lines, mut users) = (vec![(header, None)], SecondaryMap::<_, Option<InstId>>::new());
        for &block in &function.layout {
            if function.layout.len() > 1 {
                lines.extend(function[block].name.map(|name| (format!("{name}:"), None)));
            }
            for &inst in &function[block].insts {
                lines.push((format!("  {}", printer.statement(inst)), Some(inst)));
                for operand in function[inst].operands.iter().filter_map(|operand| operand.as_inst()) {
                    users[operand] = users[operand].or(Some(inst));
                }
            }
        }
        lines.push(("}".into(), None));
        let (texts, insts) = lines.into_iter().unzip();
        Self { texts, insts, users }
    }
}
