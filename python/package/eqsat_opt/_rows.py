"""Turns the library's JSON into flat, typed rows."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

from ._errors import Error, Failure

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Row = TypeVar("Row", bound="DataclassInstance")


def rows_of(kind: type[Row], records: Iterable[Mapping[str, Any]]) -> list[Row]:
    """A field such as `cost_changed` takes `record["cost"]["changed"]`. What a record lacks is None."""
    names = [field.name for field in fields(kind)]
    return [kind(*map(_flat(record).get, names)) for record in records]


def _flat(record: Mapping[str, Any]) -> dict[str, Any]:
    flat = dict(record)
    for name, value in record.items():
        if isinstance(value, dict):
            flat.update((f"{name}_{side}", figure) for side, figure in value.items())
    return flat


def failures_of(records: Iterable[Mapping[str, Any]], keep_going: bool) -> list[Failure]:
    """Raises the first, unless the caller wants to go on."""
    failures = rows_of(Failure, records)
    if failures and not keep_going:
        file, error = failures[0].file, failures[0].error
        raise Error(error if file in error.partition("\n")[0] else f"{file}: {error}")
    return failures
