"""Tags that are read from a change's before and after text."""
