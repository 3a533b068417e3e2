"""The JSON API, beside the commands that it mirrors."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests

from tests.support.lessons import freeze_shop_titles
from tests.support.small_project import small_site
from tests.support.web import serving
from tracker.app import retries
from tracker.cli.root import build
from tracker.web.api_schema import NewTest

TITLE = {"pages": ["/blog/p0"], "change": "title"}


class Hook:
    def __init__(self, url, token):
        self.url, self.headers = url, {"Authorization": f"Bearer {token}"}

    def get(self, path=""):
        return requests.get(self.url + path, headers=self.headers)

    def post(self, body, path="", key=None):
        """As plain `curl -d` sends it."""
        headers = self.headers | {"Content-Type": "application/x-www-form-urlencoded", "Idempotency-Key": key}
        return requests.post(
            self.url + path, body if isinstance(body, bytes) else json.dumps(body), headers=headers
        )


def set_day(day):
    Path("config.toml").write_text(f"simulated_today = {day}\n")


@pytest.fixture
def hook(tracker, folder):
    set_day("2026-03-02")
    token = tracker.json("tokens add deploy")["token"]
    with serving() as address:
        yield Hook(f"{address}/api/sites/{folder.name}/hypotheses", token)


@pytest.mark.sqlite
def test_the_replies_are_the_commands_json(tracker, hook, tmp_path_factory):
    tracker("import", small_site().write())
    twin = shutil.copytree(".", tmp_path_factory.mktemp("twin") / "site")
    body = {"pages": ["/blog/p0", "/new"], "change": "title", "window": 14, "on": "2026-02-01", "tag": None}
    added = hook.post(body | {"after": "Чай <b>", "expected": 0.1, "control": "/shop/*", "non-brand": False})
    line = "add --page /blog/p0 --page /new --change title --window 14 --on 2026-02-01 --after 'Чай <b>'"
    assert added.status_code == 201
    assert added.json() == tracker.json(
        f"{line} --expected 10% --control /shop/* --by token:deploy --config", twin
    )
    tracker("measure")
    assert hook.post(TITLE | {"planned": True, "by": "ann"}).json()["author"] == "ann"
    assert hook.post(b"", "/2/start").json() == tracker.json("list")[1]
    assert hook.get().json() == tracker.json("list")
    assert hook.get("?status=measured&page=/blog/*").json() == tracker.json("list --status measured")
    assert hook.get("/1").json() == tracker.json("show 1")
    assert {entry["who"] for entry in tracker.json("journal 2")} == {"token:deploy"}


def test_the_body_takes_every_option_of_add_that_names_no_file():
    names = {name[2:].replace("-", "_") for each in build("add").commands["add"].params for name in each.opts}
    fields = NewTest.model_fields.items()
    keys = {key for name, each in fields for key in getattr(each.validation_alias, "choices", [name])}
    with_files = (
        "pages_file controls_file from skip_non_pages dry_run out date_order column encoding config json"
    )
    assert names - keys == set(with_files.split())


def test_errors_are_the_commands_too(tracker, hook):
    freeze_shop_titles(tracker)
    set_day("2026-03-02")
    plan = {"pages": "/shop/p1", "change": "title", "planned": True}
    for reply, status, line in [
        (hook.post(TITLE | {"change": "titel"}), 422, "add --page /blog/p0 --change titel"),
        (hook.post(TITLE | {"expected": 10}), 422, "add --page /blog/p0 --change title --expected 10.0"),
        (hook.get("/7"), 404, "show 7"),
        (hook.post({}, f"/{10**30}/start"), 404, f"start {10**30}"),
        (hook.get("?status=odd"), 422, "list --status odd"),
    ]:
        assert (reply.status_code, reply.json()) == (status, tracker.json(line, status=None))
    blocked = hook.post(plan)
    assert (blocked.status_code, blocked.json()["error"]["code"]) == (409, "blocked")
    assert blocked.json()["error"]["message"].endswith("Only an approver can plan it all the same.")
    assert hook.post(plan | {"override": "It is urgent"}).json()["error"]["code"] == "forbidden"
    assert hook.get().json() == []


def test_a_bad_request_is_told_what_is_wrong(hook, folder):
    for body, told in [
        (b"pages=/a", "not valid JSON"),
        (b'{"why": "\\ud800"}', "not valid JSON"),
        (b"[" * 10_000, "not valid JSON"),
        ([TITLE], "one JSON object"),
        (TITLE | {"windw": 7}, "Did you mean 'window'"),
        (TITLE | {"pages_file": "config.toml"}, "cannot have the key 'pages_file'"),
        (TITLE | {"from": "config.toml"}, "cannot have the key 'from'"),
        ({"redirects": "config.toml"}, "`redirects` cannot be that"),
        (TITLE | {"planned": "no"}, "`planned` cannot be that"),
        (TITLE | {"why": "a\0b"}, "`why` cannot be that"),
        (TITLE | {"on": "02.03.2026"}, "YYYY-MM-DD"),
    ]:
        reply = hook.post(body)
        assert (reply.status_code, told in reply.json()["error"]["message"]) == (422, True), reply.text
    assert hook.post(b" " * (5 << 20)).json()["error"]["code"] == "too_large"
    assert hook.get("/x").json()["error"]["code"] == "not_found"
    stranger = requests.get(hook.url)
    assert (stranger.json()["error"]["code"], stranger.headers["www-authenticate"]) == (
        "unauthorized",
        "Bearer",
    )
    assert hook.get().json() == []
    Path("config.toml").write_text("timezone = 5\n")
    assert (hook.get().status_code, str(folder) in hook.get().text) == (503, False)


@pytest.mark.parametrize("key", [None, "commit 3fe7b43"])
def test_retries_at_once_and_after_midnight_add_nothing(tracker, hook, key):
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: hook.post(TITLE, key=key), range(6)))
    set_day("2026-03-03")
    replies.append(hook.post(dict(reversed(TITLE.items())), key=key))
    assert sorted(reply.status_code for reply in replies) == [200] * 6 + [201]
    assert {reply.json()["id"] for reply in replies} == {1}
    assert [entry["action"] for entry in tracker.json("journal 1")] == ["added", "checked"]


def test_a_key_holds_for_good_and_a_body_alone_for_an_hour(tracker, hook, monkeypatch):
    other = TITLE | {"pages": ["/blog/p1"]}
    assert [hook.post(TITLE, key="a").json()["id"], hook.post(other).json()["id"]] == [1, 2]
    assert hook.post(other, key="a").status_code == 409
    tracker("void 2 --why 'A trial'")
    assert hook.post(other).json()["id"] == 3
    set_day("2026-03-09")
    later = retries.real_time() + 3601
    monkeypatch.setattr(retries, "real_time", lambda: later)
    assert [hook.post(TITLE, key="a").json()["id"], hook.post(other).json()["id"]] == [1, 4]


def test_a_plan_and_its_start_can_both_be_retried(tracker, hook):
    plan = TITLE | {"planned": True}
    hook.post(plan)
    started = hook.post({}, "/1/start").json()
    journal = tracker.json("journal")
    set_day("2026-03-03")
    again = [hook.post(plan), hook.post({}, "/1/start"), hook.post({"on": "2026-03-02"}, "/1/start")]
    assert {(each.json()["id"], each.json()["changed_on"]) for each in again} == {(1, started["changed_on"])}
    assert tracker.json("journal") == journal
    assert hook.post({"on": "2026-03-01"}, "/1/start").status_code == 409
    tracker("cancel 1")
    assert hook.post({}, "/1/start").json()["error"]["code"] == "wrong_state"


def test_the_description_covers_the_api_and_fits_its_replies(hook):
    reply = requests.get(hook.url.partition("/api/")[0] + "/openapi.json")
    paths, schemas = reply.json()["paths"], reply.json()["components"]["schemas"]
    operations = [each for path in paths.values() for each in path.values()]
    assert [each["security"] for each in operations] == [[{"HTTPBearer": []}]] * 4
    assert set(re.findall(r'"#/components/schemas/(.*?)"', reply.text)) <= schemas.keys()
    assert {"pages", "change", "moved_from"} <= schemas["NewTest"]["properties"].keys()
    assert hook.post(TITLE).json().keys() == schemas["AddedHypothesis"]["properties"].keys()
