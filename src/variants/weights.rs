//! Cost models with other weights.

use fastrand::Rng;

use crate::cost::{
    Charge, ContextCosts, Cost, CostModel, Description, Margin, OperationCost, OperationName, Shape,
    Shrinking,
};
use crate::ir::IntOp;

pub fn context_entries(costs: &mut ContextCosts) -> impl Iterator<Item = (Charge, &mut Option<Cost>)> {
    let ContextCosts {
        illegal_width,
        narrow_operation,
        narrow_operand,
        large_immediate,
        small_immediate,
        free_extension,
        folded_gep,
        constant_division,
        live_across_blocks,
        short_immediate,
        compare_immediate,
        boolean_extension,
        long_offset,
        indexed_address,
        live_across_call,
        spill,
        jump,
    } = costs;
    [
        (Charge::IllegalWidth, illegal_width),
        (Charge::NarrowOperation, narrow_operation),
        (Charge::NarrowOperand, narrow_operand),
        (Charge::LargeImmediate, large_immediate),
        (Charge::SmallImmediate, small_immediate),
        (Charge::FreeExtension, free_extension),
        (Charge::FoldedGep, folded_gep),
        (Charge::ConstantDivision, constant_division),
        (Charge::LiveAcrossBlocks, live_across_blocks),
        (Charge::ShortImmediate, short_immediate),
        (Charge::CompareImmediate, compare_immediate),
        (Charge::BooleanExtension, boolean_extension),
        (Charge::LongOffset, long_offset),
        (Charge::IndexedAddress, indexed_address),
        (Charge::LiveAcrossCall, live_across_call),
        (Charge::Spill, spill),
        (Charge::Jump, jump),
    ]
    .into_iter()
}

/// A price in hundredths, within what a file can hold.
pub fn to_cost(hundredths: f64) -> Cost {
    Cost::try_from((hundredths / 100.0).clamp(0.0, Cost::LIMIT)).unwrap_or_default()
}

pub fn edited(model: &CostModel, edit: impl FnOnce(&mut Description)) -> CostModel {
    let mut description = model.description.clone();
    edit(&mut description);
    CostModel::new(model.name(), description)
}

/// A model that takes any gain, however small.
pub fn without_margins(model: &CostModel) -> CostModel {
    edited(model, |description| description.margin = Margin::default())
}

/// A model that neither merges tails nor hides induction variables.
pub fn without_shrinking(model: &CostModel) -> CostModel {
    edited(model, |description| description.shrinking = Shrinking::default())
}

/// The costs of an operation, which gets an entry of its own if it has none.
pub fn operation<'a>(description: &'a mut Description, name: &str) -> &'a mut OperationCost {
    let usual = description.operations.get(&OperationName("default".into())).cloned();
    let usual = usual.unwrap_or_else(|| OperationCost([].into()));
    let own = description.operations.entry(OperationName(name.into())).or_insert_with(|| usual.clone());
    own.0.entry(Shape::Default).or_insert(usual.0.get(&Shape::Default).copied().unwrap_or(Cost::ONE));
    own
}

/// Sets the cost of an entry. One of `[context]` that the model lacks stays absent.
pub fn set_entry(description: &mut Description, charge: Charge, cost: Cost) {
    match charge {
        Charge::Operation(name, shape) => _ = operation(description, name).0.insert(shape, cost),
        Charge::Pattern(text) => _ = description.patterns.insert(text.into(), cost),
        _ => {
            let own = context_entries(&mut description.context).find(|&(own, _)| own == charge);
            if let Some((_, Some(entry))) = own {
                *entry = cost;
            }
        }
    }
}

/// Multiplies each cost by a factor between `1 / spread` and `spread`, so that close decisions fall otherwise.
pub fn perturbed(model: &CostModel, spread: f64, random: &mut Rng) -> CostModel {
    let mut factor = |spread: f64| spread.powf(2.0 * random.f64() - 1.0);
    let scale = |cost: &mut Cost, factor: f64| *cost = to_cost(f64::from(cost.0) * factor);
    edited(model, |description| {
        let mut names: Vec<_> =
            IntOp::all().map(IntOp::name).chain(["getelementptr", "phi", "switch"]).collect();
        names.dedup();
        for name in names.into_iter().filter(|&name| OperationName::try_from(name.to_owned()).is_ok()) {
            let (costs, common) = (&mut operation(description, name).0, factor(spread));
            let usual = costs[&Shape::Default];
            [8, 16, 32, 64].into_iter().for_each(|width| _ = costs.entry(Shape::Int(width)).or_insert(usual));
            costs.values_mut().for_each(|cost| scale(cost, common * factor(spread.sqrt())));
        }
        context_entries(&mut description.context)
            .filter_map(|(_, cost)| cost.as_mut())
            .chain(description.patterns.values_mut())
            .for_each(|cost| scale(cost, factor(spread)));
    })
}

/// The text of a file that holds all of `model`, and claims no target as its default.
pub fn to_toml(model: &CostModel) -> anyhow::Result<String> {
    let mut description = model.description.clone();
    description.target.architectures.clear();
    let (own, usual) = (toml::Table::try_from(description)?, toml::Table::try_from(Description::default())?);
    let mut text = format!("format = {}\n", own["format"]);
    for (name, section) in own.iter().filter(|&(name, section)| usual.get(name) != Some(section)) {
        text += &format!("\n[{name}]\n");
        let entries = section.as_table().into_iter().flatten();
        for (key, value) in
            entries.filter(|&(key, value)| usual.get(name).and_then(|usual| usual.get(key)) != Some(value))
        {
            let only_default =
                value.as_table().filter(|shapes| shapes.len() == 1).and_then(|shapes| shapes.get("default"));
            let key =
                if key.contains(['.', '(']) { toml::Value::from(&**key).to_string() } else { key.clone() };
            text += &format!("{key} = {}\n", only_default.filter(|_| name == "operations").unwrap_or(value));
        }
    }
    Ok(text)
}
