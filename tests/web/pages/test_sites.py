"""The pages over all the sites, which tell each person only of their own."""

from contextlib import chdir
from pathlib import Path

import pytest

from tests.support.accounts import add_user, sign_in
from tests.support.reports import busy_week
from tests.support.web import TODAY, serving

pytestmark = pytest.mark.sqlite


def test_each_person_sees_their_sites_and_a_broken_one_stops_no_other(tracker, workspace, folder):
    for name, config in (("Чай & Co", TODAY), ("secret", "site = ["), ("blog", "site = [")):
        Path(name).mkdir(exist_ok=True)
        Path(name, "config.toml").write_text(config)
    with chdir("Чай & Co"):
        busy_week(tracker)
    add_user(tracker, "vi --role viewer --site blog --site shop --site 'Чай & Co'")
    add_user(tracker, "one --role viewer --site shop")

    with serving() as address:
        sites = sign_in(address, "vi")
        assert sites.texts("tbody th") == ["blog", "Чай & Co", "shop"]
        assert sites.texts("tbody .badge") == ["cannot be read", "needs a decision", "no data yet"]
        assert "Needs a decision" in sites.follow("Чай & Co").text

        report = sites.follow("SEO report for all sites")
        assert report.follow("#2 h1").texts("h1") == ["h1 on /shop/p0"]
        for page in (
            sites,
            report,
            report.visitor.open("/report?format=html"),
            report.follow("Markdown"),
            sites.follow("Download CSV"),
        ):
            assert "secret" not in page.response.text
            assert str(folder) not in page.response.text
        assert sign_in(address, "one").url.endswith("/sites/shop")
