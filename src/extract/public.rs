//! The e-graph as code outside the crate sees it, and extractors that are written there.

use std::fmt;

use egg::Id;

use super::choices::{ChoiceId, Choices, Timing};
use crate::egraph::{Graph, Head, Table};
use crate::ir::Function;

/// Chooses how each value of a function is computed. `examples/extractor.rs` has one.
pub trait Extract: Send + Sync {
    /// At most one choice for each class. A class without one is computed as in the input.
    ///
    /// Any choices give a right function. If they have a cycle, or cost no less than the input, the input stays.
    fn choose(&self, egraph: &EGraph<'_>) -> Vec<Choice>;
}

impl fmt::Debug for dyn Extract {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Extract")
    }
}

/// A value: a set of ways to compute it. It means something only in the e-graph that gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Class(Id);

/// One way to compute a class: an operation, a leaf, or an edge to a class that refines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Choice(u32);

/// The part of a function's e-graph that its instructions with effects can use.
pub struct EGraph<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) choices: &'a Choices,
    pub(crate) function: &'a Function,
}

impl Choice {
    fn id(self) -> ChoiceId {
        ChoiceId::from_u32(self.0)
    }
}

impl EGraph<'_> {
    /// Every class, the oldest first.
    pub fn classes(&self) -> impl Iterator<Item = Class> {
        self.choices.classes.iter().copied().map(Class)
    }

    /// The classes that returns, stores, branches and other instructions with effects use.
    pub fn roots(&self) -> impl Iterator<Item = Class> {
        self.choices.roots.iter().copied().map(Class)
    }

    /// The ways to compute `class`, that of the input first.
    pub fn choices(&self, class: Class) -> impl Iterator<Item = Choice> {
        self.choices.of(class.0).map(|id| Choice(id.as_u32()))
    }

    /// The classes that have to be computed before `choice`. A PHI at the head of a loop has none.
    pub fn operands(&self, choice: Choice) -> impl Iterator<Item = Class> {
        let closes_loop = self.choices[choice.id()].timing == Timing::AroundLoop;
        self.choices.children(choice.id()).iter().copied().filter(move |_| !closes_loop).map(Class)
    }

    /// What the cost model asks for `choice` alone, for all the times that it is taken to run.
    pub fn cost(&self, choice: Choice) -> f64 {
        self.choices[choice.id()].price as f64 / 100.0
    }

    /// The name of an operation, a constant, `%name` for an argument or an instruction that stays in its place,
    /// or `refines` for an edge.
    pub fn label(&self, choice: Choice) -> String {
        let Some(node) = self.choices[choice.id()].node else { return "refines".into() };
        let named = |name: Option<_>, kind: &str| name.map_or_else(|| kind.into(), |name| format!("%{name}"));
        match self.graph.node(node).head {
            Head::Pure(op) => op.name().into(),
            Head::Constant(constant) | Head::Undef(constant, _) => {
                constant.as_int().map_or_else(|| "constant".into(), |value| value.to_string())
            }
            Head::Argument(index) => named(self.function.parameters[index as usize].name, "argument"),
            Head::Fixed(inst) | Head::Stripped(inst) => named(self.function[inst].name, "instruction"),
            Head::Phi(_) => "phi".into(),
            Head::Load { .. } => "load".into(),
            Head::Store(_) => "store".into(),
            Head::Switch(_) => "switch".into(),
            Head::Branch { .. } => "br".into(),
            _ => "value".into(),
        }
    }

    /// What `extractor` chooses, by class. Choices that this graph does not have are ignored.
    pub(super) fn chosen_by(&self, extractor: &dyn Extract) -> Table<Option<ChoiceId>> {
        let mut chosen = Table::new(self.choices.id_bound());
        for id in extractor.choose(self).into_iter().map(Choice::id).filter(|&id| self.choices.has(id)) {
            chosen[self.choices[id].class] = Some(id);
        }
        chosen
    }
}
