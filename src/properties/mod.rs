//! Random functions refine their input, however they are optimized.
//!
//! `EQSAT_SEEDS=1000..50000 cargo test --lib properties` tries other functions than the usual few hundred.

mod exhaustive;
mod generate;
mod growth;
mod interpret;
#[cfg(feature = "cli")]
mod neutral;

use std::ops::Range;

use rayon::prelude::*;

use crate::ir::{Function, Inst, Kind, Module};
use crate::text::{Printer, Program};
use crate::{Budgets, CostModel, Extractor, Options, Pass, Schedule, Source, optimize};
use generate::Shape;
use interpret::{Behaviour, Inputs, Side, behaviours};

const USUAL_SEEDS: Range<u64> = 0..300;
/// The sets of inputs on which each function is run.
const TRIALS: u64 = 16;

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("EQSAT_SEEDS") else { return USUAL_SEEDS };
    let bounds = range.split_once("..").and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    bounds.expect("EQSAT_SEEDS is a range such as 0..1000")
}

/// What a function can do on each set of inputs for which that is known in full, and is defined.
struct Allowed(Vec<(Inputs, Vec<Behaviour>)>);

impl Allowed {
    fn by(function: &Function, module: &Module) -> Self {
        Self::on((0..TRIALS).map(Inputs::Seeded), function, module)
    }

    fn on(inputs: impl Iterator<Item = Inputs>, function: &Function, module: &Module) -> Self {
        let trials = inputs.map(|inputs| (inputs, behaviours(function, module, inputs, Side::Input)));
        let telling =
            trials.filter(|(_, all)| all.complete && !all.found.iter().any(Behaviour::is_undefined));
        Self(telling.map(|(inputs, all)| (inputs, all.found)).collect())
    }

    /// Describes something else that `function` can do.
    fn violation(&self, function: &Function, module: &Module) -> Option<String> {
        self.0.iter().find_map(|(inputs, allowed)| {
            let found = behaviours(function, module, *inputs, Side::Output).found;
            let new = found.into_iter().find(|new| !allowed.iter().any(|old| new.refines(old)))?;
            Some(format!("was: {:?}\nnow: {new:?}", allowed[0]))
        })
    }
}

fn functions(program: &Program<'_>) -> Vec<Function> {
    (0..program.function_count()).map(|index| program.function(index).unwrap()).collect()
}

/// Checks each way to optimize on functions of one shape. Gives for each the share of them that `counts`.
fn check(shape: Shape, ways: &[(String, Options)], counts: fn(&Function, &Function) -> bool) -> Vec<f64> {
    let source = Source::new("generated", generate::module(seeds(), shape));
    let input = Program::read(&source).unwrap();
    let before = functions(&input);
    let allowed: Vec<_> = before.par_iter().map(|function| Allowed::by(function, input.module())).collect();
    let telling: usize = allowed.iter().map(|allowed| allowed.0.len()).sum();
    assert!(3 * telling > before.len() * TRIALS as usize, "only {telling} trials can show a fault");

    let mut faults = Vec::new();
    let share = |(name, options): &(String, Options)| {
        let source = Source::new("optimized", optimize(&source, options).unwrap());
        let output = Program::read(&source).unwrap();
        let after = functions(&output);
        faults.par_extend((&before, &after, &allowed).into_par_iter().filter_map(|(old, new, allowed)| {
            let violation = allowed.violation(new, output.module())?;
            let printer = Printer { module: output.module(), llvm_version: 22 };
            let [old, new] = [old, new].map(|function| printer.of(function).function().to_string());
            Some(format!("with {name}\n{old}\nbecame\n{new}\n{violation}"))
        }));
        before.iter().zip(&after).filter(|(old, new)| counts(old, new)).count() as f64 / before.len() as f64
    };
    let shares = ways.iter().map(share).collect();
    faults.sort_by_key(String::len);
    assert!(
        faults.is_empty(),
        "{} miscompiled; the shortest:\n{}",
        faults.len(),
        faults[..faults.len().min(5)].join("\n\n")
    );
    shares
}

fn with_model(name: &str) -> (String, Options) {
    (format!("--cost {name}"), Options { cost: CostModel::built_in(name), ..Options::default() })
}

fn with_passes(passes: &[Pass]) -> (String, Options) {
    (format!("the passes {passes:?}"), Options { passes: Some(passes.into()), ..Options::default() })
}

fn has_other_length(old: &Function, new: &Function) -> bool {
    old.code().count() != new.code().count()
}

#[test]
fn arithmetic_is_refined_under_every_cost_model() {
    let ways: Vec<_> = CostModel::built_in_names().map(with_model).collect();
    assert!(check(Shape::Arithmetic, &ways, has_other_length).iter().all(|&changed| changed > 0.5));
}

#[test]
fn arithmetic_is_refined_whatever_is_extracted() {
    let way = |(extractor, seed)| {
        (format!("{extractor:?} extraction, seed {seed}"), Options { extractor, seed, ..Options::default() })
    };
    let ways = [(Extractor::Random, 0), (Extractor::Random, 1), (Extractor::Random, 2), (Extractor::Ilp, 0)];
    assert!(check(Shape::Arithmetic, &ways.map(way), has_other_length).iter().all(|&changed| changed > 0.5));
}

#[test]
fn floats_are_refined() {
    let random = ("random extraction".into(), Options { extractor: Extractor::Random, ..Options::default() });
    let ways = [with_model("size"), with_model("x86-64"), random];
    assert!(check(Shape::Floats, &ways, has_other_length).iter().all(|&changed| changed > 0.5));
}

#[test]
fn lanes_are_refined() {
    let random = ("random extraction".into(), Options { extractor: Extractor::Random, ..Options::default() });
    let ways = [with_model("size"), random];
    for big_endian in [false, true] {
        assert!(
            check(Shape::Lanes { big_endian }, &ways, has_other_length).iter().all(|&changed| changed > 0.5)
        );
    }
}

#[test]
fn pointers_and_aggregates_are_refined() {
    let random = ("random extraction".into(), Options { extractor: Extractor::Random, ..Options::default() });
    let ways = [with_model("size"), with_model("x86-64"), random];
    assert!(check(Shape::Pointers, &ways, has_other_length).iter().all(|&changed| changed > 0.5));
}

#[test]
fn arithmetic_is_refined_at_a_fixpoint() {
    let way = |extractor| {
        let budgets = Budgets { base_nodes: 300, rounds: 2, ..Budgets::for_schedule(Schedule::Fixpoint) };
        let options = Options { extractor, schedule: Schedule::Fixpoint, budgets, ..Options::default() };
        (format!("the fixpoint schedule and {extractor:?} extraction"), options)
    };
    let ways = [Extractor::Greedy, Extractor::Random].map(way);
    assert!(check(Shape::Arithmetic, &ways, has_other_length).iter().all(|&changed| changed > 0.5));
}

#[test]
fn functions_with_memory_are_refined() {
    let random = ("random extraction".into(), Options { extractor: Extractor::Random, ..Options::default() });
    let ways = [with_model("size"), with_model("x86-64"), random];
    let has_fewer_reads = |old: &Function, new: &Function| {
        let reads = |function: &Function| {
            function.code().filter(|&(_, inst)| matches!(function[inst].kind, Kind::Load(_))).count()
        };
        reads(new) < reads(old)
    };
    for big_endian in [false, true] {
        let shares = check(Shape::Memory { big_endian }, &ways, has_fewer_reads);
        assert!(shares.iter().all(|&share| share > 0.2), "too few lost a load: {shares:?}");
    }
}

#[test]
fn memory_is_followed_across_joins() {
    let model = Source::new("free-phis.toml", "format = 1\n[operations]\ndefault = 1\nphi = 0\n");
    let free =
        ("free PHIs".into(), Options { cost: Some(CostModel::parse(&model).unwrap()), ..Options::default() });
    let has_few_loads = |old: &Function, new: &Function| {
        let loads = |function: &Function| {
            function.code().filter(|&(_, inst)| matches!(function[inst].kind, Kind::Load(_))).count()
        };
        2 * loads(new) <= loads(old)
    };
    let shares = check(Shape::Joins, &[free, with_model("x86-64")], has_few_loads);
    assert!(shares.iter().all(|&share| share > 0.3), "too few lost half of their loads: {shares:?}");
}

#[test]
fn what_branches_say_is_used_rightly() {
    let random = ("random extraction".into(), Options { extractor: Extractor::Random, ..Options::default() });
    let shares =
        check(Shape::Branches, &[with_model("size"), with_model("x86-64"), random], has_other_length);
    assert!(shares.iter().all(|&changed| changed > 0.4), "too few changed: {shares:?}");
}

#[test]
fn invariants_hold_in_every_turn() {
    let random = ("random extraction".into(), Options { extractor: Extractor::Random, ..Options::default() });
    let has_fewer_tests = |old: &Function, new: &Function| {
        let tests = |function: &Function| {
            let is_test =
                |inst: &Inst| inst.ty.int_width() == Some(1) || inst.blocks.len() == 2 && !inst.is_phi();
            function.code().filter(|&(_, inst)| is_test(&function[inst])).count()
        };
        tests(new) < tests(old)
    };
    let ways = [with_passes(&[Pass::RemoveChecks]), random];
    let shares = check(Shape::Loops, &ways, has_fewer_tests);
    assert!(shares[0] > 0.03 && shares[1] > 0.7, "too few lost a test: {shares:?}");
}

/// The built-in rules leave most of this to code in Rust, which would get there first.
#[test]
fn rules_about_loads_and_stores_are_applied_rightly() {
    let mut rules = crate::RuleSet::empty();
    let text = "format 2
        rule reload: (load:any(T) p (store v:T p m)) => v
        rule put-back: (store (load p m) p m) => m
        rule again: (store v p n@(store v p m)) => n
        rule low-byte: (trunc:scalar(8) (load:scalar(16) p m)) => (load p m) if not big_endian";
    rules.add_unproved(Source::new("accesses.rules", text)).unwrap();
    let ways = [Extractor::Greedy, Extractor::Random].map(|extractor| {
        (
            format!("{extractor:?} extraction"),
            Options { rules: rules.clone(), extractor, ..Options::default() },
        )
    });
    let has_fewer_stores = |old: &Function, new: &Function| {
        let stores = |function: &Function| {
            function.code().filter(|&(_, inst)| matches!(function[inst].kind, Kind::Store(_))).count()
        };
        stores(new) < stores(old)
    };
    let shares = check(Shape::Memory { big_endian: false }, &ways, has_fewer_stores);
    assert!(shares.iter().all(|&share| share > 0.03), "too few lost a store: {shares:?}");
}

/// A declaration that lies makes the optimizer overlook an effect, as a fault in its model of effects would.
#[test]
fn an_overlooked_write_is_found() {
    let text = generate::module(USUAL_SEEDS, Shape::Memory { big_endian: false });
    let source = Source::new("generated", text.clone());
    let input = Program::read(&source).unwrap();
    for effect in ["memory(inaccessiblemem: readwrite)", "memory(argmem: write)"] {
        let planted = Source::new("planted", text.replace(effect, "memory(none)"));
        let planted = Source::new("optimized", optimize(&planted, &Options::default()).unwrap());
        let output = Program::read(&planted).unwrap();
        let is_found = (functions(&input), functions(&output))
            .into_par_iter()
            .any(|(old, new)| Allowed::by(&old, input.module()).violation(&new, output.module()).is_some());
        assert!(is_found, "no random function shows that {effect} is overlooked");
    }
}

#[test]
fn state_machines_behave_the_same() {
    use Pass::*;
    let ways = [
        with_passes(&[SimplifyCfg, SimplifyPhis]),
        with_passes(&[ThreadSwitches]),
        with_passes(&[UnfoldSelects, ThreadSwitches]),
        with_passes(&[SimplifyPhis, UnfoldSelects, ThreadSwitches]),
        with_passes(&[UnfoldSelects]),
        with_model("x86-64"),
    ];
    let has_more_jumps = |old: &Function, new: &Function| {
        let jumps = |function: &Function| {
            function.code().filter(|&(_, inst)| function[inst].kind == Kind::Br).count()
        };
        jumps(new) > jumps(old)
    };
    let grown = check(Shape::StateMachine, &ways, has_more_jumps);
    assert!(grown[1..].iter().all(|&share| share > 0.05), "too few were threaded: {grown:?}");
}

#[test]
fn merged_tails_behave_the_same() {
    let ways = [with_passes(&[Pass::MergeTails]), with_model("arm-size"), with_model("x86-64-size")];
    let has_fewer_calls = |old: &Function, new: &Function| {
        let calls = |function: &Function| {
            function.code().filter(|&(_, inst)| function[inst].call().is_some()).count()
        };
        calls(new) < calls(old)
    };
    let shares = check(Shape::Tails, &ways, has_fewer_calls);
    assert!(shares.iter().all(|&share| share > 0.2), "too few lost a call: {shares:?}");
}

#[test]
fn the_decision_tree_rules_out_no_match() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let lanes = Shape::Lanes { big_endian: false };
    for shape in [Shape::Arithmetic, Shape::Floats, lanes, Shape::Pointers, Shape::Branches] {
        let source = Source::new("generated", generate::module(seeds(), shape));
        let [through_tree, without] = [false, true].map(|gives_all| {
            pool.install(|| {
                crate::rewrite::GIVES_ALL.set(gives_all);
                optimize(&source, &Options::default()).unwrap()
            })
        });
        for (through_tree, without) in through_tree.split("define").zip(without.split("define")) {
            assert!(through_tree == without, "{through_tree}\nis, with all rules tried,\n{without}");
        }
    }
}

#[test]
fn the_judge_tells_refinements_from_miscompiles() {
    let refines = |old: &str, new: &str| {
        let text = format!(
            "define i3 @old(i3 %x) {{\n{old}\nret i3 %r\n}}\ndefine i3 @new(i3 %x) {{\n{new}\nret i3 %r\n}}"
        );
        let source = Source::new("pair", text);
        let program = Program::read(&source).unwrap();
        let pair = functions(&program);
        Allowed::by(&pair[0], program.module()).violation(&pair[1], program.module()).is_none()
    };
    for (vague, definite) in [
        ("%r = add nuw i3 %x, 1", "%r = add i3 %x, 1"),
        ("%r = add i3 %x, undef", "%r = shl i3 %x, 1"),
        ("%r = or i3 undef, 0", "%r = freeze i3 poison"),
        ("%r = freeze i3 undef", "%r = or i3 2, 1"),
        ("%q = udiv i3 1, %x\n%r = or i3 %x, 0", "%r = or i3 %x, 0"),
    ] {
        assert!(refines(vague, definite) && !refines(definite, vague), "{vague} against {definite}");
    }
}
