"""What was read from a change log."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from tracker.app.change_log.load import Loaded
from tracker.app.change_log.preview import Outcome, ReadRow
from tracker.cli.output import table
from tracker.cli.views.hypotheses import listing
from tracker.hypotheses.wording import pages_named
from tracker.next_steps import Step

_SHOWN_LETTERS = 60


def loaded_lines(loaded: Loaded) -> Iterator[str]:
    yield from listing(loaded.hypotheses)
    amended = f", and amended {loaded.amended}" if loaded.amended else ""
    total = f"Recorded {len(loaded.added)} new of {len(loaded.hypotheses)} changes{amended}."
    yield f"{total} `tracker run` measures what is due."


def preview_lines(rows: Sequence[ReadRow], out: Path | None) -> Iterator[str]:
    yield from table(("ROW", "READ AS", "CHANGED", "CHANGE", "PAGES", "WHY"), map(_cells, rows))
    counts = Counter(row.outcome for row in rows)
    yield f"Nothing was recorded. Rows: {', '.join(f'{count} {name}' for name, count in counts.items())}."
    if Outcome.REFUSED in counts:
        yield "A refused row stops the load. --skip-non-pages passes over what is no page or no day."
    if out:
        yield f"Correct {out}, and load it with `{Step('add', **{'from': out})}`."


def _cells(row: ReadRow) -> tuple[object, ...]:
    outcome = f"{row.outcome} #{row.hypothesis}" if row.hypothesis else row.outcome
    why = row.details.get("why", "")
    edits = row.edits and f"Amends {', '.join(row.edits)}."
    told = " ".join(row.problems) or edits or why[:_SHOWN_LETTERS] + "…" * (len(why) > _SHOWN_LETTERS)
    change = None if row.outcome == Outcome.SKIPPED else row.change
    return row.row, outcome, row.changed_on, change, pages_named(row.pages) if row.pages else None, told
