"""Time ``tracker import`` against the sqlite3 shell's ``.import`` of the same file. POSIX only.

Run: uv run python tests/benchmarks/importing.py [--pages 10000] [--days 480]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import numpy as np

SHAPES = {"clicks": ["clicks"], "search": ["clicks", "impressions", "ctr", "position"]}


def write_table(path, pages, days, metrics):
    """Date-ordered, with a row for every page and day, and positions as long as the API's."""
    rng = np.random.default_rng(0)
    addresses = [f"https://example.com/section-{page % 40}/article-{page}" for page in range(pages)]
    levels = rng.lognormal(4, 1.5, pages)
    with path.open("w", encoding="utf-8") as file:
        file.write(",".join(["date", "page", *metrics]) + "\n")
        for offset in range(days):
            impressions = 1 + rng.poisson(levels)
            clicks = rng.binomial(impressions, 0.04)
            columns = {
                "clicks": clicks,
                "impressions": impressions,
                "ctr": clicks / impressions,
                "position": 1 + rng.poisson(8 * impressions) / impressions,
            }
            day = date(2024, 1, 1) + timedelta(offset)
            rows = zip(addresses, *(map(str, columns[metric].tolist()) for metric in metrics), strict=True)
            file.writelines(f"{day},{','.join(row)}\n" for row in rows)


def cost(command, folder):
    """CPU seconds and peak megabytes."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "TRACKER_DATABASE_URL": "", "TRACKER_CONFIG": ""}
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return usage.ru_utime + usage.ru_stime, kilobytes * 1024 / 1e6


def measure(pages, days, metrics):
    with tempfile.TemporaryDirectory() as folder:
        write_table(Path(folder, "table.csv"), pages, days, metrics)
        schema = (
            f"CREATE TABLE t (date, page, {' NUMERIC, '.join(metrics)} NUMERIC, PRIMARY KEY (date, page))"
        )
        shell, _ = cost(["sqlite3", "shell.db", schema, ".import --csv --skip 1 table.csv t"], folder)
        ours = [sys.executable, "-m", "tracker", "import", "table.csv"]
        return shell, cost(ours, folder), cost(ours, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=10_000)
    parser.add_argument("--days", type=int, default=480)
    size = parser.parse_args()
    for shape, metrics in SHAPES.items():
        _, (tenth, _), _ = measure(size.pages // 10, size.days, metrics)
        shell, (seconds, memory), (again, memory_again) = measure(size.pages, size.days, metrics)
        print(
            f"{shape}: {seconds:.1f} s, {seconds / shell:.2f}x the shell's {shell:.1f} s (goal 1.5x); "
            f"{memory:.0f} MB (goal 500); {seconds / tenth:.1f}x a tenth of the rows (goal 12x); "
            f"again: {again:.1f} s, {memory_again:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
