//! How a report names typings.

use super::{POINTER, Parameter, Parameters, SCALAR, Typing};
use crate::rules::{Operator, ScalarType, Shape, Term, TermKind, Width};

impl Parameters<'_> {
    /// Such as `i1-i4, i8` or `half, float` for one parameter, and `x/N = 2/1 3/1` for several.
    pub fn describe(&self, list: &[Typing]) -> String {
        let row = |typing: &Typing| {
            let values =
                self.list.iter().zip(&typing.values).map(|(&parameter, &value)| self.spell(parameter, value));
            values.collect::<Vec<_>>().join("/")
        };
        let rows = || list.iter().map(row).collect::<Vec<_>>();
        match self.list[..] {
            [] if self
                .rule
                .terms
                .values()
                .all(|term| term.operator().is_none_or(|op| op.as_int().is_some())) =>
            {
                "its own widths".into()
            }
            [] => "its own types".into(),
            [_] if self.takes_all() => {
                let runs = list.chunk_by(|a, b| a.values[0] + 1 == b.values[0]).map(|run| match run {
                    [first, .., last] => format!("i{}-i{}", first.values[0], last.values[0]),
                    _ => format!("i{}", run[0].values[0]),
                });
                runs.collect::<Vec<_>>().join(", ")
            }
            [Parameter::Type(_) | Parameter::ByteOrder] => rows().join(", "),
            _ => {
                let names: Vec<_> = self.list.iter().map(|&parameter| self.name(parameter)).collect();
                format!("{} = {}", names.join("/"), rows().join(" "))
            }
        }
    }

    fn spell(&self, parameter: Parameter, value: u32) -> String {
        match parameter {
            Parameter::ByteOrder => ["little", "big"][value as usize].into(),
            Parameter::Length(_) if value == SCALAR => "scalar".into(),
            Parameter::Type(ty) => match self.rule.types[ty] {
                ScalarType::Pointer(_) => format!("p{value}"),
                ScalarType::Any(_) if value > POINTER => format!("p{}", value - POINTER),
                float @ ScalarType::Float(..) => String::from_iter(
                    self.scalar(float, Some(value), &Typing::default()).map(|ty| ty.to_string()),
                ),
                _ => value.to_string(),
            },
            Parameter::Length(_) => value.to_string(),
        }
    }

    /// Its own name, or that of a term that has it.
    fn name(&self, parameter: Parameter) -> String {
        let holder = |has: &dyn Fn(&Term) -> bool| {
            let named = self.rule.terms.values().filter(|term| has(term)).find_map(|term| match term.kind {
                TermKind::Variable(name) | TermKind::Symbolic(name) => Some(name.as_str()),
                _ => term.operator().map(Operator::name),
            });
            named.unwrap_or("width")
        };
        match parameter {
            Parameter::ByteOrder => "endian".into(),
            Parameter::Type(ty) => match self.rule.types[ty] {
                ScalarType::Int(Width::Register(_)) => "register".into(),
                other => {
                    other.name().map_or_else(|| holder(&|term| term.ty == ty), |name| name.as_str()).into()
                }
            },
            Parameter::Length(shape) => match self.rule.shapes[shape] {
                Shape::Vector(Some(name)) | Shape::Matched(Some(name)) => name.to_string(),
                _ => format!("lanes({})", holder(&|term| term.shape == shape)),
            },
        }
    }
}
