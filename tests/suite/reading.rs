//! Properties of reading and printing.

use std::fs;
use std::sync::LazyLock;

use eqsat_opt::{Diagnostic, Options, RuleSet, Source};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::generator;
use crate::support::opt;

const SAMPLES: [&str; 5] =
    ["instructions", "top-level", "names-and-layout", "typed-pointers", "debug-records"];

fn reprint(text: &str) -> anyhow::Result<String> {
    static AS_IS: LazyLock<Options> = LazyLock::new(|| {
        let mut options = Options::default();
        (options.rules, options.passes) = (RuleSet::empty(), Some(Vec::new()));
        options
    });
    eqsat_opt::optimize(&Source::new("in.ll", text), &AS_IS)
}

fn cases(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn printing_keeps_the_module_and_is_stable(seed: u64, size in 0..80usize) {
        let module = generator::module(seed, 3, size);
        let printed = reprint(&module).unwrap();
        prop_assert_eq!(opt(&printed, "verify"), opt(&module, "verify"));
        prop_assert_eq!(reprint(&printed).unwrap(), printed);
    }

    /// Whole lines are read from a cache and broken ones by the parser, so this compares the two.
    #[test]
    fn line_breaks_and_comments_in_a_body_change_nothing(seed: u64, size in 0..200usize) {
        let module = generator::module(seed, 1, size);
        let (head, body) = module.trim_end_matches("}\n").split_once("entry:").unwrap();
        let mut random = fastrand::Rng::with_seed(seed);
        let mut scrambled = format!("{head}entry:");
        for piece in body.split_inclusive([',', '\n']) {
            let gap = ["\n", " ", "\t", " ; %x \"\n", "/* !note !1 %x */"][random.usize(..5)];
            scrambled.extend(if random.u8(..4) == 0 { [piece.trim_end(), gap] } else { [piece, ""] });
        }
        prop_assert_eq!(reprint(&(scrambled + "}\n")).unwrap(), reprint(&module).unwrap());
    }
}

proptest! {
    #![proptest_config(cases(1500))]

    #[test]
    fn a_damaged_module_is_located_or_prints_stably(
        name in prop::sample::select(&SAMPLES[..]),
        damaged: Index,
        replacement: Option<Index>,
    ) {
        let text = fs::read_to_string(format!("tests/syntax/{name}.ll")).unwrap();
        let mut words: Vec<_> = text.split_inclusive([' ', '\n']).collect();
        *damaged.get_mut(&mut words) = replacement.map_or("", |index| *index.get(&words));
        match reprint(&words.concat()) {
            Ok(printed) => prop_assert_eq!(reprint(&printed).unwrap(), printed),
            Err(error) => prop_assert!(error.is::<Diagnostic>(), "{error}"),
        }
    }
}
