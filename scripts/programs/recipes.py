"""The public programs of the corpus, and how each is built through eqsat-wrap and checked."""

import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


@dataclass(frozen=True)
class Program:
    """Each command is for `sh`, in a fresh copy of the sources. It finds `$LAUNCHER`, `$CLANG`, `$OPTIMIZE` and `$HERE` set."""

    sources: str
    build: str
    # What the build makes, as a glob.
    executable: str
    # The program's own check. It runs the executable as `$RUN`, which may put a profiler before it.
    check: str = "$RUN"
    is_c: bool = True
    # What comes before the build.
    configure: str = ":"


def crate(name, tests, executable):
    build = f"RUSTC_WRAPPER=$LAUNCHER cargo test --locked --release --no-run --target-dir target {tests}"
    # Without a workspace of its own, cargo would look for one in the folders above.
    build = f"printf '\\n[workspace]\\n' >>Cargo.toml && {build}"
    return Program(name, build, f"target/release/deps/{executable}-*", "$RUN --test-threads 1", is_c=False)


PROGRAMS = {
    "bzip2": Program(
        "bzip2-sys/bzip2-1.0.8",
        'make -j"$JOBS" CC="$LAUNCHER $CLANG" CFLAGS="$OPTIMIZE" bzip2',
        "bzip2",
        # These are the steps of its `make test`.
        "for n in 1 2 3; do $RUN -$n <sample$n.ref >packed; cmp packed sample$n.bz2;"
        " $RUN -d <sample$n.bz2 >unpacked; cmp unpacked sample$n.ref; done",
    ),
    "lua": Program(
        "lua-src/lua-5.4.7",
        '$LAUNCHER $CLANG $OPTIMIZE -I. *.c "$HERE/lua-check.c" -lm -o lua-check',
        "lua-check",
    ),
    "lz4": Program(
        "lz4-sys/liblz4",
        'make -j"$JOBS" -C tests CC="$LAUNCHER $CLANG" CFLAGS="$OPTIMIZE" DEBUGLEVEL=0 fuzzer',
        "tests/fuzzer",
        "$RUN -s1 -i20",
    ),
    "sqlite": Program(
        "libsqlite3-sys/sqlite3",
        '$LAUNCHER $CLANG $OPTIMIZE -I. sqlite3.c "$HERE/sqlite-check.c" -lm -o sqlite-check',
        "sqlite-check",
    ),
    "zlib": Program(
        "libz-sys/src/zlib",
        'make -j"$JOBS" CC="$LAUNCHER $CLANG" example',
        "example",
        configure='CC="$CLANG" CFLAGS="$OPTIMIZE" sh configure --static',
    ),
    "miniz_oxide": crate("miniz_oxide", "--lib", "miniz_oxide"),
    "semver": crate("semver", "--test test_version_req", "test_version_req"),
}


def parse_arguments(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="PROGRAM", help=f"of {', '.join(PROGRAMS)} [default: all]")
    parser.add_argument("--folder", type=Path, default=ROOT / "corpus", help="where to work [default: corpus]")
    parser.add_argument("--tools", type=Path, help="the folder of eqsat-opt and eqsat-wrap [default: build them]")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in PROGRAMS:
            parser.error(f"there is no program `{name}`; choose from {', '.join(PROGRAMS)}")
    return arguments.names or list(PROGRAMS), Workshop(arguments.folder.resolve(), arguments.tools)


def llvm(name):
    """One of LLVM 22's programs."""
    return shutil.which(f"{name}-22") or sys.exit(f"{name}-22 is missing; scripts/install-tools installs it")


def run(command, **options):
    """Returns what the command prints. If it fails, that is shown and the script ends."""
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options
    )
    printed = done.stdout.decode(errors="replace")
    if done.returncode != 0:
        sys.exit(f"{printed}\nThis failed with status {done.returncode}: {' '.join(map(str, command))}")
    return printed


class Workshop:
    """A folder with the sources, and the programs that are built from them."""

    def __init__(self, folder, tools):
        if tools is None:
            print("building eqsat-opt", file=sys.stderr)
            run(["cargo", "build", "--locked", "--release", "--target-dir", "target"], cwd=ROOT)
        self.folder = folder
        self.tools = (tools or ROOT / "target/release").resolve()
        run(["cargo", "vendor", "--locked", "--respect-source-config", folder / "sources"], cwd=HERE)

    def unpack(self, name, optimize):
        """Gives a program a fresh copy of its sources, ready to be built, and returns its folder."""
        place = self.folder / "build" / name
        shutil.rmtree(place, ignore_errors=True)
        shutil.copytree(self.folder / "sources" / PROGRAMS[name].sources, place)
        self.shell(name, PROGRAMS[name].configure, {"OPTIMIZE": optimize})
        return place

    def build(self, name, flags=None, save=None, optimize="-O2"):
        """Builds a program afresh, and returns its executable. `save` is emptied and gets its modules."""
        place = self.unpack(name, optimize)
        if save:
            shutil.rmtree(save, ignore_errors=True)
        variables = {"OPTIMIZE": optimize, "EQSAT_SAVE": str(save or ""), "EQSAT_STRICT": "1"}
        self.shell(name, PROGRAMS[name].build, variables | ({} if flags is None else {"EQSAT_FLAGS": flags}))
        return next(path for path in place.glob(PROGRAMS[name].executable) if not path.suffix)

    def check(self, name, executable, profiler=""):
        """Runs the check of the program that was built last, and returns what it prints."""
        relative = executable.relative_to(self.folder / "build" / name)
        return self.shell(name, PROGRAMS[name].check, {"RUN": f"{profiler} ./{relative}"})

    def shell(self, name, command, variables):
        common = {
            "PATH": f"{self.tools}{os.pathsep}{os.environ['PATH']}",
            "LAUNCHER": "eqsat-wrap",
            "CLANG": llvm("clang"),
            "HERE": str(HERE),
            "JOBS": str(os.cpu_count()),
        }
        return run(["sh", "-ec", command], cwd=self.folder / "build" / name, env=os.environ | common | variables)
