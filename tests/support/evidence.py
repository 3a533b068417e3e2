"""Made-up evidence, for tests of what is learned from it."""

from datetime import date, timedelta
from math import log1p

from tracker.days import Span
from tracker.learning.rules.evidence import Evidence

FIRST_DAY = date(2025, 1, 6)


def outcome(number, lift, se=0.08, day=None, section="/blog", **fields):
    """A title test on a page of its own, by default 30 days after the one numbered before it."""
    first = FIRST_DAY + timedelta(30 * (number - 1) if day is None else day)
    defaults = {
        "change": "title",
        "tag": None,
        "source": "import",
        "metric": "clicks",
        "pages": (f"{section}/{number}",),
        "window": Span.starting(first, 21),
        "log_lift": None if lift is None else log1p(lift),
        "log_se": None if lift is None else se,
    }
    return Evidence(hypothesis_id=number, section=section, **defaults | fields)


def outcomes(lifts, first=1, **fields):
    return [outcome(number, lift, **fields) for number, lift in enumerate(lifts, first)]
