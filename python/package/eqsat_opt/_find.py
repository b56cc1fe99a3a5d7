"""`find`: where a pattern occurs in a corpus."""

import json
import re
from dataclasses import dataclass

from . import _native
from ._errors import Failure
from ._inputs import Modules, TextOrPath, is_path, modules_of, source_of
from ._rows import failures_of, rows_of

_FILE_OPENING = re.compile(r"^\s*(define|rule) ", re.MULTILINE)


@dataclass(frozen=True)
class Site:
    """An instruction that matches. `source` is `FILE:LINE:COLUMN` of the source code, if there is debug info."""

    file: str
    function: str
    instruction: str
    source: str | None
    rule: str | None
    """The rule that matches, if rules are searched for."""


@dataclass(frozen=True, repr=False)
class Sightings:
    """The sites in the order of the corpus, and how many files were searched. It is true if there is a site."""

    rows: list[Site]
    files: int
    failures: list[Failure]
    report: str
    """What the command prints."""

    def __bool__(self) -> bool:
        return bool(self.rows)

    def __repr__(self) -> str:
        return self.report.rstrip()


def find(pattern: TextOrPath, corpus: Modules, *, keep_going: bool = False) -> Sightings:
    """Lists the instructions at which a pattern occurs, in the modules as they are written.

    `pattern` is a term with an optional guard, as in `"(and (shl x C1) C2) if C1 < 8"`, rules, or IR with an `@src`.
    With `keep_going`, a bad file is listed in `failures` and raises nothing.
    """
    is_term = isinstance(pattern, str) and not is_path(pattern) and not _FILE_OPENING.search(pattern)
    wanted = str(pattern) if is_term else source_of(pattern)
    records, report = _native.find(wanted, modules_of(corpus))
    found = json.loads(records)
    return Sightings(rows_of(Site, found["sites"]), found["files"], failures_of(found["failures"], keep_going), report)
