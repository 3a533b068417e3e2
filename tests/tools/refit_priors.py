"""Fit the means of the priors in ``tracker/stats/model/priors.py`` to any panels, and print them.

    python -m tests.tools.refit_priors PANEL.csv[.gz]... [--draws N] [--rounds N]

A panel has the columns date, page and clicks. This is empirical Bayes: each round fits the regressions at
random pages and dates of every panel, and takes the mean of their slopes as the next round's prior.
Priors that are changed need a new METHOD_VERSION.
"""

import argparse
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import numpy as np

from tests.benchmarks.verdicts import draw, read_panel
from tests.benchmarks.verdicts_methods import WINDOW
from tracker.stats.model import priors
from tracker.stats.model.controls import select
from tracker.stats.model.features import observe
from tracker.stats.model.forecast import forecast
from tracker.stats.model.levels import Levels
from tracker.stats.model.season import season_regression, years_before
from tracker.stats.model.series import daily_series

TABLES = {"MOVE": priors.MOVE, "SCALE": priors.SCALE, "SEASON": priors.SEASON}


def observations(panel, rng):
    rows, day = draw(panel.values, "one", 3, rng)
    series = daily_series(select(panel, [panel.pages[rows[0]]], panel.start + timedelta(day), WINDOW))
    return series, observe(series, Levels(series))


def slopes(series, observed):
    fitted = forecast(series, observed)
    season = season_regression(fitted, years_before(fitted.errors, observed.dates, series.timing))
    return fitted.move_slopes, fitted.scale_slopes, season.slopes


def refit(panels, draws, rounds, seed):
    """For each regression and feature, the mean slope."""
    rng = np.random.default_rng(seed)
    samples = [observations(panel, rng) for panel in panels for _ in range(draws)]
    with ExitStack() as stack:
        tables = [stack.enter_context(patch.dict(table)) for table in TABLES.values()]
        for _ in range(rounds):
            fits = [slopes(*sample) for sample in samples]
            for table, fitted in zip(tables, zip(*fits, strict=True), strict=True):
                for name, mean in zip(table, np.mean(fitted, axis=0).tolist(), strict=True):
                    table[name] = table[name]._replace(mean=mean)
        return {title: {name: prior.mean for name, prior in table.items()} for title, table in TABLES.items()}


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("panels", nargs="+", type=Path)
    parser.add_argument("--draws", type=int, default=25, help="pages and dates for each panel")
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args(arguments)
    panels = [read_panel(path) for path in options.panels]
    for title, means in refit(panels, options.draws, options.rounds, options.seed).items():
        print(f"{title:28}   now  refit")
        for name, mean in means.items():
            print(f"  {name:26}{TABLES[title][name].mean:6.2f}{mean:7.2f}")


if __name__ == "__main__":
    main()
