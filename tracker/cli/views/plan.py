"""A split and a calibration, for people."""

from collections.abc import Iterator

from tracker.app.calibrate import Calibration
from tracker.app.split import HypothesisInput, Split
from tracker.cli import output
from tracker.hypotheses.wording import amount, metric_name
from tracker.next_steps import Step

_MOST_LISTED = 60


def split_lines(split: Split, request: HypothesisInput) -> Iterator[str]:
    yield from output.table(
        ["Group", "Pages", f"{split.balanced_on.capitalize()} a day"],
        [
            ["Test", len(split.test), amount(split.test_per_day, split.balanced_on)],
            ["Control", len(split.control), amount(split.control_per_day, split.balanced_on)],
        ],
    )
    yield ""
    if split.in_open_tests:
        yield f"Pages left out because they are in open tests: {len(split.in_open_tests)}."
    if split.without_traffic:
        yield f"Pages left out because they have no recent traffic: {len(split.without_traffic)}."
    if split.excluded:
        yield f"Pages left out because the config excludes them: {len(split.excluded)}."
    if split.detectable_lift is not None:
        yield (
            f"Over {split.window_days} days, this test can detect a lift in {metric_name(split.metric)} "
            f"of about {split.detectable_lift:.0%} or more."
        )
    groups: dict[str, object] = {"pages_file": split.test_file, "controls_file": split.control_file}
    if not split.test_file:
        if len(split.test) + len(split.control) > _MOST_LISTED:
            yield "Run the same command with --out FOLDER to write both lists, ready for `tracker add`."
            return
        groups = {"page": split.test, "control": split.control}
    frame = {"window": f"{split.window_days}d", "source": request.sources, "metric": request.metric}
    yield "Change the test pages only, and then record it:"
    yield f"  {Step('add', **groups, **frame, change='KIND')}"


def calibration_lines(found: Calibration) -> Iterator[str]:
    yield (
        f"Pretended changes: {found.trials}, from {found.first_day} to {found.last_day}, each measured in "
        f"{metric_name(found.metric)} over {found.window_days} days. Pages drawn: {found.pages}."
    )
    yield "Nothing was changed, so every win or loss is false."
    yield ""
    yield from output.table(
        ["Method", "False verdicts"],
        [
            ["tracker", f"{found.false_verdict_rate:.1%}"],
            ["plain before/after", f"{found.before_after_false_verdict_rate:.1%}"],
        ],
    )
    yield ""
    if found.false_verdict_rate <= found.most_by_chance:
        yield f"The aim is 5%, and chance alone gives up to {found.most_by_chance:.0%} in this many trials."
    else:
        yield (
            f"That is more than the {found.most_by_chance:.0%} that chance explains. Pages may have had "
            "changes that were not recorded: add those. Until then, trust repeated tests "
            "over one verdict."
        )
