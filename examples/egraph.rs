//! Prints the e-graph that associativity makes of a sum of three values.

use eqsat_opt::{Budgets, Options, RuleSet, Schedule, Source, with_egraph};

const INPUT: &str = "
define i32 @sum(i32 %a, i32 %b, i32 %c) {
  %s = add i32 %a, %b
  %r = add i32 %s, %c
  ret i32 %r
}";

fn main() -> anyhow::Result<()> {
    let mut options = Options::default();
    (options.schedule, options.budgets) = (Schedule::Fixpoint, Budgets::for_schedule(Schedule::Fixpoint));
    options.rules = RuleSet::empty();
    let rule = "rule associate: (add (add a b) c) == (add a (add b c))";
    options.rules.add_unproved(Source::new("associate.rules", rule))?;

    let ways = with_egraph(&Source::new("sum.ll", INPUT), "sum", &options, |egraph| {
        for class in egraph.classes() {
            for choice in egraph.choices(class) {
                println!(
                    "{class:?} = {} {:?}",
                    egraph.label(choice),
                    egraph.operands(choice).collect::<Vec<_>>()
                );
            }
        }
        egraph.roots().map(|root| egraph.choices(root).count()).sum::<usize>()
    })?;
    // Any of the three values can be added last.
    assert_eq!(ways, 3);
    Ok(())
}

#[test]
fn runs() -> anyhow::Result<()> {
    main()
}
