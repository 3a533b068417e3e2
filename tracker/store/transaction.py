"""One transaction, with who is acting and when."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache, cached_property, partial
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python
from sqlmodel import Session, select

from tracker.config.settings import Config
from tracker.pages import lookalike_sections, section_of
from tracker.phrases import Phrase
from tracker.store.json_columns import encode
from tracker.store.tables.daily import PageRow
from tracker.store.tables.journal import PHRASE, FactRow, JournalRow

T = TypeVar("T")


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
        implied = lookalike_sections(self.session.exec(select(PageRow.key)))
        return self.config.sections | {
            key: implied[key] for key in implied.keys() - self.config.sections.keys()
        }

    @cached_property
    def section_of(self) -> Callable[[str], str]:
        return cache(partial(section_of, sections=self.sections))

    def once(self, load: Callable[["Transaction"], list[T]]) -> list[T]:
        """Records that many parts of one use case need. They are kept only if no write can outdate them."""
        if not self.read_only:
            return load(self)
        if load not in self._loaded:
            self._loaded[load] = load(self)
        return list(self._loaded[load])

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
