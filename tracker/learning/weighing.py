"""From evidence to a pool, and how strong a pool must be to count."""

from collections.abc import Iterable
from datetime import date

from tracker.learning.evidence import Evidence
from tracker.stats.pooling import Estimate, Pool

# In standard deviations. STRONG is above the usual 1.96 because a rule is judged again after every outcome.
STRONG = 2.3
LEANING = 1.28
LEAST_PAGES = 4
FADED = 0.5  # A rule whose newest test keeps less of its weight than this must be confirmed anew.
DETECTABLE = 2.8  # Standard errors that a lift needs to be found four times in five.
USUAL_ERROR = 0.2  # The standard error assumed for a page whose history is too short to tell.


def estimates_of(tests: Iterable[Evidence], today: date) -> list[Estimate]:
    return [
        Estimate(test.log_lift, test.log_se, test.window, test.pages, test.trust(today))
        for test in tests
        if test.log_lift is not None and test.log_se is not None
    ]


def has_faded(tests: Iterable[Evidence], today: date) -> bool:
    return all(test.freshness(today) < FADED for test in tests)


def pool_of(tests: Iterable[Evidence], today: date) -> Pool:
    return Pool(estimates_of(tests, today))
