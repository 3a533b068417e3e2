"""What outcomes teach: rules, suggestions, checks, lessons and attempts."""
