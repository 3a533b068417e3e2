"""Of a table that mixes channels or search types, only organic web search is counted."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from tracker.errors import FileError
from tracker.metrics import POSITION
from tracker.sources.files.headers import CHANNEL, SEARCH_TYPE
from tracker.sources.files.layout import Layout
from tracker.sources.files.sifting import Columns

WEB = re.compile(r"\s*(web|веб|网络|网页|ウェブ)", re.IGNORECASE)
_ORGANIC = re.compile(
    r"(.*/)?\s*(organic([\s_]*search)?|seo|search\sengines?(\straffic)?|.*поисковых\sсистем"
    r"|(органический|обычный)\sпоиск)\s*$",
    re.IGNORECASE,
)
_WANTED = {CHANNEL: ("organic search", _ORGANIC), SEARCH_TYPE: ("web search", WEB)}


class Channels:
    def __init__(self, layout: Layout) -> None:
        self._table = layout.table
        self._indexes = {name: layout.columns[name] for name in _WANTED if name in layout.columns}
        self._is_wanted = {name: bytearray() for name in self._indexes}

    def extend(self, columns: Columns) -> None:
        for name, index in self._indexes.items():
            wanted = set(filter(_WANTED[name][1].match, set(columns[index])))
            self._is_wanted[name].extend(map(wanted.__contains__, columns[index]))

    def keep_search(self, values: Mapping[str, NDArray[np.float64]]) -> Iterator[str]:
        """Zero the other rows, which still show that their page and day were seen, and say so."""
        for name, index in self._indexes.items():
            label, header = _WANTED[name][0], self._table.header[index]
            others = ~np.frombuffer(self._is_wanted[name], np.bool_)
            to_count_all = f"To count every row, give --column {f'ignore={header}'!r}."
            if others.all():
                raise FileError(f"{self._table.name} has no row of {label} under {header!r}. {to_count_all}")
            metric = next((each for each in values if each != POSITION), POSITION)
            total = np.nansum(values[metric])
            for column in values.values():
                column[others] = 0
            if others.any():
                kept = np.nansum(values[metric])
                yield f"Only {label} is counted: {kept:,.0f} of {total:,.0f} {metric}. {to_count_all}"
