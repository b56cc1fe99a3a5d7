//! What is known of a function's blocks, computed once for all that needs it.

use super::{CostModel, Frequencies};
use crate::ir::{BlockId, ControlFlow, Function, Module};

/// The dominators, loops and frequencies of a function. They stay true as long as its edges do.
pub struct FlowAnalysis {
    pub flow: ControlFlow,
    pub frequencies: Frequencies,
    /// What they were computed from: each block, then its successors, then nothing.
    edges: Vec<Option<BlockId>>,
}

impl FlowAnalysis {
    pub fn new(function: &Function, cost: &CostModel, module: &Module) -> Self {
        let flow = ControlFlow::new(function);
        let frequencies = Frequencies::new(function, &flow, cost, module);
        let mut edges = Vec::with_capacity(4 * function.layout.len());
        for &block in &function.layout {
            edges.push(Some(block));
            edges.extend(function.successors(block).iter().copied().map(Some));
            edges.push(None);
        }
        Self { flow, frequencies, edges }
    }

    /// Computes all anew if an edge has changed. Passes therefore need not say what they preserve.
    pub fn update(&mut self, function: &Function, cost: &CostModel, module: &Module) {
        let mut known = self.edges.iter().copied();
        let is_current = function.layout.iter().all(|&block| {
            known.next() == Some(Some(block))
                && function.successors(block).iter().all(|&to| known.next() == Some(Some(to)))
                && known.next() == Some(None)
        });
        if !is_current || known.next().is_some() {
            *self = Self::new(function, cost, module);
        }
    }
}
