//! What attributes and metadata promise about arguments, loads and the results of calls.

use egg::Id;

use super::Lowering;
use crate::analysis::{Facts, FloatFacts};
use crate::cost::extension_of;
use crate::egraph::Traits;
use crate::ir::{Bits, FloatClasses, Inst, Kind, Value};

impl Lowering<'_> {
    pub(super) fn describe_leaf(&mut self, class: Id, value: Value) {
        let (function, module) = (self.function, self.module);
        let ty = function.type_of(value);
        let mut facts = Facts::unknown(ty.modelled_width());
        let inst = function.definition(value);
        let attribute = |name| match value {
            Value::Argument(index) => function.parameters[index as usize].attributes.get(name),
            _ => module.result_attribute(inst?, name),
        };
        let promises =
            |name| attribute(name).is_some() || inst.is_some_and(|inst| inst.attachment(name).is_some());
        if let Some(width) = ty.modelled_width() {
            let ranges = [
                attribute("range").and_then(|range| attribute_range(range, width)),
                inst.and_then(|inst| self.attached_ranges(inst)),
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
        if is_alloca || promises("noundef") {
            facts = facts.assume_noundef();
        }
        let class = self.graph_mut().class_mut(class);
        class.facts = class.facts.meet(&facts);
        class.traits.set(Traits::NONNULL, !function.may_be_null(value, module));
        class.extended = extension_of(value, function, module);
    }

    fn attached_ranges(&self, inst: &Inst) -> Option<Facts> {
        let pairs = self.module.attached_integers(inst, "range")?.chunks(2);
        let ranges =
            pairs.map(|pair| range(pair[0].as_int()?, pair.get(1)?.as_int()?, inst.ty.modelled_width()?));
        ranges.reduce(|all, next| Some(all?.join(&next?)))?
    }
}

fn range(low: Bits, high: Bits, width: u32) -> Option<Facts> {
    (low != high && low.width() == width && high.width() == width).then(|| Facts::in_range(low, high))
}

fn attribute_range(argument: &str, width: u32) -> Option<Facts> {
    Bits::parse_range(argument, width).and_then(|[low, high]| range(low, high, width))
}
