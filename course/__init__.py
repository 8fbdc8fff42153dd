"""The instructor's commands. See `python -m course --help`."""
