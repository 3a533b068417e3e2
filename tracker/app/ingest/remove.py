"""Take daily numbers out again: the last import, or a source's pages and days. A backup comes first."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from tracker.app.backup import copy_before
from tracker.app.ingest.sync_state import days_in, read_sync_state, write_sync_state
from tracker.app.measure import revised_tests
from tracker.app.project import Project
from tracker.app.transactions import reads, write
from tracker.days import ALL_DAYS, Span, span_between, spans_of
from tracker.errors import NotFoundError, StateError, did_you_mean
from tracker.hypotheses.baselines import release_frames
from tracker.next_steps import BLANK, Step
from tracker.pages import SITE, matches
from tracker.phrases import join, phrase
from tracker.store.daily import forget_days, forget_pages
from tracker.store.journal import Entry, entries
from tracker.store.months import pages_in
from tracker.store.query_rows import forget_queries, query_days
from tracker.store.series import (
    Series,
    all_series,
    days_with_data,
    ensure_source,
    page_ids,
    stored_metrics,
)
from tracker.store.site import MAIN_HOST, site_for
from tracker.store.transaction import Transaction
from tracker.store.undo import KEPT_IMPORTS, take_back, undoable


@dataclass(frozen=True)
class Removed:
    source: str
    message: str
    days: int
    backup: Path
    warnings: list[str] = field(default_factory=list)
    revised: Sequence[int] = ()
    """The tests that will be measured again."""


def undo_import(project: Project, why: str | None = None, meant: int | None = None) -> Removed:
    """Each call takes back one more import. Days that were fetched or dropped since stay as they are.

    ``meant`` is the journal's entry of the import that was shown to whoever asks.
    """

    def undo(tx: Transaction) -> Removed:
        entry = _last_import(tx)
        if meant not in (None, entry.id):
            raise StateError(
                phrase("Someone has imported or undone a file meanwhile. This is now the last one.")
            )
        if entries(tx, actions=["measured", "held", "alarm"], after_id=entry.id, latest=1):
            project.require_approver(phrase("Tests have been measured since that import."))
        source, before = entry.details["source"], entry.details["before"]
        backup = copy_before(project, tx.session.connection(), "undo")
        restored, left = take_back(tx, entry.id)
        ensure_source(tx, source).engine = before["engine"]
        if before["host"] is None and not tx.config.fetched_sources.keys() & stored_metrics(tx):
            tx.remember(MAIN_HOST, None)
        if state := read_sync_state(tx, source):  # A fetch that found the file's numbers wrote nothing.
            write_sync_state(tx, source, "", state.reopened(restored))
        message = phrase(
            "Took back the import of {files}: {message}", files=entry.details["files"], message=entry.message
        )
        _record(tx, "import_undone", message, source, why, entry=entry.id)
        stay = (
            phrase("{days} had been fetched or dropped since, and stay as they are.", days=spans_of(left))
            if left
            else None
        )
        return Removed(source, message, len(restored), backup, [stay] if stay else [])

    return _with_revised_tests(project, write(project, undo))


@reads
def undoable_import(tx: Transaction) -> Entry | None:
    with suppress(StateError):
        return _last_import(tx)
    return None


def _last_import(tx: Transaction) -> Entry:
    undone = {entry.details["entry"] for entry in entries(tx, actions=["import_undone"])}
    standing = [entry for entry in entries(tx, actions=["imported"]) if entry.id not in undone]
    if not standing:
        raise StateError(phrase("There is no import to take back."))
    if standing[-1].id not in undoable(tx):
        drop = Step("drop", source=BLANK, since=BLANK, until=BLANK)
        raise StateError(
            phrase(
                "What the import of {day} replaced is not kept: it is not among the last {kept}, or an "
                "older version made it. It was: {message} Remove those days with `{step}`, and import the "
                "right file.",
                day=standing[-1].day,
                kept=KEPT_IMPORTS,
                message=standing[-1].message,
                step=drop,
            )
        )
    return standing[-1]


def drop(
    project: Project,
    source: str,
    pages: Sequence[str] = (),
    since: date | None = None,
    until: date | None = None,
    why: str | None = None,
) -> Removed:
    """Without pages or days, the whole source goes. What is dropped is unknown afterwards, never zero."""
    project.require_person()
    days = span_between(since, until)

    def remove(tx: Transaction) -> Removed:
        chosen = _chosen(tx, source, pages, days)
        backup = copy_before(project, tx.session.connection(), "drop")
        id_of, gone = page_ids(tx), set[date]()
        for series, keys in chosen.items():
            ids = np.array([id_of[key] for key in keys], np.int64)
            gone |= forget_pages(tx, series, ids, days) if pages else forget_days(tx, series, days)
        named = sorted({key for keys in chosen.values() for key in keys})
        gone |= forget_queries(tx, source, days, np.array([id_of[key] for key in named]) if pages else None)
        if not pages:
            _stop_asking(tx, source, {series.segment for series in chosen}, days)
        if source not in (left := stored_metrics(tx)):
            ensure_source(tx, source).engine = None
        if not (left or tx.config.site):  # The host was only read from the data.
            tx.remember(MAIN_HOST, None)
        what = (
            phrase("{count:,} pages", count=len(named))
            if named[1:]
            else named[0]
            if named
            else phrase("every page")
        )
        message = (
            phrase(
                "Dropped {what} from {source}, {days}.",
                what=what,
                source=source,
                days=Span(min(gone), max(gone)),
            )
            if gone
            else phrase("Dropped {what} from {source}.", what=what, source=source)
        )
        _record(tx, "data_dropped", message, source, why, pages=list(pages), since=since, until=until)
        return Removed(
            source, message, len(gone), backup, list(_about_fetching(tx, source, pages, days, gone))
        )

    return _with_revised_tests(project, write(project, remove))


def _chosen(tx: Transaction, source: str, pages: Sequence[str], days: Span) -> dict[Series, list[str]]:
    """The source's series, each with the pages that are meant. It refuses what would change nothing."""
    known = stored_metrics(tx)
    if source not in known:
        hint = did_you_mean(source, known, phrase("`{step}` shows what is stored.", step=Step("sources")))
        raise NotFoundError(
            phrase("There is no stored source {source!r}.{hint}", source=source, hint=hint), field="source"
        )
    own = [series for series in all_series(tx) if series.source == source]
    held_days = (day for each in own for day in days_with_data(tx, each, date.max))
    if days != ALL_DAYS and not (query_days(tx, source, days) or any(day in days for day in held_days)):
        raise NotFoundError(
            phrase(
                "{source} holds none of those days. `{step}` shows its days.",
                source=source,
                step=Step("sources"),
            ),
            field="since",
        )
    if not pages:
        return {series: [] for series in own}
    held = {series: pages_in(tx, series) for series in own}
    keys, meant = {key for each in held.values() for key in each}, set[str]()
    for pattern in map(site_for(tx).key, pages):
        if not (found := {key for key in keys if matches(key, pattern)}):
            raise NotFoundError(
                phrase(
                    "{source} holds no page {pattern}.{hint}",
                    source=source,
                    pattern=pattern,
                    hint=did_you_mean(pattern, keys),
                ),
                field="page",
            )
        meant |= found
    # A page without rows in a series still has its zeros there, but the site's totals have no pages.
    by_kind = {
        series: sorted(key for key in meant if (key == SITE) == (series.segment == SITE)) for series in own
    }
    return {series: keys for series, keys in by_kind.items() if keys}


def _stop_asking(tx: Transaction, source: str, segments: Iterable[str], days: Span) -> None:
    """A source that is dropped whole starts afresh. Otherwise the days that are over stay out."""
    for segment in segments:
        if state := read_sync_state(tx, source, segment):
            past = {day for day in days_in(state.asked) if day in days and day < tx.today}
            state = replace(state, dropped=spans_of(days_in(state.dropped) | past))
            write_sync_state(tx, source, segment, None if days == ALL_DAYS else state)


def _about_fetching(
    tx: Transaction, source: str, pages: Sequence[str], days: Span, gone: set[date]
) -> Iterable[str]:
    if source not in tx.config.fetched_sources:
        return
    if pages:
        yield phrase(
            "{source} will send those pages again with any day that is fetched from now on.", source=source
        )
    elif days == ALL_DAYS:
        yield phrase(
            "{source} is still in the config, so the next run fetches its history again.", source=source
        )
    elif gone and min(gone) < tx.today:
        yield phrase(
            "Those days stay out until you run `{step}`.",
            step=Step("collect", source=source, since=min(gone)),
        )


def _record(tx: Transaction, action: str, message: str, source: str, why: str | None, **details: Any) -> None:
    why = (why or "").strip() or None
    tx.log(action, join([message, why]), source=source, why=why, **details)
    release_frames(tx, source)


def _with_revised_tests(project: Project, removed: Removed) -> Removed:
    revised, warnings = revised_tests(project, removed.source)
    return replace(removed, revised=revised, warnings=[*removed.warnings, *warnings])
