"""The demo's site: seeded traffic in which some kinds of change really work."""

import csv
from collections.abc import Iterable
from datetime import date
from math import prod
from pathlib import Path

import numpy as np

from tracker.days import Span
from tracker.hypotheses.models import Hypothesis
from tracker.pages import SITE

TRUE_LIFTS = {"title": 0.2, "content": 0.1, "h1": -0.15}
"""Every other kind of change does nothing."""

_TOPICS = """green-tea black-tea oolong matcha sencha pu-erh chai rooibos jasmine earl-grey darjeeling assam
    white-tea mint chamomile hibiscus iced-tea cold-brew kettles teapots""".split()  # noqa: SIM905
_SHAPES = ("/blog/{}", "/blog/{}-recipes", "/blog/{}-history", "/shop/{}", "/guides/{}")
PAGES = ("/blog/x", *(shape.format(topic) for shape in _SHAPES for topic in _TOPICS))

_SEED = 7
_WEEK = (1.1, 1.12, 1.1, 1.05, 0.95, 0.8, 0.88)
_WAVES = 4


def write_traffic(path: Path, days: Span, changes: Iterable[Hypothesis]) -> None:
    """A day's numbers depend only on the day and on the changes before it, not on ``days``."""
    made = [change for change in changes if not change.follows]
    rng = np.random.default_rng(_SEED)
    demand = rng.lognormal(7, 0.7, len(PAGES))
    rank = rng.uniform(2, 13, len(PAGES))
    appeal = rng.lognormal(0, 0.25, len(PAGES))
    restlessness = np.ones(len(PAGES))
    # The page to try is busy and steady, so that one test of it gives a verdict.
    demand[0], rank[0], appeal[0], restlessness[0] = 6000, 4, 1, 0.3
    periods, phases = rng.uniform(30, 300, (_WAVES, len(PAGES))), rng.uniform(0, 7, (_WAVES, len(PAGES)))
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["date", "page", "clicks", "impressions", "position"])
        for day in days:
            luck = np.random.default_rng([_SEED, day.toordinal()])
            turn = 2 * np.pi * day.toordinal()
            drift = 0.025 * restlessness * np.sin(turn / periods + phases).sum(axis=0)
            shared = _WEEK[day.weekday()] * np.exp(0.15 * np.cos(turn / 365.25) + luck.normal(0, 0.03))
            impressions = luck.poisson(demand * shared * np.exp(drift + luck.normal(0, 0.08 * restlessness)))
            position = rank * np.exp(luck.normal(0, 0.04, len(PAGES)) - drift / 2)
            ctr = np.minimum(0.25 / rank * appeal * _effects(made, day), 1)
            columns = (PAGES, luck.binomial(impressions, ctr), impressions, position.round(1))
            table.writerows((day, *row) for row in zip(*columns, strict=True))


def _effects(changes: Iterable[Hypothesis], day: date) -> list[float]:
    factors = dict.fromkeys(PAGES, 1.0)
    for change in changes:
        if change.changed_on and change.changed_on < day <= (change.reverted_on or date.max):
            factor = prod(1 + TRUE_LIFTS.get(kind, 0) for kind in change.change.split("+"))
            for page in factors.keys() if SITE in change.pages else factors.keys() & change.pages:
                factors[page] *= factor
    return list(factors.values())
