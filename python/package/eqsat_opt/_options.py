"""The keywords that say how to optimize."""

from __future__ import annotations

import functools
import json
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict

from . import _native
from ._inputs import Path, RuleSet, TextOrPath, listed, source_of

COST_MODELS: tuple[str, ...] = tuple(_native.CostModel.built_in_names())
"""The names of the built-in cost models."""

Cost: TypeAlias = Path | Mapping[str, Any]


class Budgets(TypedDict, total=False):
    """Bounds on the work for one function. Each is the command's flag of that name."""

    base_nodes: int
    nodes_per_instruction: int
    rule_depth: int
    rounds: int
    search_size: int
    round_size: int
    alternatives: int
    matches: int


class Options(TypedDict, total=False):
    """The keywords of `optimize`, `equal` and `compare`. Their defaults are the command's."""

    cost: Cost | None
    """The name of a built-in model, the path of a file, or a dict with the keys of such a file."""
    rules: RuleSet | TextOrPath | Iterable[TextOrPath] | None
    """A `RuleSet`, or what to load into one for this call."""
    passes: str | Iterable[str] | None
    """Runs exactly these. With none, the module is only checked and printed."""
    triple: str | None
    mcpu: str | None
    mattr: str | Iterable[str]
    llvm_version: int | None
    schedule: Literal["eager", "fixpoint"]
    extract: Literal["greedy", "ilp", "random"]
    seed: int
    assume_noundef: bool
    budgets: Budgets


def options_of(given: Options) -> _native.Options:
    if unknown := given.keys() - Options.__optional_keys__:
        known = ", ".join(sorted(Options.__optional_keys__))
        raise TypeError(f"the option `{min(unknown)}` is none of {known}")
    rules, cost, passes = given.get("rules"), given.get("cost"), given.get("passes")
    assume_noundef = given.get("assume_noundef", False)
    if rules is None:
        rules = _built_in_rules()
    elif not isinstance(rules, RuleSet):
        rules = RuleSet(rules, assume_noundef=assume_noundef)
    return _native.Options(
        rules._native,
        None if cost is None else _model_of(cost),
        None if passes is None else listed(passes),
        given.get("triple"),
        given.get("mcpu"),
        listed(given.get("mattr", ())),
        given.get("llvm_version"),
        given.get("schedule", "eager"),
        given.get("extract", "greedy"),
        given.get("seed", 0),
        assume_noundef or rules._assumes_noundef,
        dict(given.get("budgets", {})),
    )


_built_in_rules = functools.cache(RuleSet)
_built_in_model = functools.cache(_native.CostModel.load)


def _model_of(cost: Cost) -> _native.CostModel:
    """A file and a dict are read for each call, since they may have changed."""
    if isinstance(cost, str):
        return _built_in_model(cost) if cost in COST_MODELS else _native.CostModel.load(cost)
    if isinstance(cost, os.PathLike):
        return _native.CostModel.parse(source_of(cost))
    if isinstance(cost, Mapping):
        return _native.CostModel.from_json(json.dumps(cost, default=_plain))
    raise TypeError(f"a cost model is a name, a path or a dict, not {type(cost).__name__}")


def _plain(value: object) -> object:
    """What JSON has in place of other mappings, paths, and NumPy's numbers."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    raise TypeError(f"a cost model cannot hold a {type(value).__name__}")
