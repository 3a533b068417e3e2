import time
from datetime import date
from types import SimpleNamespace

import pytest

from tests.support.search_console import FakeSearchConsole
from tests.support.site import FakeSite
from tracker.sources import http


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses between attempts, noted instead of slept."""
    noted = []
    monkeypatch.setattr(http, "time", SimpleNamespace(sleep=noted.append, monotonic=time.monotonic))
    return noted


@pytest.fixture
def site():
    """Four pages, from 2026-01-01 to the end of April."""
    return FakeSite(last=date(2026, 4, 30), days=120, pages=4)


@pytest.fixture
def google(site, clock):
    with FakeSearchConsole(site) as fake:
        fake.configure(history_days=30)
        yield fake
