//! The launcher with ccache, in each order.

use super::{BROKEN_CHECKSUM, CHECKSUM, Projects, manual};

fn hits(projects: &Projects) -> u32 {
    let statistics = projects.quietly("ccache --print-stats");
    let counts = statistics.lines().filter_map(|line| line.split_once("_cache_hit\t"));
    counts.map(|(_, count)| count.parse::<u32>().unwrap()).sum()
}

#[test]
fn the_recipe_caches_objects_for_each_setting() {
    let projects = Projects::new("c");
    let build = |flags: &str| {
        let make = manual("ccache");
        projects.quietly(&format!("rm -f *.o; export EQSAT_FLAGS={flags}; {{ {make} }} >log; ./checksum"))
    };
    // ccache does not trust a file that has only just been written.
    projects.quietly("touch -d yesterday *; make CC='ccache clang'");
    for run in 0..2 {
        assert_eq!(build("\"$UNSOUND\""), BROKEN_CHECKSUM);
        assert_eq!(build(""), CHECKSUM);
        assert_eq!(hits(&projects), 4 * run);
    }
    projects.write("../unsound.rules", "format 2\nrule harmless: (sub x x) => 0\n");
    assert_eq!(build("\"$UNSOUND\""), CHECKSUM);
    build("'' EQSAT_SAVE=ir");
    assert_eq!(projects.list("ir").len(), 2);
}

#[test]
fn a_changed_source_gets_a_new_object() {
    let projects = Projects::new("c");
    projects.quietly("mkdir links; ln -s \"$(command -v ccache)\" links/clang");
    for compiler in ["ccache clang", "env ccache clang", "links/clang"] {
        for number in [1, 2, 1] {
            projects.write("a.c", &format!("int f(void) {{ return {number}; }}"));
            projects.quietly(&format!(
                "eqsat-wrap {compiler} -O2 -c a.c; clang -O2 -c a.c -o plain.o; cmp a.o plain.o"
            ));
        }
        let build = format!("EQSAT_FLAGS=\"$UNSOUND\" eqsat-wrap {compiler} -O2 -c adler.c");
        assert_eq!(projects.quietly(&format!("{build}; clang main.c adler.o; ./a.out")), BROKEN_CHECKSUM);
    }
}

#[test]
fn what_ccache_does_not_cache_is_optimized_too() {
    let projects = Projects::new("c");
    for build in [
        "eqsat-wrap ccache clang -O2 main.c adler.c",
        "CCACHE_DISABLE=1 eqsat-wrap ccache clang -O2 -c adler.c; clang main.c adler.o",
    ] {
        let commands = format!("export EQSAT_FLAGS=\"$UNSOUND\"; {build}; ./a.out; rm a.out");
        assert_eq!(projects.quietly(&commands), BROKEN_CHECKSUM, "with {build}");
    }
}

#[test]
fn behind_ccache_no_object_is_cached() {
    let projects = Projects::new("c");
    let error = projects.shell("CCACHE_PREFIX=eqsat-wrap ccache clang -O2 -c adler.c").failure(1);
    assert!(error.contains("put eqsat-wrap first") && !projects.path("adler.o").exists(), "{error}");
    // Here it is the preprocessor that the launcher refuses, and ccache then steps aside.
    for (flags, checksum) in [("", CHECKSUM), ("\"$UNSOUND\"", BROKEN_CHECKSUM), ("", CHECKSUM)] {
        let build = format!("EQSAT_FLAGS={flags} ccache eqsat-wrap clang -O2 -c adler.c");
        assert_eq!(projects.quietly(&format!("{build}; clang main.c adler.o; ./a.out")), checksum);
    }
}

#[test]
fn another_cache_is_left_out() {
    let projects = Projects::new("c");
    projects.write("sccache", "#!/bin/sh\nexit 1\n");
    let build =
        "chmod +x sccache; EQSAT_FLAGS=\"$UNSOUND\" eqsat-wrap ./sccache clang -O2 main.c adler.c; ./a.out";
    assert_eq!(projects.quietly(build), BROKEN_CHECKSUM);
}
