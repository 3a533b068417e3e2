"""The texts of search queries, numbered in the order of arrival.

They are kept in compressed lists: a site has millions, and a row for each would outweigh their numbers.
"""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, count

import numpy as np
from sqlmodel import col, delete, insert, select

from tracker.stats.arrays import Ints
from tracker.store.tables.queries import QueryTextsRow
from tracker.store.transaction import Transaction

_PER_LIST = 4096


def query_texts(tx: Transaction, ids: Iterable[int]) -> dict[int, str]:
    wanted: dict[int, list[int]] = {}
    for each in map(int, ids):
        wanted.setdefault(each - each % _PER_LIST, []).append(each)
    return {each: texts[each - first] for first, texts in _lists(tx, wanted) for each in wanted[first]}


def queries_where(tx: Transaction, is_wanted: Callable[[str], object]) -> Ints:
    """The ids of the stored queries whose text passes."""
    found = (each for first, texts in _lists(tx) for each in compress(count(first), map(is_wanted, texts)))
    return np.fromiter(found, np.int64)


def ensure_queries(tx: Transaction, texts: Sequence[str]) -> Ints:
    """The id of each of these distinct texts."""
    ids, first, last = np.full(len(texts), -1), 0, list[str]()
    # Hashes find the few texts that are worth comparing, in a tenth of the memory of a dictionary.
    hashes = np.fromiter(map(hash, texts), np.int64, len(texts))
    order = np.argsort(hashes)
    hashes = hashes[order]
    for first, last in _lists(tx):
        theirs = np.fromiter(map(hash, last), np.int64, len(last))
        starts, ends = np.searchsorted(hashes, theirs), np.searchsorted(hashes, theirs, "right")
        for index in np.flatnonzero(starts < ends).tolist():
            for candidate in order[starts[index] : ends[index]].tolist():
                if texts[candidate] == last[index]:
                    ids[candidate] = first + index
    new = np.flatnonzero(ids < 0)
    ids[new] = first + len(last) + np.arange(len(new))
    if len(new):
        tx.session.exec(delete(QueryTextsRow).filter_by(first_id=first))
    while len(new):
        added, new = np.split(new, [_PER_LIST - len(last)])
        packed = zlib.compress(json.dumps(last + [texts[index] for index in added.tolist()]).encode(), 1)
        tx.session.exec(insert(QueryTextsRow).values(first_id=first, packed=packed))
        first, last = first + _PER_LIST, []
    return ids


def _lists(tx: Transaction, firsts: Iterable[int] | None = None) -> Iterator[tuple[int, list[str]]]:
    if firsts is None:
        firsts = tx.session.exec(select(QueryTextsRow.first_id).order_by(col(QueryTextsRow.first_id))).all()
    for first in firsts:
        packed = tx.session.exec(select(QueryTextsRow.packed).filter_by(first_id=first)).one()
        yield first, json.loads(zlib.decompress(packed))
