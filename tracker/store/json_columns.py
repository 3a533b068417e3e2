"""Records to and from the JSON columns that hold them."""

from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


def encode(record: object) -> Any:
    return None if record is None else _adapter(type(record)).dump_python(record, mode="json")  # type: ignore[arg-type]


def decode(kind: type[T], stored: Any) -> T:
    record: T = _adapter(kind).validate_python(stored)  # type: ignore[arg-type]
    return record


def decode_optional(kind: type[T], stored: Any) -> T | None:
    return None if stored is None else decode(kind, stored)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
