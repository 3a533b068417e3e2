"""Where the traffic went: between two periods, and when it falls unusually."""
