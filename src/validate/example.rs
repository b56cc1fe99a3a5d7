//! Arguments that meet the preconditions of a pair.

use super::Functions;
use super::cut::Loops;
use super::execute::execute;
use crate::circuit::{Values, Wire};
use crate::decide::{Checker, Effort};
use crate::encode::{Encoder, Licence, Modelled, Value};
use crate::ir::{Constant, ConstantKind};
use crate::smt::Answer;

impl Functions<'_> {
    /// Arguments for which both functions are defined and give no poison. Each that is made of integers or floats
    /// is a constant, and any other is none.
    pub fn example(self, checker: &mut Checker) -> anyhow::Result<Option<Vec<Option<Constant>>>> {
        let mut encoder = Encoder::new(self.module, Licence::Strict);
        let Ok((arguments, goal)) = self.run_both(&mut encoder) else { return Ok(None) };
        let Answer::Satisfied(found) = checker.find(&encoder.circuit, goal, Effort::Usual)? else {
            return Ok(None);
        };
        let values = encoder.circuit.values(&found);
        Ok(Some(arguments.iter().map(|argument| as_constant(argument, &values)).collect()))
    }

    /// The arguments, and whether both functions return a value for them.
    fn run_both(self, encoder: &mut Encoder) -> Modelled<(Vec<Value>, Wire)> {
        let arguments = self.source.parameters.iter().map(|parameter| encoder.input(parameter.ty));
        let (arguments, mut truths) = (arguments.collect::<Modelled<Vec<_>>>()?, Vec::new());
        for function in [self.source, self.target] {
            let run = execute(encoder, function, &arguments, Loops::Unrolled(super::BOUNDS[0]), true)?;
            let is_undefined = encoder.circuit.any(run.faults.iter().map(|(is_broken, _)| *is_broken));
            truths.extend([
                run.returns,
                encoder.is_whole(&run.result.lanes),
                encoder.circuit.not(is_undefined),
            ]);
        }
        truths.push(encoder.axioms());
        Ok((arguments, encoder.circuit.all(truths)))
    }
}

fn as_constant(argument: &Value, values: &Values) -> Option<Constant> {
    let ty = Some(argument.ty).filter(|ty| ty.lane_width().is_some())?;
    let lanes = argument
        .lanes
        .iter()
        .map(|lane| Some(Constant::from_bits(ty.scalar(), values.lane(lane.bits).value()?)));
    let lanes: Vec<_> = lanes.collect::<Option<_>>()?;
    Some(if ty.lanes().is_some() { Constant::new(ty, ConstantKind::Aggregate(lanes)) } else { lanes[0] })
}
