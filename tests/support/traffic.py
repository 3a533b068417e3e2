"""Seeded traffic with the vices of the real thing, and ways to plant a known effect in it."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from tracker.stats.effect import estimate_effect
from tracker.stats.panel import Panel

START = date(2023, 1, 2)


def rates(rng, pages=20, days=250, level=50.0, wander=0.03, spikes=0.003):
    """Expected clicks: unequal pages, quiet weekends, a site that wanders, pages that wander, viral days."""
    sizes = level * rng.lognormal(0, 0.6, (pages, 1))
    rhythm = np.where(np.arange(days) % 7 >= 5, 0.65, 1.14)
    viral = 1 + (rng.random((pages, days)) < spikes) * rng.exponential(4, (pages, days))
    logs = (
        walk(rng, 1, days, wander / 2) + walk(rng, pages, days, wander) + rng.normal(0, 0.08, (pages, days))
    )
    return sizes * rhythm * viral * np.exp(logs)


def walk(rng, count, days, step):
    """Random walks that slowly return to zero."""
    steps, fading = rng.normal(0, step, (count, days + 100)), 0.97 ** np.arange(101)
    return np.array([np.convolve(row, fading, "valid") for row in steps])


def panel_of(values, weights=None):
    return Panel([f"/p{row}" for row in range(len(values))], START, values, weights)


def clicks(seed=0, **shape):
    rng = np.random.default_rng(seed)
    return panel_of(rng.poisson(rates(rng, **shape)))


def on(day):
    return START + timedelta(int(day))


def scaled(panel, rows, days, factor):
    """A copy with those rows multiplied on those days. NaN makes them unknown."""
    values = panel.values.copy()
    values[rows, days] *= factor
    return replace(panel, values=values)


def effect_at_end(panel, tested=1, window_days=21, settle_days=0, **options):
    """The effect on the first ``tested`` pages of a change whose window ends with the panel."""
    day = panel.values.shape[1] - window_days - settle_days - 1
    return estimate_effect(
        panel, panel.pages[:tested], on(day), window_days, settle_days=settle_days, **options
    )


def share_called(effects):
    """The share with a verdict of up or down."""
    return np.mean([effect.lift is not None and not effect.low <= 0 <= effect.high for effect in effects])


def share_found(effects):
    return np.mean([effect.lift is not None and effect.low > 0 for effect in effects])


def share_covering(effects, lift):
    return np.mean([effect.lift is not None and effect.low <= lift <= effect.high for effect in effects])
