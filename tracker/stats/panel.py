"""Daily values of many pages, and ways to cut and add them up."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property

import numpy as np

from tracker.days import Span
from tracker.errors import ArgumentError
from tracker.stats.arrays import Floats, Ints, Mask, divided

_FIRST_FOLDER = re.compile(r"(?:\w+:)?(?://[^/]*)?+/?+[^/?#]+(?=/[^?#])")


@dataclass(frozen=True, eq=False)
class Panel:
    """``values`` is pages × days from ``start``; NaN is unknown. Lists and integers are accepted.

    For a mean or a ratio (position, CTR), ``weights`` holds the impressions behind each value.
    ``sections`` names a section for each page. Without it, that is the first folder of the page's name.
    """

    pages: Sequence[str]
    start: date
    values: Floats
    weights: Floats | None = None
    sections: Sequence[str] | None = None

    def __post_init__(self) -> None:
        pages = as_names("pages", self.pages)
        if len(set(pages)) < len(pages):
            [(repeated, _)] = Counter(pages).most_common(1)
            raise ArgumentError(f"`pages` names {repeated!r} more than once. Give each page one row.")
        values = _as_grid("values", self.values, len(pages))
        weights = None if self.weights is None else _as_grid("weights", self.weights, len(pages))
        if weights is not None and weights.shape != values.shape:
            raise ArgumentError(f"`weights` has the shape {weights.shape}, but `values` has {values.shape}.")
        sections = None if self.sections is None else _as_sections(self.sections, len(pages))
        # The record is frozen, so the checked forms go straight into its dictionary.
        start = as_day("start", self.start)
        vars(self).update(pages=pages, start=start, values=values, weights=weights, sections=sections)

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {page: row for row, page in enumerate(self.pages)}

    @cached_property
    def section_names(self) -> Sequence[str]:
        return self.sections or [_first_folder(page) for page in self.pages]

    @cached_property
    def section_codes(self) -> Ints:
        """A number for each page's section."""
        codes: dict[str, int] = {}
        return np.array([codes.setdefault(name, len(codes)) for name in self.section_names], np.int64)

    def take(self, rows: Ints, days: slice = slice(None)) -> "Panel":
        """Those rows, and those columns counted from the first."""
        return Panel(
            [self.pages[row] for row in rows],
            self.start + timedelta(days.start or 0),
            self.values[rows, days],
            None if self.weights is None else self.weights[rows, days],
            self.sections and [self.sections[row] for row in rows],
        )

    @property
    def nbytes(self) -> int:
        return self.values.nbytes * (1 if self.weights is None else 2)

    @property
    def volumes(self) -> Floats:
        """How much stands behind each day. A day without impressions has no CTR, but its volume is known."""
        return self.values if self.weights is None else self.weights


def as_names(argument: str, names: Sequence[str]) -> list[str]:
    if isinstance(names, str) or not hasattr(names, "__iter__"):
        raise ArgumentError(f"`{argument}` must be a list of pages, such as ['/a'], not {names!r}.")
    return list(names)


def as_day(argument: str, day: date) -> date:
    if not isinstance(day, date):
        raise ArgumentError(f"`{argument}` must be a datetime.date, not {day!r}.")
    return day.date() if isinstance(day, datetime) else day


def _as_sections(sections: Sequence[str], pages: int) -> list[str]:
    is_list = hasattr(sections, "__iter__") and not isinstance(sections, str | Mapping)
    if not is_list or len(names := list(map(str, sections))) != pages:
        raise ArgumentError(f"`sections` must be a list with a section for each of the {pages} pages.")
    return names


def _first_folder(page: str) -> str:
    folder = _FIRST_FOLDER.match(str(page))
    return folder[0] if folder else "/"


def _as_grid(argument: str, numbers: Floats, pages: int) -> Floats:
    try:
        grid = np.asarray(numbers, dtype=np.float64)
    except (TypeError, ValueError):
        raise ArgumentError(f"`{argument}` must hold numbers, in rows of equal length.") from None
    if grid.ndim != 2 or len(grid) != pages:
        raise ArgumentError(
            f"`{argument}` must have a row for each of the {pages} pages and a column for each day, "
            f"but its shape is {grid.shape}."
        )
    if np.isinf(grid).any():
        raise ArgumentError(f"`{argument}` holds an infinite number. Use NaN for a day that is unknown.")
    return grid


def days_of(panel: Panel) -> Span:
    return Span(panel.start, panel.start + timedelta(panel.values.shape[1] - 1))


def cut(panel: Panel, pages: Sequence[str] | None = None, days: Span | None = None) -> Panel:
    """Those pages on those days. What the panel lacks is unknown."""
    held, days = days_of(panel), days or days_of(panel)
    shared = Span(max(held.first, days.first), min(held.last, days.last))
    source, target = ((shared.first - span.first).days for span in (held, days))
    pages = panel.pages if pages is None else pages
    rows = np.array([panel.row_of.get(page, -1) for page in pages], np.int64)

    def part(values: Floats) -> Floats:
        grid = np.full((len(rows), len(days)), np.nan)
        if len(shared):
            grid[rows >= 0, target : target + len(shared)] = values[
                rows[rows >= 0], source : source + len(shared)
            ]
        return grid

    sections = panel.sections and [
        panel.sections[row] if row >= 0 else _first_folder(page)
        for page, row in zip(pages, rows, strict=True)
    ]
    weights = None if panel.weights is None else part(panel.weights)
    return Panel(list(pages), days.first, part(panel.values), weights, sections)


def stack(panels: Iterable[Panel]) -> Panel:
    """The pages of several panels of the same days."""
    first, *rest = panels
    weights = [each.weights for each in (first, *rest) if each.weights is not None]
    return Panel(
        [page for each in (first, *rest) for page in each.pages],
        first.start,
        np.vstack([each.values for each in (first, *rest)]),
        np.vstack(weights) if weights else None,
        [section for each in (first, *rest) for section in each.section_names],
    )


def known(panel: Panel) -> Mask:
    """A day without impressions has no CTR or position, but that is known."""
    return ~np.isnan(panel.volumes)


def added_up(
    panel: Panel, name: str, *, signs: Sequence[float] | None = None, partial: bool = False
) -> Panel:
    """All pages as one, in the first one's section.

    A day is unknown if any page's is, or with ``partial`` only if all are.
    """
    unknown = ~(known(panel).any(axis=0) if partial else known(panel).all(axis=0))
    sign = np.ones(len(panel.pages)) if signs is None else np.array(signs)

    def total(values: Floats) -> Floats:
        summed = sign @ np.nan_to_num(values)
        return np.where(unknown, np.nan, summed if signs is None else np.maximum(summed, 0))[None]

    section = panel.section_names[:1] or None
    if panel.weights is None:
        return Panel([name], panel.start, total(panel.values), None, section)
    weights = total(np.where(np.isnan(panel.values), 0, panel.weights))
    return Panel([name], panel.start, divided(total(panel.values * panel.weights), weights), weights, section)
