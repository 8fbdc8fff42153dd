"""From a download to each student's code and written work."""
