"""Whether the loop is learning, going by its journal."""
