"""What is raised, and what is warned of."""

import re
from dataclasses import dataclass

_PLACE = re.compile(r"(.+?):(\d+)(?::(\d+))?: ")


class Error(Exception):
    """Bad input, a file that cannot be read, or a solver or an `llc` that is missing or fails.

    The message is the command's. If it is about a place, that is in `file`, `line` and `column`, counted from 1.
    """

    __module__ = "eqsat_opt"

    def __init__(self, message: str) -> None:
        super().__init__(message)
        place = _PLACE.match(message)
        self.file: str | None = place[1] if place else None
        self.line: int | None = int(place[2]) if place else None
        self.column: int | None = int(place[3]) if place and place[3] else None


class RuleWarning(UserWarning):
    """An added rule cannot fire, fires at fewer widths than it might, or replaces a built-in one."""

    __module__ = "eqsat_opt"


@dataclass(frozen=True)
class Failure:
    """A module that was left out, and why."""

    file: str
    error: str
