"""Seeded random tables, whose right reading is worked out here the slow way."""

import csv
import io
import random
from collections import defaultdict
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

from tests.support.files import database_dump, save, save_parquet, save_workbook, save_zip, stored
from tracker.errors import FileError
from tracker.sources.files.models import ReadOptions
from tracker.sources.files.reader import read_metrics

HEADER = ["date", "page", "device", "clicks", "impressions", "position"]


def random_rows(rng, days=40):
    pages = [f"/{rng.choice(['blog', 'блог', 'a,b'])}/{number}" for number in range(12)]
    return [
        [
            date(2024, 2, 10) + timedelta(day),
            page,
            device,
            rng.choice([0, rng.randrange(50), rng.randrange(5000)]),
            rng.randrange(1, 2_000_000),
            round(rng.uniform(1, 90), rng.randrange(5)),
        ]
        for day in range(days)
        for page in pages
        for device in ("desktop", "mobile")
        if rng.random() < 0.7
    ]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def saved_by_someone(rng, rows):
    thousands, decimal = rng.choice([(",", "."), (".", ","), ("\xa0", ","), ("", ",")])
    dates = rng.choice(["%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%Y%m%d", "%d %b %Y"])
    order = rng.sample(range(len(HEADER)), len(HEADER))
    lines = [["Report"], [], [HEADER[index] for index in order]]
    for day, page, device, *numbers in rows:
        spelled = [f"{number:,}".translate({ord(","): thousands, ord("."): decimal}) for number in numbers]
        cells = [day.strftime(dates), page, device, *spelled]
        lines += [[cells[index] for index in order], *[[]] * (rng.random() < 0.05)]
    text = as_csv(lines, delimiter=rng.choice(",;\t"), quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
    encoding = rng.choice(["utf-8-sig", "utf-16", "cp1251"])
    return save(text, "saved.csv", encoding), encoding if encoding == "cp1251" else None


def read(name, encoding=None):
    [reading] = read_metrics([Path(name)], ReadOptions(encoding=encoding))
    rows = reading.rows
    values = {metric: column.tolist() for metric, column in rows.values.items()}
    return rows.addresses, rows.address.tolist(), rows.day.tolist(), values, rows.complete_days


@pytest.mark.parametrize("seed", range(15))
def test_the_fast_path_and_the_tolerant_path_agree_exactly(seed):
    rng = random.Random(seed)
    rows = random_rows(rng)
    assert read(*saved_by_someone(rng, rows)) == read(save(as_csv([HEADER, *rows])))


@pytest.mark.sqlite
@pytest.mark.parametrize("seed", range(3))
def test_any_order_and_division_into_files_stores_the_same_sums_once(tracker, seed):
    rng = random.Random(seed)
    rows = random_rows(rng)
    parts = defaultdict(list)
    for day, page, _, *numbers in rows:
        parts[page, str(day)].append(numbers)
    rng.shuffle(rows)
    overlapping = [rows[:300], rows[250:500], rows[450:]]
    names = [save(as_csv([HEADER, *part]), f"{number}.csv") for number, part in enumerate(overlapping)]

    imported = tracker.json("import", *names)

    assert imported["totals"]["clicks"] == sum(row[3] for row in rows)
    pages, days = map(set, zip(*parts, strict=True))
    assert stored() == {(p, d): sum(each[0] for each in parts.get((p, d), ())) for p in pages for d in days}
    weighted = {
        cell: np.average([e[2] for e in each], weights=[e[1] for e in each]) for cell, each in parts.items()
    }
    assert stored("position") == pytest.approx(weighted)
    before = database_dump()
    assert not tracker.json("import", *names)["changed"]
    assert database_dump() == before


@pytest.mark.parametrize("packing", ["text", "zip", "workbook", "parquet"])
def test_a_damaged_file_is_read_or_refused_but_never_crashes(packing, clock):
    rng = random.Random(0)
    rows = [HEADER, *random_rows(rng, days=2)]
    name = {
        "text": lambda: save(as_csv(rows)),
        "zip": lambda: save_zip({"table.csv": as_csv(rows)}),
        "workbook": lambda: save_workbook({"Data": rows}),
        "parquet": lambda: save_parquet(dict(zip(HEADER, zip(*rows[1:], strict=True), strict=True))),
    }[packing]()
    whole, readable = Path(name).read_bytes(), 0
    for _ in range(150):
        damaged = bytearray(whole[: rng.choice([None, None, rng.randrange(len(whole))])] or b" ")
        for _ in range(rng.randrange(1, 4)):
            damaged[rng.randrange(len(damaged))] = rng.choice(b'",;\n\r\0\xff -/.e9')
        with suppress(FileError):
            readable += bool(read(save(bytes(damaged), name)))
    assert 0 < readable < 150
