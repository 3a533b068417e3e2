"""What awaits a person, and whether the loop is learning."""

from tracker.app.transactions import reads
from tracker.learning.progress.summary import (
    Cost as Cost,
    LearningSummary as LearningSummary,
    Stops as Stops,
    summary,
)
from tracker.learning.progress.trend import (
    LEAST_MONTHS as LEAST_MONTHS,
    MonthlyOutcomes as MonthlyOutcomes,
    Tally as Tally,
    Trend as Trend,
)
from tracker.learning.review import Awaiting as Awaiting, awaiting

review = reads(awaiting)
learning_summary = reads(summary)
