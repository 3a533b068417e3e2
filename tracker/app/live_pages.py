"""Look at tested pages on the live site. A page that cannot be fetched is a warning, never a failure."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date

from tracker.app.check import recheck
from tracker.app.project import Project
from tracker.app.transactions import reading, reads, writing
from tracker.config.settings import Config
from tracker.errors import ConfigError, SourceError
from tracker.hypotheses.live import status
from tracker.hypotheses.live.snapshots import Snapshot, snapshots_of, store_crawls, store_snapshots
from tracker.hypotheses.load import get_hypothesis, list_hypotheses
from tracker.hypotheses.models import Finding, Hypothesis, StartedHypothesis
from tracker.hypotheses.request import expand_pages
from tracker.phrases import phrase
from tracker.sources.page_state import PageState
from tracker.store.site import site_for
from tracker.store.transaction import Transaction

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
    """The daily look at every page that is planned, under test or just measured."""
    site = _live_site(project.config)
    if not site:
        return Watched()
    with reading(project) as tx:
        watched = [each for each in list_hypotheses(tx) if status.is_watched(each, tx.today)]
        pages = list(dict.fromkeys(page for each in watched for page in each.pages))
        last_seen = {page: each[-1].taken_on for page, each in snapshots_of(tx, pages).items()}
    pages.sort(key=lambda page: last_seen.get(page, date.min))
    seen = _watch(project, site, watched, pages[: project.config.live.max_pages])
    seen.warnings += _ask_about_recrawls(project, site, watched)
    return seen


def take_snapshots(project: Project, typed: Sequence[str]) -> Watched:
    site = _live_site(project.config)
    if not site:
        raise ConfigError(
            'Name the site in the config, as in site = "https://example.com", with `live` enabled.'
        )
    with reading(project) as tx:
        pages = expand_pages(tx, site_for(tx), typed)
    seen = _watch(project, site, [], pages[: project.config.live.max_pages])
    if not seen.snapshots:
        raise SourceError(" ".join(seen.warnings))
    return seen


def _live_site(config: Config) -> str | None:
    return config.site if config.live.enabled else None


def _watch(project: Project, site: str, hypotheses: Sequence[Hypothesis], pages: Sequence[str]) -> Watched:
    states, warnings = _fetch(project.config, site, pages)
    if not states:
        return Watched([], warnings)
    with writing(project) as tx:
        store_snapshots(tx, states)
        for each in list_hypotheses(tx, [each.id for each in hypotheses]):
            if status.is_watched(each, tx.today):
                warnings += [f"#{each.id}: {news}" for news in _follow(tx, each)]
        return Watched([Snapshot(page, tx.today, state) for page, state in states.items()], warnings)


def _follow(tx: Transaction, hypothesis: Hypothesis) -> list[str]:
    if isinstance(hypothesis, StartedHypothesis):
        return status.follow(tx, hypothesis)
    started = status.start_if_live(tx, hypothesis)
    if started is None:
        return []
    warnings = [known.message for known in recheck(tx, hypothesis.id)]
    return [started, *warnings, *_follow(tx, get_hypothesis(tx, hypothesis.id))]


def _fetch(config: Config, site: str, pages: Iterable[str]) -> tuple[dict[str, PageState], list[str]]:
    from tracker.sources.http import TryAgainError
    from tracker.sources.live_page import LiveSite

    states, failures, unreachable = {}, [], 0
    with closing(LiveSite(site, config.live.hosts, config.live.timeout_seconds)) as live:
        for page in pages:
            try:
                states[page], unreachable = live.fetch(page), 0
            except SourceError as error:
                failures.append(f"Could not fetch {page}. {error}")
                unreachable += isinstance(error, TryAgainError)
            if unreachable == _GIVE_UP_AFTER:
                break
    more = f" {len(failures) - 1} more failed." if len(failures) > 1 else ""
    return states, [failure + more for failure in failures[:1]]


def _ask_about_recrawls(project: Project, site: str, hypotheses: Sequence[Hypothesis]) -> list[str]:
    from tracker.sources.google.search_console import SearchConsoleSettings
    from tracker.sources.live_page import LiveSite

    config = project.config
    consoles = [source for source in config.sources.values() if isinstance(source, SearchConsoleSettings)]
    with reading(project) as tx:
        pages = list({page: None for each in hypotheses for page in status.awaiting_recrawl(tx, each)})
        seen = snapshots_of(tx, pages[:_INSPECTIONS])
    if not (consoles and pages):
        return []
    crawled, warnings = {}, []
    try:
        live = LiveSite(site, config.live.hosts, config.live.timeout_seconds)
        with closing(live), closing(consoles[0].open()) as google:
            for page in pages[:_INSPECTIONS]:
                # Google knows a page by the address at which its redirects end.
                at = google.last_crawl(seen[page][-1].state.url if page in seen else live.address(page))
                crawled[page] = at.astimezone(config.zone).date() if at else None
    except SourceError as error:
        warnings.append(f"Could not ask Google about recrawls. {error}")
    with writing(project) as tx:
        store_crawls(tx, crawled)
        for each in hypotheses:
            status.note_recrawls(tx, each, crawled)
    return warnings
