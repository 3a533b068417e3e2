"""A module of routes for each subject. A route reads its input, calls a use case, and renders."""
