"""The cases in which there is no estimate, each with what would help."""

from dataclasses import dataclass

from tracker.phrases import Phrase, phrase


@dataclass(frozen=True)
class Refusal:
    code: str
    reason: Phrase


SHORT_HISTORY = Refusal(
    "short_history",
    phrase("Fewer than 7 of the 28 days before the change have data. Import earlier days."),
)
EMPTY_WINDOW = Refusal(
    "missing_days",
    phrase("Fewer than half of the window's days have data. Wait for them, or import them."),
)
NEW_PAGE = Refusal(
    "new_page",
    phrase(
        "The page had traffic for less than two weeks before the change, so it has no level to compare with. "
        "Test it once it has four weeks of traffic."
    ),
)
LOW_TRAFFIC = Refusal(
    "low_traffic",
    phrase(
        "There was almost nothing to count before the change. "
        "Test several pages as a group, or count something more frequent, such as impressions."
    ),
)
