"""What whoever does the work needs at hand: the pages' text, their main queries, and the wording that won."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import isnan

import numpy as np

from tracker.days import Span
from tracker.hypotheses.live.snapshots import Snapshot
from tracker.hypotheses.models import WORDED_KINDS, Hypothesis, started
from tracker.hypotheses.results import Verdict
from tracker.hypotheses.traits.text import Brand, already_has
from tracker.hypotheses.wording import metric_name
from tracker.learning.rules.models import Rule, name_section, name_trait
from tracker.learning.rules.traits import losing_wording, winning_wording
from tracker.learning.suggest.explain import MainQuery, Suggestion
from tracker.learning.suggest.opportunities import RECENT_DAYS, within_reach
from tracker.phrases import Phrase, phrase
from tracker.stats.arrays import filled
from tracker.stats.query_rows import QueryRows
from tracker.store.query_rows import load_queries, query_days, query_texts
from tracker.store.transaction import Transaction

_QUERIES_A_PAGE = 3
_LEADING_QUERIES = 12  # Among these, the brand's come last.
_CLICKS_PER_IMPRESSION = 0.01  # So that a stray click does not make a query a main one.
_EXAMPLES = 2


class PageFacts:
    def __init__(
        self, tx: Transaction, source: str, hypotheses: Sequence[Hypothesis], live: Mapping[str, Snapshot]
    ) -> None:
        self._tx, self._source, self._live = tx, source, live
        self._changes = [test for test in started(hypotheses) if not (test.voided_on or test.follows)]
        self._texts = {kind: self._current_texts(kind) for kind in WORDED_KINDS}
        self._brand = Brand(terms=tuple(filter(str.strip, tx.config.brand_terms)))

    def added_to(self, suggestions: Sequence[Suggestion], rules: Sequence[Rule]) -> list[Suggestion]:
        queries = self._main_queries([page for each in suggestions for page in each.pages])
        return [
            replace(
                each,
                queries=tuple(query for page in each.pages for query in queries.get(page, ())),
                titles=self._texts_of(each.pages, "title"),
                texts={} if each.change == "title" else self._texts_of(each.pages, each.change),
                wording=(*_traits(each, rules, self._source), *self._examples(each, rules)),
            )
            for each in suggestions
        ]

    def shows(self, page: str, change: str, tag: str | None) -> bool:
        """Whether the page's text is known to be worded as that trait asks."""
        text = self._texts.get(change, {}).get(page)
        return bool(text and tag and already_has(text, tag, self._brand, self._first_queries.get(page)))

    def recent_queries(self, pages: Collection[str] | None = None) -> QueryRows | None:
        """Added up over the last four weeks that have any."""
        if not (days := query_days(self._tx, self._source)):
            return None
        rows = load_queries(self._tx, self._source, Span.ending(max(days), RECENT_DAYS), pages)
        return rows.totals() if rows else None

    def _texts_of(self, pages: Sequence[str], kind: str) -> dict[str, str]:
        return {page: text for page in pages if (text := self._texts.get(kind, {}).get(page))}

    def _current_texts(self, kind: str) -> dict[str, str | None]:
        """From the live page or the last recorded change, whichever is newer.

        The text of a group or a bundle is no one page's, and leaves it unknown.
        """
        texts: dict[str, str | None] = {page: getattr(each.state, kind) for page, each in self._live.items()}
        alike = (test for test in self._changes if kind in test.kinds)
        for test in sorted(alike, key=lambda test: (test.reverted_on or test.changed_on, test.id)):
            day, text = (test.reverted_on, test.before) if test.reverted_on else (test.changed_on, test.after)
            for page in test.pages:
                if page not in self._live or self._live[page].taken_on < day:
                    texts[page] = text if test.change == kind and len(test.pages) == 1 else None
        return texts

    @cached_property
    def _first_queries(self) -> dict[str, str]:
        pages = {page for texts in self._texts.values() for page, text in texts.items() if text}
        return {page: queries[0].query for page, queries in self._main_queries(pages).items()}

    def _main_queries(self, pages: Collection[str]) -> dict[str, list[MainQuery]]:
        if not (pages and (rows := self.recent_queries(pages))):
            return {}
        worth = filled(rows.clicks) + _CLICKS_PER_IMPRESSION * within_reach(rows)
        rows = rows.only(np.lexsort((-worth, rows.page)))
        rows = rows.only(np.arange(len(rows)) - np.searchsorted(rows.page, rows.page) < _LEADING_QUERIES)
        texts = query_texts(self._tx, set(rows.query.tolist()))
        figures = np.array([rows.clicks, rows.impressions, rows.position]).T.tolist()
        found: dict[str, list[MainQuery]] = {}
        for index, query, numbers in zip(rows.page.tolist(), rows.query.tolist(), figures, strict=True):
            page, known = rows.pages[index], (None if isnan(each) else each for each in numbers)
            found.setdefault(page, []).append(MainQuery(page, texts[query], *known))
        return {
            page: sorted(queries, key=lambda each: self._brand.is_in(each.query))[:_QUERIES_A_PAGE]
            for page, queries in found.items()
        }

    def _examples(self, suggestion: Suggestion, rules: Sequence[Rule]) -> Iterator[Phrase]:
        """The surest winners behind its rules."""
        cited = (rule for rule in rules if rule.id in suggestion.rule_ids and not rule.harmful)
        taught = {
            test for rule in cited if rule.strong or rule.covers(suggestion.section) for test in rule.evidence
        }
        winners = [
            (min(abs(result.low or 0), abs(result.high or 0)), test, result)
            for test in self._changes
            if test.id in taught and test.after and test.result and not test.reverted_on
            for result in [each for each in test.result.teaching if each.verdict == Verdict.IMPROVED][:1]
        ]
        for _, test, result in sorted(winners, key=lambda winner: -winner[0])[:_EXAMPLES]:
            told = {
                "page": test.pages[0],
                "after": test.after,
                "metric": metric_name(result.frame.metric),
                "lift": abs(result.lift or 0),
            }
            if test.before:
                yield phrase(
                    "What won on {page}: “{before}” became “{after}”, and improved {metric} by {lift:.0%}.",
                    before=test.before,
                    **told,
                )
            else:
                yield phrase("What won on {page}: “{after}” improved {metric} by {lift:.0%}.", **told)


def _traits(suggestion: Suggestion, rules: Sequence[Rule], source: str) -> Iterator[Phrase]:
    about = [rule for rule in rules if rule.source == source], suggestion.change, suggestion.section
    where = name_section(suggestion.section)
    if won := _named(winning_wording(*about)):
        yield phrase("Wording that has won {where}: {wording}.", where=where, wording=won)
    tagged = (rule for rule in about[0] if rule.change == suggestion.change and rule.tag and not rule.trait)
    helpful = (
        rule for rule in tagged if rule.strong and not rule.harmful and rule.covers(suggestion.section)
    )
    if tags := list(dict.fromkeys(rule.tag for rule in helpful)):
        yield phrase("Tags whose tests have won {where}: {tags}.", where=where, tags=tags)
    if lost := _named(losing_wording(*about)):
        yield phrase("Wording that did worse {where}, so avoid it: {wording}.", where=where, wording=lost)


def _named(rules: Sequence[Rule]) -> list[Phrase]:
    return [name_trait(trait) for trait in dict.fromkeys(rule.tag for rule in rules if rule.tag)]
