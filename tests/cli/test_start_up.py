"""What keeps the command quick to start, and its shell completion."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SHOW_MODULES = "import sys, tracker.cli; tracker.cli.main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"


def loaded_by(*words):
    ran = subprocess.run(
        [sys.executable, "-c", SHOW_MODULES, *words], capture_output=True, text=True, check=True
    )
    return set(ran.stderr.split())


def test_help_loads_no_heavy_library():
    assert not loaded_by("--help") & {"pydantic", "sqlalchemy", "numpy", "rich", "requests"}


def test_listing_loads_only_the_database(tracker):
    tracker("add --page /a --change title")
    assert not loaded_by("list") & {"numpy", "alembic", "rich", "requests", "babel", "jinja2"}


@pytest.mark.sqlite
def test_a_source_loads_its_libraries_only_to_fetch(tracker):
    for kind in ("gsc", "webmaster", "metrica --counter 1", "ga4 --property 1", "sql --bulk-export gsc"):
        tracker(f"init --site example.com --source {kind}")
    assert not loaded_by("list") & {"numpy", "requests", "urllib3", "google.auth", "tenacity"}


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_completes_commands_and_options():
    script = """
        eval "$(_TRACKER_COMPLETE=source_bash tracker)"
        offer() {
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _tracker_completion tracker
            echo "${COMPREPLY[@]}"
        }
        offer tracker bac
        offer tracker add --win
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    ran = subprocess.run(
        ["bash", "-c", script], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert (ran.stdout.splitlines(), ran.stderr) == (["backup", "--window"], "")
