"""A lesson, and a site with a past, for the tests of checks and lessons."""

from datetime import date, timedelta
from pathlib import Path

from tests.support.site import FakeSite

STORY = "--event 'Clicks fell' --cause 'A slow recrawl' --boundary 'Typos may be fixed'"
CASES = "--must-stop '/shop/shoes title 2026-03-20' --must-pass '/shop/shoes title 2026-07-01'"
SPRING_FREEZE = (
    f"--rule 'No shop titles in spring' {STORY} --section /shop --change title --months 3-4 {CASES}"
)


def list_people(*lines):
    Path("config.toml").write_text("\n".join(['people = ["ann"]', *lines]))


def freeze_shop_titles(tracker):
    """An accepted lesson that blocks title changes in /shop during March and April."""
    list_people()
    lesson = tracker.json(f"lessons add --block {SPRING_FREEZE}")
    return tracker.json(f"lessons accept {lesson['id']} --by ann")


def measured(tracker, *tests, level=60):
    """Measure each ``(pages, day, factor, options)`` on a site where the change had that effect."""
    site = FakeSite(days=170, level=level)
    for pages, day, factor, _ in tests:
        site.scale(pages.split(), factor, date.fromisoformat(day) + timedelta(1))
    tracker("import", site.write())
    for pages, day, _, options in tests:
        tracker(f"add --on {day} {options}", *(f"--page={page}" for page in pages.split()))
    tracker("measure")
    return [test["result"] and test["result"]["verdict"] for test in tracker.json("list")]


def replicated(section, factor, change="title"):
    """Enough tests, in separate windows, to confirm a rule that is in season on the clock's day."""
    days = ("2025-12-05", "2026-01-02", "2026-02-01")
    return [
        (" ".join(f"{section}/p{3 * turn + page}" for page in range(3)), day, factor, f"--change {change}")
        for turn, day in enumerate(days)
    ]


def codes(checked):
    return [finding["code"] for finding in checked["findings"]]
