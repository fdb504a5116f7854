"""A repair's results as pages and in the terminal."""
