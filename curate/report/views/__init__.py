"""A corpus report in the terminal, as a page, as CSV and as a dataset card."""
