"""A workspace of two sites, and its accounts."""

import io
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from argon2 import PasswordHasher, profiles

from tracker.app.accounts import passwords
from tracker.app.workspace import Workspace

PASSWORD = "green tea at noon"


@pytest.fixture
def cheap_hashes(monkeypatch):
    monkeypatch.setattr(passwords, "_HASHER", PasswordHasher.from_parameters(profiles.CHEAPEST))


def two_sites():
    for site in ("blog", "shop"):
        Path(site).mkdir()
        Path(site, "config.toml").write_text('timezone = "UTC"\n')
    return Workspace.open()


def add_user(tracker, line, password=PASSWORD, status=0):
    with patch.object(sys, "stdin", io.StringIO(f"{password}\n")):
        return tracker.json(f"users add {line} --password-stdin", status=status)
