//! What the optimizer knows of a function's values before any rule has rewritten them.

use std::sync::LazyLock;

use egg::Id;

use crate::analysis::Facts;
use crate::cost::FlowAnalysis;
use crate::driver::trip::Trip;
use crate::driver::{Context, Options};
use crate::egraph::{Head, Traits};
use crate::ir::{ConstantKind, Function, Inst, InstId, IntOp, Value};
use crate::lower::Saturated;
use crate::rewrite::Registry;
use crate::rules::{Native, RuleSet};

/// Options under which lowering learns from branches, and rewrites nothing.
pub fn only_learning() -> Options {
    let mut rules = RuleSet::empty();
    rules.include(Native::RegionFacts);
    Options { rules, ..Options::default() }
}

pub struct KnownFacts<'a> {
    function: &'a Function,
    lowered: Saturated,
    /// The class of each argument that is used.
    arguments: Vec<Option<Id>>,
    /// Whether lowering has picked a value for a `freeze` or an `undef`. Other facts may then rest on that pick.
    has_picked: bool,
}

impl<'a> KnownFacts<'a> {
    pub fn new(function: &'a Function, analysis: &FlowAnalysis, context: Context<'_>) -> Self {
        static OPTIONS: LazyLock<Options> = LazyLock::new(only_learning);
        static REGISTRY: LazyLock<Registry<'static>> = LazyLock::new(|| Registry::new(&OPTIONS.rules, &[]));
        let context = Context { options: &OPTIONS, registry: &REGISTRY, observer: None, ..context };
        let mut trip = Trip::begin(function, analysis, context, |_| {});
        trip.settle();
        let lowered = trip.saturated;
        let mut arguments = vec![None; function.parameters.len()];
        for id in lowered.graph.ids() {
            if let Head::Argument(index) = lowered.graph.node(id).head {
                arguments[index as usize] = Some(id);
            }
        }
        let mut known = Self { function, lowered, arguments, has_picked: false };
        known.has_picked =
            function.code().any(|(_, inst)| may_pick(&function[inst]) && known.is_narrowed(inst));
        known
    }

    fn id(&self, value: Value) -> Option<Id> {
        match value {
            Value::Argument(index) => self.arguments[index as usize],
            Value::Inst(inst) => self.lowered.classes[inst],
            Value::Constant(_) => None,
        }
    }

    /// Whether anything is known of the values that the users of `inst` get.
    fn is_narrowed(&self, inst: InstId) -> bool {
        let (graph, Some(id)) = (&self.lowered.graph, self.id(inst.into())) else { return false };
        graph.facts(graph.resolve(id)).without_guarantees() != self.nothing(inst.into())
    }

    fn nothing(&self, value: Value) -> Facts {
        Facts::unknown(self.function.type_of(value).modelled_width())
    }

    /// What holds wherever `value` is used.
    pub fn of(&self, value: Value) -> Facts {
        let known = self.id(value).map(|id| *self.lowered.graph.facts(id));
        known.or(value.as_constant().map(Facts::of_constant)).unwrap_or_else(|| self.nothing(value))
    }

    pub fn is_nonnull(&self, value: Value) -> bool {
        self.id(value).is_some_and(|id| self.lowered.graph.class(id).traits.contains(Traits::NONNULL))
    }

    /// The leaves that stand for `operand` in the operation `user`, and carry what the branches above that tell.
    fn givens(&self, user: InstId, operand: Value) -> impl Iterator<Item = Id> {
        let Saturated { graph, classes, .. } = &self.lowered;
        let is_operand = move |base| self.id(operand).is_some_and(|id| graph.find(id) == graph.find(base));
        let args = classes[user].into_iter().flat_map(|class| &graph.node(class).args);
        args.copied().filter(move |&arg| graph.class(arg).base.is_some_and(is_operand))
    }

    /// What holds of an `operand` of the operation `user` at that place, and so in all code that it dominates.
    pub fn at(&self, user: InstId, operand: Value) -> Facts {
        let givens = self.givens(user, operand);
        givens.fold(self.of(operand), |facts, given| facts.meet(self.lowered.graph.facts(given)))
    }

    /// The part of [`Self::of`], or with a `user` of [`Self::at`], that holds if the function stays as it is written.
    ///
    /// Lowering folds constants and shares duplicates, so its facts are those of a refinement. It takes
    /// `and %x, 0` for a zero that is never poison, for one. Such a value has the same bits as the instruction wherever
    /// that is not poison, so only the guarantees are in doubt, unless a value was picked.
    pub fn as_written(&self, value: Value, user: Option<InstId>) -> Facts {
        let is_leaf = match (value, self.id(value)) {
            (Value::Inst(inst), Some(id)) => {
                self.lowered.graph.node(id).head == Head::Fixed(inst)
                    && self.function[inst].as_pure().is_none()
            }
            _ => true,
        };
        let facts =
            user.filter(|_| !self.has_picked).map_or_else(|| self.of(value), |user| self.at(user, value));
        match (is_leaf, self.has_picked) {
            (true, _) => facts,
            (false, false) => facts.without_guarantees(),
            (false, true) => self.nothing(value),
        }
    }
}

/// Whether folding `inst` may pick one of several values that it can have.
fn may_pick(inst: &Inst) -> bool {
    let has_undef = |operand: &Value| match operand.as_constant().map(|constant| constant.kind()) {
        Some(ConstantKind::Aggregate(lanes)) => lanes.iter().any(|lane| lane.is_undef()),
        kind => kind == Some(&ConstantKind::Undef),
    };
    inst.int_op() == Some(IntOp::Freeze) || inst.operands.iter().any(has_undef)
}
