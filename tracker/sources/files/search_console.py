"""A Search Console download. Its chart names no page: only its list of filters says what it is about."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tracker.metrics import CLICKS, CTR, IMPRESSIONS, POSITION
from tracker.sources.files import headers
from tracker.sources.files.headers import DATE, SEARCH_TYPE, spelled, words
from tracker.sources.files.tables import ExportTable, ListedTable

_MEASURES = (CLICKS, IMPRESSIONS, CTR, POSITION)
_MOST_FILTERS = 10
_ADDRESS = re.compile(r"[+-]?(https?://|/)")
_PERIOD_LABELS = (*headers.DATES, *headers.PERIODS, *words("time range; période; zeitraum; период"))


@dataclass(frozen=True)
class Download:
    page_filter: str | None
    """A URL if it is exact. ``+`` starts one that matches a part of the address, ``-`` one that excludes."""
    other_filters: str | None
    pages_table: ExportTable | None

    @property
    def pages(self) -> list[str]:
        """The pages that the chart adds up, as far as the download tells."""
        if self.page_filter and self.page_filter.startswith(("http://", "https://")):
            return [self.page_filter]
        table = self.pages_table
        if table is None:
            return []
        index = next(index for index, word in enumerate(table.words) if word in headers.TOP_PAGES)
        cells = [cell.strip() for _, row in table.rows() for cell in row[index : index + 1]]
        return list(dict.fromkeys(cell.partition("#")[0] for cell in cells if "://" in cell))


def by_shape(tables: Sequence[ExportTable]) -> list[ExportTable]:
    """Tables that lay together, with those of a download understood in any language.

    Its chart and its lists end in the same four columns, and its filters are a few labels with their values.
    """
    endings = Counter(tuple(table.words[1:]) for table in tables if _has_measures(table))
    is_download = max(endings.values(), default=0) > 1 and any(map(_is_shaped_like_filters, tables))
    return [_understood(table, is_download=is_download) for table in tables]


def _understood(table: ExportTable, *, is_download: bool) -> ExportTable:
    if is_download and not lists_filters(table) and _is_shaped_like_filters(table):
        top, *rest = [*table.above, table.header] + [row for _, row in table.rows()]
        return ListedTable(table.name, [], top, list(enumerate(rest, 2)), meanings=("filter", "value"))
    if not _has_measures(table) or not (is_download or table.words[3] == CTR) or not table.sample:
        return table
    first, cell = table.header[0], table.sample[0][0]
    if table.words[0] not in headers.KNOWN and re.fullmatch(r"\d{4}-\d\d-\d\d", cell):
        first = DATE
    elif is_download and all("://" in row[0] for row in table.sample):
        first = headers.TOP_PAGES[0]
    return replace(table, meanings=(first, *_MEASURES))


def _has_measures(table: ExportTable) -> bool:
    """Whether it has five columns, of which none is known to be other than a download's."""
    named = zip(table.words[1:], _MEASURES, strict=False)
    return table.width == 5 and all(
        word in headers.COLUMNS[name] or word not in headers.KNOWN for word, name in named
    )


def _is_shaped_like_filters(table: ExportTable) -> bool:
    if table.width != 2:
        return False
    rows = [*table.above, table.header, *table.sample]
    return 2 < len(rows) <= _MOST_FILTERS and not any("".join(row[1:]).isdigit() for row in rows)


def lists_filters(table: ExportTable) -> bool:
    return (
        table.width > 1
        and table.words[0] in headers.FILTER_HEADERS
        and table.words[1] in headers.FILTER_VALUES
    )


def download_of(name: str, tables: Sequence[ExportTable]) -> Download | None:
    """None if there is no list of filters among the tables."""
    filters = next(filter(lists_filters, tables), None)
    if filters is None:
        return None
    page, others = None, []
    for place, (_, (label, *cells)) in enumerate(filters.rows()):
        value = "".join(cells[:1]).strip().removeprefix("'")
        if spelled(label) in headers.PAGES or (spelled(label) not in headers.KNOWN and _ADDRESS.match(value)):
            page = value
        elif value and not _is_neutral(place, spelled(label), value):
            others.append(f"{label.strip()}: {value}")
    if "-on-Discover" in name:
        others.append("Discover")
    pages_table = next((table for table in tables if set(table.words).intersection(headers.TOP_PAGES)), None)
    return Download(page, ", ".join(others) or None, pages_table)


def _is_neutral(place: int, label: str, value: str) -> bool:
    """In any language, the search type comes first and the period second."""
    is_unknown = label not in (*headers.KNOWN, *headers.SPLITS)
    if label in headers.COLUMNS[SEARCH_TYPE] or (is_unknown and place == 0):
        return bool(headers.WEB.match(value))
    return label in _PERIOD_LABELS or (is_unknown and place == 1 and not value.startswith(("+", "-")))
