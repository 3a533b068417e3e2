"""Signing in, invitations and one's own account, as a person meets them."""

import pytest

from tests.support.accounts import PASSWORD, add_user, sign_in
from tests.support.web import Visitor, serving

pytestmark = pytest.mark.sqlite


@pytest.fixture
def address(tracker, workspace):
    add_user(tracker, "Ann")
    with serving() as address:
        yield address


def test_signing_in_leads_to_the_page_that_was_asked_for_and_never_out(address):
    assert sign_in(address, "ann", "/sites/shop/sharing?a=b").url == f"{address}/sites/shop/sharing?a=b"
    for target in (
        "https://example.org",
        "//example.org",
        "/\\example.org",
        "/%09/example.org",
        "javascript:1",
    ):
        assert (
            sign_in(address, "ann", f"/sign-in?next={target}").response.history[0].headers["location"] == "/"
        )


def test_a_wrong_password_keeps_the_name_and_soon_meets_the_limit(address):
    page = Visitor(address).open()
    for _ in range(5):
        page = page.press("Sign in", 401, name="ann", password="a wrong guess")
    assert page.texts(".problem") == ["The name or the password is wrong."]
    assert page.fields("Sign in")["name"] == ["ann"]
    assert "a wrong guess" not in page.response.text
    assert "Try again in 15 minutes" in page.press("Sign in", 429, password=PASSWORD).text


def test_a_copy_of_the_cookie_ends_with_signing_out(address):
    page, thief = sign_in(address, "ann"), Visitor(address)
    thief.session.cookies.update(page.visitor.session.cookies)
    assert "as Ann" in thief.open("/account").text
    page.press("Sign out")
    assert thief.open("/account").texts("h1") == ["Sign in"]


def test_an_invitation_is_spent_by_its_form_and_not_by_a_look(tracker, address):
    link = tracker.json(f"users add bob --role viewer --site shop --url {address}")["invitation"]
    Visitor(address).open(link)
    form = Visitor(address).open(link).press("Save the password", 422, password=PASSWORD, again="a slip")
    assert form.texts("#again-problem") == ["The two passwords differ. Type them again."]
    account = form.press("Save the password", password=PASSWORD, again=PASSWORD).follow("bob")
    assert "shopViewer" in account.text
    assert "has been used" in Visitor(address).open(link, 404).text


def test_other_devices_are_signed_out_by_a_button_or_a_new_password(address):
    first, second = (sign_in(address, "ann").visitor for _ in range(2))
    assert "That device is signed out" in first.open("/account").press("Sign it out").text
    assert second.open().texts("h1") == ["Sign in"]
    third = sign_in(address, "ann").visitor
    form = first.open("/account").follow("Change your password")
    new = {"password": "black tea at five", "again": "black tea at five"}
    assert form.press("Save the password", 401, current="a guess", **new).texts("#current-problem")
    assert "password is changed" in form.press("Save the password", current=PASSWORD, **new).text
    assert third.open().texts("h1") == ["Sign in"]
