//! The model that a fit starts from.

use super::specimen::Specimen;
use crate::cost::{Charge, Cost, CostModel, Platform, Shape};
use crate::machine::Machine;
use crate::variants::weights::{self, context_entries, edited, to_cost};

/// The model to beat, and the same with every entry that the fit may find a cost for.
///
/// Unless a model was given, bytes are fitted from the target's model for size. Both are for `platform` alone.
pub fn start_and_basis(
    given: Option<&CostModel>,
    triple: Option<&str>,
    platform: &Platform<'_>,
    machine: &Machine,
) -> (CostModel, CostModel) {
    let for_speed = CostModel::for_triple(triple);
    let of_target = for_speed.for_size().filter(|_| machine.mca.is_none()).unwrap_or(&for_speed).on(platform);
    let start = given.map_or(of_target, |given| given.on(platform));
    (start.clone(), with_all_contexts(start, of_target, machine))
}

/// `start` with an entry for each context, at the cost that changes nothing.
fn with_all_contexts(start: &CostModel, of_target: &CostModel, machine: &Machine) -> CostModel {
    edited(start, |description| {
        if description.target.immediate_bits.is_none() {
            description.target = of_target.description.target.clone();
        }
        if !start.has_registers() {
            description.registers = of_target.description.registers.clone();
        }
        if machine.mca.is_none() {
            (description.placement.loop_weight, description.threading.growth_per_dispatch) = (None, 0);
        } else if start.weight(1) == 1 {
            description.placement.loop_weight = of_target.description.placement.loop_weight;
        }
        for (charge, cost) in context_entries(&mut description.context) {
            let like = |name| Some(to_cost(start.amount(Charge::Operation(name, Shape::Default)) as f64));
            *cost = cost.or(match charge {
                Charge::FoldedGep => like("getelementptr"),
                Charge::FreeExtension | Charge::BooleanExtension => like("zext"),
                Charge::ConstantDivision => like("udiv"),
                Charge::Jump => like("br"),
                Charge::ShortImmediate => Some(to_cost(start.amount(Charge::SmallImmediate) as f64)),
                // That entry also switches on the rules that promote to register width.
                Charge::NarrowOperand => of_target.description.context.narrow_operand.map(|_| Cost(0)),
                _ => Some(Cost(0)),
            });
        }
    })
}

/// `basis` in the unit of the measure.
pub fn scaled(basis: &CostModel, specimens: &[Specimen<'_>]) -> CostModel {
    let predicted: f64 = specimens.iter().map(|specimen| specimen.predicted(basis)).sum();
    let measured: u64 = specimens.iter().map(Specimen::input).sum();
    let factor = if predicted > 0.0 && measured > 0 { measured as f64 / predicted } else { 1.0 };
    times(basis, factor)
}

/// `model` with each cost multiplied by `factor`.
pub fn times(model: &CostModel, factor: f64) -> CostModel {
    edited(model, |description| {
        weights::operation(description, "default");
        let operations = description.operations.values_mut().flat_map(|costs| costs.0.values_mut());
        let contexts = context_entries(&mut description.context).filter_map(|(_, cost)| cost.as_mut());
        let margins =
            description.shrinking.tail_margin.iter_mut().chain([&mut description.margin.new_operation]);
        let all = operations.chain(contexts).chain(margins).chain(description.patterns.values_mut());
        all.for_each(|cost| *cost = to_cost(f64::from(cost.0) * factor));
    })
}
