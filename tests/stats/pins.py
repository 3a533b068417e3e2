"""Seeded cases that reach every step of the method, and the record of what each version gave for them.

    python -m tests.stats.pins

records the cases that the current ``METHOD_VERSION`` has no results for. It never changes a recorded one.
"""

import json
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import RandomState  # Unlike a Generator's, its streams are the same in every NumPy.

from tests.support.traffic import on, panel_of, rates, scaled, walk
from tracker.days import Span
from tracker.stats.effect import METHOD_VERSION, analyse
from tracker.stats.pooling import Estimate, Pool
from tracker.stats.power import detectable_lift, log_se_by_page, similar_pages_needed
from tracker.stats.year_ago import YearAgo

RECORD = Path(__file__).parent / "pinned" / f"method_{METHOD_VERSION}.json"
WINDOW = slice(-21, None)
EVERY = slice(None)
DIAGNOSTICS = (
    "site_shift",
    "year_ago_page",
    "year_ago_controls",
    "prior_trend",
    "prior_trend_z",
    "spike_day",
    "spike_ratio",
)


def site(seed, **shape):
    rng = RandomState(seed)
    return panel_of(rng.poisson(rates(rng, **shape)))


def ctr_site(seed, level):
    rng = RandomState(seed)
    impressions = rng.poisson(rates(rng, level=level, days=420))
    clicks = rng.binomial(impressions, 0.2 * np.exp(walk(rng, *impressions.shape, 0.02)))
    return panel_of(clicks / np.where(impressions > 0, impressions, np.nan), impressions)


def seasonal_site(seed, heights, width=8, tested=1, **shape):
    """The tested pages peak in the window, by one of ``heights`` in each year, the latest first."""
    days = 364 * (len(heights) - 1) + 130
    panel = site(seed, days=days, **shape)
    for years_ago, height in enumerate(heights):
        from_peak = np.arange(days) - (days - 11 - 364 * years_ago)
        panel = scaled(panel, slice(tested), EVERY, height ** np.exp(-((from_peak / width) ** 2) / 2))
    return panel


def gappy_site(seed):
    panel = scaled(site(seed, level=2, pages=40), EVERY, slice(-70, -45), np.nan)
    panel.values[RandomState(seed).random(panel.values.shape) < 0.1] = np.nan
    return scaled(panel, 1, slice(-15, None), np.nan)


def drifting_site(seed):
    return scaled(site(seed, pages=40), slice(12), EVERY, np.exp(walk(RandomState(seed), 1, 250, 0.04)))


def sectioned_site(seed, sizes, moved, factor, **shape):
    """Sections of those ``sizes``, of which the one numbered ``moved`` moves in the window."""
    sections = np.repeat(np.arange(len(sizes)), sizes)
    panel = replace(site(seed, pages=len(sections), **shape), sections=sections)
    return scaled(panel, sections == moved, WINDOW, factor)


def verdict(panel, tested=1, window_days=21, settle_days=0, controls=None):
    """All that is said of a change to the first ``tested`` pages whose window ends with the panel."""
    test = (
        panel,
        panel.pages[:tested],
        on(panel.values.shape[1] - window_days - settle_days - 1),
        window_days,
    )
    analysis = analyse(*test, controls=controls, settle_days=settle_days)
    figures = {
        **vars(analysis.effect),
        **{name: getattr(analysis.diagnostics, name) for name in DIAGNOSTICS},
        "detectable_lift": detectable_lift(*test, controls=controls, settle_days=settle_days),
        "expected": analysis.expected,
        "calibration": analysis.calibration,
        "controls": sum(map(panel.row_of.get, analysis.controls)),
        "skipped_pages": len(analysis.skipped_pages),
        "input_days": analysis.inputs.values.shape[1],
    }
    if shifts := analysis.diagnostics.section_shifts:
        figures["section_shifts"] = checksum([shift.move for shift in shifts])
    if analysis.year_ago:
        figures["year_ago"] = checksum(list(vars(analysis.year_ago).values()))
    if analysis.curve:
        lines = ("actual", "expected", "low", "high", "year_ago")
        figures |= {f"curve_{line}": checksum(getattr(analysis.curve, line)) for line in lines}
    return {name: str(value) if isinstance(value, str | date) else value for name, value in figures.items()}


def planning(panel, lifts=(0.2, 0.1)):
    day = on(panel.values.shape[1])
    needed = {f"pages_for_{lift}": similar_pages_needed(panel, ["/p0"], day, 21, lift) for lift in lifts}
    return {"log_se_by_page": checksum(log_se_by_page(panel, day, 28)), **needed}


def pooling(seed, count, mean, spread):
    rng = RandomState(seed)
    errors = rng.uniform(0.03, 0.2, count)
    lifts = rng.normal(mean, spread, count) + errors * rng.standard_t(3, count)
    windows = [Span.starting(on(day), 21) for day in rng.randint(200, size=count)]
    pages = [[f"/p{row}" for row in rng.choice(30, rng.randint(1, 3), replace=False)] for _ in lifts]
    pool = Pool(list(map(Estimate, lifts, errors, windows, pages, rng.uniform(0.4, 1, count))))
    return {
        "log_lift": pool.overall.log_lift,
        "log_se": pool.overall.log_se,
        "strength": pool.overall.strength,
        "interval": checksum(pool.overall.lifts),
        "shares": checksum(pool.shares),
        "replication": pool.replication,
        "pulls_both_ways": pool.pulls_both_ways,
        "contrasts": checksum([gap.z for gap in pool.gaps(np.arange(count) < np.array([[2], [count // 2]]))]),
    }


def pool_on_a_site(seed):
    """Tests that share windows and pages, each with its placebos."""
    panel, estimates = drifting_site(seed), []
    for row, days_left in ((0, 22), (1, 22), (2, 29), (3, 29), (0, 78), (20, 78)):
        day, pages = panel.values.shape[1] - days_left, [panel.pages[row]]
        found = analyse(panel, pages, on(day), 21, unfit=panel.pages[:4])
        effect, window = found.effect, Span.starting(on(day + 1), 21)
        estimates.append(Estimate(effect.log_lift, effect.log_se, window, pages, placebos=found.placebos))
    kept = [(*errors, *rest) for errors, *rest in (vars(each.placebos).values() for each in estimates)]
    return {**vars(Pool(estimates).overall), "placebos": checksum(np.concatenate(kept))}


def seasonal_pool(heights):
    lifts, then = RandomState(42).normal(heights, 0.1, (2, len(heights)))
    years_ago = [YearAgo(last, 0.1, this - last, 0.14) for this, last in zip(lifts, then, strict=True)]
    pool = Pool(
        [
            Estimate(lift / 2, 0.12, Span.starting(on(9 * n), 21), [f"/p{n}"], year_ago=year_ago)
            for n, (lift, year_ago) in enumerate(zip(lifts, years_ago, strict=True))
        ]
    )
    return {**vars(pool.overall), "taken_off": pool.season and pool.season.taken_off}


def sweep(case, settings):
    """A case at settings on both sides of a threshold: a checksum of each figure, with none counted as -1."""
    runs = [case(setting) for setting in settings]
    names = sorted({name for run in runs for name in run})
    return {
        name: checksum([-1 if run.get(name) is None else run[name] for run in runs])
        for name in names
        if not any(isinstance(run.get(name), str) for run in runs)
    }


def steady(level, pages=1, days=150):
    return panel_of(np.tile(level + np.arange(days) % 3 / 10, (pages, 1)))


def both_ways(z):
    lifts = [z / 10, -z / 10, z / 20, -z / 20, 0.9, *[0] * 8]
    pool = Pool(
        [Estimate(lift, 0.1, Span.starting(on(30 * n), 21), [f"/p{n}"]) for n, lift in enumerate(lifts)]
    )
    return {"pulls_both_ways": pool.pulls_both_ways, "log_se": pool.overall.log_se}


def checksum(numbers):
    """One figure that moves if any of the numbers, or their order, does."""
    numbers = np.array(numbers, float)
    return float(np.nansum(numbers * np.linspace(1, 2, len(numbers))))


CASES = {
    "one page": lambda: verdict(scaled(site(1), 0, WINDOW, 1.3)),
    "one page of many, with years of history": lambda: verdict(site(2, pages=600, days=900)),
    "a dip": lambda: verdict(scaled(site(3), 0, slice(-40, -20), 0.6)),
    "a collapse before the change": lambda: verdict(scaled(site(4), 0, slice(-29, None), 0.1)),
    "a collapse to zero": lambda: verdict(scaled(site(5), 0, WINDOW, 0)),
    "a spike and a trend": lambda: verdict(
        scaled(scaled(site(6), 0, -9, 12), 0, slice(-82, -22), np.geomspace(0.25, 1, 60))
    ),
    "a site-wide fall": lambda: verdict(scaled(site(7), EVERY, WINDOW, 0.02)),
    "a group": lambda: verdict(scaled(site(8, pages=120), slice(20), WINDOW, 1.1), 20),
    "a group that drifts as one": lambda: verdict(drifting_site(9), 12),
    "its own section falls": lambda: verdict(sectioned_site(37, [14, 12, 10], 0, 0.5), 4),
    "another section rises, on a large site": lambda: verdict(sectioned_site(38, [60] * 8, 1, 1.7), 3),
    "a whole section": lambda: verdict(sectioned_site(39, [8, 12, 10, 9], 1, 0.6), 8),
    "a whole section, against one other": lambda: verdict(sectioned_site(40, [6, 20], 1, 0.45), 6),
    "quiet sections": lambda: verdict(sectioned_site(41, [60, 60, 2, 3], 0, 2, level=0.4), 20),
    "quiet pages in bundles": lambda: verdict(site(10, pages=160, level=0.4), 40),
    "a ratio": lambda: verdict(ctr_site(11, level=300)),
    "a ratio of quiet pages": lambda: verdict(ctr_site(12, level=3), 4),
    "a season, one year": lambda: verdict(seasonal_site(13, [2, 2])),
    "a mild season, one year": lambda: verdict(seasonal_site(14, [1.5, 1.5], width=12)),
    "a season, two years": lambda: verdict(seasonal_site(15, [2, 2.5, 1.6])),
    "a group's slump, two years": lambda: verdict(seasonal_site(16, [0.7, 0.6, 0.8], tested=4), 4),
    "a one-off a year ago": lambda: verdict(seasonal_site(17, [1, 3])),
    "no controls": lambda: verdict(site(18, pages=1, days=420)),
    "four controls": lambda: verdict(site(19, pages=6), 2),
    "five chosen controls": lambda: verdict(site(20), 2, controls=["/p3", "/p4", "/p5", "/p6", "/p7"]),
    "unknown days": lambda: verdict(gappy_site(21), 5),
    "settling days": lambda: verdict(site(22, days=500), window_days=30, settle_days=10),
    "a short history": lambda: verdict(site(23, days=40), window_days=5),
    "a page launched lately": lambda: verdict(scaled(site(24), 0, slice(-60), 0)),
    "a page too new": lambda: verdict(scaled(site(25), 0, slice(-35), 0)),
    "constant traffic": lambda: verdict(panel_of(np.full((8, 150), 100))),
    "closed at weekends": lambda: verdict(scaled(site(29), EVERY, np.arange(250) % 7 == 6, 0)),
    "a day on which the site was down": lambda: verdict(scaled(site(30, level=900, pages=50), EVERY, -5, 0)),
    "a very large group": lambda: verdict(site(31, pages=3100, days=60), 720),
    "days of history": lambda: sweep(
        lambda days: verdict(site(32, pages=2, days=days + 22)), (6, 7, 112, 119)
    ),
    "age": lambda: sweep(lambda age: verdict(scaled(steady(9), 0, slice(-22 - age), 0)), (13, 14)),
    "days with anything": lambda: sweep(
        lambda days: verdict(scaled(steady(9), 0, np.arange(150) % (112 // days) != 15, 0)), (3, 4)
    ),
    "silent first days": lambda: sweep(lambda days: verdict(scaled(steady(9), 0, slice(days), 0)), (11, 13)),
    "height of a spike": lambda: sweep(lambda times: verdict(scaled(steady(50), 0, -9, times)), (4.8, 5.3)),
    "events in a spike": lambda: sweep(
        lambda times: verdict(scaled(site(33, pages=1, level=2), 0, -9, times)), range(5, 16)
    ),
    "height of a season": lambda: sweep(
        lambda height: verdict(seasonal_site(34, [height] * 2, pages=1)), np.arange(1.3, 1.9, 0.03)
    ),
    "number of pages": lambda: sweep(lambda pages: verdict(site(35, pages=pages)), (43, 49)),
    "planning on a large site": lambda: planning(site(36, pages=2400, days=50), [0.0125]),
    "planning with steady traffic": lambda: planning(steady(900, pages=3), []),
    "rises and falls in a pool": lambda: sweep(both_ways, np.arange(2, 8, 0.1)),
    "a pool's peaks": lambda: sweep(lambda height: seasonal_pool([height] * 8), np.arange(0, 0.3, 0.02)),
    "a pool's peaks and slumps": lambda: sweep(
        lambda height: seasonal_pool([height, -height] * 4), np.arange(0, 0.3, 0.02)
    ),
    "planning": lambda: planning(site(26, pages=80)),
    "a pool with placebos": partial(pool_on_a_site, 43),
    "a pool that agrees": partial(pooling, 27, 12, 0.1, 0.02),
    "a pool that disagrees": partial(pooling, 28, 16, 0.0, 0.3),
}


def recorded():
    return json.loads(RECORD.read_text()) if RECORD.exists() else {}


def record():
    before = recorded()
    lines = (
        f"{json.dumps(name)}: {json.dumps(before.get(name) or _rounded(case()))}"
        for name, case in CASES.items()
    )
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _rounded(figures):
    return {
        name: float(f"{each:.11g}") if isinstance(each, float) else each for name, each in figures.items()
    }


if __name__ == "__main__":
    record()
