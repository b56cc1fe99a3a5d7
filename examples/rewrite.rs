//! Adds a rewrite that is written in Rust: a product with a constant of two set bits is a sum of two shifts.
//!
//! A rule file could say this only with the two bits spelled out as expressions.

use std::sync::Arc;

use eqsat_opt::{CostModel, Options, Rewrite, Site, Source, optimize};

struct TwoShifts;

impl TwoShifts {
    fn rewrite(site: &mut Site<'_>) -> Option<bool> {
        let operation = site.operation();
        let ("mul", &[x, factor]) = (operation.name.as_str(), &operation.operands[..]) else { return None };
        let (width, factor) = (site.width(x)?, site.constant(factor)?);
        // The sum uses `x` twice, and two uses of `undef` need not agree.
        (factor.count_ones() == 2 && site.is_not_undef(x)).then_some(())?;
        let [low, high] = [factor.trailing_zeros(), factor.ilog2()].map(|bit| {
            let amount = site.make_constant(width, bit.into())?;
            site.make("shl", width, &[x, amount])
        });
        let sum = site.make("add", width, &[low?, high?])?;
        Some(site.propose(sum))
    }
}

impl Rewrite for TwoShifts {
    fn name(&self) -> &str {
        "two-shifts"
    }

    fn apply(&self, site: &mut Site<'_>) {
        Self::rewrite(site);
    }
}

fn main() -> anyhow::Result<()> {
    let input = Source::new(
        "scale.ll",
        "define i32 @scale(i32 noundef %x) {\n  %r = mul i32 %x, 40\n  ret i32 %r\n}",
    );
    let mut options = Options::default();
    options.cost = Some(CostModel::parse(&Source::new("slow.toml", "format = 1\n[operations]\nmul = 10"))?);
    assert!(optimize(&input, &options)?.contains("mul"));

    options.rewrites.push(Arc::new(TwoShifts));
    let output = optimize(&input, &options)?;
    print!("{output}");
    assert!(output.contains("shl i32 %x, 3") && output.contains("shl i32 %x, 5") && !output.contains("mul"));
    Ok(())
}

#[test]
fn runs() -> anyhow::Result<()> {
    main()
}
