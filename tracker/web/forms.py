"""A form as it was typed, and the guard against acting on it twice."""

import hashlib
import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from threading import Lock
from typing import Annotated

from cachetools import TTLCache
from fastapi import Depends, Request
from starlette.datastructures import ImmutableMultiDict, UploadFile

from tracker.days import parse_date
from tracker.errors import TrackerError, UsageError
from tracker.phrases import phrase
from tracker.web.capacity import turn_to_post

_KEPT_SECONDS = 3600
_MOST_KEPT = 10_000
_MOST_FIELD_BYTES = 4 << 20  # A roll-out can name thousands of pages.


@dataclass
class Form:
    """The fields of a post or of a query. Their names are the use cases' own, so errors can point at them."""

    values: ImmutableMultiDict[str, str | UploadFile] = field(default_factory=ImmutableMultiDict)
    error: TrackerError | None = None

    @classmethod
    def of(cls, values: Mapping[str, object]) -> "Form":
        """A list gives a field several values, and what is empty is left out."""
        lists = {name: each if isinstance(each, list | tuple) else [each] for name, each in values.items()}
        return cls(ImmutableMultiDict([(name, str(each)) for name in lists for each in lists[name] if each]))

    def all(self, name: str) -> list[str]:
        # PostgreSQL cannot hold a NUL, and a browser sends each line break as CR LF.
        typed = (each for each in self.values.getlist(name) if isinstance(each, str))
        return [text.replace("\0", "").replace("\r\n", "\n") for text in typed]

    def typed(self, name: str) -> str:
        return "\n".join(self.all(name))

    def text(self, name: str) -> str | None:
        return self.typed(name).strip() or None

    def lines(self, name: str) -> list[str]:
        return list(filter(None, map(str.strip, self.typed(name).split("\n"))))

    def pages(self, name: str) -> list[str]:
        """One on a line, or several. A space or a comma alone can be part of an address."""
        return [page for line in self.lines(name) for page in re.split(r"[,;]?\s+(?=/|https?://)", line)]

    def has(self, name: str) -> bool:
        return bool(self.text(name))

    def day(self, name: str) -> date | None:
        return parse_date(text, name) if (text := self.text(name)) else None

    def number(self, name: str) -> int:
        if not re.fullmatch("[0-9]{1,9}", text := self.text(name) or ""):
            raise UsageError(phrase("Give a whole number."), field=name)
        return int(text)

    def files(self, name: str) -> list[UploadFile]:
        return [each for each in self.values.getlist(name) if isinstance(each, UploadFile) and each.filename]

    def problem(self, name: str) -> TrackerError | None:
        return self.error if self.error and self.error.field == name else None


async def _posted(request: Request) -> AsyncIterator[Form]:
    async with request.form(max_part_size=_MOST_FIELD_BYTES) as values, turn_to_post(request):
        yield Form(values)


async def _asked(request: Request) -> Form:
    return Form(ImmutableMultiDict(request.query_params.multi_items()))


Posted = Annotated[Form, Depends(_posted)]
"""Put it after the visit, so that a stranger's upload is never read."""
Asked = Annotated[Form, Depends(_asked)]


@dataclass(frozen=True)
class Done:
    """Where a form leads, and what is said there."""

    url: str
    message: str | None = None
    warnings: Sequence[str] = ()


@dataclass
class _Submission:
    turn: Lock = field(default_factory=Lock)
    done: Done | None = None


class Submissions:
    """Each form that is shown has a random field, so only a second click sends the very same values again."""

    def __init__(self) -> None:
        self._recent: TTLCache[tuple[str | None, str], _Submission] = TTLCache(_MOST_KEPT, _KEPT_SECONDS)
        self._lock = Lock()

    def once(self, user: str | None, path: str, form: Form, act: Callable[[], Done]) -> tuple[str, Done]:
        """A repeat waits for the first, and gets its outcome. One that failed may be tried again."""
        sent = [
            (name, value if isinstance(value, str) else (value.filename, value.size))
            for name, value in form.values.multi_items()
        ]
        key = hashlib.sha256(ascii((path, sent)).encode()).hexdigest()[:20]
        with self._lock:
            submission = self._recent.setdefault((user, key), _Submission())
        with submission.turn:
            submission.done = submission.done or act()
            return key, submission.done

    def outcome(self, user: str | None, key: str) -> Done | None:
        with self._lock:
            submission = self._recent.get((user, key))
        return submission.done if submission else None
