"""Simulated programmes of tests, run through the product's own estimator, rules and ranking."""

from datetime import timedelta
from functools import cache

import numpy as np

from tracker.days import Span
from tracker.learning.candidates import find_candidates
from tracker.learning.evidence import Evidence, section_of_pages
from tracker.learning.inference import infer_rules
from tracker.learning.ranking import Situation
from tracker.learning.suggestions import best_tests
from tracker.stats.effect import estimate_effect
from tracker.stats.panel import Panel

WINDOW = 21
STEP = 28
HISTORY = 120
SECTIONS = ("/a", "/b", "/c")
KINDS = ("title", "description", "h1", "content", "internal-links", "schema")
BATCHES, BATCH = 12, 5


class Lab:
    """A panel, dealt into three sections, in which lifts are planted.

    Each test is measured on an otherwise untouched copy, once: runs that draw the same test share its result.
    """

    def __init__(self, panel, pages_a_window=18):
        values = panel.values
        self.pages = [f"{SECTIONS[row % len(SECTIONS)]}/{row}" for row in range(len(values))]
        self.start, self.values = panel.start, values
        self.effect, self.candidates = cache(self._effect), cache(self._candidates)
        self.testable = {}
        recorded, rng = values.sum(axis=0) > 0, np.random.default_rng(0)
        for day in range(HISTORY, values.shape[1] - WINDOW - 1, STEP):
            busy = values[:, day - 28 : day].mean(axis=1) >= 3
            rows = np.flatnonzero(busy & (values[:, day - 84 : day - 56].mean(axis=1) >= 1))
            if len(rows) >= 9 and recorded[day - 84 : day + WINDOW + 1].all():
                self.testable[day] = [self.pages[row] for row in rng.permutation(rows)[:pages_a_window]]

    def date(self, day):
        return self.start + timedelta(int(day))

    def month(self, day):
        return self.date(day + 1 + WINDOW // 2).month

    def evidence(self, number, pages, day, lift, change="title"):
        effect = self.effect(tuple(pages), int(day), lift)
        return Evidence(
            hypothesis_id=number,
            change=change,
            tag=None,
            section=section_of_pages(pages),
            source="panel",
            metric="clicks",
            pages=tuple(pages),
            window=Span.starting(self.date(day + 1), WINDOW),
            log_lift=effect.log_lift,
            log_se=effect.log_se,
            left_out=effect.reason if effect.lift is None else None,
        )

    def draw(self, rng, count, days=None, section="/"):
        """Single-page tests as (day, page), oldest first."""
        days = self.testable if days is None else days
        choices = [(day, page) for day in days for page in self.testable[day] if page.startswith(section)]
        return sorted(choices[each] for each in rng.permutation(len(choices))[:count])

    def _effect(self, pages, day, lift):
        rows = [self.pages.index(page) for page in pages]
        values = self.values[:, : day + WINDOW + 1].copy()
        counts, rng = values[rows, day + 1 :], np.random.default_rng([day, *rows])
        planted = (
            counts + rng.poisson(counts * lift) if lift >= 0 else rng.binomial(counts.astype(int), 1 + lift)
        )
        values[rows, day + 1 :] = planted
        panel = Panel(self.pages, self.start, values)
        return estimate_effect(panel, pages=list(pages), changed_on=self.date(day), window_days=WINDOW)

    def _candidates(self, day):
        return find_candidates(Panel(self.pages, self.start, self.values[:, :day]), self.date(day), WINDOW)


def after_each(evidence):
    """The rules as they stood after every outcome."""
    return [
        infer_rules(evidence[:count], evidence[count - 1].window.last)
        for count in range(1, len(evidence) + 1)
    ]


def follow_suggestions(lab, rng, first_day):
    """The lift earned by 60 suggested tests, as a share of what 60 helpful ones would earn."""
    helpful, harmful = rng.permutation(KINDS)[:2].tolist()
    truth = {helpful: 0.2, harmful: -0.2}
    evidence = []
    for day in [day for day in lab.testable if day >= first_day][:BATCHES]:
        today = lab.date(day)
        barred, tried = {kind: set() for kind in KINDS}, {kind: set() for kind in KINDS}
        for test in evidence:
            if test.left_out is None and test.log_lift + 1.96 * test.log_se < 0:
                barred[test.change].update(test.pages)
            if (today - test.window.last).days < 180:
                tried[test.change].update(test.pages)
        situation = Situation(today, today, KINDS, "panel", "clicks", WINDOW, barred=barred, tried=tried)
        for each in best_tests(lab.candidates(day), infer_rules(evidence, today), situation, BATCH):
            evidence.append(
                lab.evidence(len(evidence) + 1, each.pages, day, truth.get(each.change, 0), each.change)
            )
    return sum(truth.get(test.change, 0) for test in evidence) / (0.2 * BATCHES * BATCH)
