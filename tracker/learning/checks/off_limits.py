"""The pages and days that the config keeps from being changed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from tracker.config.settings import Event
from tracker.days import Span
from tracker.pages import SITE, matches
from tracker.phrases import Phrase, phrase
from tracker.store.site import site_for
from tracker.store.transaction import Transaction


@dataclass(frozen=True)
class Freeze:
    event: Event
    pattern: str

    def covers(self, page: str) -> bool:
        return page == SITE or _fits(page, self.pattern)

    @property
    def message(self) -> Phrase:
        told = {"name": self.event.name, "days": self.event.days}
        if self.pattern == "/*":
            return phrase("{name} ({days}) freezes every page.", **told)
        return phrase("{name} ({days}) freezes {pages}.", **told, pages=self.pattern)


@dataclass(frozen=True)
class OffLimits:
    excluded: tuple[str, ...]
    freezes: tuple[Freeze, ...]

    @classmethod
    def of(cls, tx: Transaction) -> Self:
        """The config's patterns may be typed in any way that a page can."""
        frozen = [event for event in tx.config.events if event.frozen]
        key = site_for(tx, [*tx.config.exclude, *(event.pages for event in frozen)]).key
        return cls(
            tuple(map(key, tx.config.exclude)), tuple(Freeze(event, key(event.pages)) for event in frozen)
        )

    def excludes(self, page: str) -> bool:
        return any(_fits(page, pattern) for pattern in self.excluded)

    def frozen(self, days: Span, pages: Iterable[str] = (SITE,)) -> list[Freeze]:
        """Those that touch any of the pages on any of the days."""
        return [
            freeze
            for freeze in self.freezes
            if freeze.event.days.overlaps(days) and any(map(freeze.covers, pages))
        ]


def _fits(page: str, pattern: str) -> bool:
    """/legal/* holds the folder's own page too, and /login holds /login?next=x."""
    path = page.partition("?")[0]
    return any(matches(each, pattern) for each in (page, path, f"{path}/"))
