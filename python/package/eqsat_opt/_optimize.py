"""`optimize`, and what can be asked about a run."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _native
from ._display import diff_as_html
from ._errors import Error
from ._inputs import Module, TextOrPath, source_of
from ._options import Options, options_of
from ._rows import rows_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Graphviz can take minutes for a larger graph.
_MAX_NODES_SHOWN = 400


@dataclass(frozen=True)
class FunctionRow:
    """What became of one function. `budget` names the one that is likeliest to have stopped the rules."""

    name: str
    cost_model: str
    cost_before: float
    cost_after: float
    left_alone: bool
    nodes: int
    classes: int
    rounds: int
    saturated: bool
    budget: str | None


@dataclass(frozen=True)
class RuleRow:
    """What one rule did. `used` counts the matches that have reached the output."""

    name: str
    matches: int
    nodes: int
    seconds: float
    used: int
    saved: float


@dataclass(frozen=True)
class EGraph:
    """The e-graph of one function at one stage of a round. A notebook shows it as a picture, up to 400 nodes."""

    function: str
    round: int
    stage: str
    nodes: int
    dot: str = field(repr=False)

    def svg(self) -> str:
        """The picture, laid out by Graphviz. Its program `dot` has to be on the path."""
        import graphviz

        try:
            picture: str = graphviz.Source(self.dot).pipe(format="svg", encoding="utf-8")
        except graphviz.ExecutableNotFound as error:
            raise Error("a picture needs Graphviz's `dot` on the path (`apt-get install graphviz`)") from error
        return picture

    def _repr_svg_(self) -> str | None:
        return self.svg() if self.nodes <= _MAX_NODES_SHOWN else None


class Optimized:
    """An optimized module. A notebook shows it as a diff.

    All but `text` comes from running the same input again under observation, and only when it is asked for.
    """

    def __init__(self, text: str, source: _native.Source, options: _native.Options) -> None:
        self.text = text
        """What the command prints."""
        self._source, self._options = source, options

    def _inspect(self, **questions: Any) -> Any:
        return json.loads(_native.inspect(self._source, self._options, **questions))

    @cached_property
    def _statistics(self) -> Any:
        return self._inspect()["statistics"]

    @property
    def rows(self) -> list[FunctionRow]:
        """One for each function, in the order of the input."""
        return rows_of(FunctionRow, self._statistics["functions"])

    @property
    def rules(self) -> list[RuleRow]:
        """One for each rule in force, by the e-nodes that it added, most first."""
        return rows_of(RuleRow, self._statistics["rules"])

    @cached_property
    def diff(self) -> str:
        """The functions that have changed, with `-` and `+` before the lines that only one side has.

        Values keep the names and numbers of the input, and metadata is left out.
        """
        signs = {(True, True): " ", (True, False): "-", (False, True): "+"}
        text = []
        for function in self._inspect(diff=True)["diffs"]:
            lines = [signs[line["is_in_input"], line["is_in_output"]] + line["text"] for line in function["lines"]]
            if not all(line.startswith(" ") for line in lines):
                text += [f"@@ {function['name']} @@", *lines]
        return "".join(f"{line}\n" for line in text)

    def explain(self, function: str | None = None) -> str:
        """The rules that lead from each changed instruction to its replacement."""
        return str(self._inspect(explain=True, function=function)["answers"])

    def why_not(self, rule: str, function: str | None = None) -> str:
        """Where a rule did not match, failed a guard, ran out of budget or lost on cost."""
        return str(self._inspect(why_not=rule, function=function)["answers"])

    def egraphs(self, function: str | None = None) -> list[EGraph]:
        """Each stage of each round of a function, by default of the first."""
        if function is None and self.rows:
            function = self.rows[0].name
        return rows_of(EGraph, self._inspect(draw=True, function=function)["drawings"])

    def egraph(self, function: str | None = None) -> EGraph:
        """The e-graph that the rules have made of a function in its first round, with the chosen nodes marked."""
        stages = self.egraphs(function)
        if not stages:
            raise Error("this run has made no e-graph of that function")
        return [stage for stage in stages if (stage.function, stage.round) == (stages[0].function, 1)][-1]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Optimized {self._source.name}>"

    def _repr_html_(self) -> str:
        return diff_as_html(self.diff)


def optimize(module: TextOrPath | Module, **options: Unpack[Options]) -> Optimized:
    """Optimizes a module: its text, the path of its text or bitcode, or a `Module`."""
    settled = options_of(options)
    if isinstance(module, Module):
        return Optimized(module._native.optimize(settled), module._source, settled)
    source = source_of(module, llvm_version=options.get("llvm_version"))
    return Optimized(_native.optimize(source, settled), source, settled)
