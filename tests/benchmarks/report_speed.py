"""CPU seconds of each report against `tracker list`, on a simulated site of 10,000 pages × 480 days.

    python tests/benchmarks/report_speed.py FOLDER

All 500 hypotheses are measured on one day, so one report holds them all. A built folder is used again.
"""

import os
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import numpy as np

PAGES, DAYS, HYPOTHESES = 10_000, 480, 500
TODAY = date(2026, 6, 1)
KINDS = ("title", "description", "h1", "content")
TIMED = ("list", "report", "report --json", "report --format md", "show 1", "export results")
SLOW = ("report --all", "export daily")


def seconds(folder, line):
    before = os.times()
    subprocess.run(
        [sys.executable, "-m", "tracker", *line.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL
    )
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def build(folder):
    rng = np.random.default_rng(0)
    pages = [f"/s{number % 10}/p{number}" for number in range(PAGES)]
    levels = rng.lognormal(2.5, 1, PAGES)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.toml").write_text(f'simulated_today = {TODAY}\nupdates_feed = ""\n')
    with (folder / "traffic.csv").open("w") as file:
        file.write("date,page,clicks\n")
        for day in (str(TODAY - timedelta(back)) for back in range(DAYS, 0, -1)):
            counts = rng.poisson(levels).tolist()
            file.writelines(f"{day},{page},{count}\n" for page, count in zip(pages, counts, strict=True))
    changes = [
        f"{TODAY - timedelta(30 + number % 200)},{pages[number]},{KINDS[number % 4]}\n"
        for number in range(HYPOTHESES)
    ]
    (folder / "changes.csv").write_text("".join(["date,page,change\n", *changes]))
    for line in ("import traffic.csv", "add --from changes.csv", "measure"):
        seconds(folder, line)


def main(folder):
    if not (folder / "tracker.db").exists():
        build(folder)
    spent = {}
    for line in (*TIMED, *SLOW):
        spent[line] = min(seconds(folder, line) for _ in range(1 if line in SLOW else 3))
        print(f"tracker {line:<20} {spent[line]:6.2f} s {spent[line] / spent['list']:6.1f}× list", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
