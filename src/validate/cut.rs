//! Cuts the loops of a run at their headers, so that one turn stands for all.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;

use super::execute::Executor;
use crate::circuit::{Shape, Wire};
use crate::encode::{Modelled, Value};
use crate::ir::{BlockId, InstId, Type};

/// What a run does with loops.
#[derive(Clone, Copy)]
pub enum Loops {
    /// It goes through each at most so often.
    Unrolled(u32),
    /// It goes through each once, from any values of its PHIs, and from any memory if some loop `writes`. To arrive
    /// at a header is an event, so both sides have to arrive together, and with the same memory.
    Cut { writes: bool },
    /// The same for loops without effects, which the other side does not have. The run is cut off unless it leaves them.
    Skipped,
}

/// The header of a loop that is cut.
pub struct Header {
    pub block: BlockId,
    /// The values that were computed before the loop.
    pub before: SecondaryMap<InstId, Option<Rc<Value>>>,
    /// The entry into the loop, and then each way back.
    pub arrivals: Vec<Arrival>,
    /// The start of the turn that stands for all.
    pub turn: Arrival,
}

pub struct Arrival {
    pub path: Wire,
    pub is_back: bool,
    pub phis: Vec<Value>,
}

impl Executor<'_, '_> {
    /// Notes the arrival at `block` if that is a header. Returns whether the run goes on, as it does not after a turn.
    pub(super) fn cut(&mut self, block: BlockId, loops: Loops) -> Modelled<bool> {
        if self.cfg.predecessors(block).iter().all(|&from| self.cfg.rank(from) < self.cfg.rank(block)) {
            return Ok(true);
        }
        let known = self.run.headers.iter().position(|header| header.block == block);
        let (number, is_back) = (known.unwrap_or(self.run.headers.len()), known.is_some());
        let arrival = self.arrival(block, is_back);
        // The run may end here. Otherwise undefined behaviour in a turn that it never gets to could excuse this arrival.
        let stops = if let Loops::Cut { writes } = loops {
            let name = format!("loop {number}, {}", if is_back { "again" } else { "for the first time" });
            self.event(Type::void(), name.clone(), name, Vec::new(), writes && !is_back)?;
            self.run.events[self.run.events.len() - 1].never_returns
        } else {
            let circuit = &mut self.encoder.circuit;
            let stops = if is_back { circuit.truth(true) } else { circuit.flag() };
            let is_cut_off = circuit.all([arrival.path, stops]);
            self.run.is_cut_off = circuit.any([self.run.is_cut_off, is_cut_off]);
            stops
        };
        if is_back {
            self.run.headers[number].arrivals.push(arrival);
            return Ok(false);
        }
        self.encoder.path = self.encoder.circuit.but_not(self.encoder.path, stops);
        self.end_stretch();
        let before = self.values.clone();
        for phi in self.function.phis(block) {
            self.values[phi] = Some(Rc::new(self.any_value(self.function[phi].ty)?));
        }
        self.begin_stretch();
        let turn = self.arrival(block, false);
        self.run.headers.push(Header { block, before, arrivals: vec![arrival], turn });
        Ok(true)
    }

    fn arrival(&self, block: BlockId, is_back: bool) -> Arrival {
        let value =
            |phi| Value::clone(self.values[phi].as_ref().expect("each edge gives each PHI its value"));
        Arrival { path: self.encoder.path, is_back, phis: self.function.phis(block).map(value).collect() }
    }

    /// Unlike an argument, it may be a pointer that was made from an integer.
    fn any_value(&mut self, ty: Type) -> Modelled<Value> {
        let value = self.encoder.build(ty, |encoder, ty| {
            let bits = encoder.circuit.input(encoder.shape(ty));
            let mut scalar = encoder.plain(bits);
            if ty.address_space().is_some() {
                scalar.object = encoder.circuit.input(Shape::Object);
            }
            scalar
        })?;
        Ok(self.encoder.or_poison(value))
    }

    pub(super) fn begin_stretch(&mut self) {
        let (inputs, choices) = (self.encoder.circuit.inputs.len(), self.encoder.circuit.choices.len());
        self.run.stretches.push((inputs..inputs, choices..choices));
    }

    pub(super) fn end_stretch(&mut self) {
        if let Some((inputs, choices)) = self.run.stretches.last_mut() {
            (inputs.end, choices.end) =
                (self.encoder.circuit.inputs.len(), self.encoder.circuit.choices.len());
        }
    }
}
