"""Look at tested and busy pages on the live site. One that cannot be fetched is never a failure."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date, timedelta
from http import HTTPStatus
from itertools import chain, islice
from typing import TYPE_CHECKING

from tracker.app.check import recheck
from tracker.app.project import Project
from tracker.app.transactions import reading, reads, writing
from tracker.config.settings import Config
from tracker.errors import ConfigError, SourceError
from tracker.hypotheses.live import status
from tracker.hypotheses.live.edits import notice_edits
from tracker.hypotheses.live.snapshots import (
    NO_ANSWER,
    Snapshot,
    latest_snapshots,
    store_crawls,
    store_snapshots,
)
from tracker.hypotheses.live.trouble import notice_trouble
from tracker.hypotheses.load import get_hypothesis, list_hypotheses
from tracker.hypotheses.models import Hypothesis, StartedHypothesis
from tracker.hypotheses.request import expand_pages
from tracker.hypotheses.results import Finding
from tracker.phrases import join, phrase
from tracker.reports.traffic.history import histories
from tracker.sources.page_state import PageState
from tracker.store.daily import StoredSeries
from tracker.store.series import Series
from tracker.store.site import site_for
from tracker.store.transaction import Transaction

if TYPE_CHECKING:
    from tracker.sources.live_page import LiveSite, Robots

_ROBOTS_TXT = "robots_txt"
_BUSY_DAYS = 28
_MOST_PAUSED_SECONDS = 300
_PAGES_WHILE_WAITING = 20  # For someone at the keyboard. The daily job fetches the rest.
_GIVE_UP_AFTER = 3
_INSPECTIONS = 200  # In one pass, of the 2,000 a day that Google allows.


@dataclass
class Watched:
    snapshots: list[Snapshot] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def look_at_new(project: Project, hypothesis_id: int) -> tuple[Hypothesis, list[Finding]] | None:
    """The hypothesis comes back as it then stands, since its live page may give its text or start it."""
    if not (site := _live_site(project.config)):
        return None
    hypothesis = reads(get_hypothesis)(project, hypothesis_id)
    if not status.is_watched(hypothesis, project.today()):
        return None
    seen = _watch(project, site, [hypothesis], hypothesis.pages[:_PAGES_WHILE_WAITING])
    hypothesis = reads(get_hypothesis)(project, hypothesis.id)
    messages = seen.warnings or status.first_impressions(hypothesis, seen.snapshots)
    return hypothesis, [Finding("live_page", phrase("{value}", value=message)) for message in messages]


def watch_all(project: Project) -> Watched:
    """The daily look: at every page that is planned, under test or just measured, and then the busiest."""
    site = _live_site(project.config)
    if not site:
        return Watched()
    with reading(project) as tx:
        watched = [each for each in list_hypotheses(tx) if status.is_watched(each, tx.today)]
        tested = dict.fromkeys(page for each in watched for page in each.pages)
        last_seen = {page: each.taken_on for page, each in latest_snapshots(tx, tested).items()}
        busiest = [page for page in _busiest_pages(tx) if page not in tested]
    pages = sorted(tested, key=lambda page: last_seen.get(page, date.min))
    seen = _watch(project, site, watched, pages[: project.config.live.max_pages], busiest)
    seen.warnings += _ask_about_recrawls(project, site, watched)
    return seen


def take_snapshots(project: Project, typed: Sequence[str]) -> Watched:
    site = _live_site(project.config)
    if not site:
        raise ConfigError(
            phrase('Name the site in the config, as in site = "https://example.com", with `live` enabled.')
        )
    with reading(project) as tx:
        pages = expand_pages(tx, site_for(tx), typed)
    seen = _watch(project, site, [], pages[: project.config.live.max_pages])
    if not seen.snapshots:
        raise SourceError(" ".join(seen.warnings))
    return seen


def _live_site(config: Config) -> str | None:
    return config.site if config.live.enabled else None


def _busiest_pages(tx: Transaction) -> list[str]:
    for history in histories(tx):
        if held := history.held():
            since = held.last - timedelta(_BUSY_DAYS)
            stored = StoredSeries(tx, Series(history.source.name, history.metric), since)
            totals = dict(zip(stored.pages, stored.totals(stored.pages).tolist(), strict=True))
            if pages := [page for page, total in totals.items() if total > 0]:
                return sorted(pages, key=lambda page: -totals[page])
    return []


def _watch(
    project: Project,
    site: str,
    hypotheses: Sequence[Hypothesis],
    named: Sequence[str],
    busiest: Sequence[str] = (),
) -> Watched:
    from tracker.sources.live_page import LiveSite, Robots

    live = project.config.live
    with reading(project) as tx:
        copies = tx.fact(_ROBOTS_TXT) or {}
    with closing(LiveSite(site, live.hosts, live.timeout_seconds)) as pages:
        robots = Robots(pages, copies)
        others = islice(_politely(robots, busiest), max(live.max_pages - len(named), 0))
        states, failures = _fetch(pages, chain(named, others))
    warnings = failures or robots.failures[:1]
    if not states:
        return Watched([], warnings)
    with writing(project) as tx:
        tx.remember(_ROBOTS_TXT, robots.copies)
        changed = store_snapshots(tx, states, states.keys() - named)
        for each in list_hypotheses(tx, [each.id for each in hypotheses]):
            if status.is_watched(each, tx.today):
                warnings += [f"#{each.id}: {news}" for news in _follow(tx, each)]
        if changed:
            warnings += [*notice_trouble(tx, changed), *notice_edits(tx, changed, list_hypotheses(tx))]
        answered = {page: state for page, state in states.items() if state.status != NO_ANSWER}
        return Watched([Snapshot(page, tx.today, state) for page, state in answered.items()], warnings)


def _follow(tx: Transaction, hypothesis: Hypothesis) -> list[str]:
    if isinstance(hypothesis, StartedHypothesis):
        return status.follow(tx, hypothesis)
    started = status.start_if_live(tx, hypothesis)
    if started is None:
        return []
    warnings = [known.message for known in recheck(tx, hypothesis.id)]
    return [started, *warnings, *_follow(tx, get_hypothesis(tx, hypothesis.id))]


def _politely(robots: "Robots", pages: Iterable[str]) -> Iterator[str]:
    """Nobody asked for these pages, so robots.txt decides which are fetched, and how fast."""
    paused = 0.0
    for page in filter(robots.allow, pages):
        if (paused := paused + robots.pause(page)) > _MOST_PAUSED_SECONDS:
            return
        time.sleep(robots.pause(page))
        yield page


def _fetch(site: "LiveSite", pages: Iterable[str]) -> tuple[dict[str, PageState], list[str]]:
    from tracker.sources.http import TryAgainError

    states, failures, unreachable = {}, [], 0
    for page in pages:
        try:
            state, unreachable = site.fetch(page), 0
        except SourceError as error:
            state = PageState(NO_ANSWER, site.address(page))
            failures.append(phrase("Could not fetch {page}. {error}", page=page, error=error))
            unreachable += isinstance(error, TryAgainError)
        if state.status == HTTPStatus.TOO_MANY_REQUESTS:  # It says nothing of the page.
            failures.append(
                phrase(
                    "Could not fetch {page}. The site asks for fewer requests: lower `live.max_pages`.",
                    page=page,
                )
            )
            break
        states[page] = state
        if unreachable == _GIVE_UP_AFTER:
            break
    more = phrase("{count} more failed.", count=len(failures) - 1) if failures[1:] else None
    return states, [join([failure, more]) for failure in failures[:1]]


def _ask_about_recrawls(project: Project, site: str, hypotheses: Sequence[Hypothesis]) -> list[str]:
    from tracker.sources.google.search_console import SearchConsoleSettings
    from tracker.sources.live_page import LiveSite

    config = project.config
    consoles = [source for source in config.sources.values() if isinstance(source, SearchConsoleSettings)]
    with reading(project) as tx:
        pages = list({page: None for each in hypotheses for page in status.awaiting_recrawl(tx, each)})
        seen = latest_snapshots(tx, pages[:_INSPECTIONS])
    if not (consoles and pages):
        return []
    crawled, warnings = {}, list[str]()
    try:
        live = LiveSite(site, config.live.hosts, config.live.timeout_seconds)
        with closing(live), closing(consoles[0].open()) as google:
            for page in pages[:_INSPECTIONS]:
                # Google knows a page by the address at which its redirects end.
                at = google.last_crawl(seen[page].state.url if page in seen else live.address(page))
                crawled[page] = at.astimezone(config.zone).date() if at else None
    except SourceError as error:
        warnings.append(phrase("Could not ask Google about recrawls. {error}", error=error))
    with writing(project) as tx:
        store_crawls(tx, crawled)
        for each in hypotheses:
            status.note_recrawls(tx, each, crawled)
    return warnings
