"""The change logs that people already keep, whatever their format and wording."""
