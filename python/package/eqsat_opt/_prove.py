"""`prove` and `equal`: whether rules are right, and whether they lead from one expression to another."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import _native
from ._inputs import TextOrPath, listed, rule_files, source_of
from ._options import Options, options_of
from ._rows import rows_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Proof:
    """The verdict on one rule or pair. It may be neither proved nor refuted; `status` and `report` then say why."""

    name: str
    place: str
    status: str
    is_proved: bool
    is_refuted: bool
    report: str


@dataclass(frozen=True, repr=False)
class Proofs:
    """It is true if all are proved."""

    rows: list[Proof]

    def __bool__(self) -> bool:
        return all(row.is_proved for row in self.rows)

    def __repr__(self) -> str:
        return "\n".join(f"{row.name}: {row.report}" for row in self.rows)


def prove(
    rules: TextOrPath | Iterable[TextOrPath] | None = None,
    *,
    only: str | Iterable[str] = (),
    solver: str | None = None,
    effort: int | None = None,
    timeout: int | None = None,
    assume_noundef: bool = False,
) -> Proofs:
    """Proves rule files, files of `@src`/`@tgt` pairs or folders of them; by default the built-in rules.

    A wrong rule is a row with its counterexample, and no exception. The keywords are the command's flags.
    """
    files = None if rules is None else rule_files(rules)
    records = _native.prove(files, listed(only), solver, effort, timeout, assume_noundef)
    return Proofs(rows_of(Proof, json.loads(records)))


@dataclass(frozen=True)
class Joining:
    """Whether the rules lead from the function `source` to `target`. `steps` has the rule of each step."""

    source: str
    target: str
    joined: bool
    steps: list[str]
    report: str


@dataclass(frozen=True, repr=False)
class Joinings:
    """It is true if all pairs are joined."""

    rows: list[Joining]

    def __bool__(self) -> bool:
        return all(row.joined for row in self.rows)

    def __repr__(self) -> str:
        return "".join(row.report for row in self.rows).rstrip()


def equal(pairs: TextOrPath, goal: str | None = None, **options: Unpack[Options]) -> Joinings:
    """Tells whether the rules in force lead from each `@src` of a module to its `@tgt`, and by which steps.

    With a `goal`, both are terms, as in `equal("(add x x)", "(shl x 1)")`. The default schedule is `"fixpoint"`.
    """
    settled = options_of({"schedule": "fixpoint", **options})
    if goal is None:
        source = source_of(pairs, llvm_version=options.get("llvm_version"))
    else:
        source = _native.Source.of_terms(str(pairs), goal)
    return Joinings(rows_of(Joining, json.loads(_native.equal(source, settled))))
