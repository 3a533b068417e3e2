"""Numbers with any decimal and thousands marks. A column as a whole settles what ``1.234`` means."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tracker.metrics import POSITION, is_outcome
from tracker.next_steps import Field
from tracker.phrases import phrase
from tracker.sources.files.columns import DataRows
from tracker.sources.files.models import DECIMAL_MARKS
from tracker.sources.files.tables import ExportTable

Values = dict[str, NDArray[np.float64]]

_LARGEST = 1e15  # Past this a float no longer counts by ones.
_LAST_POSITION = 10_000  # A spreadsheet that takes 5.3 for a date saves it as a number above this.
_BLANK = r"(?i)^[\s\pZ$€£¥₽]*(--?|[−–—]|n/?a|nan|null|none|\\n|н/д)?[\s\pZ$€£¥₽]*$"
_OTHER = {"point": "comma", "comma": "point"}


def read_numbers(cells: Sequence[str] | pa.Array) -> tuple[Values, NDArray[np.bool_]]:
    """The cells' values under each decimal mark, or NaN; and which cells are neither numbers nor blank."""
    cells = pc.utf8_normalize(pa.array(cells, pa.string()), "NFKC")
    texts = pc.replace_substring(pc.utf8_trim(cells, "$€£¥₽ \t\r\n"), "−", "-")
    values = {}
    for mark, sign in DECIMAL_MARKS.items():
        other = DECIMAL_MARKS[_OTHER[mark]]
        grouped = "|".join(rf"[1-9]\d?\d?([{gap}]\d\d\d?)*[{gap}]\d{{3}}" for gap in (other, " '’"))
        number = rf"(?i)^[+-]?((\d+|{grouped})([{sign}]\d+)?|[{sign}]\d+)(e[+-]?\d+)?$"
        numbers = pc.if_else(pc.match_substring_regex(texts, number), texts, "nan")
        plain = pc.replace_substring(pc.replace_substring_regex(numbers, f"[{other} '’]", ""), sign, ".")
        values[mark] = np.array(plain.cast(pa.float64()))
    return values, np.isnan(np.fmax(*values.values())) & ~np.array(pc.match_substring_regex(cells, _BLANK))


def read_values(
    table: ExportTable, data: DataRows, metrics: Mapping[str, int], given_mark: str | None
) -> tuple[Values, list[str]]:
    """Each metric that has any value, and a note if a mark had to be assumed."""
    columns = {metric: _NumberColumn(table, data, index, metric) for metric, index in metrics.items()}
    marks_in_file = {mark for column in columns.values() for mark in column.proven_marks}
    values = {metric: column.values(given_mark, marks_in_file) for metric, column in columns.items()}
    notes = [note for column in columns.values() for note in column.notes]
    return {metric: each for metric, each in values.items() if not np.isnan(each).all()}, notes[:1]


class _NumberColumn:
    def __init__(self, table: ExportTable, data: DataRows, index: int, metric: str) -> None:
        self._table, self._numbers, self._column = table, data.numbers, data.columns[index]
        self._header, self._metric = table.header[index], metric
        self.notes: list[str] = []
        self._under, is_text = read_numbers(self._column.distinct)
        self._refuse(is_text, phrase("is not a number"))
        point, comma = np.abs(self._under["point"]), np.abs(self._under["comma"])
        self._open = {"point": point < comma, "comma": comma < point}
        """The cells that read both ways, by the mark that they hold."""
        if metric == POSITION:  # No position runs into thousands.
            for mark, cells in self._open.items():
                self._under[_OTHER[mark]][cells] = np.nan
            self._open = {}
        unread = {mark: np.isnan(values) for mark, values in self._under.items()}
        self.proven_marks = {mark for mark in DECIMAL_MARKS if (unread[_OTHER[mark]] & ~unread[mark]).any()}

    def values(self, given_mark: str | None, marks_in_file: set[str]) -> NDArray[np.float64]:
        values = np.fmax(*self._under.values())
        for mark, cells in self._open.items():
            if cells.any():
                values[cells] = self._under[given_mark or self._decimal_mark(mark, marks_in_file)][cells]
        if not is_outcome(self._metric):  # An outcome may be a refund.
            self._refuse(values < 0, phrase("is negative"))
        limit = _LAST_POSITION if self._metric == POSITION else _LARGEST
        self._refuse(np.abs(values) >= limit, phrase("is too large"))
        return values[self._column.codes]

    def _decimal_mark(self, mark: str, marks_in_file: set[str]) -> str:
        is_count = not is_outcome(self._metric)
        if len(self.proven_marks) == 1:
            return next(iter(self.proven_marks))
        if len(marks_in_file) == 1 and not (is_count and mark in marks_in_file):
            return next(iter(marks_in_file))
        code, other = int(self._open[mark].argmax()), _OTHER[mark]
        number, cell = self._first(code)
        whole, fractional = f"{self._under[other][code]:.0f}", f"{self._under[mark][code]:g}"
        # Counts are whole, but a column in which all end in three zeros may just show three decimals.
        is_padded = self._open[mark].all() and not (self._under[mark] % 1).any()
        if is_count and mark not in marks_in_file and not is_padded:
            self.notes.append(
                phrase(
                    "{cell!r} in row {row} is read as {whole}. If it is {fractional}, give {mark}.",
                    cell=cell,
                    row=self._table.place(number),
                    whole=whole,
                    fractional=fractional,
                    mark=Field("decimal", mark),
                )
            )
            return other
        raise self._table.error(
            number,
            phrase(
                "{cell!r} is ambiguous: it may be {whole} (give {other_mark}) or {fractional} (give {mark}).",
                cell=cell,
                whole=whole,
                other_mark=Field("decimal", other),
                fractional=fractional,
                mark=Field("decimal", mark),
            ),
            "decimal",
        )

    def _first(self, code: int) -> tuple[int, str]:
        return int(self._numbers[self._column.first_rows[code]]), self._column.distinct[code].as_py()

    def _refuse(self, cells: NDArray[np.bool_], fault: str) -> None:
        if cells.any():
            number, cell = self._first(int(cells.argmax()))
            problem = phrase(
                "{cell!r} under {header!r} {fault}. Mend it, or leave it empty if unknown.",
                cell=cell[:60],
                header=self._header,
                fault=fault,
            )
            raise self._table.error(number, problem)
