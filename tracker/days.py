"""Runs of days, and the ways people type dates and lengths of time."""

import re
from calendar import monthrange
from collections.abc import Iterable
from datetime import date

from tracker.errors import UsageError
from tracker.next_steps import Field
from tracker.phrases import phrase
from tracker.span import Span as Span

BASELINE_DAYS = 28
YEAR_DAYS = 364  # Whole weeks, so that weekdays line up.
MAX_WINDOW_DAYS = 730
PLAUSIBLE_YEARS = range(1990, 2200)

_LENGTH = re.compile(
    r"([0-9]{1,9})(?:[.,]0{1,2})?\s*(?:d|days?|д|дн\.?|день|дня|дней|(w|weeks?|н|нед\.?|недел[яиь]))?",
    re.IGNORECASE,
)


ALL_DAYS = Span(date.min, date.max)


def spans_of(days: Iterable[date], longest: int | None = None) -> list[Span]:
    """Runs of consecutive days, oldest first, cut to at most ``longest`` days each."""
    spans: list[Span] = []
    for day in sorted(set(days)):
        if spans and (day - spans[-1].last).days == 1 and len(spans[-1]) != longest:
            spans[-1] = Span(spans[-1].first, day)
        else:
            spans.append(Span(day, day))
    return spans


def parse_days(text: str | int, what: str = "window", least: int = 1, *, field: str = "window") -> int:
    """A length of time typed as ``21d``, ``3w`` or ``21``, in days."""
    match = _LENGTH.fullmatch(str(text).strip())
    if not match:
        raise UsageError(
            phrase(
                "Cannot read the {length} {text!r}. Give days or weeks, such as 21d, 3w or 21.",
                length=what,
                text=text,
            ),
            field=field,
        )
    days = int(match[1]) * (7 if match[2] else 1)
    if not least <= days <= MAX_WINDOW_DAYS:
        raise UsageError(
            phrase(
                "The {length} must be {least} to {most} days long, not {days}.",
                length=what,
                least=least,
                most=MAX_WINDOW_DAYS,
                days=days,
            ),
            field=field,
        )
    return days


def month_of(day: date) -> Span:
    return Span.starting(day.replace(day=1), monthrange(day.year, day.month)[1])


def span_between(since: date | None, until: date | None) -> Span:
    """An end that is not given is open."""
    if since and until and since > until:
        ends = {"since": Field("since", since), "until": Field("until", until)}
        raise UsageError(phrase("{since} is after {until}. Swap them.", **ends), field="since")
    return Span(since or date.min, until or date.max)


def parse_month(text: str) -> date:
    """The first day of a month that is typed as ``2027-03``."""
    match = re.fullmatch(r"(\d{4})-(0?[1-9]|1[0-2])", text.strip(), re.ASCII)
    if not match or int(match[1]) not in PLAUSIBLE_YEARS:
        raise UsageError(
            phrase("Cannot read the month {text!r}. Give it as YYYY-MM.", text=text), field="month"
        )
    return date(int(match[1]), int(match[2]), 1)


def parse_date(text: str, field: str | None = None) -> date:
    """A day as typed. Only the year-first form is safe from swapping day and month."""
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        raise UsageError(
            phrase("Cannot read the date {text!r}. Give a real day as YYYY-MM-DD.", text=text), field=field
        ) from None
    if day.year not in PLAUSIBLE_YEARS:
        raise UsageError(
            phrase("The date {text!r} is too far from today. Check its year.", text=text), field=field
        )
    return day
