import json
import threading
import webbrowser
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests

from tests.support.search_console import FakeSearchConsole


@pytest.fixture
def google(monkeypatch):
    monkeypatch.setenv("OAUTHLIB_INSECURE_TRANSPORT", "1")  # The stand-in speaks plain HTTP.
    with FakeSearchConsole() as fake:
        fake.configure(credentials_file=None)
        addresses = {"auth_uri": f"{fake.url}/auth", "token_uri": f"{fake.url}/token"}
        client = {"client_id": "client", "client_secret": fake.client_secret, **addresses}
        Path("client.json").write_text(json.dumps({"installed": client}))
        yield fake


@pytest.fixture
def browser(monkeypatch):
    """A person who answers the consent screen with ``answer``."""
    person = SimpleNamespace(answer={"code": "one-time-code"})

    def visit(url, **_):
        person.asked = dict(parse_qsl(urlsplit(url).query))
        back = person.asked["redirect_uri"], {"state": person.asked["state"], **person.answer}
        threading.Thread(target=requests.get, args=back).start()

    monkeypatch.setattr(webbrowser, "get", lambda _: SimpleNamespace(open=visit))
    return person


def test_a_sign_in_gives_the_source_read_only_access_and_can_be_repeated(tracker, google, browser):
    ran = tracker("login --client client.json --json")
    assert browser.asked["scope"] == "https://www.googleapis.com/auth/webmasters.readonly"
    assert Path(json.loads(ran.out)["file"]) == Path(".secrets/google.json").absolute()
    assert not [secret for secret in google.secrets if secret in ran.out + ran.err]
    assert "sc-domain:example.com can be read" in tracker("doctor", status=1).out
    assert "Signed in" in tracker("login").out


def test_a_refusal_saves_nothing(tracker, google, browser):
    browser.answer = {"error": "access_denied"}
    assert "did not finish (access_denied)" in tracker("login --client client.json", status=1).err
    assert not Path(".secrets").exists()


def test_a_service_accounts_key_is_never_overwritten(tracker, google):
    Path("key.json").write_text('{"private_key": "mine"}')
    google.configure(credentials_file="key.json")
    assert "is left as it is" in tracker.error("login --client client.json")
    assert "mine" in Path("key.json").read_text()


def test_it_names_what_is_missing(tracker, google):
    assert "--client" in tracker.error("login", status=2)
    assert "Did you mean 'google'" in tracker.error("login --source gogle", status=2)
    Path("config.toml").unlink()
    assert "tracker init" in tracker.error("login", status=2)
