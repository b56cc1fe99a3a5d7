"""What the functions take: text, paths, and what has been loaded from them."""

from __future__ import annotations

import itertools
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias, TypeGuard, TypeVar, overload

from . import _native
from ._errors import Error, RuleWarning

Path: TypeAlias = str | os.PathLike[str]
TextOrPath: TypeAlias = str | bytes | os.PathLike[str]

Item = TypeVar("Item")

# No IR, rule or pattern is one word with a dot or a slash in it, so a misspelt name is reported as a missing file.
_LIKE_A_PATH = re.compile(r"[^\s(;#]*[./][^\s(;#]*")


def is_path(value: object) -> TypeGuard[Path]:
    """A string is a path if it is one line that names a file or looks as if it did."""
    if isinstance(value, str):
        return "\n" not in value and (os.path.exists(value) or _LIKE_A_PATH.fullmatch(value) is not None)
    return isinstance(value, os.PathLike)


def source_of(value: TextOrPath, name: str = "<text>", llvm_version: int | None = None) -> _native.Source:
    if is_path(value):
        return _native.Source.read(value, llvm_version)
    if isinstance(value, str):
        # A lone surrogate is left for the reader, which names its line.
        return _native.Source(name, value.encode(errors="surrogatepass"))
    if isinstance(value, bytes):
        return _native.Source(name, value)
    raise TypeError(f"expected text or a path, not {type(value).__name__}")


def listed(value: Item | Iterable[Item]) -> list[Item]:
    """The items of a collection, or else the one value."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return list(value)
    return [value]


def _text_name(position: int, count: int) -> str:
    return "<text>" if count == 1 else f"<text {position + 1}>"


def rule_files(sources: TextOrPath | Iterable[TextOrPath]) -> list[_native.Source]:
    values: list[TextOrPath] = listed(sources)
    files = []
    for position, value in enumerate(values):
        if is_path(value):
            files += _native.read_rule_files([value])
        else:
            files.append(source_of(value, _text_name(position, len(values))))
    return files


class Module:
    """A module of LLVM IR that is parsed and checked once, and can be optimized many times.

    `name` is what messages and rows call it if it is given as text.
    """

    def __init__(self, source: TextOrPath, name: str = "<text>") -> None:
        self._source = source_of(source, name)
        self._native = _native.Module(self._source)

    @property
    def name(self) -> str:
        return self._source.name

    @property
    def text(self) -> str:
        return self._source.text

    def __repr__(self) -> str:
        return f"<Module {self.name}>"


Modules: TypeAlias = TextOrPath | Module | Iterable[TextOrPath | Module]


def _members(sources: Modules) -> Iterator[Module | _native.Module]:
    """The loaded modules and the texts as a `Module` each, and the files unread."""
    values: list[TextOrPath | Module] = listed(sources)
    if not values:
        raise Error("the corpus has no module")
    for are_paths, run in itertools.groupby(enumerate(values), lambda entry: is_path(entry[1])):
        if are_paths:
            yield from _native.Module.files([value for _, value in run if is_path(value)])
            continue
        for position, value in run:
            yield value if isinstance(value, Module) else Module(value, _text_name(position, len(values)))


def modules_of(sources: Modules) -> list[_native.Module]:
    return [member._native if isinstance(member, Module) else member for member in _members(sources)]


class Corpus(Sequence[Module]):
    """Modules that are loaded once: texts, files, and the `.ll` and `.bc` files below folders. A slice is a list."""

    def __init__(self, sources: Modules) -> None:
        self._modules = [member if isinstance(member, Module) else Module(member.path) for member in _members(sources)]

    @overload
    def __getitem__(self, index: int) -> Module: ...
    @overload
    def __getitem__(self, index: slice) -> list[Module]: ...
    def __getitem__(self, index: int | slice) -> Module | list[Module]:
        return self._modules[index]

    def __len__(self) -> int:
        return len(self._modules)

    def __repr__(self) -> str:
        return f"<Corpus of {len(self)}>"


class RuleSet:
    """The rules in force, loaded and checked once.

    `sources` are rule files, files of `@src`/`@tgt` pairs or folders of them, which are added to the built-in rules.
    `disable` leaves out the rules whose names match, as in `"narrow-*"`. With `check=False` unsound rules can be
    tried. A set that is checked with `assume_noundef` makes every run that uses it assume that too.
    """

    def __init__(
        self,
        sources: TextOrPath | Iterable[TextOrPath] = (),
        *,
        built_in: bool = True,
        disable: str | Iterable[str] = (),
        check: bool = True,
        assume_noundef: bool = False,
        solver: str | None = None,
    ) -> None:
        self._assumes_noundef = assume_noundef
        self._native = _native.RuleSet(rule_files(sources), built_in, listed(disable), check, assume_noundef, solver)
        for warning in self._native.warnings:
            warnings.warn(warning, RuleWarning, stacklevel=2)

    @property
    def names(self) -> list[str]:
        return self._native.names()

    def __repr__(self) -> str:
        return f"<RuleSet of {len(self.names)}>"
