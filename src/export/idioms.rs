//! Finds the macros of the prelude again in a rule, where they are expanded. LLVM and its reviewers have names for them.
//!
//! A shape is a term in prefix form, in which a letter is a hole:
//!
//! | Hole | Takes | Is written in C++ as |
//! |---|---|---|
//! | `x`, `y` | a value that the pattern has matched | a `Value *` |
//! | `v` | that, or a constant | a `Value *` |
//! | `c` | a constant | an `APInt` |
//! | `n` | a constant | an `unsigned` that is at most the width |
//! | `k` | a constant | an `FPClassTest` |

use crate::ir::IntOp;
use crate::rules::{Guard, Printer, Rule, TermId, TermKind};

pub type Holes = Vec<(char, TermId)>;

/// One or more terms, with their C++ and their words. Both have the holes in braces, and `{W}` is the width.
pub struct Idiom {
    shapes: &'static [&'static str],
    pub code: &'static str,
    pub words: &'static str,
}

const fn idiom(shapes: &'static [&'static str], code: &'static str, words: &'static str) -> Idiom {
    Idiom { shapes, code, words }
}

pub const BIT_WIDTH: &str = "(ctpop -1)";
pub const LOG2: &str = "(sub (sub (ctpop -1) 1) (ctlz c))";

/// Their words are those of the rule language.
#[rustfmt::skip]
static CONSTANTS: [Idiom; 5] = [
    idiom(&[BIT_WIDTH], "APInt({W}, {W})", "bit_width"),
    idiom(&["(bitreverse 1)"], "APInt::getSignedMinValue({W})", "signed_min"),
    idiom(&["(xor (bitreverse 1) -1)"], "APInt::getSignedMaxValue({W})", "signed_max"),
    idiom(&[LOG2], "(APInt({W}, {c}.getActiveBits()) - 1)", "log2({c})"),
    idiom(
        &["(select (icmp.ugt n (sub (ctpop -1) 1)) -1 (xor (shl -1 (umin n (sub (ctpop -1) 1))) -1))"],
        "APInt::getLowBitsSet({W}, {n})", "low_bits({n})",
    ),
];

/// Each stands for so many clauses of a guard in a row.
#[rustfmt::skip]
static QUERIES: [Idiom; 23] = [
    idiom(&["(icmp.ule (ctpop c) 1)", "(icmp.ne c 0)"], "{c}.isPowerOf2()", "{c} is a power of two"),
    idiom(&["(icmp.ne c 0)", "(icmp.eq (and c (add c 1)) 0)"], "{c}.isMask()", "{c} is a mask of low bits"),
    idiom(
        &["(icmp.ule (ctpop x) 1)", "(icmp.ne x 0)"],
        "isKnownToBeAPowerOfTwo({x}, /*OrZero=*/false, Q)", "{x} is known to be a power of two",
    ),
    idiom(
        &["(icmp.ule (ctpop x) 1)"],
        "isKnownToBeAPowerOfTwo({x}, /*OrZero=*/true, Q)", "{x} is known to be a power of two or zero",
    ),
    idiom(&["(icmp.ne x 0)"], "isKnownNonZero({x}, Q)", "{x} is known not to be zero"),
    idiom(&["(icmp.ne (ptrtoint x) 0)"], "isKnownNonZero({x}, Q)", "{x} is known not to be null"),
    idiom(&["(icmp.slt x 0)"], "isKnownNegative({x}, Q)", "{x} is known to be negative"),
    idiom(&["(icmp.sge x 0)"], "isKnownNonNegative({x}, Q)", "{x} is known not to be negative"),
    idiom(&["(icmp.sgt x 0)"], "isKnownPositive({x}, Q)", "{x} is known to be positive"),
    idiom(&["(icmp.eq (and x y) 0)"], "haveNoCommonBitsSet({x}, {y}, Q)", "{x} and {y} are known to have no bit in common"),
    idiom(&["(icmp.eq (and x c) 0)"], "MaskedValueIsZero({x}, {c}, Q)", "the bits of {c} are known to be clear in {x}"),
    idiom(&["(icmp.eq (and c x) 0)"], "MaskedValueIsZero({x}, {c}, Q)", "the bits of {c} are known to be clear in {x}"),
    idiom(&["(is.fpclass x k)"], "computeKnownFPClass({x}, fcAllFlags, Q).isKnownAlways({k})", "{x} is known to be in the classes {k}"),
    idiom(
        &["(xor (is.fpclass x k) -1)"],
        "computeKnownFPClass({x}, fcAllFlags, Q).isKnownNever({k})", "{x} is known to be in none of the classes {k}",
    ),
    idiom(&["(icmp.sge (bitcast x) 0)"], "(computeKnownFPSignBit({x}, Q) == false)", "the sign bit of {x} is known to be clear"),
    idiom(&["(icmp.slt (bitcast x) 0)"], "(computeKnownFPSignBit({x}, Q) == true)", "the sign bit of {x} is known to be set"),
    idiom(
        &["(xor (uadd.overflows x v) -1)"],
        "isNever(computeOverflowForUnsignedAdd({x}, {v}, Q))", "the unsigned sum of {x} and {v} is known not to overflow",
    ),
    idiom(
        &["(xor (sadd.overflows x v) -1)"],
        "isNever(computeOverflowForSignedAdd({x}, {v}, Q))", "the signed sum of {x} and {v} is known not to overflow",
    ),
    idiom(
        &["(xor (usub.overflows x v) -1)"],
        "isNever(computeOverflowForUnsignedSub({x}, {v}, Q))", "the unsigned difference of {x} and {v} is known not to overflow",
    ),
    idiom(
        &["(xor (ssub.overflows x v) -1)"],
        "isNever(computeOverflowForSignedSub({x}, {v}, Q))", "the signed difference of {x} and {v} is known not to overflow",
    ),
    idiom(
        &["(xor (umul.overflows x v) -1)"],
        "isNever(computeOverflowForUnsignedMul({x}, {v}, Q))", "the unsigned product of {x} and {v} is known not to overflow",
    ),
    idiom(
        &["(xor (smul.overflows x v) -1)"],
        "isNever(computeOverflowForSignedMul({x}, {v}, Q))", "the signed product of {x} and {v} is known not to overflow",
    ),
    idiom(&["(icmp.ne c 0)"], "!{c}.isZero()", "{c} is not zero"),
];

/// A part of a conjunction.
pub enum Clause<'r> {
    Query(&'static Idiom, Holes, &'r [Guard]),
    Other(&'r Guard),
}

pub fn clauses<'r>(rule: &Rule, mut guards: &'r [Guard]) -> Vec<Clause<'r>> {
    let mut clauses = Vec::new();
    while let Some(first) = guards.first() {
        let recognize = |idiom: &'static Idiom| {
            let (own, mut holes) = (guards.get(..idiom.shapes.len())?, Holes::new());
            let is_shaped = |(guard, shape): (&Guard, &&str)| matches!(*guard, Guard::Holds(term) if has_shape(rule, term, shape, &mut holes));
            own.iter()
                .zip(idiom.shapes)
                .all(is_shaped)
                .then_some((Clause::Query(idiom, holes, own), own.len()))
        };
        let (clause, length) = QUERIES.iter().find_map(recognize).unwrap_or((Clause::Other(first), 1));
        clauses.push(clause);
        guards = &guards[length..];
    }
    clauses
}

pub fn constant_idiom(rule: &Rule, term: TermId) -> Option<(&'static Idiom, Holes)> {
    CONSTANTS.iter().find_map(|idiom| Some((idiom, holes_of(rule, term, idiom.shapes[0])?)))
}

pub fn holes_of(rule: &Rule, term: TermId, shape: &str) -> Option<Holes> {
    let mut holes = Holes::new();
    has_shape(rule, term, shape, &mut holes).then_some(holes)
}

/// The scalar constant that `term` repeats in all lanes, or else `term`.
pub fn without_splat(rule: &Rule, mut term: TermId) -> TermId {
    while let TermKind::Converted(inner) = rule.terms[term].kind
        && rule.terms[inner].ty == rule.terms[term].ty
    {
        term = inner;
    }
    term
}

/// Whether `term` is a value of the program, and not one that the rule computes.
pub fn is_matched(rule: &Rule, term: TermId) -> bool {
    let own = &rule.terms[term];
    !own.is_constant
        && !matches!(own.kind, TermKind::Null | TermKind::Poison)
        && rule.parts(rule.pattern).contains(&term)
}

fn has_shape(rule: &Rule, term: TermId, shape: &str, holes: &mut Holes) -> bool {
    fits(rule, term, &mut shape.replace('(', "( ").replace(')', " )").split(' '), holes)
}

fn fits<'w>(rule: &Rule, id: TermId, words: &mut impl Iterator<Item = &'w str>, holes: &mut Holes) -> bool {
    let id = without_splat(rule, id);
    let (term, word) = (&rule.terms[id], words.next().unwrap_or_default());
    if word == "(" {
        let TermKind::Operation { op, flags, ref operands, .. } = term.kind else { return false };
        let name = match op.as_int() {
            Some(IntOp::ICmp(predicate)) => format!("icmp.{}", predicate.name()),
            _ => op.name().into(),
        };
        return words.next() == Some(&name)
            && flags.is_empty()
            && !is_matched(rule, id)
            && operands.iter().all(|&operand| fits(rule, operand, words, holes))
            && words.next() == Some(")");
    } else if let Ok(number) = word.parse::<i128>() {
        return matches!(term.kind, TermKind::Literal(own) if own == number);
    }
    let letter = word.chars().next().unwrap_or_default();
    if let Some(&(_, earlier)) = holes.iter().find(|(own, _)| *own == letter) {
        return earlier == id;
    }
    holes.push((letter, id));
    match letter {
        'x' | 'y' => is_matched(rule, id),
        'v' => term.is_constant || is_matched(rule, id),
        _ => term.is_constant,
    }
}

/// Calls `print` with a printer that writes the macros of constants by their names.
pub fn with_macros(rule: &Rule, print: impl FnOnce(&Printer<'_>) -> String) -> String {
    print(&Printer::substituting(rule, &|term| as_macro(rule, term)))
}

fn as_macro(rule: &Rule, term: TermId) -> Option<String> {
    let (idiom, holes) = constant_idiom(rule, term)?;
    let fill = |text: String, &(letter, hole): &(char, TermId)| {
        text.replace(&format!("{{{letter}}}"), &with_macros(rule, |printer| printer.expression(hole)))
    };
    Some(holes.iter().fold(idiom.words.into(), fill))
}
