//! The Rust side of `overhead.py`. For each path on standard input, it optimizes that module once as Python's
//! `optimize(text, cost="size")` does, and prints the seconds that this took.

use std::io::stdin;
use std::time::Instant;

use eqsat_opt::{CostModel, Options, Source, optimize};

fn main() -> anyhow::Result<()> {
    let mut options = Options::default();
    options.cost = CostModel::built_in("size");
    for path in stdin().lines() {
        let source = Source::read(path?.as_ref())?;
        let start = Instant::now();
        let output = optimize(&source, &options)?;
        println!("{} {}", start.elapsed().as_secs_f64(), output.len());
    }
    Ok(())
}
