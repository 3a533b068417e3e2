"""Host names, cross-site posts, the size of bodies, headers and the prefix."""

from http.client import HTTPConnection
from unittest.mock import Mock

import pytest
import requests

from tests.support.accounts import PASSWORD, add_user
from tests.support.web import serving
from tracker.web import access, guard

pytestmark = pytest.mark.sqlite
PUBLIC_URL = "https://seo.example.com/team"
NEW_LINK = "/sites/shop/sharing/links/new"


@pytest.mark.parametrize(
    ("how", "more"),
    [
        ({}, []),
        ({"host": "0.0.0.0"}, ["192.0.2.7:8000", "[2001:db8::1]"]),
        ({"public_url": PUBLIC_URL}, ["SEO.example.com:443"]),
    ],
)
def test_it_answers_only_to_its_own_names(how, more):
    own = ["localhost:1", "127.0.0.1", "[::1]:8000"]
    hosts = [*own, "192.0.2.7:8000", "[2001:db8::1]", "SEO.example.com:443", "localhost.example.org", "[", ""]
    with serving(**how) as address:
        replies = {host: requests.get(f"{address}/healthz", headers={"Host": host}) for host in hosts}
    assert [host for host, reply in replies.items() if reply.ok] == own + more
    assert replies["localhost.example.org"].status_code == 400
    assert "tracker serve --url URL" in replies["localhost.example.org"].text


def test_a_post_from_another_site_does_nothing(tracker, workspace):
    with serving() as address:
        refused = [
            {"Sec-Fetch-Site": "cross-site", "Origin": address},
            {"Sec-Fetch-Site": "same-site"},
            *({"Origin": origin} for origin in ("https://example.org", "null", "http://127.0.0.1:1", "")),
        ]
        for headers in refused:
            reply = requests.post(address + NEW_LINK, {"name": "Acme"}, headers=headers)
            assert (reply.status_code, "sent from another site" in reply.text) == (403, True), headers
        assert tracker.json("journal --config shop") == []
        for name, headers in enumerate([{"Sec-Fetch-Site": "same-origin"}, {"Origin": address}, {}]):
            assert requests.post(address + NEW_LINK, {"name": name}, headers=headers).ok
        assert requests.get(address + NEW_LINK, headers=refused[0]).ok


@pytest.mark.parametrize("path", ["/team/sign-in", "/sign-in"], ids=["prefix kept", "prefix stripped"])
def test_the_public_url_decides_links_and_cookie_whatever_the_proxy_does(tracker, workspace, path):
    add_user(tracker, "ann")
    typed = {"name": "ann", "password": PASSWORD}
    with serving(public_url=PUBLIC_URL) as address:

        def post(origin, host):
            headers = {"Origin": origin, "Host": host}
            return requests.post(address + path, typed, headers=headers, allow_redirects=False)

        for host in ("seo.example.com", address.removeprefix("http://")):
            reply = post("https://seo.example.com", host)
            assert reply.headers["location"] == "/team/"
            assert {"Path=/team", "Secure", "HttpOnly", "SameSite=lax"} <= {
                *reply.headers["set-cookie"].split("; ")
            }
        assert post("http://seo.example.com", "seo.example.com").status_code == 403


def test_an_address_may_end_in_a_slash_and_an_id_may_be_anything(workspace):
    with serving() as address:
        for path, status in {"/": 200, "/tests/": 200, "/tests/x": 404, "/rules/" + "9" * 5000: 404}.items():
            assert requests.get(f"{address}/sites/shop{path}").status_code == status


def test_only_an_editors_upload_may_be_large(workspace, monkeypatch):
    monkeypatch.setattr(guard, "MOST_BODY_MB", 1)
    monkeypatch.setattr(guard, "MOST_UPLOAD_MB", 2)
    with serving() as address:

        def upload(path, megabytes):
            """In chunks, so that no header gives its length away."""
            files = {"file": ("a.csv", b"x" * int(megabytes * 2**20))}
            whole = requests.Request("POST", address + path, data={"name": "Acme"}, files=files).prepare()
            headers = {"Content-Type": whole.headers["Content-Type"]}
            return requests.post(whole.url, iter([whole.body]), headers=headers)

        assert upload(NEW_LINK, 1.5).ok
        assert "over the limit of 2 MB" in upload(NEW_LINK, 2.5).text
        assert upload("/sign-in", 1.5).status_code == 413
        connection = HTTPConnection(address.removeprefix("http://"))
        connection.request("POST", NEW_LINK, headers={"Content-Length": str(10**10)})
        assert connection.getresponse().status == 413
        connection.close()


def test_every_answer_has_the_headers_even_after_a_crash(workspace, monkeypatch):
    with serving() as address:
        replies = [requests.get(address + path) for path in ("/", "/nowhere", "/api/sites/shop/hypotheses")]
        monkeypatch.setattr(access, "has_users", Mock(side_effect=RuntimeError("/srv/secret")))
        replies.append(requests.get(address))
    assert [reply.status_code for reply in replies] == [200, 404, 401, 500]
    for reply in replies:
        assert "frame-ancestors 'none'" in reply.headers["content-security-policy"]
        assert reply.headers["cache-control"] == "no-store"
        assert "noindex" in reply.headers["x-robots-tag"]
        assert "/srv/secret" not in reply.text
