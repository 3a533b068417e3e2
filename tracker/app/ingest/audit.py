"""Look through the stored numbers for what should never have been stored, and name the repair.

Most of it is refused on the way in now, but version 0.1 let it through.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from tracker.app.ingest.strays import STRAY_DAYS, runs_of
from tracker.app.ingest.sync_state import SyncState, days_in, read_sync_state
from tracker.days import Span, spans_of
from tracker.hypotheses.source_info import SourceInfo, source_info
from tracker.metrics import CLICKS, IMPRESSIONS, is_outcome
from tracker.next_steps import Step
from tracker.pages import host_of
from tracker.sources.files.completeness import days_without_clickless_rows
from tracker.stats.arrays import Floats
from tracker.stats.panel import days_of
from tracker.store.daily import load_panel
from tracker.store.journal import entries
from tracker.store.months import days_where, days_with_traffic, pages_in, stored_months
from tracker.store.series import Coverage, Series, all_series, coverage, days_with_data
from tracker.store.site import is_own_host, site_for
from tracker.store.transaction import Transaction

_SILENT_DAYS = 3
_NEVER_NEAR_ZERO = 8
_LEAST_CELLS = 10
_LEAST_SHARE = 0.1


@dataclass(frozen=True)
class Fault:
    source: str | None
    message: str
    certain: bool = True


def audit(tx: Transaction) -> Iterator[Fault]:
    yield from _two_sites(tx)
    for info in source_info(tx).values():
        own = [series for series in all_series(tx) if series.source == info.name]
        counted = [series for series in own if series.metric == info.default_metric]
        by_page = Series(info.name, info.default_metric or "")
        busy = sorted({day for series in counted for day in days_with_traffic(tx, series)})
        yield from _days_ahead(tx, info, counted)
        yield from _negatives(tx, info, own)
        yield from _other_sites(tx, info, by_page)
        if not info.fetched:
            yield from _stray_days(info, [day for day in busy if day <= tx.today])
            yield from _cut_dumps(tx, info)
        elif state := read_sync_state(tx, info.name):
            yield from _unchecked_days(tx, info, state, set(busy))


def _repair(info: SourceInfo, days: Span) -> str:
    if info.fetched:
        return f"Fetch them again with `{Step('collect', source=info.name, since=days.first)}`."
    drop = Step("drop", source=info.name, since=days.first, until=days.last)
    return f"Remove them with `{drop}`, and import the right file."


def _two_sites(tx: Transaction) -> Iterator[Fault]:
    """Only version 0.1 changed the main host without naming it in the entry's details."""
    changes = [entry for entry in entries(tx, actions=["main_host"]) if "host" not in entry.details]
    if len(changes) <= (2 if tx.config.former_site else 1):
        return
    later = entries(tx, actions=["data_dropped"], after_id=changes[-1].id)
    cleared = {
        each.details["source"]
        for each in later
        if not any(map(each.details.get, ("pages", "since", "until")))
    }
    for info in source_info(tx).values():
        if info.has_data and info.name not in cleared:
            yield Fault(
                info.name,
                f"This database's `site` changed on {changes[1].day}, so two sites may have overwritten each "
                "other's days. Give each a database of its own, then run "
                f"`{Step('drop', source=info.name)}` and load it again. If it only moved, set `former_site`.",
            )


def _days_ahead(tx: Transaction, info: SourceInfo, counted: list[Series]) -> Iterator[Fault]:
    latest = tx.today + timedelta(1)  # Somewhere it is tomorrow already.
    if ahead := [day for series in counted for day in coverage(tx, series) if day > latest]:
        repair = (
            Step("collect") if info.fetched else Step("drop", source=info.name, since=tx.today + timedelta(1))
        )
        yield Fault(
            info.name,
            f"It holds days in the future, through {max(ahead)}, from a wrong clock or a mistyped date. "
            f"If today is {tx.today}, run `{repair}`.",
        )


def _stray_days(info: SourceInfo, busy: list[date]) -> Iterator[Fault]:
    runs = runs_of(busy)
    main = max(reversed(runs), key=len)
    for run, following in zip(runs, [*runs[1:], None], strict=True):
        if run is not main and len(run) <= STRAY_DAYS:
            # The days between may have been filled with zeros.
            days = Span(run[0], following[0] - timedelta(1) if following else run[-1])
            drop = Step("drop", source=info.name, since=days.first, until=days.last)
            yield Fault(
                info.name,
                f"Its rows of {Span(run[0], run[-1])} lie far from the rest, as after a mistyped year. "
                f"Remove them with `{drop}`.",
            )


def _negatives(tx: Transaction, info: SourceInfo, own: list[Series]) -> Iterator[Fault]:
    found = [
        (series.metric, day)
        for series in own
        if not is_outcome(series.metric)
        for month, values in stored_months(tx, series)
        for day in days_where(month, values < 0)
    ]
    if found:
        metrics, days = zip(*found, strict=True)
        span, names = Span(min(days), max(days)), ", ".join(dict.fromkeys(metrics))
        yield Fault(info.name, f"It holds negative {names} on {span}. {_repair(info, span)}")


def _other_sites(tx: Transaction, info: SourceInfo, by_page: Series) -> Iterator[Fault]:
    main, pages = site_for(tx).host or "", pages_in(tx, by_page)
    hosts = Counter(host for page in pages if (host := host_of(page)) and not is_own_host(tx, main, host))
    for host, count in hosts.most_common(3):
        # Analytics also see a few translated and cached copies, which do no harm.
        if (is_many := count >= _LEAST_SHARE * len(pages)) or not info.fetched:
            drop = Step("drop", source=info.name, page=f"//{host}*")
            yield Fault(
                info.name,
                f"{count:,} of its pages are on {host}, not {main}. Remove them with `{drop}`, or add that "
                "host to `live.hosts` if it is this site's.",
                certain=is_many,
            )


def _cut_dumps(tx: Transaction, info: SourceInfo) -> Iterator[Fault]:
    series = Series(info.name, info.traffic_metric or "")
    whole = _whole_days(tx, series)
    cut = _without_clickless_rows(tx, info.name) if series.metric == CLICKS else set()
    for month, values in stored_months(tx, series):
        is_whole = np.array([day in whole for day in month])
        cut.update(month if _stop_short(values[:, is_whole]) else ())
    if cut & whole:
        days = Span(min(cut & whole), max(cut & whole))
        yield Fault(
            info.name,
            f"On {days} its rows with the fewest {series.metric} are missing, as in a dump cut at its top "
            f"rows, and count as zeros. {_repair(info, days)}",
        )


def _stop_short(counts: Floats) -> bool:
    """Counts thin out towards zero. Cut ones crowd at an edge, and their pages jump between it and zero."""
    edge = float(counts.min(where=counts > 0, initial=np.inf))
    is_near = (counts >= edge) & (counts <= max(edge + 1, 1.1 * edge))
    gaps = (counts[is_near.any(axis=1)] == 0).sum()
    # Sampled counts come in steps, and those of a steady page are all alike.
    is_crowded = is_near.sum() >= _LEAST_CELLS and len(np.unique(counts[is_near])) > 1
    return bool(edge > 1 and is_crowded and gaps >= _LEAST_CELLS)


def _without_clickless_rows(tx: Transaction, source: str) -> set[date]:
    """Those days on which the impressions of such rows count as zeros."""
    impressions = Series(source, IMPRESSIONS)
    clicks, shown = (dict(stored_months(tx, each)) for each in (Series(source, CLICKS), impressions))
    cells = []
    for month in clicks.keys() & shown.keys():
        if clicks[month].shape == shown[month].shape:
            at = np.nonzero((clicks[month] <= 1) & (shown[month] > 0))
            cells.append((at[1] + month.first.toordinal(), clicks[month][at], shown[month][at]))
    found = days_without_clickless_rows(*map(np.concatenate, zip(*cells, strict=True))) if cells else set()
    return found & _whole_days(tx, impressions)


def _whole_days(tx: Transaction, series: Series) -> set[date]:
    return {day for day, scope in days_with_data(tx, series).items() if scope == Coverage.SITE}


def _unchecked_days(tx: Transaction, info: SourceInfo, state: SyncState, busy: set[date]) -> Iterator[Fault]:
    since_first_row = Span(min(busy, default=date.max), tx.today)
    asked = days_in(state.asked if state.is_from_first_release else state.unchecked)
    unchecked = {day for day in asked - days_in(state.dropped) if day in since_first_row}
    if silent := [span for span in spans_of(unchecked - busy) if len(span) >= _SILENT_DAYS]:
        yield Fault(
            info.name,
            f"It has no rows for {', '.join(map(str, silent[:5]))}, and an earlier version may have asked "
            f"for those days while the clock was ahead. {_repair(info, silent[0])}",
        )
    suspect = unchecked - days_in(silent)
    if suspect and (lost := sorted(suspect & _sudden_zeros(tx, info))):
        yield Fault(
            info.name,
            f"Busy pages are at zero on {', '.join(map(str, spans_of(lost)[:5]))}, and an earlier version "
            f"stored those replies unchecked. {_repair(info, Span(lost[0], lost[-1]))}",
        )


def _sudden_zeros(tx: Transaction, info: SourceInfo) -> set[date]:
    panel = load_panel(tx, Series(info.name, info.traffic_metric or ""))
    if panel is None:
        return set()
    # A page that is never near zero does not reach it by chance. One that stays there was taken down.
    least = panel.values.min(axis=1, where=panel.values > 0, initial=np.inf)
    values = panel.values[(least >= _NEVER_NEAR_ZERO) & ((panel.values > 0).sum(axis=1) >= _LEAST_CELLS)]
    has_begun = np.logical_or.accumulate(values > 0, axis=1)
    comes_back = np.logical_or.accumulate(values[:, ::-1] > 0, axis=1)[:, ::-1]
    is_current = (values[:, -_LEAST_CELLS:] > 0).any(axis=1, keepdims=True)
    return days_where(days_of(panel), (values == 0) & has_begun & (comes_back | is_current))
