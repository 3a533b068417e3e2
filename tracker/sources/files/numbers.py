"""Numbers with any decimal and thousands marks. A column as a whole settles what ``1.234`` means."""

import math
import re
import unicodedata
from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracker.metrics import POSITION, is_outcome
from tracker.sources.files.tables import Table

_LARGEST = 1e15  # Past this a float no longer counts by ones.
_LAST_POSITION = 10_000  # A spreadsheet that takes 5.3 for a date saves it as a number above this.
_BLANKS = {"", "-", "--", "–", "—", "n/a", "na", "nan", "null", "none", "\\n", "н/д"}
_OTHER_MARK = {".": ",", ",": "."}
_CURRENCY = "$€£¥₽ "
_TWO_WAYS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_WITH_DECIMAL_MARK = {
    mark: re.compile(
        rf"[+-]?(\d+|[1-9]\d{{0,2}}([{other} '’]\d\d\d?)*[{other} '’]\d{{3}}|(?=[{mark}]\d))"
        rf"(?P<fraction>[{mark}]\d+)?(e[+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in _OTHER_MARK.items()
}
_PLAIN = str.maketrans("", "", "0123456789.\n")
_THREE_DECIMALS = re.compile(r"\.\d{3}$", re.MULTILINE)


class Number(NamedTuple):
    value: float
    decimal_mark: str | None = None
    """The mark that its spelling proves to be the decimal one."""
    open_mark: str | None = None
    """A mark that may separate thousands instead. ``value`` takes it for the decimal one."""


@lru_cache(maxsize=2**16)
def read_number(cell: str) -> Number | None:
    """None if it is not a number. A blank is NaN."""
    text = unicodedata.normalize("NFKC", cell).strip().strip(_CURRENCY).casefold().replace("−", "-")
    if text in _BLANKS:
        return Number(math.nan)
    if match := _TWO_WAYS.fullmatch(text):
        return Number(float(text.replace(",", ".")), open_mark=match[1])
    for mark, pattern in _WITH_DECIMAL_MARK.items():
        if match := pattern.fullmatch(text):
            value = float(re.sub(f"[{_OTHER_MARK[mark]} '’]", "", text).replace(mark, "."))
            is_proof = match["fraction"] or _OTHER_MARK[mark] in text
            return Number(value, mark if is_proof else None)
    return None


class NumberColumn:
    def __init__(self, table: Table, index: int, metric: str) -> None:
        self.index = index
        self.decimal_marks: set[str] = set()
        self.notes: list[str] = []
        self._table, self._metric = table, metric
        self._limit = _LAST_POSITION if metric == POSITION else _LARGEST
        self._values = array("d")
        self._open = {mark: array("i") for mark in _OTHER_MARK}
        self._first_open: dict[str, tuple[int, str]] = {}

    def extend(self, numbers: Sequence[int], cells: Sequence[str]) -> None:
        plain = self._plain(cells)
        if plain is None:
            self._extend_one_by_one(numbers, cells)
        else:
            self._values.frombytes(plain.tobytes())

    def values(self, given_mark: str | None, marks_in_file: set[str]) -> NDArray[np.float64]:
        values = np.frombuffer(self._values)
        for mark in self._first_open:
            rows = np.frombuffer(self._open[mark], np.int32)
            if mark != (given_mark or self._decimal_mark(mark, values[rows], marks_in_file)):
                values[rows] = np.round(values[rows] * 1000)
        return values

    def _plain(self, cells: Sequence[str]) -> NDArray[np.float64] | None:
        """The fast path, for cells that hold only digits and points and can be read only one way."""
        text = "\n".join(cells)
        has_points = "." in text
        if text.translate(_PLAIN) or ".\n" in f"{text}\n":
            return None
        if has_points and self._metric != POSITION and _THREE_DECIMALS.search(text):
            return None
        try:
            values = np.array([cell or "nan" for cell in cells] if "" in cells else cells, np.float64)
        except ValueError:
            return None
        if (values >= self._limit).any():
            return None
        if has_points:
            self.decimal_marks.add(".")
        return values

    def _extend_one_by_one(self, numbers: Sequence[int], cells: Sequence[str]) -> None:
        for number, cell in zip(numbers, cells, strict=True):
            value, decimal_mark, open_mark = self._read(number, cell)
            if open_mark and self._metric == POSITION:  # No position runs into thousands.
                decimal_mark, open_mark = open_mark, None
            if decimal_mark:
                self.decimal_marks.add(decimal_mark)
            elif open_mark:
                self._open[open_mark].append(len(self._values))
                self._first_open.setdefault(open_mark, (number, cell))
            self._values.append(value)

    def _read(self, number: int, cell: str) -> Number:
        read = read_number(cell)
        if read is None:
            problem = "is not a number"
        elif read.value < 0 and not is_outcome(self._metric):  # An outcome may be a refund.
            problem = "is negative"
        elif abs(read.value) >= self._limit:
            problem = "is too large"
        else:
            return read
        header = self._table.header[self.index]
        raise self._table.error(
            number, f"{cell[:60]!r} under {header!r} {problem}. Mend it, or leave it empty if unknown."
        )

    def _decimal_mark(self, mark: str, open_values: NDArray[np.float64], marks_in_file: set[str]) -> str:
        is_count = not is_outcome(self._metric)
        if len(self.decimal_marks) == 1:
            return next(iter(self.decimal_marks))
        if len(marks_in_file) == 1 and not (is_count and mark in marks_in_file):
            return next(iter(marks_in_file))
        number, cell = self._first_open[mark]
        whole, fractional = f"{open_values[0] * 1000:.0f}", f"{open_values[0]:g}"
        this, other = ("point", "comma") if mark == "." else ("comma", "point")
        # Counts are whole, but a column in which all end in three zeros may just show three decimals.
        is_padded = len(open_values) == len(self._values) and not (open_values % 1).any()
        if is_count and mark not in marks_in_file and not is_padded:
            self.notes.append(
                f"{cell!r} in row {number} is read as {whole}. If it is {fractional}, give --decimal {this}."
            )
            return _OTHER_MARK[mark]
        raise self._table.error(
            number,
            f"{cell!r} is ambiguous: it may be {whole} (give --decimal {other}) "
            f"or {fractional} (give --decimal {this}).",
        )
