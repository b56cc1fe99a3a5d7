"""Times `optimize` in Python and in Rust, on a function of five lines and on each module that is named.

    python python/benches/overhead.py corpus/ir/zlib/deflate.ll

Both sides start from text in memory and end with text, and take turns so that they meet the same load.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import eqsat_opt

FIVE_LINES = """define i8 @sum(i8 %a, i8 %b) {
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %wide = add i32 %x, %y
  %sum = trunc i32 %wide to i8
  ret i8 %sum
}
"""

SECONDS = 10
LEAST_TURNS = 15


def measure(path: Path, rust: "subprocess.Popen[str]") -> None:
    assert rust.stdin and rust.stdout
    text, in_rust, in_python = path.read_text(), list[float](), list[float]()
    while len(in_rust) < LEAST_TURNS or sum(in_rust) + sum(in_python) < SECONDS:
        print(path, file=rust.stdin, flush=True)
        seconds, length = rust.stdout.readline().split()
        in_rust.append(float(seconds))
        start = time.perf_counter()
        output = eqsat_opt.optimize(text, cost="size").text
        in_python.append(time.perf_counter() - start)
        assert len(output.encode()) == int(length)
    ratio = statistics.median(python / rust for python, rust in zip(in_python, in_rust, strict=True))
    medians = " | ".join(f"{statistics.median(times) * 1000:.2f} ms" for times in (in_rust, in_python))
    print(f"| {path.name} | {len(in_rust)} | {medians} | {ratio:.3f} |")


def main() -> None:
    manifest = Path(__file__).parent.parent / "Cargo.toml"
    command = ["cargo", "bench", "--quiet", "--manifest-path", str(manifest), "--bench", "in_rust"]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as rust,
        tempfile.TemporaryDirectory() as folder,
    ):
        small = Path(folder, "five-lines.ll")
        small.write_text(FIVE_LINES)
        print("| Module | Turns | Rust | Python | Median ratio |\n|---|---|---|---|---|")
        for path in [small, *map(Path, sys.argv[1:])]:
            measure(path.resolve(), rust)


if __name__ == "__main__":
    main()
