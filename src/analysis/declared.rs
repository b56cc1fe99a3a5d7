//! What attributes and metadata promise about an argument, a load or the result of a call.

use super::{Facts, FloatFacts};
use crate::ir::{Bits, FloatClasses, Function, Inst, Kind, Metadata, Module, Value};

impl Facts {
    pub fn declared(value: Value, function: &Function, module: &Module) -> Self {
        let ty = function.type_of(value);
        let mut facts = Self::unknown(ty.modelled_width());
        let inst = function.definition(value);
        let attribute = |name| match value {
            Value::Argument(index) => function.parameters[index as usize].attributes.get(name),
            _ => module.result_attribute(inst?, name),
        };
        let promises =
            |name| attribute(name).is_some() || inst.is_some_and(|inst| inst.attachment(name).is_some());
        if let Some(width) = ty.modelled_width() {
            let ranges = [
                attribute("range").and_then(|range| union_of(&Bits::parse_range(range, width)?, width)),
                inst.and_then(|inst| attached_ranges(inst, width, module)),
            ];
            facts = ranges.iter().flatten().fold(facts, |facts, range| facts.meet(range));
        }
        if ty.modelled_float().is_some() {
            let by_flags = inst.map(|inst| FloatClasses::excluded_by(inst.flags));
            let never: FloatClasses =
                attribute("nofpclass").and_then(FloatClasses::parse).into_iter().chain(by_flags).collect();
            facts = facts.with_floats(FloatFacts::of(!never));
        }
        let is_alloca = inst.is_some_and(|inst| matches!(inst.kind, Kind::Alloca(_)));
        if is_alloca || promises("noundef") { facts.assume_noundef() } else { facts }
    }
}

fn attached_ranges(inst: &Inst, width: u32, module: &Module) -> Option<Facts> {
    let bounds: Option<Vec<Bits>> = match inst.attachment("range")?.node {
        Metadata::Numbered(_) => {
            module.attached_integers(inst, "range")?.iter().map(|bound| bound.as_int()).collect()
        }
        // Such as `!{i8 0, i8 9}`.
        Metadata::Inline(text) => {
            let ty = format!("i{width} ");
            let number = |bound: &str| bound.trim().strip_prefix(&ty)?.trim().parse().ok();
            let bounds = text.as_str().strip_prefix("!{")?.strip_suffix('}')?.split(',');
            bounds.map(|bound| Some(Bits::from_signed(width, number(bound)?))).collect()
        }
    };
    union_of(&bounds?, width)
}

/// `bounds` has the start and the end of each range.
fn union_of(bounds: &[Bits], width: u32) -> Option<Facts> {
    let range = |pair: &[Bits]| match *pair {
        [low, high] if low != high && low.width() == width && high.width() == width => {
            Some(Facts::in_range(low, high))
        }
        _ => None,
    };
    bounds.chunks(2).map(range).reduce(|all, next| Some(all?.join(&next?)))?
}
