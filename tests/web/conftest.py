"""Projects for the web app's tests."""

import shutil
from pathlib import Path

import pytest

from tests.support.reports import busy_week
from tests.support.web import TODAY, Visitor, serving

_built = {}


@pytest.fixture
def empty():
    """The home of a project with nothing in it."""
    Path("config.toml").write_text(TODAY)
    with serving() as address:
        yield Visitor(address).open()


@pytest.fixture
def busy_project(tracker, tmp_path_factory):
    """#1 improved, #2 worsened, #3 inconclusive, #4 held, #5 running. It is built once, in SQLite."""
    Path("config.toml").write_text(TODAY)
    if not _built:
        busy_week(tracker)
        _built["file"] = tmp_path_factory.mktemp("built") / "tracker.db"
        shutil.copyfile("tracker.db", _built["file"])
    else:
        shutil.copyfile(_built["file"], "tracker.db")


@pytest.fixture
def home(busy_project):
    with serving() as address:
        yield Visitor(address).open()
