from datetime import date, timedelta

import pytest

from tests.support.service import Answer, FakeService, configure
from tracker.app.ingest.search_updates import feed_address
from tracker.app.project import Project
from tracker.app.transactions import reading
from tracker.config.load import load_config
from tracker.hypotheses.measure.events import search_events
from tracker.sources.google.search_console import GOOGLE_FEED

INCIDENTS = [
    {
        "begin": "2026-02-10T03:00:00+00:00",
        "end": "2026-02-20T20:00:00+00:00",
        "external_desc": "Test update",
    },
    {
        "begin": "2026-03-01T20:00:00+00:00",
        "external_desc": "Test announcement",
        "updates": [{"when": "2026-03-01T20:00:00+00:00", "text": "Preannounced for April."}],
    },
]


class FakeFeed(FakeService):
    def handle(self, asked):
        self.requests.append(asked)
        return Answer(503) if self.down else Answer(200, INCIDENTS)


@pytest.fixture
def feed(google):
    with FakeFeed() as fake:
        google.configure(top={"updates_feed": fake.url}, history_days=5)
        yield fake


def test_the_feed_is_read_daily_once_there_is_a_test(tracker, feed, clock):
    tracker("collect")
    assert feed.requests == []
    tracker("add --page /blog/p0 --change title")
    for hours in (0, 1, 24):
        clock.tick(timedelta(hours=hours))
        tracker("collect")
    assert len(feed.requests) == 2
    with reading(Project.open()) as tx:
        [event] = [event for event in search_events(tx) if event.name.startswith("Test")]
    assert (event.first, event.last) == (date(2026, 2, 9), date(2026, 2, 20))


def test_a_feed_that_is_down_fails_nothing(tracker, feed):
    feed.down = True
    tracker("add --page /blog/p0 --change title")
    assert not tracker("collect").err
    assert "latest updates may be missing" in tracker("doctor", status=None).out


@pytest.mark.parametrize(
    ("source", "address"),
    [
        ({"kind": "search-console", "property": "sc-domain:example.com"}, GOOGLE_FEED),
        (
            {"kind": "search-console", "property": "sc-domain:example.com", "api_url": "http://127.0.0.1"},
            None,
        ),
        ({"kind": "import"}, None),
    ],
)
def test_only_a_project_that_calls_google_anyway_reads_its_feed_unasked(source, address):
    path = configure("numbers", source)
    assert feed_address(load_config()) is None
    path.write_text(path.read_text().replace('updates_feed = ""', ""))
    assert feed_address(load_config()) == address
