"""Rows that are given twice, within a file or by files whose days overlap, are counted once."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tracker.errors import FileError
from tracker.metrics import POSITION
from tracker.pages import Site, commonest_host
from tracker.phrases import phrase
from tracker.sources.files.columns import Column
from tracker.sources.files.completeness import daily_traffic, lacks_most
from tracker.sources.files.headers import CHANNEL, COLUMNS, HOST, QUERIES, SEARCH_TYPE, SPLITS, spelled
from tracker.sources.files.models import FileRows
from tracker.sources.files.tables import ExportTable
from tracker.sources.rows import Rows
from tracker.stats.arrays import Mask

_SURPRISE_BITS = 8  # Two counts near n are equal about once in n times, so that is log2(n) bits.
_NEARLY_ALL = 0.8


def parts_of(columns: Iterable[Column]) -> NDArray[np.int64] | None:
    """Per row, a hash of its cells. None without columns."""
    parts = None
    for column in columns:
        hashes = column.each(hash, np.int64)
        parts = hashes if parts is None else parts * 1_000_003 + hashes
    return parts


def repeating_labels(
    table: ExportTable, rows: Rows, splits: Mapping[int, Column], place: Callable[[int], str]
) -> list[int]:
    """Text columns under whose labels a row only stands again, as after a join with a list of topics.

    True parts of a page's day differ in their numbers, unless those are small.
    """
    known = (*QUERIES, *SPLITS, *COLUMNS[CHANNEL], *COLUMNS[SEARCH_TYPE], *COLUMNS[HOST])
    unknown = [at for at, each in splits.items() if len(each.distinct) > 1 and table.words[at] not in known]
    counts = [column for metric, column in rows.values.items() if metric != POSITION]
    all_but_one = ([at for at in unknown if at != part] for part in unknown)
    for labels in filter(None, (unknown, *all_but_one) if counts else ()):
        earlier, later = _repeats(
            _identities(rows, parts_of(splits[at] for at in splits if at not in labels))
        )
        differ = _differ(rows, earlier, later)
        numbers = np.column_stack([np.nan_to_num(column[later]) for column in counts]).clip(1)
        if np.log2(np.unique(numbers[~differ], axis=0)).sum() < _SURPRISE_BITS:
            continue
        if not differ.any():
            return labels
        if np.log2(numbers[~differ]).sum() > _NEARLY_ALL * np.log2(numbers).sum():
            row, named = later[~differ][0], [table.header[at] for at in labels]
            raise FileError(
                phrase(
                    "{file} repeats the same numbers under other labels ({columns}) in {count:,} rows, such "
                    "as {example}, while other rows differ. Keep one row of each repeat.",
                    file=table.name,
                    columns=named,
                    count=(~differ).sum(),
                    example=place(row),
                )
            )
    return []


@dataclass(frozen=True)
class Clashes:
    """Rows to which two files give other numbers."""

    count: int
    files: tuple[str, str]
    """The first such pair."""


def drop_repeats(file: FileRows) -> None:
    if are_pasted_twice(file, [file]):
        file.rows, file.part, _ = without_repeats(file.rows, file.part)


def are_pasted_twice(file: FileRows, portions: Iterable[FileRows]) -> bool:
    """Repeated rows that all agree were pasted twice. If they differ, they are parts of a whole."""
    report, is_split, differ, count, example = file.report, False, False, 0, ""
    for each in portions:
        rows = each.rows
        is_split = is_split or bool(report.split_by and len(_repeats(_identities(rows, None))[0]))
        earlier, later = _repeats(_identities(rows, each.part))
        if len(later) and not count:
            example = rows.place(later[0])
        count, differ = count + len(later), differ or bool(_differ(rows, earlier, later).any())
    summed = [header for header in report.split_by if not (file.by_query and spelled(header) in QUERIES)]
    if is_split and summed:
        report.notes.append(phrase("Rows are added up over {columns}.", columns=summed))
    if not count:
        return False
    found = phrase(
        "{file} repeats a page and day in {count:,} of its rows, such as {example}",
        file=report.file,
        count=count,
        example=example,
    )
    if file.lists_events:
        report.notes.append(phrase("Rows of the same page and day are added up."))
    elif differ:
        report.warnings.append(
            phrase(
                "{found}. They are added up; if they are duplicates, delete them and import again.",
                found=found,
            )
        )
    else:
        report.warnings.append(
            phrase("{found}. The numbers are the same, so each is counted once.", found=found)
        )
    return not (file.lists_events or differ)


def without_repeats(
    rows: Rows, part: NDArray[np.int64] | None
) -> tuple[Rows, NDArray[np.int64] | None, Mask]:
    """Also returns which rows were kept."""
    kept = np.ones(len(rows), bool)
    kept[_repeats(_identities(rows, part))[1]] = False
    return rows.only(kept), None if part is None else part[kept], kept


def grouped(files: Sequence[FileRows]) -> list[list[FileRows]]:
    """The sets of files that continue each other."""
    groups: dict[Hashable, list[FileRows]] = {}
    for number, each in enumerate(files):
        rows = each.rows
        key: Hashable = frozenset(rows.values), rows.all_pages or frozenset(rows.addresses), not each.by_query
        if key in groups and _are_other_pages_on_other_days(groups[key][0].rows, rows):
            key = number
        groups.setdefault(key, []).append(each)
    return list(groups.values())


def _are_other_pages_on_other_days(one: Rows, other: Rows) -> bool:
    """Joined, each would give the other's pages zeros on the days that only it has."""
    return one.complete_days != other.complete_days and any(
        lacks_most(set(this.addresses), len(this.complete_days), daily_traffic(that, that.addresses))
        for this, that in ((one, other), (other, one))
    )


def join(group: Sequence[FileRows]) -> tuple[Rows, Mask | None, list[Clashes]]:
    """Where files overlap, the later one wins. Also returns which rows were kept, unless all were."""
    if not group[1:]:
        return group[0].rows, None, []
    tables = [each.rows for each in group]
    index: dict[str, int] = {}
    codes = [
        np.array([index.setdefault(page, len(index)) for page in rows.addresses], np.int32) for rows in tables
    ]
    rows = Rows(
        addresses=list(index),
        address=np.concatenate([code[rows.address] for code, rows in zip(codes, tables, strict=True)]),
        day=np.concatenate([rows.day for rows in tables]),
        values={
            metric: np.concatenate([rows.values[metric] for rows in tables]) for metric in tables[0].values
        },
        complete_days=frozenset().union(*(rows.complete_days for rows in tables)),
        all_pages=tables[0].all_pages,
    )
    identities = _identities(
        replace(rows, address=_same_as(rows.addresses)[rows.address]), _shared_parts(group)
    )
    earlier, later = _repeats(identities)
    if not len(later):
        return rows, None, []
    file = np.repeat(np.arange(len(group)), [len(rows) for rows in tables])
    _, identity = np.unique(identities, return_inverse=True)
    last_file = np.zeros(len(rows), np.int64)
    np.maximum.at(last_file, identity, file)
    clashes = np.flatnonzero((file[earlier] != file[later]) & _differ(rows, earlier, later))
    pairs = ((group[file[earlier[first]]], group[file[later[first]]]) for first in clashes[:1])
    kept = file == last_file[identity]
    return rows.only(kept), kept, [Clashes(len(clashes), (a.report.file, b.report.file)) for a, b in pairs]


def about_clashes(clashes: Sequence[Clashes]) -> tuple[str, ...]:
    return tuple(
        phrase(
            "{earlier} and {later} give other numbers for the same page and day. The later file wins, in "
            "{count:,} rows. If they are parts to be added up, join them into one file.",
            earlier=first.files[0],
            later=first.files[1],
            count=sum(each.count for each in clashes),
        )
        for first in clashes[:1]
    )


def _same_as(addresses: Sequence[str]) -> NDArray[np.int32]:
    """For each address, the first that differs only in spelling, as a path does from its full URL.

    A jump link or a tagged link is another part of its page's traffic, so it stays apart.
    """
    site = Site(commonest_host(addresses))
    first: dict[Hashable, int] = {}
    keys = ((site.key(address), *re.findall("[?#].*", address)) for address in addresses)
    return np.array([first.setdefault(key, code) for code, key in enumerate(keys)], np.int32)


def _shared_parts(group: Sequence[FileRows]) -> NDArray[np.int64] | None:
    """Files can hold different parts of one day only if all are split alike, by query, device and so on.

    Another text column may just say when each was fetched.
    """
    parts = [each.part for each in group if each.part is not None]
    (split_by, _), *others = {(each.report.split_by, frozenset(each.report.columns)) for each in group}
    is_known = all(spelled(header) in (*QUERIES, *SPLITS) for header in split_by)
    return np.concatenate(parts) if len(parts) == len(group) and is_known and not others else None


def _identities(rows: Rows, part: NDArray[np.int64] | None) -> NDArray[np.int64]:
    identities = rows.address.astype(np.int64)
    identities <<= 32
    identities += rows.day
    if part is not None:
        identities ^= part
    return identities


def _repeats(identities: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Pairs of rows with one identity, each row beside the one before it."""
    ordered = np.sort(identities)
    pairs = np.flatnonzero(ordered[1:] == ordered[:-1])
    order = np.argsort(identities, kind="stable") if len(pairs) else pairs
    return order[pairs], order[pairs + 1]


def _differ(rows: Rows, one: NDArray[np.intp], other: NDArray[np.intp]) -> NDArray[np.bool_]:
    same = [
        np.isclose(column[one], column[other], rtol=1e-9, equal_nan=True) for column in rows.values.values()
    ]
    return np.asarray(~np.all(same, axis=0))
