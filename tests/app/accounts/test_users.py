"""Accounts and tokens, through their commands."""

import os
import pty
import stat
from pathlib import Path

import pytest

from tests.support.accounts import PASSWORD, add_user
from tests.support.command import spawn
from tests.support.small_project import sql
from tracker.app.accounts.public_url import PublicUrl
from tracker.app.accounts.sharing import Kind, key_for
from tracker.app.accounts.sign_in import Device, sign_in
from tracker.app.accounts.users import list_users, remember_url
from tracker.app.workspace import Workspace

pytestmark = pytest.mark.sqlite


def test_looking_and_bad_input_create_no_file(tracker, workspace):
    assert tracker.json("users") == tracker.json("users list") == tracker.json("tokens list") == []
    assert "no account 'ann'" in tracker.error("users remove ann")
    assert "Did you mean 'shop'" in tracker.error("users add ann --site shoop")
    assert "--url must look like" in tracker.error("users add ann --url example.com", status=2)
    assert "--site with one of blog, shop" in tracker.error("tokens add deploy", status=2)
    for name in ("token:deploy", "Scheduler", "<b>", " ", "a" * 65):
        tracker("users add", name, status=2)
    for password in ("", "short", "Annabelle", "x" * 257):
        assert add_user(tracker, "annabelle", password, status=2)["error"]["code"] == "bad_usage"
    assert sorted(map(str, Path().iterdir())) == ["blog", "shop"]


def test_the_file_is_private_and_holds_no_secret(tracker):
    add_user(tracker, "ann")
    invitation = tracker.json("users add bob")["invitation"].rpartition("/")[2]
    token = tracker.json("tokens add deploy")["token"]
    cookie = sign_in(Workspace.open(), "ann", PASSWORD, Device("127.0.0.1", ""))
    stored = Path("accounts.db").read_bytes() + Path("tracker.db").read_bytes()
    assert [secret for secret in (PASSWORD, invitation, token, cookie) if secret.encode() in stored] == []
    assert b"$argon2id$v=19$m=65536,t=3" in stored
    assert stat.S_IMODE(Path("accounts.db").stat().st_mode) == 0o600


def test_a_terminal_asks_for_the_password_without_showing_it(workspace):
    ours, theirs = pty.openpty()
    terminal = {"stdin": theirs, "stderr": theirs, "start_new_session": True}
    with spawn("users add ann", **terminal) as process:
        shown = b""
        for question in (b"link): ", b"more: "):
            while question not in shown:
                shown += os.read(ours, 1024)
            os.write(ours, f"{PASSWORD}\n".encode())
        assert process.stdout.read().endswith(": approver on every site.\n")
    os.close(ours)
    os.close(theirs)
    assert PASSWORD.encode() not in shown
    assert sign_in(workspace, "ann", PASSWORD, Device("127.0.0.1", ""))


def test_roles_on_all_sites_and_on_some(tracker, workspace):
    def roles():
        return [(user.role_on("blog"), user.role_on("shop")) for user in list_users(workspace)]

    for line in ("Ann", "bob", "Вера --role viewer --site shop"):
        tracker(f"users add {line}")
    assert roles() == [("approver", "approver"), ("editor", "editor"), (None, "viewer")]
    assert "Ann already has an account" in tracker.error("users add ANN")
    assert "no role on blog, approver on the other sites" in tracker("users role ann none --site blog").out
    tracker("users role bob approver --site shop")
    tracker("users role вера editor")
    assert roles() == [(None, "approver"), ("editor", "approver"), ("editor", "editor")]


def test_an_invitation_leads_to_where_the_folder_was_last_served(tracker, workspace):
    assert tracker.json("users add ann")["invitation"].startswith("http://127.0.0.1:8000/invitations/")
    remember_url(workspace, PublicUrl.parse("https://example.com/seo"))
    assert tracker.json("users add bob")["invitation"].startswith("https://example.com/seo/invitations/")
    reset = tracker.json("users password bob --url HTTPS://Example.org:443/")
    assert reset["invitation"].startswith("https://example.org/invitations/")


def test_a_token_is_journalled_and_can_be_revoked(tracker, workspace):
    token = tracker.json("tokens add deploy --site shop --by ann")["token"]
    assert "is taken" in tracker.error("tokens add deploy --site shop")
    assert key_for(workspace, Kind.CLIENT_LINK, token) is None
    assert key_for(workspace, Kind.TOKEN, token).site == "shop"
    [listed] = tracker.json("tokens")
    assert listed["used_at"]
    assert token not in str(listed)
    tracker("users add ann")
    assert "still work: deploy (shop)" in tracker("users remove ann").err
    tracker.error("tokens revoke deploy --site blog")
    tracker("tokens revoke deploy --site shop --by bob")
    assert key_for(workspace, Kind.TOKEN, token) is None
    journal = [(entry["who"], entry["action"]) for entry in tracker.json("journal --config shop")]
    assert journal == [("ann", "token_added"), ("bob", "token_revoked")]


@pytest.mark.parametrize("damaged", [None, "config.toml", "tracker.db"])
def test_the_token_of_a_site_that_is_gone_or_broken_can_still_be_revoked(tracker, workspace, damaged):
    tracker("tokens add deploy --site shop")
    if damaged:
        Path("shop", damaged).write_text("Not what it should be. " * 100)
    else:
        Path("shop").rename("store")
    assert "journal does not tell" in tracker("tokens revoke deploy --site shop").err
    assert tracker.json("tokens") == []


def test_no_token_is_left_if_the_journal_cannot_tell_of_it(tracker, workspace):
    Path("shop/tracker.db").write_text("Not a database. " * 100)
    tracker.error("tokens add deploy --site shop")
    assert tracker.json("tokens") == []


def test_inside_one_site_of_a_workspace_it_says_so(tracker, workspace, monkeypatch):
    assert not tracker("users add ann").err
    monkeypatch.chdir("shop")
    assert f"If you serve the whole of {workspace.folder}, run this command there" in tracker("users").err


def test_a_file_that_is_damaged_or_newer_is_never_taken_for_an_empty_one(tracker, workspace):
    tracker("users add ann")
    sql("PRAGMA user_version = 2", "accounts.db")
    assert "newer version" in tracker.error("users")
    Path("accounts.db").write_text("Not a database. " * 100)
    assert "accounts.db is damaged" in tracker.error("users")
