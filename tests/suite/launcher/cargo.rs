//! The launcher with cargo and rustc.

use super::{BROKEN_CHECKSUM, CHECKSUM, Projects, manual};

/// The machine code of a program that cargo has built.
fn code(projects: &Projects, program: &str) -> Vec<u8> {
    projects.quietly(&format!("llvm-objcopy -O binary --only-section=.text target/release/{program} code"));
    projects.read("code")
}

#[test]
fn a_program_with_dependencies() {
    let projects = Projects::new("cargo");
    projects.build_and_run("cargo", "cargo clean --release -p adler", "target/release/checksum");
    let fresh =
        projects.shell("CARGO_TERM_QUIET=false RUSTC_WRAPPER=eqsat-wrap cargo build --release").failure(0);
    assert!(!fresh.contains("Compiling"), "{fresh}");
    projects.quietly(&format!("echo >>adler/src/lib.rs; {}", manual("cargo")));
    assert_eq!(projects.quietly("target/release/checksum"), CHECKSUM);
}

#[test]
fn without_passes_the_code_and_the_files_are_the_same() {
    let projects = Projects::new("cargo");
    let listing = "find target | grep -v rustc_info | sort; cat target/release/deps/*.d";
    projects.quietly("cargo build --release");
    let (plain_code, plain_files) = (code(&projects, "checksum"), projects.quietly(listing));
    projects.quietly(&format!(
        "rm -r target; export EQSAT_SAVE=ir EQSAT_FLAGS=\"$ROUND_TRIP\"; {}",
        manual("cargo")
    ));
    assert!(code(&projects, "checksum") == plain_code);
    assert_eq!(projects.quietly(listing), plain_files);
    for name in ["adler-", "checksum-", "itoa-"] {
        assert!(projects.list("ir").iter().any(|saved| saved.starts_with(name)), "{:?}", projects.list("ir"));
    }
}

#[test]
fn with_one_codegen_unit_the_order_of_uses_is_kept() {
    let projects = Projects::new("cargo");
    let source = r#"
        pub fn commonest(text: &str) -> Option<(String, u32)> {
            let mut counts = std::collections::BTreeMap::new();
            text.split_whitespace().for_each(|word| *counts.entry(word.to_lowercase()).or_insert(0) += 1);
            let mut counts: Vec<_> = counts.into_iter().collect();
            counts.sort_by_key(|(_, count)| *count);
            counts.pop()
        }
    "#;
    projects.write("words.rs", source);
    let [plain, launched] = ["rustc", "eqsat-wrap rustc"].map(|compiler| {
        projects.quietly(&format!(
            "rm -rf out; mkdir out; export EQSAT_FLAGS=\"$ROUND_TRIP\" EQSAT_SAVE=ir
             {compiler} -O -C codegen-units=1 --crate-type=lib --emit=dep-info,link --out-dir out words.rs \
                 --error-format=json --json=artifacts 2>&1
             ls -A out; cat out/words.d; llvm-size -A out/libwords.rlib | grep -c llvmbc
             llvm-objdump -d out/libwords.rlib | grep '^ ' | cut -f1"
        ))
    });
    assert!(plain == launched);
    // Only rustc's own text has these comments.
    assert!(projects.quietly("cat ir/words-*").contains("\n; words::commonest\n"));
}

#[test]
fn a_program_without_std_under_fat_lto() {
    let projects = Projects::new("no-std");
    projects.quietly("cargo build --release");
    let plain = code(&projects, "firmware");
    let build = |flags| {
        let variables = format!("EQSAT_SAVE=ir EQSAT_FLAGS={flags}");
        projects
            .quietly(&format!("cargo clean --release -p firmware; export {variables}; {}", manual("cargo")));
        code(&projects, "firmware")
    };
    assert!(build("\"$ROUND_TRIP\"") == plain);
    assert!(build("\"$UNSOUND\"") != plain);
    assert!(build("'--pick-by-llc --candidates 3'").len() <= plain.len());
    // The dependency has reached eqsat-opt as a part of the whole program.
    assert_eq!(projects.list("ir").len(), 1);
    assert!(projects.quietly("cat ir/firmware-*").contains("65521"));
}

#[test]
fn libraries_keep_their_bitcode_and_get_the_new_code() {
    let projects = Projects::new("cargo");
    projects.write("sum.rs", r#"fn main() { println!("{:08x}", adler::adler(b"Wikipedia")) }"#);
    projects.write(
        "arguments",
        "-O\n--crate-type=rlib\n--crate-name=adler\nadler/src/lib.rs\n-o\nlibadler.rlib\n",
    );
    projects.quietly("EQSAT_FLAGS=\"$UNSOUND\" eqsat-wrap rustc @arguments");
    assert_eq!(projects.quietly("rustc sum.rs --extern adler=libadler.rlib; ./sum"), BROKEN_CHECKSUM);
    assert_eq!(projects.quietly("rustc sum.rs -C lto=thin --extern adler=libadler.rlib; ./sum"), CHECKSUM);
}

#[test]
fn diagnostics_and_statuses_are_the_same() {
    let projects = Projects::new("cargo");
    projects.write("warns.rs", "pub fn f() { let unused = 1; }");
    projects.write("wrong.rs", "pub fn f() -> u8 { missing }");
    let json = "--error-format=json --json=artifacts --emit=dep-info,metadata,link --out-dir out";
    for call in [
        "warns.rs",
        "wrong.rs",
        "missing.rs",
        &format!("warns.rs {json}"),
        "-vV",
        "warns.rs --print file-names",
    ] {
        let [plain, launched] = ["rustc", "eqsat-wrap rustc"].map(|compiler| {
            let outcome = projects.shell(&format!(
                "rm -rf out *.rlib; mkdir out; trap 'find . | sort' EXIT; {compiler} -O --crate-type=lib {call}"
            ));
            (outcome.status, outcome.stdout, outcome.stderr)
        });
        assert_eq!(plain, launched, "with {call}");
    }
}

#[test]
fn with_older_tools_it_says_so_and_goes_on() {
    let projects = Projects::new("cargo");
    projects.write(
        "newer",
        "#!/bin/sh\nif [ \"$1\" = -vV ]; then echo 'LLVM version: 999.1.0'; else exec rustc \"$@\"; fi\n",
    );
    let call = "chmod +x newer; eqsat-wrap ./newer -O --crate-type=lib --crate-name adler adler/src/lib.rs";
    let error = projects.shell(&format!("export EQSAT_STRICT=1; {call}")).failure(1);
    assert!(error.starts_with("eqsat-wrap: error: ") && !projects.path("libadler.rlib").exists(), "{error}");
    let warning = projects.shell(call).failure(0);
    assert!(
        warning.contains("rustc's LLVM 999 is newer than") && warning.contains("install LLVM 999"),
        "{warning}"
    );
    assert!(warning.lines().count() == 1 && projects.path("libadler.rlib").exists());
}

#[test]
fn a_crate_that_cannot_be_optimized_is_built_all_the_same() {
    let projects = Projects::new("cargo");
    projects
        .write("hello.rs", r#"fn main() { println!("{:?}", std::env::args().skip(1).collect::<Vec<_>>()) }"#);
    for (flags, option, cause) in [("--no-such-flag", "", "--no-such-flag"), ("", "-C rpath", "`-C rpath`")] {
        let outcome = projects.shell(&format!(
            "EQSAT_FLAGS={flags} eqsat-wrap rustc -O {option} hello.rs; ./hello a; rm hello"
        ));
        assert!(outcome.stderr.lines().count() == 1 && outcome.stderr.contains(cause), "{outcome:?}");
        assert_eq!(outcome.success(), "[\"a\"]\n");
    }
}

#[test]
fn an_output_may_have_any_name_but_that_of_the_source() {
    let projects = Projects::new("cargo");
    let source = "fn main() { println!(\"hello\") }";
    projects.write("hello.rs", source);
    for name in ["prog.ll", "prog.d", "prog.a", "prog.rcgu.o"] {
        let build = format!("EQSAT_STRICT=1 eqsat-wrap rustc -O hello.rs -o {name}; ./{name}");
        assert_eq!(projects.quietly(&build), "hello\n");
    }
    let error = projects.shell("eqsat-wrap rustc -O hello.rs -o ./hello.rs").failure(1);
    assert!(
        error.contains("would be overwritten") && projects.read("hello.rs") == source.as_bytes(),
        "{error}"
    );

    projects.write("sum.rs", r#"fn main() { println!("{:08x}", adler::adler(b"Wikipedia")) }"#);
    let build = "EQSAT_FLAGS=\"$UNSOUND\" eqsat-wrap rustc -O --crate-type=rlib --crate-name=adler adler/src/lib.rs -o any
                 mv any libadler.rlib; rustc sum.rs --extern adler=libadler.rlib; ./sum";
    assert_eq!(projects.quietly(build), BROKEN_CHECKSUM);
}

#[test]
fn the_link_map_names_the_files_that_rustc_would() {
    let projects = Projects::new("cargo");
    projects.write("hello.rs", "fn main() { println!(\"hello\") }");
    let [plain, launched] = ["rustc", "eqsat-wrap rustc"].map(|compiler| {
        projects.quietly(&format!(
            "rm -rf out; mkdir out; export EQSAT_FLAGS=\"$ROUND_TRIP\"
             {compiler} -O hello.rs --out-dir out -C link-arg=-Wl,-Map=out/map
             ls -A out; grep -o '[^ ]*out/[^ ]*hello[^ :]*' out/map | sort -u"
        ))
    });
    assert!(plain.contains(".rcgu.o"), "{plain}");
    assert_eq!(plain, launched);
}
