//! The constants of a rule that follow from its widths alone, such as `low_bits(N)`.
//!
//! Such a macro is a dozen operations, and a rule meets the same few widths again and again.

use std::sync::OnceLock;

use cranelift_entity::EntitySet;
use smallvec::SmallVec;

use super::bindings::Match;
use crate::rules::{Rule, ScalarType, TermId, TermKind, TypeId, Width};
use crate::semantics::Lane;

const COMMON_WIDTHS: [u32; 5] = [1, 8, 16, 32, 64];

/// The values of one constant term, for each pair of common widths that it was asked at.
pub struct ByWidths {
    /// The types whose widths decide it.
    types: SmallVec<[TypeId; 2]>,
    values: [OnceLock<Option<Lane>>; COMMON_WIDTHS.len().pow(2)],
}

impl ByWidths {
    /// None unless `term` is an operation on integers that follows from two widths at most.
    pub fn new(rule: &Rule, term: TermId) -> Option<Box<Self>> {
        if !rule.terms[term].is_constant || rule.terms[term].int_op().is_none() {
            return None;
        }
        let (mut types, mut seen, mut pending) = (SmallVec::new(), EntitySet::new(), vec![term]);
        while let Some(part) = pending.pop() {
            let part = &rule.terms[part];
            pending.extend(part.operands().iter().filter(|&&operand| seen.insert(operand)));
            let measured = match part.kind {
                TermKind::WidthOf(measured) => measured,
                TermKind::Literal(_) | TermKind::Converted(_) => part.ty,
                TermKind::Operation { .. } if part.int_op().is_some() => part.ty,
                _ => return None,
            };
            for ty in [part.ty, measured] {
                match rule.types[ty] {
                    ScalarType::Int(Width::Fixed(_)) => {}
                    ScalarType::Int(_) if types.contains(&ty) => {}
                    ScalarType::Int(_) if types.len() < 2 => types.push(ty),
                    _ => return None,
                }
            }
        }
        Some(Box::new(Self { types, values: Default::default() }))
    }

    /// Where the value is kept, if `matched` has common widths.
    pub fn slot(&self, matched: &Match<'_>) -> Option<&OnceLock<Option<Lane>>> {
        let mut index = 0;
        for &ty in &self.types {
            let width = matched.width(ty)?;
            index = index * COMMON_WIDTHS.len() + COMMON_WIDTHS.iter().position(|&common| common == width)?;
        }
        Some(&self.values[index])
    }
}
