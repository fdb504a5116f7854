"""A study as a page, as model cards and in the terminal."""
