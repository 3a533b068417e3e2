"""A small site with rows by query, in which a test can move one section's demand, rank or CTR."""

from datetime import date

import numpy as np

from tests.support.site import FakeSite
from tracker.app.project import Project
from tracker.app.transactions import writing
from tracker.days import Span
from tracker.sources.query_table import QueryTable
from tracker.store.query_rows import store_queries


def site_with_queries(tracker, since=date(2026, 2, 2), rank=1.0, shared="tea", cut=False):
    """Each page has three queries and a fifth of its clicks hidden. The first two pages share a query."""
    site, rng, records = FakeSite(days=70, pages=12), np.random.default_rng(0), []
    for row, page in enumerate(site.pages):
        for column, day in enumerate(site.days):
            hit = day >= since and page.startswith("/blog")
            places = np.array([2.0, 3, 5]) * (rank if hit else 1)
            clicks = rng.binomial(200, 0.3 / places)
            site.clicks[row, column] = round(clicks.sum() * 1.25)
            names = [f"{page} a", f"{page} b", shared if row < 2 else f"{page} c"]
            for query, got, place in list(zip(names, clicks, places, strict=True))[cut and hit :]:
                records.append((day, page, query, {"clicks": got, "impressions": 200, "position": place}))
    tracker("import", site.write())
    with writing(Project.open()) as tx:
        store_queries(tx, "import", QueryTable.of(records, () if cut else Span(site.days[0], site.days[-1])))
    return site
