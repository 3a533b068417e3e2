"""A seeded site whose traffic a test can bend and then import."""

import csv
from datetime import date, timedelta
from itertools import compress
from pathlib import Path

import numpy as np


class FakeSite:
    """``/blog/p0``… and ``/shop/p0``…, each with its own level and drift, in a shared weekly rhythm."""

    def __init__(self, last=date(2026, 3, 1), days=200, pages=30, level=60, seed=0):
        self.rng = np.random.default_rng(seed)
        self.days = [last - timedelta(back) for back in reversed(range(days))]
        self.pages = [f"/{('blog', 'shop')[number % 2]}/p{number // 2}" for number in range(pages)]
        rhythm = np.array([0.7 if day.weekday() >= 5 else 1.1 for day in self.days])
        drift = np.exp(self.rng.normal(0, 0.004, (pages, days)).cumsum(axis=1))
        levels = level * self.rng.uniform(0.7, 1.4, (pages, 1))
        self.clicks = self.rng.poisson(levels * rhythm * drift).astype(float)

    def scale(self, pages, factor, first, last=date.max):
        """Multiply those pages' clicks on those days. NaN leaves the rows out."""
        rows = [self.pages.index(page) for page in ([pages] if isinstance(pages, str) else pages)]
        cells = np.ix_(rows, [first <= day <= last for day in self.days])
        self.clicks[cells] = np.round(self.clicks[cells] * factor)
        return self

    def pass_on(self, giver, taker, share, first):
        """From that day, a share of one page's clicks goes to another, which may be new."""
        if taker not in self.pages:
            self.pages.append(taker)
            self.clicks = np.vstack([self.clicks, np.zeros(len(self.days))])
        passed = np.round(share * self.clicks[self.pages.index(giver)]) * [day >= first for day in self.days]
        self.clicks[self.pages.index(giver)] -= passed
        self.clicks[self.pages.index(taker)] += passed
        return self

    def write(self, name="traffic.csv", through=date.max, **metrics):
        """A long table of the given pages × days arrays, or else of the clicks."""
        metrics = metrics or {"clicks": self.clicks}
        with Path(name).open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            table.writerow(["date", "page", *metrics])
            by_day = np.array(list(metrics.values()), float).T
            for day, pages in zip(
                self.days, by_day[: sum(day <= through for day in self.days)], strict=False
            ):
                rows = compress(zip(self.pages, pages.tolist(), strict=True), ~np.isnan(pages).any(axis=1))
                table.writerows((day, page, *map("{:g}".format, values)) for page, values in rows)
        return name
