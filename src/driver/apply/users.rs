//! The operations of a pattern that may have no user outside it: for the result to be right, or for it to pay.

use std::collections::VecDeque;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::{Facts, Latitude};
use crate::ir::{Flags, FloatKind, IntOp, Type};
use crate::rules::{Guard, Hint, Rule, ScalarType, TermId, TermKind};

/// The operations that `root` is made of, operands first.
pub fn operations(rule: &Rule, root: TermId) -> Vec<TermId> {
    let is_operation = |&id: &TermId| rule.terms[id].operator().is_some() && !rule.terms[id].is_constant;
    rule.parts(root).into_iter().filter(is_operation).collect()
}

/// How many operands of the pattern each term is.
pub fn mentions(rule: &Rule) -> SecondaryMap<TermId, u32> {
    let mut counts = SecondaryMap::new();
    for user in operations(rule, rule.pattern) {
        rule.terms[user].operands().iter().for_each(|&operand| counts[operand] += 1);
    }
    counts
}

/// What a pattern has to heed of operations that may choose their result, such as the NaN of an `fmul`.
///
/// A rule is proved as if the operations below its root had no other user. Take `(fneg (fmul x C))`: if the product is
/// stored too, the replacement `(fmul x {-C})` may give a NaN that is not the negation of the stored one.
#[derive(Default)]
pub struct Choices {
    /// The operations below the root that can have fast-math flags. Some of those give them a choice.
    pub sources: Vec<TermId>,
    /// Those, and the operations between them and the root. If there is a choice, only the pattern may use them, and
    /// they have to stand in the block of the root, so that it reads each of their results once.
    pub exposed: Vec<TermId>,
    /// Whether there is a choice whatever the flags are.
    pub is_certain: bool,
}

impl Choices {
    pub const FLAGS: Flags = Flags::REWRITES.union(Flags::NSZ);

    pub fn of(rule: &Rule) -> Self {
        let (mut choices, mut latitudes) = (Self::default(), SecondaryMap::<TermId, Latitude>::new());
        for id in operations(rule, rule.pattern) {
            let term = &rule.terms[id];
            let (Some(op), &TermKind::Operation { flags, .. }) = (term.op(), &term.kind) else { continue };
            let is_float = matches!(rule.types[term.ty], ScalarType::Float(..));
            let ty = if is_float { Type::float(FloatKind::Float) } else { Type::int(32) };
            let inherited: Latitude = term.operands().iter().map(|&operand| latitudes[operand]).collect();
            latitudes[id] = inherited.through(op, flags, ty);
            if id == rule.pattern {
                choices.is_certain |= !latitudes[id].is_empty();
                break;
            }
            let is_source = match op.as_int() {
                Some(IntOp::Select) => is_float || matches!(rule.types[term.ty], ScalarType::Any(_)),
                _ => op.allowed_flags().intersects(Flags::FAST),
            };
            if is_source {
                let unknown = Facts::unknown(None);
                latitudes[id] |= Latitude::of_operation(op, flags, ty, &unknown, &[unknown; 3]);
                choices.is_certain |= flags.intersects(Self::FLAGS);
                choices.sources.push(id);
            }
            if is_source || term.operands().iter().any(|operand| choices.exposed.contains(operand)) {
                choices.exposed.push(id);
            }
        }
        // What is stored can be read again.
        choices.is_certain |= rule.access(rule.pattern).is_some();
        choices
    }
}

/// The rule with hints that keep it from adding instructions: enough operations of the pattern have to go with the root.
///
/// `(add (mul x y) (mul x z)) => (mul x (add y z))` makes two operations, so one of the products has to go.
pub fn with_use_checks(rule: &Rule) -> Rule {
    let (old, new) = (operations(rule, rule.pattern), operations(rule, rule.replacement));
    let wanted = new.iter().filter(|id| !old.contains(id)).count().saturating_sub(1);
    let mentions = mentions(rule);
    let can_go = |id: &TermId| old.contains(id) && !new.contains(id) && mentions[*id] == 1;
    let below = |id: TermId| rule.terms[id].operands().iter().copied().filter(can_go);
    let mut stated = EntitySet::new();
    for guard in &rule.guards {
        if let Guard::Hint(Hint::Unshared, id) = *guard {
            stated.insert(id);
        }
    }
    let (mut checked, direct) = (rule.clone(), Vec::from_iter(below(rule.pattern)));
    let unshared = |id| Guard::Hint(Hint::Unshared, id);
    if wanted == 1 && direct.len() > 1 {
        if !direct.iter().any(|&id| stated.contains(id)) {
            checked.guards.push(Guard::Any(direct.into_iter().map(unshared).collect()));
        }
        return checked;
    }
    let mut waiting = VecDeque::from(direct);
    for _ in 0..wanted {
        let Some(id) = waiting.pop_front() else { break };
        waiting.extend(below(id));
        if !stated.contains(id) {
            checked.guards.push(unshared(id));
        }
    }
    checked
}
