"""The command line: parse, call, print. Commands import what they need when they run, to start quickly."""

from tracker.cli.root import main

__all__ = ["main"]
