"""One transaction, with who is acting and when."""

import json
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache, cached_property, partial
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python
from sqlmodel import Session, select

from tracker.config.settings import Config
from tracker.next_steps import wording_in_force
from tracker.pages import lookalike_sections, section_of
from tracker.phrases import Phrase
from tracker.store.json_columns import encode
from tracker.store.memory import Watched, last_kept, recall
from tracker.store.tables.daily import PageRow
from tracker.store.tables.journal import PHRASE, FactRow, JournalRow

T = TypeVar("T")
K = TypeVar("K")

PAGES = Watched(select(PageRow.key, PageRow.id))


@dataclass(frozen=True)
class Transaction:
    session: Session
    config: Config
    now: datetime
    who: str
    read_only: bool = False
    _loaded: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def today(self) -> date:
        return self.now.astimezone(self.config.zone).date()

    @cached_property
    def sections(self) -> dict[str, str]:
        """Patterns and their sections: the config's, and then those that the site's pages imply."""
        keys = self.contents(PAGES)
        implied = self.keep("sections", keys, lambda: lookalike_sections(key for key, _ in json.loads(keys)))
        return self.config.sections | {
            key: implied[key] for key in implied.keys() - self.config.sections.keys()
        }

    @cached_property
    def section_of(self) -> Callable[[str], str]:
        return self.keep(
            "section of", self.sections, lambda: cache(partial(section_of, sections=self.sections))
        )

    def once(self, load: Callable[["Transaction"], list[T]]) -> list[T]:
        """Records that many parts of one use case need. They are kept only if no write can outdate them."""
        if not self.read_only:
            return load(self)
        if load not in self._loaded:
            self._loaded[load] = load(self)
        return list(self._loaded[load])

    def keep(self, name: Hashable, version: object, work: Callable[[], T]) -> T:
        """Work it out once for many transactions. ``version`` must cover all the rows that it reads."""
        return recall(self._place(name), (self._setting, version), work)

    def keep_each(
        self, name: Hashable, versions: Mapping[K, object], work: Callable[[list[K]], Mapping[K, T]]
    ) -> dict[K, T]:
        """As ``keep``, for many values. ``work`` is given the keys of those whose versions are new."""

        def update() -> dict[K, T]:
            known, values = self.last_kept(name, ({}, {}))
            new = [key for key, version in versions.items() if key not in known or known[key] != version]
            values = {**values, **work(new)} if new else values
            return {key: values[key] for key in versions}

        return self.keep(name, versions, update)

    def last_kept(self, name: Hashable, default: tuple[Any, Any] = (None, None)) -> tuple[Any, Any]:
        """A version and its value, which may be outdated. They are of today and of this config."""
        version, value = last_kept(self._place(name))
        return (version[1], value) if version and version[0] == self._setting else default

    def contents(self, rows: Watched) -> str:
        """As one JSON text, to serve as a version. That costs far less than fetching them."""
        self.session.flush()
        connection = self.session.connection()
        return connection.scalar(rows.as_json(connection.dialect.name)) or "[]"

    @property
    def _setting(self) -> object:
        # Equal configs may differ in the order of sections or sources. One text gives one object.
        return id(self.config), self.config, self.today

    def _place(self, name: Hashable) -> Hashable:
        return self.session.connection().engine.url, wording_in_force(), name

    def log(self, action: str, message: str, hypothesis: int | None = None, **details: object) -> None:
        """Append to the journal. The entry is kept only if the change it describes is."""
        if isinstance(message, Phrase):
            details[PHRASE] = encode(message)
        self.session.add(
            JournalRow(
                at=self.now,
                day=self.today,
                who=self.who,
                action=action,
                hypothesis_id=hypothesis,
                message=str(message),
                details=to_jsonable_python(details),
            )
        )

    def fact(self, name: str) -> Any:
        row = self.session.get(FactRow, name)
        return row.value if row else None

    def remember(self, name: str, value: object) -> None:
        self.session.merge(FactRow(name=name, value=to_jsonable_python(value)))
