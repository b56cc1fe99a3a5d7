//! Proves one rule and refutes another. It needs `z3` on the path.

const RULES: &str = "
rule double: (add x x) => (shl x 1) if width(x) > 1
rule halve: (sdiv x 2) => (ashr x 1) if width(x) > 2
";

fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("shifts.rules");
    std::fs::write(&file, RULES)?;

    let proofs = eqsat_opt::prove(&file)?;
    proofs.iter().for_each(|proof| println!("{}: {}", proof.name, proof.report));
    // A division rounds toward zero, and a shift rounds down.
    assert!(proofs[0].is_proved && proofs[1].is_refuted);
    Ok(())
}

#[test]
fn runs() -> anyhow::Result<()> {
    main()
}
