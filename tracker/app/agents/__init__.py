"""The memory of a coding agent: its brief, and its notes in a repository."""
