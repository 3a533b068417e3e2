"""Google's Search Status Dashboard, which lists the latest ranking updates and incidents."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

import requests
from pydantic import AwareDatetime, RootModel

from tracker.errors import SourceError
from tracker.sources.events import SearchEvent
from tracker.sources.http import Message, TryAgainError, send

_TIMEOUT_SECONDS = 15


class _Update(Message):
    when: AwareDatetime
    text: str = ""


class _Incident(Message):
    begin: AwareDatetime
    end: AwareDatetime | None = None
    external_desc: str
    service_name: str = "Ranking"
    updates: tuple[_Update, ...] = ()

    @property
    def is_only_announced(self) -> bool:
        latest = max(self.updates, key=lambda update: update.when, default=None)
        return self.end is None and latest is not None and latest.text.startswith("Preannounced")


def read_updates(url: str) -> list[SearchEvent]:
    try:
        with requests.Session() as session:
            reply = send(session, url, _TIMEOUT_SECONDS)
    except TryAgainError as again:
        raise again.error from None
    incidents = reply.read(RootModel[list[_Incident]]) if reply.status == 200 else None
    if incidents is None:
        raise SourceError(f"It answered {reply.status}, with no list of incidents. Check `updates_feed`.")
    return [
        SearchEvent(
            engine="google",
            kind=each.service_name.lower(),
            name=each.external_desc,
            first=_day(each.begin),
            last=_day(each.end) if each.end else None,
        )
        for each in incidents.root
        if not each.is_only_announced
    ]


def _day(moment: datetime) -> date:
    """Search Console's days, like the shipped list's, are Pacific."""
    return moment.astimezone(ZoneInfo("America/Los_Angeles")).date()
