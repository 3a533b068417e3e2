"""The change log that people keep: check its rows, show them, and load them."""
