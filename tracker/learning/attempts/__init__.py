"""Quick attempts at any task, and which of them repeat a failure."""
