"""Calls leave the interpreter free, and alive. Each test has its own, since a failure would hang or end it."""

import textwrap
from pathlib import Path

from support import SUM, in_new_interpreter

PRELUDE = f"""
import os, signal, threading, time
from eqsat_opt import *

def works():
    # One short function stays on the calling thread, and anything more goes to the workers.
    return all("add i8 %a, %b" in optimize({SUM!r} + more).text for more in ("", "declare void @g()"))

# A sum of forty values can be grouped in more ways than any run would reach.
parameters = ", ".join(f"i32 %x{{index}}" for index in range(40))
additions = "".join(f"%s{{index}} = add i32 %s{{index - 1}}, %x{{index}}\\n" for index in range(1, 40))
LONG_SUM = f"define i32 @f(i32 %s0, {{parameters}}) {{{{\\n{{additions}}ret i32 %s39\\n}}}}"
ENDLESS = dict(
    rules=RuleSet("rule group: (add (add a b) c) => (add a (add b c))", built_in=False, check=False),
    schedule="fixpoint",
    budgets=dict(base_nodes=2**32 - 1, rounds=1),
)
"""


def run(script: str) -> list[str]:
    return in_new_interpreter("-c", PRELUDE + textwrap.dedent(script)).split()


def test_other_threads_run_during_a_call_and_ctrl_c_ends_its_work() -> None:
    script = """
        def interrupt():
            print(works())
            os.kill(os.getpid(), signal.SIGINT)

        threads = lambda: len(os.listdir("/proc/self/task"))
        for call in optimize, compare:
            works()
            with_workers = threads()
            threading.Timer(0.5, interrupt).start()
            try:
                call(LONG_SUM, **ENDLESS)
            except KeyboardInterrupt:
                print("interrupted")
            while threads() >= with_workers:
                time.sleep(0.01)
        print(works())
    """
    assert run(script) == ["True", "interrupted", "True", "interrupted", "True"]


def test_ctrl_c_ends_the_solver(tmp_path: Path) -> None:
    solver = tmp_path / "solver"
    solver.write_text(f"#!/bin/sh\necho $$ >'{tmp_path}/pid'\nkill -INT $PPID\nexec sleep 600\n")
    solver.chmod(0o755)
    script = f"""
        try:
            prove("rule factor: (add (mul x y) (mul x z)) => (mul x (add y z))", solver="{solver}", timeout=600)
        except KeyboardInterrupt:
            print("interrupted")
        while os.path.exists("/proc/" + open("{tmp_path}/pid").read().strip()):
            time.sleep(0.01)
    """
    assert run(script) == ["interrupted"]


def test_deep_input_needs_no_stack_of_the_caller() -> None:
    script = """
        def attempt(call, *arguments, **options):
            try:
                call(*arguments, **options)
                print("done")
            except Error:
                print("refused")

        def deep():
            for depth in 250, 100_000:
                array = "[1 x " * depth + "i8" + "]" * depth
                attempt(optimize, f"define {array} @f({array} %x) {{\\n ret {array} %x\\n}}")
            array = "[1 x " * 250 + "i8" + "]" * 250
            attempt(optimize, f"define void @f() {{\\n %p = alloca {array}\\n ret void\\n}}")
            term = "(xor " * 100_000 + "x" + " 1)" * 100_000
            attempt(RuleSet, f"rule deep: {term} => x")
            attempt(find, term, LONG_SUM)
            chain = "".join(f"%x{index + 1} = mul i32 %x{index}, %x{index}\\n" for index in range(2000))
            attempt(optimize, Module(f"define i32 @f(i32 %x0) {{\\n{chain}ret i32 %x2000\\n}}"))

        threading.stack_size(128 << 10)
        thread = threading.Thread(target=deep)
        thread.start()
        thread.join()
    """
    assert run(script) == ["done", "refused", "done", "refused", "refused", "done"]


def test_the_child_of_a_fork_can_call() -> None:
    script = """
        import multiprocessing
        print(works(), flush=True)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply(works))
    """
    assert run(script) == ["True", "True"]


def test_the_interpreter_can_exit_during_a_call() -> None:
    script = """
        threading.Thread(target=optimize, args=[LONG_SUM], kwargs=ENDLESS, daemon=True).start()
        print(works())
    """
    assert run(script) == ["True"]
