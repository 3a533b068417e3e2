"""Every test runs in an empty folder of its own, with no settings from the machine and no way out of it."""

import os
import shutil
import socket
import sys
from importlib import import_module
from ipaddress import ip_address
from pkgutil import walk_packages

import pytest
from freezegun import freeze_time

import tracker as package
from tests.support.accounts import cheap_hashes, workspace  # noqa: F401
from tests.support.command import Command
from tests.support.postgres import SERVER_VARIABLE, fresh_database, postgres_url  # noqa: F401
from tracker.store.database import Database

# The tests start many processes. Without cached bytecode, each would spend seconds compiling the libraries.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# pydantic cannot define a model with a date while freezegun holds the clock, so load them all first.
for module in walk_packages(package.__path__, "tracker."):
    if not module.name.startswith(("tracker.__main__", "tracker.store.migrations")):
        import_module(module.name)

_KEEP_REAL_TIME = (
    "threading",
    "queue",
    "selectors",
    "subprocess",
    "filelock",
    "urllib3",
    "http",
    "socketserver",
    "_pytest",
)
# Searching these large packages for clocks would cost more than most tests do.
_NEVER_ASK_THE_TIME = (
    "numpy",
    "holidays",
    "apprise",
    "alembic",
    "sqlalchemy",
    "psycopg",
)
_NEVER_ASK_THE_TIME += ("mcp", "rich", "pygments", "openpyxl", "cryptography", "starlette")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="store every test's project in PostgreSQL")
    parser.addoption("--sequences", type=int, default=2, help="how many random sequences of corrections")
    parser.addoption("--kills", type=int, default=8, help="how many times to kill -9 a command")


def pytest_configure(config):
    if config.getoption("postgres") and not os.environ.get(SERVER_VARIABLE):
        raise pytest.UsageError(f"--postgres needs a server. Set {SERVER_VARIABLE}.")


@pytest.fixture
def tmp_path(tmp_path):
    """One level down, or the projects of all the tests would be sites of one workspace."""
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("TRACKER_", "GOOGLE_", "YANDEX_")) and not name.startswith("TRACKER_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TRACKER_AUTHOR", "tester")
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("no_proxy", "*")
    return tmp_path


@pytest.fixture(autouse=True)
def storage(request, folder, monkeypatch):
    """With ``--postgres``, the project lives there, unless the test is marked ``sqlite``."""
    if request.config.getoption("postgres") and not request.node.get_closest_marker("sqlite"):
        with fresh_database() as url:
            monkeypatch.setenv("TRACKER_DATABASE_URL", url)
            yield
    else:
        yield


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    database = Database(tmp_path_factory.mktemp("migrated"))
    database.bring_up_to_date()
    return database.file


@pytest.fixture(autouse=True)
def migrate_once(request, migrated_file, monkeypatch):
    """A new file starts as a copy of one that was migrated, except where migrating is under test."""
    migrate = Database._migrate

    def copy_or_migrate(database):
        if database.file and not database.file.stat().st_size:
            shutil.copyfile(migrated_file, database.file)
        else:
            migrate(database)

    if request.path.parent.name not in ("store", "jobs"):
        monkeypatch.setattr(Database, "_migrate", copy_or_migrate)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """Fail a test that looks up any host but this one, before the lookup happens."""
    look_up, strays = socket.getaddrinfo, []

    def guarded(host, *rest, **options):
        if not _is_loopback(host):
            strays.append(host)
            raise OSError(f"tests may not reach {host}")
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield
    assert not strays


@pytest.fixture
def tracker(capsys):
    """The real command, run in this process."""
    return Command(capsys)


@pytest.fixture
def clock():
    """Noon on 2026-03-02, until ``clock.move_to`` or ``clock.tick``. Timeouts keep real time."""
    with freeze_time("2026-03-02 12:00", ignore=[*_KEEP_REAL_TIME, *_NEVER_ASK_THE_TIME]) as frozen:
        yield frozen


def _is_loopback(host):
    try:
        return host in (None, "", "localhost", socket.gethostname()) or ip_address(host).is_loopback
    except ValueError:
        return False
