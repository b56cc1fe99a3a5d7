//! What a build gains and keeps: no larger object, the cache, and the summary.

use super::{BROKEN_CHECKSUM, CHECKSUM, Projects, manual};

#[test]
fn a_build_for_size_takes_no_larger_object() {
    let projects = Projects::new("c");
    projects.write(
        "square.c",
        "[[gnu::noinline]] long square(long x) { return x * x; }
         int main(int count, char **_) { return square(count + 2) != 9; }",
    );
    projects.write(
        "square.rs",
        "#[inline(never)] fn square(x: usize) -> usize { x.wrapping_mul(x) }
         fn main() { std::process::exit((square(std::hint::black_box(3)) != 9).into()) }",
    );
    let builds = [
        "clang -O$LEVEL -c square.c; clang square.o",
        "clang -O$LEVEL -S square.c; clang square.s",
        "clang -O$LEVEL -flto -fuse-ld=lld square.c",
        "clang -O$LEVEL -flto=thin -fuse-ld=lld square.c",
        "rustc -Copt-level=$LEVEL square.rs -o a.out",
    ];
    for build in builds {
        // The rule is wrong, so the program fails if it has the larger code.
        for (level, status) in [("2", 1), ("z", 0)] {
            let flags = "EQSAT_FLAGS='--cost size --no-rule-check --rules ../larger.rules'";
            let commands =
                format!("export {flags} LEVEL={level}; eqsat-wrap --summary eqsat-wrap {build}; ./a.out");
            let summary = projects.shell(&commands).failure(status);
            assert_eq!(summary.contains("(it came out larger)"), level == "z", "{build}: {summary}");
        }
    }
}

#[test]
fn a_rebuild_runs_the_optimizer_only_for_what_has_changed() {
    let projects = Projects::new("c");
    projects.write(
        "eqsat-opt",
        &format!("#!/bin/sh\necho >>runs\nexec '{}' \"$@\"\n", env!("CARGO_BIN_EXE_eqsat-opt")),
    );
    projects.quietly("chmod +x eqsat-opt; cp \"$(command -v eqsat-wrap)\" .");
    let build = |before: &str| {
        let printed = projects.quietly(&format!(
            "export EQSAT_FLAGS=\"$UNSOUND\"; {before}; : >runs; rm -f *.o; make -s -j2 CC='./eqsat-wrap clang'; ./checksum"
        ));
        (printed, projects.read("runs").len())
    };
    let broken = |runs| (BROKEN_CHECKSUM.to_owned(), runs);
    assert_eq!(build(":"), broken(2));
    assert_eq!(build(":"), broken(0));
    assert_eq!(build("echo 'int more;' >>main.c"), broken(1));
    assert_eq!(build("touch -d yesterday eqsat-opt"), broken(2));
    assert_eq!(build("truncate -s 100 ../cache/eqsat-opt/*"), broken(2));
    assert_eq!(build("export EQSAT_CACHE_SIZE=0"), broken(2));
    assert_eq!(build("echo 'rule harmless: (sub x x) => 0' >../unsound.rules"), (CHECKSUM.into(), 2));
    assert_eq!(build("rm -r ../cache"), (CHECKSUM.into(), 2));
    assert!(
        projects
            .shell("EQSAT_CACHE_SIZE=much eqsat-wrap clang -c main.c")
            .failure(1)
            .contains("such as 0, 500M")
    );
    projects.write("hello.rs", "fn main() { println!(\"hello\") }");
    for build in ["clang -O2 -flto -fuse-ld=lld main.c adler.c", "rustc -O hello.rs"] {
        let [first, second] =
            [(); 2].map(|()| projects.quietly(&format!(": >runs; ./eqsat-wrap {build}; cat runs")));
        assert!(!first.is_empty() && second.is_empty(), "with {build}");
    }
    // No answer from the cache may stand in for a run that writes a report.
    let report = "EQSAT_FLAGS='--stats-json report' eqsat-wrap clang -O2 -c adler.c; rm report";
    projects.quietly(&format!("{report}; {report}"));
}

#[test]
fn picking_again_searches_only_the_function_that_has_changed() {
    let projects = Projects::new("c");
    projects.write("my-llc", "#!/bin/sh\ntee -a compiled | llc \"$@\"\n");
    let build = |first_function: &str| {
        let second = "void g(const char *); void last(int *p, int n) { while (n--) p[n] = p[n] * 31 + n; g(\"last\"); }";
        projects.write(
            "two.c",
            &format!("void g(const char *);\n{first_function}\n#include \"adler.c\"\n{second}"),
        );
        projects.quietly(
            "chmod +x my-llc; : >compiled; export EQSAT_FLAGS='--pick-by-llc --effort 20 --llc-path ./my-llc'
             eqsat-wrap clang -Oz -g --target=thumbv7m-none-eabi -c two.c",
        );
        let compiled = String::from_utf8(projects.read("compiled")).unwrap();
        (
            projects.read("two.o"),
            compiled.matches("call void @g(").count(),
            compiled.matches(" = urem ").count(),
        )
    };
    let (_, _, remainders) = build("int first(int x) { return x; }");
    // This one renumbers the strings, the attributes and the metadata of the others.
    let edited = "[[gnu::cold]] int first(int x) { g(\"first\"); return x * x + 1; }";
    let (object, calls, few_remainders) = build(edited);
    // Each of at most four whole objects has the two of `adler`.
    assert!(calls > 0 && few_remainders <= 8 && remainders > 16, "{remainders} and then {few_remainders}");
    projects.quietly("rm -r ../cache");
    assert!(build(edited).0 == object);
}

#[test]
fn the_summary_has_the_bytes_and_what_was_left_alone() {
    let projects = Projects::new("c");
    let bytes = || {
        let sizes = projects.quietly("llvm-size --totals main.o adler.o | tail -1");
        sizes.split_whitespace().take(2).map(|number| number.parse::<u64>().unwrap()).sum::<u64>()
    };
    projects.quietly("make CC=clang");
    let before = bytes();
    let summary = projects
        .shell(&format!("rm *.o; export EQSAT_FLAGS=\"$UNSOUND\"; {}", manual("What a build has gained")));
    let summary = summary.failure(0);
    assert!(summary.starts_with(&format!("eqsat-wrap: {before} -> {} bytes (-", bytes())), "{summary}");
    assert!(summary.ends_with("%) in 2 modules\n") && summary.lines().count() == 1, "{summary}");

    let build =
        "eqsat-wrap gcc -O2 -c main.c adler.c 2>/dev/null; eqsat-wrap clang -O2 -flto -c adler.c; exit 7";
    let summary = projects.shell(&format!("eqsat-wrap --summary sh -c '{build}'")).failure(7);
    let wanted = "eqsat-wrap: nothing was optimized; left alone: main.c (gcc is not one of LLVM's compilers; eqsat-wrap \
        works with clang and rustc); left alone: adler.c (it has -flto, and no link with LTO went through eqsat-wrap)\n";
    assert_eq!(summary, wanted);
}

#[test]
fn the_message_of_an_llc_that_fails_is_passed_on() {
    let projects = Projects::new("c");
    let flags = "--pick-by-llc --llc-arg=-mattr=+mistyped --llc-arg=-stop-after=nothing";
    let warning =
        projects.shell(&format!("EQSAT_FLAGS='{flags}' eqsat-wrap clang -Oz -c adler.c")).failure(0);
    assert!(
        warning.lines().count() == 1 && warning.contains("\"nothing\" pass is not registered"),
        "{warning}"
    );
}
