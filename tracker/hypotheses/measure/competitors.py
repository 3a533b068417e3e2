"""Whether a test's gain or loss only came from, or went to, other pages of the site."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tracker.days import Span
from tracker.hypotheses.frames import DatedFrame
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import StartedHypothesis
from tracker.hypotheses.overlaps import disturbed_pages
from tracker.hypotheses.traffic import count
from tracker.hypotheses.wording import metric_name, some
from tracker.metrics import CLICKS, IMPRESSIONS, LOWER_IS_BETTER
from tracker.pages import SITE
from tracker.phrases import Phrase, phrase
from tracker.stats.arrays import Mask
from tracker.stats.causes import query_changes
from tracker.stats.competition import find_rivals
from tracker.stats.effect import Analysis
from tracker.stats.panel import cut

_LEAST_Z = 1.64  # A smaller move may be none at all, so there is nothing to account for.
_NAMED = 5
_MOST = 0.5
_WORD = re.compile(r"[^\W_]{2,}")
_RARE_WORD_PAGES, _RARE_WORD_SHARE = 4, 0.01


@dataclass(frozen=True)
class Competitors:
    pages: list[str]
    message: Phrase

    @property
    def reason(self) -> Phrase:
        """Why the test is no evidence."""
        return phrase("its traffic only moved, to or from {pages}", pages=some(self.pages))


def competitors(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame, analysis: Analysis
) -> Competitors | None:
    if frame.from_queries:
        return None  # Its result names the pages that took those very queries.
    effect, site = analysis.effect, context.traffic.pages(frame.volume)
    is_clear = effect.log_se is not None and abs(effect.log_lift or 0) > _LEAST_Z * effect.log_se
    # Two pages can be shown for one search, so a position is not passed from one to the other.
    if not is_clear or site is None or SITE in hypothesis.pages or frame.metric in LOWER_IS_BETTER:
        return None
    move = _daily_move(context, hypothesis, frame, analysis)
    # A page that was moved looks new under its new address, and gone under its old.
    migrations = [test for test in context.hypotheses if test.redirects and not test.voided_on]
    accounted_for = hypothesis.touched_pages.union(*(test.touched_pages for test in migrations))
    disturbed = disturbed_pages(context.hypotheses, hypothesis.changed_on, frame.window.last)
    others = [page for page in site.pages if page not in accounted_for]
    first = (frame.window.first - site.start).days
    rivals = find_rivals(
        site.values[[site.row_of[page] for page in others]],
        (hypothesis.changed_on - site.start).days,
        slice(first, first + len(frame.window)),
        move,
        len(hypothesis.pages),
        untouched=np.array([page not in disturbed for page in others], bool),
        related=_related(hypothesis.touched_pages, others),
    )
    moves = {others[row]: theirs for row, theirs in rivals.items()}
    pages = [page for page in moves if not _moved_on_other_queries(context, hypothesis, frame, page)]
    theirs = sum(moves[page] for page in pages)
    if not pages or theirs / sum(moves.values()) < _MOST:
        return None
    message = phrase(
        "The {metric} seem only to have moved between pages: {own:+,.0f} a day here, and {theirs:+,.0f} "
        "a day on {pages}.",
        metric=metric_name(frame.volume.metric),
        own=move,
        theirs=theirs,
        pages=some(pages, _NAMED),
    )
    return Competitors(pages, message)


def _daily_move(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame, analysis: Analysis
) -> float:
    """In what is counted, which for CTR is clicks."""
    if not frame.adds_up and (clicks := context.trial(hypothesis, frame.volume)):
        analysis = clicks.analyse()
    days = count(context.tested(hypothesis, frame.volume), frame.window).known_days
    return (analysis.expected or 0) * (analysis.effect.lift or 0) / (days or len(frame.window))


def _moved_on_other_queries(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame, page: str
) -> bool:
    """Most of its move was on searches that never showed a tested page, so it only coincides."""
    frame, earlier = frame.volume, Span.ending(frame.baseline.last, len(frame.window))
    if frame.filters or frame.metric not in (CLICKS, IMPRESSIONS):
        return False
    days = Span(earlier.first, frame.window.last)
    rows = context.traffic.queries.read(frame, days, [page, *hypothesis.touched_pages])
    changes, totals = rows and query_changes(rows, earlier, frame.window), context.traffic.of(frame, [page])
    if not (rows and changes and totals):
        return False
    is_its = changes.page == rows.pages.index(page)
    is_apart = is_its & ~np.isin(changes.query, changes.query[~is_its])
    before, after = (changes.clicks if frame.metric == CLICKS else changes.impressions)[:, is_apart].sum(
        axis=1
    )
    move = np.nansum(cut(totals, days=frame.window).values - cut(totals, days=earlier).values)
    # If the tested pages' own queries are unknown, so is what they share.
    return bool(not is_its.all() and (after - before) * move > _MOST * move**2)


def _related(tested: Iterable[str], others: Sequence[str]) -> Mask:
    """The pages whose addresses share a word with the tested ones that few others have."""
    own = set(_WORD.findall(" ".join(tested).casefold()))
    shared = [own.intersection(_WORD.findall(page.casefold())) for page in others]
    pages_with = Counter(word for words in shared for word in words)
    most = max(_RARE_WORD_PAGES, _RARE_WORD_SHARE * len(others))
    return np.array([any(pages_with[word] <= most for word in words) for words in shared], bool)
