"""What the live site and Google's crawls say about a whole hypothesis."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from http import HTTPStatus

from tracker.hypotheses import lifecycle
from tracker.hypotheses.live.noticed import FIELD_NAMES
from tracker.hypotheses.live.page_diff import (
    NOT_SHIPPED,
    REVERTED,
    TEXT_FIELDS,
    PageChange,
    before_and_after,
    fields_of,
    late_in,
    page_changes,
    shows_new_text,
    went_live,
)
from tracker.hypotheses.live.snapshots import Snapshot, crawls_of, snapshots_of
from tracker.hypotheses.live.text import is_text
from tracker.hypotheses.load import hypothesis_row
from tracker.hypotheses.models import SPOILING_SHARE, Hypothesis, StartedHypothesis, Status
from tracker.hypotheses.results import Finding
from tracker.hypotheses.wording import pages_named
from tracker.next_steps import Step
from tracker.pages import SITE
from tracker.phrases import Phrase, phrase
from tracker.store.journal import entries
from tracker.store.transaction import Transaction

_WATCHED_AFTER_DAYS = 14


def is_watched(hypothesis: Hypothesis, today: date) -> bool:
    if hypothesis.dropped or SITE in hypothesis.pages:
        return False
    return not hypothesis.remeasure_on or today <= hypothesis.remeasure_on + timedelta(_WATCHED_AFTER_DAYS)


def start_if_live(tx: Transaction, plan: Hypothesis) -> str | None:
    """Start a plan if most of its pages show the change. Returns the news, which is also journalled."""
    snapshots = snapshots_of(tx, plan.pages)
    if 2 * sum(went_live(plan, each) for each in snapshots.values()) <= len(snapshots):
        return None
    last_look = max(each.taken_on for page in snapshots.values() for each in page[:-1])
    lifecycle.start(tx, plan.id)
    news = (
        phrase("The planned change went live today, so the test has started.")
        if last_look == tx.today
        else phrase(
            "The planned change went live between {day} and today, so the test has started.", day=last_look
        )
    )
    tx.log("live", news, plan.id)
    return news


def follow(tx: Transaction, hypothesis: StartedHypothesis) -> list[str]:
    """Act on the latest snapshots of a change that is made. Returns what is news, and journals it."""
    if len(hypothesis.pages) == 1:
        [page] = hypothesis.pages
        before, after = before_and_after(hypothesis, snapshots_of(tx, [page]).get(page, []))
        row = hypothesis_row(tx, hypothesis.id)
        row.before, row.after = row.before or before, row.after or after
    told = {entry.details.get("code") for entry in entries(tx, hypothesis=hypothesis.id, actions=["live"])}
    news = [each for each in live_findings(tx, hypothesis, tx.today) if each.code not in told]
    for finding in news:
        tx.log("live", finding.message, hypothesis.id, code=finding.code)
    return [finding.message for finding in news]


def first_impressions(hypothesis: Hypothesis, snapshots: Sequence[Snapshot]) -> Iterator[str]:
    """What whoever records a change should hear at once, though it may yet come right."""
    planned, kind = hypothesis.changed_on is None, hypothesis.change
    if broken := [each for each in snapshots if each.state.status != HTTPStatus.OK]:
        if not (planned and "status" in fields_of(hypothesis)):
            pages = pages_named([each.page for each in broken])
            yield phrase(
                "The live site answers HTTP {status} for {pages}.", status=broken[0].state.status, pages=pages
            )
    elif len(snapshots) == 1 and kind in TEXT_FIELDS:
        text = getattr(snapshots[0].state, kind) or ""
        if planned and is_text(text, hypothesis.after):
            yield phrase(
                "The live {change} is {text!r}. If that is the change, run `{step}`.",
                change=kind,
                text=text,
                step=Step("start", hypothesis.id),
            )
        elif not planned and shows_new_text(hypothesis, text) is False:
            yield phrase(
                "The live {change} is {text!r}, so the change may not have shipped yet.",
                change=kind,
                text=text,
            )


def live_findings(tx: Transaction, hypothesis: StartedHypothesis, through: date) -> list[Finding]:
    """Each of these spoils the test as evidence."""
    seen: dict[str, dict[str, PageChange]] = defaultdict(dict)
    watched = 0
    for page, snapshots in snapshots_of(tx, hypothesis.pages).items():
        in_time = [each for each in snapshots if each.taken_on <= through]
        watched += bool(in_time)
        for change in page_changes(hypothesis, in_time):
            seen[change.code].setdefault(page, change)
    if hypothesis.reverted_on and hypothesis.reverted_on <= through:
        return []  # Already on record.
    return [
        Finding(code, _worded(next(iter(by_page.values())), list(by_page)))
        for code, by_page in seen.items()
        if len(by_page) >= SPOILING_SHARE * watched
    ]


def awaiting_recrawl(tx: Transaction, hypothesis: Hypothesis) -> list[str]:
    """The pages to ask Google about today."""
    day = hypothesis.changed_on
    if day is None or hypothesis.status != Status.RUNNING:
        return []
    crawls = crawls_of(tx, hypothesis.pages)
    latest = {page: each[-1] for page, each in crawls.items()}
    return [
        page
        for page in hypothesis.pages
        if page not in latest
        or (latest[page].asked_on < tx.today and (latest[page].crawled_on or date.min) < day)
    ]


def note_recrawls(tx: Transaction, hypothesis: Hypothesis, crawled: Mapping[str, date | None]) -> None:
    since = hypothesis.changed_on or date.max
    fresh = {page: day for page in hypothesis.pages if (day := crawled.get(page)) and day >= since}
    if fresh:
        tx.log(
            "live",
            phrase(
                "Google recrawled {pages} on {day}.", pages=pages_named(list(fresh)), day=max(fresh.values())
            ),
            hypothesis.id,
        )


def late_recrawl(tx: Transaction, hypothesis: StartedHypothesis) -> Phrase | None:
    """Only an answer from inside the window proves it: a late crawl may not have been the first."""
    window, changed_on = hypothesis.frame.window, hypothesis.changed_on
    crawls = crawls_of(tx, hypothesis.pages)
    stale = {
        page: row.asked_on
        for page, rows in crawls.items()
        for row in rows
        if row.asked_on >= late_in(window) and (row.crawled_on or date.min) < changed_on
    }
    if stale and len(stale) >= SPOILING_SHARE * len(crawls):
        return phrase(
            "By {day}, Google had not recrawled {pages}, so the lift understates the change.",
            day=min(stale.values()),
            pages=pages_named(list(stale)),
        )
    return None


def _worded(change: PageChange, pages: list[str]) -> Phrase:
    field = FIELD_NAMES.get(change.field, change.field)
    values = {"pages": pages_named(pages), "field": field, "day": change.day}
    if change.code == NOT_SHIPPED:
        return phrase("On {day}, {pages} still had the old {field}: the change had not shipped.", **values)
    if change.code == REVERTED:
        return phrase(
            "Since {day}, {pages} has had the old {field} again: the change was reverted.", **values
        )
    return phrase(
        "On {day}, the {field} of {pages} changed on the live site, after the tested change.", **values
    )
