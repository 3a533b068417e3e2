"""What the live site and Google's crawls say about a whole hypothesis."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, timedelta

from tracker.hypotheses import lifecycle
from tracker.hypotheses.catalog import get_hypothesis, hypothesis_row
from tracker.hypotheses.records import Finding, Hypothesis, Status
from tracker.hypotheses.sightings import (
    NOT_SHIPPED,
    REVERTED,
    Sighting,
    before_and_after,
    sightings,
    went_live,
)
from tracker.hypotheses.snapshots import crawls_of, snapshots_of
from tracker.hypotheses.wording import pages_named
from tracker.pages import SITE
from tracker.phrases import Phrase, phrase
from tracker.store.journal import entries
from tracker.store.work import Work

_WATCHED_AFTER_DAYS = 14
_SPOILING_SHARE = 0.25  # A group's estimate shrugs off a few odd pages.
_LATE_CRAWL_SHARE = 1 / 3
_FIELD_NAMES = {"text_hash": phrase("main text"), "url": phrase("address"), "status": phrase("HTTP status")}


def is_watched(hypothesis: Hypothesis, today: date) -> bool:
    if hypothesis.status == Status.CANCELLED or SITE in hypothesis.pages:
        return False
    return not hypothesis.remeasure_on or today <= hypothesis.remeasure_on + timedelta(_WATCHED_AFTER_DAYS)


def follow(work: Work, hypothesis: Hypothesis) -> list[str]:
    """Act on the latest snapshots. Returns what is news, which is also journalled."""
    snapshots = snapshots_of(work, hypothesis.pages)
    news = []
    if hypothesis.changed_on is None:
        if 2 * sum(went_live(hypothesis, each) for each in snapshots.values()) <= len(snapshots):
            return []
        last_look = max((s.taken_on for each in snapshots.values() for s in each[:-1]), default=work.today)
        lifecycle.start(work, hypothesis.id)
        news.append(f"The planned change went live between {last_look} and today, so the test has started.")
        work.log("live", news[0], hypothesis.id)
        hypothesis = get_hypothesis(work, hypothesis.id)
    if len(hypothesis.pages) == 1 and (
        texts := before_and_after(hypothesis, snapshots.get(hypothesis.pages[0], []))
    ):
        row = hypothesis_row(work, hypothesis.id)
        row.before, row.after = row.before or texts[0], row.after or texts[1]
    told = {entry.details.get("code") for entry in entries(work, hypothesis=hypothesis.id, actions=["live"])}
    for finding in live_findings(work, hypothesis, work.today):
        if finding.code not in told:
            work.log("live", finding.message, hypothesis.id, code=finding.code)
            news.append(finding.message)
    return news


def live_findings(work: Work, hypothesis: Hypothesis, through: date) -> list[Finding]:
    """Each of these spoils the test as evidence."""
    assert hypothesis.changed_on
    seen: dict[str, dict[str, Sighting]] = defaultdict(dict)
    watched = 0
    for page, snapshots in snapshots_of(work, hypothesis.pages).items():
        in_time = [each for each in snapshots if each.taken_on <= through]
        watched += bool(in_time)
        for sighting in sightings(hypothesis, in_time):
            seen[sighting.code].setdefault(page, sighting)
    if hypothesis.reverted_on and hypothesis.reverted_on <= through:
        return []  # Already on record.
    return [
        Finding(code, _worded(next(iter(by_page.values())), list(by_page)))
        for code, by_page in seen.items()
        if len(by_page) >= _SPOILING_SHARE * watched
    ]


def awaiting_recrawl(work: Work, hypothesis: Hypothesis) -> list[str]:
    """The pages to ask Google about today."""
    day = hypothesis.changed_on
    if day is None or hypothesis.status != Status.RUNNING:
        return []
    crawls = crawls_of(work, hypothesis.pages)
    latest = {page: each[-1] for page, each in crawls.items()}
    return [
        page
        for page in hypothesis.pages
        if page not in latest
        or (latest[page].asked_on < work.today and (latest[page].crawled_on or date.min) < day)
    ]


def note_recrawls(work: Work, hypothesis: Hypothesis, crawled: Mapping[str, date | None]) -> None:
    since = hypothesis.changed_on or date.max
    fresh = {page: day for page in hypothesis.pages if (day := crawled.get(page)) and day >= since}
    if fresh:
        work.log(
            "live", f"Google recrawled {pages_named(list(fresh))} on {max(fresh.values())}.", hypothesis.id
        )


def late_recrawl(work: Work, hypothesis: Hypothesis) -> Iterator[Finding]:
    """Only an answer from inside the window proves it: a late crawl may not have been the first."""
    window, changed_on = hypothesis.frame.window, hypothesis.changed_on
    assert window
    assert changed_on
    crawls = crawls_of(work, hypothesis.pages)
    late = window.first + timedelta(len(window) * _LATE_CRAWL_SHARE)
    stale = {
        page: row.asked_on
        for page, rows in crawls.items()
        for row in rows
        if row.asked_on >= late and (row.crawled_on or date.min) < changed_on
    }
    if stale and len(stale) >= _SPOILING_SHARE * len(crawls):
        message = phrase(
            "By {day}, Google had not recrawled {pages}, so the lift understates the change.",
            day=min(stale.values()),
            pages=pages_named(list(stale)),
        )
        yield Finding("not_recrawled", message)


def _worded(sighting: Sighting, pages: list[str]) -> Phrase:
    field = _FIELD_NAMES.get(sighting.field, sighting.field)
    values = {"pages": pages_named(pages), "field": field, "day": sighting.day}
    if sighting.code == NOT_SHIPPED:
        return phrase("On {day}, {pages} still had the old {field}: the change has not shipped.", **values)
    if sighting.code == REVERTED:
        return phrase(
            "Since {day}, {pages} has had the old {field} again: the change was reverted.", **values
        )
    return phrase(
        "On {day}, the {field} of {pages} changed on the live site, after the tested change.", **values
    )
