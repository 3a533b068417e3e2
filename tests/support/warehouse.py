"""A seeded bulk export of Search Console."""

import csv
from datetime import date
from pathlib import Path

import numpy as np

from tracker.days import Span

COLUMNS = ("data_date", "url", "query", "search_type", "clicks", "impressions", "sum_position")
ODD_PAGE = "/blog/it's 100%s; --\\ чай {x:String}"
ODD_QUERY = 'o\'neil "tea"); --\\ %s :start {x:String}'
CHANGED_ON = date(2026, 2, 1)


def bulk_export(days, pages):
    """Rows of ``COLUMNS``, with repeated keys. The odd page has three addresses, and its change gains."""
    rng, rows = np.random.default_rng(0), []
    paths = [f"/{('blog', 'shop', 'news')[number % 3]}/p{number}" for number in range(pages)]
    for path in [ODD_PAGE, f"{ODD_PAGE}/", f"{ODD_PAGE}#part", *paths]:
        is_odd = path.startswith(ODD_PAGE)
        for query in (None, ODD_QUERY if is_odd else f"about {path}", "tea", "tea"):
            position = rng.uniform(4, 9)
            for day in Span.ending(date(2026, 2, 27), days):
                gain = 1.6 if is_odd and day > CHANGED_ON else 1
                impressions = int(rng.poisson(200))
                clicks = int(rng.binomial(impressions, 0.05 * gain))
                summed = round((position / gain * rng.lognormal(0, 0.05) - 1) * impressions)
                rows.append(
                    (str(day), f"https://example.com{path}", query, "WEB", clicks, impressions, summed)
                )
    return [*rows, (*rows[-1][:3], "IMAGE", 50, 500, 0)]


def write_export(rows, name="export.csv"):
    """Its web search as a table by date, page and query."""
    sums = {}
    for *key, kind, clicks, impressions, summed in rows:
        if kind == "WEB":
            sums[tuple(key)] = np.add(sums.get(tuple(key), 0), (clicks, impressions, summed))
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["date", "page", "query", "clicks", "impressions", "position"])
        table.writerows(
            (*key, clicks, shown, 1 + summed / shown) for key, (clicks, shown, summed) in sums.items()
        )
    return name
