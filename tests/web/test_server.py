"""``tracker serve`` as a process."""

import signal
import socket
from pathlib import Path

from tests.support.command import spawn
from tests.support.reports import one_winner
from tests.support.web import TODAY, Visitor


def test_it_does_what_is_due_serves_it_and_stops_cleanly(tracker):
    Path("config.toml").write_text(TODAY)
    tracker("import", one_winner().write())
    tracker("add --page /blog/p0 --change title --on 2026-02-01")
    with spawn("serve --port 0") as server:
        try:
            address = server.stdout.readline().split()[1]
            assert Visitor(address).open("/healthz").text == "ok"
            assert "#1 title on /blog/p0: improved" in server.stderr.readline()
            assert Visitor(address).open().texts("#latest .badge") == ["improved"]
            server.send_signal(signal.SIGTERM)
            assert server.communicate(timeout=60)[1].endswith("Stopped.\n")
            assert server.returncode == 0
        finally:
            server.kill()


def test_a_port_that_is_taken_is_one_line(tracker):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        said = tracker.error("serve --port", taken.getsockname()[1])
    assert said.endswith("Address already in use. Check --host, or give another --port.")
