"""One transaction, with who is acting and when."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any

from pydantic_core import to_jsonable_python
from sqlmodel import Session, select

from tracker.config.settings import Config
from tracker.pages import lookalike_sections
from tracker.store.tables.daily import PageRow
from tracker.store.tables.journal import FactRow, JournalRow


@dataclass(frozen=True)
class Transaction:
    session: Session
    config: Config
    now: datetime
    who: str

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

    def log(self, action: str, message: str, hypothesis: int | None = None, **details: object) -> None:
        """Append to the journal. The entry is kept only if the change it describes is."""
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
