//! What the optimizer knows of a function's values before any rule has rewritten them.

use std::sync::LazyLock;

use egg::Id;
use rustc_hash::FxHashSet;

use crate::analysis::{Facts, Purpose};
use crate::cost::FlowAnalysis;
use crate::driver::trip::Trip;
use crate::driver::{Context, Options};
use crate::egraph::{Head, Traits, has_undef};
use crate::ir::{Function, InstId, IntOp, Module, Op, Value};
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
    /// Whether lowering has picked one of several values that an instruction can have. Other facts may then rest on that.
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
            known.shares_choice() || function.code().any(|(_, inst)| known.is_picked(inst, context.module));
        known
    }

    /// Whether two duplicates that could each choose their result have become one value.
    fn shares_choice(&self) -> bool {
        let (graph, mut seen) = (&self.lowered.graph, FxHashSet::default());
        self.function.code().any(|(_, inst)| {
            let (Some(pure), Some(id)) = (self.function[inst].as_pure(), self.id(inst.into())) else {
                return false;
            };
            let chooses = pure.op == Op::Int(IntOp::Freeze) || !graph.class(id).latitude.is_empty();
            chooses && !seen.insert(graph.find(id))
        })
    }

    /// Whether the users of `inst` may get only some of the values that it can have.
    fn is_picked(&self, inst: InstId, module: &Module) -> bool {
        let (graph, own) = (&self.lowered.graph, &self.function[inst]);
        let Some(id) = self.id(inst.into()) else { return false };
        // Folding settles on one NaN, one zero or one rounding.
        if !graph.class(id).latitude.is_empty() && graph.resolve(id) != graph.find(id) {
            return true;
        }
        let is_test =
            matches!(own.as_pure().map(|pure| pure.op), Some(Op::Int(IntOp::ICmp(_)) | Op::ExtractValue(_)));
        if is_test
            && let Head::Constant(decided) = graph.node(id).head
            && let Some(truth) = decided.as_int().filter(|truth| truth.width() == 1)
            && own.operands.iter().any(|&operand| !self.of(operand).is_not_undef())
        {
            // `x & y <= x` is decided as if both uses of an `undef` agreed. A guard has to hold even if they do not.
            let mut knowledge = graph.orders.knowledge.borrow_mut();
            let answer = knowledge.solver(self.function, module).decide(inst.into(), inst, Purpose::Guard);
            return answer != Some(!truth.is_zero());
        }
        let is_undef = |&operand: &Value| match self.id(operand) {
            Some(id) => matches!(graph.node(graph.resolve(id)).head, Head::Undef(..)),
            None => operand.as_constant().is_some_and(has_undef),
        };
        (own.int_op() == Some(IntOp::Freeze) || own.operands.iter().any(is_undef)) && self.is_narrowed(inst)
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
        let is_known = |id| self.lowered.graph.class(id).traits.contains(Traits::NONNULL);
        self.id(value).is_some_and(is_known) && (self.is_leaf(value) || !self.has_picked)
    }

    /// Whether its facts come from its own attributes, and not from other values.
    fn is_leaf(&self, value: Value) -> bool {
        match (value, self.id(value)) {
            (Value::Inst(inst), Some(id)) => {
                self.lowered.graph.node(id).head == Head::Fixed(inst)
                    && self.function[inst].as_pure().is_none()
            }
            _ => true,
        }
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
        let facts =
            user.filter(|_| !self.has_picked).map_or_else(|| self.of(value), |user| self.at(user, value));
        match (self.is_leaf(value), self.has_picked) {
            (true, _) => facts,
            (false, false) => facts.without_guarantees(),
            (false, true) => self.nothing(value),
        }
    }
}
