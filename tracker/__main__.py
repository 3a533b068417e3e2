"""``python -m tracker``: the command, for schedulers that have no PATH."""

from tracker.cli import main

raise SystemExit(main())
