//! Turns a guess into the draft of a rule.

use rustc_hash::FxHashSet;

use super::formula::{Form, Formula};
use super::guard::Condition;
use super::{Bound, Guess};
use crate::generalize::{Action, Draft, TermId, Terms};
use crate::ir::{Bits, Flags, IntOp, Op, Symbol, Type};
use crate::mine::knowledge::{Promise, Relation};

pub fn draft(guess: &Guess<'_>) -> Draft {
    let (fold, symbols) = (guess.fold, guess.symbols());
    let mut builder = Builder { terms: Terms::default(), symbols: &symbols, symbolic: FxHashSet::default() };
    let (mut ids, mut noundef) = (Vec::new(), Vec::new());
    for ((node, formula), name) in fold.both.nodes.iter().zip(&guess.formulas).zip(fold.names()) {
        let ty = Type::int(node.width);
        let id = match (formula, node.operation()) {
            (Some(formula), _) => builder.formula(formula),
            (_, Some(operation)) => {
                let operands: Vec<_> = operation.operands.iter().map(|&operand| ids[operand]).collect();
                builder.terms.operation(Op::Int(operation.op), operation.flags, ty, &operands)
            }
            (None, None) => builder.terms.variable(name.clone(), &name, ty),
        };
        builder.terms.names[id].get_or_insert(Symbol::new(&name));
        if node.promises().unwrap_or_default().iter().any(|promise| !matches!(promise, Promise::Bound(..))) {
            noundef.push(id);
        }
        ids.push(id);
    }
    let mut guards: Vec<_> = guess.guard.iter().map(|condition| builder.condition(condition)).collect();
    guards.extend(guess.bounds.iter().map(|bound| builder.bound(ids[bound.variable], bound)));
    let (Builder { terms, symbolic, .. }, pattern, replacement) = (builder, ids[fold.root], ids[fold.result]);
    Draft {
        terms,
        pattern,
        replacement,
        guards,
        noundef,
        objects: Vec::new(),
        symbolic,
        pays_on_any_value: false,
    }
}

struct Builder<'a> {
    terms: Terms,
    symbols: &'a [Formula],
    symbolic: FxHashSet<TermId>,
}

impl Builder<'_> {
    fn formula(&mut self, formula: &Formula) -> TermId {
        let operands: Vec<_> = formula.operands().iter().map(|operand| self.formula(operand)).collect();
        let ty = Type::int(formula.width);
        let action = match formula.kind {
            Form::Symbol(node) => {
                let number = self.symbols.iter().take_while(|it| it.symbol() != Some(node)).count() + 1;
                let name = if self.symbols.len() == 1 { "C".into() } else { format!("C{number}") };
                let id = self.terms.variable(name.clone(), &name, ty);
                self.symbolic.insert(id);
                return id;
            }
            Form::Number(value) => return self.terms.literal(ty, Bits::from_signed(formula.width, value)),
            Form::Width(of) => Action::Width(of),
            Form::SignedMin => Action::Macro("signed_min"),
            Form::SignedMax => Action::Macro("signed_max"),
            Form::LowBits(_) => Action::Macro("low_bits"),
            Form::Log2(_) => Action::Macro("log2"),
            Form::Apply(op, _) => Action::Pure(Op::Int(op)),
        };
        self.terms.call(action, ty, &operands)
    }

    fn condition(&mut self, condition: &Condition) -> TermId {
        let (name, operand) = match condition {
            Condition::Compare(predicate, a, b) => {
                let [a, b] = [a, b].map(|operand| self.formula(operand));
                return self.terms.compare(*predicate, a, b);
            }
            Condition::NoOverflow(arithmetic, a, b) => {
                let (op, operands) =
                    (Op::Int(IntOp::Overflows(*arithmetic)), [a, b].map(|it| self.formula(it)));
                let overflows = self.terms.operation(op, Flags::empty(), Type::bool(), &operands);
                return self.terms.not(overflows);
            }
            Condition::PowerOfTwo(operand) => ("power_of_two", self.formula(operand)),
            Condition::Mask(operand) => ("is_mask", self.formula(operand)),
        };
        self.terms.call(Action::Macro(name), Type::bool(), &[operand])
    }

    fn bound(&mut self, variable: TermId, Bound { relation, formula, .. }: &Bound) -> TermId {
        let limit = self.formula(formula);
        let (name, operands) = match (relation, &formula.kind, relation.predicate()) {
            (Relation::AtMost, Form::SignedMax, _) | (Relation::SignedAtLeast, Form::Number(0), _) => {
                ("nonnegative", vec![variable])
            }
            (Relation::AtLeast, Form::Number(1), _) => ("nonzero", vec![variable]),
            (_, _, Some(predicate)) => return self.terms.compare(predicate, variable, limit),
            (Relation::Zeros, ..) => ("disjoint", vec![variable, limit]),
            _ => {
                let ones = self.formula(&Formula::number(formula.width, -1));
                ("disjoint", vec![self.terms.plain(IntOp::Xor, &[variable, ones]), limit])
            }
        };
        self.terms.call(Action::Macro(name), Type::bool(), &operands)
    }
}
