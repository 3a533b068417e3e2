"""A change made on 2026-02-01, whose 21-day window has closed by the tests' today."""

from datetime import date

CHANGED = date(2026, 2, 1)
FIRST, LAST = date(2026, 2, 2), date(2026, 2, 22)


def measured(tracker, arguments="--page /blog/p0"):
    added = tracker.json(f"add --change title --on {CHANGED} {arguments}")
    return tracker.json("measure", added["id"])[0]


def caveats(hypothesis):
    return {each["code"]: each["message"] for each in hypothesis["result"]["caveats"]}
