//! Each mechanism against brute force at small widths, with poison and `undef`.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::checker::{Checker, Verdict};
use super::circuit::Word;
use super::cone::{Cone, Expr, Operation, Term, compute};
use super::diagram::{Bit, Diagrams};
use super::like_terms::collect_like_terms;
use super::resubstitute::{Effort, Memo, Outcome, resubstitute};
use super::truth_table::shortest_logic;
use super::value_sets::separate;
use crate::analysis::Facts;
use crate::ir::{Bits, Flags, IntOp, Predicate};
use crate::semantics::Lane;

fn values(width: u32) -> impl Iterator<Item = Bits> + Clone {
    (0..1 << width).map(move |value| Bits::new(width, value))
}

/// Every way to take one of each.
fn combinations<T: Clone>(choices: &[Vec<T>]) -> Vec<Vec<T>> {
    choices.iter().fold(vec![Vec::new()], |prefixes, choice| {
        let extended = |prefix: &Vec<T>| {
            choice.iter().map(|item| [&prefix[..], std::slice::from_ref(item)].concat()).collect::<Vec<_>>()
        };
        prefixes.iter().flat_map(extended).collect()
    })
}

fn operations() -> impl Iterator<Item = IntOp> {
    IntOp::all().filter(|op| !matches!(op, IntOp::Freeze | IntOp::AnyExt))
}

fn flag_sets(op: IntOp) -> BTreeSet<Flags> {
    op.allowed_flags().iter().chain([Flags::empty(), op.allowed_flags()]).collect()
}

/// The widths of the operands of `op`, if it exists from `from` bits to `to` bits.
fn signature(op: IntOp, from: u32, to: u32) -> Option<Vec<u32>> {
    let exists = match op {
        IntOp::ICmp(_) | IntOp::Overflows(_) => to == 1,
        IntOp::UCmp | IntOp::SCmp | IntOp::Trunc | IntOp::ZExt | IntOp::SExt => true,
        _ => from == to,
    };
    let widths = (0..op.arity()).map(|position| if op == IntOp::Select && position == 0 { 1 } else { from });
    (exists && op.exists_at(from, to)).then(|| widths.collect())
}

fn check_circuit(op: IntOp, flags: Flags, widths: &[u32], width: u32) {
    let mut diagrams = Diagrams::new(u32::MAX);
    let level = |operand: usize, place: u32| (32 - place) * 4 + operand as u32;
    let word = |(operand, &width): (usize, &u32)| Word {
        bits: (0..width).map(|place| diagrams.variable(level(operand, place))).collect(),
        poison: diagrams.variable(level(operand, 32)),
    };
    let operands: Vec<_> = widths.iter().enumerate().map(word).collect();
    let result = diagrams.operate(op, flags, width, &operands.iter().collect::<Vec<_>>());
    let lanes: Vec<Vec<_>> =
        widths.iter().map(|&width| values(width).map(Lane::Value).chain([Lane::Poison]).collect()).collect();
    for inputs in combinations(&lanes) {
        let variables = |level: u32| match (inputs[level as usize % 4], 32 - level / 4) {
            (Lane::Poison, place) => place == 32,
            (Lane::Value(value), place) => value.unsigned() >> place & 1 == 1,
        };
        let is_set = |bit: Bit| diagrams.value(bit, &variables);
        let value = Bits::new(
            width,
            result.bits.iter().rev().fold(0, |high, &bit| high << 1 | u128::from(is_set(bit))),
        );
        let actual = if is_set(result.poison) { Lane::Poison } else { Lane::Value(value) };
        assert_eq!(actual, compute(op, flags, width, &inputs), "{op:?} {flags:?} {inputs:?}");
    }
}

#[test]
fn circuits_agree_with_the_semantics() {
    for op in operations() {
        for (from, to) in (1..=5).flat_map(|from| (1..=5).map(move |to| (from, to))) {
            for (widths, flags) in signature(op, from, to)
                .iter()
                .flat_map(|widths| flag_sets(op).into_iter().map(move |flags| (widths, flags)))
            {
                check_circuit(op, flags, widths, to);
            }
        }
    }
    check_circuit(IntOp::BSwap, Flags::empty(), &[16], 16);
}

#[test]
fn every_interval_and_pattern_of_bits_gets_its_test() {
    for (a, b) in values(4).flat_map(|a| values(4).map(move |b| (a, b))) {
        let sets: [&dyn Fn(Bits) -> bool; 3] = [&|x| x - a < b, &|x| x & a == b, &|x| x & a != b];
        for contains in sets {
            let verdicts: Vec<_> = values(4).map(|value| (value, contains(value))).collect();
            if verdicts.iter().any(|(_, verdict)| *verdict != verdicts[0].1) {
                let test = separate(&verdicts, true).expect("one test is enough");
                assert!(values(4).all(|value| test.accepts(value) == contains(value)));
            }
        }
    }
}

/// What a value may be: each use sees any member.
type Choices = BTreeSet<Lane>;

fn results(op: IntOp, flags: Flags, width: u32, operands: impl Iterator<Item = Choices>) -> Choices {
    let operands: Vec<Vec<_>> = operands.map(|choices| choices.into_iter().collect()).collect();
    combinations(&operands).iter().map(|lanes| compute(op, flags, width, lanes)).collect()
}

fn results_of(expr: &Expr, terms: &[Choices]) -> Choices {
    match expr {
        Expr::Term(term) => terms[*term].clone(),
        Expr::Constant(value) => [Lane::Value(*value)].into(),
        Expr::Apply(op, width, operands) => {
            results(*op, Flags::empty(), *width, operands.iter().map(|operand| results_of(operand, terms)))
        }
    }
}

/// Each value that the facts admit, poison, and as `undef` any two of those values or all.
fn leaf_choices(term: &Term) -> Vec<Choices> {
    let admitted: Vec<_> =
        values(term.width).filter(|&value| term.facts.admits(value)).map(Lane::Value).collect();
    let mut choices: BTreeSet<Choices> = admitted.iter().map(|&lane| [lane].into()).collect();
    if !term.facts.is_not_poison() {
        choices.insert([Lane::Poison].into());
    }
    if !term.facts.is_not_undef() {
        choices
            .extend(combinations(&[admitted.clone(), admitted.clone()]).into_iter().map(Choices::from_iter));
        choices.insert(admitted.into_iter().collect());
    }
    choices.into_iter().collect()
}

fn assert_refines(cone: &Cone, expr: &Expr) {
    let leaves = cone
        .terms
        .iter()
        .map(|term| if term.operation.is_none() { leaf_choices(term) } else { vec![Choices::new()] });
    for mut terms in combinations(&leaves.collect::<Vec<_>>()) {
        for (index, term) in cone.terms.iter().enumerate() {
            if let Some(Operation { op, flags, operands }) = &term.operation {
                terms[index] =
                    results(*op, *flags, term.width, operands.iter().map(|&operand| terms[operand].clone()));
            }
        }
        let can_occur = |(term, choices): (&Term, &Choices)| {
            !term.is_assumed
                || choices.iter().all(|lane| lane.value().is_none_or(|value| term.facts.admits(value)))
        };
        let allowed = &terms[cone.root()];
        let holds = allowed.contains(&Lane::Poison) || results_of(expr, &terms).is_subset(allowed);
        assert!(holds || !cone.terms.iter().zip(&terms).all(can_occur), "{expr:?} on {terms:?} in {cone:#?}");
    }
}

impl Cone {
    fn leaf(&mut self, facts: Facts) -> usize {
        self.terms.push(Term {
            operation: None,
            width: facts.width().unwrap(),
            facts,
            is_assumed: false,
            is_shared: false,
        });
        self.root()
    }

    fn push(&mut self, op: IntOp, flags: Flags, width: u32, operands: &[usize]) -> usize {
        let operation = Some(Operation { op, flags, operands: operands.into() });
        self.terms.push(Term {
            operation,
            width,
            facts: Facts::unknown(Some(width)),
            is_assumed: false,
            is_shared: false,
        });
        self.root()
    }
}

fn random_cone(random: &mut Rng, variables: &[u32], ops: &[IntOp]) -> Cone {
    let mut cone = Cone::default();
    let value = |random: &mut Rng, width| Bits::new(width, random.u128(..));
    let range = |random: &mut Rng, width| Facts::in_range(value(random, width), value(random, width));
    for &width in variables {
        let unknown = Facts::unknown(Some(width));
        cone.leaf([unknown, unknown, unknown.assume_noundef(), range(random, width)][random.usize(..4)]);
    }
    cone.leaf(Facts::exactly(Bits::all_ones(variables[0])));
    cone.leaf(Facts::exactly(value(random, variables[0])));
    let size = cone.terms.len() + random.usize(2..7);
    while cone.terms.len() < size {
        let (op, to) =
            (ops[random.usize(..ops.len())], [1, variables[0], random.u32(1..4)][random.usize(..3)]);
        let Some(widths) = signature(op, cone.terms[random.usize(..cone.terms.len())].width, to) else {
            continue;
        };
        let pick = |&width: &u32| {
            (0..cone.terms.len())
                .rev()
                .filter(|&term| cone.terms[term].width == width)
                .find(|_| random.u8(..3) == 0)
        };
        let Some(operands) = widths.iter().map(pick).collect::<Option<Vec<_>>>() else { continue };
        let term =
            cone.push(op, op.allowed_flags().iter().filter(|_| random.u8(..4) == 0).collect(), to, &operands);
        if random.u8(..16) == 0 {
            (cone.terms[term].facts, cone.terms[term].is_assumed) = (range(random, to), true);
        }
    }
    cone
}

/// Tries a mechanism on random cones, and each of its results on every input.
fn check_mechanism(variables: &[u32], ops: &[IntOp], mechanism: impl Fn(&Cone) -> Option<Expr>) {
    const CONES: usize = 1500;
    let mut random = Rng::with_seed(1);
    let cones = (0..CONES).map(|_| random_cone(&mut random, variables, ops));
    let results = cones.filter_map(|cone| mechanism(&cone).inspect(|expr| assert_refines(&cone, expr)));
    assert!(results.filter(|expr| expr.size() > 0).count() > CONES / 100);
}

#[test]
fn truth_tables_refine() {
    let gates = [IntOp::And, IntOp::Or, IntOp::Xor];
    check_mechanism(&[1, 1, 1, 1], &gates, shortest_logic);
    check_mechanism(&[2, 2], &gates, shortest_logic);
}

#[test]
fn every_function_of_three_inputs_takes_six_gates_at_most() {
    for table in 0..=u8::MAX {
        let mut cone = Cone::default();
        let inputs = [(); 3].map(|()| cone.leaf(Facts::unknown(Some(1)).assume_noundef()));
        let (ones, mut sum) =
            (cone.leaf(Facts::exactly(Bits::all_ones(1))), cone.leaf(Facts::exactly(Bits::zero(1))));
        let mut gate = |op, a, b| cone.push(op, Flags::empty(), 1, &[a, b]);
        let literals = inputs.map(|input| [gate(IntOp::Xor, input, ones), input]);
        for row in 0..8 {
            let pair = gate(IntOp::And, literals[0][row & 1], literals[1][row >> 1 & 1]);
            let product = gate(IntOp::And, pair, literals[2][row >> 2]);
            sum = gate(IntOp::Or, sum, if table >> row & 1 == 1 { product } else { sum });
        }
        sum = gate(IntOp::Xor, sum, ones);
        gate(IntOp::Xor, sum, ones);
        let expr = shortest_logic(&cone).expect("a sum of products is not shortest");
        assert!(expr.size() <= 6, "{table}: {expr:?}");
        assert_refines(&cone, &expr);
    }
}

#[test]
fn like_terms_refine() {
    use IntOp::*;
    let ops = [Add, Add, Sub, Sub, Mul, Shl, Xor, Or, ICmp(Predicate::Eq), ICmp(Predicate::Ne)];
    check_mechanism(&[2, 2], &ops, collect_like_terms);
    check_mechanism(&[3], &ops, collect_like_terms);
}

#[test]
fn resubstitution_refines() {
    let ops: Vec<_> = operations().chain([IntOp::Select, IntOp::And, IntOp::Or].repeat(6)).collect();
    for variables in [&[2, 2, 1][..], &[3], &[1, 1, 1]] {
        for effort in [Effort::QUICK, Effort::THOROUGH] {
            let memo = Memo::default();
            check_mechanism(variables, &ops, |cone| match resubstitute(cone, &[1; 16], effort, &memo) {
                Outcome::Shorter(expr) => Some(expr),
                _ => None,
            });
        }
    }
}

/// `(x + y) - y` on values of `width` bits, and `x`.
fn cancelling_sum(width: u32) -> (Cone, usize) {
    let mut cone = Cone::default();
    let [x, y] = [(); 2].map(|()| cone.leaf(Facts::unknown(Some(width))));
    let sum = cone.push(IntOp::Add, Flags::empty(), width, &[x, y]);
    cone.push(IntOp::Sub, Flags::empty(), width, &[sum, y]);
    (cone, x)
}

#[test]
fn nothing_is_claimed_without_the_fuel_to_check_it() {
    let (cone, x) = cancelling_sum(128);
    let check = |fuel| Checker::new(&cone, 0b1111, fuel).check(&Expr::Term(x));
    assert!(matches!(check(100_000), Verdict::Refines));
    assert!(matches!(check(100), Verdict::OutOfFuel));
}

#[test]
fn only_what_goes_with_the_root_pays_for_new_operations() {
    let mut cone = Cone::default();
    let x = cone.leaf(Facts::unknown(Some(8)));
    let [three, five] = [3, 5].map(|value| cone.leaf(Facts::exactly(Bits::new(8, value))));
    let inner = cone.push(IntOp::Xor, Flags::empty(), 8, &[x, three]);
    cone.push(IntOp::Xor, Flags::empty(), 8, &[inner, five]);
    let outcome =
        |inner_uses| resubstitute(&cone, &[1, 1, 1, inner_uses, 1], Effort::QUICK, &Memo::default());
    let merged = Expr::apply(IntOp::Xor, 8, [Expr::Term(x), Expr::Constant(Bits::new(8, 6))]);
    assert_eq!((outcome(1), outcome(2)), (Outcome::Shorter(merged), Outcome::Nothing));
}
