//! What the optimizer knows of a function's values before any rule has rewritten them.

use crate::analysis::Facts;
use crate::driver::trip::Trip;
use crate::driver::{Context, Options};
use crate::egraph::Head;
use crate::ir::{ControlFlow, Function, InstId, Value};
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
    arguments: Vec<Facts>,
}

impl<'a> KnownFacts<'a> {
    /// `context` has the options of [`only_learning`].
    pub fn new(function: &'a Function, flow: &ControlFlow, context: Context<'_>) -> Self {
        let mut trip = Trip::begin(function, flow, context, |_| {});
        trip.settle();
        let lowered = trip.saturated;
        let mut arguments: Vec<_> = function
            .parameters
            .iter()
            .map(|parameter| Facts::unknown(parameter.ty.modelled_width()))
            .collect();
        for id in lowered.graph.ids() {
            if let Head::Argument(index) = lowered.graph.node(id).head {
                arguments[index as usize] = *lowered.graph.facts(id);
            }
        }
        Self { function, lowered, arguments }
    }

    /// What holds wherever `value` is used.
    pub fn of(&self, value: Value) -> Facts {
        match value {
            Value::Argument(index) => self.arguments[index as usize],
            Value::Constant(constant) => Facts::of_constant(constant),
            Value::Inst(inst) => self.lowered.classes[inst].map_or_else(
                || Facts::unknown(self.function[inst].ty.modelled_width()),
                |class| *self.lowered.graph.facts(class),
            ),
        }
    }

    /// What holds of an `operand` of the operation `user` at that place, and so in all code that it dominates.
    pub fn at(&self, user: InstId, operand: Value) -> Facts {
        let Saturated { graph, classes, .. } = &self.lowered;
        let is_operand = |base| match operand {
            Value::Argument(index) => graph.node(base).head == Head::Argument(index),
            Value::Inst(inst) => classes[inst].is_some_and(|class| graph.find(class) == graph.find(base)),
            Value::Constant(_) => false,
        };
        let args = classes[user].into_iter().flat_map(|class| &graph.node(class).args);
        let givens = args.map(|&arg| graph.class(arg)).filter(|class| class.base.is_some_and(is_operand));
        givens.fold(self.of(operand), |facts, given| facts.meet(&given.facts))
    }
}
