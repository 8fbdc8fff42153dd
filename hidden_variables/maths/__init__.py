"""The mathematics of each view, as plain functions. Nothing here draws or prints."""
