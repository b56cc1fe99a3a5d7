//! Expressions that the axioms of `examples/algebra.rules` have made longer than they need be.

use std::fmt::{self, Write as _};

use fastrand::Rng;

const VARIABLES: [&str; 4] = ["a", "b", "c", "d"];

#[derive(Clone, PartialEq)]
pub enum Expr {
    Leaf(&'static str),
    Apply(&'static str, Box<[Expr; 2]>),
}

fn apply(op: &'static str, left: &Expr, right: &Expr) -> Expr {
    Expr::Apply(op, Box::new([left.clone(), right.clone()]))
}

/// A short expression, and a longer one with the same value.
pub fn tangle(seed: u64) -> [Expr; 2] {
    let random = &mut Rng::with_seed(seed);
    let short = Expr::random(random.usize(2..=5), random);
    let mut long = short.clone();
    for _ in 0..random.usize(3..=7) {
        long.detour(random);
    }
    [short, long]
}

impl Expr {
    fn random(operations: usize, random: &mut Rng) -> Self {
        let Some(rest) = operations.checked_sub(1) else { return Self::Leaf(VARIABLES[random.usize(..4)]) };
        let (left, op) =
            (random.usize(..=rest), ["add", "mul", "sub", "and", "or", "xor"][random.usize(..6)]);
        apply(op, &Self::random(left, random), &Self::random(rest - left, random))
    }

    /// Applies one axiom, uphill or sideways, at a random place.
    fn detour(&mut self, random: &mut Rng) {
        let not = |value: &Self| apply("xor", value, &Self::Leaf("-1"));
        let Self::Apply(op, operands) = self else { return };
        let below = &mut operands[random.usize(..2)];
        if matches!(below, Self::Apply(..)) && random.bool() {
            return below.detour(random);
        }
        let (op, [x, y]) = (*op, &**operands);
        *self = match (op, x, y) {
            (_, _, Self::Leaf("-1")) => return,
            ("mul", _, Self::Apply("add", sum)) => {
                apply("add", &apply(op, x, &sum[0]), &apply(op, x, &sum[1]))
            }
            (_, Self::Apply(inner, pair), _) if *inner == op && op != "sub" => {
                apply(op, &pair[1], &apply(op, &pair[0], y))
            }
            ("or", ..) => apply("sub", &apply("add", x, y), &apply("and", x, y)),
            ("xor", ..) => apply("sub", &apply("or", x, y), &apply("and", x, y)),
            ("and", ..) => not(&apply("or", &not(x), &not(y))),
            ("add", ..) => {
                let extra = Self::random(0, random);
                apply("sub", &apply(op, &apply(op, x, &extra), y), &extra)
            }
            ("mul", ..) => apply(op, y, x),
            _ => return,
        };
    }

    /// A function that computes it, with each operation once. Its parameters have `attributes`.
    pub fn function(&self, name: &str, attributes: &str) -> String {
        let parameters = VARIABLES.map(|variable| format!("i32 {attributes} %{variable}")).join(", ");
        let mut operations = Vec::new();
        let result = self.value(&mut operations);
        let mut text = format!("define i32 @{name}({parameters}) {{\n");
        operations
            .iter()
            .enumerate()
            .for_each(|(index, operation)| _ = writeln!(text, "  %t{index} = {operation}"));
        text + &format!("  ret i32 {result}\n}}\n")
    }

    fn value(&self, operations: &mut Vec<String>) -> String {
        match self {
            Self::Leaf("-1") => "-1".into(),
            Self::Leaf(name) => format!("%{name}"),
            Self::Apply(op, operands) => {
                let operation =
                    format!("{op} i32 {}, {}", operands[0].value(operations), operands[1].value(operations));
                if !operations.contains(&operation) {
                    operations.push(operation.clone());
                }
                format!("%t{}", operations.iter().take_while(|known| **known != operation).count())
            }
        }
    }
}

/// As an s-expression.
impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Leaf(name) => f.write_str(name),
            Self::Apply(op, operands) => write!(f, "({op} {} {})", operands[0], operands[1]),
        }
    }
}
