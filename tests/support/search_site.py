"""A seeded site with rows by day, page and query, whose positions, demand and appeal a test can bend."""

import csv
from datetime import date, timedelta
from pathlib import Path

import numpy as np

TOPICS = ("acme {}", "how to brew {}", "{} price", "{} review", "buy {}", "=best {}")


class SearchSite:
    """Arrays are pages × queries × days. CTR follows position, along a curve that is no power law."""

    def __init__(self, pages=14, days=100, demand=30, seed=0, last=date(2026, 3, 1)):
        self.rng = rng = np.random.default_rng(seed)
        self.days = [last - timedelta(back) for back in reversed(range(days))]
        self.pages = [f"/blog/p{number}" for number in range(pages)]
        self.queries = [[topic.format(f"tea{number}") for topic in TOPICS] for number in range(pages)]
        shape = (pages, len(TOPICS), days)
        drift = rng.normal(0, 0.004, (pages, 1, days)).cumsum(axis=2)
        self.position = rng.uniform(4, 12, (*shape[:2], 1)) * np.exp(drift + rng.normal(0, 0.08, shape))
        self.demand = np.broadcast_to(demand * rng.uniform(0.5, 1.5, (*shape[:2], 1)), shape).copy()
        self.appeal = np.broadcast_to(rng.lognormal(0, 0.2, (*shape[:2], 1)), shape).copy()

    def scale(self, what, page, factor, first, queries=slice(None)):
        getattr(self, what)[page, queries, self.days.index(first) :] *= factor
        return self

    def rows(self):
        """The same luck on every call."""
        rng = np.random.default_rng(1)
        shown = rng.poisson(self.demand)
        clicks = rng.binomial(shown, np.minimum(self.appeal * 0.3 * np.exp(-self.position / 5), 1))
        return clicks, shown, self.position.round(2)

    def write(self, name="queries.csv", hidden=0):
        """``hidden`` is each page's daily clicks from queries that are withheld."""
        clicks, shown, position = self.rows()
        with Path(name).open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            table.writerow(["date", "page", "query", "clicks", "impressions", "position"])
            for cell in zip(*shown.nonzero(), strict=True):
                page, query, day = cell
                numbers = clicks[cell], shown[cell], position[cell]
                table.writerow([self.days[day], self.pages[page], self.queries[page][query], *numbers])
            table.writerows(
                (day, page, "", hidden, 20 * hidden + 1, 9) for day in self.days for page in self.pages
            )
        return name

    def write_totals(self, name="totals.csv"):
        """The same traffic, as a source without queries gives it."""
        clicks, shown, position = self.rows()
        impressions = shown.sum(axis=1) + 1
        totals = clicks.sum(axis=1), impressions, ((position * shown).sum(axis=1) + 9) / impressions
        with Path(name).open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            table.writerow(["date", "page", "clicks", "impressions", "position"])
            for page, day in np.ndindex(impressions.shape):
                table.writerow([self.days[day], self.pages[page], *(each[page, day] for each in totals)])
        return name
