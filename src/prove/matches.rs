//! Keeps a rule from firing at types at which it was neither proved nor tested.
//!
//! Each rule is checked beforehand at all combinations of the common types: a built-in one by the tests, an added one
//! as it loads. A match at any other, such as `i40` or `<3 x i7>`, is tested on the spot. That test has the constants
//! of the match, so a guard that few constants meet cannot make it vacuous.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::claim::with_noundef;
use super::proof::passes_at;
use super::typing::{Parameter, Parameters};
use crate::encode::Licence;
use crate::ir::{DataLayout, Lanes, Type};
use crate::rules::{Rule, ShapeId, TermId, TermKind, Trust, TypeId};
use crate::semantics::Lane;

/// What a pattern has matched.
pub trait Matched {
    fn layout(&self) -> &DataLayout;

    /// The scalar type that `ty` stands for.
    fn scalar_type(&self, ty: TypeId) -> Option<Type>;

    /// The inner option is none for a scalar.
    fn vector_shape(&self, shape: ShapeId) -> Option<Option<Lanes>>;

    /// The lanes of a symbolic constant. One may stand for all.
    fn constant_lanes(&self, term: TermId) -> Option<Vec<Lane>>;
}

/// The value of each parameter, and the lanes of each symbolic constant.
type Instance = (SmallVec<[u32; 8]>, Vec<(TermId, Vec<Lane>)>);

/// Decides for the matches of one rule. An answer depends on the match alone, and not on those before it.
pub struct MatchCheck<'a> {
    rule: &'a Rule,
    parameters: Parameters<'a>,
    common_values: Option<Vec<&'static [u32]>>,
    known: Mutex<FxHashMap<Instance, bool>>,
}

impl<'a> MatchCheck<'a> {
    pub fn new(rule: &'a Rule) -> Self {
        let parameters = Parameters::of(rule, Licence::Strict);
        Self { rule, common_values: parameters.common_values(), parameters, known: Mutex::default() }
    }

    /// Whether the rule may fire. It may not where it fails the test, or cannot be tested.
    pub fn admits(&self, matched: &impl Matched) -> bool {
        // A rule that moves a read has no constants and no arithmetic, so it cannot tell one width from another.
        if self.rule.trust == Trust::Blind || self.rule.is_forwarding() {
            return true;
        }
        let Some(values) = self.values(matched) else { return false };
        let has_all =
            |pools: &Vec<&[u32]>| pools.iter().zip(&values).all(|(pool, value)| pool.contains(value));
        if self.common_values.as_ref().is_some_and(has_all) && self.parameters.has_one_space(&values) {
            return true;
        }
        let symbols = self.rule.terms.iter().filter(|(_, term)| matches!(term.kind, TermKind::Symbolic(_)));
        let constants = symbols.filter_map(|(id, _)| Some((id, matched.constant_lanes(id)?)));
        let instance = (values, constants.collect());
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&passes) = known().get(&instance) {
            return passes;
        }
        let passes = self.test(&instance);
        known().insert(instance, passes);
        passes
    }

    fn values(&self, matched: &impl Matched) -> Option<SmallVec<[u32; 8]>> {
        let mut values = SmallVec::new();
        for &parameter in &self.parameters.list {
            values.push(match parameter {
                Parameter::Type(ty) => {
                    self.parameters.value_in(ty, matched.scalar_type(ty)?, matched.layout())?
                }
                Parameter::Length(shape) => matched.vector_shape(shape)?.map_or(0, |lanes| lanes.count),
                Parameter::ByteOrder => u32::from(matched.layout().is_big_endian() == Some(true)),
            });
        }
        Some(values)
    }

    fn test(&self, (values, constants): &Instance) -> bool {
        let Some(mut typing) = self.parameters.complete(values) else { return false };
        for (id, lanes) in constants {
            typing.constants[*id] = lanes.clone();
        }
        match self.rule.trust {
            Trust::WithoutUndef => passes_at(&with_noundef(self.rule), &typing),
            _ => passes_at(self.rule, &typing),
        }
    }
}
