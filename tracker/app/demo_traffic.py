"""The demo's traffic: seeded rows by query, in which some kinds of change really work."""

from collections.abc import Iterator, Sequence
from datetime import date
from math import prod

import numpy as np

from tracker.config.settings import Event
from tracker.hypotheses.models import Hypothesis
from tracker.pages import SITE, matches
from tracker.stats.arrays import Floats

CTR_LIFTS = {"title": 0.2, "h1": -0.15}
POSITION_LIFTS = {"content": -0.15}
"""Every other kind of change does nothing."""

UPDATE = "Simulated core update"
"""From the first day of the config's event of this name, its pages stand further down."""
_UPDATE_LIFT = 0.8

_TOPICS = """green-tea black-tea oolong matcha sencha pu-erh chai rooibos jasmine earl-grey darjeeling assam
    white-tea mint chamomile hibiscus iced-tea cold-brew kettles teapots""".split()  # noqa: SIM905
# The blog and the shop compete for a topic's bare name.
_SHAPES = {
    "/blog/{}": ("what is {}", "{}", "{} benefits"),
    "/blog/{}-recipes": ("{} recipes", "{} latte", "baking with {}"),
    "/blog/{}-history": ("history of {}", "{} origin", "who invented {}"),
    "/shop/{}": ("buy {}", "{}", "{} price"),
    "/guides/{}": ("{} guide", "how to choose {}", "{} for beginners"),
}
_QUERIES = {"/blog/x": ("best tea", "types of tea", "tea and caffeine")} | {
    shape.format(topic): tuple(query.format(topic.replace("-", " ")) for query in queries)
    for shape, queries in _SHAPES.items()
    for topic in _TOPICS
}
# For a page's three queries, and last for its hidden ones: their share of its demand, and relative position.
_SHARES, _PLACES = np.array([0.35, 0.25, 0.15, 0.25]), np.array([0.9, 1.3, 0.8, 1.1])

_SEED = 7
_WEEK = (1.1, 1.12, 1.1, 1.05, 0.95, 0.8, 0.88)
_WAVES = 4

_Row = tuple[object, ...]


class DemoTraffic:
    """A day's numbers depend only on the day and on what happened before it."""

    def __init__(self, changes: Sequence[Hypothesis], events: Sequence[Event]) -> None:
        self._changes = [change for change in changes if not change.follows]
        self._updates = [event for event in events if event.name == UPDATE]
        rng, pages = np.random.default_rng(_SEED), (len(_QUERIES), 1)
        self._demand = rng.lognormal(7, 0.7, pages)
        self._rank = rng.uniform(2, 13, pages)
        self._appeal = rng.lognormal(0, 0.25, pages)
        self._restlessness = np.ones(pages)
        # The page to try is busy and steady, so that one test of it gives a verdict.
        self._demand[0], self._rank[0], self._appeal[0], self._restlessness[0] = 6000, 4, 1, 0.3
        self._periods = rng.uniform(30, 300, (_WAVES, *pages))
        self._phases = rng.uniform(0, 7, (_WAVES, *pages))

    def totals(self, day: date) -> Iterator[_Row]:
        clicks, shown, position = self._numbers(day)
        average = np.average(position, axis=1, weights=shown).round(2)
        for row in zip(_QUERIES, clicks.sum(axis=1), shown.sum(axis=1), average, strict=True):
            yield day, *row

    def by_query(self, day: date) -> Iterator[_Row]:
        for page, *numbers in zip(_QUERIES, *self._numbers(day), strict=True):
            yield from ((day, page, *row) for row in zip(_QUERIES[page], *numbers, strict=False))

    def _numbers(self, day: date) -> tuple[Floats, Floats, Floats]:
        """Clicks, impressions and position, each as pages × queries."""
        luck, turn = np.random.default_rng([_SEED, day.toordinal()]), 2 * np.pi * day.toordinal()
        drift = 0.025 * self._restlessness * np.sin(turn / self._periods + self._phases).sum(axis=0)
        shared = _WEEK[day.weekday()] * np.exp(0.15 * np.cos(turn / 365.25) + luck.normal(0, 0.03))
        interest = shared * np.exp(drift / 2 + luck.normal(0, 0.08 * self._restlessness))
        shown = luck.poisson(self._demand * interest * _SHARES)
        place = self._rank * _PLACES * np.exp(luck.normal(0, 0.06, shown.shape) - drift / 2)
        place = np.maximum(place * self._factors(POSITION_LIFTS, day) * self._demotions(day), 1)
        ctr = np.minimum(0.25 / place * self._appeal * self._factors(CTR_LIFTS, day), 1)
        return np.asarray(luck.binomial(shown, ctr)), np.asarray(shown), place.round(1)

    def _factors(self, lifts: dict[str, float], day: date) -> Floats:
        factors = dict.fromkeys(_QUERIES, 1.0)
        for change in self._changes:
            if change.changed_on and change.changed_on < day <= (change.reverted_on or date.max):
                for page in factors.keys() if SITE in change.pages else factors.keys() & change.pages:
                    factors[page] *= prod(1 + lifts.get(kind, 0) for kind in change.kinds)
        return np.array([*factors.values()])[:, None]

    def _demotions(self, day: date) -> Floats:
        hit = [update.pages for update in self._updates if update.first <= day]
        return np.array([[1 + _UPDATE_LIFT * any(matches(page, each) for each in hit)] for page in _QUERIES])
