//! Parts of a rule as text, with their macros expanded.

use crate::ir::{IntOp, Predicate};
use crate::rewrite::Match;
use crate::rules::{Guard, Hint, Rule, TermId, TermKind, Width, reachable};

/// Macros can make a term of any size, of which the start says enough.
const MAX_DEPTH: u32 = 6;

/// A term of the pattern, as patterns are written.
pub fn pattern(rule: &Rule, term: TermId) -> String {
    Writer { rule, matched: None }.term(term, 0)
}

/// A guard, with each constant computed that is not what the guard asks about.
pub fn guard(matched: Match<'_>, guard: &Guard) -> String {
    let writer = Writer { rule: matched.rule, matched: Some(matched) };
    let question = |word: &str, term| format!("{word}({})", writer.term(term, 0));
    let joined = |guards: &[Guard], word| {
        guards.iter().map(|part| self::guard(matched, part)).collect::<Vec<_>>().join(word)
    };
    match *guard {
        Guard::Holds(term) => writer.condition(term),
        Guard::NotPoison(term) => question("not_poison", term),
        Guard::NotUndef(term) => question("not_undef", term),
        Guard::Hint(Hint::FromTrunc, term) => question("from_trunc", term),
        Guard::Hint(Hint::FromExtension, term) => question("from_ext", term),
        Guard::Hint(Hint::Variable, term) => question("variable", term),
        Guard::Hint(Hint::Original, term) => question("original", term),
        Guard::Hint(Hint::Unshared, term) => question("unshared", term),
        Guard::Hint(Hint::Legal, term) => question("legal", term),
        Guard::All(ref guards) => format!("({})", joined(guards, " and ")),
        Guard::Any(ref guards) => joined(guards, " or "),
    }
}

#[derive(Clone, Copy)]
struct Writer<'a> {
    rule: &'a Rule,
    matched: Option<Match<'a>>,
}

impl Writer<'_> {
    fn condition(self, term: TermId) -> String {
        let text = self.spelled(term, 0, self.rule.terms[term].is_constant);
        text.strip_prefix('(').and_then(|text| text.strip_suffix(')')).unwrap_or(&text).into()
    }

    fn term(self, term: TermId, depth: u32) -> String {
        self.spelled(term, depth, false)
    }

    /// With `keeps_names`, symbolic constants and widths stay as they are written.
    fn spelled(self, term: TermId, depth: u32, keeps_names: bool) -> String {
        let terms = &self.rule.terms;
        let has_name =
            |&part: &TermId| matches!(terms[part].kind, TermKind::Symbolic(_) | TermKind::WidthOf(_));
        if let Some(matched) = self.matched.filter(|_| terms[term].is_constant)
            && !(keeps_names && reachable(terms, [term], |_| true).iter().any(has_name))
            && let Some(value) = matched.constant(term)
        {
            return value.to_string();
        }
        let operand = |operand: &TermId| self.spelled(*operand, depth + 1, keeps_names);
        match &terms[term].kind {
            TermKind::Variable(name) | TermKind::Symbolic(name) => name.to_string(),
            TermKind::Literal(value) => value.to_string(),
            TermKind::WidthOf(width) => match self.rule.widths[*width] {
                Width::Matched(Some(name)) => name.to_string(),
                _ => self
                    .matched
                    .and_then(|matched| matched.constant(term))
                    .map_or("width".into(), |bits| bits.unsigned().to_string()),
            },
            TermKind::Converted(inner) => operand(inner),
            TermKind::Poison => "poison".into(),
            TermKind::Operation { .. } if depth == MAX_DEPTH => "...".into(),
            TermKind::Operation { op, flags, operands } => {
                let operands: Vec<_> = operands.iter().map(operand).collect();
                match operator(*op).filter(|_| self.matched.is_some() && flags.is_empty()) {
                    Some(operator) => format!("({} {operator} {})", operands[0], operands[1]),
                    None => {
                        let predicate =
                            if let IntOp::ICmp(predicate) = op { Some(predicate.name()) } else { None };
                        let words: Vec<_> =
                            std::iter::once(op.name()).chain(predicate).chain(flags.keywords()).collect();
                        format!("({} {})", words.join(" "), operands.join(" "))
                    }
                }
            }
        }
    }
}

fn operator(op: IntOp) -> Option<&'static str> {
    Some(match op {
        IntOp::Add => "+",
        IntOp::Sub => "-",
        IntOp::Mul => "*",
        IntOp::And => "&",
        IntOp::Or => "|",
        IntOp::Xor => "^",
        IntOp::Shl => "<<",
        IntOp::LShr => ">>",
        IntOp::ICmp(predicate) => match predicate {
            Predicate::Eq => "==",
            Predicate::Ne => "!=",
            Predicate::Ult => "<",
            Predicate::Ule => "<=",
            Predicate::Ugt => ">",
            Predicate::Uge => ">=",
            Predicate::Slt => "<s",
            Predicate::Sle => "<=s",
            Predicate::Sgt => ">s",
            Predicate::Sge => ">=s",
        },
        _ => return None,
    })
}
