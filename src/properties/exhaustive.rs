//! Each rule and step that is written in Rust, on every function of some small shapes and on every input.
//!
//! `tests/shapes/NAME.ll` has the shapes for the name `NAME`. In it `{{a|b}}` stands for each of its alternatives,
//! and a line `; WITH: GLOB...` names other rules that have to be in force. `ONLY=NAME` picks one file.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;
use wildmatch::WildMatch;

use super::interpret::{Inputs, POINTER_CHOICES};
use super::{Allowed, functions};
use crate::ir::Function;
use crate::rewrite::native::{FIRED, NATIVE_REWRITES};
use crate::rules::Native;
use crate::text::{Printer, Program};
use crate::{CostModel, Extractor, Options, RuleSet, Source, optimize};

const LISTS: [(&str, &str); 8] = [
    ("$CONSTANT", "{{0|1|2|3|-4|-3|-2|-1}}"),
    ("$SHIFT", "{{shl|lshr|ashr|shl nuw|lshr exact}}"),
    ("$BINARY", "{{add|add nsw|sub|mul|and|or|or disjoint|xor|shl|shl nsw|lshr|ashr exact}}"),
    ("$ORDER", "{{ult|ule|ugt|uge|slt|sle|sgt|sge}}"),
    ("$PREDICATE", "{{eq|ne|ult|uge|sgt|sle}}"),
    ("$BOUND", "{{0.0|1.0|-1.0|0xH0400|0xHFC00}}"),
    ("$TEST", "{{oeq|olt|oge|ule|une|uno}}"),
    ("$SIGN", "{{fneg half %x|call half @llvm.fabs.f16(half %x)|fneg nnan nsz half %x}}"),
];

/// The halves at which a test in the shapes can change its result: zero, the least normal number, one, two,
/// infinity and the first quiet NaN.
const BOUNDARIES: [u64; 6] = [0, 0x400, 0x3C00, 0x4000, 0x7C00, 0x7E00];
/// Beside those, every so many halves are tried.
const HALF_STRIDE: usize = 2111;

fn expand(shape: &str) -> Vec<String> {
    let Some((head, rest)) = shape.split_once("{{") else { return vec![shape.into()] };
    let (alternatives, tail) = rest.split_once("}}").expect("a list is closed");
    let tails = expand(tail);
    alternatives
        .split('|')
        .flat_map(|one| tails.iter().map(move |tail| format!("{head}{one}{tail}")))
        .collect()
}

/// Every value of each lane of each argument, with poison and `undef`. No float is narrow enough for that, so a
/// half takes the values at and beside each boundary, and some between them.
fn inputs(function: &Function) -> Vec<u64> {
    let mut numbers = vec![0];
    for ty in function.parameters.iter().rev().map(|parameter| parameter.ty) {
        let base = ty.lane_width().map_or(POINTER_CHOICES, |width| (1 << width) + 2);
        let digits: Vec<u64> = if ty.float_kind().is_some() { halves() } else { (0..base).collect() };
        for _ in 0..ty.lanes().map_or(1, |lanes| lanes.count) {
            let longer =
                numbers.iter().flat_map(|number| digits.iter().map(move |digit| number * base + digit));
            numbers = longer.collect();
        }
    }
    numbers
}

fn halves() -> Vec<u64> {
    let places = BOUNDARIES.into_iter().flat_map(|place| [place, place | 0x8000]);
    let halves = places.flat_map(|place| [place + 0xFFFF, place, place + 1].map(|bits| bits & 0xFFFF));
    // The digits 0 and 1 stand for poison and `undef`, and come again at the top.
    let digits = halves.map(|bits| if bits < 2 { bits + 0x10000 } else { bits });
    digits.chain((0..0x10000).step_by(HALF_STRIDE)).collect()
}

/// Checks each function of `text`. Unless `native` is always in force, it has to make a difference to some.
fn check_module(native: Native, others: &[WildMatch], text: String) -> Result<(), String> {
    let source = Source::new("shapes", text);
    let optimized = |has_rule: bool, extractor| {
        let mut rules = RuleSet::default();
        rules.retain(|rule| {
            if rule == native.name() { has_rule } else { others.iter().any(|glob| glob.matches(rule)) }
        });
        let options = Options { rules, extractor, cost: CostModel::built_in("size"), ..Options::default() };
        optimize(&source, &options).map_err(|error| error.to_string())
    };
    let mut is_needed = native.is_essential();
    let mut outputs = Vec::new();
    for extractor in [Extractor::Greedy, Extractor::Random] {
        let output = optimized(true, extractor)?;
        is_needed = is_needed || output != optimized(false, extractor)?;
        outputs.push(Source::new("optimized", output));
    }
    if !is_needed {
        return Err("the rule makes no difference".into());
    }
    let input = Program::read(&source).unwrap();
    let outputs: Vec<_> = outputs.iter().map(|output| Program::read(output).unwrap()).collect();
    let show = |function: &Function| {
        Printer { module: input.module(), llvm_version: 22 }.of(function).function().to_string()
    };
    let mut is_telling = false;
    for (index, old) in functions(&input).iter().enumerate() {
        let results = outputs.iter().map(|output| output.function(index).unwrap());
        let mut changed: Vec<_> = results.filter(|new| show(new) != show(old)).collect();
        changed.dedup_by_key(|new| show(new));
        if changed.is_empty() {
            continue;
        }
        let allowed = Allowed::on(inputs(old).into_iter().map(Inputs::Nth), old, input.module());
        is_telling |= !allowed.0.is_empty();
        for new in &changed {
            if let Some(violation) = allowed.violation(new, input.module()) {
                return Err(format!("{}\nbecame\n{}\n{violation}", show(old), show(new)));
            }
        }
    }
    if is_telling { Ok(()) } else { Err("no input can show a fault".into()) }
}

/// What is wrong with `native` on the shapes in the file `name`, or with those.
fn faults_in_shapes(native: Native, name: &str) -> Vec<String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/shapes/{name}.ll"));
    let text = std::fs::read_to_string(&path).unwrap_or_default();
    let text = LISTS.iter().fold(text, |text, (list, alternatives)| text.replace(list, alternatives));
    let others = text.lines().find_map(|line| line.strip_prefix("; WITH: ")).unwrap_or_default();
    let others: Vec<_> = others.split_whitespace().map(WildMatch::new).collect();
    let Some((header, shapes)) = text.split_once("define ") else {
        return vec![format!("{} has no shapes", path.display())];
    };

    let mut faults = Vec::new();
    for header in expand(header) {
        for shape in shapes.split("define ") {
            let mut module = header.clone();
            for (index, function) in expand(shape).iter().enumerate() {
                module += &format!("define {}", function.replacen('@', &format!("@n{index}."), 1));
            }
            if let Err(fault) = check_module(native, &others, module) {
                faults.push(format!("`{name}`, on {}: {fault}", shape.lines().next().unwrap_or_default()));
            }
        }
    }
    faults
}

fn faults_of(native: Native) -> Vec<String> {
    let name = native.name();
    let mut faults = faults_in_shapes(native, name);
    let fired: BTreeSet<usize> = FIRED.take();
    let parts = NATIVE_REWRITES.iter().enumerate().filter(|(_, rewrite)| rewrite.native == native);
    for (part, (index, _)) in parts.enumerate() {
        if !fired.contains(&index) {
            faults.push(format!("entry {part} of `{name}` in `NATIVE_REWRITES` fires in no shape"));
        }
    }
    faults
}

#[test]
fn each_rule_in_rust_is_right_on_all_inputs_of_its_shapes() {
    let only = std::env::var("ONLY").unwrap_or_default();
    let natives = Native::ALL.par_iter().copied().filter(|native| native.name().contains(&only));
    // Each has a thread to itself, since that is where its rewrites note that they have fired.
    let alone = |native| {
        rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| faults_of(native))
    };
    let faults: Vec<String> = natives.flat_map_iter(alone).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

/// The rules are proved, but what they match and build in a loop is decided in Rust.
#[test]
fn rules_about_recurrences_are_right_on_all_inputs_of_their_shapes() {
    let faults = faults_in_shapes(Native::Sharing, "recurrences");
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn the_registry_has_each_rewrite_and_no_step() {
    let optional = NATIVE_REWRITES.iter().filter(|rewrite| !rewrite.native.is_essential());
    let registered: BTreeSet<_> = optional.map(|rewrite| rewrite.native.name()).collect();
    assert_eq!(registered, Native::REWRITES.iter().map(|native| native.name()).collect());
}
