"""How much of the best possible lift is earned by following `suggest`.

python -m tests.benchmarks.suggestions [--runs 200] PANEL.csv.gz ...
"""

import argparse
from pathlib import Path
from statistics import fmean

import numpy as np

from tests.benchmarks.learning import read_panel
from tests.support.learning import LIFT, WINDOW, Lab
from tracker import Panel
from tracker.hypotheses.models import Verdict
from tracker.learning.rules.inference import infer_rules
from tracker.learning.suggest.candidates import find_candidates
from tracker.learning.suggest.constraints import KnownTest, Situation
from tracker.learning.suggest.explain import best_tests
from tracker.learning.suggest.next_tests import EXPLORED_KINDS

BATCHES, BATCH = 12, 5


def follow_suggestions(lab, rng, days):
    """The lift earned by a batch of suggestions on each day, as a share of what helpful ones would earn."""
    helpful, harmful = rng.permutation(EXPLORED_KINDS)[:2].tolist()
    truth = {helpful: LIFT, harmful: -LIFT}
    evidence, known, failed = [], [], set()

    def failed_before(page, change, tag):
        return (page, change) in failed

    for day in days:
        today = lab.date(day)
        situation = Situation(
            today, today, EXPLORED_KINDS, "panel", "clicks", WINDOW, tuple(known), failed_before
        )
        candidates = find_candidates(Panel(lab.pages, lab.start, lab.values[:, :day]), today, WINDOW)
        for each in best_tests(candidates, infer_rules(evidence, today), situation, BATCH):
            lift = truth.get(each.change, 0)
            effect = lab.effect(each.pages, day, lift)
            verdict = Verdict.of(effect.low, effect.high, "clicks")
            if verdict in (Verdict.WORSENED, Verdict.NO_EFFECT):
                failed.update((page, each.change) for page in each.pages)
            evidence.append(lab.evidence(len(evidence) + 1, each.pages, day, lift, each.change))
            known.append(
                KnownTest(each.change, each.section, each.pages, today, won=verdict == Verdict.IMPROVED)
            )
    return sum(truth.get(test.change, 0) for test in evidence) / (LIFT * BATCH * len(days))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("panels", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()
    for path in options.panels:
        lab = Lab(read_panel(path))
        draws = (np.random.default_rng([1, run]) for run in range(options.runs))
        share = fmean(follow_suggestions(lab, rng, lab.consecutive_days(rng, BATCHES)) for rng in draws)
        print(f"{path.name}: {share:.1%}", flush=True)


if __name__ == "__main__":
    main()
