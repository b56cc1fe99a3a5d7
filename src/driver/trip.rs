//! A function's e-graph while it grows under the schedule that the options ask for.

use super::{Context, Stop};
use crate::cost::FlowAnalysis;
use crate::ir::Function;
use crate::lower::Saturated;
use crate::rewrite::{Engine, Limits, Listener, Scope};
use crate::schedule::{Fixpoint, Iteration, Schedule, engine_for, lower_eagerly};

/// The eager pass goes depth first. Further nodes are better spent by the iterations that follow it.
const EAGER_NODES_BEFORE_FIXPOINT: u32 = 400;

pub struct Trip<'a> {
    /// It has the graph, and lends it to `engine` while rules run.
    pub saturated: Saturated,
    engine: Engine<'a>,
    /// The size to which the fixpoint schedule may grow the graph. None for the eager schedule.
    node_limit: Option<usize>,
    fixpoint: Option<Fixpoint>,
    iterations: Vec<Iteration>,
}

impl<'a> Trip<'a> {
    /// Lowers the function. Under either schedule, rules are applied eagerly meanwhile.
    ///
    /// `prepare` is given the empty graph first.
    pub fn begin(
        function: &'a Function,
        FlowAnalysis { flow, frequencies, .. }: &'a FlowAnalysis,
        context: Context<'a>,
        prepare: impl FnOnce(&mut Engine<'a>),
    ) -> Self {
        let Context { options, registry, observer, .. } = context;
        let listener = observer.map(|observer| observer as &dyn Listener);
        let assumes_noundef = options.assume_noundef;
        let scope =
            Scope { function, flow, frequencies, assumes_noundef, env: context.env(), registry, listener };
        let mut budgets = options.budgets;
        let node_limit = (options.schedule == Schedule::Fixpoint).then(|| {
            budgets.base_nodes as usize
                + function.code().count() * (1 + budgets.nodes_per_instruction as usize)
        });
        if node_limit.is_some() {
            budgets.base_nodes = budgets.base_nodes.min(EAGER_NODES_BEFORE_FIXPOINT);
        }
        let mut engine = engine_for(scope, budgets);
        prepare(&mut engine);
        let (saturated, engine) = lower_eagerly(engine, budgets);
        let mut trip = Self { saturated, engine, node_limit, fixpoint: None, iterations: Vec::new() };
        let first = trip.with_graph(|engine, _| Iteration::after(engine));
        trip.iterations.push(first);
        trip
    }

    pub fn scope(&self) -> Scope<'a> {
        self.engine.scope
    }

    fn with_graph<T>(&mut self, work: impl FnOnce(&mut Engine<'a>, &mut Option<Fixpoint>) -> T) -> T {
        std::mem::swap(&mut self.engine.graph, &mut self.saturated.graph);
        let result = work(&mut self.engine, &mut self.fixpoint);
        std::mem::swap(&mut self.engine.graph, &mut self.saturated.graph);
        result
    }

    /// Runs one iteration of the fixpoint schedule. Returns false if there can be none.
    pub fn iterate(&mut self) -> bool {
        let Some(node_limit) = self.node_limit else { return false };
        let iteration = self.with_graph(|engine, fixpoint| {
            let fixpoint = fixpoint.get_or_insert_with(|| Fixpoint::new(engine, node_limit));
            fixpoint.can_go_on(engine).then(|| fixpoint.iterate(engine))
        });
        self.iterations.extend(iteration);
        iteration.is_some()
    }

    /// Makes the graph ready for extraction. It may grow on afterwards.
    pub fn settle(&mut self) {
        self.with_graph(|engine, _| engine.finish());
    }

    /// How the rules came to stop. The graph is of no use for extraction afterwards.
    pub fn stop(&mut self) -> Stop {
        let iterations = std::mem::take(&mut self.iterations);
        self.with_graph(|engine, fixpoint| {
            let mut limits = engine.limits();
            let is_saturated = match fixpoint {
                _ if !(limits - Limits::SEARCH).is_empty() => false,
                Some(fixpoint) => fixpoint.is_saturated(),
                None => {
                    limits.set(Limits::SCHEDULE, !Fixpoint::is_reached(engine));
                    !limits.contains(Limits::SCHEDULE)
                }
            };
            Stop { is_saturated, limits, iterations }
        })
    }
}
