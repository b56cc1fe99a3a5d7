//! The launcher at a link with LTO.

use super::{BROKEN_CHECKSUM, CHECKSUM, Projects};

const QEMU: &str = "timeout 60 qemu-system-arm -M mps2-an386 -display none -monitor none -serial none -nic none \
    -chardev file,id=out,path=printed -semihosting-config enable=on,chardev=out -kernel firmware.elf 2>/dev/null; cat printed";

#[test]
fn the_recipes_for_make_and_cmake() {
    let projects = Projects::new("c");
    projects.build_and_run("LTO with make", "rm *.o", "./checksum");
    projects.build_and_run("LTO with CMake", "rm build/checksum", "build/checksum");
}

#[test]
fn firmware_runs_and_its_reports_name_its_own_files() {
    for lto in ["", "-flto", "-flto=thin"] {
        let projects = Projects::new("firmware");
        let build = |compiler: &str, flags: &str| {
            projects
                .quietly(&format!("rm -f *.o *.a; EQSAT_FLAGS={flags} make -s CC='{compiler}' LTO={lto}"));
            ["firmware.elf", "firmware.map", "firmware.d"].map(|name| projects.read(name))
        };
        let plain = build("clang", "");
        assert!(build("eqsat-wrap clang", "'--passes none'") == plain, "with {lto}");
        assert!(build("eqsat-wrap clang", "\"$ROUND_TRIP\"") == plain, "with {lto}");
        assert_eq!(projects.quietly(QEMU), CHECKSUM);

        build("eqsat-wrap clang", "\"$UNSOUND\" EQSAT_SAVE=ir");
        assert_eq!(projects.quietly(QEMU), BROKEN_CHECKSUM, "with {lto}");
        assert_eq!(projects.list("ir").len(), if lto == "-flto" { 1 } else { 2 });
        let symbols =
            projects.quietly("llvm-dwarfdump --verify --quiet firmware.elf; llvm-objdump -t firmware.elf");
        assert!(symbols.contains(".host\t00000000 call_host") && !symbols.contains("unused"), "{symbols}");
        assert!(projects.quietly("llvm-dwarfdump firmware.elf").contains("\"high\""));
    }
}

#[test]
fn without_passes_the_link_is_the_linkers_own() {
    let projects = Projects::new("c");
    projects.write(
        "extra.c",
        "int printf(const char *, ...); [[gnu::constructor]] void hello(void) { printf(\"hi\"); }",
    );
    projects.write("options", "main.o 'lib [1].a'");
    projects.quietly(
        "clang -O2 -g -fPIC -flto -c main.c adler.c extra.c; clang -O2 -flto=thin -c main.cpp -o thin.o
         clang -O2 -flto=thin -c adler.c -o thin-adler.o; clang -O2 -flto -ffat-lto-objects -c adler.c -o fat.o
         llvm-ar rc 'lib [1].a' adler.o extra.o; llvm-ar rcT libthin.a adler.o",
    );
    let links = [
        "clang -fuse-ld=lld -Wl,@options -flto -O1 -Wl,--print-map,--cref,-z,nonsense",
        "clang -fuse-ld=lld main.o -Wl,--whole-archive 'lib [1].a' -Wl,--no-whole-archive -no-pie -Wl,--wrap=puts",
        "clang -fuse-ld=lld -flto -O3 main.o -L. -lthin -mfpu=none -Wl,--icf=safe",
        "clang -fuse-ld=lld -flto -ffat-lto-objects main.o fat.o",
        "clang++ -fuse-ld=lld -flto=thin -O2 thin.o thin-adler.o -Wl,--print-map",
        "ld.lld -shared adler.o extra.o",
    ];
    for link in links {
        let [plain, launched] = ["", "eqsat-wrap"].map(|launcher| {
            let outcome = projects.shell(&format!(
                "export EQSAT_STRICT=1 EQSAT_FLAGS=\"$ROUND_TRIP\" EQSAT_SAVE=../ir; {launcher} {link} -o out; cksum *; rm out"
            ));
            (outcome.status, outcome.stdout, outcome.stderr)
        });
        assert_eq!((plain.0, &plain), (Some(0), &launched), "with {link}");
        projects.quietly("ls ../ir/*.ll; rm -r ../ir");
    }
}

#[test]
fn a_link_that_cannot_be_optimized_is_the_linkers_own() {
    let projects = Projects::new("c");
    projects.quietly("clang -O2 -flto -c main.c adler.c");
    let causes = [
        ("", "-fuse-ld=bfd", "link with -fuse-ld=lld"),
        ("", "-fuse-ld=lld -Wl,--lto-partitions=2", "does not work with `--lto-partitions=2`"),
        ("--no-such-flag", "-fuse-ld=lld", "--no-such-flag"),
    ];
    for (flags, linker, cause) in causes {
        let link = format!("clang -O2 -flto {linker} main.o adler.o");
        let launched = format!("export EQSAT_FLAGS={flags}; eqsat-wrap {link}");
        let warning =
            projects.shell(&format!("{link}; mv a.out plain; {launched}; cmp a.out plain")).failure(0);
        assert!(warning.lines().count() == 1 && warning.contains(cause), "{warning}");
        let error = projects.shell(&format!("export EQSAT_STRICT=1; {launched}")).failure(1);
        assert!(error.contains(cause) && !projects.path("a.out").exists(), "{error}");
    }
    let [plain, launched] = ["", "eqsat-wrap"]
        .map(|launcher| projects.shell(&format!("{launcher} clang -flto -fuse-ld=lld main.o")).failure(1));
    assert_eq!(plain, launched);
}
