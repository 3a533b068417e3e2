"""Whether a closed window has the data to be measured, and what is missing if not."""

import shlex
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from tracker.days import Span, spans_of
from tracker.hypotheses.grids import cut, known
from tracker.hypotheses.offers import IMPORT, Offer
from tracker.hypotheses.records import Frame, Hypothesis
from tracker.hypotheses.wording import metric_name, pages_named
from tracker.pages import SITE
from tracker.phrases import Phrase, phrase
from tracker.stats.panel import Panel

ENOUGH_KNOWN = 0.8
GRACE_DAYS = 14
_USEFUL_HISTORY_DAYS = 420  # A year and the weeks around it, for seasonality.


@dataclass(frozen=True)
class Gap:
    message: Phrase
    lasting: bool = False
    """The data has moved on without filling it."""


def find_gap(hypothesis: Hypothesis, frame: Frame, tested: Panel | None, offer: Offer | None) -> Gap | None:
    """None if the window can be measured."""
    window = frame.window
    assert window
    if offer is None:
        return Gap(no_data_advice(frame, offer))
    last_known = _last_known(tested) if tested else None
    if tested is None or last_known is None or last_known < window.last:
        if offer.fetched and last_known:
            return Gap(
                phrase(
                    "{source} has data through {last}, and the window needs {needed}.",
                    source=offer.name,
                    last=last_known,
                    needed=window.last,
                )
            )
        if offer.fetched:
            return Gap(no_data_advice(frame, offer))
        return Gap(_download(hypothesis, frame, offer, last_known or date.min))
    is_known = known(cut(tested, days=window))
    if is_known.mean() >= ENOUGH_KNOWN:
        return None
    missing = [day for day, whole in zip(window, np.all(is_known, axis=0).flat, strict=True) if not whole]
    remedy = (
        phrase("Fetch them again with `tracker collect --since {day}`.", day=missing[0])
        if offer.fetched
        else phrase("Import those days, and it will be measured.")
    )
    message = phrase(
        "{source} lacks {count} of the window's {days} days ({missing}). {remedy}",
        source=offer.name,
        count=len(missing),
        days=len(window),
        missing=spans_of(missing)[:5],
        remedy=remedy,
    )
    return Gap(message, lasting=last_known >= window.last + timedelta(GRACE_DAYS))


def _last_known(tested: Panel) -> date | None:
    columns = np.flatnonzero(known(tested).any(axis=0))
    return tested.start + timedelta(int(columns[-1])) if columns.size else None


def no_data_advice(frame: Frame, offer: Offer | None) -> Phrase:
    """What to do about a frame that has no numbers yet."""
    if frame.source is None:
        return phrase(
            "There is no data yet. Connect a source with `tracker init`, or load a file with "
            "`tracker import`."
        )
    if offer and offer.fetched:
        return phrase(
            "{source} has delivered no {metric} for it yet. `tracker run` collects them, and "
            "`tracker doctor` finds what is wrong.",
            source=offer.name,
            metric=metric_name(frame.metric),
        )
    return phrase(
        "There are no {metric} from {source} yet. Load them with `tracker import FILE --source {quoted}`.",
        metric=metric_name(frame.metric),
        source=frame.source,
        quoted=shlex.quote(frame.source),
    )


def _download(hypothesis: Hypothesis, frame: Frame, offer: Offer, held_through: date) -> Phrase:
    """The exact export that someone with no API access has to make."""
    assert frame.window
    first = max(frame.window.first - timedelta(_USEFUL_HISTORY_DAYS), held_through + timedelta(1))
    days = Span(first, frame.window.last)
    command = "tracker import FILE" + (" --site" if SITE in hypothesis.pages else "")
    if offer.name != IMPORT:
        command += f" --source {shlex.quote(offer.name)}"
    values = {"pages": pages_named(hypothesis.pages), "days": days, "command": command}
    if offer.engine == "google" and SITE not in hypothesis.pages:
        return phrase(
            "It needs a download for {pages}. In Search Console, open Performance, filter by the exact URL "
            "(one download per page), choose the dates {days} by day, export, and run `{command}`.",
            **values,
        )
    return phrase(
        "It needs daily {metric} for {pages} over {days}. Export them and run `{command}`.",
        metric=metric_name(frame.metric),
        **values,
    )
