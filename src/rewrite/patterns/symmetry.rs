//! Finds the commutative operation of a pattern that need not be matched both ways round.
//!
//! `(zext (and x y)) => (and (zext x) (zext y))` is the same rule with `x` and `y` exchanged. So the second way to
//! match the `and` builds just what the first did. A wrong answer here could only lose a match.

use smallvec::SmallVec;

use crate::ir::Op;
use crate::rules::{Guard, Rule, TermId, TermKind};

/// At most one operation is named, since in `(and (or x y) (xor x y))` one order has to be tried both ways.
pub fn symmetric_operation(rule: &Rule) -> Option<TermId> {
    rule.terms.keys().rev().find(|&id| id <= rule.pattern && is_symmetric(rule, id))
}

/// Whether exchanging the operands of `operation` only gives the variables of the rule each other's names.
pub fn is_symmetric(rule: &Rule, operation: TermId) -> bool {
    let (term, mut exchange) = (&rule.terms[operation], Exchange { rule, pairs: SmallVec::new() });
    let &[left, right] = term.operands() else { return false };
    !term.is_constant
        && term.op().is_some_and(commutes)
        && exchange.pair_up(left, right)
        && exchange.maps(rule.replacement, rule.replacement)
        && exchange.maps(rule.pattern, rule.pattern)
        && exchange.maps_guards(&rule.guards, &rule.guards)
}

fn commutes(op: Op) -> bool {
    op.commuted() == Some(op)
}

/// A renaming of variables and symbolic constants.
struct Exchange<'a> {
    rule: &'a Rule,
    pairs: SmallVec<[(TermId, TermId); 8]>,
}

impl Exchange<'_> {
    /// Whether two terms differ in their names and operands at most.
    fn are_alike(&self, first: TermId, second: TermId) -> bool {
        use TermKind::*;
        let (own, other) = (&self.rule.terms[first], &self.rule.terms[second]);
        (own.ty, own.shape) == (other.ty, other.shape)
            && match (&own.kind, &other.kind) {
                (Variable(_), Variable(_)) | (Symbolic(_), Symbolic(_)) | (Converted(_), Converted(_)) => {
                    true
                }
                (Literal(own), Literal(other)) => own == other,
                (WidthOf(own), WidthOf(other)) => own == other,
                (Operation { flags, .. }, Operation { flags: others, .. }) => {
                    (own.operator(), flags, own.shares_flags())
                        == (other.operator(), others, other.shares_flags())
                }
                _ => first == second,
            }
    }

    fn is_name(&self, id: TermId) -> bool {
        matches!(self.rule.terms[id].kind, TermKind::Variable(_) | TermKind::Symbolic(_))
    }

    /// Notes the names that stand in the same places of two terms. False if they differ otherwise.
    fn pair_up(&mut self, left: TermId, right: TermId) -> bool {
        if self.is_name(left) {
            self.pairs.extend([(left, right), (right, left)]);
        }
        let terms = &self.rule.terms;
        let mut operands = terms[left].operands().iter().zip(terms[right].operands());
        self.are_alike(left, right) && operands.all(|(&left, &right)| self.pair_up(left, right))
    }

    /// Whether the renaming turns `from` into `to`, apart from the order of commutative operands.
    fn maps(&self, from: TermId, to: TermId) -> bool {
        if self.is_name(from) {
            return to == self.pairs.iter().find(|pair| pair.0 == from).map_or(from, |pair| pair.1);
        }
        let (term, images) = (&self.rule.terms[from], self.rule.terms[to].operands());
        let maps = |(&from, &to): (&TermId, &TermId)| self.maps(from, to);
        self.are_alike(from, to)
            && (term.operands().iter().zip(images).all(maps)
                || (term.op().is_some_and(commutes) && term.operands().iter().rev().zip(images).all(maps)))
    }

    fn maps_guards(&self, from: &[Guard], to: &[Guard]) -> bool {
        from.iter().all(|from| {
            to.iter().any(|to| match (from, to) {
                (&Guard::Holds(from), &Guard::Holds(to)) => self.maps(from, to),
                (&Guard::Hint(own, from), &Guard::Hint(other, to)) => own == other && self.maps(from, to),
                (Guard::All(from), Guard::All(to)) => self.maps_guards(from, to),
                _ => false,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::RuleFile;
    use crate::source::Source;

    fn symmetric_name(text: &str) -> Option<&'static str> {
        let file = RuleFile::read(Source::new("test.rules", format!("format 2\nrule r: {text}"))).unwrap();
        let rule = &file.rules[0].0;
        symmetric_operation(rule).map(|id| rule.terms[id].int_op().unwrap().name())
    }

    #[test]
    fn only_a_rule_that_treats_both_operands_alike_is_symmetric() {
        assert_eq!(symmetric_name("(zext:W (and x y)) => (and (zext:W x) (zext:W y))"), Some("and"));
        assert_eq!(symmetric_name("(or (zext:W x:N) (zext y:N)) => (zext:W (or x y))"), Some("or"));
        assert_eq!(symmetric_name("(mul x y) => (and x y) if x <= 1 and y <= 1"), Some("mul"));
        assert_eq!(symmetric_name("(mul x y) => (and x y) if x <= 1 and y <= 0"), None);
        assert_eq!(symmetric_name("(and x y) => x if x & ~y == 0"), None);
        assert_eq!(symmetric_name("(sub (add x y) y) => x"), None);
        assert_eq!(symmetric_name("(or (zext:W x:N) (zext y:M)) => (or (zext:W y) (zext:W x))"), None);
    }
}
