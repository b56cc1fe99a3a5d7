from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias, final

__all__ = [
    "CostModel",
    "Module",
    "Options",
    "RuleSet",
    "Source",
    "__version__",
    "compare",
    "equal",
    "find",
    "inspect",
    "optimize",
    "prove",
    "read_rule_files",
]

_Path: TypeAlias = str | PathLike[str]

__version__: str

@final
class Source:
    def __new__(cls, name: str, data: bytes) -> Source: ...
    @staticmethod
    def read(path: _Path, llvm_version: int | None) -> Source: ...
    @staticmethod
    def of_terms(start: str, goal: str) -> Source: ...
    @property
    def name(self) -> str: ...
    @property
    def text(self) -> str: ...

@final
class Module:
    def __new__(cls, source: Source) -> Module: ...
    @staticmethod
    def files(paths: Sequence[_Path]) -> list[Module]: ...
    @property
    def path(self) -> Path: ...
    def optimize(self, options: Options) -> str: ...

@final
class RuleSet:
    def __new__(
        cls,
        files: Sequence[Source],
        built_in: bool,
        disable: Sequence[str],
        check: bool,
        assume_noundef: bool,
        solver: str | None,
    ) -> RuleSet: ...
    @property
    def warnings(self) -> list[str]: ...
    def names(self) -> list[str]: ...

@final
class CostModel:
    @staticmethod
    def built_in_names() -> list[str]: ...
    @staticmethod
    def load(name_or_path: str) -> CostModel: ...
    @staticmethod
    def parse(source: Source) -> CostModel: ...
    @staticmethod
    def from_json(json: str) -> CostModel: ...

@final
class Options:
    def __new__(
        cls,
        rules: RuleSet,
        cost: CostModel | None,
        passes: Sequence[str] | None,
        triple: str | None,
        mcpu: str | None,
        mattr: Sequence[str],
        llvm_version: int | None,
        schedule: str,
        extract: str,
        seed: int,
        assume_noundef: bool,
        budgets: dict[str, object],
    ) -> Options: ...

def read_rule_files(paths: Sequence[_Path]) -> list[Source]: ...
def optimize(source: Source, options: Options) -> str: ...
def inspect(
    source: Source,
    options: Options,
    *,
    explain: bool = False,
    why_not: str | None = None,
    diff: bool = False,
    draw: bool = False,
    function: str | None = None,
) -> str: ...
def prove(
    files: Sequence[Source] | None,
    only: Sequence[str],
    solver: str | None,
    effort: int | None,
    timeout: int | None,
    assume_noundef: bool,
) -> str: ...
def equal(source: Source, options: Options) -> str: ...
def find(pattern: str | Source, corpus: Sequence[Module]) -> tuple[str, str]: ...
def compare(
    corpus: Sequence[Module],
    baseline: Options,
    changed: Options,
    llc: tuple[_Path | None, Sequence[str], _Path | None] | None,
    diffs: bool,
) -> tuple[str, str, str, str | None]: ...
