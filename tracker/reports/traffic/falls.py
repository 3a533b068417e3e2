"""The site, sections and large pages that have fallen unusually, and which of those falls are news."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np

from tracker.days import Span
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import started
from tracker.hypotheses.wording import amount, some
from tracker.next_steps import Step
from tracker.pages import SITE
from tracker.phrases import Phrase, headed, phrase
from tracker.reports.traffic.events import search_updates
from tracker.reports.traffic.history import History
from tracker.reports.traffic.models import Fall
from tracker.reports.traffic.summary import dated
from tracker.stats.moves import HISTORY_DAYS, Drop, unusual_drops
from tracker.stats.panel import Panel
from tracker.store.journal import Entry, entries
from tracker.store.json_columns import decode, encode
from tracker.store.transaction import Transaction

FELL = "traffic_fell"
"""The journal's action."""

_WEEK_DAYS = 7
# How far apart two weeks may be and still show one fall: of the same pages, or of a part of them.
_SAME_FALL_DAYS, _PART_OF_IT_DAYS = 28, 14


def standing_falls(sources: Sequence[History], through: date) -> list[Fall]:
    """As the data stands on that day, in the first source and any other that is a default one."""
    watched = [
        *sources[:1],
        *(each for each in sources[1:] if each.source.name in each.tx.config.default_sources),
    ]
    return [fall for history in watched for fall in _falls(history, through, name_source=len(watched) > 1)]


def record_new(tx: Transaction, falls: list[Fall]) -> list[Fall]:
    """Put in the journal, and return, those that it does not tell of yet."""
    known = list(map(fall_in, entries(tx, actions=[FELL])))
    new = [fall for fall in falls if not any(_tells_of(old, fall) for old in known)]
    for fall in new:
        tx.log(FELL, fall.message, source=fall.source, fall=encode(fall))
    return new


def fall_in(entry: Entry) -> Fall:
    return decode(Fall, entry.details["fall"])


def _tells_of(old: Fall, new: Fall) -> bool:
    apart = abs((new.days.last - old.days.last).days)
    if old.source != new.source:
        return False
    if (old.section, old.page) == (new.section, new.page):
        return apart <= _SAME_FALL_DAYS
    # A page and its section can pass their bars on different days.
    is_related = old.section is None or (old.section == new.section and None in (old.page, new.page))
    return is_related and apart <= _PART_OF_IT_DAYS


def _falls(history: History, through: date, *, name_source: bool) -> Iterator[Fall]:
    if not (last := history.recent_end(through)):
        return
    days, week = Span.ending(last, HISTORY_DAYS), Span.ending(last, _WEEK_DAYS)
    pages, sections = _under_new_addresses(history.tx, *history.pages(days))
    drops = unusual_drops(pages, sections) if sections else []
    if totals := history.totals(days, week):
        drops = unusual_drops(totals, [SITE]) + [drop for drop in drops if drop.section]
    for drop in drops:
        yield Fall(
            source=history.source.name,
            section=drop.section,
            page=drop.page,
            days=drop.days,
            before=drop.before,
            after=drop.after,
            message=_message(history, drop, week, name_source),
        )


def _under_new_addresses(tx: Transaction, panel: Panel, sections: list[str]) -> tuple[Panel, list[str]]:
    """A recorded migration empties its old addresses, and that is no fall."""
    moved: dict[str, str] = {}
    for test in sorted(started(list_hypotheses(tx)), key=lambda test: test.changed_on):
        if test.redirects and not test.voided_on:
            moved = {old: test.redirects.get(new, new) for old, new in moved.items()} | test.redirects
    if moved.keys().isdisjoint(panel.pages):
        return panel, sections
    pages, rows = np.unique([moved.get(page, page) for page in panel.pages], return_inverse=True)
    values = np.zeros((len(pages), panel.values.shape[1]))
    np.add.at(values, rows, panel.values)
    return Panel(pages.tolist(), panel.start, values), list(map(tx.section_of, pages.tolist()))


def _message(history: History, drop: Drop, week: Span, name_source: bool) -> Phrase:
    if drop.section is None:
        subject = phrase("the whole site")
        if drop.mostly_in not in (None, SITE):
            subject = phrase("the whole site, mostly in {section},", section=drop.mostly_in)
    elif drop.page:
        subject = phrase("the page {page}", page=drop.page)
    else:
        subject = phrase("the section {section}", section=drop.section)
    text = phrase(
        "{subject} is down {fall:.0%} in {metric}: {after} a day in {week}, against {before} before.",
        subject=subject,
        fall=1 - drop.after / drop.before,
        metric=history.metric,
        after=amount(drop.after, history.metric),
        before=amount(drop.before, history.metric),
        week=week,
    )
    events = search_updates(
        history.tx, history.source.engine, Span(drop.days.shifted(-_WEEK_DAYS).first, week.last)
    )
    if not drop.after:
        text = phrase("{text} With nothing at all left, check the data first.", text=text)
    elif updates := dated([event for event in events if event.kind == "search_update"]):
        text = phrase("{text} In those days: {events}.", text=text, events=some(updates))
    source = history.source.name if name_source else None
    step = Step("explain", page=drop.page, since=drop.days.first, until=drop.days.last, source=source)
    lead_in = phrase("Unusual fall in {source}", source=source) if source else phrase("Unusual fall")
    return headed(lead_in, phrase("{text} See `{step}`.", text=text, step=step))
