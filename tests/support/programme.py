"""A site on which tests with planted lifts have been run through the real commands."""

from datetime import date, timedelta
from pathlib import Path

from tests.support.site import FakeSite

WINTER = (date(2025, 12, 1), date(2026, 1, 19))


class Programme:
    def __init__(self, tracker):
        self.tracker, self.site = tracker, FakeSite(days=170, pages=28)
        self._log = ["date,page,change,before,after,tag"]

    def test(self, page, factor, day, change="title", before="", after="", tag=""):
        self.site.scale(page, factor, day + timedelta(1))
        self._log.append(f"{day},{page},{change},{before},{after},{tag}")
        return self

    def replicate(self, factor, section="/blog", change="title", first=0):
        """Four pages, over two windows."""
        for number in range(4):
            self.test(f"{section}/p{first + number}", factor, WINTER[number // 2], change)
        return self

    def run(self):
        """Import, record and measure. Returns the rules."""
        Path("changes.csv").write_text("\n".join(self._log))
        self.tracker("import", self.site.write())
        self.tracker("add --from changes.csv")
        self.tracker("measure")
        return self.tracker.json("rules")
