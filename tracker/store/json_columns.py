"""Records to and from the JSON columns that hold them."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def encode(record: object) -> Any:
    return None if record is None else _adapter(type(record)).dump_python(record, mode="json")


def decode(kind: type[T], stored: Any) -> T:
    record: T = _adapter(kind).validate_python(stored)
    return record


def decode_optional(kind: type[T], stored: Any) -> T | None:
    return None if stored is None else decode(kind, stored)
