"""Long work, done beside the requests so that a page can show how far it has come."""

import logging
import secrets
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass, field
from threading import Event, Lock, Semaphore, Thread
from time import monotonic
from typing import Any

from cachetools import TTLCache
from fastapi import HTTPException

from tracker.errors import TrackerError
from tracker.phrases import Phrase, phrase

_AT_ONCE = 3  # An import can take half a gigabyte.
_KEPT_SECONDS = 24 * 3600
_MOST_KEPT = 200
_QUICK_SECONDS = 1.5  # Work that ends within this shows its result, with no page of progress between.


@dataclass
class Task:
    site: str
    about: Any
    """What the page that shows it needs, such as the files that are being read."""
    key: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    stage: Phrase = field(default_factory=lambda: phrase("Waiting for other work to finish"))
    result: Any = None
    error: TrackerError | None = None
    ended: Event = field(default_factory=Event)
    started: float = field(default_factory=monotonic)

    @property
    def seconds(self) -> int:
        return round(monotonic() - self.started)


class Tasks:
    def __init__(self) -> None:
        self._recent: TTLCache[str, Task] = TTLCache(_MOST_KEPT, _KEPT_SECONDS)
        self._lock, self._turns = Lock(), Semaphore(_AT_ONCE)

    def start(self, site: str, about: object, work: Callable[[Task], object]) -> Task:
        """``work`` names its stages. If the server stops, its transaction is rolled back."""
        task = Task(site, about)
        with self._lock:
            self._recent[task.key] = task
        Thread(target=copy_context().run, args=(self._run, task, work), daemon=True).start()
        task.ended.wait(_QUICK_SECONDS)
        return task

    def find(self, site: str, key: str, kind: type) -> Task:
        with self._lock:
            task = self._recent.get(key)
        if task is None or task.site != site or not isinstance(task.about, kind):
            raise HTTPException(410)
        return task

    def _run(self, task: Task, work: Callable[[Task], object]) -> None:
        try:
            with self._turns:
                task.result = work(task)
        except TrackerError as error:
            task.error = error
        except Exception:
            logging.getLogger(__name__).exception("A task failed.")
            task.error = TrackerError(phrase("Something went wrong. The server's log says what."))
        finally:
            task.ended.set()
