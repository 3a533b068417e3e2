"""Simulated programmes of tests, run through the product's own estimator and rules."""

from datetime import timedelta

import numpy as np

from tracker.days import Span
from tracker.learning.rules.evidence import Evidence, section_of_pages
from tracker.learning.rules.inference import infer_rules
from tracker.stats.effect import analyse
from tracker.stats.panel import Panel

WINDOW = 21
STEP = 28
HISTORY = 120
SECTIONS = ("/a", "/b", "/c")
LIFT = 0.2
TESTS = 24


class Lab:
    """A panel, dealt into three sections, in which lifts are planted.

    Each test is measured on an otherwise untouched copy, once: runs that draw the same test share its result.
    """

    def __init__(self, panel, pages_a_window=12):
        values = panel.values
        self.pages = [f"{SECTIONS[row % len(SECTIONS)]}/{row}" for row in range(len(values))]
        self.start, self.values = panel.start, values
        self.effects, self.testable = {}, {}
        recorded, rng = values.sum(axis=0) > 0, np.random.default_rng(0)
        for day in range(HISTORY, values.shape[1] - WINDOW - 1, STEP):
            busy = values[:, day - 28 : day].mean(axis=1) >= 3
            rows = np.flatnonzero(busy & (values[:, day - 84 : day - 56].mean(axis=1) >= 1))
            if len(rows) >= 9 and recorded[day - 84 : day + WINDOW + 1].all():
                self.testable[day] = [self.pages[row] for row in rng.permutation(rows)[:pages_a_window]]
        self.days = list(self.testable)

    def date(self, day):
        return self.start + timedelta(day)

    def month(self, day):
        return self.date(day + 1 + WINDOW // 2).month

    def draw(self, rng, days=None, section="/", count=TESTS):
        """Single-page tests as (day, page), oldest first."""
        choices = [
            (day, page)
            for day in days or self.days
            for page in self.testable[day]
            if page.startswith(section)
        ]
        return sorted(choices[each] for each in rng.permutation(len(choices))[:count])

    def consecutive_days(self, rng, count):
        first = rng.integers(len(self.days) - count + 1)
        return self.days[first : first + count]

    def effect(self, pages, day, lift):
        return self.measured(pages, day, lift)[0]

    def measured(self, pages, day, lift):
        key = (tuple(sorted(pages)), day, lift)
        if key not in self.effects:
            self.effects[key] = self._measure(*key)
        return self.effects[key]

    def evidence(self, number, pages, day, lift, change="title", section=None):
        effect, year_ago = self.measured(pages, day, lift)
        return Evidence(
            hypothesis_id=number,
            change=change,
            tag=None,
            section=section or section_of_pages(pages),
            source="panel",
            metric="clicks",
            pages=tuple(pages),
            window=Span.starting(self.date(day + 1), WINDOW),
            log_lift=effect.log_lift,
            log_se=effect.log_se,
            year_ago=year_ago,
            left_out=effect.reason if effect.lift is None else None,
        )

    def outcomes(self, tests, lift_of, section=None):
        return [
            self.evidence(number, [page], day, lift_of(day, page), section=section)
            for number, (day, page) in enumerate(tests, 1)
        ]

    def _measure(self, pages, day, lift):
        rows = [self.pages.index(page) for page in pages]
        values = self.values[:, : day + WINDOW + 1].copy()
        counts, rng = values[rows, day + 1 :], np.random.default_rng([day, *rows])
        more = rng.poisson(counts * lift) if lift >= 0 else -rng.binomial(counts.astype(int), -lift)
        values[rows, day + 1 :] += more
        analysis = analyse(Panel(self.pages, self.start, values), pages, self.date(day), WINDOW)
        return analysis.effect, analysis.year_ago


def after_each(evidence, section):
    """A section's rule as it stood after each of its outcomes."""
    for count, newest in enumerate(evidence, 1):
        if newest.section == section:
            rules = infer_rules(evidence[:count], newest.window.last)
            yield next(rule for rule in rules if rule.section == section)


def one_section(lab, rng, lift, days=None):
    """The rule after each of 24 single-page tests, with all pages counted as one section."""
    return list(after_each(lab.outcomes(lab.draw(rng, days), lambda day, page: lift, "/a"), "/a"))


def next_door(lab, rng):
    """Tests that help in /a and do nothing in /b: the rule of /b after each, and the last rule of /a."""
    tests = sorted([*lab.draw(rng, section="/a"), *lab.draw(rng, section="/b")])
    evidence = lab.outcomes(tests, lambda day, page: LIFT if page.startswith("/a") else 0)
    at_the_end = {rule.section: rule for rule in infer_rules(evidence, evidence[-1].window.last)}
    return list(after_each(evidence, "/b")), at_the_end["/a"]


def one_season(lab, rng, months, *, tested_all_year):
    """The last rule about a change that helps only in these months."""
    days = [day for day in lab.days if tested_all_year or lab.month(day) in months]
    evidence = lab.outcomes(lab.draw(rng, days), lambda day, page: LIFT * (lab.month(day) in months), "/a")
    [rule] = infer_rules(evidence, evidence[-1].window.last)
    return rule
