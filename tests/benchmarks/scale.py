"""Speed and memory on a simulated site, as ratios of CPU time from one run. Needs Linux and `sqlite3`.

uv run python tests/benchmarks/scale.py [site] [quiet] [queries]
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import WriteOptions, write_csv

TRACKER = shlex.quote(str(Path(sys.executable).with_name("tracker")))
PYTHON = shlex.quote(sys.executable)
SECTIONS = ("blog", "shop", "guides", "news", "help")
CHANGES = ("title", "description", "content", "schema")
LAST_DAY = datetime.now(UTC).date() - timedelta(3)
TABLE = (
    "CREATE TABLE daily (date, page, clicks INT, impressions INT, position REAL, PRIMARY KEY (date, page))"
)
# A process counts its parent's peak memory as its own, so a small one starts it.
METER = """
import resource, subprocess, sys
with open("output.txt", "w") as output:
    subprocess.run(sys.argv[1:], stdout=output, stderr=output, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""
PEER = """
import numpy, statistics, time, timeit
from causal_impact import CausalImpact
clicks = numpy.load("clicks.npy")
fit = lambda: CausalImpact(clicks, [0, 111], [112, 132]).summary()
print(statistics.median(timeit.repeat(fit, timer=time.process_time, repeat=15, number=1)))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost(line):
    """Of one process, with one thread for linear algebra and with cached bytecode, as when installed."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TRACKER_")}
    environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
    ran = subprocess.run(
        [sys.executable, "-c", METER, *shlex.split(line)], env=environment, capture_output=True
    )
    if ran.returncode:
        raise SystemExit(f"{line} failed: {Path('output.txt').read_text()}")
    return Cost(*map(float, ran.stdout.split()))


def typical_seconds(*lines, repeats=5):
    """In turns, so that a busy moment weighs on all alike."""
    rounds = [[cost(line).seconds for line in lines] for _ in range(repeats)]
    return [median(times) for times in zip(*rounds, strict=True)]


def page_name(number):
    return f"/{SECTIONS[number % len(SECTIONS)]}/page-{number}"


def daily_clicks(pages, days):
    """A few large pages and many small ones, each drifting, in a shared weekly rhythm."""
    rng = np.random.default_rng(0)
    levels = rng.lognormal(2.5, 1.2, pages)
    for day in all_days(days):
        levels *= rng.lognormal(0, 0.01, pages)
        yield day, rng.poisson(levels * (0.7 if day.weekday() >= 5 else 1.1) * rng.lognormal(0, 0.1, pages))


def write_traffic(name, pages, days):
    rng = np.random.default_rng(1)
    names, ranks = [page_name(number) for number in range(pages)], rng.uniform(2, 20, pages)
    with Path(name).open("w") as file:
        file.write("date,page,clicks,impressions,position\n")
        for day, clicks in daily_clicks(pages, days):
            impressions, positions = clicks + rng.poisson(20 * clicks + 5), ranks + rng.random(pages)
            rows = zip(names, clicks.tolist(), impressions.tolist(), positions.round(1).tolist(), strict=True)
            file.writelines(f"{day},{page},{each},{shown},{rank}\n" for page, each, shown, rank in rows)


def append(file, day, **columns):
    table = pa.table({"date": pa.repeat(day, len(columns["page"])), **columns})
    write_csv(table, file, WriteOptions(include_header=not file.tell(), quoting_style="none"))
    return len(table)


def all_days(days):
    return [LAST_DAY - timedelta(back) for back in reversed(range(days))]


def write_quiet_traffic(name, pages, days):
    """Most pages are shown on few days, so about a sixth of the page-days have a row."""
    rng, rows = np.random.default_rng(3), 0
    names, ranks = pa.array(map(page_name, range(pages))), rng.uniform(2, 40, pages)
    levels = np.sort(rng.lognormal(-4.29, 3.5, pages).clip(0.004, 50_000))[::-1]
    with Path(name).open("wb") as file:
        for day in all_days(days):
            shown = rng.poisson(levels * rng.lognormal(0, 0.1, pages))
            at = np.flatnonzero(shown)
            clicks, position = rng.binomial(shown[at], 0.04), (ranks[at] + rng.random(len(at))).round(1)
            rows += append(
                file, day, page=names.take(at), clicks=clicks, impressions=shown[at], position=position
            )
    return rows


def write_queries(name, totals_name, pages, days):
    """Each page has 400 queries, most of them rare, and a row for the hidden ones."""
    rng, rows = np.random.default_rng(4), 0
    page, number = np.divmod(np.arange(400 * pages), 400)
    names = pa.array(f"https://www.example.com{page_name(each)}" for each in range(pages))
    topics = rng.integers(0, len(page), len(page)).astype(str)  # Pages share some of their queries.
    texts = pc.if_else(number == 0, "", pc.binary_join_element_wise("how to choose", topics, "online", " "))
    del topics
    levels = rng.lognormal(2.1, 1.2, pages)[page] / (number + 1) ** 1.7
    ranks = rng.uniform(2, 30, len(page))
    with Path(name).open("wb") as file, Path(totals_name).open("wb") as totals:
        for day in all_days(days):
            shown = rng.poisson(levels)
            at = np.flatnonzero(shown)
            shown, position = shown[at], ranks[at] * rng.lognormal(0, 0.1, len(at))
            clicks = rng.binomial(shown, 0.3 / position)
            numbers = {"clicks": clicks, "impressions": shown, "position": position.round(4)}
            rows += append(file, day, page=names.take(page[at]), query=texts.take(at), **numbers)
            seen, cell = np.unique(page[at], return_inverse=True)
            clicks, places, shown = (np.bincount(cell, each) for each in (clicks, position * shown, shown))
            append(
                totals, day, page=names.take(seen), clicks=clicks, impressions=shown, position=places / shown
            )
    return rows


def write_changes(name, count, pages, running=0):
    """Each on a page of its own, on days spread over the last ten months, or if running the last weeks."""
    rng, ages = np.random.default_rng(2), [(1, 15)] * running + [(22, 300)] * (count - running)
    rows = [
        f"{LAST_DAY - timedelta(int(rng.integers(*age)))},{page_name(page)},{rng.choice(CHANGES)}\n"
        for page, age in zip(rng.choice(pages, count, replace=False), ages, strict=True)
    ]
    Path(name).write_text("date,page,change\n" + "".join(sorted(rows)))


def causal_impact_seconds():
    """One fit with its defaults: 112 days of history, ten control pages and a window of 21 days."""
    np.save("clicks.npy", np.array([clicks for _, clicks in daily_clicks(11, 133)], float))
    # It brings pandas, which Arrow would then load in every import, so it gets an environment of its own.
    cost(f"uv run -q --no-project --with bsts-causalimpact==1.7.0 python -c {shlex.quote(PEER)}")
    return float(Path("output.txt").read_text().split()[-1])


def show(what, value, against, limit, unit="s"):
    figure = f"{value:.3g} s / {against:.3g} s = {value / against:.2f}" if against else f"{value:.0f} {unit}"
    verdict = "ok" if value / (against or 1) <= limit else "MISSED"
    print(f"{what:<42} {figure:<30} limit {limit:<5} {verdict}", flush=True)


def time_import(pages, days):
    write_traffic("traffic.csv", pages, days)
    shell = cost(f"sqlite3 bare.db '{TABLE}' '.import --csv --skip 1 traffic.csv daily'")
    write_traffic("tenth.csv", pages // 10, days)
    tenth = cost(f"{TRACKER} import tenth.csv")
    Path("tracker.db").unlink()
    whole = cost(f"{TRACKER} import traffic.csv")
    show("import / sqlite3 .import", whole.seconds, shell.seconds, 0.8)
    show("import / import of a tenth", whole.seconds, tenth.seconds, 12)
    show("import, memory", whole.megabytes, None, 500, "MB")


def time_measuring(count, pages):
    write_changes("changes.csv", count, pages)
    cost(f"{TRACKER} add --from changes.csv")
    measuring = cost(f"{TRACKER} measure")
    cost(f"{TRACKER} list --json")
    results = [each["result"] for each in json.loads(Path("output.txt").read_text())]
    print(f"{sum(bool(each and each['lift'] is not None) for each in results)} of {count} got an estimate")
    show(
        "measure, each of 4 metrics / CausalImpact", measuring.seconds / count / 4, causal_impact_seconds(), 1
    )
    show("measure, memory", measuring.megabytes, None, 1000, "MB")


def time_reading():
    commands = (f"{TRACKER} {name}" for name in ("list", "suggest", "report", "report --all", "--help"))
    imports = (f"{PYTHON} -c 'import {name}'" for name in ("sqlmodel", "typer"))
    listing, suggest, report, history, helping, sqlmodel, typer = typical_seconds(*commands, *imports)
    show("suggest / list", suggest, listing, 5)
    show("report / list", report, listing, 5)
    show("report --all / list", history, listing, 15)
    show("list / import sqlmodel", listing, sqlmodel, 1.6)
    show("--help / import typer", helping, typer, 3)


def disk_bytes():
    return Path("tracker.db").stat().st_size


def usual_site(options):
    time_import(options.pages, options.days)
    time_measuring(options.hypotheses, options.pages)
    time_reading()
    print(f"The database takes {disk_bytes() / 2**20:.0f} MB.")


def quiet_site(options):
    pages = 10 * options.pages
    print(f"{write_quiet_traffic('traffic.csv', pages, options.days):,} rows of {pages:,} mostly quiet pages")
    shell = cost(f"sqlite3 bare.db '{TABLE}' '.import --csv --skip 1 traffic.csv daily'")
    imported = cost(f"{TRACKER} import traffic.csv")
    show(f"import, in {imported.megabytes:.0f} MB / sqlite3 .import", imported.seconds, shell.seconds, 1)
    show("disk", disk_bytes() / 2**20, None, 300, "MB")
    for page, metric in ((100, "clicks"), (pages - 1, "ctr")):
        added = cost(f"{TRACKER} add --page {page_name(page)} --change title --metric {metric}")
        show(f"add by {metric}, in {added.seconds:.1f} s, memory", added.megabytes, None, 500, "MB")


def site_with_queries(options):
    pages = options.pages // 2
    rows = write_queries("queries.csv", "totals.csv", pages, options.days)
    print(f"{rows:,} rows by query of {pages:,} pages")
    for folder in ("totals", "queries"):
        Path(folder).mkdir()
        with chdir(folder):
            imported = cost(f"{TRACKER} import ../{folder}.csv")
    show(f"import, in {imported.seconds:.0f} s, memory", imported.megabytes, None, 1000, "MB")
    show("disk, a row", Path("queries/tracker.db").stat().st_size / rows, None, 25, "bytes")
    for count in (1, options.hypotheses // 10):
        write_changes("changes.csv", count, pages)
        without, with_queries = (measure_a_copy(folder) for folder in ("totals", "queries"))
        what = f"measure {count}, in {with_queries.megabytes:.0f} MB / without queries"
        show(what, with_queries.seconds, without.seconds, 3)


def measure_a_copy(folder):
    changes = Path("changes.csv").resolve()
    with TemporaryDirectory(dir=".") as copy, chdir(shutil.copytree(folder, copy, dirs_exist_ok=True)):
        cost(f"{TRACKER} add --from {shlex.quote(str(changes))}")
        return cost(f"{TRACKER} measure")


PARTS = {"site": usual_site, "quiet": quiet_site, "queries": site_with_queries}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)}")
    parser.add_argument(
        "--pages", type=int, default=10_000, help="of the first site; the others scale with it"
    )
    parser.add_argument("--days", type=int, default=480)
    parser.add_argument("--hypotheses", type=int, default=500)
    parser.add_argument("--keep", type=Path, help="an empty folder to work in, kept for profiling")
    options = parser.parse_args()
    for part in options.parts:
        with TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)) / part
            folder.mkdir()
            with chdir(folder):
                PARTS[part](options)
