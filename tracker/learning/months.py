"""Sets of calendar months, numbered from 1."""

from collections.abc import Collection

from tracker.phrases import Phrase, phrase

YEAR = range(1, 13)

_NAMES = (
    phrase("January"),
    phrase("February"),
    phrase("March"),
    phrase("April"),
    phrase("May"),
    phrase("June"),
    phrase("July"),
    phrase("August"),
    phrase("September"),
    phrase("October"),
    phrase("November"),
    phrase("December"),
)


def month_after(month: int, steps: int = 1) -> int:
    return (month + steps - 1) % 12 + 1


def in_season(month: int, months: Collection[int]) -> bool:
    """Whether a month is one of these, or next to one."""
    return any(month_after(month, steps) in months for steps in (-1, 0, 1))


def name_months(months: Collection[int]) -> Phrase:
    """Such as "March, November–January"."""
    if len(months) == len(YEAR):
        return phrase("every month")
    runs = []
    for first in sorted(month for month in months if month_after(month, -1) not in months):
        last = first
        while month_after(last) in months:
            last = month_after(last)
        run = phrase("{first}–{last}", first=_NAMES[first - 1], last=_NAMES[last - 1])
        runs.append(_NAMES[first - 1] if first == last else run)
    return phrase("{months}", months=runs)
