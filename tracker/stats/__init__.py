"""The statistics: NumPy in, frozen records out. No I/O and no clock."""
