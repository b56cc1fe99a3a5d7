//! The launcher for wasm32, whose programs run under Node.

use super::{CHECKSUM, Projects, manual};

/// Where scripts/install-tools puts a Rust with the target, if it does not add that to the usual one.
const RUST_FOR_WASM: &str = "export PATH=\"$HOME/.local/share/eqsat-opt-tests/rust/bin:$PATH\"";

/// Flags that break the checksum, and what they make of it.
const UNSOUND: &str = "'--no-rule-check --rules unsound.rules'";
const BROKEN_CHECKSUM: &str = "00000398\n";

#[test]
fn with_clang() {
    let projects = Projects::new("wasm");
    projects.quietly("cp ../c/adler.* .");
    let recipe = format!("{} node run.js checksum.wasm", manual("wasm with clang"));
    assert_eq!(projects.quietly(&recipe), CHECKSUM);
    assert_eq!(projects.quietly(&format!("export EQSAT_FLAGS={UNSOUND}; {recipe}")), BROKEN_CHECKSUM);
    for lto in ["", "-flto", "-flto=thin"] {
        let build = |compiler: &str, flags: &str| {
            projects.quietly(&format!(
                "export EQSAT_STRICT=1 EQSAT_FLAGS={flags}; CC='{compiler} --target=wasm32 -Oz -g {lto}'
                 $CC -c checksum.c adler.c; rm -f libadler.a; llvm-ar rc libadler.a adler.o
                 $CC -nostdlib -Wl,--no-entry checksum.o -L. -ladler -o out.wasm"
            ));
            projects.read("out.wasm")
        };
        assert!(build("clang", "") == build("eqsat-wrap clang", "\"$ROUND_TRIP\""), "with {lto}");
        build("eqsat-wrap clang", &format!("{UNSOUND}' --pick-by-llc --candidates 3'"));
        assert_eq!(projects.quietly("node run.js out.wasm"), BROKEN_CHECKSUM, "with {lto}");
    }
}

#[test]
fn with_cargo() {
    let projects = Projects::new("wasm");
    let program = "target/wasm32-unknown-unknown/release/checksum.wasm";
    let build = |variables: &str| {
        let commands = manual("wasm with cargo");
        projects
            .quietly(&format!("rm -rf target; {RUST_FOR_WASM} {variables}; {commands} node run.js {program}"))
    };
    assert_eq!(build("EQSAT_FLAGS='--passes none'"), CHECKSUM);
    let plain = projects.read(program);
    assert_eq!(build("EQSAT_FLAGS=\"$ROUND_TRIP\""), CHECKSUM);
    assert!(projects.read(program) == plain);
    assert_eq!(build(&format!("EQSAT_FLAGS={UNSOUND}")), BROKEN_CHECKSUM);
    assert_eq!(build(&format!("EQSAT_FLAGS={UNSOUND} CARGO_PROFILE_RELEASE_LTO=fat")), BROKEN_CHECKSUM);
}
