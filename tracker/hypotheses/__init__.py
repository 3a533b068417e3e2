"""The life of a hypothesis: recording, measuring, gates and caveats."""
