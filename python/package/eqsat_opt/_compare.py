"""`compare`: what a change of options does to a corpus."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import _native
from ._display import page_as_html
from ._errors import Failure
from ._inputs import Modules, Path, listed, modules_of
from ._options import Options, options_of
from ._rows import failures_of, rows_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


# A row has the fields of its last base first.
@dataclass(frozen=True)
class _Measures:
    cost_baseline: float
    cost_changed: float
    instructions_baseline: int
    instructions_changed: int
    bytes_baseline: int | None
    bytes_changed: int | None
    noise: float | None


@dataclass(frozen=True)
class _Counts:
    better: int
    worse: int
    different: int


@dataclass(frozen=True)
class _InFile:
    file: str


@dataclass(frozen=True)
class _OfFunction(_InFile):
    name: str


@dataclass(frozen=True)
class Totals(_Measures, _Counts):
    """Sums over functions. Both costs are under the changed side's model. Bytes and their noise need `llc`."""

    functions: int


@dataclass(frozen=True)
class FileRow(Totals, _InFile):
    """One module."""

    cost_model: str


@dataclass(frozen=True)
class ChangeRow(_Measures, _OfFunction):
    """A function that differs, with the rules that are responsible."""

    rules: list[str]


@dataclass(frozen=True)
class RuleChangeRow:
    """A rule that is responsible for a difference. `change` is its share of that, in bytes or else in cost."""

    name: str
    used_baseline: int
    used_changed: int
    better: int
    worse: int
    different: int
    change: float


@dataclass(frozen=True, repr=False)
class Comparison:
    """What differs between two sets of options. A notebook shows its page, with a diff of each function."""

    total: Totals
    rows: list[FileRow]
    """One for each module."""
    functions: list[ChangeRow]
    """Those that differ, the greatest gain first."""
    rules: list[RuleChangeRow]
    failures: list[Failure]
    verdict: str
    report: str
    """What the command prints."""
    html: str | None
    """The page of `--html`, unless `diffs` was false."""

    def __repr__(self) -> str:
        return self.report.rstrip()

    def _repr_html_(self) -> str | None:
        return None if self.html is None else page_as_html(self.html)


def compare(
    corpus: Modules,
    *,
    baseline: Options | None = None,
    llc: bool | Path = False,
    llc_args: str | Iterable[str] = (),
    llc_cache: Path | None = None,
    diffs: bool = True,
    keep_going: bool = False,
    **options: Unpack[Options],
) -> Comparison:
    """Measures the options given against `baseline`, or against the defaults.

    With `llc`, which is true or names the program, it measures the machine code too, and keeps the measures in the
    folder `llc_cache`. `diffs=False` spares the work for the page. With `keep_going`, a bad file is listed in
    `failures` and raises nothing.
    """
    arguments: list[str] = listed(llc_args)
    machine = (None if llc is True else llc, arguments, llc_cache) if llc else None
    sides = options_of(baseline or {}), options_of(options)
    records, report, verdict, page = _native.compare(modules_of(corpus), *sides, machine, diffs)
    found = json.loads(records)
    return Comparison(
        total=rows_of(Totals, [found["total"]])[0],
        rows=rows_of(FileRow, found["files"]),
        functions=rows_of(ChangeRow, found["functions"]),
        rules=rows_of(RuleChangeRow, found["rules"]),
        failures=failures_of(found["failures"], keep_going),
        verdict=verdict,
        report=report,
        html=page,
    )
