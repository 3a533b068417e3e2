"""Whether a closed window has the data to be measured, and what is missing if not."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial

import numpy as np

from tracker.days import Span, spans_of
from tracker.hypotheses.design import Trial
from tracker.hypotheses.frames import DatedFrame, Frame
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import StartedHypothesis
from tracker.hypotheses.source_info import IMPORT, SourceInfo
from tracker.hypotheses.traffic import known_through
from tracker.hypotheses.wording import metric_name, pages_named
from tracker.next_steps import Field, Step
from tracker.pages import SITE
from tracker.phrases import Phrase, phrase
from tracker.stats.panel import cut, known
from tracker.store.series import Coverage

ENOUGH_KNOWN = 0.8
GRACE_DAYS = 14
_USEFUL_HISTORY_DAYS = 420  # A year and the weeks around it, for seasonality.


@dataclass(frozen=True)
class Gap:
    message: Phrase
    lasting: bool = False
    """The data has moved on without filling it."""


def trial_or_gap(context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame) -> Trial | Gap:
    window, info, trial = frame.window, context.info(frame), context.trial(hypothesis, frame)
    if info is None or (trial is None and info.fetched):
        return Gap(no_data_advice(frame, info))
    if trial is None:
        return Gap(_download(context, frame, info, dict.fromkeys(hypothesis.pages, date.min)))
    tested = cut(trial.panel, trial.pages)
    last_days = known_through(tested)
    # A service that withholds a page's rows has still delivered the day.
    delivered = context.traffic.coverage(frame) if info.fetched else ()
    reached = max((*last_days.values(), *delivered))
    is_known = known(cut(tested, days=window))
    if reached >= window.last and is_known.mean() >= ENOUGH_KNOWN:
        return trial
    if not info.fetched and (behind := {page: day for page, day in last_days.items() if day < window.last}):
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
    if not info.fetched:
        remedy = phrase("Import those days, and it will be measured.")
    elif all(context.traffic.coverage(frame).get(day) == Coverage.PAGES for day in missing):
        remedy = phrase(
            "It sent only some pages' rows for those days, and would do so again. Count this test with "
            "another source, or test pages with more traffic."
        )
    else:
        remedy = phrase("Fetch them again with `{step}`.", step=Step("collect", since=missing[0]))
    message = phrase(
        "{source} lacks {count} of the window's {days} days ({missing}). {remedy}",
        source=info.name,
        count=len(missing),
        days=len(window),
        missing=spans_of(missing)[:5],
        remedy=remedy,
    )
    return Gap(message, lasting=reached >= window.last + timedelta(GRACE_DAYS))


def no_data_advice(frame: Frame, info: SourceInfo | None) -> Phrase:
    """What to do about a frame that has no numbers yet."""
    if frame.source is None:
        return phrase(
            "There is no data yet. Connect a source with `{connect}`, or load a file with `{load}`.",
            connect=Step("init"),
            load=Step("import"),
        )
    if frame.from_queries and not (info and info.fetched):
        return phrase(
            "{source} has no rows by date, page and query for those days. Load them with `{step}`.",
            source=frame.source,
            step=Step("import", "FILE", source=frame.source),
        )
    if info and info.fetched:
        return phrase(
            "{source} has delivered no {metric} for it yet. `{run}` collects them, and `{check}` finds "
            "what is wrong.",
            run=Step("run"),
            check=Step("doctor"),
            source=info.name,
            metric=metric_name(frame.metric),
        )
    return phrase(
        "There are no {metric} from {source} yet. Load them with `{step}`.",
        metric=metric_name(frame.metric),
        source=frame.source,
        step=Step("import", "FILE", source=frame.source),
    )


def _download(
    context: MeasureContext, frame: DatedFrame, info: SourceInfo, last_days: dict[str, date]
) -> Phrase:
    """The exact export that someone with no API access has to make."""
    first = frame.window.first - timedelta(_USEFUL_HISTORY_DAYS)
    days = Span(max(first, min(last_days.values()) + timedelta(1)), frame.window.last)
    pages = list(last_days)
    load = partial(Step, "import", "FILE", source=None if info.name == IMPORT else info.name)
    if frame.from_queries:
        return phrase(
            "It needs rows by date, page and query for {pages} and untouched pages over {days}. Export them "
            "and run `{command}`.",
            pages=pages_named(pages),
            days=days,
            command=load(),
        )
    if SITE in pages:
        return _export(frame, pages_named(pages), days, load(site=True))
    if Coverage.SITE in context.traffic.coverage(frame).values():
        return _export(
            frame, phrase("all pages ({pages} and its controls)", pages=pages_named(pages)), days, load()
        )
    if info.engine == "google":
        needed = phrase(
            "It needs a download for {pages}. In Search Console, open Performance, filter by the exact URL "
            "(one download per page), choose the dates {days} by day, export, and run `{command}`.",
            pages=pages_named(pages),
            days=days,
            command=load(),
        )
    else:
        needed = _export(frame, pages_named(pages), days, load(page=pages[0] if len(pages) == 1 else None))
    return phrase(
        "{needed} Controls make the verdict surer, so first import the same days for untouched pages, "
        "or for the whole site with `{site}`.",
        site=Field("site"),
        needed=needed,
    )


def _export(frame: DatedFrame, pages: str, days: Span, command: Step) -> Phrase:
    return phrase(
        "It needs daily {metric} for {pages} over {days}. Export them and run `{command}`.",
        metric=metric_name(frame.metric),
        pages=pages,
        days=days,
        command=command,
    )
