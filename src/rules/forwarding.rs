//! Rules that move a read from a constant copy to its source: their form, and what a proof of one says.

use std::borrow::Cow;

use super::file::rule_from_text;
use super::validate::Fault;
use super::{AddressOp, Guard, Operator, PhiOp, Rule, RuleKind, TermId, TermKind};
use crate::ir::{CastOp, IntOp, Op};

const GEP: Operator = Operator::Address(AddressOp::Gep);
const READ: Operator = Operator::Address(AddressOp::Read);
const RELOCATED: Operator = Operator::Address(AddressOp::Relocated);

impl Rule {
    /// Whether it is about an address that is only read through.
    #[inline]
    pub fn is_forwarding(&self) -> bool {
        matches!(self.terms[self.pattern].operator(), Some(Operator::Address(_)))
    }

    /// The `gep` of the pattern whose indices `gep` has. They pair up from the inside out, and from left to right.
    pub fn matching_gep(&self, gep: TermId) -> Option<TermId> {
        let pattern = self.parts(self.pattern);
        let geps = self.terms.keys().filter(|&id| self.terms[id].operator() == Some(GEP));
        let (old, new): (Vec<_>, Vec<_>) = geps.partition(|id| pattern.contains(id));
        new.iter().position(|&id| id == gep).map_or(Some(gep), |index| old.get(index).copied())
    }

    /// The rule as the solver takes it.
    ///
    /// For a reader, a copy and its source are one object: the walk over the alloca's uses has shown that. So a
    /// forwarding rule is right if both of its sides name the same byte of that object. Only a `gep` and a
    /// `select` have a say in which byte that is, and all else becomes a step of zero bytes:
    ///
    /// ```text
    /// (relocated (gep p))              => (gep (relocated p))
    /// (ptradd (ptradd ... p offset) 0) => (ptradd ... (ptradd p 0) offset)
    /// ```
    pub fn as_proved(&self) -> Cow<'_, Self> {
        if !self.is_forwarding() {
            return Cow::Borrowed(self);
        }
        let text = format!("{} => {}", self.byte_named(self.pattern), self.byte_named(self.replacement));
        Cow::Owned(rule_from_text(self.name, &text).expect("the form of a forwarding rule was checked"))
    }

    fn byte_named(&self, id: TermId) -> String {
        let term = &self.terms[id];
        let operands: Vec<_> = term.operands().iter().map(|&operand| self.byte_named(operand)).collect();
        match (&term.kind, &operands[..]) {
            (TermKind::Variable(name), _) => name.to_string(),
            (_, [address]) if term.operator() == Some(GEP) => {
                format!("(ptradd ... {address} offset.{})", self.matching_gep(id).unwrap_or(id))
            }
            (_, [address]) => format!("(ptradd {address} 0)"),
            _ => format!("(select {})", operands.join(" ")),
        }
    }
}

/// What keeps a rule with an [`AddressOp`] from being a forwarding rule.
pub(super) fn fault(rule: &Rule) -> Option<Fault> {
    let is_address = |id: &TermId| matches!(rule.terms[*id].operator(), Some(Operator::Address(_)));
    let first = rule.terms.keys().find(is_address)?;
    let cause = if !matches!(rule.terms[rule.pattern].operator(), Some(READ | RELOCATED)) {
        "this can only stand in a rule whose pattern starts with `read` or `relocated`"
    } else if rule.kind != RuleKind::Refinement {
        "a rule that moves a read is a refinement; write `=>`"
    } else if !rule.guards.iter().all(|guard| matches!(guard, Guard::Hint(..))) {
        "the guards of a rule that moves a read are hints such as `into_copy(p)`, joined by `and`"
    } else {
        return rule.terms.keys().find_map(|id| Some((id, term_fault(rule, id)?.into())));
    };
    Some((first, cause.into()))
}

fn term_fault(rule: &Rule, id: TermId) -> Option<&'static str> {
    let is_new = !rule.parts(rule.pattern).contains(&id);
    let is_variable = |id: TermId| matches!(rule.terms[id].kind, TermKind::Variable(_));
    let (term, operands) = (&rule.terms[id], rule.terms[id].operands());
    let Some(op) = term.operator() else {
        return (!is_variable(id)).then_some("a rule that moves a read has no constants");
    };
    match op {
        READ if id != rule.pattern => Some("`read` can only start the pattern"),
        Operator::Address(AddressOp::Copy) if is_new => Some("a rule cannot make a copy"),
        GEP if rule.matching_gep(id).is_none() => {
            Some("the pattern has no `gep` left to give this one its indices")
        }
        Operator::Phi(PhiOp::Each) if is_new && rule.terms[operands[0]].operator() != Some(RELOCATED) => {
            Some("a new PHI of addresses is `(phi (relocated p))`")
        }
        Operator::Address(_)
        | Operator::Phi(PhiOp::Each)
        | Operator::Pure(Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast)) => None,
        _ if op.as_int() == Some(IntOp::Select) && is_variable(operands[0]) => None,
        _ => Some(
            "an address that is read can only move through `gep`, `phi`, casts and a `select` on a variable",
        ),
    }
}
