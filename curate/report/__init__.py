"""The corpus report: built from a tally, then shown."""
