//! Each operation means the same to `lli`, to the evaluator and to the solver.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::process::Command;

use rayon::prelude::*;

use super::{checker, rule};
use crate::circuit::likely;
use crate::circuit::{Circuit, Shape};
use crate::decide::Effort;
use crate::ir::{Bits, Flags, IntOp};
use crate::prove::export::pairs_at;
use crate::prove::proof::Proof;
use crate::semantics::variants::{flag_sets, result_widths};
use crate::semantics::{Lane, evaluate};
use crate::smt::Answer;

#[derive(Debug)]
struct Form {
    op: IntOp,
    flags: Flags,
    operands: Vec<u32>,
    result: u32,
}

/// All operations that leave nothing open, with all flags.
fn forms(widths: &[u32]) -> Vec<Form> {
    let mut forms = Vec::new();
    for op in IntOp::all().filter(|op| !matches!(op, IntOp::AnyExt | IntOp::Freeze)) {
        for (&width, flags) in widths.iter().flat_map(|width| flag_sets(op).map(move |flags| (width, flags)))
        {
            let operands = if op == IntOp::Select { vec![1, width, width] } else { vec![width; op.arity()] };
            let form = |result| Form { op, flags, operands: operands.clone(), result };
            forms.extend(result_widths(op, width).into_iter().map(form));
        }
    }
    forms
}

impl Form {
    fn random_rows(&self, count: usize, random: &mut fastrand::Rng) -> Vec<Vec<Lane>> {
        let row = |_| {
            let mut values = Vec::new();
            self.operands.iter().for_each(|&width| values.push(likely(width, &values, random)));
            values.into_iter().map(Lane::Value).collect()
        };
        (0..count).map(row).collect()
    }

    /// Each way to make each operand poison or one of `values`.
    fn rows_of(&self, values: impl Fn(u32) -> Vec<Bits>) -> Vec<Vec<Lane>> {
        self.operands.iter().fold(vec![Vec::new()], |rows, &width| {
            let lanes: Vec<_> = values(width).into_iter().map(Lane::Value).chain([Lane::Poison]).collect();
            rows.iter().flat_map(|row| lanes.iter().map(|&lane| [&row[..], &[lane]].concat())).collect()
        })
    }

    /// A function `@src{suffix}` that computes it.
    fn function(&self, suffix: &str, declarations: &mut BTreeSet<String>) -> String {
        let predicate = if let IntOp::ICmp(predicate) = self.op { predicate.name() } else { "" };
        let operands =
            self.operands.iter().zip(["x", "y", "z"]).map(|(width, name)| format!(" {name}:{width}"));
        let (name, flags) = (self.op.name(), Vec::from_iter(self.flags.keywords()).join(" "));
        let rule = rule(&format!(
            "({name}:{} {flags} {predicate}{}) => poison",
            self.result,
            String::from_iter(operands)
        ));
        pairs_at(&rule, &Proof::exact(&rule).parameters().complete(&[]).unwrap(), suffix, declarations)
            .unwrap()
    }
}

/// `lli` cannot show poison or undefined behaviour, so this covers the operands that give a value.
#[test]
fn the_evaluator_agrees_with_lli() {
    let (mut functions, mut calls, mut declarations) = (String::new(), String::new(), BTreeSet::new());
    let (mut random, mut expected) = (fastrand::Rng::with_seed(1), Vec::new());
    let forms = forms(&[1, 3, 8, 16, 33, 64, 128]);
    for (index, form) in forms.iter().enumerate() {
        functions += &form.function(&index.to_string(), &mut declarations);
        for row in form.random_rows(12, &mut random) {
            let Ok(Lane::Value(result)) = evaluate(form.op, form.flags, form.result, &row) else { continue };
            let arguments =
                row.iter().filter_map(|lane| lane.value()).map(|bits| format!("i{} {bits}", bits.width()));
            let (arguments, ty, id) =
                (Vec::from_iter(arguments).join(", "), format!("i{}", form.result), expected.len());
            _ = writeln!(calls, "  %r{id} = call {ty} @src{index}({arguments})");
            _ = writeln!(calls, "  %e{id} = icmp eq {ty} %r{id}, {result}\n  call void @say(i1 %e{id})");
            expected.push((form, row, result));
        }
    }
    let module = format!(
        "{functions}{}\ndeclare i32 @putchar(i32)\n\
         define void @say(i1 %same) {{\n  %c = select i1 %same, i32 61, i32 33\n  call i32 @putchar(i32 %c)\n  ret void\n}}\n\
         define i32 @main() {{\n{calls}  ret i32 0\n}}\n",
        Vec::from_iter(declarations).join("\n"),
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, module).unwrap();
    let output =
        Command::new("lli-22").arg("-O0").arg(file.path()).output().expect("scripts/test installs lli-22");
    assert!(
        expected.len() > 5000 && output.stdout.len() == expected.len(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    for (mark, (form, row, result)) in output.stdout.iter().zip(expected) {
        assert_eq!(*mark, b'=', "lli does not give {result} for {form:?} of {row:?}");
    }
}

#[test]
fn the_encoding_agrees_with_the_evaluator() {
    forms(&[1, 2, 3, 16, 33, 128]).par_chunks(40).for_each(|forms| {
        let (mut checker, mut random) = (checker(), fastrand::Rng::with_seed(2));
        for form in forms {
            let rows = if form.operands.iter().sum::<u32>() <= 6 {
                form.rows_of(|width| (0..1 << width).map(|value| Bits::new(width, value)).collect())
            } else {
                let edges = form.rows_of(|width| vec![Bits::all_ones(width), Bits::signed_min(width)]);
                [edges, form.random_rows(16, &mut random)].concat()
            };
            // The operands are inputs that equations fix, since the circuit would fold constants by itself.
            let (mut circuit, mut equations, mut agreements) = (Circuit::default(), Vec::new(), Vec::new());
            for row in &rows {
                let mut operands = Vec::new();
                for (lane, &width) in row.iter().zip(&form.operands) {
                    let (bits, flag, poison) =
                        (circuit.input(Shape::Int(width)), circuit.input(Shape::Flag), circuit.poison(width));
                    let is_poison = circuit.is(flag, Bits::from_bool(true));
                    equations.push(circuit.is(flag, Bits::from_bool(*lane == Lane::Poison)));
                    equations.push(circuit.is(bits, lane.value().unwrap_or(Bits::new(width, 1))));
                    operands.push(circuit.either(is_poison, poison, bits));
                }
                let expected = evaluate(form.op, form.flags, form.result, row);
                let result = circuit.operation(form.op, form.flags, form.result, &operands);
                agreements.push(match expected {
                    Ok(Lane::Value(bits)) => circuit.is(result, bits),
                    _ => circuit.is_poison(result),
                });
                if form.op.is_division() {
                    let traps = circuit.traps(form.op, [operands[0], operands[1]]);
                    agreements.push(if expected.is_err() { traps } else { circuit.not(traps) });
                }
            }
            let agrees = circuit.all(agreements);
            equations.push(circuit.not(agrees));
            let goal = circuit.all(equations);
            assert_eq!(circuit.decided(goal), None);
            assert_eq!(checker.solve(&circuit, goal, Effort::Full).unwrap(), Answer::Impossible, "{form:?}");
        }
    });
}
