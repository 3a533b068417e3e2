"""Keep a small project in the current schema as SQL, for the test that opens every released schema.

uv run python -m tests.tools.dump_schema
"""

import os
import shlex
import sqlite3
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.small_project import fill_project
from tracker.cli import main
from tracker.store.database import REVISION

DUMPS = Path(__file__).parents[1] / "store" / "schemas"


def tracker(line, *more):
    if main([*shlex.split(line), *more]):
        raise SystemExit(f"`tracker {line}` failed.")


if __name__ == "__main__":
    for name in ("TRACKER_DATABASE_URL", "TRACKER_CONFIG", "TRACKER_AUTHOR"):
        os.environ.pop(name, None)
    with TemporaryDirectory() as folder, chdir(folder):
        Path("config.toml").write_text('author = "tester"\nsimulated_today = 2026-03-02\n')
        fill_project(tracker)
        with closing(sqlite3.connect("tracker.db")) as connection:
            (DUMPS / f"{REVISION}.sql").write_text("\n".join(connection.iterdump()) + "\n", encoding="utf-8")
