"""Sign-ins, invitations and the limits on guessing."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest

from tests.support.accounts import PASSWORD, add_user
from tracker.app.accounts import passwords
from tracker.app.accounts.sign_in import (
    Device,
    accept_invitation,
    change_password,
    end_sign_in,
    invited,
    sign_in,
    signed_in,
)
from tracker.errors import NotFoundError, TrackerError

pytestmark = pytest.mark.sqlite
HOME = Device("192.0.2.1", "Firefox")


def outcome(workspace, name, password, address=HOME.address):
    try:
        sign_in(workspace, name, password, Device(address, ""))
    except TrackerError as error:
        return error.code
    return "in"


@pytest.mark.parametrize("command", ["sign-out", "password", "remove"])
def test_a_command_ends_one_persons_sign_ins(tracker, workspace, command):
    add_user(tracker, "ann")
    add_user(tracker, "bob")
    ann, bob = (sign_in(workspace, name, PASSWORD, HOME) for name in (" ANN ", "bob"))
    assert signed_in(workspace, ann).user.name == "ann"
    tracker(f"users {command} ann")
    assert (outcome(workspace, "ann", PASSWORD) == "in") == (command == "sign-out")
    add_user(tracker, "ann", status=None)
    assert signed_in(workspace, ann) is None
    assert signed_in(workspace, bob)


def test_nobody_ends_anothers_sign_in(tracker, workspace):
    add_user(tracker, "ann")
    add_user(tracker, "bob")
    ann, bob = (sign_in(workspace, name, PASSWORD, HOME) for name in ("ann", "bob"))
    end_sign_in(workspace, signed_in(workspace, bob).user, signed_in(workspace, ann).key.id)
    assert signed_in(workspace, ann)


def test_a_new_password_ends_the_other_sign_ins(tracker, workspace):
    add_user(tracker, "ann")
    old = sign_in(workspace, "ann", PASSWORD, HOME)
    user = signed_in(workspace, old).user
    with pytest.raises(TrackerError, match="not your current password"):
        change_password(workspace, user, "a guess", "чай в полдень", HOME)
    new = change_password(workspace, user, PASSWORD, "чай в полдень", HOME)
    assert (bool(signed_in(workspace, old)), bool(signed_in(workspace, new))) == (False, True)
    assert outcome(workspace, "ann", "чаи\u0306 в полдень") == "in"


def test_keys_expire_by_the_real_clock(tracker, workspace, clock):
    Path("shop/config.toml").write_text("simulated_today = 2030-01-01\n")
    add_user(tracker, "ann")
    secret = sign_in(workspace, "ann", PASSWORD, HOME)
    invitation = tracker.json("users add bob")["invitation"].rpartition("/")[2]
    clock.tick(timedelta(days=6))
    assert invited(workspace, invitation).name == "bob"
    assert signed_in(workspace, invitation) is None
    clock.tick(timedelta(days=23))
    assert signed_in(workspace, secret)
    with pytest.raises(NotFoundError):
        invited(workspace, invitation)
    clock.tick(timedelta(days=2))
    assert signed_in(workspace, secret) is None


def test_an_invitation_works_once(tracker, workspace):
    invitation = tracker.json("users add ann")["invitation"].rpartition("/")[2]
    assert outcome(workspace, "ann", "") == "unauthorized"
    with pytest.raises(TrackerError, match="8 to 256"):
        accept_invitation(workspace, invitation, "short", HOME)
    assert signed_in(workspace, accept_invitation(workspace, invitation, PASSWORD, HOME))
    with pytest.raises(NotFoundError):
        accept_invitation(workspace, invitation, "another password", HOME)


@pytest.mark.parametrize("name", ["ann", "nobody"])
def test_known_and_unknown_names_get_the_same_answers_for_the_same_work(
    tracker, workspace, monkeypatch, name
):
    add_user(tracker, "ann")
    monkeypatch.setattr(passwords, "_HASHER", hasher := Mock(wraps=passwords._HASHER))
    with ThreadPoolExecutor(8) as pool:
        answers = sorted(pool.map(lambda _: outcome(workspace, name, "a guess"), range(8)))
    assert answers == ["too_many_attempts"] * 3 + ["unauthorized"] * 5
    assert len(hasher.method_calls) == 5


def test_twenty_right_passwords_at_once_are_no_guesses(tracker, workspace):
    add_user(tracker, "team")
    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(lambda _: outcome(workspace, "team", PASSWORD), range(20))) == {"in"}


def test_a_stranger_does_not_shut_the_owner_out_and_the_limit_passes(tracker, workspace, clock):
    add_user(tracker, "ann")
    for _ in range(10):
        outcome(workspace, "ann", "a guess")
    assert outcome(workspace, "ann", PASSWORD, "192.0.2.2") == "in"
    assert outcome(workspace, "ann", PASSWORD) == "too_many_attempts"
    clock.tick(timedelta(minutes=16))
    assert outcome(workspace, "ann", PASSWORD) == "in"


def test_guesses_are_limited_by_name_and_by_network(tracker, workspace):
    add_user(tracker, "ann")
    add_user(tracker, "bob")
    for turn in range(20):
        outcome(workspace, "ann", "a guess", f"192.0.2.{turn}")
    assert outcome(workspace, "ann", PASSWORD, "192.0.2.99") == "too_many_attempts"
    for turn in range(30):
        outcome(workspace, f"name {turn}", "a guess", f"2001:db8::{turn}")
    assert outcome(workspace, "bob", PASSWORD, "2001:db8::99") == "too_many_attempts"
    assert outcome(workspace, "bob", PASSWORD, "2001:db8:1::1") == "in"
