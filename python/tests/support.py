"""What the tests share: inputs, and the command that the package has to agree with."""

import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
EXAMPLES = CHECKOUT / "examples"
CORPUS = CHECKOUT / "tests/mining/corpus"

SUM = """
define i8 @sum(i8 %a, i8 %b) {
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %wide = add i32 %x, %y
  %sum = trunc i32 %wide to i8
  ret i8 %sum
}
"""

# The mistake is in line 2, column 15.
BAD = "define i8 @next(i32 %x) {\n  %r = add i8 %x, 1\n  ret i8 %r\n}\n"


def command(*arguments: str | Path, text: str = "") -> str:
    """What `eqsat-opt` prints, whatever its verdict."""
    program = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target"), "debug/eqsat-opt")
    done = subprocess.run([program, *arguments], input=text, stdout=subprocess.PIPE, text=True, check=False)
    assert done.stdout
    return done.stdout


def in_new_interpreter(*arguments: str | Path) -> str:
    """What Python prints with these arguments. It has to end, and to succeed."""
    done = subprocess.run([sys.executable, *arguments], stdout=subprocess.PIPE, text=True, timeout=300, check=True)
    return done.stdout
