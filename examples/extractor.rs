//! Extracts with a method of its own: the cheapest tree for each class, as egg's `Extractor` does.

use std::collections::BTreeMap;
use std::sync::Arc;

use eqsat_opt::{Choice, Class, EGraph, Extract, Options, Source, optimize};

struct CheapestTree;

impl Extract for CheapestTree {
    fn choose(&self, egraph: &EGraph<'_>) -> Vec<Choice> {
        let mut best = BTreeMap::<Class, (f64, Choice)>::new();
        let mut has_improved = true;
        while std::mem::take(&mut has_improved) {
            for class in egraph.classes() {
                for choice in egraph.choices(class) {
                    let operands: Option<f64> =
                        egraph.operands(choice).map(|operand| Some(best.get(&operand)?.0)).sum();
                    let Some(cost) = operands.map(|operands| operands + egraph.cost(choice)) else {
                        continue;
                    };
                    if best.get(&class).is_none_or(|known| cost < known.0) {
                        best.insert(class, (cost, choice));
                        has_improved = true;
                    }
                }
            }
        }
        best.into_values().map(|(_, choice)| choice).collect()
    }
}

/// Chooses nothing, so that every class is computed as in the input.
struct Idle;

impl Extract for Idle {
    fn choose(&self, _: &EGraph<'_>) -> Vec<Choice> {
        Vec::new()
    }
}

fn main() -> anyhow::Result<()> {
    let input = Source::read("examples/bytes.ll".as_ref())?;
    let mut options = Options::default();
    options.custom_extractor = Some(Arc::new(CheapestTree));
    let output = optimize(&input, &options)?;
    print!("{output}");
    assert!(output.contains("add i8 %a, %b"));

    options.custom_extractor = Some(Arc::new(Idle));
    assert!(!optimize(&input, &options)?.contains("add i8 %a, %b"));
    Ok(())
}

#[test]
fn runs() -> anyhow::Result<()> {
    main()
}
