//! What the optimizer knows of a function's values before any rule has rewritten them.

use egg::Id;

use crate::analysis::Facts;
use crate::cost::FlowAnalysis;
use crate::driver::trip::Trip;
use crate::driver::{Context, Options};
use crate::egraph::{Head, Traits};
use crate::ir::{Function, InstId, Value};
use crate::lower::Saturated;
use crate::rules::{Native, RuleSet};

/// Options under which lowering learns from branches, and rewrites nothing.
pub fn only_learning() -> Options {
    let mut rules = RuleSet::default();
    rules.retain(|name| name == Native::RegionFacts.name());
    Options { rules, ..Options::default() }
}

pub struct KnownFacts<'a> {
    function: &'a Function,
    lowered: Saturated,
    /// The class of each argument that is used.
    arguments: Vec<Option<Id>>,
}

impl<'a> KnownFacts<'a> {
    /// `context` has the options of [`only_learning`].
    pub fn new(function: &'a Function, analysis: &FlowAnalysis, context: Context<'_>) -> Self {
        let mut trip = Trip::begin(function, analysis, context, |_| {});
        trip.settle();
        let lowered = trip.saturated;
        let mut arguments = vec![None; function.parameters.len()];
        for id in lowered.graph.ids() {
            if let Head::Argument(index) = lowered.graph.node(id).head {
                arguments[index as usize] = Some(id);
            }
        }
        Self { function, lowered, arguments }
    }

    fn id(&self, value: Value) -> Option<Id> {
        match value {
            Value::Argument(index) => self.arguments[index as usize],
            Value::Inst(inst) => self.lowered.classes[inst],
            Value::Constant(_) => None,
        }
    }

    /// What holds wherever `value` is used.
    pub fn of(&self, value: Value) -> Facts {
        let known = self.id(value).map(|id| *self.lowered.graph.facts(id));
        let unknown = || Facts::unknown(self.function.type_of(value).modelled_width());
        known.or(value.as_constant().map(Facts::of_constant)).unwrap_or_else(unknown)
    }

    pub fn is_nonnull(&self, value: Value) -> bool {
        self.id(value).is_some_and(|id| self.lowered.graph.class(id).traits.contains(Traits::NONNULL))
    }

    /// What holds of an `operand` of the operation `user` at that place, and so in all code that it dominates.
    pub fn at(&self, user: InstId, operand: Value) -> Facts {
        let Saturated { graph, classes, .. } = &self.lowered;
        let is_operand = |base| self.id(operand).is_some_and(|id| graph.find(id) == graph.find(base));
        let args = classes[user].into_iter().flat_map(|class| &graph.node(class).args);
        let givens = args.map(|&arg| graph.class(arg)).filter(|class| class.base.is_some_and(is_operand));
        givens.fold(self.of(operand), |facts, given| facts.meet(&given.facts))
    }
}
