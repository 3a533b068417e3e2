"""Whether a closed window has the data to be measured, and what is missing if not."""

import shlex
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from tracker.days import Span, spans_of
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import Frame, Hypothesis
from tracker.hypotheses.source_info import IMPORT, SourceInfo
from tracker.hypotheses.wording import metric_name, pages_named
from tracker.pages import SITE
from tracker.phrases import Phrase, phrase
from tracker.stats.panel import Panel, cut, known
from tracker.store.series import Coverage

ENOUGH_KNOWN = 0.8
GRACE_DAYS = 14
_USEFUL_HISTORY_DAYS = 420  # A year and the weeks around it, for seasonality.


@dataclass(frozen=True)
class Gap:
    message: Phrase
    lasting: bool = False
    """The data has moved on without filling it."""


def find_gap(context: MeasureContext, hypothesis: Hypothesis, frame: Frame) -> Gap | None:
    """None if the window can be measured."""
    window, info, tested = frame.window, context.info(frame), context.tested(hypothesis, frame)
    assert window
    if info is None or (tested is None and info.fetched):
        return Gap(no_data_advice(frame, info))
    if tested is None:
        return Gap(_download(context, frame, info, dict.fromkeys(hypothesis.pages, date.min)))
    known_through = _known_through(tested)
    # A service that withholds a page's rows has still delivered the day.
    delivered = context.traffic.coverage(frame) if info.fetched else ()
    reached = max((*known_through.values(), *delivered))
    is_known = known(cut(tested, days=window))
    if reached >= window.last and is_known.mean() >= ENOUGH_KNOWN:
        return None
    if not info.fetched and (
        behind := {page: day for page, day in known_through.items() if day < window.last}
    ):
        return Gap(_download(context, frame, info, behind))
    if reached < window.last:
        message = phrase(
            "{source} has data through {last}, and the window needs {needed}.",
            source=info.name,
            last=reached,
            needed=window.last,
        )
        return Gap(no_data_advice(frame, info) if reached == date.min else message)
    missing = [day for day, whole in zip(window, np.all(is_known, axis=0).flat, strict=True) if not whole]
    remedy = (
        phrase("Fetch them again with `tracker collect --since {day}`.", day=missing[0])
        if info.fetched
        else phrase("Import those days, and it will be measured.")
    )
    message = phrase(
        "{source} lacks {count} of the window's {days} days ({missing}). {remedy}",
        source=info.name,
        count=len(missing),
        days=len(window),
        missing=spans_of(missing)[:5],
        remedy=remedy,
    )
    return Gap(message, lasting=reached >= window.last + timedelta(GRACE_DAYS))


def _known_through(tested: Panel) -> dict[str, date]:
    return {
        page: tested.start + timedelta(int(np.flatnonzero(days)[-1])) if days.any() else date.min
        for page, days in zip(tested.pages, known(tested), strict=True)
    }


def no_data_advice(frame: Frame, info: SourceInfo | None) -> Phrase:
    """What to do about a frame that has no numbers yet."""
    if frame.source is None:
        return phrase(
            "There is no data yet. Connect a source with `tracker init`, or load a file with "
            "`tracker import`."
        )
    if info and info.fetched:
        return phrase(
            "{source} has delivered no {metric} for it yet. `tracker run` collects them, and "
            "`tracker doctor` finds what is wrong.",
            source=info.name,
            metric=metric_name(frame.metric),
        )
    return phrase(
        "There are no {metric} from {source} yet. Load them with `tracker import FILE --source {quoted}`.",
        metric=metric_name(frame.metric),
        source=frame.source,
        quoted=shlex.quote(frame.source),
    )


def _download(
    context: MeasureContext, frame: Frame, info: SourceInfo, known_through: dict[str, date]
) -> Phrase:
    """The exact export that someone with no API access has to make."""
    assert frame.window
    first = frame.window.first - timedelta(_USEFUL_HISTORY_DAYS)
    days = Span(max(first, min(known_through.values()) + timedelta(1)), frame.window.last)
    pages = list(known_through)
    command = "tracker import FILE" + ("" if info.name == IMPORT else f" --source {shlex.quote(info.name)}")
    if SITE in pages:
        return _export(frame, pages_named(pages), days, f"{command} --site")
    if Coverage.SITE in context.traffic.coverage(frame).values():
        return _export(
            frame, phrase("all pages ({pages} and its controls)", pages=pages_named(pages)), days, command
        )
    if info.engine == "google":
        needed = phrase(
            "It needs a download for {pages}. In Search Console, open Performance, filter by the exact URL "
            "(one download per page), choose the dates {days} by day, export, and run `{command}`.",
            pages=pages_named(pages),
            days=days,
            command=command,
        )
    else:
        page = f" --page {shlex.quote(pages[0])}" if len(pages) == 1 else ""
        needed = _export(frame, pages_named(pages), days, command + page)
    return phrase(
        "{needed} Controls make the verdict surer, so first import the same days for untouched pages, "
        "or for the whole site with `--site`.",
        needed=needed,
    )


def _export(frame: Frame, pages: str, days: Span, command: str) -> Phrase:
    return phrase(
        "It needs daily {metric} for {pages} over {days}. Export them and run `{command}`.",
        metric=metric_name(frame.metric),
        pages=pages,
        days=days,
        command=command,
    )
