//! The changes that `--pick-by-llc` tries refine random functions.

use fastrand::Rng;
use rayon::prelude::*;

use super::generate::{self, Shape};
use super::{Allowed, functions, seeds};
use crate::Source;
use crate::ir::Function;
use crate::text::{Printer, Program};
use crate::variants::neutral::Change;

#[test]
fn neutral_changes_refine() {
    let mut made = [0; Change::ALL.len()];
    for shape in [Shape::Arithmetic, Shape::Memory { big_endian: false }, Shape::StateMachine] {
        let source = Source::new("generated", generate::module(seeds(), shape));
        let program = Program::read(&source).unwrap();
        let module = program.module();
        let text =
            |function: &Function| Printer { module, llvm_version: 22 }.of(function).function().to_string();
        // Each change is made to the result of the one before, as in the search.
        let vary = |(seed, input): (usize, Function)| {
            let (mut random, mut function) = (Rng::with_seed(seed as u64), input.clone());
            let has_changed = Change::ALL.map(|change| {
                let (mut sites, before) = (change.sites(&function, module), text(&function));
                sites.retain(|_| random.bool());
                change.make(&mut function, module, &sites, &mut random);
                assert!(function.verify(module).is_ok(), "{change:?} breaks\n{before}");
                text(&function) != before
            });
            if let Some(violation) = Allowed::by(&input, module).violation(&function, module) {
                panic!("{}\nbecame\n{}\n{violation}", text(&input), text(&function));
            }
            has_changed
        };
        for has_changed in functions(&program).into_par_iter().enumerate().map(vary).collect::<Vec<_>>() {
            made.iter_mut().zip(has_changed).for_each(|(count, changed)| *count += usize::from(changed));
        }
    }
    assert!(made.iter().all(|&count| count > 10), "some change is hardly made: {made:?}");
}
