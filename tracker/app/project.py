"""A config, its database, and whoever is acting on them."""

import getpass
import os
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from enum import StrEnum
from pathlib import Path
from typing import TextIO

from tracker.config.load import load_config
from tracker.config.settings import Config
from tracker.days import PLAUSIBLE_YEARS
from tracker.errors import ForbiddenError, StateError, UsageError, did_you_mean
from tracker.next_steps import Field
from tracker.phrases import Phrase, join, phrase
from tracker.store.database import Database
from tracker.writing import replacing

SCHEDULER = "scheduler"


class Role(StrEnum):
    """What an account may do on one site. Each may do all that those before it may."""

    VIEWER = "viewer"
    EDITOR = "editor"
    APPROVER = "approver"

    def includes(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


@dataclass(frozen=True)
class Project:
    config: Config
    database: Database
    who: str
    role: Role | None = None
    """Of an account or a token. Someone at a terminal has none, and is not limited by one."""

    @classmethod
    def open(cls, config_path: str | Path | None = None, who: str | None = None) -> "Project":
        return cls.of(load_config(config_path), who)

    @classmethod
    def of(cls, config: Config, who: str | None = None) -> "Project":
        name = (who or "").strip() or os.environ.get("TRACKER_AUTHOR") or config.author or _login_name()
        return cls(config, Database(config.folder, config.database_url), name)

    def acting_as(self, who: str, role: Role | None = None) -> "Project":
        return replace(self, who=who, role=role)

    def now(self) -> datetime:
        """The only place where a site reads the clock."""
        now = datetime.now(self.config.zone)
        if self.config.simulated_today:
            now = datetime.combine(self.config.simulated_today, now.timetz())
        if now.year not in PLAUSIBLE_YEARS:
            raise StateError(
                phrase("This machine's clock says {day}. Set it right, and try again.", day=now.date())
            )
        return now.astimezone(UTC)

    def today(self) -> date:
        return self.now().astimezone(self.config.zone).date()

    def may(self, role: Role) -> bool:
        return self.role is None or self.role.includes(role)

    def require(self, role: Role) -> None:
        if role == Role.APPROVER:
            self.require_approver()
        elif not self.may(role):
            raise ForbiddenError(
                phrase("You may read this site, but not change it. Ask one of its approvers.")
            )

    def require_approver(self, because: Phrase | None = None, field: str | None = None) -> None:
        if not self.may(Role.APPROVER):
            told = join([because, phrase("Only an approver of this site may do that. Ask one.")])
            raise ForbiddenError(told, field=field)

    def require_person(self) -> None:
        """An approver, or without accounts one of the config's people: an audit trail, not authentication."""
        self.require_approver()
        people = self.config.people
        if self.role is None and people and self.who not in people:
            hint = did_you_mean(
                self.who,
                people,
                phrase("Give {field} with one of: {people}.", field=Field("by"), people=people),
            )
            raise UsageError(
                phrase("{who!r} is not among the config's `people`.{hint}", who=self.who, hint=hint),
                field="by",
            )

    def output_file(self, out: Path) -> AbstractContextManager[TextIO]:
        """A file to write in, at a path that the user chose."""
        if out.resolve() in (own.resolve() for own in (self.database.file, self.config.file) if own):
            raise UsageError(
                phrase(
                    "{field} {out} would replace the project's own file. Choose another name.",
                    field=Field("out"),
                    out=out,
                ),
                field="out",
            )
        return replacing(out)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "unknown"
