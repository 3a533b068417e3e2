from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from tracker.app.project import Project
from tracker.app.transactions import reading, writing


@pytest.mark.sqlite
def test_threads_share_new_databases_and_lose_no_write():
    for name in "abc":
        Path(name).mkdir()
        Path(name, "config.toml").touch()
    projects = [Project.open(name) for name in "abc"]
    together = Barrier(6, timeout=30)

    def count(project):
        together.wait()
        for _ in range(5):
            with writing(project) as tx:
                tx.remember("count", (tx.fact("count") or 0) + 1)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(count, projects * 2))
    for project in projects:
        with reading(project) as tx:
            assert tx.fact("count") == 10
