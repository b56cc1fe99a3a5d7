//! Users' rules about memory: those of format 1, and those that cannot be applied.

use std::fs;

use crate::support::{Outcome, optimize, run, tool};

/// Forwarding as format 1 writes it. `null` and `C` are variables there.
const FORMAT_1: &str = "format 1
memory rule start: (read null) => (relocated null) if into_copy(null)
memory rule source: (relocated (copy C)) => (bitcast C)
memory rule other-space: (relocated (copy s)) => (addrspacecast s) if castable(s)
memory rule stop: (relocated p) => p if apart(p)
memory rule past-{op} for op in gep, bitcast: (relocated (op p)) => (op (relocated p)) if into_copy(p)
memory rule past-cast: (relocated (addrspacecast p)) => (relocated p) if into_copy(p)
memory rule past-select: (relocated (select c p q)) => (select c (relocated p) (relocated q))
memory rule past-phi: (relocated (phi p)) => (phi (relocated p))
";

fn with_rules(rules: &str, arguments: &[&str], ir: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my.rules");
    fs::write(&path, rules).unwrap();
    run(tool().arg("--rules").arg(path).args(arguments), ir)
}

#[test]
fn memory_rules_of_format_1_forward_as_the_built_in_ones_do() {
    for (case, target) in [
        ("alloca-through-phis", &["--mtriple", "x86_64"][..]),
        ("typed-copy", &[]),
        ("copies-in-other-memory", &["--mtriple", "amdgcn-amd-amdhsa"]),
    ] {
        let ir = fs::read_to_string(format!("tests/cases/{case}.ll")).unwrap();
        let usual = [&["--cost", "size"], target].concat();
        let without = [&usual[..], &["--disable", "forward-*"]].concat();
        let wanted = optimize(&ir, &usual);
        assert_ne!(optimize(&ir, &without), wanted, "{case} needs no forwarding");
        assert_eq!(with_rules(FORMAT_1, &without, &ir).success(), wanted, "{case}");
    }
}

#[test]
fn a_cast_above_a_relocated_address_is_translated() {
    let rule = "memory rule r: (relocated (addrspacecast p)) => (addrspacecast (relocated p))";
    assert!(with_rules(rule, &["--no-default-rules", "--list-rules"], "").success().starts_with("r\t"));
}

#[test]
fn a_wrong_forwarding_rule_is_refused() {
    for rule in [
        "rule r: (relocated (gep p)) => (relocated p)",
        "memory rule r: (relocated (select c p q)) => (select c (relocated q) (relocated p))",
    ] {
        assert!(with_rules(rule, &[], "").failure(1).contains("`r` is wrong"), "{rule}");
    }
}

#[test]
fn a_rule_that_can_never_fire_is_refused() {
    for (rule, cause) in [
        ("memory rule r: (select c p p) => p", "does not start with `read`"),
        ("memory rule r: (relocated p) => (gep p)", "no `gep` left"),
        ("memory rule r: (relocated (select c (phi p) p)) => p", "nowhere else"),
        ("rule r: (store v:scalar(8) p m) => (store v p (store v p m))", "the whole replacement"),
        (
            "rule r: (load:scalar(8) p (store v:scalar(8) q m)) => (load p m) if distinct_objects(p, q)",
            "has to read the memory",
        ),
    ] {
        let message = with_rules(rule, &[], "").failure(1);
        assert!(message.contains("`r` can never fire") && message.contains(cause), "{message}");
        let unchecked = with_rules(rule, &["--no-rule-check"], "");
        assert!(unchecked.status == Some(0) && unchecked.stderr.contains(cause), "{rule}");
    }
}
