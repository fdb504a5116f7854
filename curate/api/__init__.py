"""The public names, over the same code that the command line calls."""
