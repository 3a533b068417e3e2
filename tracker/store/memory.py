"""What a process has worked out from its databases, kept so that a server need not do it for every request.

Nothing is ever told to expire. A value comes with a version, which is all that it was worked out from, and
whoever asks reads the version afresh. So a write by any process shows at once, and so does a restore.
Threads share the values: never change one.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache
from sqlalchemy import Float, Select, SelectBase, Text, cast, func, select

T = TypeVar("T")

_MOST_BYTES = 500 * 2**20  # For all sites together.
_BYTES_A_PLACE, _BYTES_A_RECORD = 2**17, 2**13  # Rough guesses, for all but arrays.


class Watched:
    """Rows that a version is read from. Make it once, since building its query costs more than running it."""

    def __init__(self, query: SelectBase) -> None:
        self._query = query
        self.as_json = cache(self._as_json)

    def _as_json(self, dialect: str) -> Select[str]:
        # JSON has no infinity.
        row = [
            cast(each, Text) if isinstance(each.type, Float) else each for each in self._query.subquery().c
        ]
        if dialect == "sqlite":
            return select(func.json_group_array(func.json_array(*row)))
        return select(cast(func.json_agg(func.json_build_array(*row)), Text))


@dataclass
class _Kept:
    version: object
    value: Any
    size: int


_kept = LRUCache[Hashable, _Kept](_MOST_BYTES, lambda kept: kept.size)
_at_work = WeakValueDictionary[Hashable, Lock]()
_guard = Lock()


def recall(place: Hashable, version: object, work: Callable[[], T]) -> T:
    """Each place holds one version. Of those who want a new one together, one works and the rest wait."""
    with _guard:
        kept, turn = _kept.get(place), _at_work.setdefault(place, Lock())
    if kept is None or kept.version != version:
        with turn:
            with _guard:
                kept = _kept.get(place)
            if kept is None or kept.version != version:
                kept = _store(place, version, work())
    kept.version = version  # It is equal, and made of the very objects that the next asker will bring.
    value: T = kept.value
    return value


def last_kept(place: Hashable) -> tuple[Any, Any]:
    """Its version and value, which may be outdated. Both are None if there is none."""
    with _guard:
        kept = _kept.get(place)
    return (kept.version, kept.value) if kept else (None, None)


def forget_all() -> None:
    with _guard:
        _kept.clear()


def _store(place: Hashable, version: object, value: object) -> _Kept:
    size = _BYTES_A_RECORD * len(value) if isinstance(value, dict) else getattr(value, "nbytes", 0)
    kept = _Kept(version, value, _BYTES_A_PLACE + size)
    with _guard:
        _kept.pop(place, None)
        if kept.size <= _MOST_BYTES:
            _kept[place] = kept
    return kept
