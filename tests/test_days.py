import random
from datetime import date, timedelta

import pytest

from tracker.days import MAX_WINDOW_DAYS, Span, parse_date, parse_days, spans_of
from tracker.errors import UsageError
from tracker.hypotheses.frames import baseline_before, window_after


@pytest.mark.parametrize(
    "typed", ["21d", "3w", "21", 21, " 3 Weeks ", "21 days", "21 день", "3 Недели", "3 нед."]
)
def test_a_window_is_days_or_weeks(typed):
    assert parse_days(typed) == 21


@pytest.mark.parametrize("typed", ["", "0", "-3d", "1.5w", "3m", "d", "٢١", "731", "9" * 30])
def test_any_other_window_is_refused(typed):
    with pytest.raises(UsageError, match="window"):
        parse_days(typed)


@pytest.mark.parametrize("typed", ["03/04/2026", "2026-02-30", "yesterday", "0026-01-01"])
def test_a_date_that_could_be_misread_is_refused(typed):
    with pytest.raises(UsageError, match="date"):
        parse_date(typed)


def test_the_change_day_counts_for_neither_side():
    rng = random.Random(1)
    for _ in range(500):
        day = date(2020, 1, 1) + timedelta(rng.randrange(3000))
        days, settle = rng.randint(1, MAX_WINDOW_DAYS), rng.randrange(30)
        baseline, window = baseline_before(day), window_after(day, days, settle)
        assert parse_date(str(day)) == day
        assert (day - baseline.last).days == 1
        assert (window.first - day).days == settle + 1
        assert len(list(window)) == days
        assert not baseline.overlaps(window)


def test_spans_hold_exactly_the_days_given():
    rng = random.Random(2)
    month = list(Span.starting(date(2024, 2, 15), 30))
    for _ in range(500):
        days, longest = rng.sample(month, rng.randrange(30)), rng.randint(1, 10)
        spans = spans_of(days, longest)
        assert [day for span in spans for day in span] == sorted(days)
        assert all(len(span) <= longest for span in spans)
