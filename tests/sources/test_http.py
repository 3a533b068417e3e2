"""The shared HTTP layer, seen through Search Console."""

import socket
import threading
import time
from contextlib import suppress

import pytest
import requests

from tests.support.service import Answer
from tracker.sources.http import TryAgainError, send


def test_the_wait_doubles_between_attempts(tracker, google, waits):
    google.configure(retry_seconds=2, attempts=5, longest_wait_seconds=10)
    google.down = True
    tracker("collect", status=1)
    assert waits == [2, 4, 8, 10]


def test_a_pause_longer_than_allowed_is_left_to_the_next_run(tracker, google, waits):
    google.faults = [Answer(429, headers={"Retry-After": "3600"})]
    assert "pause of 60 min" in tracker("collect").err
    assert waits == []


def test_an_unreadable_retry_after_is_ignored(tracker, google):
    google.faults = [Answer(503, headers={"Retry-After": "soon"})]
    assert tracker.json("collect")[0]["days"] == 28


def test_a_redirect_is_not_followed(tracker, google):
    google.faults = [Answer(302, headers={"Location": f"{google.url}/elsewhere"})]
    assert "Check `api_url`" in tracker.error("collect")
    assert len(google.requests) == 1


def test_a_service_that_ignores_the_offset_does_not_page_for_ever(tracker, google):
    row = {"keys": ["2026-02-27", "https://example.com/a"], "clicks": 1, "impressions": 9}
    google.faults = [None, None, *[Answer(200, {"rows": [row]})] * 50]
    assert "keeps sending the same rows" in tracker.error("collect")


def test_a_service_that_is_gone_is_named(tracker, google):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        google.configure(api_url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert "127.0.0.1 cannot be reached" in tracker.error("collect")


def test_a_reply_that_trickles_for_ever_is_given_up():
    def trickle(server):
        with server.accept()[0] as client, suppress(OSError):
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n")
            while True:
                client.sendall(b" ")
                time.sleep(0.01)

    with socket.create_server(("127.0.0.1", 0)) as server, requests.Session() as session:
        threading.Thread(target=trickle, args=(server,), daemon=True).start()
        with pytest.raises(TryAgainError, match="did not answer within"):
            send(session, f"http://127.0.0.1:{server.getsockname()[1]}", 0.2)
