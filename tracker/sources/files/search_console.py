"""A Search Console download. Its chart names no page: only its list of filters says what it is about."""

from collections.abc import Sequence
from dataclasses import dataclass

from tracker.sources.files import headers
from tracker.sources.files.headers import SEARCH_TYPE, spelled, words
from tracker.sources.files.tables import ExportTable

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
    for _, (label, *cells) in filters.rows():
        value = "".join(cells[:1]).strip().removeprefix("'")
        if spelled(label) in headers.PAGES:
            page = value
        elif value and not _is_neutral(spelled(label), value):
            others.append(f"{label.strip()}: {value}")
    if "-on-Discover" in name:
        others.append("Discover")
    pages_table = next((table for table in tables if set(table.words).intersection(headers.TOP_PAGES)), None)
    return Download(page, ", ".join(others) or None, pages_table)


def _is_neutral(label: str, value: str) -> bool:
    return label in _PERIOD_LABELS or (
        label in headers.COLUMNS[SEARCH_TYPE] and bool(headers.WEB.match(value))
    )
