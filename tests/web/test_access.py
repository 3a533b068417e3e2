"""Deny by default: every route names who may use it, and turns everyone else away."""

import re
from pathlib import Path
from unittest.mock import AsyncMock, Mock

import pytest
import requests
import uvicorn
from fastapi import Response, routing
from fastapi.routing import APIRoute, iter_route_contexts

from tests.support.accounts import add_user, share, sign_in
from tests.support.web import Visitor, serving
from tracker.app.project import Role
from tracker.web import access
from tracker.web.address import Address
from tracker.web.server import create_app
from tracker.web.visit import Server

pytestmark = pytest.mark.sqlite

PUBLIC = {
    "/healthz",
    "/static/{name}",
    "/language/{code}",
    "/openapi.json",
    "/sign-in",
    "/invitations/{secret}",
}
PEOPLE = ["outsider", "viewer", "editor", "approver"]
ALLOWED = {
    access.member: PEOPLE,
    access.account: PEOPLE,
    access.Needs(Role.VIEWER): PEOPLE[1:],
    access.Needs(Role.EDITOR): PEOPLE[2:],
    access.Needs(Role.APPROVER): PEOPLE[3:],
    access.NeedsToken(Role.VIEWER): ["reading token", "token"],
    access.NeedsToken(Role.EDITOR): ["token"],
    access.client: ["client"],
}


def routes(workspace):
    """Each route's method, its path, and the dependency that admits to it."""
    for route in iter_route_contexts(create_app(Server(workspace, Address("127.0.0.1", 0))).routes):
        assert isinstance(route.original_route, APIRoute), f"{route.path} is a mount, which has no role"
        calls = [each.call for each in route.dependant.dependencies]
        gates = [call for call in calls if call is access.anyone or call in ALLOWED]
        assert gates == calls[:1] != [], f"{route.path} must take one visit of web/access.py, first"
        yield from ((method, route.path, gates[0]) for method in route.methods)


def test_every_route_names_its_role(workspace):
    found = list(routes(workspace))
    assert {path for _, path, gate in found if gate is access.anyone} == PUBLIC
    for method, path, gate in found:
        assert ("{site}" in path) == isinstance(gate, access.Needs | access.NeedsToken), path
        if method not in ("GET", "HEAD") and gate not in (access.anyone, access.account):
            assert gate.role.includes(Role.EDITOR), path


def test_every_route_admits_those_and_nobody_else(tracker, workspace, monkeypatch):
    for role in PEOPLE[1:]:
        add_user(tracker, f"{role} --role {role} --site shop")
    add_user(tracker, "outsider --role approver --site blog")
    tokens = {
        "token": "--site shop",
        "reading token": "--site shop --read-only",
        "other token": "--site blog",
    }
    secrets = {name: tracker.json(f"tokens add '{name}' {flags}")["token"] for name, flags in tokens.items()}
    with serving() as address:
        pages = {name: sign_in(address, name) for name in PEOPLE}
        secrets |= {name: page.visitor.session.cookies[access.SIGN_IN_COOKIE] for name, page in pages.items()}
        link = share(pages["approver"].visitor.open("/sites/shop"), "New client link", "Acme")
        # Getting past the gate is all that counts here, so the route itself is not run.
        monkeypatch.setattr(routing, "run_endpoint_function", AsyncMock(return_value=Response()))
        secrets |= {"client": link.rpartition("/")[2], "stranger": "guess"}
        for method, path, gate in routes(workspace):
            for who, secret in secrets.items() if gate in ALLOWED else ():
                # Each offers its secret in every way, so that none can pass for one of another kind.
                values = {"site": "shop", "secret": secret, "what": "daily" if ".csv" in path else "links"}
                values["name"] = "keep" if "/tests/" in path else "accept"
                reply = requests.request(
                    method,
                    address + re.sub(r"{(\w+).*?}", lambda name: values.get(name[1], "1"), path),  # noqa: B023
                    headers={"Authorization": f"Bearer {secret}"},
                    cookies={access.SIGN_IN_COOKIE: secret},
                    allow_redirects=False,
                )
                is_sent_away = reply.headers.get("location", "").startswith("/sign-in")
                is_sent_away |= reply.status_code == 401 and "no longer signed in" in reply.text
                got = "sign in" if is_sent_away else reply.status_code
                if who in ALLOWED[gate]:
                    assert got == 200, (method, path, who)
                else:
                    assert got == refusal(gate, who), (method, path, who)


def refusal(gate, who):
    if gate is access.client:
        return 404
    if isinstance(gate, access.NeedsToken):
        return {"other token": 404, "reading token": 403}.get(who, 401)
    return {"outsider": 404, "viewer": 403, "editor": 403}.get(who, "sign in")


def test_another_persons_site_looks_like_one_that_does_not_exist(tracker, workspace):
    add_user(tracker, "ann --site shop")
    Path("blog/config.toml").write_text("timezone = 5\n")
    with serving() as address:
        start = sign_in(address, "ann")
        assert "blog" not in start.response.text
        assert start.visitor.open("/sites/blog", 404).text == start.visitor.open("/sites/blag", 404).text
        tracker("users role ann none")
        start.visitor.open("/sites/shop", 404)


@pytest.mark.parametrize(
    "flags", ["--host 0.0.0.0", "--host ::", "--host ''", "--url https://example.com/seo"]
)
def test_with_no_accounts_it_serves_loopback_only(tracker, workspace, monkeypatch, flags):
    monkeypatch.setattr(uvicorn.Server, "run", Mock(side_effect=AssertionError))
    tracker("tokens add deploy --site shop")
    assert "`tracker users add NAME`" in tracker.error(f"serve {flags}")


def test_with_no_accounts_a_visitor_from_elsewhere_is_not_let_in_by_a_proxy(workspace):
    with serving() as address:
        visitor = Visitor(address)
        assert visitor.open("/sites/shop").url.endswith("/sites/shop")
        visitor.session.headers["X-Forwarded-For"] = "192.0.2.1"
        assert "Nobody has an account" in visitor.open("/sites/shop").text


@pytest.mark.parametrize("how", [{}, {"public_url": "http://example.com"}])
@pytest.mark.parametrize(
    "lose", [lambda tracker: tracker("users remove ann"), lambda _: Path("accounts.db").unlink()]
)
def test_it_stays_closed_when_the_accounts_are_gone(tracker, workspace, how, lose):
    add_user(tracker, "ann")
    with serving(**how) as address:
        lose(tracker)
        assert "Nobody has an account" in Visitor(address).open("/sites/shop").text


def test_it_closes_once_an_account_is_added_and_if_their_file_is_damaged(tracker, workspace):
    with serving() as address:
        add_user(tracker, "ann")
        page = sign_in(address, "ann")
        Path("accounts.db").write_text("Not a database. " * 100)
        assert str(workspace.folder) not in page.visitor.open("/sites/shop", 503).text
