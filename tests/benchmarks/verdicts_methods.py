"""The methods that ``verdicts`` compares. Each gives a log lift and its 95% interval, or None."""

from datetime import timedelta

import numpy as np

from tracker import estimate_effect

WINDOW = 21
_T_40 = 2.021  # The 97.5% point of t for 21 + 21 days.


def tracker(panel, rows, day):
    effect = estimate_effect(panel, [panel.pages[row] for row in rows], panel.start + timedelta(day), WINDOW)
    return None if effect.lift is None else tuple(np.log1p([effect.lift, effect.low, effect.high]))


def before_after(panel, rows, day):
    total = panel.values[rows].sum(axis=0)
    before, after = total[day - WINDOW : day], total[day + 1 :]
    if not before.any():
        return None
    reach = _T_40 * np.sqrt((before.var(ddof=1) + after.var(ddof=1)) / WINDOW)
    return tuple(np.log(np.maximum((after.mean() + np.array([0, -reach, reach])) / before.mean(), 1e-3)))


def causal_impact(panel, rows, day):
    """At its best settings: log traffic, 112 days, the ten best-correlated pages, a loose level prior."""
    import pandas as pd  # Both come with `pip install bsts-causalimpact`, which the product never needs.
    from causal_impact import CausalImpact

    days = np.r_[day - 112 : day, day + 1 : day + WINDOW + 1]
    tested = np.log(panel.values[rows][:, days].sum(axis=0) + 0.5)
    others = np.log(np.delete(panel.values, rows, axis=0)[:, days] + 0.5)
    others = others[np.ptp(others[:, :112], axis=1) > 0]
    likeness = np.corrcoef(tested[:112], others[:, :112])[0, 1:]
    table = pd.DataFrame(np.vstack([tested, others[np.argsort(-likeness)[:10]]]).T).add_prefix("x")
    fit = CausalImpact(table, [0, 111], [112, 111 + WINDOW], model_args={"prior_level_sd": 0.1})
    return tuple(fit.summary_stats[key] for key in ("point_effect_mean", "ci_lower", "ci_upper"))


METHODS = {"tracker": tracker, "before-after": before_after, "causalimpact": causal_impact}
