//! Times the fixpoint schedule and egg's `Runner` on one thread: the same expressions, axioms and node limit.

#[path = "../tests/suite/tangles.rs"]
mod tangles;

use std::time::Duration;

use divan::Bencher;
use egg::{AstSize, Extractor, Pattern, RecExpr, Rewrite, Runner, SymbolLang};
use eqsat_opt::{Budgets, CostModel, Options, RuleSet, Schedule, Source, optimize};

const NODE_LIMITS: [u32; 2] = [2000, 10_000];

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().expect("no pool has been built yet");
    divan::Divan::default().sample_count(3).config_with_args().main();
}

fn expressions() -> impl Iterator<Item = tangles::Expr> {
    (0..100).map(|seed| tangles::tangle(seed)[1].clone())
}

/// From text to text, with all its rounds.
#[divan::bench(name = "eqsat-opt", args = NODE_LIMITS)]
fn ours(bencher: Bencher<'_, '_>, nodes: u32) {
    let function = |(index, long): (usize, tangles::Expr)| long.function(&format!("f{index}"), "noundef");
    let module = Source::new("tangles.ll", expressions().enumerate().map(function).collect::<String>());
    let mut options = Options::default();
    (options.schedule, options.budgets) = (Schedule::Fixpoint, Budgets::for_schedule(Schedule::Fixpoint));
    (options.budgets.base_nodes, options.cost, options.rules) =
        (nodes, CostModel::built_in("size"), RuleSet::empty());
    options.rules.load("examples/algebra.rules").expect("the axioms are right");
    bencher.bench_local(|| optimize(&module, &options).expect("the module is valid"));
}

/// One run of the `Runner` with its backoff scheduler, and one of the tree extractor.
#[divan::bench(args = NODE_LIMITS)]
fn egg(bencher: Bencher<'_, '_>, nodes: u32) {
    let parsed: Vec<RecExpr<SymbolLang>> =
        expressions().map(|long| long.to_string().parse().expect("it is an s-expression")).collect();
    let axioms = axioms();
    let untangle = |long: &RecExpr<SymbolLang>| {
        let runner = Runner::<SymbolLang, ()>::default()
            .with_node_limit(nodes as usize)
            .with_time_limit(Duration::MAX);
        let runner = runner.with_expr(long).run(&axioms);
        Extractor::new(&runner.egraph, AstSize).find_best_cost(runner.roots[0])
    };
    bencher.bench_local(|| parsed.iter().map(untangle).sum::<usize>());
}

/// Those of `examples/algebra.rules`, and the commutativity and the constants that eqsat-opt has built in.
fn axioms() -> Vec<Rewrite<SymbolLang, ()>> {
    let mut sides: Vec<String> = [
        "(mul ?a (add ?b ?c)) => (add (mul ?a ?b) (mul ?a ?c))",
        "(add (mul ?a ?b) (mul ?a ?c)) => (mul ?a (add ?b ?c))",
        "(sub ?a ?b) => (add ?a (mul ?b -1))",
        "(add ?a (mul ?b -1)) => (sub ?a ?b)",
        "(sub ?a ?a) => 0",
        "(add ?a 0) => ?a",
        "(mul ?a 1) => ?a",
        "(mul ?a 0) => 0",
        "(xor (xor ?a -1) -1) => ?a",
        "(or ?a ?b) => (sub (add ?a ?b) (and ?a ?b))",
        "(xor ?a ?b) => (sub (or ?a ?b) (and ?a ?b))",
        "(sub (add ?a ?b) (and ?a ?b)) => (or ?a ?b)",
        "(sub (or ?a ?b) (and ?a ?b)) => (xor ?a ?b)",
        "(mul -1 -1) => 1",
    ]
    .map(String::from)
    .into();
    for op in ["add", "mul", "and", "or", "xor"] {
        sides.push(format!("({op} ?a ?b) => ({op} ?b ?a)"));
        sides.push(format!("({op} ({op} ?a ?b) ?c) => ({op} ?a ({op} ?b ?c))"));
    }
    for (op, dual) in [("and", "or"), ("or", "and")] {
        let (whole, parts) = (format!("(xor ({op} ?a ?b) -1)"), format!("({dual} (xor ?a -1) (xor ?b -1))"));
        sides.extend([format!("{whole} => {parts}"), format!("{parts} => {whole}")]);
    }
    let pattern = |text: &str| text.parse::<Pattern<SymbolLang>>().expect("it is a pattern");
    let rewrite = |rule: &String| {
        let (left, right) = rule.split_once(" => ").expect("it has an arrow");
        Rewrite::new(rule.as_str(), pattern(left), pattern(right)).expect("the left side binds all variables")
    };
    sides.iter().map(rewrite).collect()
}
