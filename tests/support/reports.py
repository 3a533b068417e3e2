"""A week with one of everything to report, and text that is markup wherever it is not escaped."""

from datetime import date
from pathlib import Path

from bs4 import BeautifulSoup

from tests.support.service import Answer, FakeService
from tests.support.site import FakeSite

MARKUP = "<script>alert(1)</script> [x](y) *bold* | [red]$a^b$ & \x1b[31m <!channel> @everyone\n# Heading"
MARKUP_PAGE = "/blog/<b>$x^$/_a_|&amp;"


def one_winner():
    return FakeSite(days=130, pages=24, level=150).scale("/blog/p0", 1.6, date(2026, 2, 2))


def week_site():
    site = one_winner().scale("/shop/p0", 0.5, date(2026, 2, 2))
    return site.scale("/shop/p1", 0, date(2026, 2, 5))


def busy_week(tracker, site=None):
    """On 2026-03-02: #1 improved, #2 worsened, #3 inconclusive, #4 held, #5 running."""
    tracker("import", (site or week_site()).write())
    changes = [
        "2026-02-01,/blog/p0,title",
        "2026-02-01,/shop/p0,h1",
        "2026-02-01,/blog/p1,description",
        "2026-02-01,/shop/p1,content",
        "2026-03-01,/blog/p2,schema",
    ]
    Path("changes.csv").write_text("\n".join(["date,page,change", *changes]))
    tracker("add --from changes.csv")
    tracker("measure")


def html_of(tracker, *line):
    """A page, all of whose links within itself lead somewhere."""
    page = BeautifulSoup(tracker(*line).out, "html.parser")
    ids = [f"#{element['id']}" for element in page.select("[id]")]
    assert len(ids) == len(set(ids))
    assert {link["href"] for link in page.select("[href^='#']")} <= set(ids)
    return page


def markup_week(tracker):
    site = FakeSite(days=130, pages=24).scale("/blog/p0", 1.6, date(2026, 2, 2))
    site.pages[0] = MARKUP_PAGE
    tracker("import", site.write())
    tracker("add --change title --on 2026-02-01 --page", MARKUP_PAGE, "--why", MARKUP, "--after", "=1+1")
    tracker("measure")


SECRET = "s3cr3tT0ken"


class Webhook(FakeService):
    def __init__(self, reply="ok"):
        super().__init__()
        self.reply, self.received = reply, []
        self.address = f"{self.url.replace('http', 'json')}/hook/{SECRET}"

    def handle(self, asked):
        if self.down:
            return Answer(503, f"No such hook: {asked.path}")
        self.received.append(asked.json)
        return Answer(200, self.reply)

    @property
    def titles(self):
        return [message["title"] for message in self.received]
