"""The Sharing page, and what a client sees."""

from pathlib import Path
from urllib.parse import urljoin

import pytest
import requests

from tests.support.accounts import add_user, share, sign_in
from tests.support.small_project import small_site
from tests.support.web import Visitor, serving

pytestmark = pytest.mark.sqlite


@pytest.fixture
def shop(tracker, workspace):
    add_user(tracker, "ann")
    add_user(tracker, "bob --role viewer --site shop")
    add_user(tracker, "vera --site blog")
    with serving() as address:
        yield sign_in(address, "ann", "/sites/shop")


def test_a_secret_is_made_once_and_shown_once(tracker, shop):
    form = shop.follow("Sharing").follow("New API token")
    assert form.press("Create", 422, name="<b>").texts("#name-problem")
    [token] = {form.press("Create", name="deploy", read_only="yes").texts("#secret")[0] for _ in range(2)}
    sharing = shop.follow("Sharing")
    assert token not in sharing.response.text
    assert sharing.texts("#tokens .item b, #tokens .badge") == ["deploy", "Read-only"]
    assert sharing.texts("#people tbody tr") == ["ann Approver", "bob Viewer"]
    api, bearer = urljoin(shop.url, "/api/sites/shop/hypotheses"), {"Authorization": f"Bearer {token}"}
    assert requests.get(api, headers=bearer).json() == []
    assert [sharing.press("Revoke for good").texts(".message b") for _ in range(2)] == [
        ["deploy no longer works."]
    ] * 2
    assert requests.get(api, headers=bearer).status_code == 401
    journal = tracker.json("journal --config shop")
    assert [(entry["who"], entry["action"]) for entry in journal] == [
        ("ann", "token_added"),
        ("ann", "token_revoked"),
    ]
    assert token not in str(journal)


def test_an_approver_of_one_site_cannot_revoke_anothers(shop):
    link = share(shop, "New client link", "Acme")
    shop.visitor.session.post(urljoin(shop.url, "/sites/blog/sharing/links/revoke"), {"name": "Acme"})
    assert requests.get(link).ok


def test_a_client_reads_the_client_report_and_finds_no_way_into_the_app(tracker, shop):
    Path("shop/config.toml").write_text('simulated_today = 2026-03-02\n[reports]\nname = "Tea & Co"\n')
    tracker("import --config shop", small_site().write())
    tracker("add --config shop --page /blog/p0 --change title --on 2026-02-01")
    tracker("note --config shop 1 'The client is slow to pay'")
    tracker("measure --config shop")
    link = share(shop, "New client link", "Acme")
    client = Visitor(link)
    report = client.open(link).follow("February 2026")
    command = tracker("report --config shop --client --month 2026-02 --format html").out
    assert report.response.text.partition("<main>")[2].strip() == command.partition("<main>")[2].strip()
    assert report.texts(".letterhead") == ["Tea & Co"]
    assert "slow to pay" not in report.response.text
    assert [each["href"] for each in report.html.select("a") if each["href"].startswith("/")] == []
    assert not report.html.select("form")
    assert not client.session.cookies
    assert "in 23 Feb – 1 Mar 2026" in client.open(link).follow("23 Feb").text
    for query in ("month=2020-01-01", "week=2026-02-03", "week=soon"):
        client.open(f"{link}?{query}", 404)
    shop.follow("Sharing").press("Revoke for good")
    assert "no longer works" in client.open(link, 404).text
