//! How the rule of a pair names its types, and so at which others it can apply.
//!
//! A rule that only computes with integers, lane by lane, names its widths and is tried at others. Any other rule
//! has the exact types of its pair, since its constants and masks seldom mean anything at others.

use std::collections::{BTreeMap, BTreeSet};

use super::draft::Draft;
use super::terms::{Action, Kind, Term};
use crate::ir::{CastOp, ConstantKind, FloatKind, IntOp, Module, Op, Type};
use crate::prove::{Parameter, Parameters};
use crate::rules::{Rule, ScalarType};

#[derive(Default)]
pub struct Types {
    pub is_exact: bool,
    /// The widths that may change, each with its name.
    pub widths: BTreeMap<u32, String>,
    /// Whether it says which terms are scalars, and how long its vectors are.
    has_shapes: bool,
    floats: BTreeSet<FloatKind>,
    /// The width of the pointers of each address space.
    pointers: BTreeMap<u32, u32>,
    /// The byte order of the pair, if the rule depends on it.
    is_big_endian: Option<bool>,
}

impl Types {
    /// Those of a fold on scalar integers, of whose widths these may change.
    pub fn of_integers(widths: impl IntoIterator<Item = u32>) -> Self {
        Self { widths: named(widths.into_iter().collect()), ..Self::default() }
    }

    pub fn of(draft: &Draft, module: &Module) -> Self {
        let terms = &draft.terms;
        let parts: Vec<_> = draft.parts().into_iter().map(|id| &terms[id]).collect();
        let changes_shape =
            |term: &Term| term.operands().iter().any(|&id| terms[id].ty.lanes() != term.ty.lanes());
        let sees_order = |term: &&Term| {
            term.action().is_some_and(|action| action != Action::Recurrence)
                && term.op().is_none_or(|op| op == Op::Cast(CastOp::BitCast) && changes_shape(term))
        };
        let mixes_lanes = |term: &&Term| match (&term.kind, term.op()) {
            (Kind::Constant(constant), _) => {
                matches!(constant.kind(), ConstantKind::Aggregate(_)) && constant.ty().lanes().is_some()
            }
            (_, Some(Op::IsFpClass | Op::WithOverflow(_) | Op::InsertValue(_))) => false,
            (_, Some(Op::ShuffleVector)) => true,
            _ => changes_shape(term) || sees_order(term),
        };
        let has_shapes = parts.iter().any(mixes_lanes);
        let is_plain = |term: &&Term| match term.kind {
            Kind::Variable(_) | Kind::Operation(Action::Recurrence, ..) => true,
            Kind::Constant(constant) => constant.as_int().is_some() || constant.is_poison(),
            Kind::Operation(_, flags, ..) => {
                term.int_op().is_some_and(|op| op.allowed_flags().contains(flags))
            }
        };
        // A value of any type can be compared or selected, but not both.
        let is_compared = |term: &&Term| {
            matches!(term.int_op(), Some(IntOp::ICmp(_)))
                && terms[term.operands()[0]].ty.int_width().is_none()
        };
        let moves_pointers =
            parts.iter().any(|term| term.action().is_some() && term.ty.address_space().is_some());
        let is_exact =
            has_shapes || !parts.iter().all(is_plain) || moves_pointers && parts.iter().any(is_compared);
        let exact = || parts.iter().filter(|_| is_exact).map(|term| term.ty);
        let pointer = |space| Some((space, 8 * module.store_size_of(Type::pointer(space))? as u32));
        Self {
            is_exact,
            widths: if is_exact { BTreeMap::new() } else { width_names(draft) },
            has_shapes,
            floats: exact().filter_map(Type::modelled_float).collect(),
            pointers: exact().filter_map(Type::address_space).filter_map(pointer).collect(),
            is_big_endian: module.layout.is_big_endian().filter(|_| parts.iter().any(sees_order)),
        }
    }

    /// The kind of float that it has, if that is just one.
    pub fn only_float(&self) -> Option<FloatKind> {
        self.floats.first().copied().filter(|_| self.floats.len() == 1)
    }

    /// None for a type that follows from the operations on it.
    pub fn spell(&self, ty: Type, takes_any_float: bool) -> Option<String> {
        let element = match (ty.modelled_width(), ty.modelled_float(), ty.address_space()) {
            _ if ty.is_void() || ty.overflow_value().is_some() && self.is_exact => return None,
            (Some(bits), ..) => self.width(bits),
            (_, Some(_), _) if takes_any_float => "fp(F)".into(),
            (_, Some(_), _) if self.is_exact => ty.scalar().to_string(),
            (.., Some(space)) if self.is_exact => format!("ptr({})", pointer_name(space)),
            _ => "any".into(),
        };
        Some(match ty.lanes() {
            _ if !self.has_shapes => element,
            Some(lanes) => format!("<{} x {element}>", lanes.count),
            None => format!("scalar({element})"),
        })
    }

    pub fn width(&self, bits: u32) -> String {
        let multiple = self.widths.iter().rev().find(|&(&width, _)| bits > 1 && bits.is_multiple_of(width));
        match multiple {
            Some((&width, name)) if width < bits => format!("{{{} * {name}}}", bits / width),
            _ => self.widths.get(&bits).cloned().unwrap_or_else(|| bits.to_string()),
        }
    }

    /// Guards that keep the rule to the layout of its pair.
    pub fn guards(&self) -> impl Iterator<Item = String> {
        let order =
            self.is_big_endian.map(|is_big| if is_big { "big_endian" } else { "not big_endian" }.into());
        self.pointers.iter().map(|(&space, width)| format!("{} == {width}", pointer_name(space))).chain(order)
    }

    /// The value of a parameter of the rule. `row` has a value for each of the named widths, the narrowest first.
    pub fn value(
        &self,
        rule: &Rule,
        parameter: Parameter,
        row: &[u32],
        float: Option<FloatKind>,
    ) -> Option<u32> {
        let ty = match parameter {
            Parameter::ByteOrder => return self.is_big_endian.map(u32::from),
            Parameter::Length(_) => return None,
            Parameter::Type(ty) => rule.types[ty],
        };
        let name = ty.name().map_or("", |name| name.as_str());
        match ty {
            // Such values are only compared or passed on, for which any width is like any other.
            ScalarType::Any(_) => Some(8),
            ScalarType::Float(..) => float.map(Parameters::value_of),
            ScalarType::Pointer(_) => {
                self.pointers.iter().find(|(space, _)| pointer_name(**space) == name).map(|(_, &width)| width)
            }
            _ => self.widths.values().position(|known| known == name).map(|index| row[index]),
        }
    }
}

fn pointer_name(space: u32) -> String {
    if space == 0 { "P".into() } else { format!("P{space}") }
}

/// The widths of the pattern that may change, each with its name.
fn width_names(draft: &Draft) -> BTreeMap<u32, String> {
    let terms = &draft.terms;
    let typed =
        draft.matched().into_iter().filter(|&id| !terms[id].constant().is_some_and(|it| it.is_poison()));
    let mut widths = BTreeSet::from_iter(typed.filter_map(|id| terms[id].ty.modelled_width()));
    let needs_truths =
        |id| matches!(terms[id].int_op(), Some(IntOp::Select | IntOp::ICmp(_) | IntOp::Overflows(_)));
    if widths.len() > 1 || !draft.guards.is_empty() || draft.parts().into_iter().any(needs_truths) {
        widths.remove(&1);
    }
    named(widths)
}

fn named(widths: BTreeSet<u32>) -> BTreeMap<u32, String> {
    let name =
        |index: usize| ["W", "N", "M"].get(index).map_or_else(|| format!("W{index}"), |name| (*name).into());
    widths.into_iter().rev().enumerate().map(|(index, width)| (width, name(index))).collect()
}
