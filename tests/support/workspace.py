"""Sites in subfolders of the test's folder."""

from contextlib import chdir
from pathlib import Path

import pytest

from tests.support.programme import WINTER, Programme

own_databases = pytest.mark.sqlite  # A workspace refuses the one database that --postgres gives a test.


def site(name, config=""):
    Path(name).mkdir(exist_ok=True)
    Path(name, "config.toml").write_text(config, encoding="utf-8")
    return Path(name)


def site_with_rule(tracker, name, factor=1.6, change="title", tag="", before="", after="", config=""):
    """Four tests in /shop confirm a rule."""
    with chdir(site(name, config)):
        programme = Programme(tracker)
        for number in range(4):
            programme.test(f"/shop/p{number}", factor, WINTER[number // 2], change, before, after, tag)
        assert "confirmed" in [rule["status"] for rule in programme.run()]
