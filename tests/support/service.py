"""A stand-in for a web service: real HTTP on loopback, serving a ``FakeSite``, with faults on demand."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import tomlkit

from tests.support.site import FakeSite

DEVICE_SHARES = {"desktop": 0.25, "mobile": 0.5, "tablet": 0.25}
QUERY_SHARES = {"green tea": 0.5, "чай 'в \"пакетиках\"' %s": 0.25}  # The rest is hidden.


@dataclass(frozen=True)
class Asked:
    path: str
    params: dict
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True)
class Answer:
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)
    missing_bytes: int = 0
    """Promised in ``Content-Length`` and never sent."""


class FakeService:
    """Use it in ``with``. It follows the (frozen) clock: a day appears ``lag`` days later.

    ``down = True`` is an outage. ``faults`` lists answers to give to the next API calls, None meaning the
    usual one. ``requests`` holds every API call. Bend ``site.clicks`` at any time; NaN leaves a row out.
    """

    origin = "https://example.com"
    token = "secret-access-token"

    def __init__(self, site=None, lag=2):
        self.site = site or FakeSite()
        self.lag = lag
        self.down = False
        self.faults = []
        self.requests = []
        self.queries = dict(QUERY_SHARES)
        self.page_size = 10**6
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def configure(self, name=None, top=None, **settings):
        """Add this source to ``config.toml``, with its credentials beside it. ``top`` sets top-level keys."""
        table = {"api_url": self.url, "retry_seconds": 0, **self.settings(), **settings}
        return configure(name or self.name, table, top)

    def handle(self, asked):
        self.requests.append(asked)
        if self.down:
            return Answer(503)
        if fault := self.faults and self.faults.pop(0):
            return fault
        if asked.headers.get("Authorization") != f"{self.scheme} {self.token}":
            return self.bad_token(asked.headers.get("Authorization"))
        return self.answer(asked)

    @property
    def last_day(self):
        return today() - timedelta(self.lag)

    def traffic(self, first, last, share=1):
        """``(day, path, clicks)`` for the published days of a range, by day."""
        first, last = date.fromisoformat(str(first)), date.fromisoformat(str(last))
        return [
            (day, page, float(np.floor(clicks * share)))
            for column, day in enumerate(self.site.days)
            if first <= day <= min(last, self.last_day)
            for page, clicks in zip(self.site.pages, self.site.clicks[:, column], strict=True)
            if not np.isnan(clicks)
        ]

    def by_query(self, first, last):
        """``(day, path, query, clicks)``, as ``traffic``."""
        return [
            (day, page, query, part)
            for day, page, clicks in self.traffic(first, last)
            for query, share in self.queries.items()
            if (part := float(np.floor(clicks * share)))
        ]

    def page(self, rows, offset, limit):
        return rows[offset : offset + min(limit, self.page_size)]


def today():
    return datetime.now(UTC).date()


def configure(name, table, top=None):
    path = Path("config.toml")
    config = tomlkit.parse(path.read_text()).unwrap() if path.exists() else {}
    config = {"updates_feed": ""} | config | (top or {})
    config.setdefault("sources", {})[name] = {key: value for key, value in table.items() if value is not None}
    path.write_text(tomlkit.dumps(config))
    return path


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        asked = Asked(address.path, dict(parse_qsl(address.query)), dict(self.headers), body)
        answer = self.server.fake.handle(asked)
        text = answer.body if isinstance(answer.body, str) else json.dumps(answer.body)
        self.send_response(answer.status)
        for name, value in answer.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text.encode()) + answer.missing_bytes))
        self.end_headers()
        with suppress(ConnectionError):  # A client that timed out has hung up.
            self.wfile.write(text.encode())

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
