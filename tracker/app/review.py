"""What awaits a person, and whether the loop is learning."""

from tracker.app.transactions import reads
from tracker.learning.progress.summary import summary
from tracker.learning.review import Awaiting as Awaiting, awaiting

review = reads(awaiting)
learning_summary = reads(summary)
