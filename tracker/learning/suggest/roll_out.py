"""A confirmed rule's change for the rest of its section, with a random part held back to measure it."""

from collections.abc import Sequence
from hashlib import sha256

from tracker.learning.rules.models import Rule
from tracker.learning.suggest.candidates import Candidate
from tracker.learning.suggest.constraints import Design, Situation
from tracker.learning.suggest.options import Action, Option
from tracker.learning.suggest.posterior import Posterior
from tracker.learning.suggest.sizing import Target
from tracker.stats.model.series import ENOUGH_CONTROLS

MOST_PAGES = 200  # The busiest. The others follow in the next roll-out.
HELD_BACK_SHARE = 0.25
LEAST_HELD_BACK = 2


def roll_out(
    rule: Rule, posterior: Posterior, free: Sequence[Candidate], idle: Sequence[str], situation: Situation
) -> Option | None:
    """The ``free`` pages may have the change. ``idle`` ones make up the controls if few are held back.

    The last few pages are too few to part, so they are a test against the rest of the site.
    """
    pages = [each for each in free if situation.lacks(each.page, rule.change, rule.tag)][:MOST_PAGES]
    held_back = _held_back(rule, [each.page for each in pages], situation)
    if not held_back and not 0 < len(pages) < 2 * LEAST_HELD_BACK:
        return None
    target = Target(tuple(each for each in pages if each.page not in held_back))
    controls = held_back
    if 0 < len(held_back) < ENOUGH_CONTROLS:
        others = [page for page in idle if page not in (*target.pages, *held_back)]
        controls += tuple(others[: ENOUGH_CONTROLS - len(held_back)])
    design = Design(target.pages, rule.metric, situation.window_days, controls)
    action = Action.ROLL_OUT if held_back else Action.TEST
    return Option(action, rule.change, target, design, posterior, rule, held_back)


def _held_back(rule: Rule, pages: Sequence[str], situation: Situation) -> tuple[str, ...]:
    """Each page keeps its lot, so the list is the same on the day when the change is recorded."""
    count = max(int(HELD_BACK_SHARE * len(pages)), min(ENOUGH_CONTROLS, len(pages) // 2))
    fit = (page for page in pages if page not in situation.unsettled)
    drawn = sorted(fit, key=lambda page: sha256(f"{rule.change} {page}".encode()).digest())[:count]
    return tuple(sorted(drawn)) if len(drawn) >= LEAST_HELD_BACK else ()
