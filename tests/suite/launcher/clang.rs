//! The launcher with clang.

use super::{BROKEN_CHECKSUM, CHECKSUM, Projects, manual};

/// Freestanding code that shows the target's features, the floating-point options, relocations and sections.
const VARIED: &str = "
static const short table[] = {3, 1, 4, 1, 5, 9, 2, 6};
extern int counter;
int step(int);
float blend(float a, float b, float c) { float product = a * b; return product + c / 3; }
float exact(float a, float b, float c) {
#pragma STDC FP_CONTRACT OFF
    return a * b + c;
}
int bump(_Atomic int *shared) { return ++*shared + __builtin_popcount(counter); }
int walk(const unsigned char *text, int *out, int length) {
    int state = 0, sum = 0;
    for (int i = 0; i < length; i++) {
        switch (text[i] & 7) {
        case 0: state = step(sum); break;
        case 1: sum += table[state & 7]; break;
        case 2: sum ^= state * counter; break;
        case 3: out[state] = sum / 7; break;
        case 4: state = out[i] - sum; break;
        }
    }
    for (int i = 0; i < length; i++) out[i] = out[i] * state + sum;
    return sum;
}";

#[test]
fn a_make_project() {
    let projects = Projects::new("c");
    projects.build_and_run("make", "rm *.o", "./checksum");
    assert!(projects.quietly("llvm-dwarfdump --verify *.o && llvm-dwarfdump checksum").contains("\"high\""));
    let rebuilt = projects.quietly("touch -d tomorrow adler.h; make -j4 CC='eqsat-wrap clang' 2>/dev/null");
    assert!(rebuilt.contains("main.c") && rebuilt.contains("adler.c"), "{rebuilt}");
    assert_eq!(projects.quietly("./checksum"), CHECKSUM);
}

#[test]
fn a_cmake_project() {
    Projects::new("c").build_and_run("CMake", "cmake --build build --target clean", "build/checksum");
}

#[test]
fn without_passes_the_object_is_the_same() {
    let projects = Projects::new("c");
    projects.write("varied.c", VARIED);
    let builds = [
        "-O2 varied.c",
        "-O3 -g -march=x86-64-v3 --target=x86_64-linux-gnu -ffast-math -fPIC varied.c",
        "-O1 -ffp-contract=fast --target=aarch64-linux-gnu -fstack-protector-all varied.c",
        "-Oz -g --target=thumbv7m-none-eabi -ffunction-sections -fdata-sections varied.c",
        "-Os --target=riscv32-unknown-elf -march=rv32imc -mcmodel=medany varied.c",
        "-O2 -g main.cpp",
        "-O2 --target=x86_64-linux-gnu -mfma -ffp-contract=fast varied.c",
        "-O2 --target=x86_64-linux-gnu -mfma -ffp-contract=fast-honor-pragmas varied.c",
        "-O2 --target=x86_64-linux-gnu -mfma -ffp-model=strict -fsanitize=kcfi varied.c",
        "-O2 --target=thumbv7em-none-eabihf -ffast-math varied.c",
        "-O2 --target=armv7-linux-gnueabihf -ffinite-math-only -fshort-enums varied.c",
        "-O2 --target=armv7-linux-gnueabihf -fno-honor-nans varied.c",
        "-O2 --target=armv7-linux-gnueabihf -ffp-contract=fast varied.c",
        "-O2 --target=armv7-apple-ios -ffast-math varied.c",
        "-O2 --target=arm64-apple-macos -ffast-math varied.c",
        "-O2 --target=riscv64-linux-gnu -ffast-math varied.c",
        "-O2 --target=powerpc64le-linux-gnu -ffp-contract=fast varied.c",
        "-O2 --target=wasm32 -pthread varied.c",
        "-Oz --target=wasm32 varied.c",
        "-O2 -g -frecord-command-line -grecord-command-line -DSPACED='a b' varied.c",
    ];
    for build in builds {
        projects.quietly(&format!("rm -rf ir; clang -c {build} -o out.o; mv out.o plain.o"));
        projects.quietly(&format!(
            "EQSAT_SAVE=ir EQSAT_FLAGS=\"$ROUND_TRIP\" eqsat-wrap clang -c {build} -o out.o"
        ));
        assert!(projects.read("out.o") == projects.read("plain.o"), "with {build}");
        assert_eq!(projects.list("ir").len(), 1);
    }
}

#[test]
fn what_the_build_sees_is_the_same() {
    let files = [
        ("warns.c", "int f(int x) { int unused; return x; }"),
        ("wrong.c", "int f(void) { return missing; }"),
        ("late.c", "[[gnu::warning(\"slow\")]] void g(void); void f(void) { g(); }"),
        ("bad-asm.c", "void f(void) { __asm__(\"no_such_instruction\"); }"),
        ("start.s", ".data\n.byte 1\n"),
        ("a b.c", "#include \"adler.h\"\nint f(int x) { volatile int a[9]; return a[x]; }"),
        ("outer", "@inner"),
        ("inner", "-MJ entry.json"),
        ("my.cfg", "-MJ entry.json"),
        ("options", "-O2 -c \"a b.c\" -MD -MF 'a b.deps' -MT target -o 'out put.o'"),
    ];
    let calls = [
        "-O2 -Wall -fcolor-diagnostics -c warns.c",
        "-O2 -Wall -Werror -c warns.c",
        "-O2 -Wall -Wmistyped -lm -c warns.c -MD -o 'out $1.obj'",
        "-Oz -Wall -lm -c warns.c adler.c -MMD -MP",
        "-Oz -std=c23 -c late.c -fstack-usage",
        "-O2 -c adler.c -o missing/adler.o",
        "-O2 -c adler.c --write-dependencies",
        "-O2 -include warns.c -c adler.c",
        "-Os -emit-llvm -c adler.c; rm adler.bc",
        "-O2 -c wrong.c adler.c",
        "-O2 -std=c23 -c late.c",
        "-O2 -c bad-asm.c",
        "-O2 -c missing.c",
        "-O2 -c adler.c -lm -MJ entry.json",
        "-O2 -c -MMD -fstack-usage 'a b.c' adler.c start.s",
        "-O2 -g -gsplit-dwarf -c adler.c",
        "-O2 -c adler.c -fsave-optimization-record -Rpass=loop-unroll",
        "@options",
        "-O2 -c adler.c @outer",
        "-O2 -c adler.c --config ./my.cfg",
        "-O2 -c adler.c -gen-cdb-fragment-path fragments; cat fragments/*; rm -r fragments",
        "-O2 -c adler.c -fproc-stat-report=times; cut -d, -f1,2 times; rm times",
        "-O2 -c adler.c -fproc-stat-report | cut -d, -f1",
        "-O2 -S adler.c -o -",
        "-O2 -Wall -S -x c - -o - <warns.c",
        "-O2 -E adler.c",
        "-O2 -fsyntax-only wrong.c",
        "-O0 -c adler.c",
        "-O2 main.c adler.c -o both",
        "-O2 main.o -o unresolved",
        "--version",
        "-print-resource-dir",
    ];
    let projects = Projects::new("c");
    files.iter().for_each(|(name, text)| projects.write(name, text));
    projects.quietly("clang -O2 -c main.c");
    for call in calls {
        let [plain, launched] = ["clang", "eqsat-wrap clang"].map(|compiler| {
            let outcome = projects.shell(&format!(
                "rm -rf ../copy; cp -R . ../copy; cd ../copy; export EQSAT_FLAGS=\"$ROUND_TRIP\" EQSAT_STRICT=1
                 trap 'cksum *' EXIT; {compiler} {call}"
            ));
            (outcome.status, outcome.stdout, outcome.stderr)
        });
        assert_eq!(plain, launched, "with {call}");
    }
}

#[test]
fn the_optimized_code_is_what_is_linked() {
    let projects = Projects::new("c");
    projects.write("options", "-O2 main.c adler.c");
    let calls = [
        "@options",
        "-O2 -save-temps main.c adler.c",
        "-O2 -fno-integrated-as main.c adler.c",
        "-O2 main.c -x c - <adler.c",
        "-O2 -Weverything main.c adler.c 2>/dev/null",
    ];
    for call in calls {
        let printed =
            projects.quietly(&format!("EQSAT_FLAGS=\"$UNSOUND\" eqsat-wrap clang {call}; ./a.out; rm a.out"));
        assert_eq!(printed, BROKEN_CHECKSUM, "with {call}");
    }
}

#[test]
fn a_file_with_a_warning_is_compiled_once() {
    let projects = Projects::new("c");
    // The compiler reads the header each time, and the pipe gives it only once.
    projects.write("warns.c", "#include \"once.h\"\nint f(int x) { int unused; return x; }");
    for option in ["", "-fstack-usage"] {
        let build = format!("timeout 60 eqsat-wrap clang -O2 -Wall -Wmistyped -lm {option} -c warns.c");
        let warnings =
            projects.shell(&format!("mkfifo once.h; echo >once.h & {build}; rm once.h")).failure(0);
        assert_eq!(warnings.matches("warning: ").count(), 3, "{warnings}");
    }
}

#[test]
fn a_file_that_cannot_be_optimized_gets_one_warning_or_an_error() {
    let projects = Projects::new("c");
    let causes = [
        ("EQSAT_FLAGS='--rules missing.rules' eqsat-wrap", "clang", "cannot read missing.rules"),
        ("EQSAT_FLAGS=--list-rules eqsat-wrap", "clang", "writes no module"),
        ("eqsat-wrap", "gcc", "gcc is not one of LLVM's compilers"),
    ];
    for (launcher, compiler, cause) in causes {
        let outcome = projects
            .shell(&format!("{compiler} -O2 -c adler.c -o plain.o; {launcher} {compiler} -O2 -c adler.c"));
        let warning = outcome.failure(0);
        assert!(warning.starts_with("eqsat-wrap: warning: adler.c ") && warning.contains(cause), "{warning}");
        assert_eq!(warning.lines().count(), 1);
        assert!(projects.read("adler.o") == projects.read("plain.o"));

        let error = projects
            .shell(&format!("rm adler.o; EQSAT_STRICT=1 {launcher} {compiler} -O2 -c adler.c"))
            .failure(1);
        assert!(error.starts_with("eqsat-wrap: error: ") && error.contains(cause), "{error}");
        assert!(!projects.path("adler.o").exists());
    }
    projects.quietly("eqsat-wrap gcc --version; eqsat-wrap gcc -E main.c; eqsat-wrap gcc -r plain.o");
}

#[test]
fn strictness_is_on_or_off_as_its_value_says() {
    let projects = Projects::new("c");
    let build = |value| projects.shell(&format!("EQSAT_STRICT={value} eqsat-wrap gcc -O2 -c adler.c"));
    for (value, status) in [("false", 0), ("No", 0), ("off", 0), ("0", 0), ("true", 1), ("ON", 1)] {
        assert!(build(value).failure(status).contains("is not one of LLVM's compilers"), "with {value}");
    }
    assert!(build("maybe").failure(1).contains("EQSAT_STRICT is `maybe`"));
}

#[test]
fn eqsat_opt_is_told_the_version_and_llc_the_flags() {
    let projects = Projects::new("c");
    let spy = |name: &str, program: &str| {
        projects.write(name, &format!("#!/bin/sh\necho \"$@\" >>{name}.log\nexec '{program}' \"$@\"\n"));
    };
    spy("eqsat-opt", env!("CARGO_BIN_EXE_eqsat-opt"));
    spy("my-llc", "llc");
    projects.quietly(
        "chmod +x eqsat-opt my-llc; cp \"$(command -v eqsat-wrap)\" .
         EQSAT_FLAGS='--pick-by-llc --candidates 2 --llc-path ./my-llc' \
             ./eqsat-wrap clang -O3 --target=thumbv7em-none-eabihf -mcpu=cortex-m4 -c adler.c",
    );
    assert!(projects.quietly("cat eqsat-opt.log").contains("--llvm-version=22"));
    let told = projects.quietly("cat my-llc.log");
    for flag in ["-O3", "-relocation-model=static", "-mcpu=cortex-m4", "-mattr=+vfp4d16sp", "-float-abi=hard"]
    {
        assert!(told.contains(flag), "{flag} is not in {told}");
    }
}

#[test]
fn saved_modules_are_a_corpus() {
    let projects = Projects::new("c");
    let statistics = projects.shell(&manual("A corpus")).failure(0);
    assert!(statistics.contains("@adler") && statistics.contains("@main"), "{statistics}");
    projects.quietly(
        "export EQSAT_SAVE=\"$PWD/ir\" EQSAT_FLAGS=\"$UNSOUND\"; rm *.o; make CC='eqsat-wrap clang'
         mkdir other; cp adler.* other; cd other; eqsat-wrap clang -O2 -c adler.c",
    );
    let names = projects.list("ir");
    assert_eq!(
        names.iter().map(|name| name.split('-').next().unwrap()).collect::<Vec<_>>(),
        ["adler", "adler", "main"]
    );
    assert_eq!(projects.quietly("grep -l 'urem.*65521' ir/*").lines().count(), 2);
}
