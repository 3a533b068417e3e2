from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from tracker.days import Span
from tracker.stats.causes import query_changes
from tracker.stats.query_rows import QueryCoverage, QueryRows

DAYS = Span.starting(date(2026, 1, 5), 42)
BEFORE, AFTER = Span.starting(DAYS.first, 21), Span.ending(DAYS.last, 21)


def searches(demand=1.0, rank=1.0, ctr=1.0, level=30):
    """Four pages with fifty queries each. The factors act on the later three weeks."""
    rng = np.random.default_rng(0)
    query, day = np.divmod(np.arange(200 * len(DAYS)), len(DAYS))
    later = day >= len(BEFORE)
    position = rng.uniform(1.5, 6, 200)[query] * np.where(later, rank, 1)
    shown = rng.poisson(level * rng.lognormal(0, 0.7, 200)[query] * np.where(later, demand, 1))
    clicks = rng.binomial(shown, 0.4 * position**-1.3 * np.where(later, ctr, 1))
    coverage = np.full((4, len(DAYS)), QueryCoverage.COMPLETE, np.int8)
    rows = QueryRows(list("abcd"), DAYS, query % 4, query, day, 1.0 * clicks, 1.0 * shown, position, coverage)
    return rows.only(shown > 0)


def split(rows, hidden=0):
    change = rows.clicks @ np.where(rows.day >= len(BEFORE), 1, -1) + hidden
    causes = vars(query_changes(rows, BEFORE, AFTER).causes(change))
    assert sum(causes.values()) == pytest.approx(change)
    return causes, change


@pytest.mark.parametrize("level", [30, 1])
@pytest.mark.parametrize(("cause", "factor"), [("demand", 0.5), ("demand", 2), ("rank", 1.6), ("ctr", 0.5)])
def test_a_planted_cause_gets_the_change_even_where_clicks_are_rare(cause, factor, level):
    causes, change = split(searches(**{cause: factor}, level=level))
    assert causes[cause] == pytest.approx(change, rel=0.2)


def test_impressions_lost_with_the_first_page_are_not_lost_demand():
    rows = searches(demand=0.2)
    causes, change = split(replace(rows, position=np.where(rows.day >= 21, 19, 9.0)))
    assert causes["demand"] == pytest.approx(0, abs=-0.05 * change)


def test_queries_come_and_go_and_the_rest_is_hidden():
    rows = searches()
    rows = rows.only(np.where(rows.day >= 21, rows.query >= 10, rows.query < 190))
    causes, _ = split(rows, hidden=-70)
    assert causes["lost_queries"] == -rows.clicks[rows.query < 10].sum()
    assert causes["new_queries"] == rows.clicks[rows.query >= 190].sum()
    assert causes["hidden"] == pytest.approx(-70)


@pytest.mark.parametrize("coverage", [QueryCoverage.TOP_ROWS, QueryCoverage.UNKNOWN])
def test_a_query_that_is_unknown_is_not_lost(coverage):
    rows = searches()
    rows.coverage[0, 21:] = coverage
    causes, _ = split(rows.only((rows.day < 21) | (rows.query % 8 > 0)))
    assert causes["lost_queries"] == 0
    assert causes["hidden"] == pytest.approx(
        -rows.clicks[(rows.day < 21) & (rows.query % 8 == 0)].sum(), rel=0.1
    )


def test_there_are_no_causes_without_queries_in_both_periods():
    rows = searches()
    assert query_changes(rows, BEFORE.shifted(-21), BEFORE) is None
    assert query_changes(rows, BEFORE, AFTER, counted=np.zeros((4, 21), bool)) is None
    assert query_changes(rows.only(rows.day < 0), BEFORE, AFTER).causes(5).hidden == 5
