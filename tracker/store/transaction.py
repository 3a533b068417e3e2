"""One transaction, with who is acting and when."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from pydantic_core import to_jsonable_python
from sqlmodel import Session

from tracker.config.settings import Config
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
