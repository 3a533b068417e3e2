"""The real web app on loopback, and a visitor who has no JavaScript."""

import socket
from contextlib import contextmanager
from threading import Thread
from urllib.parse import urljoin

import requests
import uvicorn
from bs4 import BeautifulSoup

from tracker.app.workspace import Workspace
from tracker.web.address import Address
from tracker.web.server import create_app
from tracker.web.visit import Server

TODAY = "simulated_today = 2026-03-02\n"  # A server's timers need a running clock.


@contextmanager
def serving(folder=None, public_url=None, host="127.0.0.1"):
    """In this process, without the scheduler. It listens on loopback, whatever ``host`` it is told of."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        app = create_app(
            Server(Workspace.open(folder), Address(host, port, public_url and public_url.format(port=port)))
        )
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


class Visitor:
    def __init__(self, address):
        self.address, self.session = address, requests.Session()

    def open(self, path="/", status=200):
        return Page(self, self.session.get(urljoin(self.address, path)), status)


class Page:
    def __init__(self, visitor, response, status):
        self.visitor, self.response, self.url = visitor, response, response.url
        self.html = BeautifulSoup(response.text, "html.parser")
        assert status in (None, response.status_code), self.text

    @property
    def text(self):
        return words(self.html.find("main") or self.html)

    def texts(self, selector):
        return [words(each) for each in self.html.select(selector)]

    def follow(self, label, status=200):
        """The first link that starts so."""
        links = [*self.html.select("main a"), *self.html.select("a")]
        link = next((each for each in links if words(each).startswith(label)), None)
        assert link, (label, self.text)
        return self.visitor.open(link["href"], status)

    def fields(self, label):
        """What the button of that label would send."""
        return self._form(label)[1]

    def press(self, label, status=200, files=None, **typed):
        form, values = self._form(label)
        assert typed.keys() <= {each.get("name") for each in form.select("[name]")}
        session, url = self.visitor.session, urljoin(self.url, form["action"])
        if form.get("method") != "post":
            return Page(self.visitor, session.get(url, params=values | typed), status)
        origin = {"Origin": urljoin(url, "/").rstrip("/")}
        return Page(self.visitor, session.post(url, values | typed, files=files, headers=origin), status)

    def _form(self, label):
        button = next((each for each in self.html.select("form button") if words(each) == label), None)
        assert button, (label, self.text)
        form, values = button.find_parent("form"), {}
        for field in form.select("input[name], select[name], textarea[name]"):
            if field.name == "select":
                value = (field.select_one("[selected]") or field.option)["value"]
            elif field.name == "textarea":
                value = field.text
            elif field["type"] == "file" or (
                field["type"] in ("checkbox", "radio") and "checked" not in field.attrs
            ):
                continue
            else:
                value = field.get("value", "")
            values.setdefault(field["name"], []).append(value)
        return form, values | ({button["name"]: [button.get("value", "")]} if button.get("name") else {})


def words(element):
    return " ".join(element.get_text().split())


def inside(home, path, status=200):
    return home.visitor.open(f"{home.url}/{path}", status)


def upload(home, name, content, status=200, **typed):
    page = inside(home, "data").press("Upload and preview", status, {"file": (name, content)}, **typed)
    return finished(page)


def finished(page):
    """As a browser without JavaScript follows a page of progress."""
    while page.html.select_one("#progress"):
        assert page.html.select_one("noscript meta[http-equiv=refresh]")
        page = page.visitor.open(page.url, None)
    return page
