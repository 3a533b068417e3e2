"""Speed and memory on a simulated site, as ratios of CPU time from one run. Needs Linux and `sqlite3`.

uv run --with bsts-causalimpact==1.7.0 python tests/benchmarks/scale.py
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

TRACKER = shlex.quote(str(Path(sys.executable).with_name("tracker")))
PYTHON = shlex.quote(sys.executable)
SECTIONS = ("blog", "shop", "guides", "news", "help")
CHANGES = ("title", "description", "content", "schema")
LAST_DAY = datetime.now(UTC).date() - timedelta(3)
TABLE = (
    "CREATE TABLE daily (date, page, clicks INT, impressions INT, position REAL, PRIMARY KEY (date, page))"
)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost(line):
    """Of one process, with one thread for linear algebra and with cached bytecode, as when installed."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TRACKER_")}
    environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
    with Path("output.txt").open("w") as output:
        process = subprocess.Popen(shlex.split(line), stdout=output, stderr=output, env=environment)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{line} failed: {Path('output.txt').read_text()}")
    return Cost(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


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
    for day in (LAST_DAY - timedelta(back) for back in reversed(range(days))):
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


def write_changes(name, count, pages):
    """Each on a page of its own, on days spread over the last ten months."""
    rng = np.random.default_rng(2)
    rows = [
        f"{LAST_DAY - timedelta(int(rng.integers(22, 300)))},{page_name(page)},{rng.choice(CHANGES)}\n"
        for page in rng.choice(pages, count, replace=False)
    ]
    Path(name).write_text("date,page,change\n" + "".join(sorted(rows)))


def causal_impact_seconds():
    """One fit with its defaults: 112 days of history, ten control pages and a window of 21 days."""
    from causal_impact import CausalImpact

    clicks = np.array([clicks for _, clicks in daily_clicks(11, 133)], float)
    times = []
    for _ in range(15):
        started = time.process_time()
        CausalImpact(clicks, [0, 111], [112, 132]).summary()
        times.append(time.process_time() - started)
    return median(times)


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
    show("import / sqlite3 .import", whole.seconds, shell.seconds, 1.5)
    show("import / import of a tenth", whole.seconds, tenth.seconds, 12)
    show("import, memory", whole.megabytes, None, 500, "MB")


def time_measuring(count, pages):
    write_changes("changes.csv", count, pages)
    cost(f"{TRACKER} add --from changes.csv")
    measuring = cost(f"{TRACKER} measure")
    cost(f"{TRACKER} list --json")
    results = [each["result"] for each in json.loads(Path("output.txt").read_text())]
    print(f"{sum(bool(each and each['lift'] is not None) for each in results)} of {count} got an estimate")
    show("measure, each / CausalImpact fit", measuring.seconds / count, causal_impact_seconds(), 1)
    show("measure, memory", measuring.megabytes, None, 1000, "MB")


def time_reading():
    commands = (f"{TRACKER} {name}" for name in ("list", "suggest", "report", "--help"))
    imports = (f"{PYTHON} -c 'import {name}'" for name in ("sqlmodel", "typer"))
    listing, suggest, report, helping, sqlmodel, typer = typical_seconds(*commands, *imports)
    show("suggest / list", suggest, listing, 5)
    show("report / list", report, listing, 5)
    show("list / import sqlmodel", listing, sqlmodel, 1.6)
    show("--help / import typer", helping, typer, 3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=10_000)
    parser.add_argument("--days", type=int, default=480)
    parser.add_argument("--hypotheses", type=int, default=500)
    parser.add_argument("--keep", type=Path, help="an empty folder to work in, kept for profiling")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, chdir(options.keep or scratch):
        time_import(options.pages, options.days)
        time_measuring(options.hypotheses, options.pages)
        time_reading()
        print(f"The database takes {Path('tracker.db').stat().st_size / 2**20:.0f} MB.")
