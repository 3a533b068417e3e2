"""What the live site shows of a change."""
